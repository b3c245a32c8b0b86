"""Runs a host's process so that neither it nor its children outlive the caller."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

from plugfam import processes
from plugfam.live import watchdog
from plugfam.live.errors import HostError
from plugfam.live.sandbox import Sandbox

_GRACE_SECONDS = 3


@contextmanager
def running(
    command: Sequence[str],
    sandbox: Sandbox,
    *,
    log: Path,
    title: str,
    error_log: Path | None = None,
    cwd: Path | None = None,
    stdin: int | IO[bytes] = subprocess.PIPE,
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `command` in the sandbox, with its output added to `log`. It ends with the block, and so do its children.

    If this process is killed inside the block, a watchdog ends them and deletes the sandbox. `title` is for errors.
    """
    with log.open("ab") as output, (error_log or log).open("ab") as errors, ExitStack() as cleanup:
        try:
            process = subprocess.Popen(
                command,
                cwd=cwd or sandbox.temp,
                env=sandbox.environment,
                stdin=stdin,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
        except OSError as error:
            raise HostError(f"cannot start {title}: {error}") from error
        try:
            cleanup.enter_context(_watched(process, sandbox.root))
            yield process
        finally:
            stop(process)  # The watchdog ends only after this, in case plugfam is killed meanwhile.


def stop(process: subprocess.Popen[bytes]) -> None:
    """Give plugins a moment to clean up, then end the host's descendants and its process group."""
    was_stopped_before = process.stdin and process.stdin.closed  # `communicate`, below, closes stdin
    if was_stopped_before:  # Its id may belong to another process by now, which must not be killed.
        return
    host_tree = []
    try:
        if process.poll() is None:
            host_tree = processes.tree(psutil.Process(process.pid))
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)
    finally:
        processes.kill(host_tree, group=process.pid)
        process.communicate()


@contextmanager
def _watched(process: subprocess.Popen[bytes], root: Path) -> Iterator[None]:
    """Runs a watchdog until the block ends. If plugfam is killed, the watchdog ends `process` and deletes `root`."""
    with subprocess.Popen(
        # -P keeps the watchdog's own folder off sys.path, where its neighbours could hide standard modules.
        [sys.executable, "-P", watchdog.__file__, str(process.pid), str(root)],
        stdin=subprocess.PIPE,  # This pipe closes when plugfam dies, which wakes the watchdog.
        # The watchdog prints nothing, and only holds the host's stdin open. A host may exit when its stdin closes,
        # and then the watchdog could no longer find the host's children.
        stdout=process.stdin or subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # A signal to our process group must not reach it.
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()
