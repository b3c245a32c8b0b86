"""Finds strays: names that a doc has in backticks, and that the plugin's manifest and code have nowhere."""

import re
from collections.abc import Iterable

from plugfam.model import Fact, Record
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.readers.typescript import Module
from plugfam.surface import python
from plugfam.surface.names import words_of
from plugfam.surface.plans import is_plan
from plugfam.workspace.package import Package, once

_NAME_IN_BACKTICKS = Regex(rb"`([A-Za-z]\w*+(?:\.\w++)*)`")  # `mark_read` or `oauth.scopes`
_WORD = Regex(rb"\w+")


class Stray(Record):
    doc: Markdown
    name: Fact[str]


@once
def strays(package: Package) -> list[Stray]:
    """Returns each name in backticks that is no word of the manifest or the source, once for each doc.

    Of a dotted name such as `oauth.scopes`, only the last part is looked up.
    """
    known_words = set(_WORD.findall(package.manifest.span.source.data))
    for module in package.program.with_siblings:
        known_words.update(_WORD.findall(module.source.data))
    found: dict[tuple[Markdown, bytes], Stray] = {}
    for doc in package.docs:
        for match in _NAME_IN_BACKTICKS.finditer(doc.source.data):
            if match[1].rpartition(b".")[2] not in known_words and not is_plan(package, doc):
                name = Fact(match[1].decode(), doc.source.span(*match.span(1)))
                found.setdefault((doc, match[1]), Stray(doc, name))
    return list(found.values())


@once
def is_word_in_code(package: Package, word: str) -> bool:
    """Whether the word stands anywhere in the TypeScript or the Python, even in a comment. This needs no parse."""
    if any(any(module.source.words(word)) for module in all_modules(package)):
        return True
    return any(python.paths_matching(package, rb"\b%s\b" % re.escape(word.encode(errors="replace"))))


@once
def all_modules(package: Package) -> list[Module]:
    """Returns the modules of the package and of the siblings that it bundles, and any index.ts beside src/."""
    entries = [package.program.module(path) for path in ("index.ts", "index.js") if package.has(path)]
    return [*package.program.with_siblings, *entries]


def one_word_apart(name: str, known: Iterable[str]) -> str | None:
    """Returns a known name that differs from `name` in just one of its words, such as `mark_read` for `mark_seen`."""
    words = words_of(name)
    for other in known:
        other_words = words_of(other)
        is_same_style = name[0].isupper() == other[0].isupper()  # `MARK_READ` is another kind of name than `mark_seen`
        if len(words) != len(other_words) or len(words) < 2 or not is_same_style:
            continue
        differences = sum(word != other_word for word, other_word in zip(words, other_words, strict=True))
        if differences == 1:
            return other
    return None
