"""Reads how the manifest declares a plugin's `access` option: "all", "ask-changes" or "read-only"."""

from plugfam.readers.data import Node
from plugfam.surface import jelly
from plugfam.workspace.package import Package, once

EFFECTS = {"all": "allow", "ask-changes": "ask", "read-only": "deny"}  # what each value does to a change


@once
def setting(package: Package, key: str = "access") -> Node:
    """Returns the manifest's Jelly setting that has this key, or a false node if there is none."""
    settings = jelly.settings(package)
    for entry in settings:
        if entry["key"].value == key:
            return entry
    return settings[key]  # A list has no such key, so this is a false node.


def default(package: Package) -> str:
    """Returns the value that `access` has if the user sets none."""
    declared = setting(package)["default"].text
    if declared in EFFECTS:
        return declared
    if setting(package, "readOnly")["default"].value is True:  # the option that came before `access`
        return "read-only"
    return "all"
