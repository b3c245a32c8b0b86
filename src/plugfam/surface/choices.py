"""Reads where a doc lists the choices of an option or a parameter, such as "`fast`, `safe` or `off`"."""

import re
from collections.abc import Collection, Iterable, Iterator

from plugfam.model import Fact, Record, Span
from plugfam.readers.regex import Regex

_QUOTED = Regex(rb'`[^`\n]+`|"[^"`\n]*"')  # `fast` or "fast"
# What stands between the choices of "`a`, `b` (the default) or `c`", and of "`a` \| `b`"
_BETWEEN_CHOICES = Regex(rb"(\s*\([^()]*\))?\s*(,\s*or|,|or|\\\||/)\s*")
_CHOICE = Regex(rb"""[^\s`"'|\\]+""")  # each word of `"a" | "b"`
_WORD = Regex(r"[\w-]+")  # `read-only`
_BARE_RUN = Regex(r"(?<![\w-])[\w-]++(?:(?:,? or |, | ?/ ?| ?\\?\| ?)[\w-]++)+")  # "list / count / clear"


class OutdatedChoices(Record):
    gone: list[str]  # the text names these, and they are choices no more
    new: list[str]  # these are choices now, and the text lacks them


def runs_of_choices(text: Span) -> Iterator[list[Fact[str]]]:
    """Yields each list of two or more quoted values in the text: `["a", "b"]` for "`a` or `b`"."""
    source = text.source
    run: list[Fact[str]] = []
    previous_end = text.start
    for quoted in _QUOTED.finditer(source.data, text.start, text.end):
        if not _BETWEEN_CHOICES.fullmatch(source.data, previous_end, quoted.start()):
            if len(run) > 1:
                yield run
            run = []
        words = list(_CHOICE.finditer(source.data, quoted.start(), quoted.end()))
        is_key = quoted[0].startswith(b'"') and source.data.startswith(b":", quoted.end())  # in JSON: "a", "b": 1
        # One quotation is one choice, or several as in `"a" | "b"`. Other words, such as `npm install`, are no choices.
        if not is_key and (len(words) == 1 or b"|" in quoted[0]):
            run += [Fact(word[0].decode(errors="replace"), source.span(*word.span())) for word in words]
        previous_end = quoted.end()
    if len(run) > 1:
        yield run


def outdated_choices(
    text: Span, choices: Collection[str], earlier_lists: Iterable[Collection[str]]
) -> OutdatedChoices | None:
    """Returns the removed and the added choices if the text lists the choices of an earlier commit, or else None.

    `earlier_lists` comes from Git, which is slow. It is read only if the text looks outdated, so pass a generator.
    """
    written = text.text
    named = [choice for choice in choices if _has_word(written, choice)]
    if len(named) < len(choices) / 2:
        return None  # the text does not try to list the choices
    undocumented = [choice for choice in choices if choice not in named and not any(text.source.words(choice))]
    extra_words = _words_beside(written, choices)
    if not undocumented and not extra_words:
        return None  # the page lacks no choice, and the text lists nothing else
    for earlier in earlier_lists:
        text_has_this_list = len(earlier) >= 2 and all(_has_word(written, choice) for choice in earlier)
        if not text_has_this_list:
            continue
        # A removed choice such as "list" may be an ordinary word of the sentence. It counts only if it is listed among
        # the choices, or if the page lacks a new choice, which may have replaced it.
        gone = [choice for choice in earlier if choice not in choices and (undocumented or choice in extra_words)]
        added = [choice for choice in undocumented if choice not in earlier]
        if gone or added:
            return OutdatedChoices(gone, added)
    return None


def _words_beside(text: str, choices: Collection[str]) -> set[str]:
    """Returns the words that are listed among the choices, but are none: `clear` in "list / count / clear".

    A list counts if at least half of its words are choices.
    """
    others: set[str] = set()
    for run in _BARE_RUN.findall(text.replace("`", "").replace('"', "")):
        words = set(_WORD.findall(run)) - {"or"}
        if len(words.intersection(choices)) * 2 >= len(words):
            others |= words.difference(choices)
    return others


def _has_word(text: str, word: str) -> bool:
    return word in text and re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text) is not None
