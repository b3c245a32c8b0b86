"""Defines the `live` contract. Its rules judge visits: records of what one version of a host showed of a plugin."""

from collections import defaultdict
from collections.abc import Callable
from functools import wraps

from plugfam import hosts
from plugfam.live.visit import Visit, visits_of
from plugfam.rules import Contract, Package, Problem, Record, Span, Verdicts, listed
from plugfam.surface import scripting


def _applies(package: Package) -> bool:
    """Whether the package was run in any host."""
    # A package whose range or tested list cannot be read was not run. Reading both again raises Unreadable here,
    # where the engine turns it into a finding. The values are not needed.
    for host in package.hosts:
        host.version_range(package)
        host.tested_versions(package)
    return bool(visits_of(package))


contract = Contract(
    "live",
    "Installed as it ships, the plugin loads in each tested host and does there what its package states.",
    applies=_applies,
    otherwise="it has nothing to load in the hosts that were run",
    kinds=[host.kind for host in hosts.installed() if host.runner()],
)


def host_of(package: Package, visit: Visit) -> hosts.Host:
    return next(host for host in package.hosts if host.title == visit.host)


class _ProblemKey(Record):
    """Problems that are equal in these fields are merged into one."""

    host: str
    path: str
    offset: int
    message: str


def in_each_host(check_visit: Callable[[Package, Visit], Verdicts]) -> Callable[[Package], Verdicts]:
    """Runs a rule on each visit. The same problem in several versions of a host is reported once, with them all."""

    @wraps(check_visit)
    def check_all_visits(package: Package) -> Verdicts:
        problems: dict[_ProblemKey, Problem] = {}
        versions: dict[_ProblemKey, list[str]] = defaultdict(list)
        for visit in visits_of(package):
            for verdict in check_visit(package, visit):
                if not isinstance(verdict, Problem):
                    yield verdict
                    continue
                key = _ProblemKey(visit.host, verdict.at.source.path, verdict.at.start, verdict.message)
                problems.setdefault(key, verdict)
                if visit.version not in versions[key]:
                    versions[key].append(visit.version)
        for key, problem in problems.items():
            yield problem.copy_with(message=f"{key.host} {listed(versions[key])}: {problem.message}")

    return check_all_visits


def id_span(package: Package) -> Span:
    """Where the plugin's id is stated: the place for a problem that has no better one."""
    plugin_id = scripting.plugin_id(package)
    return plugin_id.span if plugin_id else package.span
