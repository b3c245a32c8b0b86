"""Agent Zero. A plugin is a folder with a plugin.yaml, and it ships as its files stand in Git."""

from __future__ import annotations

from typing import TYPE_CHECKING

from plugfam.hosts import Host, SkillRules
from plugfam.readers.regex import Regex
from plugfam.workspace.files import join

if TYPE_CHECKING:
    from plugfam.hosts.starter import NewPlugin, Starter
    from plugfam.model import Fact
    from plugfam.readers.data import Node
    from plugfam.surface.tools.statements import Reading
    from plugfam.workspace.package import Package

# Hermes and Helm name their manifest plugin.yaml too: `provides_tools:`, `platformCommand:`
_KEY_OF_ANOTHER_HOST = Regex(rb"(?m)^(?:provides_tools|provides_hooks|requires_env|platformCommand):")
_OWN_KEY = Regex(rb"(?m)^(?:title|settings_sections|per_project_config|per_agent_config|always_enabled):")  # `title:`


class AgentZero(Host):
    kind = "agent-zero"
    title = "Agent Zero"
    manifest = "plugin.yaml"
    plugin_folders = ("usr/plugins",)
    skill_rules = SkillRules(
        name_keys=("name", "skill"),
        description_keys=("description", "when_to_use", "summary"),
        needs_valid_yaml=True,
        allows_leading_blank_lines=True,
        ignores_top_skill=True,
    )
    defaults_file = "default_config.yaml"
    built_in_tools = ("call_subordinate", "code_execution_tool", "notify_user", "response", "scheduler", "skills_tool")
    archive = "zip"  # what its installer takes

    def is_plugin(self, package: Package, *, is_used: bool) -> bool:
        if not package.has(self.manifest):
            return False
        written = package.searchable(self.manifest)
        return bool(_OWN_KEY.search(written)) or not _KEY_OF_ANOTHER_HOST.search(written)

    def option_bindings(self, package: Package) -> list[Fact[str]]:
        from plugfam.hosts.agent_zero import options

        return options.bindings(package)

    def option_labels(self, package: Package) -> dict[str, str]:
        from plugfam.hosts.agent_zero import options

        return options.labels(package)

    def option_fallbacks(self, package: Package) -> list[tuple[str, Node]]:
        from plugfam.hosts.agent_zero.fallbacks import fallbacks
        from plugfam.surface import python

        found: list[tuple[str, Node]] = []
        for script in python.matching(package, rb"\.get\("):  # a file without `.get(` is not parsed
            found += fallbacks(script, package.name)
        return found

    def tools(self, package: Package) -> Reading:
        from plugfam.hosts.agent_zero.tools import read_tools

        return read_tools(package)

    def tool_prompts(self, package: Package) -> list[str]:
        folders = ["prompts"]
        for profile in package.files.names(join(package.path, "agents")):
            if package.has_folder(f"agents/{profile}/tools"):  # any other profile only rewords others' tools
                folders.append(f"agents/{profile}/prompts")
        prompts = []
        for folder in folders:
            prompts += [path for path in package.paths(folder) if path.startswith(f"{folder}/agent.system.tool.")]
        return [path for path in prompts if path.endswith(".md")]

    def option_readers(self, package: Package) -> list[str]:
        from plugfam.hosts.agent_zero import options

        return options.readers(package)

    def starter(self, plugin: NewPlugin) -> Starter:
        from plugfam.hosts.agent_zero.starter import starter

        return starter(plugin)


HOST = AgentZero()
