"""Reads Python source with `ast`, and never runs it."""

from __future__ import annotations

import ast
import sys
import warnings
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any

from plugfam.model import Record, Source, Span, Unreadable
from plugfam.readers.data import UNKNOWN, UNKNOWN_KEYS, KeyPath, Node, Position, Positions
from plugfam.readers.limits import MEBIBYTE, too_deep, too_large

MAX_MEBIBYTES = 1

_COLLECTION_TYPES = ("frozenset", "set", "tuple", "list", "MappingProxyType")


class PythonFile:
    def __init__(self, source: Source) -> None:
        """Raises Unreadable for a file that is past a limit or is not Python."""
        self.source = source
        self._parsed_data = source.data  # on Python 3.11 this may become a copy without 3.12's syntax
        if len(source.data) > MAX_MEBIBYTES * MEBIBYTE:
            raise too_large(source.span(), MAX_MEBIBYTES)
        try:
            self.tree = self._parse_as_3_12()
        except (RecursionError, MemoryError):
            raise too_deep(source.span()) from None
        except (SyntaxError, ValueError) as error:
            raise self._not_python(error) from None

    def span(self, node: ast.expr | ast.stmt | ast.arg) -> Span:
        last_line = node.end_lineno or node.lineno
        start = self._line_starts[node.lineno - 1] + node.col_offset
        end = self._line_starts[last_line - 1] + (node.end_col_offset or 0)
        return self.source.span(start, end)

    def constant(self, name: str) -> Node:
        """What the top level assigns to that name; a false node where it assigns nothing."""
        if name in self._assigned:
            return self.literal(self._assigned[name])
        return Node(None, Positions.all_at(self.source.span()), path=(name,), exists=False)

    def literal(self, node: ast.expr) -> Node:
        """Returns the expression's value. Tuples and sets read as lists. What only running would tell is UNKNOWN."""
        if isinstance(node, ast.Name) and node.id in self._assigned:  # a name stands for its top-level value
            node = self._assigned[node.id]
        literal = _unwrapped(node)
        return Node(_value(literal), Positions(lambda: self._positions(literal, path=(), key=None)))

    def _parse_as_3_12(self) -> ast.Module:
        """Agent Zero's plugins are written for Python 3.12, so its syntax is read on 3.11 too."""
        try:
            return _parse(self._parsed_data)
        except SyntaxError:
            if sys.version_info >= (3, 12):
                raise
            from plugfam.readers.python_312 import as_python_3_11

            self._parsed_data = as_python_3_11(self.source.data)
            return _parse(self._parsed_data)

    def _not_python(self, error: SyntaxError | ValueError) -> Unreadable:
        line_number = getattr(error, "lineno", None) or 1  # a ValueError has none
        line_number = min(line_number, len(self._line_starts))
        start = self._line_starts[line_number - 1]
        line = self.source.span(start, start).lines
        return Unreadable(line, f"This is not valid Python: {error.args[0]}", "Fix the syntax.")

    def _positions(self, node: ast.expr, path: KeyPath, key: ast.expr | None) -> Iterator[tuple[KeyPath, Position]]:
        """The position of a literal, and of all that is inside it."""
        key_span = self.span(key) if key else None
        yield path, Position(self.span(node), key_span)
        for member in _members(node):
            yield from self._positions(member.value, (*path, member.step), member.key)

    @cached_property
    def _assigned(self) -> dict[str, ast.expr]:
        """What the top level last assigns to each name."""
        assigned: dict[str, ast.expr] = {}
        for statement in self.tree.body:
            if not isinstance(statement, ast.Assign | ast.AnnAssign) or not statement.value:
                continue
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            for target in targets:
                if isinstance(target, ast.Name):
                    assigned[target.id] = statement.value
        return assigned

    @cached_property
    def _line_starts(self) -> list[int]:
        lines = self._parsed_data.splitlines(keepends=True)
        return [0, *accumulate(map(len, lines))]


@lru_cache(maxsize=64)
def read(source: Source) -> PythonFile:
    """The parsed file. It is kept, since several constants may be asked of one."""
    return PythonFile(source)


def constant(source: Source, name: str) -> Node:
    return read(source).constant(name)


class _Member(Record):
    """An item of a list, tuple or set, or an entry of a dict."""

    step: str | int  # in a key path
    value: ast.expr
    key: ast.expr | None


def _parse(data: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # such as for "\d", which is the plugin's own business
        return ast.parse(data.decode())


def _unwrapped(node: ast.expr) -> ast.expr:
    """The `{"a"}` of `frozenset({"a"})` and the like. Any other node stays as it is."""
    match node:
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _COLLECTION_TYPES:
            if isinstance(argument, ast.List | ast.Tuple | ast.Set | ast.Dict):
                return argument
    return node


def _members(node: ast.expr) -> Iterator[_Member]:
    """Yields the items of a list, tuple or set, or the entries of a dict. Any other node has none."""
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        for index, item in enumerate(node.elts):
            yield _Member(index, _unwrapped(item), key=None)
    elif isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            name = str(key.value) if isinstance(key, ast.Constant) else UNKNOWN_KEYS  # `**more`, or a computed key
            yield _Member(name, _unwrapped(value), key)


def _value(node: ast.expr) -> Any:
    """A literal as plain data, with UNKNOWN for each part that is no literal."""
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as value)):  # -1
            return -value
        case ast.List() | ast.Tuple() | ast.Set():
            return [_value(member.value) for member in _members(node)]
        case ast.Dict():
            return {member.step: _value(member.value) for member in _members(node)}
    return UNKNOWN
