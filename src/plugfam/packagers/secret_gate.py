"""Refuses a tag that would hold a secret, or a Git LFS pointer or encrypted data in place of a file's content."""

import base64
import gzip
import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote

from plugfam.packagers import ArtifactError, credentials
from plugfam.packagers.snapshot import Snapshot
from plugfam.readers import globs, secret_files
from plugfam.readers.regex import Regex
from plugfam.workspace import git
from plugfam.workspace.files import join
from plugfam.workspace.package import Package

RULE = "package/secret-file"

_MOST_UNPACKED = 64 * 2**20  # bytes of one file in an archive
_SHORTEST_TRACE = 16  # bytes; less could be in any file by chance
_LONGEST_TRACE = 1024  # bytes; the start of a file is enough to know it by
_GZIP_START = b"\x1f\x8b"
_ZIP_START = b"PK\x03\x04"
# What Git has in place of a large file: "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a..."
_LFS_POINTER = Regex(rb"version https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:(?P<hash>\w+)")
# A key with its body, also within a string: "-----BEGIN PRIVATE KEY-----\nMIIEvQ..."
_PRIVATE_KEY = Regex(rb"PRIVATE KEY-----(?:\s|\\+[rn])+[A-Za-z0-9+/]{60}")
# A token of GitHub or npm, "ghp_" and 36 characters. A placeholder such as "ghp_xxxx" has no digit or no capital.
_TOKEN = Regex(rb"(?:gh[pousr]|npm)_(?=[A-Za-z]*\d)(?=[a-z\d]*[A-Z])[A-Za-z\d]{36}\b|github_pat_\d\w{81}")


# The bytes by which a value shows in a file, and the words that name that value in a message.
Traces = dict[bytes, str]


def refuse_secrets(package: Package, files: Mapping[str, git.File], tracked: Mapping[str, git.File]) -> None:
    """Refuses a tag that holds a secret. `files` are the tag's, and `tracked` are Git's in the package's folder."""
    traces = _credential_traces()
    made = _made_by_build(files, tracked)
    for path, file in files.items():
        credential = _search(os.fsencode(path), traces) or _search(file.data, traces)
        if credential:
            shown = credentials.masked(path)
            raise ArtifactError(f"{shown} holds {credential}, which is a credential, and would ship: take it out")
        if _looks_like_a_secret(path, file.data, is_made=path in made) and not _is_ignored(package, path):
            subject = f"{path}, which the build makes," if path in made else path
            raise ArtifactError(
                f"{subject} looks like a secret, and would ship: "
                f"leave it out, or ignore {RULE} for that path if it is none"
            )


def refuse_lfs_or_encrypted(snapshot: Snapshot, files: Mapping[str, git.File], tracked: Mapping[str, git.File]) -> None:
    """Refuses a tag with an LFS pointer, or with build output made from a pointer or from an encrypted file.

    A build sees a filtered file only as Git stores it, so such output would be wrong.
    """
    for path, file in files.items():
        if _LFS_POINTER.match(file.data):
            raise ArtifactError(
                f"{path} comes from Git LFS, and an install would get only a pointer to it: "
                "store the file in Git itself, or leave it out of what ships"
            )
    traces = _filtered_file_traces(snapshot)
    for path, file in _made_by_build(files, tracked).items():
        origin = _search(file.data, traces)
        if origin:
            raise ArtifactError(
                f"the build makes {path} from {origin}, and a build never gets such a file's real content: "
                "store the file without a filter, or keep it out of the build"
            )


def _made_by_build(files: Mapping[str, git.File], tracked: Mapping[str, git.File]) -> dict[str, git.File]:
    """The files that are new, or differ from what Git has."""
    return {path: file for path, file in files.items() if path not in tracked or tracked[path].data != file.data}


def _looks_like_a_secret(path: str, data: bytes, *, is_made: bool) -> bool:
    """Whether it is a file of secrets, or holds a key that the build put in. One in a committed file is no new leak."""
    if secret_files.is_secret_file(path, data):
        return True
    return is_made and bool(_PRIVATE_KEY.search(data) or _TOKEN.search(data))


