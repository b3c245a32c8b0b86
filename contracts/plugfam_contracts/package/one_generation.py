"""Checks a plugin for one generation (major version) of OpenCode: its entry file, its install example and its SDK."""

import re
from collections.abc import Iterator

from plugfam import versions
from plugfam.hosts.module_rules import Generation
from plugfam.readers import json
from plugfam.readers.data import Node
from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Package, Problem, Record, RuleSet, Unreadable, Verdicts, closest, listed, once, tense
from plugfam.surface import hosts, imports
from plugfam.surface.entries import awaits_build
from plugfam.surface.exports import default_export, exported_values
from plugfam.surface.version import repository
from plugfam_contracts.package.generations import missing_keys

rules = RuleSet()

_PLUGIN_LIST = Regex(rb'"plugins?"\s*:\s*\[')  # `"plugin": [`
_NPM_SPEC = Regex(r"(?P<name>(@[\w.-]+/)?\w[\w.-]*)(@[^/:]*)?")  # `@me/acme@latest`, but not `./acme`


class ConfigEntry(Record):
    """A plugin in an `opencode.json` of the README."""

    plugin_list: Node
    spec: Node
    name: str  # on npm; empty for a path or a Git spec


@rules.rule("refused-export")
def refused_export(package: Package) -> Verdicts:
    """The entry of a plugin for one generation of OpenCode exports what that generation refuses.

    OpenCode 1 calls every export as a plugin, and loads none if one is no function, unless the default export is an
    object with a `server`. OpenCode 2 needs a default export with an `id`, and a `setup` or an `effect`. Where the
    entry is not built yet, the file of the same name in src/ is read.
    """
    generation = _only_generation(package)
    if not generation or not generation.entry:
        return
    path = _file_to_read(package, generation.entry)
    if not path or not _calls_itself_a_plugin(package):
        return
    if generation.calls_every_export:
        yield from _check_all_are_functions(package, generation, path)
    else:
        yield from _check_default_export(package, generation, path)


def _file_to_read(package: Package, entry: str) -> str | None:
    """Returns the entry or, where that is not built yet, its likely source: src/index.ts for dist/index.js."""
    if package.has(entry):
        return entry
    if not awaits_build(package, entry):
        return None
    inside_build_folder = entry.partition("/")[2].removeprefix("src/")  # tsc may write dist/src/index.js
    return imports.file_for(package, f"src/{inside_build_folder}")


def _check_all_are_functions(package: Package, generation: Generation, path: str) -> Verdicts:
    """Checks that the entry file exports no plain data, for a host that calls every export as a plugin."""
    export = default_export(package, path)
    may_be_object = export is None or export.keys or not export.has_all_keys
    if may_be_object:  # a host that takes the default export as the plugin calls no other export
        return
    values = exported_values(package, path)
    if not values:
        yield AGREES
    for value in values:
        message = f"`{value.value}` is no function, so {generation.title} refuses the whole entry"
        hint = f"Export it from another file, or write `export default {{ id, {generation.start_keys[0]} }}`."
        yield Problem(value.span, message, hint, subject=value.value)


def _check_default_export(package: Package, generation: Generation, path: str) -> Verdicts:
    """Checks that the default export has an `id`, and a function that the host starts, such as `setup`."""
    export = default_export(package, path)
    if export is None:  # it cannot be told without running the code
        return
    if not missing_keys(export, [generation]):
        yield AGREES
    elif export.has_all_keys:
        functions = listed((f"`{key}`" for key in generation.start_keys), "or")
        message = f"{generation.title} needs a default export with an `id`, and with {functions}"
        yield Problem(export.span, message, f"Write `export default {{ id, {generation.start_keys[0]} }}`.")


@rules.rule("config-key")
def config_key(package: Package) -> Verdicts:
    """The README lists a plugin for OpenCode 1 under `plugins`.

    OpenCode 1 reads `plugin`. OpenCode 2 reads both.
    """
    generation = _only_generation(package)
    host_rules = package.host.module_rules(package)
    if not generation or not host_rules or not package.readme:
        return
    if all(set(other.config_keys) <= set(generation.config_keys) for other in host_rules.generations):
        return  # this generation reads both `plugin` and `plugins`, so neither can be wrong
    for entry in _config_entries(package):
        if entry.name != package.name:
            continue
        key = entry.plugin_list.key
        reading_generations = [other for other in host_rules.generations if key in other.config_keys]
        if generation in reading_generations:
            yield AGREES
        elif not any(re.search(other.name_pattern, package.readme.source.data) for other in reading_generations):
            # Where the README names a generation that reads this list, the example may be meant for that one.
            right_key = generation.config_keys[0]
            message = f"{generation.title} reads `{right_key}`, not `{key}`"
            yield Problem(entry.plugin_list.key_span, message, f'Write `"{right_key}"`.')


