"""Turns the commits that touch a package into lines for its release notes."""

import re

from plugfam import versions
from plugfam.model import Record
from plugfam.release import UNSHALLOW, ReleaseError
from plugfam.release.checkout import Checkout
from plugfam.workspace.family import packages_inside
from plugfam.workspace.package import Package

# `fix(parser)!: Read tabs`
_CONVENTIONAL = re.compile(r"(?P<type>[A-Za-z]+)(?:\((?P<scope>[^()]*)\))?(?P<breaking>!)?: +(?P<text>.+)")
_BREAKING_FOOTER = re.compile(r"(?m)^BREAKING[ -]CHANGE: ")  # `BREAKING CHANGE: It needs Node 22.`
_KIND_BY_TYPE = {"feat": "feature", "feature": "feature", "fix": "fix", "perf": "other", "revert": "other"}
_UPKEEP_TYPES = ("build", "chore", "ci", "docs", "refactor", "style", "test", "tests")
# `chore(release): v1.2.3`, `chore(main): release 1.2.3`, `Release a-v1.2.3 and b-v2.0.0`, `v1.2.3`, `Version Packages`
_RELEASE_SUBJECT = re.compile(
    rf"(?i)(?:chore\(release\):|(?:chore\S*: )?release\b:?) .*{versions.PATTERN}"
    rf"|(?:chore\S*: )?(?:bump (?:version )?to )?v?{versions.PATTERN}$"
    r"|(?:\S+: )?version packages\b"
)
_REVERTED_ID = re.compile(r"This reverts commit ([0-9a-f]{7,})")  # `This reverts commit 3f2a9c1.`
# `Revert "feat: tea"`, `revert: feat: tea`
_REVERT_SUBJECT = re.compile(r'(?i)revert:? +"?(?P<subject>.+?)"?')
_PULL_REQUEST_NUMBER = re.compile(r" \(#\d+\)$")  # the end of `feat: tea (#12)`
# A code span, which stays as it is; or a character that would start HTML, a link, emphasis or a heading.
_MARKUP = re.compile(r"(?P<code>`[^`]+`)|[\\<\[*`]|(?<!\w)_|^[#>+-]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # such as ESC


class Change(Record):
    text: str  # Markdown
    kind: str  # `breaking`, `feature`, `fix`, `other` or `upkeep`


class _Commit(Record):
    id: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.splitlines()[0]


def changes(checkout: Checkout, package: Package, since: str | None, until: str) -> list[Change]:
    """Returns a line for each of the package's commits, oldest first, less merges, releases and reverted work.

    Upkeep such as `chore:` is listed only where there is nothing else.
    """
    found = []
    for commit in _without_reverted(_commits(checkout, package, since, until)):
        if not _is_release(package, commit.message):
            found.append(_change(commit.message))
    found = list(dict.fromkeys(found))
    for_users = [change for change in found if change.kind != "upkeep"]
    return for_users or [change.copy_with(kind="other") for change in found]


def _commits(checkout: Checkout, package: Package, since: str | None, until: str) -> list[_Commit]:
    """Returns the commits that touch the package's folder, less those of a package inside it."""
    folder = checkout.path_in_repo(package).as_posix()
    inner_folders = [
        other.folder.relative_to(package.files.repository).as_posix() for other in packages_inside(package)
    ]
    log = checkout.log("%H %p%n%B", folder, since, until, without=inner_folders).decode(errors="replace")

    commits = []
    for row in log.split("\0")[:-1]:
        ids, _, message = row.partition("\n")
        commit_id, *parents = ids.split()
        # In a shallow clone, a commit without parents is where the history was cut off, so some may be missing.
        if not parents and checkout.is_shallow():
            raise ReleaseError(f"This clone is too shallow to list the commits of {package.name}.", UNSHALLOW)
        if message.strip():
            commits.append(_Commit(commit_id, message.strip()))
    return commits


def _without_reverted(commits: list[_Commit]) -> list[_Commit]:
    """Leaves out each revert together with what it undoes. A revert of released work stays, since users notice it."""
    waiting = list(commits)
    kept = []
    while waiting:
        newest = waiting.pop()  # From the newest back, so that a revert of a revert leaves the first commit.
        undone = _undone_by(newest, waiting)
        for commit in undone:
            waiting.remove(commit)
        # The message names more commits than are in this list, so the others were in an earlier release.
        reverts_released_work = len(undone) < len(_REVERTED_ID.findall(newest.message))
        if not undone or reverts_released_work:
            kept.append(newest)
    return kept[::-1]


def _undone_by(revert: _Commit, earlier: list[_Commit]) -> list[_Commit]:
    """Returns the earlier commits that `revert` undoes: by the ids in its message, else by the subject it quotes."""
    ids = tuple(_REVERTED_ID.findall(revert.message))
    if ids:
        return [commit for commit in earlier if commit.id.startswith(ids)]
    quote = _REVERT_SUBJECT.fullmatch(_without_number(revert.subject))
    if not quote:
        return []
    subject = _without_number(quote["subject"])
    namesakes = [commit for commit in earlier if _without_number(commit.subject) == subject]
    return namesakes[-1:]  # One revert undoes one commit, so take only the newest with that subject.


def _without_number(subject: str) -> str:
    return _PULL_REQUEST_NUMBER.sub("", subject)


def _is_release(package: Package, message: str) -> bool:
    """Whether the commit is a release, by the usual subjects or by the `release.message` setting."""
    subject = message.splitlines()[0]
    # Turns a setting such as `Ship {name} {version}` into a pattern that matches any name and any version.
    form = package.setting("release", "message").text.partition("\n")[0]
    own_subject = re.escape(form).replace(r"\{name\}", r"\S+")
    for field in (r"\{tag\}", r"\{version\}"):
        own_subject = own_subject.replace(field, rf"\S*{versions.PATTERN}")
    return bool(_RELEASE_SUBJECT.match(subject) or re.fullmatch(own_subject, subject))


def _change(message: str) -> Change:
    """Returns the note for a commit message: `fix(cli): No leak` gives `**cli:** No leak`, of the kind `fix`."""
    subject = message.splitlines()[0]
    is_breaking = _BREAKING_FOOTER.search(message) is not None
    kind = "other"
    text = as_text(subject)
    parts = _CONVENTIONAL.fullmatch(subject)
    if parts:
        is_breaking = is_breaking or bool(parts["breaking"])
        commit_type = parts["type"].lower()
        if commit_type in _KIND_BY_TYPE or commit_type in _UPKEEP_TYPES:  # `parser: Read tabs` has no type.
            kind = _KIND_BY_TYPE.get(commit_type, "upkeep")
            scope = f"**{as_text(parts['scope'])}:** " if parts["scope"] else ""
            text = scope + as_text(parts["text"])
    return Change(text, "breaking" if is_breaking else kind)


def as_text(subject: str) -> str:
    """Escapes a subject for Markdown, so that a `<details>` in one cannot hide the rest of the notes."""
    return _MARKUP.sub(_escaped, _CONTROL.sub(" ", subject).strip())


def _escaped(markup: re.Match[str]) -> str:
    return markup["code"] or f"\\{markup.group()}"
