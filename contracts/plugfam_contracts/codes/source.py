"""Checks the source's table of error codes against the codes that the source raises."""

from plugfam.rules import AGREES, Package, Problem, RuleSet, Unread, Verdicts
from plugfam.rules.compare import difference, resolves
from plugfam.surface.codes.doc_tables import library_codes
from plugfam.surface.codes.table import own_table, shared_codes, undeclared_raises
from plugfam.surface.codes.uses import unmentioned
from plugfam_contracts.codes.comparison import codes_except_rpc_only

rules = RuleSet()


@rules.rule("undeclared")
def undeclared(package: Package) -> Verdicts:
    """A code is raised, and is not in the table.

    A code is raised if it is passed to `new AcmeError(…)`, `acmeError(…)` or `fail(…)`, also through a helper or a
    constant, if it is a `code` property, or if it opens a message as `CODE: `. A code in a library's `generated:errors`
    block, or in a list in another file, needs no declaration. List codes that never reach a caller in `codes.internal`.
    """
    table = own_table(package)
    if not table and library_codes(package):  # `undocumented` compares the raises with the library's list
        return
    if not table:
        hint = "Declare the codes in a constant named `CODES`, or point the `codes.table` setting at one."
        yield Unread(package.span, "the raised codes with a declaration", "the source has no code table", hint)
        return
    name = table.constant.name
    for code in undeclared_raises(package):
        message = f"`{code.value}` is raised, but is not in `{name}`"
        yield resolves(code, table.entries, message, f"Add it to `{name}`.", among=table.constant.name_span)
    yield AGREES


@rules.rule("unused")
def unused(package: Package) -> Verdicts:
    """The table has a code that nothing raises.

    A code is taken to be raised if the source, or a workspace package that it bundles, names it outside a comment.
    """
    table = own_table(package)
    if not table:
        return
    shared = shared_codes(package)  # the shared transport raises these, so the plugin need not
    own_codes = [code for code in codes_except_rpc_only(package) if code not in shared]
    unraised = unmentioned(package, own_codes, table)
    yield from [AGREES] * (len(own_codes) - len(unraised))

    # If the source raises `TIMEOT`, `undeclared` reports that. `difference` pairs it with `TIMEOUT`, which is then
    # not `missing`, so one typo gives one finding.
    misspellings = [code.value for code in undeclared_raises(package)]
    for code in difference(misspellings, unraised).missing:
        hint = "Raise it, or remove it here and from the docs."
        yield Problem(table.entries[code].span, f"`{code}` is declared, but never raised", hint, subject=code)
