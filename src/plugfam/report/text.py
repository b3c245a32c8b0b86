"""The text report: each finding with the source lines that it is about, then the table of packages and contracts."""

import textwrap
from collections.abc import Iterator

from plugfam.model import NOTHING_COMPARED, Finding, Location, Record, Report, plural
from plugfam.readers.regex import Regex
from plugfam.report import matrix
from plugfam.report.terminal import first_columns, last_columns, paint, printable, width

MAX_PARTS = 5  # that were not compared, and are named without --verbose

_MESSAGE_INDENT = 4
_NARROWEST_GUTTER = 3  # the column of line numbers
_LEAST_ROOM_BEFORE_MARK = 8
_SHORT_CODE = Regex(r"`[^`]{1,40}`")  # `plugfam check --fix`, which is not broken across lines
_UNBREAKABLE_SPACE = "\0"


class _FrameLook(Record):
    corner: str
    underline: str
    style: str


def render(report: Report, columns: int = 100, *, verbose: bool = False) -> str:
    """Returns the whole report: the findings, the matrix with its footnotes, the notes and the summary."""
    lines: list[str] = []
    for reported in report.findings:
        lines += finding(reported, columns)
        lines.append("")
    if report.packages:
        lines += matrix.render(report, columns, verbose=verbose)
        lines += _failures_with_no_finding(report, columns)
        lines += _skip_footnotes(report, columns, verbose=verbose)
        lines += _not_compared_footnotes(report, columns, verbose=verbose)
        lines.append("")
    if verbose:
        lines += [paint(printable(line), "dim") for line in report.excused]
    lines += [printable(note) for note in report.notes]
    if report.packages:
        lines.append(summary(report))
    return "".join(f"{line}\n" for line in lines)


def summary(report: Report) -> str:
    """Returns the report's last lines, such as "2 errors, 1 warning: 40 things compared in 3 packages"."""
    if report.compared_nothing:
        return f"{paint('Not checked', 'error')}: {NOTHING_COMPARED} `plugfam explain` lists the contracts."
    severities = [reported.severity for reported in report.findings]
    errors = severities.count("error")
    warnings = severities.count("warning")
    counts = [paint(plural(errors, "error"), "error") if errors else paint("No errors", "pass")]
    if warnings:
        counts.append(paint(plural(warnings, "warning"), "warning"))
    if report.ignored:
        counts.append(f"{report.ignored:,} ignored")
    packages = plural(len(report.packages), "package")
    text = f"{', '.join(counts)}: {plural(report.compared, 'thing')} compared in {packages}."
    if report.fixable:
        text += f"\n--fix fixes {report.fixable:,}."
    return text


def not_compared_lines(report: Report) -> Iterator[str]:
    """Yields a line such as "acme: options did not compare the options table: …" for each part that was not read."""
    for package in report.packages:
        for name, outcome in package.contracts.items():
            for part in outcome.unread:
                yield f"{package.name}: {name} did not compare {part}"


def finding(finding: Finding, columns: int) -> list[str]:
    """The lines of one finding: its message, a frame for each place, and its help."""
    lines = _message(finding, columns)
    longest_line_number = max(len(str(place.line)) for place in finding.places)
    gutter = max(_NARROWEST_GUTTER, longest_line_number)
    lines += _frame(finding.at, _FrameLook("┌─", "^", finding.severity), gutter, columns)
    for place in finding.related:
        lines += _frame(place, _FrameLook("├─", "-", "note"), gutter, columns)
    return lines + _help(finding, gutter, columns)


def advice(finding: Finding) -> str:
    """Returns the finding's help, and says so if --fix can follow it."""
    if finding.edits:
        return f"{finding.help} (--fix does this.)"
    return finding.help


def around_mark(place: Location) -> tuple[str, str, str]:
    """Splits the place's line into the text before the mark, the marked text, and the text after it."""
    start = place.indent
    end = start + place.width
    return place.excerpt[:start], place.excerpt[start:end], place.excerpt[end:]


def _message(finding: Finding, columns: int) -> list[str]:
    label = f"{finding.severity}[{finding.rule}]"
    first, *rest = _wrapped(finding.message, columns, first_indent=len(label) + 1, indent=_MESSAGE_INDENT)
    lines = [f"{paint(label, finding.severity)} {paint(first, 'bold')}"]
    lines += [" " * _MESSAGE_INDENT + paint(line, "bold") for line in rest]
    return lines


def _help(finding: Finding, gutter: int, columns: int) -> list[str]:
    indent = gutter + len(" = help: ")
    first, *rest = _wrapped(advice(finding), columns, first_indent=indent, indent=indent)
    lines = [f"{' ' * gutter} {paint('= help:', 'note')} {first}"]
    lines += [" " * indent + line for line in rest]
    return lines


