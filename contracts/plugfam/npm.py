"""The one place that runs npm, so the user's registry settings hold for everything that plugfam fetches."""

import re
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

from plugfam import git

_NOISE = re.compile(
    r"^npm error (Usage:|Lifecycle script|A complete log).*(\nnpm error.*)*"
    r"|^npm (warn|notice) .*\n?|^npm error ?"
    r'|^\{\n  "error": (?s:.*?)^\}'  # with --json, the same error again
    r"|^> \S+ \S+\n> .*"  # a script's banner
    r"|^node:child_process:\d+$(?s:.*?)^Node\.js v.*"  # a wrapper, such as esbuild's, that dies after its program
    r"|^ +at .*\n?|^Node\.js v.*",
    re.MULTILINE,
)


class NpmError(Exception):
    """npm failed or is not installed. The message holds what npm said, less its usage text and stacks."""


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
        output = (done.stdout + done.stderr).strip()
        said = re.sub(r"\n{3,}", "\n\n", _NOISE.sub("", output)).strip() or output
        command = " ".join(map(str, args[: 2 if args[0] == "run" else 1]))
        raise NpmError(f"`npm {command}` failed:\n{said}")
    return done.stdout
