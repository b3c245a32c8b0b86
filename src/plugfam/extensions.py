"""Finds the contracts, hosts and packagers that installed Python distributions add by entry point, built-ins too.

Importing `importlib.metadata` and letting it parse every distribution takes a tenth of a short run. So where
distributions lie in plain folders, as installers leave them, their `entry_points.txt` is read here.
"""

import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from plugfam.model import Record

CONTRACTS = "plugfam.rules"
HOSTS = "plugfam.hosts"
PACKAGERS = "plugfam.packagers"

_METADATA_SUFFIXES = (".dist-info", ".egg-info")


class EntryPoint(Record):
    name: str
    value: str  # "plugfam_contracts.icons:contract", perhaps with extras after it, as in "acme:contract [yaml]"
    group: str

    @property
    def module(self) -> str:
        return self._target.partition(":")[0].strip()

    @property
    def _target(self) -> str:
        return self.value.partition("[")[0]

    def load(self) -> Any:
        """Imports what the entry point names: for `acme.rules:contract`, the attribute `contract` of `acme.rules`."""
        loaded = import_module(self.module)
        attributes = self._target.partition(":")[2].strip()
        for attribute in filter(None, attributes.split(".")):
            loaded = getattr(loaded, attribute)
        return loaded


@cache
def registered(group: str) -> dict[str, EntryPoint]:
    """The entry points of one of plugfam's groups, by name."""
    if _has_unusual_distributions():
        from importlib.metadata import entry_points

        entries = [EntryPoint(entry.name, entry.value, group) for entry in entry_points(group=group)]
    else:  # reading the files ourselves is much quicker than importing `importlib.metadata`
        entries = _entry_points_in_folders()
    return {entry.name: entry for entry in entries if entry.group == group}


@cache
def contract_file(contract: str, name: str) -> Path | None:
    """A file in the contract's own folder, such as `settings.json`. The contract is not imported."""
    entry = registered(CONTRACTS).get(contract)
    if entry is None:
        return None
    try:
        spec = find_spec(entry.module)
    except ImportError:  # this is reported when the contract is loaded
        return None
    if spec is None or not spec.submodule_search_locations:  # a single module has no folder of its own
        return None
    folder = spec.submodule_search_locations[0]
    file = Path(folder, name)
    return file if file.is_file() else None


def _has_unusual_distributions() -> bool:
    """Whether a distribution may have no plain folder: it is in a zip file or an egg, or comes from an import hook."""
    for finder in sys.meta_path:
        if finder is not PathFinder and hasattr(finder, "find_distributions"):
            return True
    return any(Path(folder).is_file() or Path(folder).suffix == ".egg" for folder in sys.path)


@cache
def _entry_points_in_folders() -> list[EntryPoint]:
    """Returns the entry points of each installed distribution that mentions one of plugfam's groups."""
    entries: list[EntryPoint] = []
    for folder in _metadata_folders():
        try:
            with open(f"{folder}/entry_points.txt", "rb") as file:  # noqa: PTH123 - pathlib doubles the cost of a read
                data = file.read()
        except OSError:  # most distributions have none
            continue
        if b"plugfam." in data:
            entries += _parse_entry_points(data.decode())
    return entries


def _metadata_folders() -> list[str]:
    """Returns the metadata folder of each installed distribution, such as `…/acme-1.0.dist-info`.

    Where a distribution is installed twice, the first on `sys.path` counts, as it does for an import.
    """
    by_distribution: dict[str, str] = {}
    for folder in sys.path:
        try:
            names = os.listdir(folder or ".")  # noqa: PTH208 - pathlib makes an object of each name
        except OSError:  # `sys.path` may name folders that do not exist
            continue
        for name in names:
            if name.lower().endswith(_METADATA_SUFFIXES):
                name_and_version = name.rpartition(".")[0]
                # Installers spell `Acme.Tools` in several ways, which all become `acme_tools`.
                distribution = name_and_version.partition("-")[0].lower().replace(".", "_")
                by_distribution.setdefault(distribution, f"{folder or '.'}/{name}")
    return list(by_distribution.values())


def _parse_entry_points(text: str) -> Iterator[EntryPoint]:
    """Reads lines such as `icons = plugfam_contracts.icons:contract`, under a line such as `[plugfam.rules]`."""
    group = ""
    for line in map(str.strip, text.splitlines()):
        if line.startswith("[") and line.endswith("]"):
            group = line.strip("[]")
        elif "=" in line and not line.startswith("#"):
            name, _, value = line.partition("=")
            yield EntryPoint(name.strip(), value.strip(), group)
