"""Reads a tool's parameters from TypeScript. A `Tracer` follows names to values; a `Gap` marks where it cannot."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import Any

from plugfam.readers import scopes
from plugfam.readers.data import UNKNOWN
from plugfam.readers.regex import Regex
from plugfam.readers.scopes import field, method_called
from plugfam.readers.syntax import text_of
from plugfam.readers.tracing import Entry, Expression, Tracer
from plugfam.surface.model import Gap, Parameter, Part, Place
from plugfam.surface.tools.statements import SOURCE

_LIBRARIES = ("z", "tool.schema")
_LONGEST_CHAIN = 100  # a schema may refer to itself
_SAME_FIELDS = ("strict", "describe", "refine", "superRefine", "meta")  # zod methods that keep an object's fields
_MAY_BE_OPTIONAL = ("any", "unknown", "preprocess", "lazy")  # by zod's version, or by the schema inside
_OPTIONAL = ("optional", "default", "nullish", "catch", "prefault")
# The "t ??" of `args.limit ?? 10`, or the "t =" of `limit = 10`
_BEFORE_FALLBACK = Regex(rb"\w\s*(?:\?\?|\|\||=(?![=>]))")
_TAKE_A_VALUE = ("variable_declarator", "pair", "arguments")  # `const a = x`, `{ a: x }` and `f(x)`
_SHOWN_LENGTH = 40  # characters of an expression that a message quotes


def read_parameters(tracer: Tracer, schema: Expression, handler: Expression | None = None) -> Part[Parameter]:
    """Reads a map of zod fields, a `z.object(…)` or the like, or a JSON Schema. `handler` is the tool's function."""
    required = None  # only a JSON Schema lists the required names; with zod, each field says so itself
    is_json_schema = tracer.text(tracer.member(schema, "type")) == "object"
    if is_json_schema:
        properties = tracer.member(schema, "properties")
        if not properties:
            return Part(gaps=[gap_at(schema)])
        names = tracer.member(schema, "required")
        required = [tracer.text(name) for name in tracer.items(names)] if names else []
        schema = properties

    fallbacks = _fallbacks(tracer, handler) if handler else {}
    parameters = []
    gaps = []
    for entry in _fields(tracer, schema):
        if entry.key is None:  # such as `...more()`, which hides its keys
            gaps.append(gap_at(entry.key_at))
            continue
        chain = _chain(tracer, entry.value)
        is_required = _is_required(chain) if required is None else entry.key in required
        stated_default = _default_in_schema(tracer, chain)
        defaults = [stated_default] if stated_default else fallbacks.get(entry.key, [])
        places = [Place(SOURCE, entry.key_at.span)]
        choices = _choices(tracer, chain)
        parameters.append(Parameter(entry.key, places, is_required, choices, _one_value(tracer, defaults)))
    return Part(parameters, gaps)


def gap_at(expression: Expression) -> Gap:
    """Returns the gap that says that the expression cannot be read."""
    written = " ".join(text_of(expression.node).split())
    shown = written if len(written) <= _SHOWN_LENGTH else f"{written[:_SHOWN_LENGTH]}…"
    return Gap(expression.span, f"`{shown}` cannot be worked out without running it")


def _fields(tracer: Tracer, schema: Expression) -> list[Entry]:
    """Returns the fields of an object schema, with those of the schemas that it extends.

    The tracer gives whatever is no plain object, such as `base.extend({…})`, as an entry with no key. Such an entry is
    unwrapped here where possible, and otherwise returned as it is.
    """
    found = []
    pending = [schema]
    seen = set()  # a schema may refer to itself
    while pending:
        for entry in tracer.entries(pending.pop()):
            value = entry.value
            method = method_called(value.node)
            if entry.key is not None or value.node.id in seen:
                found.append(entry)
            elif method in ("object", "strictObject", "Object", "Struct"):  # z.object({…})
                pending += value.arguments[:1]
            elif method == "extend":  # base.extend({…})
                pending += [*value.arguments, _receiver(value)]
            elif method in _SAME_FIELDS:  # base.strict()
                pending.append(_receiver(value))
            elif text_of(field(value.node, "property")) == "shape":  # ...base.shape
                pending.append(value.child("object"))
            else:
                found.append(entry)
            seen.add(value.node.id)
    return found


def _receiver(call: Expression) -> Expression:
    """Returns the `z.string()` of `z.string().optional()`."""
    return call.child("function").child("object")


