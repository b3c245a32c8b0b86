"""Finds where a package's manifest, source and docs state the `access` option's values and its default."""

from collections.abc import Iterator, Sequence

from plugfam.readers.constants import Constant
from plugfam.readers.data import Node
from plugfam.readers.markdown import Cell, Markdown, Row, Table
from plugfam.readers.regex import Regex
from plugfam.rules import Fact, Package, Record, Span, Stated, once, tense
from plugfam.surface import jelly, options
from plugfam.surface.access import EFFECTS, setting
from plugfam.surface.options.claims import claims

# Access, AccessLevel, ACCESS_VALUES, DEFAULTS, DEFAULT_ACCESS
_CONSTANT_NAMES = r"Access(Level|Mode|Value)?|ACCESS(_LEVELS|_MODES|_VALUES)?|DEFAULT(S|_OPTIONS|_ACCESS)"
# The last `all` of `z.enum(["all", "read-only"]).default("all")`.
_ZOD_DEFAULT = rb"""read-only["'],?\s*\]\)\s*\.default\(["']([\w-]+)"""
_DEFAULT_NOTE = Regex(rb"""\((?:the[\s>]+)?default\)""")  # "(default)", "(the default)"
# The value that stands just before such a note: "`all` ", or '`"read-only"` '.
_VALUE_BEFORE_NOTE = Regex(rb"""(?<=[`"])(?P<value>%b)"?`[\s>]+$""" % "|".join(EFFECTS).encode())
_BYTES_BEFORE_NOTE = 40
_BYTES_NEARBY = 200
# "options": { "access": "read-only"
_IN_EXAMPLE = Regex(rb'"options"\s*:\s*\{[^{}]{0,2000}?"access"\s*:\s*"(?P<value>[^"<\n]*)"')
_CELL_ON_ACCESS = Regex(r'\| *`(access|"?(all|ask-changes|read-only)"?)`[^|`]*\|')  # | `access` |, | `"all"` |
_QUOTED_WORD = Regex(r'"[\w-]+"')  # "read-only"
_OPENS_AS_A_LIST = Regex(r"`[^`]+`(,| or| \|) `")  # `all` or `read-only`


class ValueList(Record):
    """A place that lists all the values."""

    items: Sequence[Stated[str]]
    place: Node | Cell | Row

    @property
    def span(self) -> Span:
        return self.place.span


@once
def value_lists(package: Package) -> list[ValueList]:
    """Returns each place that lists the option's values: the manifest, then the source, then the docs."""
    lists = []
    choices = jelly.choices(setting(package))
    if choices:
        lists.append(ValueList(choices, setting(package)["key"]))
    candidates = [_list_in_constant(constant.node) for constant in _constants(package)]
    for table in _tables(package):
        candidates += _lists_in_table(table)
    for candidate in candidates:
        known_values = [item for item in candidate.items if str(item.value) in EFFECTS]
        if len(known_values) >= 2:  # With fewer, it may be another `access`, such as an account's.
            lists.append(candidate)
    return lists


def _list_in_constant(node: Node) -> ValueList:
    """An object's keys, or a list's items."""
    if node.mapping:
        return ValueList([Fact(member.key, member.key_span) for member in node], node)
    return ValueList(list(node), node)


def _lists_in_table(table: Table) -> Iterator[ValueList]:
    """Yields each part of a table that may list the option's values. The caller drops those that do not."""
    # A table with a row for each value, whose first column has a title such as "Value".
    if table.column(r"values?|access( value| level)?") == 0:
        first_cells = [row.cells[0] for row in table.rows]
        yield ValueList([_bare_value(cell.code[0]) for cell in first_cells if cell.code], table.header)
    # A table of options, where any cell in the row of `access` may list the values.
    for row in _option_rows(table):
        for cell in row.cells[1:]:
            yield ValueList(_values_in_cell(cell), cell)


def _values_in_cell(cell: Cell) -> list[Fact[str]]:
    """Returns the values in a cell that lists them, as "`all` or `read-only`" does. A mere mention gives none."""
    # Any quoted word is taken for a value too, so that a misspelt `"readonly"` is found.
    values = [_bare_value(code) for code in cell.code if _QUOTED_WORD.fullmatch(code.value) or code.value in EFFECTS]
    distinct = {value.value for value in values}
    is_a_list = len(distinct) >= len(EFFECTS) or _OPENS_AS_A_LIST.match(cell.text)
    return values if is_a_list else []


