"""Gathers what `plugfam status` reports about each package, and formats it as text or JSON."""

import re
from collections.abc import Iterator, Sequence
from textwrap import shorten
from typing import Any

from plugfam.model import Unreadable, listed, plural
from plugfam.release import UNSHALLOW, ReleaseError, bump, changesets_config, first_few
from plugfam.release.changed import Comparison
from plugfam.release.checkout import by_repository, open_checkout
from plugfam.release.status import Status
from plugfam.report.terminal import paint, printable
from plugfam.workspace.package import Package

FORMAT_VERSION = 1

Entry = dict[str, Any]  # one package, as schemas/status.json describes it

_MOST_LISTED = 10  # notes, or changes to the surface
_NO_NOTE = "It has changed, but has no note that says how."
_IGNORED = ".changeset/config.json ignores it, so `release --all` leaves it out."
_WARNINGS_THAT_SKIP_A_RELEASE = {_NO_NOTE, _IGNORED}
_LABEL_WIDTH = 10
_NOTE_WIDTH = 88
_SHORT_ID = 7  # characters of a commit's id
_MARKDOWN_ESCAPE = re.compile(r"\\(?=[\[\]<>*_#])")  # the backslash of `\[HIGH]`
_STYLE_BY_EFFECT = {"breaking": "error", "addition": "pass", "other": "dim"}


def gather(packages: Sequence[Package]) -> list[Entry]:
    """Returns an entry for each package, from the working tree and this clone's tags. No remote is asked."""
    entries = []
    for repository, members in by_repository(packages).items():
        with open_checkout(repository, offline=True) as checkout:
            checkout.require_head()
            if checkout.is_shallow():
                raise ReleaseError("This clone is too shallow to tell what has changed since a release.", UNSHALLOW)
            comparison = Comparison(checkout, until=None)
            entries += [_entry_or_error(comparison, package) for package in members]
    return entries


def _entry_or_error(comparison: Comparison, package: Package) -> Entry:
    identity = {"name": package.name, "path": package.path}
    try:
        return identity | _entry(Status(comparison, package))
    except Unreadable as error:
        return identity | {"error": f"{error.span.source.path}:{error.span.line}: {error.message}. {error.help}"}
    finally:
        package.forget()  # Frees its parsed files, so that memory does not grow with the number of packages.


def _entry(status: Status) -> Entry:
    if not status.is_releasable:
        return {"version": status.version or None, "releasable": False}
    last = status.last_release
    refusal = _refusal(status)
    return {
        "version": status.version,
        "releasable": True,
        "last_release": {"tag": last.tag, "version": last.version, "commit": last.source_commit} if last else None,
        "untagged_since": status.untagged_release.source_commit if status.untagged_release else None,
        "changed_files": list(status.shipped_changes.files),
        "changed_bundled": list(status.shipped_changes.bundled),
        "notes": [{"text": note.text, "kind": note.kind, "source": note.source} for note in status.pending.notes],
        "surface_changes": [change.as_dict() for change in status.surface.changes],
        "unread": list(status.surface.unread),
        "least_bump": status.least_bump,
        "next_version": None if refusal else status.next_version,
        "refusal": refusal,
        "warnings": list(_warnings(status)),
    }


def _refusal(status: Status) -> str | None:
    """Returns why `plugfam release` would refuse the version that fits the changes, or None if it would take it."""
    if not status.next_version:
        return None
    try:
        status.require_usable_version(status.next_version)
    except ReleaseError as error:
        return str(error)
    return None


def _warnings(status: Status) -> Iterator[str]:
    if status.has_changed_without_bump:
        hosts = listed(host.title for host in status.package.hosts if host.updates_by_version)
        yield f"It has changed, but is still {status.version}, so its {hosts} users get nothing until it is released."
    if status.has_changes and changesets_config.is_ignored(status.package):
        yield _IGNORED
    elif status.has_changes and not (status.pending.notes or status.shipped_changes.bundled or status.awaits_tag):
        yield _NO_NOTE
    if status.warning_on_notes:
        yield status.warning_on_notes
    if status.awaits_tag:
        try:
            status.require_large_enough_bump(status.version)
        except ReleaseError:
            yield f"{status.version} is too small a bump for these changes."


