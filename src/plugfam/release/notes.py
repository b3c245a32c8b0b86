"""Writes the text of a GitHub release: the version's changelog section, then the README's Known limits."""

import re
from collections.abc import Callable, Sequence

from plugfam.check import fix
from plugfam.model import Source, Span
from plugfam.readers.changelog import Changelog
from plugfam.readers.markdown import Heading, Markdown
from plugfam.release import ReleaseError, note_style
from plugfam.release.entries import empty_categories, has_entries
from plugfam.release.note_links import NOT_TAGGED, InTag, LinkRewriter
from plugfam.release.pending import Note, changeset_notes, entries_by_title
from plugfam.surface import version as package_version
from plugfam.surface.version import Repository
from plugfam.workspace.files import join
from plugfam.workspace.package import Package

MAX_CHARACTERS = 125_000  # GitHub refuses a longer body
_MOST_FOR_README_LIMITS = MAX_CHARACTERS // 5
_LEAST_FOR_CHANGES = MAX_CHARACTERS // 2
_DEEPEST_HEADING = 6

# Such as ESC and BEL, and the two marks that reverse the text after them. A tab and a line end are text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]")
_LIMITS_HEADING = r"^\W*known (limits|limitations)\W*$"  # `Known limits`, `⚠ Known limitations:`
_BETWEEN_ITEMS = re.compile(r"\n(?=[-*+] )|\n\n(?=\S)")  # before `- An item`, or before a paragraph
_HIDING_MARKUP = re.compile(rb"(?i)</?details\b|<!--|-->")  # `<details>`, `<!--`, and what closes them
_LIST_MARKER_CHARACTER = re.compile(r"[^>\s]")  # the `1` and `.` of `> 1. `
_FENCE = re.compile(r"[`~]*")  # the backticks of "```python"


def write(
    package: Package,
    version: str | None,
    in_tag: InTag,
    remote: Repository | None,
    commits: Callable[[], Sequence[Note]] = list,
) -> str:
    """Returns a version's release notes or, with no version, the notes of what is not yet released.

    `in_tag` says which files the tag has, so that links can point into it. `commits` returns notes made from the
    commits, and is called only where no changelog section has the notes.
    """
    changelog, entries = _source_of_notes(package, version, commits)
    home = package_version.repository(package) or remote  # Not every manifest names one.
    links = LinkRewriter(package, home, in_tag if version else NOT_TAGGED)

    changes, changelog_limits = _split_off_limits(links.text_of(changelog, entries))
    limits = _merged_limits(changelog_limits, _readme_limits(package, links))
    ending = f"\n\n### Known limits\n\n{limits}\n" if limits else "\n"

    address = links.address_of(changelog) if package.changelog else ""
    room_for_changes = max(MAX_CHARACTERS - len(ending), _LEAST_FOR_CHANGES)
    text = shorten(changes, room_for_changes, address) + ending
    return shorten(tidy(text), MAX_CHARACTERS, address)


def tidy(text: str) -> str:
    """Removes empty headings, and spells out control characters, since `git show` prints a tag's message raw."""
    document = _parse(_CONTROL.sub(_spelt_out, text))
    whole = document.source.span(0, len(document.source.data))
    return _without(document, empty_categories(document, whole)).lstrip("\n")


def shorten(text: str, room: int, address: str) -> str:
    """Returns the text cut to `room` characters if it is longer, with a notice that links to the rest at `address`."""
    notice = "\n\nThis is cut short."
    if address:
        notice += f" [Read the rest]({address})."
    shortened = text
    length = room
    # A cut may leave a code block or a comment open, which would hide the notice. Closing them takes room too, so cut
    # again until everything fits.
    while len(shortened) > room:
        kept = _start_of(text, length)
        shortened = kept + _closing_markup(_parse(kept)) + notice
        excess = len(shortened) - room
        length = len(kept) - excess
    return shortened


