"""Reads the constants and types that list error codes, such as `const CODES = ["TIMEOUT", "OFFLINE"]`."""

import errno

from plugfam.model import Record, Span
from plugfam.readers.constants import Constant
from plugfam.readers.data import UNKNOWN, UNKNOWN_KEYS, Node
from plugfam.readers.regex import Regex
from plugfam.workspace.package import Package, once

CODE = Regex(r"[A-Z](?>(?:_?[A-Z0-9])+)")  # `RATE_LIMITED` or `E2`

# `PLUGIN_CODES`, `ErrorCode` or `WARNINGS`
_NAME_ENDINGS = (
    "CODES",
    "Code",
    "Codes",
    "ERRORS",
    "Errors",
    "FAILURES",
    "NEXT_STEPS",
    "WARNINGS",
    "REASONS",
    "Reason",
)
_PROTOCOL_WORDS = {"ENOTFOUND", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}
_NODE_PREFIXES = ("EAI_", "ERR_", "UND_ERR_")  # of the errors of Node's resolver, core and fetch
# In `TIMEOUT: ["It took too long.", "Try again."]`
_MEANING_INDEX = 0
_NEXT_STEP_INDEX = 1


class CodeEntry(Record):
    """One code of a list, and what the list says about it."""

    code: str
    span: Span
    details: Node | None = None  # a text, a pair of texts or an object; None in a plain list
    alias: str = ""  # the `Timeout` of `enum { Timeout = "TIMEOUT" }`

    @property
    def next_step(self) -> str | None:
        """What the user should do. None where the list has no text for that."""
        details = self.details
        if details is None:
            return None
        if isinstance(details.value, str):
            step = details
        elif isinstance(details.value, list):
            step = details[_NEXT_STEP_INDEX]
        else:
            step = details["next"] or details["nextStep"] or details["next_step"] or details["fix"]
        return step.value if isinstance(step.value, str) else None

    @property
    def meaning(self) -> str:
        """What has happened. Empty where the list does not say."""
        details = self.details
        if details is None:
            return ""
        meaning = details["meaning"] or details["when"] or details["message"] or details[_MEANING_INDEX]
        return meaning.text

    @property
    def is_rpc_only(self) -> bool:
        """Whether only scripts get this code, and the model never does."""
        return self.detail("surface") == "rpc"

    def detail(self, key: str) -> str:
        """The text that the list has for this code under `key`, if any."""
        return "" if self.details is None else self.details[key].text


class CodeList(Record):
    """A constant or a type whose members are all codes."""

    constant: Constant
    written: list[CodeEntry]  # in order, with any repeats
    entries: dict[str, CodeEntry]  # by code
    unknown: Span | None  # a part that only running the code would tell

    def overlap(self, other: "CodeList") -> int:
        """How many codes the two lists share."""
        return len(self.entries.keys() & other.entries.keys())


@once
def code_lists(package: Package) -> list[CodeList]:
    """Every constant or type that is named like a list of codes, and is one."""
    found = []
    for constant in package.program.constants_ending_in(_NAME_ENDINGS):
        code_list = as_code_list(constant)
        if code_list:
            found.append(code_list)
    return found


def as_code_list(constant: Constant) -> CodeList | None:
    """Reads a constant as a list of codes. Returns None where it has no codes, or a member that is no code."""
    written = []
    unknown = None
    for key, span in constant.members:
        member = constant.node[key]
        code = _code_of(key, member)
        if code in (UNKNOWN, UNKNOWN_KEYS):
            unknown = span  # such as `...moreCodes()`
        elif isinstance(code, str) and CODE.fullmatch(code):
            # In `enum { Timeout = "TIMEOUT" }`, the key is another name for the code.
            alias = key if isinstance(key, str) and key != code else ""
            # In `{ TIMEOUT: "Try again." }`, the value says more about the code.
            details = None if member.value == code else member
            written.append(CodeEntry(code, span, details, alias))
        else:
            return None
    if not written:
        return None
    entries = {entry.code: entry for entry in written}
    return CodeList(constant, written, entries, unknown)


def is_system_code(code: str) -> bool:
    """Whether it belongs to the operating system, Node or HTTP, as `ENOENT` and `POST` do."""
    return code in vars(errno) or code in _PROTOCOL_WORDS or code.startswith(_NODE_PREFIXES)


def _code_of(key: str | int, member: Node) -> object:
    """Returns the code that one member of a constant declares. The caller checks that it really is a code."""
    if isinstance(key, int):  # ["TIMEOUT"] or [{ code: "TIMEOUT" }]
        return (member["code"] or member).value
    if CODE.fullmatch(member.text) and not CODE.fullmatch(key):  # enum { Timeout = "TIMEOUT" }
        return member.text
    return key  # { TIMEOUT: "Try again." }
