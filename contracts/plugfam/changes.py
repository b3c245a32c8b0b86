"""--changed: the packages that a branch touches."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from plugfam import config, git
from plugfam.discovery import Family
from plugfam.files import join
from plugfam.model import Refusal, Unreadable
from plugfam.package import Package

# Files of a workspace's root that bear on every package in it.
_SHARED = (
    config.FILE,
    "package.json",
    "pnpm-workspace.yaml",
    "package-lock.json",
    "README.md",
    ".gitignore",
    ".npmignore",
)


def touched(family: Family, ref: str) -> Family:
    """Touched since the merge base with `ref`, working tree included, or depending on something that is."""
    paths: set[str] = set()
    for repository in {package.files.repository for package in family.packages}:
        top = repository.relative_to(family.root).as_posix()
        paths.update(join(top, path) for path in _changed_files(repository, ref))
    touched = {path[:cut] for path in paths for cut, char in enumerate(f"{path}/") if char == "/"}

    def is_touched(package: Package) -> bool:
        shared = (join(folder, name) for folder in (package.workspace, package.config.folder) for name in _SHARED)
        named = (package.path, *shared, *package.config.files_named(package))
        return package.path == "." or not touched.isdisjoint(named)

    def is_concerned(package: Package) -> bool:
        return any(map(is_touched, _with_dependencies(package))) or not paths.isdisjoint(_linked_files(package))

    return Family(family.root, [package for package in family.packages if paths and is_concerned(package)])


def _linked_files(package: Package) -> Iterator[str]:
    """What its docs may link to in other folders. A scan is enough, since a needless check does no harm."""
    with suppress(Unreadable):
        for source in (document.source for document in package.docs):
            for target in re.findall(rb"\.\./[^\s)#?>]*", source.data):
                yield join(f"{source.path}/..", unquote(target.decode()))


def _with_dependencies(package: Package) -> list[Package]:
    found = [package]
    for each in found:
        with suppress(Unreadable):
            found += [sibling for sibling in each.siblings_used if sibling not in found]
    return found


def _changed_files(repository: Path, ref: str) -> list[str]:
    try:
        flags = ("--name-only", "--no-renames", "--merge-base")  # So a file that moves between packages touches both.
        changed = git.paths("diff", *flags, "--end-of-options", ref, "--", cwd=repository)
        return changed + git.paths("ls-files", "--others", "--exclude-standard", cwd=repository)
    except git.GitError as error:
        if not (repository / ".git").exists():
            raise Refusal(f"--changed needs a Git repository, and {repository} is none.") from None
        if git.run("rev-parse", "--is-shallow-repository", cwd=repository) == "true":
            branch = ref.removeprefix("origin/")
            fetch = "git fetch --unshallow" + (f" origin +{branch}:refs/remotes/{ref}" if branch != ref else "")
            hint = f"Run `{fetch}`, or give actions/checkout `fetch-depth: 0`."
            raise Refusal(f"This clone is shallow, and has no merge base with `{ref}`. {hint}") from None
        raise Refusal(f"There is no merge base with `{ref}`: {error}") from None
