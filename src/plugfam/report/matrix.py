"""Draws the report's table, which has a row for each package and a column for each contract."""

from os.path import commonprefix

from plugfam.model import Outcome, PackageResult, Record, Report, plural
from plugfam.report.terminal import last_columns, paint, printable, width

MAX_ROWS = 20  # with more packages, a terminal gets only the rows that need a look

_GAP = 2  # between columns
_WIDEST_CELL = 3  # "✗99"
_SPACED_COLUMN = _WIDEST_CELL + 1
_HIGHEST_COUNT_SHOWN = 99
_LEAST_ROOM_FOR_NAMES = 16
_SPARE_COLUMNS = 6  # for the gap after the names, and the end of the last title


class Cell(Record):
    mark: str
    style: str
    findings: int = 0

    @property
    def count_text(self) -> str:
        if self.findings > _HIGHEST_COUNT_SHOWN:
            return "++"
        return str(self.findings) if self.findings else ""

    @property
    def text(self) -> str:
        return self.mark + self.count_text


class Row(Record):
    package: PackageResult
    cells: dict[str, Cell]  # by contract


_SKIPPED = Cell("·", "dim")
_PASSED = Cell("✓", "pass")
_SKIPPED_OR_PASSED = (_SKIPPED, _PASSED)


def rows(report: Report) -> list[Row]:
    """Returns a row for each package, for any format that draws the matrix."""
    tally = report.tally()
    contracts = report.contracts
    all_rows = []
    for package in report.packages:
        cells = {}
        for name in contracts:
            errors = tally[package.name, name, "error"]
            warnings = tally[package.name, name, "warning"]
            cells[name] = _cell(package.contracts.get(name), errors, warnings)
        all_rows.append(Row(package, cells))
    return all_rows


def render(report: Report, columns: int, *, verbose: bool = False) -> list[str]:
    """The matrix as lines for a terminal that is `columns` wide."""
    all_rows = rows(report)
    if verbose or len(all_rows) <= MAX_ROWS:
        return _table(all_rows, _contracts_worth_a_column(report.contracts, all_rows), columns)
    return _abridged_table(all_rows, report.contracts, columns)


def _abridged_table(all_rows: list[Row], all_contracts: list[str], columns: int) -> list[str]:
    """Returns only the rows and columns that have a finding or an unread part, and then a count of the other rows."""
    shown = [row for row in all_rows if _has_something_to_report(row)]
    contracts = [name for name in all_contracts if any(row.cells[name] not in _SKIPPED_OR_PASSED for row in shown)]
    lines = _table(shown, contracts, columns) if shown else []

    hidden = [row for row in all_rows if not _has_something_to_report(row)]
    passed = sum(_PASSED in row.cells.values() for row in hidden)
    if passed:
        packages = plural(passed, "other package" if shown else "package")
        lines.append(f"{paint(_PASSED.mark, _PASSED.style)} {packages} passed; --verbose shows every row")
    skipped_by_all = len(hidden) - passed
    if skipped_by_all:
        lines.append(paint(f"· {plural(skipped_by_all, 'package')} had nothing to compare", "dim"))
    return lines


def _has_something_to_report(row: Row) -> bool:
    """Whether the row has a finding, or a part that was not compared."""
    return any(cell not in _SKIPPED_OR_PASSED for cell in row.cells.values())


def _table(all_rows: list[Row], contracts: list[str], columns: int) -> list[str]:
    """Returns the header and a line for each row, squeezed to fit a terminal that is `columns` wide."""
    narrowest = _narrowest_column(len(contracts), columns)
    room_for_names = max(_LEAST_ROOM_FOR_NAMES, columns - narrowest * len(contracts) - _SPARE_COLUMNS)
    names = _shortened([printable(row.package.name) for row in all_rows], room_for_names)
    names_width = max(width(name) for name in names) + _GAP
    column_widths = _column_widths(contracts, columns - names_width, narrowest)

    lines = [" " * names_width + line for line in _header(contracts, column_widths)]
    for name, row in zip(names, all_rows, strict=True):
        line = name + " " * (names_width - width(name))
        for contract, column_width in zip(contracts, column_widths, strict=True):
            cell = row.cells[contract]
            line += paint(cell.text, cell.style) + " " * (column_width - len(cell.text))
        lines.append(line.rstrip())
    return lines


def _cell(outcome: Outcome | None, errors: int, warnings: int) -> Cell:
    """Returns the mark for one contract on one package. `~` is a pass in which some part was not compared."""
    if outcome is None or outcome.status == "skip":
        return _SKIPPED
    if outcome.status == "fail":
        return Cell("✗", "error", errors)
    if warnings:
        return Cell("!", "warning", warnings)
    if outcome.unread:
        return Cell("~", "warning")
    return _PASSED


def _contracts_worth_a_column(contracts: list[str], all_rows: list[Row]) -> list[str]:
    """Returns the contracts that ran on some package, or all of them where none did."""
    ran = []
    for name in contracts:
        if any(row.cells[name] != _SKIPPED for row in all_rows):
            ran.append(name)
    return ran or contracts


def _narrowest_column(contract_count: int, columns: int) -> int:
    """Returns the least width of a column. Where the table is crowded, the widest cells lose the space after them."""
    room = columns - _LEAST_ROOM_FOR_NAMES - _SPARE_COLUMNS
    return _SPACED_COLUMN if _SPACED_COLUMN * contract_count <= room else _WIDEST_CELL


def _column_widths(titles: list[str], room: int, narrowest: int) -> list[int]:
    """Returns widths that fit the titles or, where those would not fit in `room`, equal and narrower ones."""
    widths = [max(len(title), _WIDEST_CELL) + _GAP for title in titles]
    if sum(widths) - _GAP <= room:
        return widths
    # `_header` lets a title run over into the next columns. The last title has none, so it needs room of its own.
    overhang_of_last_title = len(titles[-1]) - narrowest
    equal_width = max(narrowest, (room - overhang_of_last_title) // len(titles))
    return [equal_width] * len(titles)


def _shortened(names: list[str], room: int) -> list[str]:
    """Returns the names cut to `room` columns. A prefix that the long names share, such as `@acme/`, is cut first."""
    if all(width(name) <= room for name in names):
        return names
    too_long = [name for name in names if width(name) > room]
    shared = commonprefix(too_long)  # noqa: RUF071 - these are names, not paths
    last_separator = max(shared.rfind("/"), shared.rfind("-"))
    prefix = shared[: last_separator + 1]  # "@acme/opencode-"
    shortened = []
    for name in names:
        if prefix and name.startswith(prefix):
            name = "…" + name.removeprefix(prefix)
        if width(name) > room:
            name = "…" + last_columns(name, room - 1)
        shortened.append(name)
    return shortened


def _header(titles: list[str], column_widths: list[int]) -> list[str]:
    """Returns the header's lines. Titles that are wider than their columns take turns on several lines:

    icons   hosts
    │   codes   package
    """
    columns = list(zip(titles, column_widths, strict=True))
    # With N lines, a title has N columns to itself before the next title on its line starts.
    line_count = max(len(title) // column_width + 1 for title, column_width in columns)
    lines = [""] * line_count
    column_start = 0
    for index, (title, column_width) in enumerate(columns):
        own_line = index % line_count
        lines[own_line] = lines[own_line].ljust(column_start) + title
        for below in range(own_line + 1, line_count):
            # A `│` leads down to the column, unless an earlier title is in the way. In column 0, nothing can be.
            is_free = column_start == 0 or len(lines[below]) < column_start
            if is_free:
                lines[below] = lines[below].ljust(column_start) + "│"
        column_start += column_width
    return lines
