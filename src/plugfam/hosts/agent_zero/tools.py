"""A plugin's tools: Agent Zero loads `tools/NAME.py` for the tool NAME, and calls its `execute` with the arguments."""

import ast
from collections import defaultdict
from typing import Any

from plugfam.readers.data import UNKNOWN
from plugfam.readers.python import PythonFile
from plugfam.readers.regex import Regex
from plugfam.surface import python
from plugfam.surface.model import Gap, Parameter, Part, Place
from plugfam.surface.tools.statements import SOURCE, Reading, Statement
from plugfam.workspace.package import Package

_TOOL_FILE = Regex(r"tools/(?P<name>[A-Za-z]\w*)\.py")  # tools/memory_load.py, but not tools/__init__.py
_ARGUMENT_HOLDERS = ("self.args", "kwargs")


def read_tools(package: Package) -> Reading:
    statements = []
    for path in package.paths("tools"):
        match = _TOOL_FILE.fullmatch(path)
        if not match:
            continue
        file = python.parse(package, path)
        if any(isinstance(node, ast.ClassDef) and node.bases for node in file.tree.body):  # else it is a helper
            statements.append(Statement(match["name"], SOURCE, file.source.span(), parameters=_parameters(file)))
    return Reading(statements)


def _parameters(file: PythonFile) -> Part[Parameter] | None:
    """Returns the parameters of `execute`, and the keys that the file reads from `self.args` or `kwargs`."""
    nodes = list(ast.walk(file.tree))
    methods = [node for node in nodes if isinstance(node, ast.AsyncFunctionDef) and node.name == "execute"]
    if not methods:
        return None
    signature = methods[0].args
    defaults = _signature_defaults(signature)
    places = {argument.arg: file.span(argument) for argument in (*signature.args[1:], *signature.kwonlyargs)}

    holders = [node for node in nodes if isinstance(node, ast.Name | ast.Attribute)]
    holders = [node for node in holders if ast.unparse(node) in _ARGUMENT_HOLDERS]
    for node in nodes:
        holder, key = _key_read(node)
        if holder in holders and isinstance(key, ast.Constant) and isinstance(key.value, str):
            holders.remove(holder)
            places.setdefault(key.value, file.span(key))
            if isinstance(node, ast.Call):
                defaults[key.value] += node.args[1:]

    parameters = []
    for name, span in places.items():
        choices = _compared_strings(nodes, name)
        parameters.append(Parameter(name, [Place(SOURCE, span)], None, choices, _one_value(defaults[name])))
    gaps = [Gap(file.span(holder), "the arguments are handed on as a whole") for holder in holders]
    return Part(parameters, gaps[:1])


def _signature_defaults(signature: ast.arguments) -> defaultdict[str, list[ast.expr]]:
    defaults = defaultdict(list)
    positional = zip(reversed(signature.args), reversed(signature.defaults), strict=False)
    for argument, default in (*positional, *zip(signature.kwonlyargs, signature.kw_defaults, strict=True)):
        if default:
            defaults[argument.arg].append(default)
    return defaults


def _one_value(expressions: list[ast.expr]) -> Any:
    """Returns the literal that all the expressions are, or else `UNKNOWN`."""
    values = {node.value if isinstance(node, ast.Constant) else UNKNOWN for node in expressions}
    value = values.pop() if len(values) == 1 else UNKNOWN
    if isinstance(value, str) and value.lower() in ("true", "false"):  # a model passes each argument as a string
        return value.lower() == "true"
    return value


def _compared_strings(nodes: list[ast.AST], variable: str) -> list[str]:
    """Returns a parameter's choices: the strings of each `action == "read"` and `action in ("a", "b")`, if several."""
    compared: list[ast.expr] = []
    for node in nodes:
        if isinstance(node, ast.Compare) and isinstance(node.left, ast.Name) and node.left.id == variable:
            other = node.comparators[0]
            compared += other.elts if isinstance(other, ast.Tuple | ast.List | ast.Set) else [other]
    strings = [node.value for node in compared if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    choices = list(dict.fromkeys(filter(None, strings)))
    is_switch = "true" in choices or "false" in choices
    return choices if len(choices) > 1 and not is_switch else []


def _key_read(node: ast.AST) -> tuple[ast.expr | None, ast.expr | None]:
    """Returns the `a` and the `b` of `a[b]` and `a.get(b)`."""
    if isinstance(node, ast.Subscript):
        return node.value, node.slice
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
        return node.func.value, node.args[0]
    return None, None
