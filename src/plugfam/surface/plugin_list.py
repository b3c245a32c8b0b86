"""The list of plugins in the README of a monorepo or a marketplace."""

import posixpath

from plugfam.readers import generated
from plugfam.readers.markdown import Markdown
from plugfam.workspace.package import Package, once_a_family


def listed_plugins(package: Package) -> list[Package]:
    """The plugins of its workspace or marketplace, by path."""
    return _plugins_by_top_folder(package).get(_top_folder(package), [])


def workspace_readme(package: Package) -> Markdown | None:
    """Returns the README at the top of the monorepo or marketplace, if it has generated blocks.

    That README belongs to no plugin. To have it checked just once, only the first plugin gets it.
    """
    top = _top_folder(package)
    if top == package.path or listed_plugins(package)[:1] != [package]:
        return None
    readme = package.doc(f"{posixpath.relpath(top, package.path)}/README.md")
    return readme if readme and generated.may_have_markers(readme.source) else None


def _top_folder(package: Package) -> str:
    """Returns the folder of its workspace or, if it is a member of none, of the marketplace that lists it."""
    if package.workspace == package.path and package.listings:
        return package.listings[0].folder
    return package.workspace


@once_a_family
def _plugins_by_top_folder(package: Package) -> dict[str, list[Package]]:
    found: dict[str, list[Package]] = {}
    for member in sorted(package.family, key=lambda member: member.path):
        if member.hosts:
            found.setdefault(_top_folder(member), []).append(member)
    return found
