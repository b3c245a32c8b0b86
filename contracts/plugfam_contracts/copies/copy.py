"""Splits a copied file at its PLUGIN-SPECIFIC markers: the text between two markers may differ, the rest may not."""

import re
from functools import cached_property
from itertools import cycle, pairwise

from plugfam.rules import Source, Span

OPENS = ">>> PLUGIN-SPECIFIC >>>"
CLOSES = "<<< PLUGIN-SPECIFIC <<<"
MARKER_WORD = b" PLUGIN-SPECIFIC "  # A file without this has no marker.

# A comment line: `// >>> PLUGIN-SPECIFIC >>>`, `<!-- <<< PLUGIN-SPECIFIC <<< -->`
_MARKER = rf"(?m)^[ \t]*+(?://|#|/\*|<!--|--|;)[ \t]*+(?P<marker>{OPENS}|{CLOSES})".encode()


class Copy:
    """A shared file in one package. Its own code stands between PLUGIN-SPECIFIC markers."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.is_text = not source.has(b"\0")

    @cached_property
    def markers(self) -> list[Span]:
        if not self.is_text or not self.source.has(MARKER_WORD):
            return []
        return [self.source.span(*match.span("marker")) for match in re.finditer(_MARKER, self.source.data)]

    @property
    def stray_marker(self) -> Span | None:
        """The first marker that has no partner."""
        for marker, expected in zip(self.markers, cycle([OPENS, CLOSES])):
            if marker.text != expected:
                return marker
        if self.markers and self.markers[-1].text == OPENS:
            return self.markers[-1]
        return None

    @cached_property
    def parts(self) -> list[Span]:
        """Returns the file in pieces that alternate: shared, plugin-specific, shared and so on. Markers are shared."""
        cuts = [0]
        for index, marker in enumerate(self.markers):
            opens_block = index % 2 == 0
            cuts.append(marker.end if opens_block else marker.start)
        cuts.append(len(self.source.data))
        return [self.source.span(start, end) for start, end in pairwise(cuts)]

    @property
    def shared_parts(self) -> list[Span]:
        return self.parts[::2]

    @cached_property
    def shared_text(self) -> tuple[bytes, ...]:
        """What must be the same in every copy. Line ends do not count."""
        if not self.is_text:
            return (self.source.raw,)
        return tuple(self.source.data[part.start : part.end].replace(b"\r\n", b"\n") for part in self.shared_parts)
