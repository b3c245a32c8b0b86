"""Works out which error codes a document must list, and how the codes that it lists differ from the source's."""

from collections.abc import Collection

from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import Package, once, tense
from plugfam.rules.compare import Difference, difference
from plugfam.surface.codes.doc_tables import DocTable, codes_in, doc_tables, library_codes
from plugfam.surface.codes.lists import CodeEntry, is_system_code
from plugfam.surface.codes.table import codes_of_other_lists, declared_codes, rpc_codes, shared_codes, undeclared_raises
from plugfam.surface.codes.uses import environment_variables

_FEW_CODES = 3  # so few may simply be new
_SHARE_OF_A_FULL_LIST = 0.75  # a page of troubleshooting that has fewer of the codes is a selection
# "The full list of codes is in [the reference](…)", or "See [Errors](…) for all codes"
_POINTS_TO_FULL_LIST = Regex(
    rb"(?:full|complete) (?:list|table) of (?:error )?codes[^.\n|]{0,30}\["
    rb"|\) (?:for|has|lists) (?:all|every|the (?:full|complete) list of) (?:error )?codes?\b"
)

# Codes of the family's shared source contract. They reach a plugin's docs, and no plugin declares them.
_SOURCE_CONTRACT_CODES = {
    "ACCOUNT_MISMATCH",
    "CURSOR_INVALID",
    "INPUT_INVALID",
    "NEEDS_SIGN_IN",
    "RATE_LIMITED",
    "SCOPE_MISSING",
    "SOURCE_UNKNOWN",
    "TOO_LARGE",
    "UNAVAILABLE",
}


@once
def codes_except_rpc_only(package: Package) -> dict[str, CodeEntry]:
    """The declared codes, less those that only a script can get."""
    return {code: entry for code, entry in declared_codes(package).items() if not entry.is_rpc_only}


def required_codes(package: Package, doc: DocTable) -> dict[str, CodeEntry]:
    """Returns the codes that need a row in this document, or none if it is meant to show only a selection."""
    if doc.role == "scripting":  # docs/scripting.md is about the codes that a script can get
        return rpc_codes(package)
    codes = codes_except_rpc_only(package)
    library = library_codes(package)  # those in a `generated:errors` block, which a library's generator writes
    if library and doc.codes <= library:
        return _required_beside_library(package, doc, codes)
    own_codes = {code: entry for code, entry in codes.items() if code not in library}
    return own_codes if _must_list_all(package, doc, own_codes) else {}


def _required_beside_library(package: Package, doc: DocTable, codes: dict[str, CodeEntry]) -> dict[str, CodeEntry]:
    """Returns the codes that need a row in a document that has only the block of a library's codes.

    That block's generator knows no code of the plugin's own, so such a code may be on any page instead. If the docs
    leave out most of them, they are internal: a caller gets one of the library's codes in their place.
    """
    in_no_doc = [code for code in codes if code not in doc.codes and not _is_in_docs(package, code)]
    own_count = len(codes.keys() - doc.codes)
    are_internal = len(in_no_doc) > max(_FEW_CODES, own_count / 2)
    required = doc.codes if are_internal else doc.codes.union(in_no_doc)
    return {code: entry for code, entry in codes.items() if code in required}


def _must_list_all(package: Package, doc: DocTable, codes: dict[str, CodeEntry]) -> bool:
    """Whether the document is meant to list all of the codes."""
    listed_count = len(codes.keys() & doc.codes)
    if listed_count < len(codes) and _POINTS_TO_FULL_LIST.search(doc.document.source.data):
        return False
    is_main_table = doc.role in ("readme", "reference") and doc.rows
    if not is_main_table:  # any other list, such as one on a troubleshooting page
        return listed_count >= len(codes) * _SHARE_OF_A_FULL_LIST
    # The last reference is the full one: docs/configuration.md may keep a few rows beside docs/errors.md.
    references = [other for other in doc_tables(package) if other.role == "reference" and other.rows]
    has_full_list_elsewhere = bool(references) and references[-1] is not doc
    is_selection = listed_count < len(codes) / 2
    return not (is_selection and has_full_list_elsewhere)


