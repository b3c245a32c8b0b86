"""Checks that each method, tool, view or setting that one part of the `jelly` declaration names is declared."""

from collections.abc import Collection, Iterable

from plugfam.readers.data import Node
from plugfam.rules import AGREES, Package, Problem, RuleSet, Verdicts
from plugfam.rules.compare import resolves
from plugfam.surface import jelly

rules = RuleSet()


@rules.rule("unknown-name")
def unknown_name(package: Package) -> Verdicts:
    """One part of the declaration names a method, tool, view, setting or input that no other part declares.

    A method's permission must be a tool's. An action must name a declared tool and preview, views that have a page, and
    properties of its own input. The view of a `nativeData` entry must list its method, and have the `rpc` grant.
    """
    declaration = jelly.declaration(package)
    yield from _check_method_names(declaration)
    yield from _check_tool_names(declaration)
    yield from _check_view_names(declaration)
    yield from _check_setting_names(jelly.settings(package))
    yield from _check_input_names(declaration)
    yield from _check_grants(declaration)


def _check_method_names(declaration: Node) -> Verdicts:
    """Checks that `rpc` declares each method that a view may call, and each that Jelly calls by itself."""
    names = _methods_called_unasked(declaration)
    for view in declaration["views"]:
        names += view["rpc"]
    methods = declaration["rpc"]
    return _check_names(names, _entries_by(methods, "name"), "method", declared_at=methods)


def _check_tool_names(declaration: Node) -> Verdicts:
    """Checks that `tools` declares each tool that a method, an action or a view names."""
    tools = declaration["tools"]
    tool_names = list(_entries_by(tools, "name"))
    permissions = list(_entries_by(tools, "permission"))

    method_permissions = [method["permission"] for method in declaration["rpc"]]
    yield from _check_names(method_permissions, permissions, "tool's permission", declared_at=tools)

    action_tools = [action["tool"] for action in declaration["actions"]]
    yield from _check_names(action_tools, tool_names, "tool", declared_at=tools)

    # A view may also name a tool with underscores for dots, or by its permission.
    underscored_names = [name.replace(".", "_") for name in tool_names]
    any_spelling = dict.fromkeys(underscored_names + tool_names + permissions)
    for view in declaration["views"]:
        yield from _check_names(view["tools"], any_spelling, "tool", declared_at=tools)


def _check_view_names(declaration: Node) -> Verdicts:
    """Checks that each view which an action or a `nativeData` entry names is declared, and has a page."""
    names: list[Node] = []
    for action in declaration["actions"]:
        names += action["views"]
    names += [native_data["view"] for native_data in declaration["nativeData"]]
    return _check_names(names, _views_with_page(declaration), "view with a page", declared_at=declaration["views"])


def _check_setting_names(settings: Node) -> Verdicts:
    names = [setting["visibleWhen"]["setting"] for setting in settings]
    return _check_names(names, _entries_by(settings, "key"), "setting", declared_at=settings)


def _check_input_names(declaration: Node) -> Verdicts:
    for action in declaration["actions"]:
        inputs = action["input"]["properties"]
        yield from _check_names(action["summary"], inputs.mapping, "input of this action", declared_at=inputs)


def _check_grants(declaration: Node) -> Verdicts:
    """Checks that the view of each `nativeData` entry may call the method in that entry's `read`."""
    views = _views_with_page(declaration)
    methods = _entries_by(declaration["rpc"], "name")
    for native_data in declaration["nativeData"]:
        view = views.get(native_data["view"].text)
        method_name = native_data["read"]
        if view is None or method_name.text not in methods:  # already reported as an unknown name
            continue
        has_rpc_grant = any(grant.text == "rpc" for grant in view["grants"])  # without it, the view may call nothing
        granted = [name.text for name in view["rpc"] if has_rpc_grant]
        yield from _check_names([method_name], granted, "method that this view is granted", declared_at=view["rpc"])


def _check_names(names: Iterable[Node], known: Collection[str], what: str, *, declared_at: Node) -> Verdicts:
    """Checks that each name is in `known`. With "method" for `what`, the message is "`x` is no method"."""
    for name in names:
        if not name.text:  # the key is optional, or `jelly/malformed` reports it
            continue
        if name.text in known:  # `resolves` would say so too, but finding a span is slow
            yield AGREES
        else:
            message = f"`{name.text}` is no {what}"
            yield resolves(name, known, message, "Declare it, or name another.", among=declared_at.key_span)


@rules.rule("not-read-only")
def not_read_only(package: Package) -> Verdicts:
    """An action's `preview`, `imageRead` or a `nativeData` entry names a method that is not read-only.

    Jelly calls these methods without asking anyone.
    """
    declaration = jelly.declaration(package)
    methods = _entries_by(declaration["rpc"], "name")
    for name in _methods_called_unasked(declaration):
        if name.text not in methods:  # `jelly/unknown-name` reports it
            continue
        read_only = methods[name.text]["readOnly"]
        if read_only.value is False:
            message = f"`{name.text}` is not read-only"
            related = [(read_only.span, "declared here")]
            yield Problem(name.span, message, "Name a method that only reads.", related, subject=name.text)
        else:
            yield AGREES


@rules.rule("preview-input")
def preview_input(package: Package) -> Verdicts:
    """An action's preview takes another input than the action.

    A person approves what the preview shows, so it must see all that the action will.
    """
    declaration = jelly.declaration(package)
    methods = _entries_by(declaration["rpc"], "name")
    for action in declaration["actions"]:
        preview = methods.get(action["preview"].text)
        if preview is None:  # `jelly/unknown-name` reports it
            continue
        if preview["input"].value == action["input"].value:
            yield AGREES
        elif preview["input"].mapping and action["input"].mapping:  # any other input is `jelly/malformed`
            name = action["name"].text
            message = f"The preview of `{name}` takes another input"
            related = [(action["input"].key_span, "the action's input")]
            yield Problem(preview["input"].key_span, message, "Make them the same.", related, subject=name)


def _entries_by(entries: Node, key: str) -> dict[str, Node]:
    """The entries of a list, each under the text that it has at `key`."""
    return {entry[key].text: entry for entry in entries}


def _views_with_page(declaration: Node) -> dict[str, Node]:
    views = _entries_by(declaration["views"], "id")
    return {view_id: view for view_id, view in views.items() if view["page"]}


def _methods_called_unasked(declaration: Node) -> list[Node]:
    """The names of the methods that Jelly calls with no person's approval."""
    names = [declaration["imageRead"]["method"]]
    names += [action["preview"] for action in declaration["actions"]]
    names += [native_data["read"] for native_data in declaration["nativeData"]]
    return names
