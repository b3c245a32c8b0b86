"""Runs the selected contracts over a family's packages, and makes the report."""

from __future__ import annotations

from collections.abc import Callable

from plugfam.check import registry
from plugfam.check.one_package import PackageRun, judge
from plugfam.check.registry import Selection
from plugfam.check.schedule import Schedule
from plugfam.check.unchecked_findings import with_unchecked_plugins
from plugfam.check.unused_ignores import UnusedIgnores
from plugfam.model import Report
from plugfam.readers.data import Node
from plugfam.workspace.config import Config, bad_config
from plugfam.workspace.discovery import Family
from plugfam.workspace.moved_rules import GONE_RULES

__all__ = ["check", "check_configs", "fail_if_nothing_compared", "judge", "summarise"]


def check(
    family: Family,
    selection: Selection,
    progress: Callable[[], None] = lambda: None,
    *,
    with_pictures: bool = False,
    is_last_check: bool = False,
) -> Report:
    """Runs the selected rules on each package, and returns the report. `progress` is called after each package.

    `is_last_check` is false under --fix, which checks several times.
    """
    family = family.with_marketplaces()  # a folder that only lists plugins is checked like a package
    check_configs(family)
    schedule = Schedule(family.packages, progress, with_pictures=with_pictures, is_last_check=is_last_check)
    runs = schedule.run(selection)
    return with_unchecked_plugins(summarise(family, selection, runs), family)


def fail_if_nothing_compared(report: Report) -> Report:
    """Sets `compared_nothing`, which fails the run, unless a rule compared something or a finding says why not."""
    is_explained = any(finding.rule not in registry.RUN_RULES for finding in report.findings)  # one from a contract
    return report.copy_with(compared_nothing=not report.compared and not is_explained)


def check_configs(family: Family) -> None:
    """Refuses a config that names a contract or rule that does not exist."""
    for config in {package.config for package in family.packages}:
        for node in _contracts_and_rules_named(config):
            # No contract has these, but an ignore may name them: the engine's own rule, and rules of older releases.
            is_special_rule = node.text in (registry.UNCHECKED_PLUGIN, *GONE_RULES)
            if not is_special_rule and not registry.exists(node.text):
                message, hint = registry.describe_unknown(node.text)
                raise bad_config(node.span, message, hint)


def summarise(family: Family, selection: Selection, runs: list[PackageRun]) -> Report:
    """Joins the runs into one report, and adds the unused ignores. `runs` is in the order of `family.packages`."""
    findings = []
    for run in runs:
        findings += run.findings
    findings += UnusedIgnores(family, selection, runs).findings()
    results = tuple(run.result for run in runs)
    ignored = sum(len(run.ignores_used) for run in runs)
    return Report(family.root, results, tuple(findings), ignored)


def _contracts_and_rules_named(config: Config) -> list[Node]:
    nodes = list(config.root["require"])
    for package_table in config.root["packages"]:
        nodes += package_table["require"]
    nodes += [ignore.node["rule"] for ignore in config.ignores]
    return nodes
