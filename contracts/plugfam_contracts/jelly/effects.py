"""Checks the default effect (allow, ask or deny) that a doc's table gives each declared tool."""

from collections.abc import Iterator

from plugfam.readers.data import Node
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Fact, Package, Problem, RuleSet, Verdicts, tense
from plugfam.surface import jelly

_EFFECT_COLUMN = r"(.* )?defaults?( .*)?|effect"  # "Default", "Default rule", "By default" or "Effect"
_EFFECT = Regex(r"[*`_]*(allow|ask|deny|denied)(?:ed|s)?\b")  # "allowed: it only reads" or "**ask**"
_EFFECT_WORD = Regex(r"\b(?:allow|ask|deny|denied)")
_CONDITION = Regex(r"\b(?:if|when|unless|except|but)\b")  # "asks when it writes"

rules = RuleSet()


@rules.rule("maybe-wrong-effect", severity="warning")
def maybe_wrong_effect(package: Package) -> Verdicts:
    """A table gives a tool another default effect than the declaration does.

    People rely on a tool that "asks" not to run without them. The rule reads a column such as "Default" or "Effect",
    for the tools in each row's first cell. A cell with a condition or with several effects is left alone.
    """
    tools = {}
    for entry in jelly.declared_tools(package):
        if entry["effect"].text:
            tools[entry["permission"].text] = entry
            tools[entry["name"].text] = entry
    for doc in package.docs:
        for name, stated in _stated_effects(doc):
            if name in tools:
                yield _check_effect(package, doc, name, stated, tools[name]["effect"])


def _check_effect(package: Package, doc: Markdown, name: str, stated: Fact[str], declared: Node) -> Problem | None:
    if stated.value == declared.text or tense.is_history(package, stated.span, doc):
        return AGREES
    message = f"The default of `{name}` is `{stated.value}` here, but it is declared `{declared.text}`"
    return Problem(stated.span, message, "Change the one that is wrong.", [(declared.span, "declared here")], name)


def _stated_effects(doc: Markdown) -> Iterator[tuple[str, Fact[str]]]:
    """Yields each name in backticks in the first cell of a row, with the effect that the row gives it."""
    for table in doc.tables:
        for column in table.columns(_EFFECT_COLUMN):
            for row in table.rows:
                cell = row.cells[column]
                effect = _only_effect(cell.text.lower())
                if effect:
                    names = row.cells[0].span.text.split("`")[1::2]  # what stands between backticks
                    yield from ((name, Fact(effect, cell.span)) for name in names)


def _only_effect(text: str) -> str:
    """Returns the effect that the text starts with, or "" if it may hold only in some cases."""
    match = _EFFECT.match(text)
    if not match or _CONDITION.search(text) or len(set(_EFFECT_WORD.findall(text))) > 1:
        return ""
    return match[1].replace("denied", "deny")
