"""Reads a repository's files as an earlier commit had them, without checking that commit out."""

import os
from collections.abc import Callable, Mapping, Sequence

from plugfam.model import Source
from plugfam.workspace import git
from plugfam.workspace.files import Entries, Files, folder_of, sorted_paths_under

# What the commit had at each path that differs today. None where it had no file.
Differences = Mapping[str, git.TreeEntry | None]
ReadBlobs = Callable[[Sequence[git.TreeEntry]], Mapping[str, git.File]]


class EarlierFiles(Files):
    """What has not changed is read from the disk, and the rest from Git, a folder at a time."""

    def __init__(self, today: Files, differences: Differences, read_blobs: ReadBlobs) -> None:
        """`differences` has Git's entry for each path that has changed since the commit, or None for a new file.

        `read_blobs` fetches the content of such entries from Git.
        """
        # The overlay holds pending edits to today's files. The commit's own version of a file goes before those.
        unchanged_overlay = {path: data for path, data in today._overlay.items() if path not in differences}
        super().__init__(today.root, today.repository, unchanged_overlay)
        self._differences = differences
        self._read_blobs = read_blobs
        self._blobs: dict[str, git.File] = {}
        self._sorted_paths = sorted(differences)

    def is_file(self, path: str) -> bool:
        if path in self._differences:
            return self._differences[path] is not None
        return super().is_file(path)

    def is_executable(self, path: str) -> bool:
        entry = self._differences.get(path)
        return entry.mode == git.EXECUTABLE if entry else super().is_executable(path)

    def read(self, path: str) -> Source:
        """Returns the file as the commit had it: from Git if the file has changed since, else from the disk."""
        entry = self._differences.get(path)
        if not entry:
            return super().read(path)
        if entry.path not in self._blobs:  # starting git is the cost, so one call fetches the whole folder
            folder = folder_of(path)
            below = sorted_paths_under(self._sorted_paths, folder)
            neighbours = [self._differences[other] for other in below if folder_of(other) == folder]
            self._blobs.update(self._read_blobs([neighbour for neighbour in neighbours if neighbour]))
        return Source(path, self._blobs[entry.path].data)

    def _list_disk(self, folder: str) -> Entries:
        """Returns the folder's entries at the commit: today's, less what was added since, and with what was deleted."""
        entries = super()._list_disk(folder)
        prefix = "" if folder == "." else f"{folder}/"
        subfolders = set()  # those that the commit had, as far as the changed files show. Some are gone today.
        for path in sorted_paths_under(self._sorted_paths, folder):
            if path == folder:  # a file then and a folder today, or the reverse
                continue
            name, _, rest = path.removeprefix(prefix).partition("/")
            if rest:
                if self._differences[path]:
                    subfolders.add(name)
            elif self._differences[path]:  # the commit had this file
                entries[name] = None  # None stands for a file that has no entry on disk
            else:
                entries.pop(name, None)  # the commit did not have it yet
        for name in subfolders:
            entries[name] = _StoredFolder(name, f"{self.root}/{prefix}{name}")  # type: ignore[assignment]
        return entries


class _StoredFolder(os.PathLike[str]):
    """As much of an `os.DirEntry` as a listing needs, for a folder that the disk may lack."""

    def __init__(self, name: str, path: str) -> None:
        self.name = name
        self.path = path

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return True

    def is_file(self) -> bool:
        return False

    def is_symlink(self) -> bool:
        return False
