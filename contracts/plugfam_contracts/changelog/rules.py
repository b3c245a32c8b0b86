"""The changelog contract: sections that a release can be cut from, and a newest one that is the manifest's version."""

from itertools import pairwise

from plugfam import versions
from plugfam.readers.changelog import Changelog, Section
from plugfam.readers.markdown import Heading
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Contract, Fact, Package, Problem, Unread, Verdicts, once
from plugfam.surface.version import is_placeholder
from plugfam.surface.version import version as manifest_version
from plugfam_contracts.changelog.order import check_order, day_of, name_of

contract = Contract(
    "changelog",
    "The changelog has one section a release, newest first, and its newest is the manifest's version.",
    applies=lambda package: package.changelog,
    otherwise="there is no CHANGELOG.md",
)

_FORM = "`## [1.2.3] - YYYY-MM-DD`"
_RELEASE_LEVEL = 2  # of a heading: `## 1.2.3`
_PROGRAM_MANIFESTS = {"Cargo.toml": "package", "pyproject.toml": "project"}  # each with the table of its version
_MANY_STRAYS = 5
_INTRODUCTION_LENGTH = 1000  # bytes
_CONFLICT_MARKER = Regex(rb"\n(?P<marker><<<<<<< [^\r\n]*)")  # <<<<<<< HEAD
_KEEP_A_CHANGELOG = Regex(rb"(?i)keep ?a ?changelog")  # "Keep a Changelog", keepachangelog.com
_CHANGESETS_HEADING = Regex(r"### (Major|Minor|Patch) Changes\b")  # ### Patch Changes
_OTHER_CHANGELOG = Regex(r"(?i)(^|/)(changelog(\.md)?|releases)/?$")  # ../CHANGELOG.md, or a link to …/releases
_YEAR = Regex(r"\b(19|20)\d\d\b")  # in a date of any form: "31 January 2026"
# "0.1.x", "1.*", "Before 1.0" or "0.3 and earlier"
_SEVERAL_RELEASES = Regex(r"(?i)\d\.(x\b|\*)|\b(before|prior|earlier|older|previous)\b")
_DOTTED_NUMBER = Regex(r"\d\.\d")  # 1.2


@contract.rule("unclosed-fence")
def unclosed_fence(package: Package) -> Verdicts:
    """A code fence is never closed.

    The rest of the file then shows as code, and no release below it can be found.
    """
    changelog = _changelog(package)
    if changelog.unclosed_fence:
        message = "This code fence is never closed, so it hides the rest of the file"
        yield Problem(changelog.unclosed_fence, message, "Close it with a line of the same marks, at least as many.")
    elif changelog.sections:
        yield AGREES


@contract.rule("merge-conflict")
def merge_conflict(package: Package) -> Verdicts:
    """A merge conflict was committed unresolved.

    Every branch adds to the same Unreleased section, so this is where it happens. The markers would reach the notes.
    """
    document = _changelog(package).document
    for match in _CONFLICT_MARKER.finditer(document.source.data):
        marker = document.source.span(*match.span("marker"))
        is_example = any(block.span.holds(marker) for block in document.code_blocks)
        if not is_example:
            hint = "Keep both sides' entries, and remove the markers."
            yield Problem(marker, "This merge conflict is unresolved", hint)


@contract.rule("stray-heading")
def stray_heading(package: Package) -> Verdicts:
    """A heading ranks with the releases, but names none.

    Readers and release tools take it for the end of the release above. A release's heading starts with its version:
    `## [1.2.3] - 2026-01-31`, `## v1.2.3` and `# [1.2.3](url) (2026-01-31)` all do. A heading that only groups
    releases is allowed, and so is an appendix such as "Earlier releases" or "0.1.x". A file that has no releases and
    links to another changelog may have any headings.
    """
    changelog = _changelog(package)
    if _has_unreliable_headings(package):
        why = "each release's notes bring headings of their own"
        yield Unread(changelog.strays[0].span, "its headings and dates", why, "Use `###` inside a release.")
        return
    for _ in changelog.sections:
        yield AGREES
    for heading in _stray_headings(changelog):
        if heading.text.lower() == "changelog":  # release-please pushes the old title down below the releases
            continue
        hint = f"Write a release as {_FORM}. For a part of one, use `###`."
        yield Problem(heading.span, f"The heading `{heading.text}` names no release", hint, subject=heading.text)


