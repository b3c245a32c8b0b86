"""The one place that runs npm, so the user's registry settings hold for everything that plugfam fetches."""

import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

from plugfam import git


class NpmError(Exception):
    """npm failed or is not installed. The message holds what npm said."""


def run(*args: str | Path, cwd: Path, hidden: Collection[str] = ()) -> str:
    """Run npm in `cwd`, without the `hidden` environment variables, and return its standard output."""
    npm = shutil.which("npm")  # Also finds npm.cmd on Windows.
    if npm is None:
        raise NpmError("npm is not on PATH: install Node.js")
    done = subprocess.run(
        [npm, *args, "--no-audit", "--no-fund", "--no-update-notifier"],
        cwd=cwd,
        env={name: value for name, value in git.environment().items() if name not in hidden},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise NpmError(f"npm {args[0]} failed:\n{(done.stdout + done.stderr).strip()}")
    return done.stdout
