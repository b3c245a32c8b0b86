"""The commands that only print: `plugfam list`, `plugfam show` and `plugfam explain`."""

from __future__ import annotations

from pathlib import Path

import click

from plugfam.cli import options
from plugfam.cli.output import columns, log, say


@click.command("list")
@options.paths
@options.changed
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text")
def list_command(paths: tuple[Path, ...], changed: str | None, format_name: str) -> None:
    """List the packages, with their kinds, versions and tested hosts."""
    from plugfam.check.scope import find_family
    from plugfam.report import inventory

    family = find_family(paths, changed=changed)
    if format_name == "json":
        say(inventory.as_json(family))
    else:
        log(f"{inventory.as_text(family)}\n")


@click.command("show")
@click.argument("package", required=False)
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text")
def show_command(package: str | None, format_name: str) -> None:
    """Print what a plugin offers, where each thing is stated, and what could not be read.

    PACKAGE is its name or its folder. Leave it out where there is only one, or inside its folder.
    """
    from plugfam.check.scope import find_package
    from plugfam.report import surface

    found = find_package(package or ".")
    if format_name == "json":
        say(surface.as_json(found))
    else:
        log(f"{surface.as_text(found)}\n")


@click.command("explain")
@click.argument("rule", required=False)
def explain_command(rule: str | None) -> None:
    """Say what a contract or a rule wants, and why.

    With no RULE, list them all.
    """
    from plugfam.check import explain

    say(explain.for_terminal(rule, columns()))
