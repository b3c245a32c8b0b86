"""`plugfam release`: every gate is passed in scratch space, and only then is anything written."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from plugfam import engine, fix, git, registry
from plugfam.claims import versions
from plugfam.discovery import Family, discover
from plugfam.model import Refusal, Report, listed, plural
from plugfam.package import Package
from plugfam.release import Refused, Tell, bump, gates, notes, stage
from plugfam.release.checkout import BRANCHES, TAGS, Checkout, peeled
from plugfam.release.tagged import Tagged, some


class Options(NamedTuple):
    push: bool = False
    live: bool = True
    bump_only: bool = False
    stage: Path | None = None


class Step(NamedTuple):
    plan: str
    done: str
    deed: Callable[[], None]


def one_package(name: str) -> Package:
    """From anywhere within the family."""
    found = discover([])
    packages = Family(found.root, found.packages[0].family).only([name]).packages
    if len(packages) > 1:
        raise Refusal(f"`{name}` matches {listed(it.path for it in packages)}. Name one of those.")
    return packages[0]


class Release:
    """Making one plans it, and changes nothing. `apply` then does whatever the refs show to be missing."""

    def __init__(self, name: str, wanted: str, options: Options, scratch: Path, tell: Tell) -> None:
        self._options, self._tell = options, tell
        found = one_package(name)
        self.checkout = checkout = Checkout(found.folder, scratch)
        self._root, self._folder = found.files.root, found.folder
        self._head = gates.branch(checkout, found, any_branch=options.bump_only, needs_remote=options.push)

        # Plan from what is committed, so that the files which a killed run left behind can be told from other edits.
        dirty = checkout.uncommitted()
        self._clean = {self._in_family(path): data for path in dirty[:200] if (data := checkout.committed(path))}
        self.package = self._open({})
        self.current = versions.version(self.package).text
        self.changes: list[fix.Change] = []
        self.files: list[str] = []
        self.notes = ""
        try:
            self.version = gates.version(checkout, self.package, wanted)
            self.tag = versions.tag(self.package, self.version)
            if self.tag not in checkout.tags or self.version != self.current:
                gates.forward(checkout, self.package, self.version)
                today = datetime.now(UTC).date().isoformat()
                found_changes = bump.changes(self._open, self.version, today)
                self.changes = [it._replace(path=self._in_repository(it.path)) for it in found_changes]
        except Refused:
            gates.clean(checkout, dirty, [])
            raise
        gates.clean(checkout, dirty, self.changes)
        tell(f"{self.package.name} {f'{self.current} → ' if self.current != self.version else ''}{self.version}")

        self.tagged = Tagged.find(checkout, self.tag, self._folder.relative_to(checkout.root))
        if self.tagged:
            gates.resumable(self.tagged, self._head, self.package)
            self.tagged.rebuild()
            self.files, self.notes = checkout.files(self.tagged.commit), self.tagged.notes
            tell(f"✓ {self.tag} exists, and is what its parent builds")
        else:
            self._prove()

    @property
    def message(self) -> str:
        form = self.package.setting("release", "message").text
        return form.format(tag=self.tag, name=self.package.name, version=self.version)

    @property
    def is_pushed(self) -> bool:
        return TAGS + self.tag in self.checkout.remote_refs

    def steps(self) -> Iterator[Step]:
        """What is still to do."""
        options, checkout = self._options, self.checkout
        if self.changes:
            what = f'{plural(len(self.changes), "file")} to {checkout.branch} as "{self.message}"'
            yield Step(f"commit {what}", f"Committed {what}", self._commit)
        if not self.tagged and not options.bump_only:
            yield Step(f"tag {self.tag}", f"Tagged {self.tag}", self._tag)
        if options.stage:
            yield Step(f"stage it in {options.stage}", f"Staged it in {options.stage}", self._stage)
        if options.push and not self.is_pushed:
            what = f"{checkout.branch}{'' if options.bump_only else f' and {self.tag}'} to {checkout.remote}"
            yield Step(f"push {what}", f"Pushed {what}", self._push)

    def apply(self) -> None:
        for _, done, deed in self.steps():
            deed()
            self._tell(f"✓ {done}")

    def _prove(self) -> None:
        checkout = self.checkout
        gates.identity(checkout)
        self._planned = checkout.tree_with(self._head, self.changes)
        package = self._open({self._in_family(path): after for path, _, after in self.changes})
        touched = [(checkout.root / change.path).parent for change in self.changes]
        also = [it for it in package.family if it.folder in touched and it is not package]
        report = engine.check(Family(self._root, [package, *also]), registry.select())
        self._hold(report, "The contracts fail on the bumped tree.", "Mend that, commit, and run this again.")
        self._tell(f"✓ The contracts hold{_warnings(report)}")

        builder = checkout.builder(self._planned)
        self._shipped = builder.tree(self._folder)
        self.files = checkout.files(checkout.tree_of(self._shipped))
        self.notes = notes.write(package, self.version, set(self.files).__contains__)
        if is_built := bool(package.data_if_any("package.json")["scripts"]["build"]):
            builder.reset()
            gates.reproducible(checkout, self._shipped, builder.tree(self._folder))
        self._tell(f"✓ {plural(len(self.files), 'file')} to ship{', the same in two builds' if is_built else ''}")

        if self._options.live:
            from plugfam.live.run import prove

            report = prove(Family(self._root, [package]), trees=lambda _: self._shipped)
            self._hold(report, "The plugin fails in a tested host.", "Mend that, commit, and run this again.")
            for note in report.notes:
                self._tell(f"✓ {note.removesuffix('.')}{_warnings(report)}")

    def _commit(self) -> None:
        self._hold_still()
        try:
            self.checkout.commit(self.changes, self.message)
        except git.GitError as error:
            raise Refused("Git did not take the commit, so the files are as they were.", str(error)) from None
        self._head = self.checkout.read("rev-parse", "HEAD")
        if paths := self.checkout.changed_paths(self._planned, self._head):
            self._tell(f"A hook changed {some(paths)} in the commit, so that is checked anew")
            self.changes, self._clean = [], {}
            self._prove()

    def _tag(self) -> None:
        self._hold_still()
        try:
            self.checkout.tag(self.tag, self._shipped, self._head, self.notes)
        except git.GitError as error:
            raise Refused(f"Git did not make {self.tag}.", str(error), "Mend that, and run this again.") from None

    def _stage(self) -> None:
        target = self.checkout.read("rev-parse", self.tagged.target if self.tagged else TAGS + self.tag)
        tagged = self.tagged or Tagged(self.checkout, self.tag, target, self._folder.relative_to(self.checkout.root))
        stage.write(tagged, self._options.stage or Path())

    def _push(self) -> None:
        checkout, branch = self.checkout, BRANCHES + str(self.checkout.branch)
        refs = {branch: self._head} if self._options.bump_only or checkout.remote_refs.get(branch) != self._head else {}
        try:
            checkout.push(refs if self._options.bump_only else {**refs, TAGS + self.tag: TAGS + self.tag})
        except git.GitError as error:
            now, hint = checkout.list_remote(), "Run this again to finish. For a protected branch, use --bump-only."
            if now.get(branch) != checkout.remote_refs.get(branch) and not peeled(now, self.tag):
                hint = f"{checkout.branch} has moved there. Run `git pull --rebase`, then this again."
                if not self.tagged and not self._options.bump_only:  # Its parent may never reach the branch.
                    checkout.write("tag", "--delete", self.tag)
                    hint = f"{self.tag} is taken back. {hint}"
            raise Refused(f"{checkout.remote} did not take the push.", str(error), hint) from None

    def _hold_still(self) -> None:
        if self.checkout.read("rev-parse", "HEAD") != self._head:
            raise Refused("HEAD has moved since the release was checked.", "Run this again.")

    def _hold(self, report: Report, *why: str) -> None:
        if report.exit_status:
            raise Refused(*why, report=report)

    def _open(self, overlay: Mapping[str, bytes]) -> Package:
        family = discover([], {**self._clean, **overlay})
        return next(it for it in family.packages[0].family if it.folder == self._folder)

    def _in_family(self, path: str) -> str:
        return (self.checkout.root / path).relative_to(self._root).as_posix()

    def _in_repository(self, path: str) -> str:
        return (self._root / path).relative_to(self.checkout.root).as_posix()


def _warnings(report: Report) -> str:
    return f" ({plural(len(report.findings), 'warning')})" if report.findings else ""
