"""For GitHub Actions: annotations on the pull request's lines, the text report in the log, and the step summary."""

import os
import re

from click import unstyle

from plugfam.model import Finding, Report, plural
from plugfam.readers.regex import Regex
from plugfam.report import matrix, text
from plugfam.report.parts import errors_first, first_that_fit, verdict, where
from plugfam.report.terminal import printable

MAX_ANNOTATIONS = 10  # of each severity; GitHub drops the rest of a step's
MAX_SUMMARY = 2**20  # bytes; GitHub drops the whole of a longer one
_ROOM_FOR_NOTICE = 200  # bytes kept free in a summary, to say what was left out

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
# The runner obeys `::name` at the start of a line and `##[name]` anywhere. This is wider, to see past invisible marks.
_COMMAND = Regex(r"^[^\w\n]*:|#[^\w#]*\[", re.MULTILINE)
_EMOJI = {"pass": "✅", "error": "❌", "warning": "⚠️", "dim": "·"}  # by style


def render(report: Report, columns: int = 100, *, verbose: bool = False) -> str:
    """Returns an annotation for each finding that GitHub will show, and then the whole text report."""
    annotated = []
    for severity in ("error", "warning"):
        of_severity = [finding for finding in report.findings if finding.severity == severity]
        annotated += of_severity[:MAX_ANNOTATIONS]
    if len(annotated) < len(report.findings):
        note = f"GitHub annotates only {len(annotated)} of the {len(report.findings):,} findings. This log holds all."
        report = report.copy_with(notes=(*report.notes, note))
    annotations = "".join(_annotation(finding) for finding in annotated)
    log = unstyle(text.render(report, columns, verbose=verbose))
    return annotations + inert(log)


def inert(lines: str) -> str:
    """Returns log lines in which GitHub's runner obeys no command, such as an `::error` quoted from a package."""
    if not _COMMAND.search(lines):
        return lines
    token = os.urandom(16).hex()  # the lines cannot guess it, so they cannot switch commands back on
    return f"::stop-commands::{token}\n{lines}::{token}::\n"


def summary(report: Report, room: int = MAX_SUMMARY) -> str:
    """Returns the Markdown for the run's summary page, in at most `room` bytes.

    The templates put each package's own text inside HTML blocks, so that GitHub does not read it as Markdown.
    """
    from plugfam.report import templates

    head = _summary_head(report)
    blocks = list(head)
    for finding in errors_first(report):
        blocks.append(templates.render("summary-finding.html.jinja", finding=finding, emoji=_EMOJI))
    kept = first_that_fit(blocks, room - _ROOM_FOR_NOTICE)
    if not kept:  # earlier commands of this step have used up the room
        return ""
    if len(kept) < len(blocks):
        findings_kept = max(0, len(kept) - len(head))
        lost = plural(len(report.findings) - findings_kept, "finding")
        if len(kept) < len(head):
            lost = f"the matrix and {lost}"
        kept.append(f"<p><b>GitHub's limit of 1 MiB leaves out {lost}. The log holds all.</b></p>")
    return "\n".join(kept) + "\n\n"


def _summary_head(report: Report) -> list[str]:
    """The title, the verdict, the notes and the matrix."""
    from plugfam.report import templates

    style = "error" if report.exit_status else "pass"
    blocks = [f"### {_EMOJI[style]} plugfam\n"]
    for line in (verdict(report), *report.notes, *text.not_compared_lines(report)):
        blocks.append(templates.render("summary-line.html.jinja", line=line))
    if report.packages:
        rows = matrix.rows(report)
        table = templates.render("summary-matrix.html.jinja", contracts=report.contracts, rows=rows, emoji=_EMOJI)
        blocks.append(table)
    return blocks


def _annotation(finding: Finding) -> str:
    """Returns a line such as `::error file=README.md,line=3,col=1,endColumn=5,title=hosts/stale::The message`."""
    place = finding.at
    properties = {
        "file": place.path,
        "line": place.line,
        "col": place.column,
        "endColumn": place.column + max(place.width - 1, 0),  # the last marked column, not the one after it
        "title": finding.rule,
    }
    pairs = [f"{name}={str(value).translate(_PROPERTY_ESCAPES)}" for name, value in properties.items()]
    lines = [finding.message]
    lines += [f"{where(related)}: {related.message}" for related in finding.related]
    lines.append(text.advice(finding))
    message = "\n".join(printable(line) for line in lines).translate(_MESSAGE_ESCAPES)
    return f"::{finding.severity} {printable(','.join(pairs))}::{message}\n"