def _is_in_docs(package: Package, code: str) -> bool:
    return any(document.source.has(f"`{code}`".encode()) for document in package.docs)


@once
def compare_with_source(package: Package, document: Markdown) -> Difference:
    """Returns the codes that the document lacks, those that it should not list, and those that look renamed."""
    doc = next(doc for doc in doc_tables(package) if doc.document is document)  # all the codes that it lists
    required = required_codes(package, doc)
    real_codes = required | declared_codes(package)
    unexplained = _unexplained_codes(package, doc, real_codes)
    listed_codes = [*codes_in(doc.rows), *(term.value for term in doc.terms)]
    # Leave out codes that a doc may list although they are not the plugin's, such as `ENOENT`.
    documented = [code for code in listed_codes if code in real_codes or code in unexplained]
    found = difference(documented, real_codes)
    missing = [code for code in found.missing if code in required]  # not every document must list every code

    # If one code is gone and one is new, a shared word is enough to call it a rename, even if it is no mere typo.
    if len(missing) == 1 and len(found.extra) == 1:
        old_code = found.extra[0]
        new_code = missing[0]
        if _share_a_word(old_code, new_code, real_codes):
            return found.copy_with(missing=[], extra=[], renamed=found.renamed | {old_code: new_code})
    return found.copy_with(missing=missing)


def _unexplained_codes(package: Package, doc: DocTable, real_codes: Collection[str]) -> set[str]:
    """Returns the codes that the doc lists as current, and that neither the plugin, a library nor the system has."""
    others = doc.codes.difference(real_codes, codes_declared_elsewhere(package))
    others = {code for code in others if not is_system_code(code)}
    if not others:  # the usual case, so the slow checks below are skipped
        return others
    return (others & _current_codes(package, doc)) - environment_variables(package)


def _current_codes(package: Package, doc: DocTable) -> set[str]:
    """Returns the codes that the doc lists as current, in rows or in terms (headings and list items).

    Codes in a passage about earlier releases are left out. So is a cell that goes on as a sentence, like "`ACME_TOKEN`
    is ignored", since that name may be no code at all.
    """
    codes: set[str] = set()
    for row in doc.rows:
        if not row.is_sentence and not tense.is_history(package, row.codes[0].span, doc.document):
            codes.update(code.value for code in row.codes)
    codes.update(term.value for term in doc.terms if not tense.is_history(package, term.span, doc.document))
    return codes


def codes_declared_elsewhere(package: Package) -> set[str]:
    """Returns the codes that a doc may list although the plugin's table does not."""
    codes = {
        *shared_codes(package),  # of the transport that the plugins share
        *codes_of_other_lists(package),  # in the source's other lists of names in capitals
        *rpc_codes(package),  # those that only a script gets
        *library_codes(package),  # in a library's `generated:errors` block
    }
    codes.update(code.value for code in undeclared_raises(package))  # `undeclared` reports these
    # The `source-contract` library, for plugins that offer data sources, raises its codes on the plugin's behalf.
    uses_source_contract = any("source-contract" in dependency.key for dependency in package.dependencies)
    if uses_source_contract or package.manifest["sources"]:
        codes |= _SOURCE_CONTRACT_CODES
    return codes


def _share_a_word(first: str, second: str, all_codes: Collection[str]) -> bool:
    """Whether two codes share a word, as `ITEM_GONE` and `ITEM_MISSING` do. One that most codes have does not count."""
    half_rounded_up = (len(all_codes) + 1) // 2
    for word in set(first.split("_")) & set(second.split("_")):
        codes_with_word = [code for code in all_codes if word in code.split("_")]
        if len(codes_with_word) <= half_rounded_up:
            return True
    return False
