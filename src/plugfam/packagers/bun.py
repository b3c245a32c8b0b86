"""Builds packages with bun, and keeps bun.lock in step with a version bump."""

import posixpath
from collections.abc import Sequence

from plugfam.model import Edit, Refusal
from plugfam.packagers import Move
from plugfam.packagers.package_json import MANIFEST, workspace_root
from plugfam.packagers.package_json.other_managers import OtherManager
from plugfam.readers import json
from plugfam.readers.data import Node
from plugfam.workspace.package import Package

_LOCK_FILE = "bun.lock"


class Bun(OtherManager):
    name = "bun"

    def lock_edits(self, package: Package, version: str, moves: Sequence[Move]) -> list[Edit]:
        """Returns the edits to bun.lock for the package's new version, and for the siblings' new ranges on it."""
        root = workspace_root(package)
        if not root.has(_LOCK_FILE):
            if moves and root.has("bun.lockb"):
                how = "Run `bun install --save-text-lockfile`, remove bun.lockb, and commit."
                raise Refusal(f"The bump moves a range that bun.lockb repeats, and only bun can write that file. {how}")
            return []
        members = json.read(root.text(_LOCK_FILE), lenient=True)["workspaces"]
        edits = []
        locked_version = members[posixpath.relpath(package.path, root.path)]["version"]
        if locked_version.text:
            edits.append(locked_version.rewrite(version))
        for move in moves:
            # The lock file has each member under its path, and the workspace's root under "".
            member = "" if move.requirement.member == "." else move.requirement.member
            locked_range = members.at(member, *move.requirement.stated.path)
            if locked_range:
                edits.append(locked_range.rewrite(move.wanted))
        return edits

    def install_command(self, root: Package, *, frozen: bool) -> list[str]:
        return ["bun", "install", "--ignore-scripts", "--frozen-lockfile" if frozen else "--no-save"]

    def versions_command(self, root: Package, name: str) -> list[str]:
        return ["bun", "info", name, "versions", "--json"]

    def catalogs(self, root: Package) -> Node:
        manifest = root.data(MANIFEST)
        nested = manifest["workspaces"]
        return nested if nested["catalog"] or nested["catalogs"] else manifest


packager = Bun()
