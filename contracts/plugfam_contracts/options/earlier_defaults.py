"""Warns of a value in the docs that Git shows was an option's default, before the source changed it."""

import re
from collections.abc import Iterator

from plugfam.readers.data import Node, show
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Package, Problem, Record, RuleSet, Source, Span, Verdicts, evidence, once, tense
from plugfam.rules.compare import file_name, quoted
from plugfam.surface.names import words_of
from plugfam.surface.options import declared, states
from plugfam.surface.options.claims import Claim, claims
from plugfam.surface.options.environment import VARIABLE
from plugfam.surface.options.model import is_known, last_step
from plugfam.surface.options.statements import (
    StatedDefault,
    defaults_of_other_names,
    other_stated_defaults,
    stated_defaults,
)
from plugfam_contracts.options import changed_values, default_lines, mentions
from plugfam_contracts.options.defaults import option_named, was_default

_FEWEST_DEFAULTS_IN_SAMPLE = 2
_PLAIN_VALUE = Regex(r"""`"?(?P<code>[\w./:-]+)"?`|"(?P<text>[\w./:-]+)"|(?P<bare>[\d.]+|true|false)""")  # `30`
_LONG_NUMBER = Regex(r"\d{3,}")  # 8080
_WORD_IN_BACKTICKS = re.compile(r'`"?\w+"?`')  # `auto`
# After a name: the `= 5`, `: 5`, `?? 5`, `: int = 5`, `", 5` or `: z.number().default(5` that gives it a value
_GIVEN_VALUE = (
    rb"""(?:["']?\]?\)?\s*(?:[:=]|\?\?|\|\||\bor\b)|["'],|:\s*\w+\s*=|:[^\n]{0,120}?\.default\()\s*"""
    rb"""(?P<value>\d[\d_]*+(?:\.\d+)?(?!\s*[*/])|(?:true|false)\b|"[^"\n]*"|'[^'\n]*')"""
)

# After a name: the ` !== false` that is true by default, or the ` === true` that is not
_SWITCH = rb"\s*(?:(?P<on>!== false)|=== true)\b"

rules = RuleSet()


class _GivenValue(Record):
    text: str  # in lower case, without quotes
    span: Span
    is_fallback: bool  # the code uses it where the name has no value, as in `limit ?? 5`


@rules.rule("maybe-stale-default", severity="warning")
def maybe_stale_default(package: Package) -> Verdicts:
    """A doc has a value that Git shows was the default, and that the source has since changed.

    The rule checks what `stale-default` does not: a sample that shows mostly defaults without saying so, any line that
    names one option and the word "default", a default given as a word such as `auto`, and the default of something that
    is no declared option, such as a tool's parameter.

    The last is reported if a literal in the code had that value, now has another, and shares a word with the
    name or else with the doc's line, as `DEFAULT_MAX_AGE = 5` does with `ACME_MAX_AGE`. Git is not needed if a name of
    several words has just one fallback, as in `guard.readCap ?? 3`. A default is also compared with the option's
    description in a manifest.
    """
    yield from _check_samples(package)
    yield from default_lines.check(package)
    with_a_key = [*stated_defaults(package), *other_stated_defaults(package), *defaults_of_other_names(package)]
    yield from changed_values.check_defaults_of_no_key(package, with_a_key)
    for stated in with_a_key:
        option = option_named(package, stated.key)
        # `other_stated_defaults` come from tables about something else, so a name there need not mean the option.
        if option and option.default and stated in stated_defaults(package):
            yield from _check_uncompared_value(package, stated, option.default)
        elif not _is_default_of_parameter(package, stated):  # which `tools/stale-default` compares
            verdicts = list(_check_against_given_values(package, stated))
            verdicts = verdicts or list(_check_against_description(package, stated))
            yield from verdicts or changed_values.check_default_of_key(package, stated)


