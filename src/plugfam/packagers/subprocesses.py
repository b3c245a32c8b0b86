"""Runs a package manager, and leaves none of its scripts running."""

import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path


def run_to_end(command: Sequence[str | Path], cwd: Path, env: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    """Runs the command with `env` as its whole environment. On Ctrl-C, it kills all that the command started."""
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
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
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def _kill_with_its_scripts(pid: int) -> None:
    import psutil

    from plugfam import processes

    with suppress(psutil.NoSuchProcess):
        processes.kill(processes.tree(psutil.Process(pid)))
