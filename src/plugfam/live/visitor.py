"""Builds packages and runs them in one version of one host. A `Visit` records what the host showed of one package."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from plugfam.live.errors import HostError, one_line
from plugfam.live.runner import BuiltPlugin, Runner, RunningHost
from plugfam.live.visit import Stop, Visit
from plugfam.model import Record, listed, plural
from plugfam.packagers import ArtifactError
from plugfam.workspace.package import Package

Trees = Callable[[Path], Path]  # from a package's folder to its release tree
Progress = Callable[[str], None]


_MAX_NAMES = 3  # in a line of progress


def names_of(packages: Sequence[Package]) -> str:
    if len(packages) > _MAX_NAMES:
        return plural(len(packages), "plugin")
    return listed(package.name for package in packages)


class HostVersion(Record):
    title: str
    runner: Runner
    version: str
    program: Path | None  # None for the one from npm

    @property
    def label(self) -> str:
        return f"{self.title} {self.version}"


class Builds:
    """Each package's tree, or why it has none, worked out once for all hosts."""

    def __init__(self, build: Trees) -> None:
        self._build = build
        self._results: dict[str, Path | ArtifactError] = {}

    def unbuilt(self, packages: Sequence[Package]) -> list[Package]:
        return [package for package in packages if package.path not in self._results]

    def tree(self, package: Package) -> Path | ArtifactError:
        """Returns the folder with the package's built files, or the build's error. Each package is built only once."""
        if package.path not in self._results:
            try:
                self._results[package.path] = self._build(package.folder)
            except ArtifactError as error:
                self._results[package.path] = error
        return self._results[package.path]


class Visitor:
    """Takes packages to one host, which it starts on demand and keeps until `close`. It retries no failed start."""

    def __init__(self, host: HostVersion, builds: Builds) -> None:
        self._host = host
        self._builds = builds
        self._cleanup = ExitStack()
        self._running: RunningHost | None = None
        self._start_error: HostError | None = None

    def close(self) -> None:
        self._running = None
        self._cleanup.close()

    def visit(self, packages: Sequence[Package], upcoming: Sequence[Package], progress: Progress) -> dict[str, Visit]:
        """Returns each package's visit, by path. The `upcoming` packages are built while the host is busy."""
        if self._builds.unbuilt(packages):
            progress("building")
        visits: dict[str, Visit] = {}
        plugins = []
        for package in packages:
            tree = self._builds.tree(package)
            if isinstance(tree, ArtifactError):
                visits[package.path] = self._stopped_visit("not-built", tree)
            else:
                plugins.append(BuiltPlugin(package, tree, Visit(self._host.title, self._host.version)))
        if plugins:
            visits |= self._visit_built(plugins, upcoming, progress)
        return visits

    def _visit_built(
        self, plugins: Sequence[BuiltPlugin], upcoming: Sequence[Package], progress: Progress
    ) -> dict[str, Visit]:
        """Starts the host if need be, asks it about the built plugins, and returns each visit by its package's path."""
        # If the host dies, a plugin is to blame only if no other plugin has run in that host, now or earlier.
        other_plugins_ran = self._running is not None or len(plugins) > 1
        try:
            running = self._start(progress)
        except HostError as error:
            return {plugin.package.path: self._stopped_visit("no-host", error) for plugin in plugins}
        try:
            self._ask_while_building(running, plugins, upcoming, progress)
        except HostError as error:
            self.close()
            if other_plugins_ran:
                return self._visit_each_again(plugins, upcoming, progress)
            (culprit,) = plugins
            culprit.visit.stop_reason = "host-lost"
            # The finding names the host already, so "Codex 1.2.3 is gone" becomes "it is gone".
            culprit.visit.cause = one_line(str(error).replace(self._host.label, "it", 1))
        return {plugin.package.path: plugin.visit for plugin in plugins}

    def _visit_each_again(
        self, plugins: Sequence[BuiltPlugin], upcoming: Sequence[Package], progress: Progress
    ) -> dict[str, Visit]:
        """Runs the plugins again one at a time, to find out which of them made the host hang or crash."""
        visits: dict[str, Visit] = {}
        for plugin in plugins:
            visits |= self.visit([plugin.package], upcoming, progress)
        return visits

    def _start(self, progress: Progress) -> RunningHost:
        """Returns the running host, and starts it first if need be. Raises HostError if that fails."""
        if self._start_error:  # A start that failed once is not tried again for each package.
            raise self._start_error
        if self._running is None:
            runner = self._host.runner
            version = self._host.version
            try:
                program = self._host.program or runner.fetch(version, lambda: progress("downloading the host"))
                progress("starting the host")
                self._running = self._cleanup.enter_context(runner.start(version, program))
            except HostError as error:
                self._start_error = error
                raise
        return self._running

    def _ask_while_building(
        self, running: RunningHost, plugins: Sequence[BuiltPlugin], upcoming: Sequence[Package], progress: Progress
    ) -> None:
        """Asks the host about `plugins` in a second thread, while this one builds the `upcoming` packages.

        It is this way round because of Ctrl-C: stopping the host ends the second thread, but nothing would end a build.
        """
        to_build = self._builds.unbuilt(upcoming)
        if to_build:
            progress(f"probing, and building {names_of(to_build)}")
        else:
            progress("probing")
        with ThreadPoolExecutor(max_workers=1) as pool:
            asking = pool.submit(running.ask, plugins)
            try:
                for package in to_build:
                    self._builds.tree(package)
                asking.result()
            finally:
                if not asking.done():
                    running.stop()

    def _stopped_visit(self, stop: Stop, error: Exception) -> Visit:
        return Visit(self._host.title, self._host.version, stop, one_line(str(error)))
