"""Downloads Claude Code, installs plugins in it, and reads what it loaded and what failed."""

import json
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from plugfam.hosts.claude_code import HOST
from plugfam.live import download, marketplace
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
    read_log,
)
from plugfam.live.errors import HostError
from plugfam.readers.regex import Regex

Json = dict[str, Any]

_TOOLS = "Bash,Read,Write,Edit,Grep"  # those that the scripted model may call
_ROOT = "CLAUDE_PLUGIN_ROOT"

# Hooks: PostToolUse:Bash [python3 audit.py] (plugin notes@yard) finished with status 1 (42ms)
_HOOK_RUN = Regex(
    r"Hooks: (?P<hook>(?P<event>\w+)\S*) \[(?P<command>.*)\] \(plugin (?P<plugin>\S+)\) "
    r"(?P<outcome>.*?)(?: \(\d+ms\))?$",
    re.DOTALL,
)
_SKILLS_LINE = Regex(r"^  Skills \(\d+\)  (?P<names>.*)$", re.MULTILINE)  # "  Skills (2)  greet, tidy"
_VARIABLE = Regex(r"\$\{(?P<name>\w+)(?::-(?P<default>[^}]*))?\}")  # ${NAME} or ${NAME:-default}


class RunningClaudeCode(CommandHost):
    host = HOST
    default_version = "2.1.358"
    config_above = (".mcp.json",)
    shares_server_names = False

    @classmethod
    def fetch(cls, version: str, on_download: Callable[[], None]) -> Path:
        package = f"{HOST.npm_package}-{sys.platform}-{download.architecture()}"
        if download.uses_musl():
            package += "-musl"
        keep = f"node_modules/{package}"
        folder = download.from_npm(package, version, keep=keep, title=HOST.title, on_download=on_download)
        return folder / ("claude.exe" if os.name == "nt" else "claude")

    def configure(self, settings: Mapping[str, Any]) -> None:
        self.write_in_home(".claude/settings.json", json.dumps(settings))
        self.environment |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "made-up",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def shell_call(self, command: str) -> Call:
        return "Bash", {"command": command}

    def install_all(self, plugins: Sequence[Plugin]) -> dict[str, str]:
        return marketplace.install(self, plugins, install_one=self._install)

    def _install(self, plugin: Plugin, plugin_id: str) -> Finished:
        """Installs one plugin, with the options that the `live.options` setting gives."""
        options = []
        for key, value in plugin.options.items():
            text = value if isinstance(value, str) else json.dumps(value)
            options.append(f"--config={key}={text}")
        finished = self.manage("plugin", "install", *options, "--", plugin_id)
        # With no network, the host installs the plugin without its npm packages. It says so, but still exits 0.
        if "not installed" in finished.stdout:
            self.plugins_missing_npm_packages.add(plugin.name)
        return finished

    def _send(self, prompt: str) -> str:
        return self._run_turn(prompt).output

    def _run_turn(self, prompt: str, *options: str) -> Finished:
        """Runs one turn without a terminal. Before the prompt, it sends a request for the list of loaded hooks."""
        messages = [
            {"type": "control_request", "request_id": "hooks", "request": {"subtype": "get_hooks_listing"}},
            {"type": "user", "message": {"role": "user", "content": prompt}},
        ]
        command = [str(self.program), "--print", "--max-turns", str(MAX_TURNS), *options]
        command += ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        command += ["--permission-mode", "default", "--allowedTools", _TOOLS]
        stdin = "".join(json.dumps(message) + "\n" for message in messages)
        return self.launch(Launch(command), self.timeout, stdin)

    def survey(self, plugins: Sequence[Plugin], prompt: str) -> dict[str, Seen]:
        """Runs one turn, and returns what the host loaded of each plugin and what failed, by the plugin's name."""
        installed = self._enable_all()
        # The session must wait for the MCP servers, so that its `init` event says which of them connected.
        self.environment["MCP_TIMEOUT"] = str(round(self.server_timeout * 1000))
        self.environment["MCP_CONNECT_TIMEOUT_MS"] = self.environment["MCP_TIMEOUT"]
        self.environment["MCP_CONNECTION_NONBLOCKING"] = "0"
        debug_file = self.new_file()
        finished = self._run_turn(prompt, "--include-hook-events", "--debug-file", str(debug_file))
        events = [json.loads(line) for line in finished.stdout.split("\n") if line.startswith("{")]
        init = next((event for event in events if event.get("subtype") == "init"), None)
        if init is None:
            raise HostError(f"{self.label} did not start a session (exit status {finished.status}): {finished.stderr}")

        seen = {plugin.name: self._observe(installed[plugin.name], init) for plugin in plugins}
        _note_listed_hooks(seen, events)
        self._note_failed_hooks(seen, installed, events, read_log(debug_file))
        return seen

    def _enable_all(self) -> dict[str, Json]:
        """Switches on each plugin that is off by default, as a user would, and returns `plugin list` by name."""
        installed = self._installed_plugins()
        disabled = [plugin["id"] for plugin in installed.values() if not plugin["enabled"]]
        for plugin_id in disabled:
            self.manage("plugin", "enable", "--", plugin_id)
        return self._installed_plugins() if disabled else installed

    def _installed_plugins(self) -> dict[str, Json]:
        finished = self.manage("plugin", "list", "--json")
        return {marketplace.plugin_name(plugin["id"]): plugin for plugin in self.parse(finished.stdout, finished)}

    def _observe(self, plugin: Json, init: Json) -> Seen:
        """Returns what the host showed of one plugin, from its item in `plugin list` and the session's `init` event."""
        errors = plugin.get("errors", [])
        needs_other_plugin = any(detail["type"].startswith("dependency") for detail in plugin.get("errorDetails", []))
        if needs_other_plugin:  # A user would have that plugin, so this one is not broken.
            return Seen(unmet_need=" ".join(errors))
        # A skill or command is listed as `NAME:greet`. NAME is the manifest's, and the marketplace's may differ.
        manifest_names = {loaded["source"]: loaded["name"] for loaded in init["plugins"]}
        prefix = f"{manifest_names.get(plugin['id'])}:"
        commands = _with_prefix(init["slash_commands"], prefix)
        seen = Seen(complaints=errors)
        seen.loaded_names = {
            # A skill with no description is listed only as a command, since the model is never told of it.
            "skill": _with_prefix(init["skills"], prefix) + self._skills_for_model_only(plugin, commands),
            "command": commands,
            "agent": _with_prefix(init["agents"], prefix),
            "server": [],
        }
        statuses = {server["name"]: server["status"] for server in init["mcp_servers"]}
        server_prefix = f"plugin:{prefix}"  # A server is listed as `plugin:NAME:search`.
        for name in _with_prefix(list(statuses), server_prefix):
            seen.loaded_names["server"].append(name)
            status = statuses[server_prefix + name]
            if status != "connected":
                launch = self._server_launch(plugin, plugin.get("mcpServers", {}).get(name, {}))
                seen.failed.append(Failed("server", name, f"its status is `{status}`", launch))
        return seen

    def _skills_for_model_only(self, plugin: Json, commands: list[str]) -> list[str]:
        """Returns the skills with `user-invocable: false`, which the `init` event leaves out."""
        skill_files = Path(plugin["installPath"]).rglob("SKILL.md")
        if not any(b"user-invocable" in path.read_bytes() for path in skill_files if path.is_file()):
            return []  # There can be none, so save the time of another command.
        line = _SKILLS_LINE.search(self.manage("plugin", "details", "--", plugin["id"]).stdout)
        names = line["names"].split(", ") if line else []
        # The "Skills" line of `plugin details` has the commands too, with `git:status` shortened to `status`.
        command_names = {command.rpartition(":")[2] for command in commands}
        return [name for name in names if name not in command_names and name not in commands]

    def _plugin_variables(self, plugin: Json) -> dict[str, str]:
        data = self.home / ".claude/plugins/data" / plugin["id"].replace("@", "-")
        return {_ROOT: plugin["installPath"], "CLAUDE_PLUGIN_DATA": str(data), "CLAUDE_PROJECT_DIR": str(self.project)}

    def _server_launch(self, plugin: Json, server: Json) -> Launch | None:
        """Returns how the host starts a server, with the variables filled in. A server with a URL gives None."""
        if "command" not in server:
            return None
        variables = self._plugin_variables(plugin)

        def value_of(variable: re.Match[str]) -> str:
            # The host fills in its own variables only in the form ${NAME}, and not in the form ${NAME:-default}.
            if variable["default"] is not None:
                return self.environment.get(variable["name"], variable["default"])
            # An unknown ${NAME} stays as it is written.
            return (self.environment | variables).get(variable["name"], variable[0])

        command = [_VARIABLE.sub(value_of, word) for word in [server["command"], *server.get("args", [])]]
        environment = {name: _VARIABLE.sub(value_of, value) for name, value in server.get("env", {}).items()}
        return Launch(command, variables | environment)

    def _note_failed_hooks(
        self, seen: dict[str, Seen], installed: dict[str, Json], events: list[Json], log: str
    ) -> None:
        """Adds each failed hook to its plugin. The events have a hook's output, but only the log names its plugin."""
        responses = [event for event in events if event.get("subtype") == "hook_response"]
        failed_responses = [response for response in responses if response.get("outcome") != "success"]
        failed_runs = _failed_hook_runs(log)
        for run in failed_runs:
            name = marketplace.plugin_name(run["plugin"])
            if name not in seen:  # The hook belongs to no plugin under test.
                continue
            # All hooks of one event and tool share a `hook_name`, so if outputs differ, none can be assigned.
            outputs = {response["output"] for response in failed_responses if response["hook_name"] == run["hook"]}
            output = outputs.pop() if len(outputs) == 1 else ""
            launch = Launch(["sh", "-c", run["command"]], self._plugin_variables(installed[name]))
            has_blocked = run["outcome"] == "finished with status 2"  # With status 2, a hook stops a step on purpose.
            seen[name].failed.append(Failed("hook", run["event"], f"it {run['outcome']}", launch, output, has_blocked))
        if len(failed_responses) > len(failed_runs):  # A hook that failed before it ran is not in the log.
            _note_unlogged_failures(seen, failed_responses)


