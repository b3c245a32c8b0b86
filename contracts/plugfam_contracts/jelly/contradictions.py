"""Finds the ways in which one setting of package.json's `jelly` key contradicts itself."""

import math
from collections.abc import Iterator

from plugfam.readers.data import Node, show
from plugfam.rules import Record
from plugfam.rules.compare import quoted

# Each type of setting, and the Python types that its default may have.
DEFAULT_TYPES = {"string": (str,), "boolean": (bool,), "number": (int, float), "secret": ()}

# The keys that only one type of setting takes.
_REQUIRED_TYPE_BY_KEY = {
    "enum": "string",
    "choices": "string",
    "min": "number",
    "max": "number",
    "step": "number",
    "integer": "number",
}
_ROUNDING_ERROR = 1e-9  # in floats, 0.7 is not exactly six steps of 0.1 above 0.1


class Contradiction(Record):
    at: Node
    other: Node  # what it contradicts
    words: str  # which follow "The setting `size` "


def first_in(setting: Node) -> Contradiction | None:
    """Returns the setting's first contradiction, if any. The others may only follow from it."""
    found = [*_type_contradictions(setting), *_number_contradictions(setting)]
    return found[0] if found else None


def _type_contradictions(setting: Node) -> Iterator[Contradiction]:
    """Yields each key that the setting's type does not take, and a default that is not of that type."""
    type_node = setting["type"]
    type_name = type_node.text
    for key, required_type in _REQUIRED_TYPE_BY_KEY.items():
        if setting[key] and type_name != required_type:
            yield Contradiction(setting[key], type_node, f"is a {type_name}, which takes no `{key}`")
    if setting["enum"] and setting["choices"]:
        yield Contradiction(setting["enum"], setting["choices"], "has both `enum` and `choices`")

    default = setting["default"]
    if not default:
        return
    if type_name == "secret":
        yield Contradiction(default, type_node, "is a secret, which takes no `default`")
    elif type(default.value) not in DEFAULT_TYPES[type_name]:
        words = f"is a {type_name}, which cannot default to {quoted(show(default.value))}"
        yield Contradiction(default, type_node, words)


def _number_contradictions(setting: Node) -> Iterator[Contradiction]:
    """Yields a `min` that is above the `max`, and each way in which the default breaks the limits of a number."""
    minimum = _number(setting["min"])
    maximum = _number(setting["max"])
    if minimum is not None and maximum is not None and minimum > maximum:
        yield Contradiction(setting["min"], setting["max"], "has its `min` above its `max`")

    default = setting["default"]
    value = _number(default)
    if value is None:
        return
    if minimum is not None and value < minimum:
        yield Contradiction(default, setting["min"], "has its default out of bounds")
    if maximum is not None and value > maximum:
        yield Contradiction(default, setting["max"], "has its default out of bounds")
    if setting["integer"].value is True and value % 1 > 0:
        yield Contradiction(default, setting["integer"], "takes whole numbers, and its default is none")
    if _is_between_steps(value, start=minimum or 0, step=_number(setting["step"])):
        yield Contradiction(default, setting["step"], "has its default between two steps")


def _is_between_steps(value: float, start: float, step: float | None) -> bool:
    """Whether no whole number of steps leads from `start` to the value, as with 7 for steps of 5 from 0."""
    if step is None or step <= 0:  # there are no steps to be between
        return False
    step_count = (value - start) / step
    if not math.isfinite(step_count):  # a huge number gives infinity, which cannot be rounded
        return False
    return abs(step_count - round(step_count)) > _ROUNDING_ERROR


def _number(node: Node) -> float | None:
    if type(node.value) not in (int, float):  # `isinstance` would take `true` for a number
        return None
    return float(str(node.value))  # by way of text, a huge integer becomes infinity and raises no error
