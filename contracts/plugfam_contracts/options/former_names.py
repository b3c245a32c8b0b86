"""Names in the docs that no declaration covers, and that Git shows the source once had."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from plugfam.rules import Fact, Package, Span, Unreadable, evidence, once, tense
from plugfam.surface.options.claims import Claim, claims, variable_claims
from plugfam.surface.options.listings import listings
from plugfam.surface.options.model import last_step
from plugfam.surface.strays import strays
from plugfam_contracts.options import inner_keys, mentions

MAX_FILES_IN_HISTORY = 3

_NAME_OF_SEVERAL_WORDS = re.compile(r"[a-z][a-z0-9]*([A-Z]|_[a-z])\w*")  # `maxRetries` or `max_retries`


@once
def other_keys_not_in_source(package: Package) -> list[Claim]:
    """Each step that the code lacks, of the keys in a table of settings that are not the declared options."""
    claimed = {claim.key.span for claim in claims(package)}
    found: dict[str, Claim] = {}
    for listing in listings(package):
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
        if _NAME_OF_SEVERAL_WORDS.fullmatch(step) and not mentions.is_word_of_source(package, step):
            yield step


def was_in_source(package: Package, name: Fact[str]) -> bool:
    """Whether the code had this variable, or this one of `other_keys_not_in_source`, while the doc named it."""
    paths = _files_that_had_a_name(package).get(name.value, [])[:MAX_FILES_IN_HISTORY]
    return once_had(package, name, paths, lambda earlier: mentions.is_in_source(earlier, name.value))


@once
def _files_that_had_a_name(package: Package) -> dict[str, list[str]]:
    """By name. One question to Git serves them all."""
    names = {claim.key.value for claim in (*variable_claims(package), *other_keys_not_in_source(package))}
    missing = [name for name in names if not mentions.is_in_source(package, name)]
    return evidence.files_that_had(package, mentions.sources(package), missing)


def once_had(package: Package, name: Fact[str], paths: list[str], has_it: Callable[[Package], bool]) -> bool:
    """Whether Git shows a version of these files that `has_it`, while the doc had the name."""
    word = name.value.encode(errors="replace")

    def count_in(version: Package) -> int:
        return sum(version.binary(path).data.count(word) for path in paths)

    # Reading the options is slow, so it is done only where the name stood more often than in any later version.
    highest_count = count_in(package)

    def had_it(earlier: Package) -> bool:
        nonlocal highest_count
        count = count_in(earlier)
        if count <= highest_count:
            return False
        highest_count = count
        return has_it(earlier)

    files: list[Span] = [package.binary(path).span() for path in paths]
    return evidence.was_in_step(package, name.span, files, had_it)


def gone_from_manifest(package: Package) -> Iterator[Fact[str]]:
    """Yields each name in the docs' backticks that `capabilities.options` once had as a key, and nothing has today."""
    schema = package.manifest["capabilities"]["options"]
    candidates = [stray for stray in strays(package) if not stray.name.value.isupper()] if schema else []
    if not candidates:  # so that a clean run does not start Git
        return
    former_keys: set[str] = set()
    for earlier in evidence.earlier_versions(package, [package.span]):
        with suppress(Unreadable):  # it may have been broken for a commit or two
            former_keys.update(inner_keys.all_keys(earlier.manifest["capabilities"]["options"]))
    for doc, name in candidates:
        if last_step(name.value) in former_keys and tense.is_about_today(package, name.span, doc):
            yield name
