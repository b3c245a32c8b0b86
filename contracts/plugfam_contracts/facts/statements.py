"""Reads the values at a place that plugfam.toml names, such as `a.ts#MAX`. A Statement is a value and its position."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from plugfam.readers import search
from plugfam.readers.data import UNKNOWN, Node, show
from plugfam.readers.regex import Regex
from plugfam.rules import Edit, Package, Record, Source, Span, Unreadable, bad_config, once
from plugfam_contracts.facts import locators
from plugfam_contracts.facts.places import Place, Unmatched

# `fast`, `"fast"` or "fast"
_QUOTED = Regex(r'`"?(?P<code>[^`"]+)"?`|"(?P<string>[^"]+)"')
# What parts `a, b | c and d`
_LIST_SEPARATOR = Regex(r"[,|\n]|\s(?:and|or)\s")
# A line end with the indent or the `> ` after it
_LINE_WRAP = Regex(r"(?<!\s)\s*\n[\s>]*")
_LONGEST_SEARCHED = 200  # characters of a value; a longer pattern would be slow to compile


class Statement(Record):
    """One value, as text: a doc's `4` is the source's 4."""

    value: str
    where: Node | Span

    @property
    def span(self) -> Span:
        """Returns the position of the value: of the `4` in a cell "at most 4". Failing that, of the whole cell."""
        where = self.where
        if not isinstance(where, Span):  # a parsed constant or key knows its own position
            return where.span
        if where.text == self.value:
            return where
        escaped = re.escape(self.value[:_LONGEST_SEARCHED].encode(errors="replace"))
        whole_word = re.compile(rb"(?<![\w.-])%b(?![\w-])" % escaped)  # `4`, but not that of `1.4` or `4-bit`
        found = whole_word.search(where.source.data, where.start, where.end)
        return where.source.span(*found.span()) if found else where

    def rewrite(self, value: str) -> Edit:
        return self.span.replace(value)


def stated_at(place: Place, *, is_set: bool) -> list[Statement]:
    """Returns what the place states. Where that is nothing, it raises Unmatched."""
    return _stated_at(place.package, place, is_set)


@once
def _stated_at(_package: Package, place: Place, is_set: bool) -> list[Statement]:
    """Does the work of `stated_at`. The package is an argument only for `once`, which keeps the answer with it."""
    _require_file(place)
    regex = place.spec["regex"]
    found = _texts_at(place, is_set=is_set)
    # A constant or a key gives exact values. A doc or a whole file may have quotes around a value, or list several.
    is_free_text = place.is_markdown or not place.locator

    if regex:
        found = list(_regex_matches(found, place))
        if is_set:  # one match may be "a, b and c"
            found = list(_split_into_names(found))
    elif is_free_text and is_set:
        found = list(_split_into_names(found))
    elif is_free_text:
        found = [_unquoted(statement) for statement in found]

    if not found:
        fault = "the regex matches nothing in" if regex else "there is no value in"
        raise Unmatched(regex or place.target, f"{fault} {place.target.text}", locators.FIX_THE_PLACE)
    return found


def _require_file(place: Place) -> None:
    """Raises unless the place's file is there, and is Markdown if plugfam.toml gives it a `column` or a `row`."""
    spec = place.spec
    if not place.package.has(place.path):
        is_in_package_table = spec.path[0] == "packages"
        base = "the package's folder" if is_in_package_table else "the folder of plugfam.toml"
        raise Unmatched(place.target, f"there is no {place.written_path}", f"Give the path from {base}.")
    if (spec["column"] or spec["row"]) and not place.is_markdown:
        raise bad_config(spec.span, "Only a Markdown file has columns and rows", "Remove `column` and `row`.")


def _texts_at(place: Place, *, is_set: bool) -> list[Statement]:
    """Returns what the place picks in its file: table cells, sections, the whole file, or constants and keys."""
    if place.is_markdown and place.spec["column"]:
        return [Statement(cell.text, cell.span) for cell in locators.cells(place)]
    if place.is_markdown and place.locator:
        return [Statement(section.text, section) for section in locators.sections(place)]
    if not place.locator:  # plugfam.toml gives no `#…` after the file's name
        whole = locators.whole(place.package.text(place.path))
        return [Statement(whole.text, whole)]

    found = []
    for node in locators.nodes(place):
        found += _members(node) if is_set else [_from_node(node)]
    return found


