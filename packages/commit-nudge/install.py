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


def refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, and raise if a key is set twice: writing it back would drop one of the values."""
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"{key!r} is set twice")
        members[key] = value
    return members


def merge(theirs: Any, ours: Any, key: str = "the top level") -> Any:
    """Return the user's settings with ours added. Objects merge, lists grow, and any other value of theirs stays."""
    if isinstance(ours, list):
        if not isinstance(theirs, list):
            raise ValueError(f"{key} is not a list")
        return theirs + ours
    if not isinstance(ours, dict):
        return theirs
    if not isinstance(theirs, dict):
        raise ValueError(f"{key} is not an object")
    merged = dict(theirs)
    for name, value in ours.items():
        merged[name] = merge(theirs[name], value, name) if name in theirs else value
    return merged


def format_like(original: str, settings: Any) -> str:
    """Return the settings as JSON, with the indentation, line ends and byte order mark of the original text."""
    first_indent = re.search(r"^[ \t]+", original, re.MULTILINE)  # The two spaces of `  "hooks": {`
    text = json.dumps(settings, indent=first_indent[0] if first_indent else 2, ensure_ascii=False) + "\n"
    if "\r\n" in original:
        text = text.replace("\n", "\r\n")
    if original.startswith(BOM):
        text = BOM + text
    return text


def with_hook(text: str, template: str) -> str:
    """Return the text of a settings file with the template's hook in it."""
    if OUR_COMMAND.search(text):  # It is there already, perhaps by hand or with changes.
        [command] = OUR_COMMAND.findall(template)
        return text.replace(OLD_COMMAND, command)
    source = text.removeprefix(BOM).rstrip() or "{}"
    settings = json.loads(source, object_pairs_hook=refuse_repeated_keys)
    return format_like(text, merge(settings, json.loads(template)))


def files_for(project: Path, agent: str) -> dict[str, bytes]:
    """Return what each of an agent's files should hold, by its path in the project."""
    name = AGENTS[agent]
    if agent == "opencode":
        return {name: (PACKAGE / "src/commit-nudge.ts").read_bytes()}
    template = (TEMPLATES / name).read_text(encoding="utf-8")
    try:
        settings = with_hook(read(project / name).decode(), template).encode()
    except ValueError as error:
        sys.exit(
            f"commit-nudge: nothing was changed, as {name} cannot be rewritten without loss: {error}.\n"
            f"Fix it, or keep it as it is (comments too) and add this by hand. Then run again.\n\n{template}"
        )
    return {SCRIPT: (TEMPLATES / SCRIPT).read_bytes(), name: settings}


def read(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def write(path: Path, content: bytes) -> None:
    """Write a file whole or not at all. A symlink is followed, and the file keeps its permissions."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.commit-nudge")
    draft.touch()
    if path.exists():
        shutil.copymode(path, draft)
    draft.write_bytes(content)
    draft.replace(path)


def install(project: Path, agents: list[str]) -> None:
    """Write the agents' files. All are worked out first, so that one bad settings file leaves every file as it was."""
    planned: dict[str, bytes] = {}
    for agent in agents:
        planned |= files_for(project, agent)
    for name, content in planned.items():
        if read(project / name) == content:
            print(f"kept  {name}")
        else:
            write(project / name, content)
            print(f"wrote {name}")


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
    install(project, agents)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"commit-nudge: {error}")
