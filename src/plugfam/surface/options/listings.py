"""Finds listings: the tables, bullet lists, headings and config samples in the docs that may be about options."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from plugfam.model import Fact, Record, Source, Span, Unreadable
from plugfam.readers import json
from plugfam.readers.data import Node
from plugfam.readers.excerpt import Excerpt, Text
from plugfam.readers.markdown import Cell, CodeBlock, Markdown, Table
from plugfam.readers.regex import Regex
from plugfam.surface.plans import is_plan
from plugfam.workspace.files import join
from plugfam.workspace.package import Package, once

# "Option", "Config key" or "Parameter name". Many plugins are documented in Chinese: "field", "setting", "option".
_KEY_COLUMN = (
    r"((config(uration)?|plugin|json|yaml) )?(option|setting|key|name|field|parameter|propert(y|ie)|config)s?( name)?"
    r"|knobs?|字段|配置项|选项"
)
_VARIABLE_COLUMN = r"(env(ironment)?\.? ?)?(var(iable)?s?)?( name| override)?(?<=.)"  # "Env var", but not ""
PLUGIN_ENTRY = "plugin entry"  # the title of a sample that stands in the host's own config
# "Default", "Default value" or "Built-in default", also in Chinese, Japanese and Korean
DEFAULT_COLUMN = (
    r"((built-in|bundled|shipped|plugin|factory|fresh-install) )?defaults?( value)?|(默认|預設)值?|デフォルト値?|기본값"
)
_VALUES_COLUMN = r"((allowed|accepted|possible|valid) )?(values?|choices|options|allowed)|type( ?/ ?values)?"
ABOUT_OPTIONS = Regex(r"(?i)option(?!al)|setting|config|environment|customi[sz]")
# In a table's header
_OPTION_COLUMNS = Regex(r"(?i)option|setting|config|default|variable|默认|預設|デフォルト|기본값")
# A table whose first column is "Arg" or "Parameter", and in which some row says "default"
_ARGUMENTS_WITH_DEFAULT = Regex(r"(?is)\W*(arg|param).*default")
_PAGE_WORDS = (
    b"efault",
    b"DEFAULT",
    b"Option",
    b"Setting",
    b"onfig",
    b"ariable",
    b"nvironment",
    "默认".encode(),
)
_SEVERAL_WORDS = Regex(r"[a-z][_A-Z]")  # `max_retries` or `maxRetries`
_JAVASCRIPT_VALUE = Regex(rb'": ?(?:undefined\b|\d++_[\d_]++)')  # as in `"port": undefined` or `"limit": 30_000`
# "- `port`", "* **port**" or "1. **`port`**"
_BULLET = Regex(rb"(?m)^(?P<indent>[ \t]*)(?:[-*+]|\d+\.) +(?:\*\*`?|`)(?P<key>[A-Za-z_][\w.-]*)(?:`|:?\*\*)")
_BEFORE_LIST_MARK = Regex(rb"\n(?=[ \t]*+[-*+\d])")  # the line break before "- a" or "  1. a"
_NEXT_LINE = Regex(rb"\n(?P<indent>[ \t]*)(?=\S)")  # the start of a line that is not blank
_KEY_HEADING = Regex(r"`?(?P<key>[a-zA-Z_][\w.-]*)`?(?: *[(:].*)?")  # "`port`" or "port (number)"


class Entry(Record):
    """A row, a list item, a section or a line of a sample, which may be about one option."""

    key: Fact[str]  # as it is written
    text: Span  # all that is said about it
    default: Cell | None = None
    values: Cell | None = None
    sample: Node | None = None


class Listing(Record):
    """One table, bullet list, run of headings or config sample, whose entries may be options."""

    form: Literal["table", "list", "headings", "sample", "passing"]  # "passing": one line that names a variable
    document: Markdown
    span: Span
    title: str  # of the keys' column, in lower case. It is "" if no title marks that column.
    entries: list[Entry]

    @property
    def heading(self) -> str:
        headings = self.document.headings_over(self.span)
        return headings[-1].text.lower() if headings else ""

    @property
    def is_under_options(self) -> bool:
        return _is_under_options(self.document, self.span)


@once
def user_docs(package: Package) -> list[Markdown]:
    """Returns the docs for the plugin's users: no plan, and no skill, whose tables are about tools."""
    skills_folder = join(package.path, "skills") + "/"
    pages = [document for document in package.docs if not document.source.path.startswith(skills_folder)]
    return [page for page in pages if not is_plan(package, page)]


