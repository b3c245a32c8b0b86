"""A release's downloads. They are made from the tag's objects alone, so the same tag gives the same bytes."""

import gzip
import hashlib
import io
import re
import tarfile
import zipfile
from collections.abc import Iterator, Mapping

from plugfam.package import Package
from plugfam.release.checkout import Checkout

SUMS = "SHA256SUMS"

_TIME = 315_532_800  # 1980-01-01, the earliest that a zip file can state
_LINK = 0o120000

File = tuple[str, int, bytes]  # path, mode, content


def make(checkout: Checkout, tree: str, package: Package, version: str) -> dict[str, bytes]:
    """By file name: the archive, in npm's layout or Agent Zero's, then its digest."""
    stem = re.sub(r"[^A-Za-z0-9_.-]+", "-", f"{package.name}-{version}").strip("-.")  # GitHub renames any other
    suffix, pack = (".zip", _zip) if package.kind == "agent-zero" else (".tgz", _tgz)
    archive = {stem + suffix: pack(_files(checkout, tree))}
    return {**archive, SUMS: sums(archive)}


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def sums(files: Mapping[str, bytes]) -> bytes:
    return "".join(f"{digest(data)}  {name}\n" for name, data in sorted(files.items())).encode()


def _files(checkout: Checkout, tree: str) -> Iterator[File]:
    entries = [re.split(r"[ \t]", line, maxsplit=3) for line in checkout.read("ls-tree", "-rz", tree).split("\0")[:-1]]
    wanted = "".join(f"{blob}\n" for _, _, blob, _ in entries)
    blobs = io.BytesIO(checkout.read_bytes("cat-file", "--batch=%(objectsize)", stdin=wanted.encode()))
    for mode, _, _, path in entries:
        yield path, int(mode, 8), blobs.read(int(blobs.readline()) + 1)[:-1]


def _tgz(files: Iterator[File]) -> bytes:
    buffer = io.BytesIO()
    with gzip.GzipFile(fileobj=buffer, mode="wb", mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as archive:
        for path, mode, data in files:
            entry = tarfile.TarInfo(f"package/{path}")
            entry.mode, entry.mtime, entry.size = mode & 0o777, _TIME, len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def _zip(files: Iterator[File]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, mode, data in files:
            entry = zipfile.ZipInfo(path)
            entry.create_system, entry.external_attr = 3, (mode | 0o777 if mode == _LINK else mode) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
