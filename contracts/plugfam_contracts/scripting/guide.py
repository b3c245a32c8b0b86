"""Checks that docs/scripting.md, the guide to calling the plugin from scripts, has an example and its topics."""

from plugfam.rules import AGREES, Package, Problem, Record, RuleSet, Verdicts
from plugfam.surface.scripting import GUIDE
from plugfam.surface.scripting.examples import rpc_examples

rules = RuleSet()


class _Topic(Record):
    name: str
    in_heading: str  # a pattern that a heading on the topic has
    in_sentence: bytes  # one that a sentence on it has


_TOPICS = (
    _Topic("the location", r"location", rb"(?i)location"),
    _Topic("results", r"result|output", rb"(?i)result|answer|return|output"),
    _Topic("refusals", r"refus|error|failure", rb"SESSION_[A-Z]|PERMISSION_DENIED"),  # such as SESSION_UNKNOWN
)


@rules.rule("no-example")
def no_example(package: Package) -> Verdicts:
    """The scripting guide shows no call.

    With no `opencode api` example in it, there is nothing to copy, and nothing that plugfam could check.
    """
    guide = package.doc(GUIDE)
    if not guide:
        return
    if any(example.span.source is guide.source for example in rpc_examples(package)):
        yield AGREES
    else:
        hint = "Show one `opencode api post /api/rpc/…` command in an `sh` block."
        yield Problem(guide.source.span(), "No `opencode api` example here calls an RPC", hint)


@rules.rule("thin-guide", severity="warning")
def thin_guide(package: Package) -> Verdicts:
    """The scripting guide does not explain how to name the project (the location), the results, or the refusals.

    A heading or a sentence on each topic is enough. A sentence on refusals must name a code such as `SESSION_UNKNOWN`.
    """
    guide = package.doc(GUIDE)
    if not guide:
        return
    for topic in _TOPICS:
        if guide.sections(topic.in_heading) or any(guide.passages(topic.in_sentence)):
            yield AGREES
        else:
            message = f"The scripting guide says nothing of {topic.name}"
            yield Problem(guide.source.span(), message, "Add a section on it.", subject=topic.name)
