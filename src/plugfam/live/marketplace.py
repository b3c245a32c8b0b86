"""Installs plugins in a host that takes them from a marketplace, which is a Git repository with a list of plugins."""

import json
import zlib
from collections.abc import Callable, Iterator, Sequence

from plugfam.live.command_host import CommandHost, Finished, Plugin
from plugfam.model import Record
from plugfam.workspace import git

_NAME_PREFIX = "plugfam"


class _Marketplace(Record):
    name: str
    sources: list[tuple[Plugin, str]]  # each plugin, with its folder


def install(
    host: CommandHost, plugins: Sequence[Plugin], *, install_one: Callable[[Plugin, str], Finished]
) -> dict[str, str]:
    """Installs the plugins, and returns the host's reason for each name that it refused.

    `install_one` is given a plugin and its `NAME@MARKET`.
    """
    refusals: dict[str, str] = {}
    for marketplace in _marketplaces(plugins):
        address = host.publish(_repository_files(marketplace, host.host.marketplace))
        added = host.manage("plugin", "marketplace", "add", address)
        is_marketplace_refused = added.status != 0
        if is_marketplace_refused and len(marketplace.sources) > 1:
            # One bad entry may be the cause, so each plugin is tried again in a marketplace of its own.
            for plugin, _folder in marketplace.sources:
                refusals |= install(host, [plugin], install_one=install_one)
            continue
        for plugin, _folder in marketplace.sources:
            finished = added if is_marketplace_refused else install_one(plugin, f"{plugin.name}@{marketplace.name}")
            if finished.status:
                refusals[plugin.name] = finished.output
    return refusals


def plugin_name(plugin_id: str) -> str:
    """Returns the `notes` of `notes@plugfam-1a2b`, or "" for a plugin that the host has from elsewhere."""
    name, _, marketplace = plugin_id.rpartition("@")
    return name if marketplace.startswith(_NAME_PREFIX) else ""


def _marketplaces(plugins: Sequence[Plugin]) -> Iterator[_Marketplace]:
    """Yields the marketplaces to install the plugins from.

    Most plugins share one. A plugin whose real marketplace lists it at `./` gets its own, in which it is at `./` again.
    """
    shared = []
    for position, plugin in enumerate(plugins):
        if plugin.is_at_marketplace_root:
            yield _Marketplace(_name_for(plugin), [(plugin, "")])
        else:
            shared.append((plugin, f"plugins/{position}/"))
    if shared:
        first_plugin, _folder = shared[0]
        yield _Marketplace(_name_for(first_plugin), shared)


def _name_for(plugin: Plugin) -> str:
    """Returns a name that no other marketplace in the home has, and that is the same in every run."""
    checksum = zlib.crc32(plugin.name.encode(errors="replace"))
    return f"{_NAME_PREFIX}-{checksum:08x}"


def _repository_files(marketplace: _Marketplace, file: str) -> dict[str, git.File]:
    """Returns the files of the marketplace's repository: each plugin's files, and the list of plugins at `file`."""
    files = {}
    entries = []
    for plugin, folder in marketplace.sources:
        for path, content in git.files_on_disk(plugin.tree).items():
            files[folder + path] = content
        entries.append({**plugin.entry, "name": plugin.name, "source": f"./{folder}"})
    plugin_list = {"name": marketplace.name, "owner": {"name": "plugfam"}, "plugins": entries}
    files[file] = git.File(git.REGULAR, json.dumps(plugin_list).encode())
    return files
