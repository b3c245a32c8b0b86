"""Finds the package, the version and the notes that a command's arguments name."""

import re
from contextlib import suppress
from functools import partial

from plugfam import versions
from plugfam.model import Refusal, listed
from plugfam.packagers import is_tagged
from plugfam.release import ReleaseError, derived_notes, history, notes, tag_style
from plugfam.release.checkout import TAGS, open_checkout
from plugfam.release.note_links import InTag
from plugfam.release.tagged import Tagged
from plugfam.surface import version as package_version
from plugfam.workspace.discovery import Family, discover
from plugfam.workspace.package import Package

_HAS_VERSION = re.compile(r"\d\.\d+\.\d")  # `kettle-v1.2.3`


def find_package(name: str) -> Package:
    """The one package of that name, from anywhere within the family."""
    packages = find_packages(name)
    if len(packages) > 1:
        raise Refusal(f"`{name}` matches {listed(package.path for package in packages)}. Name one of those.")
    return packages[0]


def find_packages(glob: str | None) -> list[Package]:
    """Those that the glob matches, from anywhere within the family. Without one, all of them."""
    found = discover([])
    whole_family = Family(found.root, found.members)
    return whole_family.only([glob] if glob else []).packages


def find_notes(name: str, version: str | None) -> str:
    """Returns the text for `plugfam notes`: the notes of the version's local tag, else those in today's files."""
    package, version = _package_and_version(name, version)
    tag = package_version.tag(package, version)
    ships = partial(is_tagged, package, is_tracked=True)
    released_version = None if version.lower() == "unreleased" else version
    remote = None
    commits = []
    # There may be no repository, or plugfam may not have made the tag. The files alone then give the notes.
    with suppress(Refusal, ReleaseError), open_checkout(package.folder) as checkout:
        remote = checkout.remote_repository
        if versions.is_version(version):
            tag = tag_style.tag_of(checkout, package, version)
        target = checkout.local_refs.get(TAGS + tag)
        if target:
            return Tagged(checkout, tag, target, checkout.path_in_repo(package)).notes
        if not released_version:
            # Any version above the manifest's will do. It only selects the commits since the last release.
            next_version = versions.bumped(package_version.version(package).text, "patch")
            commits = derived_notes.from_commits(checkout, package, next_version, "HEAD")
    if released_version and not package.changelog:
        raise ReleaseError(f"{package.name} has no CHANGELOG.md, and no tag {tag} here.", "Fetch the tags.")
    return notes.write(package, released_version, InTag(tag, ships), remote, lambda: commits)


def _package_and_version(name: str, version: str | None) -> tuple[Package, str]:
    """Returns what the arguments of `plugfam notes` mean: `acme 1.2.3`, `acme acme-v1.2.3`, `acme-v1.2.3` or `acme`.

    With no version anywhere, it is the manifest's.
    """
    if version:
        package = find_package(name)
        return package, version.removeprefix(package_version.tag_prefix(package)).removeprefix("v")

    for package in discover([]).members:
        tag_version = history.version_in_any_form(package, name)
        is_released = package.changelog or package.hosts  # a mere library may share the tag form, and has no notes
        if tag_version and is_released:
            return package, tag_version
    if _HAS_VERSION.search(name):
        raise Refusal(f"No package has the tag {name}. Give the package, then the version: `plugfam notes acme 1.2.3`.")
    package = find_package(name)
    return package, package_version.version(package).text
