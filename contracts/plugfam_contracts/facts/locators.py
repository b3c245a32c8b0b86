"""Finds what a place in plugfam.toml, such as `a.ts#MAX` or `README.md#Limits`, names after its `#`."""

import re

from plugfam.readers import typescript
from plugfam.readers.data import Node
from plugfam.readers.markdown import Cell, heading_slug
from plugfam.readers.regex import Regex
from plugfam.rules import Source, Span, bad_config, did_you_mean, listed
from plugfam_contracts.facts.places import Place, Unmatched

FIX_THE_PLACE = "Fix the place, or state the fact there."

# One step of `a.b[0]["c.d"].*`
_STEP = Regex(
    r"""\["(?P<double_quoted>[^"]*)"\]"""
    r"""|\['(?P<single_quoted>[^']*)'\]"""
    r"|\[(?P<index>\d{1,9}|\*)\]"
    r"|(?P<name>[^.\[]+)"
)
_DATA_SUFFIXES = (".json", ".jsonc", ".yaml", ".yml", ".toml")


def whole(source: Source) -> Span:
    return source.span(0, len(source.data))


def nodes(place: Place) -> list[Node]:
    """Returns the values at the path after the `#`, such as `limits.sizes[0]`. A `*` in the path takes every child.

    In a data file the path starts at the top. In source code, its first step is the name of a constant.
    """
    steps = _steps(place.locator)
    if place.path.lower().endswith(_DATA_SUFFIXES):
        found = [place.package.data(place.path)]
    else:
        found = [_constant(place, steps.pop(0))]

    for step in steps:
        children = []
        known_keys: list[str] = []  # for "Did you mean"
        for node in found:
            known_keys += node.mapping
            children += [child for child in node if step in ("*", child.key)]
        if not children:
            raise _no_such_name(place, step, known_keys)
        found = children
    return found


def _steps(locator: str) -> list[str]:
    """Splits `a[0]["c.d"]` into `a`, `0` and `c.d`."""
    # Of the pattern's groups, only one matches at a time.
    steps = ["".join(step.groups(default="")) for step in _STEP.finditer(locator)]
    return steps or [""]  # a locator such as `.` names the key "", which is then reported as missing


def _constant(place: Place, name: str) -> Node:
    if place.path.endswith(typescript.SUFFIXES):
        return _typescript_constant(place, name)
    if place.path.endswith(".py"):
        return _python_constant(place, name)
    message = f"plugfam reads no names or keys in {place.path}"
    raise bad_config(place.spec.span, message, "Use a `regex` in place of `#`.")


def _typescript_constant(place: Place, name: str) -> Node:
    """Returns the constant of that name or, failing that, the literal type."""
    program = place.package.program
    module = program.module(place.path)
    constant = program.evaluator.constant(module, name) or program.evaluator.constant(module, name, is_type=True)
    if not constant:
        raise _no_such_name(place, name, [*module.names.values, *module.names.types])
    return constant.node


def _python_constant(place: Place, name: str) -> Node:
    from plugfam.readers import python

    constant = python.constant(place.package.text(place.path), name)
    if not constant:
        raise _no_such_name(place, name, known=[])
    return constant


def _no_such_name(place: Place, name: str, known: list[str]) -> Unmatched:
    return Unmatched(place.target, f"{place.path} has no `{name}`", did_you_mean(name, known) + FIX_THE_PLACE)


def sections(place: Place) -> list[Span]:
    """Returns the doc's sections under the heading that follows the `#`, or the whole doc if there is no `#`."""
    doc = place.package.markdown(place.path)
    if not place.locator:
        return [whole(doc.source)]
    found = [heading.section for heading in doc.headings if _words(heading.text) == _words(place.locator)]
    if not found:
        titles = [heading.text for heading in doc.headings]
        hint = did_you_mean(place.locator, titles) + "Name a heading after the `#`."
        raise Unmatched(place.target, f"{place.path} has no heading `{place.locator}`", hint)
    return found


def cells(place: Place) -> list[Cell]:
    """Returns the table cells under the `column` title that plugfam.toml gives. With a `row`, only that row's cell."""
    wanted_column = place.spec["column"]
    wanted_row = place.spec["row"]
    within = sections(place)
    found = []
    has_column = False
    column_titles = []
    for table in place.package.markdown(place.path).tables:
        if not any(section.holds(table.span) for section in within):
            continue
        column_titles += [cell.text for cell in table.header.cells]
        column = table.column(re.escape(wanted_column.text))
        if column is None:
            continue
        has_column = True
        for row in table.rows:
            row_title = row.cells[0].text
            if not wanted_row or _words(row_title) == _words(wanted_row.text):
                found.append(row.cells[column])

    if not has_column:
        hint = f"The columns there are {listed(dict.fromkeys(column_titles))}."
        raise Unmatched(wanted_column, f"{place.target.text} has no column `{wanted_column.text}`", hint)
    return [cell for cell in found if cell.text.strip("-–— ")]  # A cell with only a dash has no value.


def _words(title: str) -> list[str]:
    """Returns a heading's words, which are the same for its text, `What is new?`, and its anchor, `what-is-new`."""
    spaced = " ".join(title.split())  # a slug drops a tab or a no-break space, which would join two words
    return heading_slug(spaced).replace("-", " ").split()
