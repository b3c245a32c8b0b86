"""Finds the files that a host loads as a plugin's skills, commands and agents, which are here called parts."""

import posixpath
import re
from typing import Any

from plugfam.hosts.part_rules import FileRules
from plugfam.model import Record
from plugfam.readers import front_matter, globs
from plugfam.readers.data import Node
from plugfam.surface.parts.loaders import Loader, one_or_many
from plugfam.surface.skills import FILE as SKILL_FILE
from plugfam.workspace.files import join
from plugfam.workspace.package import Package, once

KINDS = ("skills", "commands", "agents")


class PartFile(Record):
    """The file of one skill, command or agent."""

    path: str
    inner_path: str  # from the folder in which the host looked


class Found(Record):
    """The skills, commands or agents that one host finds in a plugin."""

    files: list[PartFile]
    folders: list[str]  # in which the host looks
    replaced_by: Node | None  # the list that stands in for the default folder


def kinds_of(loader: Loader) -> dict[str, FileRules]:
    """The rules for each kind of file that the host loads."""
    return {kind: getattr(loader.rules, kind) for kind in KINDS if getattr(loader.rules, kind)}


@once
def find(package: Package, loader: Loader, kind: str) -> Found:
    """Returns the files of one kind, such as "skills", that the loader's host finds in the plugin."""
    rules = kinds_of(loader)[kind]
    named, replaced_by = _listed_paths(loader, rules)  # paths that the manifest or a marketplace gives
    paths = named if replaced_by else [rules.folder, *named]  # they replace the default folder, or add to it
    files: dict[str, PartFile] = {}
    for path in paths:
        for file in _files_at(package, rules, path):
            files.setdefault(file.path, file)
    # Some hosts take a plugin with no skills/ folder, and a SKILL.md at its top, for a single skill.
    if rules.takes_top_file and package.has(SKILL_FILE) and not package.has_folder(rules.folder):
        files[SKILL_FILE] = PartFile(SKILL_FILE, SKILL_FILE)
    folders = [path for path in paths if package.has_folder(path)]
    return Found(list(files.values()), folders, replaced_by)


@once
def paths_under(package: Package, folder: str) -> list[str]:
    """Returns every file under a folder, including the files in a subfolder that is a symbolic link."""
    paths = list(package.paths(folder))
    for name in package.files.names(join(package.path, folder)):
        path = join(folder, name)
        if package.files.is_link(join(package.path, path)) and package.has_folder(path):
            paths += package.paths(path)
    return paths


def fields_of(package: Package, rules: FileRules, path: str) -> dict[str, Any] | None:
    """The keys of a TOML file or of a front matter, as the host reads them. Raises Unreadable."""
    return _fields(package, path, rules.yaml)


def name_of(package: Package, rules: FileRules, file: PartFile, fields: dict[str, Any]) -> str:
    """Returns the name that the host gives a part, without the plugin's prefix: `git:status` for git/status.md.

    `fields` are the keys of the part's front matter.
    """
    *folders, file_name = file.inner_path.split("/")
    if file_name == SKILL_FILE:
        # A skill is named after its folder, or after the plugin if it lies at the plugin's top.
        name = posixpath.basename(posixpath.dirname(file.path)) or package.name
        folders = folders[:-1]  # the last folder is the name already
    else:
        name = file_name.removesuffix(rules.suffix)
    if not rules.is_named_by_file and fields.get("name"):
        name = str(fields["name"])
    return ":".join([*folders, name]) if rules.folders_prefix_name else name


@once
def _fields(package: Package, path: str, yaml_use: str) -> dict[str, Any] | None:
    if path.endswith(".toml"):
        return package.data(path).mapping
    return front_matter.all_values(package.text(path), yaml_use)


def _listed_paths(loader: Loader, rules: FileRules) -> tuple[list[str], Node | None]:
    """Returns the paths that the manifest and the marketplace entries give under a key such as `commands`.

    The second result is the value that stops the host from looking in the default folder too, if there is one.
    """
    if rules.manifest == "ignored":  # the host reads no such key
        return [], None
    paths, replaced_by = _paths_in_manifest(loader, rules)
    if loader.rules.entry_adds_files or not loader.manifest:  # with no manifest, an entry stands in for one
        for entry in loader.entries:
            entry_paths = _paths_in(loader, entry[rules.folder])
            paths += entry_paths
            # Several entries may share the repository's skills/ folder. Each then gets only the skills that it lists.
            shares_the_repository = entry["source"].text in (".", "./")
            if entry_paths and shares_the_repository and rules.folder == "skills":
                replaced_by = entry[rules.folder]
    return paths, replaced_by


def _paths_in_manifest(loader: Loader, rules: FileRules) -> tuple[list[str], Node | None]:
    """Returns the paths under a manifest's key such as `commands`, and its value if it replaces the default folder."""
    stated = loader.manifest[rules.folder]
    paths = _paths_in(loader, stated)
    if rules.manifest == "adds":
        return paths, None
    paths = [path for path in paths if path != "."]  # with "./", the host still reads its default folder
    is_turned_off = stated.value == [] and rules.folder != "skills"  # `"commands": []` loads none; skills/ still loads
    return paths, stated if paths or is_turned_off else None


def _paths_in(loader: Loader, stated: Node) -> list[str]:
    """Returns the paths in a manifest's value: a path, a list of them, or `{"status": {"source": "./a.md"}}`."""
    values = [item["source"] for item in stated] if stated.mapping else one_or_many(stated)
    paths = []
    for value in values:
        path = loader.path_in(value)
        if path and globs.is_glob(path) and loader.rules.expands_globs:
            matches = globs.matcher(path)  # `skills/*` may match files, or the folders that hold them
            paths += [file for file in loader.package.paths() if matches(file) or matches(posixpath.dirname(file))]
        elif path:
            paths.append(path)
    return paths


def _files_at(package: Package, rules: FileRules, place: str) -> list[PartFile]:
    """Returns the file at `place`, or the files under that folder, that the host takes as parts of this kind."""
    if package.has(place):  # it is a file
        name = posixpath.basename(place)
        # A host that takes a folder with a SKILL.md for one skill must be given that folder, and not the file.
        needs_folder = name == SKILL_FILE and rules.top_file_hides_others
        is_taken = re.fullmatch(rules.pattern, name) and not needs_folder
        return [PartFile(place, name)] if is_taken else []
    if rules.top_file_hides_others and package.has(join(place, SKILL_FILE)):  # the whole folder is one skill
        return [PartFile(join(place, SKILL_FILE), SKILL_FILE)]
    pattern = re.compile(rules.pattern)
    files = [PartFile(path, path.removeprefix(f"{place}/")) for path in paths_under(package, place)]
    return [file for file in files if pattern.fullmatch(file.inner_path)]
