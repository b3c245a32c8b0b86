"""The libraries that a package's dependencies bring along, as the lock file of npm or bun shows them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from plugfam.model import Unreadable
from plugfam.packagers.package_json import workspace_root, workspaces
from plugfam.readers import json
from plugfam.readers.data import Node
from plugfam.workspace.package import Package, once


def brought_by(package: Package, dependencies: Iterable[str]) -> set[str]:
    """Returns the names of all that these depend on, at any depth."""
    needs = _needs_by_library(package)
    found: set[str] = set()
    waiting = list(dependencies)
    while waiting:
        new_names = needs.get(waiting.pop(), set()) - found
        found |= new_names
        waiting += new_names
    return found


@once
def _needs_by_library(package: Package) -> dict[str, set[str]]:
    """Returns the direct dependencies of each library in the package's lock file, or in its workspace's."""
    needs: dict[str, set[str]] = defaultdict(set)
    with suppress(Unreadable):  # A lock file that cannot be parsed is treated as empty.
        for root in (package, workspace_root(package)):
            for name, table in _locked_dependencies(root):
                needs[name].update(dependency.key for dependency in table)
    return needs


def _locked_dependencies(root: Package) -> Iterator[tuple[str, Node]]:
    """Yields each library's name with its `dependencies`."""
    for lock_file in workspaces.LOCK_FILES["npm"]:
        for entry in root.data_if_any(lock_file)["packages"]:
            _, _, name = entry.key.rpartition("node_modules/")
            yield name, entry["dependencies"]
    if root.has("bun.lock"):
        for entry in json.read(root.text("bun.lock"), lenient=True)["packages"]:
            name, _, _ = entry[0].text.rpartition("@")  # ["zod@4.1.8", "", {"dependencies": {}}, "sha512-…"]
            yield name, entry[2]["dependencies"]
