"""Reads what a TypeScript or JavaScript module exports, as far as that can be told without running it."""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING

from plugfam.model import Fact, Record, Source, Span
from plugfam.readers import scopes, syntax
from plugfam.readers.regex import Regex
from plugfam.readers.syntax import parts, text_of
from plugfam.readers.typescript import SUFFIXES, Module
from plugfam.workspace.files import join
from plugfam.workspace.imports import resolve_import
from plugfam.workspace.package import Package

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

_WRAPPERS = ("as_expression", "satisfies_expression", "parenthesized_expression")
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration")
_DATA = ("string", "template_string", "number", "true", "false", "null", "regex", "array", "object")
_DATA_CLASSES = ("Set", "Map", "WeakSet", "WeakMap", "Array", "RegExp", "Date", "URL", "Error")
_MOST_STARS = 2  # `export *` of an `export *`
_MOST_HOPS = 20  # from name to name, since modules may export from each other in a circle

# A bundle's last statement: `export {\n  index_default as default\n};`
_BUNDLE_EXPORT = Regex(rb"\nexport \{[^{}]*\s(?P<name>\w+) as default\b")
_BUNDLE_TAIL = 4000  # bytes in which that statement is looked for


class Export(Record):
    span: Span
    keys: set[str]
    has_all_keys: bool  # False where a spread or a computed key may add further keys


def default_export(package: Package, path: str) -> Export | None:
    """Returns the keys of the module's default export, which are none for a function, or None if unknown."""
    return _follow(package, path, "default", hops=0)


def exported_values(package: Package, path: str, *, hops: int = 0) -> list[Fact[str]]:
    """Returns the named exports that are surely plain data, such as `export const LIMIT = 5`, and so no plugins.

    It follows `export * from`. `hops` counts those that were followed so far.
    """
    module = package.program.module(path)
    found = []
    for statement in module.root.named_children:
        keywords = [child.type for child in statement.children]
        if statement.type != "export_statement" or "type" in keywords or "default" in keywords:
            continue  # only a named export of a value counts
        if "*" in keywords:
            specifier = text_of(statement.child_by_field_name("source"))[1:-1]  # without its quotes
            target = _imported_file(package, path, specifier)
            if target and hops < _MOST_STARS:
                found += exported_values(package, target, hops=hops + 1)
        for name in scopes.names_exported_by(statement):
            if _is_data(package, path, text_of(name), hops=0):
                found.append(Fact(text_of(name), module.span(name)))
    return found


def _is_data(package: Package, path: str, name: str, *, hops: int) -> bool:
    """Whether the name surely holds plain data, which no host could call or start as a plugin."""
    names = package.program.module(path).names
    origin = names.imports.get(name)
    if origin:
        target = _imported_file(package, path, origin.specifier)
        return bool(target and hops < _MOST_HOPS and _is_data(package, target, origin.name, hops=hops + 1))
    declaration = names.values.get(name)
    value = declaration.child_by_field_name("value") if declaration else None
    if value is None:  # a function, a class, or a name that was not found
        return False
    value = _unwrapped(value)
    as_object = _describe(value, package.span)
    # OpenCode 1 takes an object with a `server` as a plugin. A spread in the object may bring that key.
    may_have_server = as_object and ("server" in as_object.keys or not as_object.has_all_keys)
    is_built_in_object = text_of(value.child_by_field_name("constructor")) in _DATA_CLASSES  # new Set(["a"])
    return is_built_in_object or (value.type in _DATA and not may_have_server)


def _follow(package: Package, path: str, name: str, *, hops: int) -> Export | None:
    """Returns the export that a name stands for in the module at `path`, through other names and files."""
    module = package.program.module(path)
    in_bundle = _default_of_bundle(module.source) if name == "default" else None
    if in_bundle:  # a shortcut, which spares parsing the whole of a large bundle
        return in_bundle
    if hops > _MOST_HOPS:  # modules may export from each other in a circle
        return None

    origin = module.names.imports.get(name)
    if origin:
        target = _imported_file(package, path, origin.specifier)
        return _follow(package, target, origin.name, hops=hops + 1) if target else None

    declaration = module.names.values.get(name)
    value = declaration.child_by_field_name("value") if declaration else None
    if value is None:
        return _function_or_missing(module, name)
    value = _unwrapped(value)
    if value.type == "identifier":  # export default plugin
        return _follow(package, path, text_of(value), hops=hops + 1)
    return _describe(value, module.span(value))


def _imported_file(package: Package, importer: str, specifier: str) -> str | None:
    if not specifier:  # `export { plugin as default }` names no other file.
        return importer
    folder = posixpath.dirname(importer) or "."
    target = resolve_import(package, join(folder, specifier))
    return target if target and target.endswith(SUFFIXES) else None


def _function_or_missing(module: Module, name: str) -> Export | None:
    """Returns an export with no keys for a declared function or a missing default export, or None if it is neither."""
    data = module.source.data
    # `module.exports = …`, or a syntax error, may hide a default export.
    is_es_module = any(statement.type == "export_statement" for statement in module.root.named_children)
    may_be_commonjs = b"exports" in data and not is_es_module
    is_missing = name == "default" and not may_be_commonjs and not module.root.has_error
    is_function = re.search(rb"function\s+%s\b" % re.escape(name.encode()), data)  # function plugin(
    if is_missing or is_function:
        return Export(module.source.span(), keys=set(), has_all_keys=True)
    return None


def _unwrapped(node: Syntax) -> Syntax:
    """The `x` of `(x)`, `x as T`, `x satisfies T` and `Plugin.define(x)`."""
    while node.type in _WRAPPERS or text_of(node.child_by_field_name("function")).endswith(".define"):
        inside = parts(node.child_by_field_name("arguments") or node)
        if not inside:
            break
        node = inside[0]
    return node


def _default_of_bundle(source: Source) -> Export | None:
    """Returns the default export of a bundler's output, or None for any other file.

    A bundle ends with `var plugin = {…}; export { plugin as default }`, so only that end of the file is parsed.
    """
    export = _BUNDLE_EXPORT.search(source.data[-_BUNDLE_TAIL:])
    if not export:
        return None
    start = source.data.rfind(b"\nvar %s = {" % export["name"])
    if start < 0:  # the export is no plain object
        return None
    rest_of_file = syntax.parse_within_limits("typescript", source.data[start:], source.span())
    statement = parts(rest_of_file)[0]
    declarators = parts(statement)
    value = declarators[0].child_by_field_name("value") if declarators else None
    if value is None:
        return None
    return _describe(value, source.span(start + value.start_byte, start + value.end_byte))


def _describe(value: Syntax, span: Span) -> Export | None:
    """Returns an export with the keys of an object literal, or no keys for a function. None for any other value."""
    if value.type in _FUNCTIONS:
        return Export(span, keys=set(), has_all_keys=True)
    if value.type != "object":
        return None
    written_keys = []
    for member in parts(value):
        key = member.child_by_field_name("key") or member.child_by_field_name("name") or member
        written_keys.append(text_of(key))
    has_unknown_keys = any(key.startswith((".", "[")) for key in written_keys)  # `...rest` or `[name]: 1`
    keys = {key.strip("\"'") for key in written_keys}
    return Export(span, keys, has_all_keys=not has_unknown_keys)
