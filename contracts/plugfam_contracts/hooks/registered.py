"""Finds the hooks that a package registers with each coding agent, in a JSON file or as a JavaScript module."""

import posixpath
import re
from collections.abc import Iterator

from plugfam.hosts import PLUGIN_HOOKS_FILE, HookFacts, HookModules, all_hook_facts
from plugfam.hosts import installed as installed_hosts
from plugfam.readers import json
from plugfam.readers.data import Node
from plugfam.rules import Fact, Package, Record, Span, Unreadable, join, once
from plugfam.surface.parts import tables
from plugfam.surface.parts.loaders import loaders
from plugfam_contracts.hooks.commands import Script, scripts_run_by

UNNAMED_EVENT = ""  # stands for the events of a module that does not name them
_TEMPLATE_FOLDERS = ("templates", "template")


class Registration(Record):
    """A JSON file that registers hooks."""

    root: str  # the folder that stands for the project, or for the plugin
    path: str
    hosts: list[HookFacts]  # several may share a plugin's file
    document: Node
    table: Node  # its events by name
    loads_with_plugin: bool = (
        False  # each of `hosts` is known to load it with the plugin, so `parts` checks its commands
    )

    def events(self) -> Iterator[tuple[HookFacts, Node]]:
        """Yields each event under the file's `hooks` key, once for each host against which it is to be checked."""
        if not self.table.mapping:  # `hooks/shape` reports a value that is no object
            return
        for event in self.table:
            hosts = [host for host in self.hosts if event.key in host.events]
            if not hosts:  # no host has this event. One finding is enough, so only the first host gets it
                hosts = self.hosts[:1]
            elif not self.loads_with_plugin:  # `self.hosts` are only candidates, so one that fits will do
                hosts = hosts[:1]
            for host in hosts:
                if event.key not in host.not_events:  # a setting that stands among the events
                    yield host, event


class Hook(Record):
    host: HookFacts
    event: str
    root: str  # the folder that stands for the project: "." for the package's own, or that of a template
    file: str  # that registers it
    scripts: list[Script]
    entry: Node | None  # None for a module, which the host finds by its folder
    event_place: Node | Span  # a node's span is worked out only when a finding needs it
    loads_with_plugin: bool = False  # as in `Registration`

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
    """Returns the folders that are laid out like a project, with .claude/ or .cursor/ in them.

    That is the `hooks.root` setting or, without one, the package's own folder and its template folders.
    """
    setting = package.setting("hooks", "root")
    if not setting:
        return [".", *filter(package.has_folder, _TEMPLATE_FOLDERS)]
    root = posixpath.normpath(setting.text)
    if not any(_registrations_under(package, root)) and not any(_modules_under(package, root)):
        message = f"{package.name} registers no hook under {root}"
        raise Unreadable(setting.span, message, "Point this at the folder that holds .claude/, .cursor/ or the like.")
    return [root]


def template_root(package: Package) -> str:
    """Returns the folder that an installer copies into a project: the first template folder that has a hook."""
    for hook in hooks(package):
        if hook.is_in_template:
            return hook.root
    return roots(package)[0]  # there is none, so this is the `hooks.root` setting, or else "."


@once
def registrations(package: Package) -> list[Registration]:
    found: list[Registration] = []
    for root in roots(package):
        found += _registrations_under(package, root)
    return found


@once
def hooks(package: Package) -> list[Hook]:
    """Returns all the package's hooks: first those in JSON files, and then those in JavaScript modules."""
    found: list[Hook] = []
    for registration in registrations(package):
        found += _hooks_in(package, registration)
    for root in roots(package):
        for host, modules, installed in _modules_under(package, root):
            script = Script(join(root, installed), installed, is_direct=False)
            found += module_hooks(package, host, modules, root, script)
    return found


