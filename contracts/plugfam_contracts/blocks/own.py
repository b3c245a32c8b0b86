"""Finds plugfam's own generated blocks, and compares each with what would be rendered today."""

import json

from plugfam.readers import generated
from plugfam.readers.markdown import Cell, Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Package, Problem, Record, RuleSet, Span, Unread, Verdicts, did_you_mean, listed, once
from plugfam.surface.access.permissions import PermissionRule, Permissions
from plugfam.surface.plugin_list import workspace_readme
from plugfam_contracts.blocks import markup
from plugfam_contracts.blocks.changes import changes, out_of_date, rows_of
from plugfam_contracts.blocks.parts import RENDERERS, CannotRender, Table, default_rules

_HOSTS_SENTENCE = Regex(r"OpenCode `[^`]*`, tested on ([\d., ]|and)*")  # "OpenCode `…`, tested on 2.2.4."
_BY_STRICTNESS = ("allow", "ask", "deny")


class Block(Record):
    page: Markdown
    opening: generated.Marker
    content: Span  # all between the two comments


@once
def _pages(package: Package) -> list[Markdown]:
    pages = [page for page in package.own_docs if generated.markers(page)]
    readme = workspace_readme(package)
    return [*pages, readme] if readme else pages


rules = RuleSet()


@rules.rule("malformed")
def malformed(package: Package) -> Verdicts:
    """A `plugfam:` comment has no partner, or names no part.

    A block opens with `<!-- plugfam:PART -->` and closes with `<!-- /plugfam:PART -->`, each at the start of a line of
    its own. Blocks do not nest. The monorepo's own README can have only `plugins`.
    """
    for page in _pages(package):
        blocks, unpaired = _pair_markers(page)
        for marker in unpaired:
            message = f"This `{marker.part}` comment has no partner"
            hint = f"Put the block between `<!-- plugfam:{marker.part} -->` and `<!-- /plugfam:{marker.part} -->`."
            yield Problem(marker.span, message, hint, subject=marker.part)
        known = _parts_for(package, page)
        for block in blocks:
            part = block.opening.part
            if part not in known:
                hint = did_you_mean(part, known) + f"It can have {listed(known, 'or')}."
                yield Problem(block.opening.span, f"This page can have no `{part}` block", hint, subject=part)


@rules.rule("stale", fixable=True)
def stale(package: Package) -> Verdicts:
    """A generated block is not what the plugin's source and manifest give today.

    The fix rewrites the block, or fills an empty one, and keeps any columns that you have added to its table. There is
    no fix if the block has other text of yours, or if it lists permissions and one would loosen, as `deny` to `ask`.
    """
    for page in _pages(package):
        blocks, _ = _pair_markers(page)
        for block in blocks:
            if block.opening.part in _parts_for(package, page):
                yield _check_block(package, block)


def _parts_for(package: Package, page: Markdown) -> list[str]:
    return ["plugins"] if page is workspace_readme(package) else list(RENDERERS)


def _pair_markers(page: Markdown) -> tuple[list[Block], list[generated.Marker]]:
    """Returns the page's blocks, and the markers that have no partner."""
    blocks = []
    unpaired: list[generated.Marker] = []
    previous = None
    for marker in generated.markers(page):
        if previous and not previous.is_closing and marker.is_closing and marker.part == previous.part:
            unpaired.pop()  # `previous` has found its partner
            blocks.append(Block(page, previous, page.source.span(previous.span.end, marker.span.start)))
        else:
            unpaired.append(marker)
        previous = marker
    return blocks, unpaired


def _check_block(package: Package, block: Block) -> Problem | Unread | None:
    part = block.opening.part
    try:
        rendered = RENDERERS[part](package, block.page)
    except CannotRender as reason:
        return Unread(block.opening.span, f"the `{part}` block", str(reason), "Correct that, or remove the comments.")
    expected = _with_own_columns(rendered, block) if isinstance(rendered, Table) else rendered
    if _without_layout(expected) == _without_layout(block.content.text):
        return AGREES

    message = out_of_date(part, _changed_rows(block, rendered))
    problem = Problem(block.opening.span, message, "", subject=part, details=expected, covers=block.content)
    if _has_own_text(block, rendered):
        return problem.copy_with(help="Move your own text out of the block, and --fix renews it.")
    if part == "rules" and not _can_renew_rules(package, block):
        hint = "That would drop a rule for some resources, or make one less strict. If so meant, empty the block."
        return problem.copy_with(help=hint)
    return problem.copy_with(help="Renew it.", edits=[block.content.replace(f"\n\n{expected}\n\n")])


