"""Finds where a tool's code reads its arguments, which Agent Zero hands it in `self.args` and in `kwargs`."""

import ast
from typing import TypeGuard

from plugfam.model import Record


class Read(Record):
    """A read of one argument by its name, such as `self.args.get("limit", 10)`."""

    name: str
    key: ast.expr
    defaults: list[ast.expr]


class Uses(Record):
    reads: list[Read]
    others: list[ast.expr]  # such as the `kwargs` of `helper(**kwargs)`, which may read any argument


class _Getter(Record):
    """A function that fetches one argument: `def arg(name, default=None): return kwargs.get(name, default)`."""

    parameters: list[str]
    dicts: list[ast.expr]  # each `kwargs` or `self.args` that it looks into


def uses_of_arguments(nodes: list[ast.AST]) -> Uses:
    """Returns each read of an argument by a literal key, and every other use of the arguments. `nodes` is a file."""
    getters = _getters(nodes)
    explained = set()
    for getter in getters.values():
        explained.update(getter.dicts)
    after_or = _values_after_or(nodes)

    uses = Uses(reads=[], others=[])
    for node in nodes:
        mapping, key = _key_read(node)
        getter_name = ast.unparse(node.func).removeprefix("self.") if getters and isinstance(node, ast.Call) else ""
        if mapping and _is_arguments_dict(mapping) and _is_string(key):
            explained.add(mapping)
            stated = node.args[1:] if isinstance(node, ast.Call) else []
            uses.reads.append(Read(str(key.value), key, stated + after_or.get(node, [])))
        elif isinstance(node, ast.Call) and getter_name in getters:
            _add_call_of_getter(node, getters[getter_name], after_or.get(node, []), uses)
    uses.others.extend(node for node in nodes if _is_arguments_dict(node) and node not in explained)
    return uses


def _add_call_of_getter(call: ast.Call, getter: _Getter, after_or: list[ast.expr], uses: Uses) -> None:
    given = dict(zip(getter.parameters, call.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    key = given.get(getter.parameters[0])
    if not _is_string(key):
        uses.others.append(call)
        return
    stated = [value for name, value in given.items() if name in ("default", "fallback")]  # and not, say, a minimum
    uses.reads.append(Read(str(key.value), key, stated + after_or))


def _getters(nodes: list[ast.AST]) -> dict[str, _Getter]:
    """Returns, by name, each function that looks its first parameter up in the arguments."""
    found: dict[str, _Getter] = {}
    for function in nodes:
        if not isinstance(function, ast.FunctionDef):
            continue
        parameters = [argument.arg for argument in function.args.args if argument.arg != "self"]
        for node in ast.walk(function):
            mapping, key = _key_read(node)
            if mapping and _is_arguments_dict(mapping) and isinstance(key, ast.Name) and key.id in parameters[:1]:
                found.setdefault(function.name, _Getter(parameters, [])).dicts.append(mapping)
    return found


def _values_after_or(nodes: list[ast.AST]) -> dict[ast.AST, list[ast.expr]]:
    """Returns the 10 of each `x or 10`, by the node of `x`."""
    found: dict[ast.AST, list[ast.expr]] = {}
    for node in nodes:
        if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or) and len(node.values) == 2:
            found[node.values[0]] = node.values[1:]
    return found


def _is_arguments_dict(node: ast.AST) -> TypeGuard[ast.expr]:
    return isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node) in ("self.args", "kwargs")


def _is_string(node: ast.expr | None) -> TypeGuard[ast.Constant]:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _key_read(node: ast.AST) -> tuple[ast.expr | None, ast.expr | None]:
    """Returns the dict and the key of `a[b]`, `a.get(b)` or any other `a.method(b)`. Any other node gives Nones."""
    if isinstance(node, ast.Subscript):
        return node.value, node.slice
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
        return node.func.value, node.args[0]
    return None, None
