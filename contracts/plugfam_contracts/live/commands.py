"""The slash commands that a package's docs promise."""

import re

from plugfam.rules import Fact, Package
from plugfam.surface import scripting

# ctx.command.transform((commands) => commands.add({ name: "greet"
_REGISTRATION = rb"""command\.transform\([^;]{0,200}?\bname:\s*["'`][\w:-]+(?=["'`])"""
_QUOTE = re.compile("[\"'`]")
_SLASH_COMMAND = re.compile(r"/(?P<name>\w[\w:-]*)(?:\s|$)")  # "/greet NAME", but not "/etc/acme"
_TERMINAL_VIEW_PATH = re.compile(r"\btui\b")  # src/tui.ts, tui/index.ts


def promised_commands(package: Package) -> list[Fact[str]]:
    """Returns the setting's commands, else each `/name` in the docs that the source adds or that has the plugin's name.

    Docs also name OpenCode's commands, other plugins' and paths; and the server does not list a terminal view's.
    """
    setting = package.setting("live", "commands")
    if setting:
        return [Fact(name.text, name.span) for name in setting]
    prefixes = _own_prefixes(package)
    registered = _registered_names(package)
    promised = []
    for command in _commands_in_docs(package):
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
    names = set()
    for registration in package.program.mentions(_REGISTRATION):
        *_, name = _QUOTE.split(registration.value)
        names.add(name)
    return names


def _is_in_terminal_view(package: Package, name: str) -> bool:
    for module in package.program.modules:
        if _TERMINAL_VIEW_PATH.search(package.relative(module.source)) and module.source.has(name.encode()):
            return True
    return False
