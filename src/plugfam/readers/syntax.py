"""Parses text with tree-sitter. Each language's parser is loaded when it is first needed."""

from __future__ import annotations

import time
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from plugfam.model import Source, Span, Unreadable
from plugfam.readers.limits import MEBIBYTE, refuse_too_many, too_large

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_MEBIBYTES = 6
MAX_MARKS = 1_500_000
CHUNK = 2**14  # bytes; no text this short is slow to parse
_CHUNK_FOR_NODES = 256  # bytes; asking a node for its text costs as much as a whole chunk, however short it is
# The CPU time that one parse may take. Sound code takes a quarter of it at most.
BASE_SECONDS = 1
SECONDS_PER_MEBIBYTE = 1

_LINE_ENDS_AND_OPERATORS = b"\n;,.:()[]{}<+-*|&!~?=`"


@cache
def _parser(language: str) -> Parser:
    from tree_sitter import Language, Parser

    if language == "typescript":
        grammar = import_module("tree_sitter_typescript").language_typescript()
    elif language == "tsx":
        grammar = import_module("tree_sitter_typescript").language_tsx()
    else:
        grammar = import_module(f"tree_sitter_{language}").language()
    return Parser(Language(grammar))


def parse(language: str, data: bytes) -> Node:
    """The root of the syntax tree, for text that is known to be valid or short."""
    return _parser(language).parse(data).root_node


def parse_part(language: str, data: bytes, start: int, end: int) -> Node:
    """Parses only `data[start:end]`, which must be short. The nodes' offsets still count from the start of `data`."""
    from tree_sitter import Parser, Range

    no_row_or_column = (0, 0)  # only offsets are used
    part = Range(no_row_or_column, no_row_or_column, start, end)
    parser = Parser(_parser(language).language, included_ranges=[part])
    return parser.parse(data).root_node


def parse_within_limits(language: str, data: bytes, at: Span) -> Node:
    """Parses text that may be far from valid, within limits of size and time. Raises Unreadable past them.

    Time is limited since recovering from syntax errors can take time by the square of their number.
    """
    if len(data) <= CHUNK:  # no text this short is slow to parse
        return parse(language, data)
    if len(data) > MAX_MEBIBYTES * MEBIBYTE:
        raise too_large(at, MAX_MEBIBYTES)
    refuse_too_many(Source(at.source.path, data), _LINE_ENDS_AND_OPERATORS, "lines and operators", MAX_MARKS)

    text = _TimedText(data, seconds=BASE_SECONDS + SECONDS_PER_MEBIBYTE * len(data) / MEBIBYTE)
    root = _parser(language).parse(text.read).root_node
    if text.is_out_of_time():
        raise Unreadable(at, "This has too many syntax errors to be read", "Fix them, or move it out of the source.")
    text.end_parse()  # lifts the time limit, since nodes later read their text through `text.read` too
    return root


class _TimedText:
    """Hands text to the parser a chunk at a time. When time is up it acts as if the text ended, which stops a parse."""

    def __init__(self, data: bytes, seconds: float) -> None:
        self._data = data
        self._chunk = CHUNK
        self._deadline: float | None = time.process_time() + seconds

    def read(self, offset: int, _row_and_column: object) -> bytes:
        if self.is_out_of_time():
            return b""
        return self._data[offset : offset + self._chunk]

    def is_out_of_time(self) -> bool:
        return self._deadline is not None and time.process_time() > self._deadline

    def end_parse(self) -> None:
        """From now on only nodes call `read`, for their text."""
        self._deadline = None
        self._chunk = _CHUNK_FOR_NODES


def parts(node: Node) -> list[Node]:
    """A node's named children, without the comments between them."""
    return [child for child in node.named_children if child.type != "comment"]


def text_of(node: Node | None) -> str:
    """A node's source text; empty where there is no node."""
    if node is None:
        return ""
    data = node.text or b""
    return data.decode(errors="replace")
