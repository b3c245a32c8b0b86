"""The blocks contract: each generated block in the docs shows what the plugin offers today."""

from plugfam.readers import generated
from plugfam.rules import Contract, Package, RuleSet
from plugfam.surface.plugin_list import workspace_readme


def _has_blocks(package: Package) -> bool:
    if workspace_readme(package) or any(generated.markers(page) for page in package.own_docs):
        return True
    return bool(package.manifest["capabilities"]) and any(page.source.has(b"<!-- generated:") for page in package.docs)


def _import_rules() -> list[RuleSet]:
    from plugfam_contracts.blocks import capabilities, own

    return [own.rules, capabilities.rules]


contract = Contract(
    "blocks",
    "Each generated block in the docs shows what the plugin offers today.",
    applies=_has_blocks,
    otherwise="no doc has a generated block",
)
contract.include_later(_import_rules)
