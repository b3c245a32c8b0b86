"""Adds variables to the entries of a plugin's servers, since Codex hands them little of its own environment."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plugfam.hosts.codex.parts import AGENT_PLUGINS_PARTS, PARTS


def add(root: Path, variables: Mapping[str, str]) -> None:
    """Rewrites the plugin's files in `root`, so that the `env` of each MCP server has the variables."""
    server_files = [root / PARTS.servers.file, root / AGENT_PLUGINS_PARTS.servers.file]  # .mcp.json and mcp.json
    for name in PARTS.manifests:
        manifest = _read(root / name)
        servers = manifest.get("mcpServers")  # either the path of a file of servers, or the servers themselves
        if isinstance(servers, str):
            server_files.append(root / servers)
        elif _is_inside(root / name, root) and _add_to(servers, variables):
            (root / name).write_text(json.dumps(manifest), encoding="utf-8")
    for path in server_files:
        document = _read(path)
        if _is_inside(path, root) and _add_to(document, variables):
            path.write_text(json.dumps(document), encoding="utf-8")


def _is_inside(path: Path, root: Path) -> bool:
    """Whether the file is really in `root`. A link or a `..` may lead to a user's file, which must not be written."""
    return path.resolve().is_relative_to(root)


def _read(path: Path) -> dict[str, Any]:
    """Returns the file's JSON object. A missing or broken file gives `{}`, and is left for Codex to complain of."""
    try:
        document = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return document if isinstance(document, dict) else {}


def _add_to(table: object, variables: Mapping[str, str]) -> bool:
    """Adds the variables to each server's `env`, and returns whether any server was changed.

    `table` is `{"NAME": SERVER}` or `{"mcpServers": {"NAME": SERVER}}`. Only a server with a `command` takes variables.
    """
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
