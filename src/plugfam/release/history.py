"""What a package has released so far, by whatever tool, and whether its last bump is one of ours."""

import re
from pathlib import Path

from plugfam import versions
from plugfam.model import Source, Unreadable
from plugfam.readers.by_suffix import read_data
from plugfam.readers.markdown import Markdown
from plugfam.release import bump, pending
from plugfam.release.checkout import TAGS, Checkout, commit_behind
from plugfam.release.entries import has_unreleased_entries
from plugfam.surface import changesets
from plugfam.surface import version as package_version
from plugfam.workspace import marketplaces
from plugfam.workspace.package import Package, once

# `kettle@1.0.1`, `kettle-v1.0.1`, `kettle--v1.0.1`, `packages/kettle/v1.0.1`, `kettle_1.0.1`, `v1.0.1`
_VERSION_TAG = re.compile(rf"(?:(?P<label>.+?)(?:--|[@/_-]))??[vV]?(?P<version>{versions.PATTERN})", re.ASCII)
_BARE_LABELS = ("", "release", "releases", "version")  # `release/1.0.1` names no package
_LABEL_PREFIXES = ("", "release/", "releases/", "release-")


def is_version_tag(tag: str) -> bool:
    return _VERSION_TAG.fullmatch(tag) is not None


def is_bare(tag: str) -> bool:
    """Whether it is a version that names no package."""
    parts = _VERSION_TAG.fullmatch(tag)
    return parts is not None and (parts["label"] or "").lower() in _BARE_LABELS


def version_in_any_form(package: Package, tag: str) -> str | None:
    """The version of a tag that has the package's configured form, or that names the package in another."""
    parts = _VERSION_TAG.fullmatch(tag)
    if parts and (parts["label"] or "").lower() in _own_labels(package):
        return parts["version"]
    return version_in_tag(package, tag)


def version_in_tag(package: Package, tag: str) -> str | None:
    """The version of a tag that has the package's configured form."""
    prefix = package_version.tag_prefix(package)
    rest = tag.removeprefix(prefix)
    return rest if tag.startswith(prefix) and versions.is_version(rest) else None


def releases(checkout: Checkout, package: Package) -> dict[str, str]:
    """Returns the package's tags, here and on the remote, with their versions: `{"acme-v1.2.3": "1.2.3"}`."""
    folder = checkout.place_of(package)
    labels = _own_labels(package)
    siblings = [other for other in package.family if other is not package and other.changelog]
    has_all_bare_tags = folder == Path() or owns_bare_tags(checkout, package)
    found = {}
    for tag in sorted(checkout.tags):
        version = version_in_tag(package, tag)
        if version:
            found[tag] = version
            continue
        parts = _VERSION_TAG.fullmatch(tag)
        if not parts:
            continue
        label = (parts["label"] or "").lower()
        may_be_own = label in labels or label in _BARE_LABELS
        if not may_be_own or any(version_in_tag(sibling, tag) for sibling in siblings):
            continue
        is_own = label in labels or has_all_bare_tags
        if is_own or _shares_bare_tag(checkout, package, folder, tag, parts["version"]):
            found[tag] = parts["version"]
    return found


def commit_of(checkout: Checkout, tag: str) -> str:
    """The commit of the remote's tag, else of the local one."""
    ref = TAGS + tag
    local_commit = commit_behind(checkout.local_refs, tag)
    if local_commit and commit_behind(checkout.remote_refs, tag) in (None, local_commit):
        return local_commit
    target = checkout.fetch(ref) if ref in checkout.remote_refs else ref
    return checkout.read("rev-parse", f"{target}^{{commit}}")


def source_of(checkout: Checkout, tag: str, tip: str) -> str | None:
    """The commit in the history of `tip` that a tag was made from: its own, or the parent of a side commit."""
    ancestors = checkout.ancestors(tip)
    commit = commit_behind(checkout.remote_refs, tag) or commit_behind(checkout.local_refs, tag)
    if commit in ancestors:
        return commit
    if TAGS + tag in checkout.remote_refs and commit != commit_behind(checkout.local_refs, tag):
        checkout.fetch(TAGS + tag)
    parent = checkout.resolve(f"{commit}^")
    return parent if parent in ancestors else None


def commit_that_set_version(checkout: Checkout, package: Package, tip: str) -> str | None:
    """Returns the commit that gave the manifest its version, or None where that is not committed yet."""
    version = package_version.version(package).text
    folder = checkout.place_of(package)
    if version_at(checkout, package, folder, tip) != version:
        return None
    manifest = (folder / package.manifest_path).as_posix()
    options = ("-1", "--format=%H", "--no-show-signature", "--no-textconv", f"-S{version}")
    return checkout.read("log", *options, tip, "--", f":(literal){manifest}") or None


