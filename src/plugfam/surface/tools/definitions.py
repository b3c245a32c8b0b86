"""Finds the tools that TypeScript defines. A `Tracer` follows names to values; a `Gap` marks what it cannot follow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from plugfam.model import Span
from plugfam.readers import scopes
from plugfam.readers.data import Node
from plugfam.readers.file_scopes import FileScopes
from plugfam.readers.regex import Regex
from plugfam.readers.scopes import field, method_called
from plugfam.readers.syntax import text_of
from plugfam.readers.tracing import Entry, Expression, Tracer
from plugfam.readers.typescript import SUFFIXES, Module
from plugfam.surface.model import Gap
from plugfam.surface.tools.parameters import gap_at, read_parameters
from plugfam.surface.tools.statements import CLASS_BY_WORD, SOURCE, Reading, Statement
from plugfam.workspace.imports import resolve_import
from plugfam.workspace.package import Package, once

_INPUT_KEYS = ("args", "input", "inputSchema", "parameters", "schema")
_CLASS_KEYS = ("class", "effect", "kind", "access")
_READ_FLAGS = ("readOnly", "readOnlyHint", "reads")
_TOOL_NAME = Regex(r"[A-Za-z][\w.-]*")  # `pty_spawn` or `acme.get-widget`
_SRC_ALIAS = Regex(r"^(@|~|#|src)/")  # the `@/` of `@/tools`, which tsconfig.json usually maps to src/
_AFTER_EDITOR = rb"\s*(?:\.add\b|[,)])"  # the `.add` of `editor.add(…)`, or the `)` of `helper(editor)`
_MAY_HOLD_TOOLS = Regex(r"(?i)tools|tool_?(map|def)|hook|plugin|registry")  # `acme.tools` or `hooks.tool`
_MAX_HANDOVERS = 3  # of the tool editor from one function to the next


@once
def tracer_of(package: Package) -> Tracer:
    """Returns the package's tracer, which also follows an import through an alias of src/, such as `@/tools`."""

    def resolve(importer: Module, specifier: str) -> Module | Node | None:
        if _SRC_ALIAS.match(specifier):
            in_src = resolve_import(package, _SRC_ALIAS.sub("src/", specifier))
            if in_src and in_src.endswith(SUFFIXES):
                return package.program.module(in_src)
        return package.program.loader.resolve(importer, specifier)

    return Tracer(resolve, package.program.modules, partial(package.derived, compute=FileScopes))


def read_sites(package: Package, sites: Sequence[tuple[Module, int]]) -> Reading:
    """Returns the tools that are defined at `sites`, the offsets of words such as `tool` and `registerTool`."""
    tracer = tracer_of(package)
    reading = Reading()
    nameless = []
    for module, offset in sites:
        word = Expression(module, module.at(offset))
        if not word.node.type.endswith("identifier"):
            continue  # it is in a string or a comment
        syntax_error = _syntax_error_at(word)
        if syntax_error:
            reading = reading.plus(Reading(gaps=[Gap(syntax_error, "the source cannot be parsed here")]))
        tool_map = _value_of_key(word) if text_of(word.node) == "tool" else None
        if tool_map and not _is_field_of_a_call(tool_map):
            reading = reading.plus(_read_map(tracer, tool_map))
        for call in _registering_calls(tracer, word):
            if _is_nameless_definition(tracer, call):
                nameless.append(call)
            else:
                reading = reading.plus(_read_registration(tracer, call))
    # A nameless `tool({…})` gets its name from a `tool: {…}` map. With no tool found, that map could not be read.
    if nameless and not reading.statements:
        return reading.plus(Reading(gaps=[Gap(nameless[0].span, "the name of this tool cannot be found")]))
    return reading


