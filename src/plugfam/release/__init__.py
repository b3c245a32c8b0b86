"""Cutting a release (`plan`, then `verify`, then `apply`), writing its notes, and publishing it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from plugfam.model import Record, Report, listed

SIZES = ("patch", "minor", "major")  # of a bump, from the least
UNSHALLOW = "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."

_MOST_NAMED = 3

Tell = Callable[[str], None]  # takes one line for the user


class Output(Record):
    """How a release talks to the user."""

    tell: Tell  # says what is done
    status: Callable[[], AbstractContextManager[Tell]]  # within its block, shows what is under way


class ReleaseError(Exception):
    """A gate or a step of a release failed. The message says why, and its last line how to go on."""

    def __init__(self, *lines: str, report: Report | None = None) -> None:
        super().__init__("\n".join(lines))
        self.report = report


def first_few(names: Sequence[str]) -> str:
    """Lists the first names and counts the rest: `a, b, c and 5 more`."""
    others = len(names) - _MOST_NAMED
    if others <= 1:  # "1 more" is no shorter than the name
        return listed(names)
    return listed([*names[:_MOST_NAMED], f"{others} more"])
