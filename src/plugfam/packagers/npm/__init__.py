"""Builds packages with npm, and keeps package-lock.json in step with a version bump."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from plugfam.model import Edit, Source
from plugfam.packagers import Move
from plugfam.packagers.package_json import PackageJsonPackager, workspace_root, workspaces
from plugfam.readers import json
from plugfam.readers.data import Node
from plugfam.workspace.package import Package

if TYPE_CHECKING:
    from plugfam.packagers.model import BuildJob

LOCK_FILES = workspaces.LOCK_FILES["npm"]
_ROOT_KEY = ""  # Under `packages`, a lock file has each member by its path, and its own folder by this.


class Npm(PackageJsonPackager):
    name = "npm"

    def locked_versions(self, package: Package) -> list[Node]:
        """Returns the places where a lock file repeats the package's version: in its own, and in its workspace's."""
        places = []
        for name in LOCK_FILES:
            if package.has(name):
                own_lock = package.data(name)
                places += [own_lock["version"], own_lock["packages"][_ROOT_KEY]["version"]]
            places += _version_in_workspace_lock(package, name)
        return [place for place in places if place.text]

    def lock_edits(self, package: Package, version: str, moves: Sequence[Move]) -> list[Edit]:
        """Returns the edits that give the lock file the siblings' new ranges, which are in `moves`."""
        root = workspace_root(package)
        edits = []
        for move in moves:
            key = _ROOT_KEY if move.requirement.member == "." else move.requirement.member
            places = [root.data_if_any(name).at("packages", key, *move.requirement.stated.path) for name in LOCK_FILES]
            edits += [place.rewrite(move.wanted) for place in places if place]
        return edits

    def is_published(self, package: Package, name: str, spec: str) -> bool:
        from plugfam.packagers.npm import command

        try:
            matching_versions = command.run("view", f"{name}@{spec}", "version", cwd=package.folder)
        except command.NpmError as error:
            if "E404" in str(error):
                return False
            raise
        return bool(matching_versions.strip())

    def run_scripts(self, job: BuildJob, scripts: list[str]) -> None:
        from plugfam.packagers.npm.install import install_and_run

        install_and_run(job, scripts)


packager = Npm()


def _version_in_workspace_lock(member: Package, name: str) -> list[Node]:
    """Returns the place of the member's version in the workspace's lock file `name`, or [] if there is no such file."""
    if member.workspace == member.path:  # It is in no workspace, or is the root itself.
        return []
    path = f"{posixpath.relpath(member.workspace, member.path)}/{name}"
    if not member.has(path):
        return []
    source = member.binary(path)
    lock = _read_shared_lock(source.path, source.raw)
    key = posixpath.relpath(member.path, member.workspace)
    return [lock["packages"][key]["version"]]


@lru_cache(maxsize=len(LOCK_FILES))
def _read_shared_lock(path: str, raw: bytes) -> Node:
    """Parsed once for the whole workspace, not once a member."""
    return json.read(Source(path, raw))
