"""Reports config/unchecked-plugin for each plugin in the tree that is in none of the checked packages."""

from plugfam.check import registry, unchecked
from plugfam.check.findings import distinct, from_problem, is_crash_or_unreadable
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
    already_reported = {finding.at for finding in findings if is_crash_or_unreadable(finding)}
    for search_root in family.start_folders:
        found, excuses = _search(search_root, already_reported)
        kept = remove_ignored(found, search_root, ignores_used)
        findings += kept
        findings += _unused_ignores(search_root, ignores_used)
        excused += excuses
        silenced = set(found).difference(kept)
        excused += [f"{finding.at.path} is not checked: an ignore says so." for finding in found if finding in silenced]
    return report.copy_with(
        findings=tuple(dict.fromkeys(findings)),  # two searched folders may overlap
        ignored=report.ignored + len(ignores_used),
        excused=tuple(excused),
    )


def _search(search_root: Package, already_reported: set[Location]) -> tuple[list[Finding], list[str]]:
    """Returns a finding for each unchecked plugin, and a note for each that needs no check, such as a fixture."""
    findings = []
    excuses = []
    for plugin in unchecked.find(search_root, search_root.family):
        if plugin.excuse:
            excuses.append(f"{plugin.at.source.path} is not checked: it is {plugin.excuse}.")
        elif plugin.at.locate() not in already_reported:
            problem = Problem(plugin.at, plugin.message, plugin.help, subject=plugin.folder)
            findings.append(from_problem(registry.UNCHECKED_PLUGIN, "error", plugin.folder, problem))
    return distinct(findings), excuses


def _unused_ignores(search_root: Package, ignores_used: list[IgnoreKey]) -> list[Finding]:
    """Returns a finding for each ignore of config/unchecked-plugin that silenced nothing."""
    # If only a subfolder was searched, an ignore may still be needed for a plugin outside that subfolder.
    if search_root.path != search_root.config.folder:
        return []
    findings = []
    for ignore in search_root.config.ignores:
        if ignore.rule == registry.UNCHECKED_PLUGIN and ignore.key not in ignores_used:
            findings.append(unused_ignore(ignore, search_root))
    return findings