def _syntax_error_at(word: Expression) -> Span | None:
    """Returns the syntax error in the `tool: {…}` or `tool(…)` that starts at the word, or one around it."""
    if not word.module.root.has_error:
        return None
    for outer in scopes.ancestors(word.node):
        if outer.type == "ERROR":
            return word.module.span(outer)
    declaration = word.node.parent
    while declaration and declaration.type == "member_expression":  # from `server.tool` up to its call
        declaration = declaration.parent
    return word.module.syntax_error_in(declaration) if declaration else None


def _is_field_of_a_call(value: Expression) -> bool:
    """Whether the value is like that in `{ tool: part.name }`, which records a call, and unlike `registry.tools`.

    Such records are common, and following them through a large plugin would use up the tracer's steps.
    """
    if value.node.type != "member_expression":
        return False
    return not _MAY_HOLD_TOOLS.search(text_of(value.node))


def read_list(package: Package, module: Module, name: str, origin: str, class_word: str = "") -> Reading:
    """Returns the tools that the constant `name` lists.

    For a list such as `READ_TOOLS = ["get"]`, pass the class of all its tools as `class_word`. Without that, only
    objects count, which state their own class: `TOOLS = [{ name: "get", class: "read" }]`.
    """
    tracer = tracer_of(package)
    constant = tracer.exported(module, name)
    if not constant:
        return Reading()
    statements = []
    gaps = []
    for item in tracer.items(constant):
        name_member = tracer.member(item, "name")
        name_at = name_member or item
        tool_name = tracer.text(name_at)
        if not tool_name:
            gaps.append(gap_at(item))
        elif class_word:
            statements.append(Statement(tool_name, origin, _place_of_text(tracer, name_at).span, class_word))
        elif name_member:
            statements.append(describe(tracer, tool_name, name_at, item).copy_with(origin=origin))
    return Reading(statements, gaps)


def read_handlers(package: Package, sites: Sequence[tuple[Module, int]]) -> Iterator[Reading]:
    """Yields the methods of each `handlers: { get: … }`, and of each `register(context, manifest, { get: … })`.

    `sites` are the file and the offset of each word `handlers` or `register`.
    """
    tracer = tracer_of(package)
    for module, offset in sites:
        word = Expression(module, module.at(offset))
        call_arguments = word.at(word.node.parent).arguments
        is_register_call = len(call_arguments) > 2
        table = call_arguments[2] if is_register_call else _value_of_key(word)
        if table:
            yield _read_entries(tracer, tracer.entries(table))


def describe(tracer: Tracer, name: str, name_at: Expression, tool: Expression) -> Statement:
    """Returns the statement, with class and parameters, for a tool that is an object or a `tool({…})`."""
    span = _place_of_text(tracer, name_at).span
    definition = definition_of(tracer, tool)
    if definition is None:
        return Statement(name, SOURCE, span)
    class_word, class_at = _class_of(tracer, definition)
    schema = tracer.member(definition, *_INPUT_KEYS)
    handler = tracer.member(definition, "execute", "run")
    parameters = read_parameters(tracer, schema, handler) if schema else None
    return Statement(name, SOURCE, span, class_word, class_at.span if class_at else None, parameters)


def definition_of(tracer: Tracer, tool: Expression) -> Expression | None:
    """Returns the object that defines a tool. For a call of the SDK's `tool`, that is its argument."""
    for value in tracer.values(tool):
        if value.node.type == "object":
            return value
        if value.callee.lower().endswith("tool") and value.arguments:
            return value.arguments[0]
    return None


def _value_of_key(key: Expression) -> Expression | None:
    """Returns the `x` of `{ key: x }` and of `hooks.key = x`, or the variable of `{ key }`."""
    node = key.node
    parent = key.at(node.parent)
    if node.type == "shorthand_property_identifier":
        return key
    if parent.node.type == "pair" and field(parent.node, "key") == node:
        return parent.child("value")
    assignment = key.at(parent.node.parent)
    if assignment.node.type == "assignment_expression" and field(assignment.node, "left") == parent.node:
        return assignment.child("right")
    return None