def defaults(package: Package) -> Iterator[Stated[str]]:
    """Yields each stated default of `access`, the most trusted first: the source's, the manifest's, then the docs'."""
    for constant in _constants(package):
        node = constant.node["access"] or constant.node  # `DEFAULTS = { access: "all" }`, or `DEFAULT_ACCESS = "all"`
        if constant.name.startswith("DEFAULT") and node.text in EFFECTS:
            yield node
    yield from package.program.mentions(_ZOD_DEFAULT, with_text=b"read-only")
    declared = setting(package)["default"]
    if declared:
        yield declared
    for table in _tables(package):
        yield from _defaults_in_table(package, table)
    for doc in _docs(package):
        yield from _defaults_in_prose(package, doc)


def _defaults_in_table(package: Package, table: Table) -> Iterator[Fact[str]]:
    """Yields the value in backticks that a table's Default column has in the row of `access`."""
    column = table.column(r"default( value)?")
    if column is None:
        return
    for row in _option_rows(table):
        cell = row.cells[column]
        if not cell.code or _is_checked_by_options_contract(package, cell):
            continue
        stated = _bare_value(cell.code[0])
        if stated.value in EFFECTS:  # Any other text, such as `undefined`, names no value to compare.
            yield stated


def _is_checked_by_options_contract(package: Package, cell: Cell) -> bool:
    """Whether `options/stale-default` compares this cell, so that one fault would give two findings."""
    declared = setting(package)["default"]
    if not declared:  # that rule compares with the manifest's default
        return False
    is_in_options_table = any(claim.entry.default is cell for claim in claims(package))
    return is_in_options_table and options.states(cell.text, declared.value) is not None  # None: it cannot tell


def _defaults_in_prose(package: Package, doc: Markdown) -> Iterator[Fact[str]]:
    """Yields each value that the doc's text marks as today's default, as in "`read-only` (the default)"."""
    data = doc.source.data
    for note in _DEFAULT_NOTE.finditer(data):
        found = _VALUE_BEFORE_NOTE.search(data, max(0, note.start() - _BYTES_BEFORE_NOTE), note.start())
        if not found:  # The note is about something else.
            continue
        if found["value"] == b"all" and not _is_about_access(data, found.start()):  # Other options have an `all` too.
            continue
        span = doc.source.span(*found.span("value"))
        if not tense.is_past(package, span, doc):
            yield Fact(found["value"].decode(), span)


def _is_about_access(data: bytes, offset: int) -> bool:
    """Whether `access` or `ask-changes` stands near the offset, earlier on its line or anywhere soon after it."""
    line_start = data.rfind(b"\n", 0, offset)
    start = max(line_start, offset - _BYTES_NEARBY, 0)
    nearby = data[start : offset + _BYTES_NEARBY]
    return b"access" in nearby or b"ask-changes" in nearby


def values_in_examples(package: Package) -> Iterator[Fact[str]]:
    """The value that each `opencode.json` example gives the option."""
    for doc in package.docs:
        for found in _IN_EXAMPLE.finditer(doc.source.data):
            yield Fact(found["value"].decode(), doc.source.span(*found.span("value")))


def is_in_docs(span: Span) -> bool:
    return span.source.path.lower().endswith((".md", ".mdx"))


@once
def _constants(package: Package) -> list[Constant]:
    """The constants that may be about the option, here and in the family's libraries that the package uses."""
    constants: list[Constant] = []
    for member in (package, *package.siblings_used):
        constants += member.program.constants(_CONSTANT_NAMES)
    return constants


@once
def _docs(package: Package) -> list[Markdown]:
    """The docs that name one of the option's values."""
    return [doc for doc in package.docs if doc.source.has(b"read-only", b"ask-changes")]


@once
def _tables(package: Package) -> list[Table]:
    """Returns the docs' tables that have a cell for `access` or one of its values, except those on old releases."""
    tables = []
    for doc in _docs(package):
        on_access = [table for table in doc.tables if _CELL_ON_ACCESS.search(table.span.text)]
        tables += [table for table in on_access if not tense.is_history(package, table.span, doc)]
    return tables


def _option_rows(table: Table) -> list[Row]:
    return [row for row in table.rows if row.cells[0].text.strip("`") == "access"]


def _bare_value(code: Fact[str]) -> Fact[str]:
    """Returns just the value of a code span, and the value's own place: `read-only` for `access: "read-only"`."""
    _, _, after_key = code.value.rpartition(":")
    value = after_key.strip(" \"'")
    source = code.span.source
    start = source.data.rfind(value.encode(), code.span.start, code.span.end)
    if start == -1:  # A wrapped line or an escape hides the value, so the span's start must do.
        start = code.span.start
    return Fact(value, source.span(start, start + len(value.encode())))
