"""Finds and parses the module that a TypeScript or JavaScript import names."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence
from typing import Protocol

from plugfam.model import Source, Unreadable
from plugfam.readers.data import Node
from plugfam.readers.regex import Regex
from plugfam.readers.typescript import SUFFIXES, Module
from plugfam.workspace.files import folder_of, join

DECLARATION_SUFFIXES = (".d.ts", ".d.mts", ".d.cts")

# The `.js` of `a.js`, and `.mjs`, `.cjs` or `.jsx`.
_JAVASCRIPT_SUFFIX = Regex(r"\.[cm]?jsx?$")


class Importable(Protocol):
    """What resolving an import needs of a `Package`."""

    name: str
    path: str

    @property
    def manifest(self) -> Node: ...
    @property
    def siblings_used(self) -> Sequence[Importable]: ...
    def has(self, path: str, /) -> bool: ...
    def text(self, path: str, /) -> Source: ...
    def parsed(self, path: str, parse: Callable[[Source], Module], /) -> Module: ...
    def note_unreadable(self, error: Unreadable, /) -> None: ...
    def data(self, path: str, /) -> Node: ...
    def relative(self, source: Source, /) -> str: ...


def resolve_import(package: Importable, path: str, *, is_for_types: bool = False) -> str | None:
    """The file that `path`, from the package's folder, means in an import.

    As in Bun, which OpenCode runs on, the suffix or a folder's `index` may be left out, and `a.js` may mean `a.ts`.
    For types, a declaration file comes before the code that it describes.
    """
    if not is_for_types and package.has(path):
        return path
    suffixes = (*DECLARATION_SUFFIXES, *SUFFIXES) if is_for_types else (*SUFFIXES, ".json")
    stem = _JAVASCRIPT_SUFFIX.sub("", path)
    candidates = [stem + suffix for suffix in suffixes]
    candidates.append(path)
    candidates += [join(path, f"index{suffix}") for suffix in suffixes]
    return next(filter(package.has, candidates), None)


class ModuleLoader:
    """Parses each module once. Paths are from the package's folder."""

    def __init__(self, package: Importable) -> None:
        self._package = package
        self._modules: dict[str, Module] = {}
        self._resolved: dict[tuple[Module, str], Module | Node | None] = {}

    def load(self, path: str) -> Module:
        if path not in self._modules:
            self._modules[path] = self._read(path)
        return self._modules[path]

    def _read(self, path: str) -> Module:
        """A file with some bytes that are not UTF-8 gives a finding. The host runs it, so its code is still read."""
        try:
            return self._package.parsed(path, Module)
        except Unreadable as error:
            source = error.span.source
            if error.span.is_whole_file:  # it is missing, too large or in UTF-16
                raise
            self._package.note_unreadable(error)
        readable = Source(source.path, source.raw)
        # Each stray byte becomes one `?`, so that no offset moves.
        readable.data = source.data.decode(errors="surrogateescape").encode(errors="replace")
        return Module(readable)

    def resolve(self, importer: Module, specifier: str) -> Module | Node | None:
        """The module or JSON file that `import … from specifier` gets. None for one outside the workspace."""
        if (importer, specifier) not in self._resolved:
            self._resolved[importer, specifier] = self._find(importer, specifier)
        return self._resolved[importer, specifier]

    def _find(self, importer: Module, specifier: str) -> Module | Node | None:
        """Returns the module or JSON file that `importer` gets by importing `specifier`, or None."""
        package = self._package
        if specifier.startswith("."):
            target: str | None = join(folder_of(package.relative(importer.source)), specifier)
        else:
            target = self._path_in_sibling(specifier)
        if target is None:  # a dependency from outside the workspace
            return None
        path = resolve_import(package, target)
        if path is None:
            return None
        if path.endswith(".json"):
            return package.data(path)
        return self.load(path) if path.endswith(SUFFIXES) else None  # None for a style sheet and the like

    def _path_in_sibling(self, specifier: str) -> str | None:
        """Where `@acme/kit` or `@acme/kit/errors` leads, if that is a package of the workspace."""
        for sibling in self._package.siblings_used:
            if f"{specifier}/".startswith(f"{sibling.name}/"):
                subpath = "." + specifier.removeprefix(sibling.name)
                entry = _exported_file(sibling.manifest, subpath)
                if not sibling.has(entry):  # it is not built, so read the source that it is built from
                    entry = f"src/{subpath}"
                return posixpath.relpath(join(sibling.path, entry), self._package.path)
        return None


def _exported_file(manifest: Node, subpath: str) -> str:
    """The file that package.json gives for `.` or `./errors`; empty if it gives none."""
    target = manifest["exports"][subpath]
    if not target and subpath == ".":
        target = manifest["exports"] or manifest["main"]
    while target.mapping:  # conditions such as {"import": "./a.js"}, which may be nested
        target = target["import"] or target["default"]
    return target.text
