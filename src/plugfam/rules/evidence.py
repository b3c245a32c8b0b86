"""What an edit needs before it may be written. Git is asked only once there is something to fix.

A difference does not show which place is wrong, so a rule asks `was_in_step` before it offers to rewrite a value. The
engine asks `obstacle` about the edits of every rule.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from plugfam.model import Edit, Source, Span, Unreadable
from plugfam.readers import generated
from plugfam.workspace.package import Package, once

if TYPE_CHECKING:
    from plugfam.workspace.history import Blob, Snapshot

_MAX_VERSIONS = 15
_SNAPSHOTS_READ_TOGETHER = 16
_LEAD = 24  # bytes before a value, by which it is known again in an earlier version of its file
_WORD = r"""[^\s\ufeff,"'`*\[\]{}]+"""  # the 2.2.4 of "`2.2.4`,"
_DIGIT_OR_LINE_END = rb"[\d\n]"  # in "on 2.2.3 and ", what follows the last one is " and "


def was_in_step(
    package: Package, claim: Span | None, truths: Iterable[Span], agrees: Callable[[Package], object]
) -> bool:
    """Whether Git shows that the truth has moved away from the claim, and not the claim from the truth.

    `agrees` gets the package with the files of `truths` as they once were, and says whether the claim was right then.
    Only the time counts for which the text at `claim` has stood in its file. Without a `claim`, any time does.
    """
    root = package.files.root
    truth_paths = sorted({span.source.path for span in truths})
    if not truth_paths:
        return False
    paths = list(truth_paths)
    if claim:
        paths.append(claim.source.path)
    for snapshot in _read_ahead(package, _snapshots(package, tuple(paths))):  # newest first
        if claim and not _stood_in(snapshot, claim, package):
            return False
        earlier = tuple((path, snapshot[root / path]) for path in truth_paths if root / path in snapshot)
        with suppress(Unreadable):  # it may have been broken for a commit or two
            if earlier and agrees(_as_it_was(package, earlier)):
                return True
    return False


def earlier_versions(package: Package, places: Iterable[Span]) -> list[Package]:
    """Returns the package with the files of `places` as they once were, newest first, for a few commits."""
    root = package.files.root
    paths = sorted({span.source.path for span in places})
    if not paths:
        return []
    versions = []
    for snapshot in _read_ahead(package, _snapshots(package, tuple(paths))[:_MAX_VERSIONS]):
        earlier = tuple((path, snapshot[root / path]) for path in paths if root / path in snapshot)
        versions.append(_as_it_was(package, earlier))
    return versions


def files_that_had(package: Package, sources: Iterable[Source], words: list[str]) -> dict[str, list[str]]:
    """Returns, for each word, the paths from the package's folder of the sources in which Git shows it."""
    path_by_file = {package.files.root / source.path: package.relative(source) for source in sources}
    if not path_by_file or not words:
        return {}
    from plugfam.workspace import history

    found = {}
    for word, files in history.files_that_had(list(path_by_file), words).items():
        found[word] = [path_by_file[file] for file in files]
    return found


def obstacle(package: Package, edits: Iterable[Edit]) -> str:
    """Returns a sentence that says why these edits must not be made, or "" if they may."""
    for edit in edits:
        if edit.original is None:  # a new file destroys nothing
            continue
        if _is_ignored(package, edit.path):
            return f"--fix does not touch {edit.path}, which Git ignores."
        if edit.path.lower().endswith(".md") and generated.is_of_another_generator(edit.original, edit.start, edit.end):
            return "--fix does not touch a block that another generator writes: run that."
        if _loses_text(edit, edit.original) and not _can_be_restored(package, edit, edit.original):
            return "--fix does not overwrite or remove what is neither committed nor staged."
    return ""


def _read_ahead(package: Package, snapshots: list[Snapshot]) -> Iterator[Snapshot]:
    """Yields the snapshots, and fetches the files of several at a time, since starting Git is the main cost."""
    for start in range(0, len(snapshots), _SNAPSHOTS_READ_TOGETHER):
        batch = snapshots[start : start + _SNAPSHOTS_READ_TOGETHER]
        blobs: list[Blob] = []
        for snapshot in batch:
            blobs += snapshot.values()
        _contents(package, blobs)
        yield from batch


def _stood_in(snapshot: Snapshot, claim: Span, package: Package) -> bool:
    """Whether the claim's file already had the claim's text then."""
    blob = snapshot.get(package.files.root / claim.source.path)
    if blob is None:
        return False
    return _quote(claim.source.data, claim.start, claim.end) in _unwrapped_content(package, blob)


def _loses_text(edit: Edit, original: bytes) -> bool:
    """Whether the edit takes a word away. One that only adds, reorders, quotes or trims does not."""
    old_words = re.findall(_WORD, original[edit.start : edit.end].decode(errors="replace"))
    new_words = re.findall(_WORD, edit.data.decode(errors="replace"))
    return not set(old_words) <= set(new_words)


def _can_be_restored(package: Package, edit: Edit, original: bytes) -> bool:
    """Whether the text that the edit overwrites is staged or committed, so that Git can bring it back."""
    from plugfam.workspace import history

    if history.repository_of(package.files.root / edit.path) is None:
        # Without Git, one value may still take the place of another. A row, a picture or a file may not go.
        old = original[edit.start : edit.end]
        is_removal = not edit.data
        spans_lines = b"\n" in old
        is_whole_file = old == original
        return not (is_removal or spans_lines or is_whole_file)
    quote = _quote(original, edit.start, edit.end)
    return any(quote in _unwrapped_content(package, blob) for blob in _stored(package, edit.path))


def _quote(data: bytes, start: int, end: int) -> bytes:
    """Returns the text with the few words before it, by which to find it in another version of the file.

    Those words stop at the nearest number, since that may have been fixed in the meantime.
    """
    before = data[max(0, start - _LEAD) : start]
    lead = re.split(_DIGIT_OR_LINE_END, before)[-1]
    return _unwrapped(lead + data[start:end])


def _unwrapped(data: bytes) -> bytes:
    """With each run of white space as one space, so that rewrapping a paragraph changes nothing."""
    return b" ".join(data.split())


@once
def _unwrapped_content(package: Package, blob: Blob) -> bytes:
    return _unwrapped(_contents(package, [blob])[blob])


def _contents(package: Package, blobs: list[Blob]) -> dict[Blob, bytes]:
    """Returns the content of at least these blobs. Most files stay the same from one commit to the next."""
    from plugfam.workspace import history

    known = _blobs_read(package)
    missing = [blob for blob in dict.fromkeys(blobs) if blob not in known]
    known.update(zip(missing, history.read_all(missing), strict=True))
    return known


@once
def _blobs_read(_: Package) -> dict[Blob, bytes]:
    """The package's store for `_contents`, which fills it."""
    return {}


@once
def _as_it_was(package: Package, files: tuple[tuple[str, Blob], ...]) -> Package:
    """Returns the package with earlier versions of some files, given by path."""
    contents = _contents(package, [blob for _, blob in files])
    return package.with_contents({path: contents[blob] for path, blob in files})


@once
def _snapshots(package: Package, paths: tuple[str, ...]) -> list[Snapshot]:
    from plugfam.workspace import history

    return history.snapshots([package.files.root / path for path in paths])


@once
def _stored(package: Package, path: str) -> list[Blob]:
    from plugfam.workspace import history

    return history.stored(package.files.root / path)


@once
def _is_ignored(package: Package, path: str) -> bool:
    from plugfam.workspace import history

    return history.is_ignored(package.files.root / path)
