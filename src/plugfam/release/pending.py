"""Collects the notes of a package's next release, and works out the size of the bump that they ask for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from plugfam import versions
from plugfam.model import Record, Span
from plugfam.readers.changelog import Changelog
from plugfam.readers.markdown import Markdown
from plugfam.release import SIZES, commit_log
from plugfam.release.checkout import Checkout
from plugfam.release.entries import has_entries
from plugfam.surface import changesets
from plugfam.surface import version as package_version
from plugfam.workspace.package import Package

UNRELEASED = "unreleased"
CHANGESETS = "changesets"
COMMITS = "commits"

_KIND_BY_SIZE = {"major": "breaking", "minor": "feature", "patch": "fix", "none": "other"}
# `**Breaking:** …`, `BREAKING CHANGE: …`, `… (breaking)`, but not `Stop breaking long lines` or `non-breaking`
_SAYS_BREAKING = re.compile(r"(?<![\w-])BREAKING\b|(?i:^\W*breaking(?: changes?)?\s*[:*_\]!]|[(\[*]breaking[)\]*:])")
_BREAKING_HEADING = re.compile(r"(?i)\W*(breaking|major changes)\b")  # `⚠ BREAKING CHANGES`
_FEATURE_HEADING = re.compile(r"(?i)\W*(added|new|features?|minor changes)\b")  # `Added`, `New features`
_BETWEEN_ENTRIES = re.compile(rb"\n(?=[-*+] )|\n\s*\n(?=\S)")  # before `- An item`, or before a paragraph
_BULLET = re.compile(r"^[-*+] +")  # the `- ` of `- An item`


class Note(Record):
    text: str  # Markdown, without a bullet
    kind: str = "other"  # or `breaking`, `feature` or `fix`
    source: str = COMMITS
    size: str | None = None  # the bump that a changeset names: `major`, `minor`, `patch` or `none`


class Pending(Record):
    notes: tuple[Note, ...]
    bump: str | None  # `major`, `minor` or `patch`, already moved down before 1.0. None where nothing asks for one

    @property
    def source(self) -> str | None:
        """`unreleased`, `changesets` or `commits`: that of the first note."""
        return self.notes[0].source if self.notes else None

    @property
    def breaking(self) -> list[Note]:
        return [note for note in self.notes if note.kind == "breaking"]


def pending(checkout: Checkout, package: Package, since: str | None, until: str = "HEAD") -> Pending:
    """Returns the Unreleased entries and the changesets or, where neither is in use, the package's commits.

    `since` is a commit or tag of the last release, if there is one. Raises Unreadable for a broken changeset.
    """
    notes = written_notes(package)
    if not notes and not keeps_notes_by_hand(package):
        notes = commit_notes(checkout, package, since, until)
    return Pending(tuple(notes), _asked_bump(package, notes))


def written_notes(package: Package) -> list[Note]:
    """Returns the Unreleased entries and the changesets that name the package. It runs no git."""
    notes = _unreleased_notes(package.changelog) if package.changelog else []
    return notes + changeset_notes(package)


def changeset_notes(package: Package) -> list[Note]:
    notes = []
    for changeset in changesets.waiting(package):
        size = changeset.sizes[package.name]
        notes.append(Note(changeset.summary, _KIND_BY_SIZE[size], CHANGESETS, size))
    return notes


def keeps_notes_by_hand(package: Package) -> bool:
    """Whether the package has an Unreleased section or uses changesets. Its commits are then not taken as notes."""
    has_unreleased = package.changelog is not None and Changelog(package.changelog).unreleased is not None
    return has_unreleased or changesets.are_used(package)


def commit_notes(checkout: Checkout, package: Package, since: str | None, until: str) -> list[Note]:
    commits = commit_log.changes(checkout, package, since or last_listed_release(checkout, package, until), until)
    return [Note(commit.text, commit.kind) for commit in commits]


def last_listed_release(checkout: Checkout, package: Package, until: str) -> str | None:
    """Returns the commit that added the newest release to the changelog. It marks the last release if no tag does."""
    releases = Changelog(package.changelog).releases if package.changelog else []
    if not releases:
        return None
    _, newest = releases[0]
    path = (package.files.root / newest.heading.source.path).relative_to(package.files.repository)
    heading = newest.heading.text.splitlines()[0]
    # `-S` finds the commits that add or remove this text.
    return checkout.read("log", "-1", "--no-show-signature", "--format=%H", f"-S{heading}", until, "--", path) or None


def entries_by_title(document: Markdown, body: Span) -> dict[str, list[str]]:
    """Returns a section's items and paragraphs by the heading over them: `{"": ["Hi."], "Fixed": ["- A leak."]}`."""
    titles = [""]
    parts = []
    start = body.start
    for heading in document.headings:
        if body.holds(heading.span):
            parts.append(document.source.span(start, heading.span.start))
            titles.append(heading.text)
            start = heading.span.end
    parts.append(document.source.span(start, body.end))

    found: dict[str, list[str]] = {}
    for title, part in zip(titles, parts, strict=True):
        if has_entries(part):
            found.setdefault(title, []).extend(_entries_in(document, part))
    return found


def _entries_in(document: Markdown, part: Span) -> list[str]:
    """Splits a part into its items and paragraphs. Code is never split, since a line in it may look like an item."""
    source = document.source
    starts = [part.start]
    for gap in _BETWEEN_ENTRIES.finditer(source.data, part.start, part.end):
        if not document.is_in_code_block(source.span(gap.start(), gap.end())):
            starts.append(gap.end())
    entries = [source.span(start, end) for start, end in pairwise([*starts, part.end])]
    return [entry.text.replace("\r\n", "\n").strip() for entry in entries if has_entries(entry)]


def _unreleased_notes(document: Markdown) -> list[Note]:
    section = Changelog(document).unreleased
    if not section:
        return []
    notes = []
    for title, entries in entries_by_title(document, section.body).items():
        for entry in entries:
            text = _BULLET.sub("", entry)
            notes.append(Note(text, _kind_of_entry(title, text), UNRELEASED))
    return notes


def _kind_of_entry(title: str, text: str) -> str:
    if _BREAKING_HEADING.match(title) or _SAYS_BREAKING.search(text):
        return "breaking"
    return "feature" if _FEATURE_HEADING.match(title) else "other"


def _asked_bump(package: Package, notes: Sequence[Note]) -> str | None:
    """Returns the largest bump that a note asks for: the size that a changeset names, or else that of its kind."""
    version = package_version.version(package).text
    sizes = [note.size or size_for(note.kind, version) for note in notes]
    real_sizes = [size for size in sizes if size in SIZES]  # A changeset may also say `none`.
    return max(real_sizes, key=SIZES.index, default=None)


def size_for(kind: str, version: str) -> str:
    """Returns the bump that a `breaking` change, a `feature` or any other kind needs. Before 1.0, it is one less."""
    is_before_one = versions.numbers(version)[:1] == (0,)
    if kind == "breaking":
        return "minor" if is_before_one else "major"
    if kind == "feature" and not is_before_one:
        return "minor"
    return "patch"
