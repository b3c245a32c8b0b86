"""Finds former defaults on the lines of the docs that speak of an option's default in words that no pattern knows."""

from collections.abc import Iterator
from typing import NamedTuple

from plugfam.readers.data import Node
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import Package, Span, tense
from plugfam.surface.options import declared, states, user_docs
from plugfam.surface.options.model import last_step
from plugfam.surface.options.statements import stated_defaults
from plugfam_contracts.options.defaults import option_named, was_default

_KEY_AS_CODE = Regex(rb"""[`"'](?:\w++\.)*(?P<key>[A-Za-z_][\w-]*+)[`"':]""")  # `port`, "port": or `server.port: 80`
_VALUE = Regex(rb"""`[^`\s]++`|"[^"\s]++"|(?<![\w.])\d[\d,]*\d(?![\w.]\d)""")  # `auto`, "auto" or 8080
_MAX_VALUES_TRIED = 4  # on one line, since each costs a search of Git's history


class FormerDefault(NamedTuple):
    key: str
    place: Span
    default: Node  # today's


def former_defaults(package: Package) -> Iterator[FormerDefault]:
    """Yields the 5555 of "`port`: 5555 is the usual default", if that was the default and the line lacks today's."""
    if not package.files.is_checkout:
        return
    for document in user_docs(package):
        lines = {document.source.line_at(word.start) for word in document.source.places_of(b"efault")}
        for line in sorted(lines, key=lambda line: line.start):
            text = _with_key_below(line)
            key = _only_option_in(package, text)
            if key and not any(
                text.holds(stated.value.span) and stated.key == key for stated in stated_defaults(package)
            ):
                yield from _former_default_in(package, document, text, key)


def _with_key_below(line: Span) -> Span:
    """Returns the line and, if it is a comment in a sample, the next line too, which has the key that it describes."""
    if not line.text.lstrip().startswith(("// ", "# ")):
        return line
    return line._replace(end=line.source.line_at(line.end).end)


def _only_option_in(package: Package, text: Span) -> str | None:
    """Returns the option that the text names as code, unless it names several."""
    names = {match["key"].decode() for match in _KEY_AS_CODE.finditer(text.source.data, text.start, text.end)}
    keys = [key for key in declared(package) if last_step(key) in names]
    return keys[0] if len(keys) == 1 else None


def _former_default_in(package: Package, document: Markdown, text: Span, key: str) -> Iterator[FormerDefault]:
    default = declared(package)[key].default
    if isinstance(default.value, bool) or not isinstance(default.value, str | int | float):
        return  # a line on a switch names both of its values
    values = [text.source.span(*match.span()) for match in _VALUE.finditer(text.source.data, text.start, text.end)]
    if any(states(value.text, default.value) for value in values):
        return
    others = [value for value in values if states(value.text, default.value) is False and key not in value.text]
    for value in others[:_MAX_VALUES_TRIED]:

        def had_this_default(earlier: Package, written: str = value.text) -> bool:
            option = option_named(earlier, key)
            return option is not None and states(written, option.default.value) is True

        if not tense.is_past(package, value, document) and was_default(package, key, value, default, had_this_default):
            yield FormerDefault(key, value, default)
            return
