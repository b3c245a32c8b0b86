"""Runs plugins in a command-line host such as Codex. To save time, many share one home folder and one model turn."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from plugfam.hosts import Host
from plugfam.live import failures
from plugfam.live.command_host import CommandHost, Plugin, Seen, UnknownCulpritError
from plugfam.live.errors import HostError, one_line
from plugfam.live.runner import BuiltPlugin, Runner, RunningHost
from plugfam.live.visit import Visit
from plugfam.model import Record, Unreadable
from plugfam.workspace import marketplaces
from plugfam.workspace.package import Package

_ECHOED_WORD = "plugfam-ran"  # what the model's one shell call prints
_SECONDS_FOR_EACH_PLUGIN = 2  # on top of `live.timeout`, as each may start hooks and servers


class _Candidate(Record):
    """A package to try in a host, with the visit in which the result is recorded."""

    plugins: list[Plugin]  # several, where a marketplace lists one folder under several names
    server_names: list[str]
    timeout: float
    visit: Visit


@dataclass(unsafe_hash=True)  # Plugins share a host where their runners are equal.
class CommandRunner(Runner):
    host_class: type[CommandHost]
    plugins_at_once: int = 50

    def can_load(self, package: Package) -> bool:
        return True

    def default_version(self, package: Package) -> str:
        return self.host_class.default_version

    def fetch(self, version: str, on_download: Callable[[], None]) -> Path:
        return self.host_class.fetch(version, on_download)

    @contextmanager
    def start(self, version: str, program: Path) -> Iterator[RunningHost]:
        """Checks that the program is that version of the host, and yields the object that runs plugins in it."""
        # This home serves only the check. Each group of plugins gets a new home later.
        with self.host_class.start(version, program) as host:
            stated = host.manage("--version")
            if version not in stated.stdout.split():
                raise HostError(f"{program} is not {host.label}: it says {stated.output!r}")
        yield _RunningCommandHost(self.host_class, version, program)


class _RunningCommandHost(RunningHost):
    def __init__(self, host_class: type[CommandHost], version: str, program: Path) -> None:
        self._host_class = host_class
        self._version = version
        self._program = program
        self._current: CommandHost | None = None

    def ask(self, plugins: Sequence[BuiltPlugin]) -> None:
        candidates = [_candidate(self._host_class.host, plugin) for plugin in plugins]
        for group in _groups_without_clashes(candidates, self._host_class):
            self._ask_together(group)

    def stop(self) -> None:
        if self._current:
            self._current.stop()

    def _ask_together(self, candidates: list[_Candidate]) -> None:
        """Runs the packages in one home. If a failure cannot be traced to one package, each half is run again apart."""
        try:
            with self._host_class.start(self._version, self._program) as host:
                self._current = host  # for `stop`, which another thread calls
                _fill_visits(host, candidates)
        except UnknownCulpritError as error:
            if len(candidates) == 1:
                raise HostError(str(error)) from error
            middle = len(candidates) // 2
            self._ask_together(candidates[:middle])
            self._ask_together(candidates[middle:])


def _candidate(host: Host, built: BuiltPlugin) -> _Candidate:
    """Returns what the host installs for a package: a plugin for each marketplace entry that lists the package.

    A package that no marketplace lists is installed once, under its own name.
    """
    package = built.package
    options = package.setting("live", "options").mapping
    plugins = {}
    server_names = []
    default_name = package.name
    with suppress(Unreadable):  # A file that does not parse is installed anyway, to see what the host says.
        for entry in marketplaces.entries_of(package):
            if entry.marketplace.host.kind == host.kind:
                is_at_marketplace_root = entry.marketplace.folder == package.path
                plugins[entry.name] = Plugin(
                    entry.name, built.tree, entry.node.mapping, is_at_marketplace_root, options
                )
        default_name = package.data_if_any(host.manifest)["name"].text or package.name
        server_names = [server.name for server in package.surface.servers]
    if not plugins:
        plugins[default_name] = Plugin(default_name, built.tree, options=options)
    return _Candidate(list(plugins.values()), server_names, package.setting("live", "timeout").value, built.visit)


def _groups_without_clashes(candidates: list[_Candidate], host_class: type[CommandHost]) -> list[list[_Candidate]]:
    """Splits the candidates into groups in which no plugin or server would replace another of the same name."""
    groups: list[tuple[set[tuple[str, str]], list[_Candidate]]] = []
    for candidate in candidates:
        names = {("plugin", plugin.name) for plugin in candidate.plugins}
        if host_class.shares_server_names:
            names |= {("server", name) for name in candidate.server_names}
        for taken_names, members in groups:
            if names.isdisjoint(taken_names):
                taken_names.update(names)
                members.append(candidate)
                break
        else:
            groups.append((names, [candidate]))
    return [members for _names, members in groups]


def _fill_visits(host: CommandHost, candidates: list[_Candidate]) -> None:
    """Installs the packages, runs one model turn, and records what the host showed in each package's visit.

    UnknownCulpritError is raised only before any visit has changed, so that the packages can be tried again apart.
    """
    plugins = []
    for candidate in candidates:
        plugins += candidate.plugins
    # The host's own time limit is longer than a server's, so that the host can report a server that never answers.
    host.server_timeout = max(candidate.timeout for candidate in candidates)
    host.timeout = 2 * host.server_timeout + _SECONDS_FOR_EACH_PLUGIN * len(plugins)

    refusals = host.install_all(plugins)
    installed = [plugin for plugin in plugins if plugin.name not in refusals]
    seen: dict[str, Seen] = {}
    is_blocked = False
    if installed:
        # One shell call sets off the tool hooks. If its output never reaches the model, a hook has blocked the turn.
        prompt = host.script([host.shell_call(f"echo {_ECHOED_WORD}")])
        seen = host.survey(installed, prompt)
        is_blocked = not any(_ECHOED_WORD in result for result in host.model.tool_results)
    if is_blocked and len(candidates) > 1:  # Any of the packages may own that hook.
        raise UnknownCulpritError("a hook blocked the turn")

    for candidate in candidates:
        candidate.visit.is_turn_blocked = is_blocked
        for plugin in candidate.plugins:
            if plugin.name in refusals:
                candidate.visit.stop_reason = "refused"
                candidate.visit.cause = one_line(host.without_scratch_paths(refusals[plugin.name]))
            else:
                _record_in_visit(host, plugin, seen[plugin.name], candidate.visit)


def _record_in_visit(host: CommandHost, plugin: Plugin, seen: Seen, visit: Visit) -> None:
    """Copies what the host showed of one plugin into its visit, with a diagnosis of each failure."""
    if seen.unmet_need:  # The plugin needs something that a user would have, such as another plugin.
        visit.stop_reason = "unproved"
        visit.cause = one_line(host.without_scratch_paths(seen.unmet_need))
        return
    for kind, names in seen.loaded_names.items():
        visit.loaded_names.setdefault(kind, []).extend(names)
    visit.complaints += [one_line(host.without_scratch_paths(complaint)) for complaint in seen.complaints]
    lacks_npm_packages = plugin.name in host.plugins_missing_npm_packages
    diagnosed = []
    for failed in seen.failed:
        if failed in diagnosed:  # A hook may run many times in a turn.
            continue
        diagnosed.append(failed)
        failure = failures.diagnose(host, failed, lacks_npm_packages=lacks_npm_packages)
        if failure and failure not in visit.failures:
            visit.failures.append(failure)
