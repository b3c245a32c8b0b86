#!/usr/bin/env python3
"""Add commit-nudge to a project, keeping the settings that it has."""

from __future__ import annotations

import argparse
import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parent
TEMPLATES = PACKAGE / "templates"
SCRIPT = ".hooks/commit-nudge.py"
AGENTS = {
    "claude": ".claude/settings.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
    "opencode": ".opencode/plugins/commit-nudge.ts",
}
BOM = "\ufeff"
# "command": "python3 -IS .hooks/commit-nudge.py"
OUR_COMMAND = re.compile(rf'"command"\s*:\s*("(?:[^"\\]|\\.)*{re.escape(SCRIPT)}(?:[^"\\]|\\.)*")')
# What version 0.1.0 registered. An update renews it, and leaves a command that the user has changed.
OLD_COMMAND = f'"python3 -IS {SCRIPT}; exit 0"'


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"{key!r} is set twice")
        members[key] = value
    return members


def merge(theirs: Any, ours: Any, key: str = "the top level") -> Any:
    """Objects merge, lists grow, and any other value of theirs stands."""
    if isinstance(ours, (dict, list)) and type(theirs) is not type(ours):
        raise ValueError(f"{key} is not {'an object' if isinstance(ours, dict) else 'a list'}")
    if isinstance(ours, dict):
        return theirs | {key: merge(theirs[key], value, key) if key in theirs else value for key, value in ours.items()}
    return theirs + ours if isinstance(ours, list) else theirs


def registered(text: str, template: str) -> str:
    """The settings with our hook in them, in their own indentation and line ends."""
    if OUR_COMMAND.search(text):  # Perhaps by hand, or with changes.
        [command] = OUR_COMMAND.findall(template)
        return text.replace(OLD_COMMAND, command)
    settings = json.loads(text.removeprefix(BOM).rstrip() or "{}", object_pairs_hook=without_repeats)
    indent = re.search(r"^[ \t]+", text, re.MULTILINE)
    merged = json.dumps(merge(settings, json.loads(template)), indent=indent[0] if indent else 2, ensure_ascii=False)
    return BOM * text.startswith(BOM) + f"{merged}\n".replace("\n", "\r\n" if "\r\n" in text else "\n")


def files(project: Path, agent: str) -> dict[str, bytes]:
    name = AGENTS[agent]
    if agent == "opencode":
        return {name: (PACKAGE / "src/commit-nudge.ts").read_bytes()}
    template = (TEMPLATES / name).read_text(encoding="utf-8")
    try:
        settings = registered(read(project / name).decode(), template).encode()
    except ValueError as error:
        sys.exit(
            f"commit-nudge: nothing was changed, as {name} cannot be rewritten without loss: {error}.\n"
            f"Fix it, or keep it as it is (comments too) and add this by hand. Then run again.\n\n{template}"
        )
    return {SCRIPT: (TEMPLATES / SCRIPT).read_bytes(), name: settings}


def read(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def write(path: Path, content: bytes) -> None:
    """Whole or not at all, through a symlink, and with the file's own permissions."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.commit-nudge")
    draft.touch()
    if path.exists():
        shutil.copymode(path, draft)
    draft.write_bytes(content)
    draft.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(prog="commit-nudge", description=__doc__)
    choices = ", ".join(AGENTS)
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=f"{choices}; default: each with a folder there")
    parser.add_argument("--project", type=Path, default=Path(), metavar="DIR", help="default: the current folder")
    options = parser.parse_args()
    project = options.project
    agents = options.agents or [agent for agent in AGENTS if (project / f".{agent}").is_dir()]
    if not project.is_dir():
        parser.error(f"{project} is not a folder")
    if not agents or not set(agents) <= set(AGENTS):
        parser.error(f"name one or more of {choices}")
    planned = {name: content for agent in agents for name, content in files(project, agent).items()}
    for name, content in planned.items():
        changed = read(project / name) != content
        if changed:
            write(project / name, content)
        print(f"{'wrote' if changed else 'kept '} {name}")


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"commit-nudge: {error}")
