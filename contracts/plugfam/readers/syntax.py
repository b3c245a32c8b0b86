"""The tree-sitter parsers, each loaded when it is first needed."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser


@cache
def _parser(language: str) -> Parser:
    from tree_sitter import Language, Parser

    if language in ("typescript", "tsx"):
        return Parser(Language(getattr(import_module("tree_sitter_typescript"), f"language_{language}")()))
    return Parser(Language(import_module(f"tree_sitter_{language}").language()))


def parse(language: str, data: bytes) -> Node:
    return _parser(language).parse(data).root_node


def parts(node: Node) -> list[Node]:
    """A node's named children, without the comments between them."""
    return [child for child in node.named_children if child.type != "comment"]


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
