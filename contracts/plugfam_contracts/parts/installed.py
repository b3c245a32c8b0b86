"""Tells which files of a plugin's checkout are missing once a host installs the plugin from Git."""

import posixpath

from plugfam.rules import Package, is_in_clone, join, once
from plugfam.surface.parts.loaders import Loader


def why_not_installed(loader: Loader, path: str) -> tuple[str, str] | None:
    """Returns why an install lacks this file of the checkout, and what to do about it, or None if an install has it."""
    package = loader.package
    if path.startswith("../"):
        return "is outside the plugin's folder, which is all that is installed", "Move it into the plugin."
    link = first_link(package, path)
    if link and not loader.rules.follows_links:
        return f"is behind a symbolic link, which {loader.host.title} drops", f"Put the real thing at {link}."
    if not is_in_clone(package, link or path):
        return "is ignored by Git, so no install has it", "Take it out of .gitignore, and commit it."
    return None


@once
def first_link(package: Package, path: str) -> str | None:
    """Returns the symbolic link on the way to a file, which may be the file itself."""
    folder = posixpath.dirname(path)
    link_above = first_link(package, folder) if folder else None
    if link_above:
        return link_above
    return path if package.files.is_link(join(package.path, path)) else None
