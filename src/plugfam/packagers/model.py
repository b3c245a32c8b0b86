"""What a build is given, and what it gives."""

from collections.abc import Mapping
from pathlib import Path

from plugfam.model import Record
from plugfam.workspace import git
from plugfam.workspace.config import Config
from plugfam.workspace.discovery import discover
from plugfam.workspace.files import Files
from plugfam.workspace.package import Package


class BuildJob(Record):
    """One package to build, in a scratch copy of its repository."""

    package: Package  # as it is before the build
    tracked: dict[str, git.File]  # what Git has in its folder
    missing: dict[str, str]  # what Git has there and the copy lacks, such as a submodule, and why
    requires_lock: bool  # A commit must build the same way again. A working tree need not.
    installed: set[Path]  # The workspaces that earlier jobs installed. A packager adds its own.
    # The tag will be the whole repository as committed, and not just the built package.
    is_whole_repo_tag: bool = False
    repository_files: Mapping[str, git.File] = {}  # all that Git has, by path from the root: a link may lead there


class Contents(Record):
    """What a packager makes of a job."""

    files: dict[str, git.File]
    scripts: list[str]  # the package's scripts that ran
    warnings: list[str]
    publish_command: str = ""  # what puts these files in a registry, from a checkout; empty where none would take them


class Built(Record):
    """Contents that have passed the gates."""

    files: dict[str, git.File]  # The truth: a folder on Windows has no execute bits.
    folder: Path  # The same files on disk, for a host to install.
    scripts: list[str]
    warnings: list[str]
    publish_command: str


def open_package(folder: Path, overlay: Mapping[str, bytes] | None = None) -> Package:
    """Reads the package in the folder anew, with its config and workspace. `overlay` replaces some files' bytes."""
    for package in discover([folder], overlay or {}).packages:
        if package.folder == folder:
            return package
    return open_alone(folder, overlay)


def open_alone(folder: Path, overlay: Mapping[str, bytes] | None = None) -> Package:
    """The folder as a package with no config and no workspace."""
    files = Files(folder, folder.resolve(), overlay or {})
    return Package(".", files, Config("."))
