"""Installs a workspace with npm, in a scratch copy, and runs a package's scripts there."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from plugfam.packagers import ArtifactError, environment
from plugfam.packagers.model import BuildJob
from plugfam.packagers.npm import LOCK_FILES
from plugfam.packagers.npm import command as npm
from plugfam.packagers.package_json import MANIFEST, dependencies, manifests, workspaces
from plugfam.readers.regex import Regex
from plugfam.workspace.package import Package

# In the output of `npm ci`: "Missing: ms@2.1.3 from lock file"
_LOCK_DRIFT = Regex(r"^(Missing|Invalid): .*", re.MULTILINE)


def install_and_run(job: BuildJob, scripts: Sequence[str]) -> None:
    variables = environment.for_build(job.package)
    root = workspaces.root_of(job.package)
    if root.folder not in job.installed:
        _install(root, requires_lock=job.requires_lock)
        job.installed.add(root.folder)
    for script in scripts:
        npm.run_script(script, job.package.folder, variables)


def _install(root: Package, *, requires_lock: bool) -> None:
    workspace = root.folder
    manifests.open_valid(workspace)  # only to refuse a broken package.json with a clear message
    members = workspaces.members_by_name(root)
    has_lock = any((workspace / name).is_file() for name in LOCK_FILES)
    if requires_lock and not has_lock:
        dependencies.refuse_unpinned(root, LOCK_FILES[0], "npm install --package-lock-only")
    command = ["ci"] if has_lock else ["install", "--no-package-lock"]
    linked_folders = [member.folder for member in members.values() if member.folder != workspace]
    with _without_scripts(linked_folders):
        try:
            npm.install(*command, "--prefer-offline", cwd=workspace)
        # The cached list of a library's versions may be older than the lock file, so try again with the registry.
        except npm.NpmError:
            _install_online(command, workspace)


@contextmanager
def _without_scripts(folders: Iterable[Path]) -> Iterator[None]:
    """Strips the folders' manifests for the time of the block. npm 10 runs `prepare` despite --ignore-scripts."""
    paths = [folder / MANIFEST for folder in folders]
    originals = {path: path.read_bytes() for path in paths}
    try:
        for path, original in originals.items():
            path.write_bytes(manifests.without_build_steps(original))
        yield
    finally:
        for path, original in originals.items():
            path.write_bytes(original)


def _install_online(command: Sequence[str], workspace: Path) -> None:
    try:
        npm.install(*command, cwd=workspace)
    except npm.NpmError as error:
        drift = _LOCK_DRIFT.search(str(error))
        if drift:
            raise ArtifactError(
                f"the lock file is out of step with package.json ({drift.group()}): run `npm install` and commit it"
            ) from error
        raise
