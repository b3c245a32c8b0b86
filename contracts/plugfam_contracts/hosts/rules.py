"""Checks the manifest, and what the docs claim, against the plugin's `TESTED_HOSTS` and its range of host versions."""

from plugfam import versions
from plugfam.rules import AGREES, Package, Problem, RuleSet, Unread, Verdicts, listed
from plugfam.rules.compare import same_value
from plugfam.surface import hosts
from plugfam.surface.hosts import HostDeclaration
from plugfam_contracts.hosts.claims import THREE_NUMBERS, HostClaim, claims
from plugfam_contracts.hosts.expected import (
    Declarations,
    expected_versions,
    matching_range_part,
    may_rewrite_manifest,
    may_rewrite_sentence,
    names_expected_versions,
    range_place,
    tested_list_place,
    valid_range,
    valid_tested,
)
from plugfam_contracts.hosts.mentions import major
from plugfam_contracts.hosts.rewriting import rewrite_list, rewrite_range

_UNSURE_HINT = "Change the one that is wrong."

rules = RuleSet()


@rules.rule("incomplete")
def incomplete(package: Package) -> Verdicts:
    """The tested list or the range is missing, or no doc states it.

    A plugin that has a tested list or a range needs all three of these: `TESTED_HOSTS` in its source, `opencode.host`
    in its manifest, and a sentence that tells its users.
    """
    # Each may be declared in several places. The first leads, and `conflict` compares the others with it.
    lists = hosts.tested_lists(package)
    ranges = hosts.ranges(package)
    if not lists and not ranges:
        return
    if not lists:
        hint = 'Add `export const TESTED_HOSTS = ["x.y.z"]` to the source, or set `hosts.tested`.'
        yield Problem(ranges[0].span, "There is a host range, but no `TESTED_HOSTS`", hint)
    elif not ranges:
        hint = 'Add `"opencode": {"host": ">=A.B.C <D.E.F"}` to package.json, or set `hosts.range`.'
        yield Problem(lists[0].span, "There are tested hosts, but no host range", hint)
    else:
        yield _check_docs_state_tested(package, lists[0])

    if lists and not valid_tested(package):
        yield Unread(lists[0].span, "the tested hosts in the docs", "the list is malformed", "Correct the list.")
    if ranges and not valid_range(package):
        yield Unread(ranges[0].span, "the host range in the docs", "the range is malformed", "Correct the range.")


def _check_docs_state_tested(package: Package, tested_list: HostDeclaration) -> Problem | Unread | None:
    tested = valid_tested(package)
    if not tested or any(claim.is_about_tested for claim in claims(package)):
        return AGREES
    if _versions_in_docs(package).issuperset(tested):  # in a code block, or in words that do not say so
        hint = f'Write "tested on {listed(tested)}" in a doc.'
        return Unread(tested_list.span, "the tested hosts in the docs", "no sentence lists them", hint)
    place = package.readme.source.span() if package.readme else package.span
    hint = f'Write "OpenCode `{hosts.declared_range(package)}`, tested on {listed(tested)}."'
    message = f"No doc names each tested host: {listed(tested)}"
    return Problem(place, message, hint, related=[(tested_list.span, "the tested hosts")])


def _versions_in_docs(package: Package) -> set[str]:
    found: set[str] = set()
    for document in package.docs:
        found.update(version.decode() for version in THREE_NUMBERS.findall(document.source.data))
    return found


@rules.rule("malformed")
def malformed(package: Package) -> Verdicts:
    """The tested list or the range has the wrong form.

    The list must name each release once, as x.y.z. The range must read `>=A.B.C <D.E.F`, with no caret, so that it says
    where it ends. `||` may join the ranges of two major versions.
    """
    # Only the first list and the first range are checked here: `conflict` reports any other that differs from them.
    lists = hosts.tested_lists(package)
    if lists:
        yield from _check_form_of_list(lists[0])

    ranges = hosts.ranges(package)
    if valid_range(package):
        yield AGREES
    elif ranges:
        hint = "Write `>=A.B.C <D.E.F`, or two of those joined by `||`."
        yield Problem(ranges[0].node.span, f"`{ranges[0].name}` does not name its floor and ceiling", hint)


