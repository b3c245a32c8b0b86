"""Reports config/unused-ignore for each `[[ignore]]` in plugfam.toml that no longer silences any finding."""

from plugfam.check import registry
from plugfam.check.findings import from_problem, without_unsafe_edits
from plugfam.check.one_package import PackageRun, judge
from plugfam.check.registry import Selection
from plugfam.model import Finding
from plugfam.rules import Problem
from plugfam.workspace.discovery import Family
from plugfam.workspace.ignore import Ignore, IgnoreKey
from plugfam.workspace.moved_rules import RULES_WITH_SPARE_IGNORES
from plugfam.workspace.package import Package


def unused_ignore(ignore: Ignore, package: Package) -> Finding:
    message = f"This ignore of `{ignore.rule}` matches nothing"
    hint = "Remove it."
    if ignore.node["fingerprint"]:
        hint += " If its finding has only changed, `--add-ignores` records that anew."
    problem = Problem(ignore.node["rule"].span, message, hint, edits=ignore.removal())
    return without_unsafe_edits(from_problem(registry.UNUSED_IGNORE, "error", package.label, problem), package)


def _with_rest_of_family(packages: list[Package]) -> list[Package]:
    """Returns the packages, all others of their family, and its marketplaces."""
    if not packages:
        return []
    return list(dict.fromkeys([*packages[0].family, *packages[0].marketplaces, *packages]))


def _may_need(package: Package, ignore: Ignore) -> bool:
    """Whether the package could have a finding that the ignore silences."""
    if package.is_only_marketplace and not _is_for_marketplaces(ignore):
        return False
    return ignore.may_apply_to(package)


def _is_for_marketplaces(ignore: Ignore) -> bool:
    return any(registry.load(name).takes_marketplaces for name in (ignore.contract, *ignore.later_contracts))


class UnusedIgnores:
    def __init__(self, family: Family, selection: Selection, runs: list[PackageRun]) -> None:
        self._family = family
        self._members = _with_rest_of_family(family.packages)
        self._selection = selection
        self._runs_by_path: dict[str, PackageRun] = {}
        self._used: set[IgnoreKey] = set()
        for run in runs:
            self._record(run)

    def findings(self) -> list[Finding]:
        """Returns a finding for each ignore that silenced nothing, although its rule ran on all of its packages."""
        findings = []
        a_package_of_each_config = {package.config: package for package in self._family.packages}
        for config, member in a_package_of_each_config.items():
            for ignore in config.ignores:
                if ignore.key in self._used or not self._ran_rules_of(ignore):
                    continue
                targets = [
                    package for package in self._members if package.config is config and _may_need(package, ignore)
                ]
                self._also_check_unchanged(targets)  # this may add the ignore to `_used`
                if ignore.key not in self._used and self._ran_to_the_end(ignore, targets):
                    # A finding needs a package to stand under, even where the ignore is for none.
                    reported_under = targets[0] if targets else member
                    findings.append(unused_ignore(ignore, reported_under))
        return findings

    def _record(self, run: PackageRun) -> None:
        self._runs_by_path[run.result.path] = run
        self._used.update(run.ignores_used)

    def _ran_rules_of(self, ignore: Ignore) -> bool:
        """Whether every rule that the ignore could silence was run."""
        # These rules reported more in an earlier release. An upgrade must not turn their old ignores into errors.
        if ignore.rule in RULES_WITH_SPARE_IGNORES:
            return False
        # The ignore also silences findings that have moved from its rule to other contracts, so those must run too.
        if not all(self._ran_all_rules_of(contract) for contract in ignore.later_contracts):
            return False
        named_rules = self._selection.get(ignore.contract) or ()
        return ignore.rule in named_rules or self._ran_all_rules_of(ignore.contract)

    def _ran_all_rules_of(self, contract: str) -> bool:
        if contract not in self._selection:
            return False
        rule_ids = self._selection[contract]
        return rule_ids is None or len(rule_ids) == len(registry.load(contract).rules)

    def _also_check_unchanged(self, targets: list[Package]) -> None:
        """Checks the ignore's packages that --changed left out, since the ignore may still be needed in those."""
        if not any(package.path in self._runs_by_path for package in targets):
            return  # none of its packages has changed, so the ignore is not this branch's concern
        for package in targets:
            if package.path not in self._runs_by_path and package in self._family.left_out:
                self._record(judge(package, self._selection))

    def _ran_to_the_end(self, ignore: Ignore, targets: list[Package]) -> bool:
        """Whether the ignore's contract ran on each package with no crash or unreadable file to hide a finding."""
        for package in targets:
            run = self._runs_by_path.get(package.path)
            contracts = [ignore.contract, *ignore.later_contracts]  # a finding may have moved to another contract
            if run is None or run.cut_short.intersection(contracts):
                return False
        return True
