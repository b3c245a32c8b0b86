"""Draws the SVG: to compare a PNG with it, and to replace a PNG where no picture would be lost."""

from __future__ import annotations

from typing import TYPE_CHECKING

from plugfam.readers import image
from plugfam.rules import Edit, Package, Unreadable, evidence, join, once
from plugfam.surface.icons import SVG_PATH
from plugfam_contracts.icons import assets, svg_safety
from plugfam_contracts.icons.assets import Icon

if TYPE_CHECKING:
    from PIL.Image import Image

_COMPARED_SIZE = 2 * image.THUMBNAIL  # drawn larger and then shrunk, so that its edges blur as a PNG's do


def can_draw(package: Package) -> bool:
    """Whether the SVG can be drawn: it is there, safe, square and not too large."""
    return _svg_thumbnail(package) is not None


def looks_like_svg(package: Package, picture: Image) -> bool:
    svg_thumbnail = _svg_thumbnail(package)
    if svg_thumbnail is None:
        return False
    return image.look_alike(image.thumbnail(picture), svg_thumbnail)


def redraw_edits(package: Package, icon: Icon) -> list[Edit]:
    """Returns the edit that draws the PNG anew from the SVG.

    There is none where that would lose a picture, or where the new PNG would break the contract too.
    """
    drawn = _draw(package, icon.size)
    if drawn is None or _is_separate_artwork(package, icon):
        return []

    max_bytes = assets.max_png_bytes(package, icon)
    png_data = image.encode(drawn, max_bytes)
    if len(png_data) > max_bytes:
        return []
    if package.has(icon.path):
        return [package.binary(icon.path).overwrite(png_data)]
    return [Edit.create(join(package.path, icon.path), png_data)]


def _is_separate_artwork(package: Package, icon: Icon) -> bool:
    """Whether the PNG matches neither today's SVG nor an earlier one in Git. Redrawing it would then lose a picture."""
    try:
        picture = assets.read_png(package, icon.path).pixels
    except Unreadable:  # missing, damaged or no PNG at all
        return False
    if looks_like_svg(package, picture):
        return False
    looked_like_earlier_svg = evidence.was_in_step(
        package,
        claim=None,  # any commit will do, however old the PNG is
        truths=[package.text(SVG_PATH).span()],
        agrees=lambda earlier: looks_like_svg(earlier, picture),
    )
    return not looked_like_earlier_svg


@once
def _svg_thumbnail(package: Package) -> Image | None:
    drawn = _draw(package, _COMPARED_SIZE)
    if drawn is None:
        return None
    return image.thumbnail(drawn)


def _draw(package: Package, size: int) -> Image | None:
    """Returns the SVG as a square of `size` pixels, or None if it is missing, too large, unsafe or not square."""
    svg = assets.read_svg(package)
    if not svg or len(svg.source.data) > svg_safety.MAX_BYTES:
        return None
    if not svg_safety.is_safe(package):  # it could make the renderer read a file
        return None
    try:
        drawn = image.draw(svg.source.data, size)
    except ValueError as error:
        raise Unreadable(svg.source.span(), f"The SVG cannot be drawn: {error}", "Fix it.") from None
    is_square = drawn.size == (size, size)
    return drawn if is_square else None
