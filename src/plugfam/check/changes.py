"""Implements --changed: finds the packages whose check may give another result because of a branch's changes."""

import posixpath
from pathlib import Path

from plugfam.check import registry
from plugfam.check.reach import Reach
from plugfam.model import Refusal, Unreadable
from plugfam.workspace import git, manifests
from plugfam.workspace.boundary import is_repository
from plugfam.workspace.config import Config
from plugfam.workspace.discovery import Family
from plugfam.workspace.files import Files, is_under, join
from plugfam.workspace.package import Package


def touched(family: Family, ref: str) -> Family:
    """Keeps the packages whose check can read a file that changed since the merge base with `ref`, committed or not."""
    members = family.members
    asked_repositories = {package.files.repository for package in family.packages}
    files_by_repository = {member.files.repository: member.files for member in members}

    changed: set[str] = set()
    affects_all = False
    for repository, files in files_by_repository.items():
        if repository not in asked_repositories and not _has_merge_base(repository, ref):
            continue  # a neighbouring checkout need not have that branch
        paths = [join(files.top, path) for path in _changed_files(repository, ref)]
        changed.update(paths)
        affects_all = affects_all or any(_affects_every_package(path, files, ref) for path in paths)

    if affects_all:
        return family
    if changed and registry.has_third_party_contracts():  # we cannot know which files such a contract reads
        return family
    affected = _affected(members, changed) if changed else set()
    chosen = [package for package in family.packages if package in affected]
    left_out = tuple(package for package in family.packages if package not in affected)
    return family.copy_with(packages=chosen, left_out=left_out)


def _affected(members: list[Package], changed: set[str]) -> set[Package]:
    """Returns the packages whose check can read a changed file, directly or through another package that they use."""
    affected: set[Package] = set()
    with_changed_code: list[Package] = []
    users: dict[Package, list[Package]] = {}  # for each package, the packages that use it
    for member in members:
        if any(is_under(path, member.path) for path in changed):
            with_changed_code.append(member)
            continue
        try:
            reach = Reach(member)  # the files outside the package that its check can read
            changed_in_reach = [path for path in changed if reach.includes(path)]
            if reach.calls_other_plugins():  # a change to any plugin may break that call
                affected.add(member)
            for sibling in reach.siblings:
                users.setdefault(sibling, []).append(member)
        except Unreadable:
            changed_in_reach = list(changed)  # a file that cannot be read may refer to any other
        if changed_in_reach:
            affected.add(member)
        # If it reads changed code outside its folder, the packages that use it are affected too. Not so for a doc.
        if any(not path.lower().endswith(".md") for path in changed_in_reach):
            with_changed_code.append(member)
    return affected | _with_all_users(with_changed_code, users)


def _with_all_users(packages: list[Package], users: dict[Package, list[Package]]) -> set[Package]:
    """Returns the packages, and every package that uses one of them, directly or indirectly."""
    found: set[Package] = set()
    pending = list(packages)
    while pending:
        package = pending.pop()
        if package not in found:
            found.add(package)
            pending += users.get(package, [])
    return found


def _affects_every_package(path: str, files: Files, ref: str) -> bool:
    """Whether this changed file adds, removes or renames a package, or is a link, which any path may lead through."""
    try:
        if files.is_link(path):
            return True
        manifest = next(manifests.manifests_at(path), None)
        if manifest is None:  # an ordinary file
            return False
        if manifest.role == "marketplace":  # its entries decide which folders are packages
            return True
        is_deleted = not files.is_file(path)
        return is_deleted or _changes_what_others_read(manifest.folder, path, files, ref)
    except (Unreadable, git.GitError):  # the manifest is broken, or is new and so not at the merge base
        return True


def _changes_what_others_read(folder: str, manifest_path: str, files: Files, ref: str) -> bool:
    """Whether the branch changed the package's name, repository, workspaces, hosts or the names of its dependencies."""
    base = _merge_base(files.repository, ref)
    path_in_git = posixpath.relpath(manifest_path, files.top)
    old_manifest = git.run_bytes("cat-file", "blob", f"{base}:{path_in_git}", cwd=files.repository)
    before = Package(folder, files.replaced({manifest_path: old_manifest}), Config(folder))
    now = Package(folder, files, Config(folder))
    return _facts_that_others_read(before) != _facts_that_others_read(now)


def _facts_that_others_read(package: Package) -> list[object]:
    """Returns the facts in this package's manifest that the checks of other packages may read."""
    return [
        package.manifest["name"].value,
        package.manifest["repository"].value,
        package.manifest["workspaces"].value,
        manifests.hosts_of(package, is_used=False),
        {dependency.key for dependency in package.dependencies},
    ]


def _merge_base(repository: Path, ref: str) -> str:
    return git.run("merge-base", "--end-of-options", ref, "HEAD", cwd=repository)


def _has_merge_base(repository: Path, ref: str) -> bool:
    try:
        _merge_base(repository, ref)
    except git.GitError:
        return False
    return True


def _changed_files(repository: Path, ref: str) -> list[str]:
    """Returns the paths that differ from the merge base with `ref`, and those that Git does not track yet."""
    # With --no-renames, a moved file is listed under its old and its new path, so both packages count as changed.
    diff = ("diff", "--name-only", "--no-renames", "--merge-base", "--end-of-options", ref, "--")
    try:
        changed = git.paths(*diff, cwd=repository)
        untracked = git.paths("ls-files", "--others", "--exclude-standard", cwd=repository)
    except git.GitError as error:
        raise Refusal(_why_no_merge_base(repository, ref, error)) from None
    return changed + untracked


def _why_no_merge_base(repository: Path, ref: str, error: git.GitError) -> str:
    """Returns the message for a --changed that Git cannot answer, with the remedy where there is one."""
    if not is_repository(repository):
        return f"--changed needs a Git repository, and {repository} is none."
    if git.run("rev-parse", "--is-shallow-repository", cwd=repository) != "true":
        return f"There is no merge base with `{ref}`: {error}"
    fetch = "git fetch --unshallow"
    if ref.startswith("origin/"):  # a shallow clone has only one branch
        fetch += f" origin +{ref.removeprefix('origin/')}:refs/remotes/{ref}"
    hint = f"Run `{fetch}`, or give actions/checkout `fetch-depth: 0`."
    return f"This clone is shallow, and has no merge base with `{ref}`. {hint}"
