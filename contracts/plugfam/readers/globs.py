"""Path patterns, as npm, git and plugfam.toml write them."""

import re
from collections.abc import Callable
from functools import cache
from itertools import islice, product

MAX_ALTERNATIVES = 256


def is_glob(pattern: str) -> bool:
    return re.search(r"[*?\[{\\]", pattern) is not None


@cache
def matcher(pattern: str, *, anywhere: bool = False) -> Callable[[str], bool]:
    """Whether a path, or a folder above it, matches. With `anywhere`, a pattern with no slash matches at any depth."""
    pattern = pattern.removeprefix(".") if pattern.startswith("./") else pattern
    floats = anywhere and "/" not in pattern.rstrip("/")
    if not is_glob(pattern):
        folder = f"/{pattern.strip('/')}/" if pattern.strip("/.") else "/"
        end = "" if pattern.endswith("/") else "/"
        return lambda path: folder in f"/{path}{end}" if floats else f"/{path}{end}".startswith(folder)

    from pathspec import PathSpec

    lead = "**/" if floats else "/"
    spec = PathSpec.from_lines("gitignore", [lead + each.lstrip("/") for each in alternatives(pattern)])
    return spec.match_file


def alternatives(pattern: str) -> list[str]:
    """Writes out braces, which npm knows and git does not."""
    parts = re.split(r"\{([^{}]*,[^{}]*)\}", pattern.rstrip("\\"))
    choices = [part.split(",") if index % 2 else [part] for index, part in enumerate(parts)]
    return ["".join(choice) for choice in islice(product(*choices), MAX_ALTERNATIVES)]
