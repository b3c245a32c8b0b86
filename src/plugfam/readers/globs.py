"""Matches paths against patterns such as `src/**/*.ts`, one step (the text between two slashes) at a time.

npm, git and plugfam.toml write such patterns. Going step by step means that no pattern can backtrack.
"""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache
from itertools import islice, product

MAX_ALTERNATIVES = 256
MAX_LENGTH = 1024
ANY_FOLDERS = "**"  # the step that matches any number of names, or none

_SPECIAL_CHARACTER = r"[*?\[{\\]"  # the `*` of `*.ts`
_BRACES = r"\{(?P<choices>[^{},]*+,[^{}]*+)\}"  # `{js,ts}`, but not `{js}`
_REPEATED_ANY_FOLDERS = r"(?<![^/])(\*\*/+)+"  # the `**/**/` of `src/**/**/a.ts`
_ESCAPED_CHARACTER = r"\\(?P<character>\W)"  # `\*`

Steps = tuple[str, ...]  # a path or a pattern, split at its slashes


def is_glob(pattern: str) -> bool:
    return re.search(_SPECIAL_CHARACTER, pattern) is not None


@cache
def matcher(pattern: str) -> Callable[[str], bool]:
    """Returns a function that tells whether a path, or a folder above that path, matches the pattern."""
    folders_only = pattern.endswith("/")
    choices = [_with_all_below(alternative, folders_only) for alternative in alternatives(pattern)]

    def matches(path: str) -> bool:
        names = tuple(path.split("/"))
        for choice in choices:
            steps_matched = reached(choice, names)
            # Each choice ends with `**`. `dist/a.js` matches both steps of `dist/**`, and `dist` all but the last.
            if len(choice) in steps_matched or len(choice) - 1 in steps_matched:
                return True
        return False

    return matches


def _with_all_below(pattern: str, folders_only: bool) -> Steps:
    """Returns the pattern's steps, with `**` added to match all in a matching folder: `./dist` gives ("dist", "**")."""
    own_steps = tuple(step for step in steps(pattern) if step != ".")
    if own_steps and own_steps[-1] == ANY_FOLDERS:
        return own_steps
    if folders_only:  # `dist/` must not match a file named `dist`, so one more name is required
        return (*own_steps, "*", ANY_FOLDERS)
    return (*own_steps, ANY_FOLDERS)


def alternatives(pattern: str) -> list[str]:
    """Writes out braces, which npm knows and git does not: `*.{js,ts}` gives `*.js` and `*.ts`."""
    if len(pattern) > MAX_LENGTH:  # past the limit, a pattern matches nothing
        return []
    pattern = pattern.rstrip("\\")  # a backslash at the end escapes nothing
    # Plain text and the insides of braces take turns: ["*.", "js,ts", ""].
    parts = re.split(_BRACES, pattern)
    choices = []
    for index, part in enumerate(parts):
        is_in_braces = index % 2 == 1
        choices.append(part.split(",") if is_in_braces else [part])
    combinations = islice(product(*choices), MAX_ALTERNATIVES)
    return ["".join(combination) for combination in combinations]


def steps(pattern: str) -> Steps:
    """The pattern split at its slashes, each step as `fnmatch` takes it."""
    pattern = pattern.replace("[^", "[!")  # fnmatch's spelling of "none of these"
    pattern = re.sub(_REPEATED_ANY_FOLDERS, "**/", pattern)
    written_steps = [step for step in pattern.split("/") if step]
    # fnmatch has no backslash, so `\*` becomes `[*]`.
    return tuple(re.sub(_ESCAPED_CHARACTER, r"[\g<character>]", step) for step in written_steps)


def reached(pattern: Steps, path: Steps) -> set[int]:
    """Returns how many leading steps of the pattern the whole path can match. `len(pattern)` is a full match.

    There can be several answers, since `**` takes any number of names. The path `src/a.ts` matches all 3 steps of
    `src/**/*.ts`, and also its first 2, `src/**`. It gives 1 as well: `**` has begun, and could take more names.
    """
    if pattern and path and not is_like(path[0], pattern[0]):  # most paths fail here, which is quick to see
        return set()
    counts = {0}
    for name in path:
        counts = _match_next_name(pattern, counts, name)
        if not counts:
            break
    return counts


def _match_next_name(pattern: Steps, counts: set[int], name: str) -> set[int]:
    """Matches one more name of a path, and returns how many of the pattern's steps may then be matched.

    `counts` has how many may be matched before that name. For `src/*.ts`, {0} and "src" give {1}, and then {1} and
    "a.ts" give {2}. An empty set means that the path cannot match.
    """
    unfinished = {count for count in counts if count < len(pattern)}
    # A `**` may take no name at all, so the step after it may be the next one too.
    skipped = {count + 1 for count in unfinished if pattern[count] == ANY_FOLDERS and count + 1 < len(pattern)}
    after = set()
    for count in unfinished | skipped:
        next_step = pattern[count]
        if next_step == ANY_FOLDERS:
            after.add(count)  # it takes this name, and stays for more
        if is_like(name, next_step):
            after.add(count + 1)
    return after


def is_like(name: str, step: str) -> bool:
    """Whether one name of a path matches one step of a pattern."""
    if "*" in step or "?" in step or "[" in step:
        return fnmatchcase(name, step)
    return name == step  # much quicker, as fnmatch compiles a regex for each step
