"""Removes the changesets that a release has turned into notes, as `changeset version` would."""

from collections.abc import Iterator

from plugfam.model import Edit
from plugfam.release import ReleaseError
from plugfam.surface import changesets
from plugfam.workspace.package import Package


def edits(package: Package) -> Iterator[Edit]:
    """Yields an edit that empties each changeset, and so deletes it. One that names other packages stays for them."""
    for changeset in changesets.waiting(package):
        if package.has(f"{changesets.folder(package)}/pre.json"):
            hint = "Run `changeset version` and commit, then name the version that it chose."
            raise ReleaseError("Changesets is in its prerelease mode, which plugfam cannot continue.", hint)
        source = changeset.source
        if len(changeset.sizes) == 1:
            yield source.overwrite(b"")
            continue
        place = changeset.places[package.name]
        line_end = source.data.index(b"\n", place.end) + 1
        line = source.span(place.lines.start, line_end)
        if sum(line.holds(other) for other in changeset.places.values()) > 1:
            raise ReleaseError(f"{source.path} names several packages on one line.", "Give each a line of its own.")
        yield line.replace("")
