"""The copies contract: a file that several packages carry is the same in all, outside its plugin-specific blocks."""

from plugfam.rules import Contract, RuleSet
from plugfam_contracts.copies.shared_files import shared_files


def _import_rules() -> list[RuleSet]:
    from plugfam_contracts.copies import rules

    return [rules.rules]


contract = Contract(
    "copies",
    "A file that several packages carry is the same in all.",
    applies=shared_files,
    otherwise="no file is named in `copies` or has PLUGIN-SPECIFIC markers",
)
contract.include_later(_import_rules)
