"""Checks the versions that the docs give for dependencies against the manifest."""

from collections.abc import Iterator

from plugfam import versions
from plugfam.readers.data import Node
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Package, Problem, Record, RuleSet, Span, Verdicts, evidence, once, tense
from plugfam.surface import hosts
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
    rb"\d(?<![\d.=>]\d)(?<![=>] \d)"  # it looks behind its first digit, which makes the search ten times as fast
    rb"\d*+\.\d++\.\d++(?!\.\d|`?(?i:\+|%2B|\s+(?:or|and)\s+(?:later|newer|above)))"
)
_REACH = 600  # bytes of a line that are read on each side of a version

rules = RuleSet()


class _Dependency(Record):
    name: str  # as a doc has it: `zod`, or `opencode` for `@opencode-ai/plugin`
    version: str  # without its `^` or `~`
    node: Node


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

    An example is "Built against `@opencode-ai/plugin` 1.4.7". The line or sentence must name the dependency or its
    maker, as "OpenCode" does for `@opencode-ai/plugin`, and Git must show that version in the manifest. A lowest
    version, such as "1.4.7 or later", is left alone.
    """
    if not _dependencies(package) or not package.files.is_checkout:
        return
    for document in package.docs:
        if not is_plan(package, document):
            yield from _check_stated_versions(package, document)


def _check_stated_versions(package: Package, document: Markdown) -> Iterator[Problem]:
    reported = set()  # one finding for a version, however often the page repeats it
    for match in _STATED_VERSION.finditer(document.source.data):
        stated = document.source.span(*match.span())
        if stated.text in reported:
            continue
        dependency = _dependency_that_had(package, document, stated)
        if dependency:
            reported.add(stated.text)
            message = f"This says {stated.text}, but `{dependency.key}` is now at `{dependency.text}`"
            hint = "Bring it up to date or, if it is about the past, say so."
            related = [(dependency.span, "in the manifest")]
            yield Problem(stated, message, hint, related, dependency.key, is_last_resort=True)


def _dependency_that_had(package: Package, document: Markdown, stated: Span) -> Node | None:
    """Returns the dependency that the text is about, if Git shows that it has moved on from the stated version."""
    candidates = _dependencies_past(package, stated.text)
    if not candidates:
        return None
    text = _text_around(document, stated)
    for candidate in candidates:
        is_about_dependency = candidate.name in text and candidate.version not in text  # "1.4.7 to 1.5.2" is up to date
        if not is_about_dependency or not tense.is_about_today(package, stated, document):
            continue
        if candidate.node.key not in text and _is_supported_host(package, stated):
            continue
        if _was_version(package, candidate.node, stated):
            return candidate.node
    return None


def _is_supported_host(package: Package, stated: Span) -> bool:
    """Whether the manifest names this as its oldest host. Then "OpenCode 1.4.7" is that host, and not its SDK."""
    return any(floor.version == stated.text for floor in hosts.floors(package))


@once
def _dependencies_past(package: Package, version: str) -> list[_Dependency]:
    """Returns the dependencies that are at a later version with the same first number."""
    stated = versions.numbers(version)
    found = []
    for dependency in _dependencies(package):
        current = versions.numbers(dependency.version)
        if current[0] == stated[0] and current > stated:
            found.append(dependency)
    return found


@once
def _dependencies(package: Package) -> list[_Dependency]:
    """Returns the dependencies for which the manifest names one version."""
    found = []
    for node in package.dependencies:
        current = _ONE_VERSION.fullmatch(node.text)
        if current:
            found.append(_Dependency(_name_in_docs(package, node.key), current["version"], node))
    return found


def _name_in_docs(package: Package, dependency: str) -> str:
    """Returns the maker's name. In the package's own scope, which many lines name, it takes the whole name."""
    scope = dependency.partition("/")[0]
    if package.name.startswith(f"{scope}/"):
        return dependency
    return scope.removeprefix("@").removesuffix("-ai")


def _text_around(document: Markdown, stated: Span) -> str:
    """Returns the version's line and its sentence, which may be wrapped, in lower case."""
    line = stated.lines
    start = max(line.start, stated.start - _REACH)
    end = min(line.end, stated.end + _REACH)
    sentence = tense.context(stated, document)
    return f"{sentence.before} {sentence.after} {document.source.span(start, end).text.lower()}"


def _was_version(package: Package, dependency: Node, stated: Span) -> bool:
    def had_that_version(earlier: Package) -> bool:
        return earlier.manifest.at(*dependency.path).text.lstrip("~^") == stated.text

    return evidence.was_in_step(package, stated, [dependency.span], had_that_version)
