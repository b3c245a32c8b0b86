"""The hooks that a package registers with each agent, in a JSON file or as a module."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from plugfam.hosts import PLUGIN_HOOKS_FILE, HookFacts, HookModules, all_hook_facts
from plugfam.hosts import installed as installed_hosts
from plugfam.readers import json
from plugfam.readers.data import Node
from plugfam.rules import Fact, Package, Span, Unreadable, join, once
from plugfam.surface.parts import tables
from plugfam.surface.parts.loaders import loaders
from plugfam_contracts.hooks.commands import Script, scripts_run_by

UNNAMED_EVENT = ""  # stands for the events of a module that does not name them
_TEMPLATE_FOLDERS = ("templates", "template")


class Registration(NamedTuple):
    """A JSON file that registers hooks."""

    root: str  # the folder that stands for the project, or for the plugin
    path: str
    hosts: list[HookFacts]  # several may share a plugin's file
    document: Node
    table: Node  # its events by name
    is_loaded: bool = False  # each of `hosts` is known to load it with the plugin, so `parts` checks its commands

    def events(self) -> Iterator[tuple[HookFacts, Node]]:
        """Yields each key under `hooks`, with each host that it is for."""
        if not self.table.mapping:
            return
        for event in self.table:
            owners = [host for host in self.hosts if event.key in host.events]
            if not owners:  # an unknown event is reported once, for the first host
                owners = self.hosts[:1]
            elif not self.is_loaded:  # any of them may be meant, so one is enough
                owners = owners[:1]
            for host in owners:
                if event.key not in host.not_events:
                    yield host, event


class Hook(NamedTuple):
    host: HookFacts
    event: str
    root: str  # the folder that stands for the project: "." for the package's own, or that of a template
    file: str  # that registers it
    scripts: list[Script]
    entry: Node | None  # None for a module, which the host finds by its folder
    event_place: Node | Span  # a node's span is worked out only when a finding needs it
    is_loaded: bool = False  # as in `Registration`

    @property
    def is_in_template(self) -> bool:
        """Whether it is in a folder that users copy into their project, rather than at the package's own top."""
        return self.root != "."

    @property
    def event_span(self) -> Span:
        return self.event_place.key_span if isinstance(self.event_place, Node) else self.event_place

    @property
    def span(self) -> Span:
        return self.entry["command"].span if self.entry else self.event_span

    @property
    def files(self) -> list[str]:
        """What it needs in order to run: its registration and its scripts."""
        return [self.file, *(script.path for script in self.scripts)]


@once
def roots(package: Package) -> list[str]:
    """Returns the folders that stand for a project: the `hooks.root` setting, else `.` and the templates."""
    setting = package.setting("hooks", "root")
    if not setting:
        return [".", *filter(package.has_folder, _TEMPLATE_FOLDERS)]
    root = posixpath.normpath(setting.text)
    if not any(_registrations_under(package, root)) and not any(_modules_under(package, root)):
        message = f"{package.name} registers no hook under {root}"
        raise Unreadable(setting.span, message, "Point this at the folder that holds .claude/, .cursor/ or the like.")
    return [root]


def template_root(package: Package) -> str:
    """Returns the folder that an installer copies from."""
    for hook in hooks(package):
        if hook.root != ".":
            return hook.root
    return roots(package)[0]


@once
def registrations(package: Package) -> list[Registration]:
    found: list[Registration] = []
    for root in roots(package):
        found += _registrations_under(package, root)
    return found


@once
def hooks(package: Package) -> list[Hook]:
    found: list[Hook] = []
    for registration in registrations(package):
        found += _hooks_in(package, registration)
    for root in roots(package):
        for host, modules, installed in _modules_under(package, root):
            script = Script(join(root, installed), installed, is_direct=False)
            found += module_hooks(package, host, modules, root, script)
    return found


def module_hooks(package: Package, host: HookFacts, modules: HookModules, root: str, script: Script) -> list[Hook]:
    """Returns a hook for each event that a module takes."""
    module = package.program.module(script.path)
    events: list[Fact[str]] = []
    for pattern in modules.event_patterns:
        events += module.mentions(pattern)
    if not events or any(module.mentions(modules.every_event_pattern)):
        events.append(Fact(UNNAMED_EVENT, module.source.span()))
    return [Hook(host, event, root, script.path, [script], entry=None, event_place=span) for event, span in events]


def _modules_under(package: Package, root: str) -> Iterator[tuple[HookFacts, HookModules, str]]:
    """Yields each module that a host loads by its folder, with its path from `root`."""
    for host in all_hook_facts():
        if not host.modules:
            continue
        for path in package.paths(join(root, host.modules.folder)):
            installed = path.removeprefix(f"{root}/")
            if re.fullmatch(host.modules.path_pattern, installed):
                yield host, host.modules, installed


def _registrations_under(package: Package, root: str) -> Iterator[Registration]:
    """Yields each JSON file that registers hooks under `root`, such as .claude/settings.json or hooks/hooks.json."""
    readers_by_file = _readers_by_file(package, root)
    if root == "." and loaders(package):
        del readers_by_file[PLUGIN_HOOKS_FILE]
        yield from _loaded_with_plugin(package)
    for name, readers in readers_by_file.items():
        path = join(root, name)
        if not package.has(path):
            continue
        document = json.read(package.text(path), lenient=readers[0].takes_comments)
        is_only_for_hooks = name.endswith("hooks.json")  # a settings file need not have any
        if document["hooks"] or is_only_for_hooks:
            yield Registration(root, path, readers, document, document["hooks"])


def _loaded_with_plugin(package: Package) -> list[Registration]:
    """Returns each file or inline object that a host of the plugin takes hooks from, with all the hosts that do."""
    by_place: dict[object, Registration] = {}
    for loader in loaders(package):
        for table in tables.find(package, loader, "hooks").tables:
            new = Registration(".", table.path, [], table.document or table.items, table.items, is_loaded=True)
            if loader.host.hook_facts:
                by_place.setdefault((table.path, table.items.path), new).hosts.append(loader.host.hook_facts)
    return list(by_place.values())


def _readers_by_file(package: Package, root: str) -> dict[str, list[HookFacts]]:
    """Returns the hosts that read each file. A plugin's file is for the hosts whose manifest is there, else for all."""
    readers = {}
    with_manifest = []
    for host in installed_hosts():
        facts = host.hook_facts
        if facts and facts.file:
            readers[facts.file] = [facts]
            if package.has(join(root, host.manifest)):
                with_manifest.append(facts)
    readers[PLUGIN_HOOKS_FILE] = with_manifest or [facts for facts in all_hook_facts() if facts.file]
    return readers


def _hooks_in(package: Package, registration: Registration) -> Iterator[Hook]:
    """Yields a hook for each command in the registration, and for each host that runs it."""
    in_plugin = registration.is_loaded or registration.path.endswith(PLUGIN_HOOKS_FILE)
    for host, event in registration.events():
        variables = host.plugin_variables if in_plugin else host.project_variables
        for entry in tables.handlers_of(event):
            if not entry["command"].text:
                continue
            scripts = list(scripts_run_by(package, entry, registration.root, variables, in_plugin=in_plugin))
            yield Hook(
                host, event.key, registration.root, registration.path, scripts, entry, event, registration.is_loaded
            )
