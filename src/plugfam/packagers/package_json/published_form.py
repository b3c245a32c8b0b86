"""A package.json as pnpm, bun and yarn publish it: with plain ranges in place of `workspace:` and `catalog:`."""

import json
from collections.abc import Callable, Collection, Mapping

from plugfam import versions
from plugfam.packagers import ArtifactError
from plugfam.packagers.package_json import MANIFEST, manifests, workspaces
from plugfam.readers.data import Node
from plugfam.workspace.package import DEPENDENCY_KEYS, Package

_WORKSPACE = "workspace:"
_CATALOG = "catalog:"
_OPERATOR_BY_SHORTHAND = {"": "", "*": "", "^": "^", "~": "~"}  # `workspace:^` is `^1.2.3`


def resolve(package: Package, read_catalogs: Callable[[Package], Node], overridable: Collection[str]) -> bytes:
    """Returns package.json as it is published: `workspace:^` becomes `^1.2.3`, and `catalog:` the catalog's range.

    `read_catalogs` takes the workspace's root. `overridable` are the keys that `publishConfig` may replace.
    """
    original = package.binary(MANIFEST).raw
    manifest = json.loads(original)
    root = workspaces.root_of(package)
    siblings = workspaces.members_by_name(root)
    for table in DEPENDENCY_KEYS:
        for name, spec in list(manifest.get(table, {}).items()):
            resolved = spec
            if str(spec).startswith(_CATALOG):
                resolved = _from_catalog(read_catalogs(root), name, spec)
            if not str(resolved).startswith(_WORKSPACE):
                manifest[table][name] = resolved
            elif table == "devDependencies":  # No install needs it, and in a registry its name may be a stranger's.
                del manifest[table][name]
            else:
                manifest[table][name] = _from_workspace(siblings, name, resolved)

    for override in package.data(MANIFEST)["publishConfig"]:
        if override.key in overridable:
            manifest[override.key] = override.value
    if manifest == json.loads(original):
        return original
    return manifests.written_like(original, manifest)


def _from_catalog(catalogs: Node, name: str, spec: str) -> str:
    """Returns the range that `catalog:` or `catalog:NAME` stands for. The default catalog has two possible keys."""
    catalog_name = spec.removeprefix(_CATALOG).strip() or "default"
    stated = catalogs["catalogs"][catalog_name][name]
    if not stated and catalog_name == "default":
        stated = catalogs["catalog"][name]
    if not stated:
        raise ArtifactError(f'"{name}" is "{spec}", but the {catalog_name} catalog lacks it: add it there')
    return stated.text or stated.span.text  # YAML reads `1.10` as a number.


def _from_workspace(siblings: Mapping[str, Package], name: str, spec: str) -> str:
    """Returns `^1.2.3` for `workspace:^`. An alias or a path stays, and is refused later if an install needs it."""
    wanted = spec.removeprefix(_WORKSPACE)
    version = siblings[name].data(MANIFEST)["version"].text if name in siblings else ""
    if not version:
        return spec
    if wanted in _OPERATOR_BY_SHORTHAND:
        return _OPERATOR_BY_SHORTHAND[wanted] + version
    return wanted if versions.normal_range(wanted) else spec
