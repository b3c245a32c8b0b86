"""The files that a host finds as a plugin's skills, commands and agents."""

import posixpath
import re
from typing import Any, NamedTuple

from plugfam.hosts.part_rules import FileRules
from plugfam.readers import front_matter, globs
from plugfam.readers.data import Node
from plugfam.surface.parts.loaders import Loader, one_or_many
from plugfam.surface.skills import FILE as SKILL_FILE
from plugfam.workspace.files import join
from plugfam.workspace.package import Package, once

KINDS = ("skills", "commands", "agents")


class PartFile(NamedTuple):
    """The file of one skill, command or agent."""

    path: str
    inner_path: str  # from the folder in which the host looked


class Found(NamedTuple):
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
    named, replaced_by = _named_places(loader, rules)
    places = named if replaced_by else [rules.folder, *named]
    files: dict[str, PartFile] = {}
    for place in places:
        for file in _files_at(package, rules, place):
            files.setdefault(file.path, file)
    if rules.takes_top_file and package.has(SKILL_FILE) and not package.has_folder(rules.folder):
        files[SKILL_FILE] = PartFile(SKILL_FILE, SKILL_FILE)
    folders = [place for place in places if package.has_folder(place)]
    return Found(list(files.values()), folders, replaced_by)


@once
def paths_under(package: Package, folder: str) -> list[str]:
    """Every file under a folder, also in each folder that it links to."""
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
    """The name under which the host lists the part, less the plugin's own."""
    *folders, file_name = file.inner_path.split("/")
    if file_name == SKILL_FILE:
        name = posixpath.basename(posixpath.dirname(file.path)) or package.name
        folders = folders[:-1]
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


def _named_places(loader: Loader, rules: FileRules) -> tuple[list[str], Node | None]:
    """The files and folders that the manifest and the entries name, and the list that replaces the default folder."""
    places: list[str] = []
    replaced_by = None
    if rules.manifest == "ignored":
        return places, replaced_by
    stated = loader.manifest[rules.folder]
    # The plugin's own folder as a path is no reason for a host to leave its default.
    own_places = [place for place in _places_in(loader, stated) if place != "." or rules.manifest == "adds"]
    is_emptied = stated.value == [] and rules.folder != "skills"
    if rules.manifest == "replaces" and (own_places or is_emptied):
        replaced_by = stated
    places += own_places

    if loader.rules.entry_adds_files or not loader.manifest:
        for entry in loader.entries:
            entry_places = _places_in(loader, entry[rules.folder])
            places += entry_places
            shares_the_repository = entry["source"].text in (".", "./")
            if entry_places and shares_the_repository and rules.folder == "skills":
                replaced_by = entry[rules.folder]
    return places, replaced_by


def _places_in(loader: Loader, stated: Node) -> list[str]:
    """Returns the paths in a manifest's value: a path, a list of them, or `{"status": {"source": "./a.md"}}`."""
    values = [item["source"] for item in stated] if stated.mapping else one_or_many(stated)
    places = []
    for value in values:
        path = loader.path_in(value)
        if path and globs.is_glob(path) and not loader.rules.paths_need_dot:
            matches = globs.matcher(path)
            places += [file for file in loader.package.paths() if matches(file) or matches(posixpath.dirname(file))]
        elif path:
            places.append(path)
    return places


def _files_at(package: Package, rules: FileRules, place: str) -> list[PartFile]:
    """Returns the file at `place`, or the files under that folder, that the host takes as parts of this kind."""
    if package.has(place):
        name = posixpath.basename(place)
        needs_folder = name == SKILL_FILE and rules.top_file_hides_others
        return [PartFile(place, name)] if re.fullmatch(rules.pattern, name) and not needs_folder else []
    if rules.top_file_hides_others and package.has(join(place, SKILL_FILE)):
        return [PartFile(join(place, SKILL_FILE), SKILL_FILE)]
    pattern = re.compile(rules.pattern)
    files = [PartFile(path, path.removeprefix(f"{place}/")) for path in paths_under(package, place)]
    return [file for file in files if pattern.fullmatch(file.inner_path)]
