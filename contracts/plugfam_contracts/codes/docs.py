"""Checks the error codes that the docs list, in rows or in terms (headings, list items), against the source's table."""

import re
from collections.abc import Iterator

from plugfam.readers.markdown import Markdown, Table
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Edit, Fact, Package, Problem, RuleSet, Span, Unread, Verdicts, evidence
from plugfam.surface.codes.doc_tables import CodeRow, DocTable, doc_tables, is_generated
from plugfam.surface.codes.lists import CODE, CodeEntry
from plugfam.surface.codes.table import declared_codes, own_table, rpc_codes
from plugfam.surface.codes.uses import unmentioned
from plugfam_contracts.codes.adoption import ERRORS_HEADING, user_docs
from plugfam_contracts.codes.comparison import compare_with_source, required_codes
from plugfam_contracts.codes.new_rows import NEXT_STEP_COLUMN, NewRows

_BLANK_CELL = Regex(r"(?i)[-–—?.…\s]*|todo|tbd")  # "", "-", "..." or "TODO"

rules = RuleSet()


@rules.rule("undocumented", fixable=True)
def undocumented(package: Package) -> Verdicts:
    """A doc table lacks a code.

    Every code needs a row in the reference (docs/configuration.md or docs/errors.md) and in the README. A README may
    instead show a selection, fewer than half, beside a full reference. So may any page that links to "the full list of
    codes". docs/scripting.md needs a row for each of `RPC_CODES`. Any other list that has three quarters of the codes
    needs them all. Beside a library's `generated:errors` block, a code of the plugin's own may be on any page, and
    needs none if most are on none. The fix adds the row where the source gives its text, unless another program
    generates the table.
    """
    label = "declared here" if own_table(package) else "raised here"
    for doc in doc_tables(package):
        required = required_codes(package, doc)
        difference = compare_with_source(package, doc.document)
        yield from [AGREES] * difference.shared
        new_rows = NewRows(doc, required) if doc.rows and difference.missing else None
        for code in difference.missing:
            yield Problem(
                doc.span,
                f"`{code}` has no row in {doc.document.name}",
                "Add a row that says what to do about it.",
                related=[(required[code].span, label)],
                subject=code,
                edits=new_rows.add(code) if new_rows else [],
            )


@rules.rule("stale-row", fixable=True)
def stale_row(package: Package) -> Verdicts:
    """A doc table has a code that the source does not.

    Tables on every page are checked, whichever column has the codes. In a section about errors, so are codes that open
    a heading, a definition or a list item. The codes in `codes.shared` are always allowed, and so is a row which says
    that its code was removed.

    The fix removes the row if it is about that code alone, and Git shows that the source's table once had the code.
    There is no fix for a likely rename, or for a row in a table of symptoms.
    """
    for doc in doc_tables(package):
        yield from _stale_rows(package, doc)
    yield AGREES


def _stale_rows(package: Package, doc: DocTable) -> Iterator[Problem]:
    """Yields a problem for each code of the doc that the source has renamed or dropped."""
    table = own_table(package)
    difference = compare_with_source(package, doc.document)
    gone_from_source = set(unmentioned(package, difference.extra, table))
    # Without a table, a code that the source still mentions may be raised in a way that was not recognised.
    stale = set(difference.extra) if table else gone_from_source
    # Where the doc also lacks a row, a stale one may only need its new name, and its text must not be lost.
    removable = set() if difference.missing else gone_from_source
    for row in doc.rows:
        for code in row.codes:
            if code.value in difference.renamed:
                yield _renamed_code(package, code, difference.renamed[code.value])
            elif code.value in removable:
                yield _removed_code(package, code).copy_with(edits=_row_removal(package, row, code))
            elif code.value in stale:
                yield _removed_code(package, code)
    # A heading or a list item is less surely a code than a row is. It counts only if the source lacks the word, too.
    for term in doc.terms:
        if term.value in difference.renamed:
            yield _renamed_code(package, term, difference.renamed[term.value])
        elif term.value in gone_from_source:
            yield _removed_code(package, term)


def _row_removal(package: Package, row: CodeRow, code: Fact[str]) -> list[Edit]:
    """Returns the edit that removes the row, if it is about this code alone and the source once had the code."""
    if is_generated(row.table):  # another program writes that table
        return []
    if _is_about_one_code(package, row) and _was_declared(package, code):
        return [row.span.lines.replace("")]
    return []


