"""Reads the icons that a plugin must have: each icon's entry in package.json, and its file."""

from plugfam.readers import image
from plugfam.readers.data import Node
from plugfam.readers.svg import Svg
from plugfam.rules import Package, Picture, Record, Span, once
from plugfam.surface import icons
from plugfam.surface.icons import SVG_PATH


class Icon(Record):
    path: str
    size: int  # a PNG's width and height in pixels; 0 for the SVG
    entry: Node  # its declaration; false where the manifest lacks it

    @property
    def is_png(self) -> bool:
        return self.path != SVG_PATH


def has_capabilities_manifest(package: Package) -> bool:
    """Whether package.json has the newer form, with its icons under `capabilities.plugin` and not under `opencode`.

    The rules on an icon's look and encoding were learnt from the older form. Nothing shows that hosts apply them to the
    newer form, so those rules skip such a package.
    """
    return icons.section(package).key == "plugin"  # the section is `capabilities.plugin` or `opencode`


def is_vendor_mark(package: Package) -> bool:
    """Whether the icon is the logo of the product that the plugin wraps."""
    return icons.section(package)["vendor"]["mark"].value is True


def required_icons(package: Package) -> list[Icon]:
    """The SVG, then each PNG from small to large."""
    return [svg_icon(package), *png_icons(package)]


@once
def svg_icon(package: Package) -> Icon:
    return Icon(SVG_PATH, size=0, entry=_entry_for(package, SVG_PATH))


@once
def png_icons(package: Package) -> list[Icon]:
    pngs = []
    for size in icons.png_sizes(package):
        path = icons.png_path(size)
        pngs.append(Icon(path, size, _entry_for(package, path)))
    return pngs


def _entry_for(package: Package, path: str) -> Node:
    """Returns the item of the manifest's `icons` list whose `src` is `path`, such as `{"src": "assets/icon.svg"}`."""
    declared = icons.section(package)["icons"]
    entries_by_path = {entry["src"].text: entry for entry in declared}
    absent = declared[path]  # a list has no such key, so this is a false node at the list, for a finding to point at
    return entries_by_path.get(path, absent)


def has_right_type(package: Package, icon: Icon) -> bool:
    """Whether the file is there, and is of the type that its name says."""
    if not package.has(icon.path):
        return False
    file_type = image.file_type(package.binary(icon.path).data)
    if icon.is_png:
        return file_type == "a PNG"
    # A file of no known type (None) may be a damaged SVG. It passes here, so that the XML parser says what is wrong.
    return file_type in ("an SVG", None)


@once
def read_svg(package: Package) -> Svg | None:
    """Returns the parsed SVG, or None where the file is missing or of another type, which other rules report."""
    if not has_right_type(package, svg_icon(package)):
        return None
    return Svg(package.text(SVG_PATH))


def gap_after_root_tag(svg: Svg) -> Span:
    """Returns the text between `<svg …>` and the first element inside it."""
    if svg.first_child is None:
        return svg.root.span.after
    return svg.source.span(svg.root.span.end, svg.first_child.span.start)


@once
def read_png(package: Package, path: str) -> image.Png:
    return image.read_png(package.binary(path))


def max_png_bytes(package: Package, icon: Icon) -> int:
    max_bytes_by_size = package.setting("icons", "png-bytes").mapping
    return int(max_bytes_by_size[str(icon.size)])


def pictures(package: Package) -> list[Picture]:
    """The icon files that are there, for a report to show."""
    present = [icon for icon in required_icons(package) if has_right_type(package, icon)]
    return [Picture(icon.path, package.binary(icon.path).raw) for icon in present]
