"""Holds structured values (JSON, YAML, TOML, constants in code) as nodes that can find their place in the file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Protocol

from plugfam.model import Edit, Record, Source, Span
from plugfam.readers import json_edits
from plugfam.readers.regex import Regex

UNKNOWN = ...  # in a constant, the value of what only running the code would tell
UNKNOWN_KEYS = "..."  # the key under which an object holds a spread or computed key that is unknown

_QUOTES = ("'", '"', "`")
_SIMPLE_KEY = r"[A-Za-z_][\w-]*"  # `icons` or `max-age`, but not `./server` or `0`
_SAFE_IN_QUOTES = r"[^\\'\"`$\n]*"  # `>=1.2.0 <2`: nothing to escape in any kind of quotes
_SAFE_WITHOUT_QUOTES = r"[\w.+-]+"  # `1.2.0-rc.1`, as YAML may have it
_NO_BREAK_SPACE_AFTER_KEY = Regex(rb"""(?m)^[ \t"'-]*+[\w.-]++["']? *[:=]? *\xc2\xa0""")  # `name:` and U+00A0

KeyPath = tuple[str | int, ...]  # ("opencode", "icons", 0, "src")


class Position(Record):
    """Where a value is written, and its key if it has one."""

    value: Span
    key: Span | None = None


class FindsPositions(Protocol):
    def nearest(self, path: KeyPath) -> tuple[KeyPath, Position]:
        """The longest start of `path` that the document has, and its position."""


class Positions:
    """Where each key path of a document stands. Worked out on first use: a clean file never needs it."""

    def __init__(self, find_all: Callable[[], Iterator[tuple[KeyPath, Position]]]) -> None:
        self._find_all = find_all

    @classmethod
    def all_at(cls, span: Span) -> Positions:
        """For a value that no file spells out: every part of it stands at `span`."""
        root: tuple[KeyPath, Position] = ((), Position(span))
        return cls(lambda: iter([root]))

    @cached_property
    def _by_path(self) -> dict[KeyPath, Position]:
        return dict(self._find_all())

    def nearest(self, path: KeyPath) -> tuple[KeyPath, Position]:
        while path not in self._by_path:
            path = path[:-1]
        return path, self._by_path[path]


class Node(Record, eq=False, order=False):  # two nodes are equal only if they are the same object
    """A value in a document. Any key can be asked of any node; one that is not there gives a node that is false."""

    value: Any
    _positions: FindsPositions
    path: KeyPath = ()
    exists: bool = True

    def __bool__(self) -> bool:
        return self.exists

    def __getitem__(self, key: str | int) -> Node:
        container = self.value
        path = (*self.path, key)
        if type(container) is dict and key in container:
            return Node(container[key], self._positions, path)
        if type(container) is list and type(key) is int and 0 <= key < len(container):
            return Node(container[key], self._positions, path)
        return Node(None, self._positions, path, False)

    def __iter__(self) -> Iterator[Node]:
        """The items of a list or the values of a mapping; nothing for any other value."""
        if isinstance(self.value, list):
            return (self[index] for index in range(len(self.value)))
        return (self[key] for key in self.mapping)

    def at(self, *path: str | int) -> Node:
        """`node.at("icons", 0)` is `node["icons"][0]`."""
        node = self
        for key in path:
            node = node[key]
        return node

    @property
    def mapping(self) -> dict[str, Any]:
        """The value if it is a mapping, else an empty one."""
        return self.value if isinstance(self.value, dict) else {}

    @property
    def text(self) -> str:
        """The value if it is a string, else the empty string."""
        return self.value if isinstance(self.value, str) else ""

    @property
    def key(self) -> str:
        """The last step of the key path; empty for the whole document."""
        return str(self.path[-1]) if self.path else ""

    @property
    def name(self) -> str:
        """The key path as people write it: `opencode.icons[0].src`."""
        name = ""
        for key in self.path:
            if re.fullmatch(_SIMPLE_KEY, str(key)):
                name += f".{key}"
            else:
                name += f"[{show(key)}]"
        return name.removeprefix(".")

    @property
    def span(self) -> Span:
        """Where the value is written. For a missing value, this is the nearest parent's key.

        If `node["icons"]` has no `src`, the span of `node["icons"]["src"]` is the key `"icons"`.
        """
        found_path, position = self._positions.nearest(self.path)
        if found_path == self.path:
            return position.value
        return position.key or position.value  # a list's item has no key, and nor has the whole document

    @property
    def key_span(self) -> Span:
        """The key's place; the value's where there is no key, as in a list."""
        _, position = self._positions.nearest(self.path)
        return position.key or position.value

    def rewrite(self, value: str) -> Edit:
        """Returns the edit that replaces a string and keeps its quotes. If it needs escapes, it is written as JSON."""
        span = self.span
        quote = span.text[0] if span.text.startswith(_QUOTES) else ""
        safe_text = _SAFE_IN_QUOTES if quote else _SAFE_WITHOUT_QUOTES
        if re.fullmatch(safe_text, value):
            return span.replace(quote + value + quote)
        return span.replace(show(value))

    def set(self, value: Any) -> Edit:
        """Returns the edit that sets this JSON value. Missing keys are added: setting `a.b` in `{}` adds `a` too.

        The edit does nothing if a parent has the wrong type, as in `{"a": 5}`, or if it would add a key to JSONC.
        """
        found_path, position = self._positions.nearest(self.path)
        if found_path == self.path:
            return json_edits.replace_value(position.value, value)

        container = position.value
        new_key, *deeper_keys = self.path[len(found_path) :]
        opening_bracket = "{" if isinstance(new_key, str) else "["
        may_have_comments = container.source.path.lower().endswith(".jsonc")  # a new member could land inside one
        if may_have_comments or not container.text.startswith(opening_bracket):
            return container.before.replace("")
        for key in reversed(deeper_keys):
            value = [value] if isinstance(key, int) else {key: value}
        return json_edits.add_member(container, new_key, value)

    def append(self, value: Any) -> Edit:
        """An edit that adds an item to a JSON array, and makes the array if it is missing."""
        length = len(self.value) if isinstance(self.value, list) else 0
        return self[length].set(value)


def show(value: Any) -> str:
    """A value as a message shows it: as JSON."""
    return json_edits.on_one_line(value)


def pasting_hint(source: Source) -> str:
    """Returns the help for a file that does not parse, if it shows signs of being pasted from a page. Else ""."""
    if source.data.lstrip().startswith(b"```"):
        return "Remove the Markdown fence around it."
    no_break_space = _NO_BREAK_SPACE_AFTER_KEY.search(source.data)
    if no_break_space:
        line = source.span(*no_break_space.span()).line
        return f"Line {line} has a no-break space (U+00A0) after a key. Type an ordinary space there."
    return ""
