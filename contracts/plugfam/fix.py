"""Applies edits: first in memory, until nothing more is to mend; then to the disk, or as a diff."""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from plugfam.model import Edit, Report

MAX_PASSES = 20


class Change(NamedTuple):
    path: str
    before: bytes | None  # None for a new file
    after: bytes


class Mended(NamedTuple):
    changes: list[Change]
    report: Report  # what is left once the changes are made
    settled: int  # findings


def apply(data: bytes, edits: Iterable[Edit]) -> bytes:
    """An edit that overlaps an earlier one is left out: the next pass works it out anew."""
    pieces, done = [], 0
    for edit in sorted(dict.fromkeys(edits), key=lambda edit: (edit.start, edit.end)):
        if edit.start >= done:
            pieces += [data[done : edit.start], edit.data]
            done = edit.end
    return b"".join([*pieces, data[done:]])


def mend(check: Callable[[Mapping[str, bytes]], Report]) -> Mended:
    """`check` judges the family with some files replaced, by path. Nothing is written."""
    overlay: dict[str, bytes] = {}
    originals: dict[str, bytes | None] = {}
    report = first = check(overlay)
    for _ in range(MAX_PASSES):
        edits = defaultdict(list)
        for edit in (edit for finding in report.findings for edit in finding.edits):
            edits[edit.path].append(edit)
        for path in edits.keys() - originals.keys():
            originals[path] = edits[path][0].original
        mended = {path: apply(overlay.get(path, originals[path] or b""), edits[path]) for path in edits}
        if mended.items() <= overlay.items():
            break
        overlay |= mended
        report = check(overlay)
    changes = [Change(path, originals[path], new) for path, new in sorted(overlay.items()) if new != originals[path]]
    fixable = [sum(bool(finding.edits) for finding in each.findings) for each in (first, report)]
    return Mended(changes, report, max(0, fixable[0] - fixable[1]))


def write(root: Path, change: Change) -> str | None:
    """Replaces the file in one step, keeping its mode. Returns why not, where it is left alone."""
    import tempfile

    target = (root / change.path).resolve()
    if not target.is_relative_to(root) or ".git" in map(str.lower, target.relative_to(root).parts):
        return f"{change.path} lies outside the repository, and was left alone."
    try:
        current = target.read_bytes() if target.exists() else None
        if current == change.after:  # the same file, under a second name
            return None
        if current != change.before:
            return f"{change.path} has changed since it was read, and was left alone. Run this again."
        target.parent.mkdir(parents=True, exist_ok=True)
        mode = 0o644 if change.before is None else stat.S_IMODE(target.stat().st_mode)
        handle, name = tempfile.mkstemp(prefix=".plugfam-", dir=target.parent)
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(change.after)
            Path(name).chmod(mode)
            Path(name).replace(target)
        finally:
            with suppress(FileNotFoundError):
                Path(name).unlink()
    except OSError as error:
        return f"{change.path} cannot be written: {error.strerror}."
    return None


def diff(changes: Iterable[Change]) -> Iterator[bytes]:
    """The lines of a patch that `git apply` takes, but for images, which it only names."""
    import difflib
    import io

    for path, before, after in changes:
        old, new = os.fsencode("/dev/null" if before is None else f"a/{path}"), os.fsencode(f"b/{path}")
        if b"\0" in after or b"\0" in (before or b""):
            yield b"Binary files %s and %s differ\n" % (old, new)
            continue
        sides = (io.BytesIO(data).readlines() for data in (before or b"", after))
        for line in difflib.diff_bytes(difflib.unified_diff, next(sides), next(sides), old, new):
            yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
