"""Makes a scratch copy of a repository from Git's own objects, in which packages can be built.

No filter, attribute or setting comes between an object and its file, so an encrypted file stays encrypted, and every
machine gets the same bytes.
"""

import os
import shutil
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from plugfam.readers.regex import Regex
from plugfam.workspace import git
from plugfam.workspace.boundary import is_repository

T = TypeVar("T")

_SUBMODULE = 0o160000
# From `git check-attr -z filter`: "logo.png\0filter\0lfs\0"
_ATTRIBUTE_RECORD = Regex(r"(?P<path>[^\0]*)\0filter\0(?P<value>[^\0]*)\0")


class Snapshot:
    """`commit` of the repository at `root`, or what committing its working tree would give, written to `folder`."""

    def __init__(self, root: Path, folder: Path, commit: str | None, git_env: Mapping[str, str]) -> None:
        """Writes `commit` of the repository at `root` to `folder`. With no commit, it copies the working tree."""
        self.folder = folder
        self.files: dict[str, git.File] = {}  # By path from the root, the files of submodules included.
        self.missing: dict[str, str] = {}  # What could not be written, and why.
        self._stamps: dict[str, tuple[int, ...] | None] = {}  # Each file's size and times, to notice edits.
        folder.mkdir()
        # The copy is a repository of its own, so that a build that runs Git finds none in a folder above.
        git.run("init", "--quiet", "--template=", cwd=folder, env=git.NO_USER_CONFIG)
        if commit:
            self._read(root, commit, git_env)
        else:
            self._read_working_tree(root)
        self._write(self.files)
        self.filters = self._filters()

    def reset(self) -> None:
        """Undoes every build. What is installed stays. Only a file that was touched is written again."""
        touched = {path: file for path, file in self.files.items() if self._stamp(path) != self._stamps[path]}
        # `git clean` deletes every file that the index does not list, so it gets an index of just the untouched files.
        # It looks only at the paths there, so all entries can point at the same empty blob.
        index = self.folder / ".git/untouched-index"
        index.unlink(missing_ok=True)
        env = {**git.NO_USER_CONFIG, "GIT_INDEX_FILE": str(index)}
        empty_blob = git.run("hash-object", "--stdin", cwd=self.folder, env=env)
        listing = _nul_terminated(f"{git.REGULAR:o} {empty_blob}\t{path}" for path in self.files if path not in touched)
        git.run("update-index", "-z", "--index-info", cwd=self.folder, stdin=listing, env=env)
        git.run("clean", "-qffdx", "--exclude=node_modules", cwd=self.folder, env=env)
        self._write(touched)

    def _stamp(self, path: str) -> tuple[int, ...] | None:
        """Returns the file's inode, mode, size and times, which any edit changes, or None if it is missing."""
        try:
            found = os.lstat(f"{self.folder}/{path}")
        except OSError:
            return None
        return found.st_ino, found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns

    def files_in(self, folder: Path) -> dict[str, git.File]:
        return self._within(folder, self.files)

    def missing_in(self, folder: Path) -> dict[str, str]:
        return self._within(folder, self.missing)

    def filters_in(self, folder: Path) -> dict[str, str]:
        return self._within(folder, self.filters)

    def _within(self, folder: Path, by_path: Mapping[str, T]) -> dict[str, T]:
        """What lies in `folder`, by its path from there."""
        prefix = "".join(f"{part}/" for part in folder.relative_to(self.folder).parts)
        return {path.removeprefix(prefix): value for path, value in by_path.items() if path.startswith(prefix)}

    def _read(self, repository: Path, tree: str, git_env: Mapping[str, str], *, prefix: str = "") -> None:
        """Adds the files of a tree or commit, and of its submodules, with `prefix` before each path."""
        entries = git.list_tree(tree, repository, git_env)
        blobs = [entry for entry in entries if entry.mode != _SUBMODULE]
        for path, file in git.read_files(blobs, repository, git_env).items():
            self.files[prefix + path] = file
        for entry in entries:
            if entry.mode == _SUBMODULE:
                self._read_submodule(repository / entry.path, entry.id, prefix + entry.path)

    def _read_submodule(self, checkout: Path, commit: str, path: str) -> None:
        """Adds a submodule's files at `commit`, read from its folder `checkout`, or records why they are missing."""
        try:
            self._read(checkout, commit, {"GIT_DIR": str(checkout / ".git")}, prefix=f"{path}/")
        except git.GitError:
            self.missing[path] = (
                f"is a submodule whose commit {commit[:10]} is not here: run `git submodule update --init --recursive`"
            )

    def _read_working_tree(self, root: Path) -> None:
        """Stages every change in a scratch index, as `git add --all` would, and reads the tree of that index."""
        with TemporaryDirectory() as scratch:
            if is_repository(root):
                env = _scratch_index_and_objects(root, Path(scratch))
            else:  # The copy's empty repository lets git apply the folder's .gitignore.
                env = {
                    "GIT_INDEX_FILE": str(Path(scratch, "index")),
                    "GIT_DIR": str(self.folder / ".git"),
                    "GIT_WORK_TREE": str(root),
                }
            # The edited and the new files, less what Git ignores and less node_modules.
            selection = ("--modified", "--others", "--exclude-standard", "--exclude=node_modules", "--deduplicate")
            changed = git.paths("ls-files", *selection, cwd=root, env=env)
            # `safecrlf=false` accepts mixed line endings. `--replace` lets a file replace a folder, or the reverse.
            stage = ("-c", "core.safecrlf=false", "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            git.run(*git.PLAIN_INDEX, *stage, cwd=root, stdin=_nul_terminated(changed), env=env)
            tree = git.run(*git.PLAIN_INDEX, "write-tree", cwd=root, env=env)
            self._read(root, tree, env)

    def _write(self, files: Mapping[str, git.File]) -> None:
        for path in write_files(files, self.folder):
            self.missing[path] = "is a link, which this machine cannot make: on Windows, turn on Developer Mode"
        self._stamps.update({path: self._stamp(path) for path in files})

    def _filters(self) -> dict[str, str]:
        """The name of the filter, such as git-crypt or lfs, for each file that Git stores through one."""
        if not any(path.endswith(".gitattributes") for path in self.files):
            return {}
        paths = _nul_terminated(self.files)
        answer = git.run("check-attr", "-z", "--stdin", "filter", cwd=self.folder, stdin=paths, env=git.NO_USER_CONFIG)
        filters = {}
        for record in _ATTRIBUTE_RECORD.finditer(answer):
            # These three are Git's answers for a file that has no named filter.
            if record["value"] not in ("unspecified", "unset", "set"):
                filters[record["path"]] = record["value"]
        return filters


def _scratch_index_and_objects(root: Path, scratch: Path) -> dict[str, str]:
    """Variables with which git reads the repository's index and objects, but writes only under `scratch`."""
    locations = git.run("rev-parse", "--git-path", "index", "--git-path", "objects", cwd=root)
    real_index, real_objects = locations.split("\n")
    index = scratch / "index"
    if (root / real_index).is_file():
        shutil.copy2(root / real_index, index)
    alternates = scratch / "objects/info/alternates"  # Git looks there for an object that it does not find here.
    alternates.parent.mkdir(parents=True)
    alternates.write_bytes(os.fsencode((root / real_objects).resolve().as_posix()))
    return {"GIT_INDEX_FILE": str(index), "GIT_OBJECT_DIRECTORY": str(scratch / "objects")}


def _nul_terminated(paths: Iterable[str]) -> str:
    """A list as git reads it under `-z`."""
    return "".join(f"{path}\0" for path in paths)


def write_files(files: Mapping[str, git.File], folder: Path) -> list[str]:
    """Writes the files, and returns the links that could not be made.

    Links come last, so that nothing is written through one.
    """
    for path, file in files.items():
        target = folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        if file.mode != git.LINK:
            target.write_bytes(file.data)
            target.chmod(stat.S_IMODE(file.mode))
    failed = []
    for path, file in files.items():
        if file.mode == git.LINK:
            try:
                (folder / path).symlink_to(os.fsdecode(file.data))
            except OSError:
                failed.append(path)
    return failed
