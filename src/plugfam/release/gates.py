"""Checks on the repository and the version before a release. Each only reads, and raises an error with a hint."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from plugfam import versions
from plugfam.check import fix
from plugfam.readers.changelog import Changelog
from plugfam.release import ReleaseError, first_few, history, hotfix, note_style
from plugfam.release.checkout import BRANCHES, TAGS, Checkout, Commit
from plugfam.release.commit import on_disk
from plugfam.release.entries import has_unreleased_entries
from plugfam.release.pending import Note, written_notes
from plugfam.release.tagged import hint_for_taken_tag
from plugfam.surface import changesets
from plugfam.surface import version as package_version
from plugfam.workspace import git
from plugfam.workspace.package import Package

NAME_A_LATER_VERSION = "Add the changes under `Unreleased` in the changelog, and name a later version."

# `WIP: parser`, `[wip] parser`, `fixup! Add a parser`
_UNFINISHED = re.compile(r"(?i)\W*wip\b|(fixup|squash|amend)! ")
_PLAIN_TAG = re.compile(r"(@?\w[\w@-]*/)?\w[\w@-]*\.\d+\.\d+")  # `acme-v1.2.3`, `@me/acme@1.2.3`


def require_release_branch(checkout: Checkout, package: Package, head: str, *, allow_any: bool) -> None:
    """Refuses unless HEAD is on the package's release branch, and has all that the remote has there."""
    wanted = hotfix.base_branch(checkout, package) or checkout.release_branch(package)
    hint = f"Run `git switch {wanted}`, or set `release.branch`. --bump-only works on any branch."
    if not checkout.branch:
        raise ReleaseError(f"Releases are cut from {wanted}, and HEAD is detached.", hint)
    if checkout.branch != wanted and not allow_any:
        raise ReleaseError(f"Releases are cut from {wanted}, and this is {checkout.branch}.", hint)

    remote_tip = checkout.remote_refs.get(BRANCHES + wanted)
    if remote_tip and not checkout.contains(head, remote_tip):
        hint = f"Run `git pull --rebase {checkout.remote} {wanted}`, then this again."
        raise ReleaseError(f"{checkout.branch} is behind {checkout.remote}/{wanted}.", hint)


def require_no_merge_under_way(checkout: Checkout) -> None:
    for mark in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"):
        if checkout.resolve(mark):
            raise ReleaseError(f"Git is in the middle of something: there is a {mark}.", "Finish or abort it first.")


def require_clean(checkout: Checkout, uncommitted: Sequence[str], changes: Sequence[fix.Change]) -> None:
    """Refuses uncommitted changes, except this very bump's, which a run that was killed leaves behind."""
    left_by_bump = {
        change.path for change in changes if change.path in uncommitted and _has_no_other_edit(checkout, change)
    }
    others = [path for path in uncommitted if path not in left_by_bump]
    if others:
        raise ReleaseError(f"There are uncommitted changes: {first_few(others)}.", "Commit or stash them first.")


def _has_no_other_edit(checkout: Checkout, change: fix.Change) -> bool:
    """Whether the file, both on disk and in the index, has no other edit than this change."""
    allowed = (change.before or b"", change.after)
    return on_disk(checkout, change.path) in allowed and (checkout.in_index(change.path) or b"") in allowed


def require_identity(checkout: Checkout) -> None:
    try:
        checkout.read("var", "GIT_COMMITTER_IDENT")
    except git.GitError:
        hint = "Set user.name and user.email with `git config`."
        raise ReleaseError("Git does not know who you are.", hint) from None


def require_finished_work(commits: Sequence[Commit]) -> None:
    """Refuses to push a commit that calls itself unfinished, such as "WIP", since a push cannot be taken back."""
    unfinished = [str(commit) for commit in commits if _UNFINISHED.match(commit.subject)]
    if unfinished:
        hint = "Squash or drop what is not ready, or push it yourself first."
        raise ReleaseError(f"--push would also send unfinished, unpushed work: {first_few(unfinished)}.", hint)


def require_version(package: Package) -> str:
    """Returns the manifest's version. Refuses one that is not like 1.2.3."""
    current = package_version.version(package).text
    path = package.span.source.path
    if not current:
        raise ReleaseError(f"{path} has no version such as 1.2.3.", "Give it one, as a string.")
    if not versions.is_version(current):
        hint = "Write three numbers with no leading zeros."
        raise ReleaseError(f"{path} has no version such as 1.2.3, but `{current}`.", hint)
    return current


def require_own_tag_form(checkout: Checkout, package: Package) -> None:
    """Refuses a package whose tags would be named just like those of another package in the repository."""
    prefix = package_version.tag_prefix(package)
    for other in history.packages_by_tag_prefix(package)[prefix]:
        if other is package or not other.folder.is_relative_to(checkout.root):
            continue
        # A package without a changelog may never be tagged, so it is no reason to refuse.
        if other.changelog:
            why = f"{package.name} and {other.name} would share the tags {prefix}<version>."
            raise ReleaseError(why, 'Tell them apart with `release.tag`, such as "{name}@{version}".')


