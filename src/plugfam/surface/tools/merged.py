"""Merges the statements on each tool. A statement is what one place, such as a manifest or the source, says of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from plugfam.model import Unreadable
from plugfam.surface import jelly
from plugfam.surface.model import Gap, Parameter, Part, Place, ToolItem
from plugfam.surface.tools import manifests, source
from plugfam.surface.tools.statements import (
    CAPABILITIES,
    CLASS_LIST,
    JELLY,
    RECORD,
    Reading,
    Statement,
    parameters_of_schema,
)
from plugfam.workspace.family import packages_inside
from plugfam.workspace.package import Package, once


def read_tools(package: Package) -> Part[ToolItem]:
    """Returns one item for each tool, however many places state it."""
    items = [_tool(package, short, statements) for short, statements in statements_by_tool(package).items()]
    return Part(items, _gaps(package))


def read_methods(package: Package) -> Part[ToolItem]:
    """Returns the methods that scripts can call, as rpc.json records them or `capabilities` declares them.

    A name that only `jelly` or an MCP server's list has is left out here, since `read_tools` covers those.
    """
    if not manifests.in_record(package) and not manifests.in_capabilities(package):
        return Part()
    items = []
    for name, statements in statements_by_method(package).items():
        own = [statement for statement in statements if statement.origin in (RECORD, CAPABILITIES)]
        if own:
            items.append(_item(name, own))
    return Part(items)


@once
def statements_by_method(package: Package) -> dict[str, list[Statement]]:
    """Returns what the JSON files say of each RPC method, the most trusted first. A name may hold `*`."""
    in_jelly = [
        Statement(jelly.method_name(entry), JELLY, entry["name"]) for entry in jelly.declaration(package)["tools"]
    ]
    found = defaultdict(list)
    for statement in (
        *manifests.in_record(package),
        *manifests.in_upstream(package),
        *in_jelly,
        *manifests.in_capabilities(package),
    ):
        found[statement.name].append(statement)
    return dict(found)


@once
def declared(package: Package) -> list[Statement]:
    """Returns the tools that the manifest lists, under `jelly` or `capabilities`."""
    return [*manifests.in_jelly(package), *manifests.in_capabilities(package)]


@once
def in_code(package: Package) -> Reading:
    """Returns the tools in the source. With `capabilities`, the keys of its table of handlers count too."""
    reading = source.in_source(package)
    methods = {statement.name for statement in manifests.in_capabilities(package)}
    if not methods:
        return reading
    handlers = source.handler_table(package, methods)
    statements = [_with_added_parameters(package, statement) for statement in handlers.statements]
    return reading.plus(handlers.copy_with(statements=statements))


def _with_added_parameters(package: Package, handler: Statement) -> Statement:
    """Returns the handler with the parameters that callers see, which the `capabilities` library may change."""
    method = package.manifest["capabilities"]["methods"][handler.name]
    # A method that `commits` makes a change that another method has previewed. The library replaces its handler's
    # parameters with its own, so the source does not show them, and they count as unknown.
    if handler.parameters is None or method["commits"]:
        return handler.copy_with(parameters=None)
    if method["accounts"].text != "optional":
        return handler
    # For `"accounts": "optional"`, the library adds a parameter with which the caller picks an account.
    account = Parameter("account", [Place(CAPABILITIES, method["accounts"])], is_required=False)
    return handler.copy_with(parameters=Part([*handler.parameters, account], handler.parameters.gaps))


@once
def statements_by_tool(package: Package) -> dict[str, list[Statement]]:
    """Returns what each place says of each tool, by short name (`get` for `acme_get`), the most trusted place first.

    The manifest and the source decide which tools there are. rpc.json may be out of date, so it decides only where they
    have none. An MCP server's list only adds details.
    """
    found = defaultdict(list)
    for statement in (*declared(package), *in_code(package).statements):
        found[short_name_of(package, statement)].append(statement)
    only_rpc_json_has_tools = not found
    recorded = manifests.in_record(package) if only_rpc_json_has_tools else _in_record_if_readable(package)
    for statement in recorded:
        short = short_name_of(package, statement)
        if only_rpc_json_has_tools or short in found:
            found[short].append(statement)
    if not found:  # nothing to add details to, so the server's list need not be read
        return {}
    for statement in manifests.in_upstream(package):
        short = short_name_of(package, statement)
        if short in found:
            found[short].append(statement)
    return dict(found)


def _in_record_if_readable(package: Package) -> list[Statement]:
    """Returns the methods in rpc.json. A broken file gives a finding and no methods."""
    try:
        return manifests.in_record(package)
    except Unreadable as error:
        package.note_unreadable(error)
        return []


def names_in_inner_packages(package: Package) -> set[str]:
    """Returns each spelling of each tool of the packages below this one's folder."""
    names: set[str] = set()
    for member in packages_inside(package):
        for tool in member.surface.tools:
            names.update(tool.spellings)
    return names


def statements_of(package: Package, tool: ToolItem) -> list[Statement]:
    return _statements_by_name(package)[tool.name]


