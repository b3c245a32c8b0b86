"""The packager of a plugin that its host clones. Nothing is installed or built: what Git has is what ships."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from plugfam.hosts import DENO_MANIFESTS
from plugfam.model import Edit
from plugfam.packagers import ArtifactError, Move, Requirement
from plugfam.readers import json
from plugfam.readers.data import Node
from plugfam.workspace import ignore_files
from plugfam.workspace.package import Package

if TYPE_CHECKING:
    from plugfam.packagers.model import BuildJob, Contents


class GitTree:
    def packs(self, package: Package) -> bool:
        return True

    def member_patterns(self, root: Package) -> list[str]:
        """Returns the globs that name the members of a Deno workspace, or [] if the folder is no such workspace."""
        for name in filter(root.has, DENO_MANIFESTS):
            workspace = json.read(root.text(name), lenient=True)["workspace"]
            patterns = workspace["members"] or workspace  # Deno takes `{"members": [...]}`, or just the list.
            return [pattern.text for pattern in patterns if pattern.text]
        return []

    def ships(self, package: Package, path: str) -> bool:
        path = posixpath.normpath(path)
        if path.startswith(("../", "/")):
            return False
        return is_exported(package, path) and not ignore_files.is_git_ignored(package, path)

    def is_tagged(self, package: Package, path: str, *, is_tracked: bool) -> bool:
        return is_tracked and is_exported(package, path)

    def file_list(self, package: Package) -> Node | None:
        return None

    def locked_versions(self, package: Package) -> list[Node]:
        return []

    def requirements_on(self, package: Package) -> list[Requirement]:
        return []

    def lock_edits(self, package: Package, version: str, moves: Sequence[Move]) -> list[Edit]:
        return []

    def build(self, job: BuildJob) -> Contents:
        from plugfam.packagers.model import Contents
        from plugfam.workspace.git import LINK

        for path, why in job.missing.items():
            if is_exported(job.package, f"{path}/file"):  # It may be a folder, such as a submodule.
                raise ArtifactError(f"{path} {why}")
        files = {path: file for path, file in job.tracked.items() if is_exported(job.package, path)}
        for path, file in files.items():
            if file.mode == LINK:
                _refuse_broken_link(job.package, path, os.fsdecode(file.data), files)
        return Contents(files, scripts=[], warnings=[])


packager = GitTree()


def is_exported(package: Package, path: str) -> bool:
    """Whether a tag takes this file of Git's: all but tests/, and what `export-ignore` marks."""
    return not path.startswith("tests/") and not ignore_files.is_export_ignored(package, path)


def _refuse_broken_link(package: Package, path: str, written_target: str, shipped: Collection[str]) -> None:
    """Refuses a symbolic link whose target does not ship, since the tag keeps it as a link."""
    real_target = Path(os.path.realpath(package.folder / path))
    # A link that leaves the package and comes back in works here, but not in a clone of the tag.
    from_package = Path(os.path.normpath(Path(path).parent / written_target))
    leaves_package = bool(from_package.anchor) or ".." in from_package.parts
    if leaves_package or not real_target.is_relative_to(package.folder):
        raise ArtifactError(f"{path} links to a file outside the package, which would not ship: copy it in")
    target = real_target.relative_to(package.folder)
    if not any(Path(other).is_relative_to(target) for other in shipped):
        raise ArtifactError(f"{path} links to {target.as_posix()}, which would not ship: copy it in")
