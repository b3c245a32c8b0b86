"""Reads a plugin's tools. For the tool NAME, Agent Zero loads `tools/NAME.py` and calls its `execute` method."""

import ast
from collections import defaultdict
from typing import Any

from plugfam.hosts.agent_zero.arguments import uses_of_arguments
from plugfam.readers.data import UNKNOWN
from plugfam.readers.python import PythonFile
from plugfam.readers.regex import Regex
from plugfam.surface import python
from plugfam.surface.model import Gap, Parameter, Part, Place
from plugfam.surface.tools.statements import SOURCE, Reading, Statement
from plugfam.workspace.package import Package

# tools/memory_load.py or agents/researcher/tools/cite.py, but not tools/__init__.py
_TOOL_FILE = Regex(r"(agents/[^/]+/)?tools/(?P<name>[A-Za-z]\w*)\.py")
_SUBCLASS = Regex(rb"\bclass\s+\w+\s*\(")  # class Search(Tool)


def read_tools(package: Package) -> Reading:
    """Returns the name, file and parameters of each tool in the plugin's tools/ folder, and in its profiles'."""
    tools = []
    for path in (*package.paths("tools"), *package.paths("agents")):
        match = _TOOL_FILE.fullmatch(path)
        if not match:
            continue
        file = python.parse_or_note(package, path)
        if file is None:  # its name is still known, though its parameters are not
            source = package.binary(path)
            if _SUBCLASS.search(source.data):
                tools.append(Statement(match["name"], SOURCE, source.span()))
            continue
        # A tool is a subclass, as in `class Search(Tool)`. A file with no subclass only holds helpers.
        has_subclass = any(isinstance(node, ast.ClassDef) and node.bases for node in file.tree.body)
        if has_subclass:
            tools.append(Statement(match["name"], SOURCE, file.source.span(), parameters=_parameters(file)))
    return Reading(tools)


def _parameters(file: PythonFile) -> Part[Parameter] | None:
    """Returns the tool's parameters, or None if the file has no `execute` method.

    A parameter is named in the signature of `execute`, or is a key that the file reads, as in `self.args.get("limit")`.
    """
    nodes = list(ast.walk(file.tree))
    execute = next((node for node in nodes if isinstance(node, ast.AsyncFunctionDef) and node.name == "execute"), None)
    if execute is None:
        return None
    arguments = execute.args.args[1:] + execute.args.kwonlyargs  # all but `self`
    spans = {argument.arg: file.span(argument) for argument in arguments}
    defaults = _signature_defaults(execute.args)

    uses = uses_of_arguments(nodes)
    for read in uses.reads:
        spans.setdefault(read.name, file.span(read.key))
        defaults[read.name] += read.defaults

    comparisons = [node for node in nodes if isinstance(node, ast.Compare)]
    parameters = []
    for name, span in spans.items():
        default = _agreed_default(file, defaults[name])
        parameters.append(Parameter(name, [Place(SOURCE, span)], None, _choices(comparisons, name), default))
    gaps = []
    if uses.others:  # as in `helper(**kwargs)`, which may read parameters that are not seen here
        gaps.append(Gap(file.span(uses.others[0]), "the arguments are handed on as a whole"))
    return Part(parameters, gaps)


def _signature_defaults(signature: ast.arguments) -> defaultdict[str, list[ast.expr]]:
    """Returns each parameter's default by name, in a list to which the caller adds the defaults found elsewhere."""
    defaults = defaultdict(list)
    # `ast` lists defaults only for the last positional parameters, so the two lists are paired from the end.
    positional = zip(reversed(signature.args), reversed(signature.defaults), strict=False)
    keyword_only = zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
    for argument, default in (*positional, *keyword_only):
        if default is not None:
            defaults[argument.arg].append(default)
    return defaults


def _agreed_default(file: PythonFile, expressions: list[ast.expr]) -> Any:
    """Returns a parameter's default, given each default that the code writes for it.

    The result is `UNKNOWN` unless they are all the same literal, or a top-level constant with that value.
    """
    values = set()
    for node in expressions:
        is_constant_name = isinstance(node, ast.Name) and node.id.isupper()  # `DEFAULT_LIMIT`, and no local variable
        literal = file.literal(node).value if is_constant_name or isinstance(node, ast.Constant) else UNKNOWN
        values.add(UNKNOWN if isinstance(literal, list | dict) else literal)
    value = values.pop() if len(values) == 1 else UNKNOWN
    if isinstance(value, str) and value.lower() in ("true", "false"):  # a model passes each argument as a string
        return value.lower() == "true"
    return value


def _choices(comparisons: list[ast.Compare], parameter: str) -> list[str]:
    """Returns the strings that the code compares a parameter with: `action == "read"`, `action in ("a", "b")`."""
    compared: list[ast.expr] = []
    for node in comparisons:
        if isinstance(node.left, ast.Name) and node.left.id == parameter:
            other = node.comparators[0]
            compared += other.elts if isinstance(other, ast.Tuple | ast.List | ast.Set) else [other]
    strings = [node.value for node in compared if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    choices = list(dict.fromkeys(text for text in strings if text))  # `action == ""` only tests for a missing value
    is_boolean = "true" in choices or "false" in choices
    if is_boolean or len(choices) == 1:  # A flag, or a test for one special value, is not a list to choose from.
        return []
    return choices
