"""Checks what a doc claims with a lone host version: a floor (the lowest version needed), or a bare mention."""

from plugfam import versions
from plugfam.rules import AGREES, Package, Problem, RuleSet, Span, Verdicts, listed
from plugfam.surface import hosts
from plugfam_contracts.hosts.claims import HostClaim, claims
from plugfam_contracts.hosts.expected import range_place, tested_list_place, valid_range, valid_tested
from plugfam_contracts.hosts.mentions import major

rules = RuleSet()


@rules.rule("unsupported-version")
def unsupported_version(package: Package) -> Verdicts:
    """A doc says that the plugin needs or supports a host that its manifest or source does not.

    If the plugin has no host range, the doc is compared with its lowest supported version: a constant such as
    `MIN_OPENCODE_VERSION`, or else `engines.opencode`.
    """
    for claim in _claims_to_check(package):
        if _is_error_if_wrong(package, claim):
            yield _check(package, claim)


@rules.rule("doubtful-version", severity="warning")
def doubtful_version(package: Package) -> Verdicts:
    """A doc names a host version that the plugin does not support, or some of the tested hosts and not all.

    This is only a warning, since the wording does not show whether the sentence is about what the plugin needs. A
    lowest version that differs only from the SDK's peer range is a warning too, since hosts do not enforce that range.
    """
    for claim in _claims_to_check(package):
        problem = _check(package, claim)
        if not problem and valid_tested(package):  # supported versions may still be an outdated list of tested hosts
            yield _check_for_old_list(package, claim)
        elif not _is_error_if_wrong(package, claim):  # `unsupported-version` reports the errors
            yield problem


def _claims_to_check(package: Package) -> list[HostClaim]:
    """Returns the claims that `stale-list` and `stale-range` do not compare."""
    if valid_range(package):  # those two rules compare each claim whose wording is sure, except a bare mention
        return [claim for claim in claims(package) if claim.kind == "mention" or not claim.is_sure]
    if hosts.floors(package):  # with no range, any version must reach the floor, unless the doc calls it untested
        return [claim for claim in claims(package) if claim.kind != "untested"]
    return []


def _is_error_if_wrong(package: Package, claim: HostClaim) -> bool:
    if valid_range(package):
        return claim.is_sure
    floor = _floor_for(package, claim)
    return claim.is_sure and not claim.is_partial and not claim.is_about_tested and not floor.is_of_sdk


def _check(package: Package, claim: HostClaim) -> Problem | None:
    if valid_range(package):
        return _check_against_range(package, claim)
    return _check_against_floor(package, claim)


def _check_against_range(package: Package, claim: HostClaim) -> Problem | None:
    host_range = valid_range(package)
    ceilings = [bounds.ceiling for bounds in hosts.bounds(host_range)]
    for version in claim.named:
        # Loose wording such as "up to 2.3.0" may mean `<2.3.0`, although 2.3.0 itself is outside the range.
        is_end_of_range = version in ceilings and not claim.is_sure
        if not is_end_of_range and not _is_supported(package, version):
            message = f"This names {version}, which is outside `{host_range}`"
            return _problem(claim, message, range_place(package))
    return AGREES


def _check_for_old_list(package: Package, claim: HostClaim) -> Problem | None:
    """Reports versions that look like the list of tested hosts from before a newer host was added."""
    tested = valid_tested(package)
    if _looks_like_old_list(claim, tested):
        message = f"This says {claim.text.replace('`', '')}, but the plugin is tested on {listed(tested)}"
        return _problem(claim, message, tested_list_place(package))
    return AGREES


def _is_supported(package: Package, version: str) -> bool:
    if versions.is_release(version):
        return hosts.is_within(version, valid_range(package))
    return hosts.is_series_supported(package, version)


def _looks_like_old_list(claim: HostClaim, tested: list[str]) -> bool:
    """Whether the claim is a bare list of versions that starts with the oldest tested host, but lacks the newest."""
    generations = {major(version) for version in claim.named}
    same_generations = [version for version in tested if major(version) in generations]
    if claim.kind != "mention" or len(claim.named) < 2 or not same_generations:
        return False
    return claim.named[0] == same_generations[0] and same_generations[-1] not in claim.named


def _floor_for(package: Package, claim: HostClaim) -> hosts.Floor:
    """Returns the plugin's lowest host version that has the claim's major version or, failing that, the lowest of all.

    A plugin may declare one for each major version, as in `^1.4.0 || ^2.2.0`.
    """
    floors = hosts.floors(package)
    for floor in floors:
        if major(floor.version) == major(claim.named[0]):
            return floor
    return min(floors, key=lambda floor: versions.numbers(floor.version))


def _check_against_floor(package: Package, claim: HostClaim) -> Problem | None:
    """Reports a version below the plugin's floor, and a sentence that states a higher floor than the plugin has."""
    floor = _floor_for(package, claim)
    stated = versions.numbers(claim.named[0])
    declared = versions.numbers(floor.version)[: len(stated)]  # "1.4+" is right for 1.4.3
    states_floor = claim.kind in ("floor", "range") and claim.is_sure and not claim.is_partial
    is_same_major = stated[0] == declared[0]  # a later major version may have a floor of its own
    states_higher_floor = states_floor and is_same_major and stated > declared
    if stated < declared or states_higher_floor:
        message = f"This says {claim.named[0]}, but `{floor.name}` starts at {floor.version}"
        return _problem(claim, message, (floor.node.span, "the floor"))
    return _check_ceiling(claim, floor)


def _check_ceiling(claim: HostClaim, floor: hosts.Floor) -> Problem | None:
    """Reports a range that ends elsewhere than the one which the floor is part of, such as `>=1.4.0 <1.9.0`."""
    stated = hosts.bounds(claim.text) if claim.kind == "range" and not claim.is_partial else []
    stated_ceilings = {part.ceiling for part in stated}
    declared_ceilings = {part.ceiling for part in hosts.bounds(floor.node.text)}
    # A doc may give each part of `A || B` by itself, as in a table with a row for each generation of the host.
    if declared_ceilings and not stated_ceilings <= declared_ceilings:
        message = f"This says `{claim.text}`, but `{floor.name}` is `{floor.node.text}`"
        return _problem(claim, message, (floor.node.span, "the range"))
    return AGREES


def _problem(claim: HostClaim, message: str, declared_at: tuple[Span, str]) -> Problem:
    hint = "Change the one that is wrong."
    if not claim.is_sure:
        hint = "Bring it up to date or, if it is about the past, say so."
    return Problem(claim.span, message, hint, related=[declared_at])