def _read_map(tracer: Tracer, tool_map: Expression) -> Reading:
    """Reads OpenCode 1's `tool: { name: tool({…}) }`. That key has other uses, so some value must be like a tool."""
    entries = tracer.entries(tool_map)
    if not any(entry.key for entry in entries):
        # The map may be a function's parameter, so look at what each call of that function passes.
        entries = []
        for run in tracer.runs(tool_map):
            entries += tracer.entries(run)
    if not any(_is_tool(tracer, entry) for entry in entries):
        return Reading()
    return _read_entries(tracer, entries)


def _read_entries(tracer: Tracer, entries: Sequence[Entry]) -> Reading:
    """Reads the members of an object that has a tool under each name."""
    statements = [describe(tracer, entry.key, entry.key_at, entry.value) for entry in entries if entry.key]
    return Reading(statements, [gap_at(entry.key_at) for entry in entries if not entry.key])


def _is_tool(tracer: Tracer, entry: Entry) -> bool:
    definition = definition_of(tracer, entry.value)
    if definition and tracer.member(definition, "execute"):
        return True
    # What a method such as `container.tools.createPlanTool()` returns may be out of the tracer's reach.
    return bool(entry.key) and entry.value.callee.endswith("Tool")


def _registering_calls(tracer: Tracer, word: Expression) -> Iterator[Expression]:
    """Yields the call of `registerTool(…)` or `server.tool(…)`, or each `.add(…)` in `ctx.tool.transform(…)`."""
    callee = word.node
    if callee.parent and field(callee.parent, "property") == callee:  # the `tool` of `server.tool`
        callee = callee.parent
    parent = word.at(callee.parent)
    if field(parent.node, "function") == callee:
        yield parent
    elif text_of(field(parent.node, "property")) == "transform":
        yield from _add_calls_of_transform(tracer, word.at(parent.node.parent))


def _add_calls_of_transform(tracer: Tracer, transform: Expression) -> Iterator[Expression]:
    for argument in transform.arguments:
        for callback in tracer.values(argument):
            yield from _add_calls_in(tracer, callback, position=0, calls_left=_MAX_HANDOVERS)


def _add_calls_in(tracer: Tracer, function: Expression, *, position: int, calls_left: int) -> Iterator[Expression]:
    """Yields each `editor.add(…)` in a function whose parameter at `position` is OpenCode 2's tool editor.

    It also follows the editor into helpers, as in `addMailTools(editor)`, at most `calls_left` deep.
    """
    for editor, declaration in scopes.declared_in(function.node).items():
        is_the_editor = declaration.steps == (position,)  # the whole parameter, and no key taken out of it
        if not is_the_editor:
            continue
        for use in scopes.uses(function.module, editor, function.node, _AFTER_EDITOR):
            # Both in `editor.add(…)` and in `helper(editor)`, the call is two nodes above the name.
            call = function.at(use.parent.parent if use.parent else None)
            arguments = scopes.arguments(call.node)
            is_passed_on = use in arguments
            if is_passed_on and calls_left:
                for helper in tracer.values(call.child("function")):
                    as_called = helper.with_arguments(helper.node, call.arguments)
                    position_there = arguments.index(use)
                    yield from _add_calls_in(tracer, as_called, position=position_there, calls_left=calls_left - 1)
            elif not is_passed_on and method_called(call.node) == "add":
                yield call


def _is_nameless_definition(tracer: Tracer, call: Expression) -> bool:
    """Whether the call is a `tool({…})` with no `name`, which is named by the key that it stands under."""
    if len(call.arguments) != 1 or method_called(call.node) == "add":  # `editor.add({…})` stands under no key
        return False
    definition = call.arguments[0]
    return bool(tracer.member(definition, "execute")) and not tracer.member(definition, "name")


