"""Finds out whether a plugin loaded in OpenCode 1, which does not say. A small plugin of ours, the witness, logs it."""

import json
import re
from pathlib import Path

from plugfam.hosts.opencode.log import logged_field
from plugfam.hosts.opencode.project import PluginState
from plugfam.hosts.opencode.server import Server

# Global plugins come first, and `config` hooks run when every plugin has started or failed. The host installs a
# plugin in a folder named after its spec, with other punctuation on Windows.
_PLUGIN = """
const plain = (text) => text.replace(/[^a-z0-9]/gi, "")
const imported = (spec) => Object.keys(require.cache).some((file) => plain(file).includes(plain(`${spec}node_modules`)))
export default {
  id: "plugfam.witness",
  server: async ({ directory }) => ({
    config: async ({ plugin }) => {
      const specs = plugin.map((entry) => [entry].flat()[0])
      console.error(`plugfam.witness ${directory} imported ${JSON.stringify(specs.filter(imported))}`)
    },
  }),
}
"""


class Witness:
    """Installs the witness plugin and reads what it logs. Make it before the host's first request."""

    def __init__(self, server: Server, home: Path) -> None:
        self._server = server
        self._events = server.stream("/global/event")
        self._error_events: list[str] = []
        plugins = home / ".config" / "opencode" / "plugins"
        plugins.mkdir()
        (plugins / "plugfam-witness.js").write_text(_PLUGIN, encoding="utf-8")
        next(self._events)  # Wait for the stream's first line. From here on, no event is lost.

    def plugin_state(self, project: Path, spec: str, later_session: str) -> PluginState:
        """Returns whether the plugin at the Git address `spec` is active, has failed or is missing in the project.

        `later_session` is the id of a session that was created after the project loaded. Its event marks the point in
        the host's event stream by which every loading error has come.
        """
        self._collect_errors_until(later_session)
        # The log from the project's first mention to the witness's line on it:
        #     plugfam.witness /tmp/project-x1 imported ["git+file:///tmp/repository-y2"]
        pattern = re.compile(
            rf"{project.name}.*?^plugfam\.witness [^\n]*{project.name} imported (?P<specs>[^\n]*)\n",
            re.DOTALL | re.MULTILINE,
        )
        loading = self._server.wait("load its plugins", lambda: pattern.search(self._server.log()))
        cause = logged_field(loading.group(), "error", where={"path": spec}) or self._error_from_events(project, spec)
        if cause:
            return PluginState("failed", error=cause)
        if spec in json.loads(loading["specs"]):
            return PluginState("active")
        return PluginState("missing")

    def _collect_errors_until(self, session: str) -> None:
        """Reads the host's event stream up to the first event of this session, and keeps the errors on the way.

        A plugin's failure to install or import is such an error.
        """
        for event in self._events:
            if session in event:
                return
            if '"session.error"' in event:
                self._error_events.append(event.removeprefix("data:"))

    def _error_from_events(self, project: Path, spec: str) -> str | None:
        """Returns the message of the first collected error that is about this plugin in this project, if any."""
        for line in self._error_events:
            event = json.loads(line)
            message = event["payload"]["properties"]["error"]["data"].get("message", "")
            if Path(event["directory"]) == project and spec in message:
                return str(message).replace(f" {spec}", "")  # The address is a scratch path, of no use to a user.
        return None
