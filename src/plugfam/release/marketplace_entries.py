"""Finds and updates the entries of this repository's marketplaces that install a plugin from one of its tags."""

from collections.abc import Iterator

from plugfam.model import Edit
from plugfam.surface import version as package_version
from plugfam.workspace import marketplaces
from plugfam.workspace.marketplaces import Entry
from plugfam.workspace.package import Package


def edits(package: Package, old_version: str, version: str, tag: str) -> Iterator[Edit]:
    """Yields the edits that move each entry to the new tag. One pinned to an older release or a commit stays."""
    for entry in pinned(package, old_version):
        if entry.node["source"]["sha"]:
            continue
        yield entry.node["source"]["ref"].rewrite(tag)
        if entry.node["version"].text:
            yield entry.node["version"].rewrite(version)


def pinned(package: Package, version: str) -> list[Entry]:
    """Returns the entries that install this version of the package by the `ref` of its tag."""
    # A marketplace file is in the package's folder or at the repository's root, which may be the same folder.
    folders = dict.fromkeys((package.path, package.files.top))
    found = []
    for folder in folders:
        holder = Package(folder, package.files, package.config)
        for file in marketplaces.files_in(holder):
            if not holder.text(file).has(b'"ref"'):  # Most have none, and a large one is slow to parse for each plugin.
                continue
            entries = marketplaces.read(holder, file).entries
            found += [entry for entry in entries if _is_pinned_to(entry, package, version)]
    return found


def _is_pinned_to(entry: Entry, package: Package, version: str) -> bool:
    """Whether the marketplace entry installs this package from the tag of this version."""
    source = entry.node["source"]
    ref = source["ref"].text
    # `acme-v1.2.3` has the version 1.2.3, and `acme-v11.2.3` does not.
    has_version = ref.endswith(version) and not ref.removesuffix(version)[-1:].isdigit()
    names = [package.name, *(package.data_if_any(host.manifest)["name"].text for host in package.hosts)]
    if not has_version or entry.name not in names:
        return False
    # A plugin of the same name in another repository is not this one. If either address is unknown, the name decides.
    top = Package(package.files.top, package.files, package.config)
    own_repository = package_version.repository(package) or package_version.repository(top)
    entry_repository = package_version.parse_repository(source["repo"].text or source["url"].text)
    return not own_repository or not entry_repository or own_repository.path.lower() == entry_repository.path.lower()
