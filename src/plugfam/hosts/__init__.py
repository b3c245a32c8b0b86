"""Defines `Host`, a program that loads plugins, such as Codex. Each host has a folder here.

A distribution adds a host with a subclass of `Host`, and an entry point in `plugfam.hosts` that names an instance.
Every run imports every host, so a host's module imports what is slow inside the method that needs it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal, Protocol

from plugfam import extensions
from plugfam.model import Record, Refusal

if TYPE_CHECKING:
    from plugfam.hosts.manifest_rules import ManifestRules
    from plugfam.hosts.module_rules import ModuleRules
    from plugfam.hosts.part_rules import MatcherRules, PartRules
    from plugfam.hosts.starter import NewPlugin, Starter
    from plugfam.live.runner import Runner
    from plugfam.model import Fact
    from plugfam.readers.data import Node
    from plugfam.surface.hosts import Floor
    from plugfam.surface.tools.statements import Reading
    from plugfam.workspace.package import Package

# The manifest of a package that no host gives one of its own.
DEFAULT_MANIFEST = "package.json"
# These make a folder a package where it has no other manifest.
DENO_MANIFESTS = ("deno.json", "deno.jsonc")
# Where a plugin registers its hooks. Several hosts read this one file.
PLUGIN_HOOKS_FILE = "hooks/hooks.json"


class SkillRules(Record):
    """How a host reads a SKILL.md."""

    name_keys: Sequence[str] = ("name",)  # the keys that may state the name; the first that is there counts
    description_keys: Sequence[str] = ("description",)
    needs_valid_yaml: bool = False  # it drops a skill whose front matter a YAML parser refuses
    allows_leading_blank_lines: bool = False  # before the front matter
    ignores_top_skill: bool = False  # a SKILL.md beside the manifest is known not to load


class HookModules(Record):
    """How to read the hooks of a host that takes them from JavaScript modules, and not from a JSON file."""

    folder: str  # the project's folder that holds them
    path_pattern: str  # a regex for a module's path from the project's top
    event_patterns: Sequence[bytes]  # regexes whose one group is an event that the module takes
    every_event_pattern: bytes  # a regex for a handler that takes events without naming them


class HookFacts(Record):
    """How a host runs hooks."""

    id: str  # as in its settings folder: "claude" for `.claude/`
    name_pattern: str  # a regex for the start of its name in a table, in any letter case
    title: str = ""  # the host's own, which is filled in when the host is loaded

    # Its events, by what becomes of context that a hook prints for the model.
    takes_context: Sequence[str] = ()
    drops_context: Sequence[str] = ()
    other_events: Sequence[str] = ()
    context_field: str | None = None  # the key of that context in a hook's output

    # Where hooks are registered.
    file: str | None = None  # a project's JSON file
    file_version: int | None = None  # the `version` that this file must state
    takes_comments: bool = False
    not_events: Sequence[str] = ()  # other keys that may stand among the events
    modules: HookModules | None = None

    # How a command is run.
    project_variables: Sequence[str] = ()  # those that hold the project's folder
    plugin_variables: Sequence[str] = ()  # those that hold the plugin's
    quotes_variables: bool = False  # it puts their values into the command already quoted
    counts_milliseconds: bool = False  # in `timeout`

    @property
    def events(self) -> list[str]:
        return [*self.takes_context, *self.drops_context, *self.other_events]


class Host(Protocol):
    """A program that loads plugins. A subclass states `kind`, `title` and `manifest`, and inherits the rest."""

    kind: str  # its name in reports, in a contract's `kinds` and as an entry point: "agent-zero"
    title: str  # its name in a sentence: "Agent Zero"

    # Finding its plugins.
    manifest: str  # the JSON, YAML or TOML file at a plugin's top that states its `name` and `version`
    marketplace: str = ""  # the JSON file in which a repository lists its plugins, each with a `name` and a `source`
    other_marketplaces: Sequence[str] = ()  # other hosts' files, of which it reads the first if its own is missing
    # Its plugin is a folder as Git has it, which may serve other hosts too. Such a plugin is found wherever it lies,
    # and its manifest gives way to a package.json.
    shares_folder: bool = False
    plugin_folders: Sequence[str] = ()  # where a repository keeps plugins that no workspace lists, besides plugins/
    project_folder: str | None = None  # a project's settings for it, with plugins that need no manifest in plugins/

    # Reading them.
    skill_rules: SkillRules = SkillRules()
    defaults_file: str = ""  # the YAML or JSON file that declares every option of a plugin, with its default
    hook_facts: HookFacts | None = None
    built_in_tools: Sequence[str] = ()  # which a plugin's docs may name beside its own
    serves_rpcs: bool = False  # scripts can call a plugin by its id

    # Shipping them.
    packager: str | None = "git-tree"  # a name in `plugfam.packagers`; None for the package's own package manager
    archive: Literal["tgz", "zip"] = "tgz"  # the form of a release's asset
    updates_by_version: bool = False  # its users get a change only once the plugin's version has moved

    # Running them.
    npm_package: str = ""  # the one whose `latest` is the host's newest release

    @property
    def takes_npm_packages(self) -> bool:
        """Whether each of its plugins is an npm package."""
        return self.manifest == DEFAULT_MANIFEST

    def is_plugin(self, package: Package, *, is_used: bool) -> bool:
        """Whether the package is a plugin of this host. `is_used` says that another package depends on it."""
        is_listed = any(listing.kind == self.kind for listing in package.listings)
        return is_listed or package.has(self.manifest)

    def is_root_a_plugin(self, root: Package) -> bool:
        """Whether a workspace's root is a plugin too, and not just the holder of its members."""
        return self.is_plugin(root, is_used=False)

    def part_rules(self, package: Package) -> PartRules | None:
        """Returns where the host looks for skills, commands and the like, or None if the plugin's code adds them."""
        return None

    def module_rules(self, package: Package) -> ModuleRules | None:
        """How it loads this plugin as a JavaScript module, for the `package` contract. None if it does not."""
        return None

    def matcher_rules(self) -> MatcherRules | None:
        """How it compares a hook's `matcher`. None where that is not known."""
        return None

    def manifest_rules(self) -> ManifestRules | None:
        """What it takes in a manifest and in a marketplace, for the `marketplace` contract."""
        return None

    def option_examples(self, package: Package) -> list[Node]:
        """Returns each option that the plugin's examples of this host's config give to it."""
        return []

    def option_bindings(self, package: Package) -> list[Fact[str]]:
        """Returns the dotted path of each option that the plugin's settings page sets."""
        return []

    def option_labels(self, package: Package) -> dict[str, str]:
        """Returns each option's dotted path by its label on the settings page, in lower case."""
        return {}

    def option_fallbacks(self, package: Package) -> list[tuple[str, Node]]:
        """Returns each default that the plugin's code repeats, with its option's dotted path."""
        return []

    def option_readers(self, package: Package) -> list[str]:
        """Returns the files that may read an option of the `defaults_file`."""
        return [path for path in package.paths() if path != self.defaults_file]

    def tools(self, package: Package) -> Reading | None:
        """Returns the tools that this host loads from the plugin's files by their names."""
        return None

    def other_skills(self, package: Package) -> list[str]:
        """The SKILL.md files that this host gets from a plugin with no skills/ folder."""
        return []

    def tool_prompts(self, package: Package) -> list[str]:
        """Returns the Markdown files that describe the plugin's tools to the model."""
        return []

    def tested_lists(self, package: Package) -> list[Node]:
        """Returns each list of the versions of this host that the plugin was tested on.

        `live --adopt` adds to the first list. By default there is at most one: `live.tested.KIND` in plugfam.toml.
        """
        # Several tables of plugfam.toml may apply to a package, and a later table overrides an earlier one.
        for section in reversed(package.config.sections("live", package)):
            versions = section["tested"][self.kind]
            if versions:
                return [versions]
        return []

    def tested_list_example(self, version: str) -> str:
        """Returns an example of a list of tested versions, to end the sentence "Put …" in a hint."""
        return f'`tested.{self.kind} = ["{version}"]` under `[live]` in plugfam.toml'

    def tested_versions(self, package: Package) -> list[str]:
        """Returns the versions of this host that the plugin says it was tested on."""
        lists = self.tested_lists(package)
        return list(lists[0].value) if lists else []

    def version_range(self, package: Package) -> str:
        """Returns the versions of this host that the plugin supports, as an npm range. Empty where it states none."""
        return ""

    def oldest_versions(self, package: Package) -> list[Floor]:
        """The oldest version of this host that a plugin with no range asks for, one for each major version."""
        return []

    def runner(self) -> Runner | None:
        """How `plugfam live` fetches the host, starts it and asks it about plugins. None where it cannot."""
        return None

    def starter(self, plugin: NewPlugin) -> Starter | None:
        """Returns this host's files for a plugin that `plugfam new` writes, or None if it has no templates."""
        return None


