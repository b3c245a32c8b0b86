"""The one place that runs git."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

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
NO_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.devnull}
# The same bytes on every machine.
NO_CONVERSION = ("-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c", f"core.attributesFile={os.devnull}")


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
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        command = next((word for word in map(str, args) if word != "-c" and "=" not in word), "")
        raise GitError(f"git {command}: {said or f'exit status {done.returncode}'}")
    return done.stdout


def run(*args: str | Path, cwd: Path, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
    """Like `run_bytes`, for text. The output comes without its final line break."""
    output = run_bytes(*args, cwd=cwd, stdin=stdin.encode(errors="surrogateescape"), env=env)
    return output.decode(errors="surrogateescape").removesuffix("\n")


def paths(command: str, *args: str | Path, cwd: Path, env: Mapping[str, str] | None = None) -> list[str]:
    """The file names that a listing command such as `ls-files` prints, whatever characters they hold."""
    return run(command, "-z", *args, cwd=cwd, env=env).split("\0")[:-1]


def write_tree(tree: Path, repository: Path, git_env: Mapping[str, str] | None = None) -> str:
    """Store the folder `tree` among the objects of `repository` and return its id. No index or ref changes."""
    from tempfile import TemporaryDirectory

    git_dir = run("rev-parse", "--absolute-git-dir", cwd=repository)
    with TemporaryDirectory() as scratch:
        env = {"GIT_DIR": git_dir, "GIT_WORK_TREE": str(tree.resolve()), "GIT_INDEX_FILE": str(Path(scratch, "index"))}
        env |= git_env or {}
        run(*NO_CONVERSION, "-c", "core.fileMode=true", "add", "--all", "--force", "--sparse", cwd=tree, env=env)
        return run("write-tree", cwd=tree, env=env)


def install_spec(tree: Path, repository: Path, tag: str = "release") -> str:
    """Tag `tree` in a new scratch `repository`, and return the spec with which npm and OpenCode install it."""
    identity = ("-c", "user.name=plugfam", "-c", "user.email=plugfam@localhost")
    repository.mkdir(parents=True, exist_ok=True)
    run("init", "--quiet", "--template=", "--initial-branch=main", cwd=repository, env=NO_USER_CONFIG)
    commit = run(*identity, "commit-tree", write_tree(tree, repository), "-m", tag, cwd=repository)
    refs = f"create refs/heads/main {commit}\ncreate refs/tags/{tag} {commit}\n"
    run("update-ref", "--stdin", cwd=repository, stdin=refs, env=NO_USER_CONFIG)
    return f"git+{repository.resolve().as_uri()}#{tag}"
