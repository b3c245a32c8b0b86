"""Which files `npm pack` would take, worked out without running npm. A test holds this against npm itself."""

import posixpath
import re
from collections.abc import Callable

from plugfam.files import join
from plugfam.package import Package, once
from plugfam.readers import globs

Rules = list[tuple[Callable[[str], bool], bool]]  # in order: what a rule matches, and whether that ships

_NEVER = re.compile(
    r"(^|/)(\.git|\.npmrc)(/|$)|^(node_modules/|(package-lock\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb)$)"
)
_ALWAYS = re.compile(r"package\.json|(readme|copying|licen[sc]e)(\.[^/]*[^~$/])?")
_LITTER = re.compile(
    r"(^|/)(\.(npm|git)ignore|\.svn|\.hg|cvs|npm-debug\.log|\.ds_store|\._[^/]*|\.[^/]*\.swp|[^/]*\.orig)(/|$)"
)


def ships(package: Package, path: str) -> bool:
    """Whether a file at `path` is packed, or would be once it is built. npm ignores letter case here."""
    path = posixpath.normpath(path)
    lower, has_list = path.lower(), isinstance(package.manifest["files"].value, list)
    if path.startswith(("../", "/")) or _NEVER.search(lower) or package.files.is_link(join(package.path, path)):
        return False
    if _ALWAYS.fullmatch(lower) or lower in _named_files(package):
        return True
    *folders, name = path.split("/")
    if not _verdict(_listed(package) if has_list else _top_ignores(package), lower, not has_list):
        return False
    if _LITTER.search(lower) and (folders or not has_list):
        return False
    return all(
        _verdict(_ignores(package, "/".join(folders[:depth])), "/".join([*folders[depth:], name]).lower(), True)
        for depth in range(1, len(folders) + 1)
    )


@once
def shipped(package: Package) -> list[str]:
    """The files that are there now and are packed."""
    return [path for path in package.paths() if ships(package, path)]


def _verdict(rules: Rules, path: str, default: bool) -> bool:
    return next((does_ship for matches, does_ship in reversed(rules) if matches(path)), default)


@once
def _named_files(package: Package) -> set[str]:
    """Entry points, and files that `files` names one by one: no ignore rule drops those."""
    manifest = package.manifest
    entries = [manifest["main"].text.removeprefix("./"), manifest["browser"].text, manifest["bin"].text]
    entries += [node.text for node in manifest["bin"]]
    entries += [node.text.lstrip("/") for node in manifest["files"] if node.text and package.has(node.text)]
    return {posixpath.normpath(entry).lower() for entry in entries if entry}


@once
def _listed(package: Package) -> Rules:
    entries = [(node.text.lower().lstrip("!"), not node.text.startswith("!")) for node in package.manifest["files"]]
    return [(globs.matcher(entry, anywhere=not does_ship), does_ship) for entry, does_ship in entries if entry]


@once
def _top_ignores(package: Package) -> Rules:
    """The package's own ignore file, after those of the workspace folders above it."""
    steps = (
        0 if package.workspace == package.path else posixpath.relpath(package.path, package.workspace).count("/") + 1
    )
    return [rule for up in range(steps, -1, -1) for rule in _ignores(package, "../" * up + ".")]


@once
def _ignores(package: Package, folder: str, names: tuple[str, ...] = (".npmignore", ".gitignore")) -> Rules:
    file = next((path for name in names if package.has(path := f"{folder}/{name}")), None)
    lines = [line.strip() for line in package.text(file).data.decode().lower().splitlines()] if file else []
    patterns = [line for line in lines if line.strip("!/") and not line.startswith("#")]
    return [(globs.matcher(line.lstrip("!"), anywhere=True), line.startswith("!")) for line in patterns]


def is_git_ignored(package: Package, path: str) -> bool:
    """Whether a .gitignore, from the repository's top down to the file, leaves it out."""
    steps = (package.folder / path).relative_to(package.files.repository).parts
    top = "../" * (len(steps) - path.count("/") - 1)
    is_kept = True
    for depth in range(len(steps)):
        folder = posixpath.relpath(join(package.path, top + "/".join(steps[:depth])), package.path)
        is_kept = _verdict(_ignores(package, folder, (".gitignore",)), "/".join(steps[depth:]).lower(), is_kept)
    return not is_kept
