"""Looks into a Markdown parser's flat list of events, such as the start of a heading, a text, or an end.

The parser is pulldown-cmark. The methods here jump to the few events that matter, without walking the rest.

An event is a dict with one key or, where it has no content, a string. `# Hi` and a rule below it give:

    {"Start": {"Heading": {"level": "H1", ...}}}, {"Text": "Hi"}, {"End": {"Heading": "H1"}}, "Rule"

The tag under "Start" or "End" is likewise a dict with one key or a string, such as "Paragraph".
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
_LINE_ENDS_AND_PUNCTUATION = b"\n\r>*_-+~|`[]<&\\!.)"
_FRONT_MATTER = Regex(rb"---[ \t]*\r?\n[\w-]+:(?s:.*?)\n---[ \t]*\r?\n")  # "---\nname: review\n---\n"
_LINE_BREAK = rb"[\r\n][\s>]*> |[\r\n]"  # "\n", or "\n> " inside a quote


class _Columns(NamedTuple):
    """A file's events, as lists of the same length. `{"Text": "Hi"}` has the name "Text" and the content "Hi"."""

    names: list[str]
    contents: list[Any]
    starts: list[int]  # in bytes, and rising
    ends: list[int]
    elements: dict[str, list[int]]  # by kind, the index at which each element with attributes starts


class Events:
    """The events of one file. Each `index` here is an event's place among them."""

    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def _columns(self) -> _Columns:
        """Parses the file. The parser's two dicts for each event are dropped at once, since keeping them is slower."""
        columns = _Columns(names=[], contents=[], starts=[], ends=[], elements=defaultdict(list))
        names, contents, starts, ends, elements = columns
        event: Any
        for event, byte_range in pyromark.events_with_range(self._text_to_parse(), options=_OPTIONS):
            end = byte_range["end"]
            if type(event) is str:
                name = event
                content = None
            else:
                name, content = event.popitem()
                if type(content) is dict and name == "Start":  # it has attributes: {"Heading": {"level": …}}
                    [kind] = content
                    elements[kind].append(len(names))
            names.append(name)
            contents.append(content)
            # An end event comes with its whole element's range. Its end is stored instead, so `starts` stays sorted.
            starts.append(end if name == "End" else byte_range["start"])
            ends.append(end)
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
            _, _, starts, ends, _ = self._columns  # asked for here, so that a file with no match is never parsed
            index = bisect_right(starts, match.start()) - 1  # the last event that starts at or before the match
            if index < 0:  # before the first event
                continue
            if match.start() < ends[index]:  # else the match lies between two events, as in a link definition
                yield index

    def is_start(self, index: int) -> bool:
        return self._columns.names[index] == "Start"

    def end_of_cell(self, start_index: int) -> int:
        """The index of the event that ends the table cell which starts here."""
        names, contents, _, _, _ = self._columns
        index = names.index("End", start_index)
        while contents[index] != "TableCell":  # the end of a link or an emphasis inside the cell
            index = names.index("End", index + 1)
        return index

    def is_html(self, index: int) -> bool:
        """Whether the event is a line of a block of HTML."""
        return self._columns.names[index] == "Html"

    def html_block_around(self, index: int) -> Span:
        while self.kind_started(index) != "HtmlBlock":
            index -= 1
        return self.span(index)

    def kind_started(self, index: int) -> str | None:
        """The kind of element that starts here, if one does."""
        return _kind(self._columns.contents[index]) if self.is_start(index) else None

    def attributes(self, index: int) -> Any:
        """The attributes of the element that starts here, such as a heading's level."""
        [attributes] = self._columns.contents[index].values()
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
        names, contents, starts, ends, _ = self._columns
        if names[index] != "Code":
            return None
        start = starts[index]
        end = ends[index]
        written = self.source.data[start:end]
        backticks = len(written) - len(written.lstrip(b"`"))
        return Fact(contents[index], Span(self.source, start + backticks, end - backticks))

    def is_inline(self, index: int) -> bool:
        """Whether the event is part of running text, rather than the start or the end of a block."""
        name = self._columns.names[index]
        if name in ("Start", "End"):
            return _kind(self._columns.contents[index]) in _INLINE_TAGS
        return name not in ("Rule", "Html")  # those are blocks; a tag in running text is "InlineHtml"

    def inline_pieces(self, index: int) -> tuple[list[Piece], int]:
        """Returns the running text from `index` to the end of its block, and the index of the event after that text.

        The text comes in pieces: some bytes, and their start and end in the file. Markup such as `**` gives no piece.
        """
        names, contents, starts, ends, _ = self._columns
        pieces = []
        while True:
            name = names[index]
            if name == "Text":
                pieces.append((contents[index].encode(), starts[index], ends[index]))
            elif name == "Code":
                pieces.append(self.on_one_line(starts[index], ends[index]))
            elif not self.is_inline(index):
                return pieces, index
            elif _is_line_break(name, contents[index]):
                pieces.append((b" ", starts[index], ends[index]))
            index += 1

    def inline_text(self, index: int) -> str:
        """The text of the run of inline events that starts at `index`."""
        names = self._columns.names
        if names[index] == "Text" and names[index + 1] == "End":  # most headings and cells have no markup
            text: str = self._columns.contents[index]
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


def _is_line_break(name: str, content: Any) -> bool:
    if name == "InlineHtml":
        html: str = content
        return html.lower().startswith("<br")
    return name in ("SoftBreak", "HardBreak")
