"""Finds the files that packages keep copies of: those in `copies` in plugfam.toml, or with PLUGIN-SPECIFIC markers."""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from contextlib import suppress

from plugfam.readers.data import Node
from plugfam.rules import Package, Record, Unreadable, bad_config, join, once, once_a_family, package_and_path
from plugfam_contracts.copies.copy import MARKER_WORD, Copy

_ANY_PATH = ""


class SharedFile(Record):
    path: str  # in this package
    entry: Node | None  # what names it in config


class Variant(Record):
    """One of the texts that a file's copies have."""

    example: Copy
    copies: int  # how many have it


class CopyGroup(Record):
    """The copies of one file. Where two texts are equally common, neither is taken to be right."""

    size: int
    commonest: list[Variant]  # at most two


@once
def shared_files(package: Package) -> list[SharedFile]:
    """Returns the shared files that the package has, and those that its own table in plugfam.toml requires of it."""
    found = {}
    for entries in package.config.sections("copies", package):
        for entry in entries:
            path = posixpath.normpath(entry["path"].text)
            is_in_package_table = entry.path[0] == "packages"
            if package.has(path) or is_in_package_table:
                found[path] = SharedFile(path, entry)
            elif not _packages_with(package, path):  # a top-level entry that fits no package at all is a typo
                hint = "Give the path from a package's folder."
                raise bad_config(entry["path"].span, f"No package has {path}", hint)

    # A source file with markers is shared even though plugfam.toml does not name it.
    for module in package.program.modules:
        if module.source.has(MARKER_WORD):  # a quick test, before the search for whole marker lines
            path = package.relative(module.source)
            if own_copy(package, path).markers:
                found.setdefault(path, SharedFile(path, entry=None))
    return list(found.values())


@once
def own_copy(package: Package, path: str) -> Copy:
    return Copy(package.binary(path))


def original_of(package: Package, shared: SharedFile) -> Copy | None:
    """Returns the file that all copies must equal: the `source` in plugfam.toml, or None if it names none."""
    entry = shared.entry
    if not entry or not entry["source"]:
        return None
    source = entry["source"]
    owner, path = package_and_path(package, package.config, source.text)
    path_if_folder = join(path, entry["path"].text)  # `source = "kit"` with `path = "src/a.ts"` means kit/src/a.ts
    for candidate in (path, path_if_folder):
        if candidate != "." and owner.has(candidate):  # "." is the package's folder, so it is no file
            return _read_once(package, owner, candidate)
    hint = "Give the path from the folder of plugfam.toml."
    raise Unreadable(source.span, f"There is no {entry['path'].text} at `{source.text}`", hint)


def group_of(package: Package, shared: SharedFile) -> CopyGroup:
    """Returns all the family's copies of the file.

    If plugfam.toml names the file, they are the files at the same path. Otherwise they are the files of the same name
    that have markers.
    """
    if shared.entry:
        return _group_at_path(package, shared.path)
    groups = _groups_of_marked_files(package, posixpath.basename(shared.path))
    # There is a group for each path if some package has two files of this name, and else one under `_ANY_PATH`.
    return groups.get(shared.path) or groups.get(_ANY_PATH) or _grouped([])


@once_a_family
def _packages_with(package: Package, path: str) -> list[Package]:
    found = []
    for member in package.family:
        with suppress(Unreadable):  # reported when that package is checked
            if member.has(path):
                found.append(member)
    return found


@once_a_family
def _group_at_path(package: Package, path: str) -> CopyGroup:
    copies = [_comparable_copy(member, path) for member in _packages_with(package, path)]
    return _grouped([copy for copy in copies if copy])


@once_a_family
def _groups_of_marked_files(package: Package, name: str) -> dict[str, CopyGroup]:
    """Returns the family's files that are called `name` and have markers, in groups of copies of one file.

    Normally src/rpc.ts in one package and lib/rpc.ts in another are copies, in one group under `_ANY_PATH`. If a
    package has two such files, the name cannot tell which is a copy of which, so each path is a group.
    """
    packages = []
    all_copies = []
    copies_by_path = defaultdict(list)
    for member, path in _source_files_by_name(package)[name]:
        copy = _comparable_copy(member, path)
        if copy and copy.markers:
            packages.append(member)
            all_copies.append(copy)
            copies_by_path[path].append(copy)

    has_one_in_each_package = len(set(packages)) == len(packages)
    if has_one_in_each_package:
        return {_ANY_PATH: _grouped(all_copies)}
    return {path: _grouped(copies) for path, copies in copies_by_path.items()}


@once_a_family
def _source_files_by_name(package: Package) -> dict[str, list[tuple[Package, str]]]:
    found = defaultdict(list)
    for member in package.family:
        with suppress(Unreadable):  # reported when that package is checked
            for path in _source_paths(member):
                found[posixpath.basename(path)].append((member, path))
    return found


def _source_paths(package: Package) -> list[str]:
    if package.has_folder("src"):  # Listing a folder is quicker than reading the modules.
        return list(package.paths("src"))
    return [package.relative(module.source) for module in package.program.modules]


@once_a_family
def _read_once(_: Package, owner: Package, path: str) -> Copy:
    return Copy(owner.files.read(join(owner.path, path)))


def _comparable_copy(member: Package, path: str) -> Copy | None:
    """Returns the member's copy, or None where the file or its markers cannot be read, which its own check reports."""
    try:
        copy = Copy(member.files.read(join(member.path, path)))
    except Unreadable:
        return None
    return None if copy.stray_marker else copy


def _grouped(copies: list[Copy]) -> CopyGroup:
    """Counts the copies, and finds their two commonest texts. The second text tells a majority from a tie."""
    counts = Counter(copy.shared_text for copy in copies)
    commonest = []
    for text, count in counts.most_common(2):
        example = next(copy for copy in copies if copy.shared_text == text)
        commonest.append(Variant(example, count))
    return CopyGroup(len(copies), commonest)
