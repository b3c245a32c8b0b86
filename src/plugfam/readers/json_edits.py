"""Writes a value into a JSON file in the style of its neighbours, and leaves the rest of the file as it is."""

import json
from typing import Any

from plugfam.model import Edit, Span
from plugfam.readers.regex import Regex

# The indentation of a line that has text: the two spaces in '{\n  "name"'.
_INDENTED_LINE = Regex(rb"[\r\n](?P<indent>[ \t]+)\S")
_DEFAULT_INDENT = "  "


def on_one_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def replace_value(old: Span, value: Any) -> Edit:
    """Returns the edit that writes `value` over `old`, on several lines if the old value takes several."""
    if "\n" in old.text:
        return old.replace(_on_several_lines(value, old))
    return old.replace(on_one_line(value))


def add_member(container: Span, key: str | int, value: Any) -> Edit:
    """Returns the edit that adds a last member to an object, if `key` is a string, or else to an array."""
    source = container.source
    before_closing_bracket = source.data[container.start : container.end - 1].rstrip()
    is_empty = len(before_closing_bracket) == 1  # only the opening bracket
    if is_empty:
        filled = {key: value} if isinstance(key, str) else [value]
        return container.replace(on_one_line(filled))

    members_end = container.start + len(before_closing_bracket)
    last_byte = source.span(members_end - 1, members_end)
    addition = _next_member(container, last_byte, key, value)
    # The last byte is rewritten on purpose. Two additions to one container then overlap, so a fix applies one of
    # them, and works out the other from the new text.
    return last_byte.replace(last_byte.text + addition)


def _next_member(container: Span, last_byte: Span, key: str | int, value: Any) -> str:
    """Returns a comma and the new member, laid out like the member that ends with `last_byte`."""
    is_object = isinstance(key, str)
    label = f"{on_one_line(key)}: " if is_object else ""
    is_on_one_line = last_byte.line == container.line
    if is_on_one_line:
        return f", {label}{on_one_line(value)}"

    # An item that takes several lines ends with a bracket on a line of its own.
    last_item_has_several_lines = last_byte.lines.text.strip() == last_byte.text
    if is_object or last_item_has_several_lines:
        member = label + _on_several_lines(value, last_byte)
    else:
        member = on_one_line(value)
    return f",\n{_indent_at(last_byte)}{member}"


def _on_several_lines(value: Any, at: Span) -> str:
    """Returns the value as indented JSON for the place `at`. The file's first indented line shows how to indent."""
    first_indented = _INDENTED_LINE.search(at.source.data)
    unit = first_indented["indent"].decode() if first_indented else _DEFAULT_INDENT
    text = json.dumps(value, ensure_ascii=False, indent=unit)
    return text.replace("\n", "\n" + _indent_at(at))


def _indent_at(span: Span) -> str:
    """The indentation of the line on which `span` starts."""
    line = span.before.lines.text
    width = len(line) - len(line.lstrip(" \t"))
    return line[:width]
