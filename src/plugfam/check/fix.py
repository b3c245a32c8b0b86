"""Applies edits: first in memory, until nothing more is to fix; then to the disk, or as a diff."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from plugfam.model import Edit, Record, Report
from plugfam.workspace.boundary import is_inside

MAX_PASSES = 20
DRAFT_PREFIX = ".plugfam-"  # and eight characters: the name of a file's new bytes, until they replace the old

# Checks the family with some files replaced. It gets their new bytes, by path.
CheckWithOverlay = Callable[[Mapping[str, bytes]], Report]


class Change(Record):
    path: str
    before: bytes | None  # None for a new file
    after: bytes


class Fixed(Record):
    changes: list[Change]
    report: Report  # what is left once the changes are made
    first: Report  # what the check found before any change

    @property
    def settled(self) -> int:
        """How many findings the changes take away."""
        return max(0, self.first.fixable - self.report.fixable)


def apply(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Returns `data` with the edits made. An edit that overlaps an earlier one is left for the next pass."""
    distinct_edits = dict.fromkeys(edits)
    pieces = []
    position = 0
    for edit in sorted(distinct_edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start >= position:
            pieces.append(data[position : edit.start])
            pieces.append(edit.data)
            position = edit.end
    pieces.append(data[position:])
    return b"".join(pieces)


def changes(edits: Iterable[Edit]) -> dict[str, Change]:
    """Applies the edits in memory, and returns each file's old and new bytes, by path."""
    edits_by_path = defaultdict(list)
    for edit in edits:
        edits_by_path[edit.path].append(edit)
    changes_by_path = {}
    for path, file_edits in edits_by_path.items():
        original = file_edits[0].original  # every edit of a file carries the same original bytes
        changes_by_path[path] = Change(path, original, apply(original or b"", file_edits))
    return changes_by_path


def combined(earlier: dict[str, Change], later: dict[str, Change]) -> dict[str, Change]:
    """Merges two rounds of changes. A file in both keeps its first `before` and its last `after`."""
    both = dict(earlier)
    for path, change in later.items():
        if path in earlier:
            both[path] = change.copy_with(before=earlier[path].before)
        else:
            both[path] = change
    return both


def overlay(changes_by_path: dict[str, Change]) -> dict[str, bytes]:
    """Returns the new bytes of each changed file, by path, for a check to read instead of the disk."""
    return {path: change.after for path, change in changes_by_path.items()}


def in_memory(check: CheckWithOverlay) -> Fixed:
    """Checks, applies the findings' edits and checks again, until a pass changes nothing. Nothing is written."""
    first_report = check({})
    report = first_report
    so_far: dict[str, Change] = {}
    for _ in range(MAX_PASSES):
        with_this_pass = combined(so_far, changes(_edits_of(report)))
        if with_this_pass == so_far:
            break
        so_far = with_this_pass
        report = check(overlay(so_far))
    real_changes = [change for change in so_far.values() if change.after != change.before]
    return Fixed(sorted(real_changes), report, first_report)


def _edits_of(report: Report) -> Iterator[Edit]:
    for finding in report.findings:
        yield from finding.edits


def write(root: Path, change: Change) -> str | None:
    """Writes the change to disk and returns None, or leaves the file alone and returns the reason.

    The file keeps its owner, group, mode and hard links.
    """
    target = (root / change.path).resolve()
    if not is_inside(target, root):
        return f"{change.path} lies outside the repository, and was left alone."
    try:
        current = target.read_bytes() if target.exists() else None
        if current == change.after:  # written already, as happens when two paths are links to one file
            return None
        if current != change.before:
            return f"{change.path} has changed since it was read, and was left alone. Run this again."
        if current is None:
            _create(target, change.after)
        else:
            _update(target, current, change.after)
    except OSError as error:
        return f"{change.path} cannot be written: {error.strerror}."
    return None


def _create(target: Path, data: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    file = target.open("xb")
    try:
        with file:
            file.write(data)
    except OSError:  # leave no half of a file behind
        target.unlink()
        raise


def _update(target: Path, before: bytes, after: bytes) -> None:
    """Writes an existing file: atomically if that keeps its hard links and its owner, and otherwise in place."""
    has_hard_links = target.stat().st_nlink > 1
    if has_hard_links or not _replace(target, after):
        _write_in_place(target, before, after)


def _replace(target: Path, data: bytes) -> bool:
    """Replaces the file in one step, so that a reader sees the old file or the new.

    Returns False, and changes nothing, where the new file cannot be given the old one's owner.
    """
    import shutil
    import tempfile

    handle, name = tempfile.mkstemp(prefix=DRAFT_PREFIX, dir=target.parent)
    draft = Path(name)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
        old = target.stat()
        new = draft.stat()
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):  # never on Windows, which has no `chown`
            try:
                shutil.chown(draft, old.st_uid, old.st_gid)
            except OSError:
                return False
        shutil.copystat(target, draft)  # for the mode and the access lists
        os.utime(draft)  # `copystat` also copied the old times, but the file has changed now
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return True


def _write_in_place(target: Path, before: bytes, after: bytes) -> None:
    """Overwrites the file itself, and puts the old bytes back if that fails."""
    try:
        _overwrite(target, after)
    except OSError:  # on a full disk, the old bytes still fit
        _overwrite(target, before)
        raise


def _overwrite(target: Path, data: bytes) -> None:
    with target.open("r+b") as file:
        file.write(data)
        file.truncate()


def diff(file_changes: Iterable[Change]) -> Iterator[bytes]:
    """Yields the lines of a patch that `git apply` takes. A binary file is only named."""
    for change in file_changes:
        yield from _diff_of_file(change)


def _diff_of_file(change: Change) -> Iterator[bytes]:
    """Yields the lines of one file's unified diff."""
    import difflib
    import io

    old_name = os.fsencode("/dev/null" if change.before is None else f"a/{change.path}")
    new_name = os.fsencode(f"b/{change.path}")
    before = change.before or b""
    if b"\0" in before or b"\0" in change.after:
        yield b"Binary files %s and %s differ\n" % (old_name, new_name)
        return
    # Unlike `splitlines`, `readlines` ends a line at a line feed alone, as Git does.
    old_lines = io.BytesIO(before).readlines()
    new_lines = io.BytesIO(change.after).readlines()
    for line in difflib.diff_bytes(difflib.unified_diff, old_lines, new_lines, old_name, new_name):
        if line.endswith(b"\n"):
            yield line
        else:
            yield line + b"\n"
            yield b"\\ No newline at end of file\n"
