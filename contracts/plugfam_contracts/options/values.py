"""Checks a value that a doc's example gives to an option against the option's choices, type, limits and schema."""

from plugfam.readers.data import Node, show
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Fact, Problem, Verdicts, listed
from plugfam.rules.compare import resolves
from plugfam.surface.options import Option

_NUMBER_TYPES = (int, float)
_PYTHON_TYPES = {"string": (str,), "secret": (str,), "boolean": (bool,), "number": _NUMBER_TYPES}
_PLACEHOLDER = Regex(r"^<.*>$|\{(env|file):|^(\.\.\.|…)$|\|")  # "<key>", "{env:KEY}", "..." or "a|b"


def check_choice(given: Node, option: Option) -> Problem | None:
    """Checks that the value, or each item of a list, is one of the option's choices."""
    choices = [choice.value for choice in option.choices]
    items = list(given) if isinstance(given.value, list) else [given]
    for item in items:
        is_comparable = item.value is not None and not item.mapping and not _PLACEHOLDER.search(item.text)
        if choices and is_comparable and item.value not in choices:
            wanted = listed([show(choice) for choice in choices], "or")
            return _refused(given, option.choices[0], wanted)
    return AGREES


def check_value(given: Node, option: Option) -> Problem | None:
    """Returns a problem if the value breaks the option's choices, or the type or limits of its Jelly setting."""
    setting = option.setting
    problem = check_choice(given, option)
    if problem or not setting or _PLACEHOLDER.search(given.text):
        return problem

    # `type` rather than `isinstance`, to which True is a number.
    type_name = setting["type"].text
    if type_name in _PYTHON_TYPES and type(given.value) not in _PYTHON_TYPES[type_name]:
        return _refused(given, setting["type"], f"a {type_name}")

    minimum = setting["min"]
    if _is_number(given) and _is_number(minimum) and given.value < minimum.value:
        return _refused(given, minimum, f"at least {minimum.value}")
    maximum = setting["max"]
    if _is_number(given) and _is_number(maximum) and given.value > maximum.value:
        return _refused(given, maximum, f"at most {maximum.value}")
    return AGREES


def check_inner_keys(given: Node, option: Option) -> Verdicts:
    """The keys inside the value, against the option's JSON Schema."""
    for declaration in option.declarations:
        if declaration.form == "schema" and declaration.is_in_manifest:
            yield from _check_keys(given, declaration.place)


def _check_keys(given: Node, schema: Node) -> Verdicts:
    """Checks, at any depth, that the example's value has no key which its JSON Schema forbids."""
    properties = schema["properties"]
    others = schema["additionalProperties"]
    is_closed = others.value is False and not schema["patternProperties"]  # only the listed keys are allowed
    for member in given:
        if not given.mapping:  # a list, whose members are its items
            yield from _check_keys(member, schema["items"])
        elif member.key in properties.mapping:
            yield AGREES
            yield from _check_keys(member, properties[member.key])
        elif is_closed:
            message = f"`{given.key}` takes no key `{member.key}`"
            key = Fact(member.key, member.key_span)
            yield resolves(key, properties.mapping, message, "Remove it.", among=schema.span)
        else:  # a key of the user's choosing, such as an account's name
            yield from _check_keys(member, others)


def _is_number(node: Node) -> bool:
    return type(node.value) in _NUMBER_TYPES


def _refused(given: Node, constraint: Node, wanted: str) -> Problem:
    message = f"`{given.key}` cannot be {show(given.value)}"
    return Problem(given.span, message, f"Use {wanted}.", [(constraint.span, "declared here")], subject=given.key)