def _check_form_of_list(tested_list: HostDeclaration) -> Verdicts:
    if not tested_list.node.value:
        yield Problem(tested_list.span, f"`{tested_list.name}` is empty", "List each host that the tests run in.")
    seen = set()
    for item in tested_list.node:
        if not versions.is_release(item.text):
            yield Problem(item.span, f"`{item.text}` is no release", "Write it as x.y.z.", subject=item.text)
        elif item.text in seen:
            yield Problem(item.span, f"{item.text} is listed twice", "Remove this one.", subject=item.text)
        else:
            yield AGREES
        seen.add(item.text)


@rules.rule("outside-range")
def outside_range(package: Package) -> Verdicts:
    """A tested host lies outside the range.

    The plugin would refuse to load in a host that it claims to be tested on.
    """
    host_range = valid_range(package)
    if not host_range or not valid_tested(package):
        return
    leading_list = hosts.tested_lists(package)[0]  # `conflict` compares any other list with this one
    for item in leading_list.node:
        if hosts.is_within(item.text, host_range):
            yield AGREES
        else:
            message = f"{item.text} is outside `{host_range}`"
            related = [range_place(package)]
            yield Problem(item.span, message, "Widen the range, or drop this host.", related, subject=item.text)


@rules.rule("conflict", fixable=True)
def conflict(package: Package) -> Verdicts:
    """Source and manifest state different hosts, or two files each declare their own.

    The fix copies the source's constant into the manifest if that only adds hosts, or if Git shows that the constant
    changed last. Docs are compared with the constant, but are not rewritten while a conflict needs your decision.
    """
    yield from _check_all_agree(package, hosts.ranges, "The host range")
    yield from _check_all_agree(package, hosts.tested_lists, "The tested list")


def _check_all_agree(package: Package, read_declarations: Declarations, what: str) -> Verdicts:
    """Checks that each place which declares the range, or the tested list, has the same value."""
    declarations = read_declarations(package)
    if not declarations:
        return
    leading, *copies = declarations  # a constant in the source comes before the manifest
    for copy in copies:
        problem = same_value(copy.node, leading.node, what)
        is_in_manifest = not copy.constant
        if problem and is_in_manifest:
            hint = f"Make the manifest follow or, if it is right, change `{leading.name}`: the docs follow that."
            problem = problem.copy_with(help=hint)
        if problem and may_rewrite_manifest(package, read_declarations, copy):
            problem = problem.copy_with(edits=[copy.node.set(leading.node.value)])
        yield problem


@rules.rule("stale-list", fixable=True)
def stale_list(package: Package) -> Verdicts:
    """A doc names other tested hosts than `TESTED_HOSTS` does.

    Versions are checked if a word such as "tested" or "verified" describes them: in their sentence, badge, row or
    column, above their list, or in a code block's comment. Calling a tested host untested is reported too. Examples,
    denials, warnings and history are left alone. The fix rewrites a sentence if Git shows that it was once right, or if
    it says "tested" and only lacks some hosts. The sentence keeps its own "and" or "or", emphasis and wrapping.
    """
    if not valid_tested(package):
        return
    for claim in claims(package):
        if claim.is_about_tested:
            yield _check_list(package, claim)
        elif claim.kind == "newest":
            yield _check_newest(package, claim)
        elif claim.kind == "untested" and not claim.is_partial:
            yield _check_untested(package, claim)


def _check_newest(package: Package, claim: HostClaim) -> Problem | None:
    """Checks words such as "tested up to 1.9.2" against the newest tested 1.x or, with no 1.x, the newest of all."""
    tested = valid_tested(package)  # oldest first
    same_major = [version for version in tested if major(version) == major(claim.named[0])]
    newest = (same_major or tested)[-1]
    if claim.named == [newest]:
        return AGREES
    message = f"This says {claim.text}, but the newest tested host is {newest}"
    return Problem(claim.span, message, _UNSURE_HINT, related=[tested_list_place(package)])


def _check_untested(package: Package, claim: HostClaim) -> Problem | None:
    """Checks that no version which the doc calls untested is in the tested list."""
    tested = [version for version in claim.named if version in valid_tested(package)]
    if not tested:
        return AGREES
    related = [tested_list_place(package)]
    return Problem(claim.span, f"This calls {listed(tested)} untested, but it is tested", _UNSURE_HINT, related)


