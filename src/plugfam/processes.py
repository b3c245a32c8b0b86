"""Ends a process together with all the processes that it started."""

import os
import signal
import sys
from contextlib import suppress

import psutil


def tree(root: psutil.Process) -> list[psutil.Process]:
    """Returns the process and all its descendants, or nothing if it has ended.

    Call this before ending the process. Afterwards, a child that has left the process group can no longer be found.
    """
    try:
        return [root, *root.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def kill(processes: list[psutil.Process], *, group: int | None = None) -> None:
    """Kill these processes, and whatever else is in the process group, if one is given."""
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    if group is not None and sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a group of zombies.
            os.killpg(group, signal.SIGKILL)