def _wrapped(text: str, columns: int, *, first_indent: int, indent: int) -> list[str]:
    """Wraps the text into one line or more. Each leaves room for its indent, which the caller adds."""
    text = printable(text)
    if len(text) + first_indent <= columns:
        return [text]
    # Short code in backticks must stay on one line, so its spaces are hidden from `textwrap`.
    with_code_glued = _SHORT_CODE.sub(lambda code: code.group().replace(" ", _UNBREAKABLE_SPACE), text)
    lines = textwrap.wrap(
        with_code_glued,
        columns,
        initial_indent=" " * first_indent,
        subsequent_indent=" " * indent,
        break_on_hyphens=False,
        break_long_words=False,
    )
    return [line.lstrip().replace(_UNBREAKABLE_SPACE, " ") for line in lines] or [""]  # for all-blank text


def _frame(place: Location, look: _FrameLook, gutter: int, columns: int) -> list[str]:
    """Returns the three lines that show one place. `gutter` is the width of the column of line numbers.

       ┌─ README.md:12:11
    12 │ Tested on 2.2.4
       │           ^^^^^ the label
    """
    margin = " " * gutter
    label = printable(place.message)
    title = f"{margin} {paint(look.corner, 'dim')} {printable(place.path)}"
    if not place.excerpt.strip():  # a whole file or a blank line, so there is nothing to underline
        return [f"{title}  {paint(label, look.style)}".rstrip()]

    room = columns - gutter - len(" │ ")
    before, marked, after = (printable(part) for part in around_mark(place))
    # A long line is cut at both ends, so that the underlined text and its label stay on the screen.
    room_for_mark = min(width(marked), room // 2)
    room_before = max(room - room_for_mark - len(label) - len("… "), _LEAST_ROOM_BEFORE_MARK)
    if width(before) > room_before or place.starts_mid_line:
        before = "…" + last_columns(before, room_before - 1)
    code = before + marked + after
    if width(code) > room:
        code = first_columns(code, room - 1) + "…"

    caption = f" {label}" if label else ""
    underline_width = max(1, min(width(marked), room - width(before) - len(caption)))
    underline = (look.underline * underline_width + caption).rstrip()
    line_number = f"{place.line:>{gutter}} │"
    return [
        f"{title}:{place.line}:{place.column}",
        f"{paint(line_number, 'dim')} {code}".rstrip(),
        f"{margin} {paint('│', 'dim')} {' ' * width(before)}{paint(underline, look.style)}",
    ]


def _not_compared_footnotes(report: Report, columns: int, *, verbose: bool) -> list[str]:
    parts = list(not_compared_lines(report))
    if len(parts) > MAX_PARTS and not verbose:
        parts = [*parts[:MAX_PARTS], f"{len(parts) - MAX_PARTS:,} more; --verbose names them"]
    lines = []
    for part in parts:
        lines += _footnote(f"~ {part}", columns)
    return lines


def _failures_with_no_finding(report: Report, columns: int) -> list[str]:
    """Returns a footnote for the `✗` with no count: one cause gives one finding, but may fail several contracts."""
    if not report.findings:
        return []
    for row in matrix.rows(report):
        if any(cell.text == "✗" for cell in row.cells.values()):
            return _footnote("✗ with no number: its cause is reported above, under another contract", columns)
    return []


def _skip_footnotes(report: Report, columns: int, *, verbose: bool) -> list[str]:
    """Returns a footnote for each reason to skip or, where there could be many, one line that points to --verbose."""
    skipped = _skipped_packages(report)
    # A user needs the reasons if they asked for one contract, or if nothing was compared in their one package.
    user_wants_reasons = len(report.contracts) == 1 or (report.compared_nothing and len(report.packages) == 1)
    has_few_footnotes = user_wants_reasons and len(report.packages) <= matrix.MAX_ROWS
    if skipped and not verbose and not has_few_footnotes:
        return [paint("· some contracts were skipped; --verbose says why", "dim")]
    lines = []
    for (contract, reason), packages in skipped.items():
        note = f"· {contract} skipped: {reason}"
        if len(packages) < len(report.packages):  # the names add nothing where every package was skipped
            note += f" ({', '.join(packages)})"
        lines += _footnote(note, columns)
    return lines


def _skipped_packages(report: Report) -> dict[tuple[str, str], list[str]]:
    """Returns the names of the skipped packages, by contract and reason."""
    skipped: dict[tuple[str, str], list[str]] = {}
    for contract in report.contracts:
        for package in report.packages:
            outcome = package.contracts.get(contract)
            if outcome and outcome.status == "skip":
                skipped.setdefault((contract, outcome.reason), []).append(package.name)
    return skipped


def _footnote(note: str, columns: int) -> list[str]:
    first, *rest = _wrapped(note, columns, first_indent=0, indent=2)
    lines = [paint(first, "dim")]
    lines += [paint(f"  {line}", "dim") for line in rest]
    return lines
