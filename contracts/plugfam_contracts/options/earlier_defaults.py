"""Values in the docs that no declaration contradicts outright, and that Git shows the source has moved away from."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from plugfam.readers.data import Node, show
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Package, Problem, RuleSet, Source, Span, Verdicts, evidence, tense
from plugfam.rules.compare import file_name, quoted
from plugfam.surface.names import words_of
from plugfam.surface.options import declared, states
from plugfam.surface.options.claims import Claim, claims
from plugfam.surface.options.model import is_known, last_step
from plugfam.surface.options.statements import StatedDefault, other_stated_defaults, stated_defaults
from plugfam_contracts.options import mentions
from plugfam_contracts.options.defaults import option_named
from plugfam_contracts.options.former_names import MAX_FILES_IN_HISTORY

_FEWEST_DEFAULTS_IN_SAMPLE = 2
_PLAIN_VALUE = Regex(r"""`"?(?P<code>[\w./:-]+)"?`|"(?P<text>[\w./:-]+)"|(?P<bare>[\d.]+|true|false)""")  # `30`
_WORD_IN_BACKTICKS = re.compile(r'`"?\w+"?`')  # `auto`
# After a name: the `= 5`, `: 5`, `?? 5`, `: int = 5`, `", 5` or `: z.number().default(5` that gives it a value
_GIVEN_VALUE = (
    rb"""(?:["']?\]?\)?\s*(?:[:=]|\?\?|\|\||\bor\b)|["'],|:\s*\w+\s*=|:[^\n]{0,120}?\.default\()\s*"""
    rb"""(?P<value>\d[\d_]*+(?:\.\d+)?(?!\s*[*/])|(?:true|false)\b|"[^"\n]*"|'[^'\n]*')"""
)

# After a name: the ` !== false` that is true by default, or the ` === true` that is not
_SWITCH = rb"\s*(?:(?P<on>!== false)|=== true)\b"

rules = RuleSet()


class _GivenValue(NamedTuple):
    text: str  # in lower case, without quotes
    span: Span
    is_fallback: bool  # the code uses it where the name has no value, as in `limit ?? 5`


@rules.rule("maybe-stale-default", severity="warning")
def maybe_stale_default(package: Package) -> Verdicts:
    """A doc has a value that Git shows was the default, and that the source has since changed.

    This is for a sample in which most values are the defaults, though nothing says so. It is also for the default of
    something that is no declared option, such as a tool's parameter: there, each value that the code gives to that name
    counts, as in `limit = 5`, `args.limit ?? 5` or `DEFAULT_LIMIT = 5`. A word such as `auto` counts too, which
    `stale-default` takes for a description. Git is not needed where a name of several words has just one fallback, as
    in `guard.readCap ?? 3`.
    """
    yield from _check_samples(package)
    for stated in (*stated_defaults(package), *other_stated_defaults(package)):
        option = option_named(package, stated.key)
        if option and option.default and stated in stated_defaults(package):
            yield from _check_vague_word(package, stated, option.default)
        elif not _is_default_of_parameter(package, stated):  # which `tools/stale-default` compares
            yield from _check_against_given_values(package, stated)


def _is_default_of_parameter(package: Package, stated: StatedDefault) -> bool:
    """Whether the statement stands in the section of a tool that has a known default for a parameter of that name."""
    headings = " ".join(heading.text for heading in stated.document.headings_over(stated.value.span))
    tools = package.surface.tools
    for tool in tools:
        parameter = tool.parameters.items.get(stated.key) if tool.parameters else None
        if parameter and is_known(parameter.default) and (tool.name in headings or len(tools) == 1):
            return True
    return False


def _check_vague_word(package: Package, stated: StatedDefault, default: Node) -> Iterator[Problem]:
    """`stale-default` takes `auto` or `none` for a description. Git may show that it was the value itself."""
    written = stated.value.value
    if not default.text or not _WORD_IN_BACKTICKS.fullmatch(written) or states(written, default.value) is not None:
        return

    def had_it(earlier: Package) -> bool:
        option = option_named(earlier, stated.key)
        return option is not None and states(written, option.default.value) is True

    is_past = tense.is_past(package, stated.value.span, stated.document)
    if not is_past and evidence.was_in_step(package, stated.value.span, [default.span], had_it):
        yield _former_default(stated.key, written, stated.value.span, default)


def _former_default(key: str, written: str, place: Span, default: Node) -> Problem:
    real_value = f"{quoted(default.value)} in {file_name(default.span)}"
    message = f"`{key}` is {written} here, its former default. Now that is {real_value}"
    return Problem(place, message, "Show the new default.", [(default.span, "declared here")], subject=key)


def _check_samples(package: Package) -> Verdicts:
    options = declared(package)
    stated_places = {stated.value.span for stated in stated_defaults(package)}
    by_sample: dict[Span, list[Claim]] = {}
    for claim in claims(package):
        option = options.get(claim.key.value)
        sample = claim.entry.sample
        is_one_value = sample is not None and isinstance(sample.value, str | int | float)
        if is_one_value and option and option.default and option.default.value not in ("", None):
            by_sample.setdefault(claim.listing.span, []).append(claim)

    for sample_claims in by_sample.values():
        others = [claim for claim in sample_claims if not _shows_default(package, claim)]
        default_count = len(sample_claims) - len(others)
        if default_count < max(len(others), _FEWEST_DEFAULTS_IN_SAMPLE):
            continue
        yield from [AGREES] * default_count
        for claim in others:
            if claim.entry.sample is not None and claim.entry.sample.span not in stated_places:
                yield from _check_sample_value(package, claim)


def _shows_default(package: Package, claim: Claim) -> bool:
    option = declared(package).get(claim.key.value)
    sample = claim.entry.sample
    return option is not None and sample is not None and sample.value == option.default.value


def _check_sample_value(package: Package, claim: Claim) -> Iterator[Problem]:
    key = claim.key.value
    sample = claim.entry.sample
    default = declared(package)[key].default
    if sample is None or tense.is_past(package, sample.span, claim.listing.document):
        return

    def had_it(earlier: Package) -> bool:
        return not _has_same_line(earlier, default) and _shows_default(earlier, claim)

    if evidence.was_in_step(package, sample.span, [default.span], had_it):
        yield _former_default(key, f"`{show(sample.value)}`", sample.span, default)


def _has_same_line(earlier: Package, default: Node) -> bool:
    """Whether the line that spells out today's default stood in its file then, too.

    It spares reading all the options anew for each of a hundred commits that changed something else.
    """
    if default.span.text.strip("\"'") != show(default.value).strip('"'):  # it is worked out, as `2 * MINUTE` is
        return False
    source = default.span.source
    line = default.span.lines.text.encode()
    return earlier.files.read(source.path).data.count(line) == source.data.count(line)


def _check_against_given_values(package: Package, stated: StatedDefault) -> Verdicts:
    plain = _PLAIN_VALUE.fullmatch(stated.value.value)
    if not plain:
        return
    value = (plain["code"] or plain["text"] or plain["bare"]).lower()
    given = _given_values(mentions.sources(package), stated.key)
    if any(other.text == value for other in given):
        yield AGREES
        return
    if not given or tense.is_past(package, stated.value.span, stated.document):
        return
    fallbacks = [other for other in given if other.is_fallback]
    is_own_name = len(words_of(last_step(stated.key))) > 1  # a `limit` may be any function's
    if is_own_name and len({fallback.text for fallback in fallbacks}) == 1 and fallbacks[0].text not in ("", "0"):
        message = (
            f"`{stated.key}` defaults to {stated.value.value} here, but the source falls back on `{fallbacks[0].text}`"
        )
        related = [(fallbacks[0].span, "the fallback")]
        yield Problem(stated.value.span, message, "Change the one that is wrong.", related, subject=stated.key)
        return
    paths = list(dict.fromkeys(package.relative(other.span.source) for other in given))[:MAX_FILES_IN_HISTORY]

    def gave_it(earlier: Package) -> bool:
        earlier_values = _given_values([earlier.binary(path) for path in paths], stated.key)
        return any(other.text == value for other in earlier_values)

    if evidence.was_in_step(package, stated.value.span, [package.binary(path).span() for path in paths], gave_it):
        message = f"`{stated.key}` defaults to {stated.value.value} here, which the source no longer gives it"
        related = [(given[0].span, "a value that it has now")]
        yield Problem(stated.value.span, message, "State today's default.", related, subject=stated.key)


def _given_values(sources: list[Source], key: str) -> list[_GivenValue]:
    """Returns each literal that the code gives to a name that ends like the key: `maxAge` or `DEFAULT_MAX_AGE`."""
    words = [re.escape(word) for word in words_of(last_step(key))]
    name = "[_-]?".join(words).encode(errors="replace")
    found = []
    for source in sources:
        data = source.data.lower()
        for match in re.finditer(name + _SWITCH, data):
            is_on = bool(match["on"])
            found.append(_GivenValue("true" if is_on else "false", source.span(*match.span()), is_fallback=is_on))
        for match in re.finditer(name + _GIVEN_VALUE, data):
            text = match["value"].decode(errors="replace")
            is_string = text.startswith(("'", '"'))
            text = text[1:-1] if is_string else text.replace("_", "")
            found.append(_GivenValue(text, source.span(*match.span("value")), is_fallback=b"??" in match[0]))
    return found
