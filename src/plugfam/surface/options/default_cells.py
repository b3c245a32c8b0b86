"""Whether a cell of a Default column, or a value in a sentence, states a given default."""

import json
from contextlib import suppress
from typing import Any

from plugfam.readers.regex import Regex

# "`30`", "off", "`30` (half a minute)" or "30 seconds"
_CELL = Regex(r"(?:`(?P<code>[^`]+)`|(?P<word>[^\s`]+))(?:\s*\(.*\))?(?P<unit>\s.*)?")
_BARE_VALUE = Regex(r"[a-z0-9][\w./:,-]*|\".*\"")  # `gpt-4o` or `"Any text"`, but not `Detected`
# "unset", "automatic", "<your name>", "a, b, ..." or code such as `env.PORT ?? 80`
_PLACEHOLDER = Regex(
    r"none|null|undefined|empty|unset|blank|auto\w*|required|optional|varies|n/a|default"
    r"|.*(<|…|\.\.\.| \?\? | \|\| ).*"
)
_QUOTED = Regex(r"""(?P<quote>["'])(?P<text>.*)(?P=quote)""")  # "fast" or 'fast'
_USUAL_PREFIX = Regex(r"^(\./|https?://)")  # which a doc may leave out: the start of `./notes.md` or `http://localhost`
_THOUSANDS_COMMA = Regex(r",(?=\d{3})")  # the comma of 10,000
# " seconds" or " lines"
_UNIT = Regex(
    r" (ms|s|(milli)?seconds?|min(ute)?s?|hours?|days?|tokens|characters|chars|bytes"
    r"|lines|items|results|entries|files|messages|times|retries|attempts|turns|words|levels)"
)
_UNIT_FACTORS = (24, 60, 1000, 1024, 1440, 3600, 60_000, 86_400, 3_600_000, 86_400_000)
_SWITCHES = {
    **dict.fromkeys(("true", "yes", "on", "enabled"), True),
    **dict.fromkeys(("false", "no", "off", "disabled"), False),
}


def states(cell: str, default: Any) -> bool | None:
    """Whether the cell, such as "`30`" or "30 seconds", states this default. Returns None where that cannot be told."""
    parts = _CELL.fullmatch(cell)
    if not parts:
        return None
    text = parts["code"] or parts["word"]
    is_bare = not parts["code"]  # it has no backticks
    value = _read_as_type_of(default, text)
    if value == default or (is_bare and text.lower() == str(default).lower()):
        return True
    if isinstance(value, str) and _bare_path(value) == _bare_path(default) and "://" not in value:
        return True  # the doc only leaves out the `./` or the `https://`, or writes the folder `docs` as `docs/`

    if isinstance(value, float) and _UNIT.fullmatch(parts["unit"] or ""):
        # "30 seconds" may well be right for a default of 30000, but the option's own unit is not known.
        is_in_other_unit = any(default in (value * factor, value / factor) for factor in _UNIT_FACTORS)
        return None if is_in_other_unit else False
    if value is None or parts["unit"] or _PLACEHOLDER.fullmatch(text.lower()):
        return None  # a value of another type, one that words follow, or a stand-in such as "automatic"
    if is_bare and isinstance(value, str) and not _BARE_VALUE.fullmatch(text):  # a word of prose
        return None
    if default in ("", None, [], {}):  # the cell may describe what the code does when it is empty
        return None
    return False


def _bare_path(text: str) -> str:
    """Returns `docs` for `./docs/`. A lone `/` stays."""
    return _USUAL_PREFIX.sub("", text).removesuffix("/") or text


def _read_as_type_of(default: Any, text: str) -> Any:
    """Returns the text as a value of the default's type, such as True for "on", or None if it is no such value."""
    if isinstance(default, bool):
        return _SWITCHES.get(text.lower())
    if isinstance(default, str):
        return text if text == default else _unquoted(text)  # the default itself may have quotes
    with suppress(ValueError, RecursionError):
        if isinstance(default, int | float):
            return float(_THOUSANDS_COMMA.sub("", text))
        value = json.loads(text)  # a list, an object or null
        if type(value) is type(default):
            return value
    return None


def _unquoted(text: str) -> str:
    """Returns `fast` for `"fast"`, `'fast'` or `fast`. Escapes inside double quotes are read as in JSON."""
    if text.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(text))
    quoted = _QUOTED.fullmatch(text)
    return quoted["text"] if quoted else text
