"""Lists of values in the docs that Git shows the source once had, for a setting that declares no choices."""

from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Fact, Package, Problem, RuleSet, Source, Verdicts, evidence, listed, once, tense
from plugfam.surface.choices import runs_of_choices
from plugfam.surface.options import declared
from plugfam.surface.options.claims import Claim, claims, variable_claims
from plugfam_contracts.options import mentions

_STRING = Regex(rb"""["']([\w./:-]+)["']""")  # "fast"
_STRINGS = Regex(rb"""["'][\w./:-]+["'](?:\s*[,|]\s*["'][\w./:-]+["'](?!:))+""")  # "a" | "b", or "a", "b"

rules = RuleSet()


@rules.rule("maybe-stale-choice", severity="warning")
def maybe_stale_choice(package: Package) -> Verdicts:
    """A doc lists the values of a setting as Git shows the source once did, and that list has since changed.

    This is for an environment variable, or an option that declares no choices. The source's list is any series of
    strings, such as `["low", "high"]` or the type `"low" | "high"`.
    """
    options = declared(package)
    for claim in (*claims(package), *variable_claims(package)):
        option = options.get(claim.key.value)
        if not option or not option.choices:
            for run in runs_of_choices(claim.entry.text):
                yield from _check_listed_values(package, claim, run)


def _check_listed_values(package: Package, claim: Claim, run: list[Fact[str]]) -> Verdicts:
    """Checks values that a doc lists, such as "`low` or `high`", against the lists of strings in the source.

    Nothing ties the setting to one of those lists. So a difference is reported only if Git shows that the most similar
    list once had exactly the doc's values.
    """
    documented = {word.value for word in run}
    # A list is similar if it has at least half of the doc's values.
    similar = [strings for strings in _all_lists(package) if len(strings.value & documented) * 2 >= len(documented)]
    if not similar:
        return
    if any(strings.value == documented for strings in similar):
        yield AGREES
        return
    nearest = min(similar, key=lambda strings: len(strings.value ^ documented))  # the fewest differences
    path = package.relative(nearest.span.source)

    def had_this_list(earlier: Package) -> bool:
        lists = earlier.derived(earlier.binary(path), _lists_in)
        return any(strings.value == documented for strings in lists)

    is_past = tense.is_past(package, run[0].span, claim.listing.document)
    if not is_past and evidence.was_in_step(package, run[0].span, [nearest.span], had_this_list):
        key = claim.key.value
        values = listed([f"`{value}`" for value in sorted(nearest.value)], "and")
        message = f"These are the former values of `{key}`. The source now has {values}"
        yield Problem(run[0].span, message, "List today's values.", [(nearest.span, "listed here")], subject=key)


@once
def _all_lists(package: Package) -> list[Fact[set[str]]]:
    found: list[Fact[set[str]]] = []
    for source in mentions.source_files(package):
        found += _lists_in(source)
    return found


def _lists_in(source: Source) -> list[Fact[set[str]]]:
    """Returns each run of two or more strings in a source file."""
    found = []
    for match in _STRINGS.finditer(source.data):
        values = {value.decode() for value in _STRING.findall(match[0])}
        found.append(Fact(values, source.span(*match.span())))
    return found
