"""Builds a package as the first version of plugfam did, so that a tag pushed back then can still be published.

It was a checkout, with Git's attributes applied. Only `build` ran, and the machine's `npm pack` chose the files.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from plugfam.packagers import ArtifactError, git_tree, packager_of, secret_gate
from plugfam.packagers.model import BuildJob, open_package
from plugfam.packagers.npm import command as npm
from plugfam.packagers.npm import packager as npm_packager
from plugfam.packagers.npm.install import install_and_run
from plugfam.packagers.package_json import MANIFEST, dependencies, manifests
from plugfam.packagers.snapshot import Snapshot, write_files
from plugfam.workspace import git

_NO_CONVERSION = ("-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c", f"core.attributesFile={os.devnull}")


def tree_id(root: Path, commit: str, folder: Path, scratch: Path, git_env: Mapping[str, str]) -> str | None:
    """Returns the tree id for the package in `folder` of `root`, or None if its build fails or holds a secret."""
    work = Path(tempfile.mkdtemp(prefix="earlier-", dir=scratch))
    try:
        snapshot = _checkout(root, commit, work, git_env)
        files = _files(snapshot, snapshot.folder / folder)
        write_files(files, work / "tree")
        # Stores the files in Git through a scratch index, with their execute bits, and even if Git would ignore them.
        env = {**git_env, "GIT_INDEX_FILE": str(work / "tree-index"), "GIT_WORK_TREE": str(work / "tree")}
        env["GIT_DIR"] = git.run("rev-parse", "--absolute-git-dir", cwd=root)
        add = ("-c", "core.fileMode=true", "add", "--all", "--force", "--sparse")
        git.run(*_NO_CONVERSION, *add, cwd=work / "tree", env=env)
        return git.run("write-tree", cwd=work / "tree", env=env)
    except (ArtifactError, git.GitError, OSError):
        return None


def _checkout(root: Path, commit: str, work: Path, git_env: Mapping[str, str]) -> Snapshot:
    """Returns a scratch copy of the commit as `git checkout` writes it, with its attributes and filters applied."""
    snapshot = Snapshot(root, work / root.name, commit, git_env)
    for entry in git.list_tree(commit, root, git_env):
        # An entry that is a folder is a submodule, and the first plugfam did not ship those.
        if (snapshot.folder / entry.path).is_dir() and entry.mode != git.LINK:
            shutil.rmtree(snapshot.folder / entry.path)
    env = {**git_env, "GIT_INDEX_FILE": str(work / "index")}
    git.run("read-tree", "--end-of-options", commit, cwd=root, env=env)
    git.run(*_NO_CONVERSION, "checkout-index", "-af", f"--prefix={snapshot.folder.as_posix()}/", cwd=root, env=env)
    # Puts back the encrypted form of each file that a filter such as git-crypt has decrypted. A tag with a decrypted
    # file must not match this copy, or publishing it would spread the secret further.
    for path, name in snapshot.filters.items():
        if name != "lfs" and (snapshot.folder / path).is_file():
            write_files({path: snapshot.files[path]}, snapshot.folder)
    return snapshot


def _files(snapshot: Snapshot, source: Path) -> dict[str, git.File]:
    """Builds the package in the folder `source`, and returns the files that the first plugfam would have tagged."""
    package = open_package(source)
    tracked = snapshot.files_in(source)
    if packager_of(package) is git_tree.packager:  # no npm package, so there is nothing to build
        on_disk = git.files_on_disk(source)
        files = {path: file for path, file in on_disk.items() if git_tree.is_exported(package, path)}
    else:
        dependencies.refuse_local_dependencies(package, npm_packager)
        if package.manifest["scripts"]["build"]:
            job = BuildJob(package, tracked, missing={}, requires_lock=True, installed=set())
            install_and_run(job, ["build"])
        manifest = source / MANIFEST
        manifest.write_bytes(manifests.without_build_steps(manifest.read_bytes()))
        files = {path: git.file_on_disk(source / path) for path in _packed(source)}
    secret_gate.refuse_secrets(package, files, tracked)
    return files


def _packed(source: Path) -> list[str]:
    """The files that this machine's npm would pack."""
    report = json.loads(npm.run("pack", "--dry-run", "--json", "--ignore-scripts", cwd=source))
    if isinstance(report, dict):  # npm 12 gives the tarballs by name, and older ones as a list.
        report = list(report.values())
    return [file["path"] for file in report[0]["files"]]  # Only one package was packed.
