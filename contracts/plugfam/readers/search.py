"""Runs a user's regex with RE2, which never backtracks: no file in a stranger's pull request can make it hang."""

import re
from functools import cache
from itertools import accumulate, islice
from typing import Any

from plugfam.model import Span
from plugfam.readers.excerpt import Excerpt

MAX_MATCHES = 1000
SYNTAX = "The syntax is RE2's: Python's, without look-around and back-references."

_SPACE_OR_OTHER = r"\\.|\[\^?\]?(?:\\.|[^]\\])*+\]| "


def groups(pattern: str, within: Span, *, across_wraps: bool = False) -> list[list[Span]]:
    """Each match's groups, or the match where it has none; one past MAX_MATCHES at most. ValueError for no regex.

    `^` and `$` match at each line, whatever its ending. With `across_wraps`, a space also matches a line break.
    """
    if across_wraps:
        pattern = re.sub(_SPACE_OR_OTHER, lambda it: r"(?: *\n[ \t>]*| )" if it[0] == " " else it[0], pattern)
    regex = _compiled(pattern)
    text, found = _with_plain_line_ends(within), []
    for match in islice(regex.finditer(text.data), MAX_MATCHES + 1):
        ranges = [match.span(index) for index in range(1, regex.groups + 1) if match.start(index) >= 0]
        found.append([text.span(*it) for it in ranges or [match.span()]])
    return found


def first(pattern: str, within: Span) -> Span | None:
    """The first match. ValueError for no regex."""
    text = _with_plain_line_ends(within)
    match = _compiled(pattern).search(text.data)
    return text.span(*match.span()) if match else None


@cache
def _compiled(pattern: str) -> Any:
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?m){pattern}".encode(), options)
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace").replace("(?m)", "")) from None


def _with_plain_line_ends(span: Span) -> Excerpt:
    """Each piece ends at a carriage return, and the next one starts after it."""
    data = span.source.data[span.start : span.end]
    pieces = re.split(rb"\r(?=\n)", data) if b"\r" in data else [data]
    starts = accumulate((len(piece) + 1 for piece in pieces), initial=span.start)
    return Excerpt(span.source, [(it, start, start + len(it)) for it, start in zip(pieces, starts, strict=False)])
