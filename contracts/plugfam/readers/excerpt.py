"""Text gathered from several places of a file, which still knows where each byte came from."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

from plugfam.model import Source, Span


class Excerpt:
    """A code block without its indentation, a paragraph without its markup, a shell word without its quotes."""

    def __init__(self, origin: "Text", pieces: Iterable[tuple[bytes, int, int]]) -> None:
        """Each piece is some bytes, and the range of `origin` that they stand for."""
        self._origin = origin
        self._pieces = list(pieces) or [(b"", 0, 0)]
        self.data = b"".join([piece[0] for piece in self._pieces])

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    @property
    def whole(self) -> Span:
        return self.span(0, len(self.data))

    def span(self, start: int, end: int) -> Span:
        first = self._place(start, start)
        return self._origin.span(first, self._place(end, end - 1) if end > start else first)

    @cached_property
    def _offsets(self) -> list[int]:
        return [0, *accumulate(len(piece[0]) for piece in self._pieces[:-1])]

    def _place(self, offset: int, inside: int) -> int:
        index = bisect_right(self._offsets, inside) - 1
        data, start, end = self._pieces[index]
        step = offset - self._offsets[index]
        return end if step == len(data) else min(start + step, end)


Text = Source | Excerpt
