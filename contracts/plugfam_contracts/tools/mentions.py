"""The names in the docs that look like a tool's and are none, each with how sure that is."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import Fact, Package, closest, once, tense
from plugfam.surface.access.blocks import default_blocks
from plugfam.surface.strays import one_word_apart, strays
from plugfam.surface.tools import merged
from plugfam_contracts.tools import known
from plugfam_contracts.tools.lists import NAME, ListEntry, NameList, tool_lists

# What the place alone shows. A `possible` name is reported only where Git shows that it was a tool.
Certainty = Literal["certain", "likely", "possible"]

_WORD_BEFORE = Regex(rb"[\w./$@-]")  # the name is the end of a longer word, a path or an address
_NOT_A_NAME_AFTER = Regex(rb"[/{<$]|\.\w|\.\.\.|\xe2\x80\xa6")  # acme_x/, acme_{name}, acme_x.json, acme_x…
_TOOL_AFTER = Regex(rb"\(|[`*]* tool\b")  # after a name: "(" or "` tool"
_AFTER_STEM = Regex(rb"[_.][a-z*](?>(?:[\w-]|(?<!\*)\*(?!\*))*)")  # "_get", ".get" or "_get_*", but no "**" after it
_RULE_BEFORE = Regex(rb"""(action|permission|tool_name)["']?\s*:\s*["']?$""")  # "action": "
_RULE_AFTER = Regex(rb"""["']?\s*:\s*["']?(allow|ask|deny)\b""")  # ": "deny"
_PLANS = Regex(r"(?i)\b(roadmap|planned|future|to.?do|ideas|coming|upcoming|backlog)\b(?! (tool|list))")  # a heading
_CUE_REACH = 24  # bytes around a name in which those are looked for
# Each has a name as its one group. They start with a literal, which keeps the search quick.
_CALLED_A_TOOL = (
    rb"`(%s)`\**\s+tool\b" % NAME.encode(),  # the `get` tool
    rb"ool:?\s+\**`(%s)`" % NAME.encode(),  # the tool `get`
    rb'tool_name"\s*:\s*"(%s)"' % NAME.encode(),  # "tool_name": "get"
    rb"`([a-z]\w*_\w+)\(",  # `get_widget(
    rb"\n([a-z]\w*)\(\{",  # get({ at the start of a line
    rb'"([a-z]\w*)"\s*:\s*"(?:ask|deny)"',  # "get": "deny"
)


class UnknownName(NamedTuple):
    name: Fact[str]
    is_certain: bool
    is_in_rule: bool  # in a permission rule, which then applies to nothing


class _Candidate(NamedTuple):
    doc: Markdown
    name: Fact[str]
    certainty: Certainty


@once
def unknown_names(package: Package) -> list[UnknownName]:
    """Returns the names in the docs that look like a tool's and are none.

    Each is given once for each doc, and once more where it stands in a permission rule.
    """
    candidates: list[_Candidate] = []
    for names in tool_lists(package):
        candidates += _in_list(package, names)
    for doc in known.manuals(package):
        candidates += _with_prefix(package, doc)
        candidates += _called_a_tool(package, doc)
    if package.manifest["capabilities"]["methods"]:
        candidates += _short_names(package)
    candidates = [candidate for candidate in candidates if _is_a_claim(package, candidate)]
    if not candidates and not unmentioned_tools(package):  # so that a clean run does not start Git
        return []
    former = known.former_tools(package)
    candidates += [found for found in _former_names(package, former) if _is_a_claim(package, found)]

    found: dict[tuple[object, ...], UnknownName] = {}
    for doc, name, certainty in candidates:
        is_former = name.value in former
        is_stale = is_former and not _may_name_something_else(package, name)
        is_certain = is_stale or certainty == "certain" or _is_misspelt(package, name.value)
        if not package.surface.tools.is_complete:  # it may be one of the tools that could not be read
            if not is_former or known.is_word_in_code(package, name.value):
                continue
        elif certainty == "possible" and not is_certain and not is_former:
            continue
        is_in_rule = _is_in_rule(name)
        key = (doc, name.value, is_in_rule)
        if key not in found or is_certain > found[key].is_certain:
            found[key] = UnknownName(name, is_certain, is_in_rule)
    return list(found.values())


def _may_name_something_else(package: Package, name: Fact[str]) -> bool:
    """Whether a former tool's name stands in prose and is still a string of the code, as a proxied server's tool is."""
    for names in tool_lists(package):
        if any(entry.name.span.holds(name.span) for entry in names.entries):
            return False
    return not _is_in_rule(name) and known.is_string_in_code(package, name.value)


@once
def unmentioned_tools(package: Package) -> list[str]:
    """Returns the names of the tools that no doc mentions in any spelling."""
    listed: set[str] = set()
    for names in tool_lists(package):
        listed.update(entry.name.value for entry in names.entries)
    for doc in known.manuals(package):
        listed.update(name.value for name in full_names(package, doc))
    missing = []
    for tool in package.surface.tools:
        if listed.isdisjoint(tool.spellings) and not any(_is_mentioned(package, name) for name in tool.spellings):
            missing.append(tool.name)
    return [name for name in missing if "*" not in name]


@once
def full_names(package: Package, doc: Markdown) -> list[Fact[str]]:
    """Returns each mention of a tool by its full name, such as `acme_get`. A short name may be any word."""
    namespace = merged.namespace(package)
    if not namespace:
        mentions: list[Fact[str]] = []
        for tool in package.surface.tools:
            mentions += whole_words(doc, tool.name)
        return mentions
    tools = known.tools_by_spelling(package)
    return [word for word in _words_starting(package, doc, namespace[:-1]) if word.value in tools]


@once
def _words_starting(_: Package, doc: Markdown, stem: str) -> list[Fact[str]]:
    """Returns each word of the doc such as `acme_get`, `acme_*` and `acme.get`, for the stem `acme`."""
    words = []
    for place in doc.source.places_of(stem.encode(errors="replace")):
        rest = _AFTER_STEM.match(doc.source.data, place.end)
        if rest:
            span = doc.source.span(place.start, rest.end())
            words.append(Fact(span.text, span))
    return words


def _is_mentioned(package: Package, name: str) -> bool:
    return any(any(whole_words(doc, name)) for doc in known.manuals(package))


def whole_words(doc: Markdown, name: str) -> Iterator[Fact[str]]:
    """Yields each place where the name is a word of its own. A plain word, such as `search`, needs markup."""
    data = doc.source.data
    for _, start, end in doc.source.places_of(name.encode(errors="replace")):
        before = data[max(0, start - 1) : start]
        is_whole = not re.match(rb"[\w-]", before) and not re.match(rb"\w|-\w", data[end : end + 2])
        is_marked = before in (b"`", b'"', b">", b"/", b"*", b".") or _TOOL_AFTER.match(data, end)
        if is_whole and (is_marked or not name.isalpha()):
            yield Fact(name, doc.source.span(start, end))


def _is_a_claim(package: Package, candidate: _Candidate) -> bool:
    """Whether the doc presents the name as a tool of today, and not as a plan, history or something known."""
    doc, name, _ = candidate
    if name.value in known.other_names(package):
        return False
    if any(_PLANS.search(heading.text) for heading in doc.headings_over(name.span) if heading.level > 1):
        return False
    if any(block.span.holds(name.span) for block in default_blocks(package)):
        return False  # `access/stale-block` compares those
    if candidate.certainty == "certain" or _is_in_rule(name):  # its row may well say "Removes…" or "Fails if…"
        return not tense.is_history(package, name.span, doc)
    return tense.is_about_today(package, name.span, doc)


def _in_list(package: Package, names: NameList) -> Iterator[_Candidate]:
    """Yields each name in a list of tools that is no tool, with how surely it is meant as one."""
    tools = known.tools_by_spelling(package)
    in_list = {entry.name.value for entry in names.entries}
    real = in_list & tools.keys()
    is_mostly_tools = len(real) > 1 and len(real) > len(in_list) / 2
    for entry in names.entries:
        name = entry.name.value
        if name in real or name in known.parameter_names(package):
            continue
        has_their_shape = any(("_" in name) == ("_" in other) for other in real) and not name[0].isupper()
        certainty: Certainty = "possible"
        if is_mostly_tools and has_their_shape and not known.is_word_in_code(package, name):
            certainty = "likely"
        is_in_tool_column = names.is_titled and (not real or len(real) >= len(in_list) / 2) and not name[0].isupper()
        if is_in_tool_column:
            is_other_thing = real and not has_their_shape  # such as the shell's `cd`, among `acme_get` and `acme_put`
            certainty = "likely" if is_other_thing or _is_step_of_recipe(entry) else "certain"
        if is_mostly_tools and has_their_shape and _is_likely_renamed(package, name):
            certainty = "certain"
        yield _Candidate(names.doc, entry.name, certainty)


def _is_step_of_recipe(entry: ListEntry) -> bool:
    """Whether the name is in a cell such as "`snapshot` → `acme_index`", where it may be another plugin's."""
    cells = entry.row.cells if entry.row else []
    return any(cell.span.holds(entry.name.span) and len(cell.code) > 1 and "→" in cell.text for cell in cells)


def _is_misspelt(package: Package, name: str) -> bool:
    """Whether the name is nowhere in the code, and much like a tool that no doc names."""
    return _is_likely_renamed(package, name) and not known.is_word_in_code(package, name)


def _is_likely_renamed(package: Package, name: str) -> bool:
    return bool(unmentioned_tools(package) and closest(name, unmentioned_tools(package)))


def _with_prefix(package: Package, doc: Markdown) -> Iterator[_Candidate]:
    """Yields each word that starts as the tools do and is none. A pattern, such as `acme_get_*`, must match one."""
    tools = known.tools_by_spelling(package)
    data = doc.source.data
    for prefix in known.prefixes(package):
        for name in _words_starting(package, doc, prefix[:-1]):
            word = name.value
            if word in tools or word in known.parameter_names(package) or word.endswith(("_", "-")):
                continue
            if "*" in word and any(fnmatchcase(spelling, word) for spelling in tools):
                continue
            _, start, end = name.span
            is_member_of_tools = data.endswith(b"tools.", 0, start)  # as a script calls it: tools.acme.get
            before = data[max(0, start - _CUE_REACH) : start].removesuffix(b"tools.")
            if _WORD_BEFORE.match(before[-1:]) or _NOT_A_NAME_AFTER.match(data, end):
                continue
            # A dotted word may be a host name or a file, so its place must show that it is a tool.
            is_used_as_tool = is_member_of_tools or data.startswith(b"(", end) or _is_in_rule(name)
            if word.startswith(prefix) or (merged.namespace(package) and is_used_as_tool):
                yield _Candidate(doc, name, _certainty_by_prefix(package, name))


def _certainty_by_prefix(package: Package, name: Fact[str]) -> Certainty:
    """Returns how surely a word with the tools' prefix is meant as a tool, by its markup and the code."""
    namespace = merged.namespace(package)
    short_name = name.value[len(namespace) :]
    is_in_code = known.is_word_in_code(package, name.value) or known.is_string_in_code(package, short_name)
    if _is_in_rule(name):  # the code may ask for a permission that is no tool's
        return "likely" if known.is_string_in_code(package, name.value) else "certain"
    if is_in_code:
        return "possible"
    data = name.span.source.data
    is_code = data.endswith((b"`", b"`tools."), 0, name.span.start)
    if namespace and is_code:
        return "certain"
    is_called = data.startswith(b"(", name.span.end)
    is_a_field = data.startswith(b"`:", name.span.end)  # as in a list of what a tool returns
    return "likely" if is_called or (is_code and not is_a_field) else "possible"


def _called_a_tool(package: Package, doc: Markdown) -> Iterator[_Candidate]:
    """Yields each unknown name that the doc calls a tool. Outside a prompt, it may be another plugin's."""
    tools = known.tools_by_spelling(package)
    is_prompt = doc in known.prompts(package)
    patterns = () if merged.namespace(package) else _CALLED_A_TOOL  # with a namespace, `_with_prefix` finds the names
    for pattern in patterns:
        for match in re.finditer(pattern, doc.source.data):
            name = Fact(match[1].decode(), doc.source.span(*match.span(1)))
            if name.value not in tools:
                is_own_call = is_prompt and _is_in_rule(name)
                yield _Candidate(doc, name, "likely" if is_own_call else "possible")
    if is_prompt and doc.headings and re.fullmatch(r"[a-z]+(_[a-z]+)+", doc.headings[0].text.strip("`: ")):
        title = doc.headings[0].text.strip("`: ")
        if title not in tools:
            yield _Candidate(
                doc, Fact(title, doc.headings[0].span), "certain" if unmentioned_tools(package) else "likely"
            )


def _short_names(package: Package) -> Iterator[_Candidate]:
    """Yields what may be a method of `capabilities`, whose docs leave out the namespace: `mark_read`."""
    tools = known.tools_by_spelling(package)
    for doc, name in strays(package):
        is_plain_word = name.value.isalpha() and name.value.islower()
        if name.value not in tools and not is_plain_word:
            is_like_a_method = "." not in name.value and one_word_apart(name.value, package.surface.methods.items)
            yield _Candidate(doc, name, "likely" if is_like_a_method else "possible")
    rpc_path = rb"/rpc/%s/(\w+)" % re.escape(merged.namespace(package)[:-1].encode(errors="replace"))
    for doc in known.manuals(package):
        for match in re.finditer(rpc_path, doc.source.data):
            if match[1].decode() not in tools:
                yield _Candidate(doc, Fact(match[1].decode(), doc.source.span(*match.span(1))), "certain")


def _former_names(package: Package, former: set[str]) -> Iterator[_Candidate]:
    """Yields each mention of a former tool. A plain word counts only as a call, or before the word "tool"."""
    for name in sorted(former - known.parameter_names(package)):
        for doc in known.manuals(package):
            data = doc.source.data
            for mention in whole_words(doc, name):
                if name.isalpha() and not _TOOL_AFTER.match(data, mention.span.end):
                    continue
                is_in_path = data.endswith(b"/", 0, mention.span.start)
                if not is_in_path and not _NOT_A_NAME_AFTER.match(data, mention.span.end):
                    yield _Candidate(doc, mention, "possible")


def _is_in_rule(name: Fact[str]) -> bool:
    """Whether the name stands in a permission rule or a call, as in `"action": "NAME"` or `"NAME": "deny"`."""
    source, start, end = name.span
    before = source.data[max(0, start - _CUE_REACH) : start]
    return bool(_RULE_BEFORE.search(before) or _RULE_AFTER.match(source.data, end))
