"""Tells a table of codes that users are told about from one that only the source uses."""

from plugfam.readers.markdown import Markdown
from plugfam.rules import Package
from plugfam.surface.codes.doc_tables import ROLE_BY_PATH, doc_tables
from plugfam.surface.codes.lists import CodeList, is_system_code

ERRORS_HEADING = r"^(errors|error codes)$"  # "Errors", but not "Errors in scripts"


def is_meant_for_users(package: Package, table: CodeList) -> bool:
    """Whether the config, the manifest, the table itself or the docs show that users get these codes."""
    manifest = package.manifest
    if (
        package.setting("codes", "table")
        or manifest["jelly"]
        or manifest["capabilities"]
        or manifest["opencode"]["host"]
    ):
        return True
    if table.constant.name.endswith("PLUGIN_CODES") or _has_next_steps(table):
        return True
    for doc in doc_tables(package):
        if not all(is_system_code(code) for code in doc.codes):
            return True
    return any(document.sections(ERRORS_HEADING) for document in user_docs(package))


def user_docs(package: Package) -> list[Markdown]:
    """The README and the references, as far as they exist."""
    documents = [package.doc(path) for path, role in ROLE_BY_PATH.items() if role != "scripting"]
    return [document for document in documents if document]


def _has_next_steps(table: CodeList) -> bool:
    """Whether the table says what to do. Under a name such as `ERRORS`, a bare text is more likely a message."""
    name = table.constant.name
    texts_are_steps = name == "CODES" or name.endswith("NEXT_STEPS")
    for entry in table.written:
        is_bare_text = entry.details is not None and isinstance(entry.details.value, str)
        if entry.next_step and (texts_are_steps or not is_bare_text):
            return True
    return False
