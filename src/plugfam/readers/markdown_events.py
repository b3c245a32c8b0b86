"""Looks into a Markdown parser's flat list of events, such as the start of a heading, a text, or an end.

The parser is pulldown-cmark. The methods here jump to the few events that matter, without walking the rest.

An event is a dict with one key or, where it has no content, a string. `# Hi` and a rule below it give:

    {"Start": {"Heading": {"level": "H1", ...}}}, {"Text": "Hi"}, {"End": {"Heading": "H1"}}, "Rule"

The tag under "Start" or "End" is likewise a dict with one key or a string, such as "Paragraph". A test such as
`"Text" in event` serves both forms, since no event that is a string has another's name in it.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import pyromark

from plugfam.model import Fact, Source, Span
from plugfam.readers.excerpt import Excerpt, Piece, as_spaces
from plugfam.readers.limits import refuse_too_many
from plugfam.readers.regex import Regex

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
_INLINE_TAGS = {"Emphasis", "Strong", "Strikethrough", "Link", "Image"}
_END_OF_CELL = {"End": "TableCell"}
_LINE_ENDS_AND_PUNCTUATION = b"\n\r>*_-+~|`[]<&\\!.)"
_FRONT_MATTER = Regex(rb"---[ \t]*\r?\n[\w-]+:(?s:.*?)\n---[ \t]*\r?\n")  # "---\nname: review\n---\n"
_LINE_BREAK = rb"[\r\n][\s>]*> |[\r\n]"  # "\n", or "\n> " inside a quote


class _Columns(NamedTuple):
    """A file's events and their places, as lists of the same length."""

    events: list[Any]
    starts: list[int]  # in bytes, and rising
    ends: list[int]
    elements: dict[str, list[int]]  # by kind, the index at which each element with attributes starts


