"""Finds out about a plugin's RPCs without running it: its id, its rpc.json, and which plugin serves an id."""

from collections.abc import Iterator
from contextlib import suppress

from plugfam.model import Fact, Unreadable
from plugfam.readers import schema
from plugfam.readers.data import Node
from plugfam.readers.regex import Regex
from plugfam.workspace.package import Package, once, once_a_family

GUIDE = "docs/scripting.md"
RECORD = "rpc.json"

_PLACEHOLDER = Regex(r"…|\.\.\.|<[^<>]*>|\$[\w{(]|\{\w+\}")  # …, ..., <id>, $ID, ${ID}, $(cat id), {id}
_MAX_PARTS_AFTER_ID = 3  # `acme.kit.tools` has one part after the plugin's id


def is_placeholder(text: str) -> bool:
    """Whether the text has a part that the reader is meant to fill in."""
    return bool(_PLACEHOLDER.search(text))


@once
def plugin_id(package: Package) -> Fact[str] | None:
    """Returns the plugin's id, such as `acme.kit`, even where the source states only `acme.kit.tools`."""
    for node in _places_of_id(package):
        if node.text:
            return Fact(node.text.removesuffix(".tools"), node.span)
    return None


def _places_of_id(package: Package) -> Iterator[Node]:
    """Yields each place that may state the plugin's id, the most trusted first.

    The caller stops at the first id, so the source is parsed only if config and manifest have none.
    """
    record = recorded(package)  # Read first, so that a broken rpc.json raises even if the id is found earlier.
    yield package.setting("scripting", "id")
    yield package.manifest["capabilities"]["plugin"]["id"]
    for names in ("PLUGIN_ID", "RPC_ID|TOOLS_RPC_ID"):
        for constant in package.program.constants(names):
            yield constant.node
    yield record["id"]


@once
def owner(package: Package, rpc_id: str) -> Package | None:
    """Returns the plugin of the family that serves an RPC id: the plugin `acme.kit` for `acme.kit.tools`."""
    own_id = plugin_id(package)  # The package itself is tried first, which spares reading all the other plugins.
    if rpc_id == package.name:
        return package
    if own_id and f"{rpc_id}.".startswith(f"{own_id.value}."):  # `acme.kit` or `acme.kit.tools`, not `acme.kitten`
        return package
    if is_placeholder(rpc_id):  # such as `<id>.tools`
        return None
    plugins = _plugins_by_id(package)
    for parts_to_drop in range(_MAX_PARTS_AFTER_ID + 1):  # `acme.kit.tools`, then `acme.kit`, then `acme`
        stem, *_ = rpc_id.rsplit(".", parts_to_drop)
        if stem in plugins:
            return plugins[stem]
    return None


def exact_owner(package: Package, rpc_id: str, *, suffix: str = "") -> Package | None:
    """Returns the plugin of the family whose id plus `suffix` is exactly this RPC id.

    With the suffix ".tools", that finds whose tools RPC it is. With none, it finds whose status RPC it is.
    """
    plugin = owner(package, rpc_id)
    its_id = plugin_id(plugin) if plugin else None
    if its_id and rpc_id == its_id.value + suffix:
        return plugin
    return None


@once
def recorded(package: Package) -> Node:
    """Returns the rpc.json that `plugfam live --record` wrote, or a false node. A malformed one raises Unreadable."""
    record = package.data_if_any(RECORD)
    if record:
        for violation in schema.shipped("rpc").violations(record):
            raise Unreadable(violation.span, violation.message, "Write the file anew with `plugfam live --record`.")
    return record


@once_a_family
def _plugins_by_id(package: Package) -> dict[str, Package]:
    """Returns the repository's plugins that serve RPCs, each under both its id and its package name."""
    plugins = {}
    for plugin in package.family:
        if not plugin.host.serves_rpcs:
            continue
        plugins[plugin.name] = plugin
        with suppress(Unreadable):  # That plugin's own check reports it.
            its_id = plugin_id(plugin)
            if its_id:
                plugins[its_id.value] = plugin
        if plugin is not package:
            plugin.forget()  # Else the parsed source of the whole family would stay in memory.
    return plugins
