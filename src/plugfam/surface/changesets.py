"""The changesets that wait in a workspace's `.changeset` folder."""

from __future__ import annotations

from plugfam.readers import changeset
from plugfam.readers.changeset import Changeset
from plugfam.surface.version import in_workspace
from plugfam.workspace.files import join
from plugfam.workspace.package import Package, once

_NO_CHANGESETS = ("readme.md", "agents.md", "claude.md", "gemini.md")


def folder(package: Package) -> str:
    """The path of the folder, from the package."""
    return in_workspace(package, ".changeset")


def are_used(package: Package) -> bool:
    return package.has_folder(folder(package))


@once
def waiting(package: Package) -> list[Changeset]:
    """Returns the unreleased changesets that name the package, sorted by file name. Raises Unreadable."""
    # In its prerelease mode, `changeset version` keeps the files that it has used, and lists them here.
    used = package.data_if_any(f"{folder(package)}/pre.json")["changesets"]
    used_names = [f"{entry.text}.md" for entry in used]
    found = []
    for name in package.files.names(join(package.path, folder(package))):
        is_changeset = name.endswith(".md") and not name.startswith(".") and name.lower() not in _NO_CHANGESETS
        if not is_changeset or name in used_names:
            continue
        path = f"{folder(package)}/{name}"
        if package.name.encode() not in package.searchable(path):
            continue  # it is about other packages, and need not be parsed
        parsed = changeset.read(package.text(path))
        if package.name in parsed.sizes:
            found.append(parsed)
    return found
