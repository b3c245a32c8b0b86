"""A new plugin's entries in the family's files: the marketplaces, the workspace and plugfam.toml."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

from plugfam import hosts
from plugfam.check import fix
from plugfam.hosts.starter import NewPlugin, Starter
from plugfam.model import Refusal
from plugfam.packagers.package_json import joining
from plugfam.workspace import config, marketplaces
from plugfam.workspace.package import Package

Starters = Mapping[hosts.Host, Starter]


def family_files(root: Package, family: Sequence[Package], plugin: NewPlugin, starters: Starters) -> dict[str, bytes]:
    """Returns the new bytes of each file, by its path."""
    files = {}
    for host, starter in starters.items():
        if starter.entry:
            path = _marketplace_file(root, host)
            if path == host.marketplace:
                files[path] = _with_entry(root, path, starter.entry, starter.new_marketplace)
            elif path not in files:  # another host's file, which gets the form of entry that all hosts take
                entry = {"name": plugin.name, "source": f"./{plugin.folder}", "description": plugin.description}
                files[path] = _with_entry(root, path, entry, {})
        if host.takes_npm_packages:
            manifest = json.loads(starter.files[host.manifest])
            files.update(joining.workspace_files(root, family, plugin.folder, manifest))
    settings = _settings(root, plugin, starters)
    if settings:
        files[config.FILE] = _with_table(root, [f"[packages.{plugin.name}]", *settings])
    return files


def _marketplace_file(root: Package, host: hosts.Host) -> str:
    """Returns the host's own marketplace, unless it reads another's today, whose plugins a new file would hide."""
    if root.has(host.marketplace):
        return host.marketplace
    return next(filter(root.has, host.other_marketplaces), host.marketplace)


def _with_entry(root: Package, path: str, entry: Mapping[str, Any], new_marketplace: Mapping[str, Any]) -> bytes:
    """Returns the marketplace file with the entry added. Where there is none, it is made from `new_marketplace`."""
    if not root.has(path):
        marketplace = {**new_marketplace, "plugins": [entry]}
        return json.dumps(marketplace, indent=2, ensure_ascii=False).encode() + b"\n"
    name = entry["name"]
    if name in marketplaces.read(root, path).plugin_names:
        raise Refusal(f"{path} lists `{name}` already. Choose another name.")
    edit = root.data(path)["plugins"].append(entry)
    if edit.is_idle:
        raise Refusal(f"`plugins` in {path} is not a list. `plugfam check` says more.")
    return fix.apply(root.binary(path).raw, [edit])


def _settings(root: Package, plugin: NewPlugin, starters: Starters) -> list[str]:
    """Returns the lines of the plugin's table in plugfam.toml. What the family has set for it already stands."""
    future = Package(plugin.folder, root.files, root.config)
    lines = []
    for host, starter in starters.items():
        if starter.tested and not host.tested_lists(future):
            lines.append(f"live.tested.{host.kind} = {json.dumps(starter.tested)}")

    # A listed plugin gets an ordinary tag by default, from which these hosts cannot install it.
    is_listed = any(starter.entry for starter in starters.values())
    titles = [host.title for host, starter in starters.items() if starter.needs_own_tree]
    if is_listed and titles:
        lines.append(f'release.tree = "package" # for {" and ".join(titles)}, a tag needs the plugin at its root')
        if not future.setting("release", "tag").text:
            lines.append('release.tag = "{folder}-v{version}"')
    return lines


def _with_table(root: Package, lines: list[str]) -> bytes:
    """Returns plugfam.toml with these lines at its end, in the file's own line ends."""
    before = root.binary(config.FILE).raw if root.has(config.FILE) else b""
    line_end = "\r\n" if b"\r\n" in before else "\n"
    table = line_end.join(lines) + line_end
    if before:
        table = line_end + table  # a blank line
    if before and not before.endswith(b"\n"):
        table = line_end + table
    after = before + table.encode()
    try:
        tomllib.loads(after.decode("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise Refusal(f"{lines[0]} cannot be added to {config.FILE}: {error}") from None
    return after
