"""Warns of a sentence that gives a tool the class which Git shows it had, whatever the sentence's wording."""

from collections.abc import Iterator

from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import Package, Problem, RuleSet, Span, Verdicts, evidence, tense
from plugfam.surface.tools import manifests
from plugfam.surface.tools.statements import Statement
from plugfam_contracts.tools import known
from plugfam_contracts.tools.mentions import whole_words

_CODE_BUT_NO_CLASS = Regex(r"`(?![a-z]+`)[^`]*`|(`[a-z]+`)")  # `delete_page`. Only a plain `delete` is the group.
# The "delete" of "is a delete", but not that of "notion-delete-page"
_CLASS_WORD = Regex(r"(?<![\w-])(read|write|send|share|export|admin|delete|destructive)(?![\w-])")

rules = RuleSet()


@rules.rule("maybe-wrong-class", severity="warning")
def maybe_wrong_class(package: Package) -> Verdicts:
    """A sentence about a tool has the word for its former class, and not the word for today's.

    An example is "`restore` replaces the page, and is a delete", after `capabilities` has made that method a `write`.
    The sentence must be older than the change, as Git shows.
    """
    for method in manifests.in_capabilities(package):
        for doc, place in _mentions(package, method):
            class_words = _class_words_around(place, doc)
            if not class_words or method.class_word in class_words or tense.is_past(package, place, doc):
                continue
            if _had_class(package, method, place, class_words):
                message = f"This sentence seems to give `{method.name}` its former class, not `{method.class_word}`"
                related = [(method.class_span, "its class")]
                subject = known.tools_by_spelling(package)[method.name].name  # in full, as `wrong-class` has it
                yield Problem(place, message, "State today's class.", related, subject, is_last_resort=True)


def _mentions(package: Package, method: Statement) -> Iterator[tuple[Markdown, Span]]:
    tool = known.tools_by_spelling(package).get(method.name)
    spellings = tool.spellings if tool else []
    for doc in known.manuals(package):
        for spelling in spellings:
            yield from ((doc, mention.span) for mention in whole_words(doc, spelling))


def _class_words_around(name: Span, doc: Markdown) -> set[str]:
    """Returns the words for classes in the name's sentence, and in the one that introduces its list."""
    words = tense.context(name, doc)
    sentence = f"{words.lead_in} {words.before}a tool{words.after}"  # the name itself may be a word such as `delete`
    return set(_CLASS_WORD.findall(_CODE_BUT_NO_CLASS.sub(r"\1", sentence)))


def _had_class(package: Package, method: Statement, place: Span, class_words: set[str]) -> bool:
    def had_one_of_them(earlier: Package) -> bool:
        versions = [other for other in manifests.in_capabilities(earlier) if other.name == method.name]
        return any(version.class_word in class_words for version in versions)

    return evidence.was_in_step(package, place.lines, [package.span], had_one_of_them)
