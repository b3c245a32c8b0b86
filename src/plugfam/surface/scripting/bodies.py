"""Reads the bodies of the docs' RPC examples as JSON, in which a placeholder such as `<id>` may stand for any value."""

import re
from collections.abc import Iterator
from contextlib import suppress

from plugfam.model import Record, Unreadable
from plugfam.readers import json
from plugfam.readers.data import Node
from plugfam.readers.excerpt import Excerpt
from plugfam.readers.regex import Regex
from plugfam.readers.schema import Schema, Violation
from plugfam.surface.scripting import exact_owner, is_placeholder
from plugfam.surface.scripting.examples import RpcExample, rpc_examples
from plugfam.workspace.package import Package, once

ELIDED = "…"  # what a placeholder that stood outside any string becomes; as a key, it marks an object as unfinished

_ELIDED_STRING = f'"{ELIDED}"'.encode()
_DOTS = rb"(?:\xe2\x80\xa6|\.\.\.)"  # … or ...
_PLACEHOLDER_FORMS = (
    json.STRING,  # in no named group: it is matched only so that nothing inside it is
    rb"(?P<object>\{\s*%s\s*\})" % _DOTS,  # {…}
    rb'(?P<members>%s(?=\s*\})|%s(?=\s*,\s*"[^"]*"\s*:))' % (_DOTS, _DOTS),  # {"a": 1, …} or {…, "a": 1}
    rb'(?P<value>%s|<[^<>"]*>|\$\w+|\$\{[^}]*\}|\$\([^)]*\))' % _DOTS,  # …, <id>, $ID, ${ID}, $(cat id)
)
_STRING_OR_PLACEHOLDER = Regex(b"|".join(_PLACEHOLDER_FORMS))
_CAPITALS = Regex(r"\b[A-Z_]{3,}\b")  # SESSION_ID
_IN_ANGLE_BRACKETS = Regex(r"<.*>")  # <the number>


class ExampleInput(Record):
    """What an example passes to a method of a tools RPC."""

    method: str
    owner: Package  # the plugin that serves the method
    node: Node


def read_body(written: Excerpt) -> Node:
    """Parses the text after `-d` as JSON, reading `{"id": <id>}` as `{"id": "…"}`. Raises Unreadable for bad JSON."""
    data = written.data
    if data.startswith((b"$(", b"`", b"@")):  # made by another command, or read from a file, so it is all unknown
        return json.read(Excerpt(written, [(_ELIDED_STRING, 0, len(data))]))
    pieces = []  # each is new text with the start and end of what it stands for, so that findings point into the doc
    position = 0
    for match in _STRING_OR_PLACEHOLDER.finditer(data):
        if match.lastgroup is None:  # It is a string, and so valid JSON as it is. Only placeholders have named groups.
            continue
        pieces.append((data[position : match.start()], position, match.start()))
        pieces.append((_json_for(match), match.start(), match.end()))
        position = match.end()
    pieces.append((data[position:], position, len(data)))
    return json.read(Excerpt(written, pieces))


def _json_for(placeholder: re.Match[bytes]) -> bytes:
    """Returns valid JSON to put in a placeholder's place: `"…"` for a value, or `"…":0` for more keys of an object."""
    before = placeholder.string[: placeholder.start()].rstrip()
    stands_for_value = placeholder.lastgroup != "members" or before.endswith((b":", b"["))  # `{"a": …}`
    if stands_for_value:
        return _ELIDED_STRING
    member = _ELIDED_STRING + b":0"
    if before.endswith((b",", b"{")):  # `{"a": 1, …}`
        return member
    return b"," + member  # `{"a": 1 …}`


@once
def example_bodies(package: Package) -> list[tuple[RpcExample, Node]]:
    """Returns each RPC example that is a complete command with a JSON body, together with that body."""
    bodies = []
    for example in rpc_examples(package):
        command = example.command
        if command and command.data and command.parses_to_end:
            with suppress(Unreadable):  # `scripting/malformed-call` reports it.
                bodies.append((example, read_body(command.data)))
    return bodies


def example_inputs(package: Package) -> Iterator[ExampleInput]:
    """Yields what each example passes to a tool of a plugin of the family: the X of `{"input": {"input": X}}`."""
    for example, body in example_bodies(package):
        given = body["input"]["input"]
        if not given:
            continue
        owner = exact_owner(package, example.rpc.value, suffix=".tools")
        if owner:
            yield ExampleInput(example.method.value, owner, given)


def violations(node: Node, schema: Schema) -> list[Violation]:
    """Returns the ways in which an example's JSON breaks the schema, except those that a placeholder causes."""
    found = [violation for violation in schema.violations(node) if not _is_due_to_placeholder(violation, node)]
    # A key that is missing beside an unknown one was likely renamed, so only the unknown one is reported.
    with_unknown_key = {_parent_path(violation) for violation in found if violation.keyword == "additionalProperties"}
    kept = []
    for violation in found:
        is_renamed = violation.keyword == "required" and _parent_path(violation) in with_unknown_key
        if not is_renamed:
            kept.append(violation)
    return kept


def _parent_path(violation: Violation) -> tuple[str | int, ...]:
    return violation.node.path[:-1]


def _is_due_to_placeholder(violation: Violation, root: Node) -> bool:
    """Whether the schema violation is only due to a placeholder. `root` is the JSON that was validated."""
    node = violation.node
    if violation.keyword == "additionalProperties":  # an unknown key, which may be `…` or `<key>`
        return is_placeholder(node.key)
    if violation.keyword == "required":  # a missing key, for which the `…` of `{"a": 1, …}` may stand
        path_from_root = _parent_path(violation)[len(root.path) :]
        parent = root.at(*path_from_root)
        return bool(parent[ELIDED])
    if isinstance(node.value, str):
        return _is_placeholder_string(violation)
    # A list or object such as `[…]` shows neither its real size, nor which of the schema's alternatives it means.
    is_about_size_or_alternative = violation.keyword.startswith(("anyOf", "oneOf", "min"))
    inside_brackets = node.span.text[1:-1]
    return is_about_size_or_alternative and is_placeholder(inside_brackets)


def _is_placeholder_string(violation: Violation) -> bool:
    """Whether the string at fault is a placeholder, such as "<id>" or "SESSION_ID", and so not meant as it is."""
    text = violation.node.text
    if text == ELIDED or _IN_ANGLE_BRACKETS.fullmatch(text):  # It may stand for a value of any type.
        return True
    if violation.keyword == "type":  # Any other placeholder in quotes is still a string once it is filled in.
        return False
    # "SESSION_ID" is a placeholder, unless the schema's own choices are in capitals, as "OPEN" and "CLOSED" are.
    has_choices_in_capitals = any(str(option).isupper() for option in violation.options)
    if _CAPITALS.search(text) and not has_choices_in_capitals:
        return True
    return is_placeholder(text)
