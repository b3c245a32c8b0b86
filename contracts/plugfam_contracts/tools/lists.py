"""The lists of names in a doc: a table's column, the items of a list, or headings that stand side by side."""

import re
from collections import defaultdict
from collections.abc import Iterator

from plugfam.readers.markdown import Cell, Markdown, Row, Table
from plugfam.readers.regex import Regex
from plugfam.rules import Fact, Package, Record, Span, once
from plugfam.surface.names import words_of
from plugfam.surface.tools.manifests import MCP_MARK
from plugfam_contracts.tools import known

NAME = r"[A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*)*"  # `get`, `pty_spawn` or `acme.get-widget`
_MARK = rf"(?:tools\.|{MCP_MARK})?"  # no part of the name: `tools.acme.get` or `mcp:get`

# `tools.acme.get({ id })`, `skill_find <query>`, `limit?`, `timeout: number`; but not `acme_*` or `src/a.ts`
_NAME_AT_START = Regex(rf"{_MARK}(?P<name>{NAME})(?:$|[ (?:=\[])")
_TOOL_COLUMN = r"(\w+ )?(tool|method)s?( name| id)?|permission( action)?"  # "Tool", "RPC method", "Tool name"
# The name that opens a line: "- **`get`**: …", "### 2. get_widget", "<td><code>get</code>", "**`get`**"
_OPENING_NAME = Regex(
    rb"\n(?![A-Za-z|\n])"  # a quick way to pass over lines of prose and of tables
    rb"(?P<marker>[ \t]*+(?:[-*+] |\d++[.)] |#++ |(?>(?:<(?:tr|td|li|dt|h\d|summary)>)+)|(?=\*\*|`)))"
    rb"[ \t]*+(?:\d++\. |[\x80-\xff]++ )?(?P<markup>(?>(?:[*`\[]|<(?:code|b|strong)>)*))"
    rb"%s(?P<name>%s)(?=[`*(<\]:?]|[ \r\n]|\Z)" % (_MARK.encode(), NAME.encode())
)
_FIRST_WORD_OF_ROW = Regex(rf"\n[^\w\n]*+{_MARK}({NAME})")  # the `get` of "| **`get`** | Reads one. |"
_END_OF_ITEM = Regex(rb"\n(?![ \t]*\r?\n)(?P<indent>[ \t]*)")  # the start of a line that is not blank
_END_OF_PARAGRAPH = Regex(rb"\n[ \t]*\r?\n|\Z")
_WRAPPED_LINE = Regex(rb"[A-Za-z].{50,}[a-z,`]\r?\n")  # a long line of prose that stops in mid-sentence
_BETWEEN_LISTS = Regex(rb"\n[^\s*+\d<-]|\n\*\*")  # a line of prose or a heading


class ListEntry(Record):
    """One name of a list, with the text that describes it."""

    name: Fact[str]
    about: Span  # its row, item or section
    row: Row | None = None


class NameList(Record):
    """The names in one column, one bullet list or one run of headings."""

    doc: Markdown
    entries: list[ListEntry]
    table: Table | None = None
    has_tool_header: bool = False  # its column is headed "Tool" or the like


@once
def tool_lists(package: Package) -> list[NameList]:
    """Returns the docs' lists of tools: those of which half or more are tools, and the columns headed "Tool"."""
    tools = known.tools_by_spelling(package)
    found = []
    for names in _candidate_lists(package):
        count = sum(entry.name.value in tools for entry in names.entries)
        # A "Tool" column may list other programs. It needs one real tool, or a "Class" column beside it.
        is_tool_column = names.has_tool_header and (count or _has_classes(names))
        if count >= len(names.entries) / 2 or is_tool_column:
            found.append(names)
    return found


def lone_tool_sections(package: Package) -> Iterator[NameList]:
    """Yields the sections that a tool's name heads, among headings that are mostly something else.

    The name must have several words: a heading such as "search" may be about anything.
    """
    for names in _candidate_lists(package):
        if names.table or any(names is other for other in tool_lists(package)):
            continue
        headings = [entry for entry in names.entries if entry.name.span.lines.text.startswith("#")]
        yield names.copy_with(entries=[entry for entry in headings if len(words_of(entry.name.value)) > 1])


@once
def _candidate_lists(package: Package) -> list[NameList]:
    found: list[NameList] = []
    for doc in known.manuals(package):
        found += [*_columns(package, doc), *_lists_with_tools(package, doc)]
    return found


def names_in_cell(cell: Cell) -> list[Fact[str]]:
    """Returns the names in a table's cell, such as `get` and `put` for "`get(id)`, `put`"."""
    names = []
    for written in cell.code or [Fact(cell.text, cell.span)]:  # each code span or, with none, the whole cell
        match = _NAME_AT_START.match(written.value)
        # Without backticks, a word may only start a sentence. It must fill the cell, or look like `get_widget`.
        if match and (cell.code or match["name"] == cell.text or "_" in match["name"]):
            names.append(Fact(match["name"], written.span))
    return names


