"""The comparisons that nearly every rule is made of: same value, same set, reference resolves, and fits a schema."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from plugfam.model import BOM, Edit, Record, Source, Span, Stated
from plugfam.readers import search
from plugfam.readers.data import Node, show
from plugfam.readers.schema import Schema, Violation
from plugfam.rules import AGREES, Problem
from plugfam.similar import closest, did_you_mean
from plugfam.workspace.config import bad_config
from plugfam.workspace.package import Package

MAX_RENAMES = 200  # past this many names on both sides, it is no handful of renames


def same_value(claim: Stated[Any], truth: Stated[Any], what: str, *, mend: bool = False) -> Problem | None:
    """Agrees if a stated value (`claim`, such as a README's version) equals the value that decides (`truth`).

    Otherwise it returns a problem, whose message starts with `what`, as in "The version". With `mend`, the problem has
    an edit that writes the right value, which must be a string, over the claim.
    """
    is_same_type = isinstance(claim.value, bool) == isinstance(truth.value, bool)  # in Python, True equals 1
    if claim.value == truth.value and is_same_type:
        return AGREES
    other_file = file_name(truth.span)
    if other_file == file_name(claim.span):  # the name alone would not tell two such files apart
        other_file = truth.span.source.path
    problem = Problem(
        claim.span,
        f"{what} is {quoted(claim.value)} here, but {quoted(truth.value)} in {other_file}",
        "Change the one that is wrong.",
        related=[(truth.span, "stated here")],
        subject=show(claim.value).strip('"'),
        details=show(truth.value),
    )
    if mend:
        return problem.copy_with(help=f"Write {quoted(truth.value)} here.", edits=[claim.rewrite(truth.value)])
    return problem


def resolves(
    name: Stated[str], known: Collection[str], message: str, hint: str, *, among: Span | None = None
) -> Problem | None:
    """Returns AGREES if `name` is among the `known`, else a problem. `among` is where the known names are written."""
    # A node from a manifest may hold a number or a list where a name belongs.
    text = name.value if isinstance(name.value, str) else show(name.value)
    if text in known:
        return AGREES
    related = [(among, "not among these")] if among else []
    return Problem(name.span, message, did_you_mean(text, known) + hint, related, subject=text)


class Difference(Record):
    missing: list[str]  # true, but not claimed
    extra: list[str]  # claimed, but not true
    renamed: dict[str, str]  # a claimed name, and the true one that it probably was; in neither list above
    shared: int


def difference(claimed: Iterable[str], true: Iterable[str]) -> Difference:
    """Compares the names that a doc or list has (`claimed`) with the names that it should have (`true`).

    An extra name that is spelt nearly like a missing name counts as a rename, and as neither extra nor missing.
    """
    written = dict.fromkeys(claimed)  # a set that keeps its order
    expected = dict.fromkeys(true)
    missing = [name for name in expected if name not in written]
    extra = [name for name in written if name not in expected]
    renamed = _likely_renames(extra, missing)
    meant = set(renamed.values())
    return Difference(
        missing=[name for name in missing if name not in meant],
        extra=[name for name in extra if name not in renamed],
        renamed=renamed,
        shared=len(written) - len(extra),
    )


def _likely_renames(extra: list[str], missing: list[str]) -> dict[str, str]:
    """Pairs an extra name with a missing one that is spelt nearly alike. No name is used twice."""
    if min(len(extra), len(missing)) > MAX_RENAMES:  # comparing every pair would be slow
        return {}
    renamed = {}
    candidates = dict.fromkeys(missing)
    for name in extra:
        if not candidates:
            break
        meant = closest(name, candidates)
        if meant:
            renamed[name] = meant
            del candidates[meant]
    return renamed


def same_set(
    claims: Iterable[Stated[str]], truths: Iterable[Stated[str]], what: str, at: Span, among: Span
) -> Iterator[Problem | None]:
    """Compares the names in a list (`claims`) with the names that it should have (`truths`), with a verdict for each.

    `at` is the list's position, where a missing name is reported. `among` is the position of the right names. `what`
    starts each message, as in "The skill".
    """
    claimed = {claim.value: claim for claim in claims}
    expected = {truth.value: truth for truth in truths}
    found = difference(claimed, expected)
    yield from [AGREES] * found.shared  # one for each name that both have
    for name in found.missing:
        related = [(expected[name].span, "stated here")]
        yield Problem(at, f"{what} `{name}` is missing here", "Add it here, or remove it there.", related, subject=name)
    for name in [*found.renamed, *found.extra]:
        meant = found.renamed.get(name)
        if meant:
            hint = f"Did you mean `{meant}`?"
            related = [(expected[meant].span, "stated here")]
        else:
            hint = "Remove it here, or add it there."
            related = [(among, "not among these")]
        yield Problem(claimed[name].span, f"{what} `{name}` is not in {file_name(among)}", hint, related, subject=name)


def once_each(problems: Iterable[Problem]) -> list[Problem]:
    """Joins the problems that have one message into the first of them, which gets the others' places and edits."""
    by_message: dict[str, Problem] = {}
    for problem in problems:
        first = by_message.setdefault(problem.message, problem)
        if problem.at != first.at:
            related = [*first.related, (problem.at, "and here")]
            by_message[problem.message] = first.copy_with(related=related, edits=[*first.edits, *problem.edits])
    return list(by_message.values())


def has_no_bom(source: Source, message: str, subject: str | None = None) -> Problem | None:
    """Agrees if the file has no byte order mark. Otherwise it returns a problem whose fix takes the mark away."""
    if not source.raw.startswith(BOM):
        return AGREES
    removal = Edit(source.path, start=0, end=len(BOM), data=b"", original=source.raw)
    return Problem(source.span(), message, "Save it as UTF-8 without one.", subject=subject, edits=[removal])


def hint_for_missing(package: Package, path: str, otherwise: str = "Add the file, or correct the path.") -> str:
    """Returns the help for a file that is not there. It names the file if only the letter case differs."""
    on_disk = package.find(path)
    return f"The file is spelled `{on_disk}`." if on_disk else otherwise


def fits(node: Node, schema: Schema) -> Iterator[Problem | None]:
    return as_verdicts(schema.violations(node))


def as_verdicts(violations: Iterable[Violation]) -> Iterator[Problem | None]:
    """Yields a problem for each violation, or one agreement where there is none."""
    all_violations = list(violations)
    for violation in all_violations:
        yield Problem(violation.span, violation.message, violation.help, subject=violation.node.name)
    if not all_violations:
        yield AGREES


def first_match(setting: Node, within: Span) -> Span | None:
    """Returns the first match in `within` of the regex that a setting of plugfam.toml holds, or None."""
    try:
        return search.first(setting.text, within)
    except ValueError as error:
        raise bad_config(setting.span, f"This is no regular expression: {error}", search.SYNTAX) from None


def quoted(value: Any) -> str:
    """Returns the value in backticks: text as it is, and anything else, the empty text too, as JSON."""
    if isinstance(value, str) and value:
        return f"`{value}`"
    return f"`{show(value)}`"


def file_name(span: Span) -> str:
    """Returns the file's name for a message. A hidden folder stays in it: `.codex-plugin/plugin.json`."""
    path = PurePosixPath(span.source.path)
    if path.parent.name.startswith(".") and path.parent.name != "..":
        return f"{path.parent.name}/{path.name}"
    return path.name
