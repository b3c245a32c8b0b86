"""Makes the output of `plugfam list`: a row for each package."""

import json
from contextlib import suppress

from plugfam.hosts.specs import HostSpec, to_try
from plugfam.model import Record, Unreadable
from plugfam.report.terminal import paint, printable, width
from plugfam.workspace.discovery import Family
from plugfam.workspace.package import Package

_COLUMN_GAP = 2


class _ListedPackage(Record):
    """One row of `plugfam list`. Its fields are the keys of the JSON, so renaming one changes the format."""

    name: str
    path: str
    kind: str
    version: str | None
    hosts: list[str]  # the host versions that it was tested on; with its name, for a host other than its `kind`


def as_json(family: Family) -> str:
    """Returns the packages as JSON. Its `live` key is a CI matrix of each package and host that `live` would try."""
    packages = []
    live = []
    for package in family.packages:
        with suppress(Unreadable):  # `check` reports it
            live += [{"package": package.name, "path": package.path, "host": str(spec)} for spec in to_try(package)]
        packages.append(_row_for(package))
    return json.dumps({"version": 1, "packages": [package.as_dict() for package in packages], "live": live})


def as_text(family: Family) -> str:
    if not family.packages:  # only --changed can leave none
        return "No package has changed."
    rows = [["Name", "Version", "Kind", "Path", "Tested hosts"]]
    for package in family.packages:
        kinds = [host.kind for host in package.hosts] or [package.kind]  # `other` has no host
        row = _row_for(package)
        cells = [row.name, row.version or "", ", ".join(kinds), row.path, ", ".join(row.hosts)]
        rows.append([printable(cell) for cell in cells])
    header, *lines = _align(rows)
    return "\n".join([paint(header, "bold"), *lines])


def _align(rows: list[list[str]]) -> list[str]:
    """A line for each row, with the columns padded to their width on a terminal."""
    columns = zip(*rows, strict=True)
    column_widths = [max(map(width, column)) + _COLUMN_GAP for column in columns]
    lines = []
    for row in rows:
        line = ""
        for cell, column_width in zip(row, column_widths, strict=True):
            line += cell + " " * (column_width - width(cell))
        lines.append(line.rstrip())
    return lines


def _row_for(package: Package) -> _ListedPackage:
    """Returns the package's row. What cannot be read stays empty."""
    version = None
    tested: list[str] = []
    with suppress(Unreadable):  # `check` reports it
        version = package.manifest["version"].text or None
        # The first host's versions are shown bare, as `2.2.4`. Any other host's have its name: `codex@0.9.0`.
        tested += package.host.tested_versions(package)
        for host in package.hosts[1:]:
            tested += [str(HostSpec(host.kind, host_version)) for host_version in host.tested_versions(package)]
    package.forget()  # frees its parsed files
    return _ListedPackage(package.name, package.path, package.kind, version, tested)
