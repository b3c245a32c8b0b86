"""Runs a user's regex with RE2, which never backtracks: no file in a stranger's pull request can make it hang."""

import re
from functools import cache
from itertools import islice
from typing import Any

from plugfam.model import Span
from plugfam.readers.excerpt import Excerpt

MAX_MATCHES = 1000
SYNTAX = "The syntax is RE2's: Python's, without look-around and back-references."

_MULTILINE = "(?m)"
# Escapes and classes are matched too, so that a space inside one is left alone.
_ESCAPE_CLASS_OR_SPACE = (
    r"\\."  # `\d`, or an escaped space
    r"|\[\^?\]?(?>(?:\\.|[^]\\])*)\]"  # `[a-z ]`
    r"| "
)
_SPACE_OR_WRAP = r"(?: *\n[ \t>]*| )"  # a space, or a line break with the next line's indentation and `>` marks
_CR_OF_CRLF = rb"\r(?=\n)"


def groups(pattern: str, within: Span, *, across_wraps: bool = False) -> list[list[Span]]:
    """Returns the groups of each match, or the whole match where it has none. Raises ValueError for a bad regex.

    It stops one match past MAX_MATCHES. `^` and `$` match at each line, whatever its ending. With `across_wraps`, a
    space also matches a line break.
    """
    if across_wraps:
        pattern = re.sub(_ESCAPE_CLASS_OR_SPACE, _let_space_wrap, pattern)
    regex = _compiled(pattern)
    text = _with_plain_line_ends(within)
    found = []
    for match in islice(regex.finditer(text.data), MAX_MATCHES + 1):
        matched_groups = [group for group in range(1, regex.groups + 1) if match.start(group) >= 0]
        if not matched_groups:
            matched_groups = [0]  # the whole match
        found.append([text.span(*match.span(group)) for group in matched_groups])
    return found


def first(pattern: str, within: Span) -> Span | None:
    """Returns the first match, or None. Raises ValueError for a bad regex."""
    text = _with_plain_line_ends(within)
    match = _compiled(pattern).search(text.data)
    return text.span(*match.span()) if match else None


def _let_space_wrap(token: re.Match[str]) -> str:
    return _SPACE_OR_WRAP if token[0] == " " else token[0]


@cache
def _compiled(pattern: str) -> Any:
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile((_MULTILINE + pattern).encode(), options)
    except re2.error as error:
        message = error.args[0].decode(errors="replace")
        raise ValueError(message.replace(_MULTILINE, "")) from None  # the message quotes the pattern


def _with_plain_line_ends(span: Span) -> Excerpt:
    """The text with each CRLF as LF, since RE2's `$` knows only that."""
    data = span.source.data[span.start : span.end]
    if b"\r" not in data:
        return Excerpt(span.source, [(data, span.start, span.start + len(data))])
    pieces = []
    start = span.start
    for part in re.split(_CR_OF_CRLF, data):
        end = start + len(part)
        pieces.append((part, start, end))
        start = end + len(b"\r")
    return Excerpt(span.source, pieces)
