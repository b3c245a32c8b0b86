"""Tells what .gitignore and .gitattributes say of a file, without running git. npm's ignore files read the same."""

from functools import cache

from plugfam.model import Record
from plugfam.readers import gitattributes, globs
from plugfam.readers.globs import Steps
from plugfam.readers.limits import refuse_too_many
from plugfam.workspace.files import MAX_FOLDERS
from plugfam.workspace.package import Package, once

MAX_PATTERNS = 20_000  # in one file


class IgnorePattern(Record):
    """One line of an ignore file, in lower case."""

    steps: Steps
    keeps: bool  # it starts with `!`
    floats: bool  # it has no slash, but at its end, so it matches a name at any depth
    is_for_folders: bool  # it ends with a slash

    def matches(self, path: Steps) -> bool:
        if self.floats:
            return globs.is_like(path[-1], self.steps[0])
        return len(self.steps) in globs.reached(self.steps, path)


def parse(*lines: str) -> list[IgnorePattern]:
    """Returns the patterns in these lines of an ignore file. They are in lower case, since npm ignores letter case."""
    patterns = []
    for line in lines:
        if not line.lstrip().startswith("#"):
            patterns += _parse_line(line.strip().lower())
    return patterns


@once
def read(package: Package, file: str) -> list[IgnorePattern]:
    """The patterns of an ignore file; none if there is no such file."""
    if not package.has(file):
        return []
    source = package.binary(file)
    refuse_too_many(source, b"\n\r,", "lines and commas", MAX_PATTERNS)
    return parse(*source.data.decode(errors="replace").splitlines())


def is_git_ignored(package: Package, path: str) -> bool:
    """Whether a .gitignore, from the repository's top down to the file, leaves out the file or a folder above it."""
    steps = (*_steps_to(package), *path.split("/")[:MAX_FOLDERS])
    patterns_by_depth = _patterns_in_force(package, steps[:-1])
    return patterns_by_depth is None or _is_left_out(patterns_by_depth, steps, is_folder=False)


@once
def _patterns_in_force(package: Package, folder: Steps) -> list[list[IgnorePattern]] | None:
    """Returns the patterns of each .gitignore from the repository's top down to the folder.

    Returns None if the folder, or a folder above it, is ignored: no deeper pattern can then bring a file back.
    """
    above: list[list[IgnorePattern]] | None = []
    if folder:  # the repository's top is (), and has nothing above it
        above = _patterns_in_force(package, folder[:-1])
    if above is None or _is_left_out(above, folder, is_folder=True):
        return None
    return [*above, read(package, f"{_path_from_package(package, folder)}/.gitignore")]


def is_export_ignored(package: Package, path: str) -> bool:
    """Whether .gitattributes gives `export-ignore` to the file, or to a folder above it inside the package."""
    package_depth = len(_steps_to(package))
    steps = (*_steps_to(package), *path.split("/"))
    lines_by_depth = []  # of each .gitattributes from the repository's top down to here
    for depth in range(len(steps)):
        folder = _path_from_package(package, steps[:depth])
        lines_by_depth.append(_attributes(package, f"{folder}/.gitattributes"))
        if depth < package_depth:  # a mark on the package's own folder, or on one above, does not count
            continue
        is_folder = depth + 1 < len(steps)
        if gitattributes.is_set("export-ignore", lines_by_depth, steps[: depth + 1], is_folder=is_folder):
            return True
    return False


def has_attribute(package: Package, path: str, attribute: str) -> bool:
    """Whether .gitattributes gives the file an attribute such as `eol=lf`."""
    steps = (*_steps_to(package), *path.split("/"))
    folders = [_path_from_package(package, steps[:depth]) for depth in range(len(steps))]
    lines_by_depth = [_attributes(package, f"{folder}/.gitattributes") for folder in folders]
    return gitattributes.is_set(attribute, lines_by_depth, steps, is_folder=False)


def _is_left_out(patterns_by_depth: list[list[IgnorePattern]], path: Steps, *, is_folder: bool) -> bool:
    """Whether the patterns ignore the path. The deepest file decides, and in it the last pattern that matches."""
    path = tuple(step.lower() for step in path)
    for depth in reversed(range(len(patterns_by_depth))):
        for pattern in reversed(patterns_by_depth[depth]):
            applies = is_folder or not pattern.is_for_folders
            if applies and pattern.matches(path[depth:]):
                return not pattern.keeps
    return False


@once
def _steps_to(package: Package) -> Steps:
    """The folders from the repository's top down to the package's: ("packages", "acme")."""
    return package.folder.parts[len(package.files.repository.parts) :]


def _path_from_package(package: Package, folder: Steps) -> str:
    """Turns a folder's path from the repository's top into its path from the package.

    For the package `packages/a`, ("packages",) gives `../.` and ("packages", "a", "src") gives `./src`.
    """
    package_depth = len(_steps_to(package))
    if len(folder) < package_depth:
        return "../" * (package_depth - len(folder)) + "."
    return "/".join((".", *folder[package_depth:]))


@once
def _attributes(package: Package, file: str) -> list[gitattributes.Line]:
    """Returns the lines of a .gitattributes file, or no lines if there is no such file."""
    if not package.has(file):
        return []
    source = package.binary(file)
    refuse_too_many(source, b"\n\r", "lines", MAX_PATTERNS)
    return gitattributes.read(source.data)


@cache
def _parse_line(line: str) -> list[IgnorePattern]:
    """Returns the line's pattern, or one for each choice where it has `{a,b}`."""
    without_marks = line.lstrip("!")
    mark_count = len(line) - len(without_marks)
    keeps = mark_count % 2 == 1  # `!a` keeps `a` in, and each further `!` undoes the one before
    patterns = []
    for glob in globs.alternatives(without_marks):
        steps = globs.steps(glob)
        if steps:
            floats = "/" not in glob.rstrip("/")  # a bare name, such as `dist`, matches at any depth
            patterns.append(IgnorePattern(steps, keeps, floats, is_for_folders=glob.endswith("/")))
    return patterns
