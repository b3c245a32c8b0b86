"""Follows the command of each hook and MCP server to the files that it runs, and records its faults in a `Trace`."""

import posixpath

from plugfam.readers.regex import Regex
from plugfam.readers.shell_script import UNKNOWN, Call, Target, target_of
from plugfam.rules import Package, Span, Unread, once
from plugfam.surface.parts import tables
from plugfam.surface.parts.launches import PROJECT, ROOT, ROOT_VARIABLE, Launch, launches, path_in_plugin
from plugfam.surface.parts.loaders import Loader, loaders
from plugfam_contracts.parts.scripts import ROOT_BEFORE_SPACE, check_script, has_unquoted_root, unquoted_root
from plugfam_contracts.parts.trace import Trace

_IN_HOME_FOLDER = Regex(r"/(?:home|Users)/[^/]+/")  # /home/ada/
_IN_FOLDER_OF_ONE_SETUP = Regex(r"/opt/homebrew/|/usr/local/Cellar/|/nix/store/")  # /opt/homebrew/bin/node
# `cd ${CLAUDE_PLUGIN_ROOT} && bash a.sh "all done"`: only plain words, plain text in quotes and ` && `, so quotes can
# be added safely
_PLAIN_COMMAND = Regex(r"""(?: && | "[^"$`\\]*"| '[^'$]*'|[\w ${}/.=:+@-])+""")
_ROOT_IN_CODE = Regex(r"env\w*\W+(?:get\W+)?\w*PLUGIN_ROOT")  # `process.env.CLAUDE_PLUGIN_ROOT`, as after `node -e`
_WORD_WITH_ROOT = Regex(r"(?<![^ ])\$[^ ]*(?:PLUGIN_ROOT|extensionPath)[^ ]*")  # `${CLAUDE_PLUGIN_ROOT}/a.sh`


@once
def traces(package: Package, loader: Loader) -> list[Trace]:
    """Follows each of the plugin's commands, and returns what was found.

    A missing package is no fault if another command installs it. That shows only once all are followed, so after any
    fault they are all followed again.
    """
    first_round = _trace_all(loader, earlier=[])
    if any(trace.faults for trace in first_round):
        return _trace_all(loader, earlier=first_round)
    return first_round


def _trace_all(loader: Loader, earlier: list[Trace]) -> list[Trace]:
    """Follows each command once. `earlier` has a first round's traces, which may show an `npm install`."""
    found = [Trace(loader, launch) for launch in launches(loader.package, loader)]
    for trace in found:
        trace.traces_of_plugin += earlier
        can_be_followed = _check_shell_command(trace) if trace.launch.shell else _check_command_without_shell(trace)
        if can_be_followed:
            for call in trace.launch.calls:
                _check_call(trace, call)
    return found


def _command_span(trace: Trace) -> Span:
    """Returns the place that names the script: the first path in `args`, or else the `command`."""
    entry = trace.launch.entry
    uses_args = trace.launch.shell is None  # a host that hands the command to a shell ignores `args`
    for argument in entry["args"]:
        if uses_args and "/" in argument.text:
            return argument.span
    return entry["command"].span


def _check_shell_command(trace: Trace) -> bool:
    """Adds the faults in how a shell command is written. Returns whether the programs in it can be followed."""
    launch = trace.launch
    assert launch.shell
    title = trace.loader.host.title
    command = launch.entry["command"]
    if launch.entry["args"].value:  # a host that takes `args` would have used no shell
        message = f"{title} ignores a hook's `args`, and runs only `{command.text}`"
        trace.add("cannot-run", launch.entry["args"].key_span, message, "Write them into `command`.", "args")
        return False
    if launch.has_refused_text:  # such as `${user_config.token}` in Claude Code
        message = f"{title} runs no shell command that has `{launch.rules.refused_text}…}}` in it"
        hint = "Pass the value in `args`, so that no shell reads it."
        trace.add("cannot-run", command.span, message, hint, "command")
        return False
    is_run_by_sh = launch.rules.is_posix_shell and not launch.entry["shell"]  # a hook may choose its own `shell`
    bash_syntax = launch.shell.bash_syntax() if is_run_by_sh else None
    if bash_syntax:
        message = f"{title} runs this with `sh`, which on Debian and Ubuntu has no `{bash_syntax}`"
        trace.add("may-not-start", command.span, message, "Move it into a Bash script, and run that.", bash_syntax)
    if not launch.shell.is_understood:
        hint = "Move it into a script, and run that."
        trace.faults.append(("cannot-run", Unread(command.span, "a hook's command", "it cannot be parsed", hint)))
        return False
    return True


