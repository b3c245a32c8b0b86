"""Error codes: the table in source, the places that raise them, and the tables in the docs."""

from __future__ import annotations

import errno
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from plugfam.model import Fact, Span, Unreadable
from plugfam.package import Package, once
from plugfam.readers.constants import UNKNOWN, UNKNOWN_KEYS, Constant
from plugfam.readers.data import Node
from plugfam.readers.markdown import Markdown, Row, Table
from plugfam.readers.syntax import parts, text_of
from plugfam.readers.typescript import Module

CODE = re.compile(r"[A-Z](?:_?[A-Z0-9])++")
ADVICE_HEADER = r".*(next|what to do|fix|do this|remedy|action|solution|resolution).*"
MEANING_HEADER = r"when|meaning|what happened|what it means|description|cause"

_LIST_NAME = r"\w*(CODES|Codes?|ERRORS|Errors|FAILURES|NEXT_STEPS|WARNINGS|REASONS|Reason)"
_SIDE_NAME = re.compile(r"(?i)warn|reason|rpc|exit|status|http")
_PLAIN_NAME = re.compile(r"(PLUGIN_|ERROR_)?CODES|ERRORS|FAILURES|ErrorCode")
_LITERAL = re.compile(rb'"([A-Z][A-Z0-9_]++)(?:"|: )')
_ONE_QUOTE = bytes.maketrans(b"'`", b'""')  # a scan for one character is much faster than a scan for any of three
_RAISER = re.compile(r"(?!(is|has|on)[A-Z])\w+(Error|Failure)|fail|failure|error|errorText|codeText")
_CODE_KEY = re.compile(rb"code[\"']?\s*(?::[\w\s]+=|[:=])$")
_RAISER_ENDINGS = (b"rror", b"ail", b"ailure", b"Text", b"super", b">")
_OPENING_CODES = re.compile(rf"(?:`{CODE.pattern}(?::[^`]*)?`(?:[\s,;/]|or\b|and\b)*)+")
_CODE_OR_JOINT = re.compile(rf"`?{CODE.pattern}`?|[\s,;/]|or|and")
_CAPITALS = re.compile(rb"[A-Z][A-Z0-9_]")
_CODE_HEADER = r"((error|failure|refusal) )?codes?|status or error|errors?"


class Entry(NamedTuple):
    code: str
    span: Span
    row: Node  # what the table holds for it; false in a plain list

    @property
    def next_step(self) -> Node:
        """False where the table has no place for one."""
        if isinstance(self.row.value, str):
            return self.row
        if isinstance(self.row.value, list):
            return self.row[1]
        return self.row["next"] or self.row["nextStep"] or self.row["next_step"] or self.row["fix"]

    @property
    def meaning(self) -> str:
        return (self.row["meaning"] or self.row["when"] or self.row["message"] or self.row[0]).text

    @property
    def is_rpc_only(self) -> bool:
        return self.row["surface"].text == "rpc"


class CodeList(NamedTuple):
    constant: Constant
    written: list[Entry]  # repeats too
    entries: dict[str, Entry]
    unknown: Span | None  # a part of it that cannot be worked out


class DocRow(NamedTuple):
    codes: list[Fact[str]]
    row: Row
    table: Table

    @property
    def is_only_codes(self) -> bool:
        """False for a first cell such as "`TIMEOUT` (on upload)"."""
        return not _CODE_OR_JOINT.sub("", self.row.cells[0].text)


class DocTable(NamedTuple):
    """All the code rows of one document, in however many tables."""

    document: Markdown
    role: str  # reference, readme or scripting
    rows: list[DocRow]
    codes: dict[str, Fact[str]]

    @property
    def span(self) -> Span:
        return self.rows[0].table.header.span


@once
def lists(package: Package) -> list[CodeList]:
    """Every constant or type that is named like a list of codes, and is one."""
    found = (_code_list(constant) for constant in package.program.constants(_LIST_NAME))
    return [each for each in found if each]


@once
def table(package: Package) -> CodeList | None:
    """The plugin's own table: of all the lists, the one that its docs and its raises agree with best."""
    if setting := package.setting("codes", "table"):
        constant = package.program.named(setting)
        if not (best := _code_list(constant)):
            raise _unreadable(constant.name_span, f"`{constant.name}` holds no codes that can be read")
    else:
        used = {code for doc in doc_tables(package) if doc.role != "scripting" for code in doc.codes} | set(
            _literals(package)
        )
        shared = set(package.setting("codes", "shared").value)

        def merit(each: CodeList) -> tuple[int, bool, bool, bool]:
            own = each.entries.keys() - shared
            has_rows = any(entry.row for entry in each.written)
            return len(own & used), has_rows, not each.constant.is_type, bool(_PLAIN_NAME.fullmatch(each.constant.name))

        rivals = [each for each in lists(package) if _may_be_table(package, each, shared)]
        if not (best := max(rivals, key=merit, default=None)):
            return None
        # A union and its array are one table. The array is what the program sees, even where it has fallen behind.
        if best.constant.is_type:
            twins = [it for it in rivals if not it.constant.is_type and _is_twin(it, best)]
            best = max(twins, key=merit, default=best)
    if best.unknown:
        raise _unreadable(best.unknown, f"This part of `{best.constant.name}` cannot be worked out without running it")
    return best


