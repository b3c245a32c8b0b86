"""Finds each version of the host (OpenCode) that a page names, and tells those from other products' versions."""

import re
from collections.abc import Iterator
from typing import Literal

from plugfam import versions
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import Fact, Package, Record, Span, once
from plugfam.surface import hosts
from plugfam_contracts.hosts import words
from plugfam_contracts.hosts.passages import Labels, Passage, labels, passages

Shape = Literal["list", "interval", "floor", "range"]

_NUMBERS = Regex(rb"\d+\.\d+(?:\.\d+)?")  # the "2.2.4" of "v2.2.4,", or the "2.2" of "2.2.x"
_VERSION = rb"\d{1,6}\.\d{1,6}\.\d{1,6}(?![-.+]?\w)"  # "2.2.4", but not "2.2.4-beta" or "2.2.4.1"
_SERIES = rb"\d{1,6}\.\d{1,6}(?:\.x)?(?![-.]?\w)"  # "2.2" or "2.2.x"
_TO = rb'[`"]?(?:\s+(?:to|through)\s+|\s*(?:\xe2\x80\x93|-)\s*)[`"]?v?'  # "` to `", a hyphen or an en dash
# "`, `", " and OpenCode " or " | "
_AND = rb'[`"]?(?:\s*(?:[,/|]|\xc2\xb7)\s*(?:(?:and|or)\s+)?|\s+(?:and|or|&)\s+)(?:OpenCode )?[`"]?v?'
_END = rb"(?:%s|%s)" % (_VERSION, _SERIES)
_BOUNDS = rb">=\s*%s,?\s+<\s*%s" % (_END, _END)  # ">=2.2.0 <2.3.0"
_RANGE = rb"(?P<range>%s(?:\s*\|\|\s*%s)*)" % (_BOUNDS, _BOUNDS)  # ">=1.4.0 <2.0.0 || >=2.2.0 <2.3.0"
_FLOOR = rb"(?P<floor>(?:>=|\xe2\x89\xa5|[~^])\s*v?%s)" % _END  # ">=2.2.0", "≥ 2.2" or "^2.2.0"
_INTERVAL = rb"(?P<interval>\d+\.\d+\.\d+%s%s)" % (_TO, _VERSION)  # "2.2.4 to 2.2.9"
_LIST = rb"%s(?:%s%s)*" % (_VERSION, _AND, _VERSION)  # "2.2.4" or "2.2.4, 2.2.5 and 2.2.9"
_WORD_START = rb"(?<![\w.^~=<>@#/$-])v?"  # not inside "<2.2.4", "acme@2.2.4" or "tags/v2.2.4"
_FIRST_BYTE = rb"(?=[\dv>~^\xe2])"  # of any of those; it lets a search pass quickly over all other text
_SOME_VERSIONS = Regex(
    rb"%s(?:%s|%s|%s(?:%s|%s|%s))" % (_FIRST_BYTE, _RANGE, _FLOOR, _WORD_START, _INTERVAL, _LIST, _SERIES)
)

# "v0.9.0", "version 0.9" or "plugin 0.x"
_PLUGIN_RELEASE = Regex(
    r"(?:\bv|\b(?:versions?|releases?|plugin|in|for|the) |^)(?P<version>\d+\.\d+(?:\.\d+)?|\d+(?=\.x))"
)
_WHITE_SPACE = Regex(r"\s{2,}|[^\S ]")  # all but one plain space
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()
_MAX_BEFORE = 120  # bytes read before some versions
_MAX_AFTER = 80


class Mention(Record):
    """Some versions of the host that stand together, and the words around them in lower case."""

    shape: Shape
    text: str
    span: Span
    versions: list[Fact[str]]
    before: str  # in their own sentence
    after: str
    labels: Labels
    passage: Passage

    @property
    def opens_passage(self) -> bool:
        """Whether the versions start their paragraph or cell, after at most the host's name, as in "OpenCode 2.2.4"."""
        return bool(words.NOTHING_BUT_HOST.fullmatch(self.before))


def mentions(package: Package, document: Markdown, within: Span | None) -> Iterator[Mention]:
    """Yields each version, list of versions or range of the host that the page names, with the words around it."""
    for passage in passages(document, within):
        data = passage.text.data.replace(_NO_BREAK_SPACE, b"  ")  # two bytes for two, so the offsets stay right
        match = _SOME_VERSIONS.search(data)
        while match:
            mention = _as_mention(package, document, passage, match)
            read_up_to = match.end()
            if mention:
                yield mention
            elif b"OpenCode" in match[0]:
                # "Bun 1.3.2 and OpenCode 2.2.4" matched as one list, and was dropped as Bun's. Read its rest again.
                read_up_to = data.index(b"OpenCode", match.start())
            match = _SOME_VERSIONS.search(data, read_up_to)


