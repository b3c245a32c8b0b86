"""Markdown as GitHub reads it. The file is parsed once; each view of it is built when it is first asked for."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import pyromark

from plugfam.model import Fact, Source, Span
from plugfam.readers.excerpt import Excerpt

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
_INLINE_TAGS = {"Emphasis", "Strong", "Strikethrough", "Link", "Image"}
_FRONT_MATTER = re.compile(rb"---[ \t]*\r?\n[\w-]+:(?s:.*?)\n---[ \t]*\r?\n")


class Heading(NamedTuple):
    level: int
    text: str
    span: Span
    section: Span  # from the heading to the next one of its level or above


class Cell(NamedTuple):
    text: str  # without emphasis or link targets; code keeps its backticks
    code: list[Fact[str]]  # the code spans in it
    span: Span


class Row(NamedTuple):
    cells: list[Cell]  # as many as the header has
    span: Span


class CodeBlock(NamedTuple):
    language: str  # lower case; empty where the fence names none
    content: Excerpt
    span: Span


class Table:
    def __init__(self, document: Markdown, index: int) -> None:
        self._document, self._index = document, index
        self.span = document._span(index)

    @cached_property
    def header(self) -> Row:
        return next(self._document._rows(self._index))

    @cached_property
    def rows(self) -> list[Row]:
        return list(self._document._rows(self._index))[1:]

    def column(self, pattern: str) -> int | None:
        """The first column whose whole header matches, in any letter case."""
        titles = (cell.text.strip("`") for cell in self.header.cells)
        return next((i for i, title in enumerate(titles) if re.fullmatch(pattern, title, re.IGNORECASE)), None)


class Markdown:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.name = source.path.rpartition("/")[2]

    @cached_property
    def headings(self) -> list[Heading]:
        found: list[Heading] = []
        ends = [len(self.source.data)] * 7  # where a section of each level would end
        for index in reversed(self._starts["Heading"]):
            level, span = int(self._tag(index)["level"][1]), self._span(index)
            text = self._inline(index + 1)[0].text.strip()
            found.append(Heading(level, text, self._trimmed(span), self.source.span(span.start, ends[level])))
            ends[level:] = [span.start] * (7 - level)
        return found[::-1]

    def sections(self, pattern: str) -> list[Heading]:
        """The headings in which `pattern` is found, in any letter case."""
        return [heading for heading in self.headings if re.search(pattern, heading.text, re.IGNORECASE)]

    def headings_over(self, span: Span) -> list[Heading]:
        """The headings whose sections hold `span`, outermost first."""
        index = bisect_right(self.headings, span.start, key=lambda heading: heading.span.start)
        return self._outlines[index - 1] if index else []

    def generated(self, name: str) -> Span | None:
        """What stands between `<!-- generated:name -->` and its closing comment."""
        start = self.source.data.find(f"<!-- generated:{name} -->".encode())
        end = self.source.data.find(b"<!-- /generated", start) if start >= 0 else -1
        return self.source.span(start, end) if end >= 0 else None

    @cached_property
    def tables(self) -> list[Table]:
        return [Table(self, index) for index in self._starts["Table"]]

    @cached_property
    def code_blocks(self) -> list[CodeBlock]:
        return [self._code_block(index) for index in self._starts["CodeBlock"]]

    @cached_property
    def links(self) -> list[Fact[str]]:
        """The target of every link and image."""
        starts = sorted(self._starts["Link"] + self._starts["Image"])
        return [Fact(self._tag(i)["dest_url"], self._span(i)) for i in starts if self._tag(i)["link_type"] != "Email"]

    @cached_property
    def definitions(self) -> dict[str, Fact[str]]:
        """Link reference definitions: each label's target, at the whole definition."""
        found = pyromark.reference_definitions(self._text, options=_OPTIONS).items()
        return {
            label: Fact(it["dest"], self.source.span(it["span"]["start"], it["span"]["end"])) for label, it in found
        }

    def code_spans(self, pattern: bytes) -> Iterator[Excerpt]:
        """The inline code in which `pattern` is found."""
        for index in dict.fromkeys(self._hits(pattern)):
            if "Code" in self._events[index][0]:
                span = self._code(index).span
                yield Excerpt(self.source, [(_one_line(self.source.data[span.start : span.end]), *span[1:])])

    def passages(self, pattern: bytes, within: Span | None = None) -> Iterator[Excerpt]:
        """The prose in which `pattern` is found: each paragraph, heading, list item or cell, on one line."""
        done = 0
        for index in self._hits(pattern, within):
            if index >= done and self._is_inline(index):
                while self._is_inline(index - 1):
                    index -= 1
                passage, done = self._inline(index)
                if _name(self._events[index - 1][0].get("Start")) != "CodeBlock":
                    yield passage

    @cached_property
    def _text(self) -> str:
        data = self.source.data
        if front := _FRONT_MATTER.match(data):
            data = b"\n" * front.end() + data[front.end() :]
        return data.decode()

    @cached_property
    def _events(self) -> list[Any]:
        return list(pyromark.events_with_range(self._text, options=_OPTIONS))

    @cached_property
    def _starts(self) -> dict[str, list[int]]:
        starts = defaultdict(list)
        for index, tag in [(i, event["Start"]) for i, (event, _) in enumerate(self._events) if "Start" in event]:
            starts[tag if type(tag) is str else next(iter(tag))].append(index)
        return starts

    @cached_property
    def _outlines(self) -> list[list[Heading]]:
        outlines: list[list[Heading]] = [[]]
        for heading in self.headings:
            outlines.append([*(outer for outer in outlines[-1] if outer.level < heading.level), heading])
        return outlines[1:]

    def _hits(self, pattern: bytes, within: Span | None = None) -> Iterator[int]:
        for hit in re.compile(pattern).finditer(self.source.data, *(within[1:] if within else ())):
            index = bisect_right(self._events, hit.start(), key=_position) - 1
            if index >= 0 and hit.start() < self._events[index][1]["end"]:
                yield index

    def _tag(self, index: int) -> Any:
        return next(iter(self._events[index][0]["Start"].values()))

    def _span(self, index: int) -> Span:
        where = self._events[index][1]
        return Span(self.source, where["start"], where["end"])

    def _trimmed(self, span: Span) -> Span:
        data = self.source.data[span.start : span.end]
        start = span.end - len(data.lstrip())
        return Span(self.source, start, start + len(data.strip()))

    def _code(self, index: int) -> Fact[str]:
        event, where = self._events[index]
        raw = self.source.data[where["start"] : where["end"]]
        ticks = len(raw) - len(raw.lstrip(b"`"))
        return Fact(event["Code"], Span(self.source, where["start"] + ticks, where["end"] - ticks))

    def _is_inline(self, index: int) -> bool:
        event = self._events[index][0]
        if type(event) is str:
            return event != "Rule"
        tag = event.get("Start") or event.get("End")
        return _name(tag) in _INLINE_TAGS if tag else "Html" not in event

    def _inline(self, index: int) -> tuple[Excerpt, int]:
        """The run of inline events that starts at `index`, and the index after it."""
        pieces = []
        while self._is_inline(index):
            event, where = self._events[index]
            start, end = where["start"], where["end"]
            if type(event) is str or event.get("InlineHtml", "").lower().startswith("<br"):
                pieces.append((b" ", start, end))
            elif "Text" in event:
                pieces.append((event["Text"].encode(), start, end))
            elif "Code" in event:
                pieces.append((_one_line(self.source.data[start:end]), start, end))
            index += 1
        return Excerpt(self.source, pieces), index

    def _code_block(self, index: int) -> CodeBlock:
        kind = self._tag(index)
        language = re.split(r"[\s,{]", kind["Fenced"])[0].lower() if isinstance(kind, dict) else ""
        return CodeBlock(language, self._inline(index + 1)[0], self._span(index))

    def _rows(self, index: int) -> Iterator[Row]:
        index += 1
        while "Start" in self._events[index][0]:
            row, cells = self._span(index), []
            index += 1
            while "Start" in self._events[index][0]:
                content, end = self._inline(index + 1)
                code = [self._code(inner) for inner in range(index, end) if "Code" in self._events[inner][0]]
                cells.append(Cell(content.text.strip(), code, self._trimmed(self._span(index))))
                index = end + 1
            yield Row(cells, self._trimmed(row))
            index += 1


def _name(tag: Any) -> Any:
    return next(iter(tag)) if type(tag) is dict else tag


def _position(entry: Any) -> Any:
    """Rises from event to event, which `start` alone does not: an end event spans its whole element."""
    return entry[1]["end" if "End" in entry[0] else "start"]


def _one_line(code: bytes) -> bytes:
    """Blanks a line break and the quote marks after it, keeping every offset."""
    return re.sub(rb"[\r\n][\s>]*> |[\r\n]", lambda found: b" " * len(found[0]), code) if b"\n" in code else code
