"""Hosts put an SVG icon into their page through a sanitizer. These rules report what that would refuse or strip."""

import re
from collections.abc import Iterator

from plugfam.readers import schema
from plugfam.readers.regex import Regex
from plugfam.readers.svg import Element, Svg
from plugfam.rules import AGREES, BOM, Fact, Package, Problem, RuleSet, Verdicts, once
from plugfam.rules.compare import resolves
from plugfam_contracts.icons import assets

rules = RuleSet()

MAX_BYTES = 16_384  # past this, the sanitizer refuses any SVG

_NAMESPACE = "http://www.w3.org/2000/svg"
_STRIPPED_KINDS = ("XML declaration", "comment", "title", "desc")
_FOR_SCREEN_READERS = ("role", "aria-label", "aria-hidden")
_USE_PLAIN_SHAPES = "Remove it, or redraw it with plain shapes and attributes."
# What lets an attribute's value do more than draw.
_ACTIVE_CONTENT = Regex(
    r"[<>&\\]"  # markup and escapes: `&#35;fff`
    r"|(javascript|vbscript|data):"  # `javascript:run()`
    r"|expression\("  # `expression(run())`
    r"|url\((?!#[a-z][\w-]*\))",  # `url(//elsewhere)`, but not `url(#mask-1)`
    re.IGNORECASE,
)


@rules.rule("svg-unsafe")
def svg_unsafe(package: Package) -> Verdicts:
    """The SVG holds something that the hosts' sanitizer refuses.

    It may use only the elements and attributes of `schemas/svg.json`, with double quotes, no entities and no text.
    A `url(…)` may only name something in the same file. An icon under `capabilities.plugin` may also have `role`,
    `aria-label` and `aria-hidden`.
    """
    yield from _safety_verdicts(package)


def is_safe(package: Package) -> bool:
    """Whether `icons/svg-unsafe` finds nothing."""
    return all(verdict is AGREES for verdict in _safety_verdicts(package))


@once
def _safety_verdicts(package: Package) -> list[Problem | None]:
    """Returns a verdict on each element of the SVG, and a problem for all else that the hosts' sanitizer refuses."""
    svg = assets.read_svg(package)
    if not svg:  # `icons/missing` or `icons/wrong-type` reports it
        return []
    verdicts: list[Problem | None] = []
    for element in svg.elements:
        verdicts += _check_element(element, _allowed_attributes(package))

    root = svg.root
    if root.name != "svg" or "xmlns" not in root.attributes:
        hint = f'Open with `<svg xmlns="{_NAMESPACE}"`.'
        verdicts.append(Problem(root.span, "The root is no `svg` with `xmlns`", hint))

    for extra in svg.extras:  # all that is no drawing element: text, comments, CDATA and so on
        if extra.value not in _STRIPPED_KINDS:  # `icons/svg-untidy` reports those
            verdicts.append(Problem(extra.span, f"An icon may not hold this {extra.value}", "Remove it."))
    return verdicts


def _check_element(element: Element, allowed_attributes: list[str]) -> Iterator[Problem | None]:
    """One verdict on the element's name and, if that is allowed, a problem for each bad attribute."""
    allowed_names = _allowed("element")
    if element.name not in allowed_names:
        message = f"An icon may not use `<{element.name}>`"
        yield resolves(Fact(element.name, element.span), allowed_names, message, _USE_PLAIN_SHAPES)
        return
    yield AGREES
    for name, attribute in element.attributes.items():
        problem = _attribute_problem(name, attribute, allowed_attributes)
        if problem:
            yield problem


def _attribute_problem(name: str, attribute: Fact[str], allowed_names: list[str]) -> Problem | None:
    """Returns the first reason for which the hosts' sanitizer would refuse the attribute, or None."""
    if name not in allowed_names:
        message = f"An icon may not use `{name}`"
        return resolves(Fact(name, attribute.span), allowed_names, message, _USE_PLAIN_SHAPES)

    # The sanitizer sees the value as it is written, with its quotes and entities.
    _, _, written_value = attribute.span.text.partition("=")
    if written_value.lstrip().startswith("'"):
        return Problem(attribute.span, f"`{name}` has single quotes", "Use double quotes.")

    hint = "Write a plain value; a `url(#name)` names a part of this file."
    active_content = _ACTIVE_CONTENT.search(written_value)
    if active_content:
        return Problem(attribute.span, f"`{name}` may not hold `{active_content.group()}`", hint)
    if name == "xmlns" and attribute.value != _NAMESPACE:
        return Problem(attribute.span, f"`xmlns` may not hold `{attribute.value}`", hint)
    return None


def _allowed_attributes(package: Package) -> list[str]:
    if assets.has_capabilities_manifest(package):
        return [*_allowed("attribute"), *_FOR_SCREEN_READERS]
    return _allowed("attribute")


def _allowed(what: str) -> list[str]:
    """The names that an "element" or an "attribute" may have."""
    names: list[str] = schema.load("svg")["$defs"][what]["enum"]
    return names


@rules.rule("svg-untidy", fixable=True)
def svg_untidy(package: Package) -> Verdicts:
    """The SVG holds something that the sanitizer would strip.

    The file must be exactly what hosts show: no byte order mark, XML declaration, comment, title or description, and
    no white space around it, not even a final newline.
    """
    svg = assets.read_svg(package)
    if not svg:  # `icons/missing` or `icons/wrong-type` reports it
        return
    if assets.has_capabilities_manifest(package):  # only the older form of package.json is known to need this
        return
    source = svg.source
    if source.raw.startswith(BOM):
        without_mark = source.overwrite(source.data)
        yield Problem(source.span(), "The SVG starts with a byte order mark", "Remove it.", edits=[without_mark])

    gap = assets.gap_after_root_tag(svg)
    for part in _stripped_parts(svg):
        # In `<svg> <title>…</title> <rect…`, remove the whole gap: `icons/svg-off-tile` allows no space before `rect`.
        # In an unsafe SVG the gap may also hold the author's text, so remove only the part itself.
        removed = gap if gap.holds(part.span) and is_safe(package) else part.span
        hint = "Remove it: hosts show the file without."
        yield Problem(part.span, f"The SVG has {part.value}", hint, edits=[removed.replace("")])
    yield AGREES


def _stripped_parts(svg: Svg) -> list[Fact[str]]:
    """Returns each part that the sanitizer strips, as its name for a message ("this comment") and its position."""
    data = svg.source.data
    content_start = len(data) - len(data.lstrip())
    content_end = len(data.rstrip())
    parts = []
    if content_start > 0:
        parts.append(Fact("white space around it", svg.source.span(0, content_start)))
    if content_end < len(data):
        parts.append(Fact("white space around it", svg.source.span(content_end, len(data))))
    for extra in svg.extras:  # all that is no drawing element
        if extra.value in _STRIPPED_KINDS:
            parts.append(Fact(f"this {extra.value}", extra.span))
    return parts
