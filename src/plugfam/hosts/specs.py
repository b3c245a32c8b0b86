"""How one version of one host is written: `claude-code@2.1.358`. A bare version is OpenCode's."""

from plugfam.model import Record
from plugfam.workspace.package import Package

_KIND_OF_A_BARE_VERSION = "opencode"


class HostSpec(Record):
    kind: str
    version: str

    def __str__(self) -> str:
        if self.kind == _KIND_OF_A_BARE_VERSION:
            return self.version
        return f"{self.kind}@{self.version}"


def parse(text: str) -> HostSpec:
    kind, _, version = text.rpartition("@")
    return HostSpec(kind or _KIND_OF_A_BARE_VERSION, version)


def to_try(package: Package) -> list[HostSpec]:
    """Returns the host versions to run the package in: those that the package lists as tested.

    For a host with no such list, it gives plugfam's default version.
    """
    specs = []
    for host in package.hosts:
        runner = host.runner()
        if runner is None or not runner.can_load(package):  # plugfam cannot run this host, or there is nothing to load
            continue
        versions = host.tested_versions(package)
        if not versions:
            versions = [runner.default_version(package)]
        specs += [HostSpec(host.kind, version) for version in versions]
    return list(dict.fromkeys(specs))  # each once, in order