def _failed_hook_runs(log: str) -> list[re.Match[str]]:
    """Returns the lines of the debug log that tell of a plugin's hook that did not succeed."""
    runs = []
    for line in log.split("\n"):
        run = _HOOK_RUN.search(_log_message(line))
        if run and run["outcome"] != "finished with status 0":
            runs.append(run)
    return runs


def _note_unlogged_failures(seen: dict[str, Seen], failed_responses: list[Json]) -> None:
    """Adds the hooks that failed before they ran. The host names no plugin for them, so this needs a lone plugin."""
    if len(seen) > 1:
        raise UnknownCulpritError("a hook failed before it ran")
    (plugin,) = seen.values()
    events_already_noted = {failed.name for failed in plugin.failed}
    for response in failed_responses:
        if response["hook_event"] not in events_already_noted:
            plugin.failed.append(Failed("hook", response["hook_event"], response["output"] or "it failed", None))


def _note_listed_hooks(seen: dict[str, Seen], events: list[Json]) -> None:
    """Records the events for which the host has loaded each plugin's hooks."""
    # The turn's only control request asked for the hooks. If this version refuses it, hooks are not compared.
    answer = next((event["response"] for event in events if event.get("type") == "control_response"), None)
    if answer is None or answer["subtype"] != "success":
        return
    hooks = answer["response"]["hooks"]
    for name, observed in seen.items():
        own_hooks = [hook for hook in hooks if marketplace.plugin_name(hook.get("pluginName", "")) == name]
        observed.loaded_names["hook"] = [hook["event"] for hook in own_hooks]


def _with_prefix(names: list[str], prefix: str) -> list[str]:
    """Returns the names that have the prefix, with the prefix removed."""
    return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]


def _log_message(log_line: str) -> str:
    """Returns what follows the `[DEBUG] ` of a log line. A message with line breaks is logged as a JSON string."""
    _head, _, message = log_line.partition("] ")
    if not message.startswith('"'):
        return message
    try:
        return str(json.loads(message))
    except ValueError:  # a plain message that happens to start with a quote
        return message


COMMAND_HOST = RunningClaudeCode
