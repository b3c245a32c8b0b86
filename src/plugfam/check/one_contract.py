"""Runs one contract's rules on one package. A rule that raises gives a finding, and the other rules still run."""

from __future__ import annotations

from plugfam.check import required
from plugfam.check.findings import distinct, from_problem, without_unsafe_edits
from plugfam.check.required import UnreadByRule
from plugfam.model import Finding, Outcome, Record, Refusal, Unreadable
from plugfam.rules import AGREES, Contract, Problem, Rule, Unread
from plugfam.workspace import config
from plugfam.workspace.package import Package

_NOTHING_TO_COMPARE = "nothing to compare"


class ContractRun(Record):
    outcome: Outcome  # a pass or a skip: whether it fails depends on the ignores, which come later
    findings: list[Finding]
    unread: list[UnreadByRule]


def run_contract(contract: Contract, rule_ids: list[str] | None, package: Package) -> ContractRun:
    """Runs the contract on the package. `rule_ids` names the rules to run, and None means all of them."""
    run = _run_rules(contract, rule_ids, package)
    unreadable = [_finding_for_exception(error, contract.name, package) for error in package.take_unreadable()]
    if not unreadable:
        return run
    # Even a contract that found nothing to compare is not skipped: what it looks for may be in one of those files.
    return ContractRun(Outcome("pass", run.outcome.compared), distinct([*run.findings, *unreadable]), run.unread)


def _run_rules(contract: Contract, rule_ids: list[str] | None, package: Package) -> ContractRun:
    try:
        reason = _why_skipped(contract, package)
    except Exception as error:
        # "pass" means only "not skipped". The caller changes it to "fail" if an error is left after the ignores.
        return ContractRun(Outcome("pass"), [_finding_for_exception(error, contract.name, package)], unread=[])
    if reason:
        return ContractRun(
            Outcome("skip", reason=reason), required.errors_for_skip(contract, package, reason), unread=[]
        )

    compared = 0
    findings: list[Finding] = []
    unread: list[UnreadByRule] = []
    for rule in contract.rules:
        if rule_ids is None or rule.id in rule_ids:
            compared += _run_rule(rule, package, findings, unread)
    if compared or findings:
        return ContractRun(Outcome("pass", compared), distinct(findings), unread)

    # No rule compared anything. That is an error if plugfam.toml requires the contract, with two exceptions: a rule
    # that --select left out might have compared something, and an unread part gets an error of its own.
    ran_every_rule = rule_ids is None or len(rule_ids) == len(contract.rules)
    if ran_every_rule and not unread:
        findings = required.errors_for_skip(contract, package, _NOTHING_TO_COMPARE)
    return ContractRun(Outcome("skip", reason=_NOTHING_TO_COMPARE), findings, unread)


def _run_rule(rule: Rule, package: Package, findings: list[Finding], unread: list[UnreadByRule]) -> int:
    """Adds the rule's verdicts to `findings` and `unread`, and returns how many things it compared."""
    compared = 0
    try:
        for verdict in rule.run(package):
            if isinstance(verdict, Unread):
                unread.append(UnreadByRule(rule.id, verdict))
                continue
            compared += 1
            if verdict is not AGREES:
                finding = from_problem(rule.id, rule.severity, package.label, verdict)
                findings.append(without_unsafe_edits(finding, package))
    except Exception as error:
        findings.append(_finding_for_exception(error, rule.id, package))
    return compared


def _why_skipped(contract: Contract, package: Package) -> str:
    """Returns the reason to skip the contract on this package, or "" if it is to run."""
    if package.is_only_marketplace:  # a folder that only lists plugins, and has no manifest to read
        return "" if contract.is_for(package) else "not a plugin"
    # This raises if the manifest is broken. The package's kind is then unknown, so no contract may skip it.
    _ = package.manifest
    if not contract.is_for(package):
        plugin_kinds = [kind for kind in contract.kinds or () if kind != "other"]  # "other" means no plugin
        kinds = " or ".join(plugin_kinds)
        article = "an" if kinds.startswith(tuple("aeiou")) else "a"
        return f"not {article} {kinds} plugin"
    if not contract.applies(package):
        return contract.otherwise
    return ""


def _finding_for_exception(error: Exception, rule_id: str, package: Package) -> Finding:
    """Returns the finding for a rule that raised: `unreadable` if a file is at fault, else `crashed`."""
    if isinstance(error, Refusal):  # bad config, which stops the whole run
        raise error
    contract = rule_id.partition("/")[0]
    if isinstance(error, Unreadable):
        return from_problem(f"{contract}/unreadable", "error", package.label, _problem_for_unreadable(error))
    hint = "This is a fault of the rule, not of your package. Report it; `--ignore` leaves the rule out."
    problem = Problem(package.span, f"`{rule_id}` crashed: {error!r}", hint)
    return from_problem(f"{contract}/crashed", "error", package.label, problem)


def _problem_for_unreadable(error: Unreadable) -> Problem:
    """Returns the problem for a file that cannot be read.

    Ignoring that problem hides every fault in the file. So the file's bytes go into `details`, which makes the ignore
    stop matching once the file changes.
    """
    source = error.span.source
    is_config = source.path.endswith(config.FILE)  # writing the ignore would itself change that file
    return Problem(error.span, error.message, error.help, details=b"" if is_config else source.data)
