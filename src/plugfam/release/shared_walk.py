"""Says what changed since a commit, for many packages, from one reading of the history.

Asked for each package by itself, Git compares the same commits again and again, so that the time grows with the number
of packages times the number of commits. Here it compares each commit with its parents once.
"""

import heapq
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import count

from plugfam.model import Record
from plugfam.workspace.files import folder_of
from plugfam.workspace.git import TreeEntry

# Git answers a few questions sooner by itself, since it then looks only at the folder or the two commits in question.
FEW_QUESTIONS = 8
RAW_DIFF = ("-z", "--raw", "--no-renames")

Step = tuple[str, str]  # a commit and one of its parents, which is "" for the first commit


class Diff(Record):
    """The files that differ between two commits, by path. Where a commit lacks the file, its mode is 0."""

    before: dict[str, TreeEntry]
    after: dict[str, TreeEntry]


class _Commit(Record):
    time: int
    parents: list[str]


class SharedWalk:
    """The history of `tip`. `read` runs Git with those arguments and `stdin`. Nothing is read until it is needed."""

    def __init__(self, read: Callable[..., bytes], tip: str) -> None:
        self._read = read
        self._tip = tip
        self._questions: set[str] = set()
        self._diffs: dict[Step, Diff] = {}
        self._touched: dict[Step, set[str]] = {}  # each changed path, and the folders above it
        self._files_by_commit: dict[str, dict[str, TreeEntry]] = {}
        self._commits_by_question: dict[tuple[str, str | None], list[str] | None] = {}

    def pays_off(self, subject: str) -> bool:
        """Counts a question about a folder or a commit, and returns whether there have been more than a few."""
        self._questions.add(subject)
        return len(self._questions) > FEW_QUESTIONS

    def has(self, commit_id: str) -> bool:
        return commit_id in self._commits

    def older_files(self, commit_id: str) -> dict[str, TreeEntry]:
        """Returns the commit's version of each file that the tip has otherwise, as `git diff-tree` does."""
        if commit_id not in self._files_by_commit:
            steps = self._steps_to_tip(commit_id)
            self._compare(steps)
            before: dict[str, TreeEntry] = {}
            after: dict[str, TreeEntry] = {}
            for step in reversed(steps):  # so that the oldest version wins
                before.update(self._diffs[step].before)
            for step in steps:  # so that the newest version wins
                after.update(self._diffs[step].after)
            self._files_by_commit[commit_id] = {path: entry for path, entry in before.items() if entry != after[path]}
        return self._files_by_commit[commit_id]

    def commits_in(self, folder: str, since: str | None) -> list[str] | None:
        """Returns the ids that `git log --no-merges since..tip -- folder` lists, newest first. None means: ask Git."""
        if (folder, since) not in self._commits_by_question:
            self._commits_by_question[folder, since] = self._find_commits_in(folder, since)
        return self._commits_by_question[folder, since]

    def _find_commits_in(self, folder: str, since: str | None) -> list[str] | None:
        newer = self._commits_after(since)
        steps = []
        for commit_id in newer:
            steps += self._steps_from(commit_id)
        self._compare(steps)

        # Like Git, take the newest of the waiting commits next, and of two of the same time the one that came first.
        arrival = count()
        waiting = [(0, next(arrival), self._tip_id)] if newer else []
        unseen = newer - {self._tip_id}
        found = []
        while waiting:
            _, _, commit_id = heapq.heappop(waiting)
            parents = self._parents_to_follow(commit_id, folder, newer, since)
            if parents is None:
                return None
            step, *other_steps = self._steps_from(commit_id)  # Only a merge has several.
            if not other_steps and folder in self._touched[step]:
                found.append(commit_id)
            for parent in parents:
                if parent in unseen:
                    unseen.remove(parent)
                    heapq.heappush(waiting, (-self._commits[parent].time, next(arrival), parent))
        return found

    def _parents_to_follow(self, commit_id: str, folder: str, newer: set[str], since: str | None) -> list[str] | None:
        """Where a merge took the folder whole from one parent, Git leaves out the other parents' work on it.

        It does not for a parent that it knows to lie before `since`. It knows that of the parents of `since`. For an
        older one, it depends on how far Git has read, so this returns None.
        """
        parents = self._commits[commit_id].parents
        if len(parents) < 2:
            return parents
        for parent in parents:
            if folder in self._touched[commit_id, parent]:
                continue
            if parent in newer or parent == since:
                return [parent]
            if parent not in self._read("rev-parse", f"{since}^@").decode().split():
                return None
        return parents

    def _commits_after(self, since: str | None) -> set[str]:
        """Returns the commits of `since..tip`."""
        if not since:
            return set(self._commits)
        if not self.has(since):  # A tag of the built package is on no branch.
            return set(self._read("rev-list", self._tip_id, f"^{since}", "--").decode().split())
        newer = set()
        older = {since}
        waiting = {self._tip_id}
        for commit_id, commit in self._commits.items():
            if not waiting:
                break
            waiting.discard(commit_id)
            if commit_id in older:
                older.update(commit.parents)
            else:
                newer.add(commit_id)
                waiting.update(commit.parents)
        return newer

    def _steps_from(self, commit_id: str) -> list[Step]:
        return [(commit_id, parent) for parent in self._commits[commit_id].parents or [""]]

    def _steps_to_tip(self, commit_id: str) -> list[Step]:
        """Returns one way from the commit to the tip, oldest step first. Every way adds up to the same changes."""
        steps = []
        while commit_id != self._tip_id:
            child = self._child_by_parent[commit_id]
            steps.append((child, commit_id))
            commit_id = child
        return steps

    def _compare(self, steps: Iterable[Step]) -> None:
        """Has one Git process compare the commits of each step that is not known yet."""
        unknown = [step for step in steps if step not in self._diffs]
        if not unknown:
            return
        lines = "".join(" ".join(step).strip() + "\n" for step in unknown)
        output = self._read("diff-tree", "--stdin", "--always", "--root", "-r", *RAW_DIFF, stdin=lines.encode())
        _, *diffs = parse_diffs(output)
        for step, diff in zip(unknown, diffs, strict=True):
            self._diffs[step] = diff
            self._touched[step] = _with_folders_above(diff.before)

    @cached_property
    def _commits(self) -> dict[str, _Commit]:
        """Every commit by its id, newest first, and never before one of its children."""
        commits = {}
        listing = self._read("rev-list", "--date-order", "--timestamp", "--parents", self._tip, "--")
        for line in listing.decode().splitlines():
            time, commit_id, *parents = line.split()
            commits[commit_id] = _Commit(int(time), parents)
        return commits

    @cached_property
    def _tip_id(self) -> str:
        return next(iter(self._commits))

    @cached_property
    def _child_by_parent(self) -> dict[str, str]:
        """The newest child of each commit, which is the shortest way to the tip more often than not."""
        children: dict[str, str] = {}
        for commit_id, commit in self._commits.items():
            for parent in commit.parents:
                children.setdefault(parent, commit_id)
        return children


def parse_diffs(output: bytes) -> list[Diff]:
    """Reads what Git prints with `RAW_DIFF`. Each commit id in it, as `--stdin` prints them, begins a further diff."""
    diffs = [Diff({}, {})]
    fields = iter(output.decode(errors="surrogateescape").split("\0")[:-1])
    for field in fields:
        if not field.startswith(":"):
            diffs.append(Diff({}, {}))
            continue
        old_mode, new_mode, old_id, new_id, _ = field.removeprefix(":").split()  # `:100644 100644 4d7a… 9b1c… M`
        path = next(fields)
        diffs[-1].before[path] = TreeEntry(path, int(old_mode, 8), old_id)
        diffs[-1].after[path] = TreeEntry(path, int(new_mode, 8), new_id)
    return diffs


def _with_folders_above(paths: Iterable[str]) -> set[str]:
    """Returns `a/b.txt`, `a` and `.` for `a/b.txt`."""
    found = set()
    for path in paths:
        current = path
        while current not in found:
            found.add(current)
            current = folder_of(current)
    return found
