"""Checks the lines of the docs that speak of an option's default in words that no pattern knows."""

from collections.abc import Iterator

from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import Package, Problem, Span, tense
from plugfam.rules.compare import file_name, quoted
from plugfam.surface.options import declared, states, user_docs
from plugfam.surface.options.model import last_step
from plugfam.surface.options.statements import stated_defaults
from plugfam_contracts.options.defaults import option_named, was_default

_KEY_AS_CODE = Regex(rb"""[`"'](?:\w++\.)*(?P<key>[A-Za-z_][\w-]*+)[`"':]""")  # `port`, "port": or `server.port: 80`
_VALUE = Regex(rb"""`[^`\n]++`|"[^"\s]++"|(?<![\w.])\d[\d,]*+(?![\w.]\d)""")  # `auto`, "auto" or 8080
_STARTS_A_BLOCK = Regex(rb"\s*(?:[-*+] |\d+\. |[|#`]{2}|\||$)")  # a bullet, a row, a heading, a fence or a blank line
_BY_DEFAULT = Regex(rb"\bby\s+default\b")


def check(package: Package) -> Iterator[Problem]:
    """Reports a line such as "`port`: 5555 is the usual default", if the default has changed since it was written."""
    if not package.files.is_checkout:
        return
    for document in user_docs(package):
        lines = {document.source.line_at(word.start) for word in document.source.places_of(b"efault")}
        for line in sorted(lines, key=lambda line: line.start):
            text = line if _options_in(package, line) else _with_next_line(line)
            keys = _options_in(package, text)
            if len(keys) == 1 and not _is_read_elsewhere(package, text, keys[0]):
                yield from _check_text(package, document, text, keys[0])


def _with_next_line(line: Span) -> Span:
    """Returns the line with the next, if that goes on with it: a wrapped sentence, or the key below a comment."""
    next_line = line.source.line_at(line.end)
    goes_on = not _STARTS_A_BLOCK.match(line.source.data, next_line.start, next_line.end)
    return line._replace(end=next_line.end) if goes_on else line


def _options_in(package: Package, text: Span) -> list[str]:
    """Returns the options that the text names as code."""
    names = {match["key"].decode() for match in _KEY_AS_CODE.finditer(text.source.data, text.start, text.end)}
    return [key for key in declared(package) if last_step(key) in names]


def _is_read_elsewhere(package: Package, text: Span, key: str) -> bool:
    return any(stated.key == key and text.holds(stated.value.span) for stated in stated_defaults(package))


def _check_text(package: Package, document: Markdown, text: Span, key: str) -> Iterator[Problem]:
    default = declared(package)[key].default
    values = [match[0].decode() for match in _VALUE.finditer(text.source.data, text.start, text.end)]
    if not default or any(states(value, default.value) for value in values):
        return
    # A switch's default is told in words, as in "it is shown by default". Any other must stand there as a value.
    is_switch = isinstance(default.value, bool) and _BY_DEFAULT.search(text.source.data, text.start, text.end)
    if not is_switch and all(states(value, default.value) is None or key in value for value in values):
        return

    def had_another_default(earlier: Package) -> bool:
        option = option_named(earlier, key)
        if option is None or not option.default or option.default.value == default.value:
            return False
        return bool(is_switch) or any(states(value, option.default.value) for value in values)

    word_start = text.source.data.find(b"efault", text.start) - len("d")
    place = text.source.span(word_start, word_start + len("default"))
    if not tense.is_past(package, place, document) and was_default(package, key, place, default, had_another_default):
        real_value = f"{quoted(default.value)} in {file_name(default.span)}"
        message = f"This was written for a former default of `{key}`. Now that is {real_value}"
        yield Problem(
            place, message, "State today's default.", [(default.span, "declared here")], key, is_last_resort=True
        )
