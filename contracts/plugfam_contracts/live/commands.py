"""Finds the slash commands that an OpenCode plugin's docs promise, so that the running host can be asked for them."""

import re

from plugfam.rules import Fact, Package
from plugfam.surface import scripting

# ctx.command.transform((commands) => commands.add({ name: "greet"
_REGISTRATION = rb"""command\.transform\([^;]{0,200}?\bname:\s*["'`][\w:-]+(?=["'`])"""
_QUOTE = re.compile("[\"'`]")
_SLASH_COMMAND = re.compile(r"/(?P<name>\w[\w:-]*)(?:\s|$)")  # "/greet NAME", but not "/etc/acme"
_TERMINAL_VIEW_PATH = re.compile(r"\btui\b")  # src/tui.ts, tui/index.ts


def promised_commands(package: Package) -> list[Fact[str]]:
    """Returns the commands that the running plugin must have. The `live.commands` setting can name them.

    Otherwise they come from the docs. A `/name` there may also be a path or another program's command, so it counts
    only if the source registers it, or if it starts with the plugin's name.
    """
    setting = package.setting("live", "commands")
    if setting:
        return [Fact(name.text, name.span) for name in setting]
    prefixes = _own_prefixes(package)
    registered = _registered_names(package)
    promised = []
    for command in _commands_in_docs(package):
        # A command of the plugin's terminal interface is not among those that OpenCode's server lists.
        is_own = command.value.startswith(prefixes) and not _is_in_terminal_view(package, command.value)
        if is_own or command.value in registered:
            promised.append(command)
    return promised


def _commands_in_docs(package: Package) -> list[Fact[str]]:
    """Returns the first mention of each `/name` in the docs."""
    by_name: dict[str, Fact[str]] = {}
    for doc in package.docs:
        for code in doc.code_spans(rb"`/\w"):
            command = _SLASH_COMMAND.match(code.text)
            if command:
                by_name.setdefault(command["name"], Fact(command["name"], code.whole))
    return list(by_name.values())


def _own_prefixes(package: Package) -> tuple[str, ...]:
    """Returns how the plugin's commands may start: `acme-` for `@me/opencode-acme`, and one for each part of its id."""
    _, _, unscoped_name = package.name.rpartition("/")
    stems = [unscoped_name.removeprefix("opencode-")]
    plugin_id = scripting.plugin_id(package)
    if plugin_id:
        stems += plugin_id.value.split(".")
    return tuple(f"{stem}-" for stem in stems)


def _registered_names(package: Package) -> set[str]:
    """Returns the names of the commands that the source registers with `ctx.command.transform`."""
    names = set()
    for registration in package.program.mentions(_REGISTRATION):
        *_, name = _QUOTE.split(registration.value)  # The match ends in `name: "greet`.
        names.add(name)
    return names


def _is_in_terminal_view(package: Package, name: str) -> bool:
    for module in package.program.modules:
        if _TERMINAL_VIEW_PATH.search(package.relative(module.source)) and module.source.has(name.encode()):
            return True
    return False
