"""Checks the docs' tables that show `allow`, `ask` or `deny` for each tool (a row) and `access` value (a column)."""

from plugfam.readers.markdown import Cell, Row, Table
from plugfam.rules import AGREES, Package, Problem, Record, Verdicts, once, tense
from plugfam.surface import jelly
from plugfam.surface.access import EFFECTS
from plugfam.surface.access.tools import ClassedTool, classed_tools
from plugfam_contracts.access.expected import disputed_actions, where_classed


class AccessMatrix(Record):
    rows: list[Row]
    columns: dict[str, int]  # by `access` value


@once
def matrices(package: Package) -> list[AccessMatrix]:
    """Returns the docs' tables that have a column for each `access` value, less those about the past."""
    found = []
    for doc in package.docs:
        if not doc.source.has(b"ask-changes"):  # This spares parsing the tables of most docs.
            continue
        for table in doc.tables:
            columns = _value_columns(table)
            if len(columns) == len(EFFECTS) and not tense.is_past(package, table.span, doc):
                found.append(AccessMatrix(table.rows, columns))
    return found


def _value_columns(table: Table) -> dict[str, int]:
    """Returns the column of each `access` value that the table's header has, such as `{"all": 1, "read-only": 2}`."""
    columns = {}
    for value in EFFECTS:
        column = table.column(rf'"?{value}"?`?( .*)?')  # A header may go on, as in "`all` (default)".
        if column is not None:
            columns[value] = column
    return columns


def check_matrix(package: Package, matrix: AccessMatrix) -> Verdicts:
    """Checks each cell against the plugin's rule. A row may name several tools, as `acme_get` or as just `get`."""
    prefix = jelly.prefix(package)
    tools = {tool.action.removeprefix(prefix): tool for tool in classed_tools(package)}
    for row in matrix.rows:
        for code in row.cells[0].code:
            tool = tools.get(code.value.removeprefix(prefix))
            if tool is None or tool.action in disputed_actions(package):
                continue  # It is not known whether this is a tool that reads or one that writes.
            for access, column in matrix.columns.items():
                yield from _check_cell(row.cells[column], code.value, tool, access)


def _check_cell(cell: Cell, name: str, tool: ClassedTool, access: str) -> Verdicts:
    """Checks that a cell has the effect that the tool gets at that `access` value."""
    printed = cell.text.strip("`").lower()
    expected = tool.effect_at(access)
    if printed == expected:
        yield AGREES
    elif printed in EFFECTS.values():  # Other text, such as "yes" or a tick, is not compared.
        message = f"`{name}` is `{printed}` here, but the plugin's rule is `{expected}` at `{access}`"
        hint = "Change the one that is wrong."
        yield Problem(cell.span, message, hint, [where_classed(tool)], subject=f"{name} at {access}")
