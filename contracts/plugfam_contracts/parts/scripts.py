"""Checks that a plugin's script can start, and follows a shell script to the scripts that it runs."""

import posixpath
from functools import partial

from plugfam.readers.regex import Regex
from plugfam.readers.shell_script import SHELLS, UNKNOWN, Call, Script, Target, target_of
from plugfam.rules import Problem, Source, Span, is_executable_in_clone, join, line_ends_in_clone
from plugfam.rules.compare import hint_for_missing
from plugfam.surface.parts.launches import ROOT, ROOT_VARIABLE, path_in_plugin
from plugfam_contracts.parts import javascript_imports, python_imports
from plugfam_contracts.parts.installed import why_not_installed
from plugfam_contracts.parts.trace import LazySpan, Trace

ROOT_BEFORE_SPACE = ROOT.partition(" ")[0]

_MAX_SCRIPTS = 100  # for one command
_HOSTS_VARIABLES = ("CLAUDE_PLUGIN_ROOT", "PLUGIN_ROOT", "CURSOR_PLUGIN_ROOT", "extensionPath")
_SOURCING = (".", "source")
# `#!/bin/bash` or `#!/usr/bin/env -S uv run`
_SHEBANG = Regex(rb"#![ \t]*(?P<path>\S+)(?:[ \t]+(?:-S[ \t]*)?(?P<argument>\S+))?")
_USUAL_FOLDERS = ("/bin", "/usr/bin")  # of an interpreter
_RUNNER_BY_SUFFIX = {".py": "python3", ".js": "node", ".mjs": "node", ".cjs": "node", ".ts": "node", ".rb": "ruby"}


def has_unquoted_root(call: Call) -> bool:
    """Whether the shell has split the plugin's path at its space. That does no harm to `echo` or `printf`."""
    return call.words[0] not in ("echo", "printf") and any(word.endswith(ROOT_BEFORE_SPACE) for word in call.words)


def unquoted_root(at: Span) -> Problem:
    message = "This breaks where the plugin's folder has a space in its path"
    return Problem(at, message, "Put the path in double quotes.", subject="root")


def check_script(trace: Trace, path: str, target: Target, call: Call, at: LazySpan, *, is_optional: bool) -> None:
    """Checks that the script at `path` in the plugin can start, and follows it. `at` is where it is named."""
    package = trace.package
    if not package.has(path):
        is_no_single_file = package.has_folder(path) or "*" in path  # as in `node server/` or `bash *.sh`
        if not is_optional and not is_no_single_file and not trace.may_be_made_after_install(path):
            trace.add_missing_file("cannot-run", at(), f"{path} is missing", hint_for_missing(package, path), path)
        return
    if is_optional and why_not_installed(trace.loader, path):
        return  # an install lacks the script, but the command runs it only if it is there
    if not trace.check_installed(path, at):
        return
    # The command names the interpreter, as in `bash a.sh`, or else the script's `#!` line does.
    runner = target.runner or _check_direct_start(trace, path, package.binary(path), at)
    if runner and len(trace.visited) < _MAX_SCRIPTS and trace.is_first_visit(path):
        _follow_script(trace, path, target.copy_with(runner=runner), call, at)


def _follow_script(trace: Trace, path: str, target: Target, call: Call, at: LazySpan) -> None:
    """Checks what a shell, Python or JavaScript script needs in turn."""
    runner = target.runner
    if runner in SHELLS:
        _check_shell_script(trace, path, target, call, at)
    elif path.endswith(".py") or runner.startswith("python"):
        is_plain_python = runner.startswith("python") and "uv" not in call.words  # not `uv run python a.py`
        python_imports.follow(trace, path, runner_installs_packages=not is_plain_python)
    elif runner in javascript_imports.RUNNERS:
        javascript_imports.follow(trace, path, runner)


def _check_direct_start(trace: Trace, path: str, source: Source, at: LazySpan) -> str | None:
    """Checks that a file which the command runs directly, as in `./a.sh`, is executable and has a sound `#!` line.

    Returns the file's interpreter, such as "bash", or None if the file cannot start or is a binary.
    """
    if not is_executable_in_clone(trace.package, path):
        hint = f"Run `chmod +x` and `git add --chmod=+x` on {path}, or name an interpreter in the command."
        trace.add("cannot-run", at(), f"{path} is not executable", hint, subject=path)
        return None
    shebang = _SHEBANG.match(source.data)
    if not shebang:
        return _runner_without_shebang(trace, path, source, at)
    has_byte_order_mark = source.raw != source.data  # `data` is the file without that mark
    if has_byte_order_mark or line_ends_in_clone(trace.package, path) == "crlf":
        message = f"A carriage return or byte order mark breaks the `#!` line of {path}"
        trace.add("cannot-run", at(), message, _line_end_hint(source), subject=path)
        return None
    folder, program = posixpath.split(shebang["path"].decode(errors="replace"))
    if folder not in _USUAL_FOLDERS:
        message = f"Most machines have no {folder}/{program}"
        hint = f"Write `#!/usr/bin/env {program}`."
        trace.add("may-not-start", source.span(*shebang.span("path")), message, hint, subject=path)
    if program == "env" and shebang["argument"]:  # `#!/usr/bin/env node`
        return shebang["argument"].decode(errors="replace")
    return program