def has_own_bump(checkout: Checkout, package: Package, tag: str) -> bool:
    """Whether a commit has the message of our bump to the manifest's version."""
    subject = bump.message(package, package_version.version(package).text, tag).partition("\n")[0]
    return bool(checkout.read("rev-list", "-1", "--fixed-strings", f"--grep={subject}", "HEAD", "--"))


def is_own_bump(checkout: Checkout, package: Package, step: str, own_tag: str) -> bool:
    """Whether an earlier `plugfam release` took this very step to the manifest's version, whose tag is `own_tag`."""
    has_unreleased = package.changelog is not None and has_unreleased_entries(package.changelog)
    if has_unreleased or changesets.waiting(package):
        return False
    current = package_version.version(package).text
    folder = checkout.place_of(package)
    # A bump is the last commit that changed the changelog or, without one, the manifest.
    changelog_path = (folder / (package.changelog.name if package.changelog else package.manifest_path)).as_posix()
    commit = checkout.read("rev-list", "-1", "--first-parent", "HEAD", "--", changelog_path)
    if not pending.keeps_notes_by_hand(package) and pending.commit_notes(checkout, package, commit, "HEAD"):
        return False
    parent = f"{commit}^"
    earlier_version = version_at(checkout, package, folder, parent)
    if not earlier_version or versions.bumped(earlier_version, step) != current:
        return False

    tags = [tag for tag, version in releases(checkout, package).items() if version == current]
    messages = checkout.read("log", "--format=%B", f"{parent}..{commit}")
    has_own_message = bump.message(package, current, own_tag) in messages
    if tags:  # Another tool may have made a tag of the same form.
        return own_tag in tags and (has_own_message or checkout.is_side_commit(commit_of(checkout, own_tag)))
    if has_own_message:
        return True
    # A squash can lose our message. Then it must have used up Unreleased as we do, with nothing committed since.
    earlier_changelog = Markdown(Source(changelog_path, checkout.committed(changelog_path, parent) or b""))
    return has_unreleased_entries(earlier_changelog) and not checkout.changed_paths(commit, "HEAD")


@once
def _labels(package: Package) -> set[str]:
    """What tools call `@me/kettle` in a tag: that, `me/kettle`, `me-kettle`, `kettle`, its folder, or its path."""
    scoped = package.name.removeprefix("@")
    _, _, unscoped = scoped.rpartition("/")
    labels = set()
    names = [package.name, scoped, scoped.replace("/", "-"), unscoped, package.folder.name, package.path]
    names += [entry.name for entry in marketplaces.entries_of(package) if entry.name]
    for name in names:
        labels |= {prefix + name.lower() for prefix in _LABEL_PREFIXES}
    return labels


@once
def _own_labels(package: Package) -> set[str]:
    """Returns the names that a tag may have for this package, less those that could as well mean another."""
    labels = set(_labels(package))
    for other in package.family:
        if other is not package:
            labels -= _labels(other)
    return labels | {package.name.lower()}


def owns_bare_tags(checkout: Checkout, package: Package) -> bool:
    """Whether `v1.2.3` means this member: of all that could be released, it alone had the newest such tag's version."""
    bare = {}
    for tag in checkout.tags:
        parts = _VERSION_TAG.fullmatch(tag)
        if parts and is_bare(tag):
            bare[tag] = parts["version"]
    if not bare:
        return False
    newest = max(sorted(bare), key=lambda tag: versions.precedence(bare[tag]))
    top = package.files.repository
    rivals = [other for other in package.family if other is not package and other.folder.is_relative_to(top)]
    rivals = [other for other in rivals if other.hosts or other.changelog]
    if any(other.folder == top and other.hosts for other in rivals):
        return False
    commit = commit_of(checkout, newest)

    def had_version(member: Package) -> bool:
        return version_at(checkout, member, member.folder.relative_to(top), commit) == bare[newest]

    return had_version(package) and not any(had_version(other) for other in rivals if other.folder != top)


def _shares_bare_tag(checkout: Checkout, package: Package, folder: Path, tag: str, version: str) -> bool:
    """Whether the repository's `v1.2.3` released this member too, which it did if its manifest had that version
    then.
    """
    if version != package_version.version(package).text:  # Older ones decide nothing, and each may cost a fetch.
        return False
    return version_at(checkout, package, folder, commit_of(checkout, tag)) == version


def version_at(checkout: Checkout, package: Package, folder: Path, commit: str) -> str | None:
    """The version that the package's manifest had at a commit."""
    data = checkout.committed((folder / package.manifest_path).as_posix(), commit)
    if not data:
        return None
    try:
        stated = read_data(Source(package.manifest_path, data))["version"].text
    except Unreadable:
        return None
    return stated if bump.is_releasable(stated) else None
