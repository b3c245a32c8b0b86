"""Lists a plugin's skills, commands, agents, hooks or servers, merged over all the hosts that load the plugin."""

from collections.abc import Iterator

from plugfam.model import Span, Unreadable
from plugfam.surface.model import FileItem, Gap, Part, Place
from plugfam.surface.parts import files, tables
from plugfam.surface.parts.loaders import Loader, loaders
from plugfam.workspace.package import Package


def read_part(package: Package, kind: str) -> Part[FileItem]:
    """Returns the plugin's items of one kind, such as "skills". Each name comes once, with every place that has it.

    A file that cannot be read becomes a gap, which says that the list may be incomplete.
    """
    items: dict[str, FileItem] = {}
    gaps = []
    for loader in loaders(package):
        try:
            for name, path, span in _found_by(loader, kind):
                item = items.get(name, FileItem(name, [], path))
                items[name] = item.copy_with(places=[*item.places, Place(loader.host.kind, span)])
        except Unreadable as error:
            gaps.append(Gap(error.span, error.message))
    return Part(list(items.values()), gaps)


def _found_by(loader: Loader, kind: str) -> Iterator[tuple[str, str, Span]]:
    """Yields the name, file and place of each item of that kind that one host finds. A hook is named by its event."""
    if kind == "hooks":
        for table, event, handler in tables.hook_handlers(loader):
            yield event.key, table.path, handler.span
    elif kind == "servers":
        for table, server in tables.servers(loader):
            yield server.key, table.path, server.key_span
    elif kind in files.kinds_of(loader):  # not every host loads commands and agents
        yield from _files_found_by(loader, kind)


def _files_found_by(loader: Loader, kind: str) -> Iterator[tuple[str, str, Span]]:
    """Yields the name, path and place of each of the "skills", "commands" or "agents" that one host finds."""
    package = loader.package
    rules = files.kinds_of(loader)[kind]
    for file in files.find(package, loader, kind).files:
        try:
            fields = files.fields_of(package, rules, file.path) or {}
        except Unreadable:
            fields = {}  # the author still means to offer it, and `parts/front-matter` says what is wrong
        yield files.name_of(package, rules, file, fields), file.path, package.binary(file.path).span()
