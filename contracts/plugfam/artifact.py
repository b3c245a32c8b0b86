"""Builds a package's tree as it ships: what `live` installs and what `release` tags. The checkout is only read."""

import json
import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from plugfam import git, npm

# OpenCode cannot run the preparation that npm starts for a Git dependency with a build or install script or with
# `workspaces`, so the install fails. npm would run the others, on a tree that no longer has their sources.
STRIPPED_SCRIPTS = frozenset(
    {"build", "prepack", "postpack", "prepublishOnly"}
    | {when + script for when in ("pre", "", "post") for script in ("install", "prepare", "publish")}
)
STRIPPED_KEYS = frozenset({"workspaces"})
TOKEN_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN")  # What `publish` writes with, so a build does not get them.

_INSTALLED_KEYS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_INDEX = ".git/exported"
_LOCAL_SPECS = ("workspace:", "file:", "link:", "portal:", "catalog:", ".", "/", "~/")
_NO_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.devnull}
# The same bytes on every machine.
_NO_CONVERSION = ("-c", "core.autocrlf=false", "-c", "core.eol=lf", "-c", f"core.attributesFile={os.devnull}")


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
            if (source / "package.json").is_file():
                self._ship_npm(source, tree)
            elif (source / "plugin.yaml").is_file():
                _copy_files(source, tree, _exported_files(source))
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
                index = {"GIT_INDEX_FILE": str(copy / _INDEX), **_NO_USER_CONFIG}
                git.run("clean", "-qfdx", "--exclude=node_modules", cwd=copy, env=index)
                self._export(self._commit, root, copy)

    def _new_folder(self, purpose: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{purpose}-", dir=self._scratch))

    def _copy(self, root: Path) -> Path:
        copy = self._new_folder("copy") / root.name
        copy.mkdir()
        git.run("init", "--quiet", "--template=", cwd=copy, env=_NO_USER_CONFIG)  # No build finds a repository above.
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
        git.run(*_NO_CONVERSION, "checkout-index", "-af", f"--prefix={copy.as_posix()}/", cwd=root, env=index)

    def _ship_npm(self, source: Path, tree: Path) -> None:
        path = source / "package.json"
        manifest = _read_manifest(path)
        _refuse_local_dependencies(source)
        if "build" in manifest.get("scripts", {}):
            self._install(_workspace_root(source))
            npm.run("run", "build", "--offline", cwd=source, hidden=TOKEN_VARIABLES)
        original = path.read_bytes()
        path.write_bytes(strip_manifest(original))  # Before packing: npm 10 runs `prepare` despite --ignore-scripts.
        try:
            files = packed_files(npm.run("pack", "--dry-run", "--json", "--ignore-scripts", cwd=source))
            _refuse_missing_entries(manifest, set(files))
            _copy_files(source, tree, files)
        finally:
            path.write_bytes(original)  # A sibling's build may call this one's scripts.

    def _install(self, workspace: Path) -> None:
        if workspace not in self._installed:
            locked = any((workspace / name).is_file() for name in ("package-lock.json", "npm-shrinkwrap.json"))
            if self._commit and not locked and (floating := _outside_dependencies(workspace)):
                raise ArtifactError(
                    f"no package-lock.json pins what the build uses ({min(floating)}), so this commit could not be "
                    "built the same way again: run `npm install --package-lock-only` and commit the file"
                )
            command = ("ci" if locked else "install", "--ignore-scripts", "--include=dev")
            try:
                npm.run(*command, "--prefer-offline", cwd=workspace)
            except npm.NpmError:  # A cached list of versions may be older than the lock file.
                _install_anew(command, workspace)
            self._installed.add(workspace)


def write_tree(tree: Path, repository: Path, git_env: Mapping[str, str] | None = None) -> str:
    """Store the folder `tree` among the objects of `repository` and return its id. No index or ref changes."""
    git_dir = git.run("rev-parse", "--absolute-git-dir", cwd=repository)
    with tempfile.TemporaryDirectory() as scratch:
        env = {"GIT_DIR": git_dir, "GIT_WORK_TREE": str(tree.resolve()), "GIT_INDEX_FILE": str(Path(scratch, "index"))}
        env |= git_env or {}
        git.run(*_NO_CONVERSION, "-c", "core.fileMode=true", "add", "--all", "--force", "--sparse", cwd=tree, env=env)
        return git.run("write-tree", cwd=tree, env=env)


def git_spec(tree: Path, repository: Path, tag: str = "release") -> str:
    """Tag `tree` in a new scratch `repository`, and return the spec with which npm and OpenCode install it."""
    identity = ("-c", "user.name=plugfam", "-c", "user.email=plugfam@localhost")
    repository.mkdir(parents=True, exist_ok=True)
    git.run("init", "--quiet", "--template=", "--initial-branch=main", cwd=repository, env=_NO_USER_CONFIG)
    commit = git.run(*identity, "commit-tree", write_tree(tree, repository), "-m", tag, cwd=repository)
    refs = f"create refs/heads/main {commit}\ncreate refs/tags/{tag} {commit}\n"
    git.run("update-ref", "--stdin", cwd=repository, stdin=refs, env=_NO_USER_CONFIG)
    return f"git+{repository.resolve().as_uri()}#{tag}"


def runtime_dependencies(package: Path) -> dict[str, str]:
    """What an install of the package brings with it, as names and specs."""
    manifest = _read_manifest(package / "package.json")
    optional_peers = {name for name, meta in manifest.get("peerDependenciesMeta", {}).items() if meta.get("optional")}
    peers = {name: spec for name, spec in manifest.get("peerDependencies", {}).items() if name not in optional_peers}
    return {**peers, **manifest.get("dependencies", {}), **manifest.get("optionalDependencies", {})}


def strip_manifest(original: bytes) -> bytes:
    """A package.json without what breaks a Git install, in its own indentation, line endings and key order."""
    manifest = json.loads(original)
    kept = {key: value for key, value in manifest.items() if key not in STRIPPED_KEYS}
    if STRIPPED_SCRIPTS.intersection(kept.get("scripts", ())):
        kept["scripts"] = {name: line for name, line in kept["scripts"].items() if name not in STRIPPED_SCRIPTS}
        if not kept["scripts"]:
            del kept["scripts"]
    if kept == manifest:
        return original
    start, end = original.index(b"{"), original.rindex(b"}") + 1
    first_break = re.match(rb"\{[ \t]*(\r?\n)\s*?([ \t]*)\"", original[start:])
    newline, indent = (first_break[1], first_break[2].decode()) if first_break else (b"\n", None)
    body = json.dumps(kept, indent=indent, ensure_ascii=False).encode().replace(b"\n", newline)
    return original[:start] + body + original[end:]


def packed_files(output: str) -> list[str]:
    """The files in the output of `npm pack --json`: an array before npm 12, then an object keyed by name."""
    for start in re.finditer(r"^[\[{]", output, re.MULTILINE):  # Scripts and wrappers print around it.
        with suppress(ValueError, LookupError, TypeError):
            report, _ = json.JSONDecoder().raw_decode(output, start.start())
            (package,) = report.values() if isinstance(report, dict) else report
            return [file["path"] for file in package["files"]]
    raise ArtifactError(f"no file list in the output of npm pack: {output[:200]!r}")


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


def _read_manifest(path: Path) -> dict[str, Any]:
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as error:
        raise ArtifactError(f"package.json is not valid JSON: {error}") from error
    tables = ("scripts", "dependencies", "optionalDependencies", "peerDependencies", "peerDependenciesMeta")
    if not isinstance(manifest, dict) or not all(isinstance(manifest.get(key, {}), dict) for key in tables):
        raise ArtifactError("package.json, its scripts and its dependencies must be JSON objects")
    return manifest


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
    answer = git.run("check-attr", "-z", "--stdin", "export-ignore", cwd=source, stdin=asked, env=_NO_USER_CONFIG)
    fields = answer.split("\0")[:-1]
    left_out = {"tests/"} | {path for path, state in zip(fields[::3], fields[2::3], strict=True) if state == "set"}
    files = [name for name, paths in marks.items() if left_out.isdisjoint(paths)]
    for name in files:
        if not Path(os.path.realpath(source / name)).is_relative_to(source):
            raise ArtifactError(f"{name} links to a file outside the package, which would not ship: copy it in")
    return files


def _refuse_local_dependencies(source: Path) -> None:
    needed = runtime_dependencies(source)
    siblings = _siblings(_workspace_root(source)) if needed else {}
    for name, spec in needed.items():
        if str(spec).startswith(_LOCAL_SPECS) or (name in siblings and not _is_published(siblings[name], spec, source)):
            raise ArtifactError(
                f'the runtime dependency "{name}": "{spec}" cannot be installed outside this repository: '
                "bundle it in the build and move it to devDependencies, or depend on a published version"
            )


def _siblings(workspace: Path) -> dict[str, dict[str, Any]]:
    """The manifests of a workspace's members, by name."""
    declared = _read_manifest(workspace / "package.json").get("workspaces", [])
    patterns = declared.get("packages", []) if isinstance(declared, dict) else declared
    siblings = {}
    for path in (path for pattern in patterns for path in workspace.glob(f"{pattern}/package.json")):
        if "node_modules" not in path.relative_to(workspace).parts:
            with suppress(ArtifactError):  # A broken sibling is its own build's failure.
                manifest = _read_manifest(path)
                siblings[manifest.get("name", "")] = manifest
    return siblings


def _outside_dependencies(workspace: Path) -> set[str]:
    """What an install of the workspace fetches."""
    members = _siblings(workspace)
    manifests = (_read_manifest(workspace / "package.json"), *members.values())
    tables = (table for each in manifests for key, table in each.items() if key in _INSTALLED_KEYS)
    return {name for table in tables for name in table or ()} - members.keys()


def _is_published(sibling: dict[str, Any], spec: str, cwd: Path) -> bool:
    if re.search("[:/]", spec):  # A Git spec, a URL or an alias names its own source.
        return True
    if sibling.get("private"):  # Whatever a registry has under that name is someone else's.
        return False
    try:
        return bool(npm.run("view", f"{sibling['name']}@{spec}", "version", cwd=cwd).strip())
    except npm.NpmError as error:
        if "E404" in str(error):
            return False
        raise


def _refuse_missing_entries(manifest: dict[str, Any], files: set[str]) -> None:
    for key in ("main", "bin", "exports"):
        endings = ("", ".js", ".ts", "/index.js", "/index.ts") if key == "main" else ("",)
        for target in _targets(manifest.get(key)):
            if files.isdisjoint(posixpath.normpath(target + ending) for ending in endings):
                raise ArtifactError(
                    f'the entry point {target} ("{key}" in package.json) would not ship: '
                    'a "build" script must make it or git must have it, and "files" must include it'
                )


def _targets(entry: object) -> Iterator[str]:
    """The files that an entry key names for run time. Patterns and lists of fallbacks name no one file."""
    if isinstance(entry, str) and entry and "*" not in entry and not entry.endswith("/"):
        yield entry
    elif isinstance(entry, dict):
        for condition, value in entry.items():
            if condition != "types":
                yield from _targets(value)
