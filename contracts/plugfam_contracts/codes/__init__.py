"""The codes contract: a plugin's error codes are declared in one table in its source, raised, and documented."""

from plugfam.rules import Contract, Package, RuleSet


def _is_adopted(package: Package) -> bool:
    """Whether the plugin shows error codes to its users, so that this contract applies."""
    # Imported here, since a run on the plugins of other hosts never asks.
    from plugfam.surface.codes.doc_tables import doc_tables, library_codes
    from plugfam.surface.codes.table import own_table, undeclared_raises
    from plugfam_contracts.codes.adoption import is_meant_for_users

    table = own_table(package)
    if library_codes(package):
        return True
    if table:
        return is_meant_for_users(package, table)
    return bool(doc_tables(package) and undeclared_raises(package))  # no table, but codes are documented and raised


def _import_rules() -> list[RuleSet]:
    from plugfam_contracts.codes import docs, likely, source

    return [source.rules, docs.rules, likely.rules]


contract = Contract(
    "codes",
    "Every error code is declared once, raised, and documented with a next step.",
    applies=_is_adopted,
    otherwise="the source has no code table, or only one for its own use",
    kinds=["opencode"],
)
contract.include_later(_import_rules)