@once
def listings(package: Package) -> list[Listing]:
    found: list[Listing] = []
    for document in user_docs(package):
        found += package.derived(document, _listings_in)
    found += _plugin_entries(package)
    return [listing for listing in found if listing.entries]


@once
def listed_names(package: Package) -> set[str]:
    """Returns each part of each key in the listings: `server` and `port` for `server.port`."""
    names = set()
    for listing in listings(package):
        for entry in listing.entries:
            names.update(entry.key.value.split("."))
    return names


def _listings_in(document: Markdown) -> list[Listing]:
    if not _may_list_options(document):
        return []
    return [*_tables(document), *_lists(document), *_headings(document), *_samples(document)]


def _may_list_options(document: Markdown) -> bool:
    """Whether the page is worth parsing. Each word is sought without its first letter, which may be a capital."""
    if ABOUT_OPTIONS.search(document.name):
        return True
    return document.source.has(*_PAGE_WORDS)


def _is_under_options(document: Markdown, span: Span) -> bool:
    titles = [document.name, *(heading.text for heading in document.headings_over(span))]
    return any(ABOUT_OPTIONS.search(title) for title in titles)


def _tables(document: Markdown) -> Iterator[Listing]:
    for table in document.tables:
        if not _may_be_table_of_options(document, table):
            if _ARGUMENTS_WITH_DEFAULT.match(table.span.text):
                yield _table(document, table, key_column=0).copy_with(title="")
            continue
        # A table with both an Option and a Variable column gives two listings.
        columns = [table.column(_KEY_COLUMN), table.column(_VARIABLE_COLUMN)]
        for key_column in columns:
            if key_column is not None:
                yield _table(document, table, key_column)
        if columns == [None, None] and table.column(DEFAULT_COLUMN):  # as in "| Budget | Default |"
            yield _table(document, table, key_column=0).copy_with(title="")


def _may_be_table_of_options(document: Markdown, table: Table) -> bool:
    header = table.span.text.partition("\n")[0]
    if _OPTION_COLUMNS.search(header):
        return True
    headings = document.headings_over(table.span)
    # A page titled "Configuration" has other tables too, so its title counts only outside any section.
    sections = [heading for heading in headings if heading.level > 1]
    return any(ABOUT_OPTIONS.search(heading.text) for heading in sections or headings)


def _table(document: Markdown, table: Table, key_column: int) -> Listing:
    """Returns an entry for each row of the table: its key, and its cells under "Default" and "Values", if any."""
    default_column = table.column(DEFAULT_COLUMN)
    values_column = table.column(_VALUES_COLUMN)
    entries = []
    for row in table.rows:
        cell = row.cells[key_column]
        key = cell.code[0] if cell.code else Fact(cell.text, cell.span)
        default = None if default_column is None else row.cells[default_column]
        # A column titled "Options" fits both patterns. If it holds the keys, it does not hold the values.
        values = None if values_column is None or values_column == key_column else row.cells[values_column]
        # In "`min`, `max`", the other cells are about both. "`port` / `ACME_PORT`" is one option, with its variable.
        is_with_variable = len(cell.code) == 2 and cell.code[1].value.isupper() and not key.value.isupper()
        if len(cell.code) > 1 and not is_with_variable:
            default = None
        entries.append(Entry(key, row.span, default, values))
    return Listing("table", document, table.span, table.header.cells[key_column].text.lower(), entries)


def _lists(document: Markdown) -> Iterator[Listing]:
    """Yields the bullet lists that may be about options. The items of one depth under one heading are one list."""
    source = document.source
    by_place: dict[tuple[int, int], list[Entry]] = {}
    for match in _bullets(source.data):
        key = Fact(match["key"].decode(), source.span(*match.span("key")))
        text = source.span(match.start(), _end_of_item(source, match))
        # Outside a section on options, an item counts only if it has a key like `maxRetries`, or speaks of a default.
        is_about_option = _SEVERAL_WORDS.search(key.value) or "default" in text.text.lower()
        if (is_about_option or _is_under_options(document, text)) and not document.is_in_code_block(key.span):
            headings = document.headings_over(text)
            place = (headings[-1].span.start if headings else 0, len(match["indent"]))
            by_place.setdefault(place, []).append(Entry(key, text))
    for entries in by_place.values():
        yield Listing("list", document, entries[0].key.span, "", entries)


