"""Reads the tools that OpenCode loads from the files in `.opencode/tool/`."""

import posixpath
from collections.abc import Iterator

from plugfam.readers import scopes
from plugfam.readers.tracing import Expression
from plugfam.readers.typescript import SUFFIXES
from plugfam.surface.tools.definitions import definition_of, describe, tracer_of
from plugfam.surface.tools.source import defined_in_code
from plugfam.surface.tools.statements import Reading, Statement
from plugfam.workspace.package import Package


def read_tool_files(package: Package, folders: list[str]) -> Reading:
    """Returns the tools of the JavaScript and TypeScript files that stand directly in one of the folders."""
    tools: list[Statement] = []
    for path in package.paths(posixpath.commonpath(folders)):
        if posixpath.dirname(path) in folders and path.endswith(SUFFIXES):
            tools += _tools_in_file(package, path)
    return Reading(tools)


def read_files_to_copy(package: Package, folders: list[str]) -> Reading:
    """Returns the tools of a folder such as tools/ that no `tool: {…}` map registers, so that an installer must.

    The installer decides whether the export `add` of math.ts becomes `math_add` or `add`. So a tool counts only under
    a name that the docs or the code give it. `defined_in_code` reports that the names are not all known.
    """
    defined = defined_in_code(package)
    if defined.statements or not defined.gaps:
        return Reading()
    tools = []
    for folder in folders:
        for tool in read_tool_files(package, [folder]).statements:
            stem, _ = posixpath.splitext(posixpath.basename(tool.span.source.path))
            names = [tool.name, tool.name.removeprefix(f"{stem}_")]
            used_names = [name for name in names if _is_used_as_name(package, name)]
            if used_names:
                tools.append(tool.copy_with(name=used_names[0]))
    return Reading(tools)


def _is_used_as_name(package: Package, name: str) -> bool:
    """Whether a doc or a source file has the name in backticks or quotes."""
    spellings = [f"{quote}{name}{quote}".encode() for quote in "`'\""]
    sources = [file.source for file in package.docs] + [module.source for module in package.program.modules]
    return any(source.has(*spellings) for source in sources)


def _tools_in_file(package: Package, path: str) -> Iterator[Statement]:
    """Yields a tool for each export that has an `execute`.

    In math.ts, the default export is the tool `math`, and the export `add` is the tool `math_add`.
    """
    tracer = tracer_of(package)  # follows a variable or an import to its value
    module = package.program.module(path)
    stem, _ = posixpath.splitext(posixpath.basename(path))
    for export, declaration in scopes.declared_in(module.root).items():
        enclosing_nodes = [declaration.owner, *scopes.ancestors(declaration.owner)]
        if not any(node.type == "export_statement" for node in enclosing_nodes):
            continue
        value = tracer.exported(module, export)
        definition = definition_of(tracer, value) if value else None  # the `{...}` of `tool({...})`
        if definition and tracer.member(definition, "execute"):
            name = stem if export == "default" else f"{stem}_{export}"
            yield describe(tracer, name, Expression(module, declaration.owner), definition)