def _changed_rows(block: Block, rendered: Table | str) -> list[str]:
    """Returns a phrase such as "`get` is missing" for each difference, or none if the block is no table."""
    tables = [table for table in block.page.tables if block.content.holds(table.span)]
    if not tables or not isinstance(rendered, Table):
        return []
    expected = {}
    for name, *cells in rendered.rows:
        expected[name.strip("` ")] = dict(zip(rendered.titles[1:], cells, strict=True))
    return changes(rows_of(tables[0]), expected)


def _without_layout(markdown: str) -> list[str]:
    """Returns the words alone, since a formatter may wrap lines, pad cells and lengthen a table's dashes."""
    words = markdown.replace("|", " | ").split()
    return ["---" if not word.strip("-:") else word for word in words]


def _written_rows(block: Block) -> list[list[str]]:
    """The cells of the block's table as they are written, with the header first."""
    for table in block.page.tables:
        if block.content.holds(table.span):
            return [_written_cells(row.cells) for row in (table.header, *table.rows)]
    return []


def _written_cells(cells: list[Cell]) -> list[str]:
    return [cell.span.text.strip() for cell in cells]


def _with_own_columns(rendered: Table, block: Block) -> str:
    """Returns the rendered table as Markdown, followed by each column that the author has added to the block."""
    header, *old_rows = _written_rows(block) or [rendered.titles]  # a new block has no table yet
    # The first cell names the row. The author may retitle that column, so it never counts as an added one.
    own_columns = [index for index, title in enumerate(header) if index > 0 and title not in rendered.titles]
    old_by_name = {row[0]: row for row in old_rows}
    rows = [rendered.titles + [header[index] for index in own_columns]]
    for row in rendered.rows:
        old_row = old_by_name.get(row[0], [""] * len(header))  # a new row has empty cells in the author's columns
        rows.append(row + [old_row[index] for index in own_columns])
    return markup.table(rows)


def _has_own_text(block: Block, rendered: Table | str) -> bool:
    """Whether the author has added text to the block, beside the table, code block or sentence that is rendered."""
    content = block.content.text.strip()
    if not content:  # a new block, which --fix fills
        return False
    if isinstance(rendered, Table):
        return not any(table.span.text.strip() == content for table in block.page.tables)
    if rendered.startswith("```"):
        return not any(code.span.text.strip() == content for code in block.page.code_blocks)
    # Only the `hosts` block is a sentence: "OpenCode `…`, tested on 2.2.4."
    return not _HOSTS_SENTENCE.fullmatch(" ".join(content.split()))


def _can_renew_rules(package: Package, block: Block) -> bool:
    """Whether --fix may rewrite the block's permission rules.

    It may not if a tool would go from `deny` to `ask`, say, or if a rule is limited to some resources.
    """
    code_blocks = [code for code in block.page.code_blocks if block.content.holds(code.span)]
    if not code_blocks:  # the block has no rules yet, so none can be lost
        return True
    try:
        old_rules = [PermissionRule(**rule) for rule in json.loads(code_blocks[0].content.text)]
    except (ValueError, TypeError, RecursionError):
        return False  # rules that cannot be read cannot be shown to stay as strict
    # A resource other than "*" narrows a rule, and a rendered rule would lose that.
    for rule in old_rules:
        if not isinstance(rule.action, str) or rule.resource != "*" or rule.effect not in _BY_STRICTNESS:
            return False

    new_rules = default_rules(package)
    old = Permissions(old_rules)
    new = Permissions(new_rules)
    return all(_strictness(new, rule.action) >= _strictness(old, rule.action) for rule in old_rules + new_rules)


def _strictness(permissions: Permissions, action: str) -> int:
    return _BY_STRICTNESS.index(permissions.deciding_rule(action, "*").effect)