def require_free_tag(checkout: Checkout, tag: str) -> None:
    if tag in checkout.tags:
        raise ReleaseError(f"{tag} exists already.", hint_for_taken_tag(checkout, tag))


def require_valid_tag(checkout: Checkout, tag: str) -> None:
    """Refuses a name that Git could not store, before anything is committed."""
    hint = "Choose another form with `release.tag`."
    # Refs are files, so `kettle` and `kettle/v1.0.0` cannot both exist.
    in_the_way = [str(folder) for folder in PurePosixPath(tag).parents if str(folder) in checkout.tags]
    in_the_way += checkout.tags_starting_with(f"{tag}/")
    if in_the_way:
        raise ReleaseError(f"Git cannot keep {tag} beside the tag {in_the_way[0]}.", hint)
    if _PLAIN_TAG.fullmatch(tag):  # Git takes any such name, which saves asking it for each package.
        return
    if tag.startswith("-") or checkout.try_read("check-ref-format", TAGS + tag) is None:
        raise ReleaseError(f"Git cannot keep {tag} under that name.", hint)


def require_later_version(checkout: Checkout, package: Package, version: str, released: Mapping[str, str]) -> None:
    """Refuses a version that is older than the manifest's or a tag's. `released` has each tag's version."""
    current = package_version.version(package).text
    tag_by_version = {tag_version: tag for tag, tag_version in released.items()}
    newest = max([current, *tag_by_version], key=versions.precedence)
    if versions.precedence(version) >= versions.precedence(newest):
        return
    tag = tag_by_version.get(newest)
    place = f"the tag {tag}" if tag else package.span.source.path
    hint = "Name a later version."
    if tag and not history.source_of(checkout, tag, "HEAD") and not checkout.is_shallow():
        hint = "That tag is not in this branch's history. Name a later version, or delete the tag if it is no release."
    raise ReleaseError(f"{package.name} {version} is not after {newest}, which {place} has.", hint)


def tags_of_same_version(version: str, released: Mapping[str, str]) -> list[str]:
    """Returns the tags, such as `acme@1.2.3`, under which another tool has released this version already."""
    return [tag for tag, other in released.items() if versions.precedence(other) == versions.precedence(version)]


def require_same_content(checkout: Checkout, package: Package, version: str, released: Mapping[str, str]) -> None:
    """Refuses a second tag for a version if the package has changed since the first, or if a bump would change it."""
    needs_bump = version != package_version.version(package).text
    folder = checkout.path_in_repo(package).as_posix()
    for tag in tags_of_same_version(version, released):
        if needs_bump or checkout.changed_paths(history.commit_of(checkout, tag), "HEAD", folder):
            raise released_with_other_content(version, tag)


def released_with_other_content(version: str, tag: str) -> ReleaseError:
    return ReleaseError(f"{version} is released already, as {tag}, with other content.", NAME_A_LATER_VERSION)


def require_notes(package: Package, version: str, released: Mapping[str, str], derived: Sequence[Note]) -> None:
    """Refuses a version that has no release notes, or has them in two places.

    `derived` are the notes that were worked out from commits. `released` has the version of each existing tag.
    """
    changelog = Changelog(package.changelog) if package.changelog else None
    if changelog and changelog.release(version):
        _require_no_other_notes(package, changelog, version)
        return
    current = package_version.version(package).text
    if changelog:
        # 2.0.0 takes over the notes of 2.0.0-rc.1.
        needs_no_new_note = bool(note_style.of_prereleases(changelog, version))
    else:
        # Tagging the manifest's own version, or making 2.0.0-rc.1 final, brings no change to describe.
        needs_no_new_note = version == current or current.startswith(f"{version}-")
    if written_notes(package) or derived or needs_no_new_note:
        return

    why, hint = _why_no_notes(package, changelog)
    if changelog and changelog.release(current) and current not in released.values():
        hint += f" Or name {current}, which has no tag yet."
    raise ReleaseError(why, hint)


def _require_no_other_notes(package: Package, changelog: Changelog, version: str) -> None:
    """Refuses Unreleased entries or changesets if the version has a section already, since it would lack them."""
    has_section = f"{changelog.document.source.path} has a section for {version}"
    if has_unreleased_entries(changelog.document):
        hint = f"Move those entries under {version}, or name a later version."
        raise ReleaseError(f"{has_section}, and also entries under Unreleased.", hint)
    waiting = changesets.waiting(package)
    if waiting:
        hint = f"Move its text under {version}, or name a later version."
        raise ReleaseError(f"{has_section}, and {waiting[0].source.path} waits too.", hint)


def _why_no_notes(package: Package, changelog: Changelog | None) -> tuple[str, str]:
    """Returns what is missing where the package keeps its notes, and how to add it."""
    if changelog and changelog.unreleased:
        why = f"{changelog.document.source.path} has nothing under Unreleased."
        return why, "Say there what has changed, and commit it."
    if changesets.are_used(package):
        return f"No changeset names {package.name}.", "Add one with `changeset add`, and commit it."
    why = f"No commit has touched {package.name} since its last release."
    return why, "To release it all the same, say why under `## Unreleased` in its CHANGELOG.md."
