"""Says in words how a generated table differs from the one that would be written today."""

from plugfam.readers.markdown import Table
from plugfam.readers.regex import Regex

Rows = dict[str, dict[str, str]]  # by a row's name, its other cells by column title: {"get": {"Class": "read"}}

_WORD = Regex(r"""[^\s`"\\|,—]+""")  # the `a` and the `b` of "`"a"` \| `b`", but not the "—" of an empty cell
_MOST_CHANGES_SHOWN = 6


def rows_of(table: Table) -> Rows:
    """Returns the table's cells as they are written. The first cell of each row is its name."""
    titles = [cell.text for cell in table.header.cells]
    rows = {}
    for row in table.rows:
        name, *cells = [cell.span.text for cell in row.cells]
        rows[name.strip("` ")] = dict(zip(titles[1:], cells, strict=True))
    return rows


def changes(written: Rows, expected: Rows) -> list[str]:
    """Returns a phrase for each difference, such as "`get` is missing". Only columns in both tables are compared."""
    found = [f"`{name}` is gone" for name in written if name not in expected]
    for name, cells in expected.items():
        if name not in written:
            found.append(f"`{name}` is missing")
            continue
        for title, cell in cells.items():
            old_cell = written[name].get(title, cell)
            if sorted(_WORD.findall(old_cell)) != sorted(_WORD.findall(cell)):  # markup and order may differ
                found.append(f'"{title}" of `{name}` is now {_shown(cell)}, not {_shown(old_cell)}')
    return found


def out_of_date(part: str, found: list[str]) -> str:
    """Returns the message for a stale block, with the first few of its changes."""
    message = f"The `{part}` block is out of date"
    if found:
        message += ": " + "; ".join(found[:_MOST_CHANGES_SHOWN])
    if len(found) > _MOST_CHANGES_SHOWN:
        message += f"; and {len(found) - _MOST_CHANGES_SHOWN} more"
    return message


def _shown(cell: str) -> str:
    words = _WORD.findall(cell)
    return f"`{' '.join(words)}`" if words else "empty"
