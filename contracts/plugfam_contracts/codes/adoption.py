"""Decides whether the source's table of error codes is meant for users, or is only for the code's own use."""

from plugfam.readers.markdown import Markdown
from plugfam.rules import Package
from plugfam.surface.codes.doc_tables import ROLE_BY_PATH, doc_tables
from plugfam.surface.codes.lists import CodeList, is_system_code

ERRORS_HEADING = r"^(errors|error codes)$"  # "Errors", but not "Errors in scripts"


def is_meant_for_users(package: Package, table: CodeList) -> bool:
    """Whether the config, the manifest, the table itself or the docs show that users get these codes."""
    manifest = package.manifest
    # A plugin that has one of these keys follows the shared contracts, in which callers get error codes.
    follows_contracts = manifest["jelly"] or manifest["capabilities"] or manifest["opencode"]["host"]
    if follows_contracts or package.setting("codes", "table"):
        return True
    if table.constant.name.endswith("PLUGIN_CODES") or _has_next_steps(table):
        return True
    for doc in doc_tables(package):
        if not all(is_system_code(code) for code in doc.codes):  # a doc lists more than the likes of `ENOENT`
            return True
    return any(document.sections(ERRORS_HEADING) for document in user_docs(package))


def user_docs(package: Package) -> list[Markdown]:
    """The README and the references, as far as they exist."""
    documents = [package.doc(path) for path, role in ROLE_BY_PATH.items() if role != "scripting"]
    return [document for document in documents if document]


def _has_next_steps(table: CodeList) -> bool:
    """Whether some code in the table comes with advice on what the user should do next.

    `{ TIMEOUT: "Try again." }` counts in a constant named `CODES` or `…NEXT_STEPS`. Under another name, such as
    `ERRORS`, a bare string is more likely the error's message.
    """
    name = table.constant.name
    texts_are_steps = name == "CODES" or name.endswith("NEXT_STEPS")
    for entry in table.written:
        is_bare_text = entry.details is not None and isinstance(entry.details.value, str)
        if entry.next_step and (texts_are_steps or not is_bare_text):
            return True
    return False
