"""The tools contract: the docs name the tools that there are, with their classes and parameters."""

from plugfam.rules import Contract, Package, RuleSet
from plugfam.surface import listings


def _offers_tools(package: Package) -> bool:
    if package.host.shares_folder:  # its tools are those of a helper server, which is not the plugin
        return False
    if not package.hosts and listings.files_in(package):  # the code below a marketplace is its plugins'
        return False
    return bool(package.surface.tools or (package.hosts and package.surface.tools.gaps))


def _import_rules() -> list[RuleSet]:
    from plugfam_contracts.tools import choices, classes, defaults, names, parameters, sources

    return [sources.rules, names.rules, classes.rules, parameters.rules, defaults.rules, choices.rules]


contract = Contract(
    "tools",
    "Each tool that the docs name exists, with that class and those parameters, and each tool is documented.",
    applies=_offers_tools,
    otherwise="it offers no tool",
)
contract.include_later(_import_rules)