def _renamed_code(package: Package, code: Fact[str], new_name: str) -> Problem:
    related = [(declared_codes(package)[new_name].span, "has no row")]
    return _removed_code(package, code).copy_with(help=f"Did you mean `{new_name}`?", related=related)


def _removed_code(package: Package, code: Fact[str]) -> Problem:
    table = own_table(package)
    hint = "Remove the row, or declare the code."
    if not table:
        return Problem(code.span, f"Nothing raises `{code.value}`", hint, subject=code.value)
    message = f"`{code.value}` is not in `{table.constant.name}`"
    related = [(table.constant.name_span, "not among these")]
    return Problem(code.span, message, hint, related, subject=code.value)


def _is_about_one_code(package: Package, row: CodeRow) -> bool:
    """Whether the row is about a single code and nothing else, so that removing it loses no other information."""
    if not row.is_in_code_column:  # a row in a table of symptoms is about the symptom
        return False
    if len(row.codes) > 1 or not row.is_only_codes:  # "`A`, `B`", or "`A` (on upload)"
        return False
    named_codes = CODE.findall(row.span.text)  # its other cells may explain a code that still exists
    return declared_codes(package).keys().isdisjoint(named_codes)


def _was_declared(package: Package, code: Fact[str]) -> bool:
    """Whether Git shows that the source's table had the code while the doc had this row."""
    table = own_table(package)
    if not table:  # without a table there is no proof: the code may be raised in a way that was not recognised
        return False
    places = [table.constant.name_span, *(entry.span for entry in table.written)]
    return evidence.was_in_step(package, code.span, places, lambda earlier: code.value in declared_codes(earlier))


@rules.rule("stale-text")
def stale_text(package: Package) -> Verdicts:
    """A generated row no longer has the source's text.

    A table is checked if it stands under a comment such as `<!-- generated:codes -->`, and at least half of its rows
    have their code's meaning or next step word for word. Run the program that writes the table again.
    """
    table = own_table(package)
    if not table:
        return
    rows_by_table: dict[Table, list[CodeRow]] = {}
    for row in _all_rows(package):
        if row.codes[0].value in table.entries:  # a generated row has one code. `stale-row` reports an unknown one.
            rows_by_table.setdefault(row.table, []).append(row)
    for doc_table, rows in rows_by_table.items():
        if is_generated(doc_table):
            entries = [table.entries[row.codes[0].value] for row in rows]
            yield from _compare_texts(rows, entries, [entry.meaning for entry in entries])
            yield from _compare_texts(rows, entries, [entry.next_step or "" for entry in entries])


def _compare_texts(rows: list[CodeRow], entries: list[CodeEntry], texts: list[str]) -> Verdicts:
    """Checks that each row has its code's text from the source. The three lists have one item for each row."""
    verdicts: list[Problem | None] = []
    for row, entry, text in zip(rows, entries, texts, strict=True):
        if not text:  # the source gives this code no such text
            continue
        if _letters(text) in _letters(row.span.text):
            verdicts.append(AGREES)
        else:
            message = f"The row of `{entry.code}` does not have the source's text"
            related = [(entry.span, "declared here")]
            verdicts.append(Problem(row.span, message, "Generate it again.", related, entry.code, details=text))
    # If most rows lack their text, the generator does not print that kind of text at all, and no row is stale.
    if verdicts.count(AGREES) * 2 >= len(verdicts):
        yield from verdicts


def _letters(text: str) -> str:
    """Returns the text without the spaces, marks and escapes that a generator may change."""
    if "&" in text:
        from html import unescape  # its table of entities is slow to import

        text = unescape(text)
    return re.sub(r"[\W_]+", "", text)


