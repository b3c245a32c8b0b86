"""The bases of the hosts whose plugin is a folder of skills, commands, hooks and servers.

A subclass is a Python package. It states each kind of fact in a module of its own, which is imported on first use:

    parts.py      PARTS, and for a `CommandLineHost` also MATCHERS
    manifests.py  MANIFEST_RULES
    running.py    COMMAND_HOST, and beside it templates/, for a `CommandLineHost`
"""

from __future__ import annotations

import posixpath
from importlib import import_module
from typing import TYPE_CHECKING, Any

from plugfam.hosts import Host

if TYPE_CHECKING:
    from plugfam.hosts.manifest_rules import ManifestRules
    from plugfam.hosts.part_rules import MatcherRules, PartRules
    from plugfam.hosts.starter import NewPlugin, Starter
    from plugfam.live.command_runner import CommandRunner
    from plugfam.workspace.package import Package


class FolderHost(Host):
    shares_folder = True
    packager = None  # a plugin may be an npm package too

    def part_rules(self, package: Package) -> PartRules:
        rules: PartRules = self._module("parts").PARTS
        return rules

    def manifest_rules(self) -> ManifestRules:
        rules: ManifestRules = self._module("manifests").MANIFEST_RULES
        return rules

    def _module(self, name: str) -> Any:
        """Imports a module of the subclass's own package."""
        return import_module(f"{type(self).__module__}.{name}")


class CommandLineHost(FolderHost):
    """One that plugfam can run."""

    def matcher_rules(self) -> MatcherRules:
        rules: MatcherRules = self._module("parts").MATCHERS
        return rules

    def runner(self) -> CommandRunner:
        from plugfam.live.command_runner import CommandRunner

        return CommandRunner(self._module("running").COMMAND_HOST)

    def starter(self, plugin: NewPlugin) -> Starter:
        """Returns the manifest and the install steps. A subclass adds what else its plugins need."""
        from plugfam.hosts.starter import Starter

        own_package = type(self).__module__  # such as plugfam.hosts.codex, whose templates/ folder is rendered
        return Starter(
            files={self.manifest: plugin.render(own_package, posixpath.basename(self.manifest))},
            install=plugin.render(own_package, "install.md"),
            takes_skill=True,
            tested=[self.runner().host_class.default_version],
        )
