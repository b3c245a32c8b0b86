"""Checks a document against a JSON Schema, and words each violation for the person who must fix it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plugfam.model import Record, Span, Unreadable, listed
from plugfam.readers.data import Node, show
from plugfam.similar import did_you_mean

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError, Validator

FOLDER = Path(import_module("plugfam.schemas").__path__[0])
MAX_BACKTRACKS = 100_000  # for one `pattern`, so that none can hang a run
MAX_CAUSE_LENGTH = 200
MAX_VALUE_LENGTH = 60

# The validator's words for these do not help a reader, so the schema's own description is used if it has one.
_KEYWORDS_OF_FORM = ("pattern", "anyOf", "oneOfNotValid", "not")


class Violation(Record):
    node: Node  # for a missing or unknown key, that key's node
    keyword: str
    span: Span
    message: str
    help: str
    options: tuple[Any, ...] = ()  # what an enum allows


class Schema:
    def __init__(self, definition: Any) -> None:
        """Raises ValueError for what is no schema. A `$ref` never reaches the network or the disk."""
        from jsonschema_rs import FancyRegexOptions, ReferencingError, validator_for

        self._definition = definition
        pattern_options = FancyRegexOptions(backtrack_limit=MAX_BACKTRACKS)
        try:
            self._validator: Validator = validator_for(definition, offline=True, pattern_options=pattern_options)
        except ReferencingError as error:
            raise ValueError(error.message) from None

    def violations(self, node: Node) -> Iterator[Violation]:
        try:
            errors = list(self._validator.iter_errors(node.value))
        except ValueError as error:
            raise Unreadable(node.span, f"This is no JSON value: {error}", "Write plain, quoted text.") from None
        for failure in errors:
            yield from self._in_words(node.at(*failure.instance_path), failure)

    def _in_words(self, node: Node, error: ValidationError) -> Iterator[Violation]:
        """The violations that one of the validator's errors stands for. `node` is the value that it is about."""
        keyword = error.kind.name
        details = error.kind.as_dict()
        subschema = self._failed_subschema(error)
        if keyword == "additionalProperties":
            for key in details["unexpected"]:
                yield self._unknown_key(node, key, subschema)
        elif keyword == "required":
            yield _missing_key(node, details["property"], subschema)
        elif keyword == "enum":
            yield _not_an_option(node, tuple(details["options"]))
        else:
            yield _wrong_value(node, error, subschema)

    def _failed_subschema(self, error: ValidationError) -> dict[str, Any]:
        """The part of the schema whose keyword failed."""
        subschema = self._definition
        for step in error.schema_path[:-1]:  # the last step is the keyword
            subschema = _child(subschema, step)
        return subschema if isinstance(subschema, dict) else {}

    def _unknown_key(self, parent: Node, key: str, subschema: dict[str, Any]) -> Violation:
        """Returns the violation for a key that the schema does not allow, with the keys that it does."""
        known = list(subschema.get("properties", ()))
        belongs_at_top = parent.path and key in _child(self._definition, "properties")
        if belongs_at_top and parent.span.source.path.endswith(".toml"):
            hint = "In TOML, a key of the top level goes above the first [table]."
        elif known:
            hint = did_you_mean(key, known) + f"The keys here are {listed(known)}."
        else:
            hint = "Remove it."
        node = parent[key]
        return Violation(node, "additionalProperties", node.key_span, f"Unknown key `{key}`{_inside(parent)}", hint)


@cache
def load(name: str) -> Any:
    """One of the files in `schemas/`."""
    return json.loads((FOLDER / f"{name}.json").read_bytes())


@cache
def shipped(name: str) -> Schema:
    """One of the schemas in `schemas/`, compiled once."""
    return Schema(load(name))


def _missing_key(parent: Node, key: str, subschema: dict[str, Any]) -> Violation:
    properties = _child(subschema, "properties")
    description = _description(_child(properties, key))
    hint = f"Add it. {description}".strip()
    return Violation(parent[key], "required", parent.key_span, f"`{key}` is missing{_inside(parent)}", hint)


def _not_an_option(node: Node, options: tuple[Any, ...]) -> Violation:
    suggestion = did_you_mean(node.text, map(str, options))
    choices = listed(map(show, options), "or")
    message = f"{_subject(node)} cannot be {_short_value(node)}"
    return Violation(node, "enum", node.span, message, f"{suggestion}Use {choices}.", options)


def _wrong_value(node: Node, error: ValidationError, subschema: dict[str, Any]) -> Violation:
    """Returns the violation for any other failed keyword, in the validator's words where those help."""
    keyword = error.kind.name
    description = _description(subschema)
    if description and keyword in _KEYWORDS_OF_FORM:
        cause = f"{_short_value(node)} has the wrong form"
    else:
        first_line = error.message.splitlines()[0]
        cause = first_line[-MAX_CAUSE_LENGTH:]  # it starts with the value, however long, and ends with the reason
    hint = description or "Change it to what the schema takes."
    return Violation(node, keyword, node.span, f"{_subject(node)}: {cause}", hint)


def _child(subschema: Any, step: str | int) -> Any:
    """`subschema[step]`, or an empty schema where there is no such part."""
    try:
        return subschema[step]
    except (LookupError, TypeError):
        return {}


def _description(subschema: Any) -> str:
    return str(_child(subschema, "description") or "")


def _subject(node: Node) -> str:
    """How a message names the node at its start."""
    return f"`{node.name}`" if node.name else "The value"


def _inside(parent: Node) -> str:
    """The end of a message that says where a key is; nothing for the top level."""
    return f" in `{parent.name}`" if parent.name else ""


def _short_value(node: Node) -> str:
    text = show(node.value)
    if len(text) <= MAX_VALUE_LENGTH:
        return text
    return text[: MAX_VALUE_LENGTH - 1] + "…"
