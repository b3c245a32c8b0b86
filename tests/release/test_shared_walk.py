"""Holds the one walk of the history that many packages share against Git's own answer for each."""

import random
from collections import Counter

import pytest

from plugfam.release import shared_walk
from plugfam.release.checkout import open_checkout
from plugfam.workspace import git

from .conftest import Repo
from .test_status import skill

# `a` is the start of `ab`, and a name may be any text.
FOLDERS = ["plugins/a", "plugins/ab", "plugins/:thé [1]", "kit"]
BRANCHES = ["main", "feature", "other", "1.x"]


class RandomHistory:
    """A script for `git fast-import`, with edits, renames, reverts and merges on several branches."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.script = ""
        self.trees = []  # of each commit: the mode and text of each file
        self.tips = {}
        first = self.commit("main", [], {f"{folder}/index.js": ("644", "first") for folder in FOLDERS})
        self.tips = dict.fromkeys(BRANCHES, first)
        for _ in range(70):
            self.add_step()

    def add_step(self):
        branch, other = self.random.sample(BRANCHES, 2)
        tip = self.tips[branch]
        # The hotfix branch is merged into the others, and takes nothing from them.
        if branch != "1.x" and self.tips[other] != tip and self.random.random() < 0.35:
            self.commit(branch, [tip, self.tips[other]], self.merged(tip, self.tips[other]))
        else:
            self.commit(branch, [tip], self.edited(self.trees[tip]))

    def edited(self, tree):
        tree = dict(tree)
        old_path = self.random.choice(sorted(tree))
        new_path = f"{self.random.choice(FOLDERS)}/{self.random.choice(['index.js', 'src/b.js', 'src/deep/c.js'])}"
        change = self.random.choice(["edit", "edit", "edit", "rename", "mode", "nothing"])
        if change == "edit":
            tree[new_path] = ("644", self.random.choice(["first", "second", "third"]))  # Some edits are reverts.
        elif change == "rename":
            tree[new_path] = tree.pop(old_path)
        elif change == "mode":
            tree[old_path] = (self.random.choice(["755", "120000"]), tree[old_path][1])
        return tree

    def merged(self, ours, theirs):
        """Takes each folder from one parent, from the other, or from both."""
        tree = {"README.md": ("644", "merged")}
        for folder in FOLDERS:
            for parent in self.random.choice([[ours], [theirs], [ours, theirs]]):
                tree |= {path: file for path, file in self.trees[parent].items() if path.startswith(f"{folder}/")}
        return tree

    def commit(self, branch, parents, tree):
        number = len(self.trees)
        self.trees.append(tree)
        self.tips[branch] = number
        time = 1_700_000_000 + number // 2  # Some commits share a second.
        self.script += f"commit refs/heads/{branch}\nmark :{number + 1}\ncommitter A <a@example.com> {time} +0000\n"
        self.script += f"data <<END\nChange {number}\nEND\n"
        for word, parent in zip(["from", "merge"], parents, strict=False):
            self.script += f"{word} :{parent + 1}\n"
        self.script += "deleteall\n"
        for path, (mode, text) in tree.items():
            self.script += f"M {mode} inline {path}\ndata {len(text)}\n{text}\n"
        return number


def answers(folder, tip, starts):
    with open_checkout(folder, offline=True) as checkout:
        found = {start: checkout.older_files(start, tip) for start in starts}
        for start in [None, *starts]:
            for path in [*FOLDERS, "."]:
                found[path, start] = checkout.log("%s", path, start, tip)
    return found


@pytest.mark.parametrize("tip", ["main", "1.x"])
@pytest.mark.parametrize("seed", [0, 9])
def test_the_walk_gives_the_commits_and_files_that_git_gives(tmp_path, monkeypatch, seed, tip):
    git.run("init", "--template=", cwd=tmp_path)
    git.run("fast-import", "--quiet", cwd=tmp_path, stdin=RandomHistory(seed).script)
    # A release may have been made on any branch, or on a side commit with just the built package.
    starts = git.run("rev-list", "--all", cwd=tmp_path).split()[::7]
    starts.append(git.run("commit-tree", "-p", f"{tip}~4", "-m", "Built", f"{tip}^{{tree}}", cwd=tmp_path))

    monkeypatch.setattr(shared_walk, "FEW_QUESTIONS", 1000)
    by_git = answers(tmp_path, tip, starts)
    monkeypatch.setattr(shared_walk, "FEW_QUESTIONS", 0)
    assert answers(tmp_path, tip, starts) == by_git
    assert by_git[starts[-2]]
    assert by_git[".", starts[-2]]


def test_many_plugins_share_the_walk_and_get_the_same_release(tmp_path, monkeypatch):
    names = [f"p{number}" for number in range(shared_walk.FEW_QUESTIONS + 4)]
    files = {}
    for name in names:
        manifest = f'{{"name": "{name}", "version": "1.0.0", "description": "Does a thing."}}'
        files |= {f"plugins/{name}/.claude-plugin/plugin.json": manifest} | skill("old", f"plugins/{name}/")
    repo = Repo.create(tmp_path, files)
    for name in names:
        repo.git("tag", f"{name}--v1.0.0")
        repo.git("rm", "-r", f"plugins/{name}/skills/old")
        repo.commit(skill("new", f"plugins/{name}/"))

    whole_diffs = Counter()
    run_git = git.run_bytes

    def run_and_count(*args, **options):
        whole_diffs[shared_walk.FEW_QUESTIONS] += args[0] == "diff-tree" and "--stdin" not in args
        return run_git(*args, **options)

    def status_and_release():
        return repo.run("status", "--format", "json"), repo.release("--all", "--dry-run", "--no-live")

    monkeypatch.setattr(git, "run_bytes", run_and_count)
    usual_limit = shared_walk.FEW_QUESTIONS
    shared = status_and_release()
    monkeypatch.setattr(shared_walk, "FEW_QUESTIONS", 1000)
    assert status_and_release() == shared
    assert shared[1].count("The skill `old` is gone.") == len(names)
    assert whole_diffs[usual_limit] <= usual_limit < whole_diffs[1000]
