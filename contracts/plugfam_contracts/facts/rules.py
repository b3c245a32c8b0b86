"""Compares the places that plugfam.toml lists for a fact (`a.ts#MAX`, a doc's cell) with the first in the list."""

from collections.abc import Iterator

from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Package, Problem, Record, RuleSet, Span, Verdicts, evidence, tense
from plugfam.rules.compare import same_set, same_value
from plugfam_contracts.facts.places import NamedFact, Place, Unmatched, facts_of
from plugfam_contracts.facts.statements import Statement, stated_at

# `30 seconds`, but not `a|b`: a line end, a bar or a backtick would break the table or the code span around it.
_SAFE_IN_MARKDOWN = Regex(r"[^\n|`]+")

rules = RuleSet()


class _Comparison(Record):
    fact: NamedFact
    place: Place
    expected: list[Statement]  # what the fact's first place states
    statements: list[Statement]  # what this place states


@rules.rule("value", fixable=True)
def value(package: Package) -> Verdicts:
    """A place has a different value from the first place that plugfam.toml lists for the fact.

    plugfam compares values as text, and every match in a place must agree. It skips a match in a denial, a warning or
    history, unless the place has no other match. The fix rewrites only Markdown, and only if the first place is no doc
    and Git shows that it once had the value.
    """
    for comparison in _comparisons(package, is_set=False):
        fact, place = comparison.fact, comparison.place
        expected, statements = comparison.expected, comparison.statements
        right = expected[0]  # the first match in the first place decides
        about_today = [statement for statement in statements if _is_about_today(place, statement)]
        compared = about_today or statements  # with only history to go by, compare that rather than nothing
        if place is fact.first_place:  # its later matches must agree with its first
            compared = statements[1:]

        for statement in compared:
            if statement.value == right.value:
                yield AGREES
                continue
            is_current_text = bool(about_today)  # history and warnings are never rewritten
            can_fix = is_current_text and _is_rewritable(statement, right) and _was_right(fact, statement, expected)
            problem = same_value(statement, right, f"`{fact.name}`", mend=can_fix)
            if problem:
                yield problem.copy_with(subject=fact.name)


@rules.rule("set")
def set_(package: Package) -> Verdicts:
    """A list has different members from the first place that plugfam.toml names for the fact.

    Order and repeats do not count.
    """
    for comparison in _comparisons(package, is_set=True):
        fact, expected, statements = comparison.fact, comparison.expected, comparison.statements
        if comparison.place is fact.first_place:  # it would be compared with itself
            continue
        if {statement.value for statement in statements} == {member.value for member in expected}:
            for _ in expected:  # the report counts each member as one thing compared
                yield AGREES
        else:
            end_of_list = statements[-1].span  # where a missing member is reported
            yield from same_set(statements, expected, f"In `{fact.name}`,", at=end_of_list, among=expected[0].span)


@rules.rule("unmatched")
def unmatched(package: Package) -> Verdicts:
    """A fact in plugfam.toml names a place that is not there, or that has no value.

    A renamed constant or a reworded sentence would otherwise switch the check off without a word.
    """
    for fact in facts_of(package):
        for place in fact.places:
            try:
                stated_at(place, is_set=fact.is_set)
            except Unmatched as error:
                related = []
                if place.package.has(place.path):
                    related.append((place.package.binary(place.path).span(), ""))
                message = f"For `{fact.name}`, {error.cause}"
                yield Problem(error.setting.span, message, error.hint, related, subject=fact.name)
            else:
                yield AGREES


def _comparisons(package: Package, *, is_set: bool) -> Iterator[_Comparison]:
    """Yields, for each place of each fact, the values found there and the values found in the fact's first place.

    `is_set` chooses the facts that are lists (`set = […]` in plugfam.toml), or those that are one value.
    """
    for fact in facts_of(package):
        if fact.is_set != is_set:
            continue
        for place in fact.places:
            try:
                expected = stated_at(fact.first_place, is_set=is_set)
                statements = stated_at(place, is_set=is_set)
            except Unmatched:  # `facts/unmatched` reports it.
                continue
            yield _Comparison(fact, place, expected, statements)


def _is_about_today(place: Place, statement: Statement) -> bool:
    if not place.path.lower().endswith(".md"):
        return True
    return tense.is_about_today(place.package, statement.span, place.package.markdown(place.path))


def _was_right(fact: NamedFact, statement: Statement, expected: list[Statement]) -> bool:
    """Whether Git shows that the first place once had the statement's value, so that the statement is only outdated.

    `expected` has the values in the first place today.
    """
    if len({match.value for match in expected}) > 1:  # The first place contradicts itself.
        return False

    def had_this_value(earlier: Package) -> bool:
        try:
            expected_then = stated_at(fact.first_place.copy_with(package=earlier), is_set=False)
        except Unmatched:  # the constant or heading did not exist yet
            return False
        return expected_then[0].value == statement.value

    return evidence.was_in_step(fact.first_place.package, statement.span, [expected[0].span], had_this_value)


def _is_rewritable(statement: Statement, right: Statement) -> bool:
    """Whether --fix may rewrite the statement: it is in a doc, letter for letter, and the right value is in no doc."""
    if not _is_in_doc(statement.span) or _is_in_doc(right.span):
        return False
    return statement.span.text == statement.value and _SAFE_IN_MARKDOWN.fullmatch(right.value) is not None


def _is_in_doc(span: Span) -> bool:
    return span.source.path.lower().endswith(".md")
