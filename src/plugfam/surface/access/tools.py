"""Finds the tools that are known to read or to write. A plugin makes its default permission rules from these."""

from plugfam.model import Record, Span
from plugfam.surface.access import EFFECTS
from plugfam.surface.tools import merged
from plugfam.surface.tools.statements import CAPABILITIES, JELLY, Statement
from plugfam.workspace.package import Package, once


class ClassedTool(Record):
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
        """Returns "allow", "ask" or "deny": what the plugin's rule does with this tool at that value of `access`."""
        effect = "allow" if self.is_read else EFFECTS[access]
        # A tool's entry in the manifest may set an `effect` of its own, which can only make the rule stricter.
        declared = self.statement.entry.mapping.get("effect") if self.statement.entry else None
        if declared in ("ask", "deny") and effect != "deny":
            return str(declared)
        return effect


@once
def classed_tools(package: Package) -> list[ClassedTool]:
    """Returns each tool that the manifest, the source or rpc.json marks as a read or a write."""
    found = []
    for tool in package.surface.tools:
        with_class = [statement for statement in merged.statements_of(package, tool) if statement.class_word]
        if not with_class:
            continue
        most_trusted = with_class[0]
        if most_trusted.origin != CAPABILITIES:  # A library makes the rules for package.json's `capabilities`.
            found.append(ClassedTool(tool.permission, most_trusted))
    return found
