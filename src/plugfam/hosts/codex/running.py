"""Downloads Codex, installs plugins in it, and reads what it loaded and what failed."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from plugfam.hosts.codex import HOST, server_environment
from plugfam.hosts.codex.app_server import AppServer, Json, serve
from plugfam.live import download, marketplace
from plugfam.live.command_host import MAX_TURNS, Call, CommandHost, Failed, Finished, Launch, Plugin, Seen
from plugfam.live.errors import HostError
from plugfam.readers.regex import Regex

_HOME_WARNING = Regex(r"WARNING: .*PATH aliases.*")  # which it prints for any home in a temporary folder
_COMMAND_PREFIX = "source-command-"  # commands/sync.md becomes the skill `source-command-sync`


class RunningCodex(CommandHost):
    host = HOST
    default_version = "0.177.4"

    @classmethod
    def fetch(cls, version: str, on_download: Callable[[], None]) -> Path:
        package = HOST.npm_package
        build = f"{version}-{sys.platform}-{download.architecture()}"  # such as 0.177.4-linux-x64
        keep = f"node_modules/{package}"
        folder = download.from_npm(package, build, keep=keep, title=HOST.title, on_download=on_download)
        name = "codex.exe" if os.name == "nt" else "codex"
        program = next(folder.glob(f"vendor/*/*/{name}"), None)  # The folder in vendor/ is named after the platform.
        if program is None:
            raise HostError(f"{package}@{build} has no program {name}")
        return program

    def configure(self, settings: Mapping[str, Any]) -> None:
        """Writes config.toml. `settings` must be flat: a nested value has a dotted key, as in `analytics.enabled`."""
        own_settings = {
            "model": "scripted",
            "model_provider": "scripted",
            "model_providers.scripted.name": "scripted",
            "model_providers.scripted.base_url": f"{self.model.url}/v1",
            "model_providers.scripted.env_key": "SCRIPTED_MODEL_KEY",
            "sandbox_mode": "danger-full-access",  # Its own sandbox does not start in most containers.
            "approval_policy": "never",
            "analytics.enabled": False,
        }
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in {**own_settings, **settings}.items()]
        self.write_in_home(".codex/config.toml", "".join(lines))
        self.environment["SCRIPTED_MODEL_KEY"] = "made-up"

    def shell_call(self, command: str) -> Call:
        return "exec_command", {"cmd": command}

    def manage(self, *arguments: str) -> Finished:
        finished = super().manage(*arguments)
        return finished.copy_with(stderr=_HOME_WARNING.sub("", finished.stderr))

    def install_all(self, plugins: Sequence[Plugin]) -> dict[str, str]:
        proxied = [self._with_proxy(plugin) for plugin in plugins]
        return marketplace.install(self, proxied, install_one=self._install)

    def _with_proxy(self, plugin: Plugin) -> Plugin:
        """Returns a copy of the plugin whose servers get our proxy variables, which keep them off the network."""
        copy = Path(tempfile.mkdtemp(dir=self.home.parent))
        shutil.copytree(plugin.tree, copy, symlinks=True, dirs_exist_ok=True)
        proxies = {name: value for name, value in self.environment.items() if name.upper().endswith("_PROXY")}
        server_environment.add(copy, proxies)
        return plugin.copy_with(tree=copy)

    def _install(self, plugin: Plugin, plugin_id: str) -> Finished:
        return self.manage("plugin", "add", "--", plugin_id)

    def _send(self, prompt: str) -> str:
        with serve(self) as server:
            self._trust_hooks(server, self._list(server, "hooks")["hooks"])
            self._run_turn(server, prompt)
            return json.dumps(server.notifications("turn/completed"))

    def survey(self, plugins: Sequence[Plugin], prompt: str) -> dict[str, Seen]:
        """Runs one turn, and returns what the host loaded of each plugin and what failed, by the plugin's name."""
        with serve(self) as server:
            skills = self._list(server, "skills")
            hooks = self._list(server, "hooks")
            servers = self._server_statuses(server)
            self._trust_hooks(server, hooks["hooks"])
            self._run_turn(server, prompt)
            runs = [completed["run"] for completed in server.notifications("hook/completed")]
        complaints = [f"{error['path']}: {error['message']}" for error in skills["errors"]] + hooks["warnings"]

        seen = {}
        for plugin in plugins:
            own_hooks = _of_plugin(hooks["hooks"], plugin)
            own_servers = _of_plugin(servers, plugin)
            # Codex lists a skill as `PLUGIN:NAME`. It also lists commands as skills, and those are left out below.
            names = [skill["name"].partition(":")[2] for skill in _of_plugin(skills["skills"], plugin)]
            observed = Seen()
            observed.loaded_names = {
                "skill": [name for name in names if not name.startswith(_COMMAND_PREFIX)],
                "hook": [_event_name(hook) for hook in own_hooks],
                "server": [status["name"] for status in own_servers],
            }
            root = self._install_folder(plugin)
            observed.complaints = [complaint for complaint in complaints if str(root) in complaint]
            observed.failed = self._failed_hooks(own_hooks, runs, root) + self._failed_servers(own_servers)
            seen[plugin.name] = observed
        return seen

    def _list(self, server: AppServer, kind: str) -> Json:
        (in_project,) = server.call(f"{kind}/list", {"cwds": [str(self.project)]})["data"]
        return dict(in_project)

    def _server_statuses(self, server: AppServer) -> list[Json]:
        """Returns the status of each MCP server. Listing them starts them."""
        page = server.call("mcpServerStatus/list", {})
        statuses = list(page["data"])
        while page.get("nextCursor"):
            page = server.call("mcpServerStatus/list", {"cursor": page["nextCursor"]})
            statuses += page["data"]
        return statuses

    def _trust_hooks(self, server: AppServer, hooks: list[Json]) -> None:
        """Marks the hooks as trusted, since none runs until the user has done that."""
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        edit = {"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": state}
        server.call("config/batchWrite", {"edits": [edit], "reloadUserConfig": True})

    def _run_turn(self, server: AppServer, prompt: str) -> None:
        """Sends the prompt in a new conversation, and waits for the turn to end."""
        thread = server.call("thread/start", {"cwd": str(self.project)})["thread"]
        server.call("turn/start", {"threadId": thread["id"], "input": [{"type": "text", "text": prompt}]})
        # A hook that always fails at the end of a turn makes the turn go on for ever, so the requests are counted too.
        server.wait_for(
            lambda message: message.get("method") == "turn/completed" or len(self.model.requests) > MAX_TURNS
        )

    def _install_folder(self, plugin: Plugin) -> Path:
        """Returns the folder in which the plugin is installed: cache/MARKET/NAME/VERSION."""
        cache = self.home / ".codex/plugins/cache"
        for folder in cache.glob("*/*/*"):
            if folder.parent.name == plugin.name:
                return folder
        raise HostError(f"{self.label} has no copy of {plugin.name} in {cache}")

    def _failed_hooks(self, hooks: list[Json], runs: list[Json], root: Path) -> list[Failed]:
        """Returns the runs of one plugin's `hooks` that failed or blocked, each with the way to start it again.

        `runs` has the hook runs of all plugins, and `root` is this plugin's folder.
        """
        variables = {}
        for prefix in ("", "CLAUDE_"):  # Codex sets these variables under Claude Code's names too.
            variables[f"{prefix}PLUGIN_ROOT"] = str(root)
            variables[f"{prefix}PLUGIN_DATA"] = str(self.home / ".codex/plugins/data")
        # A run has the same `displayOrder` number as its hook.
        command_hooks = {hook["displayOrder"]: hook for hook in hooks if hook.get("command")}
        failed = []
        for run in runs:
            hook = command_hooks.get(run["displayOrder"])
            if hook is None or run["status"] not in ("failed", "blocked"):
                continue
            message = " ".join(entry["text"] for entry in run["entries"])
            launch = Launch(["bash", "-c", hook["command"]], variables)
            failed.append(Failed("hook", _event_name(hook), message, launch, has_blocked=run["status"] == "blocked"))
        return failed

    def _failed_servers(self, statuses: list[Json]) -> list[Failed]:
        """Returns the servers that did not connect, each with the way to start it again."""
        unconnected = [status for status in statuses if not status.get("serverInfo")]  # sent on connecting
        if not unconnected:
            return []
        finished = self.manage("mcp", "list", "--json")
        transports = {server["name"]: server["transport"] for server in self.parse(finished.stdout, finished)}
        failed = []
        for status in unconnected:
            transport = transports.get(status["name"], {})
            launch = None
            if "command" in transport:
                folder = Path(transport["cwd"]) if transport["cwd"] else None
                launch = Launch([transport["command"], *transport["args"]], transport["env"] or {}, folder)
            failed.append(Failed("server", status["name"], status.get("toolsError") or "it did not answer", launch))
        return failed


def _of_plugin(items: list[Json], plugin: Plugin) -> list[Json]:
    return [item for item in items if marketplace.plugin_name(item.get("pluginId") or "") == plugin.name]


def _event_name(hook: Json) -> str:
    """Returns the hook's event as hooks.json spells it: `PostToolUse`, where Codex says `postToolUse`."""
    name: str = hook["eventName"]
    return name[0].upper() + name[1:]


COMMAND_HOST = RunningCodex
