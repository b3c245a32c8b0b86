"""Makes the output of `plugfam show`: the tools, options, skills and so on that a plugin offers."""

import json
from typing import Any

from plugfam.model import Span
from plugfam.readers.data import UNKNOWN
from plugfam.report.terminal import paint, printable
from plugfam.surface.model import Item, Part
from plugfam.workspace.package import Package

_FIELDS_NOT_SHOWN_AS_DETAILS = ("name", "places", "permission", "spellings", "file")


def as_json(package: Package) -> str:
    parts = {name: _part_as_data(part) for name, part in package.surface.parts.items()}
    shown = {"version": 1, "name": package.name, "path": package.path, "kind": package.kind, "parts": parts}
    return json.dumps(shown, default=_as_plain)


def as_text(package: Package) -> str:
    """Returns a section for each kind of thing that the plugin offers, such as its tools or its options."""
    kinds = ", ".join(host.kind for host in package.hosts) or package.kind
    lines = [paint(printable(f"{package.name} ({kinds})"), "bold")]
    empty_parts = []
    for name, part in package.surface.parts.items():
        if not part and part.is_complete:  # a part that could not be read gets a section that says so
            empty_parts.append(name)
            continue
        lines += ["", paint(f"{name.capitalize()} ({len(part)})", "bold")]
        for item in part:
            lines += [f"  {line}" for line in _item_as_text(item)]
        lines += [f"  {line}" for line in _gaps_as_text(part)]
    if empty_parts:
        lines += ["", f"None found: {', '.join(empty_parts)}"]
    return "\n".join(lines)


def _part_as_data(part: Part[Item]) -> dict[str, Any]:
    unread = [{"why": gap.why, **_location(gap.span)} for gap in part.gaps]
    return {"complete": part.is_complete, "items": [_item_as_data(item) for item in part], "unread": unread}


def _item_as_data(item: Item) -> dict[str, Any]:
    """Returns the item's fields for JSON, less those whose value is unknown."""
    fields = {key: value for key, value in item.as_dict().items() if value is not UNKNOWN}
    fields["places"] = [{"origin": place.origin, **_location(place.span)} for place in item.places]
    return fields


def _as_plain(value: object) -> object:
    """Converts a value that JSON has no type for: a part inside an item, an unknown value, or a date."""
    if isinstance(value, Part):
        return _part_as_data(value)
    return None if value is UNKNOWN else str(value)


def _location(span: Span) -> dict[str, Any]:
    return {"path": span.source.path, "line": span.line or 1}


def _item_as_text(item: Item) -> list[str]:
    """Returns the lines for one tool, option or the like: its name and details, then the places that state it."""
    fields = item.as_dict()
    details = [_detail(key, value) for key, value in fields.items()]
    title = "  ".join([item.name, *filter(None, details)])
    places = ", ".join(f"{place.span.where} ({place.origin})" for place in item.places)
    lines = [printable(title), f"  {paint(printable(places), 'dim')}"]
    for value in fields.values():
        if isinstance(value, Part):  # a tool's parameters, some of which may not have been read
            lines += [f"  {gap}" for gap in _gaps_as_text(value)]
    return lines


def _detail(key: str, value: Any) -> str:
    """Returns one field of an item as text, such as `default 30` or `read | write`, or "" to leave it out."""
    if isinstance(value, Part):  # a tool's parameters
        return f"({', '.join(_parameter_label(parameter) for parameter in value)})"
    if key in _FIELDS_NOT_SHOWN_AS_DETAILS or value is UNKNOWN:  # UNKNOWN: only running the plugin would tell
        return ""
    if key == "default":  # as JSON, so that a default of "", 0 or false shows too
        return f"default {json.dumps(value, default=_as_plain)}"
    if isinstance(value, list | tuple):
        return " | ".join(map(str, value))
    return str(value or "")


def _parameter_label(parameter: Item) -> str:
    is_optional = parameter.as_dict().get("is_required") is False
    return f"{parameter.name}?" if is_optional else parameter.name


def _gaps_as_text(part: Part[Item]) -> list[str]:
    return [printable(f"Not read: {gap.why}, at {gap.span.where}") for gap in part.gaps]
