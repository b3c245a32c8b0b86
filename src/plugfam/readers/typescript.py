"""Reads one TypeScript or JavaScript file: its top-level names, and what stands at an offset. It parses lazily."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from plugfam.model import Fact, Source, Span
from plugfam.readers import syntax
from plugfam.readers.regex import Regex
from plugfam.readers.syntax import parts, text_of

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
HEAD_MARGIN = 1000  # bytes parsed past a wanted name, since related constants stand together
MAX_HEAD_SHARE = 0.75  # a head that is most of the file would save little, and may have to be parsed again

_CAPITALISED_NAME = rb"\s++(?P<name>[A-Z]\w*+)\s*+[:={]"  # after a keyword: ` CODES =`, ` CODES:` or ` Code {`
# One scan a keyword: a pattern that starts with a literal is several times faster than one that starts with a choice.
_DECLARATIONS = {keyword: Regex(keyword + _CAPITALISED_NAME) for keyword in (b"type", b"const", b"enum")}
# The line break before a statement that is not indented, such as `export const a = 1`.
_NEXT_STATEMENT = Regex(rb"\n(?=(?:export|const|function|class|interface|type) )")


class ImportedName(NamedTuple):
    """Where a name comes from: `import { a as b } from "./x"` takes `b` from specifier `./x`, name `a`."""

    specifier: str  # empty for `export { a as b }`, where `a` is the file's own
    name: str  # `default` for a default import, `*` for a namespace


class Names(NamedTuple):
    """What the top level of a file declares and imports."""

    values: dict[str, Syntax]  # variable declarators and enums
    types: dict[str, Syntax]
    imports: dict[str, ImportedName]  # also what is exported under another name, or from another file
    stars: list[str]  # the specifiers of `export * from`


class Module:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._head_names: Names | None = None

    @cached_property
    def root(self) -> Syntax:
        return self._parse(self.source.data)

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

        Constants mostly stand near the top. So only the file's head is parsed first, and the whole file if `name` is
        not there.
        """
        if self._head_names is None:
            self._head_names = self._names_in_head(name)
        head = self._head_names
        declared = head.types if is_type else head.values
        if name in declared or name in head.imports:
            return head
        return self.names

    def _names_in_head(self, name: str) -> Names:
        """Parses the file up to a little past the declaration of `name`, and returns the top-level names in that head.

        Returns the names of the whole file where a shorter parse would save little, or is not safe.
        """
        data = self.source.data
        declaration = re.search(rb"%s\s*[:={]" % re.escape(name.encode()), data)  # `CODES =`
        if not declaration or self.is_parsed:
            return self.names
        earliest_cut = declaration.end() + HEAD_MARGIN
        latest_cut = int(len(data) * MAX_HEAD_SHARE)  # a longer head is hardly quicker than the whole file
        cut = _NEXT_STATEMENT.search(data, earliest_cut, latest_cut)
        if not cut:
            return self.names
        head = self._parse(data[: cut.end()])
        if head.has_error:  # the cut fell inside a comment, a template or a block
            return self.names
        return _top_level_names(head)

    def _follows_open_block_comment(self, offset: int) -> bool:
        data = self.source.data
        opening = data.rfind(b"/*", 0, offset)
        return opening >= 0 and data.find(b"*/", opening + len(b"/*"), offset) < 0

    def _follows_slashes_on_its_line(self, offset: int) -> bool:
        data = self.source.data
        line_start = data.rfind(b"\n", 0, offset) + 1
        return data.find(b"//", line_start, offset) >= 0

    def _parse(self, data: bytes) -> Syntax:
        language = "tsx" if self.source.path.endswith((".tsx", ".jsx")) else "typescript"
        return syntax.parse_within_limits(language, data, self.source.span())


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
