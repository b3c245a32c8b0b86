"""Picks the table: the one list in the source that declares the plugin's own error codes, among other such lists."""

from fnmatch import fnmatchcase

from plugfam.model import Fact, Record, Unreadable
from plugfam.readers.regex import Regex
from plugfam.surface.codes.doc_tables import doc_tables, library_codes
from plugfam.surface.codes.lists import CodeEntry, CodeList, as_code_list, code_lists, is_system_code
from plugfam.surface.codes.uses import literals, raises
from plugfam.workspace.package import Package, once

_NAME_OF_OTHER_LIST = Regex(r"(?i)warn|reason|rpc|exit|status|http")  # `WARNING_CODES` or `ExitCode`
_USUAL_NAME = Regex(r"(PLUGIN_|ERROR_)?CODES|ERRORS|FAILURES|ErrorCode")  # `CODES` or `PLUGIN_CODES`
_UNREADABLE_HINT = "Write the codes out, or point the `codes.table` setting at a list that does."


class _Likelihood(Record):
    """How much a list looks like the plugin's table. An earlier field outweighs all the later ones."""

    codes_in_use: int
    has_details: bool
    is_value: bool  # rather than a type
    has_usual_name: bool


@once
def own_table(package: Package) -> CodeList | None:
    """The list that the `codes.table` setting names, or else the likeliest one."""
    setting = package.setting("codes", "table")
    if setting:
        constant = package.program.named(setting)
        table = as_code_list(constant)
        if not table:
            message = f"`{constant.name}` holds no codes that can be read"
            raise Unreadable(constant.name_span, message, _UNREADABLE_HINT)
    else:
        table = _likeliest_table(package)
    if table and table.unknown:
        message = f"This part of `{table.constant.name}` cannot be worked out without running it"
        raise Unreadable(table.unknown, message, _UNREADABLE_HINT)
    return table


@once
def declared_codes(package: Package) -> dict[str, CodeEntry]:
    """Returns the codes of the source's table or, if it has no table, the codes that it raises."""
    table = own_table(package)
    if table:
        return table.entries
    entries = {}
    for code in reversed(undeclared_raises(package)):  # so that a code's first raise is the one kept
        entries[code.value] = CodeEntry(code.value, code.span)
    return entries


@once
def undeclared_raises(package: Package) -> list[Fact[str]]:
    """Returns each place that raises a code which is in no list."""
    table = own_table(package)
    known = codes_of_other_lists(package) | shared_codes(package)
    if table:  # with no table, `declared_codes` is made from this result, so the library's codes must stay in it
        known.update(table.entries, library_codes(package))
    unknown = [code for code in literals(package) if code not in known and not _is_internal(package, code)]
    return list(raises(package, unknown))


@once
def shared_codes(package: Package) -> set[str]:
    """The codes of shared libraries, which the plugin need not declare."""
    return set(package.setting("codes", "shared").value)


@once
def rpc_codes(package: Package) -> dict[str, CodeEntry]:
    """Returns the codes that a script's call may fail with: `RPC_CODES`, and the table's codes that are for scripts.

    A code of the table is for scripts if it is marked so, or is in the `RPC_CODES` of a bundled package.
    """
    codes: dict[str, CodeEntry] = {}
    for code_list in code_lists(package):
        if code_list.constant.name == "RPC_CODES":
            codes.update(code_list.entries)
            break
    table = own_table(package)
    if table:
        bundled = _bundled_rpc_codes(package)
        codes |= {code: entry for code, entry in table.entries.items() if entry.is_rpc_only or code in bundled}
    return codes


@once
def codes_of_other_lists(package: Package) -> set[str]:
    """Returns the codes of the lists that are not the table: warnings, exit codes, RPC refusals, a library's codes."""
    table = own_table(package)
    codes: set[str] = set()
    for code_list in code_lists(package):
        # A twin repeats the table, as a union type repeats an array, and so is no other list.
        is_unrelated = table is not None and not _are_twins(code_list, table)
        if is_unrelated or _NAME_OF_OTHER_LIST.search(code_list.constant.name):
            codes.update(code_list.entries)
    return codes


def _are_twins(first: CodeList, second: CodeList) -> bool:
    """Whether two lists are meant to agree, as a union and its array are: they share a file and some codes."""
    is_same_file = first.constant.name_span.source.path == second.constant.name_span.source.path
    return is_same_file and first.overlap(second) > 0


def _is_internal(package: Package, code: str) -> bool:
    globs = package.setting("codes", "internal").value
    return any(fnmatchcase(code, glob) for glob in globs)


def _bundled_rpc_codes(package: Package) -> set[str]:
    """The `RPC_CODES` of the workspace packages that the plugin bundles."""
    codes: set[str] = set()
    for sibling in package.siblings_used:
        for constant in sibling.program.constants("RPC_CODES"):
            codes.update(constant.node.mapping or [member.text for member in constant.node])  # keys, or a list's items
    return codes


def _likeliest_table(package: Package) -> CodeList | None:
    """Returns the list that has the most codes which the plugin's docs or strings use, or None if no list fits."""
    codes_in_use = _codes_in_use(package)

    def likelihood(code_list: CodeList) -> _Likelihood:
        return _Likelihood(
            codes_in_use=len(code_list.entries.keys() & codes_in_use),
            has_details=any(entry.details for entry in code_list.written),
            is_value=not code_list.constant.is_type,
            has_usual_name=bool(_USUAL_NAME.fullmatch(code_list.constant.name)),
        )

    candidates = [code_list for code_list in code_lists(package) if _may_be_table(package, code_list)]
    best = max(candidates, key=likelihood, default=None)
    if not best or not best.constant.is_type:
        return best
    # If an array repeats the best list, a union type, take the array: only the array exists when the plugin runs.
    arrays = [other for other in candidates if not other.constant.is_type and _share_half(other, best)]
    return max(arrays, key=likelihood, default=best)


def _codes_in_use(package: Package) -> set[str]:
    """The plugin's own codes that stand in a string of the source, or in a doc for users."""
    codes = set(literals(package))
    for doc in doc_tables(package):
        if doc.role != "scripting":  # docs/scripting.md lists the RPC's codes, which are another list
            codes |= doc.codes
    return codes - shared_codes(package)


def _share_half(first: CodeList, second: CodeList) -> bool:
    """Whether at least half of each list is in the other."""
    longer_length = max(len(first.entries), len(second.entries))
    return first.overlap(second) >= longer_length / 2


def _may_be_table(package: Package, code_list: CodeList) -> bool:
    """Whether the list could be the plugin's own table: it has codes of its own, which are documented or raised."""
    name = code_list.constant.name
    is_in_transport = "tools-rpc" in code_list.constant.declaration.source.path  # a copy of the shared RPC library
    own_codes = [code for code in code_list.entries if code not in shared_codes(package) and not is_system_code(code)]
    if _NAME_OF_OTHER_LIST.search(name) or is_in_transport or not own_codes:
        return False
    is_documented = any(doc.codes.intersection(own_codes) for doc in doc_tables(package))
    if is_documented or name.endswith("PLUGIN_CODES"):  # that name leaves no doubt
        return True
    # With nothing documented, a list is the table only if the plugin raises from it: CURRENCY_CODES is not.
    return any(raises(package, own_codes))
