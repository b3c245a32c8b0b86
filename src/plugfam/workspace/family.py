"""Looks up packages in a family: all the packages that are checked together. Each lookup table is built once."""

import posixpath

from plugfam.workspace.config import Config
from plugfam.workspace.files import folder_of, is_under, join
from plugfam.workspace.package import Package, once_a_family


def package_and_path(package: Package, config: Config, path: str) -> tuple[Package, str]:
    """Returns the package that holds a path written in `config`, and the path from that package's folder.

    For example, `packages/a/LICENSE` gives the package `a` and `LICENSE`. A path that no package below the config holds
    goes to the config's first package, which reads nothing outside its own repository. That keeps a config from
    reaching into a checkout beside it.
    """
    whole_path = join(config.folder, path)
    is_below_config = not path.startswith("/") and not is_under(posixpath.normpath(path), "..")
    holder = _innermost_package(package, whole_path, config.folder) if is_below_config else None
    if holder is None:
        holder = first_package_by_config(package)[config]
    return holder, posixpath.relpath(whole_path, holder.path)


@once_a_family
def first_package_by_config(package: Package) -> dict[Config, Package]:
    """Each config of the family, and the first package that it governs."""
    # Backwards, so that an earlier package replaces a later one.
    return {member.config: member for member in reversed(package.family)}


def packages_inside(package: Package) -> list[Package]:
    """The other members of the family that lie in its folder, at any depth."""
    return _by_folder_above(package).get(package.path, [])


@once_a_family
def _by_folder_above(package: Package) -> dict[str, list[Package]]:
    """Maps each folder to all the packages below it: `packages/a` is listed under "packages" and under the root."""
    found: dict[str, list[Package]] = {}
    for member in package.family:
        folder = member.path
        while folder != ".":
            folder = folder_of(folder)
            found.setdefault(folder, []).append(member)
    return found


def _innermost_package(package: Package, path: str, top: str) -> Package | None:
    """Returns the innermost package around `path`, looking no higher than the folder `top`.

    `package` serves only to find the family.
    """
    members = _by_path(package)
    folder = path
    while folder not in members and folder != top:
        folder = folder_of(folder)
    return members.get(folder)


@once_a_family
def _by_path(package: Package) -> dict[str, Package]:
    return {member.path: member for member in package.family}
