"""Checks the lines of the docs that speak of an option's default in words that no pattern knows."""

from collections.abc import Iterator

from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import Package, Problem, Span, once, tense
from plugfam.rules.compare import file_name, quoted
from plugfam.surface.options import declared, states, user_docs
from plugfam.surface.options.model import last_step
from plugfam.surface.options.statements import first_default_of_each_line, stated_defaults
from plugfam_contracts.options.defaults import option_named, was_default

_KEY_AS_CODE = Regex(rb"""[`"'](?:\w++\.)*(?P<key>[A-Za-z_][\w-]*+)[`"':]""")  # `port`, "port": or `server.port: 80`
_VALUE = Regex(rb"""`[^`\n]++`|"[^"\s]++"|(?<![\w.])\d[\d,]*+(?![\w.]\d)""")  # `auto`, "auto" or 8080
_STARTS_A_BLOCK = Regex(rb"\s*(?:[-*+] |\d+\. |[|#`]{2}|\||$)")  # a bullet, a row, a heading, a fence or a blank line
_ENDS_MID_SENTENCE = Regex(rb'(?!\s*[#"]).*[\w`,]\s*')  # "`port` has the usual", but no heading or JSON
_NUMBER_IN_BRACKETS = Regex(rb"(?P<digits>\d[\d,]*+)\)")  # the "5555)" of "`port` (5555)"
_BY_DEFAULT = Regex(rb"(?i)\bby\s+default\b")  # "By default, it is shown"


def check(package: Package) -> Iterator[Problem]:
    """Reports a line such as "`port`: 5555 is the usual default", if the default has changed since it was written."""
    if not package.files.is_checkout:
        return
    for document in user_docs(package):
        for word in first_default_of_each_line(document.source):
            text, keys = _text_with_options(package, word.source.line_at(word.start))
            if len(keys) == 1 and not _is_read_elsewhere(package, text, keys[0]):
                yield from _check_text(package, document, word, text, keys[0])
        yield from _check_values_in_brackets(package, document)


def _check_values_in_brackets(package: Package, document: Markdown) -> Iterator[Problem]:
    """Checks each number that follows an option's name with no word at all, as in "`port` (5555): where it listens"."""
    source = document.source
    for opening in source.places_of(b"` ("):
        number = _NUMBER_IN_BRACKETS.match(source.data, opening.end)
        if number:
            name_start = source.data.rfind(b"`", 0, opening.start)
            text = source.span(max(0, name_start), number.end())
            keys = _options_in(package, text)
            if len(keys) == 1:
                yield from _check_text(package, document, source.span(*number.span("digits")), text, keys[0])


def _text_with_options(package: Package, line: Span) -> tuple[Span, list[str]]:
    """Returns the line and the options that it names. If it names none, a line that it runs on with is added."""
    text = line
    keys = _options_in(package, text)
    if not keys:
        text = _with_next_line(line)
        keys = _options_in(package, text)
    if not keys:
        text = _with_previous_line(line)
        keys = _options_in(package, text)
    return text, keys


def _with_next_line(line: Span) -> Span:
    """Returns the line with the next, if that goes on with it: a wrapped sentence, or the key below a comment."""
    next_line = line.source.line_at(line.end)
    return line if _starts_a_block(next_line) else line.copy_with(end=next_line.end)


def _with_previous_line(line: Span) -> Span:
    """Returns the line with the one above, if a sentence is wrapped between them."""
    above = line.source.line_at(max(0, line.start - 1))
    is_wrapped = _ENDS_MID_SENTENCE.fullmatch(line.source.data, above.start, above.end) and not _starts_a_block(line)
    return line.copy_with(start=above.start) if is_wrapped else line


def _starts_a_block(line: Span) -> bool:
    return bool(_STARTS_A_BLOCK.match(line.source.data, line.start, line.end))


def _options_in(package: Package, text: Span) -> list[str]:
    """Returns the options that the text names as code."""
    names = {match["key"].decode() for match in _KEY_AS_CODE.finditer(text.source.data, text.start, text.end)}
    keys: list[str] = []
    for name in names:
        keys += _keys_by_last_step(package).get(name, [])
    return keys


@once
def _keys_by_last_step(package: Package) -> dict[str, list[str]]:
    """Groups the options by the name that a doc may use: `{"port": ["port", "server.port"]}`."""
    grouped: dict[str, list[str]] = {}
    for key in declared(package):
        grouped.setdefault(last_step(key), []).append(key)
    return grouped


def _is_read_elsewhere(package: Package, text: Span, key: str) -> bool:
    return any(stated.key == key and text.holds(stated.value.span) for stated in stated_defaults(package))


def _check_text(package: Package, document: Markdown, word: Span, text: Span, key: str) -> Iterator[Problem]:
    """`word` is the "default" in the text, where a finding points."""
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

    if not tense.is_past(package, word, document) and was_default(package, key, word, default, had_another_default):
        real_value = f"{quoted(default.value)} in {file_name(default.span)}"
        message = f"This was written for a former default of `{key}`. Now that is {real_value}"
        related = [(default.span, "declared here")]
        yield Problem(word, message, "State today's default.", related, key, is_last_resort=True)
