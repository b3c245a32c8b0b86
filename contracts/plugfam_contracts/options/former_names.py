"""Finds names of settings in the docs that the source no longer has, and asks Git whether it once had them."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from plugfam.rules import Fact, Package, Span, Unreadable, evidence, once, tense
from plugfam.surface import python
from plugfam.surface.options.claims import Claim, claims, variable_claims
from plugfam.surface.options.environment import variables
from plugfam.surface.options.listings import listings
from plugfam.surface.options.model import last_step
from plugfam.surface.strays import is_word_in_code, strays
from plugfam_contracts.options import inner_keys, mentions

MAX_FILES_IN_HISTORY = 3

_NAME_OF_SEVERAL_WORDS = re.compile(r"[a-z][a-z0-9]*([A-Z]|_[a-z])\w*")  # `maxRetries` or `max_retries`


@once
def other_keys_not_in_source(package: Package) -> list[Claim]:
    """Returns the names that a doc's table of settings has and the source lacks, leaving out the plugin's own options.

    Each part of a dotted key, such as `maxRetries` of `http.maxRetries`, is looked up on its own.
    """
    claimed = {claim.key.span for claim in claims(package)}  # the rows about options, which are checked as such
    found: dict[str, Claim] = {}
    for listing in listings(package):
        # A table of parameters is about a tool, and the `tools` contract checks it.
        if listing.form != "table" or not listing.is_under_options or "param" in listing.title:
            continue
        for entry in listing.entries:
            if entry.key.span in claimed:
                continue
            for step in _steps_not_in_source(package, entry.key.value):
                found.setdefault(step, Claim(Fact(step, entry.key.span), entry, listing))
    return list(found.values())


def _steps_not_in_source(package: Package, key: str) -> Iterator[str]:
    for step in key.split("."):
        if _NAME_OF_SEVERAL_WORDS.fullmatch(step) and not is_word_in_code(package, step):
            yield step


def was_in_source(package: Package, name: Fact[str]) -> bool:
    """Whether the code had this variable, or this one of `other_keys_not_in_source`, while the doc named it."""
    paths = _files_that_had_a_name(package).get(name.value, [])[:MAX_FILES_IN_HISTORY]

    def has_name(earlier: Package) -> bool:
        return mentions.is_in_source(earlier, name.value) or name.value in variables(earlier)

    return once_had(package, name, paths, has_name)


@once
def _files_that_had_a_name(package: Package) -> dict[str, list[str]]:
    """By name. One question to Git serves them all."""
    names = {claim.key.value for claim in (*variable_claims(package), *other_keys_not_in_source(package))}
    missing = [name for name in names if not mentions.is_in_source(package, name)]
    # A plugin's Python helper may read variables too. A name that any Python file still has may be read in some way.
    helpers = [package.binary(path) for path in python.paths_matching(package, rb"getenv|environ")]
    helpers = [helper for helper in helpers if helper not in mentions.source_files(package)]
    if helpers:
        missing = [name for name in missing if not any(python.paths_matching(package, re.escape(name).encode()))]
    return evidence.files_that_had(package, [*mentions.source_files(package), *helpers], missing)


def once_had(package: Package, name: Fact[str], paths: list[str], has_name: Callable[[Package], bool]) -> bool:
    """Whether `has_name` is true for some earlier version of these files, from the time when the doc had the name."""
    word = name.value.encode(errors="replace")

    def count_in(version: Package) -> int:
        return sum(version.binary(path).data.count(word) for path in paths)

    # `has_name` is slow, and the versions come newest first. A commit that removed the name lowered the word's count,
    # so `has_name` is asked only about a version that has the word more often than every later one.
    highest_count = count_in(package)

    def had_name(earlier: Package) -> bool:
        nonlocal highest_count
        count = count_in(earlier)
        if count <= highest_count:
            return False
        highest_count = count
        return has_name(earlier)

    files: list[Span] = [package.binary(path).span() for path in paths]
    return evidence.was_in_step(package, name.span, files, had_name)


def source_once_had(package: Package, key: Fact[str], has_key: Callable[[Package], bool]) -> bool:
    """Like `once_had`, for the source files in which Git shows the key."""
    paths = evidence.files_that_had(package, mentions.source_files(package), [key.value]).get(key.value, [])
    return once_had(package, key, paths[:MAX_FILES_IN_HISTORY], has_key)


def gone_from_manifest(package: Package) -> Iterator[Fact[str]]:
    """Yields each name in the docs' backticks that `capabilities.options` once had as a key, and nothing has today."""
    if not package.manifest["capabilities"]["options"]:
        return
    # A stray is a name in backticks that the manifest and the code lack. One in capitals is a code or a variable.
    candidates = [stray for stray in strays(package) if not stray.name.value.isupper()]
    if not candidates:  # so that a clean run does not start Git
        return
    former_keys: set[str] = set()
    for earlier in evidence.earlier_versions(package, [package.span]):
        with suppress(Unreadable):  # it may have been broken for a commit or two
            former_keys.update(inner_keys.all_keys(earlier.manifest["capabilities"]["options"]))
    for stray in candidates:
        if last_step(stray.name.value) in former_keys and tense.is_about_today(package, stray.name.span, stray.doc):
            yield stray.name
