"""Makes a new package with no dependencies a member of the workspace."""

import json
import posixpath
from collections.abc import Mapping, Sequence
from typing import Any

from plugfam import packagers
from plugfam.model import Edit, Source
from plugfam.packagers.package_json import MANIFEST, workspaces
from plugfam.readers import json as json_reader
from plugfam.readers.data import Node
from plugfam.workspace import members
from plugfam.workspace.package import Package

_PNPM_WORKSPACE = "pnpm-workspace.yaml"


def workspace_files(
    root: Package, family: Sequence[Package], folder: str, manifest: Mapping[str, Any]
) -> dict[str, bytes]:
    """Returns the new content of each file that must change for the package in `folder` to join the workspace.

    `family` are the packages that exist already.
    """
    if not packagers.member_patterns(root):
        # There is no workspace. If the repository has npm packages or a package.json without one, leave it that way.
        if root.has(MANIFEST) or any(package.is_npm_package for package in family):
            return {}
        workspace = {"private": True, "workspaces": [f"{posixpath.dirname(folder)}/*"]}
        return {MANIFEST: json.dumps(workspace, indent=2).encode() + b"\n"}

    files = {}
    is_matched_already = members.would_be_member(root, folder)
    if not is_matched_already:
        path, edit = _add_to_member_list(root, folder)
        files[path] = _edited(edit)
    for name in filter(root.has, workspaces.LOCK_FILES["npm"]):
        files[name] = _lock_with_member(root.binary(name), folder, manifest, is_matched_already=is_matched_already)
    return files


def advice(root: Package) -> list[str]:
    """Returns a line that tells the user to update a pnpm, bun or yarn lock file. plugfam edits only npm's."""
    manager = workspaces.manager_of(root)
    has_lock = any(root.has(name) for name in workspaces.LOCK_FILES[manager])
    if manager == "npm" or not has_lock:
        return []
    return [f"Run `{manager} install`, so that the lock file has the new package."]


def _add_to_member_list(root: Package, folder: str) -> tuple[str, Edit]:
    """Returns the file that lists the workspace's members, and the edit that adds the folder to that list."""
    patterns = root.data_if_any(_PNPM_WORKSPACE)["packages"]
    if patterns:
        return _PNPM_WORKSPACE, _insert_into_yaml_list(patterns, folder)
    stated = root.data(MANIFEST)["workspaces"]
    # `workspaces` is a list or, for yarn, `{"packages": [...]}`.
    return MANIFEST, (stated["packages"] or stated).append(folder)


def _insert_into_yaml_list(items: Node, text: str) -> Edit:
    """Returns the edit that makes the text the first item of a YAML list: `[a, b]`, or one with `- a` lines."""
    first = items[0].span
    if items.span.text.startswith("["):
        return first.before.replace(f"{json.dumps(text)}, ")
    bullet = first.source.span(first.before.lines.start, first.start).text  # "  - "
    return first.before.replace(f"{json.dumps(text)}\n{bullet}")


def _lock_with_member(lock: Source, folder: str, manifest: Mapping[str, Any], *, is_matched_already: bool) -> bytes:
    """Returns package-lock.json with the new member and its link. Without both, `npm ci` refuses the workspace."""
    # Version 1 of the lock file has no `packages`, and knows no workspaces.
    if not json_reader.read(lock)["packages"]:
        return lock.raw
    member = {key: manifest[key] for key in ("name", "version", "license") if key in manifest}
    additions = {f"node_modules/{manifest['name']}": {"resolved": folder, "link": True}, folder: member}
    for key, value in additions.items():
        lock = Source(lock.path, _edited(json_reader.read(lock)["packages"][key].set(value)))
    # The lock file repeats the root's `workspaces` list, where a glob such as `packages/*` may cover the folder.
    if is_matched_already:
        return lock.raw
    stated = json_reader.read(lock)["packages"][""]["workspaces"]
    # `workspaces` is a list, or `{"packages": [...]}`.
    return _edited((stated["packages"] or stated).append(folder))


def _edited(edit: Edit) -> bytes:
    original = edit.original or b""
    return original[: edit.start] + edit.data + original[edit.end :]
