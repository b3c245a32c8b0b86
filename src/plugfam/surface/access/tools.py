"""The tools that a plugin's permission rules are made for: those of the surface that have a class."""

from typing import NamedTuple

from plugfam.model import Span
from plugfam.surface.access import EFFECTS
from plugfam.surface.tools import merged
from plugfam.surface.tools.statements import CAPABILITIES, JELLY, Statement
from plugfam.workspace.package import Package, once


class ClassedTool(NamedTuple):
    action: str  # what a permission rule calls it. Without a manifest, that may lack the namespace
    statement: Statement  # the most trusted one that gives it a class

    @property
    def is_read(self) -> bool:
        return self.statement.is_read

    @property
    def is_declared(self) -> bool:
        return self.statement.origin == JELLY

    @property
    def span(self) -> Span:
        """Where it gets its class."""
        entry = self.statement.entry
        return entry.span if entry else self.statement.class_span

    def effect_at(self, access: str) -> str:
        """Returns what that value of `access` does to the tool. One that is declared stricter stays so."""
        effect = "allow" if self.is_read else EFFECTS[access]
        declared = self.statement.entry.mapping.get("effect") if self.statement.entry else None
        if declared in ("ask", "deny") and effect != "deny":
            return str(declared)
        return effect


@once
def classed_tools(package: Package) -> list[ClassedTool]:
    """Returns each tool that has a class, less those of `capabilities`, whose rules a library makes."""
    found = []
    for tool in package.surface.tools:
        classed = [statement for statement in merged.statements_of(package, tool) if statement.class_word]
        if classed and classed[0].origin != CAPABILITIES:
            found.append(ClassedTool(tool.permission, classed[0]))
    return found