@contract.rule("bad-date")
def bad_date(package: Package) -> Verdicts:
    """A release's date is no real day.

    Readers and tools cannot tell which day was meant. Most often, the month and the day have changed places.
    """
    if _has_unreliable_headings(package):
        return  # `stray-heading` says that the headings were not checked
    for version, section in _changelog(package).releases:
        if day_of(section):
            yield AGREES
        elif section.date:
            message = f"{section.date.value} is no real day"
            yield Problem(section.date.span, message, f"Write it as {_FORM}.", subject=version.value)


@contract.rule("no-date", severity="warning")
def no_date(package: Package) -> Verdicts:
    """A release has no date, although others have one.

    A changelog may have no dates at all, and a section that changesets wrote needs no date. Only the newest release is
    checked, unless the file says that it follows Keep a Changelog.
    """
    changelog = _changelog(package)
    if _has_unreliable_headings(package) or not any(_has_date(section) for _, section in changelog.releases):
        return
    undated = [section for section in _sections_that_need_dates(changelog) if not _has_date(section)]
    if not undated:
        yield AGREES
        return
    newest = name_of(undated[0])
    message = f"{newest} has no date"
    if len(undated) > 1:
        message = f"{len(undated)} releases have no date, of which {newest} is the first"
    yield Problem(undated[0].heading, message, f"Write a release as {_FORM}.", subject=newest)


@contract.rule("duplicate")
def duplicate(package: Package) -> Verdicts:
    """A version, or Unreleased, has two sections.

    Release notes would hold only one of them. This is what a merge of two branches often leaves.
    """
    if _has_unreliable_headings(package):
        return  # `stray-heading` says that the headings were not checked
    first_sections = _first_sections(package)
    for section in _changelog(package).sections:
        name = name_of(section)
        first = first_sections[name]
        if first is section:
            yield AGREES
        else:
            hint = "Merge the two, or correct this heading."
            related = [(first.heading, "the first")]
            yield Problem(section.heading, f"{name} has a second section", hint, related, subject=name)


@contract.rule("out-of-order")
def out_of_order(package: Package) -> Verdicts:
    """The sections do not run from newest to oldest.

    Unreleased comes first, and versions sort as npm sorts them. A backport, such as 1.2.5 released after 2.0.0, may be
    placed by its version or by its date. The numbers may also start again at a lower major version with a later date.
    """
    if _has_unreliable_headings(package):
        return  # `stray-heading` says that the headings were not checked
    sections = _first_sections(package).values()
    verdicts = [check_order(above, below) for above, below in pairwise(sections)]
    runs_oldest_first = verdicts and AGREES not in verdicts
    if runs_oldest_first:  # report that once, and not for each release
        yield verdicts[0]
    else:
        yield from verdicts


@contract.rule("wrong-version")
def wrong_version(package: Package) -> Verdicts:
    """The newest release is not the manifest's version.

    Changes wait under Unreleased until `plugfam release` moves both at once. A prerelease has its own section, or its
    changes are still under Unreleased; the section of the final version does not stand in for it. A package that has
    only an Unreleased section has never been released, and may have any version.
    """
    changelog = _changelog(package)
    released = [version for version, _ in changelog.releases]
    if not released:
        return
    stated = manifest_version(package)
    if not stated:
        yield Unread(package.span, "the newest release", "the manifest has no version", "Add a `version`.")
        return
    topmost = released[0]
    if is_placeholder(stated.text) or not versions.is_version(stated.text):
        return  # a value such as `0.0.0-development` or `1.0` cannot be compared
    if _has_malformed_release_above(changelog, topmost):
        return

    newest = max(released, key=lambda version: versions.precedence(version.value))
    is_ahead = versions.precedence(stated.text) > versions.precedence(newest.value)
    # The topmost section may be a backport, such as 1.2.5 above 2.0.0, so either of the two may be the manifest's.
    if stated.text in (newest.value, topmost.value) or (is_ahead and _waits_under_unreleased(changelog, stated.text)):
        yield AGREES
        return
    program_manifest = _program_with_version(package, newest.value)
    if program_manifest:
        why = f"it is the version of {program_manifest}, and not the plugin's"
        yield Unread(newest.span, "the newest release", why, "Give the plugin that version, or a folder of its own.")
        return
    message = f"The newest release is {newest.value}, but {package.manifest_path} says {stated.text}"
    if is_ahead:
        hint = f"Add `## [{stated.text}] - YYYY-MM-DD`, or put the version back and let `plugfam release` move both."
    else:
        hint = "Raise the manifest's version, or move these changes under `## [Unreleased]`."
    yield Problem(newest.span, message, hint, [(stated.span, "the manifest's version")], subject=stated.text)


