"""What any text for a terminal needs: colour, widths, and other people's text made harmless."""

import re
import unicodedata

from plugfam.readers.regex import Regex

# ANSI codes: 1 is bold, 2 dim, 31 red, 32 green, 33 yellow and 36 cyan.
_STYLES = {"error": "1;31", "warning": "1;33", "pass": "32", "note": "36", "bold": "1", "dim": "2"}
# Control characters, such as ESC, would move the cursor. Bidi characters, such as U+202E, would reorder the line.
_UNPRINTABLE = Regex("[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
ASCII = str.maketrans(
    {"│": "|", "┌": ",", "├": "|", "─": "-", "✓": "+", "✗": "x", "·": ".", "…": "~", "×": "x", "→": ">"}
)


def paint(text: str, style: str) -> str:
    """Returns the text in colour. Whoever prints it strips the colour again where the output is no terminal."""
    if not text:
        return ""
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m"


def printable(text: str) -> str:
    """Returns the text with each tab as spaces, and any other unprintable character as its Python escape."""
    return text if text.isprintable() else _UNPRINTABLE.sub(_spelt_out, text)


def width(text: str) -> int:
    """How many columns of a terminal it takes."""
    if text.isascii():
        return len(text)
    return sum(_character_width(character) for character in text)


def first_columns(text: str, room: int) -> str:
    text = text[:room]
    while width(text) > room:  # a wide character takes two
        text = text[:-1]
    return text


def last_columns(text: str, room: int) -> str:
    text = text[-room:]
    while width(text) > room:
        text = text[1:]
    return text


def _spelt_out(found: re.Match[str]) -> str:
    character = found.group()
    if character == "\t":
        return "    "
    return ascii(character).strip("'")


def _character_width(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    is_wide = unicodedata.east_asian_width(character) in ("W", "F")  # wide, or full-width
    return 2 if is_wide else 1
