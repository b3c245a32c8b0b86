"""Finds and updates the entries of this repository's marketplaces that install a plugin from Git or npm."""

from collections.abc import Iterator

from plugfam.model import Edit
from plugfam.readers.regex import Regex
from plugfam.surface import version as package_version
from plugfam.workspace import marketplaces
from plugfam.workspace.marketplaces import Entry
from plugfam.workspace.package import Package

_SOURCE_WITH_ADDRESS = Regex(rb'"ref"|"source"\s*:\s*"(?:npm|github|url|git-subdir)"')


def edits(package: Package, old_version: str, version: str, tag: str) -> Iterator[Edit]:
    """Yields the edits that move each entry to the new tag. One pinned to an older release or a commit stays."""
    for entry in _entries_by_address(package):
        source = entry.node["source"]
        listed_version = entry.node["version"]
        if _is_pinned_to(entry, package, old_version) and not source["sha"]:
            yield source["ref"].rewrite(tag)
            if listed_version.text:
                yield listed_version.rewrite(version)
        elif listed_version.text == old_version and _follows_newest(entry, package):
            yield listed_version.rewrite(version)


def pinned(package: Package, version: str) -> list[Entry]:
    """Returns the entries that install this version of the package by the `ref` of its tag."""
    return [entry for entry in _entries_by_address(package) if _is_pinned_to(entry, package, version)]


def _entries_by_address(package: Package) -> list[Entry]:
    """Returns the entries with one of the package's names, in the marketplaces that have a Git or an npm source."""
    names = [package.name, *(package.data_if_any(host.manifest)["name"].text for host in package.hosts)]
    # A marketplace file is in the package's folder or at the repository's root, which may be the same folder.
    folders = dict.fromkeys((package.path, package.files.top))
    found = []
    for folder in folders:
        holder = Package(folder, package.files, package.config)
        for file in marketplaces.files_in(holder):
            # Most have only paths, and a large one is slow to parse for each plugin.
            if _SOURCE_WITH_ADDRESS.search(holder.text(file).data):
                found += [entry for entry in marketplaces.read(holder, file).entries if entry.name in names]
    return found


def _follows_newest(entry: Entry, package: Package) -> bool:
    """Whether the entry installs this package from npm or from this repository, and pins no version."""
    source = entry.node["source"]
    if source["version"] or source["ref"] or source["sha"]:
        return False
    own_repository = _own_repository(package)
    is_this_repository = bool(own_repository) and own_repository == _repository_of(entry)
    return is_this_repository or source["package"].text == package.name


def _is_pinned_to(entry: Entry, package: Package, version: str) -> bool:
    """Whether the marketplace entry installs this package from the tag of this version."""
    ref = entry.node["source"]["ref"].text
    # `acme-v1.2.3` has the version 1.2.3, and `acme-v11.2.3` does not.
    has_version = ref.endswith(version) and not ref.removesuffix(version)[-1:].isdigit()
    if not has_version:
        return False
    # A plugin of the same name in another repository is not this one. If either address is unknown, the name decides.
    own_repository = _own_repository(package)
    entry_repository = _repository_of(entry)
    return not own_repository or not entry_repository or own_repository == entry_repository


def _own_repository(package: Package) -> str:
    """Returns the `owner/name` that the package or the repository's top states, in lower case, or ""."""
    top = Package(package.files.top, package.files, package.config)
    repository = package_version.repository(package) or package_version.repository(top)
    return repository.path.lower() if repository else ""


def _repository_of(entry: Entry) -> str:
    source = entry.node["source"]
    repository = package_version.parse_repository(source["repo"].text or source["url"].text)
    return repository.path.lower() if repository else ""
