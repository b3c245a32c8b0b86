"""package.json as a build reads it, and as a tag has it."""

import json
from pathlib import Path

from plugfam.model import Unreadable
from plugfam.packagers import ArtifactError
from plugfam.packagers.model import open_alone
from plugfam.packagers.package_json import MANIFEST
from plugfam.readers.regex import Regex
from plugfam.workspace.package import DEPENDENCY_KEYS, Package

INSTALL_SCRIPTS = ("preinstall", "install", "postinstall")

# OpenCode cannot run the preparation that npm starts for a Git dependency with a build or install script or with
# `workspaces`, so the install fails. npm would run the others, on a tree that no longer has their sources.
_STRIPPED_SCRIPTS = frozenset(
    {"build", "prepack", "postpack", *INSTALL_SCRIPTS}
    | {"preprepare", "prepare", "postprepare"}
    | {"prepublishOnly", "prepublish", "publish", "postpublish"}
)
# From the opening brace to the first key: `{\r\n    "`
_FIRST_LINE_BREAK = Regex(rb'\{[ \t]*(?P<newline>\r?\n)\s*?(?P<indent>[ \t]*)"')


def open_valid(folder: Path) -> Package:
    """The package as it is on disk now. Refuses a manifest that a package manager could not read."""
    package = open_alone(folder)
    try:
        manifest = package.data(MANIFEST)
    except Unreadable as error:
        raise ArtifactError(f"package.json:{error.span.line} is not valid JSON: {error.message}") from error
    tables = [manifest[key] for key in ("scripts", *DEPENDENCY_KEYS)]
    for table in (manifest, *tables):
        if table and not isinstance(table.value, dict):
            raise ArtifactError("package.json, its scripts and its dependencies must be JSON objects")
    return package


def without_build_steps(original: bytes) -> bytes:
    """Returns a package.json without `workspaces` and the build and install scripts, which break a Git install."""
    manifest = json.loads(original)
    kept = {key: value for key, value in manifest.items() if key != "workspaces"}
    scripts = kept.get("scripts", {})
    if _STRIPPED_SCRIPTS.intersection(scripts):
        kept["scripts"] = {name: line for name, line in scripts.items() if name not in _STRIPPED_SCRIPTS}
        if not kept["scripts"]:
            del kept["scripts"]
    if kept == manifest:
        return original
    return written_like(original, kept)


def written_like(original: bytes, manifest: dict[str, object]) -> bytes:
    """Returns the manifest as JSON, with the indentation and line endings of the original."""
    start = original.index(b"{")
    end = original.rindex(b"}") + 1
    line_break = _FIRST_LINE_BREAK.match(original, start)
    if line_break:
        text = json.dumps(manifest, indent=line_break["indent"].decode(), ensure_ascii=False)
        body = text.encode().replace(b"\n", line_break["newline"])
    else:
        body = json.dumps(manifest, ensure_ascii=False).encode()
    return original[:start] + body + original[end:]
