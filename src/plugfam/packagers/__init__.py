"""How a package gets to its users: its workspace's members, what ships, its lock files, and its build.

A `Packager` answers these for one package manager, and is found by the entry point `plugfam.packagers`. `check` imports
this module and every packager, so each imports what only a build needs inside `build`.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Protocol

from plugfam import extensions
from plugfam.model import Edit, Record
from plugfam.readers.data import Node
from plugfam.workspace.ignore_files import is_git_ignored
from plugfam.workspace.package import Package, once

if TYPE_CHECKING:
    from plugfam.packagers.model import BuildJob, Contents

# These take what no more particular packager has claimed, so they are asked last, in this order.
_FALLBACKS = ("npm", "git-tree")


class ArtifactError(Exception):
    """The package cannot be built, or what it would ship cannot be installed."""


class Requirement(Record):
    """The range with which one member of a workspace asks for another."""

    table: str  # "dependencies" or "peerDependencies", say
    stated: Node  # in the member's manifest
    member: str  # the member's folder, from the workspace's root


class Move(Record):
    """A range that a bump changes."""

    requirement: Requirement
    wanted: str


class Packager(Protocol):
    """Paths are from the package's folder. Only `build` may run a program or write a file."""

    def packs(self, package: Package) -> bool:
        """Whether this is the package's packager."""

    def member_patterns(self, root: Package) -> list[str]:
        """The globs with which this folder names the members of its workspace, such as `packages/*`."""

    def ships(self, package: Package, path: str) -> bool:
        """Whether an install has the file, or will once it is built."""

    def is_tagged(self, package: Package, path: str, *, is_tracked: bool) -> bool:
        """Whether a release's tag has the file: what ships, and what a host that clones the tag needs besides."""

    def file_list(self, package: Package) -> Node | None:
        """Where the author lists what ships: a false node if they have not, and None if there is no such list."""

    def locked_versions(self, package: Package) -> list[Node]:
        """Where lock files repeat the package's version."""

    def requirements_on(self, package: Package) -> list[Requirement]:
        """Where its workspace's root and members ask for the package."""

    def lock_edits(self, package: Package, version: str, moves: Sequence[Move]) -> list[Edit]:
        """What a bump to this version changes in lock files, besides `locked_versions`."""

    def build(self, job: BuildJob) -> Contents:
        """Installs and builds in a scratch copy, and gives the tag's files. Raises `ArtifactError`."""


@cache
def all_packagers() -> dict[str, Packager]:
    """By name, in the order in which they are asked."""
    registered = extensions.registered(extensions.PACKAGERS)
    particular = sorted(name for name in registered if name not in _FALLBACKS)
    return {name: registered[name].load() for name in (*particular, *_FALLBACKS)}


@once
def packager_of(package: Package) -> Packager:
    """Returns the packager that the package's host names, else the first that claims it. `git-tree` claims any."""
    packagers = all_packagers()
    if package.host.packager:
        return packagers[package.host.packager]
    return next(packager for packager in packagers.values() if packager.packs(package))


def member_patterns(root: Package) -> list[str]:
    """The globs that name a workspace's members, from the first packager that finds any."""
    for packager in all_packagers().values():
        patterns = packager.member_patterns(root)
        if patterns:
            return patterns
    return []


def ships(package: Package, path: str) -> bool:
    """Whether an install of the package has the file, or will once it is built."""
    return packager_of(package).ships(package, path)


def is_tagged(package: Package, path: str, *, is_tracked: bool) -> bool:
    """Whether a release's tag has the file. `is_tracked` says that Git has it."""
    return packager_of(package).is_tagged(package, path, is_tracked=is_tracked)


def would_be_tagged(package: Package, path: str) -> bool:
    """Whether a release's tag would have the file, once all that Git does not ignore is committed."""
    return is_tagged(package, path, is_tracked=not is_git_ignored(package, path))


def brought_by(package: Package, dependencies: Sequence[str]) -> set[str]:
    """Returns the libraries that come along with these dependencies, as far as a lock file shows."""
    from plugfam.packagers.package_json import indirect

    return indirect.brought_by(package, dependencies)
