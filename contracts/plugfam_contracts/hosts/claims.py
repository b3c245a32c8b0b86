"""What each mention of a host version claims. The words decide how sure that is, and none makes it go unchecked."""

from collections import defaultdict
from typing import Literal, NamedTuple

from plugfam import versions
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import Fact, Package, Span, once, tense
from plugfam_contracts.hosts import words
from plugfam_contracts.hosts.mentions import Mention, mentions

THREE_NUMBERS = Regex(rb"\d+\.\d+\.\d+")  # the "2.2.4" of "v2.2.4,"
_MAX_REMARK_WORDS = 4  # after the version in a bullet; with more, the bullet is a sentence of its own

# "list" and "interval" name the tested hosts. A "mention" says no more than that the plugin has to do with a version.
Kind = Literal["list", "interval", "newest", "untested", "floor", "range", "mention"]


class HostClaim(NamedTuple):
    """Some versions in a text that speaks for the plugin."""

    kind: Kind
    text: str
    span: Span
    versions: list[Fact[str]]
    is_sure: bool = True  # False where the words leave open what is meant: it can then be a warning at most
    is_partial: bool = False  # it may mean only some of the hosts, so it is never rewritten
    is_sentence: bool = True  # False for a badge, code, or bullets or rows with a version each: none is rewritten
    says_tested: bool = False  # in that very word, so that adding a tested host to it cannot make it wrong
    conjunction: str = "and"  # for a list that has none yet
    series: str = ""  # for a floor, the "2.2" of "or a later 2.2 release"

    @property
    def is_about_tested(self) -> bool:
        return self.kind in ("list", "interval")

    @property
    def named(self) -> list[str]:
        """The versions that it names."""
        return [version.value for version in self.versions]


@once
def claims(package: Package) -> list[HostClaim]:
    """Every claim in the docs, and in the changelog's unreleased section."""
    found: list[HostClaim] = []
    for document in package.docs:
        found += _claims_in_document(package, document)
    changelog = package.changelog
    if changelog:
        unreleased = _unreleased_section(changelog)
        if unreleased:
            in_changelog = _claims_in_document(package, changelog, within=unreleased)
            found += [claim for claim in in_changelog if claim.is_sure]  # the rest tells what has changed
    return found


def _unreleased_section(changelog: Markdown) -> Span | None:
    """The changelog's newest section, if that is the unreleased one."""
    if b"unreleased" not in changelog.source.data.lower():  # saves parsing it
        return None
    for heading in changelog.headings:
        if heading.level == 2 or THREE_NUMBERS.search(heading.text.encode()):
            return heading.section if "unreleased" in heading.text.lower() else None
    return None


def _claims_in_document(package: Package, document: Markdown, within: Span | None = None) -> list[HostClaim]:
    by_passage = defaultdict(list)
    items_by_list = defaultdict(list)
    for mention in mentions(package, document, within):
        claim = _as_claim(package, document, mention)
        if not claim or not _is_about_today(package, document, claim):
            continue
        stands_alone = mention.passage.is_badge or mention.passage.is_code
        if stands_alone:
            claim = claim._replace(is_sentence=False)
        if claim.kind == "list" and not claim.is_sentence and not stands_alone:
            headings = document.headings_over(claim.span)
            section_start = headings[-1].span.start if headings else 0
            items_by_list[section_start, mention.labels.lead_in].append(claim)
        else:
            by_passage[mention.passage].append(claim)

    found = [_joined(items) for items in items_by_list.values()]
    for neighbours in by_passage.values():
        found += [_among(claim, neighbours) for claim in neighbours]
    return found


def _is_about_today(package: Package, document: Markdown, claim: HostClaim) -> bool:
    if claim.kind == "untested":  # a denial is the very claim
        return not tense.is_past(package, claim.span, document)
    return tense.is_about_today(package, claim.span, document)


def _joined(items: list[HostClaim]) -> HostClaim:
    """Joins the bullets or rows under one lead-in into one claim, which lists all their versions."""
    named = []
    for item in items:
        named += item.versions
    text = ", ".join(item.text for item in items)
    return items[0]._replace(text=text, versions=named, is_partial=all(item.is_partial for item in items))


