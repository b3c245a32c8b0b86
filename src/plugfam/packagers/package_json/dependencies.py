"""Lists the dependencies that an install of a package needs, and refuses those that users could not get."""

from pathlib import Path

from plugfam.packagers import ArtifactError
from plugfam.packagers.package_json import MANIFEST, PackageJsonPackager, manifests, workspaces
from plugfam.workspace.package import DEPENDENCY_KEYS, Package

_LOCAL_SPECS = ("workspace:", "file:", "link:", "portal:", "catalog:", "patch:", ".", "/", "~/")


def runtime_dependencies(folder: Path) -> dict[str, str]:
    """What an install of the package brings with it, as names and specs."""
    return _runtime_dependencies(manifests.open_valid(folder))


def _runtime_dependencies(package: Package) -> dict[str, str]:
    manifest = package.data(MANIFEST)
    peer_settings = manifest["peerDependenciesMeta"]
    required_peers = [peer for peer in manifest["peerDependencies"] if not peer_settings[peer.key]["optional"].value]
    needed = [*required_peers, *manifest["dependencies"], *manifest["optionalDependencies"]]
    return {dependency.key: dependency.text for dependency in needed}


def refuse_local_dependencies(package: Package, packager: PackageJsonPackager | None) -> None:
    """Refuses a run-time dependency that users could not install: a path, or a private or unpublished sibling.

    `package` has the manifest that ships. With no `packager`, no registry is asked.
    """
    needed = _runtime_dependencies(package)
    if not needed:
        return
    if package.manifest["bundleDependencies"].value or package.manifest["bundledDependencies"].value:
        raise ArtifactError('a tag holds no node_modules: remove "bundleDependencies", so that an install fetches them')
    siblings = workspaces.members_by_name(workspaces.root_of(package))
    for name, spec in needed.items():
        is_local = spec.startswith(_LOCAL_SPECS)
        if is_local or (name in siblings and not _is_published(siblings[name], spec, package, packager)):
            hint = "bundle it in the build and move it to devDependencies, or depend on a published version"
            if not is_local and packager and siblings[name].manifest["private"].value is not True:
                hint += '. If a workflow publishes both from the tag, set `release.tree = "repository"`'
            raise ArtifactError(
                f'the runtime dependency "{name}": "{spec}" cannot be installed outside this repository: {hint}'
            )


def _is_published(sibling: Package, spec: str, package: Package, packager: PackageJsonPackager | None) -> bool:
    """Whether users can install the `sibling` that `package` asks for with `spec`, from outside the repository.

    With no `packager`, no registry is asked, and a sibling that is not private counts as published.
    """
    if ":" in spec or "/" in spec:  # A Git spec, a URL or an alias names its own source.
        return True
    manifest = sibling.data(MANIFEST)
    if manifest["private"].value:  # Whatever a registry has under that name is someone else's.
        return False
    return packager is None or packager.is_published(package, manifest["name"].text, spec)


def refuse_unpinned(root: Package, lock_file: str, command: str) -> None:
    """Refuses a workspace with no lock file, if it needs any library. `command` would make the file."""
    members = workspaces.members_by_name(root)
    needed = set()
    for package in (root, *members.values()):
        for table in DEPENDENCY_KEYS:
            needed |= {stated.key for stated in package.data_if_any(MANIFEST)[table]}
    unpinned = needed - members.keys()
    if unpinned:
        raise ArtifactError(
            f"no {lock_file} pins what the build uses ({min(unpinned)}), so this commit could not be "
            f"built the same way again: run `{command}` and commit the file"
        )
