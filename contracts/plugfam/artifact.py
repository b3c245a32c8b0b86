"""Builds a package's tree as it ships: what `live` installs and what `release` tags. The checkout is only read."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from plugfam import git, npm
from plugfam.claims.package import entries
from plugfam.config import Config
from plugfam.discovery import discover
from plugfam.files import Files
from plugfam.model import Unreadable
from plugfam.package import DEPENDENCY_KEYS, Package

_INDEX = ".git/exported"
_LOCAL_SPECS = ("workspace:", "file:", "link:", "portal:", "catalog:", ".", "/", "~/")


class ArtifactError(Exception):
    """The package cannot be built, or what it would ship cannot be installed."""


class Builder:
    """Builds release trees under `scratch`, from the working tree or from `commit`.

    The packages of one repository share one copy, and those of one workspace share one install. `git_env` tells git
    where to find a commit or tree that is not among the repository's own objects.
    """

    def __init__(self, scratch: Path, commit: str | None = None, git_env: Mapping[str, str] | None = None) -> None:
        self._scratch = scratch.resolve()
        self._commit = commit
        self._git_env = git_env or {}
        self._copies: dict[Path, Path] = {}
        self._installed: set[Path] = set()

    def tree(self, package: Path) -> Path:
        """A new folder that holds the package as it ships."""
        package = package.resolve()
        try:
            root = _repository_root(package)
            source, tree = self.copy(root) / package.relative_to(root), self._new_folder("tree")
            if (source / "plugin.yaml").is_file():
                _copy_files(source, tree, _exported_files(source))
            elif (source / "package.json").is_file():
                self._ship_npm(source, tree)
            else:
                raise ArtifactError(f"{self._commit or 'git'} has no package.json or plugin.yaml in this folder")
        except (ArtifactError, git.GitError, npm.NpmError, OSError) as error:
            scratch = rf"(file://)?{re.escape(str(self._scratch))}[/\\]copy-\w+[/\\][^/\\\n]+[/\\]"
            raise ArtifactError(f"{package.name}: {re.sub(scratch, '', str(error))}") from error
        return tree

    def copy(self, root: Path) -> Path:
        """The scratch copy of the repository at `root`, in which its packages are built."""
        if root not in self._copies:
            self._copies[root] = self._copy(root)
        return self._copies[root]

    def reset(self) -> None:
        """Takes the copies of a commit back to how they were before any build. What is installed stays."""
        for root, copy in self._copies.items():
            if self._commit:
                index = {"GIT_INDEX_FILE": str(copy / _INDEX), **git.NO_USER_CONFIG}
                git.run("clean", "-qfdx", "--exclude=node_modules", cwd=copy, env=index)
                self._export(self._commit, root, copy)

    def _new_folder(self, purpose: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{purpose}-", dir=self._scratch))

    def _copy(self, root: Path) -> Path:
        copy = self._new_folder("copy") / root.name
        copy.mkdir()
        # A repository of its own, so that no build finds one above.
        git.run("init", "--quiet", "--template=", cwd=copy, env=git.NO_USER_CONFIG)
        if self._commit:
            self._export(self._commit, root, copy)
        else:
            # Outside a repository, the empty one in the copy lets git apply the folder's .gitignore.
            borrowed = {} if (root / ".git").exists() else {"GIT_DIR": str(copy / ".git"), "GIT_WORK_TREE": str(root)}
            listing = ("--cached", "--others", "--exclude-standard", "--exclude=node_modules", "--deduplicate")
            _copy_files(root, copy, git.paths("ls-files", *listing, cwd=root, env=borrowed))
        return copy

    def _export(self, commit: str, root: Path, copy: Path) -> None:
        index = {**self._git_env, "GIT_INDEX_FILE": str(copy / _INDEX)}
        git.run("read-tree", "--end-of-options", commit, cwd=root, env=index)
        git.run(*git.NO_CONVERSION, "checkout-index", "-af", f"--prefix={copy.as_posix()}/", cwd=root, env=index)

    def _ship_npm(self, source: Path, tree: Path) -> None:
        _refuse_local_dependencies(source)
        if _open(source).manifest["scripts"]["build"]:
            self._install(_workspace_root(source))
            npm.run("run", "build", "--offline", cwd=source)
        with _without_scripts([source]):
            files = packed_files(npm.run("pack", "--dry-run", "--json", "--ignore-scripts", cwd=source))
            _refuse_missing_entries(source, set(files))
            _copy_files(source, tree, files)

    def _install(self, workspace: Path) -> None:
        if workspace in self._installed:
            return
        members = _members(workspace)
        needed = {it.key for package in (_open(workspace), *members.values()) for it in package.dependencies}
        locked = any((workspace / name).is_file() for name in ("package-lock.json", "npm-shrinkwrap.json"))
        if self._commit and not locked and (floating := needed - members.keys()):
            raise ArtifactError(
                f"no package-lock.json pins what the build uses ({min(floating)}), so this commit could not be "
                "built the same way again: run `npm install --package-lock-only` and commit the file"
            )
        command = ("ci" if locked else "install", "--ignore-scripts", "--include=dev")
        with _without_scripts(it.folder for it in members.values() if it.folder != workspace):
            try:
                npm.run(*command, "--prefer-offline", cwd=workspace)
            except npm.NpmError:  # A cached list of versions may be older than the lock file.
                _install_anew(command, workspace)
        self._installed.add(workspace)


def runtime_dependencies(folder: Path) -> dict[str, str]:
    """What an install of the package brings with it, as names and specs."""
    manifest = _open(folder).manifest
    meta = manifest["peerDependenciesMeta"]
    peers = [it for it in manifest["peerDependencies"] if not meta[it.key]["optional"].value]
    return {it.key: it.text for it in (*peers, *manifest["dependencies"], *manifest["optionalDependencies"])}


def packed_files(output: str) -> list[str]:
    """The files in the output of `npm pack --json`: an array before npm 12, then an object keyed by name."""
    for start in re.finditer(r"^[\[{]", output, re.MULTILINE):  # Scripts and wrappers print around it.
        with suppress(ValueError, LookupError, TypeError):
            report, _ = json.JSONDecoder().raw_decode(output, start.start())
            (package,) = report.values() if isinstance(report, dict) else report
            return [file["path"] for file in package["files"]]
    raise ArtifactError(f"no file list in the output of npm pack: {output[:200]!r}")


@contextmanager
def _without_scripts(packages: Iterable[Path]) -> Iterator[None]:
    """Their manifests are as they ship. npm 10 runs `prepare` as it links or packs, despite --ignore-scripts."""
    originals = {folder / "package.json": (folder / "package.json").read_bytes() for folder in packages}
    try:
        for path, original in originals.items():
            path.write_bytes(npm.strip_manifest(original))
        yield
    finally:
        for path, original in originals.items():
            path.write_bytes(original)


def _install_anew(command: Iterable[str], workspace: Path) -> None:
    try:
        npm.run(*command, cwd=workspace)
    except npm.NpmError as error:
        if drift := re.search(r"^(Missing|Invalid): .*", str(error), re.MULTILINE):
            raise ArtifactError(
                f"the lock file is out of step with package.json ({drift[0]}): run `npm install` and commit it"
            ) from error
        raise


def _repository_root(package: Path) -> Path:
    return next((folder for folder in (package, *package.parents) if (folder / ".git").exists()), package)


def _workspace_root(package: Path) -> Path:
    return Path(npm.run("prefix", cwd=package).strip())


def _open(folder: Path) -> Package:
    """The package as it is on disk now, which a build changes."""
    package = Package(".", Files(folder, folder.resolve(), {}), Config("."))
    try:
        manifest = package.data("package.json")
    except Unreadable as error:
        raise ArtifactError(f"package.json:{error.span.line} is not valid JSON: {error.message}") from error
    tables = [manifest, *(manifest[key] for key in ("scripts", *DEPENDENCY_KEYS))]
    if any(table and not isinstance(table.value, dict) for table in tables):
        raise ArtifactError("package.json, its scripts and its dependencies must be JSON objects")
    return package


def _copy_files(source: Path, target: Path, names: Iterable[str]) -> None:
    """Modes are kept and links stay links. Git also lists deleted files and submodules, which are left out."""
    for name in names:
        if (source / name).is_file() or (source / name).is_symlink():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / name, target / name, follow_symlinks=False)


def _exported_files(source: Path) -> list[str]:
    """An Agent Zero plugin's files, less tests/ and what `export-ignore` marks on a file or a folder above it."""
    marks = {
        name: {name, *(f"{folder}/" for folder in PurePosixPath(name).parents[:-1])}
        for name in git.paths("ls-files", "--others", cwd=source)
    }
    asked = "".join(f"{path}\0" for path in set().union(*marks.values()))
    answer = git.run("check-attr", "-z", "--stdin", "export-ignore", cwd=source, stdin=asked, env=git.NO_USER_CONFIG)
    fields = answer.split("\0")[:-1]
    left_out = {"tests/"} | {path for path, state in zip(fields[::3], fields[2::3], strict=True) if state == "set"}
    files = [name for name, paths in marks.items() if left_out.isdisjoint(paths)]
    for name in files:
        if not Path(os.path.realpath(source / name)).is_relative_to(source):
            raise ArtifactError(f"{name} links to a file outside the package, which would not ship: copy it in")
    return files


