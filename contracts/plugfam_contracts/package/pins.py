"""Checks the versions that the docs give for dependencies against the manifest."""

from collections.abc import Iterator

from plugfam import versions
from plugfam.readers.data import Node
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Package, Problem, RuleSet, Span, Verdicts, evidence, once, tense
from plugfam.surface.plans import is_plan
from plugfam.versions import is_version

# "`zod` is pinned to `4.1.8`" or "`zod` (pinned at v4.1.8)", but not "pinned to 4.1.8 or later"
_PIN = Regex(
    rb"`(?P<name>[@\w./-]++)`\s+(?:is\s+|\()pinned\s+(?:to|at)\s+`?v?"
    rb"(?P<version>\d+\.\d+\.\d++)(?![\w+-]|\.\w|`?\s+(?:or|and|in|for|by|on)\b)"
)
_ONE_VERSION = Regex(r"[~^]?(?P<version>\d+\.\d+\.\d+)")  # in a manifest: `4.1.8` or `^4.1.8`
# The "4.1.8" of "v4.1.8" or of "zod-4.1.8-blue", but no lowest version, such as ">= 4.1.8" or "4.1.8 or later"
_STATED_VERSION = Regex(
    rb"(?<![\d.=>])(?<![=>] )\d++\.\d++\.\d++(?!\.\d|`?(?:\+|%2B| (?:or|and) (?:later|newer|above)))"
)

rules = RuleSet()


@rules.rule("stale-pin", severity="warning")
def stale_pin(package: Package) -> Verdicts:
    """A doc says that a dependency is pinned to another version than the manifest pins.

    The rule reads sentences such as "`zod` is pinned to `4.1.8`". It skips a dependency that has only a range, since
    a lock file may pin that. This is only a warning, since the sentence may be about another manifest.
    """
    for document in package.docs:
        if not document.source.has(b"pinned"):
            continue
        for match in _PIN.finditer(document.source.data):
            name = match["name"].decode()
            stated = document.source.span(*match.span("version"))
            pins = [entry for entry in package.dependencies if entry.key == name and is_version(entry.text)]
            if any(pin.text == stated.text for pin in pins):
                yield AGREES
            elif pins and tense.is_about_today(package, stated, document):
                message = f"`{name}` is pinned to {stated.text} here, but to {pins[0].text} in the manifest"
                related = [(pins[0].span, "pinned here")]
                yield Problem(stated, message, "Change the one that is wrong.", related, subject=name)


@rules.rule("maybe-stale-dependency", severity="warning")
def maybe_stale_dependency(package: Package) -> Verdicts:
    """A doc has the version that a dependency had, before the manifest moved on to a later one.

    An example is "Built against `@opencode-ai/plugin` 1.4.7". The line must name the dependency or its maker, as
    "OpenCode" does for `@opencode-ai/plugin`, and Git must show that version in the manifest. A lowest version, such as
    "1.4.7 or later", is left alone.
    """
    reported = set()
    for dependency in package.dependencies:
        for document, stated in _older_versions(package, dependency):
            if document not in reported and _was_version(package, dependency, stated):
                reported.add(document)  # one finding a page, however often it repeats the version
                message = f"This says {stated.text}, but `{dependency.key}` is now at `{dependency.text}`"
                hint = "Bring it up to date or, if it is about the past, say so."
                related = [(dependency.span, "in the manifest")]
                yield Problem(stated, message, hint, related, dependency.key, is_last_resort=True)


def _older_versions(package: Package, dependency: Node) -> Iterator[tuple[Markdown, Span]]:
    """Yields each version below the dependency's, with the same first number, on a line of today that names it."""
    current = _ONE_VERSION.fullmatch(dependency.text)
    if not current or not package.files.is_checkout:
        return
    numbers = versions.numbers(current["version"])
    name = dependency.key.removeprefix("@").partition("/")[0].removesuffix("-ai")  # `opencode`, or `zod`
    for document, stated in _stated_versions(package):
        stated_numbers = versions.numbers(stated.text)
        if stated_numbers[0] != numbers[0] or stated_numbers >= numbers:
            continue
        line = stated.lines.text.lower()
        is_line_on_it = name in line and current["version"] not in line
        if is_line_on_it and tense.is_about_today(package, stated, document):
            yield document, stated


@once
def _stated_versions(package: Package) -> list[tuple[Markdown, Span]]:
    found = []
    for document in package.docs:
        if not is_plan(package, document):
            matches = _STATED_VERSION.finditer(document.source.data)
            found += [(document, document.source.span(*match.span())) for match in matches]
    return found


def _was_version(package: Package, dependency: Node, stated: Span) -> bool:
    def had_that_version(earlier: Package) -> bool:
        return earlier.manifest.at(*dependency.path).text.lstrip("~^") == stated.text

    return evidence.was_in_step(package, stated, [dependency.span], had_that_version)
