"""Finds the skills, commands and agents that Git shows a plugin had in its latest commits."""

import re

from plugfam.model import Record
from plugfam.rules import evidence
from plugfam.surface.parts import files
from plugfam.surface.parts.loaders import loaders
from plugfam.workspace.package import Package, once


class RemovedPart(Record):
    kind: str  # "skill", "command" or "agent"
    path: str

    @property
    def hint(self) -> str:
        return f"It was {self.path}. Name the one that took its place, or drop this."


@once
def removed_parts(package: Package) -> dict[str, RemovedPart]:
    """Returns, by name, the parts whose file is gone. Another file may give a part of that name today."""
    removed = {}
    for loader in loaders(package):
        for kind, rules in files.kinds_of(loader).items():
            for folder in dict.fromkeys([rules.folder, *files.find(package, loader, kind).folders]):
                for path in evidence.former_files(package, folder):
                    file = files.PartFile(path, path.removeprefix(f"{folder}/"))
                    if re.fullmatch(rules.pattern, file.inner_path):
                        name = files.name_of(package, rules, file, fields={})
                        removed[name] = RemovedPart(kind.removesuffix("s"), path)
    return removed
