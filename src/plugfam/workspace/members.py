"""Finds the members of a workspace: the packages that its patterns, such as `packages/*`, take in."""

from contextlib import suppress
from itertools import takewhile

from plugfam import hosts, packagers
from plugfam.model import Unreadable
from plugfam.readers import globs
from plugfam.workspace import manifests
from plugfam.workspace.files import MAX_FOLDERS, Files, join
from plugfam.workspace.package import Package

DEFAULT_FOLDER = "packages"  # where members are looked for if the root declares none


def member_paths(root: Package) -> list[str]:
    """Returns the folders of the workspace's packages. Patterns apply in order, and one with `!` takes folders away."""
    patterns = []
    with suppress(Unreadable):  # the root then counts as a package, and its manifest is reported
        patterns = packagers.member_patterns(root)
    members: set[str] = set()
    for pattern in patterns or [f"{DEFAULT_FOLDER}/*"]:
        folder_glob = join(root.path, pattern.lstrip("!"))
        if pattern.startswith("!"):
            members = {folder for folder in members if not _matches(folder_glob, folder)}
        else:
            members |= _packages_matching(folder_glob, root.files)
    members.discard(root.path)
    return sorted(members)


def would_be_member(root: Package, folder: str) -> bool:
    """Whether the workspace's patterns would take in a package at `folder`. The last one that matches decides."""
    is_member = False
    for pattern in packagers.member_patterns(root):
        if _matches(join(root.path, pattern.lstrip("!")), folder):
            is_member = not pattern.startswith("!")
    return is_member


def _packages_matching(folder_glob: str, files: Files) -> set[str]:
    """Returns the folders that match a pattern such as `packages/*`, and have a package's manifest."""
    steps = folder_glob.split("/")
    fixed_steps = list(takewhile(lambda step: not globs.is_glob(step), steps))
    glob_steps = steps[len(fixed_steps) :]
    # For `a/b` and `a/*`, the usual patterns, every folder at the right depth matches. That is quicker to test.
    is_simple = glob_steps in ([], ["*"])

    # The walk goes no deeper than a manifest can lie. `.claude-plugin/plugin.json` lies two steps below its package.
    manifest_names = tuple(hosts.manifest_names())
    manifest_depth = max(len(name.split("/")) for name in manifest_names)
    depth = MAX_FOLDERS if "**" in steps else min(MAX_FOLDERS, len(glob_steps) + manifest_depth)

    found = set()
    for path in files.walk("/".join(fixed_steps) or ".", depth):
        if not path.endswith(manifest_names):
            continue
        for manifest in manifests.manifests_at(path):
            if is_simple:
                is_member = len(manifest.folder.split("/")) == len(steps)
            else:
                is_member = _matches(folder_glob, manifest.folder)
            if is_member and manifest.role == "package" and manifest.folder != ".":  # "." is the workspace itself
                found.add(manifest.folder)
    return found


def _matches(folder_glob: str, folder: str) -> bool:
    """As npm does, this matches the manifest's path and not the folder's, so that `a/**` takes in `a` itself."""
    matches_file = globs.matcher(f"{folder_glob}/{hosts.DEFAULT_MANIFEST}")
    return matches_file(f"{folder}/{hosts.DEFAULT_MANIFEST}")
