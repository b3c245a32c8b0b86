"""Works out which generations (major versions) of OpenCode a package is for, and the file that each one loads."""

from plugfam import versions
from plugfam.hosts import DENO_MANIFESTS
from plugfam.hosts.module_rules import Generation, ModuleRules
from plugfam.readers.data import Node
from plugfam.surface import hosts
from plugfam.surface.entries import EntryPoint, entries
from plugfam.workspace.package import Package, once

SDKS = {1: "@opencode-ai/plugin", 2: "@opencode/plugin"}  # by generation

# `MIN_OPENCODE_VERSION`, `MINIMUM_HOST_VERSION` or `OPENCODE_MIN_VERSION`
_FLOOR_NAME = "MIN(IMUM)?_(SUPPORTED_)?(OPENCODE|HOST)_VERSION|OPENCODE_MIN(IMUM)?_VERSION"
_GENERATIONS = (
    Generation(
        1,
        "OpenCode 1",
        SDKS[1],
        entry_key="main",
        start_keys=["server"],
        config_keys=["plugin"],
        name_pattern=rb"(?i)opencode ?v?1|\bv1\b",  # "OpenCode 1", "opencode1" or "V1"
        calls_every_export=True,
        sdk_dependencies=["@opencode-ai/sdk", "zod"],
    ),
    Generation(
        2,
        "OpenCode 2",
        SDKS[2],
        entry_key='exports["."]',
        start_keys=["setup", "effect"],
        config_keys=["plugin", "plugins"],
        name_pattern=rb"(?i)opencode ?v?2|\bv2\b",  # "OpenCode 2", "opencode2" or "V2"
        supplied_libraries=[SDKS[2], "effect"],
    ),
)


@once
def module_rules(package: Package) -> ModuleRules:
    """Returns what the `package` contract needs to know about how OpenCode 1 and OpenCode 2 load this package."""
    generations_here = []
    for generation in _GENERATIONS:
        is_served = generation.number in generations(package)
        generations_here.append(generation.copy_with(entry=entry_for(package, generation.number), is_served=is_served))
    return ModuleRules(
        generations_here,
        host_range=_range_in_manifest(package) or package.manifest["engines"]["opencode"],
        keyword="opencode-plugin",
        default_view="dist/tui.js",  # A view is the part of a plugin that draws in OpenCode's terminal.
        view_libraries=[*SDKS.values(), "solid-js", "@opentui/"],
        is_installed_by_npm=package.manifest_path not in DENO_MANIFESTS,
    )


def _range_in_manifest(package: Package) -> Node:
    manifest = package.manifest
    return manifest["capabilities"]["plugin"]["host"]["opencode"] or manifest["opencode"]["host"]


@once
def generations(package: Package) -> set[int]:
    """Returns the major versions that the package is for, such as `{1, 2}`.

    The range of OpenCode versions in its manifest decides. With no range, the SDKs that it depends on do.
    """
    in_range = set()
    for limits in hosts.bounds(_range_in_manifest(package).text):
        for generation in SDKS:
            starts_before_next_major = versions.numbers(limits.floor) < (generation + 1, 0, 0)
            ends_after_this_major_starts = versions.numbers(limits.ceiling) > (generation, 0, 0)
            if starts_before_next_major and ends_after_this_major_starts:
                in_range.add(generation)
    if in_range:
        return in_range
    dependencies = {dependency.key for dependency in package.dependencies}
    return {generation for generation, sdk in SDKS.items() if sdk in dependencies}


def oldest_versions(package: Package) -> list[hosts.Floor]:
    """Returns the oldest OpenCode versions that the plugin asks for.

    They come from a constant such as `MIN_OPENCODE_VERSION`, else from `engines`, else from the SDKs' peer ranges.
    """
    found = []
    for constant in package.program.constants(_FLOOR_NAME):
        found += hosts.floors_in(constant.name, constant.node)
    found = found or hosts.floors_in("engines.opencode", package.manifest["engines"]["opencode"])
    if found:
        return found
    for sdk in SDKS.values():
        found += hosts.floors_in(sdk, package.manifest["peerDependencies"][sdk])
    # An SDK version of 0.x is older than both generations, so it rules out no version of either.
    return [floor.copy_with(is_of_sdk=True) for floor in found if not floor.version.startswith("0.")]


def entry_for(package: Package, generation: int) -> str | None:
    """Returns the file that this major version of OpenCode loads, or None.

    It tries `exports["./server"]`, then `main` (OpenCode 1) or `exports["."]` (OpenCode 2), then an index file.
    """
    code = [entry for entry in entries(package) if entry.role == "code"]
    candidates = [entry.path for entry in code if _subpath(entry) == "./server"]
    if generation == 1:
        candidates += [entry.path for entry in code if entry.field == "main"]
    else:
        candidates += [entry.path for entry in code if _subpath(entry) == "."]
    candidates += [name for name in ("index.js", "index.ts") if package.has(name)]
    return candidates[0] if candidates else None


def _subpath(entry: EntryPoint) -> str | None:
    """Returns the key of `exports` that the entry point stands under, such as "./server". None outside `exports`.

    The short forms `"exports": "./a.js"` and `"exports": {"import": "./a.js"}` both mean ".".
    """
    if entry.field != "exports":
        return None
    keys = [str(key) for key in entry.node.path[1:]]  # those below "exports"
    if keys and keys[0].startswith("."):
        return keys[0]
    return "."
