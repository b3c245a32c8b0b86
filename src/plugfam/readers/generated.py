"""Finds the blocks of a Markdown page that a program writes. Each block stands between two comments, its markers."""

import re

from plugfam.model import Record, Source, Span
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex

# `<!-- plugfam:options -->` or `<!-- /plugfam:options -->`, alone on its line
_OWN_MARKER = Regex(
    rb"^(?P<comment><!-- *(?P<slash>/?)plugfam:(?P<part>[\w-]+) *-->)[ \t]*\r?$", re.MULTILINE | re.IGNORECASE
)
_COMMENT = Regex(rb"<!--(?P<text>[^<>]{1,200})-->")  # `<!-- generated:tools -->`
_SAYS_GENERATED = Regex(rb"(?i)generated|auto-?gen")  # "BEGIN AUTO-GENERATED"
_SAYS_END = Regex(rb"(?i)^\s*/|(?<![a-z])end(?![a-z])")  # "/generated:tools" or "GENERATED_END"


class Marker(Record):
    part: str
    is_closing: bool
    span: Span


def may_have_markers(source: Source) -> bool:
    return source.has(b"<!--") and _OWN_MARKER.search(source.data) is not None


def markers(document: Markdown) -> list[Marker]:
    """Returns each comment like `<!-- plugfam:options -->` or `<!-- /plugfam:options -->`, in the page's order."""
    if not may_have_markers(document.source):
        return []
    found = []
    for match in _OWN_MARKER.finditer(document.source.data):
        span = document.source.span(*match.span("comment"))
        if not document.is_in_code_block(span):  # a marker in a code block is only an example
            found.append(Marker(match["part"].decode().lower(), bool(match["slash"]), span))
    return found


def is_in_block(span: Span) -> bool:
    """Whether the text stands in a generated block, of plugfam or of another program."""
    if not span.source.has(b"<!--"):
        return False
    data = span.source.data
    markers_above = list(_OWN_MARKER.finditer(data, 0, span.start))
    is_in_own_block = bool(markers_above) and not markers_above[-1]["slash"]  # the last marker opens a block
    return is_in_own_block or is_of_another_generator(data, span.start, span.end)


def is_of_another_generator(data: bytes, start: int, end: int) -> bool:
    """Whether those bytes touch a block such as `<!-- generated:tools -->` … `<!-- /generated:tools -->`."""
    block_start = None
    for comment in _COMMENT.finditer(data):
        if not _SAYS_GENERATED.search(comment["text"]):
            continue
        if not _SAYS_END.search(comment["text"]):
            block_start = comment.start()
        elif block_start is not None:
            if start < comment.end() and end > block_start:
                return True
            block_start = None
    return False
