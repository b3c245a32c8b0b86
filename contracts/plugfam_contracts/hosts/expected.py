"""Works out which host versions a doc's sentence should name, and whether --fix may rewrite the sentence."""

from collections.abc import Callable

from plugfam import versions
from plugfam.rules import Package, Span, evidence, once
from plugfam.surface import hosts
from plugfam.surface.hosts import Bounds, HostDeclaration
from plugfam_contracts.hosts.claims import HostClaim
from plugfam_contracts.hosts.mentions import major

Declarations = Callable[[Package], list[HostDeclaration]]  # `hosts.tested_lists` or `hosts.ranges`


@once
def valid_tested(package: Package) -> list[str]:
    """The tested hosts, in order. Nothing where the list is malformed, so that the docs are not compared with it."""
    tested = hosts.tested(package)
    if not all(versions.is_release(version) for version in tested):
        return []
    return sorted(set(tested), key=versions.numbers)


def valid_range(package: Package) -> str:
    """The host range. Empty where it is malformed, so that the docs are not compared with it."""
    host_range = hosts.declared_range(package)
    return host_range if hosts.bounds(host_range) else ""


def tested_list_place(package: Package) -> tuple[Span, str]:
    """Returns where the tested hosts are declared, with a label, for a finding to point at."""
    leading = hosts.tested_lists(package)[0]  # a constant in the source comes before the manifest's copy
    return leading.node.span, "the tested hosts"


def range_place(package: Package) -> tuple[Span, str]:
    """Returns where the host range is declared, with a label, for a finding to point at."""
    leading = hosts.ranges(package)[0]  # a constant in the source comes before the manifest's copy
    return leading.node.span, "the range"


def expected_versions(package: Package, claim: HostClaim) -> list[str]:
    """Returns the versions that the sentence should name, or [] if the plugin has no valid list or range."""
    if claim.kind == "list":
        return valid_tested(package)
    if claim.kind == "interval":
        return _ends_of_interval(claim, valid_tested(package))
    return _bounds_of_range(package, claim)


def _bounds_of_range(package: Package, claim: HostClaim) -> list[str]:
    """Returns the floors and ceilings that a sentence on the host range should name.

    A range such as `>=1.4.0 <2.0.0 || >=2.2.0 <2.3.0` has a part for each generation, or major version, of the host.
    A sentence with at most two versions speaks of one part only.
    """
    generations = hosts.bounds(valid_range(package))
    own_generation = matching_range_part(claim, generations)
    names_one_generation = len(claim.versions) <= 2  # a floor, and perhaps a ceiling
    if own_generation and names_one_generation:
        generations = [own_generation]
    if generations and claim.kind == "floor":  # "2.2.0 or later" names only where the range starts
        return [_as_precise_as(claim.named[0], generations[0].floor)]
    expected = []
    for generation in generations:
        expected += [generation.floor, generation.ceiling]
    if len(expected) != len(claim.named):  # the versions cannot be paired with the sentence's, so they stay whole
        return expected
    return [_as_precise_as(stated, version) for stated, version in zip(claim.named, expected, strict=True)]


def _as_precise_as(stated: str, version: str) -> str:
    """Cuts the version to as many numbers as the sentence states: 2.2.3 gives "2.2" where it says "2.1+"."""
    count = len(stated.split("."))
    return ".".join(version.split(".")[:count])


def matching_range_part(claim: HostClaim, generations: list[Bounds]) -> Bounds | None:
    """Returns the part of a range that is about the same major version of the host as the claim, if any."""
    for generation in generations:
        if major(generation.floor) == major(claim.named[0]):
            return generation
    return None


def names_expected_versions(package: Package, claim: HostClaim) -> bool:
    """Whether it names the expected versions, in any order."""
    return set(claim.named) == set(expected_versions(package, claim))


def may_rewrite_sentence(package: Package, claim: HostClaim) -> bool:
    """Whether --fix may rewrite the sentence: it is surely the doc that is wrong, not the plugin's list or range."""
    read_declarations = hosts.tested_lists if claim.is_about_tested else hosts.ranges
    leading, *copies = read_declarations(package)  # a constant in the source leads, and the manifest copies it
    for copy in copies:
        differs = copy.node.value != leading.node.value
        if differs and not may_rewrite_manifest(package, read_declarations, copy):
            return False  # the plugin contradicts itself, so the right versions are not known
    if claim.says_tested and set(claim.named) <= set(valid_tested(package)):
        return True  # the fix only adds hosts
    # Otherwise Git must show that the sentence was right until the list or range changed.
    places = _places(leading)
    return evidence.was_in_step(package, claim.span, places, lambda earlier: names_expected_versions(earlier, claim))


def may_rewrite_manifest(package: Package, read_declarations: Declarations, copy: HostDeclaration) -> bool:
    """Whether --fix may overwrite the manifest's copy of the tested list or range with the source's constant."""
    is_in_source = copy.constant is not None  # --fix never rewrites code
    is_range = read_declarations is hosts.ranges
    valid_value = valid_range(package) if is_range else valid_tested(package)  # empty if the constant is malformed
    if is_in_source or not valid_value:
        return False
    if not is_range and set(copy.node.value) <= set(valid_value):
        return True  # the fix only adds hosts

    # Otherwise Git must show that the constant once had the manifest's value, and has changed since.
    def constant_had_value(earlier: Package) -> bool:
        constants = [declared for declared in read_declarations(earlier) if declared.constant]
        return any(constant.node.value == copy.node.value for constant in constants)

    leading = read_declarations(package)[0]  # constants come before the manifest
    return evidence.was_in_step(package, copy.node.span, _places(leading), constant_had_value)


def _places(declaration: HostDeclaration) -> list[Span]:
    """Returns each place where the list or range is written. A constant may take some of its value from other files."""
    item_spans = [item.span for item in declaration.node]
    return [declaration.span, declaration.node.span, *item_spans]


def _ends_of_interval(claim: HostClaim, tested: list[str]) -> list[str]:
    """Returns the oldest and the newest tested host, which a sentence such as "2.2.4 to 2.2.9" should name.

    If both ends of the sentence have one major version, only the tested hosts of that major version count.
    """
    if not tested:
        return []
    first, last = claim.named
    same_major = [version for version in tested if major(version) == major(first) == major(last)]
    candidates = same_major or tested
    return [candidates[0], candidates[-1]]
