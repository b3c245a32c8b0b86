"""Tells a string that is raised as an error code, as in `new AcmeError("TIMEOUT")`, from other strings in capitals."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from plugfam.readers.regex import Regex
from plugfam.readers.syntax import parts, text_of
from plugfam.readers.typescript import Module
from plugfam.surface.codes.lists import CODE

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

# `AcmeError`, `toolFailure` or `fail`, but not `isAcmeError` or `onError`
_RAISING_FUNCTION = Regex(r"(?!(is|has|on)[A-Z])\w+(Error|Failure)|fail|failure|refus(e|al)|error|errorText|codeText")
# Expressions that hand a string on: `a ? "X" : "Y"`, `a || "X"`, `"X" as Code` and `("X")`
_WRAPPERS = ("ternary_expression", "binary_expression", "as_expression", "parenthesized_expression")

# What stands just before a string that may be raised.
_LOOK_BEHIND = 120  # bytes
_IN_FIRST_ARGUMENT = Regex(rb"(?:rror|ail|ailure)\([^(){},]*$")  # `new AcmeError(isLate ?`
_CODE_KEY = Regex(rb"code[\"']?\s*(?::[\w\s]+=|[:=])$")  # `code:`, `code =` or `code: Code =`
_CONSTANT_NAME = Regex(rb"const +(?P<name>\w+)(?: *: *\w+)? *=$")  # `const FULL =` or `const full: Code =`
_NO_CODE = ("string", "template_string", "number")  # a first argument that is a message or a status
_MAX_HELPERS = 2  # between a code and the error that is made of it


def is_raise(modules: Sequence[Module], module: Module, quote_offset: int, code: str) -> bool:
    """Whether the string that opens with `code`, and whose quote is at this offset, surely raises that code."""
    data = module.source.data
    code_end = quote_offset + 1 + len(code)
    is_message = data.startswith(b":", code_end)  # "TIMEOUT: it took too long"
    text_before = data[max(0, quote_offset - _LOOK_BEHIND) : quote_offset].rstrip()
    constant = _CONSTANT_NAME.search(text_before)
    if constant and not is_message:  # const FULL = "DISK_FULL"
        return _is_raised_by_name(modules, constant["name"], code)
    if not is_message and not _may_precede_raise(text_before, code):
        return False

    value = _expression_at(module, quote_offset)
    if not value or not value.parent:
        return False
    container = value.parent
    callee = _callee(container)
    if is_message:
        # A message for the user goes on with "Next step: …", or is given to `new Error(…)`.
        has_next_step = "next step" in text_of(container).lower()
        return has_next_step or (callee.endswith("Error") and _has_several_words(code))
    if callee:  # fail("TIMEOUT")
        return _is_raised_argument(modules, value, code)
    return _is_code_of_error(container, code)  # { code: "TIMEOUT" }


def _has_several_words(code: str) -> bool:
    """Whether the code is like `DISK_FULL`. One word, such as `NOTE` or `USD`, is too often no error code."""
    return "_" in code


def _is_raised_argument(modules: Sequence[Module], value: Syntax, code: str, helpers: int = 0) -> bool:
    """Whether this argument of a call becomes an error's code. `helpers` counts the functions followed so far."""
    arguments = value.parent
    callee = _callee(arguments)
    if not arguments or not callee:
        return False
    position = parts(arguments).index(value)
    is_raising_call = _is_raising_call(callee, arguments)
    if is_raising_call and position == 0:  # new AcmeError("DISK_FULL", …)
        return True

    # For any other argument, the definition of the function shows what becomes of it.
    function_name = callee.rpartition(".")[2]
    definition = _definition(modules, function_name) if helpers < _MAX_HELPERS else None
    if not definition:  # so go by the call alone, as for a library's `new AcmeError("The disk is full", "DISK_FULL")`
        has_earlier_code = any(_may_be_code(argument) for argument in parts(arguments)[:position])
        return is_raising_call and _has_several_words(code) and not has_earlier_code
    module, parameters = definition
    function = parameters.parent
    if position >= len(parts(parameters)) or not function:
        return False
    parameter = parts(parameters)[position]
    if is_raising_call:  # constructor(message, code)
        return "code" in text_of(parameter).lower()

    # The function is a helper, such as `stop(reason)`. See whether its body raises that parameter.
    name = text_of(parameter.child_by_field_name("pattern")).encode()
    uses = _uses_of(name, module, parameters.end_byte, function.end_byte)
    return bool(name) and any(_is_raised_argument(modules, use, code, helpers + 1) for use in uses)


def _may_be_code(argument: Syntax) -> bool:
    """Whether the argument is a code in quotes, or anything but a plain message or number, such as a variable."""
    without_quotes = text_of(argument)[1:-1]
    return argument.type not in _NO_CODE or bool(CODE.fullmatch(without_quotes))


