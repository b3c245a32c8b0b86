"""Checks the version that a doc says a dependency is pinned to against the manifest."""

from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Package, Problem, RuleSet, Verdicts, tense
from plugfam.versions import is_version

# "`zod` is pinned to `4.1.8`" or "`zod` (pinned at v4.1.8)", but not "pinned to 4.1.8 or later"
_PIN = Regex(
    rb"`(?P<name>[@\w./-]++)`\s+(?:is\s+|\()pinned\s+(?:to|at)\s+`?v?"
    rb"(?P<version>\d+\.\d+\.\d++)(?![\w+-]|\.\w|`?\s+(?:or|and|in|for|by|on)\b)"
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