def _bullets(data: bytes) -> Iterator[re.Match[bytes]]:
    """Yields each list item that opens with a key. Finding line breaks first is much faster than `finditer`."""
    line_starts = [0, *(line_break.end() for line_break in _BEFORE_LIST_MARK.finditer(data))]
    for start in line_starts:
        bullet = _BULLET.match(data, start)
        if bullet:
            yield bullet


def _end_of_item(source: Source, bullet: re.Match[bytes]) -> int:
    """Returns where a list item ends: before the next line that is indented no deeper than its bullet."""
    for line in _NEXT_LINE.finditer(source.data, bullet.end()):
        if len(line["indent"]) <= len(bullet["indent"]):
            return line.start()
    return len(source.data)


def _headings(document: Markdown) -> Iterator[Listing]:
    """Yields the headings that are an option's key, such as "### `port`". Those under one heading are one listing."""
    by_parent: dict[int, list[Entry]] = {}
    for heading in document.headings:
        match = _KEY_HEADING.fullmatch(heading.text)
        if not match:
            continue
        looks_like_code = heading.text.startswith("`") or heading.text[0].islower()  # unlike "Usage"
        if not looks_like_code:
            continue
        start = document.source.data.find(match["key"].encode(), heading.span.start, heading.span.end)
        if start >= 0 and _is_under_options(document, heading.span):
            key = Fact(match["key"], document.source.span(start, start + len(match["key"])))
            parents = document.headings_over(heading.span)[:-1]  # the last is this heading itself
            parent_offset = parents[-1].span.start if parents else 0
            by_parent.setdefault(parent_offset, []).append(Entry(key, heading.section))
    for entries in by_parent.values():
        yield Listing("headings", document, entries[0].key.span, "", entries)


def _samples(document: Markdown) -> Iterator[Listing]:
    for block in document.code_blocks:
        sample = _read_sample(block)
        if sample and sample.mapping:
            yield Listing("sample", document, block.span, "", list(_sample_entries(sample)))


def _plugin_entries(package: Package) -> Iterator[Listing]:
    """Yields the options in each sample of the host's own config, such as `["acme", { "port": 80 }]`."""
    documents = {document.source: document for document in user_docs(package)}
    by_block: dict[Span, list[Entry]] = {}
    for given in package.host.option_examples(package):
        document = documents.get(given.key_span.source)  # none for a file in examples/
        block = document.code_block_around(given.key_span) if document else None
        if block:
            steps_to_options = len(given.path) - 1
            by_block.setdefault(block.span, []).extend(_entries_of_member(given, steps_to_options))
    for span, entries in by_block.items():
        yield Listing("sample", documents[span.source], span, PLUGIN_ENTRY, entries)


def _read_sample(block: CodeBlock) -> Node | None:
    """Parses a JSON or YAML block. Returns None for another language, a fragment, or a block with `...` in it."""
    with suppress(Unreadable):
        if block.language in ("json", "jsonc", "json5"):
            if b'"plugin' in block.content.data:  # the host's own config, whose keys are not the plugin's options
                return None
            return read_json_sample(block.content)
        if block.language in ("yaml", "yml"):
            from plugfam.readers import yaml

            return yaml.read_excerpt(block.content)
    return None


def read_json_sample(text: Text) -> Node:
    """Parses JSON as samples write it: with comments, `undefined` and `30_000`. Raises Unreadable for other text."""
    data = _JAVASCRIPT_VALUE.sub(_as_json_value, text.data)
    return json.read(Excerpt(text, [(data, 0, len(data))]), lenient=True)


def _as_json_value(value: re.Match[bytes]) -> bytes:
    """The padding keeps each offset as in the page."""
    written = value[0]
    return written.replace(b"undefined", b"null").replace(b"_", b"").ljust(len(written))


def _sample_entries(section: Node, steps_to_options: int = 0) -> Iterator[Entry]:
    for member in section:
        yield from _entries_of_member(member, steps_to_options)


def _entries_of_member(member: Node, steps_to_options: int) -> Iterator[Entry]:
    """Yields an entry for a key of a sample, and for each key inside it. Their paths start after `steps_to_options`."""
    if member.key == "$schema":  # that key is for editors, and is no option
        return
    span = member.key_span
    key = Fact(".".join(str(step) for step in member.path[steps_to_options:]), span)
    yield Entry(key, span.source.line_at(span.start), sample=member)
    if member.mapping:
        yield from _sample_entries(member, steps_to_options)
