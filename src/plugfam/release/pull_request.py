"""Adds to `check --changed` what a branch means for the next release: a missing note, and changed tools or options."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from plugfam.check import registry
from plugfam.check.findings import from_problem
from plugfam.model import Finding, Report, Unreadable
from plugfam.readers import changeset
from plugfam.release import bump, changesets_config, first_few, pending, surface_changes
from plugfam.release.changed import Comparison
from plugfam.release.checkout import by_repository, open_checkout
from plugfam.rules import Problem
from plugfam.surface import changesets
from plugfam.surface import version as package_version
from plugfam.workspace.discovery import discover
from plugfam.workspace.files import folder_of, join
from plugfam.workspace.package import Package

_MOST_LISTED_CHANGES = 20  # of one package


def review(report: Report, paths: Sequence[Path], ref: str, *, warns: bool, with_surface: bool) -> Report:
    """Adds to the report of a check of `paths` what its packages have changed since the merge base with `ref`.

    With `warns`, that is each missing release note. With `with_surface`, it is each change to what a plugin offers.
    """
    checked_paths = {result.path for result in report.packages}
    packages = [package for package in discover(paths).packages if package.path in checked_paths]
    findings = list(report.findings)
    notes = list(report.notes)
    for repository, members in by_repository(packages).items():
        with open_checkout(repository, offline=True) as checkout:
            base = checkout.read("merge-base", "--end-of-options", ref, "HEAD")
            comparison = Comparison(checkout, until=None)
            for package in members:
                with suppress(Unreadable):  # The contracts report such a file.
                    if warns:
                        findings += _missing_note(comparison, package, base)
                    if with_surface:
                        notes += _surface_lines(comparison, package, base)
    return report.copy_with(findings=tuple(findings), notes=tuple(notes))


def _missing_note(comparison: Comparison, package: Package, base: str) -> list[Finding]:
    """Returns a warning where the branch changes what the package ships, and adds neither a note nor a version."""
    version = package_version.version(package).text
    has_users = bool(package.hosts or package.changelog) and bump.is_releasable(version)
    # No note is expected of a package that is never released, or whose notes are made from its commits.
    if not has_users or not pending.keeps_notes_by_hand(package) or changesets_config.is_ignored(package):
        return []
    shipped = comparison.shipped_changes(package, base)
    earlier = comparison.earlier(package, base)
    is_new_or_bumped = package_version.version(earlier).text != version
    if not shipped.files or is_new_or_bumped:
        return []
    added_notes = set(pending.written_notes(package)) - set(pending.written_notes(earlier))
    if added_notes:
        return []

    if not changesets.are_used(package):
        hint = "Say what has changed under Unreleased in its changelog."
    elif _has_empty_changeset(comparison, package, base):
        return []
    else:
        hint = "Run `changeset add`, or `changeset add --empty` if its users need not know."
    message = f"This branch changes what {package.name} ships, in {first_few(shipped.files)}, and adds no note"
    problem = Problem(package.span, message, hint, subject=package.name)
    return [from_problem(registry.MISSING_NOTE, "warning", package.label, problem)]


def _has_empty_changeset(comparison: Comparison, package: Package, base: str) -> bool:
    """Whether the branch adds a changeset that names no package, which says that it needs no release."""
    folder = join(package.path, changesets.folder(package))
    for path, earlier in comparison.paths(package, base).items():
        is_new_changeset = not earlier and folder_of(path) == folder and path.endswith(".md")
        if is_new_changeset and package.files.is_file(path) and not changeset.read(package.files.read_text(path)).sizes:
            return True
    return False


def _surface_lines(comparison: Comparison, package: Package, base: str) -> list[str]:
    """Returns a line for each tool, option, skill or the like that was added, removed or changed since `base`."""
    earlier = comparison.earlier(package, base)
    # There is nothing to compare if the package is new, or if nothing that it ships has changed.
    if not earlier.has(earlier.manifest_path) or not comparison.shipped_changes(package, base):
        return []
    found = surface_changes.compare(earlier, package)
    lines = [f"{package.name}, {change.effect}: {change.text}." for change in found.changes[:_MOST_LISTED_CHANGES]]
    if len(found.changes) > _MOST_LISTED_CHANGES:
        lines.append(f"{package.name} has {len(found.changes) - _MOST_LISTED_CHANGES} more changes to its surface.")
    return lines + [f"{package.name}, not compared: {part}." for part in found.unread]
