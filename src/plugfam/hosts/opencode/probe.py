"""Loads one plugin in a running OpenCode, and records what the host shows in a `Visit`, for rules to judge later."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from plugfam.hosts.opencode import tool_list, trials
from plugfam.hosts.opencode.log import logged_field
from plugfam.hosts.opencode.project import ApiError, Project, RpcError
from plugfam.hosts.opencode.running import RunningOpenCode
from plugfam.live.errors import one_line
from plugfam.live.runner import BuiltPlugin
from plugfam.live.visit import RpcFailure
from plugfam.model import Unreadable
from plugfam.readers.regex import Regex
from plugfam.surface import access, jelly, scripting
from plugfam.surface.access.blocks import default_blocks
from plugfam.surface.access.permissions import RULE_FIELDS, PermissionRule
from plugfam.workspace.package import Package

_SAFE_IN_A_PATH = Regex(r"\w[\w.:-]*")  # list_issues or mcp:search, but not ../session
# Where the host installs a plugin: file://~/.cache/opencode/npm/1a2b/node_modules/
_INSTALL_FOLDER = Regex(r"(file://)?~[/\\]+\.cache[^\s'\"]*?node_modules[/\\]+")


class Probe:
    """Fills in one plugin's visit. Its methods raise HostError where the host hangs or dies."""

    def __init__(self, host: RunningOpenCode, plugin: BuiltPlugin) -> None:
        self._host = host
        self._package = plugin.package
        self._tree = plugin.tree
        self._visit = plugin.visit
        self._options = plugin.package.setting("live", "options").mapping
        self._project = host.project(plugin.tree, self._options or None, files=tool_list.project_files(host.generation))

    def run(self) -> None:
        """Loads the plugin, and records all that this version of OpenCode can show of it."""
        is_active = self._load()
        if is_active:
            self._note_tools()
        if is_active and self._host.generation > 1:  # OpenCode 1 has no RPCs, and is asked nothing more.
            self._note_skills_and_commands()
            # A file of the package that cannot be parsed is reported later, by the rule that needs it.
            with suppress(Unreadable):
                self._use_id_from_package()
            self._note_rpcs()
            with suppress(Unreadable):
                self._note_rules_at_each_access_value()
        self._project.close()

    def _load(self) -> bool:
        """Waits for the plugin to load, and returns whether it is active. If not, records why in the visit."""
        state = self._project.plugin_state()
        self._visit.id = self._visit.id or state.id or ""  # A second load keeps the id from the first.
        if state.status == "active":
            return True
        cause = one_line(self._without_scratch_paths(state.error or ""))
        # The host may report a missing entry file as an error, but for a user that too means "no plugin found".
        has_no_entry = "Plugin entrypoint not found" in cause or f"Cannot find module '{self._package.name}'" in cause
        self._visit.stop_reason = "not-discovered" if state.status == "missing" or has_no_entry else "not-activated"
        self._visit.cause = cause
        return False

    def _note_tools(self) -> None:
        """Records the tools that the host has because of the plugin."""
        with suppress(RpcError, ApiError):  # Some versions of OpenCode cannot list their tools.
            built_in = _tools_without_plugin(self._host)
            defined_by_package = self._package.surface.tools
            names = tool_list.names(self._project, self._host.generation)
            # A plugin may replace a built-in tool, so such a name counts if the package defines it too.
            self._visit.loaded_names["tool"] = [
                name for name in names if name in defined_by_package or name not in built_in
            ]

    def _note_skills_and_commands(self) -> None:
        names = []
        for skill in self._project.get("/api/skill")["data"]:
            if not str(skill.get("path")).startswith("/builtin/"):
                # A skill's id and its name may differ, and either may be what the package calls it.
                names += [str(skill[key]) for key in ("id", "name") if key in skill]
        self._visit.loaded_names["skill"] = names
        self._visit.loaded_names["command"] = [command["name"] for command in self._project.get("/api/command")["data"]]

    def _use_id_from_package(self) -> None:
        """Replaces the host's id for the plugin with the id in the package, under which its docs call the RPCs."""
        stated_id = scripting.plugin_id(self._package)
        if stated_id:
            self._visit.id = stated_id.value

    def _note_rpcs(self) -> None:
        """Records the answers of `status` and `describe`, then tries calls that the plugin should refuse.

        `describe` lists the methods that scripts can call. Only those that change nothing are tried.
        """
        visit = self._visit
        visit.status = self._call(visit.id, "status")
        visit.methods = _methods_by_name(self._call(visit.tools_rpc_id, "describe"))
        if visit.methods is None:
            no_list = RpcFailure("no method list", "it needs `methods`, each with a `name`")
            visit.rpc_failures.setdefault("describe", no_list)  # If the call itself failed, that cause stays.
            return
        read_only_methods = {}
        for name, method in visit.methods.items():
            # The name goes into a URL, where `../session` would reach another route of the host.
            is_safe_to_call = _is_read_only(self._package, name, method) and _SAFE_IN_A_PATH.fullmatch(name)
            if is_safe_to_call:
                read_only_methods[name] = method
        visit.envelope_trials += trials.try_envelopes(self._project, visit.tools_rpc_id, read_only_methods)
        visit.permission_trials += trials.try_permissions(self._project, visit.tools_rpc_id, read_only_methods)

    def _call(self, rpc_id: str, method: str) -> Any:
        """Returns the method's answer to an empty input. If the call fails, records why and returns None."""
        log_length = len(self._host.server.log())
        try:
            answer = self._project.rpc(rpc_id, method)
        except RpcError as error:
            new_log = self._host.server.log()[log_length:]
            thrown = logged_field(new_log, "defect", where={"rpc": rpc_id})  # The answer hides what a handler threw.
            message = one_line(self._without_scratch_paths(thrown or error.message))
            self._visit.rpc_failures[method] = RpcFailure(error.type, message)
            return None
        return json.loads(self._without_scratch_paths(json.dumps(answer)))

    def _note_rules_at_each_access_value(self) -> None:
        """Records the permission rules that the plugin adds at each value of its `access` option, such as "read-only".

        A plugin reads its options when it loads, so each further value needs a new project.
        """
        values = _access_values(self._package)
        if not values:
            return
        current_value = self._options.get("access", access.default(self._package))
        self._visit.added_rules[current_value] = self._added_rules()
        for value in values:
            if value in self._visit.added_rules:
                continue
            self._project.close()
            self._project = self._host.project(self._tree, {**self._options, "access": value})
            if not self._load():
                self._visit.cause += f' (with `access` at "{value}")'
                return
            self._visit.added_rules[value] = self._added_rules()

    def _added_rules(self) -> list[PermissionRule]:
        """Returns the permission rules that the plugin has added to OpenCode's default agent."""
        # The rules are counted, since a plugin may add a second copy of a rule that the host has already.
        hosts_own = Counter(_rules_without_plugin(self._host))
        added = []
        for rule in _rules_of_default_agent(self._project):
            if hosts_own[rule]:
                hosts_own[rule] -= 1
            else:
                added.append(rule)
        return added

    def _without_scratch_paths(self, text: str) -> str:
        """Returns `text` with fixed names in place of the temporary folders, which differ in every run."""
        names = {str(self._project.path): "<project>", str(self._host.home): "~", str(self._project.spec): "<release>"}
        for path, name in names.items():
            as_in_json = json.dumps(path).strip('"')  # JSON doubles the backslashes of a Windows path
            text = text.replace(path, name).replace(as_in_json, name)
        return _INSTALL_FOLDER.sub("", text)


