"""Reads YAML through libyaml, within limits of size and depth."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import yaml

from plugfam.model import Record, Source, Span, Unreadable
from plugfam.readers.data import KeyPath, Node, Position, Positions, pasting_hint
from plugfam.readers.excerpt import Excerpt
from plugfam.readers.limits import MAX_DEPTH, too_deep
from plugfam.readers.regex import Regex

MAX_VALUES = 100_000  # with every alias written out
CHARACTERS_PER_VALUE = 50  # a long text counts as one more value for each so many characters
TOO_LONG_FOR_A_NUMBER = 200  # characters; converting a number takes time by the square of its length

_NUMBER = Regex(r"[-+]?(0x[\da-fA-F_]+|0b[01_]+|[\d_:.]+)")  # `0xFF`, `0b10`, `-1_000.5`, `12:30:45`


def read(source: Source, end: int | None = None) -> Node:
    """Parses YAML, or raises Unreadable. With `end`, it reads only up to that offset, as for front matter."""
    data = source.data[:end]
    try:
        _LimitCheck(source).run(data)
        value = yaml.load(data, yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        offset = _offset(source, error.problem_mark)
        at = source.span(offset, offset + 1)
        hint = pasting_hint(Source(source.path, data)) or "Fix the syntax."
        raise Unreadable(at, f"This is not YAML: {error.problem}", hint) from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError) as error:  # also a wrong date or tag
        raise Unreadable(source.span(), f"This is not YAML: {error}", "Fix the value, or quote it.") from None
    return Node(value, Positions(partial(_positions, source, data)))


def read_excerpt(excerpt: Excerpt) -> Node:
    """Parses YAML that is part of a page, such as a code block. Each position is in the page."""
    alone = Source(excerpt.whole.source.path, excerpt.data)

    def in_page(span: Span) -> Span:
        return excerpt.span(span.start, span.end)

    def positions() -> Iterator[tuple[KeyPath, Position]]:
        for path, position in _positions(alone, alone.data):
            key = in_page(position.key) if position.key else None
            yield path, Position(in_page(position.value), key)

    return Node(read(alone).value, Positions(positions))


class _Size(Record):
    values: int
    depth: int  # 0 for a scalar, 1 for a list of scalars


_ONE_VALUE = _Size(values=1, depth=0)


@dataclass
class _OpenCollection:
    """A list or a mapping whose end has not been read yet."""

    anchor: str | None
    values_before: int  # the file's count when it started
    deepest_member: int = 0


class _LimitCheck:
    """Measures a file from the parser's events, before it is loaded: a few aliases can stand for millions of values."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._values = 0
        self._anchors: dict[str | None, _Size] = {}
        self._open: list[_OpenCollection] = []

    def run(self, data: bytes) -> None:
        """Counts the file's values and depth as the parser reads it. Raises Unreadable as soon as one is too large."""
        for event in yaml.parse(data, yaml.CSafeLoader):
            size = self._measure(event)
            self._values += size.values
            if self._open:  # the lists and mappings around this event, the innermost last
                parent = self._open[-1]
                parent.deepest_member = max(parent.deepest_member, size.depth)
            if len(self._open) + size.depth > MAX_DEPTH:
                raise too_deep(_span(self._source, event))
            if self._values > MAX_VALUES:
                message = f"This file holds over {MAX_VALUES:,} values, once its aliases are written out"
                hint = "Use fewer aliases, and none inside its own anchor."
                raise Unreadable(_span(self._source, event), message, hint)

    def _measure(self, event: yaml.Event) -> _Size:
        """Returns how many values one parser event adds to the file, and how deep they nest.

        An alias (`*a`) adds all that its anchor (`&a`) stands for, so the size of each anchor is noted on the way.
        """
        if isinstance(event, yaml.AliasEvent):
            return self._anchors.get(event.anchor, _ONE_VALUE)
        if isinstance(event, yaml.ScalarEvent):
            self._refuse_long_number(event)
            size = _Size(values=1 + len(event.value) // CHARACTERS_PER_VALUE, depth=0)  # long text counts as several
            self._anchors[event.anchor] = size
            return size
        if isinstance(event, yaml.CollectionStartEvent):
            self._open.append(_OpenCollection(event.anchor, self._values))
            self._anchors[event.anchor] = _Size(MAX_VALUES, depth=0)  # until it closes: `&a [*a]` is endless
        elif isinstance(event, yaml.CollectionEndEvent):
            closed = self._open.pop()
            depth = closed.deepest_member + 1
            self._anchors[closed.anchor] = _Size(self._values - closed.values_before, depth)
            return _Size(values=1, depth=depth)  # its members are counted already
        return _ONE_VALUE

    def _refuse_long_number(self, scalar: yaml.ScalarEvent) -> None:
        is_unquoted, _ = scalar.implicit
        if len(scalar.value) >= TOO_LONG_FOR_A_NUMBER and is_unquoted and _NUMBER.fullmatch(scalar.value):
            raise Unreadable(_span(self._source, scalar), "This number is too long to be read", "Quote it.")


def _offset(source: Source, mark: Any) -> int:
    """Returns the byte offset of a libyaml mark, which gives a line and a column that counts characters."""
    last_line = len(source.line_starts) - 1
    line_start = source.line_starts[min(mark.line, last_line)]  # a mark at the file's end may be past the last line
    # The first guess is right if each character is one byte. Otherwise it is too early, so it is moved on by one
    # byte for each character that is still missing, until it reaches the column.
    offset: int = line_start + mark.column
    while True:
        column_reached = source.characters(line_start, offset + 1) - 1
        if column_reached >= mark.column:
            return min(offset, len(source.data))
        offset += mark.column - column_reached


def _span(source: Source, event_or_node: Any) -> Span:
    start = _offset(source, event_or_node.start_mark)
    end = _offset(source, event_or_node.end_mark)
    return source.span(start, end)


def _positions(source: Source, data: bytes) -> Iterator[tuple[KeyPath, Position]]:
    """The position of every value."""
    top_value = yaml.compose(data, yaml.CSafeLoader)
    if top_value is None:  # an empty file
        yield (), Position(source.span())
        return
    pending: deque[tuple[KeyPath, Any, Any]] = deque()  # a path, the YAML node of its value, and that of its key
    pending.append(((), top_value, None))
    while pending:
        path, value, key = pending.popleft()
        key_span = _span(source, key) if key else None
        yield path, Position(_span(source, value), key_span)
        if isinstance(value, yaml.SequenceNode):
            for index, item in enumerate(value.value):
                pending.append(((*path, index), item, None))
        elif isinstance(value, yaml.MappingNode):
            for member_key, member in value.value:
                name = str(member_key.value)
                pending.append(((*path, name), member, member_key))
