"""The defaults that the docs state for an option, in a cell, a sentence or a sample."""

import re
from collections.abc import Iterator

from plugfam.model import Fact, Record, Source, Span
from plugfam.readers.data import show
from plugfam.readers.markdown import Cell, Markdown
from plugfam.readers.regex import Regex
from plugfam.surface.options.claims import Claim, claims, variable_claims
from plugfam.surface.options.declarations import declared
from plugfam.surface.options.environment import VARIABLE
from plugfam.surface.options.listings import Listing, listings, user_docs
from plugfam.workspace.package import Package, once

# `30`, "fast", 30 seconds, true
_VALUE = (
    rb"""`[^`\n]+`|"[^"\n]*"|'[^'\n]*'|(?:true|false)\b"""
    rb"|-?\d+(?:[.,]\d+)*(?: ?(?!if |when )[a-zA-Z%]+)?(?![\w:/-]|\.\d)"
)
# "default: 5", "**Default:** `5`", "defaults to 5" or "the default is 5"
_DEFAULT_WORDS = rb"defaults?(?: value)?[*_]*(?:\s*[:=]|\s+(?:is|to))?"
_A_DEFAULT_OF = rb"a\s+default(?:\s+value)?\s+of"  # but not "the default of `port`"
_DEFAULT_THEN_VALUE = Regex(
    rb"(?i)(?<![\w`\"-])(?:%s|%s)[*_\s]+(?P<value>%s|(?<=: )[\w.-]+(?=\)))" % (_DEFAULT_WORDS, _A_DEFAULT_OF, _VALUE)
)
# "`5` (default)", "`5` (the default)" or "`5` by default"
_VALUE_THEN_DEFAULT = Regex(rb"(?i)(?P<value>`[^`\s]+`)\**\s+(?:\((?:the )?default\)|by default)")
# The last item of a legend such as "0=any 1=exact 0.7=default", but not "0=default", where 0 means "not set"
_LEGEND_DEFAULT = Regex(rb"(?m)(?<= )(?P<value>\d+\.\d+|[1-9]\d*)=default\r?$")
# "5 on Linux", "`a` if it is set" or "`a`, or `b`": there is more than one default.
# "5 if not set" is just what a default is.
_CONDITION = Regex(
    rb"[*_,]*\s+(?:on|if|when|for|in|with|unless|or|and|plus|under)\s"
    rb"(?!omitted|unset|unspecified|not (?:set|specified|given|provided))|\s*[+*/]"
)
NO_VALUE = ("", "-", "–", "—")  # in a Default cell. The row's text may then state the default.
_SENTENCE_END = Regex(rb"[.!?;]\s|\n\s*\n|\n\s*[-*#|]|\|")
_SPEAKS_OF_OPTIONS = Regex(r"option(?!al)|setting|config")  # in lower case
_CODE_SPAN = Regex(rb"`([^`\n]+)`")
# "`maxAge` (default 5)" or "`max_age` (default: 5)". A name of one word, such as `limit`, may be anything's.
_NAME_THEN_DEFAULT = Regex(rb"`(?P<name>[a-z][a-z0-9]*+[A-Z_]\w*+)`\s+(?P<remark>\(default[^()]*\))")
# "with the defaults:", "Default configuration" or "all values shown are the defaults"
_SHOWS_DEFAULTS = Regex(
    rb"(?i)default (config\w*|settings|options|values|flags)\b"
    rb"|(with|are|shows?|showing) (the |their |all |its )?defaults"
    rb"|defaults (are )?shown|^\W*defaults\W*$|\(defaults\)"
)
_FEWEST_DEFAULTS_SHOWN = 3  # entries of a sample
_LONGEST_INTRODUCTION = 300  # bytes before a sample, in which the line above it is looked for
_CHANGES_DEFAULTS = Regex(rb"(?i)enabl|overrid|chang|customi[sz]|instead|example|differ|replace")


