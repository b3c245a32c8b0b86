"""Chooses which packages go out in one release, at which versions, and in what order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from plugfam import versions
from plugfam.model import Record, listed
from plugfam.release import SIZES, UNSHALLOW, ReleaseError, bump, changesets_config, dependents
from plugfam.release.checkout import TAGS, Checkout
from plugfam.release.committed import Committed
from plugfam.release.plan import Options, Request, next_version
from plugfam.release.status import Status
from plugfam.workspace.package import Package

Requests = dict[Package, Request]  # Each has a version such as 1.2.3, and no longer a step such as `minor`.


class Choice(Record):
    requests: list[Request]  # each after the siblings that it depends on
    left_out: list[str]  # a line for each package that has changed, and is not released


class Chooser:
    """Chooses among the packages as they are committed."""

    def __init__(self, checkout: Checkout, committed: Committed, options: Options) -> None:
        self._checkout = checkout
        self._committed = committed
        self._options = options

    def changed(self, candidates: Sequence[Package], wanted: str | None) -> Choice:
        """Returns the candidates that have something to release, and the packages that have to go out with them.

        `wanted` is a version such as 1.2.3, or a size such as `minor`. With None, each gets the smallest bump that its
        changes allow.
        """
        if self._checkout.is_shallow():
            raise ReleaseError("This clone is too shallow to tell which packages have changed.", UNSHALLOW)
        statuses = [self._committed.status(package) for package in candidates]
        statuses = [status for status in statuses if status.is_releasable]
        not_ignored = [status for status in statuses if not changesets_config.is_ignored(status.package)]
        changed = self._requests_for_changes(not_ignored, wanted)
        bundling = _requests_for_changed_bundles(not_ignored, wanted)

        # Releasing a package brings in its dependents and the packages that share its version, and those can bring in
        # more. So repeat until nothing is added.
        chosen: Requests = {}
        while True:
            # For a package in several of these, the rightmost request, with its reason, is kept.
            requests = bundling | self._requests_for_dependents(chosen, statuses, wanted) | changed
            more = self._with_groups(requests, wanted)
            if more == chosen:
                break
            chosen = more

        left_out = [_why_left_out(status) for status in statuses if status.has_changes and status.package not in chosen]
        return Choice(self._in_order(chosen), left_out)

    def named(self, request: Request) -> list[Request]:
        """Returns the requests that follow from the user's request for one package.

        The changesets config may put the package in a group that shares one version. It then gets the group's next
        version, and in a `fixed` group the other members are released too.
        """
        status = self._committed.status(request.package)
        package = status.package
        group = changesets_config.group_of(package, "fixed") or changesets_config.group_of(package, "linked")
        if not group:
            return [request]
        version = next_version(self._checkout, status, request.version)
        has_changes = any(self._committed.status(member).has_changes for member in group)
        # There is nothing to release. The unchanged request lets the later checks refuse that, and say why.
        if version != status.version and not has_changes:
            return [request]
        return self._in_order(self._with_groups({package: Request(package, version)}, request.version))

    def _requests_for_changes(self, candidates: Sequence[Status], wanted: str | None) -> Requests:
        """Returns a request for each candidate that has both changes and release notes, or an unfinished release."""
        requests = {}
        for status in candidates:
            package = status.package
            if self._is_unfinished(status):
                requests[package] = Request(package, status.version)
            elif status.has_changes and status.pending.notes:
                requests[package] = Request(package, _new_version(status, wanted))
        return requests

    def _requests_for_dependents(self, chosen: Requests, candidates: Sequence[Status], wanted: str | None) -> Requests:
        """Returns a request for each package that bundles a chosen package, or whose range on one has to move.

        Such a package is released even if it is no candidate. `wanted` applies only to the candidates.
        """
        requests = {}
        for package in self._committed.packages:
            status = self._committed.status(package)
            siblings = [chosen[sibling] for sibling in package.siblings_used if sibling in chosen]
            if not siblings or not status.is_releasable or changesets_config.is_ignored(package):
                continue
            causes = [sibling.package.name for sibling in siblings if _is_affected(status, sibling)]
            if self._is_unfinished(status):
                requests[package] = Request(package, status.version)
            elif causes:
                version = _new_version(status, wanted if status in candidates else None)
                requests[package] = Request(package, version, f"it depends on {listed(causes)}")
        return requests

    def _with_groups(self, requests: Requests, wanted: str | None) -> Requests:
        """Returns the requests, adjusted to the groups of packages that share a version in the changesets config.

        The other members of a `fixed` group are added. In a `fixed` or `linked` group, all bumps get the same version.
        """
        with_partners = dict(requests)
        for request in requests.values():
            with_partners = self._fixed_partners(request) | with_partners
        is_named_version = bool(wanted) and wanted not in SIZES

        aligned = dict(with_partners)
        for package in with_partners:
            group = changesets_config.group_of(package, "fixed") or changesets_config.group_of(package, "linked")
            bumps = [
                with_partners[member]
                for member in group
                if member in with_partners and self._is_bump(with_partners[member])
            ]
            if with_partners[package] not in bumps:  # It is in no group, or keeps its version.
                continue
            # An exact version that the user gave wins over a computed one.
            if is_named_version and any(request.version == wanted for request in bumps):
                aligned[package] = replace(with_partners[package], version=wanted)
            else:
                aligned[package] = replace(with_partners[package], version=self._shared_version(group, bumps))
        return aligned

    def _fixed_partners(self, request: Request) -> Requests:
        """Returns requests for the other packages of a changesets `fixed` group, which is released as a whole."""
        partners = {}
        for member in changesets_config.group_of(request.package, "fixed"):
            status = self._committed.status(member)
            if changesets_config.is_ignored(member) or not bump.is_releasable(status.version):
                continue
            if self._is_bump(request):
                why = f"it has one version with {request.package.name}"
                partners[member] = Request(member, status.bumped(None), why)
            elif self._is_unfinished(status):  # The group is bumped already, and this member's tag is still to do.
                partners[member] = Request(member, status.version)
        return partners

    def _shared_version(self, group: Sequence[Package], bumps: Sequence[Request]) -> str:
        """Returns the largest of the bumps, taken from the group's highest version, as changesets does.

        With members at 1.0.0 and 1.5.0, a minor bump of the first gives 1.6.0.
        """
        current = {member: self._committed.status(member).version for member in group}
        highest = max(filter(versions.is_version, current.values()), key=versions.precedence)
        new_versions = []
        for request in bumps:
            own_version = str(request.version)
            if current[request.package] == highest:
                new_versions.append(own_version)
            else:
                new_versions.append(versions.bumped(highest, versions.step(current[request.package], own_version)))
        return max(new_versions, key=versions.precedence)

    def _is_bump(self, request: Request) -> bool:
        """Whether it asks for a new version, and not just for the tag of the manifest's."""
        return request.version != self._committed.status(request.package).version

    def _is_unfinished(self, status: Status) -> bool:
        """Whether the manifest's version lacks its tag, or has a local tag that this run would push or stage."""
        if status.awaits_tag:
            return True
        ref = TAGS + status.tag
        is_only_here = ref in self._checkout.local_refs and ref not in self._checkout.remote_refs
        # A package that has changed since its local tag needs a new version instead.
        return is_only_here and bool(self._options.push or self._options.stage) and not status.has_changes

    def _in_order(self, requests: Mapping[Package, Request]) -> list[Request]:
        return [requests[package] for package in dependents.in_order(self._committed.packages) if package in requests]


def _requests_for_changed_bundles(candidates: Sequence[Status], wanted: str | None) -> Requests:
    """Returns a request for each candidate whose build copies in a sibling or an outside file that has changed."""
    requests = {}
    for status in candidates:
        if status.shipped_changes.bundled:
            why = f"it bundles {listed(status.shipped_changes.bundled)}"
            requests[status.package] = Request(status.package, _new_version(status, wanted), why)
    return requests


def _is_affected(status: Status, sibling: Request) -> bool:
    """Whether the sibling's release changes what the package ships, for users of an earlier release."""
    new_version = str(sibling.version)
    return status.last_release is not None and dependents.ships_differently(
        status.package, sibling.package, new_version
    )


def _new_version(status: Status, wanted: str | None) -> str:
    if wanted and wanted not in SIZES:
        return wanted
    return status.bumped(wanted)


def _why_left_out(status: Status) -> str:
    if changesets_config.is_ignored(status.package):
        return f"{status.package.name} is left out: .changeset/config.json ignores it."
    return f"{status.package.name} is left out: it has changed, but has no note that says how."
