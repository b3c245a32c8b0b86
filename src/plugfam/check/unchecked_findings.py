"""Reports config/unchecked-plugin for each plugin in the tree that is in none of the checked packages."""

from plugfam.check import registry, unchecked
from plugfam.check.findings import distinct, from_problem, is_failure_to_run
from plugfam.check.one_package import remove_ignored
from plugfam.check.unused_ignores import unused_ignore
from plugfam.model import Finding, Location, Report
from plugfam.rules import Problem
from plugfam.workspace.discovery import Family
from plugfam.workspace.ignore import IgnoreKey
from plugfam.workspace.package import Package


def with_unchecked_plugins(report: Report, family: Family) -> Report:
    """Returns the report with an error for each plugin in the searched folders that no contract looked at.

    A plugin that is a test fixture, or that an ignore names, is no error. It gets a line in `report.excused` instead.
    """
    findings = list(report.findings)
    excused: list[str] = []
    ignores_used: list[IgnoreKey] = []
    # A folder that cannot be read may have been reported by a contract already.
    already_reported = {finding.at for finding in findings if is_failure_to_run(finding)}
    for start in family.start_folders:
        found, excuses = _search(start, already_reported)
        kept = remove_ignored(found, start, ignores_used)
        findings += kept
        findings += _unused_ignores(start, ignores_used)
        excused += excuses
        silenced = set(found).difference(kept)
        excused += [f"{finding.at.path} is not checked: an ignore says so." for finding in found if finding in silenced]
    return report._replace(
        findings=tuple(dict.fromkeys(findings)),  # two searched folders may overlap
        ignored=report.ignored + len(ignores_used),
        excused=tuple(excused),
    )


def _search(start: Package, already_reported: set[Location]) -> tuple[list[Finding], list[str]]:
    """Returns a finding for each plugin below `start` that must be checked, and a line for each that need not be."""
    findings = []
    excuses = []
    for plugin in unchecked.find(start, start.family):
        if plugin.excuse:
            excuses.append(f"{plugin.at.source.path} is not checked: it is {plugin.excuse}.")
        elif plugin.at.locate() not in already_reported:
            problem = Problem(plugin.at, plugin.message, plugin.help, subject=plugin.folder)
            findings.append(from_problem(registry.UNCHECKED_PLUGIN, "error", plugin.folder, problem))
    return distinct(findings), excuses


def _unused_ignores(start: Package, ignores_used: list[IgnoreKey]) -> list[Finding]:
    """Returns a finding for each ignore of config/unchecked-plugin that silenced nothing."""
    # If only a subfolder was searched, an ignore may still be needed for a plugin outside that subfolder.
    if start.path != start.config.folder:
        return []
    findings = []
    for ignore in start.config.ignores:
        if ignore.rule == registry.UNCHECKED_PLUGIN and ignore.key not in ignores_used:
            findings.append(unused_ignore(ignore, start))
    return findings
