"""Checks that each registered hook can run, that its script ships, and that its output reaches the model."""

import re

from plugfam.packagers import packager_of, ships
from plugfam.readers.data import Node
from plugfam.readers.regex import Regex
from plugfam.rules import (
    AGREES,
    POSSIBLE_BUILD_FOLDERS,
    Package,
    Problem,
    RuleSet,
    Source,
    Span,
    Verdicts,
    is_executable_in_clone,
    must_ship,
)
from plugfam_contracts.hooks import registered
from plugfam_contracts.hooks.commands import SCRIPT_PATH, Script
from plugfam_contracts.hooks.matrix import all_hooks
from plugfam_contracts.hooks.registered import Hook

rules = RuleSet()

# `#!/bin/sh` after a byte order mark, or with a carriage return at its end
_BROKEN_SHEBANG = Regex(rb"\xef\xbb\xbf#!|#![^\n]*\r")
# `"a \"b\""` or `'a'`
_QUOTED = Regex(r'"(?:\\.|[^"\\])*"' + r"|'[^']*'")
_LONGEST_TIMEOUT_IN_SECONDS = 120  # a larger number was likely meant as milliseconds


@rules.rule("cannot-run")
def cannot_run(package: Package) -> Verdicts:
    """A command's script is missing, or the system cannot start it.

    A script that is run without an interpreter needs its executable bit, unless it is a template and the installer
    calls `chmod`. A path that only a shell could work out is not compared. For a plugin's own hooks, see
    `parts/cannot-run`.
    """
    first_hooks: dict[Script, Hook] = {}  # a script is reported once, at the first hook that runs it
    for hook in registered.hooks(package):
        if hook.loads_with_plugin:  # `parts/cannot-run` checks those
            continue
        for script in hook.scripts:
            first_hooks.setdefault(script, hook)
    for script, hook in first_hooks.items():
        if package.has(script.path):
            yield _check_starts(package, script, hook)
        elif not _is_build_output(package, script.path):
            yield Problem(hook.span, f"{script.path} is missing", "Add it, or fix the path.", subject=script.path)


def _is_build_output(package: Package, path: str) -> bool:
    top_folder, slash, _ = path.partition("/")
    return bool(package.manifest["scripts"]["build"] and slash and top_folder in POSSIBLE_BUILD_FOLDERS)


def _check_starts(package: Package, script: Script, hook: Hook) -> Problem | None:
    """Checks that a script which is run by its own `#!` line is executable, and that this line is intact."""
    if not script.is_direct:
        return AGREES
    path = script.path
    if not is_executable_in_clone(package, path) and not _installer_calls_chmod(package, hook.root):
        hint = f"Run `chmod +x` and `git add --chmod=+x` on {path}, or name an interpreter in the command."
        return Problem(hook.span, f"{path} is not executable", hint, subject=path)
    if _BROKEN_SHEBANG.match(package.binary(path).raw):
        message = f"A carriage return or byte order mark breaks the `#!` line of {path}"
        return Problem(hook.span, message, "Save it with LF line ends and no mark.", subject=path)
    return AGREES


def _installer_calls_chmod(package: Package, root: str) -> bool:
    """Whether a script that may install this template calls `chmod`: any outside the template and the tests."""
    if root == ".":  # no template, so nothing installs it
        return False
    for path in package.paths():
        may_be_installer = SCRIPT_PATH.fullmatch(path) and not path.startswith((f"{root}/", "test/", "tests/"))
        if may_be_installer and b"chmod" in package.binary(path).data:
            return True
    return False


@rules.rule("not-shipped")
def not_shipped(package: Package) -> Verdicts:
    """A hook's registration or script is left out of the npm package.

    Every template must ship. A registration outside the templates may be for the repository's own use, so its scripts
    must ship only if that registration does.
    """
    if packager_of(package).file_list(package) is None:  # it is no npm package, so it has no `files` list
        return
    required = _files_that_must_ship(package)
    yield from must_ship(package, sorted(required), related=lambda path: [(required[path].span, "registered here")])


def _files_that_must_ship(package: Package) -> dict[str, Hook]:
    """Returns each file that users need in order to run a hook, with the first hook that needs it."""
    required: dict[str, Hook] = {}
    for hook in all_hooks(package):
        # A registration that is no template and does not ship is for the repository's own use.
        if hook.is_in_template or ships(package, hook.file):
            for path in filter(package.has, hook.files):
                required.setdefault(path, hook)
    return required


