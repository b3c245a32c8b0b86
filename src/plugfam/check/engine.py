"""Runs the selected contracts over a family's packages, and makes the report."""

from __future__ import annotations

import gc
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count

from plugfam.check import registry
from plugfam.check.one_package import PackageRun, judge, merge_runs
from plugfam.check.parallel import spread
from plugfam.check.registry import Selection
from plugfam.check.unchecked_findings import with_unchecked_plugins
from plugfam.check.unused_ignores import UnusedIgnores
from plugfam.model import Picture, Report, Unreadable
from plugfam.readers.data import Node
from plugfam.workspace.config import Config, bad_config
from plugfam.workspace.discovery import Family
from plugfam.workspace.moved_rules import GONE_RULES
from plugfam.workspace.package import Package

__all__ = ["check", "check_configs", "fail_if_nothing_compared", "judge", "summarise"]

# How much work pays for a forked process.
_PACKAGES_PER_FORK = 4
_CONTRACTS_PER_FORK = 6

# `check` turns the garbage collector off. Few objects need it, and its first run goes through all that was imported.
_PACKAGES_PER_COLLECTION = 20
_packages_judged = count(1)


def check(
    family: Family,
    selection: Selection,
    progress: Callable[[], None] = lambda: None,
    *,
    with_pictures: bool = False,
    is_last_check: bool = False,
) -> Report:
    """Runs the selected rules on each package, and returns the report. `progress` is called after each package.

    `is_last_check` is false under --fix, which checks several times. What a fork imports is lost with the fork, and
    each further check would import it again. So a last check forks even for a few packages, and the others do not.
    """
    family = family.with_marketplaces()  # a folder that only lists plugins is checked like a package
    check_configs(family)
    if len(family.packages) == 1 and is_last_check:  # with one package, the cores share its contracts instead
        runs = [_judge_contracts_side_by_side(family.packages[0], selection)]
    else:
        work = partial(_judge_and_free_memory, selection=selection)
        packages_per_fork = 1 if is_last_check else _PACKAGES_PER_FORK
        runs = spread(work, family.packages, items_per_fork=packages_per_fork, progress=progress)
    if with_pictures:
        runs = [_with_pictures(run, package, selection) for run, package in zip(runs, family.packages, strict=True)]
    return with_unchecked_plugins(summarise(family, selection, runs), family)


def fail_if_nothing_compared(report: Report) -> Report:
    """Sets `compared_nothing`, which fails the run, unless a rule compared something or a finding says why not."""
    is_explained = any(finding.rule not in registry.RUN_RULES for finding in report.findings)  # one from a contract
    return report._replace(compared_nothing=not report.compared and not is_explained)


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


def _judge_contracts_side_by_side(package: Package, selection: Selection) -> PackageRun:
    """Checks one package, with its contracts shared among the cores. Most of the time goes to each one's imports."""
    single_contracts = [{name: rule_ids} for name, rule_ids in selection.items()]
    runs = spread(partial(judge, package), single_contracts, items_per_fork=_CONTRACTS_PER_FORK)
    return merge_runs(package, runs)


def _judge_and_free_memory(package: Package, selection: Selection) -> PackageRun:
    """Checks the package, and then drops its parsed files, so that memory does not grow with the number of packages."""
    run = judge(package, selection)
    package.forget()
    # `plugfam check` turns automatic garbage collection off for speed, so collect now and then.
    if next(_packages_judged) % _PACKAGES_PER_COLLECTION == 0:
        gc.collect(generation=0)
    return run


def _with_pictures(run: PackageRun, package: Package, selection: Selection) -> PackageRun:
    """Returns the run with the images that the HTML report shows for the package, such as its icons."""
    pictures: list[Picture] = []
    for name in selection:
        with suppress(Unreadable):  # the contract's rules report that file
            pictures += registry.load(name).pictures(package)
    return run._replace(result=run.result._replace(pictures=tuple(pictures)))
