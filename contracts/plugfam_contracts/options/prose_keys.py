"""Checks the options that a sentence of the docs names as `options.baseURL`. The source need not declare them."""

from plugfam.rules import AGREES, Fact, Package, Problem, Unread, Verdicts, tense
from plugfam.surface.options import declared
from plugfam.surface.options.claims import claims, keys_in_prose
from plugfam_contracts.options import former_names, mentions


def check_exist(package: Package) -> Verdicts:
    """Checks that the source has each key that a sentence names as `options.port`."""
    claimed = {claim.key.value for claim in claims(package)}  # a table, a list or a sample has these, and is checked
    reported = set()  # once on each page
    for document, key in keys_in_prose(package):
        page_and_key = (document.source.path, key.value)
        if key.value in claimed or page_and_key in reported:
            continue
        if key.value in declared(package) or mentions.is_key_in_source(package, key.value):
            yield AGREES
        elif tense.is_about_today(package, key.span, document):
            reported.add(page_and_key)
            yield _not_in_source(package, key)


def _not_in_source(package: Package, key: Fact[str]) -> Problem | Unread:
    """Returns an error if Git shows that the source had the key. If not, it may be the host's: that gives a note."""
    hint = "Correct its name, or remove it."

    def has_key(earlier: Package) -> bool:
        return mentions.is_key_in_source(earlier, key.value)

    if former_names.source_once_had(package, key, has_key):
        return Problem(key.span, f"The source no longer has `options.{key.value}`", hint, subject=key.value)
    return Unread(key.span, f"`options.{key.value}`", "the source has no such key", hint)
