"""Which generations of OpenCode, 1 and 2, a package is for, and the file that each of them loads."""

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
    """Returns how each generation loads this package."""
    in_package = []
    for generation in _GENERATIONS:
        is_served = generation.number in generations(package)
        in_package.append(generation._replace(entry=entry_for(package, generation.number), is_served=is_served))
    return ModuleRules(
        in_package,
        host_range=_range_in_manifest(package) or package.manifest["engines"]["opencode"],
        keyword="opencode-plugin",
        default_view="dist/tui.js",
        view_libraries=[*SDKS.values(), "solid-js", "@opentui/"],
        is_installed_by_npm=package.manifest_path not in DENO_MANIFESTS,
    )


def _range_in_manifest(package: Package) -> Node:
    manifest = package.manifest
    return manifest["capabilities"]["plugin"]["host"]["opencode"] or manifest["opencode"]["host"]


@once
def generations(package: Package) -> set[int]:
    """The majors of OpenCode that it is for: by its host range, else by the SDKs that it depends on."""
    in_range = set()
    for floor, ceiling in hosts.bounds(_range_in_manifest(package).text):
        for generation in SDKS:
            if versions.numbers(floor) < (generation + 1, 0, 0) and versions.numbers(ceiling) > (generation, 0, 0):
                in_range.add(generation)
    if in_range:
        return in_range
    dependencies = {dependency.key for dependency in package.dependencies}
    return {generation for generation, sdk in SDKS.items() if sdk in dependencies}


def oldest_versions(package: Package) -> list[hosts.Floor]:
    """Returns the oldest hosts that the plugin asks for: by a constant, else `engines`, else the SDKs' peer ranges."""
    found = []
    for constant in package.program.constants(_FLOOR_NAME):
        found += hosts.floors_in(constant.name, constant.node)
    found = found or hosts.floors_in("engines.opencode", package.manifest["engines"]["opencode"])
    if found:
        return found
    for sdk in SDKS.values():
        found += hosts.floors_in(sdk, package.manifest["peerDependencies"][sdk])
    return [floor._replace(is_of_sdk=True) for floor in found if not floor.version.startswith("0.")]


def entry_for(package: Package, generation: int) -> str | None:
    """The file that this generation loads from the package's folder."""
    code = [entry for entry in entries(package) if entry.role == "code"]
    candidates = [entry.path for entry in code if _subpath(entry) == "./server"]
    if generation == 1:
        candidates += [entry.path for entry in code if entry.field == "main"]
    else:
        candidates += [entry.path for entry in code if _subpath(entry) == "."]
    candidates += [name for name in ("index.js", "index.ts") if package.has(name)]
    return candidates[0] if candidates else None


def _subpath(entry: EntryPoint) -> str | None:
    """Its subpath in `exports`, which is `.` where `exports` is a plain path or has only conditions."""
    if entry.field != "exports":
        return None
    keys = [str(key) for key in entry.node.path[1:]]
    if keys and keys[0].startswith("."):
        return keys[0]
    return "."
