"""Supports hotfixes: releases in an older version line, such as 1.2.4 after 2.0.0, from a branch such as `1.2.x`."""

import re
from collections.abc import Mapping

from plugfam import versions
from plugfam.release import ReleaseError, history
from plugfam.release.checkout import BRANCHES, Checkout
from plugfam.surface import version as package_version
from plugfam.workspace.package import Package

Line = tuple[int, ...]  # (1,) for 1.x and (1, 2) for 1.2.x. The empty one takes in every version.

_LINE = r"(?P<line>\d{1,16}(?:\.\d{1,16})?)"  # 1, 1.2
_BRANCH_FORMS = (
    rf"(?:[^/]*[@_-])?v?{_LINE}\.x",  # 1.x, kettle-v1.2.x, but not renovate/zod-1.x
    rf"v{_LINE}",  # v1
    rf"(?:releases?|maintenance|support|stable|hotfix)[/-](?:.*[/@_-])?v?{_LINE}(?:\.\d+|\.x)?",  # hotfix/1.2.4
)


def line_in_name(branch: str) -> Line:
    """Returns the version numbers in a branch's name, such as (1, 2) for `1.2.x`, or () if it has none."""
    for form in _BRANCH_FORMS:
        parts = re.fullmatch(form, branch, re.IGNORECASE)
        if parts:
            return versions.numbers(parts["line"])
    return ()


def is_in_line(version: str, line: Line) -> bool:
    return versions.numbers(version)[: len(line)] == line


def is_branch_for(branch: str, version: str) -> bool:
    """Whether the branch is named for a line that takes in the version."""
    line = line_in_name(branch)
    return bool(line) and is_in_line(version, line)


def older_line(checkout: Checkout, package: Package) -> Line:
    """Returns the older line that HEAD works on, such as (1,) on `1.x` after 2.0.0, or () where it is no hotfix."""
    return line_in_name(base_branch(checkout, package) or "")


def base_branch(checkout: Checkout, package: Package) -> str | None:
    """Returns the hotfix branch, such as `1.x`, that HEAD is on or was branched from. None if this is no hotfix."""
    if not checkout.branch:
        return None
    if _is_hotfix_branch(checkout, package, checkout.branch):
        return checkout.branch
    usual_branch = checkout.release_branch(package)
    if checkout.branch == usual_branch:
        return None
    # HEAD is on some other branch, which may be a pull request into a hotfix branch.
    refs = sorted(checkout.local_refs | checkout.remote_refs)
    for branch in [ref.removeprefix(BRANCHES) for ref in refs if ref.startswith(BRANCHES)]:
        if _is_hotfix_branch(checkout, package, branch) and _is_branched_from(checkout, branch, usual_branch):
            return branch
    return None


def _is_hotfix_branch(checkout: Checkout, package: Package, branch: str) -> bool:
    """Whether the branch is one like `1.x`, with the manifest at 1.2.3 and a later version such as 2.0.0 released."""
    if not is_branch_for(branch, package_version.version(package).text):
        return False
    line = line_in_name(branch)
    released = history.releases(checkout, package)
    return any(versions.numbers(version)[: len(line)] > line for version in released.values())


def _is_branched_from(checkout: Checkout, branch: str, usual_branch: str) -> bool:
    """Whether HEAD was branched from `branch`, and not from the usual release branch.

    That is so if HEAD contains all of `branch`, or shares a commit with it that the usual branch lacks.
    """
    tip = _tip_of(checkout, branch)
    shared = checkout.try_read("merge-base", "HEAD", str(tip))
    if not shared:
        return False
    usual_tip = _tip_of(checkout, usual_branch)
    return shared == tip or (usual_tip is not None and not checkout.contains(usual_tip, shared))


def _tip_of(checkout: Checkout, branch: str) -> str | None:
    """Returns the newest commit of the remote's branch, else of the local one."""
    ref = BRANCHES + branch
    return checkout.fetch(ref) if ref in checkout.remote_refs else checkout.local_refs.get(ref)


def within(released: Mapping[str, str], line: Line) -> dict[str, str]:
    """The tags, with their versions, that belong to the line."""
    return {tag: version for tag, version in released.items() if is_in_line(version, line)}


def require_in_line(checkout: Checkout, version: str, line: Line) -> None:
    if not is_in_line(version, line):
        name = ".".join(str(number) for number in line)
        hint = "Name a version of that line, or release this change from the newest one."
        raise ReleaseError(f"{checkout.branch} is a branch of {name}.x, and {version} is outside that line.", hint)
