"""Reads the facts in plugfam.toml. A fact is a value that several places, such as `a.ts#MAX`, must state alike."""

from __future__ import annotations

from collections import defaultdict

from plugfam.readers.data import Node
from plugfam.rules import Package, Record, first_package_by_config, once, once_a_family, package_and_path


class Place(Record):
    """One place that plugfam.toml names for a fact, such as `src/limits.ts#MAX_SIZE`."""

    spec: Node  # "file#locator", or a table with that as its `file`
    package: Package
    path: str  # from that package

    @property
    def target(self) -> Node:
        """The "file#locator" of either form of spec."""
        return _target(self.spec)

    @property
    def written_path(self) -> str:
        """The file as plugfam.toml names it."""
        return _written_path(self.spec)

    @property
    def locator(self) -> str:
        """What follows the `#`: a heading, a constant or a key."""
        _, _, locator = self.target.text.partition("#")
        return locator

    @property
    def is_markdown(self) -> bool:
        return self.path.lower().endswith((".md", ".mdx"))


class NamedFact(Record):
    """A value or a set that several places must state alike."""

    name: str
    is_set: bool
    first_place: Place  # the other places must agree with it
    places: list[Place]  # those that this package answers for


class Unmatched(Exception):
    """A place names nothing."""

    def __init__(self, setting: Node, cause: str, hint: str) -> None:
        super().__init__(cause)
        self.setting = setting  # the part of the place's spec that is at fault
        self.cause = cause
        self.hint = hint


@once
def facts_of(package: Package) -> list[NamedFact]:
    """Returns the facts to check in this package.

    Those are the facts under its own `[packages.NAME]` table, and each top-level fact that names one of its files.
    """
    found = list(_top_level_facts(package).get(package, ()))
    for entries in package.config.sections("facts", package):
        for entry in entries:
            is_in_package_table = entry.path[0] != "facts"  # the top-level entries are in `found` already
            if is_in_package_table:
                places = [Place(spec, package, _written_path(spec)) for spec in _listed_places(entry)]
                found.append(_fact(entry, first_place=places[0], places=places))
    return found


@once_a_family
def _top_level_facts(package: Package) -> dict[Package, list[NamedFact]]:
    """Returns the top-level `[[facts]]` of each plugfam.toml, by the package that must check them.

    One such fact may name files in several packages. Each package checks only the places in its own files.
    """
    found = defaultdict(list)
    for config in first_package_by_config(package):
        for entry in config.root["facts"]:
            places = []
            places_by_package = defaultdict(list)
            for spec in _listed_places(entry):
                file_owner, path = package_and_path(package, config, _written_path(spec))
                place = Place(spec, file_owner, path)
                places.append(place)
                places_by_package[file_owner].append(place)
            for file_owner, own_places in places_by_package.items():
                found[file_owner].append(_fact(entry, first_place=places[0], places=own_places))
    return found


def _fact(entry: Node, *, first_place: Place, places: list[Place]) -> NamedFact:
    return NamedFact(name=entry["name"].text, is_set=bool(entry["set"]), first_place=first_place, places=places)


def _listed_places(entry: Node) -> Node:
    return entry["value"] or entry["set"]


def _target(spec: Node) -> Node:
    return spec["file"] or spec


def _written_path(spec: Node) -> str:
    path, _, _ = _target(spec).text.partition("#")
    return path
