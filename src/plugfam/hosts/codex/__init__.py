"""Codex. A plugin is a folder that a marketplace lists."""

from __future__ import annotations

from typing import TYPE_CHECKING

from plugfam.hosts.codex.hook_facts import HOOK_FACTS
from plugfam.hosts.folder_host import CommandLineHost

if TYPE_CHECKING:
    from plugfam.hosts.part_rules import PartRules
    from plugfam.hosts.starter import NewPlugin, Starter
    from plugfam.workspace.package import Package

BORROWED_MANIFESTS = (".claude-plugin/plugin.json", ".cursor-plugin/plugin.json")  # read where its own is missing


class Codex(CommandLineHost):
    kind = "codex"
    title = "Codex"
    npm_package = "@openai/codex"
    manifest = ".codex-plugin/plugin.json"
    marketplace = ".agents/plugins/marketplace.json"
    other_marketplaces = (".claude-plugin/marketplace.json", ".cursor-plugin/marketplace.json")
    hook_facts = HOOK_FACTS

    def part_rules(self, package: Package) -> PartRules:
        """Returns where Codex looks for the plugin's skills, hooks and servers."""
        from plugfam.hosts.codex import parts

        # Codex reads a second layout too, "Agent Plugins". A plugin picks it by the `$schema` of its plugin.json.
        schema = package.data_if_any("plugin.json")["$schema"].text
        if schema.startswith(parts.AGENT_PLUGINS_SCHEMA):
            return parts.AGENT_PLUGINS_PARTS
        return parts.PARTS

    def starter(self, plugin: NewPlugin) -> Starter:
        entry = {"name": plugin.name, "source": {"source": "local", "path": f"./{plugin.folder}"}}
        return super().starter(plugin).copy_with(entry=entry, new_marketplace={"name": plugin.marketplace})


HOST = Codex()
