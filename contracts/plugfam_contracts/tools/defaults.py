"""The defaults that the docs give a tool's parameters, against those of its schema or its code."""

from plugfam.readers.data import UNKNOWN
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Fact, Package, Problem, RuleSet, Verdicts, tense
from plugfam.rules.compare import quoted
from plugfam.surface.model import Parameter
from plugfam.surface.options.default_cells import states
from plugfam.surface.options.listings import DEFAULT_COLUMN
from plugfam.surface.options.statements import default_values
from plugfam_contracts.tools.parameter_mentions import ParameterMentions, all_mentions

_NAME_FROM_CODE = Regex(
    r"`[\w.]*([a-z][A-Z]|[A-Z]_[A-Z]|[a-z]\.[a-z])[\w.]*`.*"
)  # `defaultMode`, `MAX_AGE` or `plan.mode`

rules = RuleSet()


@rules.rule("stale-default")
def stale_default(package: Package) -> Verdicts:
    """A doc gives a tool's parameter another default than it has.

    A Default column counts, and so do words such as "(default: 10)" after the parameter's name. The real default is
    that of the schema or, where that has none, the one value that the tool falls back on, as in `args.limit ?? 10`.
    """
    compared = set()
    for mentions in all_mentions(package):
        for name in mentions.names:
            parameter = _parameter_with_default(package, mentions, name.value)
            stated = _stated_default(mentions, name) if parameter else None
            if parameter and stated and stated.span not in compared:
                compared.add(stated.span)
                yield from _compare(package, mentions, parameter, stated)


def _parameter_with_default(package: Package, mentions: ParameterMentions, name: str) -> Parameter | None:
    parameters = mentions.tool.parameters
    parameter = parameters.items.get(name) if parameters else None
    if not parameter or parameter.default is UNKNOWN or mentions.kind == "call":
        return None
    may_mean_an_option = mentions.kind == "prose" and name in package.surface.options
    return None if may_mean_an_option else parameter


def _stated_default(mentions: ParameterMentions, name: Fact[str]) -> Fact[str] | None:
    """Returns the default in the name's own row of a table, or else between it and the next parameter on its line."""
    table = tense.table_around(name.span, mentions.doc)
    column = table.column(DEFAULT_COLUMN) if table else None
    if table and column is not None:
        cells = [row.cells[column] for row in table.rows if row.cells[0].span.holds(name.span)]
        return Fact(cells[0].text, cells[0].span) if cells else None

    end = name.span.lines.end
    for other in mentions.names:
        if name.span.end < other.span.start < end and other.value in (mentions.tool.parameters or ()):
            end = other.span.start
    values = default_values(name.span._replace(end=end))
    return values[0] if len(values) == 1 else None  # of several, each is for another case


def _compare(package: Package, mentions: ParameterMentions, parameter: Parameter, stated: Fact[str]) -> Verdicts:
    default = parameter.default
    agrees = states(stated.value, default)
    # As in "`defaultMode`", which names a setting, and in `args.limit ?? 0`, where 0 may stand for "work it out".
    is_indirect = _NAME_FROM_CODE.fullmatch(stated.value) or (default == 0 and default is not False)
    if agrees:
        yield AGREES
    elif agrees is not None and not is_indirect and not tense.is_past(package, stated.span, mentions.doc):
        tool = mentions.tool.name
        message = (
            f"`{parameter.name}` of `{tool}` defaults to {stated.value} here, but to {quoted(default)} in the source"
        )
        related = [(parameter.places[0].span, "the parameter")]
        hint = "Change the one that is wrong."
        yield Problem(stated.span, message, hint, related, f"{tool}.{parameter.name}", details=str(default))
