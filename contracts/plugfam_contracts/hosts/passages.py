"""Finds a page's passages (paragraphs, cells, HTML and badges) that have a version, and the labels around them."""

import re
from collections.abc import Iterator
from urllib.parse import unquote_to_bytes

from plugfam.readers.excerpt import Excerpt
from plugfam.readers.markdown import Markdown, Table
from plugfam.readers.regex import Regex
from plugfam.rules import Record, Span, tense

_INSIDE_VERSION = rb"\.(?<=\d\.)\d"  # the ".2" of "2.2"; a dot is faster to find than a digit
_BADGE = Regex(rb"shields\.io/badge/(?P<text>[^\s\"'?]{1,300})-[^\s\"'?)-]")  # …/badge/tested%20on-2.2.4-green
# `# Requires OpenCode 2.2.4`, `"tested": ["2.2.4"]` or `"host": ">=2.2.0 <2.3.0"`
_CLAIM_IN_CODE = Regex(
    rb"(?:#|//) ((?i:tested|verified|requires|needs) .*OpenCode .*)"
    rb'|"(tested": \[[^\]]*+)\]|"((?:host|opencode)": ">=[\d.]++ <[^"\n]*+)"'
)
_WITHOUT_JSON_MARKS = bytes.maketrans(b'"[', b"  ")
_END_OF_HTML_LINE = Regex(r"</(?:p|h\d|li|summary)>|<br ?/?>|(?=<li\b)")  # `</p>`, or the place before `<li>`
_HTML_TAG = Regex(r"</?[a-z][^<>]*>")  # `<ul>`
_BADGE_ESCAPE = Regex(rb"(?:%[0-9A-Fa-f]{2})+|--|[-_]")  # "%3E%3D", "--" for a dash, "-" or "_" for a space
_LIST_OR_TABLE_LINE = Regex(r"[ \t>]*([-*+] |\d+[.)] |\||$)|  ")  # "- item", "| cell", a blank or indented line
_YES = Regex(r"(yes|pass\w*|✅|✔\W?|✓)$")  # a whole cell: "yes"
_NO = Regex(r"(no|not yet|❌|✗|—|-)$")  # a whole cell: "no"
_ONLY_VERSIONS = Regex(r"[\W\dvx]*")  # a whole cell: "`>=2.2.3`"
_MAX_LEAD_IN = 2000  # bytes searched above a list for the line that introduces it
_MAX_STATUS_WORDS = 5  # a longer cell is a remark of its own


class Passage(Record):
    text: Excerpt
    is_badge: bool = False
    is_code: bool = False


class Labels(Record):
    """What says, from outside a passage, what its versions are. All in lower case."""

    lead_in: str  # the line or heading above its list or table
    column: str = ""  # the title of its column
    earlier_cells: str = ""  # less those that have only versions
    status: str = ""  # the short cells of its row

    @property
    def texts(self) -> tuple[str, ...]:
        return self.lead_in, self.column, self.earlier_cells, self.status


def passages(document: Markdown, within: Span | None) -> Iterator[Passage]:
    """Yields each passage that has a version. Most of a code block is left out, since it is an example."""
    for text in document.passages(_INSIDE_VERSION, within):
        yield Passage(text)
    if within:  # the searches below cover the whole page, so they are left out when only one section is wanted
        return
    for text in document.html_passages(_INSIDE_VERSION):
        yield Passage(text)
    # Each `has` is a quick test that spares a slower search.
    if document.source.has(b"OpenCode ", b'"tested"', b'": ">='):
        yield from _in_code_blocks(document)
    if document.source.has(b"shields.io"):
        yield from _badges(document)


def _badges(document: Markdown) -> Iterator[Passage]:
    """Yields the text that each shields.io badge shows: "tested on 2.2.4" for `/badge/tested_on-2.2.4-green`."""
    for badge in _BADGE.finditer(document.source.data):
        start, end = badge.span("text")
        if not document.is_in_code_block(document.source.span(start, end)):
            shown = _BADGE_ESCAPE.sub(_unescape, badge["text"])
            yield Passage(Excerpt(document.source, [(shown, start, end)]), is_badge=True)


def _in_code_blocks(document: Markdown) -> Iterator[Passage]:
    """Yields each line of a code block that states hosts, such as `# Requires OpenCode 2.2.4` or `"tested": […]`."""
    source = document.source
    for block in document.code_blocks:
        for match in _CLAIM_IN_CODE.finditer(source.data, block.span.start, block.span.end):
            claim_group = match.lastindex or 0  # each alternative of the pattern has one group
            text = match[claim_group].translate(_WITHOUT_JSON_MARKS)  # so that `"tested": ["2.2.4"]` reads as prose
            yield Passage(Excerpt(source, [(text, *match.span(claim_group))]), is_code=True)


def _unescape(escape: re.Match[bytes]) -> bytes:
    """Returns what a shields.io badge shows for an escape in its address: "-" for "--", or ">" for "%3E".

    The result is padded with spaces to the escape's length, so that offsets into the page stay right.
    """
    written = escape[0]
    if written == b"--":
        return b"- "
    if written in (b"-", b"_"):
        return b" "
    return unquote_to_bytes(written).ljust(len(written))


def labels(document: Markdown, span: Span) -> Labels:
    table = tense.table_around(span, document)
    if table:
        return _labels_in_table(table, span)
    return Labels(_lead_in(span))


def _lead_in(span: Span) -> str:
    """Returns the words that introduce the list, table or paragraph at `span`, such as "tested on:", or ""."""
    above = span.source.data[max(0, span.start - _MAX_LEAD_IN) : span.start].decode(errors="ignore")
    if "<li" in above:  # an HTML list is read as the Markdown list that it looks like
        above = _END_OF_HTML_LINE.sub("\n", above).replace("<li>", "- ")
        above = _HTML_TAG.sub("", above)
    *lines_above, _own_line = above.replace("\r", "").split("\n")
    for line in reversed(lines_above):
        words = line.lower().replace("*", "").strip()
        if _LIST_OR_TABLE_LINE.match(line) and not words.endswith(":"):
            continue  # an earlier item or row. A bullet that ends in a colon introduces the list below it.
        if words.endswith("."):  # a finished sentence introduces nothing
            return ""
        _earlier, _, last_sentence = words.rpartition(". ")
        return last_sentence
    return ""


def _labels_in_table(table: Table, span: Span) -> Labels:
    """Returns the texts of a table that say what the version at `span` is: its column's title and its row's cells.

    A status is a short cell such as "supported". Under the title "Tested", "yes" gives the status "tested", and "no"
    gives "not tested".
    """
    found = Labels(_lead_in(table.span))
    row = next((row for row in table.rows if row.span.holds(span)), None)
    if not row:  # the version is in the header
        return found
    earlier_cells = []
    statuses = []
    for header, cell in zip(table.header.cells, row.cells, strict=False):
        title = header.text.lower()
        text = cell.text.lower()
        if cell.span.holds(span):
            found = found.copy_with(column=title)
            continue
        if cell.span.start < span.start and not _ONLY_VERSIONS.fullmatch(text):
            earlier_cells.append(text)
        if _YES.match(text):
            statuses.append(title)
        elif _NO.match(text):
            statuses.append(f"not {title}")
        elif len(text.split()) <= _MAX_STATUS_WORDS:
            statuses.append(text)
    return found.copy_with(earlier_cells=" ".join(earlier_cells), status=" | ".join(statuses))
