"""Writes a family of real-sized plugins that pass every contract: `python benchmarks/family.py FOLDER [COUNT]`.

Each has 400 KB of TypeScript in about 30 files, 120 KB of Markdown, and icons of its own.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import history
import sample_docs
import sample_source
from sample import HOST_RANGE, Files, SamplePlugin

from plugfam.readers import image
from plugfam.rules import examples

REPOSITORY = Path(__file__).parent.parent
DEFAULT_COUNT = 30
FIRST_PACKAGE = "packages/opencode-acme0"
PNG_SIZES = (128, 256)
MAX_PNG_BYTES = 65_536
COLOUR_COUNT = 0x1000000  # #000000 to #ffffff


def write(folder: Path, count: int = DEFAULT_COUNT) -> None:
    examples.write(folder, {"package.json": '{"name": "family", "private": true, "workspaces": ["packages/*"]}\n'})
    for number in range(count):
        plugin = SamplePlugin(number)
        examples.write(folder / "packages" / f"opencode-{plugin.id}", plugin_files(plugin))


def write_repository(root: Path) -> None:
    """The 30 plugins, in a repository that has a noxfile and a workflow."""
    write(root)
    workflow_path = ".github/workflows/ci.yml"
    workflow = (REPOSITORY / workflow_path).read_bytes()
    noxfile = "import plugfam.nox\n\nplugfam.nox.register()\n"
    examples.write(root, {"noxfile.py": noxfile, workflow_path: workflow})
    history.commit_all(root)


def plugin_files(plugin: SamplePlugin) -> Files:
    return {
        "package.json": json.dumps(_manifest(plugin), indent=2) + "\n",
        "rpc.json": json.dumps(_rpc_record(plugin), indent=2) + "\n",
        "dist/index.js": f'import fs from "node:fs"\nexport default {{ id: "{plugin.id}", setup() {{ fs }} }}\n',
        "LICENSE": "MIT\n",
        **_icon_files(plugin),
        **sample_source.files(plugin),
        **sample_docs.files(plugin),
    }


def _manifest(plugin: SamplePlugin) -> dict[str, Any]:
    icons = [{"src": "assets/icon.svg", "mimeType": "image/svg+xml", "sizes": ["any"]}]
    exports = {".": "./dist/index.js", "./icon.svg": "./assets/icon.svg"}
    for size in PNG_SIZES:
        icons.append({"src": f"assets/icon-{size}.png", "mimeType": "image/png", "sizes": [f"{size}x{size}"]})
        exports[f"./icon-{size}.png"] = f"./assets/icon-{size}.png"
    return {
        "name": f"@example/opencode-{plugin.id}",
        "version": "1.0.0",
        "type": "module",
        "license": "MIT",
        "repository": {"type": "git", "url": "git+https://github.com/example/family.git"},
        "files": ["dist", "assets", "skills", "docs", "CHANGELOG.md"],
        "exports": exports,
        "opencode": {
            "host": HOST_RANGE,
            "vendor": {"id": plugin.id, "name": plugin.id.title(), "domain": f"{plugin.id}.example"},
            "icons": icons,
        },
        "jelly": _jelly_declaration(plugin),
    }


def _jelly_declaration(plugin: SamplePlugin) -> dict[str, Any]:
    access_setting = {
        "key": "access",
        "label": "Access",
        "type": "string",
        "description": "",
        "default": "all",
        "enum": ["all", "ask-changes", "read-only"],
    }
    limit_setting = {"key": "limit", "label": "Limit", "type": "number", "description": "", "default": 20}
    tools = [
        {"name": f"{plugin.id}.{name}", "permission": f"{plugin.id}_{name}", "effect": "allow", "readOnly": is_read}
        for name, is_read in plugin.is_read_by_tool.items()
    ]
    return {
        "title": plugin.id.title(),
        "summary": "Widgets for agents.",
        "icon": "assets/icon.svg",
        "skills": plugin.skills,
        "contributes": {"settings": [access_setting, limit_setting]},
        "tools": tools,
    }


def _rpc_record(plugin: SamplePlugin) -> dict[str, Any]:
    properties = {"query": {"type": "string"}, "limit": {"type": "integer", "maximum": 100}}
    methods = []
    for name, is_read in sorted(plugin.is_read_by_tool.items()):
        input_schema = {"type": "object", "title": name, "properties": properties}
        methods.append({"name": name, "class": "read" if is_read else "write", "input": input_schema})
    return {"version": 1, "id": f"{plugin.id}.tools", "methods": methods}


def _icon_files(plugin: SamplePlugin) -> Files:
    """A white scribble on a tile of any colour."""
    start_x = _coordinate(plugin)
    start_y = _coordinate(plugin)
    curves = " ".join(_coordinate(plugin) for _ in range(24))  # four curves, of six numbers each
    scribble = f'<path d="M{start_x},{start_y}C{curves}z" fill="#fff"/>'
    colour = plugin.random.randrange(COLOUR_COUNT)
    tile = f'<rect width="48" height="48" rx="11" fill="#{colour:06x}"/>'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 48 48">{tile}{scribble}</svg>'

    files: Files = {"assets/icon.svg": svg}
    for size in PNG_SIZES:
        pixels = image.draw(svg.encode(), size)
        files[f"assets/icon-{size}.png"] = image.encode(pixels, MAX_PNG_BYTES)
    return files


def _coordinate(plugin: SamplePlugin) -> str:
    """One that keeps a margin on the canvas of 48."""
    return str(plugin.random.randint(8, 40))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("count", type=int, nargs="?", default=DEFAULT_COUNT)
    arguments = parser.parse_args()
    write(arguments.folder, arguments.count)


if __name__ == "__main__":
    main()