def _runner_without_shebang(trace: Trace, path: str, source: Source, at: LazySpan) -> str | None:
    """Returns the shell that runs a file with no `#!` line. Adds a fault, and returns None, if nothing can run it."""
    suffix = posixpath.splitext(path)[1]
    is_known_script = suffix in ("", ".sh", ".bash", *_RUNNER_BY_SUFFIX) and not source.has(b"\0")
    # A batch file that opens with `:` is a shell script too. cmd.exe takes that line for a label.
    is_also_batch_file = suffix in (".cmd", ".bat") and source.data.startswith(b":")
    if not is_known_script and not is_also_batch_file:  # it may be a binary, which needs no such line
        return None
    # A shell runs such a file as a shell script. That fails for another language, and where the host uses no shell.
    if suffix in _RUNNER_BY_SUFFIX or trace.launch.shell is None:
        hint = f"Start it with `#!/usr/bin/env {_RUNNER_BY_SUFFIX.get(suffix, 'bash')}`."
        trace.add("cannot-run", at(), f"{path} has no `#!` line", hint, subject=path)
        return None
    return "sh" if trace.launch.rules.is_posix_shell else "bash"


def _line_end_hint(source: Source) -> str:
    if source.has(b"\r") or source.raw != source.data:
        return "Save it with LF line ends and no mark."
    return "`.gitattributes` gives it CRLF in every clone. Set `eol=lf` for it."


def _check_shell_script(trace: Trace, path: str, target: Target, started_by: Call, at: LazySpan) -> None:
    """Checks a shell script's line ends and syntax, and then each program that it starts."""
    source = trace.package.binary(path)
    if line_ends_in_clone(trace.package, path) == "crlf":
        message = f"{path} has CRLF line ends, which a shell takes for a part of each line"
        trace.add("cannot-run", at(), message, _line_end_hint(source), subject=path)
        return
    # Git may have put CRLF into this checkout alone. Replace each CR by a space, which keeps every offset right.
    data = source.data.replace(b"\r\n", b" \n")
    script = Script(data, _variables_in(trace, path, target), started_by.folder, source.span())
    tests_for_bash = b"BASH_VERSION" in data  # such a script knows that it may not be run by Bash
    bash_syntax = script.bash_syntax() if target.runner == "sh" and not tests_for_bash else None
    if bash_syntax:
        message = f"{path} is run by `sh`, which on Debian and Ubuntu has no `{bash_syntax}`"
        trace.add("may-not-start", at(), message, "Run it with Bash: `#!/usr/bin/env bash`.", subject=path)
    for call in script.calls:
        _check_call_in_script(trace, source, script, call)


def _variables_in(trace: Trace, path: str, target: Target) -> dict[str, str]:
    """Returns the variables whose values are known as a shell script starts, such as its own path in `$0`, and `$1`."""
    own_path = f"{ROOT}/{path}"
    variables = {"BASH_SOURCE": own_path}
    for number, argument in enumerate(target.arguments, start=1):
        if UNKNOWN in argument:  # it may be no word or several, so the later numbers are not known either
            break
        variables[str(number)] = argument
    # A sourced script has its caller's `$0` and other variables, which are not known here.
    is_sourced = target.runner in _SOURCING
    if not is_sourced:
        variables["0"] = own_path
        variables |= dict.fromkeys(_HOSTS_VARIABLES, "")  # `$PLUGIN_ROOT` and its like are empty, unless set below
    set_by_host = {name: value for name, value in trace.launch.variables.items() if value}
    return variables | set_by_host


def _check_call_in_script(trace: Trace, source: Source, script: Script, call: Call) -> None:
    """Checks one program that a shell script starts, and follows it if it is another script of the plugin."""
    at = partial(source.span, call.start, call.end)
    if has_unquoted_root(call):
        trace.faults.append(("unquoted-root", unquoted_root(at())))
        return
    target = target_of(call)
    if target is None:  # a program on PATH, such as `ls`, runs no file of the plugin
        return
    path = path_in_plugin(target.path)
    is_optional = call.is_optional or target.word in script.tested  # as after `[ -f a.sh ]`
    if path is not None:
        check_script(trace, path, target, call, at, is_optional=is_optional)
    elif not is_optional and target.path.startswith("/"):  # the path is known, and leads out of the plugin
        _check_not_meant_for_plugin(trace, target, at())
    elif not is_optional and target.word.startswith(ROOT):  # a file of the plugin, as in `"$DIR/$(pick).sh"`
        trace.add_computed_path(at(), "Write the script's name out, or pass it as an argument.")


def _check_not_meant_for_plugin(trace: Trace, target: Target, at: Span) -> None:
    """Adds a fault if a script runs a path outside the plugin, and the plugin has a file of just that path.

    That happens to `scripts/a.sh`, which starts from the user's project, and to `$PLUGIN_ROOT/scripts/a.sh` in a host
    that leaves this variable empty.
    """
    if not trace.package.has(join(".", target.word)):
        return
    is_relative = not target.word.startswith("/")
    if is_relative or ROOT_VARIABLE.search(at.source.data.decode(errors="replace")):
        message = f"In {trace.loader.host.title}, this looks for {target.word} outside the plugin"
        hint = 'Start from the script\'s own folder: `"$(dirname "$0")"`.'
        trace.add("wrong-root", at, message, hint, subject=posixpath.basename(target.word))
