"""Where a package's next notes come from, and the bump that they ask for."""

import pytest

from plugfam.model import Unreadable
from plugfam.release import ReleaseError
from plugfam.release.checkout import open_checkout
from plugfam.release.pending import pending
from plugfam.workspace.discovery import discover

LOG = "packages/a/CHANGELOG.md"


def pending_of(repo, since=None):
    with open_checkout(repo.path) as checkout:
        return pending(checkout, discover([repo.path / "packages/a"]).packages[0], since)


def commit(repo, message, path="packages/a/index.js"):
    repo.write({path: repo.read(path) + "// more\n"})
    repo.git("commit", "-am", message)


@pytest.mark.parametrize(
    ("entries", "bump"),
    [
        ("### Fixed\n\n- Stop breaking long lines.\n- A non-breaking change.", "patch"),
        ("### Added\n\n- Tea.", "minor"),
        ("### Added\n\n### Changed\r\n\r\n- **Breaking:** no tea.", "major"),
        ("### Breaking changes\n\n- No tea.", "major"),
        ("### Breaking changes\n\n<!-- Say what. -->", None),
        ("---", None),
    ],
)
def test_unreleased_entries_ask_for_a_bump(repo, entries, bump):
    repo.write({LOG: f"# Changelog\n\n## Unreleased\n\n{entries}\n"})
    assert pending_of(repo).bump == bump


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_changesets_that_name_the_package_are_its_notes(repo, saved):
    files = {
        "one.md": saved('---\n"@me/a": minor\n"@me/b": major\n---\n\nTea.\n\nHot.\n'),
        "two.md": "---\n'@me/b': major\n---\nNot about @me/a.\n",
        "README.md": "About @me/a.",
    }
    repo.write({LOG: "# a\n", **{f".changeset/{name}": text for name, text in files.items()}})
    found = pending_of(repo)
    assert (found.source, found.bump, [note.text for note in found.notes]) == ("changesets", "minor", ["Tea.\n\nHot."])


def test_a_broken_changeset_is_named(repo):
    repo.write({".changeset/one.md": '---\n"@me/a": huge\n---\nTea.\n'})
    with pytest.raises(Unreadable, match="no size"):
        pending_of(repo)


def test_commits_are_the_notes_where_none_are_written(repo):
    repo.commit({LOG: "# a\n"})
    since = repo.git("rev-parse", "HEAD")
    commit(repo, "chore: tidy")
    assert [note.text for note in pending_of(repo, since).notes] == ["tidy"]

    commit(repo, "feat(pot): brew <b>tea</b> in `<pot>`")
    commit(repo, "fix!: another package", "packages/b/index.js")
    commit(repo, "chore(release): b-v1.1.0")
    commit(repo, "parser: Read tabs")
    found = pending_of(repo, since)
    assert [note.text for note in found.notes] == [r"**pot:** brew \<b>tea\</b> in `<pot>`", "parser: Read tabs"]
    assert (found.source, found.bump) == ("commits", "minor")

    commit(repo, "refactor: drop it\n\nBREAKING CHANGE: gone")
    assert pending_of(repo, since).bump == "major"
    repo.edit("packages/a/package.json", "1.0.0", "0.3.0")
    assert pending_of(repo, since).bump == "minor"


def test_a_shallow_clone_gives_no_notes_from_commits(repo):
    repo.commit({LOG: "# a\n"})
    repo.git("push")
    with pytest.raises(ReleaseError, match="too shallow"):
        pending_of(repo.clone("shallow", "--depth=1"))
