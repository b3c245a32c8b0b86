"""Works out which of a package's files a hook's command runs. What only running it would tell is left out."""

import posixpath
from collections.abc import Iterator, Sequence

from plugfam.readers import shell_script
from plugfam.readers.data import Node
from plugfam.readers.regex import Regex
from plugfam.rules import Package, Record, join

# `hooks/guard.sh`, `a.py`, `a.mjs`; not `*.sh` or `$HOME/a.sh`
SCRIPT_PATH = Regex(r"[^\s*$]+\.(sh|bash|py|[cm]?[jt]s|rb|ps1)")

_ROOT = "/the-root"  # stands for the project's folder, or the plugin's
_NOT_IN_PACKAGE = Regex(r"[$*{:]|(^|/)(node_modules|\.?venv)/")  # `*.sh`, `https://…`, `node_modules/.bin/biome`


class Script(Record):
    path: str  # from the package's folder
    installed: str  # from the project's
    is_direct: bool  # run by its own `#!` line


def scripts_run_by(
    package: Package, entry: Node, root: str, root_variables: Sequence[str], *, in_plugin: bool
) -> Iterator[Script]:
    """Yields each script of the package that a hook's entry always runs.

    `root_variables` are those that the host sets to `root`, which is the project's folder or the plugin's.
    """
    # A hook starts in the user's project. For a plugin's hook, that folder has nothing to do with `root`.
    folder = shell_script.UNKNOWN if in_plugin else _ROOT
    for call in _calls(package, entry, root_variables, folder):
        target = shell_script.target_of(call)
        if call.is_optional or not target or not target.path.startswith(f"{_ROOT}/"):
            continue  # it may not run at all, or it runs no file under `root`
        if call.folder not in (folder, _ROOT):
            continue  # it runs in another folder, which the project may have and the package not
        path = posixpath.relpath(target.path, _ROOT)
        if not _NOT_IN_PACKAGE.search(path):  # such as a glob, or a file in node_modules/
            yield Script(join(root, path), path, is_direct=not target.runner)


def _calls(package: Package, entry: Node, root_variables: Sequence[str], folder: str) -> list[shell_script.Call]:
    """Returns the programs that a hook's entry starts in `folder`, with the made-up _ROOT for each root variable."""
    if entry["args"]:  # with `args`, Claude Code starts the program with no shell
        words = [word.text for word in [entry["command"], *entry["args"]]]
        for name in root_variables:
            words = [word.replace(f"${{{name}}}", _ROOT) for word in words]
        return [shell_script.Call(words, folder, is_optional=False)]
    command = entry["command"].text.replace("${/}", "/")  # Gemini CLI's path separator
    variables = dict.fromkeys(root_variables, _ROOT)
    return shell_script.Script(command.encode(errors="replace"), variables, folder, package.span).calls
