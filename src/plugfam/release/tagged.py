"""Reads an existing tag as a release, and checks the tag against the commit that it was made from."""

from __future__ import annotations

from functools import cached_property, partial
from pathlib import Path

from plugfam.packagers import ArtifactError
from plugfam.release import (
    UNSHALLOW,
    ReleaseError,
    assets,
    committed_output,
    derived_notes,
    first_few,
    notes,
    tag_style,
)
from plugfam.release.checkout import TAGS, Checkout, commit_behind
from plugfam.release.note_links import InTag, in_repository_tag
from plugfam.surface import version as package_version
from plugfam.workspace.discovery import discover
from plugfam.workspace.package import Package

_SHORT_ID = 10  # characters


class Tagged:
    """A tag that exists, read back as a release.

    It knows three ids. `object_id` is what the tag's ref holds: for an annotated tag, the tag object. `commit` is the
    commit behind that. `source_commit` is the commit of the branch that was released, usually the bump. For an ordinary
    tag that is `commit` itself, and for a side commit, which holds only the built package, it is the parent.
    """

    def __init__(self, checkout: Checkout, name: str, object_id: str, family_folder: Path) -> None:
        """Reads the tag `name`, whose ref holds `object_id`, and finds its package, version, files and notes.

        The search for the package starts in `family_folder`, a path from the repository's root.
        """
        self.checkout = checkout
        self.name = name
        self.object_id = object_id
        self.commit = checkout.read("rev-parse", f"{object_id}^{{commit}}")
        self.is_whole_repo_tag = not checkout.is_built_package_commit(self.commit)
        self.source_commit = self.commit if self.is_whole_repo_tag else self._only_parent()

        source_copy = checkout.builder(self.source_commit).copy(checkout.root)
        self.package = self._find_package(source_copy / family_folder)
        self.version = package_version.version(self.package).text
        self.folder = self.package.folder.relative_to(source_copy)
        self.files = checkout.files(self.commit)
        in_tag = InTag(name, set(self.files).__contains__)
        if self.is_whole_repo_tag:
            # If plugfam would have tagged just the built package, someone else must have made this tag.
            if tag_style.tree_of(checkout, self.package, self.version) != tag_style.REPOSITORY:
                raise self.not_ours("it is on no side commit that holds the package as it ships")
            in_tag = in_repository_tag(name, self.package)
        commits = partial(derived_notes.derive, checkout, self.package, self.version, self.source_commit)
        self.notes = notes.write(self.package, self.version, in_tag, checkout.remote_repository, commits)

    def _only_parent(self) -> str:
        parents = self.checkout.read("rev-parse", f"{self.commit}^@").split()  # `^@` stands for all of them.
        if not parents and self.checkout.is_shallow():
            raise ReleaseError(f"This clone is too shallow to hold the parent of {self.name}.", UNSHALLOW)
        if len(parents) != 1:
            raise self.not_ours("its commit does not have one parent")
        return parents[0]

    def _find_package(self, start: Path) -> Package:
        """Returns the package that this tag names, among the packages in and around the folder `start`."""
        while not start.is_dir():  # The folder may be newer than the tag.
            start = start.parent
        family = discover([start]).members
        # A library with no changelog may have the same tag form and version, so it comes last.
        for member in sorted(family, key=lambda member: not member.changelog):
            version = package_version.version(member).text
            if not version or not self.name.endswith(version):
                continue
            # An older plugfam always used the default tag name, and today's follows the names of earlier tags.
            if self.name in (package_version.tag(member, version), tag_style.tag_of(self.checkout, member, version)):
                return member
        raise self.not_ours("no package in the commit that it was made from has that version and tag form")

    @cached_property
    def assets(self) -> dict[str, bytes]:
        """The downloads by file name. An ordinary tag has none, since GitHub offers its source anyway."""
        if self.is_whole_repo_tag:
            return {}
        return assets.make(self.checkout.contents(self.commit), self.package, self.version)

    def require_same_as_build(self) -> None:
        """Runs the package's build on the source commit, and refuses a tag that holds anything else."""
        if self.is_whole_repo_tag:
            # The tag holds the whole repository, so only build output that is committed there can be wrong.
            builder = self.checkout.builder(self.source_commit)
            built = builder.build(self.checkout.root / self.folder, is_whole_repo_tag=True)
            committed_output.require_fresh(self.checkout, self.commit, self.package, built)
        else:
            self._require_exactly_the_build()

    def _require_exactly_the_build(self) -> None:
        """Refuses a tag of just the built package unless a new build gives the same files.

        A tag that an older plugfam built by other rules passes too, since a pushed tag cannot be remade.
        """
        if self.checkout.read("cat-file", "-t", self.object_id) != "tag":
            raise self.not_ours("it is not annotated")
        try:
            built = self.checkout.builder(self.source_commit).build(self.checkout.root / self.folder)
        except ArtifactError:
            if self._was_pushed_by_an_earlier_plugfam():
                return
            raise
        paths = self.checkout.changed_paths(self.checkout.tree_of(built), self.commit)
        if paths and not self._was_pushed_by_an_earlier_plugfam():
            raise self.not_ours(f"it differs from a build of its parent in {first_few(paths)}")

    def refuse_secrets(self) -> None:
        if self.is_whole_repo_tag:  # It holds nothing that the branch does not.
            return
        builder = self.checkout.builder(self.source_commit)
        builder.refuse_secrets(self.checkout.root / self.folder, self.checkout.contents(self.commit))

    def _was_pushed_by_an_earlier_plugfam(self) -> bool:
        """Whether the remote has this tag, with the tree that an older plugfam built. A local one can be redone."""
        if commit_behind(self.checkout.remote_refs, self.name) != self.commit:
            return False
        tree = self.checkout.read("rev-parse", f"{self.commit}^{{tree}}")
        return self.checkout.earlier_tree_of(self.source_commit, self.folder) == tree

    def not_ours(self, why: str) -> ReleaseError:
        """The error for a tag that plugfam would not have made."""
        hint = hint_for_taken_tag(self.checkout, self.name)
        return ReleaseError(f"{self.name} is not what `plugfam release` makes: {why}.", hint)


def find_object(checkout: Checkout, tag: str) -> str:
    """The id of an existing tag's object: the remote's, else the local one."""
    local = commit_behind(checkout.local_refs, tag)
    remote = commit_behind(checkout.remote_refs, tag)
    if not remote:
        return checkout.local_refs[TAGS + tag]
    if local and local != remote:
        hint = f"The remote's is the one that people install. Drop yours with `git tag -d {tag}`."
        raise ReleaseError(f"{tag} is {local[:_SHORT_ID]} here, but {remote[:_SHORT_ID]} on {checkout.remote}.", hint)
    return checkout.fetch(TAGS + tag)


def hint_for_taken_tag(checkout: Checkout, tag: str) -> str:
    """How to go on when a tag is in the way."""
    if TAGS + tag in checkout.remote_refs:
        return "A pushed tag is never moved. Release a later version."
    if checkout.is_offline:
        return f"Name a later version or, if the tag was never pushed, drop it with `git tag -d {tag}`."
    return f"It is not on the remote, so drop it with `git tag -d {tag}`, and run this again."
