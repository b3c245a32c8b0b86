"""Follows what a plugin's JavaScript imports as it starts. A file is parsed only to make sure of a fault."""

import posixpath
from typing import NamedTuple

from plugfam.packagers import node_scripts
from plugfam.readers.regex import Regex
from plugfam.readers.typescript import SUFFIXES, Module
from plugfam.rules import Fact, Package, Span, is_in_clone, join, once
from plugfam.surface import imports
from plugfam.surface.imports import BUILT_IN, Import
from plugfam_contracts.parts.installed import why_absent
from plugfam_contracts.parts.trace import Cause, Trace

RUNNERS = ("node", "bun", "tsx")

# `from "zod"`, `import "./a.js"`, `import("zod")` or `require("./a")`
_IMPORT = Regex(rb"""(?P<keyword>from|import|require)\s*+\(?\s*+["'](?P<specifier>[\w.@][^"'\s\\$]*+)["']""")
_UNCONDITIONAL_NODES = (
    "arguments",
    "await_expression",
    "call_expression",
    "export_statement",
    "expression_statement",
    "import_statement",
    "lexical_declaration",
    "member_expression",
    "parenthesized_expression",
    "program",
    "variable_declaration",
    "variable_declarator",
)


class _Step(NamedTuple):
    imported: Import
    is_require: bool


def follow(trace: Trace, path: str, runner: str) -> None:
    """Adds to the trace each import that would fail when `runner`, such as "node", starts the script."""
    pending: list[tuple[str, list[_Step]]] = [(path, [])]  # each file, with the imports that lead to it
    while pending:
        importer, route = pending.pop()
        for step in _steps_in(trace.package, importer):
            fault = _fault_of(trace, importer, step, runner)
            target = step.imported.target
            if fault and all(_always_runs(each) for each in [*route, step]):
                cause, message, hint = fault
                specifier = step.imported.specifier
                trace.add(cause, specifier.span, message, hint, subject=specifier.value)
            elif not fault and target and target.endswith(SUFFIXES) and trace.is_first_visit(target):
                pending.append((target, [*route, step]))


@once
def _steps_in(package: Package, path: str) -> list[_Step]:
    """Returns all that looks like an import or a `require` in the file. `_always_runs` makes sure of one."""
    module = Module(package.binary(path))
    steps = []
    for match in _IMPORT.finditer(module.source.data):
        span = Span(module.source, *match.span("specifier"))
        from_package = join(path, f"../{span.text.partition('?')[0]}")
        target = imports.file_for(package, from_package) if span.text.startswith(".") else None
        steps.append(_Step(Import(Fact(span.text, span), module, from_package, target), match["keyword"] == b"require"))
    return steps


def _always_runs(step: _Step) -> bool:
    """Whether it is a real import, and stands in no function, `try` or `if`."""
    if not imports.is_real(step.imported):
        return False
    string = step.imported.module.at(step.imported.specifier.span.start - 1).parent
    node = string.parent if string else None
    while node:
        is_caught = node.type == "member_expression" and (node.text or b"").endswith((b".catch", b".then"))
        if node.type not in _UNCONDITIONAL_NODES or is_caught:
            return False
        node = node.parent
    return True


def _fault_of(trace: Trace, importer: str, step: _Step, runner: str) -> tuple[Cause, str, str] | None:
    """Returns the cause, the message and the help for an import that would fail, or None for one that works."""
    imported = step.imported
    name = imported.specifier.value
    if step.is_require and runner == "node" and _has_no_require(trace.package, importer):
        return "missing-import", "An ES module has no `require`", "Use `import`, or name the file `.cjs`."
    if not imported.is_relative:
        return None if runner == "bun" else _package_fault(trace, importer, imported)
    if imported.target is None:
        if trace.package.has_folder(imported.path) or trace.may_be_built(imported.path):
            return None
        return "missing-import", f"There is no file for `{name}`", "Add it, or fix the path. Letter case counts."
    if runner == "node" and not step.is_require and imported.target != imported.path:
        hint = f"An ES module needs the file's whole name, which is {posixpath.basename(imported.target)}."
        return "missing-import", f"Node.js does not find `{name}`", hint
    absence = why_absent(trace.loader, imported.target)
    if absence and not trace.may_be_built(imported.target):
        cause, hint = absence
        return "not-installed", f"{imported.target} {cause}", hint
    return None


@once
def _has_no_require(package: Package, path: str) -> bool:
    return node_scripts.is_es_module(package, path) and b"createRequire" not in package.binary(path).data


def _package_fault(trace: Trace, importer: str, imported: Import) -> tuple[Cause, str, str] | None:
    """Does what `_fault_of` does, for the import of an npm package."""
    package = trace.package
    library = imported.library
    if BUILT_IN.match(imported.specifier.value) and library not in ("ws", "undici"):  # only Bun has those two
        return None
    for folder in node_scripts.folders_above(importer):
        committed = join(folder, f"node_modules/{library}")
        if package.has_folder(committed) and is_in_clone(package, committed):
            return None
    if library == node_scripts.own_name(package) or _is_installed_by_host(trace, library) or trace.sets_itself_up():
        return None
    hint = "Bundle it into the script."
    if trace.loader.rules.installs_with:
        hint = "List it in a package.json at the plugin's top, and commit a package-lock.json that agrees with that."
    return "missing-import", f"{trace.loader.host.title} does not install `{library}`", hint


def _is_installed_by_host(trace: Trace, library: str) -> bool:
    """Whether the host installs the library, which it does only from a lock file that Git has."""
    package = trace.package
    locks = [path for path in trace.loader.rules.installs_with if package.has(path) and is_in_clone(package, path)]
    return bool(locks) and node_scripts.is_installed_from(package, locks[0], library)
