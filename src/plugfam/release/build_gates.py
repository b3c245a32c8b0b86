"""Checks that a package's build must pass before a release. They may run its code, in a scratch folder."""

from collections.abc import Sequence

from plugfam.check import engine, registry
from plugfam.model import Finding
from plugfam.packagers.model import Built
from plugfam.release import ReleaseError, first_few, history, workflows
from plugfam.release.checkout import TAGS, Checkout
from plugfam.release.gates import NAME_A_LATER_VERSION, released_with_other_content
from plugfam.release.tagged import Tagged, hint_for_taken_tag
from plugfam.workspace.discovery import Family
from plugfam.workspace.package import Package

_FOUND_ERRORS = 1  # a report's exit status; 2 means that the rule had nothing to compare


def require_built_files(checkout: Checkout, tag: str, built: Built, warnings: Sequence[Finding]) -> list[str]:
    """Refuses a build that lacks a file which `check` left to it, such as the script of a server in dist/.

    If a workflow waits for the tag, it may make the file for the release's archive. Lines that say so are returned.
    """
    lines = []
    for warning in warnings:
        if warning.unless_built and warning.unless_built not in built.files:
            lack = f"{tag} would lack {warning.unless_built}, which {warning.at.path}:{warning.at.line} needs."
            waiting = workflows.waiting_for(checkout.root, tag)
            if not waiting:
                raise ReleaseError(lack, warning.help)
            lines.append(f"{lack} It works only if {first_few(waiting)} adds that to the release.")
    return lines


def require_current_tag(tagged: Tagged, head: str, package: Package) -> None:
    """Refuses an existing tag, unless it was made from this branch and the package has not changed since."""
    checkout = tagged.checkout
    if not checkout.contains(head, tagged.source_commit):
        why = f"{tagged.name} exists, on a commit that is not in the history of {checkout.branch} here."
        raise ReleaseError(why, hint_for_taken_tag(checkout, tagged.name))
    # With no file changed in the whole repository, no build is needed to compare.
    if not checkout.changed_paths(tagged.source_commit, head):
        return
    if TAGS + tagged.name in checkout.remote_refs:
        _require_unchanged_since_push(tagged, head, package)
    else:
        _require_unchanged_since_local_tag(tagged, head, package)


def _require_unchanged_since_local_tag(tagged: Tagged, head: str, package: Package) -> None:
    """Refuses a tag that is not pushed yet if the package now builds differently. The user can still remake the tag."""
    checkout = tagged.checkout
    # A tag of the whole repository holds source, which must be built first. Any other tag holds the build itself.
    tagged_tree = _built_tree(checkout, package, tagged.commit) if tagged.is_whole_repo_tag else tagged.commit
    paths = checkout.changed_paths(tagged_tree, _built_tree(checkout, package, head))
    if paths:
        again = f"plugfam release {package.name} {tagged.version} --push"
        hint = f"It is not pushed yet. Run `git tag -d {tagged.name}`, then `{again}`."
        raise ReleaseError(f"{tagged.name} lacks what has been committed since, in {first_few(paths)}.", hint)


def _require_unchanged_since_push(tagged: Tagged, head: str, package: Package) -> None:
    """Refuses a pushed tag if the package's files, or what they build, have changed since the tag was made."""
    checkout = tagged.checkout
    paths = checkout.changed_paths(tagged.source_commit, head, tagged.folder.as_posix())
    if not paths:
        # A bundled library outside the folder may have changed. Both commits are built anew, since the tag itself may
        # come from an older plugfam, which built the same source differently.
        paths = _changes_in_build(checkout, package, tagged.source_commit, head)
    if paths:
        why = f"{tagged.name} is released already, and {package.name} has changed since, in {first_few(paths)}."
        raise ReleaseError(why, NAME_A_LATER_VERSION)


def require_same_build(checkout: Checkout, package: Package, version: str, other_tag: str) -> None:
    """Refuses to tag a version that another tool released as `other_tag`, if the package builds differently today."""
    released = history.commit_of(checkout, other_tag)
    if checkout.changed_paths(released, "HEAD") and _changes_in_build(checkout, package, released, "HEAD"):
        raise released_with_other_content(version, other_tag)


def require_shipped_imports(built: Package) -> None:
    """Refuses a built package that imports what does not ship. Before the build, `check` cannot see its output."""
    report = engine.check(Family(built.files.root, [built]), registry.select(["package/missing-import"]))
    if report.exit_status == _FOUND_ERRORS:
        raise ReleaseError("The built package imports something that an install will not have.", report=report)


def require_reproducible(checkout: Checkout, first: Built, second: Built) -> None:
    """Refuses two builds that differ. `publish` builds once more, and by then the tag cannot be taken back."""
    hint = "Take times, paths and chance out of the build, since `publish` must get the same files."
    paths = checkout.changed_paths(checkout.tree_of(first), checkout.tree_of(second))
    if paths:
        raise ReleaseError(f"Two builds of the same commit differ in {first_few(paths)}.", hint)
    for path, file in first.files.items():
        if checkout.scratch.name.encode() in file.data:  # Both builds ran there, but the next one will not.
            raise ReleaseError(f"The build writes its own folder's path into {path}.", hint)


def _changes_in_build(checkout: Checkout, package: Package, before: str, after: str) -> list[str]:
    """Returns the paths in which two commits' builds differ. A bundled library outside the package may be the cause."""
    return checkout.changed_paths(_built_tree(checkout, package, before), _built_tree(checkout, package, after))


def _built_tree(checkout: Checkout, package: Package, commit: str) -> str:
    """The id of the tree that the package ships at a commit."""
    built = checkout.builder(commit).build(package.folder, is_whole_repo_tag=True)
    return checkout.tree_of(built)
