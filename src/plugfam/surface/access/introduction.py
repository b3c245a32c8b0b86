"""Reads the text before a printed list of permission rules, to tell which `access` value the list is for."""

from plugfam.model import Record, Span
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.surface.access import EFFECTS

_BYTES_TO_LOOK_BACK = 1000

_VALUE = Regex(
    r"""[`"'](?P<all>all)[`"']"""  # `all`, in quotes since it is a common word
    r"|\b(?P<ask>ask-changes)\b"
    r"""|[`"'](?P<read>read-only)[`"']"""
    r"|readOnly\W{1,4}(?P<flag>true|false)"  # readOnly: true
)
_VALUE_OF_FLAG = {"true": "read-only", "false": "all"}
# A paragraph that opens with the setting: **`access: "read-only"`**
_LABEL = Regex(r"\W*(?:access|readOnly)[`:= ]{1,4}[`\"']?(?:all|ask-changes|read-only|true|false)\b")
_MARKER = Regex(r"<!-- generated:rules-(?P<value>[\w-]+) --")  # <!-- generated:rules-read-only -->
# "The default block:", "The plugin inserts:"
_SAYS_DEFAULT = Regex(r"(?i)\bdefault (permissions? )?(block|rules|permissions)|defaultRules|\binsert(s|ed)\b")
# "Add this to your config:", "To restrict it:"
_SAYS_USERS_OWN = Regex(r"(?i)\b(add|your|example|override|instead|yourself|to (keep|let|make|restrict))\b")
_SAYS_PLUGINS_OWN = Regex(r"defaultRules|plugin('s own| inserts| adds)")  # "The plugin adds these before yours:"
_SAYS_UNLIKE = Regex(r"(?i)\b(unlike|than|unless|without)\b")  # "Unlike `read-only`, it asks:"
_NAMESPACE_WILDCARD = Regex(r"\w[_.]\\?\*")  # acme_*, or acme_\* in a table
_BLANK_LINE = Regex(r"\n[ \t\r>]*\n")  # also inside a block quote
_FENCE = Regex(r"```|~~~")
_SENTENCE_BREAK = Regex(r"[.!?] (?=[A-Z`*])")  # the ". " of "It asks. The block:"


class _Introduction(Record):
    """The text before a printed list of rules."""

    heading: str
    paragraph: str  # the last one, on one line
    last_sentence: str
    opens_with_value: bool  # the paragraph starts like **`access: "read-only"`**
    named: list[str]  # the values that it names for the list


def values_introduced(doc: Markdown, block: Span, default: str) -> list[str]:
    """Returns the `access` values that a printed list of rules may be for, the likeliest first.

    It returns none if the text before the list does not present it as the plugin's own defaults.
    """
    paragraphs = _paragraphs_before(doc, block)
    marker = _MARKER.search(" ".join(paragraphs[-2:]))  # A heading or a sentence may follow the marker.
    if marker and marker["value"] in EFFECTS:  # <!-- generated:rules-read-only -->
        return [marker["value"]]
    if "plugfam:rules" in paragraphs[-1].lower():  # This marker names no value.
        return [default]
    introduction = _read_introduction(doc, block, paragraphs[-1])
    if not _presents_defaults(introduction, block):
        return []
    return _likely_values(introduction, default)


def _read_introduction(doc: Markdown, block: Span, last_paragraph: str) -> _Introduction:
    """Reads the paragraph and the heading before a block, and the `access` values that they name for it."""
    paragraph = _as_one_line(last_paragraph)
    last_sentence = _SENTENCE_BREAK.split(paragraph)[-1]
    headings = doc.headings_over(block)
    heading = headings[-1].text if headings else ""

    in_paragraph = _values_in(paragraph)
    opens_with_value = bool(in_paragraph and _LABEL.match(paragraph))
    named = [in_paragraph[0]] if opens_with_value else _values_in(last_sentence)
    if not named:
        named = _values_in(f"{heading} `{heading}`")  # A bare heading "read-only" needs quotes to count as a value.
    return _Introduction(heading, paragraph, last_sentence, opens_with_value, named)


def _presents_defaults(introduction: _Introduction, block: Span) -> bool:
    """Whether the text presents the block as the plugin's own rules, and not as rules for a user to add."""
    sentence = introduction.last_sentence
    if _SAYS_USERS_OWN.search(sentence) and not _SAYS_PLUGINS_OWN.search(sentence):
        return False
    if introduction.opens_with_value or _SAYS_DEFAULT.search(sentence):
        return True
    # A value or a "default" further up is weak evidence. So the block must also have the usual wildcard, `acme_*`.
    has_weak_sign = introduction.named or _SAYS_DEFAULT.search(f"{introduction.heading} {introduction.paragraph}")
    return bool(has_weak_sign and _NAMESPACE_WILDCARD.search(block.text))


def _likely_values(introduction: _Introduction, default: str) -> list[str]:
    """Returns the one value that the text clearly names for the block or, failing that, each that it may mean."""
    sentence = introduction.last_sentence
    named = introduction.named
    # As in "`access: "read-only"` denies changes. The default block:"
    goes_on_to_default_block = introduction.opens_with_value and "default" in sentence and not _values_in(sentence)
    is_named_in_passing = goes_on_to_default_block or _SAYS_UNLIKE.search(sentence)
    if len(set(named)) == 1 and not is_named_in_passing:
        return named
    return [default, *named, *_values_in(introduction.paragraph)]


def _paragraphs_before(doc: Markdown, block: Span) -> list[str]:
    start = max(0, block.start - _BYTES_TO_LOOK_BACK)
    text = doc.source.data[start : block.start].decode(errors="ignore")  # The cut may fall inside a character.
    return _BLANK_LINE.split(text.rstrip(" \t\r\n>"))


def _as_one_line(paragraph: str) -> str:
    """Its words after any code block, without the marks of a block quote."""
    prose = _FENCE.split(paragraph)[-1]
    return " ".join(prose.replace("\n>", "\n").split())


def _values_in(text: str) -> list[str]:
    """Returns the `access` values that the text names, in order. The older `readOnly: true` counts as "read-only"."""
    values = []
    for found in _VALUE.finditer(text):
        if found["flag"]:
            values.append(_VALUE_OF_FLAG[found["flag"]])
        else:
            values.append(found["all"] or found["ask"] or found["read"])
    return values
