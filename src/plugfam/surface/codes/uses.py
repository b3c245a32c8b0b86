"""Finds where the source raises an error code, such as `TIMEOUT`, and where it only mentions one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from plugfam.model import Fact
from plugfam.readers.regex import Regex
from plugfam.readers.typescript import Module
from plugfam.surface.codes.lists import CODE, CodeList, code_lists, is_system_code
from plugfam.surface.codes.raise_syntax import is_raise
from plugfam.workspace.package import Package, once

_LITERAL = Regex(rb'"(?P<code>[A-Z][A-Z0-9_]++)(?:"|: )')  # `"TIMEOUT"` or `"TIMEOUT: it took too long`
_ONE_QUOTE = bytes.maketrans(b"'`", b'""')  # a scan for one character is much faster than a scan for any of three
_WORD_IN_CAPITALS = Regex(rb"[A-Z][A-Z0-9_]++")  # the `TIMEOUT` of `CODES.TIMEOUT`
_ENVIRONMENT_READ = rb"env\W{1,3}([A-Z][A-Z0-9_]+)"  # `env.ACME_TOKEN` or `env["ACME_TOKEN"]`


# A string that is a code, or opens with one: its module, and where the code starts. A package may have thousands.
CodeLiteral = tuple[Module, int]


@once
def literals(package: Package) -> dict[str, list[CodeLiteral]]:
    """Returns, by code, each string of the package's own source that opens with a code and is in no list of codes."""
    found = defaultdict(list)
    for module in package.program.modules:
        entry_offsets = _entry_offsets(package).get(module.source.path, ())
        # All three kinds of quote become `"`, since a search for one character is much faster.
        for match in _LITERAL.finditer(module.source.translated(_ONE_QUOTE)):
            quote_offset = match.start()
            if quote_offset not in entry_offsets:
                found[match["code"]].append((module, quote_offset + 1))
    return {code.decode(): places for code, places in found.items()}


def raises(package: Package, codes: Iterable[str]) -> Iterator[Fact[str]]:
    """Each place that surely raises one of `codes`."""
    for code in codes:
        if not CODE.fullmatch(code) or is_system_code(code):
            continue
        for module, offset in literals(package).get(code, ()):
            quote_offset = offset - 1
            is_raised = is_raise(package.program.with_siblings, module, quote_offset, code)
            # In `new Error("ACME_TOKEN: not set")`, the name is a variable's, and no code.
            if is_raised and code not in environment_variables(package):
                span = module.source.span(offset, offset + len(code))
                yield Fact(code, span)


def unmentioned(package: Package, codes: list[str], table: CodeList | None) -> list[str]:
    """Returns the codes that the source never uses. A comment, or an entry in a list of codes, is no use."""
    # The cheapest search comes first, and nearly always leaves nothing for the others.
    remaining = {code for code in codes if not _is_used_as_string(package, code, table)}
    if remaining:
        remaining -= _used_as_words(package, remaining, table)
    if remaining and table:
        remaining -= _used_by_alias(package, table)
    return [code for code in codes if code in remaining]


@once
def environment_variables(package: Package) -> set[str]:
    """The environment variables that the source reads. They are spelled as codes are."""
    return {name.value for name in package.program.mentions(_ENVIRONMENT_READ)}


def _is_used_as_string(package: Package, code: str, table: CodeList | None) -> bool:
    strings = literals(package).get(code, ())
    return any(_is_use(package, table, module, offset) for module, offset in strings)


def _used_as_words(package: Package, codes: set[str], table: CodeList | None) -> set[str]:
    """Returns those of `codes` that are used as any word, as in `CODES.TIMEOUT`, here or in a bundled package."""
    wanted = {code.encode() for code in codes}
    used = set()
    for module in package.program.with_siblings:
        if not wanted:
            break
        for word in _WORD_IN_CAPITALS.finditer(module.source.data):
            if word[0] in wanted and _is_use(package, table, module, word.start()):
                wanted.remove(word[0])
                used.add(word[0].decode())
    return used


def _used_by_alias(package: Package, table: CodeList) -> set[str]:
    """Returns the codes that are used through an enum: `TIMEOUT` for `ErrorCode.Timeout`."""
    code_by_alias = {entry.alias: entry.code for entry in table.written if entry.alias}
    if not code_by_alias:
        return set()
    member_access = re.escape(table.constant.name.encode()) + rb"\.(\w+)"
    members = package.program.mentions(member_access)
    return {code_by_alias[member.value] for member in members if member.value in code_by_alias}


def _is_use(package: Package, table: CodeList | None, module: Module, offset: int) -> bool:
    """Whether the code at this offset is really used: it is not in a list of codes, in the table or in a comment."""
    entry_offsets = _entry_offsets(package).get(module.source.path, ())
    quote_offset = offset - 1  # an entry that is quoted starts there
    if offset in entry_offsets or quote_offset in entry_offsets:
        return False
    if table and table.constant.declaration.holds(module.source.span(offset, offset)):
        return False
    return not module.is_comment(offset)


@once
def _entry_offsets(package: Package) -> dict[str, set[int]]:
    """By file, where each entry of a list of codes starts."""
    offsets: dict[str, set[int]] = {}
    for code_list in code_lists(package):
        for entry in code_list.written:
            offsets.setdefault(entry.span.source.path, set()).add(entry.span.start)
    return offsets
