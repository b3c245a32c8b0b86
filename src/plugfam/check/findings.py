"""Turns what a rule yields into a finding, with the fingerprint by which an ignore knows it."""

from collections import Counter

from plugfam.model import Finding, Severity, Span
from plugfam.rules import Problem, evidence
from plugfam.workspace.package import Package

_FINGERPRINT_LENGTH = 12
# Text with one of these is a list, an object or a table rather than one value: `a, b`, `["a"]`, `| a | b |`.
_MARKS_OF_A_COLLECTION = (",", "[", "{", "| ", " and ")


def from_problem(rule: str, severity: Severity, package: str, problem: Problem) -> Finding:
    """Turns a problem, which points into parsed files, into a finding, which is small enough to keep and to report."""
    return Finding(
        rule=rule,
        severity=severity,
        package=package,
        at=problem.at.locate(),
        message=problem.message,
        help=problem.help,
        related=tuple(span.locate(label) for span, label in problem.related),
        subject=problem.subject,
        edits=tuple(edit for edit in problem.edits if not edit.is_idle),
        fingerprint=fingerprint(problem),
        covered_lines=_lines_of(problem.covers) if problem.covers else range(0),
    )


def _lines_of(span: Span) -> range:
    return range(span.line, span.line + span.text.count("\n") + 1)


def with_safe_edits(finding: Finding, package: Package) -> Finding:
    """Takes away edits that would destroy what Git does not have, and says so in the help."""
    obstacle = evidence.reason_not_to_edit(package, finding.edits)
    if not obstacle:
        return finding
    return finding._replace(help=f"{finding.help} {obstacle}", edits=())


def is_failure_to_run(finding: Finding) -> bool:
    """Whether it says that a rule stopped early, at a file that it could not read or by crashing."""
    return finding.is_crash or finding.rule.endswith("/unreadable")


def distinct(findings: list[Finding]) -> list[Finding]:
    """Returns the findings without exact repeats.

    Where a file has the same fault in two places, the second gets a fingerprint of its own, so one ignore silences only
    one.
    """
    by_place: dict[object, Finding] = {}
    times_seen: Counter[object] = Counter()
    for finding in findings:
        place = (finding.rule, finding.at, finding.message)
        if place in by_place:
            continue
        fault = (finding.rule, finding.at.path, finding.fingerprint)
        times_seen[fault] += 1
        if times_seen[fault] > 1:
            finding = finding._replace(fingerprint=f"{finding.fingerprint}-{times_seen[fault]}")
        by_place[place] = finding
    return list(by_place.values())


def fingerprint(problem: Problem) -> str:
    """A hash of what is wrong. Users store it in plugfam.toml, so what goes into it must not change.

    It is made of the package's own text. No message goes in, so that we can reword them, and no line number or white
    space, so that an unrelated edit leaves it as it is.
    """
    from hashlib import sha256

    content = b"\0".join(_as_bytes(part) for part in [*_texts_at_fault(problem), problem.details])
    file_content = problem.at.source.data
    if b"\0" in file_content:  # a binary file has no text to point at, so any change to it counts
        content += file_content
    without_white_space = b"".join(content.split())
    return sha256(without_white_space).hexdigest()[:_FINGERPRINT_LENGTH]


def _as_bytes(part: str | bytes) -> bytes:
    return part.encode(errors="backslashreplace") if isinstance(part, str) else part


def _texts_at_fault(problem: Problem) -> list[str]:
    """Returns the texts for the problem's fingerprint: the name that it is about, and the text that it points at."""
    marked = [problem.at.text]
    marked += [span.text for span, _label in problem.related]
    if problem.subject is None:
        return marked
    # Leave out a marked list, such as `["a", "b"]` for the subject `a`. Adding "c" must not end the ignore of `a`.
    single_values = [text for text in marked if not _is_collection(text)]
    return [problem.subject, *single_values]


def _is_collection(text: str) -> bool:
    on_one_line = " ".join(text.split())
    return any(mark in on_one_line for mark in _MARKS_OF_A_COLLECTION)
