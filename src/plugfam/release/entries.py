"""Tells a changelog's real entries from the empty headings, bullets and comments of its template."""

import re

from plugfam.model import Span
from plugfam.readers.changelog import Changelog
from plugfam.readers.markdown import Heading, Markdown

_NO_ENTRY = re.compile(
    r"(?m)<!--(?s:.*?)(-->|\Z)"  # `<!-- Say what. -->`
    r"|^ {0,3}#+ .*"  # `### Added`
    r"|^\s*[-*+]\s*$"  # a `-` with nothing after it
    r"|^ {0,3}(?:-{3,}|\*{3,}|_{3,})\s*$"  # a line between two sections: `---`
)
# `Bug fixes`, `Breaking changes`, `New features`
_CATEGORY_ENDING = re.compile(r"(?i)changes|fixes|features|improvements|updates|issues|notes|limits|limitations")


def has_entries(body: Span) -> bool:
    """Whether the text has more than a template's empty headings, bullets and comments."""
    return bool(_NO_ENTRY.sub("", body.text).strip())


def has_unreleased_entries(changelog: Markdown) -> bool:
    unreleased = Changelog(changelog).unreleased
    return unreleased is not None and has_entries(unreleased.body)


def empty_categories(document: Markdown, within: Span) -> list[Span]:
    """Returns the text to delete for each heading such as `### Added` that has no entry below it.

    Each span runs from the blank lines before the heading to the end of the heading's section.
    """
    source = document.source
    headings = [heading for heading in document.headings if within.holds(heading.span)]
    found: list[Span] = []
    for heading in headings:
        part = source.span(heading.span.start, min(heading.section.end, within.end))
        is_inside_previous = bool(found) and found[-1].holds(heading.span)
        if is_inside_previous or has_entries(part):
            continue
        # A heading such as "Startup is faster" is news in itself, so a section with such a heading stays.
        if all(_is_category(inner) for inner in headings if part.holds(inner.span)):
            start = len(source.data[: part.start].rstrip())
            end = len(source.data[: part.end].rstrip())
            found.append(source.span(max(start, within.start), end))
    return found


def _is_category(heading: Heading) -> bool:
    """Whether the heading only names a kind of change, as "Bug fixes" does. "Startup is faster" is an entry itself."""
    words = re.findall(r"\w+", heading.text)
    if len(words) == 2:  # Two words can be either: "Bug fixes" or "Faster startup".
        return _CATEGORY_ENDING.fullmatch(words[-1]) is not None
    return len(words) <= 1  # "Added"
