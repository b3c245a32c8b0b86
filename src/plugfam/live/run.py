"""Runs each package in each of its hosts, and makes a report from the visits: the records of what each host showed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from plugfam import versions
from plugfam.check import engine, registry
from plugfam.hosts import Host, specs
from plugfam.live.visit import Visit, VisitedPackage
from plugfam.live.visitor import Builds, HostVersion, Progress, Trees, Visitor, names_of
from plugfam.model import Report, Unreadable, listed
from plugfam.packagers.builder import Builder
from plugfam.workspace.discovery import Family
from plugfam.workspace.package import Package

Visits = Mapping[str, Sequence[Visit]]  # by package path

_MAX_NOTES_PER_HOST = 5


def prove(
    family: Family,
    hosts: Sequence[str] = (),
    *,
    trees: Trees | None = None,
    progress: Progress = lambda _: None,
) -> Report:
    """Returns the `live` contract's report on the family's packages, in `hosts` or else in each one's tested hosts.

    Each of `hosts` is written as for `--host`. A plugin that names no tested version runs in plugfam's default version.

    `trees` takes a package's folder and returns a folder with the files that would ship. By default the working tree is
    built. The rules read each package through `family`, including any unsaved changes that `family` holds.

    A failed build, host or plugin gives a finding, not an exception. No process or folder outlives the call.
    """
    return judge(family, gather(family, hosts, trees=trees, progress=progress))


def gather(family: Family, hosts: Sequence[str], *, trees: Trees | None = None, progress: Progress) -> Visits:
    """Runs each package in its hosts, and returns the visits. `trees` replaces the function that builds a package."""
    engine.check_configs(family)
    visits: dict[str, list[Visit]] = defaultdict(list)
    planned: dict[HostVersion, list[Package]] = defaultdict(list)
    for package in family.packages:
        with suppress(Unreadable):  # `judge` reports it.
            for host, host_version in _hosts_of(package, hosts):
                host_range = host.version_range(package)
                if _is_outside_range(host_range, host_version.version):
                    visits[package.path].append(Visit(host.title, host_version.version, "outside-range", host_range))
                else:
                    planned[host_version].append(package)
    with TemporaryDirectory(prefix="plugfam-") as scratch:
        builds = Builds(trees or Builder(Path(scratch)).tree)
        for path, visit in _make_visits(planned, builds, progress):
            visits[path].append(visit)
    return visits


def judge(family: Family, visits: Visits) -> Report:
    """Runs the `live` contract's rules on the visits, and returns the report."""
    contract = registry.load(registry.LIVE)
    selection = {contract.name: [rule.id for rule in contract.rules]}
    visited = [VisitedPackage(package, visits.get(package.path, ())) for package in family.packages]
    judged = [engine.judge(package, selection) for package in visited]
    report = engine.summarise(family, selection, judged)
    return report.copy_with(notes=tuple(_notes_on_loaded_plugins(visited)))


def _hosts_of(package: Package, asked: Sequence[str]) -> Iterator[tuple[Host, HostVersion]]:
    """Yields each host version to run the package in: those in `asked` (from --host), or else its tested versions."""
    wanted = [specs.parse(text) for text in asked] or specs.to_try(package)
    for host in package.hosts:
        runner = host.runner()
        if runner is None or not runner.can_load(package):
            continue
        for spec in dict.fromkeys(wanted):  # each once, in order
            if spec.kind == host.kind:
                yield host, HostVersion(host.title, runner, spec.version, _configured_program(package, spec))


def _configured_program(package: Package, spec: specs.HostSpec) -> Path | None:
    """Returns the program that the `live.binaries` setting names for that version."""
    for path in package.setting("live", "binaries"):
        if specs.parse(path.key) == spec:
            return package.files.root / package.config.folder / Path(path.text).expanduser()
    return None


def _is_outside_range(host_range: str, version: str) -> bool:
    return bool(host_range and versions.normal_range(host_range) and not versions.satisfies(version, host_range))


def _make_visits(
    planned: Mapping[HostVersion, list[Package]], builds: Builds, progress: Progress
) -> list[tuple[str, Visit]]:
    """Runs the planned hosts one at a time, the oldest version first. Returns each visit with its package's path."""
    total = sum(len(packages) for packages in planned.values())
    made: list[tuple[str, Visit]] = []
    for host in sorted(planned, key=lambda host: (host.title, versions.numbers(host.version))):
        waiting = planned[host]
        group_size = host.runner.plugins_at_once
        with closing(Visitor(host, builds)) as visitor:
            while waiting:
                group = waiting[:group_size]
                waiting = waiting[group_size:]
                names = names_of(group)
                label = f"[{len(made) + len(group)}/{total}] {names} in {host.label}"
                group_progress = partial(_report_step, progress, label)
                made += visitor.visit(group, upcoming=waiting[:group_size], progress=group_progress).items()
    return made


def _report_step(progress: Progress, label: str, step: str) -> None:
    progress(f"{label}: {step}")


def _notes_on_loaded_plugins(packages: Sequence[VisitedPackage]) -> list[str]:
    """Returns notes such as "acme is active in Codex 0.177.4". Many plugins in one host are only counted."""
    names_by_host = defaultdict(list)
    for package in packages:
        for host in _hosts_that_loaded(package):
            names_by_host[host].append(package.name)
    notes = []
    for host, names in names_by_host.items():
        if len(names) > _MAX_NOTES_PER_HOST:
            notes.append(f"{len(names)} plugins are active in {host}.")
        else:
            notes += [f"{name} is active in {host}." for name in names]
    return notes


def _hosts_that_loaded(package: VisitedPackage) -> list[str]:
    """Returns a text such as "OpenCode 2.2.4 and 2.2.5" for each host that loaded the plugin."""
    versions_by_host = defaultdict(list)
    for visit in package.visits:
        if not visit.stop_reason:
            versions_by_host[visit.host].append(visit.version)
    return [f"{host} {listed(loaded_in)}" for host, loaded_in in versions_by_host.items()]
