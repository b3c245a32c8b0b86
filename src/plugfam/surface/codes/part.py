"""Gives a plugin's error codes the form that `package.surface.codes` has."""

from plugfam.surface.codes.table import declared_codes
from plugfam.surface.model import CodeItem, Part, Place
from plugfam.workspace.package import Package


def read_codes(package: Package) -> Part[CodeItem]:
    entries = declared_codes(package)
    items = []
    for code, entry in entries.items():
        items.append(CodeItem(code, [Place("source", entry.span)], entry.next_step or entry.meaning))
    return Part(items)
