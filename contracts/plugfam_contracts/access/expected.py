"""Works out the default permission rules that a plugin makes from the class of each tool: a read, or a write."""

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
    """Returns the tools that the printed block should have rules for, each under a rule's action such as `acme_get`."""
    tools = classed_tools(package)
    if jelly.declared_tools(package):  # the manifest's list is complete, and has each action in full
        return {tool.action: tool for tool in tools if tool.is_declared}
    # Otherwise the tools come from the source, which may write `get` or `acme_get`.
    prefix = _prefix(package, block)
    if not prefix:  # so the actions cannot be worked out
        return {}
    printed_actions = {rule.action for rule in block.rules}
    names_have_prefix = any(tool.action in printed_actions for tool in tools)
    if names_have_prefix:
        return {tool.action: tool for tool in tools}
    return {prefix + tool.action: tool for tool in tools}


def where_classed(tool: ClassedTool) -> tuple[Span, str]:
    """Where a tool gets its class, as a finding's related place."""
    return tool.span, "a read" if tool.is_read else "a write"


def expected_rules(package: Package, block: DefaultBlock, access: str) -> list[PermissionRule]:
    """Returns the rules that the plugin generates for that `access` value, to compare with the docs' `block`.

    At "ask-changes", these may be `acme_*: ask`, `acme_get: allow` and `acme_delete: ask`. A rule that only the running
    plugin could confirm or refute is copied from `block`, so that it gives no finding.
    """
    tools = tools_by_action(package, block)
    wildcard = PermissionRule(f"{_prefix(package, block)}*", "*", EFFECTS[access])
    scoped_allows = _allows_for_some_resources(block, tools)
    # The docs may omit the `*` rule of a write that is allowed for some resources, or that `access.unlisted` names.
    optional_writes = [rule.action for rule in scoped_allows] + package.setting("access", "unlisted").value
    printed_keys = {rule.key for rule in block.rules}
    actions_in_source = _actions_in_source(package)
    rules_are_literal_in_source = wildcard.action in actions_in_source

    rules = [wildcard]
    reads_first = sorted(tools, key=lambda action: not tools[action].is_read)
    for action in reads_first:
        tool = tools[action]
        if action in disputed_actions(package):  # Manifest and source disagree on whether it only reads.
            rules += [rule for rule in block.rules if rule.key == (action, "*")]
            continue
        if rules_are_literal_in_source and action not in actions_in_source:
            continue  # The source spells out its rules, and has none for this tool.
        is_optional = not tool.is_read and any(matches(pattern, action) for pattern in optional_writes)
        if not is_optional or (action, "*") in printed_keys:
            rules.append(PermissionRule(action, "*", tool.effect_at(access)))
    if not jelly.declared_tools(package):  # Only the manifest lists all tools, so without it some may be unknown.
        rules += _unclassed_rules(block, tools, wildcard)
    return rules + scoped_allows


def _allows_for_some_resources(block: DefaultBlock, tools: dict[str, ClassedTool]) -> list[PermissionRule]:
    """The printed rules that allow a writing tool for some resources."""
    writes = {action for action, tool in tools.items() if not tool.is_read}
    return [rule for rule in block.rules if rule.action in writes and rule.resource != "*" and rule.effect == "allow"]


def _unclassed_rules(
    block: DefaultBlock, tools: dict[str, ClassedTool], wildcard: PermissionRule
) -> list[PermissionRule]:
    """Returns what to expect of the printed rules whose tool is not known to be a read or a write.

    A tool that the block allows is taken for a read, and stays allowed. Any other is taken for a write, which must have
    the wildcard's effect.
    """
    rules = []
    for rule in block.rules:
        if rule.action in tools or rule.action == wildcard.action:
            continue
        effect = "allow" if rule.effect == "allow" else wildcard.effect
        rules.append(rule.copy_with(effect=effect))
    return rules


def _prefix(package: Package, block: DefaultBlock) -> str:
    """Returns the start of all the plugin's actions, such as `acme_`: from the manifest, or from the rule `acme_*`."""
    if jelly.prefix(package):
        return jelly.prefix(package)
    for rule in block.rules:
        if rule.action.endswith("*"):
            return rule.action.removesuffix("*")
    return ""


@once
def _actions_in_source(package: Package) -> set[str]:
    """Returns the `acme_get` of each rule in the source that is written like `{ action: "acme_get", resource: … }`."""
    actions = set()
    for mention in package.program.mentions(_ACTION_IN_SOURCE, with_text=b"action"):
        string = _PLAIN_STRING.fullmatch(mention.value)
        if not string:  # One action is computed, as in `acme_${name}`, so no list of them would be complete.
            return set()
        actions.add(string["text"])
    return actions
