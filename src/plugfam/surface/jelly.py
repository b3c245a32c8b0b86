"""A plugin's `jelly` declaration: its settings and its tools."""

from collections import Counter

from plugfam.readers.data import Node
from plugfam.readers.regex import Regex
from plugfam.workspace.package import Package, once

_WILDCARD = Regex(r"-?\*")  # the `-*` of `acme-*.get_widget`
_AFTER_FIRST_SEPARATOR = Regex(r"(?<=[._]).*")  # the `get_widget` of `acme_get_widget`


@once
def declaration(package: Package) -> Node:
    return package.manifest["jelly"]


def settings(package: Package) -> Node:
    return declaration(package)["contributes"]["settings"]


def choices(setting: Node) -> list[Node]:
    """The values that a setting offers, whether it has them as `enum` or as labelled `choices`."""
    plain_values = list(setting["enum"])
    if plain_values:
        return plain_values
    return [choice["value"] for choice in setting["choices"]]


@once
def declared_tools(package: Package) -> list[Node]:
    """Returns the entries of `jelly.tools` that have a permission."""
    return [entry for entry in declaration(package)["tools"] if entry["permission"].text]


def permission_for(full_name: str) -> str:
    """Returns `acme_get_widget` for the tool `acme.get_widget` or `acme-*.get_widget`."""
    without_wildcard = _WILDCARD.sub("", full_name, count=1)
    return without_wildcard.replace(".", "_")


def method_name(entry: Node) -> str:
    """Returns the `get` of an entry of `jelly.tools` whose name is `acme.get`."""
    return entry["name"].text.split(".", maxsplit=1)[-1]


@once
def prefix(package: Package) -> str:
    """What most of the declared permissions start with: `acme_` or `acme.`."""
    counts = Counter(_prefix_of(tool) for tool in declared_tools(package))
    return max(counts, key=lambda candidate: counts[candidate], default="")


def _prefix_of(tool: Node) -> str:
    """Returns the namespace that starts the tool's permission: `my_app_` for `my_app.get` with `my_app_get`."""
    permission = tool["permission"].text
    full_name = str(tool.mapping.get("name"))
    namespace, _, _ = full_name.partition(".")
    namespace = namespace.rstrip("-*")  # `acme-*.get` stands for several servers
    if namespace and permission.startswith(namespace) and permission != namespace:
        separator = permission[len(namespace)]
        return namespace + separator
    # The name does not show the namespace, so take the permission up to its first `_` or `.`.
    return _AFTER_FIRST_SEPARATOR.sub("", permission)
