"""The rules that compare each place of a fact with its first place."""

from collections.abc import Iterator
from typing import NamedTuple

from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Package, Problem, RuleSet, Span, Verdicts, evidence, tense
from plugfam.rules.compare import same_set, same_value
from plugfam_contracts.facts.places import NamedFact, Place, Unmatched, facts_of
from plugfam_contracts.facts.statements import Statement, stated_at

# `30 seconds`, but not `a|b`: a line end, a bar or a backtick would break the table or the code span around it.
_SAFE_IN_MARKDOWN = Regex(r"[^\n|`]+")

rules = RuleSet()


class _Comparison(NamedTuple):
    fact: NamedFact
    place: Place
    truths: list[Statement]  # what the fact's first place states
    statements: list[Statement]  # what this place states


@rules.rule("value", fixable=True)
def value(package: Package) -> Verdicts:
    """A place states another value than the fact's first place.

    Values are compared as text, and a place that matches several times must agree each time. The fix rewrites
    Markdown only, where the first place is no doc and Git shows that it had this value. A match in a denial, a warning
    or history is left alone, unless the place has no other.
    """
    for fact, place, truths, statements in _comparisons(package, is_set=False):
        truth = truths[0]
        about_today = [statement for statement in statements if _is_about_today(place, statement)]
        compared = about_today or statements
        if place is fact.truth:  # Its first match is the truth, and each later one must agree.
            compared = statements[1:]

        for statement in compared:
            if statement.value == truth.value:
                yield AGREES
                continue
            can_fix = bool(about_today) and _is_rewritable(statement, truth) and _was_in_step(fact, statement, truths)
            problem = same_value(statement, truth, f"`{fact.name}`", mend=can_fix)
            if problem:
                yield problem._replace(subject=fact.name)


@rules.rule("set")
def set_(package: Package) -> Verdicts:
    """A place lists other members than the fact's first place.

    Order and repeats do not count.
    """
    for fact, place, truths, statements in _comparisons(package, is_set=True):
        if place is fact.truth:
            continue
        if {statement.value for statement in statements} == {truth.value for truth in truths}:
            for _ in truths:
                yield AGREES
        else:
            end_of_list = statements[-1].span
            yield from same_set(statements, truths, f"In `{fact.name}`,", end_of_list, truths[0].span)


@rules.rule("unmatched")
def unmatched(package: Package) -> Verdicts:
    """A fact names a place that is not there, or that states nothing.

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
    """Yields a comparison for each place of the package's `set` facts, or of its `value` facts."""
    for fact in facts_of(package):
        if fact.is_set != is_set:
            continue
        for place in fact.places:
            try:
                truths = stated_at(fact.truth, is_set=is_set)
                statements = stated_at(place, is_set=is_set)
            except Unmatched:  # `facts/unmatched` reports it.
                continue
            yield _Comparison(fact, place, truths, statements)


def _is_about_today(place: Place, statement: Statement) -> bool:
    if not place.path.lower().endswith(".md"):
        return True
    return tense.is_about_today(place.package, statement.span, place.package.markdown(place.path))


def _was_in_step(fact: NamedFact, statement: Statement, truths: list[Statement]) -> bool:
    """Whether Git shows that the first place once had the value that this statement still has."""
    if len({truth.value for truth in truths}) > 1:  # The first place contradicts itself.
        return False

    def had_this_value(earlier: Package) -> bool:
        try:
            earlier_truths = stated_at(fact.truth._replace(package=earlier), is_set=False)
        except Unmatched:
            return False
        return earlier_truths[0].value == statement.value

    return evidence.was_in_step(fact.truth.package, statement.span, [truths[0].span], had_this_value)


def _is_rewritable(statement: Statement, truth: Statement) -> bool:
    """Whether --fix may rewrite the statement: it is in a doc, letter for letter, and the truth is not in a doc."""
    if not _is_in_doc(statement.span) or _is_in_doc(truth.span):
        return False
    return statement.span.text == statement.value and _SAFE_IN_MARKDOWN.fullmatch(truth.value) is not None


def _is_in_doc(span: Span) -> bool:
    return span.source.path.lower().endswith(".md")
