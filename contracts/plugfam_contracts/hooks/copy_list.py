"""Finds the copy list: the array in an installer's source that names the template files to copy into a project."""

import posixpath
import re
from collections.abc import Iterator

from plugfam.readers.data import Node
from plugfam.readers.typescript import SUFFIXES, Module
from plugfam.rules import Package, Unreadable, once
from plugfam_contracts.hooks import registered


@once
def copy_lists(package: Package) -> list[Node]:
    """Returns the list that the `hooks.copy-list` setting names, or else each array that looks like a copy list.

    Such an array has both a file that registers hooks and a script that this file runs, as in
    `[".claude/settings.json", ".hooks/nudge.sh"]`.
    """
    setting = package.setting("hooks", "copy-list")
    if setting:
        return [_list_in_setting(package, setting)]
    pairs = _registrations_and_scripts(package)
    if not pairs:
        return []
    any_registration = b"|".join(re.escape(registration.encode()) for registration, _ in pairs)
    arrays: list[Node] = []
    for module in package.program.modules:
        arrays += _arrays_that_mention(package, module, any_registration)
    return [array for array in arrays if _has_a_pair(array, pairs)]


def _has_a_pair(array: Node, pairs: set[tuple[str, str]]) -> bool:
    return any(registration in array.value and script in array.value for registration, script in pairs)


def _registrations_and_scripts(package: Package) -> set[tuple[str, str]]:
    """Returns pairs such as (".claude/settings.json", ".hooks/nudge.sh"): a template's file, and a script it runs."""
    root = registered.template_root(package)
    pairs: set[tuple[str, str]] = set()
    if root == ".":  # there are no templates, so nothing is copied
        return pairs
    for hook in registered.hooks(package):
        if hook.root == root and hook.entry:  # a hook with no entry is a module, which no file registers
            registration = posixpath.relpath(hook.file, root)
            pairs.update((registration, script.installed) for script in hook.scripts)
    return pairs


def _arrays_that_mention(package: Package, module: Module, pattern: bytes) -> Iterator[Node]:
    """Yields the value of each array that has a matching string as an item."""
    seen_offsets = set()
    for mention in module.mentions(pattern):
        string = module.at(mention.span.start).parent
        array = string.parent if string else None
        if array and array.type == "array" and array.start_byte not in seen_offsets:
            seen_offsets.add(array.start_byte)
            yield package.program.evaluator.expression(module, array)


def _list_in_setting(package: Package, setting: Node) -> Node:
    """Returns the list that a setting such as "src/install.ts#FILES" points at. Raises Unreadable if there is none."""
    path, _, name = setting.text.partition("#")
    found = _variable(package, path, name) if package.has(path) else None
    if not found or not isinstance(found.value, list):
        message = f"{package.name} has no list at {setting.text}"
        raise Unreadable(setting.span, message, "Point this at a list of paths, as `path#NAME`.")
    return found


def _variable(package: Package, path: str, name: str) -> Node | None:
    """Returns the value of a Python constant, or of a JavaScript variable, which may stand inside a function."""
    if path.endswith(".py"):
        from plugfam.readers import python

        return python.constant(package.text(path), name)
    if not path.endswith(SUFFIXES):
        return None
    module = package.program.module(path)
    declaration = rb"(?:const|let|var)\s+(?P<name>%b)\b" % re.escape(name.encode())  # `const copied`
    for mention in module.mentions(declaration):
        declarator = module.at(mention.span.start).parent
        value = declarator.child_by_field_name("value") if declarator else None
        if value:
            return package.program.evaluator.expression(module, value)
    return None
