"""A changelog as its sections, in the forms that people and release tools write."""

import re
from bisect import bisect_left
from typing import NamedTuple

from plugfam.model import Fact, Span
from plugfam.readers.markdown import Heading, Markdown

SEMVER = rb"\d{1,16}\.\d{1,16}\.\d{1,16}(?:-[0-9A-Za-z-]++(?:\.[0-9A-Za-z-]++)*+)?+(?:\+[0-9A-Za-z-]++(?:\.\w++)*+)?+"

_DATE = rb"\d{4}-\d\d?-\d\d?(?!\d)"
_MARKS = rb"[#\s\[*_`]*+(?:<[a-z][^<>]*>(?:</a>)?[\s\[]*+)?"
_UNRELEASED = re.compile(_MARKS + rb"(?i:unreleased|upcoming|next(?: release)?(?=[\]\s]*$))\b")
_RELEASE = re.compile(
    _MARKS
    + rb"(?:%s[\s\]\[(:,\xe2\x80\x93\x94-]++)?" % _DATE
    + rb"(?i:(?:version|release)\s++\[?|[@\w/.-]{1,214}?(?:@|-(?=v))|(?:@[\w.-]++/|\w++-)[\w.-]++\s++\[?)?[vV]?"
    + rb"(?P<version>%s)(?!\.?\w)" % SEMVER
)
_LINK_TARGET = re.compile(rb"(?<=\])\([^()\s]*+\)")
_APPENDIX = (
    r"(?i)\W*((earlier|older|previous|prior|past|legacy|archived?) (release|version|change|entries|history)"
    r"|(archive|(\w+ )?history|links|references|contributing|licen[sc]e|versioning|legend|types of changes)$)"
)


class Section(NamedTuple):
    """One release, or what is not released yet."""

    version: Fact[str] | None  # without a leading `v`; None for Unreleased
    date: Fact[str] | None  # as written, where it looks like YYYY-MM-DD; it may be no real day
    level: int  # of the heading
    heading: Span  # the heading with its `#` marks or underline, without the line end
    body: Span  # up to the next section, less the blank lines around it and the link definitions that end it


class Changelog:
    def __init__(self, document: Markdown) -> None:
        self.document = document
        self.sections: list[Section] = []
        """In the file's order."""
        self.strays: list[Heading] = []
        """Headings that rank with the releases and are none, such as `## Highlights`. Each stays in its body."""
        self.definitions = document.definitions
        """Link definitions by label: the value is the target, the span is the whole definition."""
        self._definitions = sorted(it.span[1:] for it in self.definitions.values())
        self._read()

    @property
    def unreleased(self) -> Section | None:
        return next((section for section in self.sections if not section.version), None)

    @property
    def releases(self) -> list[tuple[Fact[str], Section]]:
        """Each released version with its section, in the file's order."""
        return [(section.version, section) for section in self.sections if section.version]

    def release(self, version: str) -> Section | None:
        return next((section for stated, section in self.releases if stated.value == version), None)

    @property
    def unclosed_fence(self) -> Span | None:
        """The opening line of a code fence that swallows the rest of the file."""
        data = self.document.source.data
        for block in self.document.code_blocks[-1:] if b"```" in data or b"~~~" in data else ():
            fence = re.match(r"`{3,}|~{3,}", block.span.text)
            last = block.span.text.rstrip().splitlines()[1:][-1:]
            is_closed = not fence or (last and re.fullmatch(rf"[\s>]*{fence[0]}+", last[0]))
            if not is_closed and not data[block.span.end :].strip():
                return block.span._replace(end=block.span.before.lines.end)
        return None

    def _read(self) -> None:
        headings = list(filter(_stands_alone, self.document.headings))
        current: Section | None = None
        for index, heading in enumerate(headings):
            section = _section(heading, current)
            outranks = current is not None and heading.level <= min(current.level, 2)
            if section or (
                outranks
                and (re.match(_APPENDIX, heading.text) or _is_divider(heading, headings[index + 1 : index + 2]))
            ):
                self._close(current, heading.span.before.lines.start)
                current = section
            elif outranks or (not current and heading.level == 2 and re.match(r"\W*v?\d+\.\d+(?!\.x)", heading.text)):
                self.strays.append(heading)
        self._close(current, len(self.document.source.data))

    def _close(self, section: Section | None, end: int) -> None:
        if not section:
            return
        data, start = self.document.source.data, section.heading.end
        for index in range(bisect_left(self._definitions, (end, 0)) - 1, -1, -1):
            left, right = self._definitions[index]
            if left < start or data[right:end].strip():
                break
            end = left
        text = data[start:end]
        blank = len(text) - len(text.lstrip())
        first = start + text.rfind(b"\n", 0, blank) + 1 if text.strip() else start
        self.sections.append(section._replace(body=self.document.source.span(first, start + len(text.rstrip()))))


def precedence(version: str) -> tuple[object, ...]:
    """Sorts versions that match SEMVER as npm does: a prerelease before its release, and `rc9` after `rc10`."""
    release, _, prerelease = version.partition("+")[0].partition("-")
    parts = [(0, len(it), it) if it.isdigit() else (1, 0, it) for it in prerelease.split(".")]
    return [int(number) for number in release.split(".")], not prerelease, parts


def _section(heading: Heading, above: Section | None) -> Section | None:
    source, start, end = heading.span
    text = _LINK_TARGET.sub(lambda target: b" " * len(target[0]), source.data[start:end])
    release = _RELEASE.match(text)
    if heading.level > 3 or not (found := release or _UNRELEASED.match(text)):
        return None
    # Some tools give a patch release a deeper heading; `### 2.0.0 migration` is only part of the section above.
    if above and heading.level > above.level and re.search(rb"[A-Za-z]", re.sub(rb"</\w+>", b"", text[found.end() :])):
        return None
    if b"unreleased" in text.lower():  # `## [1.2.0] - Unreleased`
        release = None
    date = release and (re.compile(_DATE).search(text, release.end()) or re.search(_DATE, text))
    return Section(
        Fact(release["version"].decode(), source.span(*(start + it for it in release.span(1)))) if release else None,
        Fact(date[0].decode(), source.span(start + date.start(), start + date.end())) if date else None,
        heading.level,
        heading.span,
        heading.span.after,
    )


def _stands_alone(heading: Heading) -> bool:
    """One in a quote or a list item is part of an entry; an indented one may still be a release."""
    data, start = heading.span.source.data, heading.span.start
    margin = data[data.rfind(b"\n", 0, start) + 1 : start]
    return not margin or (margin.isspace() and _section(heading, None) is not None)


def _is_divider(heading: Heading, following: list[Heading]) -> bool:
    """`## 2026` or `# 1.x`, with nothing between it and the releases that it groups."""
    data = heading.span.source.data
    return any(
        it.level > heading.level and _section(it, None) and not data[heading.span.end : it.span.start].strip()
        for it in following
    )
