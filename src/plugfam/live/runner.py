"""What `plugfam live` needs of a host: to fetch it, to start it, and to ask it about plugins."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from plugfam.live.visit import Visit
from plugfam.model import Record
from plugfam.workspace.package import Package


class BuiltPlugin(Record):
    """A plugin to ask a host about."""

    package: Package
    tree: Path  # the package as it would ship
    visit: Visit  # where the answers go, so that those before a crash are kept


class RunningHost(Protocol):
    """One version of a host in its own sandbox. It need not have a process between questions."""

    def ask(self, plugins: Sequence[BuiltPlugin]) -> None:
        """Install and load the plugins, and fill in their visits. A plugin that fails gets a `stop_reason`.

        Raises HostError where the host hangs or dies. Each plugin is then asked about alone, in a new host.
        """

    def stop(self) -> None:
        """End it at once, so that an `ask` in another thread ends too."""


class Runner(Protocol):
    """What `Host.runner` gives. Every method raises HostError where the host cannot be had."""

    # How many plugins one `ask` takes. It is 1 for a server that stays, and more where each question starts the host.
    plugins_at_once: int

    def can_load(self, package: Package) -> bool:
        """Whether the plugin has anything for the host to load."""

    def default_version(self, package: Package) -> str:
        """Returns the version in which to try a plugin that names no tested one."""

    def fetch(self, version: str, on_download: Callable[[], None]) -> Path:
        """Returns the program of that version. `on_download` is called first if the cache lacks it."""

    def start(self, version: str, program: Path) -> AbstractContextManager[RunningHost]:
        """Get the program ready to be asked. No process or folder outlives the block."""
