"""Holds the value of a TypeScript expression with the place of each of its parts, and limits its size."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any

from plugfam.model import Record, Span, Unreadable
from plugfam.readers.data import UNKNOWN, KeyPath, Node, Position, Positions

MAX_SIZE = 4_000_000  # of one constant with every reference written out; a character counts as 1
MEMBER_SIZE = 10  # what a list or an object counts for itself, and again for each member


class Value(Record):
    plain: Any  # as Python data
    span: Span
    members: tuple[Member, ...] = ()  # in the order written, repeated keys too
    key: Span | None = None
    size: int = 1


Member = tuple[str | int, Value]  # a key or an index, and its value


def list_value(items: list[Value], span: Span) -> Value:
    members = tuple(enumerate(items))
    plain = [item.plain for item in items]
    return Value(plain, span, members, size=_size_of(members, span))


def object_value(members: tuple[Member, ...], span: Span) -> Value:
    plain = {key: member.plain for key, member in members}
    return Value(plain, span, members, size=_size_of(members, span))


def joined_string(pieces: list[Any], span: Span) -> Value | None:
    """The pieces as one string; None unless each is a string or a whole number."""
    if any(type(piece) not in (str, int) for piece in pieces):
        return None
    texts = [str(piece) for piece in pieces]
    length = sum(map(len, texts))
    _refuse_too_large(length, span)
    # JavaScript may write one character as two escapes, "\ud83d\ude00". A trip through UTF-16 joins the halves.
    as_utf16 = "".join(texts).encode("utf-16", "surrogatepass")
    return Value(as_utf16.decode("utf-16", "replace"), span, size=length + 1)


def from_json(node: Node) -> Value:
    """The value of an imported JSON file, or of a part of one."""
    members = tuple((member.path[-1], from_json(member)) for member in node)
    plain = node.value if node else UNKNOWN
    return Value(plain, node.span, members, node.key_span, _size_of(members, node.span))


def as_node(value: Value) -> Node:
    return Node(value.plain, Positions(partial(_positions, value)))


def refuse_too_many_members(count: int, span: Span) -> None:
    """Raises Unreadable for a list or an object with so many members, whatever their own sizes."""
    _refuse_too_large(MEMBER_SIZE * count, span)


def _size_of(members: tuple[Member, ...], span: Span) -> int:
    """The size of a list or an object. Raises Unreadable past the limit."""
    size = MEMBER_SIZE + sum(MEMBER_SIZE + member.size for _, member in members)
    _refuse_too_large(size, span)
    return size


def _refuse_too_large(size: int, span: Span) -> None:
    if size > MAX_SIZE:
        hint = "Build it from fewer copies of other constants."
        raise Unreadable(span, "This constant is too large to work out", hint)


def _positions(root: Value) -> Iterator[tuple[KeyPath, Position]]:
    """Yields the key path and the position of the value, and of each value inside it."""
    pending: deque[tuple[KeyPath, Value]] = deque()
    pending.append(((), root))
    while pending:
        path, value = pending.popleft()
        yield path, Position(value.span, value.key)
        for key, member in value.members:
            pending.append(((*path, key), member))
