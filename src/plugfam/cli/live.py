"""The `plugfam live` command, which runs each plugin in its real hosts."""

from pathlib import Path

import click

from plugfam.check.scope import find_family
from plugfam.cli import options
from plugfam.cli.output import emit, status_line


@click.command("live")
@options.paths
@options.package
@options.changed
@click.option(
    "--host",
    "hosts",
    multiple=True,
    metavar="[NAME@]VERSION",
    help="Only this host, such as claude-code@2.1.358. A bare version is OpenCode's.",
)
@click.option("--record", is_flag=True, help="Write rpc.json, with which `check` compares the docs' examples.")
@click.option(
    "--adopt", is_flag=True, help="Add each --host to the tested hosts and the docs, where the plugin passes."
)
@options.reporting
def live_command(
    paths: tuple[Path, ...],
    packages: tuple[str, ...],
    changed: str | None,
    hosts: tuple[str, ...],
    record: bool,
    adopt: bool,
    format_name: str | None,
    output: Path | None,
    verbose: bool,
) -> None:
    """Prove "tested on": install each plugin, as it would ship, in its real hosts.

    This builds and runs the packages' code, in a scratch folder. A host is downloaded from npm once.
    """
    from plugfam.live import command

    command.validate_hosts(hosts, should_adopt=adopt)
    family = find_family(paths, packages, changed)
    with status_line() as progress:
        report = command.prove_and_update(
            family,
            discover_all=lambda overlay: find_family(paths, overlay=overlay),
            hosts=hosts,
            changed_since=changed,
            should_record=record,
            should_adopt=adopt,
            progress=progress,
        )
    emit(report, format_name, output, verbose)
