"""Finds install specs, or pins: the `github:me/acme#v1.2.3` by which docs and source say which release to install."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from plugfam.model import Edit, Fact, Record, Source, Span, Unreadable
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import tense
from plugfam.surface import hosts
from plugfam.surface.version import Repository, in_workspace, parse_repository, repository, tag_prefix, version
from plugfam.versions import BYTES_PATTERN
from plugfam.workspace.package import Package, once

# Words that may give a reason for an old pin.
_REASON_FOR_PIN = (
    r"\b(specific|particular) (version|release|tag)\b|"  # "to pin a specific version", before any one as an example
    r"\b(old|older|previous|earlier|last|stay|still|stuck|remove|uninstall|replace|instead of)\b"  # "plugin remove …"
    r"|\b(on purpose|deliberately|intentionally|lts|maintenance|frozen|\d+(\.\d+)?\.x)\b"  # "the 1.x line"
    r"|\bif\b.*(\b(need|must|have to|cannot|can't|rely|depend)\b|\d\.\d)"  # "If you need …"
    r"|\b(opencode|host|node|bun|code|codex|cli|zero)(\.js)? [`<=v ]*\d"  # "For OpenCode 1, …"
)
_HOST_SERIES = r"opencode [`v]*(?P<series>\d+(?:\.\d+)*)(\.x)?"  # "OpenCode 2", "OpenCode 2.1.x"
_CELL_WITH_A_VERSION = r"\|[^|#]*\d\.[\dx][^|#]*\|"  # the first cell of "| 2.1.x | `…#v0.9.0` |"
_NOT_IN_AN_ADDRESS = rb"[^\w@:/+.~-]"  # a space, a quote or a bracket
_ALIAS = r"^@?[\w./-]+@(?=git[+:@]|\w+:)"  # the `acme@` of `acme@github:me/acme`
_VERSION = Regex(rb"(?P<version>%s)(?!\.?\w)" % BYTES_PATTERN)  # `1.2.3`, but not `1.2.3.4`
_ANY_PREFIX = rb"[\w@/.-]{0,214}?"  # `v`, `kit-v` or `@acme/kit@`; npm allows a name 214 characters
_LONGEST_ADDRESS = 300  # bytes


class InstallSpec(Record):
    """The version in a Git install spec."""

    value: str
    span: Span
    tag: Fact[str]  # all that follows the `#`. Rewrite this to change the tag's form as well

    def rewrite(self, value: str) -> Edit:
        return self.span.replace(value)


@once
def specs(package: Package) -> list[InstallSpec]:
    """Returns the install specs that must name the current version.

    A spec in a warning or in a note on the past is left out, and so is an old spec whose text says why it is old.
    """
    current = version(package).text
    found = [spec for spec in all_specs(package) if is_about_today(package, spec.span)]
    if all(spec.value == current for spec in found):  # the usual case, in which no reasons need be looked for
        return found
    # If one spec names an old version for no reason, every spec of that version is outdated: an "uninstall" line too.
    without_reason = {spec.value for spec in found if not _has_reason(package, spec.span)}
    return [spec for spec in found if spec.value == current or spec.value in without_reason]


def all_specs(package: Package) -> list[InstallSpec]:
    """Returns each install spec of this package, whatever its version. A placeholder such as `#v<version>` is none.

    A spec must name the package's repository and a tag of the package's form, such as `#acme-v1.2.3`. A plain `#v1.2.3`
    counts too if no other package has that repository.
    """
    own_repository = repository(package)
    if not own_repository:
        return []
    own_prefix = tag_prefix(package)
    found = []
    for spec in _specs_of_repository(package, own_repository, prefixes=[own_prefix, "v"]):
        has_own_form = spec.tag.value == own_prefix + spec.value
        if has_own_form or not _shares_repository(package):
            found.append(spec)
    return found


def specs_in_any_form(package: Package) -> list[InstallSpec]:
    """Returns the specs of the current version, whatever stands before the version in their tag.

    That finds the specs which were written before the `release.tag` setting was changed.
    """
    own_repository = repository(package)
    if not own_repository:
        return []
    current = version(package).text
    # The host is not compared, so that `me/acme#v1.2.3` counts too. `not-me/acme` does not.
    address = rb"(?i)(?<![\w.-])%s(?:\.git)?" % re.escape(own_repository.path.encode())
    pattern = re.compile(address + rb"#(?P<prefix>%s)" % _ANY_PREFIX + _VERSION.pattern)
    found = []
    for source in _sources(package):
        is_own_file = package.path == "." or source.path.startswith(f"{package.path}/")
        for match in pattern.finditer(source.data):
            spec = _spec(source, match.start("prefix"), match)
            named = _package_named_in(match["prefix"].decode(), package)
            # A tag such as `v1.2.3` names no package, so it belongs to the package whose file it stands in.
            is_ours = named is package or (named is None and is_own_file)
            if is_ours and spec.value == current:
                found.append(spec)
    return found


def _specs_of_repository(package: Package, wanted: Repository, prefixes: list[str]) -> Iterator[InstallSpec]:
    """Yields each spec of that repository whose tag is one of the prefixes, and then a version."""
    for source in _sources(package):
        specs = []
        for prefix in set(prefixes):
            for mark in source.places_of(f"#{prefix}".encode()):  # `#acme-v`
                version_match = _VERSION.match(source.data, mark.end)
                if version_match and _is_same_repository(_repository_before(source, mark.start), wanted):
                    specs.append(_spec(source, mark.start + len("#"), version_match))
        yield from sorted(specs, key=lambda spec: spec.span.start)


def _spec(source: Source, tag_start: int, match: re.Match[bytes]) -> InstallSpec:
    """The spec whose tag starts at that offset, and ends with the match's `version`."""
    version_span = source.span(*match.span("version"))
    tag_span = source.span(tag_start, version_span.end)
    return InstallSpec(version_span.text, version_span, Fact(tag_span.text, tag_span))


