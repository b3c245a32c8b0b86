"""Finds the packages that a command is about, from its PATH, --package and --changed arguments."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from plugfam.check import unchecked
from plugfam.model import Refusal
from plugfam.workspace.discovery import Family, NoPackage, discover
from plugfam.workspace.package import Package


def find_family(
    paths: Sequence[Path],
    packages: Sequence[str] = (),
    changed: str | None = None,
    overlay: Mapping[str, bytes] | None = None,
) -> Family:
    """Returns the packages that PATH, --package and --changed select."""
    try:
        family = discover(paths, overlay).only(packages)
    except NoPackage as refusal:
        raise _with_hints_on_stray_plugins(refusal) from None
    if changed is None:
        return family

    from plugfam.check.changes import touched

    return touched(family, changed)


def find_package(name_or_folder: str) -> Package:
    """Returns the package that the user named by its folder or, if there is no such folder, by its name."""
    folder = Path(name_or_folder)
    family = find_family([folder]) if folder.is_dir() else find_family([], [name_or_folder])
    # A workspace's root may be a package itself. It is then meant, and not the members below it.
    in_that_folder = [package for package in family.packages if package.folder == folder.resolve()]
    packages = in_that_folder or family.packages
    if len(packages) > 1:
        subject = "This folder has" if name_or_folder == "." else f"`{name_or_folder}` stands for"
        raise Refusal(f"{subject} {len(packages)} packages. Name one: `plugfam list` shows them.")
    return packages[0]


def _with_hints_on_stray_plugins(refusal: NoPackage) -> Refusal:
    """Adds to "No package found" a line for each plugin that lies where discovery does not look."""
    lines = [str(refusal)]
    lines += [f"{plugin.message}." for plugin in unchecked.find(refusal.start, []) if not plugin.excuse]
    return Refusal("\n".join(lines))
