"""The `plugfam new` command, which starts a new plugin."""

from pathlib import Path

import click

from plugfam.cli.output import say
from plugfam.report.terminal import printable


@click.command("new")
@click.argument("name")
@click.option(
    "--host",
    "kinds",
    multiple=True,
    required=True,
    metavar="HOST",
    help="opencode, claude-code, codex, gemini or agent-zero. Repeat it for a plugin of several hosts.",
)
def new_command(name: str, kinds: tuple[str, ...]) -> None:
    """Write a small working plugin, and list it in the workspace or marketplace.

    Run it at the root of the repository. It follows the family's layout and licence, and overwrites nothing.
    """
    from plugfam.scaffold import plugin

    for line in plugin.write(Path.cwd(), name, kinds):
        say(printable(line))
