"""Makes the `--fix` edit that rewrites a stale list of default permission rules in the docs, where that is safe."""

from itertools import pairwise

from plugfam.readers.regex import Regex
from plugfam.rules import Edit, Package, evidence
from plugfam.surface import tool_drift
from plugfam.surface.access.blocks import DefaultBlock, default_blocks
from plugfam.surface.access.permissions import PermissionRule, Permissions, compare
from plugfam_contracts.access import option
from plugfam_contracts.access.expected import expected_rules

_FREEDOM = {"deny": 0, "ask": 1, "allow": 2}
_PLAIN_SEPARATOR = Regex(r"[\s,>]+")  # ",\n  " in JSON, or "\n> " in a quoted table
_PLAIN_ACTION = Regex(r"[\w.-]+\*?")  # acme_get or acme_*, which need no escape in JSON or in a table


def safe_edits(package: Package, block: DefaultBlock, expected: list[PermissionRule]) -> list[Edit]:
    """Returns the edit that replaces the block's rules by `expected`, or no edit unless that is certainly right."""
    # A mismatch has both a printed and an actual rule if the effect or order differs, and not if a rule is missing.
    has_other_effect = any(mismatch.printed and mismatch.actual for mismatch in compare(block.rules, expected))
    if has_other_effect and not block.is_access_certain:
        return []  # The text before the block names several `access` values, and it may be right for another.
    if _grants_more(block.rules, expected):  # A fix never loosens a permission.
        return []
    if _source_and_manifest_disagree(package):  # Then `expected` may be wrong itself.
        return []
    if not _was_once_right(package, block):  # Then the docs may be right, and the code wrong.
        return []
    return _reprint(block, expected)


def _grants_more(printed: list[PermissionRule], expected: list[PermissionRule]) -> bool:
    """Whether `expected` lets anything go more freely than `printed` does."""
    before = Permissions(printed)
    after = Permissions(expected)
    return any(_freedom(after, rule) > _freedom(before, rule) for rule in (*printed, *expected))


def _freedom(permissions: Permissions, rule: PermissionRule) -> int:
    """How freely the rule's action may go on its resource. A misspelt effect counts as the strictest."""
    effect = permissions.deciding_rule(rule.action, rule.resource).effect
    return _FREEDOM.get(effect, _FREEDOM["deny"])


def _source_and_manifest_disagree(package: Package) -> bool:
    """Whether they disagree on the option's default, or on the tools."""
    defaults = {stated.value for stated in option.defaults(package) if not option.is_in_docs(stated.span)}
    return len(defaults) > 1 or bool(tool_drift.disputed(package))


def _was_once_right(package: Package, block: DefaultBlock) -> bool:
    """Whether Git shows that the printed block was right until the tools or the default `access` changed."""

    def is_right_in(earlier: Package) -> bool:
        for earlier_block in default_blocks(earlier):
            if earlier_block.span.holds(block.span):  # the same block, read with the earlier default
                expected = expected_rules(earlier, earlier_block, earlier_block.access)
                return not compare(earlier_block.rules, expected)
        return False

    # `earlier` is the package with today's docs, but with its manifest and its tools' files from an older commit.
    places = [package.manifest.span]
    for tool in package.surface.tools:
        places += [place.span for place in tool.places]
    return evidence.was_in_step(package, block.span, places, is_right_in)


def _reprint(block: DefaultBlock, expected: list[PermissionRule]) -> list[Edit]:
    """Returns the edit that prints `expected` in the block's own order and style, or none where that cannot be done."""
    separator = _text_between_rules(block)
    if separator is None:  # Rewriting would lose a comment, or the block's layout.
        return []
    if not all(_PLAIN_ACTION.fullmatch(rule.action) for rule in expected):  # Any other action would need escaping.
        return []
    ordered = _in_printed_order(block.rules, expected)
    if compare(ordered, expected):  # The last matching rule wins, and in this order another one would.
        return []
    rows = []
    for rule in ordered:
        row = _row_for(rule, block)
        if row is None:
            return []
        rows.append(row)
    spans = [row.span for row in block.rows]
    all_rows = block.span.source.span(spans[0].start, spans[-1].end)
    return [all_rows.replace(separator.join(rows))]


def _text_between_rules(block: DefaultBlock) -> str | None:
    """Returns the text between two printed rules, such as ",\\n  ". None if that varies, or has a comment in it."""
    separators = set()
    spans = [row.span for row in block.rows]
    for upper, lower in pairwise(spans):
        separators.add(block.span.source.span(upper.end, lower.start).text)
    if len(separators) != 1:
        return None
    separator = separators.pop()
    return separator if _PLAIN_SEPARATOR.fullmatch(separator) else None


def _in_printed_order(printed: list[PermissionRule], expected: list[PermissionRule]) -> list[PermissionRule]:
    """Returns the expected rules in the order that the doc already has, so that the edit is small.

    The wildcard, such as `acme_*`, comes first. A rule that the doc lacks follows the rule before it in `expected`.
    """
    printed_positions = {rule.key: index for index, rule in enumerate(printed)}
    wildcard, *others = expected
    positions = {}
    position = -1  # before every printed rule
    for rule in others:
        # A new rule shares the position of the rule before it, and the stable sort keeps it behind that rule.
        position = printed_positions.get(rule.key, position)
        positions[rule] = position
    return [wildcard, *sorted(others, key=lambda rule: positions[rule])]


def _row_for(rule: PermissionRule, block: DefaultBlock) -> str | None:
    """Returns the text for one rule: its row if the block has one, or else a new row that is modelled on another."""
    if rule in block.rules:
        return block.span_of(rule).text
    for model in reversed(block.rules):
        row = block.span_of(model).text
        # Only the action and the effect are replaced. So both rules must be for `*`, and the action have no escape.
        if model.resource == rule.resource == "*" and model.action in row:
            return _with_other_rule(row, model, rule)
    return None


def _with_other_rule(row: str, old: PermissionRule, new: PermissionRule) -> str:
    """Returns the text of the `old` rule's row, with the action and the effect of `new` in it."""
    # The effect is replaced only outside the action, which may contain its name, as `acme_task` has `ask`.
    before, _, after = row.partition(old.action)
    if old.effect in before:
        before = before.replace(old.effect, new.effect, 1)
    else:
        after = after.replace(old.effect, new.effect, 1)
    return before + new.action + after
