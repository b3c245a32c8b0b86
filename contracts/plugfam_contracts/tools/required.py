"""Checks that a parameter which the docs call optional may really be left out."""

from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Fact, Package, Problem, RuleSet, Span, Verdicts, tense
from plugfam_contracts.tools.parameter_mentions import ParameterMentions, parameter_mentions

# After a name: the "` (optional" of "`limit` (optional)", or the "`**: (number, optional" of a longer form
_SAYS_OPTIONAL = Regex(rb"(?i)[`*_: ]*+\((?:[^()\n]{1,40}, )?optional\b")
_NO = Regex(r"(?i)\W*(no|false|optional)\W*|❌|✗")  # a cell of the Required column

rules = RuleSet()


@rules.rule("not-optional", severity="warning")
def not_optional(package: Package) -> Verdicts:
    """A doc says that a parameter is optional, but the tool's schema requires it.

    The rule reads "(optional)" after the name, and a "No" in a Required column. It does not report the reverse, since
    a tool may itself demand a parameter that its schema leaves optional.
    """
    compared = set()  # one list may be found both under its tool and anywhere on the page
    for mentions in parameter_mentions(package):
        if mentions.kind != "list" or not mentions.tool.parameters:
            continue
        for name in mentions.names:
            parameter = mentions.tool.parameters.items.get(name.value)
            if not parameter or parameter.is_required is None or name.span in compared:
                continue
            compared.add(name.span)
            stated = _where_called_optional(mentions, name)
            if stated and not parameter.is_required:
                yield AGREES
            elif stated and not tense.is_past(package, stated, mentions.doc):
                tool = mentions.tool.name
                message = f"`{name.value}` is optional here, but `{tool}` requires it"
                related = [(parameter.places[0].span, "the parameter")]
                yield Problem(stated, message, "Change the one that is wrong.", related, f"{tool}.{name.value}")


def _where_called_optional(mentions: ParameterMentions, name: Fact[str]) -> Span | None:
    """Returns the name if "(optional)" follows it, or its row's Required cell if that says no."""
    if _SAYS_OPTIONAL.match(name.span.source.data, name.span.end):
        return name.span
    table = tense.table_around(name.span, mentions.doc)
    column = table.column(r"required\??") if table else None
    if not table or column is None:
        return None
    cell = table.cell_beside(name.span, column)
    return cell.span if cell and _NO.fullmatch(cell.text) else None
