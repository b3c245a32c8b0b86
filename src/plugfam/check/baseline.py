"""Implements --add-ignores, which writes into plugfam.toml a narrow ignore for each of today's findings."""

import posixpath

from plugfam.check import registry
from plugfam.model import Edit, Finding, Report
from plugfam.readers.data import show
from plugfam.readers.regex import Regex
from plugfam.workspace import config
from plugfam.workspace.config import Config
from plugfam.workspace.discovery import Family
from plugfam.workspace.files import is_under, join
from plugfam.workspace.package import Package

# Half of a surrogate pair, as from "\ud83d" in JSON. TOML cannot hold one.
_SURROGATE = Regex("[\ud800-\udfff]")


def propose(report: Report, family: Family, reason: str, *, after_fixes: bool) -> Report:
    """Returns the report with each finding's edits replaced by one edit, which adds an ignore for that finding.

    With `after_fixes` (--fix was given too), fixing comes first: while any finding has a fix, no ignore is proposed.
    """
    if after_fixes and any(fixes_a_package(finding) for finding in report.findings):
        return report
    packages_by_label = {package.label: package for package in family.with_marketplaces().packages}
    findings = []
    for finding in report.findings:
        # An unused ignore keeps the edit that removes it, and no ignore can silence a crash.
        if finding.rule == registry.UNUSED_IGNORE or finding.is_crash:
            findings.append(finding)
        elif finding.rule == registry.UNCHECKED_PLUGIN:  # such a plugin belongs to no package
            findings.append(_with_ignore(finding, _config_for_unchecked_plugin(family, finding), reason, package=None))
        else:
            package = packages_by_label[finding.package]
            findings.append(_with_ignore(finding, package.config, reason, package=package))
    return report.copy_with(findings=tuple(findings))


def fixes_a_package(finding: Finding) -> bool:
    """Whether the finding has a fix, and that fix changes a file other than plugfam.toml."""
    return bool(finding.edits) and not finding.edits[0].path.endswith(config.FILE)


def _config_for_unchecked_plugin(family: Family, finding: Finding) -> Config:
    """The config of the folder in which the unchecked plugin was found."""
    return next(start.config for start in family.start_folders if is_under(finding.at.path, start.path))


def _with_ignore(finding: Finding, settings: Config, reason: str, *, package: Package | None) -> Finding:
    """Returns the finding with one edit, which adds an ignore of it to plugfam.toml."""
    keys = {"rule": finding.rule, "path": posixpath.relpath(finding.at.path, settings.folder)}
    # Other packages may have a finding in the same outside file, and this ignore must not silence theirs.
    if package and not is_under(finding.at.path, package.path):
        keys["package"] = _name_in_ignore(package, settings)
    if finding.subject is not None and _can_be_stored(finding.subject, finding.rule):
        keys["subject"] = finding.subject
    keys["fingerprint"] = finding.fingerprint
    keys["reason"] = reason
    return finding.copy_with(edits=(_append(_as_table(keys), settings),))


def _name_in_ignore(package: Package, settings: Config) -> str:
    """Returns the package's name or, where two packages share that name, its path."""
    if package.has_namesake:
        return posixpath.relpath(package.path, settings.folder)
    return package.name


def _can_be_stored(subject: str, rule: str) -> bool:
    """Whether an ignore may name this subject: TOML must be able to hold it, and it must outlast our rewording."""
    is_our_wording = rule.endswith("/required")  # "the options table", which a later release may put otherwise
    return not is_our_wording and not _SURROGATE.search(subject)


def _as_table(keys: dict[str, str]) -> str:
    """Returns the keys as the text of an `[[ignore]]` table."""
    table = "\n[[ignore]]\n"
    for key, value in keys.items():
        table += f"{key} = {show(value)}\n"
    return table.replace("\x7f", "\\u007f")  # `show` writes JSON, which allows a raw DEL. TOML does not.


def _append(table: str, settings: Config) -> Edit:
    """Returns the edit that adds the text to the end of plugfam.toml, or creates that file with it."""
    if settings.source is None:
        return Edit.create(join(settings.folder, config.FILE), table.encode(errors="replace"))
    end = len(settings.source.data)
    return settings.source.span(end, end).replace(table)
