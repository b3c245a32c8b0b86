"""Follows each hook's and server's command to the file that it runs."""

import posixpath

from plugfam.readers.regex import Regex
from plugfam.readers.shell_script import UNKNOWN, Call, Target, target_of
from plugfam.rules import Package, Span, Unread, once
from plugfam.surface.parts.launches import PROJECT, ROOT, ROOT_VARIABLE, Launch, launches, path_in_plugin
from plugfam.surface.parts.loaders import Loader
from plugfam_contracts.parts.scripts import ROOT_BEFORE_SPACE, check_script, is_cut_at_space, unquoted_root
from plugfam_contracts.parts.trace import Trace

_AUTHORS_MACHINE = Regex(r"/(?:home|Users)/[^/]+/")  # /home/ada/
# `cd ${CLAUDE_PLUGIN_ROOT} && bash a.sh --quiet`: nothing but plain words and ` && `, so quotes can be added safely
_PLAIN_COMMAND = Regex(r"(?: && |[\w ${}/.=:+@-])+")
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
    found = [Trace(loader, launch) for launch in launches(loader.package, loader)]
    for trace in found:
        trace.plugin_launches += earlier
        if _check_form(trace):
            for call in trace.launch.calls:
                _check_call(trace, call)
    return found


def _command_span(trace: Trace) -> Span:
    """Returns the argument that names the script, if there is one, else the command."""
    entry = trace.launch.entry
    for argument in entry["args"]:
        if "/" in argument.text and trace.launch.shell is None:
            return argument.span
    return entry["command"].span


def _check_form(trace: Trace) -> bool:
    """Adds the faults of the command's form to the trace. Returns whether the host gets as far as starting it."""
    launch = trace.launch
    title = trace.loader.host.title
    command = launch.entry["command"]
    if launch.shell is None:
        return _check_program_form(trace)
    if launch.entry["args"].value:
        message = f"{title} ignores a hook's `args`, and runs only `{command.text}`"
        trace.add("cannot-run", launch.entry["args"].key_span, message, "Write them into `command`.", "args")
        return False
    if launch.has_refused_text:
        message = f"{title} runs no shell command that has `{launch.rules.refused_text}…}}` in it"
        trace.add(
            "cannot-run", command.span, message, "Pass the value in `args`, so that no shell reads it.", "command"
        )
        return False
    bash_syntax = launch.shell.bash_syntax() if launch.rules.is_posix_shell and not launch.entry["shell"] else None
    if bash_syntax:
        message = f"{title} runs this with `sh`, which on Debian and Ubuntu has no `{bash_syntax}`"
        trace.add("may-not-start", command.span, message, "Move it into a Bash script, and run that.", bash_syntax)
    if not launch.shell.is_understood:
        hint = "Move it into a script, and run that."
        trace.faults.append(("cannot-run", Unread(command.span, "a hook's command", "it cannot be parsed", hint)))
        return False
    return True


def _check_program_form(trace: Trace) -> bool:
    """Does what `_check_form` does, for a command that no shell reads."""
    launch = trace.launch
    title = trace.loader.host.title
    command = launch.entry["command"]
    unfilled = ROOT_VARIABLE.search(" ".join(call.folder for call in launch.calls))
    if unfilled:
        message = f"{title} does not fill in `{unfilled['name']}` here"
        trace.add("wrong-root", launch.entry["cwd"].span, message, f"Write `{launch.rules.advice or '.'}`.", "cwd")
        return False
    first_word, space, _rest = command.text.partition(" ")
    if space and "/" not in first_word and "\\" not in first_word:  # a path may have a space
        message = f"{title} looks for a program with the whole name `{command.text}`"
        trace.add("cannot-run", command.span, message, "Put the arguments into `args`.", "command")
        return False
    return True


