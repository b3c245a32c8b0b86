"""One package for several generations of a host, such as OpenCode 1 and 2: each must find what it needs."""

from collections import defaultdict

from plugfam.hosts.module_rules import Generation
from plugfam.rules import AGREES, Package, Problem, RuleSet, Span, Verdicts, listed
from plugfam.surface import imports
from plugfam.surface.entries import entries
from plugfam.surface.exports import Export, default_export

rules = RuleSet()


@rules.rule("hidden-entry")
def hidden_entry(package: Package) -> Verdicts:
    """A plugin for OpenCode 1 and 2 has no entry where one of them looks.

    In a plugin's folder, OpenCode 1 goes by `main` and OpenCode 2 by `exports["."]`. Both take `exports["./server"]`,
    or an index.js at the top, which is all that OpenCode 2.1 finds. With none of these they skip it without a word.
    A plugin is for both when its host range says so or, with no range, when it depends on both SDKs.
    """
    for generation in _generations_if_several(package):
        if generation.entry:
            yield AGREES
        else:
            stated = package.manifest["exports"] or package.manifest["main"]
            message = f"{generation.title} finds no entry in this package's folder"
            hint = f"Name it in `{generation.entry_key}`, or put an index.js at the top."
            yield Problem(stated.key_span, message, hint, subject=str(generation.number))


@rules.rule("wrong-export")
def wrong_export(package: Package) -> Verdicts:
    """A plugin for OpenCode 1 and 2 has a default export that one of them refuses.

    It must be an object with an `id`, a `server` for OpenCode 1, and a `setup` or an `effect` for OpenCode 2. An export
    that is put together at run time is checked only by `plugfam live`.
    """
    for path, loaded_by in _generations_by_entry(package).items():
        export = default_export(package, path)
        if export is None:  # it cannot be told without running the code
            continue
        if not export.keys and all(generation.calls_every_export for generation in loaded_by):
            continue  # An entry for OpenCode 1 alone may export plain functions.
        missing = missing_keys(export, loaded_by)
        if not missing:
            yield AGREES
        elif export.has_all_keys:
            quoted = [f"`{key}`" for key in missing]
            hint = _export_advice(_generations_if_several(package))
            yield Problem(export.span, f"The default export has no {listed(quoted, 'or')}", hint)


@rules.rule("required-peer", fixable=True)
def required_peer(package: Package) -> Verdicts:
    """A plugin for OpenCode 1 and 2 requires an SDK as a peer.

    Every install would then fetch that SDK, also into the generation that has no use for it, and fail offline.
    """
    for generation in _generations_if_several(package):
        sdk = generation.sdk
        peer = package.manifest["peerDependencies"][sdk]
        if not peer:
            continue
        optional = package.manifest["peerDependenciesMeta"][sdk]["optional"]
        if optional.value is True:
            yield AGREES
        else:
            hint = "Mark it optional in `peerDependenciesMeta`."
            yield Problem(peer.key_span, f"{sdk} is a required peer", hint, subject=sdk, edits=[optional.set(True)])


@rules.rule("mixed-types")
def mixed_types(package: Package) -> Verdicts:
    """A declaration file imports the SDKs of both generations.

    A user has only one of them, so their type check fails on the other. Give each generation its own subpath and
    declaration file.
    """
    sdks = [generation.sdk for generation in _generations_if_several(package)]
    if not sdks:
        return
    declaration_files = dict.fromkeys(entry.path for entry in entries(package) if entry.is_declaration)
    for path in filter(package.has, declaration_files):
        sdk_imports = _sdk_imports(package, path, sdks)
        if len(sdk_imports) < 2:
            yield AGREES
        else:
            first, second, *_others = sdk_imports.values()
            hint = "Move one generation's types to a subpath with its own declaration file."
            yield Problem(second, f"{path} needs both SDKs", hint, [(first, "the other SDK")], subject=path)


def _generations_if_several(package: Package) -> list[Generation]:
    """Returns the major versions of the host that the package is for, or an empty list unless there are several."""
    host_rules = package.host.module_rules(package)
    if host_rules is None or len(host_rules.served) < 2:
        return []
    return host_rules.served


def _generations_by_entry(package: Package) -> dict[str, list[Generation]]:
    """Returns each entry file that is there, with the generations that load it."""
    by_entry = defaultdict(list)
    for generation in _generations_if_several(package):
        if generation.entry and package.has(generation.entry):
            by_entry[generation.entry].append(generation)
    return by_entry


def missing_keys(export: Export, loaded_by: list[Generation]) -> list[str]:
    """Returns the keys that these generations need in the default export, and that it lacks."""
    missing = [] if "id" in export.keys else ["id"]
    for generation in loaded_by:
        if export.keys.isdisjoint(generation.start_keys):
            missing.append(generation.start_keys[0])  # any of its keys would do, so name the usual one
    return missing


def _export_advice(generations: list[Generation]) -> str:
    keys = ", ".join(generation.start_keys[0] for generation in generations)
    callers = listed(f"{generation.title} calls `{generation.start_keys[0]}`" for generation in generations)
    return f"Write `export default {{ id, {keys} }}`: {callers}."


def _sdk_imports(package: Package, path: str, sdks: list[str]) -> dict[str, Span]:
    """Returns, for each SDK that the file needs, a place that imports it."""
    places = {}
    for imported in imports.reachable_from(package, path):
        if imported.library in sdks and imports.is_real(imported):
            places[imported.library] = imported.specifier.span
    return places