@once
def _statements_by_name(package: Package) -> dict[str, list[Statement]]:
    return {_full_name(package, statements[0]): statements for statements in statements_by_tool(package).values()}


def _full_name(package: Package, statement: Statement) -> str:
    """Returns the tool's name as the model and a permission rule spell it, such as `acme_get`."""
    prefix = namespace(package)
    if statement.origin == JELLY or not prefix:  # `jelly` states the full name already
        return statement.name
    if "." in statement.name:  # `acme.get` has its namespace, with another separator
        return statement.name.replace(".", "_")
    return prefix + statement.name


@once
def namespace(package: Package) -> str:
    """Returns what the host puts before each short name, such as `acme_`, or "" if nothing or not known."""
    if jelly.prefix(package):
        return jelly.prefix(package)
    plugin_name = package.manifest["capabilities"]["plugin"]["name"].text
    if plugin_name:
        return f"{plugin_name}_"
    # No manifest says. If every tool in the source is named like `acme.get`, take the commonest first part.
    names = [statement.name for statement in source.in_source(package).statements]
    counts = Counter(name.partition(".")[0] for name in names if "." in name)
    if counts and counts.total() == len(names):
        return counts.most_common(1)[0][0] + "_"
    return ""


def short_name_of(package: Package, statement: Statement) -> str:
    """Returns the tool's name without its namespace: `get` for `get`, `acme_get` and `acme.get`."""
    name = statement.name
    prefix = namespace(package)
    if not prefix:
        return name
    if statement.entry:
        # An entry of `jelly.tools` has a permission (`acme_get`) and a name (`acme.get`). Where the two do not fit, as
        # with a misspelt permission or the name `acme-*.get`, the name counts.
        method = jelly.method_name(statement.entry)
        permission_fits = name.startswith(prefix) and name.endswith((method, method.replace(".", "_")))
        if not permission_fits:
            name = method
    dotted_prefix = f"{prefix[:-1]}."  # `acme.` for `acme_`
    name = name.removeprefix(dotted_prefix).removeprefix(prefix)
    return name.removeprefix(prefix)  # again for `acme_acme_get`, where an MCP server has added the prefix too


def _tool(package: Package, short: str, statements: list[Statement]) -> ToolItem:
    """Returns the item for one tool, with each spelling by which a doc may name it."""
    prefix = namespace(package)
    name = _full_name(package, statements[0])  # the most trusted statement comes first
    spellings = [name, short, *(statement.name for statement in statements)]
    if prefix:
        spellings += [prefix + short, f"{prefix[:-1]}.{short}"]  # `acme_get` and `acme.get`
    spellings.append(_without_package_name(package, name))
    return _item(name, statements).copy_with(permission=name, spellings=list(dict.fromkeys(spellings)))


def _without_package_name(package: Package, tool_name: str) -> str:
    """Returns `list-notes` for the tool `acme-list-notes` of the package `acme`, as docs shorten it."""
    own_name = package.name.rpartition("/")[2]
    rest = tool_name.removeprefix(f"{own_name}-")
    return rest if "-" in rest else tool_name  # one word alone, such as `list`, could mean anything


def _item(name: str, statements: Sequence[Statement]) -> ToolItem:
    """Merges the statements into one item. The first that says read, write or destructive decides the tool's class."""
    places = [Place(statement.origin, statement.at) for statement in statements]
    classes = [statement.tool_class for statement in statements if statement.tool_class]
    tool_class = classes[0] if classes else None
    if tool_class == "write" and "destructive" in classes:  # `jelly` calls both a write, so take the finer word
        tool_class = "destructive"
    return ToolItem(name, places, "", tool_class, _parameters(statements))


def _parameters(statements: Sequence[Statement]) -> Part[Parameter] | None:
    """Returns the first list of parameters that could be read in full, or else the first that was read in part."""
    incomplete = None
    for statement in statements:
        parameters = statement.parameters
        if statement.input_schema:
            parameters = parameters_of_schema(statement.input_schema, Place(statement.origin, statement.at))
        if parameters is not None and parameters.is_complete:
            return parameters
        if incomplete is None:
            incomplete = parameters
    return incomplete


def _gaps(package: Package) -> Sequence[Gap]:
    """Returns the reasons why the plugin may have more tools than were found.

    A manifest lists every tool, except those behind a wildcard such as `mail_*`.
    """
    if declared(package):
        patterns = [statement for statement in declared(package) if statement.name.endswith("*")]
        return [Gap(pattern.span, f"`{pattern.name}` stands for tools that a server names") for pattern in patterns]
    reading = in_code(package)
    # Constants such as `READ_TOOLS` were found, but no definitions. A tool may be in none of those constants.
    has_only_lists = all(statement.origin == CLASS_LIST for statement in reading.statements)
    if reading.statements and has_only_lists:
        return [*reading.gaps, Gap(reading.statements[0].span, "the lists by class may leave out some tools")]
    return reading.gaps
