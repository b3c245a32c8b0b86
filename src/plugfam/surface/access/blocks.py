"""Finds the default blocks: the JSON lists and tables in which the docs print the plugin's default permission rules."""

from collections.abc import Iterator

from plugfam.model import Record, Span, Unreadable
from plugfam.readers import json
from plugfam.readers.data import Node
from plugfam.readers.markdown import CodeBlock, Markdown, Row, Table
from plugfam.readers.regex import Regex
from plugfam.rules import tense
from plugfam.surface import access
from plugfam.surface.access.introduction import values_introduced
from plugfam.surface.access.permissions import RULE_FIELDS, PermissionRule
from plugfam.workspace.package import Package, once

MAX_RULES = 1024

Rows = Node | list[Row]  # a JSON list, or a table's rows

_JSON_LANGUAGES = ("json", "jsonc", "json5", "")
_ELLIPSIS = Regex(r"\.\.\.|…")
_OPENS_A_LIST = Regex(rb"(?>(?:\s++|//.*)*)\[")  # "[", perhaps after "// a comment"
_TRAILING_COMMA = Regex(rb",\s*+[]}]")  # the end of "[1, 2, ]"


class DefaultBlock(Record):
    """A permission block that a doc prints as the plugin's own."""

    access: str
    rules: list[PermissionRule]
    span: Span
    rows: Rows  # where each rule stands
    is_access_certain: bool  # false where the words before it name several values, and its wildcard chose among them

    def span_of(self, rule: PermissionRule | None) -> Span:
        """Where the block prints that rule; the whole block for one that it lacks."""
        if rule in self.rules:
            return self.rows[self.rules.index(rule)].span
        return self.span


@once
def default_blocks(package: Package) -> list[DefaultBlock]:
    """Returns each default block in the docs, leaving out those that tell of the past."""
    blocks = []
    for doc in package.docs:
        # "effect", "Effect" or "EFFECT". A doc without the word is not worth parsing.
        if not doc.source.has(b"ffect", b"EFFECT"):
            continue
        printed = _blocks_in(doc, access.default(package))
        blocks += [block for block in printed if not tense.is_past(package, block.span, doc)]
    return blocks


def _blocks_in(doc: Markdown, default: str) -> Iterator[DefaultBlock]:
    """Yields each list or table of rules that the doc presents as the plugin's own. `default` is that of `access`."""
    candidates: list[CodeBlock | Table] = [block for block in doc.code_blocks if _is_rule_list(block)]
    candidates += [table for table in doc.tables if _is_rule_table(table)]
    for printed in candidates:
        values = values_introduced(doc, printed.span, default)  # the `access` values that it may be for
        if not values or _ELLIPSIS.search(printed.span.text):  # It is an example for users to add, or is abridged.
            continue
        if isinstance(printed, Table):
            rows, rules = _read_table(printed)
        else:
            rows, rules = _read_list(printed)
        if len(rules) > MAX_RULES:
            raise Unreadable(printed.span, f"This block has over {MAX_RULES:,} rules, the limit", "Print fewer.")
        value = _value_shown(values, rules)
        yield DefaultBlock(value, rules, printed.span, rows, is_access_certain=len(set(values)) == 1)


def _value_shown(values: list[str], rules: list[PermissionRule]) -> str:
    """Picks which of several `access` values a block is for. `values` has the likeliest first.

    A block opens with a wildcard rule such as `acme_*`, whose effect gives the value away: `deny` means "read-only".
    """
    for value in values:
        if rules and rules[0].effect == access.EFFECTS[value]:
            return value
    return values[0]


def _is_rule_list(block: CodeBlock) -> bool:
    if block.language not in _JSON_LANGUAGES:
        return False
    return b'"effect"' in block.content.data and bool(_OPENS_A_LIST.match(block.content.data))


def _is_rule_table(table: Table) -> bool:
    header_line, _, _ = table.span.text.partition("\n")
    if "effect" not in header_line.lower():  # This spares working out the cells of other tables.
        return False
    return all(table.column(name) is not None for name in RULE_FIELDS)


def _read_list(block: CodeBlock) -> tuple[Rows, list[PermissionRule]]:
    data = block.content.data
    may_be_jsonc = b"/" in data or bool(_TRAILING_COMMA.search(data))  # The strict reader is faster.
    rows = json.read(block.content, lenient=may_be_jsonc)
    rules = []
    for index, row in enumerate(rows.value):
        match row:
            case {"action": str(action), "resource": str(resource), "effect": str(effect)}:
                rules.append(PermissionRule(action, resource, effect))
            case _:
                hint = "Give it all three: OpenCode skips a rule that lacks one."
                raise Unreadable(rows[index].span, "This is no rule of `action`, `resource` and `effect`", hint)
    return rows, rules


def _read_table(table: Table) -> tuple[Rows, list[PermissionRule]]:
    columns = [table.cells_under(title) for title in ("action", "resource", "effect")]
    rules = []
    for row_cells in zip(*columns, strict=True):
        action, resource, effect = [cell.text.strip('`"') for cell in row_cells]
        rules.append(PermissionRule(action, resource, effect))
    return table.rows, rules
