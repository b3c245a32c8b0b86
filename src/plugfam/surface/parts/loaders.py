"""A `Loader` pairs a plugin with one host that loads it, and with that host's manifest and marketplace entries."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from plugfam.hosts import Host
from plugfam.readers.data import Node
from plugfam.workspace.files import join
from plugfam.workspace.marketplaces import entries_of
from plugfam.workspace.package import Package, once

if TYPE_CHECKING:
    from plugfam.hosts.part_rules import PartRules


class Loader:
    """A plugin as one host sees it: the host, its rules, and the manifest and entries that it reads."""

    def __init__(self, package: Package, host: Host, rules: PartRules) -> None:
        self.package = package
        self.host = host
        self.rules = rules

    @cached_property
    def manifest_path(self) -> str:
        """The path of the manifest that this host reads or, if the plugin has none, would prefer."""
        present = [path for path in self.rules.manifests if self.package.has(path)]
        return (present or self.rules.manifests)[0]

    @cached_property
    def manifest(self) -> Node:
        """A false node where the plugin has none for this host."""
        return self.package.data_if_any(self.manifest_path)

    @cached_property
    def entries(self) -> list[Node]:
        """The plugin's entries in the marketplace that this host reads."""
        return [entry.node for entry in entries_of(self.package) if entry.marketplace.host.kind == self.host.kind]

    def path_in(self, value: Node) -> str | None:
        """Returns the path in a manifest's value: `skills` for "./skills/". None if the host skips the value."""
        if not value.text:
            return None
        if self.rules.paths_need_dot and not value.text.startswith("./"):
            return None
        if value.text.startswith("/") or ".." in value.text.split("/"):  # a host reads nothing outside the plugin
            return None
        path = value.text
        for written, meant in self.rules.hook_start.other_replaced.items():  # such as `${/}`
            path = path.replace(written, meant)
        return join(".", path)


@once
def loaders(package: Package) -> list[Loader]:
    """Returns a `Loader` for each of the package's hosts that loads skills, hooks and the like from its folders."""
    found = []
    for host in package.hosts:
        rules = host.part_rules(package)
        if rules:
            found.append(Loader(package, host, rules))
    return found


def one_or_many(value: Node) -> list[Node]:
    """The items of a list, or else the value itself."""
    if isinstance(value.value, list):
        return list(value)
    return [value] if value else []
