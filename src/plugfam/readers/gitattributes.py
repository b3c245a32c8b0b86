"""Reads a .gitattributes file as Git does. A test compares the result with `git check-attr`."""

from collections.abc import Sequence

from plugfam.model import Record
from plugfam.readers import globs
from plugfam.readers.regex import Regex

_MACRO = "[attr]"  # `[attr]private export-ignore` lets `private` stand for the attributes after it
# `*.psd export-ignore -diff`, or `"my docs" export-ignore`
_LINE = Regex(r'\s*(?:"(?P<quoted>[^"]*)"|(?P<bare>[^\s#!]\S*))\s+(?P<attributes>.*)')


class Line(Record):
    pattern: str
    attributes: list[str]  # as written: `text`, `-diff`, `eol=lf`


def read(data: bytes) -> list[Line]:
    lines = []
    for text in data.decode("utf-8-sig", errors="replace").splitlines():
        match = _LINE.match(text)
        if match:
            pattern = match["quoted"] or match["bare"] or ""
            lines.append(Line(pattern, match["attributes"].split()))
    return lines


def is_set(attribute: str, files: Sequence[Sequence[Line]], path: globs.Steps, *, is_folder: bool) -> bool:
    """Whether `path` has the attribute. Of the lines that match the path and name the attribute, the last decides.

    `files` holds the lines of each folder's .gitattributes, from the repository's top down to the folder of `path`.
    """
    # `[attr]private export-ignore` lets `private` stand for other attributes. Git allows that only in the top file.
    macros = {line.pattern: line.attributes for line in files[0] if line.pattern.startswith(_MACRO)}
    answer = False
    for depth, lines in enumerate(files):
        for line in lines:
            if line.pattern.startswith(_MACRO) or not _matches(line.pattern, path[depth:], is_folder):
                continue
            for written in _with_macros_expanded(line.attributes, macros):
                if _name_of(written) == _name_of(attribute):
                    answer = written == attribute  # `-name`, `!name` and `name=value` do not set it
    return answer


def _with_macros_expanded(attributes: list[str], macros: dict[str, list[str]]) -> list[str]:
    expanded = []
    for written in attributes:
        expanded += macros.get(_MACRO + written, [written])
    return expanded


def _name_of(written: str) -> str:
    """`diff` for `-diff`, and `eol` for `eol=lf`."""
    return written.lstrip("-!").partition("=")[0]


def _matches(pattern: str, path: globs.Steps, is_folder: bool) -> bool:
    """Whether the pattern of a line matches the path. A pattern that ends with a slash matches only a folder."""
    steps = globs.steps(pattern)
    if not steps or (pattern.endswith("/") and not is_folder):
        return False
    if "/" not in pattern.rstrip("/"):  # A bare name matches at any depth.
        return globs.is_like(path[-1], steps[0])
    return len(steps) in globs.reached(steps, path)
