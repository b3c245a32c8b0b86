"""Climbs from a folder to the top of its family: the folder that holds all the packages that are checked together."""

from pathlib import Path

from plugfam import hosts, packagers
from plugfam.model import Unreadable
from plugfam.workspace import config, members
from plugfam.workspace.boundary import repository_root
from plugfam.workspace.files import Files
from plugfam.workspace.package import Package

PLUGIN_FOLDER = "plugins"  # where many repositories keep plugins, of whatever host


def top_of_family(start: Path) -> Path:
    """Returns the nearest folder with a plugfam.toml or a workspace, or else a guess from the folders' layout."""
    repository = repository_root(start)
    folders = [start, *start.parents]  # the nearest first
    if repository:
        folders = [folder for folder in folders if folder.is_relative_to(repository)]
    for folder in folders:
        if _declares_family(folder):
            return folder
    if repository:
        return _guess_in_repository(folders, repository)
    # Outside a repository nothing bounds the climb, so a stray manifest or marketplace far above must not count.
    return start.parent.parent if start.parent.name == members.DEFAULT_FOLDER else start


def _guess_in_repository(nearest_first: list[Path], repository: Path) -> Path:
    """Returns the outermost folder with a marketplace, else the one above packages/ or plugins/, else the package's."""
    for folder in reversed(nearest_first):  # a plugin with its own marketplace may be in the repository's too
        if _has_marketplace(folder):
            return folder
    package_folder = next(filter(_has_manifest, nearest_first), nearest_first[0])
    if package_folder != repository and package_folder.parent.name in (members.DEFAULT_FOLDER, PLUGIN_FOLDER):
        return package_folder.parent.parent
    return package_folder


def _declares_family(folder: Path) -> bool:
    """Whether the folder has a plugfam.toml, or declares a workspace."""
    probe = Package(".", Files(folder, folder, {}), config.Config("."))  # only to read the folder's files with
    try:
        return probe.has(config.FILE) or bool(packagers.member_patterns(probe))
    except Unreadable:
        return False


def _has_manifest(folder: Path) -> bool:
    return any((folder / name).is_file() for name in hosts.manifest_names())


def _has_marketplace(folder: Path) -> bool:
    return any((folder / host.marketplace).is_file() for host in hosts.installed() if host.marketplace)
