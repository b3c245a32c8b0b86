"""Compares the tools under `jelly` in package.json with those in the source: their names, and which only read."""

from plugfam.model import Record
from plugfam.surface import jelly
from plugfam.surface.tools import manifests, merged, source
from plugfam.surface.tools.statements import CLASS_LIST, JELLY, RECORD, SOURCE, Statement
from plugfam.workspace.package import Package, once


class ToolPair(Record):
    """What the declaration and the source each say of one tool."""

    declared: Statement
    in_source: Statement

    @property
    def agrees(self) -> bool:
        return self.declared.is_read == self.in_source.is_read


class ToolComparison(Record):
    pairs: list[ToolPair]
    only_in_source: dict[str, Statement]  # by the permission that each would be declared with
    only_declared: dict[str, Statement]  # by permission; empty unless `source_names_tools`
    source_names_tools: bool  # false where it names fewer than half: it may get them from a server as it runs


@once
def disputed(package: Package) -> set[str]:
    """Returns the permissions of the tools on which the two disagree. No fix may then be derived from either."""
    comparison = compare(package)
    names = {pair.declared.name for pair in comparison.pairs if not pair.agrees}
    return names | comparison.only_in_source.keys() | comparison.only_declared.keys()


@once
def compare(package: Package) -> ToolComparison:
    """Pairs each declared tool with what the code says of it, and collects the tools that only one of the two has."""
    if not manifests.in_jelly(package):
        return ToolComparison(pairs=[], only_in_source={}, only_declared={}, source_names_tools=True)

    pairs = []
    only_in_source = _only_in_rpc_json(package)
    unpaired = []
    for short_name, statements in merged.statements_by_tool(package).items():
        declared = [statement for statement in statements if statement.origin == JELLY]
        classed = _read_and_write_statements(statements)
        # Of a tool that is declared twice, which `jelly/duplicate` reports, only the last entry is compared.
        if declared and classed:
            pairs += [ToolPair(declared[-1], statement) for statement in classed]
        elif declared:
            unpaired.append(declared[-1])
        elif classed:
            only_in_source[jelly.prefix(package) + short_name] = classed[0]

    never_named = _never_named(package, unpaired)
    # A source that names fewer than half of its tools probably gets them from a server, so none counts as missing.
    if len(never_named) > len(manifests.in_jelly(package)) / 2:
        return ToolComparison(pairs, only_in_source, only_declared={}, source_names_tools=False)
    return ToolComparison(pairs, only_in_source, only_declared=never_named, source_names_tools=True)


def _read_and_write_statements(statements: list[Statement]) -> list[Statement]:
    """Returns the first statement that says the tool only reads, and the first that says it writes, if there are any.

    The source's statements count. Those of rpc.json count only where the source says neither.
    """
    classed = [statement for statement in statements if statement.class_word]
    in_source = [statement for statement in classed if statement.origin in (SOURCE, CLASS_LIST)]
    recorded = [statement for statement in classed if statement.origin == RECORD]
    # In reverse, so that the first statement of each kind overwrites the later ones.
    one_for_each_class = {statement.is_read: statement for statement in reversed(in_source or recorded)}
    return list(one_for_each_class.values())


def _only_in_rpc_json(package: Package) -> dict[str, Statement]:
    """Returns the tools that only rpc.json has, by the permission that each would be declared with.

    rpc.json may be out of date, so it is used only if the source calls no tool a read or a write.
    """
    if any(statement.class_word for statement in source.in_source(package).statements):
        return {}
    found = {}
    for statement in manifests.in_record(package):
        short_name = merged.short_name_of(package, statement)
        if statement.class_word and short_name not in merged.statements_by_tool(package):
            found[jelly.prefix(package) + short_name] = statement
    return found


def _never_named(package: Package, declared: list[Statement]) -> dict[str, Statement]:
    """Returns the declared tools whose short name (`get` for `acme_get`) is in no source file, by permission."""
    never_named = {}
    for statement in declared:
        name = merged.short_name_of(package, statement).encode(errors="replace")
        if not any(module.source.has(name) for module in package.program.with_siblings):
            never_named[statement.name] = statement
    return never_named
