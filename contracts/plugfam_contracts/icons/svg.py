"""Checks the SVG icon's size, its canvas, and its tile: the rounded square behind each icon of a family."""

import re
from collections.abc import Iterator

from plugfam.readers.regex import Regex
from plugfam.readers.svg import Element, Svg
from plugfam.rules import AGREES, Fact, Package, Problem, RuleSet, Verdicts, listed
from plugfam_contracts.icons import assets, svg_safety

rules = RuleSet()

_NUMBER = Regex(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")  # `48`, `-1.5`, `.5`, `1e-5`
_NUMBER_SEPARATOR = r"[\s,]+"  # as in `0 0 48 48` or `0,0,48,48`
_FIXED_COLOUR = "#[0-9a-fA-F]{6}"  # `#223344`
_MAX_REACH = 4  # a coordinate may be this many times the canvas's side


@rules.rule("svg-too-large")
def svg_too_large(package: Package) -> Verdicts:
    """The SVG has too many bytes.

    The limit is `icons.svg-bytes` for an icon in the family's style. For a vendor's logo it is the sanitizer's, 16,384.
    """
    svg = assets.read_svg(package)
    if not svg:  # `icons/missing` or `icons/wrong-type` reports it
        return
    limit = svg_safety.MAX_BYTES
    if _must_follow_family_style(package):
        limit = package.setting("icons", "svg-bytes").value
    byte_count = len(svg.source.data.strip())  # the sanitizer strips the white space around it
    if byte_count <= limit:
        yield AGREES
    else:
        message = f"The SVG has {byte_count:,} bytes, and the limit is {limit:,}"
        hint = "Simplify its paths, or round their numbers."
        yield Problem(svg.source.span(), message, hint, details=str(byte_count))


@rules.rule("svg-off-canvas")
def svg_off_canvas(package: Package) -> Verdicts:
    """The SVG's canvas is wrong, or its drawing strays far outside.

    The `viewBox` must be square. With the family's tile, its side must be `icons.canvas`. For a vendor's logo it may
    have any size, but must start at `0 0`. No coordinate may be over four times the side.
    """
    svg = assets.read_svg(package)
    if not svg:  # `icons/missing` or `icons/wrong-type` reports it
        return
    view_box = svg.root.attributes.get("viewBox", Fact("", svg.root.span))
    parts = re.split(_NUMBER_SEPARATOR, view_box.value.strip())
    numbers = [float(part) for part in parts if _NUMBER.fullmatch(part)]
    if not _is_square(numbers):
        yield Problem(view_box.span, "The SVG has no square `viewBox`", "Give it four numbers, the last two equal.")
        return

    left, top, side, _ = numbers
    tile_side = package.setting("icons", "canvas").value
    if _needs_tile(package) and side != tile_side:
        hint = f'Draw on `viewBox="0 0 {tile_side} {tile_side}"`, or set `icons.canvas`.'
        yield Problem(view_box.span, f"The canvas is {side:g} units a side", hint)
    elif assets.is_vendor_mark(package) and (left != 0 or top != 0):
        yield Problem(view_box.span, "A mark's `viewBox` must start at `0 0`", "Move the drawing with a `transform`.")

    for outline in _outlines(svg):
        yield _check_reach(package, outline, side)


def _is_square(view_box: list[float]) -> bool:
    if len(view_box) != 4:
        return False
    _left, _top, width, height = view_box
    return width > 0 and width == height


def _outlines(svg: Svg) -> Iterator[Fact[str]]:
    """Each attribute that lists coordinates: a path's `d`, or a polygon's `points`."""
    for element in svg.elements:
        for name in ("d", "points"):
            if name in element.attributes:
                yield element.attributes[name]


def _check_reach(package: Package, outline: Fact[str], canvas_side: float) -> Problem | None:
    """Checks that no coordinate of a path lies far outside the canvas."""
    if assets.has_capabilities_manifest(package):  # this limit is known only for the older manifests
        return AGREES
    distances = [abs(float(number)) for number in _NUMBER.findall(outline.value)]
    reach = max(distances, default=0)
    if reach <= _MAX_REACH * canvas_side:
        return AGREES
    message = f"This reaches {reach:g}, on a canvas of {canvas_side:g}"
    return Problem(outline.span, message, "Scale the path's own numbers to the canvas.")


@rules.rule("svg-off-tile")
def svg_off_tile(package: Package) -> Verdicts:
    """The icon lacks the family's tile, which is the rounded square behind each icon.

    Straight after the root tag must come a `rect` that fills the canvas, with `icons.tile-radius` corners and a fixed
    colour. `currentColor` would change with the page. A vendor's logo needs no tile, and with `icons.tile = false` no
    icon does.
    """
    svg = assets.read_svg(package)
    if not svg or not _needs_tile(package):
        return
    yield from _check_tile(package, svg)
    for element in svg.elements:
        for attribute in element.attributes.values():
            if "currentColor" in attribute.value:
                yield Problem(attribute.span, "`currentColor` changes with the page", "Use a fixed colour.")


def _check_tile(package: Package, svg: Svg) -> Verdicts:
    """Checks that the SVG opens with the tile: the rounded square on which each icon of a family stands."""
    side = _setting_as_text(package, "canvas")
    radius = _setting_as_text(package, "tile-radius")
    hint = (
        f'Open with `<rect width="{side}" height="{side}" rx="{radius}" fill="#RRGGBB"/>`. '
        "For a vendor's logo, declare `vendor.mark`; for a family with no tile, set `icons.tile = false`."
    )
    tile = svg.first_child or svg.root  # in an empty SVG, the finding points at the root
    if tile.name != "rect":
        yield Problem(tile.span, "The SVG does not open with the tile", hint)
        return
    if assets.gap_after_root_tag(svg).text.isspace():
        yield Problem(tile.span, "There is white space before the tile", "Put the `rect` straight after the root tag.")
    patterns = {"width": side, "height": side, "rx": re.escape(radius), "fill": _FIXED_COLOUR}
    yield _check_tile_attributes(tile, patterns, hint)


def _check_tile_attributes(tile: Element, patterns: dict[str, str], hint: str) -> Problem | None:
    """Returns one problem that names all the attributes that do not match their pattern, and points at the first."""
    faults = []
    for name, pattern in patterns.items():
        attribute = tile.attributes.get(name, Fact("missing", tile.span))
        if not re.fullmatch(pattern, attribute.value):
            faults.append(Fact(f"`{name}` is {attribute.value}", attribute.span))
    if not faults:
        return AGREES
    first_fault = faults[0]
    return Problem(first_fault.span, f"The tile's {listed(fault.value for fault in faults)}", hint)


def _setting_as_text(package: Package, key: str) -> str:
    """A number as an SVG has it: `11`, not `11.0`."""
    number = package.setting("icons", key).value
    return f"{number:g}"


def _needs_tile(package: Package) -> bool:
    return _must_follow_family_style(package) and bool(package.setting("icons", "tile").value)


def _must_follow_family_style(package: Package) -> bool:
    """Whether the family's look applies. A vendor's mark, and an icon under `capabilities`, may look as they like."""
    return not assets.has_capabilities_manifest(package) and not assets.is_vendor_mark(package)
