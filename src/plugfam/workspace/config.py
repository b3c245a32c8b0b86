"""Reads plugfam.toml: its settings, required contracts and ignores, for all packages and for each one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from plugfam.model import Finding, Refusal, Source, Span, Unreadable
from plugfam.readers.data import Node, Positions
from plugfam.readers.schema import Schema
from plugfam.workspace import settings
from plugfam.workspace.files import join
from plugfam.workspace.ignore import Ignore, IgnoreIndex
from plugfam.workspace.selectors import Named, selector_hint, selects

FILE = "plugfam.toml"

_KEYS_THAT_ARE_NO_SETTINGS = ("packages", "ignore", "require")
_KEYS_THAT_ARE_NO_PATHS = ("name", "regex")


class Config:
    def __init__(self, folder: str, source: Source | None = None) -> None:
        """`source` is the plugfam.toml in `folder`. Without that file, the config is empty and defaults apply."""
        self.folder = folder
        self.source = source
        self.root = _read(source) if source else _node_without_place({})
        self.ignores = [Ignore(node, folder, position) for position, node in enumerate(self.root["ignore"])]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A spawned worker reads the file anew, since a syntax tree cannot be pickled."""
        return Config, (self.folder, self.source)

    def ignore_for(self, finding: Finding, package: Named) -> Ignore | None:
        """The narrowest ignore that silences the finding."""
        return self._ignore_index.find(finding, package)

    def sections(self, name: str, package: Named) -> list[Node]:
        """What stands under `name` at the top of the file and in each table that selects the package."""
        return [table[name] for table in self._tables_for(package) if table[name]]

    def setting(self, section: str, key: str, package: Named) -> Node:
        """Returns the package's value of `section.key`, else the schema's default, else a node that tests as false.

        A later table of the file overrides an earlier table.
        """
        for table in reversed(self.sections(section, package)):
            if table[key]:
                return table[key]
        defaults = _node_without_place({section: settings.defaults(section)})
        return defaults[section][key]

    def files_named(self, package: Named) -> list[str]:
        """Returns the paths of all files that the package's settings may refer to. Some of them will not exist.

        Any text may be a path, and may start from the config's folder or from the package's, so both are returned.
        """
        paths: set[str] = set()
        for node in self._all_settings(package):
            path = node.text.partition("#")[0]  # src/hosts.ts#TESTED_HOSTS
            if path and node.key not in _KEYS_THAT_ARE_NO_PATHS:
                paths.add(join(self.folder, path))
                paths.add(join(package.path, path))
        return sorted(paths)

    def copied_paths(self, package: Named) -> list[str]:
        """Returns the `path` of each [[copies]] table that applies to the package.

        Such a path, like `LICENSE`, names a file that must be the same in several packages.
        """
        paths = []
        for entries in self.sections("copies", package):
            paths += [join(".", entry["path"].text) for entry in entries]
        return paths

    def check_selectors(self, packages: Sequence[Named]) -> None:
        """Refuses a selector that matches no package, since it is most likely misspelt."""
        nodes_by_selector = {table.key: table for table in self.root["packages"]}
        for ignore in self.ignores:
            node = ignore.node["package"]
            if node:
                nodes_by_selector[node.text] = node
        for selector, node in nodes_by_selector.items():
            if not any(selects(selector, package, self.folder) for package in packages):
                raise bad_config(node.key_span, f"No package matches `{selector}`", selector_hint(selector, packages))

    @cached_property
    def _ignore_index(self) -> IgnoreIndex:
        return IgnoreIndex(self.ignores)

    def _tables_for(self, package: Named) -> list[Node]:
        """The top of the file, then each [packages.SELECTOR] table that selects the package."""
        own_tables = [table for table in self.root["packages"] if selects(table.key, package, self.folder)]
        return [self.root, *own_tables]

    def _all_settings(self, package: Named) -> Iterator[Node]:
        """Each node, at any depth, of the sections that apply to the package."""
        pending: list[Node] = []
        for table in self._tables_for(package):
            pending += [section for section in table if section.key not in _KEYS_THAT_ARE_NO_SETTINGS]
        while pending:
            node = pending.pop()
            pending.extend(node)  # its children
            yield node


def bad_config(span: Span, message: str, hint: str) -> Refusal:
    """The exception that stops the run at a place in plugfam.toml."""
    return Refusal(_describe(span, message, hint))


def _read(source: Source) -> Node:
    """Parses plugfam.toml and checks it against its schema. Raises Refusal, with a line for each fault."""
    from plugfam.readers import toml

    try:
        root = toml.read(source)
        violations = list(_schema().violations(root))
    except Unreadable as error:
        raise bad_config(error.span, error.message, error.help) from None
    if violations:
        lines = [_describe(violation.span, violation.message, violation.help) for violation in violations]
        raise Refusal("\n".join(lines))
    return root


def _describe(span: Span, message: str, hint: str) -> str:
    return f"{span.source.path}:{span.line}: {message}. {hint}"


def _node_without_place(value: dict[str, Any]) -> Node:
    """Wraps a value that stands in no file, such as a default, as a node."""
    return Node(value, Positions.all_at(Source(FILE, b"").span()))


@cache
def _schema() -> Schema:
    try:
        return Schema(settings.config_schema())
    except ValueError as error:
        raise Refusal(f"The settings.json of an installed contract is no JSON Schema: {error}") from None
