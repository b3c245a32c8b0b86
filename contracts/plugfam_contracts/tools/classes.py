"""Checks the class (read, write, destructive and so on) that the docs give each tool against the tool's own."""

import re

from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Fact, Package, Problem, RuleSet, Verdicts, tense
from plugfam.surface.model import ToolItem
from plugfam.surface.tools import merged
from plugfam.surface.tools.manifests import MCP_MARK
from plugfam.surface.tools.statements import CAPABILITIES, CLASS_BY_WORD
from plugfam_contracts.tools import known
from plugfam_contracts.tools.lists import ListEntry, NameList, tool_lists
from plugfam_contracts.tools.sources import disputed_tools

rules = RuleSet()

_CLASS_COLUMN = r"class|kind|type|access|effect|mode|(reads?|r)\W*(or )?(writes?|w)"  # "Class", "Read/write"
_READ_ONLY_COLUMN = r"read.?only\??"  # "Read-only?"
_CLASS_BY_ANSWER = {"yes": "read", "true": "read", "✓": "read", "✅": "read", "no": "write", "false": "write"}
_EXACT_CLASSES = ("write", "send", "share", "export", "admin", "delete", "destructive")  # as `capabilities` has them
_CLASS_HEADING = Regex(r"(read-only|write|destructive) (?:tools|methods)")  # "Write tools"
_CLASS_AFTER_NAME = Regex(r"[`*]* \((read|read-only|write|destructive)\)")  # the rest of "`get` (read)"
_CLASS = rb"(?P<class>read|%s)" % "|".join(_EXACT_CLASSES).encode()
_NAME_AND_CLASS = Regex(rb"(?P<names>`[\w.:-]++`)\s+is\s+(?:class\s+)?`%s`" % _CLASS)  # "`post` is `send`"
# "`run` and `wipe` are admin, …". Without backticks, "read" and "destructive" are ordinary words, and are left out.
_NAMES_AND_BARE_CLASS = Regex(
    rb"(?P<names>`[\w.-]++`(?:(?:,|,?\s+and)\s+`[\w.-]++`){0,20})\s+(?:is|are)\s+"
    rb"(?P<class>write|send|share|export|admin|delete)(?=[,.;)](?!\w)|\s+because\b)"
)
_DENIAL_OR_CONDITION = Regex(rb"(?i)\b(?:nor|none|not|no|if|when|unless|whether)\b[^.;|]*\Z")  # "Neither `a` nor "
_LONGEST_LEAD = 80  # bytes before the names, in which such a word is looked for
_CLASS_AND_NAMES = Regex(rb"\*\*%s:\*\*(?P<names>(?:(?:,|\s+and)?\s+`[\w.-]++`)+)" % _CLASS)  # "**send:** `a`, `b`"


@rules.rule("wrong-class")
def wrong_class(package: Package) -> Verdicts:
    """A doc gives a tool another class than it has.

    People choose what to allow by it. The class is read from a column such as "Class" or "Read-only", from "(read)"
    after the name, from a heading such as "Write tools", or from a sentence such as "`post` is `send`" or "`run` and
    `wipe` are admin".
    """
    for names in tool_lists(package):
        for entry in names.entries:
            tool = known.tools_by_spelling(package).get(entry.name.value)
            if not tool or not _has_sure_class(package, tool):
                continue
            stated = _stated_class(names, entry)
            if stated and not tense.is_history(package, stated.span, names.doc):
                yield _check_class(package, tool, stated)
    for doc in known.manuals(package):
        yield from _check_sentences(package, doc)


def _has_sure_class(package: Package, tool: ToolItem) -> bool:
    """Whether the tool has a class, and the plugin's source and manifest agree on the tool."""
    return bool(tool.tool_class) and tool.name not in disputed_tools(package)


def _check_sentences(package: Package, doc: Markdown) -> Verdicts:
    """Checks each class that a sentence gives some tools, as in "`post` is `send`" or "**send:** `post`"."""
    for match in _sentences_with_a_class(doc):
        stated = Fact(match["class"].decode(), doc.source.span(*match.span("class")))
        for name in match["names"].decode().split("`")[1::2]:  # what stands between backticks
            tool = known.tools_by_spelling(package).get(name.removeprefix(MCP_MARK))
            if tool and _has_sure_class(package, tool):
                problem = _check_class(package, tool, stated)
                if not problem or not tense.is_past(package, stated.span, doc):  # history may name a former class
                    yield problem


def _sentences_with_a_class(doc: Markdown) -> list[re.Match[bytes]]:
    """Returns a match, with the groups `names` and `class`, for each sentence that gives some names a class."""
    if not doc.source.has(b"` is", b"`\nis", b"` are", b"`\nare", b":** `"):  # much faster than the patterns
        return []
    data = doc.source.data
    matches = [*_NAME_AND_CLASS.finditer(data), *_CLASS_AND_NAMES.finditer(data)]
    for match in _NAMES_AND_BARE_CLASS.finditer(data):
        if not _DENIAL_OR_CONDITION.search(data, max(0, match.start() - _LONGEST_LEAD), match.start()):
            matches.append(match)
    return matches


def _stated_class(names: NameList, entry: ListEntry) -> Fact[str] | None:
    """Returns the class that the doc gives a listed tool: in its row, right after its name, or in a heading above."""
    if names.table and entry.row:
        for title, cell in zip(names.table.header.cells, entry.row.cells, strict=False):
            # A row that puts the class first, as in "| write | `post` |", describes the class and not the tool.
            if cell.span.start < entry.name.span.start:
                continue
            word = cell.text.strip("`").lower()
            if re.fullmatch(_CLASS_COLUMN, title.text.lower()) and word in CLASS_BY_WORD:
                return Fact(word, cell.span)
            if re.fullmatch(_READ_ONLY_COLUMN, title.text.lower()) and word in _CLASS_BY_ANSWER:
                return Fact(_CLASS_BY_ANSWER[word], cell.span)
    text_after_name = entry.about.copy_with(start=entry.name.span.end).text
    after_name = _CLASS_AFTER_NAME.match(text_after_name)  # "`get` (read)"
    if after_name:
        return Fact(after_name[1], entry.name.span)
    for heading in names.doc.headings_over(entry.name.span):
        match = _CLASS_HEADING.fullmatch(heading.text.lower())  # "Write tools"
        if match:
            return Fact(match[1], entry.name.span)
    return None


def _check_class(package: Package, tool: ToolItem, stated: Fact[str]) -> Problem | None:
    """Compares the class that a doc states with the tool's own.

    Usually only reading is told from writing, so `send` agrees with `write`. The `capabilities` manifest has finer
    classes. If the tool's class comes from there, the doc's word must be the same, or both must mean destructive.
    """
    statements = merged.statements_of(package, tool)  # what each file says of the tool, the most trusted first
    declared = next(statement for statement in statements if statement.class_word)
    agrees = (CLASS_BY_WORD[stated.value] == "read") == (declared.tool_class == "read")
    if declared.origin == CAPABILITIES and stated.value in _EXACT_CLASSES:
        are_both_destructive = CLASS_BY_WORD[stated.value] == declared.tool_class == "destructive"
        agrees = stated.value == declared.class_word or are_both_destructive
    if agrees:
        return AGREES
    message = f"`{tool.name}` is `{stated.value}` here, but its class is `{declared.class_word}`"
    related = [(declared.class_span, "its class")]
    return Problem(stated.span, message, "Change the one that is wrong.", related, subject=tool.name)
