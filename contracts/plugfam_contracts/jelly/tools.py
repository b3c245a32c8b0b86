"""Checks the tools in the `jelly` declaration against their permissions, the source, and the counts in the docs."""

from collections.abc import Iterator

from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Fact, Package, Problem, RuleSet, Span, Unread, Verdicts, evidence, tense
from plugfam.rules.compare import difference
from plugfam.surface import jelly
from plugfam.surface.tool_drift import ToolComparison, ToolPair, compare, disputed
from plugfam.surface.tools import manifests

rules = RuleSet()

# "5 tools are declared (3 read-only)"
_COUNT_SENTENCE = Regex(
    rb"(?P<total>\d{1,9})\s+tools?\s+(?:are|is)\s+declared\s+\((?P<read_only>\d{1,9})\s+read-only\)"
)
# Each group of that pattern, and what a message calls the things that it counts.
_COUNTED_THINGS = {"total": "tools", "read_only": "read-only tools"}


@rules.rule("permission")
def permission(package: Package) -> Verdicts:
    """A tool's permission does not follow from its name.

    The permission must be the name itself, or the name with underscores for dots and without any `*`. Jelly writes its
    rules for that permission, so with another one they never apply.
    """
    for tool in jelly.declared_tools(package):
        name = tool["name"]
        stated = tool["permission"]
        expected = jelly.permission_for(name.text)
        if stated.text in (expected, name.text):
            yield AGREES
        elif name.text:  # a tool with no name is `jelly/malformed`
            message = f"`{stated.text}` is not the permission of `{name.text}`"
            hint = f"Write `{expected}`, or fix the name."
            yield Problem(stated.span, message, hint, related=[(name.span, "the name")], subject=name.text)


@rules.rule("tool-drift")
def tool_drift(package: Package) -> Verdicts:
    """The declaration and the source disagree on which tools there are, or on which only read.

    At `read-only`, Jelly runs any tool that is declared `readOnly`, whatever the tool does. The source says which tools
    read in `READ_TOOLS` and `WRITE_TOOLS` or `DESTRUCTIVE_TOOLS`, in `READ_ACTIONS` and `CHANGING_ACTIONS`, in
    `KNOWN_TOOLS`, or in a tool's `class`. For other tools, rpc.json decides. A declared tool that the source lacks is
    reported only if the source names at least half of the declared tools.
    """
    comparison = compare(package)
    for pair in comparison.pairs:
        yield _check_class(pair)
    if not comparison.source_names_tools:
        hint = "List them in the source as `READ_TOOLS` and `WRITE_TOOLS`, or run `plugfam live --record`."
        yield Unread(_tools_key(package), "the declared tools", "the source names fewer than half of them", hint)
    yield from _unpaired_tools(package, comparison)


def _check_class(pair: ToolPair) -> Problem | None:
    """Checks that the declaration and the source agree on whether a tool only reads."""
    if pair.agrees:
        return AGREES
    tool = pair.declared
    declared_as = "declared `readOnly`" if tool.is_read else "not declared `readOnly`"
    source_class = "a read" if pair.in_source.is_read else "a write"
    message = f"`{tool.name}` is {declared_as}, but it is {source_class}"
    related = [(pair.in_source.class_span, source_class)]
    return Problem(tool.class_span, message, "Change the one that is wrong.", related, subject=tool.name)


def _unpaired_tools(package: Package, comparison: ToolComparison) -> Iterator[Problem]:
    """Yields a problem for each tool that is only declared, or only in the source. A likely rename gives just one."""
    unpaired = difference(claimed=comparison.only_declared, true=comparison.only_in_source)
    for name in unpaired.missing:
        related = [(comparison.only_in_source[name].class_span, "listed here")]
        yield Problem(_tools_key(package), f"The tool `{name}` is not declared", "Add it here.", related, subject=name)

    for name in (*unpaired.renamed, *unpaired.extra):
        at = comparison.only_declared[name].span
        message = f"The source has no tool `{name}`"
        if name in unpaired.renamed:
            new_name = unpaired.renamed[name]
            related = [(comparison.only_in_source[new_name].class_span, "listed here")]
            yield Problem(at, message, f"Did you mean `{new_name}`?", related, subject=name)
        else:
            yield Problem(at, message, "Remove it here, or fix its name.", subject=name)


@rules.rule("stale-count", fixable=True)
def stale_count(package: Package) -> Verdicts:
    """A doc gives a wrong number of declared tools.

    plugfam reads sentences like "5 tools are declared (3 read-only)". The fix rewrites a number that Git shows was once
    right, unless the source contradicts the declaration.
    """
    for doc in package.docs:
        source = doc.source
        if not source.has(b"read-only)"):  # much faster than the pattern
            continue
        for match in _COUNT_SENTENCE.finditer(source.data):
            sentence = source.span(match.start(), match.end())
            if tense.is_past(package, sentence, doc):
                continue
            for group, things in _COUNTED_THINGS.items():
                stated = Fact(int(match[group]), source.span(match.start(group), match.end(group)))
                yield _check_count(package, stated, things)


def _check_count(package: Package, stated: Fact[int], things: str) -> Problem | None:
    """Checks a doc's number of "tools" or "read-only tools". Only a number that was once right gets a fix."""
    count = _count(package, things)
    if stated.value == count:
        return AGREES
    edits = [stated.rewrite(str(count))] if _was_once_right(package, stated, things) else []
    message = f"This counts {stated.value} {things}, but the declaration has {count}"
    related = [(_tools_key(package), "declared here")]
    return Problem(stated.span, message, f"Write {count}.", related, edits=edits)


def _count(package: Package, things: str) -> int:
    """Returns how many "tools" or "read-only tools" are declared. A tool that is declared twice counts once."""
    tools = {tool.name: tool for tool in manifests.in_jelly(package)}
    if things == "tools":
        return len(tools)
    return sum(tool.is_read for tool in tools.values())


def _was_once_right(package: Package, stated: Fact[int], things: str) -> bool:
    """Whether Git shows that the doc's count was right until the declaration changed, so that it is safe to rewrite."""
    # If the declaration has no tools, or the source contradicts it, the declaration may be what is wrong.
    if not jelly.declared_tools(package) or disputed(package):
        return False
    return evidence.was_in_step(
        package,
        claim=stated.span,
        truths=[jelly.declaration(package).span],
        agrees=lambda earlier: _count(earlier, things) == stated.value,
    )


def _tools_key(package: Package) -> Span:
    """Where `"tools"` stands in the declaration."""
    return jelly.declaration(package)["tools"].key_span
