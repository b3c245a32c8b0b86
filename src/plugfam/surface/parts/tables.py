"""Finds a plugin's tables: the JSON objects that hold its hooks by event, or its MCP servers by name."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from plugfam.model import Record
from plugfam.readers.data import Node
from plugfam.surface.parts.loaders import Loader, one_or_many
from plugfam.workspace.package import Package, once

if TYPE_CHECKING:
    from plugfam.hosts.part_rules import TableRules

KINDS = ("hooks", "servers")


class Table(Record):
    """One JSON object with hooks by event, or servers by name."""

    items: Node  # events or servers by name; a false node where the wrapper is missing
    path: str  # of its file
    own_file: Node | None = None  # all of its JSON file; None if it stands in a manifest or a marketplace


class Skipped(Record):
    """A value in a manifest or a marketplace that the host does not take."""

    value: Node
    why: str  # follows the host's name: "takes no list here"


class Found(Record):
    """The tables of hooks or servers that one host finds in a plugin, and the values that it passes over."""

    tables: list[Table]
    skipped: list[Skipped]
    replaced_by: Node | None  # the value that stands in for the default file


@once
def find(package: Package, loader: Loader, kind: str) -> Found:
    """Returns the tables of "hooks" or "servers" in the default file, the manifest and the marketplace entries."""
    rules: TableRules = getattr(loader.rules, kind)
    key_path = rules.manifest_key or [rules.wrapper]  # usually just "hooks" or "mcpServers"
    stated = loader.manifest.at(*key_path)
    # Each result is the path of a file, a table that is written inline, or a value that the host skips.
    results = list(_in_manifest(loader, rules, stated))
    replaced_by = None
    has_valid_value = any(not isinstance(result, Skipped) for result in results)
    if rules.manifest == "replaces" and has_valid_value:  # then the host does not read its default file
        replaced_by = stated
    elif rules.file:
        results.insert(0, rules.file)
    for entry in loader.entries:
        results += _in_entry(loader, rules, entry[rules.wrapper])

    paths = dict.fromkeys(result for result in results if isinstance(result, str))
    tables = [_in_file(package, rules, path) for path in paths if package.has(path)]
    tables += [result for result in results if isinstance(result, Table)]
    skipped = [result for result in results if isinstance(result, Skipped)]
    return Found(tables, skipped, replaced_by)


def servers(loader: Loader) -> list[tuple[Table, Node]]:
    """Returns each server with its table. Of two with one name the later counts, so a manifest overrides .mcp.json."""
    by_name = {}
    for table in find(loader.package, loader, "servers").tables:
        for name in table.items.mapping:
            if not name.startswith(("$", "_")):  # `$schema` or `_comment`
                by_name[name] = (table, table.items[name])
    return list(by_name.values())


def hook_handlers(loader: Loader) -> Iterator[tuple[Table, Node, Node]]:
    """Yields the table, the event and the handler, `{"command": …}`, of each hook on an event that the host has."""
    hook_facts = loader.host.hook_facts
    for table in find(loader.package, loader, "hooks").tables:
        for event in table.items:
            if hook_facts and event.key in hook_facts.events:
                for handler in handlers_of(event):
                    yield table, event, handler


def handlers_of(event: Node) -> Iterator[Node]:
    """Yields the handlers of one event. Some hosts nest them in groups with a `hooks` list, and some do not."""
    for group in event:
        yield from group["hooks"] or [group]


def _in_file(package: Package, rules: TableRules, path: str) -> Table:
    document = package.data(path)
    is_wrapped = rules.file_needs_wrapper or document[rules.wrapper]
    return Table(document[rules.wrapper] if is_wrapped else document, path, document)


def _in_manifest(loader: Loader, rules: TableRules, stated: Node) -> Iterator[str | Table | Skipped]:
    """Yields, for each value in the manifest, the path of a file, an inline table, or why the host skips it."""
    if not stated or stated.value is None:
        return
    if rules.manifest == "ignored":
        yield Skipped(stated, f"does not read `{stated.key}` here")
    elif isinstance(stated.value, list) and not rules.takes_list:
        yield Skipped(stated, "takes no list here")
    else:
        for value in one_or_many(stated):
            yield _from_value(loader, rules, value)


def _in_entry(loader: Loader, rules: TableRules, stated: Node) -> Iterator[str | Table | Skipped]:
    """Yields, for each value in a marketplace entry, the path of a file, an inline table, or why the host skips it.

    `stated` is the entry's `hooks` or `mcpServers`. `rules.entry` says which of these values the host takes.
    """
    if rules.entry == "ignored":
        return
    for value in one_or_many(stated):
        if rules.entry == "inline" and value.text:
            yield Skipped(value, "takes no path here")
        elif rules.entry == "without-manifest" and loader.manifest:
            yield Skipped(value, f"reads `{stated.key}` here only for a plugin with no manifest")
        else:
            yield _from_value(loader, rules, value)


def _from_value(loader: Loader, rules: TableRules, value: Node) -> str | Table | Skipped:
    """Returns the path or the inline table that one value gives, or why the host skips it."""
    if not isinstance(value.value, dict):
        if not rules.takes_path:
            return Skipped(value, "takes no path here")
        return loader.path_in(value) or Skipped(value, "takes only a path that starts with `./` and has no `..`")
    # Hosts differ on whether an inline table repeats its key, as in `"hooks": {"hooks": {…}}`.
    inner = value[rules.wrapper]
    if inner and rules.inline_wrapper == "refused":
        return Skipped(value, f"takes no second `{rules.wrapper}` inside this one")
    if value.value and not inner and rules.inline_wrapper == "required":  # an empty `{}` loses nothing
        return Skipped(value, f"needs a second `{rules.wrapper}` inside this one")
    return Table(inner or value, _file_of(loader, value))


def _file_of(loader: Loader, value: Node) -> str:
    if value.path[0] != "plugins":  # it stands in no marketplace, and asking for its place would cost a parse
        return loader.manifest_path
    return loader.package.relative(value.span.source)
