"""Reads options from an object of defaults, a JSON Schema or Jelly's settings. A shape is the options by path."""

from collections import deque

from plugfam.readers.data import UNKNOWN_KEYS, Node
from plugfam.surface import jelly
from plugfam.surface.options.model import Declaration, Shape, in_section

MAX_SECTION_DEPTH = 5  # a schema or a type may refer to itself
MAX_OPTIONS = 2000  # of one schema or type, whose references may multiply


def of_defaults(root: Node) -> Shape:
    """Returns an option for each key at any depth: `server` and `server.port` for `{ server: { port: 80 } }`."""
    shape = {}
    pending = deque(root)
    while pending:
        node = pending.popleft()
        if node.key == UNKNOWN_KEYS:  # stands for a spread that could not be read
            continue
        dotted_path = ".".join(str(key) for key in node.path)
        shape[dotted_path] = Declaration("defaults", node, default=node)
        if node.mapping:
            pending.extend(node)
    return shape


def of_json_schema(root: Node, document: Node) -> Shape:
    """Returns the options that the JSON Schema `root` declares. Each `$ref` is looked up in `document`."""
    shape: Shape = {}
    pending = deque([("", root)])
    while pending and len(shape) < MAX_OPTIONS:
        section, schema = pending.popleft()
        for member in _referred_to(schema, document)["properties"]:
            key = in_section(section, member.key)
            target = _referred_to(member, document)
            default = member["default"] or target["default"]
            choices = tuple(target["enum"] or target["items"]["enum"])
            shape[key] = Declaration("schema", member, default or None, choices, is_in_manifest=True)
            if key.count(".") < MAX_SECTION_DEPTH:
                pending.append((key, member))
    return shape


def of_setting(setting: Node) -> Declaration:
    choices = jelly.choices(setting)
    return Declaration("setting", setting["key"], setting["default"] or None, tuple(choices), is_in_manifest=True)


def _referred_to(schema: Node, document: Node) -> Node:
    reference = schema["$ref"].text
    if not reference.startswith("#/"):
        return schema
    return document.at(*reference.split("/")[1:])
