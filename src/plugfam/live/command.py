"""Carries out `plugfam live`: runs the packages in real hosts, then writes what `--record` and `--adopt` ask for."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from plugfam import versions
from plugfam.check import engine, fix
from plugfam.hosts import installed, specs
from plugfam.live import adopt, record, run
from plugfam.live.adopt import Discover
from plugfam.live.visitor import Progress
from plugfam.model import Refusal, Report, listed, plural
from plugfam.workspace.discovery import Family


def validate_hosts(hosts: Sequence[str], *, should_adopt: bool) -> None:
    """Refuses a --host that plugfam cannot run, or that is no exact version. --adopt takes no prerelease."""
    if should_adopt and not hosts:
        raise Refusal("--adopt needs the --host to adopt.")
    runnable = [host.kind for host in installed() if host.runner()]
    for text in hosts:
        spec = specs.parse(text)
        if spec.kind not in runnable:
            is_known = any(host.kind == spec.kind for host in installed())
            why = "is checked only statically" if is_known else "is no host"
            raise Refusal(f"{spec.kind!r} {why}. --host takes {listed(runnable, 'or')}.")
        is_usable = versions.is_release(spec.version) if should_adopt else versions.is_version(spec.version)
        if not is_usable:
            raise Refusal(f"--host takes one release, such as 2.2.5 or claude-code@2.1.358, not {text!r}.")


def prove_and_update(
    family: Family,
    discover_all: Discover,
    *,
    hosts: Sequence[str],
    changed_since: str | None,
    should_record: bool,
    should_adopt: bool,
    progress: Progress,
) -> Report:
    """Runs the packages in their hosts, writes what was asked, and returns the report.

    `discover_all` reads the repository's packages again. It takes the contents to assume for some files, by path.
    """
    if not family.packages:
        return Report(family.root, packages=(), findings=(), notes=(f"No package has changed since {changed_since}.",))
    hosts = list(dict.fromkeys(str(specs.parse(text)) for text in hosts))  # each once, in order
    chosen_paths = {package.path for package in family.packages}

    def discover_chosen(overlay: Mapping[str, bytes]) -> Family:
        """Returns the same packages, read anew: what is written may change what --changed picks."""
        found = discover_all(overlay)
        return found.copy_with(packages=[package for package in found.packages if package.path in chosen_paths])

    visits = run.gather(family, hosts, progress=progress)
    notes = [] if hosts else _notes_on_hosts_that_cannot_run(family)  # With --host, the user expects no others.
    if should_record:
        notes += _write(family.root, record.changes(family, visits))
        notes += record.notes_on_unrecorded(family, visits)
        family = discover_chosen({})  # so that the rules see the new rpc.json files
    report = run.judge(family, visits)
    # A run that checked nothing is an error, except with --changed: a change may touch only packages with no host.
    if changed_since is None:
        report = engine.fail_if_nothing_compared(report)
    if should_adopt:
        adopted = adopt.adoptions(discover_chosen, visits, hosts)
        notes += _write(family.root, adopted.changes)
        report = report.copy_with(findings=report.findings + adopted.report.findings, notes=adopted.report.notes)
    return report.copy_with(notes=(*report.notes, *notes))


def _notes_on_hosts_that_cannot_run(family: Family) -> list[str]:
    notes = []
    for host in installed():
        count = sum(host in package.hosts for package in family.packages)
        if count and host.runner() is None:
            notes.append(f"{host.title} is checked only statically: {plural(count, 'plugin')} did not run in it.")
    return notes


def _write(root: Path, changes: Iterable[fix.Change]) -> list[str]:
    """Writes the changes, and returns a note for each. If any fails, the rest are still written before it refuses."""
    notes = []
    has_failed = False
    for change in changes:
        failure = fix.write(root, change)
        if failure:
            has_failed = True
        notes.append(failure or f"Wrote {change.path}")
    if has_failed:
        raise Refusal("\n".join(notes))
    return notes
