"""Makes the copies that ship in place of a symbolic link, as Claude Code does when it installs a plugin."""

import os
from pathlib import Path

from plugfam.packagers.model import BuildJob
from plugfam.workspace import git
from plugfam.workspace.files import is_under, join


def copies(job: BuildJob, path: str, *, links_followed: tuple[Path, ...] = ()) -> dict[str, git.File]:
    """Returns what Git has behind the link at `path`, anywhere in the repository, by its path in the package.

    For `lib -> ../shared`, that may be `lib/a.py` and `lib/b.py`. It is empty for a link that leads to nothing, out of
    the repository, or to a folder that holds the link itself.
    """
    link = job.package.folder / path
    target = Path(os.path.realpath(link))
    root = job.package.files.repository
    is_circle = target in links_followed or link.parent.resolve().is_relative_to(target)
    if is_circle or not target.is_relative_to(root):
        return {}

    target_path = target.relative_to(root).as_posix()
    found: dict[str, git.File] = {}
    for original, file in job.repository_files.items():
        if not is_under(original, target_path):
            continue
        copy = join(path, original.removeprefix(target_path))
        if file.mode == git.LINK:  # a further link, in a linked folder
            found |= copies(job, copy, links_followed=(*links_followed, target))
        else:
            found[copy] = file
    return found
