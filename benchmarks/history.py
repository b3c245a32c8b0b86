"""Gives a sample folder a Git history."""

import subprocess
from pathlib import Path

from plugfam.workspace import git

_FIRST_TIME = 1_700_000_000  # in seconds; each further commit is one second later


def commit_all(folder: Path) -> None:
    """Makes the folder a repository with one commit."""
    git.run("init", "-b", "main", cwd=folder)
    git.run("config", "user.name", "Benchmark", cwd=folder)
    git.run("config", "user.email", "benchmark@example.com", cwd=folder)
    git.run("config", "commit.gpgsign", "no", cwd=folder)
    git.run("add", "-A", cwd=folder)
    git.run("commit", "-m", "Start", cwd=folder)


def add_commits(root: Path, files: list[str], count: int, tags: dict[int, str]) -> None:
    """Adds `count` commits to main, which rewrite the files in turn. `tags` names some of the commits by number."""
    script = ""
    for number in range(count):
        script += f"commit refs/heads/main\ncommitter Benchmark <benchmark@example.com> {_FIRST_TIME + number} +0000\n"
        script += _data(f"fix: keep note {number}\n")
        if number == 0:
            script += "from refs/heads/main^0\n"
        script += f"M 644 inline {files[number % len(files)]}\n"
        script += _data(f"Note {number}\n")
        if number in tags:
            script += f"reset refs/tags/{tags[number]}\nfrom refs/heads/main\n"
    subprocess.run(["git", "fast-import", "--quiet"], input=script.encode(), cwd=root, check=True)
    git.run("reset", "--hard", cwd=root)


def _data(text: str) -> str:
    """The text as `git fast-import` takes it."""
    return f"data {len(text.encode())}\n{text}\n"