def _check_call(trace: Trace, call: Call) -> None:
    """Checks one program that the command starts: that its path has quotes, leads into the plugin, and can run."""
    if is_cut_at_space(call):
        _add_unquoted(trace)
        call = _as_if_quoted(call)  # quotes will not bring back a script that is missing too
    target = target_of(call)
    if target is None:
        return
    path = path_in_plugin(target.path)
    if path is not None and "$" not in path:
        tested = trace.launch.shell.tested if trace.launch.shell else set()
        is_optional = call.is_optional or target.word in tested
        check_script(trace, path, target, call, lambda: _command_span(trace), is_optional=is_optional)
    elif _is_meant_for_plugin(trace, call, target):
        _add_wrong_root(trace, target)
    elif target.path == UNKNOWN and UNKNOWN in target.word:
        hint = "Start the path with the variable for the plugin's folder."
        unread = Unread(_command_span(trace), "a command's script", "only running it would tell its path", hint)
        trace.faults.append(("cannot-run", unread))


def _as_if_quoted(call: Call) -> Call:
    """Joins the words that the shell has split at the space in the plugin's path."""
    words: list[str] = []
    for word in call.words:
        if words and words[-1].endswith(ROOT_BEFORE_SPACE):
            words[-1] += f" {word}"
        else:
            words.append(word)
    return call._replace(words=words)


def _is_meant_for_plugin(trace: Trace, call: Call, target: Target) -> bool:
    """Whether a path that does not lead into the plugin was meant to."""
    if ROOT_VARIABLE.search(target.word) or ROOT in target.word[1:]:
        return True
    if UNKNOWN in target.path:
        return False
    if _AUTHORS_MACHINE.match(target.path):
        return True
    if target.path.startswith(f"{PROJECT}/"):
        # The plugin may test for the project's own script, which has the same name.
        if call.is_optional and "PROJECT" in trace.launch.text:
            return False
        path = posixpath.relpath(target.path, PROJECT)
        _before, _folder, from_plugin = path.partition(f"{trace.package.folder.name}/")  # plugins/notes/a.sh
        return trace.package.has(path) or trace.package.has(from_plugin)
    # An empty variable has left `/scripts/a.sh`.
    return bool(ROOT_VARIABLE.search(trace.launch.text)) and trace.package.has(target.path.lstrip("/"))


def _add_wrong_root(trace: Trace, target: Target) -> None:
    """Adds the fault for a path that was meant to lead into the plugin, and says why it does not."""
    launch = trace.launch
    title = trace.loader.host.title
    variable = ROOT_VARIABLE.search(launch.text)
    hint = _how_to_name_root(launch)
    if ROOT in target.word:
        message = "No shell reads this, so the quotes become a part of the path"
        hint = "Take them out."
    elif variable:
        message = f"{title} does not fill in `{variable['name']}` as it is written here"
    elif _AUTHORS_MACHINE.match(target.path):
        message = f"{target.word} is only on its author's machine"
    else:
        shown = target.word.removeprefix(f"{PROJECT}/")
        message = f"{title} looks for {shown} in the user's project, and not in the plugin"
    trace.add("wrong-root", _command_span(trace), message, hint, subject=posixpath.basename(target.word))


def _how_to_name_root(launch: Launch) -> str:
    if launch.shell:
        return f"Start the path with `{launch.rules.advice}`, in double quotes."
    if launch.rules.advice:
        return f"Start the path with `{launch.rules.advice}`."
    return 'Set `"cwd": "."`, and write the path from there.'


def _add_unquoted(trace: Trace) -> None:
    """Adds the fault for a plugin's path that lacks quotes, with a fix where the command is simple enough."""
    problem = unquoted_root(_command_span(trace))
    if not trace.launch.rules.is_observed:  # a host that we cannot run may add quotes of its own
        trace.faults.append(("may-not-start", problem._replace(message=problem.message.replace("breaks", "may break"))))
        return
    command = trace.launch.entry["command"]
    if trace.launch.shell and _PLAIN_COMMAND.fullmatch(command.text):
        with_quotes = _WORD_WITH_ROOT.sub(r'"\g<0>"', command.text)
        problem = problem._replace(edits=[command.rewrite(with_quotes)])
    trace.faults.append(("unquoted-root", problem))