def _refuse_local_dependencies(source: Path) -> None:
    needed = runtime_dependencies(source)
    siblings = _members(_workspace_root(source)) if needed else {}
    for name, spec in needed.items():
        if spec.startswith(_LOCAL_SPECS) or (name in siblings and not _is_published(siblings[name], spec, source)):
            raise ArtifactError(
                f'the runtime dependency "{name}": "{spec}" cannot be installed outside this repository: '
                "bundle it in the build and move it to devDependencies, or depend on a published version"
            )


def _members(workspace: Path) -> dict[str, Package]:
    """By name. One that cannot be read is left out: that is its own build's failure."""
    members = {}
    for package in discover([workspace]).packages if _open(workspace).manifest["workspaces"] else ():
        with suppress(ArtifactError):
            members[package.name] = _open(package.folder)
    return members


def _is_published(sibling: Package, spec: str, cwd: Path) -> bool:
    if re.search("[:/]", spec):  # A Git spec, a URL or an alias names its own source.
        return True
    if sibling.manifest["private"].value:  # Whatever a registry has under that name is someone else's.
        return False
    try:
        return bool(npm.run("view", f"{sibling.manifest['name'].text}@{spec}", "version", cwd=cwd).strip())
    except npm.NpmError as error:
        if "E404" in str(error):
            return False
        raise


def _refuse_missing_entries(source: Path, files: set[str]) -> None:
    for node, role, path in entries(_open(source)):
        if role != "types" and path not in files:
            raise ArtifactError(
                f'the entry point {node.text} ("{node.path[0]}" in package.json) would not ship: '
                'a "build" script must make it or git must have it, and "files" must include it'
            )
