"""Checks that the source, manifest, rpc.json and a wrapped MCP server (upstream) say the same of each tool."""

from collections.abc import Iterator

from plugfam.rules import AGREES, Package, Problem, RuleSet, Unread, Verdicts, once
from plugfam.rules.compare import difference, resolves
from plugfam.surface import tool_drift
from plugfam.surface.model import ToolItem
from plugfam.surface.tools import manifests, merged, source
from plugfam.surface.tools.statements import CAPABILITIES, CLASS_LIST, JELLY, RECORD, SOURCE, UPSTREAM, Statement
from plugfam_contracts.tools import known

rules = RuleSet()

_TITLES = {
    JELLY: "`jelly`",
    CAPABILITIES: "`capabilities`",
    SOURCE: "the source",
    CLASS_LIST: "the source",
    RECORD: "rpc.json",
    UPSTREAM: "the recorded upstream list",
}


@rules.rule("sources-disagree")
def sources_disagree(package: Package) -> Verdicts:
    """The source, the manifest and the recordings disagree on a tool, its class or its parameters.

    The places are the source, `jelly`, `capabilities`, rpc.json, and the upstream list that the `scripting.tools`
    setting names. A plugin may class a tool more strictly than upstream does. What `jelly/tool-drift` reports is left
    out.
    """
    yield from _verdicts_on_sources(package)


@once
def _verdicts_on_sources(package: Package) -> list[Problem | Unread | None]:
    verdicts: list[Problem | Unread | None] = []
    if not package.surface.tools:
        return verdicts
    for tool in package.surface.tools:
        verdicts += _check_classes(package, tool)
        verdicts += _check_parameters(package, tool)
    verdicts += _check_handlers(package)
    verdicts += _check_method_references(package)
    return verdicts


@rules.rule("upstream-drift", severity="warning")
def upstream_drift(package: Package) -> Verdicts:
    """The recorded upstream list has a tool that the plugin neither classes nor hides, or lacks one that it classes.

    The list is an MCP server's answer to `tools/list`. What a server lists may depend on the account.
    """
    if not package.surface.tools or not manifests.in_upstream(package):
        return
    by_tool = merged.statements_by_tool(package)
    for statement in manifests.in_upstream(package):
        if merged.short_name_of(package, statement) in by_tool or statement.name in source.hidden_names(package):
            yield AGREES
        elif package.surface.tools.is_complete:  # otherwise it may be among the tools that could not be read
            message = f"Upstream has the tool `{statement.name}`, and the plugin gives it no class"
            yield Problem(statement.span, message, "Class it, or hide it.", subject=statement.name)
    yield from _gone_from_upstream(package)


def _gone_from_upstream(package: Package) -> Verdicts:
    """Reports each tool that a list by class, such as `READ_TOOLS`, has and that the wrapped MCP server lacks."""
    for statements in merged.statements_by_tool(package).values():
        by_origin = {statement.origin: statement for statement in statements}
        if CLASS_LIST not in by_origin or UPSTREAM in by_origin:
            continue
        classed = by_origin[CLASS_LIST]
        # A tool that the plugin defines itself need not be upstream. `READ_TOOLS.map(forward)` also defines tools, but
        # their names stand in the list itself, at the same span: they are still upstream's.
        is_own_tool = SOURCE in by_origin and by_origin[SOURCE].span != classed.span
        if not is_own_tool:
            message = f"The recorded upstream list has no tool `{classed.name}`"
            yield Problem(classed.span, message, "Remove it, or record the list again.", subject=classed.name)


@rules.rule("operation-drift")
def operation_drift(package: Package) -> Verdicts:
    """The table of operations lacks one that upstream has, has one that upstream lacks, or classes a change as a read.

    This is for a plugin whose few tools run many operations of another service (upstream). The `scripting.operations`
    setting names the plugin's table of them, and `scripting.tools` the recorded upstream list.
    """
    if not package.setting("scripting", "operations"):
        return
    classed = {statement.name: statement for statement in manifests.classed_operations(package)}
    upstream = {statement.name: statement for statement in manifests.upstream_list(package)}
    if not upstream:
        setting = package.setting("scripting", "operations")
        yield Unread(setting.span, "the operations", "no upstream list is recorded", "Name one in `scripting.tools`.")
        return
    for name, recorded in upstream.items():
        if name not in classed:
            message = f"Upstream has the operation `{name}`, and the plugin gives it no class"
            yield Problem(recorded.span, message, "Class it.", subject=name)
        elif classed[name].tool_class == "read" and recorded.tool_class == "write":
            message = f"`{name}` is classed as a read, but is {_class_in(recorded)}"
            related = [(recorded.class_span, _class_in(recorded))]
            yield Problem(classed[name].class_span, message, "Change the one that is wrong.", related, name)
        else:
            yield AGREES
    for name, statement in classed.items():
        if name not in upstream:
            message = f"The recorded upstream list has no operation `{name}`"
            yield Problem(statement.span, message, "Remove it, or record the list again.", subject=name)


