"""The marketplaces in a folder, and the manifests and entries that describe a plugin to each of its hosts."""

from collections.abc import Iterator
from contextlib import suppress

from plugfam.hosts import Host
from plugfam.hosts.manifest_rules import ManifestRules
from plugfam.model import Record, Unreadable
from plugfam.readers.data import Node
from plugfam.workspace import marketplaces
from plugfam.workspace.marketplaces import Entry, Marketplace, entries_of, files_in
from plugfam.workspace.package import Package, once

__all__ = [
    "Entry",
    "Manifest",
    "ManifestRules",
    "Marketplace",
    "entries_of",
    "files_in",
    "manifests",
    "own_marketplaces",
]


class Manifest(Record):
    host: Host
    rules: ManifestRules
    root: Node  # a false node where the plugin has none that this host reads
    path: str


def own_marketplaces(package: Package) -> Iterator[tuple[Marketplace, ManifestRules]]:
    """Yields each marketplace file in the package's own folder, with its host's rules, if that host has any."""
    for file in files_in(package):
        marketplace = marketplaces.read(package, file)
        rules = marketplace.host.manifest_rules()
        if rules:
            yield marketplace, rules


@once
def manifests(package: Package) -> list[Manifest]:
    """Returns the manifest that each of the package's hosts reads: the first of that host's files that exists."""
    found = []
    for host in package.hosts:
        rules = host.manifest_rules()
        if rules:
            path = next(filter(package.has, [host.manifest, *rules.other_manifests]), host.manifest)
            found.append(Manifest(host, rules, package.data_if_any(path), path))
    return found


def own_entries(package: Package) -> list[Entry]:
    """Returns the marketplace entries that stand for the whole plugin.

    A marketplace may list one folder several times, to offer parts of it under other names. Of those entries, only the
    one with the plugin's own name counts.
    """
    entries = entries_of(package)
    if len(entries) < 2:  # the usual case, which spares reading the manifests
        return entries
    plugin_names = {package.name}
    with suppress(Unreadable):
        plugin_names.update(manifest.root["name"].text for manifest in manifests(package))
    own = []
    for entry in entries:
        in_same_marketplace = [other for other in entries if other.marketplace == entry.marketplace]
        if len(in_same_marketplace) == 1 or entry.name in plugin_names:
            own.append(entry)
    return own
