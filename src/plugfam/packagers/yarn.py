"""Builds packages with yarn 1 or a later yarn, which differ in their flags and in the format of yarn.lock."""

import re
from collections.abc import Iterator, Mapping, Sequence

from plugfam.model import Edit, Span
from plugfam.packagers import ArtifactError, Move
from plugfam.packagers.package_json import MANIFEST, workspace_root, workspaces
from plugfam.packagers.package_json.other_managers import LockPart, OtherManager
from plugfam.readers.data import Node
from plugfam.readers.regex import Regex
from plugfam.workspace.package import Package

_LOCK_FILE = "yarn.lock"
# A member's entry: `"kit@workspace:^1.0.0, kit@workspace:packages/kit":`, and the indented lines below it
_MEMBER_ENTRY = Regex(rb'(?m)^"(?P<descriptors>[^"\n]*@workspace:[^"\n]*)":.*\n(?: .*\n?)*')
_SETTINGS = {
    # What is installed must lie in node_modules, since all else is removed between two builds.
    "YARN_NODE_LINKER": "node-modules",
    "YARN_INSTALL_STATE_PATH": "node_modules/.install-state.gz",
    "YARN_ENABLE_TELEMETRY": "false",
}


class Yarn(OtherManager):
    name = "yarn"
    overridable = ("bin", "browser", "exports", "imports", "main", "module", "type")

    def lock_edits(self, package: Package, version: str, moves: Sequence[Move]) -> list[Edit]:
        """Returns the edits that give yarn.lock the siblings' new ranges. Yarn 1 locks no sibling, so gets none."""
        root = workspace_root(package)
        if not moves or not root.has(_LOCK_FILE):
            return []
        lock = root.text(_LOCK_FILE)
        edits = []
        for entry in _MEMBER_ENTRY.finditer(lock.data):
            # yarn.lock has each range twice: in the dependency's key, and in the entry of the member that needs it.
            descriptors = lock.span(*entry.span("descriptors"))
            edits.append(_move_descriptors(descriptors, moves))
            edits += _move_dependencies(LockPart(lock, *entry.span()), moves)
        return edits

    def settings(self, root: Package) -> Mapping[str, str]:
        return {} if _is_yarn_1(root) else _SETTINGS

    def install_command(self, root: Package, *, frozen: bool) -> list[str]:
        """Returns the install command, which runs no scripts. If `frozen`, an outdated lock file is an error."""
        _refuse_wrong_yarn_version(root)
        if not _is_yarn_1(root):
            return ["yarn", "install", "--mode=skip-build", "--immutable" if frozen else "--no-immutable"]
        if frozen:
            _refuse_unlocked_ranges(root)
        # Without a lock file, yarn 1's --frozen-lockfile only means that none is written.
        return ["yarn", "install", "--ignore-scripts", "--non-interactive", "--frozen-lockfile"]

    def versions_command(self, root: Package, name: str) -> list[str]:
        if _is_yarn_1(root):
            return ["yarn", "info", name, "versions", "--json"]
        return ["yarn", "npm", "info", name, "--fields=versions", "--json"]

    def publish_command(self, package: Package) -> str:
        return "yarn publish" if _is_yarn_1(workspace_root(package)) else "yarn npm publish"

    def catalogs(self, root: Package) -> Node:
        return root.data_if_any(".yarnrc.yml")


packager = Yarn()


def _is_yarn_1(root: Package) -> bool:
    if root.has(_LOCK_FILE) and root.binary(_LOCK_FILE).data.strip():
        return b"\n__metadata:" not in root.binary(_LOCK_FILE).data
    return root.data(MANIFEST)["packageManager"].text.startswith("yarn@1.")


def _refuse_wrong_yarn_version(root: Package) -> None:
    """Refuses if the yarn on PATH is yarn 1 and the repository uses a later one, or the reverse.

    Yarn 1 does not know the later flag that skips install scripts, and would run them.
    """
    from plugfam.packagers.package_json import program

    found = program.run_online(["yarn", "--version"], root, root.folder, {}).strip()
    if found.startswith("1.") != _is_yarn_1(root):
        wanted = "yarn 1" if _is_yarn_1(root) else "yarn 3 or later"
        raise ArtifactError(f"this repository uses {wanted}, but the yarn on PATH is {found}: run `corepack enable`")


def _refuse_unlocked_ranges(root: Package) -> None:
    """Refuses a range that yarn.lock lacks. In a workspace, yarn 1 would install it in spite of --frozen-lockfile."""
    members = workspaces.members_by_name(root)
    lock = root.text(_LOCK_FILE).data.decode()
    for member in members.values():
        for table in ("dependencies", "devDependencies", "optionalDependencies"):
            for stated in member.data(MANIFEST)[table]:
                descriptor = f"{stated.key}@{stated.text}"
                is_local = stated.key in members or stated.text.startswith(("file:", "link:"))
                # `ms@^2.1.0:`, or one of `"ms@^2.0.0", "ms@^2.1.0":`
                if not is_local and not re.search(rf'(?m)(^|[ "]){re.escape(descriptor)}[",:]', lock):
                    raise ArtifactError(f"yarn.lock lacks {descriptor}: run `yarn install` and commit it")


def _move_descriptors(descriptors: Span, moves: Sequence[Move]) -> Edit:
    """Returns the edit that puts the new ranges into the key of a yarn.lock entry.

    The key is a sorted list of what resolves to the entry, such as `kit@workspace:^1.0.0, kit@workspace:kit`.
    """
    renamed = {}
    for move in moves:
        stated = move.requirement.stated
        if move.requirement.table != "peerDependencies":  # A peer installs nothing.
            # Yarn may write the range `^1.0.0` as `npm:^1.0.0`.
            for start in (f"{stated.key}@", f"{stated.key}@npm:"):
                renamed[start + stated.text] = start + move.wanted
    old = descriptors.text.split(", ")
    new = {renamed.get(descriptor, descriptor) for descriptor in old}
    return descriptors.replace(", ".join(sorted(new)))


def _move_dependencies(entry: LockPart, moves: Sequence[Move]) -> Iterator[Edit]:
    """Yields the edits that put the new ranges into the dependency lists of one member's entry in yarn.lock."""
    (member,) = entry.top  # The block has a single key.
    for move in moves:
        requirement = move.requirement
        # The lock file lists dev and optional dependencies under `dependencies` too.
        table = "peerDependencies" if requirement.table == "peerDependencies" else "dependencies"
        locked = member[table][requirement.stated.key]
        is_asking_member = member["resolution"].text.endswith(f"@workspace:{requirement.member}")
        if locked and is_asking_member:
            yield entry.move(locked, move)
