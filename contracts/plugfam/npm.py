"""The one place that runs npm, so the user's registry settings hold for everything that plugfam fetches."""

import json
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from plugfam import git

# What `publish` writes with. npm never gets them, since npm 10 runs some scripts even under --ignore-scripts.
TOKEN_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN")

# OpenCode cannot run the preparation that npm starts for a Git dependency with a build or install script or with
# `workspaces`, so the install fails. npm would run the others, on a tree that no longer has their sources.
_STRIPPED_SCRIPTS = frozenset(
    {"build", "prepack", "postpack", "prepublishOnly"}
    | {when + script for when in ("pre", "", "post") for script in ("install", "prepare", "publish")}
)
_STRIPPED_KEYS = frozenset({"workspaces"})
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


def run(*args: str | Path, cwd: Path) -> str:
    """Run npm in `cwd` and return its standard output."""
    npm = shutil.which("npm")  # Also finds npm.cmd on Windows.
    if npm is None:
        raise NpmError("npm is not on PATH: install Node.js")
    with subprocess.Popen(
        [npm, *args, "--no-audit", "--no-fund", "--no-update-notifier"],
        cwd=cwd,
        env={name: value for name, value in git.environment().items() if name not in TOKEN_VARIABLES},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            stdout, stderr = process.communicate()
        finally:
            if process.poll() is None:
                _kill_with_its_scripts(process.pid)
    if process.returncode:
        output = (stdout + stderr).strip()
        said = re.sub(r"\n{3,}", "\n\n", _NOISE.sub("", output)).strip() or output
        command = " ".join(map(str, args[: 2 if args[0] == "run" else 1]))
        raise NpmError(f"`npm {command}` failed:\n{said}")
    return stdout


def strip_manifest(original: bytes) -> bytes:
    """A package.json without what breaks a Git install, in its own indentation, line endings and key order."""
    manifest = json.loads(original)
    kept = {key: value for key, value in manifest.items() if key not in _STRIPPED_KEYS}
    if _STRIPPED_SCRIPTS.intersection(kept.get("scripts", ())):
        kept["scripts"] = {name: line for name, line in kept["scripts"].items() if name not in _STRIPPED_SCRIPTS}
        if not kept["scripts"]:
            del kept["scripts"]
    if kept == manifest:
        return original
    start, end = original.index(b"{"), original.rindex(b"}") + 1
    first_break = re.match(rb"\{[ \t]*(\r?\n)\s*?([ \t]*)\"", original[start:])
    newline, indent = (first_break[1], first_break[2].decode()) if first_break else (b"\n", None)
    body = json.dumps(kept, indent=indent, ensure_ascii=False).encode().replace(b"\n", newline)
    return original[:start] + body + original[end:]


def _kill_with_its_scripts(pid: int) -> None:
    import psutil

    with suppress(psutil.Error):
        npm = psutil.Process(pid)
        for process in [npm, *npm.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()