class Events:
    """The events of one file. Each `index` here is an event's place among them."""

    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def _columns(self) -> _Columns:
        """Parses the file into parallel lists of events, start offsets and end offsets, which are quick to search."""
        columns = _Columns(events=[], starts=[], ends=[], elements=defaultdict(list))
        events, starts, ends, elements = columns
        event: Any
        for event, byte_range in pyromark.events_with_range(self._text_to_parse(), options=_OPTIONS):
            # An element with attributes starts as {"Start": {"Heading": {…}}}. Those are indexed by their kind.
            if "Start" in event and type(event["Start"]) is dict:
                [kind] = event["Start"]
                elements[kind].append(len(events))
            events.append(event)
            # An end event comes with its whole element's range. Its end is stored instead, so `starts` stays sorted.
            starts.append(byte_range["end" if "End" in event else "start"])
            ends.append(byte_range["end"])
        return columns

    def elements(self, kind: str) -> list[int]:
        """Where the elements of a kind start. The kind must have attributes: Heading, Table, CodeBlock, Link, Image."""
        return self._columns.elements[kind]

    def definitions(self) -> Any:
        """Each link definition by its label: `{"dest": "https://…", "span": {"start": 0, "end": 20}}`."""
        return pyromark.reference_definitions(self._text_to_parse(), options=_OPTIONS)

    def indexes_matching(self, pattern: bytes, within: Span | None = None) -> Iterator[int]:
        """Yields, for each match of `pattern` in the file, the index of the event that holds the match."""
        start = within.start if within else 0
        end = within.end if within else len(self.source.data)
        for match in re.compile(pattern).finditer(self.source.data, start, end):
            _, starts, ends, _ = self._columns  # asked for here, so that a file with no match is never parsed
            index = bisect_right(starts, match.start()) - 1  # the last event that starts at or before the match
            if index < 0:  # before the first event
                continue
            if match.start() < ends[index]:  # else the match lies between two events, as in a link definition
                yield index

    def is_start(self, index: int) -> bool:
        return "Start" in self._columns.events[index]

    def end_of_cell(self, start_index: int) -> int:
        """The index of the event that ends the table cell which starts here."""
        return self._columns.events.index(_END_OF_CELL, start_index)

    def is_html(self, index: int) -> bool:
        """Whether the event is a line of a block of HTML."""
        return "Html" in self._columns.events[index]

    def html_block_around(self, index: int) -> Span:
        while self.kind_started(index) != "HtmlBlock":
            index -= 1
        return self.span(index)

    def kind_started(self, index: int) -> str | None:
        """The kind of element that starts here, if one does."""
        return _kind(self._columns.events[index]["Start"]) if self.is_start(index) else None

    def attributes(self, index: int) -> Any:
        """The attributes of the element that starts here, such as a heading's level."""
        [attributes] = self._columns.events[index]["Start"].values()
        return attributes

    def span(self, index: int) -> Span:
        return Span(self.source, self._columns.starts[index], self._columns.ends[index])

    def trimmed_span(self, index: int) -> Span:
        """The event's span without the white space at its ends."""
        end = self._columns.ends[index]
        written = self.source.data[self._columns.starts[index] : end]
        start = end - len(written.lstrip())
        return Span(self.source, start, start + len(written.strip()))

    def code(self, index: int) -> Fact[str] | None:
        """The code span here, if there is one, without its backticks."""
        events, starts, ends, _ = self._columns
        if "Code" not in events[index]:
            return None
        start = starts[index]
        end = ends[index]
        written = self.source.data[start:end]
        backticks = len(written) - len(written.lstrip(b"`"))
        return Fact(events[index]["Code"], Span(self.source, start + backticks, end - backticks))

    def is_inline(self, index: int) -> bool:
        """Whether the event is part of running text, rather than the start or the end of a block."""
        event = self._columns.events[index]
        if "Start" in event:
            return _kind(event["Start"]) in _INLINE_TAGS
        if "End" in event:
            return _kind(event["End"]) in _INLINE_TAGS
        return event != "Rule" and "Html" not in event  # those are blocks; a tag in running text is "InlineHtml"

    def inline_pieces(self, index: int) -> tuple[list[Piece], int]:
        """Returns the running text from `index` to the end of its block, and the index of the event after that text.

        The text comes in pieces: some bytes, and their start and end in the file. Markup such as `**` gives no piece.
        """
        events, starts, ends, _ = self._columns
        pieces = []
        while True:
            event = events[index]
            if "Text" in event:
                pieces.append((event["Text"].encode(), starts[index], ends[index]))
            elif "Code" in event:
                pieces.append(self.on_one_line(starts[index], ends[index]))
            elif not self.is_inline(index):
                return pieces, index
            elif _is_line_break(event):
                pieces.append((b" ", starts[index], ends[index]))
            index += 1

    def inline_text(self, index: int) -> str:
        """The text of the run of inline events that starts at `index`."""
        events = self._columns.events
        if "Text" in events[index] and "End" in events[index + 1]:  # most headings and cells have no markup
            text: str = events[index]["Text"]
            return text.strip()
        pieces, _ = self.inline_pieces(index)
        joined = b"".join([data for data, _start, _end in pieces])
        return joined.decode().strip()

    def inline_excerpt(self, index: int) -> Excerpt:
        """The run of inline events that starts at `index`, as text that knows its place."""
        pieces, _ = self.inline_pieces(index)
        return Excerpt(self.source, pieces)

    def on_one_line(self, start: int, end: int) -> Piece:
        """A piece of the source with each line break, and the quote marks after it, blanked."""
        data = self.source.data[start:end]
        if b"\n" in data:
            data = re.sub(_LINE_BREAK, as_spaces, data)
        return data, start, end

    def _text_to_parse(self) -> str:
        """The source with empty lines in place of its front matter, which would read as a heading."""
        refuse_too_many(self.source, _LINE_ENDS_AND_PUNCTUATION, "lines and punctuation marks")
        data = self.source.data
        front_matter = _FRONT_MATTER.match(data)
        if front_matter:
            length = front_matter.end()
            data = b"\n" * length + data[length:]
        return data.decode()


def _kind(tag: Any) -> str:
    """The name of a tag: itself for "Paragraph", and the only key of {"Heading": {...}}."""
    kind: str = next(iter(tag)) if type(tag) is dict else tag
    return kind


def _is_line_break(event: Any) -> bool:
    if "InlineHtml" in event:
        html: str = event["InlineHtml"]
        return html.lower().startswith("<br")
    return event in ("SoftBreak", "HardBreak")
