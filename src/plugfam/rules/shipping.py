"""Checks that a release would include given files, and decides when --fix may add them to `files` in package.json."""

import posixpath
from collections.abc import Callable, Sequence

from plugfam.model import Span, listed
from plugfam.packagers import packager_of, ships
from plugfam.readers.data import Node
from plugfam.rules.contract import AGREES, Problem, Verdicts
from plugfam.workspace import ignore_files
from plugfam.workspace.files import join
from plugfam.workspace.package import Package


def must_ship(
    package: Package,
    paths: Sequence[str],
    *,
    at: Node | None = None,
    message: str | None = None,
    related: Callable[[str], Sequence[tuple[Span, str]]] | None = None,
    subject: str | None = None,
    fix_by_listing: str | None = None,
) -> Verdicts:
    """Agrees for each path that a release would include, and gives one problem for all the other paths.

    The problem points at the node `at`, or else at `files` in package.json.
    `related` is called with the first path that is left out, and returns more places for the problem to show.
    `fix_by_listing` is the file or folder that the fix adds to `files`, unless the author chose to omit the paths.
    """
    left_out = []
    for path in paths:
        if ships(package, path):
            yield AGREES
        else:
            left_out.append(path)
    if not left_out:
        return

    file_list = packager_of(package).file_list(package)
    edits = []
    if file_list is None:  # no npm package: it ships the files that Git has
        place = package.span
        message = message or f"A release would leave out {listed(left_out)}"
        hint = "Keep it out of tests/, and see that no .gitignore or `export-ignore` leaves it out."
    else:
        place = file_list.key_span
        message = message or f"npm would leave out {listed(left_out)}"
        if any(package.files.is_link(join(package.path, path)) for path in left_out):
            hint = "npm packs no link. Put the file itself there."
        else:
            hint = f"List {fix_by_listing or listed(left_out)} in `files`, and in no ignore file."
            if fix_by_listing and _is_oversight(file_list, fix_by_listing, left_out):
                edits.append(file_list.append(fix_by_listing))
    related_places = list(related(left_out[0])) if related else []
    if at:
        place = at.span
        if file_list:
            related_places.append((file_list.span, "what ships"))
    yield Problem(place, message, hint, related_places, subject, edits, details=" ".join(left_out))


def _is_oversight(file_list: Node, new_entry: str, left_out: Sequence[str]) -> bool:
    """Whether the author only forgot these paths in `files`, so that adding `new_entry` overrules no choice."""
    if not isinstance(file_list.value, list):  # there is no list to add to
        return False
    if new_entry.startswith("../"):  # npm packs nothing from outside the package
        return False
    for entry in file_list:
        glob = posixpath.normpath(entry.text.lstrip("!/"))
        # Either `new_entry` is listed, and an ignore file leaves it out, or the author listed only a part of it.
        if f"{glob}/".startswith(f"{new_entry}/"):
            return False
        if entry.text.startswith("!") and any(_may_exclude(glob, path) for path in left_out):  # "!assets/*.png"
            return False
    return True


def _may_exclude(glob: str, path: str) -> bool:
    """Whether the glob matches the file or a folder above it."""
    if "(" in glob:  # an extended glob such as `+(a|b)` is not parsed, so it may exclude anything
        return True
    steps = tuple(path.lower().split("/"))
    path_and_folders = [steps[:length] for length in range(1, len(steps) + 1)]
    for pattern in ignore_files.parse(glob):
        if any(pattern.matches(candidate) for candidate in path_and_folders):
            return True
    return False
