"""Warns of error codes that are probably wrong: one named in a sentence, or one in a library's generated block."""

from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Fact, Package, Problem, RuleSet, Span, Verdicts, tense
from plugfam.surface.codes.doc_tables import doc_tables, library_codes
from plugfam.surface.codes.lists import is_system_code
from plugfam.surface.codes.table import declared_codes
from plugfam.surface.plans import is_plan
from plugfam.surface.strays import one_word_apart
from plugfam_contracts.codes.comparison import codes_declared_elsewhere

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
_KNOWN_LIBRARY_CODES = (*_PLUGIN_CONTRACT_CODES, "PLAN_USED")  # with those that only some releases have

_CODE_IN_BACKTICKS = Regex(rb"`([A-Z][A-Z0-9]*+(?>(?:_[A-Z0-9]++)+))`")  # `RATE_LIMITED`, but not `JSON`
_CALLED_A_CODE_BEFORE = Regex(r"(?i)\b(error|code|(fails?|refused|refuses) with|throws|raises)[ :*]*`$")  # "error `"
_CALLED_A_CODE_AFTER = Regex(r"(?i)`\** (error|code)\b")  # "` error"
_OPENING_CODE = Regex(r"\s*[-*+] [* ]*`(?P<code>\w+)`")  # "- **`TIMEOUT`**: wait"
_RUN_OF_CODES = Regex(r"`\w+`(?:(?:,? or |,? and |, | ?/ ?)`\w+`)+")  # "`TIMEOUT`, `OFFLINE` or `REFUSED`"

rules = RuleSet()


@rules.rule("maybe-unknown", severity="warning")
def maybe_unknown(package: Package) -> Verdicts:
    """A sentence or a skill names a code that the plugin has nowhere.

    A name in capitals is taken for a code if the sentence calls it an error or a code, if it is listed beside a real
    code, or if it differs in just one word from a code of the `generated:errors` block.
    """
    real_codes = declared_codes(package).keys() | library_codes(package)
    accounted_for = set(real_codes)
    for table in doc_tables(package):
        accounted_for |= table.codes  # `stale-row` checks these
    for doc in package.docs:
        for match in _CODE_IN_BACKTICKS.finditer(doc.source.data):
            if match[1].decode() in accounted_for:
                continue
            name = Fact(match[1].decode(), doc.source.span(*match.span(1)))
            meant = one_word_apart(name.value, sorted(library_codes(package)))
            looks_like_code = meant or _is_used_as_code(name.span, real_codes)  # else it may be any constant
            if not looks_like_code or _may_exist(package, name.value):
                continue
            if not is_plan(package, doc) and not tense.is_past(package, name.span, doc):
                hint = f"Did you mean `{meant}`?" if meant else "Correct its name, or remove it."
                yield Problem(name.span, f"Nothing raises `{name.value}`", hint, subject=name.value)


def _is_used_as_code(name: Span, real_codes: set[str]) -> bool:
    """Whether a name in capitals is meant as an error code: the sentence calls it one, or a real code is next to it."""
    line = name.lines
    text_before = line.copy_with(end=name.start).text
    text_after = line.copy_with(start=name.end).text
    if _CALLED_A_CODE_BEFORE.search(text_before) or _CALLED_A_CODE_AFTER.match(text_after):
        return True
    for run in _RUN_OF_CODES.findall(line.text):  # such as "`TIMEOUT`, `OFFLINE` or `REFUSED`"
        words = run.split("`")
        if name.text in words and not real_codes.isdisjoint(words):
            return True
    # If the name opens a list item, see whether a real code opens the item above or below.
    if _opening_code(line) != name.text:
        return False
    end_of_line_above = max(line.start - 1, 0)
    line_above = name.source.span(end_of_line_above, end_of_line_above).lines
    line_below = line.after.lines
    return _opening_code(line_above) in real_codes or _opening_code(line_below) in real_codes


def _opening_code(line: Span) -> str:
    """Returns the name in backticks that opens a list item, or "" for any other line."""
    match = _OPENING_CODE.match(line.text)
    return match["code"] if match else ""


def _may_exist(package: Package, code: str) -> bool:
    """Whether the code may be real: the system or a library has it, or the source has that word anywhere."""
    if is_system_code(code) or code in codes_declared_elsewhere(package):
        return True
    if library_codes(package) and code in _KNOWN_LIBRARY_CODES:
        return True
    return _is_in_source(package, code)


def _is_in_source(package: Package, code: str) -> bool:
    sources = [package.manifest.span.source, *(module.source for module in package.program.with_siblings)]
    return any(source.has(code.encode()) for source in sources)


@rules.rule("library-drift", severity="warning")
def library_drift(package: Package) -> Verdicts:
    """The `generated:errors` block is likely out of step with `plugin-contract`, which gives the plugin its codes.

    It lacks a code that this library defines, or has one that neither the library nor the plugin's source has. A newer
    release of the library may have more codes than plugfam knows.
    """
    listed_codes = library_codes(package)  # the codes in the block
    if not listed_codes or not any(dependency.key.endswith("/plugin-contract") for dependency in package.dependencies):
        return
    blocks = (doc.generated("errors") for doc in package.docs)
    block = next(block for block in blocks if block)  # there is one, since codes were read from it
    for code in _PLUGIN_CONTRACT_CODES:
        if code in listed_codes:
            yield AGREES
        else:
            message = f"This block lacks `{code}`, which plugin-contract raises"
            yield Problem(block.before.lines, message, "Generate it again.", subject=code)
    for code in sorted(listed_codes.difference(_KNOWN_LIBRARY_CODES)):
        if not _is_in_source(package, code):
            message = f"This block has `{code}`, which is neither in the source nor a known code of plugin-contract"
            yield Problem(block.before.lines, message, "Generate it again.", subject=code)
