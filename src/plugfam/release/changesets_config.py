"""What `.changeset/config.json` says about which packages are released, and which share a version."""

from typing import Literal

from plugfam.readers import globs
from plugfam.readers.data import Node
from plugfam.surface import changesets
from plugfam.workspace.package import Package

# All members of a `fixed` group go out together. Of a `linked` group, only those that have changed do.
GroupKind = Literal["fixed", "linked"]


def is_ignored(package: Package) -> bool:
    """Whether `changeset version` leaves the package alone: `ignore` names it, or `privatePackages` rules it out."""
    config = _config(package)
    private_packages = config["privatePackages"]
    skips_private = private_packages.value is False or private_packages["version"].value is False
    if skips_private and package.manifest["private"].value is True:
        return True
    return _is_named(package, config["ignore"])


def group_of(package: Package, kind: GroupKind) -> list[Package]:
    """Returns the packages that share a version with this one, itself included, or [] if it is in no such group.

    A `fixed` group is always released together. Of a `linked` group, only the packages that have changed are.
    """
    for patterns in _config(package)[kind]:
        if _is_named(package, patterns):
            in_workspace = [member for member in package.family if member.workspace == package.workspace]
            return [member for member in in_workspace if _is_named(member, patterns)]
    return []


def _config(package: Package) -> Node:
    return package.data_if_any(f"{changesets.folder(package)}/config.json")


def _is_named(package: Package, patterns: Node) -> bool:
    """Whether a list such as `["@me/*", "!@me/docs"]` takes in the package. The last pattern that matches decides."""
    is_named = False
    for pattern in patterns:
        if _matches(package.name, pattern.text.removeprefix("!")):
            is_named = not pattern.text.startswith("!")
    return is_named


def _matches(name: str, pattern: str) -> bool:
    """Whether a package name such as `@me/kit` matches a glob such as `@me/*` or `@me/{kit,cli}`."""
    for alternative in globs.alternatives(pattern):
        segments = globs.steps(alternative)
        matched_counts = globs.reached(segments, tuple(name.split("/")))
        if len(segments) in matched_counts:  # The name has used up the whole pattern, and not just its start.
            return True
    return False
