"""Host versions: the tested list and the range in source and manifest, and the sentences that claim them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from plugfam.model import Fact, Span, Unreadable
from plugfam.package import Package, once
from plugfam.readers.constants import Constant
from plugfam.readers.data import Node
from plugfam.readers.excerpt import Excerpt
from plugfam.readers.markdown import Markdown

_V = rb"\d{1,6}\.\d{1,6}\.\d{1,6}(?![-.+]?\w)"
_MARKS = rb'[`"]?'
_BOUNDS = rb">=\s*%s\s+<\s*%s" % (_V, _V)
_STATEMENT = re.compile(
    rb"(?P<range>%s(?:\s*\|\|\s*%s)*)" % (_BOUNDS, _BOUNDS)
    + rb"|(?<![\w.^~=<>@#/])(?:(?P<span>\d+\.\d+\.\d+%s(?:\s+(?:to|through)\s+|\s*(?:\xe2\x80\x93|-)\s*)%s%s)"
    % (_MARKS, _MARKS, _V)
    + rb"|(?P<list>%s(?:%s(?:,\s*(?:(?:and|or)\s+)?|\s+(?:and|or)\s+)%s%s)*))" % (_V, _MARKS, _MARKS, _V)
)
VERSION = re.compile(rb"\d+\.\d+\.\d+")

_HOST = r"(the )?(stock |real )?(opencode( releases?| versions?| hosts?)? )?"
# What stands just before, or just after, versions that are offered as the whole tested list.
_LIST_BEFORE = re.compile(
    rf"((?<!not )(?<!never )\btested( only)? (on|against|with):?( only)? \(?{_HOST}"
    rf"|\bchecks? runs? on {_HOST}|\btests? against {_HOST}"
    r"|\btested (opencode )?(releases?|hosts?|versions?|sdks?)( are| is|[,:])? \(?(opencode )?"
    r"|`tested_hosts`( is|:| =)? [(`\[]*|`tested` is true only for (opencode )?)[`\"]?$"
)
_LIST_AFTER = re.compile(r"`?( \(`tested_hosts`\)|, the (tested (releases?|hosts?)|releases? in `tested_hosts`))")
_ONLY = re.compile(r"\bonly (opencode )?`?$"), re.compile(r"`? (is |are |as |counts? as )?`?tested\b")
_EITHER_BEFORE = re.compile(r"\b(opencode is not|use opencode) `?$")
_SPAN_BEFORE = re.compile(r"(?<!inside )\bstock opencode (hosts? |releases? )?\(?$")
_FLOOR_AFTER = re.compile(r"`?( or (a|any) later \d| to \d+\.\d+\.x)")
_OPEN_ENDED = re.compile(r"`?(\+| (or|and) (an? |any )?(later|newer|higher|above|up)\b)")
_DELTA = re.compile(r"\b(also|now) (is )?tested on[^.]*$"), re.compile(r"`?,? (too|as well)\b")
_OTHER_PRODUCT = re.compile(
    r"(`(?![^`]*(?i:opencode\.host|host_range|supported_host))[^`]+`"
    r"|\b(?!OpenCode|Outside|Supports|Requires|Needs|Use|In|Range|Hosts?)[A-Z][\w.]*) \(?`?$"
)
# Every form above holds one of these, and most passages that name a version hold none.
_TRIGGER = re.compile(rb">=|test|runs?\s+on|stock|later|\.x|is\s+not|use\s+opencode")
_HISTORY = re.compile(r"(?i)\b(upgrad|migrat)")


class Claim(NamedTuple):
    kind: Literal["list", "span", "floor", "range"]
    text: str
    span: Span
    versions: list[Fact[str]]
    conjunction: str = "and"  # for a list that has none yet
    is_partial: bool = False  # it adds to a list that is stated elsewhere


class Stated(NamedTuple):
    """A list or a range in source or manifest."""

    name: str
    node: Node
    constant: Constant | None = None

    @property
    def span(self) -> Span:
        return self.constant.name_span if self.constant else self.node.key_span


@once
def tested_lists(package: Package) -> list[Stated]:
    """The truth first: the constant, then the manifest's list."""
    in_manifest = package.manifest["capabilities"]["plugin"]["host"]["tested"]
    found = _stated(package, "tested", "TESTED_HOSTS", in_manifest)
    for each in found:
        if not isinstance(each.node.value, list) or not all(isinstance(item, str) for item in each.node.value):
            hint = "Write it as a list of strings, or point the `hosts.tested` setting at one."
            raise Unreadable(
                each.span, f"`{each.name}` is no list of versions that can be read without running it", hint
            )
    return found


@once
def ranges(package: Package) -> list[Stated]:
    manifest = package.manifest
    in_manifest = manifest["capabilities"]["plugin"]["host"]["opencode"] or manifest["opencode"]["host"]
    found = _stated(package, "range", "(TESTED_)?HOST_RANGE|SUPPORTED_HOSTS?", in_manifest)
    return [each for each in found if each.node.text or each.node is in_manifest]


