"""Reads the disk for every check: within one repository, within limits, and with pending edits applied."""

import io
import os
import posixpath
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path

from plugfam.model import Source, Unreadable
from plugfam.readers.limits import refuse_too_many
from plugfam.workspace.boundary import is_inside, is_repository

MAX_MEBIBYTES = 32
MAX_BYTES = MAX_MEBIBYTES * 1024 * 1024
MAX_LINES = 2_000_000
MAX_FOLDERS = 64  # one inside the other
NEVER_WALKED = {".git", "node_modules", ".venv", ".nox", "__pycache__"}

BUILD_FOLDERS = ("dist", "build")  # these hold nothing but a build's output
POSSIBLE_BUILD_FOLDERS = (*BUILD_FOLDERS, "lib", "out")  # the last two may hold source instead

# A folder's entries by name. None stands for a file that is not read from the disk, such as one in the overlay.
Entries = dict[str, os.DirEntry[str] | None]


class Files:
    """Reads one repository's files. Paths are relative to `root`, with forward slashes."""

    def __init__(self, root: Path, repository: Path, overlay: Mapping[str, bytes]) -> None:
        """Paths start from `root`, and nothing outside `repository` is read.

        `overlay` has the bytes of files as they would be after a fix, by path. They hide the files on the disk.
        """
        self.root = root
        self.repository = repository
        # The repository's path from `root`. That is ".", unless a run covers several checkouts.
        self.top = repository.relative_to(root).as_posix() if repository.is_relative_to(root) else "."
        self._overlay = overlay
        self._listings: dict[str, Entries] = {}

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A worker process gets no listings, since those cannot be pickled."""
        return Files, (self.root, self.repository, self._overlay)

    @property
    def is_checkout(self) -> bool:
        """Whether `repository` is a Git checkout. Outside Git, it is just the family's top folder."""
        return is_repository(self.repository)

    def replaced(self, files: Mapping[str, bytes]) -> "Files":
        """The same tree, read anew, with other bytes in some files."""
        return Files(self.root, self.repository, {**self._overlay, **files})

    def in_repository(self, repository: Path) -> "Files":
        """The same tree, bounded by another repository."""
        return Files(self.root, repository, self._overlay)

    def is_file(self, path: str) -> bool:
        entry = self._entry(path)
        return path in self._overlay or (entry is not None and not _is_folder(entry))

    def is_folder(self, path: str) -> bool:
        entry = self._entry(path)
        return path in (".", self.top) or (entry is not None and _is_folder(entry))

    def is_link(self, path: str) -> bool:
        entry = self._entry(path)
        return entry is not None and entry.is_symlink()

    def is_executable(self, path: str) -> bool:
        entry = self._entry(path)
        return entry is not None and os.access(entry.path, os.X_OK)

    def names(self, folder: str) -> list[str]:
        """The names in a folder, sorted. A missing folder has none."""
        return list(self._listing(folder))

    def subfolders(self, folder: str) -> list[str]:
        """Returns the paths of the subfolders, less links, node_modules and the like. Refuses a folder too deep."""
        _refuse_too_deep(folder)
        prefix = "" if folder == "." else f"{folder}/"
        return [prefix + name for name, entry in self._listing(folder).items() if entry and _is_walked(entry)]

    def walk(self, folder: str, depth: int | None = None) -> Iterator[str]:
        """Yields the path of every file below the folder, in order. Links to folders are not followed.

        A `depth` of 1 gives only the folder's own files. Without a `depth`, a tree that is too deep raises Unreadable.
        """
        if depth is None:
            _refuse_too_deep(folder)
        depth_left = None if depth is None else depth - 1
        for name, entry in self._listing(folder).items():
            path = name if folder == "." else f"{folder}/{name}"
            if entry is None or not _is_folder(entry):  # None is a file that is not on the disk
                yield path
            elif depth_left != 0 and _is_walked(entry):
                yield from self.walk(path, depth_left)

    def links(self, folder: str) -> Iterator[str]:
        """Yields the path of every symbolic link below the folder, in order."""
        _refuse_too_deep(folder)
        for name, entry in self._listing(folder).items():
            if entry is None:
                continue
            if entry.is_symlink():
                yield join(folder, name)
            elif _is_walked(entry):
                yield from self.links(join(folder, name))

    def link_target(self, path: str) -> str | None:
        """Returns the path that a link leads to, whether it exists or not, or None if it is outside the repository."""
        if self.leads_outside(path):
            return None
        return Path(os.path.relpath(os.path.realpath(self.root / path), self.root)).as_posix()

    def read(self, path: str) -> Source:
        """A file's bytes. Raises Unreadable for one that is missing, outside the repository or past a limit."""
        if path in self._overlay:
            return Source(path, self._overlay[path])
        entry = self._entry(path)
        if entry is None:
            raise _unreadable(path, "This file is missing", "Add it.")
        if entry.is_symlink():
            self._refuse_outside(path)
            if not os.path.exists(entry):  # noqa: PTH110 - pathlib raises for a name that is too long
                raise _unreadable(path, "This link leads to nothing", "Fix it, or remove it.")
        source = Source(path, _read_bytes(path, entry))
        refuse_too_many(source, b"\n\r", "lines", MAX_LINES)
        return source

    def read_text(self, path: str) -> Source:
        """Like `read`, but the file must be UTF-8, with LF or CRLF."""
        source = self.read(path)
        try:
            if not source.data.isascii():  # which is many times quicker to tell
                source.data.decode()
        except UnicodeDecodeError as error:
            bad_bytes = source.span(error.start, error.end)
            raise Unreadable(bad_bytes, "This file is not UTF-8", "Save it as UTF-8.") from None
        if source.is_wide:  # UTF-16 or UTF-32, whose zero bytes decode as UTF-8 without an error
            raise Unreadable(source.span(), "This file is not UTF-8", "Save it as UTF-8.")
        if b"\n" not in source.data and b"\r" in source.data:
            raise Unreadable(source.span(), "This file ends its lines with CR alone", "Save it with LF or CRLF.")
        return source

    def _entry(self, path: str) -> os.DirEntry[str] | None:
        """Returns the path's entry in its folder's listing, or None. This minds letter case on every system."""
        if path == self.top:  # the folder above the repository may not be listed
            return None
        folder, _, name = path.rpartition("/")
        return self._listing(folder or ".").get(name)

    def _listing(self, folder: str) -> Entries:
        if folder not in self._listings:
            entries = self._list_disk(folder)
            if self._overlay:
                entries = self._overlay_listings.get(folder, {}) | entries
            self._listings[folder] = {name: entries[name] for name in sorted(entries)}
        return self._listings[folder]

    @cached_property
    def _overlay_listings(self) -> dict[str, Entries]:
        """The names of the files that a pending edit writes, by folder. None says that a file has no entry on disk."""
        listings: dict[str, Entries] = {}
        for path in self._overlay:
            parent, _, name = path.rpartition("/")
            listings.setdefault(parent or ".", {})[name] = None
        return listings

    def _list_disk(self, folder: str) -> Entries:
        """Returns what the folder has on disk; nothing if it is missing. Raises Unreadable outside the repository."""
        full_path = f"{self.root}/{folder}"
        try:
            with os.scandir(full_path) as entries:
                if not self._is_known_inside(folder):
                    self._refuse_outside(folder)
                return {entry.name: entry for entry in entries}
        except (FileNotFoundError, ValueError):  # ValueError is for an impossible path, as with a null byte
            return {}
        except OSError as error:
            if not os.path.isdir(full_path):  # noqa: PTH112 - pathlib raises for a name that is too long
                return {}
            raise _unreadable(folder, f"This folder cannot be read: {error.strerror}", "Fix it.") from None

    def _is_known_inside(self, folder: str) -> bool:
        """Whether it is a real folder in one that is already listed. This saves resolving the whole path."""
        parent, _, name = folder.rpartition("/")
        entry = self._listings.get(parent, {}).get(name)
        return entry is not None and not entry.is_symlink() and name.lower() != ".git"

    def leads_outside(self, path: str) -> bool:
        """Whether the path is a symbolic link to something outside the repository."""
        return self.is_link(path) and not is_inside(f"{self.root}/{path}", self.repository)

    def _refuse_outside(self, path: str) -> None:
        if not is_inside(f"{self.root}/{path}", self.repository):
            raise _unreadable(path, "This leads outside the repository, so it is not read", "Put the file itself here.")


