"""Runs rules over packages, and applies `require` and the ignores."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from plugfam import registry
from plugfam.claims import icons
from plugfam.config import Config, bad_config
from plugfam.discovery import Family
from plugfam.model import Finding, Outcome, PackageResult, Refusal, Report, Severity, Unreadable
from plugfam.package import Package
from plugfam.parallel import spread
from plugfam.registry import Selection
from plugfam.rules import Contract, Problem

IgnoreKey = tuple[str, int]  # the config's folder, and the ignore's place in its list


class Judged(NamedTuple):
    result: PackageResult
    findings: list[Finding]
    ignored: list[IgnoreKey]  # one entry a silenced finding
    cut_short: set[str]  # contracts whose rules did not all run to their end


def check(
    family: Family, selection: Selection, progress: Callable[[], None] = lambda: None, *, with_icons: bool = False
) -> Report:
    judged = []
    hold_configs(family)
    work = partial(_judge_and_forget, selection=selection, with_icons=with_icons, is_alone=len(family.packages) == 1)
    for each in spread(work, family.packages):
        judged.append(each)
        progress()
    return summarise(family, selection, judged)


def hold_configs(family: Family) -> None:
    """Refuses a config that names a contract or rule that there is not."""
    for config in {package.config for package in family.packages}:
        required = [name for table in (config.root, *config.root["packages"]) for name in table["require"]]
        for node in (*required, *(ignore.node["rule"] for ignore in config.ignores)):
            if fault := registry.unknown(node.text):
                raise bad_config(node.span, *fault.split(". ", 1))


def summarise(family: Family, selection: Selection, judged: list[Judged]) -> Report:
    """`judged` holds the family's packages, in order."""
    findings = [finding for each in judged for finding in each.findings]
    findings += _unused_ignores(family, selection, judged)
    ignored = sum(len(each.ignored) for each in judged)
    return Report(family.root, tuple(each.result for each in judged), tuple(findings), ignored)


def judge(package: Package, selection: Selection) -> Judged:
    outcomes: dict[str, Outcome] = {}
    findings: dict[object, Finding] = {}
    ignored: list[IgnoreKey] = []
    cut_short = set()
    for name, rule_ids in selection.items():
        outcome, found = _run(registry.load(name), rule_ids, package)
        for finding in found:
            is_fault = finding.rule.endswith(("/unreadable", "/crashed"))
            if is_fault:
                cut_short.add(name)
            silencer = package.config.silencer(finding, package)
            if silencer is not None and not finding.rule.endswith("/crashed"):
                ignored.append((package.config.folder, silencer))
                continue
            # One cause, one finding: a file that does not parse fails each contract that needs it, and is told once.
            cause = (is_fault or finding.rule, finding.at, finding.message)
            if cause not in findings or (name == "package" and finding.at.path == package.span.source.path):
                findings[cause] = finding
            if finding.severity == "error":
                outcome = Outcome("fail", outcome.compared)
        outcomes[name] = outcome
    result = PackageResult(package.label, package.path, package.kind, outcomes)
    return Judged(result, list(findings.values()), ignored, cut_short)


def _judge_and_forget(package: Package, selection: Selection, with_icons: bool, is_alone: bool = False) -> Judged:
    judged = judge(package, selection)
    if with_icons:
        with suppress(Unreadable):
            judged = judged._replace(result=judged.result._replace(icons=icons.pictures(package)))
    package.forget()
    if not is_alone:  # the first collection goes through all that was imported
        gc.collect(0)
    return judged


def _run(contract: Contract, rule_ids: list[str], package: Package) -> tuple[Outcome, list[Finding]]:
    try:
        reason = _why_skipped(contract, package)
    except Exception as error:
        return Outcome("pass"), [_fault(error, contract.name, package)]
    if reason:
        return Outcome("skip", reason=reason), list(_required(contract, package, reason))
    compared, findings = 0, []
    for rule in (rule for rule in contract.rules if rule.id in rule_ids):
        try:
            for verdict in rule.judge(package):
                compared += 1
                if verdict is not None:
                    findings.append(_finding(rule.id, rule.severity, package, verdict))
        except Exception as error:
            findings.append(_fault(error, rule.id, package))
    if compared or findings:
        return Outcome("pass", compared), findings
    reason, is_whole = "nothing to compare", len(rule_ids) == len(contract.rules)
    return Outcome("skip", reason=reason), list(_required(contract, package, reason)) if is_whole else []


def _why_skipped(contract: Contract, package: Package) -> str:
    _ = package.manifest  # one that cannot be read hides the package's kind, so it fails every contract
    if package.kind not in contract.kinds:
        return f"not an {' or '.join(kind for kind in contract.kinds if kind != 'other')} plugin"
    return "" if contract.applies(package) else contract.otherwise


def _fault(error: Exception, rule_id: str, package: Package) -> Finding:
    contract = rule_id.partition("/")[0]
    if isinstance(error, Refusal):
        raise error
    if isinstance(error, Unreadable):
        return _finding(f"{contract}/unreadable", "error", package, Problem(error.span, error.message, error.help))
    hint = "This is a fault of the rule, not of your package. Report it; `--ignore` leaves the rule out."
    problem = Problem(package.span, f"`{rule_id}` crashed: {error!r}", hint)
    return _finding(f"{contract}/crashed", "error", package, problem)


def _required(contract: Contract, package: Package, reason: str) -> Iterator[Finding]:
    """The family's `require` binds the plugins that a contract is for; a package's own table binds it in any case."""
    is_meant = package.kind != "other" and package.kind in contract.kinds
    for node in (name for names in package.config.sections("require", package) for name in names):
        if node.text == contract.name and (is_meant or node.path[0] == "packages"):
            message = f"{package.name} has not adopted `{contract.name}`: {reason}"
            hint = f"Adopt it (`plugfam explain {contract.name}`), or require it of fewer packages."
            problem = Problem(package.span, message, hint, [(node.span, "required here")])
            yield _finding(f"{contract.name}/required", "error", package, problem)


def _finding(rule: str, severity: Severity, package: Package, problem: Problem) -> Finding:
    related = tuple(span.locate(label) for span, label in problem.related)
    at, edits = problem.at.locate(), tuple(edit for edit in problem.edits if not edit.is_idle)
    return Finding(rule, severity, package.label, at, problem.message, problem.help, related, problem.subject, edits)


def _unused_ignores(family: Family, selection: Selection, judged: list[Judged]) -> Iterator[Finding]:
    used = {key for each in judged for key in each.ignored}
    by_path = {each.result.path: each for each in judged}
    configs: dict[Config, Package] = {package.config: package for package in family.packages}
    for config, member in configs.items():
        for index, ignore in enumerate(config.ignores):
            name, _, rule = ignore.rule.partition("/")
            if (config.folder, index) in used or name not in selection:
                continue
            is_whole = len(selection[name]) == len(registry.load(name).rules)
            meant = [it for it in member.family if it.config is config and ignore.covers(it) and ignore.may_reach(it)]
            has_run = all(it.path in by_path and name not in by_path[it.path].cut_short for it in meant)
            if has_run and (is_whole or (rule and ignore.rule in selection[name])):
                message = f"This ignore of `{ignore.rule}` matches nothing"
                problem = Problem(ignore.node["rule"].span, message, "Remove it.", edits=ignore.removal())
                yield _finding(registry.UNUSED_IGNORE, "error", meant[0] if meant else member, problem)
