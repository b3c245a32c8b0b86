"""Reads OpenCode's log, which has the causes that its answers leave out."""

import json
from collections.abc import Mapping

from plugfam.readers.regex import Regex

# level=WARN message="failed to load plugin" ref=err_1a cause="Error: bad options"
_WARNING_OR_ERROR = Regex(r"level=(?:WARN|ERROR) .*")
# One field of such a line: ` ref=err_1a`, or ` cause="Error: bad options"`.
_FIELD = Regex(r' (?P<name>[\w.]+)=(?:(?P<quoted>"(?:[^"\\]|\\.)*")|(?P<bare>\S*))')


def logged_field(log: str, name: str, *, where: Mapping[str, str]) -> str | None:
    """Returns the field `name` of the first warning or error in the log that has the fields in `where`.

    For the line `level=WARN ref=err_1 cause="bad"`, the name "cause" with `where={"ref": "err_1"}` gives "bad".
    """
    for line in _WARNING_OR_ERROR.findall(log):
        fields = _fields(line)
        if all(fields.get(key) == value for key, value in where.items()):
            return fields.get(name)
    return None


def _fields(line: str) -> dict[str, str]:
    fields = {}
    for field in _FIELD.finditer(line):
        if field["quoted"]:
            fields[field["name"]] = json.loads(field["quoted"])
        else:
            fields[field["name"]] = field["bare"]
    return fields
