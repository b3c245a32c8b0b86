"""Reads what a doc claims about the host (OpenCode) versions that it names: tested, required, or merely mentioned."""

from collections import defaultdict
from typing import Literal

from plugfam import versions
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import Fact, Package, Record, Span, once, tense
from plugfam_contracts.hosts import words
from plugfam_contracts.hosts.mentions import Mention, mentions

THREE_NUMBERS = Regex(rb"\d+\.\d+\.\d+")  # the "2.2.4" of "v2.2.4,"
_MAX_REMARK_WORDS = 4  # after the version in a bullet; with more, the bullet is a sentence of its own

# "list" and "interval" name the tested hosts. A "mention" says no more than that the plugin has to do with a version.
Kind = Literal["list", "interval", "newest", "untested", "floor", "range", "mention"]


class HostClaim(Record):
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
    """Returns what the docs, and the changelog's unreleased section, say about each host version that they name."""
    found: list[HostClaim] = []
    for document in package.docs:
        found += _claims_in_document(package, document)
    changelog = package.changelog
    if changelog:
        unreleased = _unreleased_section(changelog)
        if unreleased:
            in_changelog = _claims_in_document(package, changelog, within=unreleased)
            # In a changelog, a loosely worded mention describes a change, and not what the plugin needs today.
            found += [claim for claim in in_changelog if claim.is_sure]
    return found


def _unreleased_section(changelog: Markdown) -> Span | None:
    """Returns the changelog's newest section if that is Unreleased, or else None."""
    if b"unreleased" not in changelog.source.data.lower():  # saves parsing it
        return None
    for heading in changelog.headings:
        is_release_heading = heading.level == 2 or THREE_NUMBERS.search(heading.text.encode())  # or "# 1.4.0"
        if is_release_heading:  # the first such heading is the newest
            return heading.section if "unreleased" in heading.text.lower() else None
    return None


def _claims_in_document(package: Package, document: Markdown, within: Span | None = None) -> list[HostClaim]:
    """Returns the claims of one page. Bullets or rows that each name a tested host are joined into one claim."""
    by_passage = defaultdict(list)  # a passage is one paragraph, cell or badge
    items_by_list = defaultdict(list)
    for mention in mentions(package, document, within):
        claim = _as_claim(package, document, mention)
        if not claim or not _is_about_today(package, document, claim):
            continue
        is_bullet_or_row = claim.kind == "list" and not claim.is_sentence
        if mention.passage.is_badge or mention.passage.is_code:
            by_passage[mention.passage].append(claim.copy_with(is_sentence=False))  # --fix rewrites only sentences
        elif is_bullet_or_row:
            # Items belong to one list if they are in the same section, under the same line, such as "Tested on:".
            headings = document.headings_over(claim.span)
            section_start = headings[-1].span.start if headings else 0
            items_by_list[section_start, mention.labels.lead_in].append(claim)
        else:
            by_passage[mention.passage].append(claim)

    found = [_joined(items) for items in items_by_list.values()]
    for neighbours in by_passage.values():
        found += [_marked_if_one_of_several(claim, neighbours) for claim in neighbours]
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
    return items[0].copy_with(text=text, versions=named, is_partial=all(item.is_partial for item in items))


def _marked_if_one_of_several(claim: HostClaim, neighbours: list[HostClaim]) -> HostClaim:
    """Returns the claim, with `is_partial` set if its paragraph or cell has several different ranges or lists.

    Then no single claim need be the whole answer. Two ranges may be the old and the new range. Two lists of tested
    hosts may be one for OpenCode 1 and one for OpenCode 2.
    """
    if claim.kind == "range":
        alike = {other.text for other in neighbours if other.kind == "range"}
    else:
        alike = {other.text for other in neighbours if other.is_about_tested}
    return claim.copy_with(is_partial=claim.is_partial or len(alike) > 1)


def _as_claim(package: Package, document: Markdown, mention: Mention) -> HostClaim | None:
    """Returns what the mention claims: a range, a floor (lowest version), tested hosts or a bare mention, or None."""
    claim = HostClaim(mention.shape, mention.text, mention.span, mention.versions)
    if mention.shape == "range":
        return _as_range(claim, mention)
    if _is_floor(mention):
        return _as_floor(package, document, claim, mention)
    about_testing = None
    if versions.is_release(claim.named[0]):  # a test runs on a release such as 2.2.4, and not on "2.2"
        about_testing = _as_tested_hosts(package, document, claim, mention)
    return about_testing or _as_bare_mention(package, document, claim, mention)


def _as_floor(package: Package, document: Markdown, claim: HostClaim, mention: Mention) -> HostClaim:
    """Returns the claim as one about the lowest host version that the plugin needs."""
    series = words.LATER_IN_SERIES.match(mention.after)
    if series:  # "2.2.4 or a later 2.2 release" spells out a range, so it is sure wherever it stands
        return claim.copy_with(kind="floor", series=series["series"])
    return claim.copy_with(kind="floor", is_sure=_is_requirement(package, document, mention))


