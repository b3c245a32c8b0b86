"""Asks Git whether a fix is safe: was the text once right, and can what the fix overwrites be restored?

A difference does not show which place is wrong, so a rule asks `was_in_step` before it offers to rewrite a value. The
engine asks `reason_not_to_edit` about the edits of every rule.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from plugfam.model import Edit, Source, Span, Unreadable
from plugfam.readers import generated
from plugfam.workspace.files import join, sorted_paths_under
from plugfam.workspace.package import Package, once, once_a_family

if TYPE_CHECKING:
    from plugfam.workspace.history import Blob

    Snapshot = dict[str, Blob]  # some files at one commit, by their paths. One that did not exist then is left out.

_MAX_VERSIONS = 15
_SNAPSHOTS_READ_TOGETHER = 16
_LEAD = 24  # bytes before a value, by which it is known again in an earlier version of its file
_WORD = r"""[^\s\ufeff,"'`*\[\]{}]+"""  # the 2.2.4 of "`2.2.4`,"
_DIGIT_OR_LINE_END = rb"[\d\n]"  # in "on 2.2.3 and ", what follows the last one is " and "


def was_in_step(
    package: Package, claim: Span | None, truths: Iterable[Span], agrees: Callable[[Package], object]
) -> bool:
    """Whether Git shows that a text was once right, and became wrong only because what it describes has changed.

    Say the README's "30 seconds" (the `claim`) differs from `TIMEOUT = 60` (one of the `truths`). If the constant was
    30 while the README already said so, the README is outdated, and a fix may rewrite it.

    `agrees` is given the package with the files of `truths` as they were at an earlier commit, and returns whether the
    claim was right then. The search goes back to when the claim was written or, with no `claim`, as far as it can.
    """
    truth_paths = sorted({span.source.path for span in truths})
    if not truth_paths:
        return False
    claim_path = claim.source.path if claim else None
    claim_text = _with_words_before(claim.source.data, claim.start, claim.end) if claim else b""
    paths = (*truth_paths, claim_path) if claim_path else tuple(truth_paths)
    for snapshot in _read_ahead(package, _snapshots(package, paths)):  # newest first
        if claim_path and not _had_text(package, snapshot.get(claim_path), claim_text):
            return False  # this commit is from before the claim was written
        earlier_files = _files_in(snapshot, truth_paths)
        with suppress(Unreadable):  # a file may have been broken for a commit or two
            if earlier_files and agrees(_as_it_was(package, earlier_files)):
                return True
    return False


def earlier_versions(package: Package, places: Iterable[Span]) -> list[Package]:
    """Returns the package as it was at each of the last few commits, newest first.

    Only the files that hold `places` go back in time. All other files are today's.
    """
    paths = sorted({span.source.path for span in places})
    if not paths:
        return []
    versions = []
    recent_snapshots = _snapshots(package, tuple(paths))[:_MAX_VERSIONS]
    for snapshot in _read_ahead(package, recent_snapshots):
        versions.append(_as_it_was(package, _files_in(snapshot, paths)))
    return versions


def files_that_had(package: Package, sources: Iterable[Source], words: list[str]) -> dict[str, list[str]]:
    """Returns, for each word, which of the `sources` had that word in one of their latest commits.

    An example is `{"old_tool": ["src/tools.ts"]}`. The paths start at the package's folder.
    """
    path_by_file = {package.files.root / source.path: package.relative(source) for source in sources}
    if not path_by_file or not words:
        return {}
    from plugfam.workspace import history

    found = {}
    for word, files in history.files_that_had(list(path_by_file), words).items():
        found[word] = [path_by_file[file] for file in files]
    return found


def recent_sources(package: Package, is_wanted: Callable[[str], bool], folder: str = ".") -> list[Source]:
    """Returns each version of the files below a folder in its latest commits, newest first. Deleted files count too.

    `folder` is given from the package's folder. `is_wanted` gets a file's path from `folder`.
    """
    path_by_blob = _recent_files(package, folder)
    wanted = [blob for blob, path in path_by_blob.items() if is_wanted(path)]
    contents = _load_blobs(package, wanted)
    return [Source(join(package.path, f"{folder}/{path_by_blob[blob]}"), contents[blob]) for blob in wanted]


@once
def former_files(package: Package, folder: str) -> list[str]:
    """Returns the files that a folder had in the repository's latest commits, and has no longer.

    `folder` and the paths start at the package's folder.
    """
    if not package.files.is_checkout:
        return []
    from_top = posixpath.relpath(join(package.path, folder), package.files.top)
    recent = sorted_paths_under(_recent_paths(package, package.files.repository), from_top)
    prefix = "" if from_top == "." else f"{from_top}/"
    paths = [join(folder, path.removeprefix(prefix)) for path in recent if path != from_top]
    return [path for path in paths if not package.has(path)]


def reason_not_to_edit(package: Package, edits: Iterable[Edit]) -> str:
    """Returns a sentence that says why these edits must not be made, or "" if they may."""
    for edit in edits:
        if edit.original is None:  # a new file destroys nothing
            continue
        if _is_ignored(package, edit.path):
            return f"--fix does not touch {edit.path}, which Git ignores."
        if edit.path.lower().endswith(".md") and generated.is_of_another_generator(edit.original, edit.start, edit.end):
            return "--fix does not touch a block that another generator writes: run that."
        if _loses_text(edit, edit.original) and not _is_safe_to_overwrite(package, edit, edit.original):
            return "--fix does not overwrite or remove what is neither committed nor staged."
    return ""


def _read_ahead(package: Package, snapshots: list[Snapshot]) -> Iterator[Snapshot]:
    """Yields the snapshots (each has some files at one commit), after loading the files' contents into the cache.

    It loads several snapshots at a time, since starting Git is the main cost.
    """
    for start in range(0, len(snapshots), _SNAPSHOTS_READ_TOGETHER):
        batch = snapshots[start : start + _SNAPSHOTS_READ_TOGETHER]
        blobs: list[Blob] = []
        for snapshot in batch:
            blobs += snapshot.values()
        _load_blobs(package, blobs)
        yield from batch


def _files_in(snapshot: Snapshot, paths: list[str]) -> tuple[tuple[str, Blob], ...]:
    """Returns each path with its blob at the snapshot's commit. A file that did not exist then is left out."""
    return tuple((path, snapshot[path]) for path in paths if path in snapshot)


def _loses_text(edit: Edit, original: bytes) -> bool:
    """Whether the edit takes a word away. One that only adds, reorders, quotes or trims does not."""
    old_words = re.findall(_WORD, original[edit.start : edit.end].decode(errors="replace"))
    new_words = re.findall(_WORD, edit.data.decode(errors="replace"))
    return not set(old_words) <= set(new_words)


def _is_safe_to_overwrite(package: Package, edit: Edit, original: bytes) -> bool:
    """Whether Git has the text that the edit overwrites, staged or committed. Outside Git: whether little is lost."""
    from plugfam.workspace import history

    if history.repository_of(package.files.root / edit.path) is None:
        # Only one value within a line may be replaced.
        old = original[edit.start : edit.end]
        is_removal = not edit.data
        spans_lines = b"\n" in old
        is_whole_file = old == original
        return not (is_removal or spans_lines or is_whole_file)
    old_text = _with_words_before(original, edit.start, edit.end)
    return any(_had_text(package, blob, old_text) for blob in _stored(package, edit.path))


def _with_words_before(data: bytes, start: int, end: int) -> bytes:
    """Returns `data[start:end]` with a few words before it, so that it can be found in another version of the file.

    For the `2.2.4` of "on 2.2.3 and 2.2.4", that is "and 2.2.4". The words stop at the nearest number, since an earlier
    fix may have changed that number.
    """
    before = data[max(0, start - _LEAD) : start]
    lead = re.split(_DIGIT_OR_LINE_END, before)[-1]
    return _unwrapped(lead + data[start:end])


def _unwrapped(data: bytes) -> bytes:
    """With each run of white space as one space, so that rewrapping a paragraph changes nothing."""
    return b" ".join(data.split())


@once
def _had_text(package: Package, blob: Blob | None, unwrapped_text: bytes) -> bool:
    """Whether that version of a file has the text. `blob` is None if the file did not exist yet.

    It is cached, since a long page is slow to search, and may have stayed the same through many commits.
    """
    if blob is None:
        return False
    is_on_one_line = unwrapped_text in _load_blobs(package, [blob])[blob]  # as it mostly is, which spares unwrapping
    return is_on_one_line or unwrapped_text in _unwrapped_content(package, blob)


@once
def _unwrapped_content(package: Package, blob: Blob) -> bytes:
    return _unwrapped(_load_blobs(package, [blob])[blob])


def _load_blobs(package: Package, blobs: list[Blob]) -> dict[Blob, bytes]:
    """Reads from Git those blobs that are not cached yet. Returns the whole cache, which has each blob's content."""
    from plugfam.workspace import history

    known = _blobs_read(package)
    missing = [blob for blob in dict.fromkeys(blobs) if blob not in known]
    known.update(zip(missing, history.read_all(missing), strict=True))
    return known


@once
def _blobs_read(_: Package) -> dict[Blob, bytes]:
    """The package's store for `_load_blobs`, which fills it."""
    return {}


@once
def _as_it_was(package: Package, files: tuple[tuple[str, Blob], ...]) -> Package:
    """Returns the package with earlier versions of some files, given by path."""
    contents = _load_blobs(package, [blob for _, blob in files])
    return package.with_contents({path: contents[blob] for path, blob in files})


@once
def _snapshots(package: Package, paths: tuple[str, ...]) -> list[Snapshot]:
    from plugfam.workspace import history

    path_by_file = {package.files.root / path: path for path in paths}
    found = []
    for blob_by_file in history.snapshots(list(path_by_file)):
        found.append({path_by_file[file]: blob for file, blob in blob_by_file.items()})
    return found


@once
def _recent_files(package: Package, folder: str) -> dict[Blob, str]:
    from plugfam.workspace import history

    return history.recent_files((package.folder / folder).resolve())


@once_a_family
def _recent_paths(_: Package, repository: Path) -> list[str]:
    from plugfam.workspace import history

    return history.recent_paths(repository)


@once
def _stored(package: Package, path: str) -> list[Blob]:
    from plugfam.workspace import history

    return history.stored(package.files.root / path)


@once
def _is_ignored(package: Package, path: str) -> bool:
    from plugfam.workspace import history

    return history.is_ignored(package.files.root / path)
