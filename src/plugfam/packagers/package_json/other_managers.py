"""The base of the pnpm, bun and yarn packagers: `workspace:` ranges, catalogs, installs, and YAML lock files."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from plugfam.model import Edit, Source, Span
from plugfam.packagers import Move
from plugfam.packagers.package_json import MANIFEST, PackageJsonPackager, workspaces
from plugfam.readers.data import Node
from plugfam.workspace.package import Package

if TYPE_CHECKING:
    from plugfam.packagers.model import BuildJob


class OtherManager(PackageJsonPackager):
    overridable: ClassVar[Sequence[str]] = ()  # the keys of package.json that its `publishConfig` replaces

    def packs(self, package: Package) -> bool:
        return super().packs(package) and workspaces.manager_of(package) == self.name

    def locked_versions(self, package: Package) -> list[Node]:
        """Returns no place: these programs leave an old version in the lock file, or write none."""
        return []

    def shipped_manifest(self, package: Package) -> bytes:
        from plugfam.packagers.package_json import published_form

        return published_form.resolve(package, self.catalogs, self.overridable)

    def is_published(self, package: Package, name: str, spec: str) -> bool:
        from plugfam.packagers.package_json import program

        root = workspaces.root_of(package)
        return program.lists_version(self.versions_command(root, name), package, spec, self.settings(root))

    def run_scripts(self, job: BuildJob, scripts: list[str]) -> None:
        from plugfam.packagers.package_json import program

        package = job.package
        root = workspaces.root_of(package)
        if root.folder not in job.installed:
            self._install(job, root)
            job.installed.add(root.folder)
        for script in scripts:
            program.run_offline([self.name, "run", script], package, package.folder, self.settings(root))

    def _install(self, job: BuildJob, root: Package) -> None:
        from plugfam.packagers.package_json import dependencies, program

        lock_files = workspaces.LOCK_FILES[self.name]
        has_lock = any(root.has(name) for name in lock_files)
        if job.requires_lock and not has_lock:
            dependencies.refuse_unpinned(root, lock_files[0], f"{self.name} install")
        # Yarn formats each package.json anew, even in a frozen install. What ships must be Git's.
        paths = [member.folder / MANIFEST for member in (root, *workspaces.members(root)) if member.has(MANIFEST)]
        originals = {path: path.read_bytes() for path in paths}
        command = self.install_command(root, frozen=has_lock)
        program.run_online(command, job.package, root.folder, self.settings(root))
        for path, original in originals.items():
            path.write_bytes(original)

    def settings(self, root: Package) -> Mapping[str, str]:
        """Variables for each run of the program."""
        return {}

    @abstractmethod
    def install_command(self, root: Package, *, frozen: bool) -> list[str]:
        """It runs no script. If `frozen`, it fails where the lock file is out of step."""

    @abstractmethod
    def versions_command(self, root: Package, name: str) -> list[str]:
        """It prints the versions that the registry has of a package, as JSON."""

    @abstractmethod
    def catalogs(self, root: Package) -> Node:
        """What holds `catalog` and `catalogs`."""


class LockPart:
    """One block of a YAML lock file. The whole may be too large to parse, or hold several documents."""

    def __init__(self, lock: Source, start: int, end: int) -> None:
        """Parses only the bytes from `start` to `end` of the lock file. `top` is the root node of that YAML."""
        from plugfam.readers import yaml

        self._lock = lock
        self._start = start
        self.top = yaml.read(Source(lock.path, lock.data[start:end]))

    def in_file(self, span: Span) -> Span:
        return self._lock.span(self._start + span.start, self._start + span.end)

    def move(self, locked: Node, move: Move) -> Edit:
        """Returns the edit that gives a locked range its new value. Its quotes stay, as a frozen install wants."""
        place = self.in_file(locked.span)
        return place.replace(place.text.replace(move.requirement.stated.text, move.wanted))
