"""The facts contract: the places that plugfam.toml names for a value or a set all state the same."""

from collections.abc import Iterable

from plugfam.rules import Contract, Edit, Package, RuleSet
from plugfam_contracts.facts.places import facts_of


def _follow_bump(before: Package, after: Package) -> Iterable[Edit]:
    from plugfam_contracts.facts.bump import follow_bump

    return follow_bump(before, after)


def _import_rules() -> list[RuleSet]:
    from plugfam_contracts.facts import rules

    return [rules.rules]


contract = Contract(
    "facts",
    "Every place that plugfam.toml names for a fact states the same.",
    applies=facts_of,
    otherwise="plugfam.toml names no fact for it",
    follow_bump=_follow_bump,
)
contract.include_later(_import_rules)
