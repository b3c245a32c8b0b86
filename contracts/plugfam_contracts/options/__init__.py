"""The options contract: the declared options are the truth, and docs, examples, code and the settings page follow."""

from plugfam.rules import Contract, Package, RuleSet
from plugfam.surface.options import declared
from plugfam.surface.options.claims import claims, variable_claims
from plugfam.surface.options.statements import other_stated_defaults


def _has_options(package: Package) -> bool:
    if package.host.shares_folder:  # such a host passes no options to code, so any in its source are a helper's
        return False
    if declared(package) or claims(package) or package.host.option_examples(package):
        return True
    return bool(package.hosts and (variable_claims(package) or other_stated_defaults(package)))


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
