"""Reads the packages as HEAD has them, so that files half-bumped by a killed run do not affect the next plan."""

from pathlib import Path

from plugfam.release import bump
from plugfam.release.changed import Comparison
from plugfam.release.checkout import Checkout
from plugfam.release.status import Status
from plugfam.workspace.discovery import discover
from plugfam.workspace.files import Files
from plugfam.workspace.package import Package

_MOST_BUMPED_FILES = 2000  # More uncommitted files than this are no bump's.


class Committed:
    """The status of each package of the repository, read as HEAD has it even where a file has been edited since."""

    def __init__(self, checkout: Checkout, any_package: Package, *, stage: Path | None) -> None:
        """`stage` is the output folder of `release --stage`, which does not count as an uncommitted change."""
        self.uncommitted = checkout.uncommitted(except_folder=stage)  # paths from the repository's root
        self.files: dict[str, bytes] = {}  # HEAD's content of those files, to be read in place of what is on disk
        for path in self.uncommitted[:_MOST_BUMPED_FILES]:
            data = checkout.committed(path)
            # A bump may create a CHANGELOG.md, so one that HEAD lacks is read as empty.
            if data or Path(path).name == "CHANGELOG.md":
                self.files[rebased(path, checkout.root, any_package.files.root)] = data or b""

        comparison = Comparison(checkout, until="HEAD")
        family = _discover_again(any_package, self.files).family if self.files else any_package.family
        members = [member for member in family if member.folder.is_relative_to(checkout.root)]
        self._statuses = {member.folder: Status(comparison, member) for member in members}

    @property
    def packages(self) -> list[Package]:
        """Those of this repository."""
        return [status.package for status in self._statuses.values()]

    def status(self, package: Package) -> Status:
        return self._statuses[package.folder]


def reopen(package: Package, overlay: bump.Overlay) -> Package:
    """The package read anew, with some of the family's files replaced."""
    return package.with_files(Files(package.files.root, package.files.repository, overlay))


class Reopener:
    """Reopens packages for one bump after another. The family that one bump ends with is what the next starts from."""

    def __init__(self) -> None:
        self._overlay: bump.Overlay | None = None
        self._family: list[Package] = []

    def open(self, package: Package, earlier_bumps: bump.Overlay, own_bump: bump.Overlay) -> Package:
        overlay = {**earlier_bumps, **own_bump}
        if overlay != self._overlay:
            self._overlay = overlay
            self._family = reopen(package, overlay).family
        return self._family[package.family.index(package)]


def _discover_again(package: Package, overlay: bump.Overlay) -> Package:
    """Discovers the package anew under the overlay, since an uncommitted edit may have changed what discovery finds."""
    family = discover([], overlay).members
    return next(member for member in family if member.folder == package.folder)


def rebased(path: str, old_root: Path, new_root: Path) -> str:
    """Returns a path from `old_root` as a path from `new_root`. A family's root may lie above its repository's."""
    return (old_root / path).relative_to(new_root).as_posix()
