"""Reads TOML. The values come from the standard library, and their positions from tree-sitter."""

from __future__ import annotations

import re
import tomllib
from collections import Counter, deque
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from plugfam.model import Source, Span, Unreadable
from plugfam.readers import syntax
from plugfam.readers.data import KeyPath, Node, Position, Positions, pasting_hint
from plugfam.readers.limits import MAX_DEPTH, is_too_deep, refuse_too_many, too_deep
from plugfam.readers.regex import Regex

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

_KEY_PART = rb"""(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')"""  # `tool`, `"a b"` or `'a b'`
# `a.b.c.…` or `[a.b.c.…` with MAX_DEPTH dots. tomllib's memory grows with the square of a dotted key's length.
_DEEP_KEY = Regex(rb"(?m)^[ \t[]*+(?:%s[ \t]*+\.[ \t]*+){%d}" % (_KEY_PART, MAX_DEPTH))
_ERROR_PLACE = r"line (?P<line>\d+), column (?P<column>\d+)"  # in "Invalid value (at line 3, column 7)"
_ENTRIES_WITH_KEY = ("pair", "table", "table_array_element")  # `a = 1`, `[a]`, `[[a]]`


def read(source: Source) -> Node:
    """Parses TOML, or raises Unreadable."""
    refuse_too_many(source, b"\n,.[{", "lines, commas, dots and brackets")
    deep_key = _DEEP_KEY.search(source.data)
    if deep_key:
        raise too_deep(source.span(*deep_key.span()))
    try:
        value = tomllib.loads(source.data.decode())
    except RecursionError:
        raise too_deep(source.span()) from None
    except ValueError as error:
        raise _not_toml(source, error) from None
    if is_too_deep(value):
        raise too_deep(source.span())
    return Node(value, Positions(partial(_positions, source)))


def _not_toml(source: Source, error: ValueError) -> Unreadable:
    """Turns tomllib's error into ours. tomllib gives the place only in its message, and some messages have none."""
    cause, _, ending = str(error).rpartition(" (at ")
    place = re.match(_ERROR_PLACE, ending)
    if place:
        line_start = source.line_starts[int(place["line"]) - 1]
        before_error = source.data[line_start:].decode()[: int(place["column"]) - 1]  # the column counts characters
        offset = line_start + len(before_error.encode())
    else:
        offset = len(source.data.rstrip())
    at = source.span(offset, offset + 1)
    return Unreadable(at, f"This is not TOML: {cause or ending}", pasting_hint(source) or "Fix the syntax.")


def _positions(source: Source) -> Iterator[tuple[KeyPath, Position]]:
    return iter(_PositionFinder(source).find_all().items())


class _PositionFinder:
    """Walks the syntax of one file, from the outside in."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._positions: dict[KeyPath, Position] = {(): Position(source.span())}
        self._table_counts = Counter[KeyPath]()  # how many `[[name]]` tables each array has so far
        self._pending: deque[tuple[KeyPath, Syntax]] = deque()

    def find_all(self) -> dict[KeyPath, Position]:
        """Returns the position of every value in the file, by its key path."""
        self._pending.append(((), syntax.parse("toml", self._source.data)))
        while self._pending:
            path, container = self._pending.popleft()
            for index, child in enumerate(syntax.parts(container)):
                if child.type in _ENTRIES_WITH_KEY and not child.has_error:  # `a = 1`, `[a]` or `[[a]]`
                    self._add_entry(path, child)
                elif container.type == "array":  # an item has an index, and no key
                    self._add_value((*path, index), child, key_span=None)
        return self._positions

    def _add_entry(self, parent_path: KeyPath, entry: Syntax) -> None:
        """Records the position of `a.b = 1`, `[a.b]` or `[[a.b]]`, and of the table `a` that each implies."""
        key, *after_key = syntax.parts(entry)
        key_span = self._source.span(*key.byte_range)
        path = parent_path
        for name in _names_in(key):
            # After `[[a]]`, the key `a.b` means `b` in the last table of that array.
            path = (*self._into_last_table(path), name)
            self._positions.setdefault(path, Position(key_span))
        if entry.type == "table_array_element":  # `[[a.b]]` adds one more table to the array
            self._table_counts[path] += 1
            path = self._into_last_table(path)
        value = after_key[0] if entry.type == "pair" else entry  # a table, with its header, is its own value
        self._add_value(path, value, key_span)

    def _add_value(self, path: KeyPath, value: Syntax, key_span: Span | None) -> None:
        self._positions[path] = Position(self._source.span(*value.byte_range), key_span)
        self._pending.append((path, value))

    def _into_last_table(self, path: KeyPath) -> KeyPath:
        """After `[[a]]`, the name `a` means the last table of that array. Any other path stays as it is."""
        if path in self._table_counts:
            return (*path, self._table_counts[path] - 1)
        return path


def _names_in(key: Syntax) -> list[str]:
    """Splits a dotted key: `a."b.c"` gives ["a", "b.c"]. tomllib unquotes it, by reading it as the line `KEY = 0`."""
    names = []
    nested = tomllib.loads(f"{syntax.text_of(key)} = 0")
    while isinstance(nested, dict):
        name, nested = nested.popitem()
        names.append(name)
    return names
