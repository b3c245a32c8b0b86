"""Reads the text that a block of HTML shows, as passages: one for each paragraph, list item or table row."""

from html import unescape
from html.parser import HTMLParser
from itertools import accumulate

from plugfam.model import Span
from plugfam.readers.excerpt import Excerpt, Piece

_INLINE_TAGS = {"a", "b", "code", "em", "i", "img", "kbd", "small", "span", "strong", "sub", "sup", "td", "th"}
_NO_PROSE_INSIDE = {"pre", "script", "style", "s", "del"}


def passages(block: Span) -> list[Excerpt]:
    """Each paragraph, heading, list item or table row, without its tags and comments."""
    parser = _Parser(block)
    parser.read()
    return [Excerpt(block.source, pieces) for pieces in parser.passages if pieces]


class _Parser(HTMLParser):
    def __init__(self, block: Span) -> None:
        super().__init__(convert_charrefs=False)
        # Latin-1 has one character for each byte, so the parser's columns are byte offsets.
        self._text = block.source.data[block.start : block.end].decode("latin-1")
        line_lengths = [len(line) + 1 for line in self._text.split("\n")]
        self._line_starts = list(accumulate(line_lengths, initial=block.start))
        self._is_in_prose = True
        self.passages: list[list[Piece]] = [[]]

    def read(self) -> None:
        try:
            self.feed(self._text)
            self.close()
        except AssertionError:  # HTMLParser raises this at `<![nonsense`; the passages before it are kept
            return

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _NO_PROSE_INSIDE:
            self._is_in_prose = False
        if tag not in _INLINE_TAGS:
            self.passages.append([])

    def handle_endtag(self, tag: str) -> None:
        """Ends the passage, unless the tag stands inside running text, as `</b>` does."""
        if tag in _NO_PROSE_INSIDE:  # after `</pre>` and the like, text counts again
            self._is_in_prose = True
        if tag in ("td", "th"):  # a row is one passage, so a space keeps its cells' words apart
            self._add(b" ", length=0)
        if tag not in _INLINE_TAGS:
            self.passages.append([])

    def handle_data(self, data: str) -> None:
        self._add(data.encode("latin-1"), len(data))

    def handle_entityref(self, name: str) -> None:
        written = f"&{name};"
        self._add(unescape(written).encode(), len(written))

    def handle_charref(self, name: str) -> None:
        self.handle_entityref(f"#{name}")

    def _add(self, data: bytes, length: int) -> None:
        if self._is_in_prose:
            line, column = self.getpos()
            start = self._line_starts[line - 1] + column
            self.passages[-1].append((data, start, start + length))