class StatedDefault(Record):
    key: str
    value: Fact[str]  # as a cell would have it: "`30`", or "30 seconds"
    document: Markdown
    cell: Cell | None = None


@once
def stated_defaults(package: Package) -> list[StatedDefault]:
    """Returns each default that the docs state, once for each place."""
    found: dict[tuple[str, int], StatedDefault] = {}
    statements: list[StatedDefault] = []
    for claim in (*claims(package), *variable_claims(package)):
        # Skip a key that several sections have. A variable that is only named in passing is read as prose, below.
        if not claim.is_ambiguous and claim.listing.form != "passing":
            statements += _defaults_of(claim)
    for document in user_docs(package):
        for text in _text_before_defaults(document.source):
            statements += _defaults_in_prose(package, document, text)
    # A list item is read both as an entry and as prose, so the same place may have been found twice.
    for statement in statements:
        found.setdefault((statement.value.span.source.path, statement.value.span.start), statement)
    return list(found.values())


@once
def other_stated_defaults(package: Package) -> list[StatedDefault]:
    """Returns the defaults in listings that are not about the options, such as a table of a tool's parameters."""
    about_options = {claim.key.span for claim in (*claims(package), *variable_claims(package))}
    found: list[StatedDefault] = []
    for listing in listings(package):
        for entry in listing.entries:
            # A sample that is not about the options may be any other program's config.
            if listing.form != "sample" and entry.key.span not in about_options:
                found += _defaults_of(Claim(entry.key, entry, listing))
    return found


def defaults_of_other_names(package: Package) -> list[StatedDefault]:
    """Returns each default in a sentence, as in "`maxAge` (default 5)", that no option or listing accounts for."""
    found = []
    for document in user_docs(package):
        if not document.source.has(b"(default"):
            continue
        for match in _NAME_THEN_DEFAULT.finditer(document.source.data):
            values = default_values(document.source.span(*match.span("remark")))
            if len(values) == 1:
                found.append(StatedDefault(match["name"].decode(), values[0], document))
    if not found:
        return []
    known_places = {stated.value.span for stated in (*stated_defaults(package), *other_stated_defaults(package))}
    return [stated for stated in found if stated.value.span not in known_places]


def _defaults_of(claim: Claim) -> Iterator[StatedDefault]:
    """Yields the default that one entry states: in its Default cell, in its text, or as its value in a sample."""
    entry = claim.entry
    document = claim.listing.document
    if entry.default and entry.default.text not in NO_VALUE:
        yield StatedDefault(claim.key.value, Fact(entry.default.text, entry.default.span), document, entry.default)
        return
    sample = entry.sample
    if sample is not None and sample.mapping:  # a section, whose keys are entries of their own
        return
    text = entry.text if sample is None else with_comment_above(entry.text)
    values = default_values(text)
    if len(values) == 1:  # if the text names several defaults, it is unclear which is this option's
        yield StatedDefault(claim.key.value, values[0], document)
    # A sample's values are usually just examples, and count only if the text above calls them the defaults. Even then,
    # an empty list or section only shows where the user's own items go.
    if sample is not None and sample.value not in ([], {}) and _shows_defaults(claim.listing):
        yield StatedDefault(claim.key.value, Fact(f"`{show(sample.value)}`", sample.span), document)


def default_values(text: Span) -> list[Fact[str]]:
    """Returns each value that the text calls a default, or none if one depends on something, as in "5 on Linux"."""
    if "default" not in text.text.lower():  # much faster than the patterns
        return []
    data = text.source.data
    found = []
    for match in _DEFAULT_THEN_VALUE.finditer(data, text.start, text.end):  # "defaults to `5`"
        if _CONDITION.match(data, match.end()):
            return []
        found.append(match)
    if not found:
        found += _VALUE_THEN_DEFAULT.finditer(data, text.start, text.end)  # "`5` (default)"
        found += _LEGEND_DEFAULT.finditer(data, text.start, text.end)
    return [Fact(match["value"].decode(errors="replace"), text.source.span(*match.span("value"))) for match in found]