def _sources(package: Package) -> list[Source]:
    """Where an install spec may stand: the package's docs and source, and the workspace's README."""
    sources = [document.source for document in package.own_docs]
    sources += [module.source for module in package.program.modules]
    if package.workspace != package.path:
        workspace_readme = package.doc(in_workspace(package, "README.md"))
        if workspace_readme:
            sources.append(workspace_readme.source)
    return sources


def is_about_today(package: Package, pin: Span) -> bool:
    """Whether the pin is no warning, upgrade note or other history. A bump must leave those as they are."""
    document = _document(package, pin)
    return tense.is_about_today(package, pin, document) and not tense.is_in_warning(pin, document)


def _has_reason(package: Package, pin: Span) -> bool:
    """Whether the text around an install spec says why it names an old version, as in "For OpenCode 1, install …"."""
    document = _document(package, pin)
    words = tense.context(pin, document)
    texts = [words.lead_in, words.before, words.after]
    if document:
        if tense.table_around(pin, document) and re.search(_CELL_WITH_A_VERSION, pin.lines.text):
            return True  # a row such as "| 2.1.x | …#v0.9.0 |", which pairs a host version with a release
        headings = document.headings_over(pin)
        if headings and headings[-1].level > 1:  # the page's title is too general to explain one spec
            texts.append(headings[-1].text.lower())
    return any(re.search(_REASON_FOR_PIN, _without_supported_hosts(package, text)) for text in texts)


def _without_supported_hosts(package: Package, text: str) -> str:
    """Removes each name such as "OpenCode 2" that today's release supports: it does not explain an old spec."""
    for mention in re.finditer(_HOST_SERIES, text):
        with suppress(Unreadable):  # the `hosts` contract reports that
            if hosts.is_series_supported(package, mention["series"]):
                text = text.replace(mention.group(), "", 1)
    return text


def _document(package: Package, span: Span) -> Markdown | None:
    """The Markdown in which the span stands; None in source code."""
    path = package.relative(span.source)
    return package.markdown(path) if path.lower().endswith((".md", ".mdx")) else None


def _repository_before(source: Source, offset: int) -> Repository | None:
    """The repository whose address ends at `offset`."""
    text_before = source.data[max(0, offset - _LONGEST_ADDRESS) : offset]
    address = re.split(_NOT_IN_AN_ADDRESS, text_before)[-1].decode()
    return parse_repository(re.sub(_ALIAS, "", address))


def _is_same_repository(first: Repository | None, second: Repository | None) -> bool:
    if not first or not second:
        return False
    return first.host == second.host and first.path.lower() == second.path.lower()


@once
def _shares_repository(package: Package) -> bool:
    for sibling in package.family:
        with suppress(Unreadable):  # the check of that sibling reports it
            if sibling is not package and _is_same_repository(repository(sibling), repository(package)):
                return True
    return False


def _package_named_in(prefix: str, package: Package) -> Package | None:
    """Returns the package that a tag's prefix names. The longest name wins: `acme-kit-v` is acme-kit's, not acme's."""
    named = None
    longest = 0
    for member in package.family:
        for name in (member.name, member.folder.name):
            # `kit` in `acme/kit-v`, but not in `kitchen-v`
            if len(name) > longest and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", prefix):
                named = member
                longest = len(name)
    return named
