"""`plugfam publish`: makes the GitHub Release of a pushed tag, or of a tag that `release --stage` left in a folder."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from plugfam import versions
from plugfam.model import listed
from plugfam.release import UNSHALLOW, ReleaseError, Tell, history, hotfix, stage
from plugfam.release.checkout import BRANCHES, FETCH, TAGS, Checkout, commit_behind, open_checkout
from plugfam.release.github import GitHub, WantedRelease
from plugfam.release.tagged import Tagged, find_object, hint_for_taken_tag
from plugfam.surface import version as package_version
from plugfam.surface.version import Repository
from plugfam.workspace import git


def publish_tags(names: Sequence[str], tell: Tell, *, dry_run: bool) -> None:
    """Publishes pushed tags, once a new build has given the same files for every one."""
    with open_checkout(Path()) as checkout:
        checkout.require_remote()
        tags = [_pushed_tag(checkout, name) for name in dict.fromkeys(names)]
        clients = [GitHub(_repository_of(tagged), tell) for tagged in tags]
        for tagged in tags:
            branch = _require_on_release_branch(tagged)
            tagged.require_same_as_build()
            if tagged.is_whole_repo_tag:
                tell(f"✓ {tagged.name} is on {branch}, and passes a new build")
            else:
                tell(f"✓ {tagged.name} is what its parent on {branch} builds")
        for github, tagged in zip(clients, tags, strict=True):
            github.publish(_wanted_release(tagged), dry_run=dry_run)


def publish_staged(folder: Path, tell: Tell, *, dry_run: bool) -> None:
    """Pushes and publishes what `release --stage` left. Runs none of the package's code."""
    with open_checkout(Path()) as checkout:
        checkout.require_remote()
        bundles = stage.read(checkout, folder, _current_folder(checkout))
        tags = list(bundles)
        # A missing token stops the run here, before the push.
        clients = [GitHub(_repository_of(tagged), tell) for tagged in tags]
        refs = _refs_to_push(tags)
        tell(f"✓ What is staged belongs to {listed(tagged.name for tagged in tags)}")

        if refs:
            names = [ref.removeprefix(BRANCHES).removeprefix(TAGS) for ref in refs]
            what = f"{listed(names)} to {checkout.remote}"
            if dry_run:
                tell(f"Would push {what}")
            else:
                _push(checkout, bundles, refs)
                tell(f"✓ Pushed {what}")
        for github, tagged in zip(clients, tags, strict=True):
            github.publish(_wanted_release(tagged), dry_run=dry_run)


def _pushed_tag(checkout: Checkout, name: str) -> Tagged:
    if not commit_behind(checkout.remote_refs, name):  # GitHub would make the tag, on the default branch.
        raise ReleaseError(f"{checkout.remote} has no tag {name}.", "Make and push it with `plugfam release --push`.")
    return Tagged(checkout, name, find_object(checkout, name), _current_folder(checkout))


def _require_on_release_branch(tagged: Tagged) -> str:
    """Returns the remote's branch that the tag was made from: the release branch, or a hotfix branch such as `1.x`.

    Refuses a tag that comes from any other branch.
    """
    checkout = tagged.checkout
    usual_branch = checkout.release_branch(tagged.package)
    remote_branches = [ref.removeprefix(BRANCHES) for ref in checkout.remote_refs if ref.startswith(BRANCHES)]
    hotfix_branches = [branch for branch in remote_branches if hotfix.is_branch_for(branch, tagged.version)]
    for branch in (usual_branch, *hotfix_branches):
        if checkout.contains(_remote_tip(checkout, branch), tagged.source_commit):
            return branch
    if checkout.is_shallow():
        why = f"This clone is too shallow to tell whether {tagged.name} comes from {usual_branch}."
        raise ReleaseError(why, UNSHALLOW)
    source = "its commit" if tagged.is_whole_repo_tag else "its parent"
    raise tagged.not_ours(f"{source} is not on {checkout.remote}/{usual_branch}")


def _refs_to_push(tags: Sequence[Tagged]) -> dict[str, str]:
    """Returns the branch and the tags of a staged release that the remote lacks, each with the id to push."""
    checkout = tags[0].checkout  # All the tags share it.
    branch = _branch_to_push(tags)
    tip = _remote_tip(checkout, branch)
    missing_tags = _missing_tags(checkout, tags)

    with_unpushed_bump = [tagged for tagged in tags if not checkout.contains(tip, tagged.source_commit)]
    if not with_unpushed_bump:
        return missing_tags
    stage.require_only_the_bump(with_unpushed_bump, tip, branch)
    # That check has made sure that all these tags come from one commit.
    return {BRANCHES + branch: with_unpushed_bump[0].source_commit, **missing_tags}


