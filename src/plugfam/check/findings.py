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
        edits=tuple(edit for edit in problem.edits if not edit.changes_nothing),
        fingerprint=fingerprint(problem),
        covered_lines=_lines_of(problem.covers) if problem.covers else range(0),
        is_last_resort=problem.is_last_resort,
        unless_built=problem.unless_built,
    )


def _lines_of(span: Span) -> range:
    return range(span.line, span.line + span.text.count("\n") + 1)


def without_unsafe_edits(finding: Finding, package: Package) -> Finding:
    """Drops the finding's edits if Git could not undo them, as in a file that it ignores. The help then says why."""
    why_unsafe = evidence.reason_not_to_edit(package, finding.edits)
    if not why_unsafe:
        return finding
    return finding.copy_with(help=f"{finding.help} {why_unsafe}", edits=())


def is_crash_or_unreadable(finding: Finding) -> bool:
    """Whether the finding says that a rule stopped early, by crashing or at a file that it could not read."""
    return finding.is_crash or finding.rule.endswith("/unreadable")


def distinct(findings: list[Finding]) -> list[Finding]:
    """Returns the findings without exact repeats.

    The same fault in a second place of a file gets `-2` after its fingerprint, so that each needs its own ignore.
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
            finding = finding.copy_with(fingerprint=f"{finding.fingerprint}-{times_seen[fault]}")
        by_place[place] = finding
    return list(by_place.values())


def fingerprint(problem: Problem) -> str:
    """Returns a hash of the faulty text. Users store the hash in their ignores, so its recipe must never change.

    The message is left out, so that we can reword it. So are line numbers and white space, so that an ignore survives
    an unrelated edit of the file.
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
