"""Which icon files a plugin has to offer, and where its manifest declares them."""

from plugfam.readers.data import Node
from plugfam.workspace.package import Package, once

SVG_PATH = "assets/icon.svg"


@once
def section(package: Package) -> Node:
    """Returns the part of package.json that has `icons` and `vendor`: `capabilities.plugin` or the older `opencode`."""
    newest = package.manifest["capabilities"]["plugin"]
    older = package.manifest["opencode"]
    if newest["icons"]:
        return newest
    if newest and not older:  # no icons are declared yet, and this is the only place for them
        return newest
    return older


def is_adopted(package: Package) -> bool:
    """Whether package.json exports or declares any icon. A plugin that does must have the SVG and every PNG."""
    manifest = package.manifest
    is_exported = any(manifest["exports"][export_name(path)] for path in paths(package))
    is_declared = section(package)["icons"] or manifest["opencode"]["vendor"] or manifest["jelly"]["icon"]
    return is_exported or bool(is_declared)


def png_sizes(package: Package) -> list[int]:
    """The width of each PNG in pixels, from small to large."""
    max_bytes_by_size = package.setting("icons", "png-bytes").mapping
    return sorted(int(size) for size in max_bytes_by_size)


def png_path(size: int) -> str:
    return f"assets/icon-{size}.png"


def paths(package: Package) -> list[str]:
    """The whole set: the SVG, then a PNG of each size."""
    png_paths = [png_path(size) for size in png_sizes(package)]
    return [SVG_PATH, *png_paths]


def export_name(path: str) -> str:
    """An icon's key in `exports`: `./icon.svg` for `assets/icon.svg`."""
    return "./" + path.removeprefix("assets/")
