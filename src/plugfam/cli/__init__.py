"""The `plugfam` command line. Each command's module is imported only when needed, so that start-up is quick."""

import signal
from importlib import import_module
from typing import Any

import click

from plugfam.model import Refusal

# Each command's module, in the order of `--help`. There its function is named `<command>_command`.
COMMANDS = {
    "check": "check",
    "list": "inspect",
    "show": "inspect",
    "explain": "inspect",
    "new": "new",
    "init": "init",
    "live": "live",
    "status": "release",
    "release": "release",
    "notes": "release",
    "publish": "release",
}
INTERRUPTED = 130  # the exit status that shells give for Ctrl-C


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"plugfam.cli.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Runs the command, and turns any exception into a message."""
        from plugfam.cli.output import fail

        _treat_termination_as_interrupt()
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise  # click handles these
        except (Refusal, OSError) as error:
            fail(str(error))
        except Exception as error:
            fail(f"plugfam failed: {error!r}. This is a fault of the tool; please report it.")


def _treat_termination_as_interrupt() -> None:
    """Makes SIGTERM and SIGHUP act like Ctrl-C, so that clean-up runs and no host or scratch folder stays behind."""
    numbers = [signal.SIGTERM]
    if hasattr(signal, "SIGHUP"):  # Windows has none
        numbers.append(signal.SIGHUP)
    for number in numbers:
        if signal.getsignal(number) != signal.SIG_IGN:  # under nohup, a hangup stays ignored
            signal.signal(number, signal.default_int_handler)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="plugfam", message="plugfam %(version)s")
def main() -> None:
    """Check a family of agent plugins against shared contracts, and release them.

    The exit status is 0 when clean, 1 for errors or a refused release, and 2 when the run could not be made.
    """
