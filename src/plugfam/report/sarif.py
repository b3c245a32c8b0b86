"""SARIF 2.1.0: one run for the whole family, within the limits of GitHub's code scanning."""

import json
from collections import Counter
from hashlib import sha256
from importlib.metadata import version
from urllib.parse import quote

from plugfam.model import Finding, Location, Report, plural
from plugfam.report.parts import errors_first, first_that_fit
from plugfam.report.terminal import printable
from plugfam.report.text import advice

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
MAX_RESULTS = 5_000  # code scanning takes more, but keeps only these
MAX_RESULT_BYTES = 9_500_000  # leaves room for the rest in 10 MB

_HASH_LENGTH = 32
# In a SARIF message, brackets make links and braces make placeholders.
_MESSAGE_ESCAPES = str.maketrans({"[": r"\[", "]": r"\]", "\\": "\\\\", "{": "{{", "}": "}}"})

Object = dict[str, object]


def render(report: Report) -> str:
    """Returns the SARIF log. Errors come first, so that a limit drops warnings before them."""
    findings = errors_first(report)
    results = _results_that_fit(findings)
    notes = [_notification("note", _literal(note)) for note in report.notes]
    if len(results) < len(findings):
        lost = plural(len(findings) - len(results), "finding")
        notes.append(_notification("warning", f"Code scanning's limits leave out {lost}. `--format json` holds all."))
    a_finding_of_each_rule = {finding.rule: finding for finding in findings}
    rules = [_rule(finding) for finding in a_finding_of_each_rule.values()]
    could_run = report.exit_status in (0, 1)
    run = {
        "tool": {"driver": {"name": "plugfam", "version": version("plugfam"), "rules": rules}},
        "invocations": [{"executionSuccessful": could_run, "toolExecutionNotifications": notes}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return _compact({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _notification(level: str, text: str) -> Object:
    return {"level": level, "message": {"text": text}}


def _rule(finding: Finding) -> Object:
    pointer = f"`plugfam explain {finding.rule}` says what this rule wants, and why."
    return {
        "id": finding.rule,
        "shortDescription": {"text": finding.rule},
        "fullDescription": {"text": f"A rule of plugfam's `{finding.contract}` contract. {pointer}"},
        "help": {"text": pointer},
        "defaultConfiguration": {"level": finding.severity},
    }


def _results_that_fit(findings: list[Finding]) -> list[Object]:
    """Returns the first findings as SARIF results: as many as GitHub's limits on their number and size allow."""
    results = []
    times_seen: Counter[str] = Counter()
    for finding in findings[:MAX_RESULTS]:
        identity = _identity(finding)
        times_seen[identity] += 1  # two like findings in one file need different fingerprints to be two alerts
        results.append(_result(finding, f"{identity}:{times_seen[identity]}"))
    count_that_fits = len(first_that_fit(map(_compact, results), MAX_RESULT_BYTES))
    return results[:count_that_fits]


def _identity(finding: Finding) -> str:
    """A hash with no line number in it, so that an alert stays the same when the text around it moves."""
    parts = (finding.rule, finding.package, finding.at.path, finding.subject or finding.message)
    return sha256(ascii(parts).encode()).hexdigest()[:_HASH_LENGTH]


def _result(finding: Finding, fingerprint: str) -> Object:
    """Returns one finding as a SARIF `result`. By `fingerprint`, code scanning knows it again in the next run."""
    lines = [f"{_literal(finding.message)}."]
    related = []
    for number, place in enumerate(finding.related, start=1):
        related.append({"id": number, **_location(place)})
        # Code scanning shows a related location only where the message links to it.
        lines.append(f"[{_literal(place.message or place.path)}]({number})")
    lines.append(_literal(advice(finding)))
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": "\n".join(lines)},
        "locations": [_location(finding.at)],
        "relatedLocations": related,
        # GitHub reads only the first key. The second stays for other tools that match findings by it.
        "partialFingerprints": {"primaryLocationLineHash": fingerprint, "plugfam/v1": fingerprint},
        "properties": {"package": printable(finding.package)},
    }


def _location(place: Location) -> Object:
    file = {"uri": quote(place.path, errors="backslashreplace"), "uriBaseId": "%SRCROOT%"}
    region = {"startLine": place.line, "startColumn": place.column, "endColumn": place.column + place.width}
    location: Object = {"physicalLocation": {"artifactLocation": file, "region": region}}
    if place.message:
        location["message"] = {"text": _literal(place.message)}
    return location


def _literal(words: str) -> str:
    """Escapes the words so that a SARIF message shows them as they are."""
    return printable(words).translate(_MESSAGE_ESCAPES)
