"""What is likely to be wrong in the docs of a plugin whose codes come from a library that is not at hand."""

from plugfam.rules import AGREES, Package, Problem, RuleSet, Verdicts, tense
from plugfam.surface.codes.doc_tables import doc_tables, library_codes
from plugfam.surface.codes.lists import CODE
from plugfam.surface.strays import one_word_apart, strays

# The codes that each release of the `plugin-contract` library has.
_PLUGIN_CONTRACT_CODES = (
    "ACCOUNT_MISMATCH",
    "ACCOUNT_REQUIRED",
    "ACCOUNT_UNKNOWN",
    "BUDGET_EXCEEDED",
    "CURSOR_EXPIRED",
    "CURSOR_INVALID",
    "GRANT_INVALID",
    "HOST_UNTESTED",
    "INPUT_INVALID",
    "NEEDS_SIGN_IN",
    "OPTIONS_INVALID",
    "PERMISSION_DENIED",
    "PLAN_INVALID",
    "RATE_LIMITED",
    "SCHEMA_VIOLATION",
    "SCOPE_MISSING",
    "SOURCE_DISABLED",
    "SOURCE_UNKNOWN",
    "TOO_LARGE",
    "UNAVAILABLE",
)

rules = RuleSet()


@rules.rule("library-drift", severity="warning")
def library_drift(package: Package) -> Verdicts:
    """The docs are likely out of step with the library that gives the plugin its codes.

    A sentence names a code that is one word away from one in the `generated:errors` block, and that the source has
    nowhere. Or the plugin depends on `plugin-contract`, and the block lacks a code that this library defines.
    """
    listed_codes = library_codes(package)
    if listed_codes:
        yield from _check_sentences(package, listed_codes)
        yield from _check_block(package, listed_codes)


def _check_sentences(package: Package, listed_codes: set[str]) -> Verdicts:
    in_lists: set[str] = set()  # which `stale-row` checks
    for table in doc_tables(package):
        in_lists |= table.codes
    for doc, name in strays(package):
        if not CODE.fullmatch(name.value) or name.value in in_lists or name.value in _PLUGIN_CONTRACT_CODES:
            continue
        meant = one_word_apart(name.value, sorted(listed_codes))
        if meant and not tense.is_past(package, name.span, doc):
            yield Problem(name.span, f"Nothing raises `{name.value}`", f"Did you mean `{meant}`?", subject=name.value)


def _check_block(package: Package, listed_codes: set[str]) -> Verdicts:
    if not any(dependency.key.endswith("/plugin-contract") for dependency in package.dependencies):
        return
    block = next(filter(None, (doc.generated("errors") for doc in package.docs)))
    for code in _PLUGIN_CONTRACT_CODES:
        if code in listed_codes:
            yield AGREES
        else:
            message = f"This block lacks `{code}`, which plugin-contract raises"
            yield Problem(block.before.lines, message, "Generate it again.", subject=code)
