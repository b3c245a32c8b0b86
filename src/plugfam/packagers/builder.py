"""Builds the files that a package ships: copies the repository, runs the build, chooses the files, and checks them."""

import posixpath
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from plugfam.model import Refusal, Unreadable
from plugfam.packagers import ArtifactError, credentials, packager_of, secret_gate
from plugfam.packagers.model import BuildJob, Built, open_alone, open_package
from plugfam.packagers.snapshot import Snapshot, write_files
from plugfam.readers.regex import Regex
from plugfam.workspace import git
from plugfam.workspace.boundary import repository_root
from plugfam.workspace.package import Package

# The path in "node ${CLAUDE_PLUGIN_ROOT}/dist/server.js"
_PLUGIN_PATH = Regex(rb'\$\{?(?:(?:\w+_)?PLUGIN_ROOT|extensionPath)\}?(?:\\")?/([\w./@-]+)')


class Builder:
    """Builds release trees under `scratch`, from the working tree or from `commit`.

    The packages of one repository share one copy, and those of one workspace share one install. `git_env` tells git
    where to find a commit or tree that is not among the repository's own objects.
    """

    def __init__(self, scratch: Path, commit: str | None = None, git_env: Mapping[str, str] | None = None) -> None:
        self._scratch = scratch.resolve()
        self._commit = commit
        self._git_env = git_env or {}
        self._snapshots: dict[Path, Snapshot] = {}
        self._installed: set[Path] = set()
        self._discovered: dict[Path, Package] = {}  # by folder
        self._has_run_scripts = False  # since the last reset
        self._has_ever_run_scripts = False

    def build(self, package: Path, *, is_whole_repo_tag: bool = False) -> Built:
        """Builds the package in that folder, and returns it as it ships."""
        package = package.resolve()
        name = package.name  # the folder's, until the package has been read
        try:
            root = _root_of(package)
            snapshot = self._snapshot(root)
            opened = self._open_existing(snapshot.folder / package.relative_to(root))
            name = opened.name
            return self._build(snapshot, opened, is_whole_repo_tag=is_whole_repo_tag)
        except Unreadable as error:
            raise ArtifactError(f"{name}: {error.span.source.path}: {error.message}") from error
        except (ArtifactError, Refusal, git.GitError, OSError) as error:
            message = credentials.masked(self._without_scratch_paths(str(error)))
            raise ArtifactError(f"{name}: {message}") from error

    def tree(self, package: Path) -> Path:
        """A new folder that holds the package as it ships."""
        return self.build(package).folder

    def refuse_secrets(self, package: Path, files: Mapping[str, git.File]) -> None:
        """Checks a tree of that package that was built elsewhere. It runs none of the package's code."""
        root = _root_of(package)
        snapshot = self._snapshot(root)
        source = snapshot.folder / package.relative_to(root)
        secret_gate.refuse_secrets(self.open(source), files, snapshot.files_in(source))

    def copy(self, root: Path) -> Path:
        """The scratch copy of the repository at `root`, in which its packages are built."""
        return self._snapshot(root).folder

    def open(self, folder: Path) -> Package:
        """Returns the package in that folder of a scratch copy, as it is on disk now."""
        # The search for packages is slow, so all that it finds are remembered.
        if folder not in self._discovered:
            self._discovered.update({member.folder: member for member in open_package(folder).family})
        package = self._discovered[folder]
        if not self._has_ever_run_scripts:  # The copy has not changed, so what was read from it still holds.
            return package
        # Replacing no file gives a reader with an empty cache, which sees what a build has written since.
        return package.with_files(package.files.replaced({}))

    def reset(self) -> None:
        """Takes the copies back to how they were before any build. What is installed stays."""
        if self._has_run_scripts:
            for snapshot in self._snapshots.values():
                snapshot.reset()
        self._has_run_scripts = False

    def _without_scratch_paths(self, message: str) -> str:
        """Makes each path into a copy relative, since the copy is gone when the user reads it."""
        # file:///tmp/plugfam-x/copy-y/repo/
        top_of_a_copy = rf"(file://)?{re.escape(str(self._scratch))}[/\\]copy-\w+[/\\][^/\\\n]+[/\\]"
        return re.sub(top_of_a_copy, "", message)

    def _snapshot(self, root: Path) -> Snapshot:
        if root not in self._snapshots:
            self._snapshots[root] = Snapshot(root, self._new_folder("copy") / root.name, self._commit, self._git_env)
        return self._snapshots[root]

    def _new_folder(self, purpose: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{purpose}-", dir=self._scratch))

    def _open_existing(self, source: Path) -> Package:
        """Like `open`, but refuses a folder with no manifest and no marketplace entry, as when it is not committed."""
        folder_alone = open_alone(source)
        if not folder_alone.has(folder_alone.manifest_path) and not _is_listed(source):
            raise ArtifactError(f"{self._commit or 'git'} has no package.json or plugin.yaml in this folder")
        return self.open(source)

    def _build(self, snapshot: Snapshot, package: Package, *, is_whole_repo_tag: bool) -> Built:
        source = package.folder
        tracked = snapshot.files_in(source)
        job = BuildJob(
            package,
            tracked,
            missing=snapshot.missing_in(source),
            requires_lock=self._commit is not None,
            installed=self._installed,
            is_whole_repo_tag=is_whole_repo_tag,
            repository_files=snapshot.files,
        )
        # `reset` cleans the copy only if a script has run. A build that raises may have run some, so assume that it did
        # until it returns.
        before = (self._has_run_scripts, self._has_ever_run_scripts)
        self._has_run_scripts = self._has_ever_run_scripts = True
        contents = packager_of(package).build(job)
        if not contents.scripts:
            self._has_run_scripts, self._has_ever_run_scripts = before

        _refuse_unshipped_commands(source, contents.files)
        secret_gate.refuse_lfs_or_encrypted(snapshot, contents.files, tracked)
        secret_gate.refuse_secrets(package, contents.files, tracked)

        folder = self._new_folder("tree")
        write_files(contents.files, folder)
        warnings = contents.warnings + _filtered_file_warnings(snapshot, source, contents.files)
        return Built(contents.files, folder, contents.scripts, warnings, contents.publish_command)


def _is_listed(folder: Path) -> bool:
    """Whether a marketplace lists the plugin, which then needs no manifest."""
    try:
        return bool(open_package(folder).listings)
    except Refusal:  # There is no package at all.
        return False


def _root_of(package: Path) -> Path:
    """The folder to copy: the package's repository or, outside Git, the package itself."""
    return repository_root(package) or package


def _refuse_unshipped_commands(source: Path, files: Mapping[str, git.File]) -> None:
    """Refuses a build that leaves out a file which a hook or a server runs. npm does not know that those must ship."""
    for path, file in files.items():
        if not path.endswith(".json"):
            continue
        # Hooks and servers are declared in JSON, with commands such as `node ${CLAUDE_PLUGIN_ROOT}/dist/server.js`.
        data = file.data.replace(b"${/}", b"/")  # Gemini CLI's spelling of a separator
        for written in _PLUGIN_PATH.findall(data):
            needed = posixpath.normpath(written.decode())
            if needed not in files and (source / needed).is_file():
                raise ArtifactError(f'{path} uses {needed}, which would not ship: list it in "files"')


def _filtered_file_warnings(snapshot: Snapshot, source: Path, files: Mapping[str, git.File]) -> list[str]:
    filters = snapshot.filters_in(source)
    return [f"{path} ships as Git stores it, after the filter {filters[path]}." for path in files if path in filters]
