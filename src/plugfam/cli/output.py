"""Prints for the commands: to a terminal, to a pipe or to the log of GitHub Actions."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import click

from plugfam.model import Report
from plugfam.report import terminal

PATIENCE = 1.0  # seconds before a run counts as long

_FORMATS_BY_SUFFIX = {".json": "json", ".sarif": "sarif", ".xml": "junit", ".html": "html"}
_STYLES_BY_DIFF_MARK = {b"+": "pass", b"-": "error", b"@": "note"}
_ERASE_LINE = "\r\x1b[K"
_ERASE_LINE_ABOVE = "\x1b[A\x1b[2K"
_FEWEST_COLUMNS = 60
_MOST_COLUMNS = 120


def say(text: str, *, err: bool = False, nl: bool = True) -> None:
    """Prints, with colour only on a terminal, and with only the characters that the stream's encoding has."""
    stream = sys.stderr if err else sys.stdout
    if not stream.encoding.lower().startswith("utf"):
        text = text.translate(terminal.ASCII)
        text = text.encode(stream.encoding, "backslashreplace").decode(stream.encoding)
    has_colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    click.echo(text, err=err, nl=nl, color=has_colour)


def fail(message: str, status: int = 2) -> NoReturn:
    """Prints the message after "error:", and exits."""
    lines = [terminal.printable(line) for line in message.split("\n")]
    indent = " " * len("error: ")
    text = f"\n{indent}".join(lines)
    log(f"{terminal.paint('error:', 'error')} {text}\n", err=True)
    sys.exit(status)


def log(lines: str, *, err: bool = False) -> None:
    """Prints whole lines that may quote a package's text. GitHub's runner is kept from taking them for commands."""
    if _is_on_github():
        from plugfam.report.github import inert

        lines = inert(click.unstyle(lines))
    say(lines, err=err, nl=False)


def log_diff(lines: Iterable[bytes], indent: str = "") -> None:
    """Prints a patch for a person to read: in colour, and with control characters spelt out."""
    for line in lines:
        text = indent + terminal.printable(line.decode(errors="replace").rstrip("\r\n"))
        style = _STYLES_BY_DIFF_MARK.get(line[:1])
        if style:
            text = terminal.paint(text, style)
        log(f"{text}\n")


def log_patch(patch: bytes) -> None:
    """Prints a patch byte for byte, for `git apply`.

    On GitHub Actions, a line in the patch could act as a workflow command. `inert` then puts a line before and after
    the patch to prevent that, and `git apply` skips those two lines.
    """
    if _is_on_github():
        from plugfam.report.github import inert

        patch = inert(patch.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    click.echo(patch, nl=False)


def columns() -> int:
    """The terminal's width, within what reads well."""
    import shutil

    terminal_width = shutil.get_terminal_size().columns
    return max(_FEWEST_COLUMNS, min(terminal_width, _MOST_COLUMNS))


def chosen_format(format_name: str | None, output: Path | None) -> str | None:
    """Returns the format that --format names, else the one that the suffix of --output implies, else None."""
    if format_name or output is None:
        return format_name
    return _FORMATS_BY_SUFFIX.get(output.suffix.lower())


def emit(report: Report, format_name: str | None, output: Path | None, verbose: bool) -> NoReturn:
    """Prints the report, and exits with its status.

    With `output`, the chosen format goes into that file, and the screen still gets the usual report.
    """
    format_name = chosen_format(format_name, output)
    screen_format = "github" if _is_on_github() else "text"
    if output:
        content = click.unstyle(_render(report, format_name or "text", verbose=verbose))
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(content.encode())
    elif format_name:
        screen_format = format_name

    on_screen = _render(report, screen_format, verbose=verbose)
    if screen_format == "text":
        log(on_screen)
    else:  # for a program to read, so in UTF-8 whatever the terminal's encoding
        click.echo(on_screen.encode(), nl=False)
    if "github" in (screen_format, format_name):  # that format includes the summary on the run's page
        _append_step_summary(report)
    sys.exit(report.exit_status)


def _is_on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def _render(report: Report, format_name: str, *, verbose: bool) -> str:
    render: Callable[..., str] = import_module(f"plugfam.report.{format_name}").render
    if format_name in ("text", "github"):
        return render(report, columns(), verbose=verbose)
    return render(report)


def _append_step_summary(report: Report) -> None:
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if not path:
        return
    from plugfam.report import github

    with Path(path).open("ab") as file:
        room = github.MAX_SUMMARY - file.tell()  # earlier commands of the step share the file, and its limit
        file.write(github.summary(report, room).encode())


@contextmanager
def progress(total: int, label: str) -> Iterator[Callable[[], None]]:
    """Yields a function to call at each step. A bar appears once the run has proved long, on a terminal only."""
    started = time.monotonic()
    steps_done = 0
    bar = None
    with ExitStack() as on_exit:

        def step() -> None:
            nonlocal steps_done, bar
            steps_done += 1
            # The bar is made late, so that a short run never flashes one. It is erased when the work ends.
            if not bar and sys.stderr.isatty() and time.monotonic() - started > PATIENCE:
                on_exit.callback(click.echo, _ERASE_LINE_ABOVE, nl=False, err=True)
                new_bar = click.progressbar(length=total, label=label, file=sys.stderr, show_pos=True)
                bar = on_exit.enter_context(new_bar)
            if bar:
                bar.update(steps_done - bar.pos)

        yield step


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Yields a function that shows what is under way: one redrawn line on a terminal, and a line a step in a log."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield _log_step
        return
    try:
        yield _redraw_step
    finally:
        _redraw_step("")


def _log_step(step: str) -> None:
    log(f"{terminal.printable(step)}\n", err=True)


def _redraw_step(step: str) -> None:
    import shutil

    room = shutil.get_terminal_size().columns - 1  # a line that wraps could not be erased
    click.echo(_ERASE_LINE + terminal.printable(step)[:room], err=True, nl=False)