@rules.rule("no-doc-table")
def no_doc_table(package: Package) -> Verdicts:
    """The docs have no table of codes, or an Errors section that leads nowhere.

    One of README.md, docs/configuration.md and docs/errors.md must have the table. Any other Errors section in those
    files must have rows of codes too, or a link.
    """
    guide = package.doc("docs/scripting.md")
    guide_has_rows = any(doc.role == "scripting" for doc in doc_tables(package))
    if guide and rpc_codes(package) and not guide_has_rows and not guide.generated("errors"):
        yield Unread(guide.source.span(), "`RPC_CODES`", "the scripting guide has no table of codes", "Add one.")

    documents = user_docs(package)
    if any(document.generated("errors") for document in documents):
        if not doc_tables(package):
            yield Unread(package.span, "the codes in the docs", "their generated block has no rows", "Generate it.")
        return  # the generated block is the table

    table = own_table(package)
    related = [(table.constant.name_span, "the codes")] if table else []
    hint = "Add a table with a `Code` and a `What to do` column, or link to the one that has them."
    empty_headings: list[Span] = []
    for document in documents:
        empty_headings += _empty_error_sections(package, document)
    for heading in empty_headings:
        yield Problem(heading, "This section has neither code rows nor a link to them", hint, related)

    has_table_for_users = any(doc.role != "scripting" for doc in doc_tables(package))
    if table and not has_table_for_users and not empty_headings:  # an empty section was just reported for this
        place = documents[0].source.span() if documents else package.span
        yield Problem(place, f"No doc has a table of the codes in `{table.constant.name}`", hint, related)
    yield AGREES


def _empty_error_sections(package: Package, document: Markdown) -> Iterator[Span]:
    """The heading of each Errors section that has neither a code row nor a link."""
    places = [row.span for row in _all_rows(package)]
    for doc in doc_tables(package):
        places += [term.span for term in doc.terms]
    for heading in document.sections(ERRORS_HEADING):
        has_link = any(heading.section.holds(link.span) for link in document.links)
        has_row = any(heading.section.holds(place) for place in places)
        if not has_link and not has_row:
            yield heading.span


@rules.rule("duplicate")
def duplicate(package: Package) -> Verdicts:
    """A code stands twice in one table.

    Two rows drift apart, and a reader finds only one. Separate tables of one document may share a code.
    """
    table = own_table(package)
    if table:
        # Entries that are spread in from elsewhere are left out: a key that overrides one is no repeat.
        entries = [entry for entry in table.written if table.constant.declaration.holds(entry.span)]
        yield from _check_unique([Fact(entry.code, entry.span) for entry in entries])

    codes_by_table: dict[Table, list[Fact[str]]] = {}
    for row in _all_rows(package):
        if row.is_only_codes:  # a row such as "`TIMEOUT` (on upload)" is one case of a code, which may have several
            codes_by_table.setdefault(row.table, []).extend(row.codes)
    for codes in codes_by_table.values():
        yield from _check_unique(codes)


def _check_unique(codes: list[Fact[str]]) -> Verdicts:
    first_places: dict[str, Span] = {}
    for code in codes:
        if code.value in first_places:
            related = [(first_places[code.value], "first here")]
            yield Problem(code.span, f"`{code.value}` stands here twice", "Merge the two.", related, subject=code.value)
        else:
            first_places[code.value] = code.span
            yield AGREES


@rules.rule("no-next-step")
def no_next_step(package: Package) -> Verdicts:
    """A row does not say what to do.

    If a table has a column for the next step, each row must fill it. An empty next step in the source is reported too.
    """
    table = own_table(package)
    if table:
        for entry in table.written:
            if entry.next_step == "":
                yield _lacks_next_step(entry.code, entry.span)

    rows = _all_rows(package)
    doc_tables_with_rows = {row.table for row in rows}
    column_by_table = {doc_table: doc_table.column(NEXT_STEP_COLUMN) for doc_table in doc_tables_with_rows}
    for row in rows:
        column = column_by_table[row.table]
        if column is None and len(row.cells) == 2:
            column = 1 if row.column == 0 else 0  # the only one beside the code's, whatever its title
        if column is not None and _BLANK_CELL.fullmatch(row.cells[column].text):
            yield _lacks_next_step(row.codes[0].value, row.span)
        else:
            yield AGREES


def _lacks_next_step(code: str, place: Span) -> Problem:
    return Problem(place, f"`{code}` has no next step", "Say what the user should do about it.", subject=code)


def _all_rows(package: Package) -> list[CodeRow]:
    """The code rows of all the docs."""
    rows = []
    for doc in doc_tables(package):
        rows += doc.rows
    return rows
