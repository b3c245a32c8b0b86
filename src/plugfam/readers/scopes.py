"""Finds where a name in TypeScript is declared and used. This reads syntax, and works out no value."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from plugfam.model import Record
from plugfam.readers.syntax import parts, text_of
from plugfam.readers.typescript import Module

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
LOOP = "for_in_statement"  # for (const a of b)

_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_NAMES = ("identifier", "shorthand_property_identifier_pattern")

Steps = tuple[str | int, ...]  # the way into a value: ("a", 0) for the `b` of `{ a: [b] }`


class Declaration(Record):
    owner: Syntax  # a variable's declarator, a declared function or enum, or the function or loop that binds it
    steps: Steps = ()  # for a bound name, the first step is the number of its argument
    is_parameter: bool = False  # a loop's variable counts as one


def field(node: Syntax | None, name: str) -> Syntax | None:
    return node.child_by_field_name(name) if node else None


def arguments(call: Syntax) -> list[Syntax]:
    written = field(call, "arguments")
    return parts(written) if written else []


def method_called(call: Syntax) -> str:
    """The `map` of `a.map(b)`; empty for any other syntax."""
    return text_of(field(field(call, "function"), "property"))


def ancestors(node: Syntax) -> Iterator[Syntax]:
    """Yields the nodes around this one, the innermost first."""
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def method_of_class_around(node: Syntax, name: str) -> Syntax | None:
    """Returns the method that `this.name` means at the node, if the class around it declares one."""
    for outer in ancestors(node):
        if outer.type == "class_body":
            methods = [member for member in parts(outer) if member.type == "method_definition"]
            return next((method for method in methods if text_of(field(method, "name")) == name), None)
    return None


def exported_names(root: Syntax) -> dict[str, Syntax]:
    """Returns the names of the values that a file exports, each with its place. `export *` and `default` give none."""
    found = {}
    for statement in root.named_children:
        is_only_types = any(child.type == "type" for child in statement.children)  # export type { A }
        if statement.type != "export_statement" or is_only_types:
            continue
        for name in names_exported_by(statement):
            if name.type == "identifier":  # and no pattern, as in `export const { a } = b`
                found[text_of(name)] = name
    return found


def names_exported_by(statement: Syntax) -> list[Syntax]:
    """The `a` of `export const a = 1`, and the `b` of `export { a as b }`."""
    names = []
    for clause in parts(statement):
        for item in parts(clause):
            is_type = any(child.type == "type" for child in item.children)
            name = item.child_by_field_name("alias") or item.child_by_field_name("name")
            if name and item.type in ("variable_declarator", "export_specifier") and not is_type:
                names.append(name)
    return names


def declared_in(scope: Syntax) -> dict[str, Declaration]:
    """Returns the names that a block, a function or a loop declares itself, and not those of scopes inside it.

    Each name comes with the steps that lead to its value. In `(a, { b }) => …`, those of `b` are (1, "b"): argument 1,
    then its key "b".
    """
    found = {}
    for number, pattern in enumerate(_parameters_of(scope)):
        for name, steps in _names_in(pattern, (number,)):
            found[name] = Declaration(scope, steps, is_parameter=True)
    if scope.type not in ("program", "statement_block"):  # only a file or a `{ … }` has statements
        return found
    for statement in scope.named_children:
        node = field(statement, "declaration") or statement  # what follows `export`, if that is there
        if node.type in ("function_declaration", "enum_declaration"):
            found[text_of(field(node, "name"))] = Declaration(node)
        elif node.type in _DECLARATIONS:
            for declarator in parts(node):
                for name, steps in _names_in(field(declarator, "name"), ()):
                    found[name] = Declaration(declarator, steps)
        if any(child.type == "default" for child in statement.children):  # export default …
            found["default"] = Declaration(node)
    return found


def returned(function: Syntax) -> list[Syntax]:
    """Each expression that a function may return."""
    body = field(function, "body")
    if body is None:  # a syntax error
        return []
    if body.type != "statement_block":  # `() => value`
        return [body]
    found = []
    pending = [body]
    while pending:
        node = pending.pop()
        if node.type == "return_statement":
            found += parts(node)
        elif node.type.endswith(("_statement", "_block", "_clause", "_body", "_case", "_default")):
            # Only `if`, `try`, `switch` and the like are entered: an inner function's `return` is its own.
            pending += reversed(node.named_children)
    return found


def name_of_function(function: Syntax) -> str:
    """Returns "add" for `function add() {}` or `const add = () => {}`, and "" for a function with no name."""
    if function.type == "function_declaration":
        return text_of(field(function, "name"))
    if function.parent and function.parent.type == "variable_declarator":
        return text_of(field(function.parent, "name"))
    return ""


def uses(module: Module, name: str, within: Syntax, followed_by: bytes) -> Iterator[Syntax]:
    """Yields each use of the name inside `within` that the regex `followed_by` follows."""
    pattern = re.compile(re.escape(name.encode()) + rb"(?=%s)" % followed_by)
    for match in pattern.finditer(module.source.data, within.start_byte, within.end_byte):
        node = module.at(match.start())
        if node.type == "identifier" and node.byte_range == match.span():  # not in a comment, or in a longer name
            yield node


def _parameters_of(scope: Syntax) -> list[Syntax]:
    """Returns a function's parameters, or a loop's variable. Any other syntax has none."""
    if scope.type not in (*FUNCTIONS, LOOP):
        return []
    only_one = field(scope, "left") or field(scope, "parameter")  # the `a` of `for (a of b)`, or of `a => b`
    if only_one:
        return [only_one]
    several = field(scope, "parameters")
    return parts(several) if several else []


def _names_in(pattern: Syntax | None, steps: Steps) -> Iterator[tuple[str, Steps]]:
    """Yields each name that `a`, `{ a, b: c }` or `[a, b = 1]` declares, with the steps that lead to its value.

    The steps are `steps`, and then each key or index on the way: `{ a: [b] }` gives "b" with ("a", 0).
    """
    if pattern is None:
        return
    if pattern.type in _NAMES:
        yield text_of(pattern), steps
    elif pattern.type == "array_pattern":
        for index, item in enumerate(parts(pattern)):
            yield from _names_in(item, (*steps, index))
    elif pattern.type == "object_pattern":
        for member in parts(pattern):
            key = field(member, "key") or field(member, "left") or member  # of `a: b`, `a = 1` or `a`
            yield from _names_in(field(member, "value") or member, (*steps, text_of(key)))
    elif pattern.type == "rest_pattern":
        yield text_of(pattern).removeprefix("..."), (*steps, "...")  # `...rest` is not followed: no value has this key
    else:  # a parameter with a type, or a pattern with a default
        yield from _names_in(field(pattern, "pattern") or field(pattern, "left"), steps)
