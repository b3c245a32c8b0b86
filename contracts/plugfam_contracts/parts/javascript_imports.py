"""Follows the imports of a plugin's JavaScript from file to file, to find those that would fail after an install."""

import posixpath
from collections.abc import Callable, Iterator

from plugfam.packagers import node_scripts
from plugfam.readers.regex import Regex
from plugfam.readers.typescript import SUFFIXES, Module
from plugfam.rules import Fact, Package, Record, Span, is_in_clone, join, once
from plugfam.surface import imports
from plugfam.surface.imports import BUILT_IN, Import
from plugfam_contracts.parts.installed import why_not_installed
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


class _ImportLine(Record):
    imported: Import
    is_require: bool


def follow(trace: Trace, path: str, runner: str) -> None:
    """Adds to the trace each import that would fail when `runner`, such as "node", starts the script."""
    # An import inside `try` or `if` may be optional. Telling that takes a parse, so first see whether any import fails.
    if not list(_failing_imports(trace, path, runner, is_followed=lambda _line: True)):
        return
    messages = set()  # a package that is not installed is one fault, however many of its files are imported
    for line, (cause, message, hint) in _failing_imports(trace, path, runner, is_followed=_always_runs):
        specifier = line.imported.specifier
        if line.imported.is_relative or message not in messages:
            trace.add(cause, specifier.span, message, hint, subject=specifier.value)
        messages.add(message)


def _failing_imports(
    trace: Trace, path: str, runner: str, is_followed: Callable[[_ImportLine], bool]
) -> Iterator[tuple[_ImportLine, tuple[Cause, str, str]]]:
    """Yields each failing import that the script reaches, with its fault. Only those that are followed count."""
    pending = [path]
    seen = {path}
    while pending:
        importer = pending.pop()
        trace.visited.add(importer)
        for line in _import_lines_in(trace.package, importer):
            fault = _fault_of(trace, importer, line, runner)
            target = line.imported.target
            if fault and is_followed(line):
                yield line, fault
            elif not fault and target and target.endswith(SUFFIXES) and target not in seen and is_followed(line):
                seen.add(target)
                pending.append(target)


@once
def _import_lines_in(package: Package, path: str) -> list[_ImportLine]:
    """Returns all that looks like an import or a `require` in the file, found by a regex since parsing is slow.

    Some may stand in a comment or under an `if`, which `_always_runs` tells.
    """
    module = Module(package.binary(path))
    lines = []
    for match in _IMPORT.finditer(module.source.data):
        span = Span(module.source, *match.span("specifier"))
        without_query, _, _ = span.text.partition("?")  # `./a.js` of `./a.js?v=2`
        written_path = join(posixpath.dirname(path) or ".", without_query)
        is_relative = span.text.startswith(".")  # any other names an npm package, and no file of the plugin
        target = imports.file_for(package, written_path) if is_relative else None
        imported = Import(Fact(span.text, span), module, written_path, target)
        lines.append(_ImportLine(imported, is_require=match["keyword"] == b"require"))
    return lines


def _always_runs(line: _ImportLine) -> bool:
    """Whether the import runs whenever its file loads: it is in no comment, function, `try` or `if`."""
    if not imports.is_real(line.imported):
        return False
    opening_quote = line.imported.module.at(line.imported.specifier.span.start - 1)
    string = opening_quote.parent
    node = string.parent if string else None
    while node:  # climbs the syntax tree, from the import to the top of the file
        # `import("a").catch(…)` or `.then(…)` may handle a failure.
        is_caught = node.type == "member_expression" and (node.text or b"").endswith((b".catch", b".then"))
        if node.type not in _UNCONDITIONAL_NODES or is_caught:
            return False
        node = node.parent
    return True


def _fault_of(trace: Trace, importer: str, line: _ImportLine, runner: str) -> tuple[Cause, str, str] | None:
    """Returns the cause, the message and the help for an import that would fail, or None for one that works."""
    if line.is_require and runner == "node" and _has_no_require(trace.package, importer):
        return "missing-import", "An ES module has no `require`", "Use `import`, or name the file `.cjs`."
    if line.imported.is_relative:
        needs_whole_name = runner == "node" and not line.is_require  # `require`, Bun and tsx try suffixes themselves
        return _file_fault(trace, line.imported, needs_whole_name=needs_whole_name)
    if runner == "bun":  # Bun installs a missing package as it starts
        return None
    return _package_fault(trace, importer, line.imported)


def _file_fault(trace: Trace, imported: Import, *, needs_whole_name: bool) -> tuple[Cause, str, str] | None:
    """Returns the cause, the message and the help if the import of a file, such as `./a.js`, would fail."""
    name = imported.specifier.value
    if imported.target is None:  # no file fits the path, with any suffix
        # A folder may name its entry in a package.json of its own, which is not followed.
        if trace.package.has_folder(imported.path) or trace.may_be_made_after_install(imported.path):
            return None
        return "missing-import", f"There is no file for `{name}`", "Add it, or fix the path. Letter case counts."
    if needs_whole_name and imported.target != imported.path:  # `./a` for a.js
        hint = f"An ES module needs the file's whole name, which is {posixpath.basename(imported.target)}."
        return "missing-import", f"Node.js does not find `{name}`", hint
    absence = why_not_installed(trace.loader, imported.target)
    if absence and not trace.may_be_made_after_install(imported.target):
        reason, hint = absence
        return "not-installed", f"{imported.target} {reason}", hint
    return None


@once
def _has_no_require(package: Package, path: str) -> bool:
    return node_scripts.is_es_module(package, path) and b"createRequire" not in package.binary(path).data


def _package_fault(trace: Trace, importer: str, imported: Import) -> tuple[Cause, str, str] | None:
    """Returns the cause, the message and the help if an install would lack the npm package that is imported."""
    package = trace.package
    library = imported.library
    if BUILT_IN.match(imported.specifier.value) and library not in ("ws", "undici"):  # built into Bun, not Node.js
        return None
    # Node.js looks in each node_modules above the file. An install has such a folder only if Git tracks it.
    for folder in node_scripts.folders_above(importer):
        committed = join(folder, f"node_modules/{library}")
        if package.has_folder(committed) and is_in_clone(package, committed):
            return None
    imports_itself = library == node_scripts.own_name(package)
    if imports_itself or _is_installed_by_host(trace, library) or trace.plugin_has_install_step():
        return None
    hint = "Bundle it into the script."
    if trace.loader.rules.installs_with:  # the lock files from which this host installs packages
        hint = "List it in a package.json at the plugin's top, and commit a package-lock.json that agrees with that."
    return "missing-import", f"{trace.loader.host.title} does not install `{library}`", hint


def _is_installed_by_host(trace: Trace, library: str) -> bool:
    """Whether the host installs the library, which it does only from a lock file that Git has."""
    package = trace.package
    locks = [path for path in trace.loader.rules.installs_with if package.has(path) and is_in_clone(package, path)]
    return bool(locks) and node_scripts.is_installed_from(package, locks[0], library)
