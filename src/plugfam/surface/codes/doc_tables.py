"""Finds the error codes, such as `TIMEOUT`, that the docs list in tables, headings and bullets."""

from collections.abc import Iterator
from typing import Literal

from plugfam.model import Fact, Record, Span
from plugfam.readers.markdown import Cell, Markdown, Row, Table
from plugfam.readers.regex import Regex
from plugfam.surface.codes.lists import CODE, code_lists
from plugfam.surface.codes.uses import literals
from plugfam.workspace.package import Package, once

DocRole = Literal["readme", "reference", "scripting", "other"]

ROLE_BY_PATH: dict[str, DocRole] = {
    "README.md": "readme",
    "docs/configuration.md": "reference",
    "docs/errors.md": "reference",
    "docs/scripting.md": "scripting",
}

# "`TIMEOUT`", "`TIMEOUT: try again`" or "`TIMEOUT`, `OFFLINE` or `REFUSED`"
_OPENING_CODES = Regex(rf"(?:`{CODE.pattern}(?::[^`]*)?`(?:[\s,;/]|or\b|and\b)*)+")
_CODE_OR_SEPARATOR = Regex(rf"`?{CODE.pattern}`?|[\s,;/]|or|and")  # each piece of "`TIMEOUT` or `OFFLINE`"
_TWO_CAPITALS = Regex(rb"[A-Z][A-Z0-9_]")  # the "TI" of "TIMEOUT"

# "### `TIMEOUT`", "- **`TIMEOUT`**: wait", or "`TIMEOUT`" above a line that opens with a colon
_OPENS_WITH_CODE = Regex(
    rb"\n[ \t]*+(?P<mark>#++ |[-*+] |<dt>|<summary>)?(?>(?:[*` ]|<code>)*)"
    rb"(?P<code>[A-Z](?>(?:_?[A-Z0-9])+))(?P<rest>.*+(?:\n:)?)"
)
_ENDS_TERM = Regex(rb"[*`]*+(</code>)?\s*+($|[:(<-]|\xe2\x80[\x93\x94])")  # "`: wait" or "` — wait"
_ERRORS_PAGE = Regex(r"(?i)error|troubleshoot|codes")  # docs/troubleshooting.md
# <!-- generated:codes -->, up to the comment that closes it
_GENERATED_BLOCK = Regex(rb"(?is)<!--(?!\s*(?:/|end|plugfam:))[^>\n]{0,80}generated[^>]{0,200}>.*?(?=<!--|\Z)")

# Titles of the codes' column, and headings, in lower case.
_CODE_COLUMN = Regex(r"((error|failure|refusal) )?codes?|status or error|errors?")  # "error code"
_OTHER_COLUMN = Regex(r"variable|\benv|setting|option|method|warning|reason|^states?$")  # "env var"
_ERRORS_HEADING = Regex(r"\berrors?\b|troubleshoot|refusal|failure|\bcodes\b")  # "troubleshooting"
_OTHER_HEADING = Regex(r"warning|reason|exit|environment")  # "exit codes"


class CodeRow(Record):
    """A table row with a cell that opens with one or more codes."""

    codes: list[Fact[str]]
    row: Row
    table: Table
    is_in_code_column: bool  # the column is named for codes, rather than for symptoms
    column: int

    @property
    def span(self) -> Span:
        return self.row.span

    @property
    def cells(self) -> list[Cell]:
        return self.row.cells

    @property
    def cell(self) -> Cell:
        """The cell that has the codes."""
        return self.cells[self.column]

    @property
    def is_only_codes(self) -> bool:
        """Whether the cell has nothing but codes, unlike "`TIMEOUT` (on upload)"."""
        if self.cell.text == f"`{self.codes[0].value}`":  # as most cells are, which is quick to see
            return True
        other_words = _CODE_OR_SEPARATOR.sub("", self.cell.text)
        return not other_words

    @property
    def is_sentence(self) -> bool:
        """Whether the cell goes on as a sentence, like "`ACME_TOKEN` is ignored", which may not be about a code."""
        text = self.cell.text
        opening = _OPENING_CODES.match(text)
        if not opening:
            return False
        next_character = text[opening.end() : opening.end() + 1]
        return next_character.isalpha()


