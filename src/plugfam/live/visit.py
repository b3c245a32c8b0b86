"""The record of a visit: what one host showed of one plugin."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from plugfam.model import Record
from plugfam.surface.access.permissions import PermissionRule
from plugfam.workspace.package import Package

Stop = Literal[
    "outside-range", "not-built", "no-host", "refused", "not-discovered", "not-activated", "host-lost", "unproved"
]
PartKind = Literal["tool", "skill", "command", "agent", "hook", "server"]
NamesByKind = dict[PartKind, list[str]]  # {"skill": ["greet"], "hook": ["SessionStart"]}: a hook is named by its event


class Failure(Record):
    """A hook that failed, or a server that did not connect."""

    kind: PartKind
    name: str
    output: str
    needs: str = ""  # what it lacked here, such as "the network"; empty where it is broken
    command: str = ""


class Trial(Record):
    """A call that the plugin should have refused."""

    method: str
    case: str  # such as "an unknown key", or "deny"
    outcome: Literal["refused", "accepted", "prompted", "unclear"]
    answer: str = ""  # the error, where that is not the refusal that was due


class RpcFailure(Record):
    type: str  # the host's types start with `rpc.`
    message: str

    @property
    def is_no_such_method(self) -> bool:
        return self.type in ("rpc.unavailable", "rpc.method_not_found")

    @property
    def is_refusal_by_plugin(self) -> bool:
        """Whether the plugin refused on purpose, with an error type of its own."""
        return not self.type.startswith("rpc.")


@dataclass
class Visit:
    """What one version of a host showed of one plugin. What a host cannot show stays None or empty."""

    host: str  # its title: "OpenCode"
    version: str
    stop_reason: Stop | None = None  # why the visit ended early; None where it ran to its end
    cause: str = ""
    is_fetch_failed: bool = False  # npm could not get what the plugin depends on, perhaps for want of a network
    id: str = ""  # under which the RPCs were asked for
    loaded_names: NamesByKind = field(default_factory=dict)  # without the kinds that the host cannot list
    complaints: list[str] = field(default_factory=list)  # the host's, about files that it could not load
    failures: list[Failure] = field(default_factory=list)
    is_turn_blocked: bool = False  # by a hook, so that the scripted shell call never ran
    added_rules: dict[str, list[PermissionRule]] = field(default_factory=dict)  # by `access` value
    status: Any = None
    methods: dict[str, dict[str, Any]] | None = None  # `describe`'s entries, by name
    rpc_failures: dict[str, RpcFailure] = field(default_factory=dict)  # of `status` and `describe`
    envelope_trials: list[Trial] = field(default_factory=list)
    permission_trials: list[Trial] = field(default_factory=list)

    @property
    def tools_rpc_id(self) -> str:
        """The id under which scripts call the plugin's tools, such as `acme.tools`."""
        return f"{self.id}.tools"

    @property
    def rpc_json(self) -> dict[str, Any]:
        """The content of rpc.json: each method that the plugin's `describe` call lists, with its class and input."""
        entries = []
        for name, method in sorted((self.methods or {}).items()):
            entry = {"name": name}
            if "class" in method:
                entry["class"] = method["class"]
            # An MCP method's schema is its server's, so with no connection there is none to record.
            is_offline = method.get("kind") == "mcp" and method.get("available") is False
            if "input" in method and not is_offline:
                entry["input"] = method["input"]
            entries.append(entry)
        return {"version": 1, "id": self.tools_rpc_id, "methods": entries}


class VisitedPackage(Package):
    """A copy of a package, with its visits. This is what the `live` contract's rules are given."""

    def __init__(self, package: Package, visits: Sequence[Visit]) -> None:
        vars(self).update(package.__getstate__())  # Copies the fields, but not the cached results.
        self.visits = tuple(visits)


def visits_of(package: Package) -> Sequence[Visit]:
    """Returns the package's visits, or an empty sequence if this run took it to no host."""
    return package.visits if isinstance(package, VisitedPackage) else ()
