"""Reads the staged and the committed versions of files from Git, which runs no hook or filter and fetches nothing."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

from plugfam.model import Record
from plugfam.workspace import git
from plugfam.workspace.boundary import repository_root

MAX_COMMITS = 100  # that touch the files in question; older ones are not looked at
STAGED = ":0"  # in the place of a revision, this means the index: `:0:README.md`

_MAX_COMMITS_SEARCHED = 20  # a search reads every file of each
# These keep the form of `git grep`'s output the same, whatever the user's config says.
_PLAIN_MATCHES = ("--no-textconv", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules")
_RUNS_NOTHING = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_REAL_REPOSITORY_ONLY = ("-c", "safe.bareRepository=explicit")  # a folder of a pull request may pose as a bare one
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


class Blob(Record):
    """One version of a file."""

    repository: Path
    id: str


Snapshot = dict[Path, Blob]  # a file that was not there yet is left out


def repository_of(file: Path) -> Path | None:
    """The top of the nearest checkout around the file."""
    return repository_root(file.resolve().parent)


def is_ignored(file: Path) -> bool:
    """Whether Git ignores the file. A tracked file is not ignored, whatever the patterns say."""
    repository = repository_of(file)
    if repository is None:
        return False
    return bool(_ask(repository, "check-ignore", "--", f"./{_name_in(repository, file)}"))


def stored(file: Path) -> list[Blob]:
    """Returns the versions of the file that Git has now: the staged version, and the last committed if it differs."""
    repository = repository_of(file)
    if repository is None:
        return []
    found = _snapshots(repository, [file], [STAGED, "HEAD"])
    return [snapshot[file] for snapshot in found if snapshot]  # a snapshot is empty where Git lacks the file


def snapshots(files: Sequence[Path]) -> list[Snapshot]:
    """Returns snapshots of the files, newest first: as staged, at HEAD, and at each commit that changed one of them.

    Only the first file's repository is asked. A file in another checkout is left out.
    """
    repository = repository_of(files[0])
    if repository is None:
        return []
    own_files = [file for file in files if repository_of(file) == repository]
    pathspecs = [f":(literal){_name_in(repository, file)}" for file in own_files]
    commits = _commits(repository, pathspecs, MAX_COMMITS)
    return _snapshots(repository, own_files, [STAGED, "HEAD", *commits])


def files_that_had(files: Sequence[Path], words: Sequence[str]) -> dict[str, list[Path]]:
    """Returns, for each word, the files that had that whole word in one of their latest commits.

    Only the first file's repository is asked. A file in another checkout is left out.
    """
    repository = repository_of(files[0])
    if repository is None:
        return {}
    by_name = {_name_in(repository, file): file for file in files if repository_of(file) == repository}
    pathspecs = [f":(literal){name}" for name in by_name]
    commits = _commits(repository, pathspecs, _MAX_COMMITS_SEARCHED)
    if not commits:  # `git grep` would search the working tree
        return {}
    search = ["grep", *_PLAIN_MATCHES, "--fixed-strings", "--word-regexp", "--only-matching", "--null", "-f", "-"]
    patterns = "\n".join(words).encode()
    output = _ask(repository, *search, *commits, "--", *pathspecs, stdin=patterns)

    found: dict[str, list[Path]] = {}
    for line in os.fsdecode(output).split("\n"):  # "1f2e…:src/config.ts\0ACME_PORT"
        place, _, word = line.partition("\0")
        file = by_name.get(place.partition(":")[2])
        if file and file not in found.setdefault(word, []):
            found[word].append(file)
    return found


def recent_files(folder: Path) -> dict[Blob, str]:
    """Returns each version of each file that the folder had in its latest commits, newest first. None is over 1 MiB.

    Each comes with its path from the folder.
    """
    repository = repository_root(folder)
    if repository is None:
        return {}
    listing = ["rev-list", "--objects", "--filter=blob:limit=1m", "--missing=allow-any"]
    folder_name = _name_in(repository, folder)
    output = _ask(
        repository, *listing, f"--max-count={_MAX_COMMITS_SEARCHED}", "HEAD", "--", f":(literal){folder_name}"
    )
    prefix = "" if folder_name == "." else f"{folder_name}/"
    found = {}
    for line in os.fsdecode(output).split("\n"):  # "1f2e… src/config.ts". A commit's line has no path.
        object_id, _, name = line.partition(" ")
        if name and name.startswith(prefix):  # Git also lists the folders above it
            found[Blob(repository, object_id)] = name.removeprefix(prefix)
    return found


def recent_paths(repository: Path) -> list[str]:
    """Returns, in order, the path of each file that HEAD has, or that one of the latest commits deleted or renamed."""
    commits = _ask(repository, "rev-list", f"--max-count={MAX_COMMITS}", "HEAD")
    only_paths = ("-r", "-z", "--name-only")
    deletions = ("--stdin", "--no-commit-id", "--no-renames", "--diff-filter=D")
    output = _ask(repository, "diff-tree", *only_paths, *deletions, stdin=commits)
    output += _ask(repository, "ls-tree", *only_paths, "HEAD")
    return sorted(set(os.fsdecode(output).split("\0")) - {""})


def _commits(repository: Path, pathspecs: list[str], limit: int) -> list[str]:
    """Returns the ids of the latest commits that changed one of the files, newest first."""
    return _ask(repository, "rev-list", f"--max-count={limit}", "HEAD", "--", *pathspecs).decode().split()


def read_all(blobs: Sequence[Blob]) -> list[bytes]:
    """Returns the content of blobs of one repository, with one Git process for them all."""
    if not blobs:
        return []
    questions = "".join(f"{blob.id}\n" for blob in blobs).encode()
    output = io.BytesIO(_ask(blobs[0].repository, "cat-file", "--batch=%(objectsize)", stdin=questions))
    contents = []
    for _ in blobs:  # Each comes as a line with its size, then its bytes, then a line break.
        size = output.readline().strip()
        if size.isdigit():
            contents.append(output.read(int(size)))
            output.readline()
        else:  # "1f2e… missing"
            contents.append(b"")
    return contents


def _snapshots(repository: Path, files: Sequence[Path], revisions: list[str]) -> list[Snapshot]:
    """Returns a snapshot of the files for each revision, without repeats. One `git cat-file` answers for them all."""
    names = {file: _name_in(repository, file) for file in files}
    if any("\n" in name for name in names.values()):  # the questions go one to a line
        return []
    questions = ""
    for revision in revisions:
        questions += "".join(f"{revision}:{name}\n" for name in names.values())
    output = _ask(repository, "cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=os.fsencode(questions))
    answers = iter(output.decode(errors="replace").split("\n"))

    found: list[Snapshot] = []
    for _ in revisions:
        snapshot = {}
        for file in names:
            answer = next(answers, "")  # "blob 1f2e…", or "HEAD:README.md missing"
            kind, _, object_id = answer.partition(" ")
            if kind == "blob":
                snapshot[file] = Blob(repository, object_id)
        if snapshot not in found:
            found.append(snapshot)
    return found


def _name_in(repository: Path, file: Path) -> str:
    return file.resolve().relative_to(repository).as_posix()


def _ask(repository: Path, *args: str, stdin: bytes = b"") -> bytes:
    """Returns git's output, or b"" where git is missing, fails or distrusts the repository, which gives no evidence."""
    env = _OFFLINE | {"GIT_CEILING_DIRECTORIES": str(repository.parent)}
    try:
        return git.run_bytes(*_RUNS_NOTHING, *_REAL_REPOSITORY_ONLY, *args, cwd=repository, stdin=stdin, env=env)
    except git.GitError:
        return b""