def _missing_tags(checkout: Checkout, tags: Sequence[Tagged]) -> dict[str, str]:
    """Returns the ref and id of each tag that the remote lacks. Refuses one that it has on another commit."""
    missing = {}
    for tagged in tags:
        remote_commit = commit_behind(checkout.remote_refs, tagged.name)
        if not remote_commit:
            missing[TAGS + tagged.name] = tagged.object_id
        elif remote_commit != tagged.commit:
            hint = hint_for_taken_tag(checkout, tagged.name)
            raise ReleaseError(f"{checkout.remote} has another {tagged.name}.", hint)
    return missing


def _branch_to_push(tags: Sequence[Tagged]) -> str:
    """Returns the release branch or, for a hotfix, the checked-out one. A stage folder is not trusted to name it."""
    checkout = tags[0].checkout
    branches = set()
    for tagged in tags:
        if checkout.branch and hotfix.is_branch_for(checkout.branch, tagged.version):
            branches.add(checkout.branch)
        else:
            branches.add(checkout.release_branch(tagged.package))
    if len(branches) > 1:
        raise ReleaseError(f"These tags belong on {listed(sorted(branches))}.", "Stage each branch's by themselves.")
    return branches.pop()


def _push(checkout: Checkout, bundles: Mapping[Tagged, Path], refs: dict[str, str]) -> None:
    try:
        for tagged, bundle in bundles.items():  # So far, their objects are only in scratch space.
            checkout.write(*FETCH, bundle.resolve(), TAGS + tagged.name)
        checkout.push(refs)
    except git.GitError as error:
        hint = "Run this again to finish. For a protected branch, merge a `release --bump-only` first."
        raise ReleaseError(f"{checkout.remote} did not take the push.", str(error), hint) from None


def _wanted_release(tagged: Tagged) -> WantedRelease:
    return WantedRelease(
        tag=tagged.name,
        notes=tagged.notes,
        is_prerelease=bool(versions.prerelease(tagged.version)),
        is_latest=_is_latest(tagged),
        assets=tagged.assets,
    )


def _is_latest(tagged: Tagged) -> bool:
    """Whether GitHub should mark this release as Latest.

    A repository has only one such release, so it must be the newest final version of the main package.
    """
    if versions.prerelease(tagged.version):
        return False
    package = tagged.package
    checkout = tagged.checkout
    own_releases = history.releases(checkout, package)
    for tag, version in own_releases.items():
        is_public_and_final = TAGS + tag in checkout.remote_refs and not versions.prerelease(version)
        if is_public_and_final and versions.precedence(version) > versions.precedence(tagged.version):
            return False

    # The main package is the one at the repository's root, or else the only one that is ever released.
    if tagged.folder == Path():
        return True
    has_siblings = any(other.changelog or other.hosts for other in package.family if other is not package)
    has_other_tags = any(history.is_version_tag(tag) for tag in checkout.tags if tag not in own_releases)
    return not has_siblings and not has_other_tags


def _current_folder(checkout: Checkout) -> Path:
    return Path.cwd().resolve().relative_to(checkout.root)


def _remote_tip(checkout: Checkout, branch: str) -> str:
    if BRANCHES + branch not in checkout.remote_refs:
        raise ReleaseError(f"{checkout.remote} has no branch {branch}.", "Push it first.")
    return checkout.fetch(BRANCHES + branch)


def _repository_of(tagged: Tagged) -> Repository:
    """Returns the GitHub repository of the remote. In a fork, that is not the one that the manifest names."""
    if tagged.checkout.remote_repository:
        return tagged.checkout.remote_repository
    # The remote's address names no host, as when it is a folder on this machine.
    from_environment = package_version.parse_repository(os.environ.get("GITHUB_REPOSITORY", ""))
    named = from_environment or package_version.repository(tagged.package)
    if not named:
        raise ReleaseError("The remote's address names no GitHub repository.", "Set GITHUB_REPOSITORY to OWNER/NAME.")
    return named.copy_with(host="")  # With no host, `Api` requires the user to set GITHUB_API_URL.
