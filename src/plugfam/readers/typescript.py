"""Reads one TypeScript or JavaScript file: its top-level names, and what stands at an offset. It parses lazily."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from plugfam.model import Fact, Record, Source, Span
from plugfam.readers import syntax
from plugfam.readers.regex import Regex
from plugfam.readers.syntax import parts, text_of

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
MAX_PARTS = 4  # of one file that are parsed alone; if more names are wanted, the whole file is parsed once

_CAPITALISED_NAME = rb"\s++(?P<name>[A-Z]\w*+)\s*+[:={]"  # after a keyword: ` CODES =`, ` CODES:` or ` Code {`
# One scan a keyword: a pattern that starts with a literal is several times faster than one that starts with a choice.
_DECLARATIONS = {keyword: Regex(keyword + _CAPITALISED_NAME) for keyword in (b"type", b"const", b"enum")}
# The line break before a statement that is not indented, such as `export const a = 1`.
_NEXT_STATEMENT = Regex(rb"\n(?=(?:export|const|function|class|interface|type) )")
_ALL_BUT_BACKTICK_AND_LINE_END = bytes(range(256)).translate(None, delete=b"`\n")


class ImportedName(Record):
    """Where a name comes from: `import { a as b } from "./x"` takes `b` from specifier `./x`, name `a`."""

    specifier: str  # empty for `export { a as b }`, where `a` is the file's own
    name: str  # `default` for a default import, `*` for a namespace


class Names(Record):
    """What the top level of a file declares and imports."""

    values: dict[str, Syntax]  # variable declarators and enums
    types: dict[str, Syntax]
    imports: dict[str, ImportedName]  # also what is exported under another name, or from another file
    stars: list[str]  # the specifiers of `export * from`

    def has(self, name: str, *, is_type: bool) -> bool:
        """Whether the name is imported, or is declared as a value or, with `is_type`, as a type."""
        declared = self.types if is_type else self.values
        return name in declared or name in self.imports


class Module:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._names_by_part: list[Names] = []

    @cached_property
    def root(self) -> Syntax:
        return syntax.parse_within_limits(self._language, self.source.data, self.source.span())

    def span(self, node: Syntax) -> Span:
        return Span(self.source, node.start_byte, node.end_byte)

    def at(self, offset: int) -> Syntax:
        """The smallest node that has this byte."""
        return self.root.descendant_for_byte_range(offset, offset + 1) or self.root

    @property
    def is_parsed(self) -> bool:
        return "root" in vars(self)  # where `cached_property` keeps it

    def syntax_error_in(self, node: Syntax) -> Span | None:
        """Returns the place of the first syntax error in the node, or None if it has none."""
        # The parser marks each node that has an error inside it, so follow the marks down to the smallest node.
        innermost = None
        broken = [node] if node.has_error else []
        while broken:
            innermost = broken[0]
            broken = [child for child in innermost.children if child.has_error]
        return self.span(innermost) if innermost else None

    def is_comment(self, offset: int) -> bool:
        """Whether this byte is in a comment. The file is parsed only if the marks of one stand before it."""
        may_be_comment = self._follows_open_block_comment(offset) or self._follows_slashes_on_its_line(offset)
        return may_be_comment and self.at(offset).type == "comment"

    def mentions(self, pattern: bytes, *, with_text: bytes = b"") -> Iterator[Fact[str]]:
        """Yields each match of `pattern` outside comments. If the pattern has groups, only the last to match is given.

        `with_text` is some text that every match has. A file without it is then not searched.
        """
        if with_text and not self.source.has(with_text):
            return
        for match in re.finditer(pattern, self.source.data):
            if not self.is_comment(match.start()):
                group = match.lastindex or 0
                text = match[group].decode(errors="replace")
                yield Fact(text, self.source.span(*match.span(group)))

    @cached_property
    def likely_names(self) -> dict[str, bool]:
        """Each capitalised name after `const`, `enum` or `type`, and whether the name is only that of a type.

        A regex finds them, which is far cheaper than a parse. So they include names in comments and inside functions.
        """
        is_only_type = {}
        for keyword, declaration in _DECLARATIONS.items():  # `type` is first, so a value of the same name wins
            if self.source.has(keyword):
                names = map(bytes.decode, declaration.findall(self.source.data))
                is_only_type.update(dict.fromkeys(names, keyword == b"type"))
        return is_only_type

    @cached_property
    def names(self) -> Names:
        return _top_level_names(self.root)

    def names_with(self, name: str, *, is_type: bool = False) -> Names:
        """Returns top-level names of the file, among them `name` if the file declares or imports it.

        For speed, only the part of the file that has the name is parsed, if that can be done safely.
        """
        for names in self._names_by_part:
            if names.has(name, is_type=is_type):
                return names
        if not self.is_parsed and len(self._names_by_part) < MAX_PARTS:
            names = self._names_in_part_with(name)
            self._names_by_part.append(names)
            if names.has(name, is_type=is_type):
                return names
        return self.names

    def _names_in_part_with(self, name: str) -> Names:
        """Parses the statement that declares or imports `name`, and returns the top-level names in it.

        Returns the names of the whole file where that statement cannot be told from the rest.
        """
        data = self.source.data
        declaration = re.search(rb"%s\s*[:={]" % re.escape(name.encode()), data)  # `CODES =`
        offset = declaration.start() if declaration else data.find(name.encode())  # an import comes before any use
        if offset < 0:
            return self.names
        line_start = self.source.line_at(offset).start
        start = line_start if self._starts_top_level_statement(line_start) else 0
        next_statement = _NEXT_STATEMENT.search(data, offset)
        end = next_statement.end() if next_statement else len(data)
        if end - start > syntax.CHUNK:  # a longer text needs the limits of a whole parse
            return self.names
        part = syntax.parse_part(self._language, data, start, end)
        if part.has_error:  # the end fell inside a comment, a template or a block
            return self.names
        return _top_level_names(part)

    def _starts_top_level_statement(self, line_start: int) -> bool:
        """Whether this line plainly opens a statement of the top level. Any doubt gives False."""
        data = self.source.data
        if not _NEXT_STATEMENT.match(data, line_start - len(b"\n")) or self._follows_open_block_comment(line_start):
            return False
        before = data[:line_start]
        may_be_in_block = before.count(b"{") != before.count(b"}")
        # A template that runs over several lines leaves a backtick without a partner on its first line.
        backticks_by_line = before.translate(None, delete=_ALL_BUT_BACKTICK_AND_LINE_END)
        may_be_in_template = b"`" in backticks_by_line.replace(b"``", b"")
        return not may_be_in_block and not may_be_in_template

    def _follows_open_block_comment(self, offset: int) -> bool:
        data = self.source.data
        opening = data.rfind(b"/*", 0, offset)
        return opening >= 0 and data.find(b"*/", opening + len(b"/*"), offset) < 0

    def _follows_slashes_on_its_line(self, offset: int) -> bool:
        return self.source.data.find(b"//", self.source.line_at(offset).start, offset) >= 0

    @property
    def _language(self) -> str:
        return "tsx" if self.source.path.endswith((".tsx", ".jsx")) else "typescript"


def _top_level_names(root: Syntax) -> Names:
    names = Names(values={}, types={}, imports={}, stars=[])
    for statement in root.named_children:
        node = statement.child_by_field_name("declaration") or statement  # what follows `export`, if that is there
        kind = node.type
        if kind in ("lexical_declaration", "variable_declaration"):  # const a = 1, b = 2
            for declarator in parts(node):
                names.values.setdefault(_name_of(declarator), declarator)
        elif kind == "enum_declaration":
            names.values.setdefault(_name_of(node), node)
        elif kind == "type_alias_declaration":
            names.types.setdefault(_name_of(node), node)
        elif kind == "export_statement" and node.child_by_field_name("value"):  # export default {…}
            names.values["default"] = node
        elif kind in ("import_statement", "export_statement"):
            quoted_specifier = text_of(node.child_by_field_name("source"))
            specifier = quoted_specifier[1:-1]
            names.imports.update(_imported_names(node, specifier))
            if any(child.type == "*" for child in node.children):
                names.stars.append(specifier)
    return names


def _name_of(node: Syntax) -> str:
    return text_of(node.child_by_field_name("name"))


def _imported_names(node: Syntax, specifier: str) -> Iterator[tuple[str, ImportedName]]:
    """Each name that an import or export statement, or a part of one, brings in, and where it comes from."""
    for child in parts(node):
        if child.type in ("import_specifier", "export_specifier"):  # `a`, or `a as b`, between braces
            name = _name_of(child)
            alias = text_of(child.child_by_field_name("alias")) or name
            if specifier or alias != name:  # a bare `export { a }` brings in nothing
                yield alias, ImportedName(specifier, name)
        elif child.type == "identifier" and node.type == "import_clause":  # import a from "./x"
            yield text_of(child), ImportedName(specifier, "default")
        elif child.type == "identifier":  # import * as a from "./x"
            yield text_of(child), ImportedName(specifier, "*")
        elif child.type != "import_attribute":  # that is `with { type: "json" }`
            yield from _imported_names(child, specifier)