def _check_against_description(package: Package, stated: StatedDefault) -> Iterator[Problem]:
    """Reports a default that the option's description, such as "Default: ~/Notes.", once had and now lacks."""
    description = _description_of_default(package, stated.key)
    if not description or not stated.value.value.startswith("`"):  # without backticks, it may be prose
        return
    value = stated.value.value.strip('`"')
    whole_value = rf"(?<![\w/~.-]){re.escape(value)}(?![\w/-]|\.\w)"  # `~/Notes`, but not in `~/Notes/new`

    def has_value(version: Package) -> bool:
        text = _description_of_default(version, stated.key)
        return text is not None and re.search(whole_value, text.text) is not None

    if has_value(package) or tense.is_past(package, stated.value.span, stated.document):
        return
    if evidence.was_in_step(package, stated.value.span, [description.span], has_value):
        message = f"`{stated.key}` defaults to {stated.value.value} here, which its description no longer says"
        related = [(description.span, "its description")]
        yield Problem(stated.value.span, message, "State today's default.", related, subject=stated.key)


def _description_of_default(package: Package, key: str) -> Node | None:
    """Returns the `description` that a JSON Schema gives the option, if that speaks of a default."""
    option = declared(package).get(key)
    for declaration in option.declarations if option else ():
        description = declaration.place["description"]
        if declaration.is_in_manifest and "default" in description.text.lower():
            return description
    return None


def _is_default_of_parameter(package: Package, stated: StatedDefault) -> bool:
    """Whether the doc's default is for a tool's parameter: it is under that tool's heading, or there is one tool."""
    headings = " ".join(heading.text for heading in stated.document.headings_over(stated.value.span))
    tools = package.surface.tools
    for tool in tools:
        parameter = tool.parameters.items.get(stated.key) if tool.parameters else None
        if parameter and is_known(parameter.default) and (tool.name in headings or len(tools) == 1):
            return True
    return False


def _check_uncompared_value(package: Package, stated: StatedDefault, default: Node) -> Iterator[Problem]:
    """Reports a documented default that `stale-default` lets pass, if Git shows that the option once had that value.

    That is a word such as `auto`, which may only describe the default, or a value that some other fallback still has.
    """
    written = stated.value.value
    agrees = states(written, default.value)
    is_vague_word = agrees is None and default.text and _WORD_IN_BACKTICKS.fullmatch(written)
    if not is_vague_word and agrees is not False:
        return

    def had_this_default(earlier: Package) -> bool:
        option = option_named(earlier, stated.key)
        return option is not None and states(written, option.default.value) is True

    is_past = tense.is_past(package, stated.value.span, stated.document)
    if not is_past and was_default(package, stated.key, stated.value.span, default, had_this_default):
        yield _former_default(stated.key, written, stated.value.span, default)


def _former_default(key: str, written: str, place: Span, default: Node) -> Problem:
    real_value = f"{quoted(default.value)} in {file_name(default.span)}"
    message = f"`{key}` is {written} here, its former default. Now that is {real_value}"
    return Problem(place, message, "Show the new default.", [(default.span, "declared here")], key, is_last_resort=True)


def _check_samples(package: Package) -> Verdicts:
    """Checks each config sample that mostly shows the defaults, since its other values may be former defaults."""
    options = declared(package)
    # `stale-default` checks the values of a sample that says it shows the defaults.
    stated_places = {stated.value.span for stated in stated_defaults(package)}
    by_sample: dict[Span, list[Claim]] = {}
    for claim in claims(package):
        option = options.get(claim.key.value)
        sample = claim.entry.sample
        is_one_value = sample is not None and isinstance(sample.value, str | int | float)
        # Where the default is empty, a sample is bound to show some other value.
        if is_one_value and option and option.default and option.default.value not in ("", None):
            by_sample.setdefault(claim.listing.span, []).append(claim)

    for sample_claims in by_sample.values():
        others = [claim for claim in sample_claims if not _shows_default(package, claim)]
        default_count = len(sample_claims) - len(others)
        if default_count < max(len(others), _FEWEST_DEFAULTS_IN_SAMPLE):
            # This sample shows a setup of its own. Only a number that the page repeats is more than an example.
            others = [claim for claim in others if default_count and _is_repeated_number(claim)]
        else:
            yield from [AGREES] * default_count
        for claim in others:
            if claim.entry.sample is not None and claim.entry.sample.span not in stated_places:
                yield from _check_sample_value(package, claim)


def _is_repeated_number(claim: Claim) -> bool:
    """Whether the sample's value is a long number, such as 13099, that also stands in the page's prose."""
    sample = claim.entry.sample
    if sample is None or not _LONG_NUMBER.fullmatch(sample.span.text):
        return False
    document = claim.listing.document
    matches = re.finditer(rb"\b%s\b" % sample.span.text.encode(), document.source.data)
    return any(not document.is_in_code_block(document.source.span(*match.span())) for match in matches)