def _methods_by_name(described: object) -> dict[str, dict[str, Any]] | None:
    """Returns the methods that `describe` gave, or None if that is not a list of methods with names."""
    if not isinstance(described, dict) or not isinstance(described.get("methods"), list):
        return None
    methods = {}
    for method in described["methods"]:
        if not isinstance(method, dict) or not isinstance(method.get("name"), str):
            return None
        methods[method["name"]] = method
    return methods


def _is_read_only(package: Package, name: str, described: Mapping[str, Any]) -> bool:
    """Whether the method is known to change nothing: some source says so, and no source says otherwise.

    The sources are the method's entry in `describe`, and the `capabilities` and `jelly` sections of package.json.
    """
    capabilities = package.manifest["capabilities"]["methods"]
    capability = capabilities[name] or capabilities[f"mcp:{name}"]
    read_only_flags = {jelly.method_name(tool): tool["readOnly"].value for tool in package.manifest["jelly"]["tools"]}
    # A class is "read", "write" or "destructive", and a flag is True or False. None means that the source is silent.
    answers = [described.get("class"), capability["class"].value, read_only_flags.get(name)]
    given = [answer for answer in answers if answer is not None]
    return bool(given) and all(answer == "read" or answer is True for answer in given)


def _access_values(package: Package) -> list[str]:
    """Returns the values of the plugin's `access` option, the default first. Empty if it has no such option."""
    values = [block.access for block in default_blocks(package)]  # those for which the docs print permission rules
    # The standard values are "all", "ask-changes" and "read-only". Search only for the one that is no everyday phrase.
    docs_name_standard_values = any(doc.source.has(b"ask-changes") for doc in package.docs)
    if access.setting(package) or docs_name_standard_values:
        values += access.EFFECTS.keys()
    if not values:
        return []
    return [access.default(package), *values]


@lru_cache(maxsize=1)
def _tools_without_plugin(host: RunningOpenCode) -> list[str]:
    project = host.project(plugin=None, files=tool_list.project_files(host.generation))
    return tool_list.names(project, host.generation)


@lru_cache(maxsize=1)
def _rules_without_plugin(host: RunningOpenCode) -> list[PermissionRule]:
    project = host.project(plugin=None)
    project.plugin_state()  # Waits for the built-in plugins.
    return _rules_of_default_agent(project)


def _rules_of_default_agent(project: Project) -> list[PermissionRule]:
    """Returns the permission rules of OpenCode's default agent, which is called "build"."""
    rules = []
    for agent in project.get("/api/agent")["data"]:
        if agent["id"] != "build":
            continue
        for rule in agent["permissions"]:
            parts = [rule.get(name, "") for name in RULE_FIELDS]
            rules.append(PermissionRule(*parts))
    return rules
