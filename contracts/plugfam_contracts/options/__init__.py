"""The options contract: the docs, examples, code and settings page must agree with the options that are declared."""

from plugfam.rules import Contract, Package, RuleSet
from plugfam.surface.options import declared
from plugfam.surface.options.claims import claims, keys_in_prose, variable_claims
from plugfam.surface.options.statements import other_stated_defaults


def _has_options(package: Package) -> bool:
    """Whether the plugin declares options, or its docs describe any, so that there is something to compare."""
    # A host such as Claude Code passes no options to code, so any in the source belong to a helper program.
    if package.host.shares_folder:
        return False
    if declared(package) or claims(package) or package.host.option_examples(package):
        return True
    # Documented environment variables and other defaults count too, but not in a library, which has no host.
    if not package.hosts:
        return False
    return bool(variable_claims(package) or keys_in_prose(package) or other_stated_defaults(package))


def _import_rules() -> list[RuleSet]:
    from plugfam_contracts.options import choices, defaults, earlier_choices, earlier_defaults, names

    return [names.rules, defaults.rules, earlier_defaults.rules, choices.rules, earlier_choices.rules]


contract = Contract(
    "options",
    "The documented options, with their defaults and choices, are the declared ones.",
    applies=_has_options,
    otherwise="no option is declared or documented",
)
contract.include_later(_import_rules)

__all__ = ["contract"]