def _as_bare_mention(package: Package, document: Markdown, claim: HostClaim, mention: Mention) -> HostClaim | None:
    """Returns a claim for words such as "runs on 2.2.4", or None if they do not tie the plugin to that version."""
    is_example_or_refused = words.NO_CLAIM.search(f"{mention.before} {mention.after} {mention.labels.status}")
    if is_example_or_refused or _is_heading(document, mention):  # a heading only names a topic
        return None
    is_sure = _is_requirement(package, document, mention)
    names_host = mention.opens_passage or "opencode" in mention.before or words.RUNS_ON.search(mention.before)
    return claim.copy_with(kind="mention", is_sure=is_sure) if is_sure or names_host else None


def _is_heading(document: Markdown, mention: Mention) -> bool:
    headings = document.headings_over(mention.span)
    return bool(headings) and headings[-1].span.holds(mention.span)


def _as_range(claim: HostClaim, mention: Mention) -> HostClaim | None:
    """Returns the claim for a range such as `>=2.2.0 <2.3.0`, or None for a former one, as after "instead of"."""
    if words.PAST_RANGE.search(mention.before):
        return None
    # "`>=2.2.0 <2.2.3` has a bug" says something about those hosts, and need not be the plugin's whole range.
    is_subject_of_verb = words.VERB_AFTER_RANGE.match(mention.after)
    is_side_remark = is_subject_of_verb and not words.SUPPORT.search(mention.before + mention.after)
    return claim.copy_with(is_partial=bool(is_side_remark))


def _is_floor(mention: Mention) -> bool:
    """Whether the mention gives a lowest version: ">=2.2.0", "2.2.0 or later" or "at least 2.2.0"."""
    if mention.shape == "floor":
        return True
    if len(mention.versions) > 1:  # a list has no single lowest version
        return False
    if words.AND_LATER.match(mention.after):
        return True
    words_before = mention.before
    if mention.opens_passage:  # in "| Minimum | 2.2.0 |", the word is in another cell or in the column's title
        words_before = f"{mention.labels.column} {mention.labels.earlier_cells} {words_before}"
    is_about_tests = words.TESTED.search(words_before)  # "minimum tested version" is no requirement
    return bool(words.AT_LEAST.search(words_before)) and not is_about_tests


def _is_requirement(package: Package, document: Markdown, mention: Mention) -> bool:
    """Whether the mention says what the whole plugin needs: "Requires 2.2.4", but not "2.2.4 for previews"."""
    if words.ONE_FEATURE.match(mention.after) or not _is_about_whole_plugin(package, document, mention):
        return False
    if mention.opens_passage:  # no words precede the version, so look after it, and at its row, column or list
        if mention.passage.is_badge or words.IS_REQUIRED.fullmatch(mention.after):
            return True
        return any(words.REQUIRED.search(label) for label in mention.labels.texts)
    verb = words.REQUIRED.search(mention.before)
    if not verb:
        return False
    subject = mention.before[: verb.start()]  # the "this plugin" of "this plugin needs"
    return _subject_is_plugin(package, subject)


def _subject_is_plugin(package: Package, subject: str) -> bool:
    """Whether a sentence's subject is the plugin itself, such as its name or "it", and not one of its features."""
    name = package.name.lower().rpartition("/")[2]
    for own_name in (package.name.lower(), name, name.removeprefix("opencode-")):
        subject = subject.replace(own_name, "plugin")
    return words.WHOLE_PLUGIN.fullmatch(subject) is not None


def _is_about_whole_plugin(package: Package, document: Markdown, mention: Mention) -> bool:
    """Whether the page and the section are about the plugin as a whole, and not about one feature."""
    # A page such as README.md is general. One in docs/ must have a name such as install.md.
    is_in_subfolder = "/" in package.page_path(document)
    if is_in_subfolder and not words.GENERAL_TOPIC.search(document.name.lower()):
        return False
    sections = [heading for heading in document.headings_over(mention.span) if heading.level > 1]
    if not sections:  # the introduction, right under the page's title
        return True
    outermost = sections[0]
    return bool(words.GENERAL_TOPIC.search(outermost.text.lower()))