@rules.rule("fragile-command", severity="warning")
def fragile_command(package: Package) -> Verdicts:
    """A command breaks in a folder with a space in its path, or its `timeout` stops it at once.

    Claude Code and Cursor leave the project's variable to the shell, so it needs quotes. Gemini CLI puts the path in
    already quoted, so it must have none. Gemini CLI also counts `timeout` in milliseconds.
    """
    for hook in registered.hooks(package):
        if hook.entry and not hook.entry["args"]:  # with `args`, Claude Code uses no shell
            yield _check_quoting(hook, hook.entry["command"].text) or _check_timeout(hook, hook.entry["timeout"])


def _check_quoting(hook: Hook, command: str) -> Problem | None:
    """Checks that a variable such as `$CLAUDE_PROJECT_DIR` has quotes, or has none where the host adds its own."""
    host = hook.host
    if not host.project_variables:
        return AGREES
    any_name = "|".join(host.project_variables)
    variable = re.compile(rf"\$(?P<brace>\{{)?(?P<name>{any_name})\b")  # `$NAME` or `${NAME`
    if host.quotes_variables:
        inside_quotes = " ".join(_QUOTED.findall(command))
        found = variable.search(inside_quotes)
        if found and found["brace"]:  # the host fills in only `$NAME`, and leaves `${NAME}` to the shell
            return AGREES
        hint = f"Drop the quotes: {host.title} adds its own."
    else:
        outside_quotes = _QUOTED.sub(" ", command)
        found = variable.search(outside_quotes)
        hint = "Put it in double quotes."
    if not found:
        return AGREES
    return Problem(hook.span, f"`${found['name']}` breaks here if the project's path has a space", hint)


def _check_timeout(hook: Hook, timeout: Node) -> Problem | None:
    """Checks that a `timeout` is not written in seconds, such as 30, for a host that counts milliseconds."""
    if not hook.host.counts_milliseconds or not isinstance(timeout.value, int | float):
        return AGREES
    if not 0 < timeout.value <= _LONGEST_TIMEOUT_IN_SECONDS:  # it does not look like a number of seconds
        return AGREES
    message = f"{hook.host.title} stops this hook after {timeout.value} milliseconds"
    return Problem(timeout.span, message, f"For seconds, write {timeout.value * 1000:.0f}.")


@rules.rule("ignored-output")
def ignored_output(package: Package) -> Verdicts:
    """A script sends context to the model on an event that drops it.

    Cursor's `afterFileEdit`, for one, reads no output, so a reminder sent there reaches nobody. A script that is also
    registered with that agent on an event that takes context is left alone.
    """
    hooks_by_agent_and_script: dict[tuple[str, str], list[Hook]] = {}
    for hook in registered.hooks(package):
        for script in hook.scripts:
            hooks_by_agent_and_script.setdefault((hook.host.id, script.path), []).append(hook)
    for (_, path), hooks in hooks_by_agent_and_script.items():
        yield from _check_context_arrives(package, path, hooks)


def _check_context_arrives(package: Package, path: str, hooks: list[Hook]) -> Verdicts:
    """Checks that a script which prints context for the model runs on at least one event that passes context on.

    `hooks` are all the hooks with which one agent runs the script at `path`.
    """
    host = hooks[0].host
    if not host.context_field or not package.has(path):
        return
    sent_at = _find_key(package.binary(path), host.context_field)
    if not sent_at:  # the script prints no context
        return
    if any(hook.event not in host.drops_context for hook in hooks):
        yield AGREES
        return
    message = f"{host.title} ignores `{host.context_field}` on `{hooks[0].event}`"
    hint = f"Register the script on an event that takes it, such as `{host.takes_context[0]}`."
    yield Problem(hooks[0].event_span, message, hint, [(sent_at, "sent here")], subject=path)


def _find_key(script: Source, key: str) -> Span | None:
    """Returns the first place outside a comment where a script writes that key of a JSON object."""
    no_comment_line = rb"(?m)^(?![ \t]*(?:#|//|\*))"  # not `# …`, `// …` or ` * …`
    key_and_colon = rb"""\b(?P<key>%b)\\?["']?\s*:""" % key.encode()  # `key:`, `"key":` or `\"key\":`
    found = re.search(no_comment_line + rb".*?" + key_and_colon, script.data)
    return script.span(*found.span("key")) if found else None
