"""Checks that each icon file is there and of the right type, and that each PNG is valid and looks like the SVG."""

from collections.abc import Iterator

from plugfam.readers import image
from plugfam.rules import AGREES, Package, Problem, RuleSet, Unreadable, Verdicts, listed
from plugfam.surface.icons import SVG_PATH
from plugfam_contracts.icons import assets, drawing
from plugfam_contracts.icons.assets import Icon

rules = RuleSet()

_PICTURE_CHUNKS = ("IHDR", "PLTE", "IDAT", "IEND", "tRNS")  # any other chunk is metadata
_COLOUR_TYPES = {0: "grey", 2: "RGB", 3: "palette", 4: "grey and alpha", 6: "RGBA"}  # by their number in the header
_REDRAW_HINT = f"Draw it again from {SVG_PATH}."


@rules.rule("missing", fixable=True)
def missing(package: Package) -> Verdicts:
    """An icon's file is not there."""
    for icon in assets.required_icons(package):
        if package.has(icon.path):
            yield AGREES
        else:
            yield _missing_file(package, icon)


def _missing_file(package: Package, icon: Icon) -> Problem:
    at = icon.entry["src"].span
    message = f"{icon.path} is missing"
    path_in_other_case = package.find(icon.path)
    if path_in_other_case:
        return Problem(at, message, f"Rename {path_in_other_case}: letter case counts.", subject=icon.path)
    if not icon.is_png:
        return Problem(at, message, "Add it.", subject=icon.path)
    return Problem(at, message, _REDRAW_HINT, subject=icon.path, edits=drawing.redraw_edits(package, icon))


@rules.rule("wrong-type", fixable=True)
def wrong_type(package: Package) -> Verdicts:
    """An icon's file is not what its name says.

    A renamed JPEG, an empty file and a Git LFS pointer are the usual ones. A Git install fetches no LFS content.
    """
    for icon in assets.required_icons(package):
        if assets.has_right_type(package, icon):
            yield AGREES
        elif package.has(icon.path):  # `icons/missing` reports a file that is not there
            yield _file_of_wrong_type(package, icon)


def _file_of_wrong_type(package: Package, icon: Icon) -> Problem:
    source = package.binary(icon.path)
    file_type = image.file_type(source.data) or "no picture that plugfam knows"
    message = f"{icon.path} is {file_type}"
    if "LFS" in file_type:  # the picture that it points at may be the right one, so it is not drawn anew
        return Problem(source.span(), message, "Commit the file itself, outside LFS.", subject=icon.path)
    if not icon.is_png:
        return Problem(source.span(), message, "Export an SVG.", subject=icon.path)
    return Problem(source.span(), message, _REDRAW_HINT, subject=icon.path, edits=drawing.redraw_edits(package, icon))


@rules.rule("png-invalid", fixable=True)
def png_invalid(package: Package) -> Verdicts:
    """A PNG is damaged, or has the wrong dimensions, file size or encoding.

    It must decode in full, have the size that its name says, and stay within `icons.png-bytes`. It must be 8-bit RGB or
    RGBA, with no metadata: only IHDR, PLTE, IDAT, IEND and tRNS chunks.
    """
    for icon in _present_pngs(package):
        faults = list(_faults(package, icon))
        if not faults:
            yield AGREES
            continue
        at = package.binary(icon.path).span()
        edits = drawing.redraw_edits(package, icon)
        yield Problem(at, f"{icon.path} {listed(faults)}", _REDRAW_HINT, subject=icon.path, edits=edits)


@rules.rule("png-stale", severity="warning", fixable=True)
def png_stale(package: Package) -> Verdicts:
    """A PNG no longer looks like the SVG.

    plugfam compares the two at 32 pixels, which hides the differences between renderers but shows a changed shape or
    colour. The fix draws the PNG again, if Git shows that it matched an earlier SVG.
    """
    if not drawing.can_draw(package):  # other rules report an SVG that is missing, unsafe or not square
        return
    svg_source = package.text(SVG_PATH)
    for icon in _present_pngs(package):
        if any(_faults(package, icon)):  # `icons/png-invalid` reports it
            continue
        png = assets.read_png(package, icon.path)
        if drawing.looks_like_svg(package, png.pixels):
            yield AGREES
            continue
        yield Problem(
            png.source.span(),
            f"{icon.path} does not look like the SVG",
            _REDRAW_HINT,
            related=[(svg_source.span(), "the drawing")],
            subject=icon.path,
            edits=drawing.redraw_edits(package, icon),
            details=svg_source.data,  # an ignore ends when the SVG changes again
        )


def _present_pngs(package: Package) -> list[Icon]:
    return [icon for icon in assets.png_icons(package) if assets.has_right_type(package, icon)]


def _faults(package: Package, icon: Icon) -> Iterator[str]:
    """What is wrong with a PNG, each as words that follow its name: "carries metadata (tEXt)"."""
    try:
        png = assets.read_png(package, icon.path)
    except Unreadable as error:
        yield error.message.removeprefix("This PNG ")
        return
    if png.width != icon.size or png.height != icon.size:
        yield f"is {png.width}×{png.height}, not {icon.size}×{icon.size}"

    byte_count = len(png.source.raw)
    max_bytes = assets.max_png_bytes(package, icon)
    if byte_count > max_bytes:
        yield f"has {byte_count:,} bytes, over the limit of {max_bytes:,}"

    # Only the older form of package.json is known to limit a PNG's encoding.
    if not assets.has_capabilities_manifest(package):
        yield from _encoding_faults(png)


def _encoding_faults(png: image.Png) -> Iterator[str]:
    colour_type = _COLOUR_TYPES[png.colour_type]
    if png.depth != 8 or colour_type not in ("RGB", "RGBA"):
        yield f"is {png.depth}-bit {colour_type}, not 8-bit RGB or RGBA"

    distinct_chunks = dict.fromkeys(png.chunks)
    metadata = [chunk for chunk in distinct_chunks if chunk not in _PICTURE_CHUNKS]
    if metadata:
        yield f"carries metadata ({', '.join(metadata)})"
