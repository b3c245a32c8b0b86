"""Builds a package.json package, chooses its tag's files, and refuses a tag that would not install as meant."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from plugfam.packagers import ArtifactError, links
from plugfam.packagers.model import BuildJob, Contents, open_package
from plugfam.packagers.package_json import MANIFEST, PackageJsonPackager, dependencies, manifests, scripts, shipping
from plugfam.readers import globs
from plugfam.readers.regex import Regex
from plugfam.surface.entries import entries
from plugfam.workspace import git
from plugfam.workspace.files import join
from plugfam.workspace.ignore_files import is_git_ignored
from plugfam.workspace.package import Package

# What `shipping` does not understand.
_EXTENDED_GLOB = Regex(
    r"[+@?*!]\(.*\)"  # +(a|b)
    r"|\{[^}]*\{"  # {a,{b,c}}
    r"|\{\w+\.\.\w+\}"  # {1..3}
    r"|\[\[:"  # [[:digit:]]
)
# How a script, a Linux program and a macOS program begin.
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_RUN_BY_PUBLISH = ("prepublishOnly", "prepack", "prepare")


def build(job: BuildJob, packager: PackageJsonPackager) -> Contents:
    """Installs the workspace, runs the package's build scripts, and returns the files that ship."""
    manifests.open_valid(job.package.folder)  # only to refuse a broken package.json with a clear message
    to_run = scripts.to_run(job.package)
    for path, why in job.missing.items():
        # Git has this path and the scratch copy lacks it, as with a submodule that is not checked out. That matters if
        # the path ships, or if a script runs, since a script may read any file.
        if to_run or shipping.may_be_tagged_below(job.package, path):
            raise ArtifactError(f"{path} {why}")
    # A tag of the whole repository may start the workflow that publishes the siblings, so no registry has them yet.
    registry_client = None if job.is_whole_repo_tag else packager
    dependencies.refuse_local_dependencies(_as_shipped(job.package, packager), registry_client)
    if to_run:
        _build_siblings(job, job.package, packager, seen={job.package.path})
        packager.run_scripts(job, to_run)
    after_build = job.package.with_files(job.package.files.replaced({}))  # as it is on disk now
    built = _as_shipped(after_build, packager)
    contents = _tagged_files(built, job)
    if not job.is_whole_repo_tag:  # A tag of the whole repository has the workspace's files anyway.
        contents |= packager.files_from_workspace(after_build, contents)
    files = _with_modes(contents, job.tracked)
    # A whole-repository tag keeps its links, but npm drops them. A tag of just the package loses its install scripts.
    warnings = _dropped_link_warnings(built, job.tracked) if job.is_whole_repo_tag else _dropped_script_warnings(built)
    return Contents(files, to_run, warnings, _publish_command(job.package, packager, to_run))


def _publish_command(package: Package, packager: PackageJsonPackager, script_names: Sequence[str]) -> str:
    """Returns the command that builds and publishes, such as `pnpm run build && pnpm publish`, or "" if private."""
    if package.manifest["private"].value:
        return ""
    commands = [f"{packager.name} run {name}" for name in script_names if name not in _RUN_BY_PUBLISH]
    return " && ".join([*commands, packager.publish_command(package)])


def _build_siblings(job: BuildJob, package: Package, packager: PackageJsonPackager, seen: set[str]) -> None:
    """Runs `build` in each sibling that the package depends on, if the sibling's entry points are missing."""
    for sibling in package.siblings_used:
        if sibling.path in seen:
            continue
        seen.add(sibling.path)
        _build_siblings(job, sibling, packager, seen)
        is_unbuilt = any(not (sibling.folder / entry.path).exists() for entry in entries(sibling))
        if is_unbuilt and sibling.manifest["scripts"]["build"]:
            packager.run_scripts(job.copy_with(package=sibling), ["build"])


def _as_shipped(package: Package, packager: PackageJsonPackager) -> Package:
    """Returns the package with the package.json that would be published, where `workspace:^` is `^1.2.3`, say.

    The file on disk is not changed, since the builds of other packages still read it.
    """
    manifest = packager.shipped_manifest(package)
    if manifest == package.binary(MANIFEST).raw:
        return package
    return open_package(package.folder, {join(package.path, MANIFEST): manifest})


def _tagged_files(package: Package, job: BuildJob) -> dict[str, bytes]:
    """Returns the content of each file that goes into the tag, once the package is built."""
    _refuse_unknown_patterns(package)
    paths = list(_walk(package.folder))
    files: dict[str, bytes] = {}
    for path in paths:
        file = package.folder / path
        is_tagged = shipping.is_tagged(package, path, is_tracked=path in job.tracked)
        if file.is_symlink():
            copies = _copies_of_link(package, path, job) if is_tagged else {}
            # With no copy, the link's content is lost, unless the tag is the whole repository and keeps the link.
            if not copies and not job.is_whole_repo_tag:
                _refuse_link(package, path, is_tagged=is_tagged)
            files |= copies
        elif is_tagged and file.is_file():
            files[path] = file.read_bytes()
    _refuse_missing_entries(package, files)
    _refuse_unmade_files(package)
    _refuse_folder_globs(package, paths)
    files[MANIFEST] = manifests.without_build_steps(package.binary(MANIFEST).raw)
    return files


def _with_modes(contents: Mapping[str, bytes], tracked: Mapping[str, git.File]) -> dict[str, git.File]:
    """Gives each file its mode: the one that Git has or, for a new file, executable if it is a program.

    The disk is not asked, since Windows has no execute bit.
    """
    tracked_programs = {file.data for file in tracked.values() if file.mode == git.EXECUTABLE and file.data}
    files = {}
    for path, data in contents.items():
        if path in tracked and tracked[path].mode != git.LINK:
            mode = tracked[path].mode
        elif data.startswith(_PROGRAM_STARTS) or data in tracked_programs:
            mode = git.EXECUTABLE
        else:
            mode = git.REGULAR
        files[path] = git.File(mode, data)
    return files


