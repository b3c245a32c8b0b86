"""The names that a README gives as its package's skills."""

from collections.abc import Iterator

from plugfam.readers.markdown import Markdown, Table
from plugfam.readers.regex import Regex
from plugfam.rules import Fact, Source, Span, closest
from plugfam.surface.skills import NAME

# Two patterns start in mid-word, at "kill": a search for a fixed start is much faster than one for either letter case.
_SKILL_COLUMN_IN_TEXT = Regex(rb"kill(?<=[Ss]kill)s?(?: [Nn]ame)?[ *]*\|")  # "| **Skill name** |"
_SKILL_COLUMN = "skills?( name)?"  # "Skill" or "Skill name"

_QUOTED_NAME = rb"`(?P<name>[a-z0-9][a-z0-9-]*+)`"  # "`acme-search`"
_BULLET_LIST = Regex(
    rb"\n[-*+] .*"  # "- the first item"
    rb"(?>(?:\s*?\n(?:[-*+] |[ \t]+\S).*)*)"  # further items, and their indented lines
)
# "- `acme-search`", "- **`acme-search`**", "- [`acme-search`](…)" or "- **Search** (`acme-search`)"
_NAME_OPENING_ITEM = Regex(rb"\n[-*+] (?:\*\*[^*`\n]*\*\* \(|\*\*|\[)?" + _QUOTED_NAME)
# "the `acme-search` skill" or "[`acme-search`](skills/…)"
_NAME_IN_PROSE = Regex(_QUOTED_NAME + rb"(?:(?=\s+skill\b)|(?=\]\((?:\./)?skills/))")
# "skills: `acme-search` (for `grep`), `acme-send` and `acme-undo`"
_SERIES = Regex(
    rb"kills?:?\s+`(?>(?:"
    rb"[a-z0-9-]++`"  # a name
    rb"(?:\s+\([^()]*\))?"  # an aside
    rb"(?:,?\s+(?:and\s+)?`(?=[a-z0-9]))?"  # what leads to the next name
    rb")+)"
)
_NAME_OUTSIDE_ASIDES = Regex(rb"\([^()]*\)|" + _QUOTED_NAME)  # skips "(for `grep`)", and finds "`acme-send`"

_MAX_INTRODUCTION = 200  # bytes before a list, in which its introducing line is looked for
_MIN_KNOWN_ITEMS = 2  # in a list that nothing introduces as one of skills
_MIN_SIMILARITY = 80  # of 100. Above the usual cutoff, since a name that is less alike may be someone else's skill


def named_skills(readme: Markdown, known: set[str]) -> Iterator[Fact[str]]:
    """Yields each name that the README gives as a skill. `known` are the names of the real ones."""
    if _SKILL_COLUMN_IN_TEXT.search(readme.source.data):  # a quick search, which spares parsing the tables
        for table in readme.tables:
            names = _names_in_table(table)
            # A table with no name like any of this package's is about other people's skills.
            if any(_resembles_known(name.value, known) for name in names):
                yield from names
    for name in [*_names_in_lists(readme.source, known), *_names_in_prose(readme.source, known)]:
        # An unknown name in a code block is just an example.
        if name.value in known or not readme.is_in_code_block(name.span):
            yield name


def _names_in_table(table: Table) -> list[Fact[str]]:
    cells = table.cells_under(_SKILL_COLUMN)
    names = [cell.code[0] if cell.code else Fact(cell.text, cell.span) for cell in cells]
    return [name for name in names if NAME.fullmatch(name.value)]


def _names_in_lists(source: Source, known: set[str]) -> Iterator[Fact[str]]:
    """Yields the items of each list that is introduced as one of skills, or of which at least half are real skills."""
    for bullet_list in _BULLET_LIST.finditer(source.data):
        items = _find_names(_NAME_OPENING_ITEM, source.span(*bullet_list.span()))
        known_count = sum(item.value in known for item in items)
        is_mostly_known = known_count >= _MIN_KNOWN_ITEMS and known_count >= len(items) / 2
        is_introduced = b"skills" in _line_before(source, bullet_list.start()).lower()
        if is_mostly_known or (is_introduced and any(_resembles_known(item.value, known) for item in items)):
            yield from items


def _names_in_prose(source: Source, known: set[str]) -> list[Fact[str]]:
    """Prose also speaks of other people's skills, so a name there counts only if it resembles a real one."""
    names = []
    for series in _SERIES.finditer(source.data):
        names += _find_names(_NAME_OUTSIDE_ASIDES, source.span(*series.span()))
    names += _find_names(_NAME_IN_PROSE, source.span(0, len(source.data)))
    return [name for name in names if _resembles_known(name.value, known)]


def _find_names(pattern: Regex[bytes], within: Span) -> list[Fact[str]]:
    source = within.source
    matches = pattern.finditer(source.data, within.start, within.end)
    return [Fact(match["name"].decode(), source.span(*match.span("name"))) for match in matches if match["name"]]


def _line_before(source: Source, offset: int) -> bytes:
    """Returns the last line before `offset` that is not blank."""
    text = source.data[max(0, offset - _MAX_INTRODUCTION) : offset]
    return text.rstrip().rpartition(b"\n")[2]


def _resembles_known(name: str, known: set[str]) -> bool:
    """Whether it is a known name, starts with the same word as one, or is a likely typo of one."""
    if name in known:
        return True
    first_word = name.partition("-")[0]
    if any(other.partition("-")[0] == first_word for other in known):
        return True
    return closest(name, known, _MIN_SIMILARITY) is not None
