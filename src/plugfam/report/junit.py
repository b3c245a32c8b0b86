"""JUnit XML: a suite for each package, and in it a case for each contract."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from click import unstyle

from plugfam.model import NOTHING_COMPARED, Finding, Outcome, Report, plural
from plugfam.report import text
from plugfam.report.terminal import printable

_COLUMNS = 120
# Each attribute of a suite, and the tag that it counts.
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}

FindingsByContract = dict[str, list[Finding]]


def render(report: Report) -> str:
    root = Element("testsuites", name="plugfam")
    findings_by_package = _findings_by_package_and_contract(report)
    for package in report.packages:
        _add_suite(root, package.name, package.contracts, findings_by_package.pop(package.name, {}))
    # The findings that are left belong to no checked package, as with an unchecked plugin.
    for name, findings in findings_by_package.items():
        _add_suite(root, name, outcomes={}, findings=findings)
    if report.compared_nothing:
        suite = SubElement(root, "testsuite", name="plugfam")
        case = SubElement(suite, "testcase", classname="plugfam", name="run")
        SubElement(case, "error", message=NOTHING_COMPARED)
    for element in (root, *root):
        _add_counts(element)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _findings_by_package_and_contract(report: Report) -> dict[str, FindingsByContract]:
    by_package: dict[str, FindingsByContract] = {}
    for finding in report.findings:
        by_contract = by_package.setdefault(finding.package, {})
        by_contract.setdefault(finding.contract, []).append(finding)
    return by_package


def _add_suite(root: Element, package: str, outcomes: Mapping[str, Outcome], findings: FindingsByContract) -> None:
    suite = SubElement(root, "testsuite", name=printable(package))
    for contract in dict.fromkeys([*outcomes, *findings]):
        case = SubElement(suite, "testcase", classname=printable(package), name=contract)
        _fill_case(case, outcomes.get(contract, Outcome("pass")), findings.get(contract, []))


def _fill_case(case: Element, outcome: Outcome, findings: list[Finding]) -> None:
    """Marks one test case as failed or skipped, and attaches its findings. Warnings alone do not fail it."""
    errors = [finding for finding in findings if finding.severity == "error"]
    if errors:
        _add_failure(case, errors).text = _as_text(findings)
        return
    if outcome.status == "fail":  # a file that several contracts cannot read is reported under only one of them
        SubElement(case, "failure", message="The cause is reported under another contract of this package")
    elif outcome.status == "skip":
        SubElement(case, "skipped", message=printable(outcome.reason))
    if findings:
        SubElement(case, "system-out").text = _as_text(findings)


def _add_failure(case: Element, errors: list[Finding]) -> Element:
    """Adds a `failure` that names the first error, or an `error` if a rule crashed, and returns that element."""
    first, *others = errors
    case.set("file", printable(first.at.path))
    case.set("line", str(first.at.line))
    message = printable(first.message)
    if others:
        message += f" (and {plural(len(others), 'more error')})"
    tag = "error" if any(error.is_crash for error in errors) else "failure"
    return SubElement(case, tag, type=first.rule, message=message)


def _as_text(findings: list[Finding]) -> str:
    blocks = ["\n".join(text.finding(finding, _COLUMNS)) for finding in findings]
    return unstyle("\n\n".join(blocks))


def _add_counts(element: Element) -> None:
    for attribute, tag in _COUNTS.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
