"""Downloads Gemini CLI, installs extensions in it, and reads what it loaded and what failed."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from plugfam.hosts.gemini import HOST
from plugfam.live import download
from plugfam.live.command_host import (
    MAX_TURNS,
    Call,
    CommandHost,
    Failed,
    Finished,
    Launch,
    Plugin,
    Seen,
    UnknownCulpritError,
)
from plugfam.live.errors import HostError
from plugfam.readers.regex import Regex
from plugfam.workspace import git

Json = dict[str, Any]

# Hook(s) [python3 audit.py, lint] failed for event AfterTool
_FAILED_HOOKS = Regex(r"Hook\(s\) \[(?P<labels>.*?)\] failed for event (?P<event>\w+)", re.DOTALL)
# The break before a line that names an extension's file: "Failed to load agent from ~/.gemini/extensions/acme/…"
_COMPLAINT_START = Regex(r"\n(?=.*\.gemini[/\\]extensions)")
# ✓ notes (from acme): python3 main.py (stdio) - Connected
_CONNECTED_SERVER = Regex(r"^\S+ (?P<name>.+?) \(from (?P<extension>[\w-]+)\): .* - Connected$", re.MULTILINE)


class RunningGemini(CommandHost):
    host = HOST
    default_version = "0.72.0"

    @classmethod
    def fetch(cls, version: str, on_download: Callable[[], None]) -> Path:
        package = HOST.npm_package
        folder = download.from_npm(package, version, keep="node_modules", title=HOST.title, on_download=on_download)
        return folder / ".bin" / ("gemini.cmd" if os.name == "nt" else "gemini")

    def configure(self, settings: Mapping[str, Any]) -> None:
        own_settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "model": {"name": "gemini-2.5-flash", "maxSessionTurns": MAX_TURNS},
        }
        self.write_in_home(".gemini/settings.json", json.dumps({**own_settings, **settings}))
        # Gemini CLI reads the nearest .env at or above the project. This empty one hides any .env of the user's.
        (self.project.parent / ".env").touch()
        self.environment |= {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "made-up",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "NO_COLOR": "1",
        }

    def shell_call(self, command: str) -> Call:
        return "run_shell_command", {"command": command}

    def install_all(self, plugins: Sequence[Plugin]) -> dict[str, str]:
        """Installs each from a repository of its own, as there is no marketplace. Returns the refusals by name."""
        refusals = {}
        for plugin in plugins:
            address = self.publish(git.files_on_disk(plugin.tree))
            finished = self.manage("extensions", "install", address, "--consent", "--skip-settings")
            if finished.status:
                refusals[plugin.name] = finished.output.replace(address, "the clone")
        return refusals

    def _send(self, prompt: str) -> str:
        return self._run_turn(prompt).output

    def _run_turn(self, prompt: str) -> Finished:
        return self.run("--prompt", prompt, "--yolo")

    def survey(self, plugins: Sequence[Plugin], prompt: str) -> dict[str, Seen]:
        """Runs one turn, and returns what the host loaded of each extension and what failed, by its name."""
        listed = self.manage("extensions", "list", "--output-format", "json")
        # Any complaints are printed first. The JSON list starts at the first line that is only a `[`.
        complaints, bracket, rest = f"\n{listed.output}".partition("\n[\n")
        extensions = {extension["name"]: extension for extension in self.parse(bracket + rest, listed)}
        connected = self._connected_servers(extensions)
        finished = self._run_turn(prompt)
        has_started = self.model.requests or _FAILED_HOOKS.search(finished.stderr)  # Hooks run only in a session.
        if finished.status and not has_started:
            raise HostError(f"{self.label} did not start a session (exit status {finished.status}): {finished.stderr}")

        seen = {}
        for plugin in plugins:
            if plugin.name not in extensions:
                raise HostError(f"{self.label} installed {plugin.name}, but does not list it: {complaints}")
            extension = extensions[plugin.name]
            servers = extension.get("mcpServers") or {}
            observed = Seen()
            observed.loaded_names = {
                "skill": [skill["name"] for skill in extension.get("skills") or []],
                "agent": [agent["name"] for agent in extension.get("agents") or []],
                "hook": [event for event, _hook in _hooks(extension)],
                "server": list(servers),
            }
            observed.complaints = [
                complaint for complaint in _COMPLAINT_START.split(complaints) if extension["path"] + os.sep in complaint
            ]
            for name, server in servers.items():
                if (plugin.name, name) not in connected:
                    observed.failed.append(Failed("server", name, "it is disconnected", self._server_launch(server)))
            seen[plugin.name] = observed
        self._note_failed_hooks(seen, extensions, finished.stderr)
        return seen

    def _connected_servers(self, extensions: dict[str, Json]) -> set[tuple[str, str]]:
        """Returns the extension's name and the server's name for each server that connects."""
        if not any(extension.get("mcpServers") for extension in extensions.values()):  # Save starting the host.
            return set()
        listed = self.run("mcp", "list").output
        return {(server["extension"], server["name"]) for server in _CONNECTED_SERVER.finditer(listed)}

    def _server_launch(self, server: Json) -> Launch | None:
        if "command" not in server:  # It is reached by a URL.
            return None
        command = [str(word) for word in [server["command"], *server.get("args", [])]]
        environment = {name: str(value) for name, value in server.get("env", {}).items()}
        return Launch(command, environment, self.project / server.get("cwd", "."))

    def _note_failed_hooks(self, seen: dict[str, Seen], extensions: dict[str, Json], log: str) -> None:
        """Adds each hook that the log reports as failed to its extension.

        The log names no extension, only a label: the hook's `name`, or else its command. If two extensions have a
        hook with that label, this raises UnknownCulpritError.
        """
        variables = dict.fromkeys(["GEMINI_PROJECT_DIR", "GEMINI_CWD", "CLAUDE_PROJECT_DIR"], str(self.project))
        for failure in _FAILED_HOOKS.finditer(log):
            owners_by_label: dict[str, str] = {}
            for name, observed in seen.items():
                for event, hook in _hooks(extensions[name]):
                    label = hook.get("name") or hook["command"]
                    # The log joins labels with ", ". A command may have that too, so the list cannot be split.
                    is_in_list = f", {label}, " in f", {failure['labels']}, "
                    if event != failure["event"] or not is_in_list:
                        continue
                    first_owner = owners_by_label.setdefault(label, name)
                    if first_owner != name:
                        raise UnknownCulpritError(f"two extensions have the hook `{label}`")
                    launch = Launch(["bash", "-c", hook["command"]], variables)
                    observed.failed.append(Failed("hook", event, f"`{label}` failed or timed out", launch))


def _hooks(extension: Json) -> Iterator[tuple[str, Json]]:
    """Yields the event and the hook for each of the extension's hooks that has a command.

    The host prints hooks.json back without validating it, so any value in it may have the wrong type.
    """
    for event, groups in (extension.get("hooks") or {}).items():
        for group in _objects_in(groups):
            for hook in _objects_in(group.get("hooks")):
                if isinstance(hook.get("command"), str):
                    yield event, hook


def _objects_in(value: object) -> list[Json]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


COMMAND_HOST = RunningGemini
