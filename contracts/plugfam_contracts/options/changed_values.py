"""Compares a default in the docs that has no declaration with the literals that Git shows have changed in the code."""

from collections.abc import Iterator

from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import Fact, Package, Problem, once, tense
from plugfam.surface.names import words_of
from plugfam.surface.options import user_docs
from plugfam.surface.options.model import last_step
from plugfam.surface.options.statements import StatedDefault, default_values, first_default_of_each_line
from plugfam_contracts.options import literals, mentions
from plugfam_contracts.options.literals import Literal, Value

# "`30`", '"fast"', "30 seconds", "true" or "`30` (half a minute)". Any other text is prose.
_ONE_VALUE = Regex(
    r"""(?P<value>`[^`]+`|"[^"]+"|'[^']+'|\d[\d,]*(?:\.\d+)?|true|false) ?(?P<unit>[a-zA-Z%]*)(?: \(.*\))?"""
)
_SECONDS_BY_UNIT = {"s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
# Words that many names have, and that so do not show two names to be about the same thing
_VAGUE_WORDS = {
    *("default", "name", "value", "max", "min", "ms", "config", "option", "enable", "enabled", "opencode"),
    *("a", "an", "the", "to", "of", "in", "on", "per", "is", "by", "for", "if", "or", "and", "const", "export"),
}


def check_default_of_key(package: Package, stated: StatedDefault) -> Iterator[Problem]:
    """Reports a default, such as "`maxAge` (default 5)", if a 5 in the code that has a word of that key has changed."""
    key_words = set(words_of(last_step(stated.key)))
    changed = _changed_literal(package, stated.document, stated.value, _telling(key_words) or key_words)
    if not changed and len(key_words) > 1:  # a vague word such as the "max" of `maxAge` counts within the whole name
        namesake = _changed_literal(package, stated.document, stated.value, key_words)
        if namesake and key_words <= literals.words_before(namesake):
            changed = namesake
    if changed:
        message = f"`{stated.key}` defaults to {stated.value.value} here, which the source no longer gives it"
        related = [(changed.span, "its value now")]
        yield Problem(stated.value.span, message, "State today's default.", related, stated.key, is_last_resort=True)


def check_defaults_of_no_key(package: Package, with_a_key: list[StatedDefault]) -> Iterator[Problem]:
    """Reports a default such as that in "a repo (`dots` by default)", if `DEFAULT_REPO = "dots"` has changed."""
    if not any(source.has(b"DEFAULT_") for source in mentions.source_files(package)):
        return
    for document, stated in _defaults_of_no_key(package, with_a_key):
        changed = _changed_literal(package, document, stated, _telling(set(words_of(stated.span.lines.text))))
        if changed:
            message = f"The default is {stated.value} here, but the source has changed it to `{changed.span.text}`"
            related = [(changed.span, "set here")]
            subject = _ONE_VALUE.sub(r"\g<value>", stated.value).strip("`\"'")  # the 500 of "500ms"
            yield Problem(stated.span, message, "State today's default.", related, subject, is_last_resort=True)


def _defaults_of_no_key(package: Package, with_a_key: list[StatedDefault]) -> Iterator[tuple[Markdown, Fact[str]]]:
    """Yields each value that a line of the docs calls a default, unless that line has the default of a key."""
    lines_with_key = {stated.value.span.lines for stated in with_a_key}
    for document in user_docs(package):
        for word in first_default_of_each_line(document.source):
            for value in default_values(document.source.line_at(word.start)):
                if value.span.lines not in lines_with_key:
                    yield document, value


def _changed_literal(package: Package, document: Markdown, stated: Fact[str], words: set[str]) -> Literal | None:
    """Returns the literal that had the stated value and now has another, if it is likely the one that the doc means.

    Its name must have all of several `words`, or else more of them than that of any literal which still has the value.
    """
    values = _values_meant(stated.value)
    if not values or not package.files.is_checkout or tense.is_past(package, stated.span, document):
        return None
    wanted_words = _singular(words)

    def shared_words(literal: Literal) -> int:
        return len(wanted_words & _singular_words_before(package, literal))

    changed = [literal for value in values for literal in literals.that_had(package, value)]
    likeliest = max(changed, key=shared_words, default=None)
    if not likeliest:
        return None
    has_every_word = shared_words(likeliest) == len(words)
    if has_every_word and len(words) > 1:
        return likeliest
    if isinstance(values[0], bool) and not has_every_word:  # there are so many that one shared word shows nothing
        return None
    unchanged = [literal for value in values for literal in literals.that_have(package, value)]
    words_to_beat = max(map(shared_words, unchanged), default=0)
    return likeliest if shared_words(likeliest) > words_to_beat else None


def _values_meant(text: str) -> list[Value]:
    """Returns what the code may have for a doc's value: 2, 120 or 120000 for "2 minutes". Prose gives none."""
    match = _ONE_VALUE.fullmatch(text)
    if not match:
        return []
    value = literals.value_of(match["value"])
    unit = match["unit"].lower()
    seconds = _SECONDS_BY_UNIT.get(unit) or _SECONDS_BY_UNIT.get(unit.removesuffix("s"))
    if seconds and unit != "ms" and isinstance(value, float):
        return [value, value * seconds, value * seconds * 1000]
    return [value]


def _telling(words: set[str]) -> set[str]:
    return words - _VAGUE_WORDS


@once
def _singular_words_before(_package: Package, literal: Literal) -> set[str]:
    """Kept, since many defaults may have the same value, and each is compared with every literal that has it."""
    return _singular(literals.words_before(literal))


def _singular(words: set[str]) -> set[str]:
    return {word.removesuffix("s") for word in words}
