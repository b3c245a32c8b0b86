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
    """The new bytes of each file that has to name the package. A family that does without a workspace gets none."""
    if not packagers.member_patterns(root):
        if root.has(MANIFEST) or any(package.is_npm_package for package in family):
            return {}
        workspace = {"private": True, "workspaces": [f"{posixpath.dirname(folder)}/*"]}
        return {MANIFEST: json.dumps(workspace, indent=2).encode() + b"\n"}

    files = {}
    is_named = members.is_named(root, folder)
    if not is_named:
        path, edit = _name_member(root, folder)
        files[path] = _edited(edit)
    for name in filter(root.has, workspaces.LOCK_FILES["npm"]):
        files[name] = _lock_with_member(root.binary(name), folder, manifest, is_named=is_named)
    return files


def advice(root: Package) -> list[str]:
    """Returns a line that asks for an install where the lock file is not npm's, the only one written here."""
    manager = workspaces.manager_of(root)
    has_lock = any(root.has(name) for name in workspaces.LOCK_FILES[manager])
    if manager == "npm" or not has_lock:
        return []
    return [f"Run `{manager} install`, so that the lock file has the new package."]


def _name_member(root: Package, folder: str) -> tuple[str, Edit]:
    patterns = root.data_if_any(_PNPM_WORKSPACE)["packages"]
    if patterns:
        return _PNPM_WORKSPACE, _insert_into_yaml_list(patterns, folder)
    stated = root.data(MANIFEST)["workspaces"]
    return MANIFEST, (stated["packages"] or stated).append(folder)


def _insert_into_yaml_list(items: Node, text: str) -> Edit:
    first = items[0].span
    if items.span.text.startswith("["):
        return first.before.replace(f"{json.dumps(text)}, ")
    bullet = first.source.span(first.before.lines.start, first.start).text  # "  - "
    return first.before.replace(f"{json.dumps(text)}\n{bullet}")


def _lock_with_member(lock: Source, folder: str, manifest: Mapping[str, Any], *, is_named: bool) -> bytes:
    """Returns package-lock.json with the new member and its link. Without both, `npm ci` refuses the workspace."""
    if not json_reader.read(lock)["packages"]:  # the first form of the file, which knows no workspaces
        return lock.raw
    member = {key: manifest[key] for key in ("name", "version", "license") if key in manifest}
    additions = {f"node_modules/{manifest['name']}": {"resolved": folder, "link": True}, folder: member}
    for key, value in additions.items():
        lock = Source(lock.path, _edited(json_reader.read(lock)["packages"][key].set(value)))
    if is_named:
        return lock.raw
    stated = json_reader.read(lock)["packages"][""]["workspaces"]
    return _edited((stated["packages"] or stated).append(folder))


def _edited(edit: Edit) -> bytes:
    original = edit.original or b""
    return original[: edit.start] + edit.data + original[edit.end :]