class FilesOver(Files):
    """Like `base.replaced(files)`, but it takes the folders that `base` has listed, and does not list them again."""

    def __init__(self, base: Files, files: Mapping[str, bytes]) -> None:
        super().__init__(base.root, base.repository, {**base._overlay, **files})
        self._base = base

    def _listing(self, folder: str) -> Entries:
        return super()._listing(folder) if folder in self._overlay_listings else self._base._listing(folder)

    def _list_disk(self, folder: str) -> Entries:
        return self._base._listing(folder)


@lru_cache(maxsize=4096)
def join(folder: str, path: str) -> str:
    """`join("a/b", "../c")` is `a/c`."""
    return posixpath.normpath(f"{folder}/{path}")


def folder_of(path: str) -> str:
    """`a` for `a/b.txt`, and `.` for `b.txt`."""
    return posixpath.dirname(path) or "."


def is_under(path: str, folder: str) -> bool:
    """Whether the path is that folder, or lies in it."""
    return folder == "." or f"{path}/".startswith(f"{folder}/")


def sorted_paths_under(paths: list[str], folder: str) -> list[str]:
    """Returns those of the sorted paths that are under the folder, without looking at each of thousands."""
    if folder == ".":
        return paths
    start = bisect_left(paths, folder)
    end = bisect_left(paths, f"{folder}0")  # `0` is the character after `/`
    return [path for path in paths[start:end] if is_under(path, folder)]


def ends_with_path(path: str, ending: str) -> bool:
    """Whether the path ends with those whole names: `a/b/c` ends with `b/c`, and `ab/c` does not."""
    return f"/{path}".endswith(f"/{ending}")


def _read_bytes(path: str, entry: os.DirEntry[str]) -> bytes:
    """Reads a regular file within the size limit, or raises Unreadable."""
    try:
        if not entry.is_file():
            raise _unreadable(path, "This is no regular file", "Put the file itself here.")
        with io.FileIO(entry.path) as file:  # pathlib doubles the cost of a read
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise _unreadable(path, f"This file is over {MAX_MEBIBYTES} MiB, the limit", "Split it.")
            return file.read()
    except OSError as error:
        raise _unreadable(path, f"This file cannot be read: {error.strerror}", "Fix its permissions.") from None


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a loop of links
        return False


def _is_walked(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False) and entry.name not in NEVER_WALKED


def _refuse_too_deep(folder: str) -> None:
    if folder.count("/") >= MAX_FOLDERS:
        raise _unreadable(folder, f"This folder is over {MAX_FOLDERS} folders deep, the limit", "Move it up.")


def _unreadable(path: str, message: str, hint: str) -> Unreadable:
    return Unreadable(Source(path, b"").span(), message, hint)
