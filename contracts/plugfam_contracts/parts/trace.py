"""A `Trace` collects the faults that turn up while one hook's or server's command is followed from file to file."""

import posixpath
from collections.abc import Callable, Sequence
from typing import Literal

from plugfam.packagers.node_scripts import node_manifest
from plugfam.readers.regex import Regex
from plugfam.rules import POSSIBLE_BUILD_FOLDERS, Package, Problem, Span, Unread, is_in_clone, join, once
from plugfam.surface.parts.launches import Launch
from plugfam.surface.parts.loaders import Loader
from plugfam_contracts.parts.installed import why_not_installed

Cause = Literal["wrong-root", "unquoted-root", "cannot-run", "missing-import", "not-installed", "may-not-start"]
LazySpan = Callable[[], Span]  # working out a place in JSON costs a parse, so it waits for a finding

# `npm install`, `"npm", ["ci"]`, `bun run build`, `uv sync`, `-m venv` or `NODE_PATH`
_INSTALL_STEP = Regex(
    rb"""\b(?:npm|pnpm|yarn|bun|pip3?|uv|cargo|go)\b[^\n]{0,40}?\b(?:install|ci|build|sync)\b|\bvenv\b|NODE_PATH"""
)
_BUILD_FOLDERS = ("dist", "build", "out")
_OUTPUT_FOLDERS = (*POSSIBLE_BUILD_FOLDERS, "bin", "target", "node_modules", "venv", ".venv")


class Trace:
    def __init__(self, loader: Loader, launch: Launch) -> None:
        self.loader = loader
        self.package = loader.package
        self.launch = launch  # the command, as the host would run it
        self.faults: list[tuple[Cause, Problem | Unread]] = []  # each under the name of its rule
        self.visited: set[str] = set()  # the files that were followed already
        self.traces_of_plugin: list[Trace] = [self]  # `commands.traces` adds those of the plugin's other commands

    def add(self, cause: Cause, at: Span, message: str, hint: str, subject: str) -> None:
        self.faults.append((cause, Problem(at, message, hint, subject=subject)))

    def add_missing_file(self, cause: Cause, at: Span, message: str, hint: str, path: str) -> None:
        """Adds the fault for a file that a clone lacks, or only a warning if a built release may have the file."""
        may_be_binary = "." not in posixpath.basename(path)  # it has no suffix, like bin/server
        may_be_build_output = _has_folder_of(path, _BUILD_FOLDERS) or may_be_binary
        # A marketplace's entry installs the folder as Git has it, so then a build script does not help.
        may_ship_built = bool(self.package.manifest["scripts"]["build"]) and not self.loader.entries
        if may_be_build_output and (self.loader.rules.installs_releases or may_ship_built):
            hint = "Commit it, or have a `build` script in the plugin's own package.json make it for each release."
            if node_manifest(self.package)["scripts"]["build"]:
                hint = "Only a built release has it, and an install from the branch does not. To serve both, commit it."
            self.faults.append(("may-not-start", Problem(at, message, hint, subject=path, unless_built=path)))
        else:
            self.add(cause, at, message, hint, path)

    def add_computed_path(self, at: Span, hint: str) -> None:
        """Notes a script that could not be checked, since its path is worked out as the command runs."""
        unread = Unread(at, "a command's script", "only running it would tell its path", hint)
        self.faults.append(("cannot-run", unread))

    def is_first_visit(self, path: str) -> bool:
        is_first = path not in self.visited
        self.visited.add(path)
        return is_first

    def check_installed(self, path: str, at: LazySpan) -> bool:
        """Returns whether an install has this file. If not, it adds a fault, unless the plugin may build the file."""
        absence = why_not_installed(self.loader, path)
        if absence and not self.may_be_made_after_install(path):
            cause, hint = absence
            self.add_missing_file("not-installed", at(), f"{path} {cause}", hint, path)
        return not absence

    def may_be_made_after_install(self, path: str) -> bool:
        """Whether the plugin may make this file itself, after it is installed."""
        if not _has_folder_of(path, _OUTPUT_FOLDERS) or _is_among_committed_source(self.package, path):
            return False
        return self.plugin_has_install_step()

    def plugin_has_install_step(self) -> bool:
        """Whether any command of the plugin, or a script that it runs, has a step like `npm install` or `uv sync`."""
        for trace in self.traces_of_plugin:
            texts = [trace.launch.text, " ".join(trace.launch.variables)]  # a variable may be NODE_PATH
            if any(_INSTALL_STEP.search(text.encode(errors="replace")) for text in texts):
                return True
            if any(_has_install_step(self.package, path) for path in trace.visited):
                return True
        return False


@once  # each import of a script asks, and a bundled script has megabytes
def _has_install_step(package: Package, path: str) -> bool:
    return bool(_INSTALL_STEP.search(package.binary(path).data))


def _is_among_committed_source(package: Package, path: str) -> bool:
    """Whether Git would track the file, and tracks another of its suffix beside it. Its folder is then no output."""
    folder, name = posixpath.split(path)
    suffix = posixpath.splitext(name)[1]
    if not suffix or not is_in_clone(package, path):
        return False
    neighbours = [other for other in package.files.names(join(package.path, folder)) if other.endswith(suffix)]
    return any(is_in_clone(package, f"{folder}/{other}") for other in neighbours if other != name)


def _has_folder_of(path: str, names: Sequence[str]) -> bool:
    return any(folder in names for folder in path.split("/")[:-1])
