"""Reads which host versions a plugin supports (its range) and was tested with, from its source and its manifest."""

from plugfam import versions
from plugfam.model import Record, Span, Unreadable
from plugfam.readers.constants import Constant
from plugfam.readers.data import Node
from plugfam.readers.regex import Regex
from plugfam.workspace.package import Package, once

_RANGE_NAME = "(TESTED_|SUPPORTED_)?HOST_RANGE|SUPPORTED_HOSTS?"  # `HOST_RANGE` or `SUPPORTED_HOSTS`
_BOUNDS = Regex(r"\s*>=\s*(?P<floor>\d+\.\d+\.\d+)\s+<\s*(?P<ceiling>\d+\.\d+\.\d+)\s*")  # ">=2.2.0 <2.3.0"
_LOWEST = Regex(r"\s*(?:>=|[~^])?\s*v?(?P<version>\d+\.\d+(?:\.\d+)?)")  # ">=1.4.3 <2", "^1.4" or "1.4.3"


class Floor(Record):
    """The oldest host of one generation that a plugin with no host range asks for."""

    name: str
    version: str
    node: Node
    is_of_sdk: bool = False  # a peer range, which says less about the host


class HostDeclaration(Record):
    """A tested list or a range, in source or in the manifest."""

    name: str
    node: Node
    constant: Constant | None = None  # None in the manifest

    @property
    def span(self) -> Span:
        """Where its name stands."""
        return self.constant.name_span if self.constant else self.node.key_span


class Bounds(Record):
    """The part of a range that is about one generation of the host."""

    floor: str  # the first version inside
    ceiling: str  # the first version outside


@once
def tested_lists(package: Package) -> list[HostDeclaration]:
    """Returns each list of tested host versions, the source's before the manifest's. All must equal the first."""
    found = _in_source(package, setting_key="tested", name_pattern="TESTED_HOSTS")
    in_manifest = package.manifest["capabilities"]["plugin"]["host"]["tested"]
    if in_manifest:
        found.append(HostDeclaration(in_manifest.name, in_manifest))
    for declaration in found:
        value = declaration.node.value
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            message = f"`{declaration.name}` is no list of versions that can be read without running it"
            hint = "Write it as a list of strings, or point the `hosts.tested` setting at one."
            raise Unreadable(declaration.span, message, hint)
    return found


@once
def ranges(package: Package) -> list[HostDeclaration]:
    """Returns each range of supported host versions, the source's before the manifest's. All must equal the first."""
    constants = _in_source(package, setting_key="range", name_pattern=_RANGE_NAME)
    # `SUPPORTED_HOSTS` may be an array, and no range.
    found = [constant for constant in constants if constant.node.text]
    manifest = package.manifest
    in_manifest = manifest["capabilities"]["plugin"]["host"]["opencode"] or manifest["opencode"]["host"]
    if in_manifest:
        found.append(HostDeclaration(in_manifest.name, in_manifest))
    return found


@once
def floors(package: Package) -> list[Floor]:
    """Returns the oldest versions of its host that the plugin asks for."""
    return package.host.oldest_versions(package)


def floors_in(name: str, version_range: Node) -> list[Floor]:
    """Returns the lowest version of each `||` part of an npm range: 1.4.0 and 2.1.0 for `^1.4 || >=2.1.0`.

    Each is labelled with `name`, which says in a message where the range stands.
    """
    found = []
    for part in version_range.text.split("||"):
        lowest = _LOWEST.match(part)
        if lowest:
            version = lowest["version"]
            found.append(Floor(name, version if version.count(".") == 2 else f"{version}.0", version_range))
    return found


def tested(package: Package) -> list[str]:
    """The tested hosts, as written."""
    lists = tested_lists(package)
    return list(lists[0].node.value) if lists else []


def declared_range(package: Package) -> str:
    """The host range, as written. Empty where there is none."""
    declarations = ranges(package)
    return declarations[0].node.text if declarations else ""


def bounds(host_range: str) -> list[Bounds]:
    """Returns the floor and ceiling of each part of `>=A <B || >=C <D`, or nothing for a range of any other form."""
    found = []
    for part in host_range.split("||"):
        match = _BOUNDS.fullmatch(part)
        if not match:
            return []
        found.append(Bounds(match["floor"], match["ceiling"]))
    return found


def is_within(version: str, host_range: str) -> bool:
    """Whether the version is inside the range. Prereleases and dev builds are outside every range."""
    if not versions.is_release(version):
        return False
    for limits in bounds(host_range):
        if versions.numbers(limits.floor) <= versions.numbers(version) < versions.numbers(limits.ceiling):
            return True
    return False


def is_series_supported(package: Package, series: str) -> bool:
    """Whether the plugin's range includes at least one release of a series, such as `2` or `2.1`."""
    series_numbers = versions.numbers(series)
    first_release = versions.numbers(f"{series}.0.0")
    for limits in bounds(declared_range(package)):
        series_of_floor = versions.numbers(limits.floor)[: len(series_numbers)]
        if series_of_floor <= series_numbers and first_release < versions.numbers(limits.ceiling):
            return True
    return False


def _in_source(package: Package, setting_key: str, name_pattern: str) -> list[HostDeclaration]:
    """The constant that the setting points at, or else all those with a matching name."""
    setting = package.setting("hosts", setting_key)
    constants = [package.program.named(setting)] if setting else package.program.constants(name_pattern)
    return [HostDeclaration(constant.name, constant.node, constant) for constant in constants]
