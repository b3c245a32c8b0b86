"""When a release changes a value (such as the version) in one file, updates the other places named for that fact."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from plugfam.rules import Edit, Package, Unreadable
from plugfam_contracts.facts.places import Unmatched, facts_of
from plugfam_contracts.facts.statements import Statement, stated_at

_FactKey = tuple[str, str]  # the path of the package with the fact's first place, and the fact's name


def follow_bump(before: Package, after: Package) -> Iterator[Edit]:
    """Yields an edit for each place that still has a value which the bump changed elsewhere.

    If package.json went from 1.2.0 to 1.3.0, and the README of the same fact still says 1.2.0, the README gets an edit.
    """
    statements_before = _statements_in_family(before)
    for key, statements in _statements_in_family(after).items():
        # Both lists are in the order of plugfam.toml, so each pair is one spot before and after the bump.
        new_by_old = {}
        for old, new in zip(statements_before[key], statements, strict=False):
            if old.value != new.value:
                new_by_old[old.value] = new.value

        for statement in statements:
            if statement.value in new_by_old:
                # The span may be wider than the value, as with the quotes of "1.2.0". Keep the rest.
                text = statement.span.text.replace(statement.value, new_by_old[statement.value], 1)
                yield statement.span.replace(text)


def _statements_in_family(package: Package) -> dict[_FactKey, list[Statement]]:
    """Returns, for each fact of the whole family, the values that its places have today."""
    found: dict[_FactKey, list[Statement]] = defaultdict(list)
    for member in package.family:
        for fact in facts_of(member):
            if fact.is_set:  # a bump changes single values, never a list
                continue
            for place in fact.places:
                with suppress(Unmatched, Unreadable):  # The rules report these.
                    found[fact.first_place.package.path, fact.name] += stated_at(place, is_set=False)
    return found