def tested(package: Package) -> list[str]:
    return [version for each in tested_lists(package)[:1] for version in each.node.value]


def key(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d{1,9}", version)[:3])


def bounds(host_range: str) -> list[tuple[str, str]]:
    """The floor and ceiling of each generation in `>=A <B || >=C <D`; nothing for a range of any other form."""
    parts = [re.fullmatch(r"\s*>=\s*(\d+\.\d+\.\d+)\s+<\s*(\d+\.\d+\.\d+)\s*", part) for part in host_range.split("||")]
    return [(part[1], part[2]) for part in parts if part] if all(parts) else []


def is_within(version: str, host_range: str) -> bool:
    """Prereleases and dev builds are outside every range."""
    is_release = VERSION.fullmatch(version.encode(errors="replace"))
    return bool(is_release) and any(key(low) <= key(version) < key(high) for low, high in bounds(host_range))


@once
def sentences(package: Package) -> list[Claim]:
    """Every claim in the docs, and in the changelog's unreleased section."""
    floors = [low for each in ranges(package) for low, _ in bounds(each.node.text)]
    majors = {key(version)[:1] for version in (*tested(package), *floors)}
    claims = [claim for doc in package.docs if not _HISTORY.search(doc.name) for claim in _claims(doc, majors)]
    if (log := package.changelog) and b"unreleased" in log.source.data.lower():
        for heading in [it for it in log.headings if it.level == 2 or VERSION.search(it.text.encode())][:1]:
            if "unreleased" in heading.text.lower():
                claims += _claims(log, majors, within=heading.section)
    return claims


def _stated(package: Package, setting_key: str, names: str, in_manifest: Node) -> list[Stated]:
    setting, program = package.setting("hosts", setting_key), package.program
    constants = [program.named(setting)] if setting else program.constants(names)
    found = [Stated(constant.name, constant.node, constant) for constant in constants]
    return found + ([Stated(in_manifest.name, in_manifest)] if in_manifest else [])


def _claims(document: Markdown, majors: set[tuple[int, ...]], within: Span | None = None) -> Iterator[Claim]:
    for passage in document.passages(rb"\.(?<=\d\.)\d+\.\d", within):
        data = passage.data.replace(b"\xc2\xa0", b"  ")
        if not _TRIGGER.search(data.lower()):
            continue
        found = [claim for match in _STATEMENT.finditer(data) if (claim := _claim(passage, match, majors))]
        outline = document.headings_over(passage.whole) if found else []
        if outline and (outline[-1].span.holds(passage.whole) or _HISTORY.search(outline[-1].text)):
            continue
        lists, spans = ([it for it in found if it.kind in kinds] for kinds in (("list", "span"), ("range",)))
        for claim in found:
            # Two ranges in one passage are an old and a new one; two lists, a part and the whole, or two generations.
            has_company = len({it.text for it in (spans if claim.kind == "range" else lists)}) > 1
            yield claim._replace(is_partial=claim.is_partial or has_company)


def _claim(passage: Excerpt, match: re.Match[bytes], majors: set[tuple[int, ...]]) -> Claim | None:
    start, end = match.span()
    lead, after = (_plain(match.string[max(0, start - 120) : start]), _plain(match.string[end : end + 80]).lower())
    before = lead.lower()
    versions = [Fact(it[0].decode(), passage.span(*it.span())) for it in VERSION.finditer(match.string, start, end)]
    if key(versions[0].value)[:1] not in majors and not re.search(r"opencode [(`]*$", before):
        return None
    claim = Claim("list", _plain(match[0]), passage.span(start, end), versions)
    if match["range"]:
        is_past = re.search(r"\b(was|were|previously|formerly|used to \w+|old range|instead of) \(?`?$", before)
        return None if is_past or _OTHER_PRODUCT.search(lead) else claim._replace(kind="range")
    is_list = (
        _LIST_BEFORE.search(before) or _LIST_AFTER.match(after) or (_ONLY[0].search(before) and _ONLY[1].match(after))
    )
    if match["span"]:
        return claim._replace(kind="span") if is_list or _SPAN_BEFORE.search(before) else None
    if len(versions) == 1 and _FLOOR_AFTER.match(after) and re.search(r"(opencode `?|` \()$", before):
        return claim._replace(kind="floor")
    if _OPEN_ENDED.match(after):
        return None
    if is_list:
        is_delta = bool(_DELTA[0].search(before) or _DELTA[1].match(after))
        return claim._replace(conjunction="or" if before.endswith("on (") else "and", is_partial=is_delta)
    is_advice = _EITHER_BEFORE.search(before) and "untested" in (claim.span.lines.text + passage.text).lower()
    return claim._replace(conjunction="or") if is_advice else None


def _plain(data: bytes) -> str:
    return re.sub(r"\s+", " ", data.decode(errors="ignore"))
