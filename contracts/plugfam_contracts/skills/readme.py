"""The names that a README gives as its package's skills."""

from collections.abc import Iterator

from plugfam.readers.markdown import Markdown, Table
from plugfam.readers.regex import Regex
from plugfam.rules import Fact, Source, Span, closest
from plugfam.surface.skills import NAME

# Two patterns start in mid-word, at "kill": a search for a fixed start is much faster than one for either letter case.
_SKILL_COLUMN_IN_TEXT = Regex(rb"kill(?<=[Ss]kill)s?(?: [Nn]ame)?[ *]*\|")  # "| **Skill name** |"
_SKILL_COLUMN = "skills?( name)?"  # "Skill" or "Skill name"
_CALL = Regex(r"(?P<prefix>[/$]?(?:[\w.-]+:)+|[/$])(?P<name>[a-z0-9-]+)")  # "/acme:notes:save", "/save" or "$save"

# "Skills", "Available skills" or "Skills (12)", but not "Related skills"
_OWN_SKILLS_HEADING = Regex(r"(?i)\W*((available|included|bundled) )?skills( included)?[\W\d]*")
# A subheading that is about no group of the plugin's skills: "Related skills", "Requirements" or "Planned"
_ABOUT_OTHERS = Regex(
    r"(?i)related|external|third.party|other|upstream|compan|recommend|requir|depend|see also|\bfrom\b"
    r"|plan|coming|roadmap|remov|deprecat|command|agent|hook|tool|server|option|argument|flag|mode"
)
_BEFORE_FIRST_NAME = Regex(r"\s*[-*+|] ?[\s*\[`]*")  # the "- **`" of "- **`acme-search`**: Searches."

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
            names = _names_in_table(table, known)
            # A table with no name like any of this package's is about other people's skills.
            if any(_resembles_known(name.value, known) for name in names):
                yield from names
    for name in [*_names_in_lists(readme, known), *_names_in_prose(readme.source, known)]:
        # An unknown name in a code block is just an example.
        if name.value in known or not readme.is_in_code_block(name.span):
            yield name


def _names_in_table(table: Table, known: set[str]) -> list[Fact[str]]:
    cells = table.cells_under(_SKILL_COLUMN)
    names = [cell.code[0] if cell.code else Fact(cell.text, cell.span) for cell in cells]
    return [name for name in names if NAME.fullmatch(name.value)] + _names_in_calls(names, known)


def _names_in_calls(cells: list[Fact[str]], known: set[str]) -> list[Fact[str]]:
    """Returns the `save` of each `/acme:notes:save`, if a real skill is called with the same prefix in the table."""
    calls = []
    for cell in cells:
        call = _CALL.fullmatch(cell.value)
        if call:
            calls.append((call["prefix"], Fact(call["name"], cell.span)))
    own_prefixes = {prefix for prefix, name in calls if name.value in known}
    return [name for prefix, name in calls if prefix in own_prefixes]


def is_listed_as_own(readme: Markdown, name: Fact[str], known: set[str]) -> bool:
    """Whether the name is in a row or a bullet under a heading such as "Skills", or opens one in a group below that."""
    line = name.span.lines
    headings = [heading.text for heading in readme.headings_over(name.span)]
    if headings and _OWN_SKILLS_HEADING.fullmatch(headings[-1]):
        return line.text.lstrip().startswith(("|", "-", "*"))
    if len(headings) < 2 or not _OWN_SKILLS_HEADING.fullmatch(headings[-2]):
        return False
    subheading = headings[-1]
    # A section about one skill lists that skill's files or arguments.
    if _ABOUT_OTHERS.search(subheading) or any(word in known for word in NAME.findall(subheading)):
        return False
    text_before = readme.source.span(line.start, name.span.start).text
    return _BEFORE_FIRST_NAME.fullmatch(text_before) is not None


def _names_in_lists(readme: Markdown, known: set[str]) -> Iterator[Fact[str]]:
    """Yields the items of each list that is introduced as one of skills, or of which at least half are real skills."""
    source = readme.source
    for bullet_list in _BULLET_LIST.finditer(source.data):
        items = _find_names(_NAME_OPENING_ITEM, source.span(*bullet_list.span()))
        known_count = sum(item.value in known for item in items)
        is_mostly_known = known_count >= _MIN_KNOWN_ITEMS and known_count >= len(items) / 2
        is_introduced = b"skills" in _line_before(source, bullet_list.start()).lower()
        is_like_known = is_introduced and any(_resembles_known(item.value, known) for item in items)
        # The last test finds a short group under a subheading of "Skills".
        if is_mostly_known or is_like_known or (known_count and is_listed_as_own(readme, items[0], known)):
            yield from items


def _names_in_prose(source: Source, known: set[str]) -> list[Fact[str]]:
    """Returns the skills that sentences name. Only names like this package's count: prose mentions others' too."""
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
