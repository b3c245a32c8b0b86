"""Tells what a fresh clone would have of a file: whether the file is there, its mode, and its line ends."""

import os
import posixpath
from pathlib import Path
from typing import Literal

from plugfam.readers.regex import Regex
from plugfam.workspace import ignore_files
from plugfam.workspace.files import join
from plugfam.workspace.package import Package, once, once_a_family

_EXECUTABLE_MODE = "100755"
_SEARCHABLE_INDEX_HEADERS = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")  # version 4 abbreviates its paths
# The first lines of .git/config: "[core]", "repositoryformatversion = 0" and "filemode = true"
_KEEPS_MODES = Regex(rb"\[core\]\n(?:\t\w+ = \w+\n)*\tfilemode = true\n")


def is_executable_in_clone(package: Package, path: str) -> bool:
    """Whether the file is executable in a fresh clone. Where the disk keeps no modes, as on Windows, Git is asked."""
    if _disk_keeps_modes(package, package.files.repository):
        return package.files.is_executable(join(package.path, path))
    return _index_entries(package, path).startswith(_EXECUTABLE_MODE)


@once
def is_in_clone(package: Package, path: str) -> bool:
    """Whether Git tracks this file or folder, or would track it after `git add`."""
    # Git tracks no folders, so ask about a made-up file inside it. To Git, a link to a folder is a file.
    is_folder = package.has_folder(path) and not package.files.is_link(join(package.path, path))
    file_path = f"{path}/file" if is_folder else path
    if not ignore_files.is_git_ignored(package, file_path):
        return True
    # An ignored path may be tracked all the same, as after `git add --force`.
    return _index_may_list(package, path) and bool(_index_entries(package, path))


@once
def line_ends_in_clone(package: Package, path: str) -> Literal["lf", "crlf"]:
    """Returns the line ends that a text file has in a fresh clone: by .gitattributes, else by its first line."""
    if ignore_files.has_attribute(package, path, "eol=lf"):
        return "lf"
    if ignore_files.has_attribute(package, path, "eol=crlf"):
        return "crlf"
    if package.binary(path).newline != "\r\n":
        return "lf"
    # On Windows, Git may check out LF as CRLF. It then prints `i/lf  w/crlf`: LF in the index, CRLF on disk.
    return "lf" if _index_entries(package, path, "--eol").startswith("i/lf") else "crlf"


@once_a_family
def _disk_keeps_modes(package: Package, repository: Path) -> bool:
    """Whether the executable bits on this disk can be trusted, which is what Git's `core.fileMode` says."""
    if _config_plainly_keeps_modes(repository):  # the usual case, which spares starting Git
        return True
    from plugfam.workspace import git

    try:
        return git.run("config", "--type=bool", "--default=true", "core.fileMode", cwd=repository) == "true"
    except git.GitError:
        return True  # no Git, so the disk is all that there is


def _config_plainly_keeps_modes(repository: Path) -> bool:
    """Whether .git/config has `filemode = true` as `git init` writes it, and no other setting could override that."""
    if "GIT_CONFIG_COUNT" in os.environ or "GIT_CONFIG_PARAMETERS" in os.environ:  # these override the file
        return False
    try:
        config = (repository / ".git/config").read_bytes().lower()
    except OSError:  # no Git, or a linked worktree
        return False
    may_be_overridden = config.count(b"filemode") > 1 or b"include" in config or b"worktreeconfig" in config
    return bool(_KEEPS_MODES.match(config)) and not may_be_overridden


def _index_may_list(package: Package, path: str) -> bool:
    """Whether Git may track the path, going by a search of the bytes of .git/index. False is certain.

    This spares running Git for each ignored folder.
    """
    index = _searchable_index(package, package.files.repository)
    from_top = posixpath.relpath(join(package.path, path), package.files.top)
    if index is None or not from_top.isascii():  # the disk may compose an accent in another way than Git
        return True
    # In the index, a zero byte ends each file's path. A folder shows only as the start of such a path.
    ending = "/" if package.has_folder(path) else "\0"
    return f"{from_top}{ending}".encode() in index


@once_a_family
def _searchable_index(package: Package, repository: Path) -> bytes | None:
    """Returns the bytes of .git/index, or None if a search of those bytes could miss a tracked path."""
    try:
        index = (repository / ".git/index").read_bytes()
    except FileNotFoundError:  # no Git, or nothing was added yet
        return b""
    except OSError:  # in a linked worktree, .git is a file and the index is elsewhere
        return None
    is_split = any((repository / ".git").glob("sharedindex.*"))  # Git then keeps most paths in that other file
    return index if index.startswith(_SEARCHABLE_INDEX_HEADERS) and not is_split else None


def _index_entries(package: Package, path: str, option: str = "--stage") -> str:
    """Returns what `git ls-files OPTION` prints for the path, or "" outside Git."""
    from plugfam.workspace import git

    # With fsmonitor on, Git would run a program that the repository's config names.
    command = ("-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", option, "--", path)
    try:
        return git.run(*command, cwd=package.folder)
    except git.GitError:
        return ""
