"""Lets Python 3.11 parse source that uses the syntax of 3.12, by blanking what is new. Every offset is kept."""

import re

_COMMENT = rb"#[^\r\n]*"
_STRING_OPENING = rb"""(?<!\w)(?P<prefix>[A-Za-z]{0,2})(?P<quote>'''|\"\"\"|['"])"""  # `"`, `f'` or `rb'''`
_DEFINITION = (
    rb"\b(?P<keyword>def|class|type) +\w+"  # `def first`, `class Box` or `type Pair`
    rb"(?P<parameters>\[(?:[^][]|\[[^][]*\])*\])?"  # `[T]` or `[T: list[int]]`
    rb"(?= *[(:=])"
)
# Comments are matched too, so that a quote inside one opens no string.
_TOKEN = rb"%b|%b|%b" % (_COMMENT, _STRING_OPENING, _DEFINITION)
_ESCAPE_OR_OPENING_BRACE = rb"(?s)\\[^{]|\{\{?"  # in a string's text: `\"`, `{`, or the `{{` that opens no field
_BRACE_OR_STRING = rb"[{}]|" + _STRING_OPENING  # in the field of an f-string: `{names["a"]}`


def as_python_3_11(data: bytes) -> bytes:
    """Blanks type parameters and the insides of f-strings, and turns `type Pair = …` into an assignment."""
    result = bytearray(data)
    tokens = re.compile(_TOKEN)
    token = tokens.search(data)
    while token:
        end = token.end()
        if token["quote"]:
            end = _end_of_string(data, token)
            if _is_f_string(token):
                _fill(result, token.end(), end - len(token["quote"]), b" ")  # `f"{a}"` becomes `f"   "`
        elif token["keyword"] == b"type":  # `type Pair = …` becomes `_________ = …`
            _fill(result, token.start(), token.end(), b"_")
        elif token["parameters"]:  # `def first[T](…)` becomes `def first   (…)`
            _fill(result, token.start("parameters"), token.end("parameters"), b" ")
        token = tokens.search(data, end)
    return bytes(result)


def _fill(data: bytearray, start: int, end: int, byte: bytes) -> None:
    data[start:end] = byte * (end - start)


def _is_f_string(opening: re.Match[bytes]) -> bool:
    return b"f" in opening["prefix"].lower()


def _end_of_string(data: bytes, opening: re.Match[bytes]) -> int:
    """Returns the offset after the quote that closes the string which `opening` starts.

    Since 3.12, the braces of an f-string may hold strings in the same quotes: `f"{names["a"]}"`. So text inside braces
    is searched for other tokens than text outside them.
    """
    text_tokens = re.compile(_ESCAPE_OR_OPENING_BRACE + b"|" + opening["quote"])
    field_tokens = re.compile(_BRACE_OR_STRING)
    is_f_string = _is_f_string(opening)
    offset = opening.end()
    open_braces = 0
    while True:
        tokens = field_tokens if open_braces else text_tokens
        token = tokens.search(data, offset)
        if not token:
            return len(data)  # the string is never closed
        offset = token.end()
        if open_braces and token["quote"]:  # a string inside the braces, which is skipped whole
            offset = _end_of_string(data, token)
        elif token[0] == opening["quote"]:
            return offset
        elif is_f_string and token[0] == b"{":
            open_braces += 1
        elif is_f_string and token[0] == b"}":
            open_braces -= 1