def _check_command_without_shell(trace: Trace) -> bool:
    """Adds the faults in the `cwd` and `command` of a program that the host starts itself. True if there are none."""
    launch = trace.launch
    title = trace.loader.host.title
    command = launch.entry["command"]
    # The host's own variables are replaced by now, so a `${PLUGIN_ROOT}` that is left in the folder is unknown to it.
    unfilled = ROOT_VARIABLE.search(" ".join(call.folder for call in launch.calls))
    if unfilled:
        message = f"{title} does not fill in `{unfilled['name']}` here"
        trace.add("wrong-root", launch.entry["cwd"].span, message, f"Write `{launch.rules.advice or '.'}`.", "cwd")
        return False
    first_word, space, _rest = command.text.partition(" ")
    is_path = "/" in first_word or "\\" in first_word  # such as `/my apps/server`, whose space is no fault
    if space and not is_path:  # such as `node server.js`
        message = f"{title} looks for a program with the whole name `{command.text}`"
        trace.add("cannot-run", command.span, message, "Put the arguments into `args`.", "command")
        return False
    return True


def _check_call(trace: Trace, call: Call) -> None:
    """Checks one program that the command starts: that its path has quotes, leads into the plugin, and can run."""
    if has_unquoted_root(call):
        _add_unquoted(trace)
        call = _as_if_quoted(call)  # go on, since the script may be missing too
    if _IN_FOLDER_OF_ONE_SETUP.match(call.words[0]) and not call.is_optional:
        program = posixpath.basename(call.words[0])
        message = f"Most machines have no {call.words[0]}"
        trace.add("may-not-start", trace.launch.entry["command"].span, message, f"Write `{program}`.", program)
    target = target_of(call)
    if target is None:  # a program on PATH, such as `ls`, runs no file of the plugin, unless its inline code does
        if any(_ROOT_IN_CODE.search(word) for word in call.words):
            trace.add_computed_path(_command_span(trace), "Move the code into a script, and run that.")
        return
    path = path_in_plugin(target.path)
    if path is not None and "$" not in path:  # a `$` is left of a variable that nothing filled in
        tested_paths = trace.launch.shell.tested if trace.launch.shell else set()  # the `a.sh` of `[ -f a.sh ]`
        is_optional = call.is_optional or target.word in tested_paths
        check_script(trace, path, target, call, lambda: _command_span(trace), is_optional=is_optional)
    elif _is_meant_for_plugin(trace, call, target):
        _add_wrong_root(trace, target)
    elif target.path == UNKNOWN and UNKNOWN in target.word:  # the path is computed, as in `"$(find-it)/a.sh"`
        trace.add_computed_path(_command_span(trace), "Start the path with the variable for the plugin's folder.")


def _as_if_quoted(call: Call) -> Call:
    """Joins the words that the shell has split at the space in the plugin's path."""
    words: list[str] = []
    for word in call.words:
        if words and words[-1].endswith(ROOT_BEFORE_SPACE):
            words[-1] += f" {word}"
        else:
            words.append(word)
    return call.copy_with(words=words)


