"""One release at a time in a repository, and clearing away what a killed one left."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from plugfam.check import fix
from plugfam.release import ReleaseError
from plugfam.release.checkout import Checkout

_LONGEST_GIT_STEP = 10  # seconds from the start of a Git command in which it takes its locks
_SECONDS_TO_WAIT_FOR_GIT = 2  # It may have outlived the killed run.
_POLL = 0.05  # seconds


@contextmanager
def release_lock(checkout: Checkout) -> Iterator[None]:
    """Holds the repository's release lock, which a killed run gives up by itself.

    Take it before planning, which must not read another run's half-written bump.
    """
    file = checkout.lock_file
    # Only a killed run leaves the file behind. `Checkout.write` sets its time before each Git command that writes.
    last_step_of_killed_run = _modified(file)
    lock = FileLock(file, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        hint = "Run this again when it is done."
        raise ReleaseError("Another release is running in this repository.", hint) from None
    except OSError as error:
        hint = "A release must be able to commit."
        raise ReleaseError(f"{file} cannot be written: {error.strerror}.", hint) from None
    try:
        if last_step_of_killed_run is not None:
            _remove_git_locks(checkout, last_step_of_killed_run)
            _remove_drafts(checkout)
        yield
    finally:
        with suppress(OSError):  # Windows removes no open file. There, filelock removes it.
            file.unlink()
        lock.release()


def _remove_git_locks(checkout: Checkout, last_step: float) -> None:
    """Removes the lock files made during a killed run's last Git command, which began at the time `last_step`."""
    stale = []
    for file in _git_locks(checkout):
        taken = _modified(file)
        if taken is not None and last_step <= taken <= last_step + _LONGEST_GIT_STEP:
            stale.append(file)
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_GIT
    while any(file.exists() for file in stale) and time.monotonic() < deadline:
        time.sleep(_POLL)
    for file in stale:
        file.unlink(missing_ok=True)


def _git_locks(checkout: Checkout) -> list[Path]:
    own_folder = Path(checkout.read("rev-parse", "--absolute-git-dir"))  # A linked worktree has its own index.
    shared_folder = checkout.lock_file.parent
    locks = [own_folder / "index.lock", own_folder / "HEAD.lock", shared_folder / "packed-refs.lock"]
    return [*locks, *shared_folder.glob("refs/**/*.lock"), *shared_folder.glob("reftable/*.lock")]


def _remove_drafts(checkout: Checkout) -> None:
    """Removes the temporary files in which the killed run was writing the bump."""
    for path in checkout.untracked(f":(glob)**/{fix.DRAFT_PREFIX}????????"):
        (checkout.root / path).unlink(missing_ok=True)


def _modified(file: Path) -> float | None:
    try:
        return file.stat().st_mtime
    except OSError:
        return None
