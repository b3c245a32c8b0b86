"""Finds where a repository begins. A check reads nothing outside that line, and a fix writes nothing there."""

import os
from pathlib import Path


def is_repository(folder: Path) -> bool:
    """Whether the folder is the root of a Git checkout. In a submodule or a worktree, `.git` is a file."""
    return (folder / ".git").exists()


def repository_root(path: Path) -> Path | None:
    """The nearest checkout at or above an absolute path. Git is not run."""
    for folder in (path, *path.parents):
        if is_repository(folder):
            return folder
    return None


def is_inside(path: str | Path, repository: Path) -> bool:
    """Whether the path, with links followed, lies in the repository. `.git` is outside: in CI it may hold a token."""
    real_path = os.path.realpath(path) + os.sep
    root = str(repository).rstrip(os.sep) + os.sep
    if not real_path.startswith(root):
        return False
    steps = real_path.removeprefix(root).lower().split(os.sep)  # noqa: PTH206 - pathlib is slow for a hot path
    return ".git" not in steps
