"""What a package.json and its lock file mean for a script that Node.js runs from a plugin's folder."""

from plugfam.hosts import DEFAULT_MANIFEST
from plugfam.readers.data import Node
from plugfam.workspace.files import join
from plugfam.workspace.package import Package


def own_name(package: Package) -> str:
    """Returns the name under which a script may import its own package, or "" if there is no package.json."""
    return node_manifest(package)["name"].text


def is_es_module(package: Package, path: str) -> bool:
    """Whether Node.js runs the file as an ES module: by its suffix, or by `type` in the nearest package.json."""
    if not path.endswith(".js"):
        return path.endswith(".mjs")
    for folder in folders_above(path):
        manifest = join(folder, DEFAULT_MANIFEST)
        if package.has(manifest):
            return package.data(manifest)["type"].text == "module"
    return False


def is_installed_from(package: Package, lock_path: str, library: str) -> bool:
    """Whether a host that installs a plugin's npm packages from this lock file ends up with the library."""
    manifest = node_manifest(package)
    ranges = manifest["dependencies"].mapping | manifest["devDependencies"].mapping
    # Either there is nothing to install, or the host does not install a project with a local `file:` dependency.
    if not ranges or any(str(wanted).startswith("file:") for wanted in ranges.values()):
        return False
    lock = package.binary(lock_path).data
    # The whole install fails if the lock file lacks any dependency that package.json lists.
    return all(_is_locked(name, lock) for name in [library, *ranges])


def folders_above(path: str) -> list[str]:
    """Returns the folders around a file, the nearest first: `a/b`, `a` and `.` for `a/b/c.js`."""
    steps = path.split("/")[:-1]
    return ["/".join(steps[:length]) or "." for length in range(len(steps), -1, -1)]


def _is_locked(name: str, lock: bytes) -> bool:
    # "node_modules/zod": { in npm's lock file, and "zod": [ in Bun's
    return f'node_modules/{name}"'.encode() in lock or f'"{name}": ['.encode() in lock


def node_manifest(package: Package, folder: str = ".") -> Node:
    """Returns the package.json of the package, or of a folder that is given from it. A false node if there is none."""
    return package.data_if_any(join(folder, DEFAULT_MANIFEST))


def requires_semver(package: Package) -> bool:
    """Whether the version must be like 1.2.3, as package managers ask. A host's own manifest may also have 1.2."""
    return package.manifest_path == DEFAULT_MANIFEST
