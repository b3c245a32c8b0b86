"""The host contract: `TESTED_HOSTS` and the range are the truth, and the manifest and the docs follow."""

from plugfam import versions
from plugfam.rules import AGREES, Package, Problem, RuleSet, Unread, Verdicts, listed
from plugfam.rules.compare import same_value
from plugfam.surface import hosts
from plugfam.surface.hosts import HostDeclaration
from plugfam_contracts.hosts.claims import THREE_NUMBERS, HostClaim, claims
from plugfam_contracts.hosts.expected import (
    Declarations,
    expected_versions,
    generation_of,
    is_right,
    manifest_must_follow,
    sentence_must_follow,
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

    A plugin that has one needs all three: `TESTED_HOSTS` in its source, `opencode.host` in its manifest, and a sentence
    that tells its users.
    """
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

    The list has releases, as x.y.z, once each. The range reads `>=A.B.C <D.E.F`, never a caret, so that it says where
    it ends; `||` may join two generations.
    """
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
    for item in hosts.tested_lists(package)[0].node:
        if hosts.is_within(item.text, host_range):
            yield AGREES
        else:
            message = f"{item.text} is outside `{host_range}`"
            related = [(hosts.ranges(package)[0].node.span, "the range")]
            yield Problem(item.span, message, "Widen the range, or drop this host.", related, subject=item.text)


@rules.rule("conflict", fixable=True)
def conflict(package: Package) -> Verdicts:
    """Source and manifest state different hosts, or two files each declare their own.

    The fix rewrites the manifest where it is the constant that has moved. Each sentence that differs from the constant
    is a finding of its own, and is not rewritten while the two are in dispute.
    """
    yield from _check_all_agree(package, hosts.ranges, "The host range")
    yield from _check_all_agree(package, hosts.tested_lists, "The tested list")


def _check_all_agree(package: Package, read: Declarations, what: str) -> Verdicts:
    declarations = read(package)
    if not declarations:
        return
    truth, *others = declarations
    for other in others:
        problem = same_value(other.node, truth.node, what)
        if problem and not other.constant:
            hint = f"Make the manifest follow or, if it is right, change `{truth.name}`: the docs follow that."
            problem = problem._replace(help=hint)
        if problem and manifest_must_follow(package, read, other):
            problem = problem._replace(edits=[other.node.set(truth.node.value)])
        yield problem


@rules.rule("stale-list", fixable=True)
def stale_list(package: Package) -> Verdicts:
    """A doc names other tested hosts than `TESTED_HOSTS` does.

    Versions are a claim where a word such as "tested" or "verified" belongs to them: in their sentence or badge, in
    their row or column, above their list, or in a code block's comment. To call a tested host untested is one too.
    Examples, denials, warnings and history are left alone. The fix rewrites a sentence that Git shows was once right,
    or that says "tested" and only lacks hosts. It keeps the sentence's own "and" or "or", emphasis and wrapping.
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
    """Checks a claim about the newest tested host. That may be the newest of the claim's own major version."""
    tested = valid_tested(package)
    same_generation = [version for version in tested if major(version) == major(claim.named[0])]
    newest = (same_generation or tested)[-1]
    if claim.named == [newest]:
        return AGREES
    related = [(hosts.tested_lists(package)[0].node.span, "the tested hosts")]
    return Problem(claim.span, f"This says {claim.text}, but the newest tested host is {newest}", _UNSURE_HINT, related)


def _check_untested(package: Package, claim: HostClaim) -> Problem | None:
    tested = [version for version in claim.named if version in valid_tested(package)]
    if not tested:
        return AGREES
    related = [(hosts.tested_lists(package)[0].node.span, "the tested hosts")]
    return Problem(claim.span, f"This calls {listed(tested)} untested, but it is tested", _UNSURE_HINT, related)


def _check_list(package: Package, claim: HostClaim) -> Problem | None:
    tested = valid_tested(package)
    is_true_part = claim.is_partial and set(claim.named) <= set(tested)
    if is_right(package, claim) or is_true_part or _announces_newest_hosts(package, claim):
        return AGREES
    problem = Problem(
        claim.span,
        f"This says {claim.text.replace('`', '')}, but the plugin is tested on {listed(tested)}",
        _UNSURE_HINT,
        related=[(hosts.tested_lists(package)[0].node.span, "the tested hosts")],
    )
    if claim.is_partial or not claim.is_sentence or not sentence_must_follow(package, claim):
        return problem
    edits = rewrite_list(claim, expected_versions(package, claim))
    return problem._replace(help="Make the sentence follow the list.", edits=edits)


def _announces_newest_hosts(package: Package, claim: HostClaim) -> bool:
    """Whether it is a changelog's line that names only the newest hosts, which were just added."""
    changelog = package.changelog
    if not changelog or claim.span.source is not changelog.source:
        return False
    newest = valid_tested(package)[-len(claim.named) :]
    return claim.named == newest


@rules.rule("stale-range", fixable=True)
def stale_range(package: Package) -> Verdicts:
    """A sentence names another host range, or another floor, than the plugin has.

    A sentence may state the whole range, or one generation of it. The fix rewrites one that Git shows was once right.
    It leaves a floor that moves to another minor release to you, since words such as "or a later 2.2 release" move
    with it.
    """
    host_range = valid_range(package)
    if not host_range:
        return
    range_claims = [claim for claim in claims(package) if claim.kind in ("floor", "range") and claim.is_sure]
    docs_state_range = any(hosts.bounds(claim.text) == hosts.bounds(host_range) for claim in range_claims)
    for claim in range_claims:
        # An aside may name a part of the range and, once the docs have the right range, any other.
        is_aside = claim.kind == "range" and claim.is_partial
        is_inside = all(hosts.is_within(version, host_range) for version in claim.named)
        if claim.named == expected_versions(package, claim) or (is_aside and (is_inside or docs_state_range)):
            yield AGREES
        else:
            yield _stale_range_problem(package, claim)


def _stale_range_problem(package: Package, claim: HostClaim) -> Problem:
    host_range = valid_range(package)
    expected = expected_versions(package, claim)
    if claim.kind == "floor":
        message = f"This says from {claim.named[0]}, but the range `{host_range}` starts at {expected[0]}"
    else:
        message = f"This says `{claim.text}`, but the range is `{host_range}`"
    problem = Problem(claim.span, message, _UNSURE_HINT, related=[(hosts.ranges(package)[0].node.span, "the range")])
    if not _only_versions_must_change(package, claim) or not sentence_must_follow(package, claim):
        return problem
    edits = rewrite_range(claim, expected, host_range)
    return problem._replace(help="Make the sentence follow the range.", edits=edits)


def _only_versions_must_change(package: Package, claim: HostClaim) -> bool:
    """Whether the sentence would still mean what it did, with the expected versions in it."""
    if not claim.is_sentence:
        return False
    if claim.kind == "floor":
        new_floor = expected_versions(package, claim)[0]
        return not claim.series or new_floor.startswith(f"{claim.series}.")
    if not claim.is_partial:
        return True
    # Several ranges in one passage may be one for each generation.
    generations = hosts.bounds(valid_range(package))
    return len(generations) > 1 and generation_of(claim, generations) is not None