def first_default_of_each_line(source: Source) -> Iterator[Span]:
    """Yields the place of the word "default", "Default" or "DEFAULT", once for each line that has it."""
    words = [source.span(ending.start - len("d"), ending.end) for ending in source.places_of(b"efault")]
    words += source.words("DEFAULT")  # as a whole word only, since `DEFAULT_PORT` is a name
    line_end = 0
    for word in sorted(words, key=lambda word: word.start):
        if word.start >= line_end:
            line_end = source.line_at(word.start).end
            yield word


def _text_before_defaults(source: Source) -> Iterator[Span]:
    """Yields each line that says "default", with the rest of its paragraph above it. No line comes twice."""
    read_up_to = 0
    for word in first_default_of_each_line(source):
        paragraph_start = max(read_up_to, source.data.rfind(b"\n\n", read_up_to, word.start))
        read_up_to = source.line_at(word.start).end
        yield source.span(paragraph_start, read_up_to)


def _defaults_in_prose(package: Package, document: Markdown, text: Span) -> Iterator[StatedDefault]:
    """Yields the defaults in sentences. Each belongs to the option that its sentence names last before it."""
    for key, rest in sentences_on_options(package, document, text):
        values = default_values(rest)
        if not values:
            continue
        value = values[0]
        between = rest.copy_with(end=value.span.start).text
        option = declared(package).get(key)
        choices = {choice.text for choice in option.choices} if option else set()
        # In "`port` and `host`, which defaults to …", the default is not `port`'s. Only its choices may stand between.
        words_in_backticks = between.split("`")[1::2]
        has_other_name_between = not choices.issuperset(words_in_backticks)
        if not has_other_name_between and not document.is_in_code_block(value.span):
            yield StatedDefault(key, value, document)


def sentences_on_options(package: Package, document: Markdown, text: Span) -> list[tuple[str, Span]]:
    """Returns each option or variable that some lines of the page name in backticks, with the rest of that sentence."""
    options = declared(package)
    data = document.source.data
    found = []
    for code in _CODE_SPAN.finditer(data, text.start, text.end):
        key = code[1].decode(errors="replace")
        is_known = key in options or ("_" in key and VARIABLE.fullmatch(key))  # the first test is much faster
        if is_known and not _may_be_tool_parameter(key, document, code):
            sentence_end = _SENTENCE_END.search(data, code.end())
            found.append((key, document.source.span(code.end(), sentence_end.start() if sentence_end else len(data))))
    return found


def _may_be_tool_parameter(key: str, document: Markdown, code: re.Match[bytes]) -> bool:
    """Whether the key is a plain word, such as `limit`, and neither its line nor its heading speaks of options."""
    if not key.isalpha() or not key.islower():
        return False
    headings = document.headings_over(document.source.span(*code.span()))
    heading = headings[-1].text.lower() if headings else ""
    line = document.source.line_at(code.start())
    return heading != key and not _SPEAKS_OF_OPTIONS.search(line.text.lower() + heading)


def with_comment_above(line: Span) -> Span:
    """Returns a sample's line, with the line above it if that is a comment and not an option commented out."""
    start = line.source.line_at(max(0, line.start - 1)).start
    above = line.source.data[start : line.start].strip()
    is_own_comment = above.startswith((b"//", b"#")) and not re.match(rb'\W*\w+"?:', above)  # not `// "port": 80`
    return line.source.span(start, line.end) if is_own_comment else line


def _shows_defaults(sample: Listing) -> bool:
    """Whether the line above a sample says that its values are the defaults."""
    if len(sample.entries) < _FEWEST_DEFAULTS_SHOWN:
        return False  # "Turn it on with the default settings:" may stand above a sample of one switch
    block = sample.span
    before = block.source.data[max(0, block.start - _LONGEST_INTRODUCTION) : block.start]
    line = before.rstrip().rpartition(b"\n")[2].strip()
    return bool(_SHOWS_DEFAULTS.search(line)) and not _CHANGES_DEFAULTS.search(line)
