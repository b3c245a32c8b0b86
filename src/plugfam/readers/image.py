"""Tells an image file's real type, reads and writes PNGs, draws SVGs, and compares pictures."""

from __future__ import annotations

import io
import re
import struct
import zlib
from typing import TYPE_CHECKING

from plugfam.model import Record, Source, Unreadable

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SIDE = 4096  # pixels
THUMBNAIL = 32  # pixels a side

# How each kind of file starts. The first that matches wins.
_SIGNATURES = {
    "a PNG": rb"\x89PNG\r\n\x1a\n",
    "empty": rb"\s*\Z",
    "a PNG whose line ends were converted": rb"\x89PNG\r*\n\x1a",
    "a JPEG": rb"\xff\xd8\xff",
    "a GIF": rb"GIF8[79]a",
    "a WebP image": rb"(?s)RIFF....WEBP",
    "a Git LFS pointer": rb"version https://git-lfs",
    "a web page": rb"(?i)\s*<(!doctype html|html)",
    "an SVG": rb"(?s)\s*<(svg|[?!].{0,2000}<svg)",  # `<svg`, perhaps after `<?xml …?>` or a comment
}

# A PNG is a signature and then chunks. A chunk is three fields around its content: length, name, content, checksum.
_SIGNATURE_BYTES = 8
_FIELD_BYTES = 4
_HEADER_OPENING = b"\0\0\0\x0dIHDR"  # the first chunk's length, 13, and its name
_HEADER_FIELDS = ">IIBB"  # width, height, bit depth, colour type

_LEVELS = 256  # of one channel: red, green, blue or alpha
_CHANNELS = 4
_MAX_LOST_BITS = 4

# How far one channel of two thumbnails may differ: by how many levels, in how many pixels.
_LARGE_DIFFERENCE = 96
_MAX_LARGE_DIFFERENCES = 2
_SMALL_DIFFERENCE = 12
_MAX_SMALL_DIFFERENCES = THUMBNAIL * THUMBNAIL // 4


class Png(Record):
    source: Source
    width: int
    height: int
    depth: int
    colour_type: int
    chunks: list[str]  # their names, such as "IHDR"
    pixels: Image


def file_type(data: bytes) -> str | None:
    """Returns what kind of file these bytes are, in words such as "a PNG", or None for an unknown kind."""
    for description, signature in _SIGNATURES.items():
        if re.match(signature, data):
            return description
    return None


def read_png(source: Source) -> Png:
    """Checks every chunk's checksum and decodes every pixel."""
    from PIL.PngImagePlugin import PngImageFile

    try:
        chunks = _chunk_names(source.raw)
        header_start = _SIGNATURE_BYTES + len(_HEADER_OPENING)
        width, height, depth, colour_type = struct.unpack_from(_HEADER_FIELDS, source.raw, header_start)
        if max(width, height) > MAX_SIDE:
            raise ValueError(f"it is {width}×{height}, and the limit is {MAX_SIDE} pixels a side")
        pixels = PngImageFile(io.BytesIO(source.raw))
        pixels.load()
    except (OSError, SyntaxError, ValueError, EOFError, struct.error) as error:
        raise Unreadable(source.span(), f"This PNG cannot be decoded: {error}", "Export it again.") from None
    return Png(source, width, height, depth, colour_type, chunks, pixels)


def _chunk_names(data: bytes) -> list[str]:
    """Returns the names of a PNG's chunks. Raises ValueError unless they are intact, and run from IHDR to IEND."""
    names = []
    offset = _SIGNATURE_BYTES
    while offset < len(data):
        name, offset = _read_chunk(data, offset)
        names.append(name)
        if name == "IEND":
            break
    if not data.startswith(_HEADER_OPENING, _SIGNATURE_BYTES):
        raise ValueError("it has no IHDR header")
    if names[-1] != "IEND" or offset < len(data):
        raise ValueError("it does not end with an IEND chunk")
    return names


def _read_chunk(data: bytes, start: int) -> tuple[str, int]:
    """The name of the chunk at `start`, and where it ends. Raises ValueError for a damaged one."""
    name_start = start + _FIELD_BYTES
    content_start = name_start + _FIELD_BYTES
    content_length = int.from_bytes(data[start:name_start])
    checksum_start = content_start + content_length
    end = checksum_start + _FIELD_BYTES
    if end > len(data):
        raise ValueError("it is cut short")
    name = data[name_start:content_start].decode("ascii", "replace")
    checksum = int.from_bytes(data[checksum_start:end])
    if zlib.crc32(data[name_start:checksum_start]) != checksum:
        raise ValueError(f"its {name} chunk fails its checksum")
    return name, end


def draw(svg: bytes, side: int) -> Image:
    """Draws the SVG at `side` pixels, or raises ValueError. Give it only an SVG that refers to no other file."""
    from PIL.PngImagePlugin import PngImageFile
    from resvg_py import svg_to_bytes

    drawn = svg_to_bytes(svg.decode(), width=side, height=side, dpi=96, skip_system_fonts=True)
    return PngImageFile(io.BytesIO(drawn)).convert("RGBA")


def encode(pixels: Image, max_bytes: int) -> bytes:
    """Returns a PNG with no metadata. Colours are rounded until it fits `max_bytes`, or as far as is allowed."""
    for lost_bits in range(_MAX_LOST_BITS + 1):
        encoded = io.BytesIO()
        _rounded(pixels, step=2**lost_bits).save(encoded, "PNG", optimize=True)
        if encoded.tell() <= max_bytes:
            break
    return encoded.getvalue()


def _rounded(pixels: Image, step: int) -> Image:
    """The picture with each level rounded to a multiple of `step`. Fewer levels compress better."""
    highest = _LEVELS - 1
    new_levels = [min(highest, round(level / step) * step) for level in range(_LEVELS)]
    return pixels.point(new_levels * _CHANNELS)  # `point` takes one table for each channel, end to end


def thumbnail(pixels: Image) -> Image:
    """Returns a small copy to compare. Colours are multiplied by alpha ("RGBa"), so invisible pixels are all alike."""
    from PIL.Image import Resampling

    with_alpha = pixels if pixels.mode == "RGBA" else pixels.convert("RGBA")
    premultiplied = with_alpha.convert("RGBa")
    return premultiplied.resize((THUMBNAIL, THUMBNAIL), Resampling.BOX, reducing_gap=1)


def look_alike(first: Image, second: Image) -> bool:
    """Whether two thumbnails show the same picture.

    Two renderers differ a little along edges, which passes. A changed shape differs much in a few pixels, and a changed
    colour a little in many.
    """
    from PIL.ImageChops import difference

    histogram = difference(first, second).histogram()  # one channel after another
    for channel_start in range(0, len(histogram), _LEVELS):
        pixels_by_difference = histogram[channel_start : channel_start + _LEVELS]
        if sum(pixels_by_difference[_LARGE_DIFFERENCE:]) > _MAX_LARGE_DIFFERENCES:
            return False
        if sum(pixels_by_difference[_SMALL_DIFFERENCE:]) > _MAX_SMALL_DIFFERENCES:
            return False
    return True
