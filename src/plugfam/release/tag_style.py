"""Decides a tag's name and what the tag holds: as configured, else as the package's earlier tags do."""

from pathlib import Path

from plugfam import versions
from plugfam.release import history
from plugfam.release.checkout import Checkout
from plugfam.surface import listings
from plugfam.surface import version as package_version
from plugfam.workspace.package import Package

PACKAGE = "package"  # a side commit with the built package at its root
REPOSITORY = "repository"  # an ordinary tag on the bump commit


def tag_of(checkout: Checkout, package: Package, version: str) -> str:
    """Returns the name of the version's tag, such as `acme-v1.2.3` or `@me/acme@1.2.3`."""
    return _prefix(checkout, package, version) + version


def tree_of(checkout: Checkout, package: Package, version: str) -> str:
    """Returns what the version's tag holds: just the built `PACKAGE`, or the whole `REPOSITORY`.

    Without a setting, it follows the previous tag. The version's own tag is not looked at, so that the answer stays the
    same once that tag exists.
    """
    configured = package.setting("release", "tree").text
    if configured:
        return configured
    prefix = _prefix(checkout, package, version)
    released = _released_up_to(checkout, package, version)
    earlier = [other for tag, other in released.items() if tag == prefix + other and other != version]
    if not earlier:
        # A marketplace finds a plugin by its path in the repository, so a plugin that one lists needs all of that.
        return REPOSITORY if package.listings else PACKAGE

    newest = max(earlier, key=versions.precedence)
    commit = history.commit_of(checkout, prefix + newest)
    if checkout.is_built_package_commit(commit):
        return PACKAGE
    # The commit has the manifest in the package's usual folder.
    if history.version_at(checkout, package, commit):
        return REPOSITORY
    # Another tool may have split the package off, as `git subtree split` does.
    has_package_at_root = history.version_at(checkout, package, commit, at_root=True) == newest
    return PACKAGE if has_package_at_root else REPOSITORY


def _prefix(checkout: Checkout, package: Package, version: str) -> str:
    """Returns what precedes the version in the tag: as configured, else as in the newest tag, else the default."""
    default = package_version.tag_prefix(package)
    if package.setting("release", "tag").text:
        return default
    folder = checkout.path_in_repo(package)
    released = _released_up_to(checkout, package, version)
    if folder != Path() and any(map(history.is_bare, released)) and not history.owns_bare_tags(checkout, package):
        # Tags such as `v1.2.3` stood for several packages. plugfam tags each by itself, so it cannot continue those.
        released = {tag: other for tag, other in released.items() if not history.is_bare(tag)}
    if released:
        newest = max(released.values(), key=versions.precedence)
        prefixes = [tag.removesuffix(newest) for tag in released if released[tag] == newest]
        # The newest version may have several tags. Any will do, but the default form is preferred.
        return default if default in prefixes else prefixes[0]

    entries = listings.own_entries(package)
    # Claude Code names the tags of a marketplace's plugins `NAME--v1.2.3`, after the plugin's entry there.
    if entries and folder != Path():
        return f"{entries[0].name or package.name}--v"
    return default


def _released_up_to(checkout: Checkout, package: Package, version: str) -> dict[str, str]:
    released = history.releases(checkout, package)
    limit = versions.precedence(version)
    return {tag: other for tag, other in released.items() if versions.precedence(other) <= limit}
