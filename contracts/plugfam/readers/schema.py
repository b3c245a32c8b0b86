"""Holds a document to a JSON Schema, and words each violation for the person who must mend it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from plugfam.model import Span, Unreadable, listed
from plugfam.readers.data import Node, show
from plugfam.similar import did_you_mean

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError, Validator

FOLDER = Path(import_module("plugfam.schemas").__path__[0])


class Violation(NamedTuple):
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
        patterns = FancyRegexOptions(backtrack_limit=100_000)
        try:
            self._validator: Validator = validator_for(definition, offline=True, pattern_options=patterns)
        except ReferencingError as error:
            raise ValueError(error.message) from None

    def violations(self, node: Node) -> Iterator[Violation]:
        try:
            errors = list(self._validator.iter_errors(node.value))
        except ValueError as error:
            raise Unreadable(node.span, f"This is no JSON value: {error}", "Write plain, quoted text.") from None
        for each in errors:
            yield from self._worded(node.at(*each.instance_path), each)

    def _worded(self, node: Node, error: ValidationError) -> Iterator[Violation]:
        keyword, details = error.kind.name, error.kind.as_dict()
        rules, inside = self._holder(error), f" in `{node.name}`" if node.name else ""
        if keyword == "additionalProperties":
            known = list(rules.get("properties", ()))
            for key in details["unexpected"]:
                hint = did_you_mean(key, known) + (f"The keys here are {listed(known)}." if known else "Remove it.")
                if (
                    node.path
                    and key in _step(self._definition, "properties")
                    and node.span.source.path.endswith(".toml")
                ):
                    hint = "In TOML, a key of the top level goes above the first [table]."
                yield Violation(node[key], keyword, node[key].key_span, f"Unknown key `{key}`{inside}", hint)
        elif keyword == "required":
            key = details["property"]
            hint = f"Add it. {_description(_step(_step(rules, 'properties'), key))}".strip()
            yield Violation(node[key], keyword, node.key_span, f"`{key}` is missing{inside}", hint)
        elif keyword == "enum":
            options = tuple(details["options"])
            hint = did_you_mean(node.text, map(str, options)) + f"Use {listed(map(show, options), 'or')}."
            yield Violation(node, keyword, node.span, f"{_subject(node)} cannot be {_brief(node)}", hint, options)
        else:
            cause = error.message.splitlines()[0][-200:]
            if keyword in ("pattern", "anyOf", "oneOfNotValid", "not") and _description(rules):
                cause = f"{_brief(node)} has the wrong form"
            hint = _description(rules) or "Change it to what the schema takes."
            yield Violation(node, keyword, node.span, f"{_subject(node)}: {cause}", hint)

    def _holder(self, error: ValidationError) -> dict[str, Any]:
        """The part of the schema whose keyword failed."""
        rules = self._definition
        for step in error.schema_path[:-1]:
            rules = _step(rules, step)
        return rules if isinstance(rules, dict) else {}


@cache
def load(name: str) -> Any:
    """One of the files in `schemas/`."""
    return json.loads((FOLDER / f"{name}.json").read_bytes())


@cache
def shipped(name: str) -> Schema:
    """One of the schemas in `schemas/`, compiled once."""
    return Schema(load(name))


def _step(rules: Any, step: str | int) -> Any:
    try:
        return rules[step]
    except (LookupError, TypeError):
        return {}


def _description(rules: Any) -> str:
    return str(_step(rules, "description") or "")


def _subject(node: Node) -> str:
    return f"`{node.name}`" if node.name else "The value"


def _brief(node: Node) -> str:
    text = show(node.value)
    return text if len(text) <= 60 else f"{text[:59]}…"
