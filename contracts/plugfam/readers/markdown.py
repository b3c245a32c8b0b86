"""Markdown as GitHub reads it. The file is parsed once; each view of it is built when it is first asked for."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from plugfam.model import Fact, Source, Span
from plugfam.readers.excerpt import Excerpt
from plugfam.readers.markdown_events import Events


class Heading(NamedTuple):
    level: int
    text: str
    span: Span
    section: Span  # from the heading to the next one of its level or above


class Cell:
    def __init__(self, events: Events, index: int) -> None:
        self._events, self._index = events, index
        self.text, self.end = events.text(index + 1)  # without emphasis or link targets; code keeps its backticks

    @property
    def code(self) -> list[Fact[str]]:
        """The code spans in it."""
        return [code for index in range(self._index + 1, self.end) if (code := self._events.code(index))]

    @property
    def span(self) -> Span:
        return self._events.trimmed(self._index)


class Row(NamedTuple):
    cells: list[Cell]  # as many as the header has
    span: Span


class CodeBlock(NamedTuple):
    language: str  # lower case; empty where the fence names none
    content: Excerpt
    span: Span


class Table:
    def __init__(self, events: Events, index: int) -> None:
        self._events, self._index = events, index
        self.span = events.span(index)

    @cached_property
    def header(self) -> Row:
        return next(self._rows())

    @cached_property
    def rows(self) -> list[Row]:
        return list(self._rows())[1:]

    def column(self, pattern: str) -> int | None:
        """The first column whose whole header matches, in any letter case."""
        titles = (cell.text.strip("`") for cell in self.header.cells)
        return next((i for i, title in enumerate(titles) if re.fullmatch(pattern, title, re.IGNORECASE)), None)

    def _rows(self) -> Iterator[Row]:
        events, index = self._events, self._index + 1
        while "Start" in events.all[index][0]:
            row, cells = events.trimmed(index), []
            while "Start" in events.all[index + 1][0]:
                cells.append(Cell(events, index + 1))
                index = cells[-1].end
            yield Row(cells, row)
            index += 2


class Markdown:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.name = source.path.rpartition("/")[2]
        self._events = Events(source)

    @cached_property
    def headings(self) -> list[Heading]:
        found: list[Heading] = []
        ends = [len(self.source.data)] * 7  # where a section of each level would end
        events = self._events
        for index in reversed(events.starts["Heading"]):
            level, span = int(events.attributes(index)["level"][1]), events.trimmed(index)
            found.append(Heading(level, events.text(index + 1)[0], span, Span(self.source, span.start, ends[level])))
            ends[level:] = [span.start] * (7 - level)
        return found[::-1]

    def sections(self, pattern: str) -> list[Heading]:
        """The headings in which `pattern` is found, in any letter case."""
        return [heading for heading in self.headings if re.search(pattern, heading.text, re.IGNORECASE)]

    def headings_over(self, span: Span) -> list[Heading]:
        """The headings whose sections hold `span`, outermost first."""
        starts, outlines = self._outlines
        return outlines[bisect_right(starts, span.start)]

    def generated(self, name: str) -> Span | None:
        """What stands between `<!-- generated:name -->` and its closing comment."""
        start = self.source.data.find(f"<!-- generated:{name} -->".encode())
        end = self.source.data.find(b"<!-- /generated", start) if start >= 0 else -1
        return self.source.span(start, end) if end >= 0 else None

    @cached_property
    def tables(self) -> list[Table]:
        return [Table(self._events, index) for index in self._events.starts["Table"]]

    @cached_property
    def code_blocks(self) -> list[CodeBlock]:
        return [self._code_block(index) for index in self._events.starts["CodeBlock"]]

    @cached_property
    def links(self) -> list[Fact[str]]:
        """The target of every link and image."""
        events = self._events
        found = {index: events.attributes(index) for index in sorted(events.starts["Link"] + events.starts["Image"])}
        return [Fact(it["dest_url"], events.span(index)) for index, it in found.items() if it["link_type"] != "Email"]

    @cached_property
    def definitions(self) -> dict[str, Fact[str]]:
        """Link reference definitions: each label's target, at the whole definition."""
        found = self._events.definitions().items()
        return {label: Fact(it["dest"], self.source.span(**it["span"])) for label, it in found}

    def code_spans(self, pattern: bytes) -> Iterator[Excerpt]:
        """The inline code in which `pattern` is found."""
        for index in dict.fromkeys(self._events.hits(pattern)):
            if code := self._events.code(index):
                yield Excerpt(self.source, [self._events.on_one_line(code.span.start, code.span.end)])

    def passages(self, pattern: bytes, within: Span | None = None) -> Iterator[Excerpt]:
        """The prose in which `pattern` is found: each paragraph, heading, list item or cell, on one line."""
        events, done = self._events, 0
        for index in events.hits(pattern, within):
            if index >= done and events.is_inline(index):
                while events.is_inline(index - 1):
                    index -= 1
                pieces, done = events.inline(index)
                if events.opens(index - 1) != "CodeBlock":
                    yield Excerpt(self.source, pieces)

    @cached_property
    def _outlines(self) -> tuple[list[int], list[list[Heading]]]:
        outlines: list[list[Heading]] = [[]]
        for heading in self.headings:
            outlines.append([outer for outer in outlines[-1] if outer.level < heading.level] + [heading])
        return [heading.span.start for heading in self.headings], outlines

    def _code_block(self, index: int) -> CodeBlock:
        kind = self._events.attributes(index)
        language = re.split(r"[\s,{]", kind["Fenced"])[0].lower() if isinstance(kind, dict) else ""
        return CodeBlock(language, self._events.excerpt(index + 1), self._events.span(index))