@once
def disputed_tools(package: Package) -> set[str]:
    """Returns the tools on which the plugin's own sources disagree. No doc can be checked against those."""
    if not package.surface.tools:
        return set()
    names = set(tool_drift.disputed(package))  # where the `jelly` manifest and the source disagree
    names.update(problem.subject or "" for problem in sources_disagree(package) if isinstance(problem, Problem))
    tools = known.tools_by_spelling(package)
    disputed = {tools[name].name for name in names if name in tools}  # a finding may use a short spelling
    if merged.declared(package):
        # The manifest lists tools, and comes first among a tool's places. So these are the tools that it lacks.
        disputed.update(tool.name for tool in tools.values() if tool.places[0].origin in (SOURCE, CLASS_LIST))
    return disputed


def _check_classes(package: Package, tool: ToolItem) -> Iterator[Problem | None]:
    """Checks that all places agree on whether the tool only reads."""
    classed = [statement for statement in merged.statements_of(package, tool) if statement.class_word]
    if len(classed) < 2:  # there is nothing to compare
        return
    if tool.name in tool_drift.disputed(package):  # `jelly/tool-drift` reports that tool
        return
    first, *others = classed
    for other in others:
        # A plugin may treat a tool as a write, although the server that it wraps calls it a read.
        is_stricter_than_upstream = other.origin == UPSTREAM and other.tool_class == "read"
        if first.is_read != other.is_read and not is_stricter_than_upstream:
            message = f"`{tool.name}` is {_class_in(first)}, but {_class_in(other)}"
            related = [(other.class_span, _class_in(other))]
            yield Problem(first.class_span, message, "Change the one that is wrong.", related, subject=tool.name)
            return
    yield AGREES


def _class_in(statement: Statement) -> str:
    return f"`{statement.class_word}` in {_TITLES[statement.origin]}"


def _check_parameters(package: Package, tool: ToolItem) -> Iterator[Problem | None]:
    """Checks that rpc.json has each parameter of the source. It may have more, which a shared library adds."""
    statements = merged.statements_of(package, tool)
    in_source = next((statement.parameters for statement in statements if statement.parameters), None)
    in_rpc = next((statement for statement in statements if statement.origin == RECORD), None)
    # Both places must list parameters, or there is nothing to compare.
    if not in_source or not in_rpc or not in_rpc.input_schema or not in_rpc.input_schema["properties"]:
        return
    for parameter in in_source:
        if in_rpc.input_schema["properties"][parameter.name]:
            yield AGREES
        else:
            message = f"`{tool.name}` takes `{parameter.name}` in the source, but not in rpc.json"
            hint = "Run `plugfam live --record`, or change the source."
            yield Problem(parameter.places[0].span, message, hint, [(in_rpc.span, "recorded here")], tool.name)


def _check_method_references(package: Package) -> Verdicts:
    """Checks that each method which a source, an action or another method of `capabilities` names is declared."""
    manifest = package.manifest["capabilities"]
    methods = manifest["methods"]
    references = [method["commits"] for method in methods]
    for action in manifest["actions"]:
        references += [action["preview"], action["commit"]]
    for data_source in manifest["sources"]:
        references += [data_source["method"], data_source["scope"]["suggest"]["method"]]
        references += [detail["method"] for detail in data_source["details"]]
    for reference in references:
        if reference.text:
            message = f"`capabilities` declares no method `{reference.text}`"
            yield resolves(reference, methods.mapping, message, "Declare it, or fix the name.", among=methods.key_span)


def _check_handlers(package: Package) -> Verdicts:
    """Checks that the methods of `capabilities` and the handlers in the source are the same."""
    methods = package.manifest["capabilities"]["methods"]
    if not methods or manifests.in_jelly(package):  # with a `jelly` list, `jelly/tool-drift` compares the source
        return
    in_code = merged.in_code(package)  # the tools found in the source, and the gaps that could not be read
    if not in_code.statements:
        hint = "Give them to `register` as an object, with each method's name as a key."
        yield Unread(methods.key_span, "the declared methods", "no table of their handlers was found", hint)
        return
    declared = {merged.short_name_of(package, statement): statement for statement in merged.declared(package)}
    in_source = {merged.short_name_of(package, statement): statement for statement in in_code.statements}
    unpaired = difference(claimed=declared, true=in_source)
    for name in unpaired.missing:
        message = f"The source has the method `{name}`, and `capabilities` does not declare it"
        yield Problem(in_source[name].span, message, "Declare it.", [(methods.key_span, "the methods")], name)
    for name, new_name in unpaired.renamed.items():
        related = [(in_source[new_name].span, "its handler")]
        yield Problem(declared[name].span, f"The source has no `{name}`", f"Did you mean `{new_name}`?", related, name)
    has_handlers = any(statement.origin == SOURCE for statement in in_code.statements)
    if not has_handlers or in_code.gaps:  # a handler is surely missing only if all of them were read
        return
    for name in unpaired.extra:
        # An MCP server's method needs no handler. Its key is a pattern, or has a mark: `mcp:get`, and not `get`.
        is_own_method = methods[name] and "*" not in name
        if is_own_method:
            message = f"The source has no `{name}`"
            yield Problem(declared[name].span, message, "Add its handler, or remove it.", subject=name)
