"""Reads the tools that JSON lists: package.json's `jelly` and `capabilities`, rpc.json, and an MCP server's list."""

from plugfam.surface import jelly, scripting
from plugfam.surface.tools.statements import CAPABILITIES, CLASS_LIST, JELLY, RECORD, UPSTREAM, Statement
from plugfam.workspace.package import Package, once

MCP_MARK = "mcp:"  # before a method that an MCP server serves


@once
def in_jelly(package: Package) -> list[Statement]:
    """Returns a statement for each entry of `jelly.tools` that has a `permission`, which serves as the tool's name."""
    statements = []
    for entry in jelly.declared_tools(package):
        permission = entry["permission"]
        class_word = "read" if entry.mapping.get("readOnly") is True else "write"
        statements.append(Statement(permission.text, JELLY, permission, class_word, entry["readOnly"], entry=entry))
    return statements


@once
def in_capabilities(package: Package) -> list[Statement]:
    """Returns the methods that `capabilities` declares. A name with `*`, such as `mail_*`, stands for several."""
    statements = []
    for method in package.manifest["capabilities"]["methods"]:
        name = method.key.removeprefix(MCP_MARK)
        statements.append(Statement(name, CAPABILITIES, method.key_span, method["class"].text, method["class"]))
    return statements


@once
def in_record(package: Package) -> list[Statement]:
    """Returns the methods in rpc.json, the file that records what the running plugin offered."""
    statements = []
    for method in scripting.recorded(package)["methods"]:
        name = method["name"]
        tool_class = method["class"]
        schema = method["input"] or None
        statements.append(Statement(name.text, RECORD, name, tool_class.text, tool_class, input_schema=schema))
    return statements


@once
def in_upstream(package: Package) -> list[Statement]:
    """Returns the tools of the recorded upstream list. It has none where its entries are operations."""
    if package.setting("scripting", "operations"):
        return []
    return upstream_list(package)


def classed_operations(package: Package) -> list[Statement]:
    """Returns the entries of the file that `scripting.operations` names, such as `"files.get": "read"`."""
    table = package.data(package.setting("scripting", "operations").text)
    return [Statement(entry.key, CLASS_LIST, entry.key_span, entry.text, entry) for entry in table]


@once
def upstream_list(package: Package) -> list[Statement]:
    """An MCP server's answer to `tools/list`, from the file that the `scripting.tools` setting names."""
    statements = []
    for tool in package.data_if_any(package.setting("scripting", "tools").text)["tools"]:
        name = tool["name"]
        hint = tool["annotations"]["readOnlyHint"]
        class_word = ""
        if isinstance(hint.value, bool):
            class_word = "read" if hint.value else "write"
        if name.text:
            statements.append(Statement(name.text, UPSTREAM, name, class_word, hint, None, tool["inputSchema"] or None))
    return statements
