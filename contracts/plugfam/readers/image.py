"""Pictures: what a file really is, a PNG's structure and pixels, and an SVG drawn."""

from __future__ import annotations

import io
import re
import struct
import zlib
from typing import TYPE_CHECKING, NamedTuple

from plugfam.model import Source, Unreadable

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SIDE = 4096
THUMBNAIL = 32

_SIGNATURES = {
    "a PNG": rb"\x89PNG\r\n\x1a\n",
    "empty": rb"\s*\Z",
    "a PNG whose line ends were converted": rb"\x89PNG\r*\n\x1a",
    "a JPEG": rb"\xff\xd8\xff",
    "a GIF": rb"GIF8[79]a",
    "a WebP image": rb"(?s)RIFF....WEBP",
    "a Git LFS pointer": rb"version https://git-lfs",
    "a web page": rb"(?i)\s*<(!doctype html|html)",
    "an SVG": rb"(?s)\s*<(svg|[?!].{0,2000}<svg)",
}


class Png(NamedTuple):
    source: Source
    width: int
    height: int
    depth: int
    colour_type: int
    chunks: list[str]
    pixels: Image


def nature(data: bytes) -> str | None:
    """What these bytes are, in words that follow "is"."""
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, data)), None)


def read_png(source: Source) -> Png:
    """Checks every chunk's checksum and decodes every pixel."""
    from PIL.PngImagePlugin import PngImageFile

    try:
        chunks = _chunks(source.raw)
        width, height, depth, colour_type = struct.unpack_from(">IIBB", source.raw, 16)
        if max(width, height) > MAX_SIDE:
            raise ValueError(f"it is {width}×{height}, and the limit is {MAX_SIDE} pixels a side")
        pixels = PngImageFile(io.BytesIO(source.raw))
        pixels.load()
    except (OSError, SyntaxError, ValueError, EOFError, struct.error) as error:
        raise Unreadable(source.span(), f"This PNG cannot be decoded: {error}", "Export it again.") from None
    return Png(source, width, height, depth, colour_type, chunks, pixels)


def _chunks(data: bytes) -> list[str]:
    names: list[str] = []
    offset = 8
    while offset < len(data) and "IEND" not in names[-1:]:
        end = offset + 12 + int.from_bytes(data[offset : offset + 4])
        names.append(data[offset + 4 : offset + 8].decode("ascii", "replace"))
        if end > len(data):
            raise ValueError("it is cut short")
        if zlib.crc32(data[offset + 4 : end - 4]) != int.from_bytes(data[end - 4 : end]):
            raise ValueError(f"its {names[-1]} chunk fails its checksum")
        offset = end
    if not data.startswith(b"\0\0\0\rIHDR", 8):
        raise ValueError("it has no IHDR header")
    if names[-1] != "IEND" or offset < len(data):
        raise ValueError("it does not end with an IEND chunk")
    return names


def draw(svg: bytes, side: int) -> Image:
    """Give this only an SVG that refers to nothing outside itself. Raises ValueError for one that cannot be drawn."""
    from PIL.PngImagePlugin import PngImageFile
    from resvg_py import svg_to_bytes

    drawn = svg_to_bytes(svg.decode(), width=side, height=side, dpi=96, skip_system_fonts=True)
    return PngImageFile(io.BytesIO(drawn)).convert("RGBA")


def encode(pixels: Image, max_bytes: int) -> bytes:
    """A true-colour PNG with no metadata. Where it would be too large, it gives up the lowest bits of each colour."""
    for lost_bits in range(5):
        levels = [min(255, round(level / 2**lost_bits) * 2**lost_bits) for level in range(256)]
        encoded = io.BytesIO()
        pixels.point(levels * 4).save(encoded, "PNG", optimize=True)
        if encoded.tell() <= max_bytes:
            break
    return encoded.getvalue()


def thumbnail(pixels: Image) -> Image:
    """Premultiplied, so that the colour of what is transparent does not count."""
    from PIL.Image import Resampling

    opaque = pixels if pixels.mode == "RGBA" else pixels.convert("RGBA")
    return opaque.convert("RGBa").resize((THUMBNAIL, THUMBNAIL), Resampling.BOX, reducing_gap=1)


def look_alike(first: Image, second: Image) -> bool:
    """Two renderers differ a little along edges. A changed shape differs much in places; a changed colour, widely."""
    from PIL.ImageChops import difference

    counts = difference(first, second).histogram()
    bands = [counts[start : start + 256] for start in range(0, len(counts), 256)]
    return all(sum(band[96:]) <= 2 and sum(band[12:]) <= THUMBNAIL**2 // 4 for band in bands)