def _check_list(package: Package, claim: HostClaim) -> Problem | None:
    """Checks a doc's list of tested hosts against the plugin's, and offers a fix where the doc is surely outdated."""
    tested = valid_tested(package)
    is_allowed_subset = claim.is_partial and set(claim.named) <= set(tested)  # as in "also tested on 2.2.4"
    if names_expected_versions(package, claim) or is_allowed_subset or _announces_newest_hosts(package, claim):
        return AGREES
    problem = Problem(
        claim.span,
        f"This says {claim.text.replace('`', '')}, but the plugin is tested on {listed(tested)}",
        _UNSURE_HINT,
        related=[tested_list_place(package)],
    )
    # No fix for words that may mean only some of the hosts, nor for a badge, a code block or bullets.
    if claim.is_partial or not claim.is_sentence or not may_rewrite_sentence(package, claim):
        return problem
    edits = rewrite_list(claim, expected_versions(package, claim))
    return problem.copy_with(help="Make the sentence follow the list.", edits=edits)


def _announces_newest_hosts(package: Package, claim: HostClaim) -> bool:
    """Whether the claim is in the changelog and names the newest tested hosts, as in "Now tested on 2.2.9"."""
    changelog = package.changelog
    if not changelog or claim.span.source is not changelog.source:
        return False
    newest = valid_tested(package)[-len(claim.named) :]
    return claim.named == newest


@rules.rule("stale-range", fixable=True)
def stale_range(package: Package) -> Verdicts:
    """A sentence names another host range, or another floor, than the plugin has.

    A floor is the lowest supported version. A sentence may state the whole range, or the part for one major version.
    The fix rewrites a sentence if Git shows that it was once right. There is no fix if other words would have to change
    too, as "or a later 2.2 release" would when the floor moves to 2.3.0.
    """
    host_range = valid_range(package)
    if not host_range:
        return
    range_claims = [claim for claim in claims(package) if claim.kind in ("floor", "range") and claim.is_sure]
    docs_state_range = any(hosts.bounds(claim.text) == hosts.bounds(host_range) for claim in range_claims)
    for claim in range_claims:
        # A side remark, such as "`>=2.2.0 <2.2.3` has a bug", need not be the plugin's range. It may name a part of
        # that range. It may name any hosts at all if another sentence states the range correctly.
        is_side_remark = claim.kind == "range" and claim.is_partial
        is_inside = all(hosts.is_within(version, host_range) for version in claim.named)
        is_excused = is_side_remark and (is_inside or docs_state_range)
        if claim.named == expected_versions(package, claim) or is_excused:
            yield AGREES
        else:
            yield _stale_range_problem(package, claim)


def _stale_range_problem(package: Package, claim: HostClaim) -> Problem:
    """Returns the finding for a sentence with a wrong range or floor (lowest version), with a fix if that is safe."""
    host_range = valid_range(package)
    expected = expected_versions(package, claim)
    if claim.kind == "floor":
        message = f"This says from {claim.named[0]}, but the range `{host_range}` starts at {expected[0]}"
    else:
        message = f"This says `{claim.text}`, but the range is `{host_range}`"
    problem = Problem(claim.span, message, _UNSURE_HINT, related=[range_place(package)])
    if not _only_versions_must_change(package, claim) or not may_rewrite_sentence(package, claim):
        return problem
    edits = rewrite_range(claim, expected, host_range)
    return problem.copy_with(help="Make the sentence follow the range.", edits=edits)


def _only_versions_must_change(package: Package, claim: HostClaim) -> bool:
    """Whether replacing the version numbers is enough to correct the sentence."""
    if not claim.is_sentence:  # a badge or a code block
        return False
    if claim.kind == "floor":
        # In "2.2.4 or a later 2.2 release", the series "2.2" stays as written, so the new floor must be in it.
        (new_floor,) = expected_versions(package, claim)
        return not claim.series or new_floor.startswith(f"{claim.series}.")
    if not claim.is_partial:  # the sentence states the whole range
        return True
    # A sentence that states less can be corrected only as one part of a range such as `>=1.4.0 <2.0.0 || >=2.2.0 …`.
    parts = hosts.bounds(valid_range(package))
    return len(parts) > 1 and matching_range_part(claim, parts) is not None