@once
def rpc_codes(package: Package) -> dict[str, Entry]:
    """What a script may be refused with."""
    named = [each for each in lists(package) if each.constant.name == "RPC_CODES"]
    own = table(package)
    marked = {code: entry for code, entry in own.entries.items() if entry.is_rpc_only} if own else {}
    return (named[0].entries if named else {}) | marked


@once
def side_codes(package: Package) -> set[str]:
    """Other vocabularies: warnings, reasons, the transport's refusals, a library's own codes."""
    own = table(package)
    sides = [it for it in lists(package) if _SIDE_NAME.search(it.constant.name) or (own and not _overlap(it, own))]
    return {code for each in sides for code in each.entries}


def raises(package: Package, besides: set[str]) -> Iterator[Fact[str]]:
    """Each place that surely raises a code, other than those `besides`, which saves parsing most files."""
    for code, places in _literals(package).items():
        if code not in besides and CODE.fullmatch(code) and not _is_system_code(code):
            for module, start in places:
                if _is_raise(package, module, start, code):
                    yield Fact(code, module.source.span(start + 1, start + 1 + len(code)))


def unmentioned(package: Package, codes: list[str]) -> list[str]:
    """The codes that stand nowhere in the source but in comments and in lists of codes."""
    left = [
        code for code in codes if not any(_is_use(package, it, at + 1) for it, at in _literals(package).get(code, ()))
    ]
    wanted = {code.encode() for code in left}
    for module in package.program.with_siblings:
        for found in re.finditer(rb"[A-Z][A-Z0-9_]++", module.source.data) if wanted else ():
            if found[0] in wanted and _is_use(package, module, found.start()):
                wanted.remove(found[0])
    return [code for code in left if code.encode() in wanted]


@once
def doc_tables(package: Package) -> list[DocTable]:
    roles = {"README.md": "readme", "docs/configuration.md": "reference", "docs/errors.md": "reference"}
    found = []
    for path, role in (*roles.items(), ("docs/scripting.md", "scripting")):
        if (document := package.doc(path)) and (
            rows := [row for it in document.tables for row in _code_rows(document, it)]
        ):
            codes = {code.value: code for row in reversed(rows) for code in reversed(row.codes)}
            found.append(DocTable(document, role, rows, dict(reversed(codes.items()))))
    return found


