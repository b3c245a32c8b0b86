"""Reads a repository's files as an earlier commit had them, without checking that commit out."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from plugfam.model import Source
from plugfam.workspace import git
from plugfam.workspace.files import Entries, Files, folder_of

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
        self._paths_by_folder: dict[str, list[str]] = defaultdict(list)
        # The subfolders that each folder had at the commit, as far as the changed files show. Some are gone today.
        self._subfolders: dict[str, set[str]] = defaultdict(set)
        for path, entry in differences.items():
            self._paths_by_folder[folder_of(path)].append(path)
            if entry:
                self._add_folders_above(path)

    def _add_folders_above(self, path: str) -> None:
        folder = folder_of(path)
        while folder != "." and folder not in self._subfolders[folder_of(folder)]:
            self._subfolders[folder_of(folder)].add(folder)
            folder = folder_of(folder)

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
            neighbours = [self._differences[other] for other in self._paths_by_folder[folder_of(path)]]
            self._blobs.update(self._read_blobs([neighbour for neighbour in neighbours if neighbour]))
        return Source(path, self._blobs[entry.path].data)

    def _list_disk(self, folder: str) -> Entries:
        """Returns the folder's entries at the commit: today's, less what was added since, and with what was deleted."""
        entries = super()._list_disk(folder)
        for path in self._paths_by_folder.get(folder, ()):
            name = path.rpartition("/")[2]
            if self._differences[path]:  # the commit had this file
                entries[name] = None  # None stands for a file that has no entry on disk
            else:
                entries.pop(name, None)  # the commit did not have it yet
        for path in self._subfolders.get(folder, ()):
            name = path.rpartition("/")[2]
            entries[name] = _StoredFolder(name, f"{self.root}/{path}")  # type: ignore[assignment]
        return entries


class _StoredFolder(os.PathLike[str]):
    """As much of an `os.DirEntry` as a listing needs, for a folder that the disk may lack."""

    def __init__(self, name: str, path: str) -> None:
        self.name = name
        self.path = path

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self) -> bool:
        return True

    def is_file(self) -> bool:
        return False

    def is_symlink(self) -> bool:
        return False