def _dropped_script_warnings(package: Package) -> list[str]:
    dropped = [name for name in manifests.INSTALL_SCRIPTS if package.manifest["scripts"][name]]
    return [f'The tag has no "{name}" script, since OpenCode cannot install a package with one.' for name in dropped]


def _dropped_link_warnings(package: Package, tracked: Mapping[str, git.File]) -> list[str]:
    paths = [path for path, file in tracked.items() if file.mode == git.LINK and shipping.is_selected(package, path)]
    return [f"{path} is a symbolic link: a clone has it, but npm leaves it out of an install." for path in paths]


def _walk(folder: Path) -> Iterator[str]:
    """Every file and link. Unlike `Package.paths`, it enters a node_modules below the top, as npm does."""
    for parent, folders, files in os.walk(folder):
        never_packed = (".git", "node_modules") if Path(parent) == folder else (".git",)
        folders[:] = sorted(name for name in folders if name not in never_packed)  # os.walk enters only these
        linked_folders = [name for name in folders if Path(parent, name).is_symlink()]
        for name in sorted([*files, *linked_folders]):
            yield Path(parent, name).relative_to(folder).as_posix()


def _copies_of_link(package: Package, path: str, job: BuildJob) -> dict[str, bytes]:
    """Returns the files that ship in place of a link such as CLAUDE.md: a copy of the file or folder behind it."""
    target = Path(os.path.realpath(package.folder / path))
    if target.is_file() and target.is_relative_to(package.files.repository):
        return {path: target.read_bytes()}
    # For a link to a folder, only the files that Git tracks there are copied.
    return {copy: file.data for copy, file in links.copies(job, path).items()}


def _refuse_link(package: Package, path: str, *, is_tagged: bool) -> None:
    """Refuses a symbolic link whose target could not be copied into the tag, unless nobody needs the link."""
    # The "files" list and the ignore files select the link, so the author expects an npm install to have it.
    is_wanted_folder = (package.folder / path).is_dir() and shipping.may_ship_below(package, path)
    if is_wanted_folder or shipping.is_selected(package, path):
        raise ArtifactError(
            f"{path} is a symbolic link, which npm leaves out of every install: "
            'put the file itself there, have the build copy it, or leave it out with "files"'
        )
    # npm does not need the link, but a host that clones the tag does.
    if is_tagged:
        raise ArtifactError(f"{path} is a symbolic link to no file of this repository: put what it stands for there")


def _refuse_unknown_patterns(package: Package) -> None:
    """Refuses a glob such as `+(a|b)` in "files" or .npmignore, since plugfam cannot tell which files it matches."""
    patterns = [node.text for node in package.manifest["files"]]
    if package.has(".npmignore"):
        patterns += package.binary(".npmignore").data.decode(errors="replace").splitlines()
    for pattern in patterns:
        if _EXTENDED_GLOB.search(pattern) and not pattern.startswith("#"):
            raise ArtifactError(
                f'the pattern "{pattern}" is an extended glob, so it is not certain what ships: '
                "write it with *, ** and {a,b}, and leave files out with a pattern that starts with !"
            )


def _refuse_missing_entries(package: Package, files: Collection[str]) -> None:
    """Refuses a package whose install would lack a file that `main`, `exports` or the like names."""
    for entry in entries(package):
        is_installed = entry.path in files and shipping.ships(package, entry.path)
        # The plugin runs without its type declarations.
        if entry.role != "types" and not is_installed:
            raise ArtifactError(
                f'the entry point {entry.node.text} ("{entry.field}" in package.json) would not ship: '
                'a "build" script must make it or git must have it, and "files" must include it'
            )


def _refuse_unmade_files(package: Package) -> None:
    """Refuses a path that "files" lists, Git ignores and the build has not made, such as a missing dist/."""
    for node in package.manifest["files"]:
        path = node.text.removeprefix("./").removesuffix("/**").removesuffix("/*").strip("/")
        is_plain_path = not path.startswith("!") and not globs.is_glob(path)
        if not is_plain_path or os.path.lexists(package.folder / path):
            continue
        # Asking for a file in it also finds a path that is ignored only as a folder.
        if is_git_ignored(package, f"{path}/file"):
            raise ArtifactError(
                f'"files" lists {path}, which Git ignores and no script has made: '
                'make it in a "build" or "prepack" script, or name its script in `release.build`'
            )


def _refuse_folder_globs(package: Package, paths: Sequence[str]) -> None:
    """Refuses a glob in "files" that matches a folder, as `skill*` does, since npm's versions disagree about it.

    npm 12 takes all of skills/, and the older npm that the hosts use takes nothing of it.
    """
    patterns = [node.text.removeprefix("./").strip("/") for node in package.manifest["files"]]
    # The files in subfolders, less those that a `!` pattern leaves out on purpose.
    wanted = [path for path in paths if "/" in path]
    for pattern in patterns:
        if pattern.startswith("!"):
            is_excluded = globs.matcher(pattern.lstrip("!"))
            wanted = [path for path in wanted if not is_excluded(path)]
    for pattern in patterns:
        if pattern.startswith("!") or not globs.is_glob(pattern):
            continue
        matches = globs.matcher(pattern)
        in_matched_folders = [path for path in wanted if matches(path.rpartition("/")[0])]
        if in_matched_folders and not any(shipping.ships(package, path) for path in in_matched_folders):
            example = in_matched_folders[0]
            raise ArtifactError(
                f'"{pattern}" in "files" matches a folder, but only npm 12 would take {example}: add "{pattern}/**"'
            )
