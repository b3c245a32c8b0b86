"""`require` in plugfam.toml: turns a contract's skip, and each part that it could not compare, into an error."""

from plugfam.check.findings import fingerprint, from_problem
from plugfam.model import Finding, Record
from plugfam.readers.data import Node
from plugfam.rules import Contract, Problem, Unread
from plugfam.workspace.package import Package


class UnreadByRule(Record):
    rule_id: str
    unread: Unread


def errors_for_skip(contract: Contract, package: Package, reason: str) -> list[Finding]:
    """Returns an error if the contract, which was skipped for `reason`, is required of the package."""
    requirement = _requirement(contract, package)
    if requirement is None:
        return []
    message = f"{package.name} has not adopted `{contract.name}`: {reason}"
    hint = f"Adopt it (`plugfam explain {contract.name}`), or require it of fewer packages."
    problem = Problem(package.span, message, hint, related=[(requirement.span, "required here")])
    return [from_problem(f"{contract.name}/required", "error", package.label, problem)]


def errors_for_unread_parts(contract: Contract, package: Package, unread_parts: list[UnreadByRule]) -> list[Finding]:
    """Returns an error for each part that a rule could not compare, if the contract is required of the package."""
    requirement = _requirement(contract, package)
    if requirement is None:
        return []
    findings = []
    related = [(requirement.span, "required here")]
    for by_rule in unread_parts:
        unread = by_rule.unread
        message = f"`{contract.name}` did not compare {unread.part}: {unread.why}"
        problem = Problem(unread.at, message, unread.help, related, subject=unread.part)
        finding = from_problem(f"{contract.name}/required", "error", package.label, problem)
        # Users store the fingerprint in ignores. So make it from the rule's id, since we may reword the part's name.
        findings.append(finding.copy_with(fingerprint=fingerprint(problem.copy_with(subject=by_rule.rule_id))))
    return findings


def _requirement(contract: Contract, package: Package) -> Node | None:
    """Returns the place in plugfam.toml that requires the contract of this package, or None if nothing does.

    That is an item of `require`, either in the package's own `[packages.NAME]` table or at the top of the file.
    """
    for names in package.config.sections("require", package):
        is_in_package_table = names.path[0] == "packages"
        for name in names:
            if name.text == contract.name and (is_in_package_table or _top_level_require_applies(contract, package)):
                return name
    return None


def _top_level_require_applies(contract: Contract, package: Package) -> bool:
    """Whether a `require` at the top of plugfam.toml applies to the package. It is meant for plugins, not libraries."""
    if package.is_only_marketplace:  # a folder that only lists plugins
        return False
    is_plugin = package.kind != "other"
    if is_plugin:
        return contract.is_for(package)
    # Where no package is a plugin, it applies to all. Otherwise, deleting the manifest key that made the last package a
    # plugin would switch `require` off in silence.
    return all(member.kind == "other" for member in package.family if member.config is package.config)
