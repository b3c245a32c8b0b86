"""Adds a new plugin to the files that its repository shares: the marketplaces, the workspace and plugfam.toml."""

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
    """Returns the new content of each shared file that must name the plugin, by path.

    `starters` has what each host's template asks for, such as an `entry` in that host's marketplace.
    """
    files = {}
    for host, starter in starters.items():
        if starter.entry:
            path = _marketplace_file(root, host)
            if path == host.marketplace:
                files[path] = _marketplace_with_entry(root, path, starter.entry, starter.new_marketplace)
            elif path not in files:  # the host that owns that file may have added its entry already
                # This host reads another host's marketplace, so the entry has only the keys that all hosts accept.
                entry = {"name": plugin.name, "source": f"./{plugin.folder}", "description": plugin.description}
                files[path] = _marketplace_with_entry(root, path, entry, {})
        if host.takes_npm_packages:
            manifest = json.loads(starter.files[host.manifest])
            files.update(joining.workspace_files(root, family, plugin.folder, manifest))
    settings = _settings_lines(root, plugin, starters)
    if settings:
        files[config.FILE] = _config_with_table(root, [f"[packages.{plugin.name}]", *settings])
    return files


def _marketplace_file(root: Package, host: hosts.Host) -> str:
    """Returns the host's own marketplace, unless it reads another's today, whose plugins a new file would hide."""
    if root.has(host.marketplace):
        return host.marketplace
    return next(filter(root.has, host.other_marketplaces), host.marketplace)


def _marketplace_with_entry(
    root: Package, path: str, entry: Mapping[str, Any], new_marketplace: Mapping[str, Any]
) -> bytes:
    """Returns the marketplace file with the entry added. Where there is none, it is made from `new_marketplace`."""
    if not root.has(path):
        marketplace = {**new_marketplace, "plugins": [entry]}
        return json.dumps(marketplace, indent=2, ensure_ascii=False).encode() + b"\n"
    name = entry["name"]
    if name in marketplaces.read(root, path).plugin_names:
        raise Refusal(f"{path} lists `{name}` already. Choose another name.")
    edit = root.data(path)["plugins"].append(entry)
    if edit.changes_nothing:  # `append` gives such an edit if `plugins` is no list
        raise Refusal(f"`plugins` in {path} is not a list. `plugfam check` says more.")
    return fix.apply(root.binary(path).raw, [edit])


def _settings_lines(root: Package, plugin: NewPlugin, starters: Starters) -> list[str]:
    """Returns the lines for the plugin's table in plugfam.toml, leaving out what that file already sets for it."""
    future_package = Package(plugin.folder, root.files, root.config)  # to look up the settings that will apply to it
    lines = []
    for host, starter in starters.items():
        if starter.tested and not host.tested_lists(future_package):
            lines.append(f"live.tested.{host.kind} = {json.dumps(starter.tested)}")

    # By default, a plugin in a marketplace is released as a tag of the whole repository. Some hosts, such as Gemini
    # CLI, can install only from a tag that has the plugin at its root.
    is_in_marketplace = any(starter.entry for starter in starters.values())
    titles = [host.title for host, starter in starters.items() if starter.needs_plugin_at_tag_root]
    if is_in_marketplace and titles:
        lines.append(f'release.tree = "package" # for {" and ".join(titles)}, a tag needs the plugin at its root')
        if not future_package.setting("release", "tag").text:  # else the repository's own form of tag stands
            lines.append('release.tag = "{folder}-v{version}"')
    return lines


def _config_with_table(root: Package, lines: list[str]) -> bytes:
    """Returns plugfam.toml with these lines at its end, in the file's own line ends."""
    before = root.binary(config.FILE).raw if root.has(config.FILE) else b""
    line_end = "\r\n" if b"\r\n" in before else "\n"
    table = line_end.join(lines) + line_end
    if before:
        table = line_end + table  # a blank line
    if before and not before.endswith(b"\n"):  # end the file's last line first
        table = line_end + table
    after = before + table.encode()
    try:  # the file may have a table of that name already
        tomllib.loads(after.decode("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise Refusal(f"{lines[0]} cannot be added to {config.FILE}: {error}") from None
    return after