@rules.rule("config-name")
def config_name(package: Package) -> Verdicts:
    """The README's `opencode.json` installs another package than this one.

    After a rename or a fork, users then get the old package, or a stranger's. A name is reported if it resembles the
    package's name, the repository's name or the README's title, and no example has the right name.
    """
    if not package.host.module_rules(package) or package.manifest["private"].value is True:
        return  # nobody installs it by its npm name
    # A package may be published under two names, and its README call the manifest's the "legacy" one.
    if any(entry.name == package.name for entry in _all_config_entries(package)):
        yield AGREES
        return
    family_names = {member.name for member in package.family}
    for entry in _config_entries(package):
        if entry.name and entry.name not in family_names and _means_this_package(package, entry.name):
            message = f"This installs `{entry.name}`, but the package is `{package.name}`"
            related = [(package.manifest["name"].span, "its name")]
            yield Problem(entry.spec.span, message, "Change the one that is wrong.", related, subject=entry.name)


@rules.rule("sdk-outside-range", severity="warning")
def sdk_outside_range(package: Package) -> Verdicts:
    """The SDK that the plugin depends on belongs to no host that it supports.

    SDK and host have the same versions, so the plugin is built against an API that none of its hosts has. The hosts are
    those of the host range, else of `engines.opencode`.
    """
    host_rules = package.host.module_rules(package)
    if not host_rules or not _lowest_versions(host_rules.host_range):
        return
    host_range = host_rules.host_range
    for dependency in package.dependencies:
        if dependency.key not in host_rules.sdks or not _lowest_versions(dependency):
            continue
        # Two ranges overlap if one of them starts inside the other.
        if _starts_inside(dependency, host_range) or _starts_inside(host_range, dependency):
            yield AGREES
        else:
            message = f"{dependency.key} `{dependency.text}` is outside `{host_range.text}`"
            related = [(host_range.span, "the hosts")]
            hint = "Use the SDK of a supported host, or change the range."
            yield Problem(dependency.span, message, hint, related, subject=dependency.key)


def _lowest_versions(version_range: Node) -> list[str]:
    """Returns `["1.4.0", "2.1.0"]` for `^1.4 || >=2.1.0`. A range such as `*` or `latest` has none."""
    return [floor.version for floor in hosts.floors_in(name="", version_range=version_range)]


def _starts_inside(one_range: Node, other_range: Node) -> bool:
    """Whether a lowest version of the first range, such as 1.4.0 of `^1.4`, lies inside the second range."""
    for lowest in _lowest_versions(one_range):
        # The first test knows only `>=A <B`, but usually spares importing the full parser of npm's ranges.
        if hosts.is_within(lowest, other_range.text) or versions.satisfies(lowest, other_range.text):
            return True
    return False


def _only_generation(package: Package) -> Generation | None:
    """Returns the generation of its host that the package is for, or None if it is for several or says nothing."""
    host_rules = package.host.module_rules(package)
    if host_rules is None or len(host_rules.served) != 1:
        return None
    return host_rules.served[0]


def _calls_itself_a_plugin(package: Package) -> bool:
    """Whether its keywords, a host range or its README say that it is a plugin. A library may depend on the SDK too."""
    host_rules = package.host.module_rules(package)
    keywords = [word.text.lower() for word in package.manifest["keywords"]]
    if (host_rules and host_rules.keyword in keywords) or hosts.ranges(package):
        return True
    return any(entry.name == package.name for entry in _config_entries(package))


def _means_this_package(package: Package, name: str) -> bool:
    """Whether the npm name is close to the package's own, to its repository's, or to its README's title."""
    own_names = [package.name]
    own_repository = repository(package)
    if own_repository:
        own_names.append(own_repository.path)
    if package.readme:
        own_names += [heading.text for heading in package.readme.headings[:1]]
    return bool(closest(_distinctive_part(name), [_distinctive_part(own_name) for own_name in own_names]))


def _distinctive_part(name: str) -> str:
    """Returns the `acme` of `@me/opencode-acme`."""
    return name.lower().rpartition("/")[2].replace("opencode", "").replace("plugin", "").strip("-`")


@once
def _config_entries(package: Package) -> list[ConfigEntry]:
    """Returns each plugin that a config example in the README installs today."""
    entries = _all_config_entries(package)
    return [entry for entry in entries if tense.is_about_today(package, entry.spec.span, package.readme)]


@once
def _all_config_entries(package: Package) -> list[ConfigEntry]:
    readme = package.readme
    if not readme or not _PLUGIN_LIST.search(readme.source.data):
        return []
    found: list[ConfigEntry] = []
    for block in readme.code_blocks:
        if not _PLUGIN_LIST.search(block.content.data):
            continue
        try:
            config = json.read(block.content, lenient=True)
        except Unreadable:  # a fragment, or an example with `...` in it
            continue
        found += _entries_of(config)
    return found


def _entries_of(config: Node) -> Iterator[ConfigEntry]:
    for plugin_list in (config["plugin"], config["plugins"]):
        for item in plugin_list:
            spec = item
            if not item.text:  # `{"package": "acme"}` or `["acme", {…}]`
                spec = item["package"] or item[0]
            npm_spec = _NPM_SPEC.fullmatch(spec.text)
            if spec:
                yield ConfigEntry(plugin_list, spec, npm_spec["name"] if npm_spec else "")
