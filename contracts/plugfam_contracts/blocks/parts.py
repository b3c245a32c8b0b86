"""Renders the content of each kind of generated block in the docs, such as the table of options or of tools."""

import json
import posixpath
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from plugfam import versions
from plugfam.readers.markdown import Markdown
from plugfam.rules import Package, Record, listed
from plugfam.surface import access, hosts, jelly, tool_drift
from plugfam.surface.access.permissions import PermissionRule
from plugfam.surface.access.tools import classed_tools
from plugfam.surface.model import ItemT, Part, ToolItem
from plugfam.surface.options.declarations import declared
from plugfam.surface.options.model import is_known
from plugfam.surface.plugin_list import listed_plugins
from plugfam_contracts.blocks import markup


class CannotRender(Exception):
    """The message says why, as a clause in lower case."""


class Table(Record):
    """Its cells are Markdown already. The first of each row names the row."""

    titles: list[str]
    rows: list[list[str]]


def _options(package: Package, _page: Markdown) -> Table:
    """Returns the table of options. Raises if an option has two different defaults, since either may be right."""
    rows = []
    for option in _require_complete(package.surface.options, "options"):
        defaults = [default.value for default in declared(package)[option.name].defaults if is_known(default.value)]
        if any(default != defaults[0] for default in defaults):
            raise CannotRender(f"`{option.name}` has different defaults")
        default = "" if option.default is ... else _json_code(option.default)  # `...` means none is known
        values = ", ".join(_json_code(choice) for choice in option.choices) or markup.text(option.type)
        rows.append([markup.code(option.name), values, default])
    return Table(["Option", "Values", "Default"], rows)


def _tools(package: Package, _page: Markdown) -> Table:
    tools = _undisputed_tools(package)
    return Table(["Tool", "Class"], [[markup.code(tool.name), tool.tool_class or ""] for tool in tools])


def _codes(package: Package, _page: Markdown) -> Table:
    codes = _require_complete(package.surface.codes, "codes")
    return Table(["Code", "Text"], [[markup.code(code.name), markup.text(code.text)] for code in codes])


def _plugins(package: Package, page: Markdown) -> Table:
    rows = []
    for plugin in listed_plugins(package):
        target = plugin.readme.source.path if plugin.readme else plugin.path
        address = quote(posixpath.relpath(target, posixpath.dirname(page.source.path) or "."))
        link = f"[{markup.text(plugin.folder.name)}]({address})"
        rows.append([link, markup.text(plugin.manifest["description"].text)])
    return Table(["Plugin", "Does"], rows)


def _hosts(package: Package, _page: Markdown) -> str:
    """Returns the sentence "OpenCode `>=2.2.0 <2.3.0`, tested on 2.2.4.", or raises if those versions are in doubt."""
    for declarations in (hosts.tested_lists(package), hosts.ranges(package)):
        if any(other.node.value != declarations[0].node.value for other in declarations):
            raise CannotRender("the source and the manifest state different hosts")
    tested = hosts.tested(package)
    host_range = " ".join(hosts.declared_range(package).split())
    if not tested or not all(versions.is_release(version) for version in tested) or not hosts.bounds(host_range):
        raise CannotRender("the tested hosts or the host range are missing or malformed")
    return f"OpenCode `{host_range}`, tested on {listed(sorted(set(tested), key=versions.numbers))}."


def default_rules(package: Package) -> list[PermissionRule]:
    """Returns the permission rules that match the default of the plugin's `access` setting.

    A rule for all tools, such as `acme_*`, comes first. Then each tool gets a rule, those that only read first.
    """
    if not access.setting(package) or not jelly.prefix(package):
        raise CannotRender("the manifest declares no `access` setting, or no prefix of its tools")
    tools = _undisputed_tools(package)
    if len(classed_tools(package)) < len(tools):
        raise CannotRender("a tool has no class")  # so it is not known whether that tool reads or writes
    level = access.default(package)
    rules = [PermissionRule(f"{jelly.prefix(package)}*", "*", access.EFFECTS[level])]
    for tool in sorted(classed_tools(package), key=lambda tool: not tool.is_read):
        rules.append(PermissionRule(tool.action, "*", tool.effect_at(level)))
    return rules


def _rules(package: Package, _page: Markdown) -> str:
    lines = [f"  {json.dumps(rule.as_dict())}" for rule in default_rules(package)]
    return "```json\n[\n" + ",\n".join(lines) + "\n]\n```"


def _undisputed_tools(package: Package) -> Part[ToolItem]:
    tools = _require_complete(package.surface.tools, "tools")
    if tool_drift.disputed(package):
        raise CannotRender("the source and the manifest disagree on the tools")
    return tools


def _require_complete(part: Part[ItemT], what: str) -> Part[ItemT]:
    """Returns the plugin's options, tools or codes unchanged, or raises if there are none or some could not be read.

    A table made from an incomplete list would drop the rows of the unread items.
    """
    if part.gaps:
        raise CannotRender(part.gaps[0].why)  # a gap is a place that could not be read. One reason is enough.
    if not part:
        raise CannotRender(f"no {what} were found")
    return part


def _json_code(value: Any) -> str:
    return markup.code(json.dumps(value, ensure_ascii=False, default=str))


RENDERERS: dict[str, Callable[[Package, Markdown], Table | str]] = {
    "options": _options,
    "tools": _tools,
    "codes": _codes,
    "hosts": _hosts,
    "rules": _rules,
    "plugins": _plugins,
}
