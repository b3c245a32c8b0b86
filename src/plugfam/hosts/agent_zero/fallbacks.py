"""Finds the defaults that a plugin's Python repeats: `config.get("port", 80)` and `config.get("port") or 80`."""

import ast
import re
from collections.abc import Iterator

from plugfam.readers.data import Node
from plugfam.readers.python import PythonFile
from plugfam.readers.regex import Regex
from plugfam.surface.options.environment import python_arguments

ConfigPath = tuple[str, ...]  # ("server", "port"); empty for the whole config
Variables = dict[str, ConfigPath | None]  # the part of the config that each holds; None for anything else

_CONFIG_VARIABLE = Regex(r"_*(plugin_)?(cfg|conf|config|settings)", re.IGNORECASE)  # `cfg`, `_PLUGIN_CONFIG`
# `get_plugin_config`, `_load_cfg` or `config`
_CONFIG_LOADER = Regex(r"_*((get|load|read)_(\w+_)?(cfg|config)|(plugin_)?(cfg|config))")


def fallbacks(script: PythonFile, plugin_name: str) -> Iterator[tuple[str, Node]]:
    """Yields each option's dotted path, and the literal that stands in for it."""
    finder = _FallbackFinder(script, plugin_name)
    for path, fallback in finder.in_scope(script.tree, outer_variables={}):
        yield ".".join(path), script.literal(fallback)


class _FallbackFinder:
    """Walks a file, and keeps track of which variables hold a part of the plugin's config."""

    def __init__(self, script: PythonFile, plugin_name: str) -> None:
        self._script = script
        self._plugin_name = plugin_name

    def in_scope(self, scope: ast.AST, outer_variables: Variables) -> Iterator[tuple[ConfigPath, ast.expr]]:
        """Yields the fallbacks in a module or a function."""
        variables = dict(outer_variables)
        stack = _children_last_first(scope)
        while stack:  # in the order written, so that a variable is bound before it is read
            node = stack.pop()
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                yield from self.in_scope(node, variables)
                continue
            self._note_binding(node, variables)
            found = self._as_fallback(node, variables)
            if found:
                yield found
            stack += _children_last_first(node)

    def _as_fallback(self, node: ast.AST, variables: Variables) -> tuple[ConfigPath, ast.expr] | None:
        """Returns the option's path and its fallback: `("port",)` and 80 for `config.get("port", 80)`. Else None."""
        match node:
            case ast.Call(func=ast.Attribute(attr="get"), args=[_, fallback]):  # config.get("port", 80)
                reads: list[ast.expr] = [node]
            case ast.BoolOp(op=ast.Or(), values=values):  # port or config.get("port") or 80
                *reads, fallback = values
            case _:
                return None
        getenv_arguments = python_arguments(fallback)
        if len(getenv_arguments) > 1:  # In `config.get("port") or os.getenv("PORT", 80)`, the fallback is 80.
            fallback = getenv_arguments[1]
        for read in reversed(reads):  # the fallback belongs to the option that is tried last
            path = self._config_path(read, variables)
            if path:  # `()` is the whole config, and no option
                return path, fallback
        return None

    def _note_binding(self, node: ast.AST, variables: Variables) -> None:
        """If the node assigns a variable, records which part of the config that variable now holds.

        After `server = config["server"]`, `variables["server"]` is `("server",)`. None stands for any other value.
        """
        match node:
            case ast.arg(arg=name):  # a parameter hides an outer variable of the same name
                variables.pop(name, None)
            case ast.Assign(value=ast.Dict(keys=[])):  # `config = {}` after a failed load is still the config
                pass
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)) if node.value:
                variables[name] = self._config_path(node.value, variables)
            case ast.For(target=target) | ast.ListComp(generators=[ast.comprehension(target=target), *_]):
                # A loop's variables hold items, so even one that is called `config` is not the config.
                for part in ast.walk(target):
                    if isinstance(part, ast.Name):
                        variables[part.id] = None

    def _config_path(self, node: ast.expr, variables: Variables) -> ConfigPath | None:
        """Returns the keys that lead to the part of the plugin's config which an expression reads.

        `config["server"].get("port")` gives `("server", "port")`, `config` gives `()`, and anything else None.
        """
        match node:
            case ast.Name(id=name) if name in variables:
                return variables[name]
            # config, self.config
            case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="self"), attr=name):
                return () if _CONFIG_VARIABLE.fullmatch(name) else None
            # section.get("key")
            case ast.Call(func=ast.Attribute(value=section, attr="get"), args=[ast.Constant(value=str(key)), *_]):
                return self._path_of_key(section, key, variables)
            # section["key"]
            case ast.Subscript(value=section, slice=ast.Constant(value=str(key))):
                return self._path_of_key(section, key, variables)
            # inner or {}, await inner, inner if … else …
            case ast.BoolOp(values=[inner, ast.Dict()]) | ast.Await(value=inner) | ast.IfExp(body=inner):
                return self._config_path(inner, variables)
            # dict(inner)
            case ast.Call(func=ast.Name(id="dict"), args=[inner]):
                return self._config_path(inner, variables)
            # load_config(), plugins.get_plugin_config("acme")
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=arguments):
                return () if self._loads_own_config(name, arguments) else None
        return None

    def _path_of_key(self, section: ast.expr, key: str, variables: Variables) -> ConfigPath | None:
        path = self._config_path(section, variables)
        return None if path is None else (*path, key)

    def _loads_own_config(self, function_name: str, arguments: list[ast.expr]) -> bool:
        """Whether the call loads a plugin's config, and its first argument names no other plugin."""
        if not _CONFIG_LOADER.fullmatch(function_name):
            return False
        named_plugin = self._script.literal(arguments[0]).text if arguments else ""
        # The name is empty for `load_config()`, and for an argument that is not known without running the code.
        return named_plugin in ("", self._plugin_name)


def _children_last_first(node: ast.AST) -> list[ast.AST]:
    return list(reversed(list(ast.iter_child_nodes(node))))
