"""Reads a package's TypeScript and JavaScript as a whole: which files are source, and what their constants hold."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Protocol

from plugfam import hosts
from plugfam.model import Fact, Source, Unreadable
from plugfam.readers.constants import Constant, Evaluator
from plugfam.readers.data import Node
from plugfam.readers.regex import Regex
from plugfam.readers.typescript import SUFFIXES, Module
from plugfam.workspace.files import BUILD_FOLDERS, Files
from plugfam.workspace.imports import Importable, ModuleLoader

# `types.d.ts`, `a.test.ts`, `vite.config.js`, and all that is under `tests/` or `src/__mocks__/`.
_NOT_SOURCE = Regex(r"\.(d|test|spec|config|min)\.\w+$|(^|/)(tests?|__tests__|__mocks__|fixtures)/")
_IMPORT_FROM_SRC = Regex(rb"""from\s+["']\./src[/"']""")  # `from "./src/state"`
_NOT_SOURCE_FOLDERS = {*BUILD_FOLDERS, "coverage", "docs", "examples", "node_modules", "scripts", "skills", "packages"}


class ProgramFiles(Importable, Protocol):
    """What a program needs of a `Package`."""

    files: Files

    @property
    def program(self) -> Program: ...
    @property
    def siblings_used(self) -> Sequence[ProgramFiles]: ...
    def has_folder(self, path: str, /) -> bool: ...
    def binary(self, path: str, /) -> Source: ...
    def paths(self, folder: str, /) -> list[str]: ...


class Program:
    def __init__(self, package: ProgramFiles) -> None:
        self._package = package
        self.loader = ModuleLoader(package)
        # Not a method of this object: that would make a cycle, which keeps every source in memory after its check.
        self.evaluator = Evaluator(partial(_resolve_or_note, package, self.loader))

    @cached_property
    def modules(self) -> list[Module]:
        """What is in and beside src/ or, with none there, anywhere but in build output and the like. Never tests."""
        in_src = self._package.paths("src") if self._package.has_folder("src") else []
        if any(_is_source(path) for path in in_src):  # src/ may hold only a program in another language
            paths = [*in_src, *self._paths_beside_src()]
        else:
            paths = self._paths_without_src()
        return [self.module(path) for path in paths if _is_source(path)]

    @cached_property
    def with_siblings(self) -> list[Module]:
        """Its own modules, then those of the workspace packages that it bundles."""
        modules = list(self.modules)
        for sibling in self._package.siblings_used:
            modules += sibling.program.modules
        return modules

    def module(self, path: str) -> Module:
        return self.loader.load(path)

    def constants(self, pattern: str) -> Iterator[Constant]:
        """Yields the top-level constants, enums and types whose name starts with a capital and matches the regex."""
        # The index has a line for each name, such as `TESTED_HOSTS 3` for a name in `modules[3]`.
        line = rf"\n(?P<constant_name>{pattern}) (?P<module_number>\d+)"
        for match in re.finditer(line, self._name_index):
            module = self.modules[int(match["module_number"])]
            constant = self.constant(module, match["constant_name"])
            if constant:  # the index is made without parsing, so a name in it may be no top-level constant
                yield constant

    def constants_ending_in(self, endings: tuple[str, ...]) -> Iterator[Constant]:
        """Like `constants`, for the names that have one of these endings. A regex would try them at every letter."""
        for module in self.modules:
            for name in module.likely_names:
                constant = self.constant(module, name) if name.endswith(endings) else None
                if constant:
                    yield constant

    def constant(self, module: Module, name: str) -> Constant | None:
        """Returns the constant of that name or, failing that, the literal type of that name."""
        is_only_a_type = module.likely_names.get(name)
        value = None if is_only_a_type else self.evaluator.constant(module, name)
        return value or self.evaluator.constant(module, name, is_type=True)

    def named(self, setting: Node) -> Constant:
        """The constant that a setting points at, as `path#NAME`."""
        path, _, name = setting.text.partition("#")
        if not self._package.has(path):
            raise Unreadable(setting.span, f"{self._package.name} has no {path}", "Give the path from the package.")
        constant = self.constant(self.module(path), name)
        if not constant:
            message = f"{self._package.name} has no `{name}` in {path}"
            raise Unreadable(setting.span, message, "Point this at a top-level constant or type, as `path#NAME`.")
        return constant

    def mentions(self, pattern: bytes, *, with_text: bytes = b"") -> Iterator[Fact[str]]:
        """Each match outside comments, in its own source and in that of the siblings that it bundles."""
        for module in self.with_siblings:
            yield from module.mentions(pattern, with_text=with_text)

    @cached_property
    def _name_index(self) -> str:
        """A text with a line for each name, like `CODES 3` for a name in `modules[3]`. One search then covers all."""
        lines = []
        for number, module in enumerate(self.modules):
            lines += [f"\n{name} {number}" for name in module.likely_names]
        return "".join(lines)

    def _paths_beside_src(self) -> Iterator[str]:
        """Yields each file at the top that imports from src/, as an entry such as plugin.ts does."""
        package = self._package
        for name in filter(_is_source, package.files.names(package.path)):
            with suppress(Unreadable):  # a folder, say. Nothing shows that it is source.
                if _IMPORT_FROM_SRC.search(package.binary(name).data):
                    yield name

    def _paths_without_src(self) -> list[str]:
        """Returns the files that may be source in a package with no src/: all but build output, docs and the like."""
        package = self._package
        paths = []
        for name in package.files.names(package.path):
            is_hidden = name.startswith(".") and name not in hosts.project_folders()  # .opencode has plugins
            if is_hidden or name in _NOT_SOURCE_FOLDERS:
                continue
            paths += package.paths(name) if package.has_folder(name) else [name]
        return paths


def _is_source(path: str) -> bool:
    return path.endswith(SUFFIXES) and not _NOT_SOURCE.search(path)


def _resolve_or_note(
    package: ProgramFiles, loader: ModuleLoader, importer: Module, specifier: str
) -> Module | Node | None:
    """Returns what an import gets. A file that cannot be read gives a finding, and its values are unknown."""
    try:
        return loader.resolve(importer, specifier)
    except Unreadable as error:
        package.note_unreadable(error)
        return None