def _members(node: Node) -> list[Statement]:
    """Returns the members of a set: a list's items, or a mapping's keys. A single value is a set of one."""
    if isinstance(node.value, list):
        return [_from_node(item) for item in node]
    if not isinstance(node.value, dict):
        return [_from_node(node)]
    keys = []
    for member in node:
        if member.key == "...":  # the keys of `{ ...other }` are unknown, so this call raises Unreadable
            keys.append(_from_node(member))
        else:
            keys.append(Statement(member.key, member.key_span))
    return keys


def _from_node(node: Node) -> Statement:
    value = _normalised(node)
    return Statement(value if isinstance(value, str) else show(value), node)


def _normalised(node: Node) -> Any:
    """Returns the node's value without what differs only in the writing: the order of keys, and 4.0 for 4."""
    if node.value is UNKNOWN:
        raise Unreadable(node.span, "This value cannot be read without running it", "Write it as a literal.")
    if isinstance(node.value, dict):
        members = sorted(node, key=lambda member: member.key)
        return {member.key: _normalised(member) for member in members}
    if isinstance(node.value, list):
        return [_normalised(item) for item in node]
    if isinstance(node.value, float) and node.value.is_integer():
        return int(node.value)
    return node.value


def _regex_matches(statements: list[Statement], place: Place) -> Iterator[Statement]:
    """Searches each statement with the `regex` from plugfam.toml, and yields a narrower statement for each match."""
    for statement in statements:
        if isinstance(statement.where, Span):
            for groups in _search(place, statement.where):
                start = min(group.start for group in groups)
                end = max(group.end for group in groups)
                yield Statement(_value_of_groups(place, groups), statement.where.source.span(start, end))
        else:  # A constant's value may be put together from parts, so a match in it has no position of its own.
            value = locators.whole(Source("", statement.value.encode(errors="replace")))
            for groups in _search(place, value):
                yield Statement(_value_of_groups(place, groups), statement.where)


def _search(place: Place, text: Span) -> list[list[Span]]:
    """Searches `text` with the `regex` that plugfam.toml gives for the place. Returns the groups of each match."""
    regex = place.spec["regex"]
    try:
        # In Markdown, a space in the regex also matches where the line was wrapped.
        matches = search.groups(regex.text, text, across_wraps=place.is_markdown)
    except ValueError as error:
        raise bad_config(regex.span, f"This regex is not valid: {error}", search.SYNTAX) from None
    if len(matches) > search.MAX_MATCHES:
        message = f"This regex matches over {search.MAX_MATCHES:,} times, the limit"
        raise Unreadable(regex.span, message, "Make it narrower.")
    return matches


def _value_of_groups(place: Place, groups: list[Span]) -> str:
    """Makes one value of a match's groups: `1` and `2` give `1.2`, or `1x2` with `template = "{}x{}"`."""
    if place.is_markdown:  # rewrapping a paragraph must not change the value
        texts = [_LINE_WRAP.sub(" ", group.text) for group in groups]
    else:
        texts = [group.text.replace("\r\n", "\n") for group in groups]
    template = place.spec["template"]
    if not template:
        return ".".join(texts)
    pairs = zip_longest(template.text.split("{}"), texts, fillvalue="")
    return "".join(fixed + text for fixed, text in pairs)


def _unquoted(statement: Statement) -> Statement:
    """Takes the value out of its backticks or quotes: the text "`fast` by default" gives `fast`."""
    quoted = _QUOTED.match(statement.value)
    if quoted:
        return statement.copy_with(value=quoted["code"] or quoted["string"])
    return statement.copy_with(value=statement.value.strip())


def _split_into_names(statements: list[Statement]) -> Iterator[Statement]:
    """Splits each text into the names that it lists.

    "Use `a` or `b`" gives its quoted names, a and b. A text with no quotes, such as "a, b and c", gives a, b and c.
    """
    for statement in statements:
        quoted = [match["code"] or match["string"] for match in _QUOTED.finditer(statement.value)]
        for written in quoted or _LIST_SEPARATOR.split(statement.value):
            name = written.strip().strip("'")
            if name:
                yield statement.copy_with(value=name)