class DocTable(Record):
    """All the codes that one document lists, in however many tables."""

    document: Markdown
    role: DocRole
    rows: list[CodeRow]
    terms: list[Fact[str]]  # the codes that are a heading, or open an item of a list
    codes: set[str]

    @property
    def span(self) -> Span:
        """The header of the first table, or else the first term."""
        return self.rows[0].table.header.span if self.rows else self.terms[0].span


@once
def doc_tables(package: Package) -> list[DocTable]:
    """Returns the codes of each page that lists any. The usual pages, such as the README, come first."""
    roles = {package.doc(path): role for path, role in ROLE_BY_PATH.items()}
    for page in package.docs:
        roles.setdefault(page, "other")
    found = []
    for document, role in roles.items():
        if not document or (role == "other" and not _may_name_codes(package, document)):
            continue
        rows: list[CodeRow] = []
        for table in document.tables:
            rows += _code_rows(document, table)
        codes_in_rows = codes_in(rows)
        terms = _terms(package, document, codes_in_rows)
        codes = {*codes_in_rows, *(term.value for term in terms)}
        # A page that is none of the usual ones (its role is "other") may list another program's codes.
        is_own = role != "other" or _is_page_of_errors(document) or _are_mostly_own(package, codes)
        if codes and is_own:
            found.append(DocTable(document, role, rows, terms, codes))
    return found


@once
def library_codes(package: Package) -> set[str]:
    """Returns the codes of the library that the plugin is built on, which its generator lists in the docs.

    They stand in a block marked `<!-- generated:errors -->`.
    """
    if code_lists(package) and not package.manifest["capabilities"]:
        return set()  # with a list of its own and no such library, the block shows the plugin's own codes
    codes: set[str] = set()
    for doc in doc_tables(package):
        block = doc.document.generated("errors")
        if block:
            codes.update(codes_in([row for row in doc.rows if block.holds(row.span)]))
    return codes


def is_generated(table: Table) -> bool:
    """Whether a comment says that another program writes the table."""
    blocks = _GENERATED_BLOCK.finditer(table.span.source.data)
    return any(block.start() < table.span.start < block.end() for block in blocks)


def codes_in(rows: list[CodeRow]) -> list[str]:
    """The codes of these rows, in the order written."""
    codes = []
    for row in rows:
        for code in row.codes:
            codes.append(code.value)
    return codes


def _is_page_of_errors(document: Markdown) -> bool:
    return bool(_ERRORS_PAGE.search(document.name)) or document.source.has(b"generated:errors")


def _may_name_codes(package: Package, document: Markdown) -> bool:
    """Whether the page is worth parsing: it is about errors, or its bytes hold a code of the source."""
    return _is_page_of_errors(document) or document.source.has(*map(str.encode, _codes_in_source(package)))


@once
def _codes_in_source(package: Package) -> set[str]:
    codes: set[str] = set()
    for code_list in code_lists(package):
        codes.update(code_list.entries)
    return codes or set(literals(package))


def _are_mostly_own(package: Package, codes: set[str]) -> bool:
    return len(codes & _codes_in_source(package)) * 2 >= len(codes)


def _terms(package: Package, document: Markdown, codes_in_rows: list[str]) -> list[Fact[str]]:
    """Returns the codes outside tables: "### `TIMEOUT`", "- `TIMEOUT`: wait", or the term of a definition list."""
    terms = []
    for section in _error_sections(document):
        headings_and_definitions = []
        bullets = []
        for match in _OPENS_WITH_CODE.finditer(document.source.data, section.start, section.end):
            code = Fact(match["code"].decode(), document.source.span(*match.span("code")))
            is_code = "_" in code.value or code.value in _codes_in_source(package)  # and not "### FAQ"
            # A mark is the `### ` or `- ` before the code. A definition has none, but its next line opens with a colon.
            is_term = (match["mark"] or match["rest"].endswith(b"\n:")) and _ENDS_TERM.match(match["rest"])
            if not is_code or not is_term or document.is_in_code_block(code.span):
                continue
            if _is_under_other_heading(document, code.span):
                continue
            if match["mark"] in (b"- ", b"* ", b"+ "):
                bullets.append(code)
            else:
                headings_and_definitions.append(code)
        terms += headings_and_definitions
        # Bullets under "Troubleshooting" may as well be environment variables, so one must be a known code.
        if any(code.value in _codes_in_source(package) or code.value in codes_in_rows for code in bullets):
            terms += bullets
    return terms


