"""Compares a tool's parameters with the docs where no table or list is tied to the tool, by which names occur."""

from collections.abc import Iterator

from plugfam.readers.markdown import Markdown
from plugfam.rules import Fact, Package, Span, evidence, once, tense
from plugfam.surface.model import Parameter, ToolItem
from plugfam_contracts.tools import known
from plugfam_contracts.tools.mentions import whole_words

_FEWEST_NAMED = 2  # of a tool's parameters. One may be named by chance.


def left_out(package: Package, tool: ToolItem) -> Parameter | None:
    """Returns the tool's one parameter that no doc has, if it is newer than a page that names all the others."""
    missing = _in_no_doc(package, tool)
    if len(missing) != 1:
        return None
    others = [parameter.name for parameter in tool.parameters or () if parameter is not missing[0]]
    if len(others) < _FEWEST_NAMED:
        return None

    def had_only_the_others(earlier: Package) -> bool:
        earlier_tool = earlier.surface.tools.items.get(tool.name)
        parameters = earlier_tool.parameters if earlier_tool else None
        return parameters is not None and set(parameters.items) == set(others)

    definition = [place.span for place in (*tool.places, *missing[0].places)]
    for doc in _pages_about(package, tool):
        if all(any(_as_code(doc, name)) for name in others):
            mention = next(whole_words(doc, tool.name)).span.lines
            return missing[0] if evidence.was_in_step(package, mention, definition, had_only_the_others) else None
    return None


def former_names(package: Package, tool: ToolItem) -> Iterator[Fact[str]]:
    """Yields each name that a page about the tool still has, and that Git shows was one of its parameters.

    Git is asked only if the docs name parameters, and lack one of this tool's, as after a rename.
    """
    if not tool.parameters or not _docs_name_parameters(package):
        return
    if all(_is_named_as_code(package, parameter.name) for parameter in tool.parameters):
        return
    for doc in _pages_about(package, tool):
        for name in known.former_parameter_names(package, tool):
            if name in known.parameter_names(package) or name in package.surface.options:  # the doc may mean that one
                continue
            if not tool.parameters.is_complete and known.is_string_in_code(package, name):  # a helper may read it
                continue
            places = [place for place in _as_code(doc, name) if tense.is_about_today(package, place, doc)]
            if places:
                yield Fact(name, places[0])


def _in_no_doc(package: Package, tool: ToolItem) -> list[Parameter]:
    if not tool.parameters or not tool.parameters.is_complete:
        return []
    return [parameter for parameter in tool.parameters if not _is_named(package, parameter.name)]


@once
def _docs_name_parameters(package: Package) -> bool:
    return any(_is_named_as_code(package, name) for name in known.parameter_names(package))


@once
def _is_named_as_code(package: Package, name: str) -> bool:
    return any(any(_as_code(doc, name)) for doc in known.manuals(package))


@once
def _is_named(package: Package, name: str) -> bool:
    return any(any(doc.source.words(name)) for doc in known.manuals(package))


def _pages_about(package: Package, tool: ToolItem) -> list[Markdown]:
    return [doc for doc in known.manuals(package) if any(whole_words(doc, tool.name))]


def _as_code(doc: Markdown, name: str) -> Iterator[Span]:
    """Yields each place where the doc has the name as code: `limit`, **limit**, "limit": 5, limit=5 or limit?: 5."""
    data = doc.source.data
    for place in doc.source.words(name):
        is_set_off = data.endswith((b"`", b"**"), 0, place.start)
        is_key = data.startswith((b'":', b"=", b"?:"), place.end)
        if is_set_off or is_key or (data.startswith(b":", place.end) and doc.is_in_code_block(place)):
            yield place