def _is_meant_for_plugin(trace: Trace, call: Call, target: Target) -> bool:
    """Whether the author meant a file of the plugin, although the script's path leads somewhere else."""
    has_unfilled_variable = ROOT_VARIABLE.search(target.word)  # `${PLUGIN_ROOT}/a.sh`, in a host that lacks it
    has_text_before_root = ROOT in target.word[1:]  # ROOT is the plugin's folder. No shell took the quote before it
    if has_unfilled_variable or has_text_before_root:
        return True
    if UNKNOWN in target.path:  # only running the command would tell where it leads
        return False
    if _IN_HOME_FOLDER.match(target.path):  # where the author has the plugin
        return True
    if target.path.startswith(f"{PROJECT}/"):
        return _is_plugins_file_sought_in_project(trace, call, target)
    # A variable that the host leaves empty turns `$PLUGIN_ROOT/scripts/a.sh` into `/scripts/a.sh`.
    return bool(ROOT_VARIABLE.search(trace.launch.text)) and trace.package.has(target.path.lstrip("/"))


def _is_plugins_file_sought_in_project(trace: Trace, call: Call, target: Target) -> bool:
    """Whether a path into the user's project, such as `./a.sh` or `plugins/notes/a.sh`, names a file of the plugin."""
    # An optional call with `$CLAUDE_PROJECT_DIR` looks on purpose for the project's own script of the same name.
    if call.is_optional and "PROJECT" in trace.launch.text:
        return False
    path = posixpath.relpath(target.path, PROJECT)
    _before, _folder, after_plugins_folder = path.partition(f"{trace.package.folder.name}/")
    return trace.package.has(path) or trace.package.has(after_plugins_folder)


def _add_wrong_root(trace: Trace, target: Target) -> None:
    """Adds the fault for a path that was meant to lead into the plugin, and says why it does not."""
    launch = trace.launch
    title = trace.loader.host.title
    variable = ROOT_VARIABLE.search(launch.text)
    hint = _how_to_name_root(launch)
    if ROOT in target.word:  # the folder was filled in, so only quotes around it can have spoilt the path
        message = "No shell reads this, so the quotes become a part of the path"
        hint = "Take them out."
    elif variable:
        message = f"{title} does not fill in `{variable['name']}` as it is written here"
    elif _IN_HOME_FOLDER.match(target.path):
        message = f"{target.word} is only on its author's machine"
    else:
        shown = target.word.removeprefix(f"{PROJECT}/")
        message = f"{title} looks for {shown} in the user's project, and not in the plugin"
    other_host = _other_host_of_server(trace)
    if other_host:
        hint += f" {other_host} reads this file too, so define the server anew in {trace.loader.manifest_path}."
    trace.add("wrong-root", _command_span(trace), message, hint, subject=posixpath.basename(target.word))


def _other_host_of_server(trace: Trace) -> str:
    """Returns the title of another host that starts this very server, or "". A change for one could break the other."""
    for loader in loaders(trace.package):
        is_shared = any(server.span == trace.launch.entry.span for _table, server in tables.servers(loader))
        if is_shared and loader.host is not trace.loader.host:
            return loader.host.title
    return ""


def _how_to_name_root(launch: Launch) -> str:
    """Returns the help that says how to write a path into the plugin's folder for this host."""
    root_variable = launch.rules.advice  # such as `${CLAUDE_PLUGIN_ROOT}`; Codex has none for a server
    if launch.shell:
        return f"Start the path with `{root_variable}`, in double quotes."
    if root_variable:
        return f"Start the path with `{root_variable}`."
    return 'Set `"cwd": "."`, and write the path from there.'


def _add_unquoted(trace: Trace) -> None:
    """Adds the fault for a plugin's path that lacks quotes, with a fix where the command is simple enough."""
    problem = unquoted_root(_command_span(trace))
    if not trace.launch.rules.is_observed:  # this host was never run, and may add quotes of its own
        trace.faults.append(
            ("may-not-start", problem.copy_with(message=problem.message.replace("breaks", "may break")))
        )
        return
    command = trace.launch.entry["command"]
    if trace.launch.shell and _PLAIN_COMMAND.fullmatch(command.text):
        with_quotes = _WORD_WITH_ROOT.sub(r'"\g<0>"', command.text)
        problem = problem.copy_with(edits=[command.rewrite(with_quotes)])
    trace.faults.append(("unquoted-root", problem))
