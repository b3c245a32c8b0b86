"""Adds variables to the entries of a plugin's servers, since Codex hands them little of its own environment."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plugfam.hosts.codex.parts import AGENT_PLUGINS_PARTS, PARTS


def add(root: Path, variables: Mapping[str, str]) -> None:
    """Give the variables to each server of the plugin in `root`. What Codex could not read stays as it is."""
    server_files = [root / PARTS.servers.file, root / AGENT_PLUGINS_PARTS.servers.file]
    for name in PARTS.manifests:
        manifest = _read(root / name)
        servers = manifest.get("mcpServers")
        if isinstance(servers, str):
            server_files.append(root / servers)
        elif (root / name).resolve().is_relative_to(root) and _add_to(servers, variables):
            (root / name).write_text(json.dumps(manifest), encoding="utf-8")
    for path in server_files:
        document = _read(path)
        if path.resolve().is_relative_to(root) and _add_to(document, variables):
            path.write_text(json.dumps(document), encoding="utf-8")


def _read(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return document if isinstance(document, dict) else {}


def _add_to(table: object, variables: Mapping[str, str]) -> bool:
    """Whether the table, with or without its `mcpServers` wrapper, has a server that took them."""
    if not isinstance(table, dict):
        return False
    if "mcpServers" in table:
        return _add_to(table["mcpServers"], variables)
    has_changed = False
    for server in table.values():
        if isinstance(server, dict) and "command" in server and isinstance(server.get("env", {}), dict):
            server["env"] = {**server.get("env", {}), **variables}
            has_changed = True
    return has_changed