def _among(claim: HostClaim, neighbours: list[HostClaim]) -> HostClaim:
    """Returns the claim, marked as partial if its passage has another of its sort.

    Two ranges in one passage are an old and a new one. Two lists are a part and the whole, or one for each generation.
    """
    if claim.kind == "range":
        alike = {other.text for other in neighbours if other.kind == "range"}
    else:
        alike = {other.text for other in neighbours if other.is_about_tested}
    return claim._replace(is_partial=claim.is_partial or len(alike) > 1)


def _as_claim(package: Package, document: Markdown, mention: Mention) -> HostClaim | None:
    claim = HostClaim(mention.shape, mention.text, mention.span, mention.versions)
    if mention.shape == "range":
        return _as_range(claim, mention)
    if _is_floor(mention):
        series = words.LATER_IN_SERIES.match(mention.after)
        if series:
            return claim._replace(kind="floor", series=series["series"])
        return claim._replace(kind="floor", is_sure=_is_requirement(package, document, mention))

    if versions.is_release(claim.named[0]):
        about_testing = _as_tested_hosts(package, document, claim, mention)
        if about_testing:
            return about_testing
    if words.NO_CLAIM.search(f"{mention.before} {mention.after} {mention.labels.status}"):
        return None
    if _is_heading(document, mention):  # it names a topic
        return None
    is_sure = _is_requirement(package, document, mention)
    names_host = mention.opens_passage or "opencode" in mention.before or words.RUNS_ON.search(mention.before)
    return claim._replace(kind="mention", is_sure=is_sure) if is_sure or names_host else None


def _is_heading(document: Markdown, mention: Mention) -> bool:
    headings = document.headings_over(mention.span)
    return bool(headings) and headings[-1].span.holds(mention.span)


def _as_range(claim: HostClaim, mention: Mention) -> HostClaim | None:
    if words.PAST_RANGE.search(mention.before):
        return None
    is_subject = words.VERB_AFTER_RANGE.match(mention.after)
    is_aside = is_subject and not words.SUPPORT.search(mention.before + mention.after)
    return claim._replace(is_partial=bool(is_aside))


def _is_floor(mention: Mention) -> bool:
    if mention.shape == "floor":
        return True
    if len(mention.versions) > 1:
        return False
    if words.AND_LATER.match(mention.after):
        return True
    lead = mention.before
    if mention.opens_passage:
        lead = f"{mention.labels.column} {mention.labels.earlier_cells} {lead}"
    return bool(words.AT_LEAST.search(lead)) and not words.TESTED.search(lead)


def _is_requirement(package: Package, document: Markdown, mention: Mention) -> bool:
    """Whether it says what the plugin as a whole needs or supports, and not what one feature does."""
    if words.ONE_FEATURE.match(mention.after) or not _is_general_place(package, document, mention):
        return False
    if mention.opens_passage:
        if mention.passage.is_badge or words.IS_REQUIRED.fullmatch(mention.after):
            return True
        return any(words.REQUIRED.search(label) for label in mention.labels)
    required = words.REQUIRED.search(mention.before)
    return required is not None and _is_whole_plugin(package, mention.before[: required.start()])


def _is_whole_plugin(package: Package, subject: str) -> bool:
    name = package.name.lower().rpartition("/")[2]
    for own_name in (package.name.lower(), name, name.removeprefix("opencode-")):
        subject = subject.replace(own_name, "plugin")
    return words.WHOLE_PLUGIN.fullmatch(subject) is not None


def _is_general_place(package: Package, document: Markdown, mention: Mention) -> bool:
    """Whether the page and the section are about the plugin as a whole, and not about one feature."""
    path = package.relative(document.source).lower()
    if "/" in path and not words.GENERAL_TOPIC.search(document.name.lower()):
        return False
    sections = [heading for heading in document.headings_over(mention.span) if heading.level > 1]
    return not sections or bool(words.GENERAL_TOPIC.search(sections[0].text.lower()))


