"""Runs git. No other module starts it."""

import io
import os
import stat
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from plugfam.model import Record

# What `git rev-parse --local-env-vars` lists, less the variables that carry config. Git sets these for its hooks,
# and each would send a command to the hook's repository instead of the one in `cwd`.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",  # Unlike GIT_CONFIG_GLOBAL and its kin, this one only redirects `git config`.
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_NAMESPACE",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
NO_USER_CONFIG = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_ATTR_NOSYSTEM": "1",
    "XDG_CONFIG_HOME": os.devnull,
}
# For a scratch index: it lists every file, and leaves nothing in the repository.
PLAIN_INDEX = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false")

# The modes that a file has in a tree.
REGULAR = 0o100644
EXECUTABLE = 0o100755
LINK = 0o120000


class TreeEntry(Record):
    """A file or submodule in a tree, with the id of its object."""

    path: str
    mode: int
    id: str


class File(Record):
    mode: int
    data: bytes  # Of a link, its target.


class GitError(Exception):
    """Git failed or could not be started. The message holds what git said."""


def environment() -> dict[str, str]:
    """The caller's environment without the variables that select a repository, for git and whatever starts git."""
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


def run_bytes(*args: str | Path, cwd: Path, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    """Run git in `cwd`, with `env` added to the environment, and return its output as it is."""
    try:
        done = subprocess.run(
            ["git", *args], cwd=cwd, input=stdin, env={**environment(), **(env or {})}, capture_output=True
        )
    except OSError as error:
        raise GitError(f"cannot run git in {cwd}: {error}") from error
    if done.returncode:
        raise _failure(args, done)
    return done.stdout


def _failure(args: Sequence[str | Path], done: subprocess.CompletedProcess[bytes]) -> GitError:
    """Returns the error for a git command that failed, such as `git push: rejected`."""
    words = [str(argument) for argument in args]
    command = next((word for word in words if word != "-c" and "=" not in word), "")  # the `push` of `-c a=b push`
    output = (done.stderr or done.stdout).decode(errors="replace").strip()
    reason = output or f"exit status {done.returncode}"
    return GitError(f"git {command}: {reason}")


def run(*args: str | Path, cwd: Path, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
    """Like `run_bytes`, for text. The output comes without its final line break."""
    output = run_bytes(*args, cwd=cwd, stdin=stdin.encode(errors="surrogateescape"), env=env)
    return output.decode(errors="surrogateescape").removesuffix("\n")


def paths(command: str, *args: str | Path, cwd: Path, env: Mapping[str, str] | None = None) -> list[str]:
    """The file names that a listing command such as `ls-files` prints, whatever characters they hold."""
    output = run(command, "-z", *args, cwd=cwd, env=env)
    return [name for name in output.split("\0") if name]


def list_tree(tree: str, repository: Path, git_env: Mapping[str, str] | None = None) -> list[TreeEntry]:
    """Lists a tree's files and submodules. Unlike `ls-tree`, reading it into an index refuses a path like `../x`."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as scratch:
        env = {**(git_env or {}), "GIT_INDEX_FILE": str(Path(scratch, "index")), "GIT_NO_REPLACE_OBJECTS": "1"}
        run(*PLAIN_INDEX, "read-tree", "--end-of-options", tree, cwd=repository, env=env)
        lines = paths("ls-files", "--stage", cwd=repository, env=env)
    entries = []
    for line in lines:
        details, _, path = line.partition("\t")  # "100644 4d7a… 0\tsrc/a.ts"
        mode, object_id, _ = details.split()
        entries.append(TreeEntry(path, int(mode, 8), object_id))
    return entries


def read_files(
    entries: Sequence[TreeEntry], repository: Path, git_env: Mapping[str, str] | None = None
) -> dict[str, File]:
    """Returns the entries' files by path, with the bytes that Git stores: no filter applies."""
    wanted = "".join(f"{entry.id}\n" for entry in entries).encode()
    env = {**(git_env or {}), "GIT_NO_REPLACE_OBJECTS": "1"}
    output = io.BytesIO(run_bytes("cat-file", "--batch=%(objectsize)", cwd=repository, stdin=wanted, env=env))
    files = {}
    for entry in entries:  # Each comes as a line with its size, then its bytes, then a line break.
        size = output.readline().strip()
        if not size.isdigit():
            raise GitError(f"git cat-file: this clone lacks the content of {entry.path}")
        files[entry.path] = File(entry.mode, output.read(int(size)))
        output.readline()
    return files


def write_tree(files: Mapping[str, File], repository: Path, git_env: Mapping[str, str] | None = None) -> str:
    """Store these very bytes and modes among the objects of `repository`, and return the tree's id.

    No filter or attribute applies, and no index or ref changes.
    """
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as scratch:
        env = {**(git_env or {}), "GIT_INDEX_FILE": str(Path(scratch, "index"))}
        blob_ids = _write_blobs(files.values(), Path(scratch), repository, env)
        listing = ""
        for (path, file), blob_id in zip(files.items(), blob_ids, strict=True):
            listing += f"{file.mode:o} {blob_id}\t{path}\0"
        # Paths that differ only in letter case must stay apart, whatever the repository's config says.
        update = ("-c", "core.ignoreCase=false", "update-index", "-z", "--index-info")
        run(*PLAIN_INDEX, *update, cwd=repository, stdin=listing, env=env)
        return run(*PLAIN_INDEX, "write-tree", cwd=repository, env=env)


def _write_blobs(files: Iterable[File], scratch: Path, repository: Path, env: Mapping[str, str]) -> list[str]:
    """Stores the files as blobs, and returns their ids. For one call to store many, each goes to `scratch` first."""
    listing = ""
    for number, file in enumerate(files):
        copy = scratch / str(number)
        copy.write_bytes(file.data)
        listing += f"{copy.as_posix()}\n"
    return run("hash-object", "-w", "--no-filters", "--stdin-paths", cwd=repository, stdin=listing, env=env).split()


def file_on_disk(path: Path) -> File:
    if path.is_symlink():
        return File(LINK, os.fsencode(path.readlink()))
    is_executable = path.stat().st_mode & stat.S_IXUSR
    return File(EXECUTABLE if is_executable else REGULAR, path.read_bytes())


def files_on_disk(folder: Path) -> dict[str, File]:
    """Every file and link under `folder` but Git's own, by its path from there."""
    files = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if ".git" not in relative.parts and (path.is_file() or path.is_symlink()):
            files[relative.as_posix()] = file_on_disk(path)
    return files


def commit_files(files: Mapping[str, File], repository: Path, tag: str = "release") -> None:
    """Makes a scratch `repository` whose `main` and `tag` hold these files. No user's setting or hook applies."""
    identity = ("-c", "user.name=plugfam", "-c", "user.email=plugfam@localhost")
    repository.mkdir(parents=True, exist_ok=True)
    run("init", "--quiet", "--template=", "--initial-branch=main", cwd=repository, env=NO_USER_CONFIG)
    tree_id = write_tree(files, repository, NO_USER_CONFIG)
    commit = run(*identity, "commit-tree", tree_id, "-m", tag, cwd=repository, env=NO_USER_CONFIG)
    refs = f"create refs/heads/main {commit}\ncreate refs/tags/{tag} {commit}\n"
    run("update-ref", "--stdin", cwd=repository, stdin=refs, env=NO_USER_CONFIG)


def install_spec(tree: Path, repository: Path, tag: str = "release") -> str:
    """Tag `tree` in a new scratch `repository`, and return the spec with which npm and OpenCode install it."""
    commit_files(files_on_disk(tree), repository, tag)
    return f"git+{repository.resolve().as_uri()}#{tag}"