def _chain(tracer: Tracer, schema: Expression) -> list[Expression]:
    """Returns `z.string().optional()`, `z.string()` and `z`. A name for a shared schema gives way to that schema."""
    links: list[Expression] = []
    link = schema
    while len(links) < _LONGEST_CHAIN:
        if link.node.type.endswith("identifier") and text_of(link.node) not in _LIBRARIES:
            values = tracer.values(link)
            link = values[0] if len(values) == 1 else link
        links.append(link)
        if not method_called(link.node):
            break
        link = _receiver(link)
    return links


def _is_required(chain: list[Expression]) -> bool | None:
    """Whether a field such as `z.string().optional()` is required, or None if the chain does not tell."""
    if any(method_called(link.node) in _OPTIONAL for link in chain):
        return False
    if any(method_called(link.node) in _MAY_BE_OPTIONAL for link in chain):
        return None
    return True if text_of(chain[-1].node) in _LIBRARIES else None


def _choices(tracer: Tracer, chain: list[Expression]) -> list[str]:
    """Returns the choices of `z.enum([…]).optional()` or of `{ enum: […] }`, or none unless all can be read."""
    core = next((link for link in chain if method_called(link.node) not in (*_OPTIONAL, *_SAME_FIELDS)), chain[-1])
    listed = tracer.member(core, "enum") if core.node.type == "object" else None
    if method_called(core.node) == "enum" and core.arguments:
        listed = core.arguments[0]
    choices = [tracer.text(item) or "" for item in tracer.items(listed)] if listed else []
    return choices if all(choices) else []


def _default_in_schema(tracer: Tracer, chain: list[Expression]) -> Expression | None:
    """Returns the 10 of `z.number().default(10)` or of `{ default: 10 }`."""
    for link in chain:
        if method_called(link.node) == "default" and link.arguments:
            return link.arguments[0]
    return tracer.member(chain[-1], "default") if chain[-1].node.type == "object" else None


def _fallbacks(tracer: Tracer, handler: Expression) -> dict[str, list[Expression]]:
    """Returns the defaults in the tool's function by parameter: the 10 of `args.limit ?? 10` or `{ limit = 10 }`."""
    found = defaultdict(list)
    for function in tracer.values(handler):
        declared = scopes.declared_in(function.node)
        # The steps `(0,)` mean the function's whole first parameter: the `args` of `execute(args, context)`.
        args_names = [name for name, declaration in declared.items() if declaration.steps == (0,)]
        for match in _BEFORE_FALLBACK.finditer(function.module.source.data, *function.node.byte_range):
            name = function.at(function.module.at(match.start()))
            fallback = _fallback_after(name, args_names)
            if fallback:
                found[text_of(name.node)].append(fallback)
    return found


def _fallback_after(name: Expression, args_names: list[str]) -> Expression | None:
    """Returns the 10 for the `limit` of `args.limit ?? 10` or `{ limit = 10 }`, if that is a parameter of the tool.

    `args_names` are the variables that hold the tool's arguments.
    """
    parent = name.at(name.node.parent)
    outer = name.at(parent.node.parent)
    if parent.node.type == "object_assignment_pattern":
        # `execute({ limit = 10 })` or `const { limit = 10 } = args`
        owner = name.at(outer.node.parent)
        is_of_arguments = owner.node.type == "required_parameter" or text_of(field(owner.node, "value")) in args_names
        return parent.child("right") if is_of_arguments else None
    is_read_of_arguments = text_of(field(parent.node, "object")) in args_names
    has_fallback = text_of(field(outer.node, "operator")) in ("??", "||")
    # The result must be stored or passed on as it is. In a message such as `${args.limit ?? 0}`, the 0 is no default.
    is_used_as_it_is = outer.node.parent is not None and outer.node.parent.type in _TAKE_A_VALUE
    return outer.child("right") if is_read_of_arguments and has_fallback and is_used_as_it_is else None


def _one_value(tracer: Tracer, expressions: list[Expression]) -> Any:
    """Returns the string, number or boolean that all the expressions have, or else `UNKNOWN`."""
    texts = {tracer.text(expression) for expression in expressions}
    text = texts.pop() if len(texts) == 1 else None
    if text is None:
        return UNKNOWN
    # The text is the same for `"10"` and `10`, so the type comes from the syntax of the first value.
    kind = tracer.values(expressions[0])[0].node.type
    if kind in ("true", "false"):
        return kind == "true"
    if kind in ("string", "template_string"):
        return text
    with suppress(ValueError):
        if kind == "number":
            return float(text) if "." in text else int(text, 0)  # base 0 also reads `0x10`
    return UNKNOWN
