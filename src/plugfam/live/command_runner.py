"""The `Runner` of any `CommandHost`: many plugins are installed in one home, and share one turn."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from plugfam.hosts import Host
from plugfam.live import failures
from plugfam.live.command_host import CommandHost, MixedUpError, Plugin, Seen
from plugfam.live.errors import HostError, one_line
from plugfam.live.runner import BuiltPlugin, Runner, RunningHost
from plugfam.live.visit import Visit
from plugfam.model import Unreadable
from plugfam.workspace import marketplaces
from plugfam.workspace.package import Package

_PROOF = "plugfam-ran"  # what the model's one shell call prints
_SECONDS_FOR_EACH_PLUGIN = 2  # on top of `live.timeout`, as each may start hooks and servers


class _Guest(NamedTuple):
    """A package in a host."""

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
        with self.host_class.start(version, program) as host:
            stated = host.manage("--version")
            if version not in stated.stdout.split():
                raise HostError(f"{program} is not {host.label}: it says {stated.output!r}")
        yield _Surveyor(self.host_class, version, program)


class _Surveyor(RunningHost):
    def __init__(self, host_class: type[CommandHost], version: str, program: Path) -> None:
        self._host_class = host_class
        self._version = version
        self._program = program
        self._current: CommandHost | None = None

    def ask(self, plugins: Sequence[BuiltPlugin]) -> None:
        guests = [_guest(self._host_class.host, plugin) for plugin in plugins]
        for group in _without_clashes(guests, self._host_class):
            self._ask_together(group)

    def stop(self) -> None:
        if self._current:
            self._current.stop()

    def _ask_together(self, guests: list[_Guest]) -> None:
        """Runs the guests in one home. If one keeps the others from being seen, each half is tried in a new home."""
        try:
            with self._host_class.start(self._version, self._program) as host:
                self._current = host
                _fill_visits(host, guests)
        except MixedUpError as error:
            if len(guests) == 1:
                raise HostError(str(error)) from error
            middle = len(guests) // 2
            self._ask_together(guests[:middle])
            self._ask_together(guests[middle:])


def _guest(host: Host, built: BuiltPlugin) -> _Guest:
    """Returns what the host installs for a package: a plugin for each marketplace entry, or one under its own name."""
    package = built.package
    options = package.setting("live", "options").mapping
    plugins = {}
    server_names = []
    name = package.name
    with suppress(Unreadable):  # The host says what it makes of such a file.
        for entry in marketplaces.entries_of(package):
            if entry.marketplace.host.kind == host.kind:
                is_at_top = entry.marketplace.folder == package.path
                plugins[entry.name] = Plugin(entry.name, built.tree, entry.node.mapping, is_at_top, options)
        name = package.data_if_any(host.manifest)["name"].text or name
        server_names = [server.name for server in package.surface.servers]
    if not plugins:
        plugins[name] = Plugin(name, built.tree, options=options)
    return _Guest(list(plugins.values()), server_names, package.setting("live", "timeout").value, built.visit)


def _without_clashes(guests: list[_Guest], host_class: type[CommandHost]) -> list[list[_Guest]]:
    """Splits the guests into groups in which no plugin or server would replace another of the same name."""
    groups: list[tuple[set[tuple[str, str]], list[_Guest]]] = []
    for guest in guests:
        names = {("plugin", plugin.name) for plugin in guest.plugins}
        if host_class.shares_server_names:
            names |= {("server", name) for name in guest.server_names}
        for taken_names, members in groups:
            if names.isdisjoint(taken_names):
                taken_names.update(names)
                members.append(guest)
                break
        else:
            groups.append((names, [guest]))
    return [members for _names, members in groups]


def _fill_visits(host: CommandHost, guests: list[_Guest]) -> None:
    """Installs the guests' plugins, runs one turn, and records what the host showed in each guest's visit.

    It may raise MixedUpError, but only before any visit has changed, so that the guests can be tried again apart.
    """
    plugins = []
    for guest in guests:
        plugins += guest.plugins
    # A server that never answers takes one timeout, and the host must still get to say so.
    host.server_timeout = max(guest.timeout for guest in guests)
    host.timeout = 2 * host.server_timeout + _SECONDS_FOR_EACH_PLUGIN * len(plugins)

    refusals = host.install_all(plugins)
    installed = [plugin for plugin in plugins if plugin.name not in refusals]
    seen: dict[str, Seen] = {}
    is_blocked = False
    if installed:
        seen = host.survey(installed, host.script([host.shell_call(f"echo {_PROOF}")]))
        is_blocked = not any(_PROOF in result for result in host.model.tool_results)
    if is_blocked and len(guests) > 1:
        raise MixedUpError("a hook blocked the turn")

    for guest in guests:
        guest.visit.is_turn_blocked = is_blocked
        for plugin in guest.plugins:
            if plugin.name in refusals:
                guest.visit.stop_reason = "refused"
                guest.visit.cause = one_line(host.without_scratch_paths(refusals[plugin.name]))
            else:
                _note(host, plugin, seen[plugin.name], guest.visit)


def _note(host: CommandHost, plugin: Plugin, seen: Seen, visit: Visit) -> None:
    """Copies what the host showed of one plugin into its visit, with a diagnosis of each failure."""
    if seen.lacks:
        visit.stop_reason = "unproved"
        visit.cause = one_line(host.without_scratch_paths(seen.lacks))
        return
    for kind, names in seen.listing.items():
        visit.listing.setdefault(kind, []).extend(names)
    visit.complaints += [one_line(host.without_scratch_paths(complaint)) for complaint in seen.complaints]
    diagnosed = []
    for failed in seen.failed:
        if failed in diagnosed:  # A hook may run many times in a turn.
            continue
        diagnosed.append(failed)
        failure = failures.diagnose(host, failed, lacks_packages=plugin.name in host.packages_are_missing)
        if failure and failure not in visit.failures:
            visit.failures.append(failure)
