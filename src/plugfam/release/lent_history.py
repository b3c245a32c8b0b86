"""Lets a scratch copy see the repository's commits, since `check` asks Git what was renamed and what is tracked."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from plugfam.release.checkout import Checkout
from plugfam.workspace import git


@contextmanager
def lent_history(checkout: Checkout, head: str, copy: Path) -> Iterator[None]:
    """Within the block, `copy` is a checkout of `head` whose edits are not committed.

    Afterwards it has its own empty repository again, so that a build cannot depend on the history.
    """
    git_folder = copy / ".git"
    set_aside = copy.with_name(f"{copy.name}.git")
    git_folder.rename(set_aside)
    try:
        _borrow_objects(checkout, copy)
        git.run("update-ref", "--no-deref", "HEAD", head, cwd=copy, env=git.NO_USER_CONFIG)
        git.run("read-tree", head, cwd=copy, env=git.NO_USER_CONFIG)
        yield
    finally:
        shutil.rmtree(git_folder, ignore_errors=True)
        set_aside.rename(git_folder)


def _borrow_objects(checkout: Checkout, copy: Path) -> None:
    """Makes `copy` a repository that has no objects of its own, and reads those of the checkout."""
    answers = checkout.read("rev-parse", "--show-object-format", "--git-path", "objects", "--git-path", "shallow")
    object_format, objects, shallow = answers.split("\n")
    git.run("init", "--quiet", "--template=", f"--object-format={object_format}", cwd=copy, env=git.NO_USER_CONFIG)
    alternates = copy / ".git/objects/info/alternates"
    alternates.write_bytes(os.fsencode((checkout.root / objects).resolve().as_posix()))
    if (checkout.root / shallow).is_file():  # it lists the commits whose parents a shallow clone lacks
        shutil.copyfile(checkout.root / shallow, copy / ".git/shallow")