def _as_tested_hosts(package: Package, document: Markdown, claim: HostClaim, mention: Mention) -> HostClaim | None:
    """Returns the claim as one on testing, or None where no word about testing belongs to these versions."""
    in_untested_row = "untested" in mention.labels.earlier_cells or b"HOST_UNTESTED" in mention.passage.text.data
    if in_untested_row and words.ADVICE.search(mention.before):
        return claim._replace(conjunction="or", says_tested=True)

    is_some = bool(words.SOME_BEFORE.search(mention.before) or words.SOME_AFTER.match(mention.after))
    if _is_called(words.UNTESTED, mention) or _is_labelled(words.UNTESTED, mention):
        is_plain = not is_some and not words.SOME_BEFORE.search(mention.after + mention.labels.status)
        return claim._replace(kind="untested", is_partial=not is_plain)

    if len(mention.versions) == 1 and _word_before(words.NEWEST, mention):
        return claim._replace(kind="newest")

    claim = claim._replace(is_partial=is_some)
    if _word_before(words.TESTED, mention):
        is_choice = mention.before.endswith("on (")  # "use a release that it is tested on (2.2.4 or 2.2.5)"
        return claim._replace(says_tested=True, conjunction="or" if is_choice else "and")
    if _word_after(words.TESTED, mention):
        return claim._replace(says_tested=True, is_partial=is_some or _is_one_of_them(mention))
    if mention.opens_passage and words.TESTED.search(mention.labels.earlier_cells):  # "| Tested on | 2.2.4 |"
        return claim._replace(says_tested=True, is_partial=bool(words.SOME_BEFORE.search(mention.labels.earlier_cells)))
    if _is_labelled(words.TESTED, mention):
        return claim._replace(is_sentence=False, is_partial=bool(words.SOME_BEFORE.search(mention.labels.lead_in)))
    if mention.shape == "interval" and "stock opencode" in mention.before and "inside" not in mention.before:
        return claim
    if _is_general_place(package, document, mention):
        return _as_verified_hosts(package, claim, mention)
    return None


def _as_verified_hosts(package: Package, claim: HostClaim, mention: Mention) -> HostClaim | None:
    """Returns the claim as one on testing if a word such as "verified" is said of the whole plugin, else None."""
    if _word_before(words.VERIFIED, mention):
        subject = words.VERIFIED.split(mention.before)[0]
        introduces_fact = mention.after.startswith(":")  # "Verified on 2.2.4: the host drops the key"
        return claim if _is_whole_plugin(package, subject) and not introduces_fact else None
    if mention.opens_passage and _word_after(words.VERIFIED, mention):
        return claim._replace(is_partial=_is_one_of_them(mention))
    if _is_labelled(words.VERIFIED, mention):
        return claim._replace(is_sentence=False)
    return None


def _is_one_of_them(mention: Mention) -> bool:
    """Whether it names one tested host among others: "2.2.4 is a tested release", but not "only 2.2.4 is tested"."""
    says_all = "only" in mention.before or "the " in mention.after or "tested_hosts" in mention.after
    return len(mention.versions) == 1 and not says_all


def _is_called(word: Regex[str], mention: Mention) -> bool:
    return _word_before(word, mention) or _word_after(word, mention)


def _word_before(word: Regex[str], mention: Mention) -> bool:
    """Whether only linking words stand between that word and the versions."""
    return any(words.LINK.fullmatch(mention.before, found.end()) for found in word.finditer(mention.before))


def _word_after(word: Regex[str], mention: Mention) -> bool:
    """Whether that word follows the versions, past linking words only, and has no versions of its own, as in
    "tested on 2.2.5".
    """
    found = word.search(mention.after)
    if not found or not words.LINK.fullmatch(mention.after, 0, found.start()):
        return False
    return not words.LEADS_TO_VERSION.match(mention.after, found.end())


def _is_labelled(word: Regex[str], mention: Mention) -> bool:
    """Whether it is a bare bullet or cell, and its row, its column or the line above has that word."""
    is_bare = mention.opens_passage and words.REMARK.fullmatch(mention.after)
    if not is_bare or len(mention.after.split()) > _MAX_REMARK_WORDS:
        return False
    around = mention.labels
    return bool(word.search(f"{around.status} | {around.column} | {around.lead_in}"))
