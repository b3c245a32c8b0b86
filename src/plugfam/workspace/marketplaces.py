"""Reads a marketplace: the file in which a repository lists its plugins for one host, such as Claude Code."""

from plugfam import hosts
from plugfam.model import Record
from plugfam.readers.by_suffix import read_data
from plugfam.readers.data import Node
from plugfam.workspace.files import is_under, join
from plugfam.workspace.package import Listing, Package, once, once_a_family


class Marketplace(Record):
    host: hosts.Host
    folder: str  # the one that its sources start from, as a path from the family's root
    file: str  # from that folder
    root: Node

    @property
    def name(self) -> str:
        return self.root["name"].text

    @property
    def plugin_names(self) -> set[str]:
        """The names of the listed plugins. Every plugin asks, so for speed this reads plain values and no nodes."""
        plugins = self.root["plugins"].value
        if not isinstance(plugins, list):
            return set()
        return {str(entry["name"]) for entry in plugins if isinstance(entry, dict) and "name" in entry}

    @property
    def entries(self) -> list["Entry"]:
        plugins = self.root["plugins"]
        if not isinstance(plugins.value, list):
            return []
        return [Entry(self, node) for node in plugins]


class Entry(Record):
    """One plugin of a marketplace. It may name the plugin's parts, as a manifest does."""

    marketplace: Marketplace
    node: Node

    @property
    def name(self) -> str:
        return self.node["name"].text

    @property
    def local_source(self) -> Node | None:
        """The path of its folder, as written. None for a plugin in another repository, or a source that is no path."""
        source = self.node["source"]
        if source["source"].text == "local":  # the long form: {"source": "local", "path": "./a"}
            source = source["path"]
        elif source["url"].text in (".", "./"):  # a Git address that means this repository
            source = source["url"]
        is_address = ":" in source.text
        return source if source.text and not is_address else None

    @property
    def written_folders(self) -> list[str]:
        """The folders that the entry's `source` may mean, the likeliest first, as paths from the family's root.

        There are two where the marketplace has a `pluginRoot`: the source as it is, and the source under that folder.
        """
        source = self.local_source
        if source is None:
            return []
        path = source.text.replace("\\", "/")
        folder = self.marketplace.folder
        plugin_root = self.marketplace.root["metadata"]["pluginRoot"].text
        if not plugin_root:
            return [join(folder, path)]
        under_root = join(folder, f"{plugin_root}/{path}")
        if path.startswith("."):  # Claude Code puts `pluginRoot` before a bare `a`, but not before `./a`
            return [join(folder, path), under_root]
        return [under_root, join(folder, path)]

    def folder(self, package: Package) -> str | None:
        """Returns the first folder that the entry's `source` may mean and that the repository has, or None.

        A host may still refuse the way in which the source is written. `package` serves only to read the disk.
        """
        for path in self.written_folders:
            is_inside = is_under(path, package.files.top) and not is_under(path, "..")
            if is_inside and package.files.is_folder(path):
                return path
        return None


def files_in(holder: Package) -> list[str]:
    """The marketplace files that a folder has."""
    return [host.marketplace for host in hosts.installed() if host.marketplace and holder.has(host.marketplace)]


@once
def read(holder: Package, file: str) -> Marketplace:
    """Reads a marketplace file in the folder `holder`, and works out which host the file is for.

    The path usually tells: .claude-plugin/marketplace.json is Claude Code's. But another host may fall back on that
    file. If every plugin listed there is only that other host's, so is the marketplace.
    """
    owner = next(host for host in hosts.installed() if host.marketplace == file)
    marketplace = Marketplace(owner, holder.path, file, holder.data(file))
    for other in hosts.installed():
        reads_it = file in other.other_marketplaces and not holder.has(other.marketplace)
        if reads_it and _lists_only_plugins_of(other, marketplace, holder):
            return marketplace.copy_with(host=other)
    return marketplace


def entries_of(package: Package) -> list[Entry]:
    """The entries that list the package, in the marketplaces of all hosts."""
    entries = []
    # Discovery noted only where each entry stands: its host, its file and its position.
    for listing in package.listings:
        host = hosts.of_kind(listing.kind)
        root = _parsed(package, join(listing.folder, listing.file))
        marketplace = Marketplace(host, listing.folder, listing.file, root)
        entries.append(Entry(marketplace, root["plugins"][listing.position]))
    return entries


def listings_again(package: Package) -> list[Listing]:
    """Finds the package anew in the marketplaces that list it, for a copy of it that reads an earlier commit's files.

    An entry may have stood elsewhere then, or nowhere, and the marketplace itself may be newer.
    """
    found = []
    for kind, folder, file in dict.fromkeys((known.kind, known.folder, known.file) for known in package.listings):
        if not package.files.is_file(join(folder, file)):
            continue
        marketplace = Marketplace(hosts.of_kind(kind), folder, file, _parsed(package, join(folder, file)))
        for position, entry in enumerate(marketplace.entries):
            if _leads_to(entry, package):
                found.append(Listing(kind, folder, file, position))
    return found


def _leads_to(entry: Entry, package: Package) -> bool:
    for path in entry.written_folders:
        if path == package.path:
            return True
        is_inside = is_under(path, package.files.top) and not is_under(path, "..")
        if is_inside and package.files.is_link(path) and package.files.link_target(path) == package.path:
            return True
    return False


@once_a_family
def _parsed(package: Package, path: str) -> Node:
    """Parses a marketplace file, once for all the plugins that it lists."""
    return read_data(package.files.read_text(path))


def _lists_only_plugins_of(other: hosts.Host, marketplace: Marketplace, holder: Package) -> bool:
    """Whether the marketplace lists plugins, and each has the manifest of `other` and none for the usual host."""
    entries = marketplace.entries
    for entry in entries:
        folder = entry.folder(holder)
        if folder is None or holder.files.is_file(join(folder, marketplace.host.manifest)):
            return False
        if not holder.files.is_file(join(folder, other.manifest)):
            return False
    return bool(entries)
