"""The environment variables that a plugin's source reads, with what it falls back on."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from plugfam.readers import scopes
from plugfam.readers.data import Node, Positions
from plugfam.readers.regex import Regex
from plugfam.readers.syntax import parts, text_of
from plugfam.surface import python
from plugfam.surface.options.model import Declaration, Option, place_at
from plugfam.surface.options.source_reads import fallback_of
from plugfam.workspace.package import Package, once

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

    from plugfam.readers.typescript import Module

_DEFAULT_BY_TESTED_WORD = {"false": True, "0": True, "true": False, "1": False}

VARIABLE = Regex(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")  # `ACME_TOKEN`

# `env.ACME_TOKEN`, `env["ACME_TOKEN"]` or `envInteger("ACME_PORT"`, but not `env.ACME_DIR = `, which sets it
_READ = Regex(rb"""[eE]nv(?:\??\.|\[["']|\w{0,20}\(["'])(?P<name>[A-Z][A-Z0-9_]+)\b(?! = )""")


@once
def variables(package: Package) -> dict[str, Option]:
    """Returns each environment variable that the source reads, by name, as an option with its fallbacks."""
    found: dict[str, Option] = {}
    for name, declaration in (*_in_typescript(package), *_in_python(package)):
        found.setdefault(name, Option([])).declarations.append(declaration)
    return found


def _in_typescript(package: Package) -> Iterator[tuple[str, Declaration]]:
    """Yields the name of each variable that is read, as in `env.ACME_PORT ?? 80`, with its place and any default."""
    for module in package.program.modules:
        for match in _READ.finditer(module.source.data):
            name = module.at(match.start("name"))
            read = name.parent
            if name.type == "comment" or not read:
                continue
            # A fallback stands next to all of `env["ACME_PORT"]`, but to just the string in `envInt("ACME_PORT", 80)`.
            if read.type == "string" and read.parent and read.parent.type != "arguments":
                read = read.parent
            place = place_at(module.source.span(*match.span("name")))
            default = _fallback(package, module, read) or _default_of_switch(module, read)
            default = default or _fallback_through_constant(package, module, read)
            yield match["name"].decode(), Declaration("fallback", place, default)


def _fallback(package: Package, module: Module, read: Syntax) -> Node | None:
    return fallback_of(package.program, module, read) or _default_of_ternary(package, module, read)


def _fallback_through_constant(package: Package, module: Module, read: Syntax) -> Node | None:
    """Returns the 80 of `const port = env.ACME_PORT` and then `port ?? 80`, or None if `port` has several fallbacks."""
    variable = read.parent
    if not variable or variable.type != "variable_declarator" or not variable.parent or not variable.parent.parent:
        return None
    name = text_of(variable.child_by_field_name("name"))
    enclosing_block = variable.parent.parent
    uses = scopes.uses(module, name, enclosing_block, followed_by=rb"\s*(?:\?\?|\|\||===)")
    candidates = [_fallback(package, module, use) for use in uses]
    fallbacks = [fallback for fallback in candidates if fallback]
    return fallbacks[0] if len(fallbacks) == 1 else None


def _default_of_switch(module: Module, read: Syntax) -> Node | None:
    """Returns the default of an on/off variable: true for `const sound = env.ACME_SOUND !== "false"`.

    Code tests for the word that changes the default, so a test for "true" or "1" means that the default is false.
    """
    comparison = read.parent
    if not comparison or not comparison.parent or comparison.parent.type not in ("variable_declarator", "pair"):
        return None  # the result is not stored as a setting, as in an `if`
    if text_of(comparison.child_by_field_name("operator")) not in ("===", "!==", "==", "!="):
        return None
    word = text_of(comparison.child_by_field_name("right")).strip("\"'")
    if word not in _DEFAULT_BY_TESTED_WORD:
        return None
    return Node(_DEFAULT_BY_TESTED_WORD[word], Positions.all_at(module.span(comparison)))


def _default_of_ternary(package: Package, module: Module, read: Syntax) -> Node | None:
    """Returns the default "slow" of `env.ACME_MODE === "fast" ? "fast" : "slow"`, or None for any other code."""
    comparison = read.parent
    ternary = comparison.parent if comparison else None
    if not comparison or not ternary or ternary.type != "ternary_expression":
        return None
    condition, if_true, if_false = parts(ternary)[:3]
    is_equality = text_of(comparison.child_by_field_name("operator")) == "==="
    repeats_the_value = text_of(comparison.child_by_field_name("right")) == text_of(if_true)
    if condition == comparison and is_equality and repeats_the_value:
        return package.program.evaluator.expression(module, if_false)
    return None


def _in_python(package: Package) -> Iterator[tuple[str, Declaration]]:
    """Yields the name of each variable that is read, as in `os.getenv("ACME_PORT", 80)`, with its place and default."""
    for script in python.matching(package, rb"getenv|environ"):
        for node in ast.walk(script.tree):
            read, fallback = node, None
            if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):  # os.getenv("ACME_PORT") or 80
                read, fallback = node.values[0], node.values[-1]
            arguments = python_arguments(read)
            name = script.literal(arguments[0]) if arguments else None
            if name and name.text:
                fallback = arguments[1] if len(arguments) > 1 else fallback
                default = script.literal(fallback) if fallback else None
                yield name.text, Declaration("fallback", name, default)


def python_arguments(node: ast.AST) -> list[ast.expr]:
    """Returns the name and any fallback of `os.getenv(…)`, `os.environ.get(…)` or `os.environ[…]`."""
    match node:
        case ast.Call(func=ast.Attribute(attr="getenv") | ast.Name(id="getenv"), args=arguments):
            return arguments
        case ast.Call(func=ast.Attribute(value=ast.Attribute(attr="environ"), attr="get"), args=arguments):
            return arguments
        case ast.Subscript(value=ast.Attribute(attr="environ"), slice=name, ctx=ast.Load()):
            return [name]
    return []