class _NoHost(Host):
    """Stands in for the host of a package that is no plugin, such as a shared library."""

    kind = "other"
    title = "no host"
    manifest = DEFAULT_MANIFEST
    packager = None

    def option_examples(self, package: Package) -> list[Node]:
        from plugfam.hosts.opencode.option_examples import example_options

        return example_options(package)

    def tested_versions(self, package: Package) -> list[str]:
        from plugfam.surface import hosts

        return hosts.tested(package)


NO_HOST: Host = _NoHost()


@cache
def installed() -> list[Host]:
    """Returns every host, in the order in which their manifests take precedence, and otherwise by name.

    First come the hosts with a manifest of their own (Agent Zero), then those that use package.json (OpenCode), and
    last those whose plugin folder may serve other hosts too (Claude Code, Codex).
    """
    hosts = [_load(name) for name in sorted(extensions.registered(extensions.HOSTS))]
    return sorted(hosts, key=lambda host: (host.shares_folder, host.takes_npm_packages))


def of_kind(kind: str) -> Host:
    """Returns the installed host of that kind, such as "codex". There must be one."""
    return next(host for host in installed() if host.kind == kind)


@cache
def manifest_names() -> list[str]:
    """Returns the files that make a folder a package. Where a folder has several, the first is its manifest."""
    names = [host.manifest for host in installed() if not host.shares_folder]  # such as plugin.yaml
    names.append(DEFAULT_MANIFEST)
    # One folder may have a manifest for each of these hosts, none of which describes it all. So package.json wins.
    names += [host.manifest for host in sharing_hosts()]
    names += DENO_MANIFESTS
    return list(dict.fromkeys(names))  # each once, in order


