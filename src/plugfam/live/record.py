"""Works out the rpc.json files, each a list of a plugin's RPC methods, that `plugfam live --record` will write."""

import json
from collections.abc import Iterator
from typing import Any

from plugfam.check import fix
from plugfam.live.run import Visits
from plugfam.model import Unreadable
from plugfam.surface.scripting import RECORD
from plugfam.workspace.discovery import Family
from plugfam.workspace.files import join
from plugfam.workspace.package import Package


def changes(family: Family, visits: Visits) -> Iterator[fix.Change]:
    """Yields a change for each outdated rpc.json. The methods come from the newest host that listed them."""
    for package in family.packages:
        described = [visit for visit in visits.get(package.path, ()) if visit.methods is not None]
        if not described:
            continue
        newest = described[-1]  # The hosts ran oldest first.
        if not _is_recorded(package, newest.rpc_json):
            yield _change(package, newest.rpc_json)


def _is_recorded(package: Package, record: dict[str, Any]) -> bool:
    try:
        return package.has(RECORD) and package.data(RECORD).value == record
    except Unreadable:
        return False


def _change(package: Package, record: dict[str, Any]) -> fix.Change:
    """Returns the change that writes rpc.json. An existing file keeps its line endings."""
    text = json.dumps(record, indent=2, ensure_ascii=False) + "\n"
    before = None
    if package.has(RECORD):
        existing = package.binary(RECORD)
        before = existing.raw
        text = text.replace("\n", existing.newline)
    after = text.encode(errors="replace")  # A plugin's JSON may hold half a surrogate pair, which UTF-8 cannot.
    return fix.Change(join(package.path, RECORD), before, after)


def notes_on_unrecorded(family: Family, visits: Visits) -> Iterator[str]:
    """Yields a note with the reason for each plugin that could have had an rpc.json, but gets none."""
    for package in family.packages:
        package_visits = visits.get(package.path, ())
        has_listed_methods = any(visit.methods is not None for visit in package_visits)
        if has_listed_methods or not package.host.serves_rpcs:
            continue
        asked_ids = [visit.tools_rpc_id for visit in package_visits if "describe" in visit.rpc_failures]
        if asked_ids:  # The last is from the newest version of the host.
            why = f"no RPC `{asked_ids[-1]}` answers `describe`"
        else:
            why = "it was not active in a host that serves RPCs"
        yield f"{package.name} has nothing to record: {why}."
