"""Sorts notes under the headings, and gives them the bullets, that a changelog already uses."""

import re
from collections.abc import Iterable, Sequence

from plugfam import versions
from plugfam.readers.changelog import Changelog
from plugfam.release.pending import CHANGESETS, Note, entries_by_title

Groups = dict[str, list[str]]  # Entries with their bullets, by heading. Those under "" have none.

# A heading for each kind of note, in the order in which they are written.
_CHANGESETS = {
    "breaking": "Major Changes",
    "feature": "Minor Changes",
    "fix": "Patch Changes",
    "other": "Patch Changes",
}
_CONVENTIONAL = {"breaking": "⚠ BREAKING CHANGES", "feature": "Features", "fix": "Bug Fixes", "other": "Other Changes"}
_KEEP_A_CHANGELOG = {"feature": "Added", "breaking": "Changed", "other": "Changed", "fix": "Fixed"}
_NO_HEADINGS = dict.fromkeys(_CONVENTIONAL, "")
_FIRST_BULLET = re.compile(r"(?m)^[-*+](?= )")  # the `*` of `* An item`


def grouped(changelog: Changelog | None, notes: Sequence[Note]) -> Groups:
    """Returns the notes as list items under their headings: `{"Bug Fixes": ["- No leak."]}`."""
    titles = _titles(changelog, notes)
    bullet = _bullet(changelog)
    groups: Groups = {}
    for kind, title in titles.items():
        for note in notes:
            if note.kind != kind or not note.text:
                continue
            is_from_changeset = bool(note.size)  # It keeps its author's words.
            lacks_breaking_heading = kind == "breaking" and title == titles["other"]
            needs_prefix = lacks_breaking_heading and not is_from_changeset
            text = f"**Breaking:** {note.text}" if needs_prefix else note.text
            groups.setdefault(title, []).append(_as_item(bullet, text))
    return groups


def of_prereleases(changelog: Changelog, version: str) -> Groups:
    """Returns, for a final version such as 2.0.0, the entries of 2.0.0-rc.1 and its other prereleases, oldest first."""
    groups: Groups = {}
    for stated, section in reversed(changelog.releases):
        if not versions.prerelease(version) and stated.value.startswith(f"{version}-"):
            groups = merged([groups, entries_by_title(changelog.document, section.body)])
    return groups


def merged(all_groups: Iterable[Groups]) -> Groups:
    """Returns the groups as one. An entry that stands twice is kept once."""
    together: Groups = {}
    for groups in all_groups:
        for title, entries in groups.items():
            known = together.setdefault(title, [])
            known += [entry for entry in entries if entry not in known]
    return together


def as_markdown(groups: Groups, heading_level: int = 3) -> str:
    parts = []
    for title in sorted(groups, key=bool):  # What has no heading comes first.
        if title:
            parts.append(f"{'#' * heading_level} {title}")
        parts.append(joined(groups[title]))
    return "\n\n".join(parts)


def joined(entries: Sequence[str]) -> str:
    """Joins entries as Markdown: list items on consecutive lines, and a blank line around a paragraph."""
    text = ""
    was_item = False
    for entry in entries:
        is_item = _FIRST_BULLET.match(entry) is not None
        text += ("\n" if is_item and was_item else "\n\n") + entry
        was_item = is_item
    return text.lstrip("\n")


def _titles(changelog: Changelog | None, notes: Sequence[Note]) -> dict[str, str]:
    """Returns the heading for each kind of note, such as `{"fix": "Bug Fixes", …}`, in the changelog's style."""
    if changelog and changelog.releases:
        for heading in changelog.document.headings:
            for style in (_CHANGESETS, _CONVENTIONAL, _KEEP_A_CHANGELOG):
                if heading.text.lower() in [title.lower() for title in style.values()]:
                    return style
    if any(note.source == CHANGESETS for note in notes):
        return _CHANGESETS
    # Earlier releases have none of the known headings, so add none. A lone "Other Changes" would say nothing either.
    has_own_style = changelog is not None and bool(changelog.releases)
    if has_own_style or all(note.kind == "other" for note in notes):
        return _NO_HEADINGS
    return _CONVENTIONAL


def _bullet(changelog: Changelog | None) -> str:
    for section in changelog.sections if changelog else []:
        bullet = _FIRST_BULLET.search(section.body.text)
        if bullet:
            return bullet.group()
    return "-"


def _as_item(bullet: str, text: str) -> str:
    first_line, *other_lines = text.split("\n")
    indented = [f"  {line}".rstrip() for line in other_lines]
    return "\n".join([f"{bullet} {first_line}", *indented])
