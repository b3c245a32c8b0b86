"""How the release of one package reaches the siblings that depend on it."""

from collections.abc import Sequence

from plugfam.release import changed, ranges
from plugfam.surface import version as package_version
from plugfam.workspace.package import Package


def in_order(packages: Sequence[Package]) -> list[Package]:
    """Sorts the packages so that each follows the siblings that it uses. A cycle is cut where it is met."""
    ordered: list[Package] = []
    seen: set[Package] = set()

    def add(package: Package) -> None:
        if package in seen or package not in packages:
            return
        seen.add(package)
        for sibling in package.siblings_used:
            add(sibling)
        ordered.append(package)

    for package in packages:
        add(package)
    return ordered


def ships_differently(package: Package, sibling: Package, new_version: str) -> bool:
    """Whether the package bundles the sibling, or asks its users for a range that moves with the sibling's bump."""
    bundled_siblings, _ = changed.bundled(package)
    if sibling in bundled_siblings:
        return True
    old_version = package_version.version(sibling).text
    if old_version == new_version:
        return False
    for table in changed.RUNTIME_TABLES:
        stated = package.manifest[table][sibling.name].text
        if stated and ranges.moves_with_bump(old_version, new_version, table, stated):
            return True
    return False
