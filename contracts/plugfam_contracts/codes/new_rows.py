"""Writes the row for an error code that a doc's table lacks, in the style of a model: an existing row beside it."""

import re
from collections import Counter
from functools import cached_property

from plugfam.readers.regex import Regex
from plugfam.rules import Edit
from plugfam.surface.codes.doc_tables import CodeRow, DocTable, is_generated
from plugfam.surface.codes.lists import CodeEntry

# Titles of columns.
NEXT_STEP_COLUMN = r".*(next|what to do|fix|do this|remedy|action|solution|resolution).*"  # "How to fix"
_MEANING_COLUMN = r"when|meaning|what happened|what it means|description|cause"  # "Meaning"

_CODE_SPAN_OR_MARKUP = Regex(r"(?P<code_span>`[^`]*`)|[<*\[\\]")  # "`a<b`", or the `<` of "<token>"
_UNPADDED_ROW = Regex(r"\|\S")  # "|`TIMEOUT`|Try again.|"
_MIN_SORTED_ROWS = 3


class NewRows:
    """Writes missing rows in the order and the style of the document's largest table."""

    def __init__(self, doc: DocTable, required: dict[str, CodeEntry]) -> None:
        self._required = required
        row_counts = Counter(row.table for row in doc.rows)
        self._table = max(row_counts, key=lambda table: row_counts[table])  # new rows go into the largest table
        self._row_by_code: dict[str, CodeRow] = {}
        for row in doc.rows:
            if row.table is self._table:
                self._row_by_code.update({code.value: row for code in row.codes})

    def add(self, code: str) -> list[Edit]:
        """The edit that adds the code's row, if the source has a text for every cell."""
        codes_are_in_first_column = all(row.column == 0 for row in self._row_by_code.values())
        if is_generated(self._table) or not codes_are_in_first_column:  # `_row_like` writes the code first
            return []
        entry = self._required[code]
        other_titles = [cell.text for cell in self._table.header.cells[1:]]
        cells = [_as_cell(_text_for_column(entry, title)) for title in other_titles]
        if not entry.next_step or not all(cells):  # a row must say what to do, and no text is made up
            return []
        previous = self._previous_rows[code]
        if previous:
            return [previous.span.after.replace("\n" + _row_like(previous, code, cells))]
        first = next(iter(self._row_by_code.values()))  # no row goes before the new one, so it becomes the first
        return [first.span.lines.before.replace(_row_like(first, code, cells) + "\n")]

    @cached_property
    def _previous_rows(self) -> dict[str, CodeRow | None]:
        """For each code, the row that it goes after: by the alphabet if the table is sorted, else as in the source."""
        order = list(self._required)
        if self._is_alphabetical():
            order = sorted({*self._row_by_code, *self._required})
        previous_rows: dict[str, CodeRow | None] = {}
        previous = None
        for code in order:
            previous_rows[code] = previous
            previous = self._row_by_code.get(code, previous)
        return previous_rows

    def _is_alphabetical(self) -> bool:
        """Whether the doc's table is sorted by code."""
        in_doc = list(self._row_by_code)
        in_source = [code for code in self._required if code in self._row_by_code]
        if len(in_doc) < _MIN_SORTED_ROWS and in_doc == in_source:
            return False  # so few rows may be sorted by chance, and the source's order explains them as well
        return in_doc == sorted(in_doc)


def _text_for_column(entry: CodeEntry, title: str) -> str:
    if re.fullmatch(_MEANING_COLUMN, title, re.IGNORECASE):
        return entry.meaning
    if re.fullmatch(NEXT_STEP_COLUMN, title, re.IGNORECASE):
        return entry.next_step or ""
    return entry.detail(title.lower())


def _as_cell(text: str) -> str:
    """Returns the text as one escaped table cell. `<` is escaped outside code spans, and `|` inside them too."""

    def escape(match: re.Match[str]) -> str:
        return match["code_span"] or "\\" + match[0]

    one_line = " ".join(text.split())
    return _CODE_SPAN_OR_MARKUP.sub(escape, one_line).replace("|", "\\|")


def _row_like(model: CodeRow, code: str, other_cells: list[str]) -> str:
    """A row for `code`, with the indent, the padding and the outer pipes of the model row."""
    model_text = model.span.text
    model_line = model.span.lines.text
    indent = model_line[: model_line.index(model_text)]
    padding = "" if _UNPADDED_ROW.match(model_text) else " "
    row = f"{padding}|{padding}".join([_code_cell_like(model, code), *other_cells])
    if model_text.startswith("|"):
        row = f"|{padding}{row}{padding}|"
    return indent + row


def _code_cell_like(model: CodeRow, code: str) -> str:
    """Returns the code's cell with the model row's markup: "**`NEW`**" if the model has "**`OLD`**".

    If the model's cell has more than markup, such as a link, none of it is copied.
    """
    model_cell = model.cells[0].span.text
    model_code = model.codes[0].value
    if model_cell.strip("*_`") == model_code:
        return model_cell.replace(model_code, code)
    return f"`{code}`"
