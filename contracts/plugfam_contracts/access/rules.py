"""Checks the `access` option, and the default block: the list of default permission rules that the docs print."""

from plugfam.rules import AGREES, Package, Problem, RuleSet, Unread, Verdicts, listed
from plugfam.rules.compare import difference, quoted, resolves, same_value
from plugfam.surface import access
from plugfam.surface.access import EFFECTS
from plugfam.surface.access.blocks import DefaultBlock, default_blocks
from plugfam.surface.access.permissions import compare
from plugfam.surface.access.tools import classed_tools
from plugfam_contracts.access import option
from plugfam_contracts.access.expected import expected_rules, tools_by_action, where_classed
from plugfam_contracts.access.matrices import check_matrix, matrices
from plugfam_contracts.access.option import ValueList
from plugfam_contracts.access.reprint import safe_edits

rules = RuleSet()

_VALUES_HINT = f"The values are {listed(map(quoted, EFFECTS))}."
_CLASSES_HINT = "List each tool in `jelly.tools`, with `readOnly`."


@rules.rule("incomplete")
def incomplete(package: Package) -> Verdicts:
    """There is an `access` option, but no doc prints its default rules, or nothing says which tools only read.

    The printed rules (the default block) tell a user what an agent may do unasked. Write them as a JSON list or as an
    Action, Resource and Effect table, after words such as "the default block" or `access: "read-only"`, or after
    `<!-- generated:rules-VALUE -->`. A table with a row for each tool and a column for each value will do as well.
    """
    setting = access.setting(package)
    if not setting:
        yield from _parts_not_compared(package)
    elif not default_blocks(package) and not matrices(package):
        at = package.readme.source.span() if package.readme else package.span
        hint = 'Print the rules as a JSON list, after the words "The default block".'
        yield Problem(at, "No doc prints the default block", hint, [(setting["key"].span, "the option")])
    elif package.surface.tools.gaps and not package.surface.tools:  # No tool could be read, and each gap says why.
        gap = package.surface.tools.gaps[0]
        yield Unread(gap.span, "the default block", gap.why, _CLASSES_HINT)
    elif not classed_tools(package):
        yield Problem(setting["key"].span, "Nothing says which tools only read", _CLASSES_HINT)
    else:
        yield AGREES


def _parts_not_compared(package: Package) -> Verdicts:
    """Yields what cannot be compared in a package that prints a default block but has no `access` setting."""
    if not classed_tools(package):
        yield Unread(package.span, "the default block", "nothing says which tools only read", _CLASSES_HINT)
    # If only the docs state the option's values and default, there is no code to compare them with.
    places = [value_list.span for value_list in option.value_lists(package)]
    places += [stated.span for stated in option.defaults(package)]
    if all(option.is_in_docs(place) for place in places):
        hint = "Declare it as a `jelly` setting, or as an `Access` type in the source."
        yield Unread(package.span, "the `access` option", "neither the manifest nor the source declares it", hint)


@rules.rule("values")
def values(package: Package) -> Verdicts:
    """A list of the `access` values is not `all`, `ask-changes` and `read-only`, or an example uses another value.

    plugfam checks the setting's choices, the source's `Access` type or `ACCESS_VALUES`, and the docs' tables. A plugin
    refuses to load with any other value.
    """
    value_lists = option.value_lists(package)
    correct_list = next((value_list for value_list in value_lists if _is_correct(value_list)), None)
    for value_list in value_lists:
        if _is_correct(value_list):
            yield AGREES
        else:
            yield from _problems_in_list(value_list, correct_list)
    if access.setting(package) or value_lists:  # else an example's `access` may be some other option
        for value in option.values_in_examples(package):
            yield resolves(value, EFFECTS, f"`{value.value}` is no value of `access`", _VALUES_HINT)


def _is_correct(value_list: ValueList) -> bool:
    return {str(item.value) for item in value_list.items} == set(EFFECTS)


