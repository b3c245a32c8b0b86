"""Compares committed build output with a new build, for a tag that holds the repository as it is committed."""

import posixpath

from plugfam.packagers import is_tagged
from plugfam.packagers.model import Built
from plugfam.release import ReleaseError, first_few
from plugfam.release.checkout import Checkout
from plugfam.workspace import git
from plugfam.workspace.ignore_files import is_git_ignored
from plugfam.workspace.package import Package


def require_fresh(checkout: Checkout, tree: str, package: Package, built: Built) -> list[str]:
    """Refuses committed output that is stale, and returns the files that only the build has, such as an ignored dist/.

    Output is stale where the build changes or removes a committed file, or adds one beside it.
    """
    if not built.scripts:
        return []
    committed = checkout.contents(f"{tree}:{'/'.join(checkout.path_in_repo(package).parts)}")
    only_built = _new_files(built, committed)
    stale = _changed_files(package, built, committed)
    # A new file in a committed folder such as dist/ should have been committed too. The package's own folder, "", is
    # left out, since it holds much besides output.
    committed_folders = {posixpath.dirname(path) for path in committed} - {""}
    for path in only_built:
        if posixpath.dirname(path) in committed_folders and not is_git_ignored(package, path):
            stale.append(path)
    if stale:
        why = f"The tag would hold what is committed, and a new build differs in {first_few(sorted(stale))}."
        hint = "Build, and commit that. If the output holds the version, raise that first, and then name it."
        raise ReleaseError(why, hint)
    return only_built


def _changed_files(package: Package, built: Built, committed: dict[str, git.File]) -> list[str]:
    """Returns the committed files that ship, and that the build has changed or removed."""
    changed = []
    for path, file in committed.items():
        # Every build strips scripts from the manifest, and replaces a link with a copy of its target.
        if path == package.manifest_path or file.mode == git.LINK:
            continue
        if is_tagged(package, path, is_tracked=True) and built.files.get(path) != file:
            changed.append(path)
    return changed


def _new_files(built: Built, committed: dict[str, git.File]) -> list[str]:
    """Returns the files that the build has added. The copy of a linked folder is not new."""
    linked_folders = tuple(f"{path}/" for path, file in committed.items() if file.mode == git.LINK)
    return sorted(path for path in built.files if path not in committed and not path.startswith(linked_folders))
