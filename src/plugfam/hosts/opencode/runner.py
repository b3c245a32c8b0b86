"""How `plugfam live` fetches, starts and asks OpenCode."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from plugfam import versions
from plugfam.hosts.opencode import binaries
from plugfam.hosts.opencode.generations import entry_for, generations
from plugfam.hosts.opencode.probe import Probe
from plugfam.hosts.opencode.running import RunningOpenCode, start
from plugfam.live.errors import InstallError, one_line
from plugfam.live.runner import BuiltPlugin, Runner, RunningHost
from plugfam.surface import hosts
from plugfam.surface.entries import has_entry
from plugfam.surface.exports import default_export
from plugfam.workspace.package import Package

_DEFAULT_VERSIONS = {2: "2.2.5", 1: "1.19.5"}  # those that plugfam's own tests use, by generation


class OpenCodeRunner(Runner):
    plugins_at_once = 1  # The server stays, and each plugin gets a project of its own.

    def can_load(self, package: Package) -> bool:
        return has_entry(package)

    def default_version(self, package: Package) -> str:
        """Returns the OpenCode version in which to run a plugin that lists no tested versions.

        plugfam has a default for OpenCode 1 and one for OpenCode 2. The plugin's range picks between them if it can.
        """
        host_range = hosts.declared_range(package)
        is_valid_range = host_range and versions.normal_range(host_range)
        if is_valid_range:
            allowed = [version for version in _DEFAULT_VERSIONS.values() if versions.satisfies(version, host_range)]
            if len(allowed) == 1:
                return allowed[0]
            intervals = hosts.bounds(host_range)  # each `>=A <B` of the range
            if intervals and not allowed:  # Neither default is in the range, so take the last interval's A.
                return intervals[-1].floor
        return _DEFAULT_VERSIONS[_newest_generation(package)]

    def fetch(self, version: str, on_download: Callable[[], None]) -> Path:
        return binaries.get(version, on_download)

    @contextmanager
    def start(self, version: str, program: Path) -> Iterator[RunningHost]:
        with start(version, binary=program) as opencode:
            yield _ProbedOpenCode(opencode)


def _newest_generation(package: Package) -> int:
    """Returns the newest major version of OpenCode that the plugin is for: by its manifest, else by its code."""
    if generations(package):
        return max(generations(package))
    entry = entry_for(package, 1) or entry_for(package, 2)
    export = default_export(package, entry) if entry and package.has(entry) else None
    if export is None or not export.has_all_keys:  # Its keys are not all known, as with `{...base}`: assume the newest.
        return 2
    # OpenCode 2 takes only a default export with one of these keys.
    return 2 if export.keys & {"setup", "effect"} else 1


class _ProbedOpenCode(RunningHost):
    def __init__(self, opencode: RunningOpenCode) -> None:
        self._opencode = opencode

    def ask(self, plugins: Sequence[BuiltPlugin]) -> None:
        for plugin in plugins:
            self._opencode.server.timeout = plugin.package.setting("live", "timeout").value
            try:
                Probe(self._opencode, plugin).run()
            except InstallError as error:
                plugin.visit.stop_reason = "not-activated"
                plugin.visit.is_fetch_failed = True
                plugin.visit.cause = one_line(str(error))

    def stop(self) -> None:
        self._opencode.server.stop()


RUNNER = OpenCodeRunner()