def _as_tested_hosts(package: Package, document: Markdown, claim: HostClaim, mention: Mention) -> HostClaim | None:
    """Returns the claim with what the words say about testing these versions, or None if they say nothing of it.

    `is_partial` is set where the words may mean only some of the hosts, as in "also tested on 2.2.4".
    """
    # The advice for an untested host names the tested ones: "| HOST_UNTESTED | Use OpenCode 2.2.4 or 2.2.5 |"
    in_untested_row = "untested" in mention.labels.earlier_cells or b"HOST_UNTESTED" in mention.passage.text.data
    if in_untested_row and words.ADVICE.search(mention.before):
        return claim.copy_with(conjunction="or", says_tested=True)

    is_partial = bool(words.SOME_BEFORE.search(mention.before) or words.SOME_AFTER.match(mention.after))
    if _is_called(words.UNTESTED, mention) or _is_labelled(words.UNTESTED, mention):
        is_narrowed = bool(words.SOME_BEFORE.search(mention.after + mention.labels.status))  # "untested on Windows"
        return claim.copy_with(kind="untested", is_partial=is_partial or is_narrowed)

    if len(mention.versions) == 1 and _word_before(words.NEWEST, mention):  # "tested up to 2.2.4"
        return claim.copy_with(kind="newest")

    claim = claim.copy_with(is_partial=is_partial)
    called_tested = _as_called_tested(claim, mention)
    if not called_tested and _is_about_whole_plugin(package, document, mention):
        return _as_verified_hosts(package, claim, mention)
    return called_tested


def _as_called_tested(claim: HostClaim, mention: Mention) -> HostClaim | None:
    """Returns the claim as a list of tested hosts if it has one of the wordings below, else None."""
    around = mention.labels
    if _word_before(words.TESTED, mention):  # "tested on 2.2.4"
        is_choice = mention.before.endswith("on (")  # "use a release that it is tested on (2.2.4 or 2.2.5)"
        return claim.copy_with(says_tested=True, conjunction="or" if is_choice else "and")
    if _word_after(words.TESTED, mention):  # "2.2.4 is tested"
        return claim.copy_with(says_tested=True, is_partial=claim.is_partial or _may_be_one_of_several(mention))
    if mention.opens_passage and words.TESTED.search(around.earlier_cells):  # "| Tested on | 2.2.4 |"
        return claim.copy_with(says_tested=True, is_partial=bool(words.SOME_BEFORE.search(around.earlier_cells)))
    if _is_labelled(words.TESTED, mention):  # the bullet "- 2.2.4" under "Tested on:"
        return claim.copy_with(is_sentence=False, is_partial=bool(words.SOME_BEFORE.search(around.lead_in)))
    # "It installs on stock OpenCode 2.2.4 to 2.2.9", but not "the Bun inside stock OpenCode 2.2.4 to 2.2.9"
    if mention.shape == "interval" and "stock opencode" in mention.before and "inside" not in mention.before:
        return claim
    return None


def _as_verified_hosts(package: Package, claim: HostClaim, mention: Mention) -> HostClaim | None:
    """Returns the claim as a list of tested hosts if it calls the plugin "verified" or "checked" on them, else None."""
    if _word_before(words.VERIFIED, mention):
        subject = words.VERIFIED.split(mention.before)[0]  # the "this plugin is" of "this plugin is verified on"
        introduces_fact = mention.after.startswith(":")  # "Verified on 2.2.4: the host drops the key"
        return claim if _subject_is_plugin(package, subject) and not introduces_fact else None
    if mention.opens_passage and _word_after(words.VERIFIED, mention):  # "2.2.4 is verified"
        return claim.copy_with(is_partial=_may_be_one_of_several(mention))
    if _is_labelled(words.VERIFIED, mention):  # the bullet "- 2.2.4" under "Verified on:"
        return claim.copy_with(is_sentence=False)
    return None


def _may_be_one_of_several(mention: Mention) -> bool:
    """Whether it names one tested host among others: "2.2.4 is a tested release", but not "only 2.2.4 is tested"."""
    says_all = "only" in mention.before or "the " in mention.after or "tested_hosts" in mention.after
    return len(mention.versions) == 1 and not says_all


def _is_called(word: Regex[str], mention: Mention) -> bool:
    return _word_before(word, mention) or _word_after(word, mention)


def _word_before(word: Regex[str], mention: Mention) -> bool:
    """Whether only linking words stand between that word and the versions."""
    return any(words.LINK.fullmatch(mention.before, found.end()) for found in word.finditer(mention.before))


def _word_after(word: Regex[str], mention: Mention) -> bool:
    """Whether the word follows the versions and describes them, as "tested" does in "2.2.4 has been tested"."""
    found = word.search(mention.after)
    if not found:
        return False
    text_between = mention.after[: found.start()]
    if not words.LINK.fullmatch(text_between):  # only linking words, such as "has been", may stand there
        return False
    # In "2.2.4, tested on 2.2.5", the word describes the next version instead.
    return not words.LEADS_TO_VERSION.match(mention.after, found.end())


def _is_labelled(word: Regex[str], mention: Mention) -> bool:
    """Whether the version is alone in a bullet or cell, and its row, its column or the line above has the word.

    An example is the bullet "- 2.2.4 (Linux)" under "Tested on:". A short remark may follow the version.
    """
    is_alone = mention.opens_passage and words.REMARK.fullmatch(mention.after)
    if not is_alone or len(mention.after.split()) > _MAX_REMARK_WORDS:
        return False
    around = mention.labels
    return bool(word.search(f"{around.status} | {around.column} | {around.lead_in}"))
