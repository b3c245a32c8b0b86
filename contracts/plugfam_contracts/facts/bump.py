"""Where a release's bump has changed one place of a fact, the other places follow."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from plugfam.rules import Edit, Package, Unreadable
from plugfam_contracts.facts.places import Unmatched, facts_of
from plugfam_contracts.facts.statements import Statement, stated_at

_FactKey = tuple[str, str]  # the path of the package with the fact's first place, and the fact's name


def follow_bump(before: Package, after: Package) -> Iterator[Edit]:
    """Yields the edits that carry a value which the bump has changed to the other places of its fact."""
    statements_before = _statements_in_family(before)
    for key, statements in _statements_in_family(after).items():
        new_by_old = {}
        for old, new in zip(statements_before[key], statements, strict=False):
            if old.value != new.value:
                new_by_old[old.value] = new.value

        for statement in statements:
            if statement.value in new_by_old:
                text = statement.span.text.replace(statement.value, new_by_old[statement.value], 1)
                yield statement.span.replace(text)


def _statements_in_family(package: Package) -> dict[_FactKey, list[Statement]]:
    """What the places of each `value` fact state."""
    found: dict[_FactKey, list[Statement]] = defaultdict(list)
    for member in package.family:
        for fact in facts_of(member):
            if fact.is_set:
                continue
            for place in fact.places:
                with suppress(Unmatched, Unreadable):  # The rules report these.
                    found[fact.truth.package.path, fact.name] += stated_at(place, is_set=False)
    return found