def lists_in(doc: Markdown, within: Span) -> list[NameList]:
    """Returns each list, and each set of sibling headings, whose items open with a name, as "- `get`: …" does."""
    # The items of one list have the same marker, such as "  - " or "### ", and the same start in the file.
    groups: dict[tuple[bytes, int], list[ListEntry]] = defaultdict(list)
    list_start = 0
    previous_item_end = 0
    for match in _OPENING_NAME.finditer(doc.source.data, within.start, within.end):
        name = Fact(match["name"].decode(), doc.source.span(*match.span("name")))
        if not _looks_like_name(name, match) or doc.is_in_code_block(name.span):
            continue
        if not match["marker"].strip() and _continues_sentence(doc, match.start()):
            continue
        marker = re.sub(rb"\d+[.)]", b"1.", match["marker"])  # all numbered items get one marker
        headings = doc.headings_over(name.span)  # the outermost first. A heading's own name is under it, too.
        if b"#" in marker and headings:  # headings belong together if they have the same parent
            parent_start = headings[-2].span.start if len(headings) > 1 else 0
            groups[marker, parent_start].append(ListEntry(name, headings[-1].section))
            continue
        if _BETWEEN_LISTS.search(doc.source.data, previous_item_end, match.start() + 1):
            list_start = match.start()  # prose or a heading came between, so this item starts a new list
        previous_item_end = match.end()
        groups[marker, list_start].append(ListEntry(name, _item_at(name.span, marker)))
    return [NameList(doc, entries) for entries in groups.values()]


def _continues_sentence(doc: Markdown, line_break: int) -> bool:
    """Whether the line that ends here is wrapped prose, so that the next one opens with a name only by chance."""
    return _WRAPPED_LINE.match(doc.source.data, doc.source.line_at(line_break).start) is not None


def _looks_like_name(word: Fact[str], match: re.Match[bytes]) -> bool:
    """Whether the word that opens a list item or a heading is a name from code, and not the start of a sentence."""
    if b"`" in match["markup"] or b"<code>" in match["markup"]:
        return True
    if not word.value[0].islower():  # "- **Fast**: …" or "## Usage"
        return False
    is_whole_heading = b"#" in match["marker"] and word.span.lines.text.rstrip().endswith(word.value)
    is_bold = match["markup"] == b"**"
    return is_whole_heading or is_bold or "_" in word.value


def _lists_with_tools(package: Package, doc: Markdown) -> list[NameList]:
    """Returns the doc's title, lists and headings that may name tools. Its tables are read by `_columns`."""
    data = doc.source.data
    tools = known.tools_by_spelling(package)
    found = _title_as_tool(package, doc)
    # Reading the lists is slow, so first see whether any line opens with a tool's name.
    if any(name.decode() in tools for _marker, _markup, name in _OPENING_NAME.findall(data)):
        found += lists_in(doc, doc.source.span(0, len(data)))
    return found


def _title_as_tool(package: Package, doc: Markdown) -> list[NameList]:
    """Returns the title of a page about one tool, such as "# acme_get", as a list of one name, or else [].

    `lists_in` misses a title, since its pattern needs a line break before each name.
    """
    first_line = doc.source.data.partition(b"\n")[0].decode()
    first_word = _FIRST_WORD_OF_ROW.match("\n" + first_line)
    opens_with_tool = first_word and first_word[1] in known.tools_by_spelling(package)
    # The title of a README or a skill names the plugin or the skill, even if a tool has the same name.
    is_page_of_tool = opens_with_tool and doc.name.lower() not in ("readme.md", "skill.md")
    is_tool_prompt = doc in known.prompts(package)  # a file that describes a tool to the model
    if not (is_page_of_tool or is_tool_prompt) or not doc.headings:
        return []
    title = doc.headings[0]
    name = title.text.strip("`: ")
    return [NameList(doc, [ListEntry(Fact(name, title.span), title.section)])]


def _item_at(name: Span, marker: bytes) -> Span:
    """Returns the text from the name to the end of its list item. `marker` is what opens the item, such as b"  - "."""
    data = name.source.data
    if not marker.strip():  # no bullet: the name opens a paragraph
        paragraph_end = _END_OF_PARAGRAPH.search(data, name.end)
        return name.copy_with(end=paragraph_end.start() if paragraph_end else len(data))
    indent = len(marker) - len(marker.lstrip())
    for line in _END_OF_ITEM.finditer(data, name.end):
        if len(line["indent"]) <= indent:  # lines that are indented further still belong to the item
            return name.copy_with(end=line.start())
    return name.copy_with(end=len(data))


def _columns(package: Package, doc: Markdown) -> Iterator[NameList]:
    """Yields the column headed "Tool" of each table or, with none, its first column if that names a tool."""
    if b"|" not in doc.source.data:  # then it has no table, and need not be parsed
        return
    for table in doc.tables:
        tool_column = table.column(_TOOL_COLUMN) if _may_have_tool_column(table) else None
        if tool_column is None and not _opens_a_row_with_tool(package, table):
            continue
        column = tool_column or 0
        entries = []
        for row in table.rows:
            entries += [ListEntry(name, row.span, row) for name in names_in_cell(row.cells[column])]
        if entries:
            yield NameList(doc, entries, table, has_tool_header=tool_column is not None)


def _may_have_tool_column(table: Table) -> bool:
    """Whether the header line has a word such as "tool". This is far quicker than reading the table's cells."""
    data = table.span.source.data
    header = data[table.span.start : data.find(b"\n", table.span.start)].lower()
    return b"tool" in header or b"method" in header or b"permission" in header


def _opens_a_row_with_tool(package: Package, table: Table) -> bool:
    """Whether a row starts with a tool's name. It searches the text, which is far quicker than reading the rows."""
    first_words = _FIRST_WORD_OF_ROW.findall(table.span.text)
    return not known.tools_by_spelling(package).keys().isdisjoint(first_words)


def _has_classes(names: NameList) -> bool:
    return names.table is not None and names.table.column("class") is not None
