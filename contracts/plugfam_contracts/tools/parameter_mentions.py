"""The parameters that the docs give a tool: in a table or list of them, in an example of a call, or in passing."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from plugfam.readers.markdown import Markdown, Table
from plugfam.readers.regex import Regex
from plugfam.rules import Fact, Package, Span, once
from plugfam.surface.model import ToolItem
from plugfam.surface.names import names_joined_to
from plugfam_contracts.tools import known
from plugfam_contracts.tools.lists import ListEntry, NameList, lists_in, lone_tool_sections, names_in_cell, tool_lists
from plugfam_contracts.tools.mentions import full_names

_PARAMETERS = r"(\w+ )?(param(eter)?|arg(ument)?|input)s?( name)?"  # "Parameter", "Args", "Required inputs"
_LEAD_IN = Regex(rb"(?i)\b(param(eter)?|arg(ument)?|input)s\W*\Z")  # "**Parameters:**", just above a list
_LEAD_IN_REACH = 40  # bytes
_IN_PARENTHESES = Regex(rb"\([^()\n]*\)")  # a remark, such as the "(`a` or `b`)" after a parameter
# The ": `fast` or `slow`" of "`mode`: `fast` or `slow`; `limit`". The bytes spell dashes and a middle dot.
_DESCRIPTION = Regex(rb"(?<=`)(?::| - | ?\xe2\x80[\x93\x94]).*?(?=;|<br|\xc2\xb7|$)")
_TYPES = {"string", "number", "boolean", "integer", "object", "array", "str", "int", "float", "bool", "true", "false"}
_WORD = Regex(rb"[A-Za-z_]\w*")
_CODE_WORD = Regex(rb"`([a-z]\w*)(?=[`?=:])")  # `force`, `limit?`, `cleanup=true`
_ARGUMENT = Regex(rb"`([a-z][a-z0-9]*+[A-Z_]\w*+)(?:: |=)")  # `dryRun: true` or `dry_run=true`
_RUN_OF_WORDS = Regex(rb"(?<!\w)(?>(?:`?\w++\??`?, ){1,40})`?\w++\??`?(?=[ ]?[)|.\r\n])")  # command, args, `env`
# From just after a tool's name to its first argument: `(`, `({`, `: ` before `a=`, or `", "tool_args": {`
_CALL_OPENS = Regex(rb"""\(\s*\{?|:? +(?=\w+=)|",\s*"(?:tool_args|args|arguments|input)"\s*:\s*\{""")
_INDENTED_KEYS = Regex(rb"(?:[ \t]++(?:- )?\w++ ?[:=].*+\n)+")  # "  - path: src" and the like lines below it
_KEY_OF_LINE = Regex(rb"(?m)^[ \t-]*+(\w+)")  # the `path` of "  - path: src"
_CALL_REACH = 2000  # bytes of a call that are read
# In a call: a key with its `:` or `=`, a string, a comment, a bracket, or a line's end
_CALL_TOKEN = Regex(
    rb"""(?P<quote>["']?)(?P<key>\b[A-Za-z_]\w*+)(?P=quote)\??\s*[:=](?![=/])"""
    rb"""|"(?>(?:[^"\\]|\\.)*)"|'[^'\n]*+'|(?<=\s)(?://|#).*"""
    rb"|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<end>[\n`])"
)


class ParameterMentions(NamedTuple):
    """Some names that one place in a doc gives as the parameters of one tool."""

    doc: Markdown
    tool: ToolItem
    names: list[Fact[str]]
    # `list`: meant to be all of them. `call`: each is meant as a parameter. `prose`: each may be anything.
    kind: Literal["list", "call", "prose"]


@once
def parameter_mentions(package: Package) -> list[ParameterMentions]:
    """Returns what the docs say of parameters, for the tools whose parameters are all known."""
    return [mentions for mentions in all_mentions(package) if _has_known_parameters(mentions.tool)]


@once
def all_mentions(package: Package) -> list[ParameterMentions]:
    """Returns what the docs say of parameters: beside each listed tool, in calls, and after its name."""
    tools = known.tools_by_spelling(package)
    found: list[ParameterMentions] = []
    for names in (*tool_lists(package), *lone_tool_sections(package)):
        names_by_place = Counter(entry.about for entry in names.entries)
        for entry in names.entries:
            tool = tools.get(entry.name.value)
            is_alone = names_by_place[entry.about] == 1
            if tool and tool.parameters is not None and is_alone:
                found += _about_tool(names, entry, tool)
    for doc in known.manuals(package):
        found += _after_names(package, doc)
        if len(package.surface.tools) == 1:
            (tool,) = package.surface.tools
            found += _anywhere_on_page(doc, tool)
    return [mentions for mentions in found if mentions.names]


def arguments_in_passing(doc: Markdown) -> list[Fact[str]]:
    """Returns the first `dryRun: true` or `dry_run=true` of each name of several words in the doc."""
    first: dict[str, Fact[str]] = {}
    for name in _matches(_ARGUMENT, doc.source.span(0, len(doc.source.data))):
        first.setdefault(name.value, name)
    return list(first.values())


def _has_known_parameters(tool: ToolItem) -> bool:
    return tool.parameters is not None and tool.parameters.is_complete


def _anywhere_on_page(doc: Markdown, only_tool: ToolItem) -> Iterator[ParameterMentions]:
    """Yields the tables and lists that are mostly parameters. A plugin with one tool need not name it above them."""
    page = doc.source.span(0, len(doc.source.data))
    yield from _tables(doc, page, only_tool, needs_match=True)
    for names in lists_in(doc, page):
        words = _names_in_list(names)
        if _are_mostly_parameters(words, only_tool):
            yield ParameterMentions(doc, only_tool, words, "list")


def _about_tool(names: NameList, entry: ListEntry, tool: ToolItem) -> Iterator[ParameterMentions]:
    """Yields the parameters in a tool's own row or section: in a column, a table, a list, a run and its prose."""
    doc = names.doc
    about = entry.about._replace(start=entry.name.span.end)
    column = names.table.column(_PARAMETERS) if names.table else None
    if entry.row and column is not None:
        yield ParameterMentions(doc, tool, _names_in_parameter_cell(entry.row.cells[column].span, tool), "list")
    if not entry.row:
        yield from _tables(doc, about, tool, needs_match=False)
        for inner in lists_in(doc, about):
            words = _names_in_list(inner)
            line_start = words[0].span.lines.start
            above = doc.source.data[max(about.start, line_start - _LEAD_IN_REACH) : line_start]
            if _LEAD_IN.search(above) or _are_mostly_parameters(words, tool):
                yield ParameterMentions(doc, tool, words, "list")
    for run in _RUN_OF_WORDS.finditer(doc.source.data, about.start, about.end):
        words = _matches(_WORD, doc.source.span(*run.span()))
        if _are_mostly_parameters(words, tool):
            yield ParameterMentions(doc, tool, words, "call")
    yield ParameterMentions(doc, tool, _matches(_CODE_WORD, about), "prose")


def _tables(doc: Markdown, within: Span, tool: ToolItem, *, needs_match: bool) -> Iterator[ParameterMentions]:
    """Yields the tables of parameters within a span.

    With `needs_match`, most of the names must be real: the table stands under no tool, and may be about something else.
    """
    for table in doc.tables:
        if not within.holds(table.span):
            continue
        column = table.column(_PARAMETERS)
        words = _names_in_column(table, column or 0)
        if _are_mostly_parameters(words, tool) or (column is not None and not needs_match):
            titles = [Fact(cell.text.lower(), cell.span) for cell in table.header.cells]  # a "Mode" column
            words += [title for title in titles if title.value in (tool.parameters or ())]
            yield ParameterMentions(doc, tool, words, "list")


def _names_in_list(names: NameList) -> list[Fact[str]]:
    words = []
    for entry in names.entries:
        words += [entry.name, *names_joined_to(entry.name.span)]
    return words


def _names_in_column(table: Table, column: int) -> list[Fact[str]]:
    names = []
    for row in table.rows:
        names += names_in_cell(row.cells[column])
    return names


def _are_mostly_parameters(words: list[Fact[str]], tool: ToolItem) -> bool:
    distinct = {word.value for word in words}
    count = sum(word in (tool.parameters or ()) for word in distinct)
    return count > 1 and count > len(distinct) / 2


def _names_in_parameter_cell(cell: Span, tool: ToolItem) -> list[Fact[str]]:
    """Returns the names in backticks, less the types and values that describe a parameter."""
    remarks = _matches(_IN_PARENTHESES, cell)
    descriptions = _matches(_DESCRIPTION, cell)
    names = []
    for word in _matches(_CODE_WORD, cell):
        is_in_remark = any(remark.span.holds(word.span) for remark in remarks)
        is_in_description = word.value in _TYPES or any(text.span.holds(word.span) for text in descriptions)
        is_real = word.value in (tool.parameters or ())
        if not is_in_remark and (is_real or not is_in_description):
            names.append(word)
    return names


def _matches(pattern: Regex[bytes], within: Span) -> list[Fact[str]]:
    """Each match, or its group where it has one."""
    matches = pattern.finditer(within.source.data, within.start, within.end)
    spans = [within.source.span(*match.span(match.lastindex or 0)) for match in matches]
    return [Fact(span.text, span) for span in spans]


def _after_names(package: Package, doc: Markdown) -> Iterator[ParameterMentions]:
    """Yields the named arguments of each call of a tool, and the code in each line that names just one tool."""
    data = doc.source.data
    tools = known.tools_by_spelling(package)
    tools_by_line: dict[Span, dict[str, ToolItem]] = defaultdict(dict)
    for name in full_names(package, doc):
        tool = tools[name.value]
        opening = _CALL_OPENS.match(data, name.span.end)
        if opening:
            keys = _keys_of_call(doc, opening.end(), is_one_line=opening[0].endswith(b" "))
            yield ParameterMentions(doc, tool, keys, "call")
        if data.startswith(b"`", name.span.end):
            tools_by_line[name.span.lines][tool.name] = tool
        keys = [] if opening else _keys_below(doc, name.span)
        if _are_mostly_parameters(keys, tool):
            yield ParameterMentions(doc, tool, keys, "call")
    for line, named in tools_by_line.items():
        if len(named) == 1:
            (tool,) = named.values()
            yield ParameterMentions(doc, tool, _matches(_CODE_WORD, line), "prose")


def _keys_below(doc: Markdown, tool_name: Span) -> list[Fact[str]]:
    """Returns the keys of the indented `key: value` lines that follow the line with a tool's name."""
    lines = _INDENTED_KEYS.match(doc.source.data, tool_name.lines.end)
    return _matches(_KEY_OF_LINE, doc.source.span(*lines.span())) if lines else []


def _keys_of_call(doc: Markdown, start: int, *, is_one_line: bool) -> list[Fact[str]]:
    """Returns the outermost keys of the call whose arguments begin at `start`: `a` and `b` of `a: { c: 1 }, b: 2`."""
    keys = []
    depth = 0
    for token in _CALL_TOKEN.finditer(doc.source.data, start, start + _CALL_REACH):
        depth += bool(token["open"]) - bool(token["close"])
        if depth < 0 or token["end"] == b"`" or (token["end"] and is_one_line):
            break
        if token["key"] and depth == 0:
            keys.append(Fact(token["key"].decode(), doc.source.span(*token.span("key"))))
    return keys