def _program_with_version(package: Package, version: str) -> str | None:
    """Returns the Cargo.toml or pyproject.toml that has this version, if any.

    A marketplace plugin may share its folder with the program that it is about. The changelog is then that program's.
    """
    if not package.host.shares_folder:  # it is no marketplace plugin
        return None
    for path, table in _PROGRAM_MANIFESTS.items():
        manifest = package.data_if_any(path)
        if version in (manifest[table]["version"].text, manifest["workspace"][table]["version"].text):
            return path
    return None


@once
def _changelog(package: Package) -> Changelog:
    assert package.changelog  # Otherwise the contract does not apply.
    return Changelog(package.changelog)


def _first_sections(package: Package) -> dict[str, Section]:
    """Returns the section of each version, and of Unreleased, in the file's order. A repeated section is left out."""
    by_name: dict[str, Section] = {}
    for section in _changelog(package).sections:
        by_name.setdefault(name_of(section), section)
    return by_name


def _has_unreliable_headings(package: Package) -> bool:
    """Whether the file looks pasted from GitHub Releases, so that a note's heading cannot be told from a release's."""
    is_marketplace_plugin = package.host.shares_folder  # for any other package, each stray heading is a finding
    return is_marketplace_plugin and len(_changelog(package).strays) >= _MANY_STRAYS


def _stray_headings(changelog: Changelog) -> list[Heading]:
    """Returns the headings that stand where a release's heading should, but name no version."""
    if changelog.sections or changelog.unclosed_fence:  # the file has releases, or the fence may hide them
        return [heading for heading in changelog.strays if not _is_appendix(changelog, heading)]
    if any(_OTHER_CHANGELOG.search(link.value) for link in changelog.document.links):
        return []  # the releases are kept there, and these headings are about something else
    # No heading names a release. That is one fault, shown at the first that should.
    for heading in changelog.document.headings:
        if heading.level == _RELEASE_LEVEL:
            return [heading]
    return []


def _is_appendix(changelog: Changelog, heading: Heading) -> bool:
    """Whether the heading is like "Earlier releases": it has no exact number, and stands below the oldest of several.

    Such a heading does no harm, since it cannot cut short the notes of the release that is made next.
    """
    has_number = any(character.isdigit() for character in heading.text)
    if len(changelog.releases) < 2 or (has_number and not _SEVERAL_RELEASES.search(heading.text)):
        return False
    _version, oldest = changelog.releases[-1]
    return heading.span.start > oldest.heading.start


def _has_date(section: Section) -> bool:
    """Whether the heading has a date in any form, such as `2026-01-31` or `31 January 2026`."""
    if section.date:
        return True
    assert section.version  # only releases are asked for a date
    after_version = section.heading.copy_with(start=section.version.span.end)
    return _YEAR.search(after_version.text) is not None


def _sections_that_need_dates(changelog: Changelog) -> list[Section]:
    """Returns the releases that should have a date, going by the file's own habit.

    If the file says that it follows Keep a Changelog, all should. Otherwise only the newest should, and only if the one
    before it has a date. The changesets tool writes no dates, so its sections need none.
    """
    sections = [section for _, section in changelog.releases]
    if not _KEEP_A_CHANGELOG.search(changelog.document.source.data[:_INTRODUCTION_LENGTH]):
        follows_a_dated_one = len(sections) > 1 and _has_date(sections[1])
        sections = sections[:1] if follows_a_dated_one else []
    return [section for section in sections if not _CHANGESETS_HEADING.match(section.body.text)]


def _waits_under_unreleased(changelog: Changelog, version: str) -> bool:
    """Whether Unreleased stands for this version: it is a prerelease, or the heading names it."""
    if not changelog.unreleased:
        return False
    return bool(versions.prerelease(version)) or version in changelog.unreleased.heading.text


def _has_malformed_release_above(changelog: Changelog, topmost: Fact[str]) -> bool:
    """Whether the newest release may be a heading that could not be read, which has its own finding."""
    above = [heading for heading in changelog.strays if heading.span.start < topmost.span.start]
    return any(_DOTTED_NUMBER.search(heading.text) for heading in above)
