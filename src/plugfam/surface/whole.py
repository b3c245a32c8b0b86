"""`package.surface`: what a plugin offers. Each part is read when it is first asked for."""

from collections.abc import Callable
from functools import cached_property

from plugfam.model import Unreadable
from plugfam.surface.model import CodeItem, FileItem, Gap, IdentityItem, Item, ItemT, OptionItem, Part, ToolItem
from plugfam.workspace.package import Package

PART_NAMES = ("identity", "tools", "methods", "options", "codes", "skills", "commands", "agents", "hooks", "servers")


class Surface:
    """A part never raises: what cannot be read is one of its gaps. Readers are imported only when needed."""

    def __init__(self, package: Package) -> None:
        self._package = package

    @property
    def parts(self) -> dict[str, Part[Item]]:
        return {name: getattr(self, name) for name in PART_NAMES}

    @cached_property
    def identity(self) -> Part[IdentityItem]:
        from plugfam.surface.identity import read_identity

        return self._read(read_identity)

    @cached_property
    def tools(self) -> Part[ToolItem]:
        from plugfam.surface.tools.merged import read_tools

        return self._read(read_tools)

    @cached_property
    def methods(self) -> Part[ToolItem]:
        from plugfam.surface.tools.merged import read_methods

        return self._read(read_methods)

    @cached_property
    def options(self) -> Part[OptionItem]:
        from plugfam.surface.options.part import read_options

        return self._read(read_options)

    @cached_property
    def codes(self) -> Part[CodeItem]:
        from plugfam.surface.codes.part import read_codes

        return self._read(read_codes)

    @cached_property
    def skills(self) -> Part[FileItem]:
        from plugfam.surface.skills import read_skills

        # A host such as Claude Code has its own rules for where skills lie and which of them it loads.
        if any(host.part_rules(self._package) for host in self._package.hosts):
            return self._loaded("skills")
        return self._read(read_skills)

    @cached_property
    def commands(self) -> Part[FileItem]:
        return self._loaded("commands")

    @cached_property
    def agents(self) -> Part[FileItem]:
        return self._loaded("agents")

    @cached_property
    def hooks(self) -> Part[FileItem]:
        return self._loaded("hooks")

    @cached_property
    def servers(self) -> Part[FileItem]:
        return self._loaded("servers")

    def _loaded(self, kind: str) -> Part[FileItem]:
        from plugfam.surface.parts.read import read_part

        return self._read(lambda package: read_part(package, kind))

    def _read(self, reader: Callable[[Package], Part[ItemT]]) -> Part[ItemT]:
        try:
            return reader(self._package)
        except Unreadable as error:
            return Part(gaps=[Gap(error.span, error.message)])
