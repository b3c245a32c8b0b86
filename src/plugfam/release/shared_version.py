"""Bumps the repository's own version along with a package whose tag, such as `v1.2.3`, names no package."""

from collections.abc import Iterator

from plugfam.model import Edit
from plugfam.packagers import packager_of
from plugfam.readers.data import Node
from plugfam.workspace import marketplaces
from plugfam.workspace.package import Package
from plugfam.workspace.top_docs import changelog_at_top


def edits(package: Package, old_version: str, version: str, tag: str) -> Iterator[Edit]:
    """Yields an edit to each version of the whole repository, such as its marketplace's, that was `old_version` too."""
    # A tag such as `acme-v1.2.3` releases only that package.
    if tag not in (version, f"v{version}") or version == old_version:
        return
    for place in _places(package):
        if place.text == old_version:
            yield place.rewrite(version)


def _places(package: Package) -> Iterator[Node]:
    """Yields the places that state a version of the whole repository.

    They are in its marketplace files, and in a manifest at its root that only holds the workspace or its tools.
    """
    root = Package(package.files.top, package.files, package.config)
    for path in marketplaces.files_in(root):
        marketplace = root.data(path)
        yield marketplace["version"]
        yield marketplace["metadata"]["version"]

    # A root that is this package, a plugin, or has a changelog, gets its version from releases of its own.
    as_member = next((member for member in package.family if member.path == root.path), None)
    has_own_changelog = root.changelog and not changelog_at_top(package)
    if root.path == package.path or (as_member and as_member.hosts) or has_own_changelog:
        return
    manifest = root.data_if_any(root.manifest_path)
    is_tooling = not as_member and bool(package.listings)
    if is_tooling or manifest["private"].value is True:
        yield manifest["version"]
        yield from packager_of(root).locked_versions(root)