def as_json(entries: Sequence[Entry]) -> dict[str, Any]:
    return {"version": FORMAT_VERSION, "packages": list(entries)}


def as_text(entries: Sequence[Entry]) -> str:
    """A block for each package with something to release, and a few lines for all the rest."""
    blocks = []
    others = []
    for entry in entries:
        if "error" in entry:
            blocks.append(f"{paint(printable(entry['name']), 'bold')}\n{_row('error', entry['error'], 'error')}")
        elif entry.get("next_version") or entry.get("refusal"):
            blocks.append("\n".join(_package_lines(entry)))
        else:
            others.append(entry)

    closing = [printable(line) for line in _why_not_released(others)]
    changed = [entry for entry in entries if entry.get("next_version")]
    ready = [entry for entry in changed if _WARNINGS_THAT_SKIP_A_RELEASE.isdisjoint(entry["warnings"])]
    refused = [entry["name"] for entry in entries if entry.get("refusal")]
    if refused:
        closing.append(printable(f"`plugfam release` would refuse {first_few(refused)}: see above."))
    elif ready:
        closing.append(f"{plural(len(ready), 'package')} to release. Next: plugfam release --all --dry-run")
    if closing:
        blocks.append("\n".join(closing))
    return "\n\n".join(blocks) + "\n"


def _why_not_released(entries: Sequence[Entry]) -> Iterator[str]:
    """Yields a line for each reason, with the packages that it holds for."""
    unchanged = []
    libraries = []
    without_version = []
    for entry in entries:
        if entry["releasable"]:
            unchanged.append(entry["name"])
        elif bump.is_releasable(entry["version"] or ""):
            libraries.append(entry["name"])
        else:
            without_version.append(entry["name"])
    if unchanged:
        yield f"Nothing to release in {first_few(unchanged)}."
    if libraries:
        yield f"Left out as a library with no changelog and no tag: {first_few(libraries)}."
    if without_version:
        yield f"Left out for lack of a version such as 1.2.3: {first_few(without_version)}."


def _package_lines(entry: Entry) -> Iterator[str]:
    if entry["refusal"]:
        step = f"{entry['version']}, with no next version"
    elif entry["next_version"] == entry["version"]:
        step = f"{entry['version']}, which has no tag yet"
    else:
        step = f"{entry['version']} → {entry['next_version']} ({entry['least_bump']})"
    yield f"{paint(printable(entry['name']), 'bold')} {step}"

    yield _row("released", _last_release(entry))
    if entry["changed_files"]:
        yield _row("changed", first_few(entry["changed_files"]))
    if entry["changed_bundled"]:
        yield _row("bundles", f"changes in {first_few(entry['changed_bundled'])}")
    texts = [_MARKDOWN_ESCAPE.sub("", note["text"]) for note in entry["notes"]]
    notes = [shorten(text, _NOTE_WIDTH, placeholder=" …") for text in texts]
    yield from _at_most([_row("note", note) for note in notes])
    yield from _at_most([_change_row(change) for change in entry["surface_changes"]])
    for part in entry["unread"]:
        yield _row("unread", part)
    for warning in entry["warnings"]:
        yield _row("warning", warning, "warning")
    if entry["refusal"]:
        why, *hints = entry["refusal"].splitlines()
        yield _row("refused", why, "error")
        yield from [_row("", hint) for hint in hints]


def _last_release(entry: Entry) -> str:
    if entry["untagged_since"]:
        return f"{entry['version']} at {entry['untagged_since'][:_SHORT_ID]}, with no tag"
    return entry["last_release"]["tag"] if entry["last_release"] else "never"


def _change_row(change: dict[str, str]) -> str:
    return _row(change["effect"], change["text"], _STYLE_BY_EFFECT[change["effect"]])


def _at_most(rows: list[str]) -> list[str]:
    if len(rows) <= _MOST_LISTED + 1:
        return rows
    return [*rows[:_MOST_LISTED], _row("", f"and {len(rows) - _MOST_LISTED} more, which --format json lists")]


def _row(label: str, text: str, style: str = "dim") -> str:
    return f"  {paint(label.ljust(_LABEL_WIDTH), style)}{printable(text)}"
