"""Puts other versions into a sentence, and keeps the style of its gaps: the ", " or "` and `" between two versions."""

from itertools import pairwise

from plugfam.readers.regex import Regex
from plugfam.rules import Edit, Record
from plugfam_contracts.hosts.claims import HostClaim

# A gap is the text between two versions, such as "`, and `".
_PLAIN_GAP = Regex(r'(?:[\s>`"*_,&–-]|and|or|to|through)*v?')  # "** and\n> **v", but not " (Linux) and "
_OPENING_MARKUP = Regex(r'[`"*_]*v?$')  # the "**v" of "** and **v"
_SERIAL_COMMA = Regex(r",(?=\s[\s>]*(and|or)\b)")  # the comma of ", and "
_MARKUP = '`"*_'


class _Gaps(Record):
    """What a sentence puts between its versions."""

    existing: list[str]  # those that it has, but for the last
    comma: str  # for each further one that it needs
    last: str  # before the last version


def rewrite_range(claim: HostClaim, expected: list[str], host_range: str) -> list[Edit]:
    """Returns edits that replace each version of a range with the expected one.

    If the counts differ, as when the range has gained a `||` part, one edit replaces the whole range.
    """
    if len(expected) == len(claim.versions):
        pairs = zip(claim.versions, expected, strict=True)
        return [old.rewrite(new) for old, new in pairs]
    is_in_table = claim.span.lines.text.lstrip().startswith("|")
    if is_in_table:  # a bare `||` would end the cell
        host_range = host_range.replace("|", "\\|")
    return [claim.span.replace(host_range)]


def rewrite_list(claim: HostClaim, expected: list[str]) -> list[Edit]:
    """Returns the edit that replaces a sentence's list of versions with `expected`.

    There is no edit for "[2.2.4](…)" or "2.2.4 (Linux) and 2.2.5": the link or remark would end up on another version.
    """
    source = claim.span.source
    written_gaps = [source.span(left.span.end, right.span.start).text for left, right in pairwise(claim.versions)]
    if _is_link_text(claim) or not all(_PLAIN_GAP.fullmatch(gap) for gap in written_gaps):
        return []
    gaps = _gaps_like(written_gaps) if written_gaps else _gaps_for_lone_version(claim)
    all_versions = source.span(claim.versions[0].span.start, claim.versions[-1].span.end)
    return [all_versions.replace(_join(expected, gaps))]


def _is_link_text(claim: HostClaim) -> bool:
    """Whether the versions are a link's text, as in [2.2.4](…), and not the end of an array such as ["2.2.4"]."""
    next_two = claim.span.source.data[claim.span.end : claim.span.end + 2]
    return b"]" in next_two and next_two != b'"]'


def _gaps_like(written_gaps: list[str]) -> _Gaps:
    """Returns the gaps for a new list of versions, in the style of the gaps that the sentence has.

    A longer list needs new commas. Each gets the markup of the first gap, so "** and **v" gives "**, **v".
    """
    first_gap = written_gaps[0]
    closing_markup = first_gap.removesuffix(first_gap.lstrip(_MARKUP))
    opening = _OPENING_MARKUP.search(first_gap)
    opening_markup = opening[0] if opening else ""
    return _Gaps(existing=written_gaps[:-1], comma=f"{closing_markup}, {opening_markup}", last=written_gaps[-1])


def _gaps_for_lone_version(claim: HostClaim) -> _Gaps:
    """Returns the gaps for growing one version into a list, in its style: "`v2.2.4`" gives "`, `v" and "` and `v"."""
    quote = _quote_around(claim)
    prefix = "v" if claim.text.startswith("v") else ""
    comma = f"{quote}, {quote}{prefix}"
    if quote == '"':  # an array in code has no "and"
        return _Gaps(existing=[], comma=comma, last=comma)
    return _Gaps(existing=[], comma=comma, last=f"{quote} {claim.conjunction} {quote}{prefix}")


def _quote_around(claim: HostClaim) -> str:
    """The backtick or double quote on both sides of the claim, if any."""
    data = claim.span.source.data
    for quote in (b"`", b'"'):
        if data.endswith(quote, 0, claim.span.start) and data.startswith(quote, claim.span.end):
            return quote.decode()
    return ""


def _join(versions: list[str], gaps: _Gaps) -> str:
    """Returns the versions as one text with the gaps between them, such as "2.2.4, 2.2.5 and 2.2.9"."""
    if len(versions) == 1:
        return versions[0]
    first, *middle, last = versions
    text = first
    for gap, version in zip(_fit_gaps(gaps, len(middle)), middle, strict=True):
        text += gap + version
    # "A, B, and C" may have a comma before "and", but "A and B" has none.
    last_gap = gaps.last if middle else _SERIAL_COMMA.sub("", gaps.last)
    return text + last_gap + last


def _fit_gaps(gaps: _Gaps, count: int) -> list[str]:
    """Returns exactly `count` gaps: the sentence's own, with some removed or with commas added.

    A gap that has a line break is removed last, so that the sentence stays wrapped.
    """
    kept = list(gaps.existing)
    while len(kept) > count:
        on_one_line = [gap for gap in kept if "\n" not in gap]
        kept.remove(on_one_line[0] if on_one_line else kept[-1])
    return kept + [gaps.comma] * (count - len(kept))
