"""Runs Git in the repository that is being released, and reads and writes the refs of its remote."""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from plugfam.check import fix
from plugfam.model import Record, Refusal
from plugfam.packagers import earlier
from plugfam.packagers.builder import Builder
from plugfam.packagers.model import Built
from plugfam.packagers.snapshot import write_files
from plugfam.release import ReleaseError
from plugfam.release.shared_walk import RAW_DIFF, SharedWalk, parse_diffs
from plugfam.surface.version import Repository, parse_repository
from plugfam.workspace import git
from plugfam.workspace.files import NEVER_WALKED
from plugfam.workspace.package import Package

TAGS = "refs/tags/"
BRANCHES = "refs/heads/"
# Brings objects, and changes nothing else.
FETCH = ("fetch", "--no-tags", "--refmap=", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules")

_SIDE_COMMIT_ENDING = ", as it ships"  # of its message
_PEELED = "^{}"  # Git lists the commit behind an annotated tag as `refs/tags/v1^{}`.
_DEFAULT_BRANCH = "symref:HEAD"  # our key for the branch that the remote's HEAD names
_FILE_MODES = ("100644", "100755")


class Commit(Record):
    short_id: str
    subject: str

    def __str__(self) -> str:
        return f'{self.short_id} "{self.subject}"'


class Checkout:
    """Runs Git in one repository.

    Only `write` changes it. `read` keeps any new object in `scratch`, so planning leaves no trace.
    """

    def __init__(self, folder: Path, scratch: Path, *, is_offline: bool = False) -> None:
        try:
            places = git.run("rev-parse", "--show-toplevel", "--git-path", "objects", "--git-common-dir", cwd=folder)
        except git.GitError as error:
            raise Refusal(f"A release needs a Git repository: {error}") from None
        top, objects, git_folder = places.split("\n")
        self.root = Path(top).resolve()
        self.scratch = scratch
        self.is_offline = is_offline
        self.lock_file = (folder / git_folder / "plugfam-release.lock").resolve()
        self._builders: dict[str, Builder] = {}
        self._answers: dict[tuple[str, ...], bytes] = {}  # of `read_history`, by Git's input and arguments
        self._walks: dict[str, SharedWalk] = {}  # by tip
        self._ancestors: dict[str, set[str]] = {}
        self._subjects: dict[str, str] = {}  # by commit id
        # Git commands that only read get an object folder in `scratch`, so that they leave nothing in the repository.
        # Its `alternates` file lets them find the repository's own objects too.
        (scratch / "objects/info").mkdir(parents=True)
        (scratch / "objects/info/alternates").write_bytes(os.fsencode((folder / objects).resolve().as_posix()))
        self._scratch_env = {"GIT_OBJECT_DIRECTORY": str(scratch / "objects"), "GIT_OPTIONAL_LOCKS": "0"}

    def read(self, *args: str | Path, stdin: str = "") -> str:
        """Runs git without changing the repository."""
        return git.run(*args, cwd=self.root, stdin=stdin, env=self._scratch_env)

    def read_bytes(self, *args: str, stdin: bytes = b"") -> bytes:
        return git.run_bytes(*args, cwd=self.root, stdin=stdin, env=self._scratch_env)

    def read_history(self, *args: str, stdin: str = "") -> bytes:
        """Like `read_bytes`, for a question about commits. Each phase asks the same, so it is kept until a `write`."""
        question = (stdin, *args)
        if question not in self._answers:
            self._answers[question] = self.read_bytes(*args, stdin=stdin.encode())
        return self._answers[question]

    def older_files(self, commit: str, tip: str) -> Mapping[str, git.TreeEntry]:
        """Returns the commit's version of each file that `tip` has otherwise. One that it lacks has the mode 0."""
        walk = self._walk(tip)
        if walk.pays_off(commit) and walk.has(commit):
            return walk.older_files(commit)
        return parse_diffs(self.read_history("diff-tree", "-r", *RAW_DIFF, commit, tip, "--"))[0].before

    def log(self, form: str, folder: str, since: str | None, tip: str, *, without: Sequence[str] = ()) -> bytes:
        """Prints each commit that touches the folder, apart from the folders `without`, in Git's `--format`.

        The oldest comes first, each ends in a zero byte, and merges are left out.
        """
        options = ("-z", "--no-show-signature", "--encoding=UTF-8", f"--format={form}")
        walk = self._walk(tip)
        commit_ids = walk.commits_in(folder, since) if not without and walk.pays_off(folder) else None
        if commit_ids is not None:
            lines = "".join(f"{commit_id}\n" for commit_id in reversed(commit_ids))
            return self.read_history("log", *options, "--no-walk=unsorted", "--stdin", stdin=lines) if lines else b""
        revisions = [tip, f"^{since}"] if since else [tip]
        paths = [f":(literal){folder}", *(f":(exclude,literal){other}" for other in without)]
        return self.read_history("log", *options, "--reverse", "--no-merges", "--no-follow", *revisions, "--", *paths)

    def _walk(self, tip: str) -> SharedWalk:
        if tip not in self._walks:
            self._walks[tip] = SharedWalk(self.read_bytes, tip)
        return self._walks[tip]

    def try_read(self, *args: str) -> str | None:
        """Like `read`, but returns None where git fails."""
        try:
            return self.read(*args)
        except git.GitError:
            return None

    def write(self, *args: str | Path, stdin: str = "") -> str:
        """Runs a git command that changes the repository itself."""
        self._answers.clear()  # HEAD may move, which outdates them.
        self._walks.clear()
        # Records when this command began. If the run is killed, the next run removes Git's lock files of that time.
        with suppress(OSError):
            os.utime(self.lock_file)
        return git.run(*args, cwd=self.root, stdin=stdin)

    def _read_paths(self, *args: str) -> list[str]:
        return git.paths(*args, cwd=self.root, env=self._scratch_env)

    def path_in_repo(self, package: Package) -> Path:
        """The package's folder, from the repository's root. The package may be that of a scratch copy."""
        return package.folder.relative_to(package.files.repository)

    def resolve(self, revision: str) -> str | None:
        """The id of the object that a revision names, if any."""
        return self.try_read("rev-parse", "--verify", "--quiet", "--end-of-options", revision)

    def require_head(self) -> str:
        """Returns the id of HEAD. Refuses a repository that has no commit."""
        head = self.resolve("HEAD")
        if not head:
            raise ReleaseError("This repository has no commit yet.", "Commit the package first.")
        return head

    def require_remote(self) -> None:
        if not self.remote:
            raise ReleaseError("This repository has no remote.", "Add one with `git remote add origin URL`.")

    def contains(self, tip: str, commit: str) -> bool:
        """Whether `commit` is `tip` or in its history."""
        return tip == commit or self.try_read("merge-base", "--is-ancestor", commit, tip) is not None

    def ancestors(self, tip: str) -> set[str]:
        """The ids of `tip` and of its history. For many questions, this is quicker than `contains`."""
        if tip not in self._ancestors:
            self._ancestors[tip] = set(self.read("rev-list", tip, "--").split())
        return self._ancestors[tip]

    def is_shallow(self) -> bool:
        return self.read("rev-parse", "--is-shallow-repository") == "true"

    def changed_paths(self, before: str, after: str, *within: str) -> list[str]:
        return self._read_paths("diff-tree", "-r", "--name-only", before, after, "--", *within)

    def uncommitted(self, *, except_folder: Path | None) -> list[str]:
        """Returns the changed and the untracked paths.

        It leaves out untracked folders that tools leave about, such as __pycache__, and an untracked `except_folder`.
        """
        paths = []
        for line in self._read_paths("status", "--porcelain", "--no-renames", "-unormal"):
            state, path = line[:2], line[3:]  # `?? notes.txt`, ` M README.md`
            is_litter = Path(path).name in NEVER_WALKED
            is_excepted = except_folder is not None and except_folder.resolve().is_relative_to(self.root / path)
            is_tracked = state != "??"
            if is_tracked or not (is_litter or is_excepted):
                paths.append(path)
        return paths

    def untracked(self, *within: str) -> list[str]:
        return self._read_paths("ls-files", "--others", "--exclude-standard", "--", *within)

    def staged(self) -> list[str]:
        return self._read_paths("diff-index", "--cached", "--name-only", "HEAD", "--")

    def committed(self, path: str, commit: str = "HEAD") -> bytes | None:
        """Returns the file's bytes as a checkout of the commit would write them, or None if the commit lacks the file.

        An empty `commit` means the staged file.
        """
        # Answers about commits are cached. The index can change at any time, so it is read anew.
        read = self.read_history if commit else self.read_bytes
        try:
            return read("cat-file", "--filters", f"{commit}:{path}")
        except git.GitError:
            return None

    def in_index(self, path: str) -> bytes | None:
        return self.committed(path, commit="")  # To Git, `:path` is the staged file.

    def tree_with(self, commit: str, changes: Sequence[fix.Change]) -> str:
        """Returns the id of the tree that committing `changes` on top of `commit` would give.

        The changed files are written to a scratch folder and staged from there, so that one Git process converts and
        stores them all, as `git add` would.
        """
        with TemporaryDirectory(dir=self.scratch) as folder:
            work_tree = Path(folder, "files")
            work_tree.mkdir()
            env = {**self._scratch_env, "GIT_INDEX_FILE": str(Path(folder, "index"))}
            git.run(*git.PLAIN_INDEX, "read-tree", commit, cwd=self.root, env=env)
            _require_plain_files(changes, git.paths("ls-files", "--stage", cwd=self.root, env=env))

            # A change to no bytes is not written, and `--remove` then takes its file out.
            new_files = {change.path: git.File(git.REGULAR, change.after) for change in changes if change.after}
            write_files(new_files, work_tree)
            paths = "".join(f"{change.path}\0" for change in changes)
            keep_modes = ("-c", "core.fileMode=false")
            stage = ("update-index", "--add", "--remove", "-z", "--stdin")
            staging_env = {**env, "GIT_WORK_TREE": str(work_tree)}
            git.run(*git.PLAIN_INDEX, *keep_modes, *stage, cwd=self.root, stdin=paths, env=staging_env)
            return git.run(*git.PLAIN_INDEX, "write-tree", cwd=self.root, env=env)

    def builder(self, commit: str) -> Builder:
        """Returns the commit's builder, cleared of what the last build made. Its copy and its install are reused."""
        if commit not in self._builders:
            self._builders[commit] = Builder(self.scratch, commit, self._scratch_env)
        builder = self._builders[commit]
        builder.reset()
        return builder

    def tree_of(self, built: Built) -> str:
        """The id of the tree that holds a build's files."""
        return git.write_tree(built.files, self.root, self._scratch_env)

    def earlier_tree_of(self, commit: str, folder: Path) -> str | None:
        """Returns the id of the tree that the first version of plugfam would have tagged, or None if that fails."""
        return earlier.tree_id(self.root, commit, folder, self.scratch, self._scratch_env)

    def contents(self, tree: str) -> dict[str, git.File]:
        return self.blobs(git.list_tree(tree, self.root, self._scratch_env))

    def blobs(self, entries: Sequence[git.TreeEntry]) -> dict[str, git.File]:
        return git.read_files(entries, self.root, self._scratch_env)

    def files(self, tree: str) -> list[str]:
        return self._read_paths("ls-tree", "-r", "--name-only", tree)

    @cached_property
    def branch(self) -> str | None:
        return self.try_read("branch", "--show-current") or None

    @cached_property
    def remote(self) -> str | None:
        """The branch's own remote, else origin, else the first."""
        names = self.read("remote").split()
        upstream = self.try_read("config", f"branch.{self.branch}.remote")
        for name in (upstream, "origin", *names):
            if name in names:
                return name
        return None

    @cached_property
    def remote_repository(self) -> Repository | None:
        """The remote's host and `owner/name`, or None where it is a folder on this machine."""
        address = self.try_read("config", f"remote.{self.remote}.url") or ""
        if ":" not in address:  # neither `https://…` nor `git@host:…`
            return None
        repository = parse_repository(address)
        return repository if repository and repository.host else None

    @cached_property
    def local_refs(self) -> dict[str, str]:
        """The id that each ref here had when first asked for, by a name such as `refs/tags/v1.0.0`."""
        return _parse_refs(self.try_read("show-ref", "--dereference") or "")

    @cached_property
    def remote_refs(self) -> dict[str, str]:
        """Like `local_refs`, for the remote. That is asked itself, since a shallow or stale clone lacks its tags."""
        return {} if self.is_offline else self.list_remote()

    def list_remote(self) -> dict[str, str]:
        """The remote's branches and tags as they are now."""
        if not self.remote:
            return {}
        try:
            return _parse_refs(self.read("ls-remote", "--symref", self.remote, "HEAD", f"{BRANCHES}*", f"{TAGS}*"))
        except git.GitError as error:
            raise ReleaseError(f"{self.remote} cannot be asked for its tags.", str(error)) from None

    @cached_property
    def tags(self) -> set[str]:
        """The names of the tags here and on the remote."""
        refs = (*self.local_refs, *self.remote_refs)
        return {ref.removeprefix(TAGS) for ref in refs if ref.startswith(TAGS) and not ref.endswith(_PEELED)}

    def tags_starting_with(self, prefix: str) -> list[str]:
        """Returns them in order, without looking at each of thousands."""
        start = bisect_left(self._sorted_tags, prefix)
        end = bisect_right(self._sorted_tags, prefix, key=lambda tag: tag[: len(prefix)])
        return self._sorted_tags[start:end]

    @cached_property
    def _sorted_tags(self) -> list[str]:
        return sorted(self.tags)

    def release_branch(self, package: Package) -> str:
        """The configured branch, else the remote's default one, else whichever of main and master exists."""
        configured = package.setting("release", "branch").text
        if configured:
            return configured
        if _DEFAULT_BRANCH in self.remote_refs:
            return self.remote_refs[_DEFAULT_BRANCH].removeprefix(BRANCHES)
        for name in ("main", "master"):
            if BRANCHES + name in self.remote_refs or BRANCHES + name in self.local_refs:
                return name
        return "main"

    def fetch(self, ref: str) -> str:
        """Returns the id that the remote has at `ref`, and fetches its objects if need be. No local ref changes."""
        target = self.remote_refs[ref]
        if self.try_read("cat-file", "-e", target) is None:
            self.read(*FETCH, str(self.remote), ref)
        return target

    def unpushed(self, tip: str, *branches: str) -> list[Commit]:
        """The commits up to `tip` that none of these branches has on the remote, oldest first."""
        refs = [BRANCHES + branch for branch in branches]
        excluded = [f"^{self.fetch(ref)}" for ref in refs if ref in self.remote_refs]
        log = self.read("log", "-z", "--reverse", "--no-show-signature", "--format=%h %s", tip, *excluded, "--")
        commits = []
        for row in log.split("\0"):
            if row:
                short_id, _, subject = row.partition(" ")
                commits.append(Commit(short_id, subject))
        return commits

    def commit_built_package(self, name: str, built: Built, parent: str) -> str:
        """Makes a child of `parent` whose tree is `built`, for the tag of that name."""
        sign_option = ["-S"] if self._signs_commits else []  # Unlike `commit`, `commit-tree` does not ask the config.
        tree = git.write_tree(built.files, self.root)
        return self.write("commit-tree", *sign_option, "-p", parent, "-m", name + _SIDE_COMMIT_ENDING, tree)

    @cached_property
    def _signs_commits(self) -> bool:
        return self.try_read("config", "--type=bool", "commit.gpgSign") == "true"

    def is_built_package_commit(self, commit_id: str) -> bool:
        """Whether the commit is one that plugfam made for a tag, with just a built package and not the repository."""
        if commit_id not in self._subjects:
            self._subjects[commit_id] = self.read("log", "-1", "--no-show-signature", "--format=%s", commit_id, "--")
        return self._subjects[commit_id].endswith(_SIDE_COMMIT_ENDING)

    def tag(self, name: str, commit: str, notes: str) -> None:
        """Makes an annotated tag with the notes as its message. Git refuses to replace one."""
        # A message makes the tag annotated; --annotate would override tag.forceSignAnnotated.
        self.write("tag", "--cleanup=verbatim", "--file=-", "--", name, commit, stdin=f"{name}\n\n{notes}")

    def push(self, refs: Mapping[str, str]) -> None:
        """Sets each of the remote's refs to an object: all or none, and never by force."""
        refspecs = [f"{target}:{ref}" for ref, target in refs.items()]
        self.write("push", "--atomic", "--no-follow-tags", str(self.remote), *refspecs)


@contextmanager
def open_checkout(folder: Path, *, offline: bool = False) -> Iterator[Checkout]:
    """The repository around a folder, with scratch space that lasts as long as the block.

    An `offline` one never asks the remote, and takes it to have no refs.
    """
    with TemporaryDirectory(prefix="plugfam-", ignore_cleanup_errors=True) as scratch:
        yield Checkout(folder, Path(scratch).resolve(), is_offline=offline)


def by_repository(packages: Iterable[Package]) -> dict[Path, list[Package]]:
    """Groups the packages by the top folder of their repository."""
    groups: dict[Path, list[Package]] = {}
    for package in packages:
        groups.setdefault(package.files.repository, []).append(package)
    return groups


def commit_behind(refs: Mapping[str, str], tag: str) -> str | None:
    """Returns the id of a tag's commit. Tags compare by this, since CI often has a lightweight copy of one."""
    return refs.get(TAGS + tag + _PEELED) or refs.get(TAGS + tag)


def _require_plain_files(changes: Sequence[fix.Change], index_lines: Sequence[str]) -> None:
    """Refuses an edit to a file that the commit lacks, or has as a link."""
    modes = {}
    for line in index_lines:
        details, _, path = line.partition("\t")  # "100644 4d7a… 0\tsrc/a.ts"
        modes[path] = details.partition(" ")[0]
    for change in changes:
        mode = modes.get(change.path, "")
        if change.before and change.after and mode not in _FILE_MODES:
            why = "is a link" if mode else "is not committed"
            hint = "Commit the file itself, or remove it."
            raise ReleaseError(f"{change.path} states the version, but {why}.", hint)


def _parse_refs(listing: str) -> dict[str, str]:
    """Each ref's target, from lines such as `3f2a… refs/tags/v1` and `ref: refs/heads/main HEAD`."""
    refs = {}
    for line in listing.splitlines():
        target, name = line.removeprefix("ref:").split()
        if line.startswith("ref:"):
            name = f"symref:{name}"
        refs[name] = target
    return refs
