"""One self-contained page with no script: the matrix, the findings, and each plugin's pictures."""

from base64 import b64encode

from plugfam.model import Finding, PackageResult, Picture, Report
from plugfam.report import matrix, templates
from plugfam.report.parts import errors_first, verdict
from plugfam.report.text import not_compared_lines

MAX_ICON = 2**20  # bytes


def render(report: Report) -> str:
    """Returns the whole page."""
    findings = errors_first(report)
    headline, _, detail = verdict(report).partition(": ")  # "2 errors: 40 things compared in 3 packages."
    page = templates.render(
        "page.html.jinja",
        report=report,
        headline=headline,
        introduction=[detail, *report.notes, *not_compared_lines(report)],
        rows=matrix.rows(report),
        findings=findings,
        first_findings=_first_finding_numbers(findings),
        tooltip=_tooltip,
        can_show=_can_show,
        data_url=_data_url,
    )
    return page + "\n"


def _first_finding_numbers(findings: list[Finding]) -> dict[tuple[str, str], int]:
    """For each package and contract, the number of its first finding, to which its cell links."""
    numbers: dict[tuple[str, str], int] = {}
    for number, finding in enumerate(findings, start=1):
        numbers.setdefault((finding.package, finding.contract), number)
    return numbers


def _tooltip(package: PackageResult, contract: str) -> str:
    outcome = package.contracts.get(contract)
    if outcome is None:
        return "skipped: not run"
    if outcome.status == "skip":
        return f"skipped: {outcome.reason}"
    return f"{outcome.compared:,} compared"


def _can_show(picture: Picture) -> bool:
    return len(picture.data) <= MAX_ICON


def _data_url(picture: Picture) -> str:
    media_type = "image/svg+xml" if picture.is_svg else "image/png"
    return f"data:{media_type};base64,{b64encode(picture.data).decode()}"
