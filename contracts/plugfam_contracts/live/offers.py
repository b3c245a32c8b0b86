"""Checks the permission rules that an OpenCode plugin adds at each value of its `access` option."""

from plugfam.live.visit import Visit
from plugfam.rules import AGREES, Package, Problem, Verdicts
from plugfam.surface.access import EFFECTS
from plugfam.surface.access.blocks import DefaultBlock, default_blocks
from plugfam.surface.access.permissions import PermissionRule, Permissions, compare
from plugfam_contracts.live.each_host import contract, id_span, in_each_host

_HOSTS_ALLOW_ALL = PermissionRule("*", "*", "allow")  # the rule that OpenCode's default agent starts with


@contract.rule("wrong-block")
@in_each_host
def wrong_block(package: Package, visit: Visit) -> Verdicts:
    """At some `access` value, the permission rules that the plugin adds differ from those in the docs.

    If the docs print no rules for a value other than `all`, the plugin's rules there must still not allow any method
    that changes something. The plugin's `describe` call says which methods those are.

    Where the docs print `deny` for `acme_*` at `read-only`, a plugin that adds `ask` fails. Adding `deny` passes.
    """
    blocks = default_blocks(package)  # each a list of rules that the docs print for one `access` value
    for block in blocks:
        if block.access in visit.added_rules:
            yield from _check_printed_block(block, visit.added_rules[block.access])
    printed_values = {block.access for block in blocks}
    for value in sorted(visit.added_rules):
        should_restrict = value != "all"  # At "all", changes are meant to be allowed.
        if should_restrict and value not in printed_values:
            yield from _check_changes_are_restricted(package, visit, value)


def _check_printed_block(block: DefaultBlock, added_rules: list[PermissionRule]) -> Verdicts:
    """Checks the permission rules that the docs print for one `access` value against those that the plugin added."""
    hint = "Change the plugin's default rules or the docs, whichever is wrong."
    if not added_rules:
        yield Problem(block.span, f"at `{block.access}`, the plugin adds no rules", hint, subject=block.access)
        return
    mismatches = compare(block.rules, added_rules)
    if not mismatches:
        yield AGREES
    for mismatch in mismatches:
        uncapitalised = mismatch.message[0].lower() + mismatch.message[1:]
        message = f"at `{block.access}`, {uncapitalised}"
        yield Problem(block.span_of(mismatch.printed), message, hint, subject=mismatch.action)


def _check_changes_are_restricted(package: Package, visit: Visit, value: str) -> Verdicts:
    """Checks that, at an `access` value such as "read-only", the added rules allow no method that changes something."""
    blocks = default_blocks(package)
    actions = _actions_that_write(visit)
    wildcard = _namespace_wildcard(blocks)
    if wildcard:  # `acme_*` covers each tool that has no rule of its own, and such a tool may write.
        actions.append(wildcard)
    permissions = Permissions([_HOSTS_ALLOW_ALL, *visit.added_rules[value]])
    for action in actions:
        if permissions.deciding_rule(action, "*").effect == "allow":
            at = blocks[0].span if blocks else id_span(package)
            message = f"at `{value}`, the default rules still allow `{action}`"
            yield Problem(at, message, f"Make it `{EFFECTS.get(value)}` there.", subject=value)
            return  # One finding for each `access` value is enough.
    if actions:
        yield AGREES


def _actions_that_write(visit: Visit) -> list[str]:
    """Returns the permission action, such as `acme_save`, of each method that the plugin does not class as a read."""
    actions = []
    for method in (visit.methods or {}).values():
        action = method.get("action")
        if method.get("class", "read") != "read" and isinstance(action, str):
            actions.append(action)
    return actions


def _namespace_wildcard(blocks: list[DefaultBlock]) -> str | None:
    """Returns the pattern for all the plugin's tools, such as `acme_*`, if the docs' rules start with one."""
    for block in blocks:
        if block.rules and block.rules[0].action.endswith("*"):
            return block.rules[0].action
    return None
