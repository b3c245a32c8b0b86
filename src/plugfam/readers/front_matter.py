"""Reads the front matter of a Markdown file, such as a skill, as hosts do: as YAML, else as `key: value` lines."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from plugfam.model import Fact, Record, Source, Span, Unreadable
from plugfam.readers.data import Node
from plugfam.readers.regex import Regex

# "---\nname: review\n---\n", perhaps after blank lines.
_BLOCK = Regex(rb"(?m)\s*+(?P<opening>---)[ \t]*\r?\n(?P<fields>(?s:.*?))^[ \t]*---[ \t]*(?:\r?\n|\Z)")
# `name: review`. The value goes on over the indented lines below it.
_FIELD = Regex(rb"(?m)^(?P<key>[\w.-]+)[ \t]*:[ \t]*(?P<value>[^\r\n]*(?>(?:[\r\n]++[ \t][^\r\n]*)*))")
# A value that YAML may read as something other than its own text.
_NEEDS_YAML = Regex(
    r"\A[>|\[{&*!#~]"  # it starts with YAML's syntax: `>-`, `[a, b]`, `&anchor`
    r"""|\A["'].*["'\\]."""  # it is quoted, with an escape or a quote before the end: `"a \"b\""`
    r"|\Anull\Z"
    r"|\s#"  # it has a comment: `review # for now`
    r"|\n"  # it takes several lines
)
# `name: review`, with none of YAML's syntax. Its value is taken as text, even `true`.
_PLAIN_LINE = Regex(rb"(?P<key>[\w-]+): +(?P<value>[A-Za-z][^:#]*)")
# `description: Use it for: reviews`, but not `description: >` or a value that is in quotes
_ONE_LINE_FIELD = Regex(
    rb"""(?m)^(?P<key>[\w-]+):[ \t]++(?![>|][-+\d ]*\r?$|(["']).*\2[ \t]*\r?$)(?P<value>[^\r\n]+)"""
)
_YAML_SYNTAX = Regex(rb"[{}\[\]*&#!|>%@`]|: ")  # `[a] [b]` or `for: reviews`


class FrontMatter(Record):
    fields: dict[str, Fact[str]]
    start: int  # of its first `---`
    body: int  # where the text below it starts


def read(source: Source, keys: Collection[str]) -> FrontMatter | None:
    """Returns the text of those `keys` that the front matter has, or None if the file has no front matter.

    YAML is slow to load, so it is asked only where it could read a value as something other than its own text.
    """
    block = _BLOCK.match(source.data)
    if not block:
        return None
    written = _fields_as_written(source, block, keys)
    fields = {key: Fact(_first_line_unquoted(field.value), field.span) for key, field in written.items()}
    # If no key was found on a line of its own, YAML may still find one, as in `"name": a` or `{name: a}`.
    needs_yaml = not written or any(_NEEDS_YAML.search(field.value) for field in written.values())
    if needs_yaml:
        with suppress(Unreadable):  # if it is no valid YAML, the lines as written stand
            fields = _fields_as_yaml(source, block, keys, written)
    return FrontMatter(fields, start=block.start("opening"), body=block.end())


def yaml_error(source: Source) -> Unreadable | None:
    """Returns the error that parsing the front matter as strict YAML gives, or None if it parses."""
    try:
        as_yaml(source)
    except Unreadable as error:
        return error
    return None


def _fields_as_written(source: Source, block: re.Match[bytes], keys: Collection[str]) -> dict[str, Fact[str]]:
    """Returns the raw text after `key:` for each of `keys` that is there, with any indented lines below it."""
    fields = {}
    for field in _FIELD.finditer(source.data, *block.span("fields")):
        key = field["key"].decode()
        if key in keys:
            start = field.start("value")
            end = start + len(field["value"].rstrip())
            fields[key] = Fact(field["value"].decode().strip(), source.span(start, end))
    return fields


def _fields_as_yaml(
    source: Source, block: re.Match[bytes], keys: Collection[str], written: dict[str, Fact[str]]
) -> dict[str, Fact[str]]:
    """Returns the text that YAML reads for each of `keys`. Raises Unreadable.

    `written` has the fields that were found as `key: value` lines. Such a field keeps the place that it has there.
    """
    from plugfam.readers import yaml

    document = yaml.read(source, block.end("fields"))
    fields = {}
    for key in keys:
        node = document[key]
        if node:
            # A number or a boolean stays as it is written, so that `name: off` is "off" and not False.
            text = node.span.text if isinstance(node.value, int | float) else str(node.value or "").strip()
            span = written[key].span if key in written else node.span
            fields[key] = Fact(text, span)
    return fields


def _first_line_unquoted(value: str) -> str:
    """Returns the first line of the value, without the quotes around it."""
    line = value.partition("\n")[0].strip()
    is_quoted = line.startswith(("'", '"')) and line[-1] == line[0]
    return line[1:-1].strip() if is_quoted else line


def all_values(source: Source, yaml_use: str) -> dict[str, Any] | None:
    """Every key with its value, or None if the file does not open with front matter. Raises Unreadable.

    Where YAML refuses the text, `yaml_use` decides: "strict" gives up, "repaired" tries again with quotes around
    one-line values, and "optional" takes the `key: value` lines.
    """
    block = _BLOCK.match(source.data)
    if not block or block.start("opening") > 0:  # after a blank line, the block does not open the file
        return None
    lines = [_PLAIN_LINE.fullmatch(line) for line in block["fields"].splitlines()]
    if all(lines):  # every line is a plain `key: value`, which spares loading the slow YAML library
        return {line["key"].decode(): line["value"].decode().strip() for line in lines if line}
    try:
        return as_yaml(source).mapping
    except Unreadable:
        if yaml_use == "optional":
            return {field["key"].decode(): field["value"].decode() for field in _FIELD.finditer(block["fields"])}
        if yaml_use == "repaired":
            repaired = Source(source.path, _ONE_LINE_FIELD.sub(_with_quotes, block[0]))
            with suppress(Unreadable):
                return as_yaml(repaired).mapping
        raise


def as_yaml(source: Source) -> Node:
    """Returns the front matter as YAML reads it, or an empty document if there is none. Raises Unreadable."""
    from plugfam.readers import yaml

    block = _BLOCK.match(source.data)
    end = block.end("fields") if block else 0
    return yaml.read(source, end)


def repeated_key(source: Source) -> Span | None:
    """The first key that the front matter has for the second time."""
    block = _BLOCK.match(source.data)
    if not block:
        return None
    seen = set()
    for field in _FIELD.finditer(source.data, *block.span("fields")):
        if field["key"] in seen:
            return source.span(*field.span("key"))
        seen.add(field["key"])
    return None


def _with_quotes(field: re.Match[bytes]) -> bytes:
    """Puts quotes around a value that has YAML's syntax in it: `a: for: b` becomes `a: 'for: b'`."""
    if not _YAML_SYNTAX.search(field["value"]):
        return field[0]
    return b"%s: '%s'" % (field["key"], field["value"].replace(b"'", b"''"))