def module_hooks(package: Package, host: HookFacts, modules: HookModules, root: str, script: Script) -> list[Hook]:
    """Returns a hook for each event that a JavaScript module handles, going by the event names in its source."""
    module = package.program.module(script.path)
    events: list[Fact[str]] = []
    for pattern in modules.event_patterns:
        events += module.mentions(pattern)
    # A module that names no event, or handles every event, still runs. Its hook gets a nameless event.
    if not events or any(module.mentions(modules.every_event_pattern)):
        events.append(Fact(UNNAMED_EVENT, module.source.span()))
    hooks = []
    for event in events:
        hooks.append(Hook(host, event.value, root, script.path, [script], entry=None, event_place=event.span))
    return hooks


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
    hosts_by_file = _hosts_by_file(package, root)
    if root == "." and loaders(package):
        # The package is a plugin, whose hosts say where they load hooks from. So hooks/hooks.json needs no guess.
        del hosts_by_file[PLUGIN_HOOKS_FILE]
        yield from _loaded_with_plugin(package)
    for name, hosts in hosts_by_file.items():
        path = join(root, name)
        if not package.has(path):
            continue
        takes_comments = hosts[0].takes_comments  # a file that several hosts share is parsed as the first would
        document = json.read(package.text(path), lenient=takes_comments)
        is_only_for_hooks = name.endswith("hooks.json")  # a settings file need not have any
        if document["hooks"] or is_only_for_hooks:
            yield Registration(root, path, hosts, document, document["hooks"])


def _loaded_with_plugin(package: Package) -> list[Registration]:
    """Returns one registration for each JSON object from which the plugin's hosts load hooks, with those hosts."""
    by_place: dict[object, Registration] = {}
    for loader in loaders(package):
        hook_facts = loader.host.hook_facts
        if not hook_facts:  # plugfam does not know how this host runs hooks
            continue
        for table in tables.find(package, loader, "hooks").tables:
            place = (table.path, table.items.path)  # the file, and the keys that lead to the object
            if place not in by_place:
                document = table.own_file or table.items  # hooks inside a manifest have none
                by_place[place] = Registration(".", table.path, [], document, table.items, loads_with_plugin=True)
            by_place[place].hosts.append(hook_facts)
    return list(by_place.values())


def _hosts_by_file(package: Package, root: str) -> dict[str, list[HookFacts]]:
    """Returns the hosts that read each file of hooks, such as `{".claude/settings.json": [Claude Code], …}`."""
    hosts_by_file = {}
    hosts_with_manifest = []
    for host in installed_hosts():
        hook_facts = host.hook_facts
        if hook_facts and hook_facts.file:
            hosts_by_file[hook_facts.file] = [hook_facts]
            if package.has(join(root, host.manifest)):
                hosts_with_manifest.append(hook_facts)
    # A plugin's hooks/hooks.json is for the hosts that have a manifest here. With no manifest, any host may be meant.
    hosts_by_file[PLUGIN_HOOKS_FILE] = hosts_with_manifest or [
        hook_facts for hook_facts in all_hook_facts() if hook_facts.file
    ]
    return hosts_by_file


def _hooks_in(package: Package, registration: Registration) -> Iterator[Hook]:
    """Yields a hook for each command in the registration, and for each host that runs it."""
    in_plugin = registration.loads_with_plugin or registration.path.endswith(PLUGIN_HOOKS_FILE)
    for host, event in registration.events():
        # A plugin's scripts are found by `$CLAUDE_PLUGIN_ROOT` or its like, and a project's by `$CLAUDE_PROJECT_DIR`.
        variables = host.plugin_variables if in_plugin else host.project_variables
        for entry in tables.handlers_of(event):
            if not entry["command"].text:  # such as a hook of the type `prompt`
                continue
            scripts = list(scripts_run_by(package, entry, registration.root, variables, in_plugin=in_plugin))
            yield Hook(
                host,
                event.key,
                registration.root,
                registration.path,
                scripts,
                entry,
                event,
                registration.loads_with_plugin,
            )
