"""The Jelly contract: the declaration by itself, its references, its views' pages, and its tools against the source."""

from plugfam.rules import Contract, RuleSet
from plugfam.surface import jelly


def _import_rules() -> list[RuleSet]:
    from plugfam_contracts.jelly import declaration, effects, references, tools, views

    return [declaration.rules, references.rules, views.rules, tools.rules, effects.rules]


contract = Contract(
    "jelly",
    "The `jelly` declaration is well formed, and what it names is there.",
    applies=jelly.declaration,
    otherwise="package.json has no `jelly` key",
)
contract.include_later(_import_rules)
