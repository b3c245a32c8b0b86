"""Claude Code. A plugin is a folder that a marketplace lists. Its manifest is optional."""

from __future__ import annotations

from typing import TYPE_CHECKING

from plugfam.hosts.claude_code.hook_facts import HOOK_FACTS
from plugfam.hosts.folder_host import CommandLineHost

if TYPE_CHECKING:
    from plugfam.hosts.starter import NewPlugin, Starter


class ClaudeCode(CommandLineHost):
    kind = "claude-code"
    title = "Claude Code"
    npm_package = "@anthropic-ai/claude-code"
    manifest = ".claude-plugin/plugin.json"
    marketplace = ".claude-plugin/marketplace.json"
    hook_facts = HOOK_FACTS
    updates_by_version = True

    def starter(self, plugin: NewPlugin) -> Starter:
        entry = {"name": plugin.name, "source": f"./{plugin.folder}", "description": plugin.description}
        marketplace = {
            "name": plugin.marketplace,
            "description": f"The plugins of {plugin.owner}.",
            "owner": {"name": plugin.owner},
        }
        return super().starter(plugin).copy_with(entry=entry, new_marketplace=marketplace)


HOST = ClaudeCode()
