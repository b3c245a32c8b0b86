"""A tag such as `v1.2.3` names no package, so its version is the repository's too."""

from collections.abc import Iterator

from plugfam.model import Edit
from plugfam.packagers import packager_of
from plugfam.readers.data import Node
from plugfam.workspace import marketplaces
from plugfam.workspace.package import Package


def edits(package: Package, old_version: str, version: str, tag: str) -> Iterator[Edit]:
    """Yields an edit to each version of the repository itself that was the same as the package's."""
    if tag not in (version, f"v{version}") or version == old_version:
        return
    for place in _places(package):
        if place.text == old_version:
            yield place.rewrite(version)


def _places(package: Package) -> Iterator[Node]:
    """The version of each marketplace itself, and that of a private package at the top which is no plugin."""
    top = Package(package.files.top, package.files, package.config)
    for path in marketplaces.files_in(top):
        marketplace = top.data(path)
        yield marketplace["version"]
        yield marketplace["metadata"]["version"]

    is_released_itself = any(member.path == top.path and member.hosts for member in package.family)
    if top.path == package.path or is_released_itself or top.changelog:
        return
    manifest = top.data_if_any(top.manifest_path)
    if manifest["private"].value is True:
        yield manifest["version"]
        yield from packager_of(top).locked_versions(top)
