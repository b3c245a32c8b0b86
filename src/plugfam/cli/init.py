"""The `plugfam init` command, which sets a repository up for plugfam."""

from __future__ import annotations

from pathlib import Path

import click

from plugfam.cli.output import say
from plugfam.report.terminal import printable


@click.command("init")
@click.option("--source", metavar="REQUIREMENT", help="Where to install plugfam from. Default: this copy's source.")
@click.option("--release", is_flag=True, help="Also write a workflow that releases a package.")
@click.option("--weekly", is_flag=True, help="Also write a workflow that tries each host's newest release.")
def init_command(source: str | None, release: bool, weekly: bool) -> None:
    """Write a config, a noxfile and a workflow that gates pull requests.

    Run it at the root of the repository. It overwrites nothing.
    """
    from plugfam import scaffold

    for line in scaffold.write(Path.cwd(), source, with_release=release, with_weekly=weekly):
        say(printable(line))
