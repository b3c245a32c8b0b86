"""A plugin's Python source, parsed only where a search finds something."""

import re
from collections.abc import Iterator

from plugfam.model import Unreadable
from plugfam.readers.python import PythonFile
from plugfam.readers.regex import Regex
from plugfam.workspace.package import Package, once

# `.venv/a.py`, `tests/a.py`, `core/test_a.py`
_NOT_LOADED = Regex(r"(^|/)(\.|(tests?|docs|examples|skills|vendor|venv|site-packages)/|test_[^/]*$)")


@once
def parse(package: Package, path: str) -> PythonFile:
    return PythonFile(package.text(path))


def parse_or_note(package: Package, path: str) -> PythonFile | None:
    """Returns the parsed file. One that does not parse gives None and a finding, and the rule goes on without it."""
    try:
        return parse(package, path)
    except Unreadable as error:
        package.note_unreadable(error)
        return None


def paths_matching(package: Package, pattern: bytes) -> Iterator[str]:
    """Yields each Python file that the host may load, and in which `pattern` is found."""
    for path in _loadable_paths(package):
        if re.search(pattern, package.searchable(path)):
            yield path


@once
def _loadable_paths(package: Package) -> list[str]:
    return [path for path in package.paths() if path.endswith(".py") and not _NOT_LOADED.search(path)]


def matching(package: Package, pattern: bytes) -> Iterator[PythonFile]:
    """Yields those of `paths_matching` that parse."""
    for path in paths_matching(package, pattern):
        script = parse_or_note(package, path)
        if script:
            yield script