def _problems_in_list(value_list: ValueList, correct_list: ValueList | None) -> Verdicts:
    """Yields a problem for each wrong or missing value of a list. `correct_list` is one to point the user to."""
    related = [(correct_list.span, "listed here")] if correct_list else []
    unknown = [item for item in value_list.items if str(item.value) not in EFFECTS]
    for item in unknown:
        message = f"{quoted(item.value)} is no value of `access`"
        yield Problem(item.span, message, _VALUES_HINT, related, subject=str(item.value))
    missing = difference([str(item.value) for item in value_list.items], EFFECTS).missing
    for value in missing[len(unknown) :]:  # A misspelt value is reported above, and not again as missing.
        message = f"This list of `access` values lacks `{value}`"
        yield Problem(value_list.span, message, _VALUES_HINT, related, subject=value)


@rules.rule("default")
def default(package: Package) -> Verdicts:
    """Source, manifest and docs name different defaults for `access`.

    plugfam trusts the source first, and then the manifest. There is no fix, since the words around a value would have
    to change too. If the manifest declares the default, `options/stale-default` checks the docs' options table.
    """
    stated_defaults = list(option.defaults(package))
    if not stated_defaults:
        return
    most_trusted, *others = stated_defaults
    for other in others:
        yield same_value(other, most_trusted, "The default `access`")


@rules.rule("stale-block", fixable=True)
def stale_block(package: Package) -> Verdicts:
    """The default permission rules that a doc prints are not the ones that the plugin generates.

    The plugin's wildcard, such as `acme_*`, comes first. Tools that only read are allowed. The wildcard and the tools
    that write get `allow`, `ask` or `deny`, as `access` says, and `readOnly: true` means `read-only`. The order matters
    only if it changes a decision. plugfam skips a user's own example rules, and leaves an `allow` for some resources of
    a writing tool to `plugfam live`. Which tools only read comes from `jelly.tools`, the source or rpc.json.

    The fix reprints a block that Git shows was once right. It never loosens a `deny` or an `ask`, and does nothing
    while source and manifest disagree.
    """
    for matrix in matrices(package):
        yield from check_matrix(package, matrix)
    for block in default_blocks(package):
        if tools_by_action(package, block):  # With no known tool, there is nothing to compare the block with.
            yield from _check_block(package, block)


def _check_block(package: Package, block: DefaultBlock) -> Verdicts:
    """Checks a printed block against the rules that the plugin generates for the block's `access` value."""
    expected = expected_rules(package, block, block.access)
    mismatches = compare(block.rules, expected)
    if not mismatches:
        for _rule in expected:  # Each rule counts as one thing that was checked.
            yield AGREES
        return
    edits = safe_edits(package, block, expected)
    hint = "Print the block that the tool classes generate."

    other_value = _value_that_fits(package, block)
    if other_value:  # The whole block is right for another value, which is one fault and not one for each rule.
        message = f"This is the block for `{other_value}`, but it stands for `{block.access}`"
        yield Problem(block.span_of(block.rules[0]), message, hint, subject=block.access, edits=edits)
        return
    tools = tools_by_action(package, block)
    for mismatch in mismatches:
        action = mismatch.action
        related = [where_classed(tools[action])] if action in tools else []
        message = f"{mismatch.message} at `{block.access}`"
        span = block.span_of(mismatch.printed)
        # If these details, such as "ask/deny", change later, an ignore of this finding no longer covers it.
        effects = [rule.effect if rule else "none" for rule in (mismatch.printed, mismatch.actual)]
        yield Problem(span, message, hint, related, subject=action, edits=edits, details="/".join(effects))


def _value_that_fits(package: Package, block: DefaultBlock) -> str | None:
    """Returns the `access` value for which the printed block would be right, if there is one."""
    for value in EFFECTS:
        if not compare(block.rules, expected_rules(package, block, value)):
            return value
    return None
