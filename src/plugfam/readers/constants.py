"""Works out the value of a TypeScript constant or literal type without running anything."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from plugfam.model import Record, Span, Unreadable
from plugfam.readers.constant_values import (
    Member,
    Value,
    as_node,
    from_json,
    joined_string,
    list_value,
    object_value,
    refuse_too_many_members,
)
from plugfam.readers.data import UNKNOWN, UNKNOWN_KEYS, Node
from plugfam.readers.limits import MAX_DEPTH, too_deep
from plugfam.readers.syntax import parts, text_of
from plugfam.readers.typescript import ImportedName, Module

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

# Syntax whose value is that of the `x` inside it.
_WRAPPERS = {
    "as_expression",  # x as const
    "satisfies_expression",  # x satisfies Codes
    "parenthesized_expression",  # (x)
    "non_null_expression",  # x!
    "literal_type",  # type Code = x
    "parenthesized_type",  # type Code = (x)
    "template_substitution",  # ${x}
    "computed_property_name",  # { [x]: 1 }
}
_TRANSPARENT_CALLS = {"Object.freeze", "Set", "z.enum"}  # each reads as its only argument
_LARGEST_EXACT_NUMBER = 2**53
_KEYWORDS = {"true": True, "false": False, "null": None}
# What a backslash and each character stand for. Before a line break, a backslash joins two lines.
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r": ""}
_CODE_POINT_ESCAPE = r"\\[ux]\{?(?P<hex>[0-9a-fA-F]{2,5})\}?"  # `\xe9`, `\u00e9` or `\u{1F600}`
_DECIMAL_NUMBER = r"-?\d{0,30}\.?\d{1,30}(e[+-]?\d\d?)?"  # `42`, `-.5` or `1e6`, but not `0xff`


class Constant(Record):
    name: str
    is_type: bool
    node: Node
    declaration: Span
    name_span: Span
    members: list[tuple[str | int, Span]]  # each item or key as written; `node` has lost the repeated keys


class Evaluator:
    """Reads values from syntax. Each `_read_…` method takes one kind, and gives None for a value it cannot know."""

    def __init__(self, resolve: Callable[[Module, str], Module | Node | None]) -> None:
        """`resolve` finds what an import names: a module, a JSON document or nothing."""
        self._resolve = resolve
        self._known: dict[tuple[str, str, bool], Value | None] = {}  # by file, name, and whether it is a type
        self._depth = 0

    def constant(self, module: Module, name: str, *, is_type: bool = False) -> Constant | None:
        """Returns the constant, or the type, that `module` itself declares under that name, or None.

        A union of literals, such as `"a" | "b"`, reads as a list.
        """
        declaration = _declaration(module, name, is_type)
        if not declaration:
            return None
        value = self._value_of_name(module, name, is_type)
        if not value:
            return None
        name_syntax = declaration.child_by_field_name("name") or declaration  # `export default` has no name
        # A finding on a member points at its key. A list's item has no key, so there it points at the value.
        members = [(key, member.key or member.span) for key, member in value.members]
        return Constant(name, is_type, as_node(value), module.span(declaration), module.span(name_syntax), members)

    def expression(self, module: Module, node: Syntax) -> Node:
        """The value of any expression in `module`."""
        return as_node(self._evaluate(module, node))

    def _value_of_name(self, module: Module, name: str, is_type: bool) -> Value | None:
        """Returns the value that a name has in `module`, or None. The result is cached."""
        key = (module.source.path, name, is_type)
        if key not in self._known:
            self._known[key] = None  # a name that is defined by way of itself finds this, which ends the recursion
            try:
                self._known[key] = self._work_out(module, name, is_type)
            except Unreadable:
                del self._known[key]  # so that the next rule to ask gets the error too
                raise
        return self._known[key]

    def _work_out(self, module: Module, name: str, is_type: bool) -> Value | None:
        """Returns the value of a name, from its declaration in this file or else from where it is imported."""
        declaration = _declaration(module, name, is_type)
        if declaration:
            # An enum's members are its body. A constant or a type alias has a value after its `=`.
            field = "body" if declaration.type == "enum_declaration" else "value"
            return self._evaluate(module, declaration.child_by_field_name(field) or declaration)
        return self._work_out_imported(module, name, is_type)

    def _work_out_imported(self, module: Module, name: str, is_type: bool) -> Value | None:
        """Returns the value of a name that the module imports or re-exports, from the first file that has it."""
        for origin in _possible_origins(module, name, is_type):
            # An origin with no specifier is another name in this same file, as in `export { a as b }`.
            target = self._resolve(module, origin.specifier) if origin.specifier else module
            if isinstance(target, Node):  # a JSON file, which the resolver gives as data and not as a module
                is_whole_file = origin.name in ("default", "*")  # `import data from`, or `import * as data from`
                return from_json(target if is_whole_file else target[origin.name])
            if target:
                value = self._one_level_deeper(module.source.span(), self._value_of_name, target, origin.name, is_type)
                if value:
                    return value
        return None

    def _evaluate(self, module: Module, node: Syntax) -> Value:
        """The value of an expression or a type, which may be UNKNOWN."""
        while node.type in _WRAPPERS and parts(node):
            node = parts(node)[0]
        span = module.span(node)
        reader = _READERS.get(node.type)
        if node.is_missing or not reader:  # the parser makes up a "missing" node to get past a syntax error
            return Value(_KEYWORDS.get(node.type, UNKNOWN), span)  # `true`, `false` and `null` need no reader
        value = self._one_level_deeper(span, reader, self, module, node, span)
        return value or Value(UNKNOWN, span)

    def _one_level_deeper(self, at: Span, function: Callable[..., Value | None], *arguments: Any) -> Value | None:
        """Calls `function(*arguments)`, unless such calls already nest MAX_DEPTH deep: that is an error at `at`."""
        if self._depth >= MAX_DEPTH:
            raise too_deep(at)
        self._depth += 1
        try:
            return function(*arguments)
        finally:
            self._depth -= 1

    def _read_name(self, module: Module, node: Syntax, _span: Span) -> Value | None:
        return self._value_of_name(module, text_of(node), is_type=node.type == "type_identifier")

    def _read_number(self, _module: Module, _node: Syntax, span: Span) -> Value | None:
        """Reads a decimal number, such as `42` or `-0.5`. Other forms, such as `0xff`, are not worked out."""
        written = span.text.replace("_", "")  # 1_000
        if not re.fullmatch(_DECIMAL_NUMBER, written):
            return None
        is_whole = written.lstrip("-").isdigit()
        return Value(int(written) if is_whole else float(written), span)

    def _read_string(self, module: Module, node: Syntax, span: Span) -> Value | None:
        """Reads a string in quotes, or a template such as `v${VERSION}`."""
        if node.has_error:
            return None
        written = span.text
        is_plain = "\\" not in written and written[0] != "`"
        if is_plain:  # with no escape and no template, the value is the text between the quotes
            return Value(written[1:-1], span, size=len(written))
        pieces = []
        for part in node.named_children:
            if part.type == "template_substitution":
                pieces.append(self._evaluate(module, part).plain)
            elif part.type == "escape_sequence":
                pieces.append(_unescaped(text_of(part)))
            else:
                pieces.append(text_of(part).replace("\r\n", "\n"))  # as JavaScript reads a template
        return joined_string(pieces, span)

    def _read_binary(self, module: Module, node: Syntax, span: Span) -> Value | None:
        """Reads `"v" + VERSION`, or `5 * 60`. Other arithmetic is not worked out."""
        operator = text_of(node.child_by_field_name("operator"))
        operands = [self._evaluate(module, operand).plain for operand in _operands(node, operator)]
        if operator == "+" and isinstance(operands[0], str):  # `1 + 2 + "a"` would add the numbers first
            return joined_string(operands, span)
        if operator == "*" and all(type(operand) is int for operand in operands):
            # JavaScript multiplies floats, so a product past 2**53 is no longer exact.
            product = math.prod(map(float, operands))
            return Value(int(product), span) if abs(product) <= _LARGEST_EXACT_NUMBER else None
        return None

    def _read_list(self, module: Module, node: Syntax, span: Span) -> Value:
        """Reads `["a", ...OTHERS]`, or the type `"a" | Others`."""
        refuse_too_many_members(node.named_child_count, span)  # before any time is spent on them
        is_union = node.type == "union_type"
        written_items = _operands(node, "|") if is_union else parts(node)
        items: list[Value] = []
        for written in written_items:
            spread = _spread_operand(written)
            value = self._evaluate(module, spread or written)
            if (spread or is_union) and isinstance(value.plain, list):  # `OTHERS` gives its items, not one list
                items += [member for _, member in value.members]
            elif spread:  # what is spread is no known list, so one UNKNOWN stands for its items
                items.append(Value(UNKNOWN, value.span))
            else:
                items.append(value)
            refuse_too_many_members(len(items), span)
        return list_value(items, span)

    def _read_object(self, module: Module, node: Syntax, span: Span) -> Value:
        """Reads `{ a: 1, ...OTHERS }`, or the body of an enum."""
        refuse_too_many_members(node.named_child_count, span)  # before any time is spent on them
        members: list[Member] = []
        for entry in parts(node):
            spread = _spread_operand(entry)
            if spread:
                members += self._spread_members(module, entry, spread)
            else:
                members.append(self._member(module, entry))
            refuse_too_many_members(len(members), span)
        return object_value(tuple(members), span)

    def _spread_members(self, module: Module, entry: Syntax, operand: Syntax) -> list[Member]:
        """What the entry `...operand` adds to an object."""
        value = self._evaluate(module, operand)
        if not isinstance(value.plain, dict):
            return [_unknown_member(module, entry)]
        last_of_each_key = dict(value.members)  # a spread copies a repeated key only once
        return list(last_of_each_key.items())

    def _member(self, module: Module, entry: Syntax) -> Member:
        """Returns the name and the value of an object's `a: 1`, or of an enum's `A = 1`.

        In `{ a }`, the entry is both its own key and its own value.
        """
        key = entry.child_by_field_name("key") or entry.child_by_field_name("name") or entry
        is_bare_key = key.type.endswith(("identifier", "number"))  # not "a" or [A]
        name = text_of(key) if is_bare_key else self._evaluate(module, key).plain
        value = self._evaluate(module, entry.child_by_field_name("value") or entry)
        if not isinstance(name, str):  # a computed key that could not be worked out
            return _unknown_member(module, entry)
        return name, Value(value.plain, value.span, value.members, key=module.span(key), size=value.size)

    def _read_property(self, module: Module, node: Syntax, _span: Span) -> Value | None:
        """Reads `owner.name`, where the owner is an object or an imported namespace."""
        owner = parts(node)[0]
        name = text_of(node.child_by_field_name("property"))
        namespace = self._namespace(module, owner)
        if namespace:
            return self._value_of_name(namespace, name, is_type=False)
        members = dict(self._evaluate(module, owner).members)
        return members.get(name)

    def _namespace(self, module: Module, node: Syntax) -> Module | None:
        """The module that `node` stands for, if it is the `codes` of an `import * as codes`."""
        if node.type != "identifier":
            return None
        name = text_of(node)
        imported = module.names_with(name).imports.get(name)
        if not imported or imported.name != "*":
            return None
        target = self._resolve(module, imported.specifier)
        return target if isinstance(target, Module) else None

    def _read_call(self, module: Module, node: Syntax, _span: Span) -> Value | None:
        """Reads a call that only wraps its argument, such as `Object.freeze({…})` or `new Set([…])`."""
        argument_list = node.child_by_field_name("arguments")
        arguments = parts(argument_list) if argument_list else []
        if len(arguments) != 1:
            return None
        function_name = text_of(parts(node)[0])
        if function_name not in _TRANSPARENT_CALLS:
            return None
        return self._evaluate(module, arguments[0])


# The method that reads each kind of syntax.
_READERS: dict[str, Callable[[Evaluator, Module, Syntax, Span], Value | None]] = {
    "identifier": Evaluator._read_name,
    "type_identifier": Evaluator._read_name,
    "shorthand_property_identifier": Evaluator._read_name,  # the `a` of `{ a }`
    "number": Evaluator._read_number,
    "unary_expression": Evaluator._read_number,  # -1
    "string": Evaluator._read_string,
    "template_string": Evaluator._read_string,
    "binary_expression": Evaluator._read_binary,
    "array": Evaluator._read_list,
    "union_type": Evaluator._read_list,
    "object": Evaluator._read_object,
    "enum_body": Evaluator._read_object,
    "member_expression": Evaluator._read_property,
    "call_expression": Evaluator._read_call,
    "new_expression": Evaluator._read_call,
}


def _declaration(module: Module, name: str, is_type: bool) -> Syntax | None:
    names = module.names_with(name, is_type=is_type)
    declared = names.types if is_type else names.values
    return declared.get(name)


def _possible_origins(module: Module, name: str, is_type: bool) -> list[ImportedName]:
    """Where a name that `module` does not declare may come from: its import, or else each `export * from`."""
    imported = module.names_with(name, is_type=is_type).imports.get(name)
    if imported:
        return [imported]
    return [ImportedName(specifier, name) for specifier in module.names.stars]


def _spread_operand(node: Syntax) -> Syntax | None:
    """The `x` of `...x`; None for any other syntax."""
    if node.type == "spread_element" and parts(node):
        return parts(node)[0]
    return None


def _unknown_member(module: Module, entry: Syntax) -> Member:
    """Stands for an entry of an object whose keys only running the code would tell."""
    return UNKNOWN_KEYS, Value(UNKNOWN, module.span(entry))


def _operands(node: Syntax, operator: str) -> list[Syntax]:
    """Returns [a, b, c] for `a | b | c`, which parses as `(a | b) | c`. A chain may be too long for recursion."""
    kind = node.type
    from_the_right: list[Syntax] = []
    while node.type == kind and parts(node) and _has_operator(node, operator):
        left, *right = parts(node)
        from_the_right += right
        node = left
    return [node, *reversed(from_the_right)]


def _has_operator(node: Syntax, operator: str) -> bool:
    return any(child.type == operator for child in node.children)


def _unescaped(escape: str) -> str:
    """The text that one escape, with its backslash, stands for."""
    code_point = re.fullmatch(_CODE_POINT_ESCAPE, escape)
    if code_point:
        return chr(int(code_point["hex"], 16))
    escaped = escape.removeprefix("\\")
    # Only the first character is looked up, since an escaped CRLF has two. An unlisted `\"` stands for `"`.
    return _ESCAPES.get(escaped[:1], escaped)
