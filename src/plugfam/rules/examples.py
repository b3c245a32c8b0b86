"""Reads a contract's `examples.toml`: a small package that passes, and for each rule the change that makes it fail.

docs/writing-a-rule.md describes the format.
"""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plugfam import extensions
from plugfam.model import Record
from plugfam.readers import image
from plugfam.workspace import git

_MAX_PNG_BYTES = 2**20

Tree = Mapping[str, Any]  # files by path, each in a form that `write` takes, or NO_FILE
NO_FILE = False  # TOML has no null, so examples.toml writes `false` for a file that is not there


class Example(Record):
    """Two small packages that differ in one file: the rule passes on the first, and fails on the second."""

    passing: Tree
    failing: Tree
    file: str  # the one that differs
    replaced_text: str | None  # the text in it that the failing package replaces; None where the whole file differs
    needs_history: bool = False  # the rule fires only where Git has the passing package


def load(contract: str) -> dict[str, Example]:
    """Returns the contract's examples by rule id, or none if it has no examples.toml."""
    file = extensions.contract_file(contract, "examples.toml")
    if not file:
        return {}
    document = tomllib.loads(file.read_text("utf-8"))
    return {f"{contract}/{name}": _example(document["files"], table) for name, table in document["rules"].items()}


def write(folder: Path, tree: Tree) -> None:
    """Writes each file of the tree: bytes, text, `{"link": target}` or `{"executable": text}`. NO_FILE removes."""
    for name, content in tree.items():
        path = folder / name
        if content is NO_FILE:
            path.unlink(missing_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        elif isinstance(content, str):
            path.write_bytes(content.encode())
        elif "link" in content:
            path.unlink(missing_ok=True)
            path.symlink_to(content["link"])
        else:
            path.write_bytes(content["executable"].encode())
            path.chmod(0o755)


def commit(folder: Path, files: Tree) -> None:
    """Writes `files`, and commits all that is in `folder`. Most fixes need Git to show what was there before."""
    write(folder, files)
    identity = ("-c", "user.name=plugfam", "-c", "user.email=plugfam@localhost")
    git.run("init", "--quiet", "--template=", cwd=folder, env=git.NO_USER_CONFIG)
    git.run("add", "--all", cwd=folder, env=git.NO_USER_CONFIG)
    git.run(*identity, "commit", "--quiet", "--allow-empty", "--message=Save", cwd=folder, env=git.NO_USER_CONFIG)


def _example(shared_files: dict[str, Any], table: dict[str, Any]) -> Example:
    """Builds an example from the `[files]` table and one `[rules.<name>]` table.

    The failing package differs in the table's `file`. There, the text `fails` replaces the text `passes` or, where the
    table has no `passes`, the whole file.
    """
    passing = _with_pngs_drawn(shared_files | table.get("files", {}))
    path = table["file"]
    replaced_text = table.get("passes")
    failing_content = table["fails"]
    if replaced_text is not None:
        failing_content = passing[path].replace(replaced_text, table["fails"], 1)
    failing = _with_pngs_drawn({**passing, path: failing_content})
    return Example(passing, failing, path, replaced_text, table.get("history", False))


def _with_pngs_drawn(tree: Tree) -> Tree:
    """Turns each `{ png = 128 }` into the tree's first SVG file, drawn at that size."""
    drawn = dict(tree)
    for name, content in tree.items():
        if isinstance(content, dict) and "png" in content:
            svg = next(text for path, text in tree.items() if path.endswith(".svg"))
            picture = image.draw(svg.encode(), content["png"])
            drawn[name] = image.encode(picture, _MAX_PNG_BYTES)
    return drawn