def _credential_traces() -> Traces:
    """Returns the byte strings that would show a leaked credential in a file, each with the credential's origin."""
    traces: Traces = {}
    for value, origin in credentials.on_this_machine().items():
        for form in _encodings(value.encode(errors="surrogateescape")):
            traces[form] = origin
    return traces


def _filtered_file_traces(snapshot: Snapshot) -> Traces:
    """Returns byte strings that would show that a build has copied an LFS pointer or an encrypted file.

    Each maps to words that name the copied file in a message.
    """
    traces: Traces = {}
    for path, filter_name in snapshot.filters.items():
        stored = snapshot.files[path].data.strip()
        # So few bytes could be in any file by chance.
        if len(stored) < _SHORTEST_TRACE:
            continue
        pointer = _LFS_POINTER.match(stored)
        # All LFS pointers start alike, so only the hash identifies one. Any other file is known by its first bytes.
        trace = pointer["hash"] if pointer else stored[:_LONGEST_TRACE]
        for form in _encodings(trace):
            traces[form] = f"{path}, which Git stores through the filter {filter_name}"
    return traces


def _search(data: bytes, traces: Traces) -> str | None:
    """Returns the description of the first byte string in `traces` that occurs in the file, or None if none does.

    It also looks inside a gzip or zip file.
    """
    if not traces:  # Then no archive needs unpacking.
        return None
    for content in (data, *_unpacked(data)):
        unwrapped = _without_line_breaks(content)  # Base64 and hex often come in lines.
        for trace, origin in traces.items():
            if trace in unwrapped:
                return origin
    return None


def _without_line_breaks(data: bytes) -> bytes:
    return data.translate(None, delete=b"\r\n")


def _encodings(value: bytes) -> set[bytes]:
    """The forms in which a bundler or a careless script writes a value, without line breaks."""
    text = value.decode(errors="replace")
    byte_numbers = [str(byte) for byte in value]
    text_forms = [
        value.hex(),
        value.hex().upper(),
        quote(value, safe=""),  # in a URL
        quote(value, safe="!*'()"),  # as encodeURIComponent has it
        json.dumps(text).removeprefix('"').removesuffix('"'),  # inside a string
        ",".join(byte_numbers),
        ", ".join(byte_numbers),
    ]
    forms = [value, bytes(reversed(value)), text.encode("utf-16-le"), *_base64_forms(value)]
    forms += [form.encode() for form in text_forms]
    return {_without_line_breaks(form) for form in forms}


def _base64_forms(value: bytes) -> Iterator[bytes]:
    """Yields the value's Base64 as it may appear inside a longer text: one form for each start in a 3-byte group."""
    for skipped in range(3):
        rest = value[skipped:]
        whole_threes = rest[: len(rest) - len(rest) % 3]
        yield base64.b64encode(whole_threes)
        yield base64.urlsafe_b64encode(whole_threes)


def _unpacked(data: bytes) -> Iterator[bytes]:
    """Yields the content of each file in a gzip or zip archive, and nothing for any other data."""
    # A damaged or encrypted archive cannot be searched any further. zipfile raises RuntimeError for the latter.
    with suppress(OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile):
        if data.startswith(_GZIP_START):
            yield gzip.GzipFile(fileobj=io.BytesIO(data)).read(_MOST_UNPACKED)
        elif data.startswith(_ZIP_START):
            archive = zipfile.ZipFile(io.BytesIO(data))
            for member in archive.infolist():
                yield archive.open(member).read(_MOST_UNPACKED)


def _is_ignored(package: Package, path: str) -> bool:
    """Whether plugfam.toml ignores the secret-file rule for this path: the user says that it is no secret."""
    in_family = join(package.path, path)
    for ignore in package.config.ignores:
        if ignore.rule != RULE or not ignore.selects_package(package):
            continue
        # An ignore may name the file by `path`, which can be a glob, or by `subject`. With neither, it covers all.
        pattern = join(ignore.folder, ignore.node["path"].text)
        fits_path = not ignore.node["path"] or pattern == in_family or globs.matcher(pattern)(in_family)
        if fits_path and ignore.node["subject"].text in ("", path):
            return True
    return False
