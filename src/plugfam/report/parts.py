"""Helpers that the GitHub, HTML and SARIF reports share."""

from collections.abc import Iterable

from click import unstyle

from plugfam.model import Finding, Location, Report
from plugfam.report import text


def errors_first(report: Report) -> list[Finding]:
    return sorted(report.findings, key=lambda finding: finding.severity != "error")


def first_that_fit(blocks: Iterable[str], room: int) -> list[str]:
    """Returns the first blocks that fit in `room` bytes, counting one byte for the separator after each."""
    kept = []
    for block in blocks:
        room -= len(block.encode()) + 1
        if room < 0:
            break
        kept.append(block)
    return kept


def verdict(report: Report) -> str:
    """The last lines of the text report, without colour."""
    return unstyle(text.summary(report))


def where(place: Location) -> str:
    """Returns the place as `README.md:3:14`, or only the path where the whole file is meant."""
    if not place.excerpt:
        return place.path
    return f"{place.path}:{place.line}:{place.column}"
