"""Makes the bump commit, and undoes the bump where that fails."""

from collections.abc import Sequence
from contextlib import suppress

from plugfam.check import fix
from plugfam.release import ReleaseError
from plugfam.release.checkout import Checkout
from plugfam.workspace import git


def commit_changes(checkout: Checkout, changes: Sequence[fix.Change], message: str) -> None:
    """Writes the changes and runs a plain `git commit`, with the user's hooks. On failure, it undoes them."""
    head = checkout.resolve("HEAD")
    paths = [change.path for change in changes]
    written = []
    try:
        for change in changes:
            _write(checkout, change)
            written.append(change)
        checkout.write("update-index", "--add", "--remove", "--", *paths)
        checkout.write("commit", "--quiet", "--file=-", stdin=message)
    except BaseException:  # Ctrl-C too
        if checkout.resolve("HEAD") == head:  # Else the commit was made, and stays.
            for change in written:
                with suppress(OSError, git.GitError):
                    _undo(checkout, change)
            with suppress(git.GitError):
                checkout.write("reset", "--quiet", "--", *paths)
        raise


def on_disk(checkout: Checkout, path: str) -> bytes:
    """Returns the file's bytes, or b"" where there is no file: to a bump, those are the same."""
    file = checkout.root / path
    return file.read_bytes() if file.is_file() else b""


def _write(checkout: Checkout, change: fix.Change) -> None:
    """Writes one change of the bump to disk. A change to no bytes deletes the file."""
    if change.before is None and (checkout.root / change.path).exists():
        # The bump creates this file. An empty file in its place may be overwritten, but no other.
        change = change.copy_with(before=b"")
    if on_disk(checkout, change.path) != change.after:  # Else a run that was killed wrote it.
        why_not = fix.write(checkout.root, change)
        if why_not:
            raise ReleaseError(why_not)
    if not change.after:
        (checkout.root / change.path).unlink(missing_ok=True)


def _undo(checkout: Checkout, change: fix.Change) -> None:
    """Reverts the change in its file, and keeps any edit that the user has saved there since.

    Raises GitError if that edit conflicts with the change.
    """
    current = on_disk(checkout, change.path)
    restored = change.before or b""
    if current != change.after:
        restored = _merge(checkout, ours=current, base=change.after, theirs=restored)
    if restored:
        fix.write(checkout.root, change.copy_with(before=current or None, after=restored))
    else:  # The bump had created the file.
        (checkout.root / change.path).unlink(missing_ok=True)


def _merge(checkout: Checkout, *, ours: bytes, base: bytes, theirs: bytes) -> bytes:
    """Returns the three-way merge of the texts. Raises GitError on a conflict."""
    files = []
    for name, data in (("ours", ours), ("base", base), ("theirs", theirs)):
        file = checkout.scratch / name
        file.write_bytes(data)
        files.append(str(file))
    return checkout.read_bytes("merge-file", "--stdout", *files)
