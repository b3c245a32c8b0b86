"""The base of the npm, pnpm, bun and yarn packagers: everything that package.json alone decides."""

from __future__ import annotations

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, ClassVar

from plugfam.model import Edit
from plugfam.packagers import Move, Requirement
from plugfam.packagers.package_json import shipping
from plugfam.readers.data import Node
from plugfam.workspace.package import DEPENDENCY_KEYS, Package

if TYPE_CHECKING:
    from plugfam.packagers.model import BuildJob, Contents

MANIFEST = "package.json"


def workspace_root(package: Package) -> Package:
    return Package(package.workspace, package.files, package.config)


class PackageJsonPackager(ABC):
    """The base of a `Packager` for packages that a package.json describes."""

    name: ClassVar[str]  # of the program

    def packs(self, package: Package) -> bool:
        return package.manifest_path == MANIFEST and package.has(MANIFEST)

    def member_patterns(self, root: Package) -> list[str]:
        workspaces = root.data_if_any(MANIFEST)["workspaces"]
        # pnpm has a file of its own, and yarn also takes `{"packages": [...]}`.
        patterns = root.data_if_any("pnpm-workspace.yaml")["packages"] or workspaces["packages"] or workspaces
        return [pattern.text for pattern in patterns if pattern.text]

    def ships(self, package: Package, path: str) -> bool:
        return shipping.ships(package, path)

    def is_tagged(self, package: Package, path: str, *, is_tracked: bool) -> bool:
        return shipping.is_tagged(package, path, is_tracked=is_tracked)

    def file_list(self, package: Package) -> Node | None:
        return package.manifest["files"]

    def requirements_on(self, package: Package) -> list[Requirement]:
        """Returns each range with which the workspace's root or one of its members depends on the package."""
        if package.workspace == package.path:  # It is no member of a workspace, so it has no siblings.
            return []
        root = workspace_root(package)
        members = [member for member in package.family if member.workspace == package.workspace]
        requirements = []
        for member in (root, *members):
            for table in DEPENDENCY_KEYS:
                stated = member.data_if_any(MANIFEST)[table][package.name]
                if stated:
                    requirements.append(Requirement(table, stated, posixpath.relpath(member.path, root.path)))
        return requirements

    def build(self, job: BuildJob) -> Contents:
        from plugfam.packagers.package_json.build import build

        return build(job, self)

    def shipped_manifest(self, package: Package) -> bytes:
        """Its package.json, with whatever the package manager changes as it publishes."""
        return package.binary(MANIFEST).raw

    def files_from_workspace(self, package: Package, own_paths: Collection[str]) -> dict[str, bytes]:
        """Returns the files that the package manager adds from outside the package as it publishes, by their paths."""
        return {}

    def publish_command(self, package: Package) -> str:
        """The command that sends the package to its registry. plugfam only ever prints it."""
        return f"{self.name} publish"

    @abstractmethod
    def locked_versions(self, package: Package) -> list[Node]:
        """Where lock files repeat the package's version."""

    @abstractmethod
    def lock_edits(self, package: Package, version: str, moves: Sequence[Move]) -> list[Edit]:
        """What a bump to this version changes in lock files, besides `locked_versions`."""

    @abstractmethod
    def is_published(self, package: Package, name: str, spec: str) -> bool:
        """Whether the registry that `package` uses has a version of that name which fits the spec."""

    @abstractmethod
    def run_scripts(self, job: BuildJob, scripts: list[str]) -> None:
        """Installs the package's workspace, unless an earlier job has, and runs these scripts of the package."""
