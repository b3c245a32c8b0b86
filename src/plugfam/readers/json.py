"""Reads JSON. The values come from the standard library, and their positions from tree-sitter."""

import json
import re
from functools import cached_property
from typing import Any, NoReturn

from plugfam.model import Source, Unreadable
from plugfam.readers import syntax
from plugfam.readers.data import KeyPath, Node, Position, pasting_hint
from plugfam.readers.excerpt import Text, as_spaces
from plugfam.readers.limits import MAX_DEPTH, is_too_deep, refuse_too_many, too_deep
from plugfam.readers.regex import Regex

STRING = rb'"(?>(?:[^"\\\n]++|\\.)*)"?'  # `"a \"b\""`, or an unclosed one to the end of its line
_COMMENT = rb"//[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)"  # `// note` or `/* note */`
_TRAILING_COMMA = rb",(?=(?>(?:\s++|%s)*)[}\]])" % _COMMENT  # the last comma of `[1, 2, ]`
# Strings are matched too, so that the `//` in "https://example.com" is not taken for a comment.
_STRING_OR_JSONC = rb"(?P<string>%s)|%s|%s" % (STRING, _COMMENT, _TRAILING_COMMA)
_MAY_BE_JSONC = Regex(rb"/[/*]|,\s*+[}\]]")  # `//`, `/*` or `, ]`, even inside a string

_Members = dict[str | int, tuple[Any, Any]]  # by key or index: the syntax of a value, and that of its key if it has one


def read(text: Text, *, lenient: bool = False) -> Node:
    """Parses JSON, or raises Unreadable. `lenient` takes the comments and trailing commas of JSONC."""
    refuse_too_many(text, b",[{", "commas and brackets")
    data = text.data
    if lenient and _MAY_BE_JSONC.search(data):
        refuse_too_many(text, b"\\/", "slashes and backslashes")  # the regex below uses memory for each of them
        data = re.sub(_STRING_OR_JSONC, _blank_unless_string, data)
    try:
        value = _DECODER.decode(data.decode())
    except RecursionError:
        raise too_deep(text.span(0, 1)) from None
    except ValueError as error:
        raise _not_json(text, error) from None
    brackets = data.count(b"[") + data.count(b"{")  # counting is quicker than walking the value
    if brackets > MAX_DEPTH and is_too_deep(value):
        raise too_deep(text.span(0, 1))
    return Node(value, _JsonPositions(text, data))


def _blank_unless_string(match: re.Match[bytes]) -> bytes:
    return match["string"] or as_spaces(match)


def _refuse_constant(constant: str) -> NoReturn:
    """Python reads `NaN` and `Infinity`, which JSON does not have."""
    raise ValueError(f"{constant} is no JSON value")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def _not_json(text: Text, error: ValueError) -> Unreadable:
    if isinstance(error, json.JSONDecodeError):
        cause = error.msg.removesuffix(" at")  # "Unterminated string starting at"
        offset = len(error.doc[: error.pos].encode())  # `pos` counts characters, and a span counts bytes
    else:
        cause = str(error)
        offset = 0
    return Unreadable(text.span(offset, offset + 1), f"This is not JSON: {cause}", _hint(text, offset))


def _hint(text: Text, offset: int) -> str:
    """Names the mistake, where it is a usual one. `offset` is where the parser stopped."""
    before = text.data[:offset].rstrip()
    after = text.data[offset:].strip()
    if not before and not after:
        return "It is empty. Write `{}` at the least."
    if after.startswith((b"//", b"/*")):
        return "JSON has no comments. Remove this one."
    # Python 3.13 stops at the comma, and earlier versions at the bracket after it.
    if re.match(_TRAILING_COMMA, after) or re.match(_TRAILING_COMMA, before[-1:] + after):
        return "JSON has no comma after the last item. Remove it."
    hint = pasting_hint(text) if isinstance(text, Source) else ""  # an excerpt is only a part of its file
    return hint or "Fix the syntax here."


class _JsonPositions:
    """Looks only into the containers on the way to a value, so one entry of a long list is quick to find."""

    def __init__(self, text: Text, data: bytes) -> None:
        """`data` is the text with its comments blanked."""
        self._text = text
        self._data = data
        self._members_by_path: dict[KeyPath, _Members] = {}

    @cached_property
    def _top_value(self) -> Any:
        document = syntax.parse("json", self._data)
        return document.named_children[0] if document.named_children else document

    def nearest(self, path: KeyPath) -> tuple[KeyPath, Position]:
        found: KeyPath = ()
        value = self._top_value
        key = None
        for step in path:
            if found not in self._members_by_path:
                self._members_by_path[found] = _members(value)
            members = self._members_by_path[found]
            if step not in members:
                break
            value, key = members[step]
            found = (*found, step)
        key_span = self._text.span(*key.byte_range) if key else None
        return found, Position(self._text.span(*value.byte_range), key_span)


def _members(container: Any) -> _Members:
    members: _Members = {}
    if container.type == "array":
        for index, item in enumerate(container.named_children):
            members[index] = (item, None)
    elif container.type == "object":
        for pair in container.named_children:
            if pair.type == "pair" and not pair.has_error:
                key, value = pair.named_children
                members[json.loads(key.text)] = (value, key)
    return members
