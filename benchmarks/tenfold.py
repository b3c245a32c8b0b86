"""The parts that time a command on a very large plugin or marketplace, beside a tenth of it."""

from collections.abc import Callable
from pathlib import Path

import marketplace
import sample_surface
from history import commit_all
from sample import Files
from timing import FINDS_ERRORS, PASSES, Statuses, command, show_growth

from plugfam.rules import examples

Folders = tuple[Path, Path]  # the whole input, and a tenth of it


def surface(root: Path) -> None:
    """One plugin with 240 tools, 200 options and 500 codes."""
    by_hand = write_plugins(root.parent / "by-hand", sample_surface.documented_by_hand)
    time_command("show, 240 tools and 200 options", by_hand, "show", ".")
    time_command("check, the same in tables and headings", by_hand, "check")
    for folder in by_hand:
        config = folder / "src/config.ts"
        config.write_bytes(config.read_bytes().replace(b"default(20)", b"default(30)", 1))
    time_command("check, the same with one drift", by_hand, "check", statuses=FINDS_ERRORS)

    by_blocks = write_plugins(root.parent / "by-blocks", sample_surface.documented_by_blocks)
    time_command("check --fix, the same in three empty blocks", by_blocks, "check", "--fix")
    time_command("check, those blocks filled", by_blocks, "check")


def write_plugins(parent: Path, documented: Callable[[sample_surface.Surface], Files]) -> Folders:
    folders = (parent / "whole", parent / "tenth")
    for folder, share in zip(folders, (1, 0.1), strict=True):
        examples.write(folder, documented(sample_surface.surface(share)))
        commit_all(folder)
    return folders


def large_marketplace(root: Path) -> None:
    """A marketplace of 1,000 plugins, whose README lists them in a generated block."""
    folders = (root.parent / "marketplace-whole", root.parent / "marketplace-tenth")
    for folder, count in zip(folders, (1_000, 100), strict=True):
        marketplace.write(folder, count)
        examples.write(folder, {"README.md": sample_surface.empty_block("plugins")})
        commit_all(folder)
    time_command("list, a marketplace of 1,000", folders, "list")
    time_command("check --fix, its empty list of plugins", folders, "check", "--fix")
    time_command("check, that list filled", folders, "check")


def time_command(work: str, folders: Folders, *arguments: str, statuses: Statuses = PASSES) -> None:
    whole, tenth = [command("plugfam", *arguments, cwd=folder, statuses=statuses) for folder in folders]
    show_growth(work, whole, tenth)
