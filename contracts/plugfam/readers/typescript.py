"""One TypeScript or JavaScript file: its top-level names, and what stands at an offset. Parsed only when asked."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from plugfam.model import Fact, Source, Span
from plugfam.readers import syntax
from plugfam.readers.syntax import parts, text_of

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
# One scan a keyword: a pattern that starts with a literal is several times faster than one that starts with a choice.
_DECLARATIONS = [re.compile(word + rb"\s++([A-Z]\w*+)\s*+[:={]") for word in (b"const", b"type", b"enum")]


class Import(NamedTuple):
    specifier: str
    name: str  # `default` for a default import, `*` for a namespace


class Names(NamedTuple):
    values: dict[str, Syntax]  # variable declarators and enums
    types: dict[str, Syntax]
    imports: dict[str, Import]  # also what is exported under another name, or from another file
    stars: list[str]  # the specifiers of `export * from`


class Module:
    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def root(self) -> Syntax:
        has_jsx = self.source.path.endswith((".tsx", ".jsx"))
        return syntax.parse("tsx" if has_jsx else "typescript", self.source.data)

    def span(self, node: Syntax) -> Span:
        return self.source.span(*node.byte_range)

    def at(self, offset: int) -> Syntax:
        return self.root.descendant_for_byte_range(offset, offset + 1) or self.root

    def is_comment(self, offset: int) -> bool:
        data = self.source.data
        opened = data.rfind(b"/*", 0, offset)
        in_block = opened >= 0 and data.find(b"*/", opened + 2, offset) < 0
        may_be = in_block or data.find(b"//", data.rfind(b"\n", 0, offset) + 1, offset) >= 0
        return may_be and self.at(offset).type == "comment"

    def mentions(self, pattern: bytes) -> Iterator[Fact[str]]:
        """Each match of `pattern` outside comments: its first group, if it has one."""
        for found in re.finditer(pattern, self.source.data):
            if not self.is_comment(found.start()):
                group = found.lastindex or 0
                yield Fact(found[group].decode(errors="replace"), self.source.span(*found.span(group)))

    @cached_property
    def likely_names(self) -> list[str]:
        """A superset of the capitalised top-level names, from a scan that costs a fraction of a parse."""
        return [name.decode() for scan in _DECLARATIONS for name in scan.findall(self.source.data)]

    @cached_property
    def names(self) -> Names:
        names = Names({}, {}, {}, [])
        for statement in self.root.named_children:
            node = statement.child_by_field_name("declaration") or statement
            if node.type in ("lexical_declaration", "variable_declaration"):
                names.values.update((text_of(each.child_by_field_name("name")), each) for each in parts(node))
            elif node.type == "enum_declaration":
                names.values[text_of(node.child_by_field_name("name"))] = node
            elif node.type == "type_alias_declaration":
                names.types[text_of(node.child_by_field_name("name"))] = node
            elif node.type == "export_statement" and node.child_by_field_name("value"):
                names.values["default"] = node
            elif node.type in ("import_statement", "export_statement"):
                specifier = text_of(node.child_by_field_name("source"))[1:-1]
                names.imports.update(_bindings(node, specifier))
                if any(child.type == "*" for child in node.children):
                    names.stars.append(specifier)
        return names


def _bindings(node: Syntax, specifier: str) -> Iterator[tuple[str, Import]]:
    for child in parts(node):
        if child.type in ("import_specifier", "export_specifier"):
            name = text_of(child.child_by_field_name("name"))
            alias = text_of(child.child_by_field_name("alias")) or name
            if specifier or alias != name:
                yield alias, Import(specifier, name)
        elif child.type == "identifier":
            yield text_of(child), Import(specifier, "default" if node.type == "import_clause" else "*")
        elif child.type != "import_attribute":
            yield from _bindings(child, specifier)
