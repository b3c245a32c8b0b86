"""What can go wrong with a real host, and how it is worded in a finding."""

import re

MAX_CAUSE_LENGTH = 800  # characters

# A line of a stack, "    at setup (index.js:3:9)", or of a compiler's code frame, "    3 │ const x = ;".
_STACK_OR_FRAME_LINE = re.compile(r"\n +(?:at |\d* *[│╵]).*")


class HostError(Exception):
    """A host could not be had, did not start, died, or did not answer in time."""


class InstallError(HostError):
    """The plugin, or what it depends on, cannot be fetched. The host itself is still well."""


def one_line(error: str) -> str:
    """Returns an error on one line, without its stack or a compiler's code frame. A long one keeps both ends."""
    words = _STACK_OR_FRAME_LINE.sub(" ", error).split()
    line = " ".join(words)
    if len(line) <= MAX_CAUSE_LENGTH:
        return line
    half = MAX_CAUSE_LENGTH // 2
    return f"{line[:half]} … {line[-half:]}"