def _is_raised_by_name(modules: Sequence[Module], name: bytes, code: str) -> bool:
    """Whether the constant of that name, which holds the code, is used as an error's code anywhere."""
    for module in modules:
        for use in _uses_of(name, module, 0, len(module.source.data)):
            is_code_field = use.parent is not None and _is_code_of_error(use.parent, code)
            if is_code_field or _is_raised_argument(modules, use, code):
                return True
    return False


def _uses_of(name: bytes, module: Module, start: int, end: int) -> Iterator[Syntax]:
    """Yields each use of the name as a whole argument or value, as in `fail(name)`, between two offsets."""
    for match in re.compile(name + rb"(?=\s*[,)}])").finditer(module.source.data, start, end):
        use = module.at(match.start())
        if use.type == "identifier" and use.byte_range == match.span():
            yield use


def _definition(modules: Sequence[Module], name: str) -> tuple[Module, Syntax] | None:
    """Returns the module and the parameter list of the function of that name, or of the class's constructor."""
    word = re.escape(name.encode())
    # `function name(`, `const name = async (` or `class Name extends Error { constructor(`
    function = rb"(?:function %s\b[^(\n]*|const %s *= *(?:async *)?)\(" % (word, word)
    constructor = rb"class %s\b[^{}]*\{[^{}]*?constructor *\(" % word
    for module in modules:
        data = module.source.data
        if name.encode() not in data:
            continue
        match = re.search(function, data) or re.search(constructor, data)
        parameters = module.at(match.end() - 1).parent if match else None
        if parameters and parameters.type == "formal_parameters":
            return module, parameters
    return None


def _may_precede_raise(text: bytes, code: str) -> bool:
    """Whether a raised code could follow this text. This quick look saves parsing most files."""
    if text.endswith(b"("):  # a first argument
        return True
    if text.endswith(b","):  # a later argument, or just an item of some list
        return _has_several_words(code)
    is_else_branch = text.endswith(b" :") and b"?" in text
    if is_else_branch or text.endswith((b"?", b"||")):  # new AcmeError(isLate ? "TIMEOUT" : "OFFLINE")
        return bool(_IN_FIRST_ARGUMENT.search(text))
    return bool(_CODE_KEY.search(text))  # code: "TIMEOUT"


def _expression_at(module: Module, quote_offset: int) -> Syntax | None:
    """Returns the string with any `a ? … : …` or `a || …` around it. None if it is no string, or is only compared."""
    value = module.at(quote_offset).parent
    if not value or value.start_byte != quote_offset or not value.type.endswith("string"):
        return None
    while value.parent and value.parent.type in _WRAPPERS:
        operator = text_of(value.parent.child_by_field_name("operator"))
        if operator.startswith(("=", "!")):  # `===` or `!==`
            return None
        value = value.parent
    return value


def _callee(arguments: Syntax | None) -> str:
    """What is called with these arguments. Empty where the node is no argument list."""
    if not arguments or arguments.type != "arguments" or not arguments.parent:
        return ""
    function = parts(arguments.parent)[0]
    return text_of(function)


def _is_raising_call(callee: str, arguments: Syntax) -> bool:
    if callee == "super":  # `super("TIMEOUT")` sets the code only in an error's constructor
        return _is_in_error_class(arguments)
    if callee.endswith(".error"):  # `console.error` only logs
        return False
    function_name = callee.rpartition(".")[2]
    return bool(_RAISING_FUNCTION.fullmatch(function_name))


def _is_code_of_error(member: Syntax, code: str) -> bool:
    """Whether this field or property is an error's `code`. `{ code: "USD" }` and `{ code: "EN_GB", name }` are data."""
    key = member.child_by_field_name("key") or member.child_by_field_name("name")
    if text_of(key).strip("\"'") != "code":
        return False
    if member.type == "public_field_definition":  # class DiskError { code = "DISK_FULL" }
        return True
    object_literal = member.parent
    if member.type != "pair" or not object_literal:
        return False
    if "warn" in _callee(object_literal.parent).lower():  # `warn({ code: "SLOW" })` raises no error
        return False

    keys = {text_of(part.child_by_field_name("key") or part) for part in parts(object_literal)}
    # The keys beside `code` tell: an error has a message or a next step, and data has a name or a label.
    if any(name.startswith(("message", "next")) for name in keys):
        return True
    return _has_several_words(code) and keys.isdisjoint({"name", "label", "title"})


def _is_in_error_class(node: Syntax) -> bool:
    """Whether the node stands in a class such as `class DiskError extends Error { … }`."""
    while node.parent and node.parent.type != "class_body":
        node = node.parent
    if not node.parent:
        return False
    extends_clause = text_of(node.parent.prev_named_sibling)
    return any(word in extends_clause for word in ("Error", "Failure", "Exception"))
