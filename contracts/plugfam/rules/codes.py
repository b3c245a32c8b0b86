"""The code contract: one table in source, the codes that are raised, and the tables in the docs."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from plugfam.claims import codes as claims
from plugfam.claims.codes import DocRow, DocTable, Entry
from plugfam.model import Fact, Span
from plugfam.package import once
from plugfam.rules import AGREES, Contract, Package, Problem, Verdicts
from plugfam.rules.code_rows import NewRows
from plugfam.rules.compare import Difference, difference, resolves

_BLANK = re.compile(r"(?i)[-–—?.…\s]*|todo|tbd")
# Codes of the family's shared source contract. They reach a plugin's docs, and no plugin declares them.
_SOURCE_CODES = {"NEEDS_SIGN_IN", "SCOPE_MISSING", "ACCOUNT_MISMATCH", "CURSOR_INVALID", "SOURCE_UNKNOWN"}
_SOURCE_CODES |= {"INPUT_INVALID", "TOO_LARGE", "RATE_LIMITED", "UNAVAILABLE"}


def _is_adopted(package: Package) -> bool:
    return bool(claims.table(package) or (claims.doc_tables(package) and _declared(package)))


contract = Contract(
    "codes",
    "Every error code is declared once, raised, and documented with a next step.",
    applies=_is_adopted,
    otherwise="the source has no code table",
    kinds=["opencode"],
)


@contract.rule("undeclared")
def undeclared(package: Package) -> Verdicts:
    """A code is raised, and the table does not hold it.

    Only sure raises count: the first argument of `new AcmeError(…)`, `acmeError(…)` or `fail(…)`, a `code` property,
    or a message that opens with `CODE: `. List codes that never reach a caller in `codes.internal`.
    """
    if table := claims.table(package):
        name = table.constant.name
        for code in _raised(package, set(table.entries)):
            message = f"`{code.value}` is raised, but is not in `{name}`"
            yield resolves(code, table.entries, message, f"Add it to `{name}`.", among=table.constant.name_span)
        yield AGREES


@contract.rule("unused")
def unused(package: Package) -> Verdicts:
    """The table holds a code that nothing raises.

    Any mention outside comments counts, also one in a workspace package that the plugin bundles.
    """
    if table := claims.table(package):
        shared = package.setting("codes", "shared").value
        own = [code for code, entry in table.entries.items() if not entry.is_rpc_only and code not in shared]
        dead = claims.unmentioned(package, own)
        yield from [AGREES] * (len(own) - len(dead))
        for code in dead:
            hint = "Raise it, or remove it here and from the docs."
            yield Problem(table.entries[code].span, f"`{code}` is declared, but never raised", hint, subject=code)


@contract.rule("undocumented", fixable=True)
def undocumented(package: Package) -> Verdicts:
    """A doc table lacks a code.

    A table in docs/configuration.md or docs/errors.md is complete. So is the README's, unless it holds under half of
    the codes and another table is complete. The table in docs/scripting.md holds every entry of `RPC_CODES`. The fix
    adds the row where the source gives its text.
    """
    for doc in claims.doc_tables(package):
        owed, found = _owed(package, doc), _difference(package, doc.document.source.path)
        yield from [AGREES] * found.shared
        rows = NewRows(doc, owed)
        for code in (code for code in found.missing if code in owed):
            related = [(owed[code].span, "declared here" if claims.table(package) else "raised here")]
            hint = "Add a row that says what to do about it."
            yield Problem(doc.span, f"`{code}` has no row in {doc.document.name}", hint, related, code, rows.add(code))


@contract.rule("stale-row", fixable=True)
def stale_row(package: Package) -> Verdicts:
    """A doc table holds a code that the source does not.

    The shared transport's codes (`codes.shared`) may stand in any table. The fix removes a row that is about that
    code alone; a likely rename is left to you.
    """
    table, declared = claims.table(package), _declared(package)
    for doc in claims.doc_tables(package):
        found = _difference(package, doc.document.source.path)
        gone = set(claims.unmentioned(package, found.extra))
        for row, (code, span) in ((it, code) for it in doc.rows for code in it.codes):
            message = f"`{code}` is not in `{table.constant.name}`" if table else f"Nothing raises `{code}`"
            if meant := found.renamed.get(code):
                yield Problem(span, message, f"Did you mean `{meant}`?", [(declared[meant].span, "has no row")], code)
            elif code in gone or (table and code in found.extra):
                related = [(table.constant.name_span, "not among these")] if table else []
                is_alone = code in gone and not found.missing and _is_about_one_code(row, declared)
                edits = [row.row.span.lines.replace("")] if is_alone else []
                yield Problem(span, message, "Remove the row, or declare the code.", related, code, edits)
    yield AGREES


@contract.rule("no-doc-table")
def no_doc_table(package: Package) -> Verdicts:
    """The docs have no table of codes, or an Errors section that leads nowhere.

    One of README.md, docs/configuration.md and docs/errors.md has the table. Any other Errors section in them holds
    code rows too, or links to them.
    """
    table, tables = claims.table(package), {doc.document: doc for doc in claims.doc_tables(package)}
    related = [(table.constant.name_span, "the codes")] if table else []
    hint = "Add a table with a `Code` and a `What to do` column, or link to the one that has them."
    documents = [it for path in ("README.md", "docs/configuration.md", "docs/errors.md") if (it := package.doc(path))]
    if any(document.generated("errors") for document in documents):
        return
    empty = [
        heading
        for document in documents
        for heading in document.sections(r"^(errors|error codes)$")
        if not any(heading.section.holds(link.span) for link in document.links)
        and not (document in tables and any(heading.section.holds(row.row.span) for row in tables[document].rows))
    ]
    for heading in empty:
        yield Problem(heading.span, "This section has neither code rows nor a link to them", hint, related)
    if table and not empty and all(doc.role == "scripting" for doc in tables.values()):
        at = documents[0].source.span() if documents else package.span
        yield Problem(at, f"No doc has a table of the codes in `{table.constant.name}`", hint, related)
    yield AGREES


@contract.rule("duplicate")
def duplicate(package: Package) -> Verdicts:
    """A code stands twice in one table.

    Two rows drift apart, and a reader finds only one. Separate tables of one document may share a code.
    """
    table = claims.table(package)
    groups: dict[object, list[Fact[str]]] = {}
    if table:  # a key that overrides a spread one is no repeat
        written = [entry for entry in table.written if table.constant.declaration.holds(entry.span)]
        groups[table.constant.name] = [Fact(entry.code, entry.span) for entry in written]
    for row in (row for doc in claims.doc_tables(package) for row in doc.rows if row.is_only_codes):
        groups.setdefault(row.table, []).extend(row.codes)
    for codes in groups.values():
        first: dict[str, Span] = {}
        for code, span in codes:
            if first.setdefault(code, span) is span:
                yield AGREES
            else:
                yield Problem(
                    span, f"`{code}` stands here twice", "Merge the two.", [(first[code], "first here")], code
                )


@contract.rule("no-next-step")
def no_next_step(package: Package) -> Verdicts:
    """A row does not say what to do.

    Where a table has a place for the next step, no row leaves it blank.
    """
    table = claims.table(package)
    steps = [Fact(it.code, it.span) for it in table.written if it.next_step.value == ""] if table else []
    rows = [row for doc in claims.doc_tables(package) for row in doc.rows]
    columns = {it: it.column(claims.ADVICE_HEADER) for it in {row.table for row in rows}}
    for row in rows:
        column = columns[row.table] or len(row.row.cells) == 2
        if column and _BLANK.fullmatch(row.row.cells[column].text):
            steps.append(Fact(row.codes[0].value, row.row.span))
        else:
            yield AGREES
    for code, span in steps:
        yield Problem(span, f"`{code}` has no next step", "Say what the user should do about it.", subject=code)


def _raised(package: Package, besides: set[str]) -> Iterator[Fact[str]]:
    internal = package.setting("codes", "internal").value
    besides = besides | claims.side_codes(package) | set(package.setting("codes", "shared").value)
    return (it for it in claims.raises(package, besides) if not any(fnmatchcase(it.value, glob) for glob in internal))


@once
def _declared(package: Package) -> dict[str, Entry]:
    """With no table in source, the raised codes are the table."""
    if table := claims.table(package):
        return table.entries
    no_row = package.manifest[0]
    return {code: Entry(code, span, no_row) for code, span in reversed(list(_raised(package, set())))}


def _owed(package: Package, doc: DocTable) -> dict[str, Entry]:
    if doc.role == "scripting":
        return claims.rpc_codes(package)
    own = {code: entry for code, entry in _declared(package).items() if not entry.is_rpc_only}
    references = [other for other in claims.doc_tables(package) if other.role == "reference"]
    is_selection = 2 * len(own.keys() & doc.codes.keys()) < len(own)
    # A configuration guide may keep a few rows too, where docs/errors.md is the full list.
    is_covered = bool(references) and references[-1] is not doc
    return {} if is_selection and is_covered else own


@once
def _difference(package: Package, path: str) -> Difference:
    doc = next(doc for doc in claims.doc_tables(package) if doc.document.source.path == path)
    declared, owed = _declared(package), _owed(package, doc)
    allowed = {*package.setting("codes", "shared").value, *claims.side_codes(package), *claims.rpc_codes(package)}
    if any("source-contract" in dependency.key for dependency in package.dependencies) or package.manifest["sources"]:
        allowed |= _SOURCE_CODES
    claimed = [code for code in doc.codes if code in declared or code in owed or code not in allowed]
    found = difference(claimed, owed | declared)
    return found._replace(missing=[code for code in found.missing if code in owed])


def _is_about_one_code(row: DocRow, declared: dict[str, Entry]) -> bool:
    others = [code for code in claims.CODE.findall(row.row.span.text) if code in declared]
    return len(row.codes) == 1 and row.is_only_codes and not others
