"""Builds packages with pnpm, and keeps pnpm-lock.yaml in step with a version bump."""

import os
from collections.abc import Collection, Mapping, Sequence

from plugfam.model import Edit
from plugfam.packagers import Move, Requirement
from plugfam.packagers.package_json import workspace_root
from plugfam.packagers.package_json.other_managers import LockPart, OtherManager
from plugfam.readers.data import Node
from plugfam.readers.regex import Regex
from plugfam.workspace.package import Package

_LOCK_FILE = "pnpm-lock.yaml"
_IMPORTERS = Regex(rb"(?m)^importers:.*\n(?:[ \r\n].*\n?)*")  # `importers:`, and the indented lines below it
_WORKSPACE_LICENCE = Regex(r"LICEN[SC]E(\..*)?")  # `LICENSE`, `LICENCE.md`
_ANY_LICENCE = Regex(r"(?i)licen[sc]e")  # `license.txt`, and for pnpm even `dist/licenses.js`


class Pnpm(OtherManager):
    name = "pnpm"
    overridable = ("bin", "browser", "exports", "imports", "main", "module", "type", "types", "typings")

    def requirements_on(self, package: Package) -> list[Requirement]:
        """Returns only the requirements that link to the sibling. pnpm takes any other range from the registry."""
        requirements = super().requirements_on(package)
        importers = _importers(package) if requirements else None
        if not importers:
            return requirements
        linked = []
        for requirement in requirements:
            installed = _locked(importers, requirement)["version"].text
            if not installed or installed.startswith(("link:", "file:")):
                linked.append(requirement)
        return linked

    def lock_edits(self, package: Package, version: str, moves: Sequence[Move]) -> list[Edit]:
        """Returns the edits that give the lock file the siblings' new ranges, which it calls `specifier`."""
        importers = _importers(package) if moves else None
        if not importers:
            return []
        edits = []
        for move in moves:
            specifier = _locked(importers, move.requirement)["specifier"]
            if specifier:
                edits.append(importers.move(specifier, move))
        return edits

    def files_from_workspace(self, package: Package, own_paths: Collection[str]) -> dict[str, bytes]:
        """Returns the workspace's licence files, which `pnpm pack` adds to a member that has none of its own."""
        if package.workspace == package.path or any(_ANY_LICENCE.search(path) for path in own_paths):
            return {}
        root = workspace_root(package)
        names = [name for name in root.files.names(root.path) if _WORKSPACE_LICENCE.fullmatch(name)]
        return {name: root.binary(name).raw for name in names if root.has(name)}

    def settings(self, root: Package) -> Mapping[str, str]:
        from plugfam.packagers import credentials

        settings = {}
        for prefix in ("npm_config", "pnpm_config"):  # pnpm 10 reads the first, and pnpm 11 the second.
            # Else `pnpm run` may install again, and this time run the install scripts.
            settings[f"{prefix}_verify_deps_before_run"] = "false"
            settings[f"{prefix}_update_notifier"] = "false"  # Its banner would bury the cause of a failure.
        # pnpm fetches the version that `packageManager` names, unless the user has told it not to.
        variable = "npm_config_manage_package_manager_versions"
        choice = os.environ.get(variable) or credentials.user_npm_settings().get("manage-package-manager-versions")
        if choice:
            settings[variable] = choice
        return settings

    def install_command(self, root: Package, *, frozen: bool) -> list[str]:
        return ["pnpm", "install", "--ignore-scripts", "--frozen-lockfile" if frozen else "--no-frozen-lockfile"]

    def versions_command(self, root: Package, name: str) -> list[str]:
        return ["pnpm", "view", name, "versions", "--json"]

    def catalogs(self, root: Package) -> Node:
        return root.data_if_any("pnpm-workspace.yaml")


packager = Pnpm()


def _importers(package: Package) -> LockPart | None:
    """Returns the `importers:` block of pnpm-lock.yaml, which lists each member's dependencies, or None."""
    root = workspace_root(package)
    if not root.has(_LOCK_FILE):
        return None
    lock = root.text(_LOCK_FILE)
    blocks = list(_IMPORTERS.finditer(lock.data))
    # The file may have two YAML documents. The first then only pins the version of pnpm itself.
    return LockPart(lock, *blocks[-1].span()) if blocks else None


def _locked(importers: LockPart, requirement: Requirement) -> Node:
    """Returns the lock file's entry for the requirement, with `specifier` and `version`, or a false node."""
    member = importers.top["importers"][requirement.member]
    name = requirement.stated.key
    # A peer that no other table names is installed as a dependency.
    table = "dependencies" if requirement.table == "peerDependencies" else requirement.table
    return member[table][name]
