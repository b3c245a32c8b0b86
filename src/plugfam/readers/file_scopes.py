"""Remembers where the names of one TypeScript file are declared and used.

The answers depend on that file alone. So they also serve each earlier version of a package in which it is the same.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from plugfam.readers import scopes
from plugfam.readers.scopes import Declaration
from plugfam.readers.syntax import text_of
from plugfam.readers.typescript import Module

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

_CALLED = rb"\s*[(<]"  # after a name: `(`, or the `<` of `name<T>(…)`


class FileScopes:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._declared_by_scope: dict[int, dict[str, Declaration]] = {}
        self._declaration_by_use: dict[int, Declaration | None] = {}
        self._callees_by_name: dict[str, list[Syntax]] = {}

    def declared_in(self, scope: Syntax) -> dict[str, Declaration]:
        if scope.id not in self._declared_by_scope:
            self._declared_by_scope[scope.id] = scopes.declared_in(scope)
        return self._declared_by_scope[scope.id]

    def declaration_of(self, use: Syntax) -> Declaration | None:
        """Returns the declaration in the nearest scope around the name that has one. None for an imported name."""
        if use.id not in self._declaration_by_use:
            name = text_of(use)
            declarations = (self.declared_in(scope).get(name) for scope in scopes.ancestors(use))
            self._declaration_by_use[use.id] = next(filter(None, declarations), None)
        return self._declaration_by_use[use.id]

    def callees(self, name: str) -> list[Syntax]:
        """Returns the `name` of each `name(…)` in the file."""
        if name not in self._callees_by_name:
            self._callees_by_name[name] = self._find_callees(name)
        return self._callees_by_name[name]

    def _find_callees(self, name: str) -> list[Syntax]:
        if not self._module.source.has(name.encode()):  # so that most files need no parse
            return []
        uses = scopes.uses(self._module, name, self._module.root, _CALLED)
        return [use for use in uses if use.parent and use.parent.type == "call_expression"]
