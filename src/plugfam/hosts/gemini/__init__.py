"""Gemini CLI. It calls a plugin an extension, and installs it from the root of a Git tree."""

from __future__ import annotations

from typing import TYPE_CHECKING

from plugfam.hosts import PLUGIN_HOOKS_FILE
from plugfam.hosts.folder_host import CommandLineHost
from plugfam.hosts.gemini.hook_facts import HOOK_FACTS

if TYPE_CHECKING:
    from plugfam.hosts.starter import NewPlugin, Starter
    from plugfam.workspace.package import Package


class Gemini(CommandLineHost):
    kind = "gemini"
    title = "Gemini CLI"
    npm_package = "@google/gemini-cli"
    manifest = "gemini-extension.json"
    hook_facts = HOOK_FACTS

    def is_plugin(self, package: Package, *, is_used: bool) -> bool:
        """Whether the package is an extension, even one that has lost its gemini-extension.json."""
        if package.has(self.manifest):
            return True
        # A marketplace's entry or another manifest shows that the folder is something else.
        if package.listings or package.has(package.manifest_path):
            return False
        # Its hooks still give it away, since no other host knows this variable.
        return package.has(PLUGIN_HOOKS_FILE) and b"${extensionPath}" in package.searchable(PLUGIN_HOOKS_FILE)

    def starter(self, plugin: NewPlugin) -> Starter:
        return super().starter(plugin).copy_with(needs_plugin_at_tag_root=True)


HOST = Gemini()
