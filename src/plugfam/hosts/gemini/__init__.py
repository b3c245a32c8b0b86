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
        if package.has(self.manifest):
            return True
        # Hooks that only this host can start show an extension that has lost its manifest.
        if package.listings or package.has(package.manifest_path) or not package.has(PLUGIN_HOOKS_FILE):
            return False
        return b"${extensionPath}" in package.searchable(PLUGIN_HOOKS_FILE)

    def starter(self, plugin: NewPlugin) -> Starter:
        return super().starter(plugin)._replace(needs_own_tree=True)


HOST = Gemini()
