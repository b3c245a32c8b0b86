"""Gives the schema of each section of plugfam.toml. A contract keeps its own in its folder, as `settings.json`."""

import json
from copy import deepcopy
from functools import cache
from typing import Any

from plugfam import extensions
from plugfam.model import Refusal
from plugfam.readers import schema

_RELEASE = "release"  # the one section that is the toolkit's own


@cache
def section_schema(section: str) -> Any:
    """Returns the JSON Schema of a section of plugfam.toml, such as `[icons]`, or None if it has none."""
    if section == _RELEASE:
        return schema.load("settings/release")
    file = extensions.contract_file(section, "settings.json")
    if file is None:
        return None
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise Refusal(f"{file} is no JSON: {error}") from None


def section_schemas() -> dict[str, Any]:
    """Returns the schema of each section: the toolkit's own, and that of every contract that takes settings."""
    sections = sorted([_RELEASE, *extensions.registered(extensions.CONTRACTS)])
    return {section: section_schema(section) for section in sections if section_schema(section)}


@cache
def defaults(section: str) -> dict[str, Any]:
    """The value of each key of the section that has a default."""
    definition = section_schema(section) or {}
    keys = definition.get("properties", {})
    return {key: rules["default"] for key, rules in keys.items() if "default" in rules}


def config_schema() -> dict[str, Any]:
    """The schema of the whole file. For the built-in contracts it is published, as schemas/config.json."""
    whole: dict[str, Any] = deepcopy(schema.load("settings/common"))
    top_keys = whole["properties"]
    package_keys = top_keys["packages"]["additionalProperties"]["properties"]
    for section, definition in section_schemas().items():
        if section in top_keys:
            raise Refusal(f"The contract `{section}` needs another name: plugfam.toml uses that key itself.")
        top_keys[section] = dict(definition)
        if "$defs" in definition:  # with an id of its own, "#/$defs/…" still means the section's definitions
            top_keys[section].setdefault("$id", f"urn:plugfam:settings:{section}")
        package_keys[section] = {"$ref": f"#/properties/{section}"}
    return whole