def _start_of(text: str, length: int) -> str:
    """At most `length` characters: whole lines, unless that loses over half of them."""
    line_end = text.rfind("\n", length // 2, length)
    return text[:length] if line_end == -1 else text[:line_end]


def _closing_markup(document: Markdown) -> str:
    """Returns the text that closes any code block, HTML comment and <details> still open at the document's end."""
    source = document.source
    closers = ""
    opening = Changelog(document).unclosed_fence
    if opening:
        # The closing fence must be as far indented, and as deeply quoted, as the opening one: `> 1. ` gives `>    `.
        margin = source.data[opening.before.lines.start : opening.start].decode()
        fence = _FENCE.findall(opening.text)[0]
        closers += "\n" + _LIST_MARKER_CHARACTER.sub(" ", margin) + fence

    spans = [source.span(*mark.span()) for mark in _HIDING_MARKUP.finditer(source.data)]
    marks = [span.text.lower() for span in spans if not document.is_in_code(span)]
    if marks and marks[-1] == "<!--":
        closers += "\n-->"
    open_details = marks.count("<details") - marks.count("</details")
    return closers + "\n\n</details>" * open_details


def _source_of_notes(
    package: Package, version: str | None, commits: Callable[[], Sequence[Note]]
) -> tuple[Markdown, Span]:
    """Returns a Markdown document, and the part of it that has the notes.

    That is the changelog if it has all the notes. Otherwise a document is made up from the changesets and commits,
    together with any Unreleased entries.
    """
    document = package.changelog
    if document and version:
        return document, _section_body(document, version)
    # Changesets count only for the next release: a released version has used up its own.
    unwritten = list(commits()) if version else [*changeset_notes(package), *commits()]
    if document and not unwritten:
        return document, _section_body(document, None)

    changelog = Changelog(document) if document else None
    groups = note_style.grouped(changelog, unwritten)
    if changelog and changelog.unreleased:
        groups = note_style.merged([entries_by_title(changelog.document, changelog.unreleased.body), groups])
    text = note_style.as_markdown(groups) or f"No commit has touched {package.name} itself since its last release."
    source = Source(join(package.path, "CHANGELOG.md"), text.encode())
    return Markdown(source), source.span(0, len(source.data))


def _section_body(document: Markdown, version: str | None) -> Span:
    changelog = Changelog(document)
    section = changelog.release(version) if version else changelog.unreleased
    if not section or not has_entries(section.body):
        name = version or "Unreleased"
        raise ReleaseError(f"{document.source.path} says nothing about {name}.", f"Add entries under `{name}`.")
    return section.body


def _split_off_limits(text: str) -> tuple[str, str]:
    """Returns the text without its "Known limits" section, and that section's body."""
    document = _parse(text)
    heading = _limits_heading(document)
    if not heading:
        return text, ""
    return _without(document, [heading.section]).rstrip(), _body(heading).text.strip()


def _readme_limits(package: Package, links: LinkRewriter) -> str:
    """Returns the README's "Known limits" section, adapted to stand in release notes, or "" if there is none."""
    readme = package.readme
    heading = _limits_heading(readme) if readme else None
    if not readme or not heading:
        return ""
    text = links.text_of(readme, _body(heading))
    text = _with_deeper_headings(_without_definitions(text))
    return shorten(text, _MOST_FOR_README_LIMITS, links.address_of(readme))


def _merged_limits(from_changelog: str, from_readme: str) -> str:
    """Returns one list of known limits: the changelog's items that the README lacks, then all of the README's."""
    readme_line = _on_one_line(from_readme)
    new_items = [item for item in _BETWEEN_ITEMS.split(from_changelog) if _on_one_line(item) not in readme_line]
    parts = ["\n".join(new_items), from_readme]
    return "\n\n".join(part for part in parts if part)


def _without_definitions(text: str) -> str:
    document = _parse(text)
    return _without(document, [definition.span for definition in document.definitions.values()])


def _with_deeper_headings(text: str) -> str:
    """Returns the text with each heading one level deeper, so that the headings fit below `### Known limits`."""
    document = _parse(text)
    # A heading that is underlined with `===` or `---` has no `#` to add to.
    headings = [heading for heading in document.headings if heading.span.text.startswith("#")]
    edits = [heading.span.before.replace("#") for heading in headings if heading.level < _DEEPEST_HEADING]
    return fix.apply(document.source.data, edits).decode().rstrip()


def _limits_heading(document: Markdown) -> Heading | None:
    headings = document.sections(_LIMITS_HEADING)
    return headings[0] if headings else None


def _body(heading: Heading) -> Span:
    return heading.section.copy_with(start=heading.span.end)


def _without(document: Markdown, parts: list[Span]) -> str:
    return fix.apply(document.source.data, [part.replace("") for part in parts]).decode()


def _spelt_out(character: re.Match[str]) -> str:
    r"""`\x1b` for ESC."""
    return character.group().encode("unicode_escape").decode()


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


def _parse(text: str) -> Markdown:
    return Markdown(Source("notes.md", text.encode()))
