"""Holds text that is gathered from several places of a file, and still knows where each byte came from."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

from plugfam.model import Source, Span

Piece = tuple[bytes, int, int]  # some bytes, then the start and the end of what they stand for in the origin


class Excerpt:
    """A code block without its indentation, a paragraph without its markup, a shell word without its quotes."""

    def __init__(self, origin: "Text", pieces: Iterable[Piece]) -> None:
        self._origin = origin
        self._pieces = list(pieces) or [(b"", 0, 0)]
        parts = [data for data, _start, _end in self._pieces]
        self.data = b"".join(parts)
        self._piece_ends = list(accumulate(map(len, parts)))  # in `self.data`

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    @property
    def whole(self) -> Span:
        """The place in the file of all of this text."""
        return self.span(0, len(self.data))

    def span(self, start: int, end: int) -> Span:
        """The place in the file of `self.data[start:end]`."""
        origin_start = self._in_origin(start, piece_at=start)
        if end <= start:
            return self._origin.span(origin_start, origin_start)
        # `end` may be where the next piece starts, so it is looked up in the piece that has the last byte.
        origin_end = self._in_origin(end, piece_at=end - 1)
        return self._origin.span(origin_start, origin_end)

    def _in_origin(self, offset: int, piece_at: int) -> int:
        """Turns an offset in the excerpt into one in the original text, within the piece that has byte `piece_at`."""
        last_index = len(self._pieces) - 1
        index = bisect_right(self._piece_ends, piece_at, hi=last_index)
        data, start, end = self._pieces[index]
        distance = offset - (self._piece_ends[index] - len(data))
        if distance == len(data):  # the two lengths may differ: the piece `&` ends where the `&amp;` ends
            return end
        return min(start + distance, end)


Text = Source | Excerpt


def as_spaces(match: re.Match[bytes]) -> bytes:
    """A replacement for `re.sub` that blanks each match, so that all else keeps its offset."""
    return b" " * len(match[0])