def is_package_managers_manifest(name: str) -> bool:
    """Whether libraries have a manifest of that name too, so that only its content can show a plugin."""
    return name == DEFAULT_MANIFEST or name in DENO_MANIFESTS


def is_npm_package(package: Package) -> bool:
    """Whether the package's manifest is a package.json, and is there."""
    return package.manifest_path == DEFAULT_MANIFEST and package.has(DEFAULT_MANIFEST)


def sharing_hosts() -> list[Host]:
    """Returns the hosts whose plugins can be one and the same folder."""
    return [host for host in installed() if host.shares_folder]


@cache
def project_folders() -> list[str]:
    """Returns each host's `project_folder`, such as `.opencode`."""
    return [host.project_folder for host in installed() if host.project_folder]


@cache
def all_hook_facts() -> list[HookFacts]:
    return [host.hook_facts for host in installed() if host.hook_facts]


def _load(name: str) -> Host:
    """Imports the host that is registered under this entry point name. Refuses a host that is incomplete."""
    entry = extensions.registered(extensions.HOSTS)[name]
    try:
        host: Host = entry.load()
    except Exception as error:
        raise Refusal(f"The host `{name}` cannot be loaded from {entry.value}: {error!r}") from error
    inherits_from_host = Host in type(host).__mro__  # `isinstance` does not take a plain Protocol
    is_complete = inherits_from_host and hasattr(host, "title") and hasattr(host, "manifest")
    if not is_complete or getattr(host, "kind", None) != name:
        wanted = f"an instance of a `Host` subclass that has a `title`, a `manifest` and the `kind` `{name}`"
        raise Refusal(f"The entry point `{name}` must point at {wanted}, and {entry.value} is none.")
    if host.packager and host.packager not in extensions.registered(extensions.PACKAGERS):
        raise Refusal(f"The host `{name}` takes the packager `{host.packager}`, which is not installed.")
    if host.hook_facts:  # Rules get these facts without the host, and their messages need its title.
        host.hook_facts = host.hook_facts.copy_with(title=host.title)
    return host