def _read_registration(tracer: Tracer, call: Expression) -> Reading:
    """Returns the tools that a call registers: one, or several if the call stands in a loop or a helper."""
    statement = _registered_tool(tracer, call)
    if statement:
        return Reading([statement])
    if not _surely_registers(tracer, call):
        return Reading()
    # The name depends on a variable. Read the call again with each value that the loop or the helper's callers give.
    statements = []
    gaps = []
    for run in tracer.runs(call):
        statement = _registered_tool(tracer, run)
        if statement:
            statements.append(statement)
        else:
            gaps = [gap_at(call.arguments[0])]  # one gap, however many runs cannot be read
    return Reading(statements, gaps)


def _surely_registers(tracer: Tracer, call: Expression) -> bool:
    """Whether the call registers a tool, by the name of its method or by the keys of its first argument."""
    if not call.arguments:
        return False
    is_host_method = method_called(call.node) in ("add", "registerTool", "addTool")
    # An MCP server's `tool("name", "text", run)` takes at least three arguments. The SDK's `tool({…})` takes one.
    is_mcp_method = method_called(call.node) == "tool" and len(call.arguments) > 2
    keys = {entry.key for entry in tracer.entries(call.arguments[0])}
    return is_host_method or is_mcp_method or keys >= {"name", "description"}


def _registered_tool(tracer: Tracer, call: Expression) -> Statement | None:
    """Returns the tool that one call registers, or None where its name cannot be worked out."""
    if not _surely_registers(tracer, call):
        return None
    first, *others = call.arguments
    definition = definition_of(tracer, first)
    name_at = tracer.member(definition, "name") if definition else first
    name = tracer.text(name_at)
    if not name_at or not name or not _TOOL_NAME.fullmatch(name):
        return None
    if definition:  # add({ name: "get", … })
        full_name = _with_namespace(tracer, name, definition)
        return describe(tracer, full_name, name_at, definition) if full_name else None
    if method_called(call.node) != "tool":  # registerTool("get", {…}, run)
        return describe(tracer, name, name_at, others[0]) if others else None
    # tool("get", "text", fields, run): the first object among the arguments holds the parameters.
    objects = [argument for argument in others if definition_of(tracer, argument)]
    parameters = read_parameters(tracer, objects[0]) if objects else None
    return Statement(name, SOURCE, _place_of_text(tracer, name_at).span, parameters=parameters)


def _with_namespace(tracer: Tracer, name: str, definition: Expression) -> str | None:
    """Returns `acme.get` for `get` with `options: { namespace: "acme" }`, or None if the namespace cannot be read."""
    options = tracer.member(definition, "options")
    namespace_at = tracer.member(options, "namespace") if options else None
    if not namespace_at:
        return name
    namespace = tracer.text(namespace_at)
    return f"{namespace}.{name}" if namespace else None


def _class_of(tracer: Tracer, definition: Expression) -> tuple[str, Expression | None]:
    """Returns whether the tool reads or writes, as a key such as `class` or `readOnly` says, and where that stands."""
    members = {entry.key: entry.value for entry in tracer.entries(definition)}
    if "annotations" in members:  # where MCP keeps `readOnlyHint` and `destructiveHint`
        members |= {entry.key: entry.value for entry in tracer.entries(members["annotations"])}
    for key in _CLASS_KEYS:
        word = tracer.text(members.get(key))
        if word in CLASS_BY_WORD:
            return word, _place_of_text(tracer, members[key])
    if tracer.text(members.get("destructiveHint")) == "true":
        return "destructive", members["destructiveHint"]
    for key in _READ_FLAGS:
        flag = tracer.text(members.get(key))
        if flag in ("true", "false"):
            return "read" if flag == "true" else "write", members[key]
    return "", None


def _place_of_text(tracer: Tracer, expression: Expression) -> Expression:
    """Returns the string literal that the expression names, or else the expression itself."""
    strings = [value for value in tracer.values(expression) if value.node.type == "string"]
    return strings[0] if strings else expression
