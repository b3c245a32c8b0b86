"""Checks Agent Zero extensions: Python files that the host runs at a named point, such as `agent_init`."""

import ast
import re

from plugfam.readers.python import PythonFile
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Package, Problem, RuleSet, Verdicts, did_you_mean
from plugfam.surface import python
from plugfam_contracts.agent_zero import scripts
from plugfam_contracts.agent_zero.host_facts import EXTENSION_POINTS, SYNC_POINTS
from plugfam_contracts.agent_zero.scripts import Function

rules = RuleSet()

_FUNCTIONS = "_functions"  # the folder for extensions of any function of the host, where others are of a named point
# `extensions/python/_functions/agent/Agent/monologue/start/_50_a.py`
_AT_FUNCTION = Regex(r"extensions/python/_functions/.+/(start|end)/[^/]+")
# `extensions/python/agent_init/_50_a.py`
_AT_POINT = Regex(r"extensions/python/(?!_functions/)(?P<point>[^/]+)/[^/]+")


def _extension_files(package: Package) -> list[str]:
    return [path for path in package.paths("extensions") if path.endswith(".py") and "/__init__." not in path]


def _point_of(path: str) -> str | None:
    """Returns the extension point that runs this file. None where the host does not search."""
    if _AT_FUNCTION.fullmatch(path):
        return _FUNCTIONS
    found = _AT_POINT.fullmatch(path)
    return found["point"] if found else None


@rules.rule("misplaced-extension")
def misplaced_extension(package: Package) -> Verdicts:
    """An extension is in a folder that the host does not search.

    It belongs in `extensions/python/<point>/`, or in `extensions/python/_functions/<module>/<function>/` under `start/`
    or `end/`.
    """
    for path in _extension_files(package):
        if _point_of(path):
            yield AGREES
            continue
        source = package.binary(path)
        # A plugin may keep a second copy in the old place, for older hosts.
        has_copy_in_place = package.has(path.replace("extensions/", "extensions/python/", 1))
        if source.has(b"def execute") and not has_copy_in_place:
            yield Problem(source.span(), "The host does not look for an extension here", _where_to_move(path))


def _where_to_move(path: str) -> str:
    _extensions, *folders, _name = path.split("/")
    if _FUNCTIONS in folders[1:]:  # it is below python/ already, so only its last folder is wrong
        return "Move it to a `start` or `end` folder."
    point = next((folder for folder in folders if folder in EXTENSION_POINTS), "<point>")
    return f"Move it to extensions/python/{point}/."


@rules.rule("unknown-point", severity="warning")
def unknown_point(package: Package) -> Verdicts:
    """An extension's folder is no extension point that we know.

    Nothing runs it, unless a newer host or another plugin defines that point.
    """
    one_file_by_point = {_point_of(path): path for path in _extension_files(package)}
    for point, path in one_file_by_point.items():
        if point is None or point == _FUNCTIONS:
            continue  # `misplaced-extension` reports a file with no point, and `_functions/` may name any function
        if point in EXTENSION_POINTS or _defines_point(package, point):
            yield AGREES
        else:
            message = f"Agent Zero has no extension point `{point}`"
            hint = did_you_mean(point, EXTENSION_POINTS) + "Rename the folder."
            yield Problem(package.binary(path).span(), message, hint, subject=point)


def _defines_point(package: Package, point: str) -> bool:
    """Whether its own code has the name as a string, as in `call_extensions("acme_ready")`."""
    in_quotes = rb"""["']%b["']""" % re.escape(point.encode())
    return any(python.paths_matching(package, in_quotes))


@rules.rule("broken-extension")
def broken_extension(package: Package) -> Verdicts:
    """The host cannot run an extension's `execute`.

    It takes one subclass of `helpers.extension.Extension` from each file, and passes over a file that has none. At a
    point that is not awaited, such as `agent_init`, an `async def execute` raises.
    """
    for path in _extension_files(package):
        point = _point_of(path)
        if point:
            yield _check_extension(python.parse(package, path), point)


def _check_extension(script: PythonFile, point: str) -> Problem | None:
    """Checks that the file has one `Extension` subclass, with an `execute` that the extension point can call."""
    classes = [node for node in script.tree.body if isinstance(node, ast.ClassDef)]
    methods = _execute_methods(classes)
    if not any(definition.bases for definition in classes):  # no class extends anything, so the file has no extension
        return _check_no_stray_execute(script, methods)

    extensions = [definition for definition in classes if _extends_only_extension(definition)]
    if len(extensions) > 1:
        second = scripts.name_span(script, extensions[1])
        return Problem(second, "The host runs only one extension of a file", "Give this one its own file.")
    # A class with another base might inherit `execute`, so it is surely missing only if there is no such class.
    if extensions == classes and not methods:
        span = scripts.name_span(script, extensions[0])
        return Problem(span, "This extension has no `execute`", "Add `def execute(self, **kwargs)`.")
    for method in methods:
        if point in SYNC_POINTS and isinstance(method, ast.AsyncFunctionDef):
            span = scripts.name_span(script, method)
            return Problem(span, f"`{point}` is not awaited, so this raises", "Drop `async`.")
    return AGREES


def _check_no_stray_execute(script: PythonFile, methods: list[Function]) -> Problem | None:
    """Checks that a file with no subclass, which is fine as a helper, has no `execute` that would never run."""
    stray = scripts.functions(script.tree).get("execute")
    if not stray and methods:  # `execute` is a method of a class that extends nothing
        stray = methods[0]
    if not stray:
        return AGREES
    message = "This `execute` is in no subclass of `Extension`, so it never runs"
    return Problem(scripts.name_span(script, stray), message, "Make it a method of one.")


def _execute_methods(classes: list[ast.ClassDef]) -> list[Function]:
    methods = [scripts.functions(definition).get("execute") for definition in classes]
    return [method for method in methods if method]


def _extends_only_extension(definition: ast.ClassDef) -> bool:
    return [scripts.last_name(base) for base in definition.bases] == ["Extension"]
