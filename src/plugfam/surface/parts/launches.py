"""Works out which programs each hook and MCP server of a plugin starts, as its host and the shell would."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence

from plugfam.hosts.part_rules import StartRules
from plugfam.model import Record, Span
from plugfam.readers.data import Node
from plugfam.readers.regex import Regex
from plugfam.readers.shell_script import SHELLS, UNKNOWN, Call, Script, resolved
from plugfam.surface.parts import tables
from plugfam.surface.parts.loaders import Loader
from plugfam.workspace.package import Package, once

# Commands are worked out as if the plugin were installed here. The space shows what lacks quotes.
ROOT = "/1/2/3/4/5/6/7/8/installed plugin"
PROJECT = "/the-project"

# `CLAUDE_PLUGIN_ROOT`, `PLUGIN_DIR` or `extensionPath`: a name for the plugin's folder, whether or not a host has it
ROOT_VARIABLE = Regex(r"\$\{?(?P<name>\w*(?:PLUGIN|EXTENSION)_(?:ROOT|DIR|PATH)|extension(?:Path|Root|Dir))\b")

_PROJECT_VARIABLES = ("PWD", "CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR", "GEMINI_PROJECT_DIR", "GEMINI_CWD")
_INNERMOST_VARIABLE = Regex(r"\$\{[^{}]*\}")  # the `${B}` of `${A:-${B}}`
_OUTERMOST_VARIABLE = Regex(r"\$\{[^}]*\}")  # its `${A:-${B}`
_MAX_NESTED_SHELLS = 3


class Launch(Record):
    """One hook's or server's command."""

    entry: Node
    rules: StartRules
    calls: list[Call]
    shell: Script | None  # None where the host starts the program itself
    variables: Mapping[str, str]  # its environment, as far as it is known

    @property
    def text(self) -> str:
        """The command and its arguments, as they are written."""
        return " ".join(word.text for word in [self.entry["command"], *self.entry["args"]])

    @property
    def has_refused_text(self) -> bool:
        """Whether the host will not hand this command to a shell."""
        refused_text = self.rules.refused_text
        return bool(self.shell and refused_text and refused_text in self.entry["command"].text)


@once
def launches(package: Package, loader: Loader) -> list[Launch]:
    """Returns the command of each hook that can fire, and of each server, as the loader's host would run it."""
    found = []
    for _table, event, handler in tables.hook_handlers(loader):
        if handler["command"].text and _can_fire(loader, event, handler):
            rules = loader.rules.hook_start
            is_started_directly = rules.takes_args and handler["args"]  # with `args`, some hosts use no shell
            found.append(_launch(handler, rules, package.span, has_shell=not is_started_directly))
    for _table, server in tables.servers(loader):
        if server["command"].text:
            found.append(_launch(server, loader.rules.server_start, package.span, has_shell=False))
    return found


def path_in_plugin(path: str) -> str | None:
    """Returns an absolute path as one from the plugin's folder, or None if it is nowhere near that folder."""
    top_of_root = ROOT[: len("/1/")]  # ROOT is deep so that a path that climbs out by `..` still starts with this
    return posixpath.relpath(path, ROOT) if path.startswith(top_of_root) else None


def _can_fire(loader: Loader, event: Node, handler: Node) -> bool:
    """Whether the hook's matcher may match. Only a matcher that must be one exact word, such as `startup`, is judged.

    `handler` is one hook under `event`, as in `"SessionStart": [{"matcher": "startup", "hooks": [handler]}]`.
    """
    matching = loader.host.matcher_rules()
    if not matching or matching.takes_regex_on_any_event or event.key not in matching.words_by_event:
        return True
    group_index = handler.path[len(event.path)]  # in the handler's key path, the step that follows the event
    matcher = event[group_index]["matcher"].text
    return matcher in ("", "*") or matcher in matching.words_by_event[event.key]


def _launch(entry: Node, rules: StartRules, at: Span, *, has_shell: bool) -> Launch:
    """Works out the programs that a hook's or a server's entry starts, with its variables and folder filled in."""
    written = [entry["command"].text, *(argument.text for argument in entry["args"])]
    variables = _environment(entry, rules, " ".join(written))
    folder = _working_folder(entry, rules)
    shell = None
    if has_shell:
        # The host replaces its own `${NAME}` variables as text, before the shell sees the command.
        command = _replaced(entry["command"].text, rules, rules.replaced)
        shell = _script(command, variables, folder, at)
        calls = shell.calls
    else:
        calls = [Call([_as_argument(word, rules) for word in written], folder, is_optional=False)]
    calls = _with_nested_shells(calls, variables, at, _MAX_NESTED_SHELLS)
    return Launch(entry, rules, calls, shell, variables)


def _environment(entry: Node, rules: StartRules, command_line: str) -> dict[str, str]:
    """Returns the variables whose values are known as the command starts. ROOT and PROJECT are made-up folders."""
    # A variable such as `$PLUGIN_ROOT` is empty, unless this host sets it below.
    variables = dict.fromkeys(ROOT_VARIABLE.findall(command_line), "")
    variables |= dict.fromkeys(_PROJECT_VARIABLES, PROJECT)
    variables |= dict.fromkeys(rules.exported, ROOT)
    for name in entry["env"].mapping:
        variables[name] = _as_argument(entry["env"][name].text, rules)
    return variables


def _working_folder(entry: Node, rules: StartRules) -> str:
    """Returns the folder in which the command starts: its `cwd` if the host reads that, else the host's default."""
    if entry["cwd"].text and rules.cwd != "ignored":
        base = ROOT if rules.cwd == "from-plugin" else PROJECT
        return resolved(base, _as_argument(entry["cwd"].text, rules))
    return ROOT if rules.starts_in_plugin else PROJECT


def _with_nested_shells(calls: list[Call], variables: Mapping[str, str], at: Span, depth: int) -> list[Call]:
    """Returns the calls, with each `sh -c '...'` replaced by the calls inside it, down to `depth` levels."""
    flat = []
    for call in calls:
        program, *arguments = call.words
        is_nested = posixpath.basename(program) in SHELLS and len(arguments) == 2 and arguments[0] in ("-c", "-lc")
        if not is_nested or depth == 0:
            flat.append(call)
            continue
        # UNKNOWN marks a value that only running would tell. For the next parse, an unset variable means the same.
        inner_command = arguments[1].replace(UNKNOWN, "$unknown")
        inner = _script(inner_command, variables, call.folder, at).calls
        if call.is_optional:  # if the shell may not run, neither may anything inside it
            inner = [inner_call.copy_with(is_optional=True) for inner_call in inner]
        flat += _with_nested_shells(inner, variables, at, depth - 1)
    return flat


def _script(command: str, variables: Mapping[str, str], folder: str, at: Span) -> Script:
    return Script(command.encode(errors="replace"), variables, folder, at)


def _as_argument(text: str, rules: StartRules) -> str:
    """Returns a word that no shell reads, with the variables that the host itself fills in replaced."""
    names = [*rules.replaced, *rules.exported] if rules.takes_args else rules.replaced
    return _replaced(text, rules, names)


def _replaced(text: str, rules: StartRules, root_variables: Sequence[str]) -> str:
    """Returns the text with the plugin's folder in place of each `${NAME}` of `root_variables`."""
    values = {f"${{{name}}}": ROOT for name in root_variables} | dict(rules.other_replaced)
    variable = _INNERMOST_VARIABLE if rules.replaces_nested else _OUTERMOST_VARIABLE
    return variable.sub(lambda found: values.get(found[0], found[0]), text)
