"""The JSON report. Its shape is schemas/report.json."""

import json

from plugfam.model import NOTHING_COMPARED, Finding, Location, Outcome, PackageResult, Report

Object = dict[str, object]


def render(report: Report) -> str:
    notes = [*report.notes, *report.excused]  # `excused` names the plugins that need no check
    if report.compared_nothing:
        notes.append(NOTHING_COMPARED)
    document = {
        "version": 1,
        "packages": [_package(package) for package in report.packages],
        "findings": [_finding(finding) for finding in report.findings],
        "ignored": report.ignored,
        "notes": notes,
    }
    return json.dumps(document) + "\n"


def _package(package: PackageResult) -> Object:
    return {
        "name": package.name,
        "path": package.path,
        "kind": package.kind,
        "hosts": list(package.hosts),
        "contracts": {name: _outcome(outcome) for name, outcome in package.contracts.items()},
    }


def _outcome(outcome: Outcome) -> Object:
    fields: Object = {"status": outcome.status}
    if outcome.status == "skip":
        fields["reason"] = outcome.reason
    else:
        fields["compared"] = outcome.compared
    if outcome.unread:  # the format has no other key for the parts that were not compared
        fields["reason"] = "\n".join(f"did not compare {part}" for part in outcome.unread)
    return fields


def _place(location: Location) -> Object:
    return {"path": location.path, "line": location.line, "column": location.column}


def _finding(finding: Finding) -> Object:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "package": finding.package,
        **_place(finding.at),
        "message": finding.message,
        "help": finding.help,
        "related": [{**_place(location), "message": location.message} for location in finding.related],
        "subject": finding.subject,
        "fixable": bool(finding.edits),
    }
