"""The parts that time `status` and `release`."""

import shutil
from itertools import count
from pathlib import Path

import family
import marketplace
from family import FIRST_PACKAGE
from history import add_commits, commit_all
from timing import check, command, cpu_time, median_time, median_times, run, show, show_growth

from plugfam.workspace import git

COMMITS_PER_PLUGIN = 16


def release(root: Path) -> None:
    """Each run releases another package, since one that was just released has nothing new."""
    numbers = count()

    def release_next_package() -> None:
        run("plugfam", "release", f"opencode-acme{next(numbers)}", "minor", "--no-live", cwd=root)

    show("release --no-live, nothing to build", median_time(release_next_package, runs=5))


def release_all(root: Path) -> None:
    """`status` and `release --all` where each of the 30 has changed since its tag. These are CPU times."""
    changed_root = root.parent / "changed"
    family.write_repository(changed_root)
    for package in changed_root.glob("packages/*"):
        git.run("tag", f"{package.name}-v1.0.0", cwd=changed_root)
        with (package / "dist/index.js").open("a") as bundle:
            bundle.write("// A change\n")
    git.run("commit", "--all", "-m", "Change", cwd=changed_root)
    status = command("plugfam", "status", cwd=changed_root)
    status_time, check_time = median_times(status, check(cwd=changed_root), clock=cpu_time)
    show("status, 30 changed packages", status_time, f"{status_time / check_time:.1f} times a check")

    copy = root.parent / "released"

    def copy_afresh() -> None:
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(changed_root, copy)

    every = command("plugfam", "release", "--all", "--no-live", cwd=copy)
    one = command("plugfam", "release", FIRST_PACKAGE, "--no-live", cwd=copy)
    all_time, one_time = median_times(every, one, runs=3, prepare=copy_afresh, clock=cpu_time)
    show("release --all --no-live, 30 packages", all_time, f"{all_time / one_time:.1f} times the release of one")


def long_history(root: Path) -> None:
    """A marketplace of 300 plugins and 4,800 commits, beside a tenth of it."""
    whole = write_marketplace_with_history(root.parent / "history-whole", plugin_count=300)
    tenth = write_marketplace_with_history(root.parent / "history-tenth", plugin_count=30)
    jobs = [command("plugfam", "status", cwd=folder) for folder in (whole, tenth)]
    show_growth("status, 300 plugins and 4,800 commits", jobs[0], jobs[1])

    dry_run = ("release", "--all", "--dry-run", "--no-live")
    jobs = [command("plugfam", *dry_run, cwd=folder) for folder in (whole, tenth)]
    show_growth("release --all --dry-run, 225 of the same", jobs[0], jobs[1])


def write_marketplace_with_history(folder: Path, plugin_count: int) -> Path:
    """Each plugin was released at a commit of its own, so they share no diff. Three in four have changed since."""
    marketplace.write(folder, plugin_count)
    commit_all(folder)
    commit_count = COMMITS_PER_PLUGIN * plugin_count
    files = []
    tags = {}
    for number in range(plugin_count):
        files.append(f"plugins/notes-{number}/skills/tidy/references/style.md")
        tags[commit_count - 1 - 3 * number] = f"notes-{number}--v1.0.0"
    add_commits(folder, files, commit_count, tags)
    return folder