def _error_sections(document: Markdown) -> list[Span]:
    """The outermost sections that are about errors."""
    if _ERRORS_PAGE.search(document.name):
        return [document.source.span(0, len(document.source.data))]
    sections: list[Span] = []
    for heading in document.headings:
        is_inner = bool(sections) and sections[-1].holds(heading.span)
        if not is_inner and _ERRORS_HEADING.search(heading.text.lower()):
            sections.append(heading.section)
    return sections


def _is_under_other_heading(document: Markdown, span: Span) -> bool:
    """Whether the nearest heading is about other names in capitals, such as warnings or exit codes."""
    headings = [heading for heading in document.headings_over(span) if not heading.span.holds(span)]
    nearest = headings[-1].text.lower() if headings else ""
    return bool(_OTHER_HEADING.search(nearest)) and "error" not in nearest


def _code_column(document: Markdown, table: Table) -> int | None:
    """Returns the index of the column that lists error codes, or None if the table is about something else."""
    if not _TWO_CAPITALS.search(document.source.data, table.span.start, table.span.end):
        return None  # no code can stand in it
    column = _likeliest_column(table)
    title = _title(table, column)
    if _OTHER_COLUMN.search(title) or _is_under_other_heading(document, table.span):
        return None  # it lists other names in capitals, such as environment variables
    headings = " ".join(heading.text.lower() for heading in document.headings_over(table.span))
    is_under_errors = _ERRORS_HEADING.search(headings) or _ERRORS_PAGE.search(document.name)
    # Outside a section on errors, the title must speak of codes. A bare "Code" is enough only for the first column.
    is_titled_for_codes = title.endswith(("code", "codes", "or error")) and (column == 0 or "error" in title)
    return column if is_under_errors or is_titled_for_codes else None


def _likeliest_column(table: Table) -> int:
    """Returns the first column that is titled like "Code" or "Error" and holds a code, or else column 0."""
    for column in range(len(table.header.cells)):
        if not _CODE_COLUMN.fullmatch(_title(table, column)):
            continue
        # The title is not enough: a "Code" column may hold HTTP statuses, with the codes under "Error".
        if any(CODE.match(row.cells[column].text.lstrip("`")) for row in table.rows):
            return column
    return 0


def _code_rows(document: Markdown, table: Table) -> Iterator[CodeRow]:
    """Yields each row whose cell opens with a code, unlike "The upload fails with `TIMEOUT`"."""
    column = _code_column(document, table)
    if column is None:
        return
    is_code_column = bool(_CODE_COLUMN.fullmatch(_title(table, column)))
    for row in table.rows:
        cell = row.cells[column]
        opening = _OPENING_CODES.match(cell.text)
        code_spans = cell.code
        if opening and code_spans:  # backticks that do not pair up make no code span
            code_count = opening[0].count("`") // 2  # two backticks a code
            # Of "`TIMEOUT: try again`", the code is the part before the colon.
            codes = [Fact(code.value.partition(":")[0], code.span) for code in code_spans[:code_count]]
            code_row = CodeRow(codes, row, table, is_code_column, column)
            # Under a title such as "Symptom", "`ACME_TOKEN` is ignored" need not be about a code.
            if is_code_column or not code_row.is_sentence:
                yield code_row
        elif is_code_column and CODE.fullmatch(cell.text):  # a code without backticks
            yield CodeRow([Fact(cell.text, cell.span)], row, table, is_code_column, column)


def _title(table: Table, column: int) -> str:
    return table.header.cells[column].text.strip("`").lower()
