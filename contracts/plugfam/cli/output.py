"""Everything that the commands print."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import click

from plugfam.model import Report
from plugfam.report import terminal

PATIENCE = 1.0  # seconds before a run counts as long


def say(text: str, *, err: bool = False, nl: bool = True) -> None:
    """Colour only on a terminal, and only the characters that it has."""
    stream = sys.stderr if err else sys.stdout
    if not stream.encoding.lower().startswith("utf"):
        text = text.translate(terminal.ASCII).encode(stream.encoding, "backslashreplace").decode(stream.encoding)
    has_colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    click.echo(text, err=err, nl=nl, color=has_colour)


def fail(message: str, status: int = 2) -> NoReturn:
    for index, line in enumerate(message.split("\n")):
        say(f"{'      ' if index else terminal.paint('error:', 'error')} {terminal.printable(line)}", err=True)
    sys.exit(status)


def columns() -> int:
    import shutil

    return max(60, min(shutil.get_terminal_size((80, 24)).columns, 120))


def emit(report: Report, format_name: str | None, output: Path | None, verbose: bool) -> NoReturn:
    """Prints or writes the report, and exits with its status."""
    from plugfam.report import text

    format_name = format_name or ("github" if os.environ.get("GITHUB_ACTIONS") == "true" and not output else "text")
    plain = text.render(report, columns(), verbose=verbose) if output or format_name == "text" else ""
    if format_name == "text":
        rendered = click.unstyle(plain) if output else ""
    else:
        rendered = import_module(f"plugfam.report.{format_name}").render(report)
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(rendered.encode())
    elif rendered:
        click.echo(rendered.encode(), nl=False)
    say(plain, nl=False)
    sys.exit(report.exit_status)


@contextmanager
def progress(total: int, label: str) -> Iterator[Callable[[], None]]:
    """Yields a function to call at each step. A bar appears once the run has proved long, on a terminal only."""
    started, done, bar = time.monotonic(), 0, None
    with ExitStack() as stack:

        def step() -> None:
            nonlocal done, bar
            done += 1
            if not bar and sys.stderr.isatty() and time.monotonic() - started > PATIENCE:
                stack.callback(click.echo, "\x1b[A\x1b[2K", nl=False, err=True)
                bar = stack.enter_context(click.progressbar(length=total, label=label, file=sys.stderr, show_pos=True))
            if bar:
                bar.update(done - bar.pos)

        yield step
