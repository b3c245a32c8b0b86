"""A release's downloads. They are made from the tag's objects alone, so the same tag gives the same bytes."""

import gzip
import hashlib
import io
import re
import tarfile
import zipfile
from collections.abc import Mapping

from plugfam.workspace import git
from plugfam.workspace.package import Package

SUMS = "SHA256SUMS"

_FIXED_TIME = 315_532_800  # 1980-01-01, the earliest that a zip file can state
_PERMISSION_BITS = 0o777
_ZIP_MADE_ON_UNIX = 3  # so that unzip heeds the modes
_ZIP_MODE_SHIFT = 16  # A Unix mode is the upper half of `external_attr`.
_RENAMED_BY_GITHUB = re.compile(r"[^A-Za-z0-9_.-]+")  # the `@` and `/` of `@me/kettle`


def make(files: Mapping[str, git.File], package: Package, version: str) -> dict[str, bytes]:
    """Returns the downloads by file name: the tag's files in the archive that its host takes, and SHA256SUMS."""
    stem = _RENAMED_BY_GITHUB.sub("-", f"{package.name}-{version}").strip("-.")
    form = package.host.archive
    pack = {"tgz": _tgz, "zip": _zip}[form]
    archive = {f"{stem}.{form}": pack(files)}
    return {**archive, SUMS: sums(archive)}


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def sums(files: Mapping[str, bytes]) -> bytes:
    """A list of digests, as `sha256sum` writes it."""
    return "".join(f"{digest(data)}  {name}\n" for name, data in sorted(files.items())).encode()


def _tgz(files: Mapping[str, git.File]) -> bytes:
    """Packs the files as npm does, with everything under `package/`."""
    buffer = io.BytesIO()
    with gzip.GzipFile(fileobj=buffer, mode="wb", mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as archive:
        for path, file in files.items():
            entry = tarfile.TarInfo(f"package/{path}")
            entry.mode = file.mode & _PERMISSION_BITS
            entry.mtime = _FIXED_TIME
            entry.size = len(file.data)
            archive.addfile(entry, io.BytesIO(file.data))
    return buffer.getvalue()


def _zip(files: Mapping[str, git.File]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, file in files.items():
            mode = file.mode
            if mode == git.LINK:  # Git gives a link no permissions.
                mode |= _PERMISSION_BITS
            entry = zipfile.ZipInfo(path)
            entry.create_system = _ZIP_MADE_ON_UNIX
            entry.external_attr = mode << _ZIP_MODE_SHIFT
            archive.writestr(entry, file.data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