def _shows_default(package: Package, claim: Claim) -> bool:
    option = declared(package).get(claim.key.value)
    sample = claim.entry.sample
    return option is not None and sample is not None and sample.value == option.default.value


def _check_sample_value(package: Package, claim: Claim) -> Iterator[Problem]:
    """Reports a value in a config sample if Git shows that it was the option's default while the sample had it."""
    key = claim.key.value
    sample = claim.entry.sample
    default = declared(package)[key].default
    if sample is None or tense.is_past(package, sample.span, claim.listing.document):
        return

    def had_this_default(earlier: Package) -> bool:
        return _shows_default(earlier, claim)

    if was_default(package, key, sample.span, default, had_this_default):
        yield _former_default(key, f"`{show(sample.value)}`", sample.span, default)


def _check_against_given_values(package: Package, stated: StatedDefault) -> Verdicts:
    """Checks a documented default that has no declaration against the values that the code gives to that name."""
    plain = _PLAIN_VALUE.fullmatch(stated.value.value)
    if not plain:  # prose, such as "the current folder"
        return
    value = (plain["code"] or plain["text"] or plain["bare"]).lower()  # without its backticks or quotes
    given = _given_values(package, stated.key)
    is_given = any(other.text == value for other in given)
    if is_given and all(other.text == value for other in given):
        yield AGREES
    if is_given:  # if the name has other values too, only Git can tell whether this one is left over
        return
    if not given or tense.is_past(package, stated.value.span, stated.document):
        return
    fallback = _sure_fallback(stated.key, given)
    if fallback:
        message = (
            f"`{stated.key}` defaults to {stated.value.value} here, but the source falls back on `{fallback.text}`"
        )
        related = [(fallback.span, "the fallback")]
        yield Problem(stated.value.span, message, "Change the one that is wrong.", related, subject=stated.key)


def _sure_fallback(key: str, given: list[_GivenValue]) -> _GivenValue | None:
    """Returns the fallback that is surely the key's default, such as the 3 of `guard.readCap ?? 3`, if there is one."""
    if len(words_of(last_step(key))) <= 1:  # a one-word name such as `limit` may be any function's
        return None
    fallbacks = [other for other in given if other.is_fallback]
    if len({fallback.text for fallback in fallbacks}) != 1:
        return None
    fallback = fallbacks[0]  # all have the same value
    means_not_set = fallback.text in ("", "0") or fallback.text.startswith(("(", "<"))  # such as "(unset)"
    return None if means_not_set else fallback


@once
def _given_values(package: Package, key: str) -> list[_GivenValue]:
    """Returns each literal that the code gives to a name that ends like the key: `maxAge` or `DEFAULT_MAX_AGE`."""
    words = [word.encode(errors="replace") for word in words_of(last_step(key))]
    name = b"[_-]?".join(map(re.escape, words))
    if VARIABLE.fullmatch(key) and len(words) > 2:  # the constant of `ACME_MAX_AGE` lacks the plugin's prefix
        words = words[1:]
        name = b"(?:%b|default_%b)" % (name, b"_".join(words))
    found = []
    for source in mentions.source_files(package):
        if not package.derived(source, _with_words_joined).has(b"".join(words)):  # far quicker than the patterns
            continue
        data = source.data.lower()
        # `cache !== false` makes true the default, and `cache === true` makes it false.
        for match in re.finditer(name + _SWITCH, data):
            is_on = bool(match["on"])
            found.append(_GivenValue("true" if is_on else "false", source.span(*match.span()), is_fallback=is_on))
        for match in re.finditer(name + _GIVEN_VALUE, data):  # such as `maxAge = 5` or `maxAge ?? 5`
            text = match["value"].decode(errors="replace")
            is_string = text.startswith(("'", '"'))
            text = text[1:-1] if is_string else text.replace("_", "")  # drop the quotes, or the "_" of 30_000
            found.append(_GivenValue(text, source.span(*match.span("value")), is_fallback=b"??" in match[0]))
    return found


def _with_words_joined(source: Source) -> Source:
    """Returns a text in which `maxAge`, `MAX_AGE` and `max-age` are all `maxage`."""
    return Source(source.path, source.data.lower().translate(None, delete=b"_-"))
