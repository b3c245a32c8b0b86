"""The default rules that a plugin's tool classes generate."""

from plugfam.readers.regex import Regex
from plugfam.rules import Package, Span, once
from plugfam.surface import jelly, tool_drift
from plugfam.surface.access import EFFECTS
from plugfam.surface.access.blocks import DefaultBlock
from plugfam.surface.access.permissions import PermissionRule, matches
from plugfam.surface.access.tools import ClassedTool, classed_tools

# What stands for the action in `{ action: "acme_*", resource: …`. It is empty in the short form, `{ action, resource`.
_ACTION_IN_SOURCE = rb"""action["']?(?::\s*|(?=,))([^,\n]*),\s*["']?(?:resource|effect)\b"""
_PLAIN_STRING = Regex(r"""["'`](?P<text>[\w.*-]+)["'`]""")  # "acme_get", but not `acme_${name}`


@once
def disputed_actions(package: Package) -> set[str]:
    """The declared tools that the source classes otherwise. `jelly/tool-drift` reports those."""
    return {pair.declared.name for pair in tool_drift.compare(package).pairs if not pair.agrees}


def tools_by_action(package: Package, block: DefaultBlock) -> dict[str, ClassedTool]:
    """Returns the tools that the block should have rules for: the declared ones, else the source's."""
    tools = classed_tools(package)
    if jelly.declared_tools(package):
        return {tool.action: tool for tool in tools if tool.is_declared}
    prefix = _prefix(package, block)
    if not prefix:
        return {}
    printed_actions = {rule.action for rule in block.rules}
    names_have_prefix = any(tool.action in printed_actions for tool in tools)
    if names_have_prefix:
        return {tool.action: tool for tool in tools}
    return {prefix + tool.action: tool for tool in tools}


def class_of(tool: ClassedTool) -> tuple[Span, str]:
    """Where a tool gets its class, as a finding's related place."""
    return tool.span, "a read" if tool.is_read else "a write"


def expected_rules(package: Package, block: DefaultBlock, access: str) -> list[PermissionRule]:
    """Returns the block that the plugin generates for that `access` value.

    A rule that only the running plugin could confirm or refute is copied from the printed block.
    """
    tools = tools_by_action(package, block)
    wildcard = PermissionRule(f"{_prefix(package, block)}*", "*", EFFECTS[access])
    scoped_allows = _scoped_allows(block, tools)
    may_be_unlisted = [rule.action for rule in scoped_allows] + package.setting("access", "unlisted").value
    printed_keys = {rule.key for rule in block.rules}
    in_source = _actions_in_source(package)

    rules = [wildcard]
    reads_first = sorted(tools, key=lambda action: not tools[action].is_read)
    for action in reads_first:
        tool = tools[action]
        if action in disputed_actions(package):  # Its class is not known, so whatever is printed stands.
            rules += [rule for rule in block.rules if rule.key == (action, "*")]
            continue
        if wildcard.action in in_source and action not in in_source:
            continue  # The source spells out its rules, and has none for this tool.
        is_printed = (action, "*") in printed_keys
        is_left_to_wildcard = not tool.is_read and any(matches(pattern, action) for pattern in may_be_unlisted)
        if is_printed or not is_left_to_wildcard:
            rules.append(PermissionRule(action, "*", tool.effect_at(access)))
    if not jelly.declared_tools(package):  # The source's lists may leave out the plugin's own tools.
        rules += _unclassed_rules(block, tools, wildcard)
    return rules + scoped_allows


def _scoped_allows(block: DefaultBlock, tools: dict[str, ClassedTool]) -> list[PermissionRule]:
    """The printed rules that allow a writing tool for some resources."""
    writes = {action for action, tool in tools.items() if not tool.is_read}
    return [rule for rule in block.rules if rule.action in writes and rule.resource != "*" and rule.effect == "allow"]


def _unclassed_rules(
    block: DefaultBlock, tools: dict[str, ClassedTool], wildcard: PermissionRule
) -> list[PermissionRule]:
    """The printed rules for tools with no class. One that is allowed is taken for a read, and any other for a write."""
    rules = []
    for rule in block.rules:
        if rule.action in tools or rule.action == wildcard.action:
            continue
        effect = "allow" if rule.effect == "allow" else wildcard.effect
        rules.append(rule._replace(effect=effect))
    return rules


def _prefix(package: Package, block: DefaultBlock) -> str:
    """What the plugin's actions start with, by its manifest or else by the block's wildcard: `acme_`."""
    if jelly.prefix(package):
        return jelly.prefix(package)
    for rule in block.rules:
        if rule.action.endswith("*"):
            return rule.action.removesuffix("*")
    return ""


@once
def _actions_in_source(package: Package) -> set[str]:
    """Returns the action of each permission rule in the source, or nothing if any of them is computed."""
    actions = set()
    for mention in package.program.mentions(_ACTION_IN_SOURCE, with_text=b"action"):
        string = _PLAIN_STRING.fullmatch(mention.value)
        if not string:
            return set()
        actions.add(string["text"])
    return actions