def _code_rows(document: Markdown, doc_table: Table) -> Iterator[DocRow]:
    if not _CAPITALS.search(document.source.data, doc_table.span.start, doc_table.span.end):
        return
    headings = [heading.text for heading in document.headings_over(doc_table.span)]
    title = doc_table.header.cells[0].text.strip("`")
    is_titled = bool(re.fullmatch(_CODE_HEADER, title, re.IGNORECASE))
    is_placed = re.search(r"(?i)\berrors?\b|troubleshoot|refusal|failure|\bcodes\b", " ".join(headings))
    is_foreign = re.search(r"(?i)variable|\benv|setting|option|method|warning|reason|^states?$", title)
    is_aside = (
        headings
        and re.search(r"(?i)warning|reason|exit|environment", headings[-1])
        and "error" not in headings[-1].lower()
    )
    # The newest manifests' generated block lists the shared contract's codes, not the plugin's.
    is_aside = is_aside or ((block := document.generated("errors")) and block.holds(doc_table.span))
    if is_foreign or is_aside or not (is_placed or title.lower().endswith(("code", "codes", "or error"))):
        return
    for row in doc_table.rows:
        cell = row.cells[0]
        # A row is a code's when its first cell opens with it. A symptom that only mentions one is not.
        if opening := _OPENING_CODES.match(cell.text):
            spans = cell.code[: opening[0].count("`") // 2]
            codes = [Fact(text.partition(":")[0], span) for text, span in spans]
            is_symptom = not is_titled and cell.text[opening.end() :][:1].isalpha()
            if not is_symptom:
                yield DocRow(codes, row, doc_table)
        elif is_titled and CODE.fullmatch(cell.text):
            yield DocRow([Fact(cell.text, cell.span)], row, doc_table)


def _code_list(constant: Constant) -> CodeList | None:
    node, written, unknown = constant.node, [], None
    for key, span in constant.members:
        member = node[key]
        is_enum_like = isinstance(key, int) or (
            CODE.fullmatch(member.text) and (member.text == key or not CODE.fullmatch(key))
        )
        code = (member["code"] or member).value if is_enum_like else key
        if code in (UNKNOWN, UNKNOWN_KEYS):
            unknown = span
        elif isinstance(code, str) and CODE.fullmatch(code):
            written.append(Entry(code, span, member if member.value != code else member[code]))
        else:
            return None
    return CodeList(constant, written, {entry.code: entry for entry in written}, unknown) if written else None


def _may_be_table(package: Package, each: CodeList, shared: set[str]) -> bool:
    own = [code for code in each.entries if code not in shared and not _is_system_code(code)]
    if _SIDE_NAME.search(each.constant.name) or not own or "tools-rpc" in each.constant.declaration.source.path:
        return False
    if each.constant.name.endswith("PLUGIN_CODES") or any(
        code in doc.codes for doc in doc_tables(package) for code in own
    ):
        return True
    # With nothing documented, a list is the table only if the plugin raises from it: CURRENCY_CODES is not.
    return any(_is_raise(package, module, at, code) for code in own for module, at in _literals(package).get(code, ()))


def _overlap(first: CodeList, second: CodeList) -> int:
    return len(first.entries.keys() & second.entries.keys())


def _is_twin(first: CodeList, second: CodeList) -> bool:
    return 2 * _overlap(first, second) >= max(len(first.entries), len(second.entries))


@once
def _literals(package: Package) -> dict[str, list[tuple[Module, int]]]:
    """Each string in the package's own source that is a code, or opens with one, outside the lists of codes."""
    found = defaultdict(list)
    for module in package.program.modules:
        listed = _listed_at(package).get(module.source.path, ())
        for match in _LITERAL.finditer(module.source.data.translate(_ONE_QUOTE)):
            if (start := match.start()) not in listed:
                found[match[1]].append((module, start))
    return {code.decode(): places for code, places in found.items()}


@once
def _listed_at(package: Package) -> dict[str, set[int]]:
    offsets: dict[str, set[int]] = {}
    for entry in (entry for each in lists(package) for entry in each.written):
        offsets.setdefault(entry.span.source.path, set()).add(entry.span.start)
    return offsets


def _is_use(package: Package, module: Module, offset: int) -> bool:
    place, own = module.source.span(offset, offset), table(package)
    listed = _listed_at(package).get(module.source.path, ())
    is_declared = offset in listed or offset - 1 in listed or (own and own.constant.declaration.holds(place))
    return not is_declared and not module.is_comment(offset)


def _is_raise(package: Package, module: Module, start: int, code: str) -> bool:
    data = module.source.data
    is_message = data.startswith(b":", start + 1 + len(code))
    lead = data[max(0, start - 120) : start].rstrip()
    if not (
        is_message or (lead[:-1].rstrip().endswith(_RAISER_ENDINGS) if lead.endswith(b"(") else _CODE_KEY.search(lead))
    ):
        return False
    literal = module.at(start).parent
    if not literal or not literal.parent or literal.start_byte != start or not literal.type.endswith("string"):
        return False
    holder = literal.parent
    while is_message and holder.type == "binary_expression" and holder.parent:
        holder = holder.parent
    callee = text_of(parts(holder.parent)[0]) if holder.type == "arguments" and holder.parent else ""
    if is_message:
        if re.search(r"(?i)next step", text_of(holder)):
            return True
        is_variable = any(package.program.mentions(rb"env\W{1,3}%s\b" % code.encode()))
        return callee.endswith("Error") and "_" in code and not is_variable
    if holder.type == "arguments":
        name = callee.rpartition(".")[2]
        is_log = name == "error" and "." in callee
        return parts(holder)[0] == literal and not is_log and bool(callee == "super" or _RAISER.fullmatch(name))
    key = holder.child_by_field_name("key") or holder.child_by_field_name("name")
    if holder.type not in ("pair", "public_field_definition") or text_of(key).strip("\"'") != "code":
        return False
    # `code: "USD"` is data. A one-word code counts only in a class, or beside the other parts of an error.
    return "_" in code or holder.type != "pair" or bool(re.search(r"\b(message|next)", text_of(holder.parent)))


def _is_system_code(code: str) -> bool:
    return hasattr(errno, code) or code == "ENOTFOUND" or code.startswith(("EAI_", "ERR_", "UND_ERR_"))


def _unreadable(span: Span, message: str) -> Unreadable:
    return Unreadable(span, message, "Write the codes out, or point the `codes.table` setting at a list that does.")
