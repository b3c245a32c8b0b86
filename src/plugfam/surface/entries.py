"""The entry points that a package.json names."""

import posixpath
from collections import deque
from typing import Literal

from plugfam.model import Record
from plugfam.packagers.node_scripts import node_manifest
from plugfam.readers.data import Node
from plugfam.readers.regex import Regex
from plugfam.workspace.files import POSSIBLE_BUILD_FOLDERS
from plugfam.workspace.ignore_files import is_git_ignored
from plugfam.workspace.imports import DECLARATION_SUFFIXES, resolve_import
from plugfam.workspace.package import Package, once

Role = Literal["code", "view", "bin", "types"]

# In the order in which they run. The last three are what `npm publish` runs.
BUILD_SCRIPTS = ("build", "bundle", "prepublishOnly", "prepack", "prepare")
_TASK_FILES = ("Makefile", "justfile", "mise.toml", "Taskfile.yml")  # which may build a package that has no script

_ENTRY_FIELDS = ("main", "types", "typings", "bin", "exports")
_EXACT_FIELDS = ("bin", "exports")  # These name the very file. The others are resolved like an import.
# A subpath such as `./tui`, or a condition that an install meets. Another, such as `source`, is for the author's tools.
_USUAL_KEY = Regex(r"\..*|import|require|default|types|node|bun|module|browser")


class EntryPoint(Record):
    node: Node
    role: Role
    path: str  # the file that it comes to or, where there is none, the path as written

    @property
    def field(self) -> str:
        """The key at the manifest's top under which it stands, such as `exports`."""
        return str(self.node.path[0])

    @property
    def is_declaration(self) -> bool:
        return self.role == "types" and self.path.endswith(DECLARATION_SUFFIXES)


@once
def entries(package: Package) -> list[EntryPoint]:
    """Returns each file that `main`, `types`, `bin` and `exports` name. A pattern such as `./dist/*.js` is left out."""
    if package.plugin_manifest and package.host.shares_folder:
        return []  # the host loads the plugin by its own manifest, so a package.json is only for a helper program
    manifest = node_manifest(package)
    pending = deque(manifest[field] for field in _ENTRY_FIELDS)
    found = []
    while pending:
        node = pending.popleft()
        if node.mapping:
            # Any key of `bin` is a command. In `exports`, skip a condition such as `source`, which no install uses.
            pending += [child for child in node if node.key == "bin" or _USUAL_KEY.fullmatch(child.key)]
        elif node.text and "*" not in node.text and not node.text.endswith("/"):  # `./dist/` names a whole folder
            found.append(_entry_point(package, node))
    return found


def has_entry(package: Package) -> bool:
    """Whether the plugin has code for a host to load."""
    return bool(package.manifest["main"] or package.manifest["exports"] or package.program.modules)


def awaits_build(package: Package, path: str) -> bool:
    """Whether a path such as dist/index.js is missing only because the package has not been built yet."""
    scripts = package.setting("release", "build").value or BUILD_SCRIPTS
    if package.manifest["cpu"] and is_git_ignored(package, path):  # one platform's binary, which is built elsewhere
        return True
    missing = _first_missing_folder(package, path)
    if not missing:
        return False  # it is outside the package, or the build has run already
    if any(package.manifest["scripts"][name] for name in scripts):
        return missing in POSSIBLE_BUILD_FOLDERS or is_git_ignored(package, path)
    # A Makefile or its like may be for anything, so Git must ignore the path too.
    return any(package.has(file) for file in _TASK_FILES) and is_git_ignored(package, path)


def _first_missing_folder(package: Package, path: str) -> str:
    """Returns the `dist` of `packages/a/dist/index.js` if only `packages/a` is there, or "" if its folder is there."""
    steps = path.split("/")
    if steps[0] == "..":  # it is outside the package
        return ""
    folders = steps[:-1] or steps  # a lone `dist` may itself be the folder
    for count, step in enumerate(folders, start=1):
        start = "/".join(steps[:count])
        if not package.has_folder(start) and not package.has(start):
            return step
    return ""


def _entry_point(package: Package, node: Node) -> EntryPoint:
    role = _role(node)
    path = posixpath.normpath(node.text)
    field = node.path[0]
    if field not in _EXACT_FIELDS:  # `main` and `types` may leave out the suffix or `index`, as an import may
        path = resolve_import(package, path, is_for_types=role == "types") or path
    return EntryPoint(node, role, path)


def _role(node: Node) -> Role:
    field = node.path[0]
    if field == "bin":
        return "bin"
    if "types" in node.path or "typings" in node.path:
        return "types"
    if "./tui" in node.path:  # the plugin's view in OpenCode's terminal interface
        return "view"
    return "code"
