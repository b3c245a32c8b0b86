"""Checks the defaults that the docs give a tool's parameters against those of its schema or its code."""

from plugfam.readers.data import UNKNOWN
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Fact, Package, Problem, RuleSet, Verdicts, tense
from plugfam.rules.compare import quoted
from plugfam.surface.model import Parameter
from plugfam.surface.options.default_cells import states
from plugfam.surface.options.listings import DEFAULT_COLUMN
from plugfam.surface.options.statements import NO_VALUE, default_values
from plugfam_contracts.tools.parameter_mentions import ParameterMentions, all_mentions

_NAME_FROM_CODE = Regex(
    r"`[\w.]*([a-z][A-Z]|[A-Z]_[A-Z]|[a-z]\.[a-z])[\w.]*`.*"
)  # `defaultMode`, `MAX_AGE` or `plan.mode`

rules = RuleSet()


@rules.rule("stale-default")
def stale_default(package: Package) -> Verdicts:
    """A doc gives a tool's parameter another default than it has.

    The rule reads a Default column, and words such as "(default: 10)" after the parameter's name. The real default is
    the schema's or, if the schema has none, the one value that the tool falls back on, as in `args.limit ?? 10`.
    """
    compared = set()  # one place may be found twice, as an item of a list and as prose
    for mentions in all_mentions(package):  # each has the parameter names in one table, list or line
        for name in mentions.names:
            parameter = _parameter_with_default(package, mentions, name.value)
            stated = _stated_default(mentions, name) if parameter else None
            if parameter and stated and stated.span not in compared:
                compared.add(stated.span)
                yield from _compare(package, mentions, parameter, stated)


def _parameter_with_default(package: Package, mentions: ParameterMentions, name: str) -> Parameter | None:
    """Returns the tool's parameter of that name if a default that the doc states there can be compared, else None."""
    parameters = mentions.tool.parameters
    parameter = parameters.items.get(name) if parameters else None
    if not parameter or parameter.default is UNKNOWN:
        return None
    if mentions.kind == "call":  # an example of a call shows values, and no defaults
        return None
    # In a sentence, `timeout` may mean the plugin's option of that name, which has a default of its own.
    may_mean_an_option = mentions.kind == "prose" and name in package.surface.options
    return None if may_mean_an_option else parameter


def _stated_default(mentions: ParameterMentions, name: Fact[str]) -> Fact[str] | None:
    """Returns the default that the doc gives a parameter: in its row's Default cell, or in the words after its name."""
    table = tense.table_around(name.span, mentions.doc)
    column = table.column(DEFAULT_COLUMN) if table else None
    if table and column is not None:
        # The name must open the row. In any other cell, it is only mentioned in another parameter's description.
        cell = table.cell_beside(name.span, column)
        if not cell:
            return None
        if cell.text not in NO_VALUE:
            return Fact(cell.text, cell.span)

    # Read to the end of the line, or up to the next parameter on it, whose default is its own.
    end = name.span.lines.end
    for other in mentions.names:
        if name.span.end < other.span.start < end and other.value in (mentions.tool.parameters or ()):
            end = other.span.start
    values = default_values(name.span.copy_with(end=end))
    return values[0] if len(values) == 1 else None  # several defaults are for different cases, so none is sure


def _compare(package: Package, mentions: ParameterMentions, parameter: Parameter, stated: Fact[str]) -> Verdicts:
    """Compares the default that the doc states with the parameter's own, unless either is not a plain value."""
    default = parameter.default
    agrees = states(stated.value, default)
    if agrees:
        yield AGREES
        return
    is_prose = agrees is None  # such as "the current folder"
    names_a_setting = _NAME_FROM_CODE.fullmatch(stated.value)  # such as `defaultMode`
    may_be_computed = default == 0 and default is not False  # in `args.limit ?? 0`, 0 may only mean "not set"
    if is_prose or names_a_setting or may_be_computed or tense.is_past(package, stated.span, mentions.doc):
        return
    tool = mentions.tool.name
    message = f"`{parameter.name}` of `{tool}` defaults to {stated.value} here, but to {quoted(default)} in the source"
    related = [(parameter.places[0].span, "the parameter")]
    hint = "Change the one that is wrong."
    yield Problem(stated.span, message, hint, related, f"{tool}.{parameter.name}", details=str(default))
