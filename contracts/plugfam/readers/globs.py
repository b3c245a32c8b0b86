"""Path patterns, as npm, git and plugfam.toml write them. They are matched step by step, so none can backtrack."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache
from itertools import islice, product

MAX_ALTERNATIVES = 256
MAX_LENGTH = 1024  # a longer pattern matches nothing

Steps = tuple[str, ...]


def is_glob(pattern: str) -> bool:
    return re.search(r"[*?\[{\\]", pattern) is not None


@cache
def matcher(pattern: str) -> Callable[[str], bool]:
    """Whether a path, or a folder above it, matches."""
    choices = [tuple(step for step in steps(each) if step != ".") for each in alternatives(pattern)]
    tail = ("*", "**") if pattern.endswith("/") else ("**",)
    choices = [each if each[-1:] == ("**",) else each + tail for each in choices]
    return lambda path: any(reached(each, tuple(path.split("/"))) & {len(each) - 1, len(each)} for each in choices)


def alternatives(pattern: str) -> list[str]:
    """Writes out braces, which npm knows and git does not."""
    if len(pattern) > MAX_LENGTH:
        return []
    parts = re.split(r"\{([^{},]*+,[^{}]*+)\}", pattern.rstrip("\\"))
    choices = [part.split(",") if index % 2 else [part] for index, part in enumerate(parts)]
    return ["".join(choice) for choice in islice(product(*choices), MAX_ALTERNATIVES)]


def steps(pattern: str) -> Steps:
    """Each as `fnmatch` takes it."""
    plain = re.sub(r"(?<![^/])(\*\*/+)+", "**/", pattern.replace("[^", "[!"))
    return tuple(re.sub(r"\\(\W)", r"[\1]", step) for step in plain.split("/") if step)


def reached(pattern: Steps, path: Steps) -> set[int]:
    """How many of the pattern's steps `path` can use up."""
    counts = {0}
    for name in path:
        counts |= {at + 1 for at in counts if pattern[at : at + 1] == ("**",)}
        stay = {at for at in counts if pattern[at : at + 1] == ("**",)}
        counts = stay | {at + 1 for at in counts if at < len(pattern) and is_like(name, pattern[at])}
        if not counts:
            break
    return counts


def is_like(name: str, step: str) -> bool:
    return fnmatchcase(name, step) if "*" in step or "?" in step or "[" in step else name == step
