"""The code contract: one table in source, the codes that are raised, and the tables in the docs."""

from plugfam.rules import Contract, Package, RuleSet


def _is_adopted(package: Package) -> bool:
    """Whether the source has a table of codes, or raises codes while the docs have one, or a library lists them."""
    # Imported here, since a run on the plugins of other hosts never asks.
    from plugfam.surface.codes.doc_tables import doc_tables, library_codes
    from plugfam.surface.codes.table import own_table, undeclared_raises

    if own_table(package) or library_codes(package):
        return True
    return bool(doc_tables(package) and undeclared_raises(package))


def _import_rules() -> list[RuleSet]:
    from plugfam_contracts.codes import docs, likely, source

    return [source.rules, docs.rules, likely.rules]


contract = Contract(
    "codes",
    "Every error code is declared once, raised, and documented with a next step.",
    applies=_is_adopted,
    otherwise="the source has no code table",
    kinds=["opencode"],
)
contract.include_later(_import_rules)
