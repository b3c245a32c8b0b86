"""Versions and ranges, as npm reads them. Nothing else in plugfam parses or compares one.

node-semver takes some 15 ms to import, so a plain `1.2.3`, which is nearly all that `check` meets, is read without it.
"""

import re
from functools import lru_cache
from typing import Literal

Size = Literal["major", "minor", "patch"]

# Finds what looks like a version in a text: `1.2.3`, `1.2.3-rc.1+build.5`, and also `01.2.3`. `is_version` makes sure.
PATTERN = (
    r"\d{1,16}\.\d{1,16}\.\d{1,16}"
    r"(?>(?:-[0-9A-Za-z-]++(?>(?:\.[0-9A-Za-z-]++)*))?)"  # -rc.1
    r"(?>(?:\+[0-9A-Za-z-]++(?>(?:\.\w++)*))?)"  # +build.5
)
BYTES_PATTERN = PATTERN.encode()

_NUMBER = r"(?:0|[1-9][0-9]{0,15})"  # 0 or 12, but not 012
_RELEASE = re.compile(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}")  # 1.2.3
_LONGEST_VERSION = 256  # characters; npm's own limit


def is_release(text: str) -> bool:
    """Whether it is a version of three numbers and nothing more: `1.2.3`, but not `1.2.3-rc.1` or `01.2.3`."""
    return _RELEASE.fullmatch(text) is not None


def is_version(text: str) -> bool:
    """Whether it is a semantic version: `1.2.3` or `1.2.3-rc.1+build.5`, but not `v1.2.3`, `1.2` or `01.2.3`."""
    if is_release(text):  # the usual case, which needs no slow import
        return True
    if len(text) > _LONGEST_VERSION or not re.fullmatch(PATTERN, text, re.ASCII):
        return False
    import nodesemver

    return nodesemver.parse(text, loose=False) is not None


def without_build(version: str) -> str:
    """`1.2.3-rc.1` for `1.2.3-rc.1+build.5`."""
    return version.partition("+")[0]


def prerelease(version: str) -> str:
    """`rc.1` for `1.2.3-rc.1+build.5`; empty for a release."""
    return without_build(version).partition("-")[2]


@lru_cache(maxsize=1024)
def numbers(text: str) -> tuple[int, ...]:
    """Major, minor and patch, or as many of them as there are: (1, 2, 3) for `v1.2.3-rc.1`, and (2, 1) for `2.1.x`."""
    found = re.findall(r"\d{1,16}", text)
    return tuple(int(number) for number in found[:3])


def precedence(version: str) -> tuple[object, ...]:
    """Returns a sort key in npm's order: `1.0.0-rc.9`, then `1.0.0-rc.10`, then `1.0.0`."""
    label = prerelease(version)
    identifiers = []
    for identifier in label.split("."):
        if identifier.isdigit():  # Numbers sort before words. Length, then text, orders them by value.
            identifiers.append((0, len(identifier), identifier))
        else:
            identifiers.append((1, 0, identifier))
    is_final = not label
    return numbers(version), is_final, identifiers


def bumped(version: str, size: str) -> str:
    """The next version of that `Size`: `1.3.0` for a minor bump of `1.2.3`, and also of `1.3.0-rc.1`."""
    import nodesemver

    return str(nodesemver.inc(without_build(version), size, loose=False))


def next_prerelease(version: str, size: str) -> str:
    """Returns the prerelease that follows the prerelease `version`, for a bump of that size.

    After `1.3.0-rc.1` comes `1.3.0-rc.2` for a minor bump, and `2.0.0-rc.1` for a major bump.
    """
    final = bumped(version, size)
    if numbers(final) == numbers(version):  # `1.3.0-rc.1` already stands for a bump this large
        return bumped(version, "prerelease")
    return f"{final}-{prerelease(version)}"


def step(old: str, new: str) -> Size:
    """The first number in which two versions differ: `minor` from `1.2.3` to `1.4.0-rc.1`. Else `patch`."""
    if numbers(old)[:1] != numbers(new)[:1]:
        return "major"
    return "minor" if numbers(old)[:2] != numbers(new)[:2] else "patch"


def floor(version_range: str) -> str | None:
    """Where a range starts: `1.2.0` for `^1.2 || ^2`, and `0.0.0` for `<3`. None if it is no range."""
    normal = normal_range(version_range)
    if normal is None:
        return None
    floors = []
    for alternative in normal.split("||"):  # each is like `>=1.2.0 <2.0.0`
        lower_bounds = [bound.lstrip(">=") for bound in alternative.split() if not bound.startswith(("<", "*"))]
        floors.append(max(lower_bounds, key=precedence, default="0.0.0"))  # all must hold, so the highest counts
    return min(floors, key=precedence)


def normal_range(text: str) -> str | None:
    """The range as plain comparisons: `>=1.2.0 <2.0.0` for `^1.2.0`, and `*` for any. None if it is no range."""
    import nodesemver

    normal: str | None = nodesemver.valid_range(text, loose=False)
    return normal


def satisfies(version: str, version_range: str) -> bool:
    """Whether npm would take this version for that range."""
    import nodesemver

    return bool(nodesemver.satisfies(version, version_range))