def _as_mention(package: Package, document: Markdown, passage: Passage, match: re.Match[bytes]) -> Mention | None:
    """Returns the matched versions with the words around them, or None if there is nothing to check about them.

    That is so for another product's versions, for those of an earlier release of the plugin, and for a tested host that
    is named in passing.
    """
    data = match.string
    start, end = match.span()
    text_before = _one_line(data[max(0, start - _MAX_BEFORE) : start])
    before = text_before.lower().rpartition(". ")[2]  # `before` and `after` keep to the versions' own sentence
    after = _one_line(data[end : end + _MAX_AFTER]).lower().partition(". ")[0]
    if match[0] in _tested_hosts(package) and _is_in_passing(before, after):
        return None

    # "`@opencode-ai/plugin` >=2.2.0" counts, since the SDK has the host's version numbers.
    is_sdk_floor = bool(match["floor"] and words.SDK_NAME.search(before))
    # A shortcut for the likes of "Node 22.1.0". `_is_of_host` would say the same, after slowly finding the labels.
    is_other_major = major(match[0].decode()) not in _host_majors(package)
    has_words_before = any(character.isalnum() for character in before)
    is_plain_version = not is_sdk_floor and not match["range"]
    if is_other_major and has_words_before and is_plain_version and not words.HOST_NAME.search(before):
        return None

    span = passage.text.span(start, end)
    named = []
    for number in _NUMBERS.finditer(data, start, end):
        named.append(Fact(number[0].decode(), passage.text.span(*number.span())))
    around = Labels("") if passage.is_badge else labels(document, span)  # its column's title, and the like
    mention = Mention(_shape(match), _one_line(match[0]), span, named, before, after, around, passage)
    is_of_host = is_sdk_floor or _is_of_host(package, mention, text_before)
    if not is_of_host or _names_older_release(package, mention):
        return None
    return mention


def _is_in_passing(before: str, after: str) -> bool:
    """Whether the words around a version say nothing of what is tested or needed: "on 2.2.4 the message differs"."""
    may_be_list_item = words.NOTHING_BUT_HOST.fullmatch(before)  # such as "- 2.2.4" under "Tested on:"
    if may_be_list_item or words.AND_LATER.match(after):
        return False
    sentence = f"{before} {after}"
    if "untested" in sentence or words.TESTED.search(sentence) or words.VERIFIED.search(sentence):
        return False
    return not words.AT_LEAST.search(before) and not words.ADVICE.search(before)


@once
def _tested_hosts(package: Package) -> set[bytes]:
    return {version.encode() for version in hosts.tested(package)}


def _shape(match: re.Match[bytes]) -> Shape:
    if match["range"]:
        return "range"
    if match["floor"]:
        return "floor"
    return "interval" if match["interval"] else "list"


def _is_of_host(package: Package, mention: Mention, text_before: str) -> bool:
    """Whether the versions are OpenCode's, and not those of another product such as Bun.

    `text_before` is the text before the versions with its capitals kept, by which a product's name is recognised.
    """
    subject = mention.before
    # With no word before it, as in a table's cell, the column, the row or the line above says whose version it is.
    if not any(character.isalnum() for character in subject):
        around = mention.labels
        if words.HOST_NAME.search(around.column):
            return True
        if words.OTHER_PRODUCT.search(around.column):
            return False
        subject = around.earlier_cells or around.column or around.lead_in
    if words.HOST_NAME.search(subject):
        return True

    # The host is not named. So the version must look like one of the host's, and no other product may be named.
    first = mention.versions[0].value
    if mention.shape == "range" and any(floor.version == first for floor in hosts.floors(package)):
        return True  # it starts where `engines.opencode` or the like does
    if major(first) not in _host_majors(package) or not versions.is_release(first):
        return False
    since_host_name = subject.rpartition("opencode")[2]  # in "bun and opencode on 2.2.4", the nearer name counts
    if words.OTHER_PRODUCT.search(since_host_name) or words.OF_OTHER_PRODUCT.match(mention.after):
        return False
    if mention.shape == "range":  # a range is the host's unless a name stands before it, as in "Node.js >=2.0.0 <3.0.0"
        return not words.NAME_BEFORE_RANGE.search(text_before)
    return bool(words.NO_NAME.search(subject))  # the last word is one like "on", and not a name like "gws"


def major(version: str) -> int:
    """The 2 of "2.2.4"."""
    return versions.numbers(version)[0]


@once
def _host_majors(package: Package) -> set[int]:
    """Returns the major versions of the host that the plugin's tested list and ranges name, such as {1, 2}."""
    host_versions = hosts.tested(package)
    for declaration in hosts.ranges(package):
        host_versions += [bounds.floor for bounds in hosts.bounds(declaration.node.text)]
    return {major(version) for version in host_versions if versions.numbers(version)}


def _names_older_release(package: Package, mention: Mention) -> bool:
    """Whether the sentence is about an earlier release of the plugin, as in "v0.9.0 ran on 2.1.0". That is history."""
    unscoped_name = package.name.lower().rpartition("/")[2]
    sentence = f"{mention.labels.earlier_cells} {mention.before}…{mention.after}".lstrip()
    sentence = sentence.replace(f"{unscoped_name} ", "plugin ")  # the pattern knows "plugin 0.9", not "acme 0.9"
    current = versions.numbers(package.manifest["version"].text)
    for match in _PLUGIN_RELEASE.finditer(sentence):
        release = versions.numbers(match["version"])
        is_older = release < current[: len(release)]  # "0.9" is not older than 0.9.3
        if is_older and major(match["version"]) not in _host_majors(package):  # else it may be a host's version
            return True
    return False


def _one_line(data: bytes) -> str:
    """The text, with one space for each run of white space."""
    text = data.decode(errors="ignore")
    is_plain = text.isprintable() and "  " not in text  # as most text is, which is quick to see
    return text if is_plain else _WHITE_SPACE.sub(" ", text)
