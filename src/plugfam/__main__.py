"""The `plugfam` program: the commands of `plugfam.cli`, with a quick start and a quick end."""

import atexit
import gc
import os
import sys


def run() -> None:
    """Runs the command line, and notes its exit status for `_exit_without_freeing`."""
    statuses: list[int] = []
    atexit.register(_exit_without_freeing, statuses)  # first, so that it runs after every other handler

    gc.disable()  # importing makes many objects and no garbage
    from plugfam.cli import main

    gc.freeze()  # later collections skip all that was imported
    gc.enable()
    try:
        main(prog_name="plugfam")
    except SystemExit as request:
        if isinstance(request.code, int):
            statuses.append(request.code)
        raise


def _exit_without_freeing(statuses: list[int]) -> None:
    """Ends the process before Python frees its modules one by one, which takes a twentieth of a short run."""
    if not statuses:  # after a crash, Python's own exit is the right one
        return
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except (OSError, ValueError, AttributeError):  # a stream is broken, closed or missing, so exit normally
        return
    os._exit(statuses[0])


if __name__ == "__main__":
    run()
