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
    from plugfam.workspace.git import File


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
            if is_exported(job.package, f"{path}/file"):  # A made-up file inside it, since a submodule is a folder.
                raise ArtifactError(f"{path} {why}")
        files = {path: file for path, file in job.tracked.items() if is_exported(job.package, path)}
        links = {path: os.fsdecode(file.data) for path, file in files.items() if file.mode == LINK}
        for path, written_target in links.items():
            fault = _why_link_would_break(job.package, path, written_target, files)
            if fault:
                del files[path]
                files |= _copies_in_place_of(job, path, fault)
        return Contents(files, scripts=[], warnings=[])


packager = GitTree()


def is_exported(package: Package, path: str) -> bool:
    """Whether a tag takes this file of Git's: all but tests/, and what `export-ignore` marks."""
    return not path.startswith("tests/") and not ignore_files.is_export_ignored(package, path)


def _why_link_would_break(package: Package, path: str, written_target: str, shipped: Collection[str]) -> str:
    """Returns why a symbolic link would lead nowhere in a clone of just the package, or "" if it would work there."""
    real_target = Path(os.path.realpath(package.folder / path))
    # A link that leaves the package and comes back in works here, but not in a clone of the tag.
    from_package = Path(os.path.normpath(Path(path).parent / written_target))
    leaves_package = bool(from_package.anchor) or ".." in from_package.parts
    if leaves_package or not real_target.is_relative_to(package.folder):
        return "links to a file outside the package, which would not ship"
    target = real_target.relative_to(package.folder)
    if not any(Path(other).is_relative_to(target) for other in shipped):
        return f"links to {target.as_posix()}, which would not ship"
    return ""


def _copies_in_place_of(job: BuildJob, path: str, fault: str) -> dict[str, File]:
    """Returns the files that ship in place of a link that would break, or refuses the link for its `fault`."""
    from plugfam.packagers import links

    # Hosts with `shares_folder`, such as Claude Code, install from the whole repository, so may follow the link.
    if not job.package.host.shares_folder:
        raise ArtifactError(f"{path} {fault}: copy it in")
    copies = links.copies(job, path)
    if not copies:
        raise ArtifactError(f"{path} is a symbolic link to no file that Git has here: put the file there, or remove it")
    return copies
