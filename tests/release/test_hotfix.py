"""Releases of an older line, and which release becomes the repository's Latest."""

from pathlib import Path

import pytest

from plugfam.release import ReleaseError, hotfix, publish
from plugfam.release.checkout import open_checkout
from plugfam.release.tagged import Tagged
from plugfam.surface.version import Repository

from .conftest import Repo, package


def add_note(repo):
    repo.edit("CHANGELOG.md", "## [Unreleased]\n", "## [Unreleased]\n\n- More.\n")


@pytest.fixture
def old_line(single):
    """main has released 1.0.1 and 2.0.0. The branch release/1.x, from 1.0.1, is checked out and has a note."""
    repo = single()
    repo.release("@me/one", "--push")
    repo.git("push", "origin", "main:refs/heads/release/1.x")
    add_note(repo)
    repo.release("@me/one", "major", "--push")
    repo.git("switch", "release/1.x")
    add_note(repo)
    repo.git("push")
    return repo


@pytest.mark.parametrize(
    ("branch", "line"),
    [
        ("1.x", (1,)),
        ("release/1.2.x", (1, 2)),
        ("kettle-v1.x", (1,)),
        ("v3", (3,)),
        ("release-1.2", (1, 2)),
        ("hotfix/1.2.4", (1, 2)),
        ("main", ()),
        ("fix-12", ()),
        ("renovate/zod-1.2", ()),
        ("renovate/zod-1.x", ()),
        ("release/next", ()),
    ],
)
def test_the_line_in_a_branch_name(branch, line):
    assert hotfix.line_in_name(branch) == line


def test_a_hotfix_stays_in_its_line_and_is_not_latest(old_line, github):
    main = old_line.there("rev-parse", "main")
    assert "is a branch of 1.x, and 3.0.0 is outside" in old_line.refused("release", "@me/one", "3.0.0")
    assert "Pushed release/1.x and v1.0.2" in old_line.release("--all", "--push")
    assert old_line.there("rev-parse", "main") == main
    old_line.git("switch", "main")
    old_line.run("publish", "v2.0.0", "v1.0.2")
    assert [release["make_latest"] for release in github.releases] == ["false", "true"]
    assert "Nothing to release" in old_line.run("status")


def test_a_hotfix_goes_through_a_pull_request(old_line):
    old_line.git("switch", "-c", "bump")
    assert "cut from release/1.x, and this is bump" in old_line.refused("release", "@me/one")
    said = old_line.release("@me/one", "--bump-only", "--push")
    assert "1.0.2 (was 1.0.1)" in said
    assert "other commit" not in said
    old_line.git("switch", "release/1.x")
    old_line.git("merge", "bump")
    assert "Tagged v1.0.2" in old_line.release("@me/one", "1.0.2", "--push")


def test_a_branch_that_is_only_behind_main_is_no_hotfix(old_line):
    old_line.git("switch", "-c", "stale", "release/1.x~1")
    add_note(old_line)
    old_line.git("commit", "--amend", "-m", "Another change")
    assert "behind origin/main" in old_line.refused("release", "@me/one", "--bump-only")


def test_a_staged_hotfix_goes_only_to_its_own_branch(old_line, github, tmp_path):
    old_line.release("@me/one", "--stage", tmp_path / "stage")
    publisher = old_line.clone("publisher")
    assert "the tip of main" in publisher.refused("publish", "--from", tmp_path / "stage")
    publisher.git("switch", "release/1.x")
    assert "Pushed release/1.x and v1.0.2" in publisher.run("publish", "--from", tmp_path / "stage")


def test_only_the_branch_of_an_older_line_may_release(old_line):
    old_line.git("switch", "-c", "some-fix")
    assert "Releases are cut from release/1.x" in old_line.refused("release", "@me/one", "patch")
    old_line.git("switch", "-c", "release/2.x", "main")
    add_note(old_line)
    assert "Releases are cut from main" in old_line.refused("release", "@me/one", "patch")


def ask(question, repo, tag):
    with open_checkout(repo.path) as checkout:
        return question(Tagged(checkout, tag, checkout.read("rev-parse", tag), Path()))


def test_latest_yields_only_to_a_later_final_version_on_the_remote(single):
    repo = single()
    repo.release("@me/one", "1.1.0-rc.1", "--push")
    assert not ask(publish._is_latest, repo, "v1.1.0-rc.1")
    repo.release("@me/one", "1.1.0", "--push")
    repo.git("tag", "v3.0.0")
    repo.git("push", "origin", "main:refs/tags/v2.0.0-rc.1", "main:refs/tags/v1.0.9", "main:refs/tags/other-v9.0.0")
    assert ask(publish._is_latest, repo, "v1.1.0")
    repo.git("push", "origin", "v3.0.0")
    assert not ask(publish._is_latest, repo, "v1.1.0")


@pytest.mark.parametrize(
    ("sibling_files", "other_tag", "is_latest"),
    [({}, "nightly", True), ({}, "kit-v1.0.0", False), ({"packages/kit/CHANGELOG.md": "# Kit\n"}, "nightly", False)],
)
def test_a_member_is_latest_only_if_nothing_else_is_released(tmp_path, sibling_files, other_tag, is_latest):
    files = {f"packages/a/{path}": text for path, text in package("a", "a-v").items()}
    files["packages/kit/package.json"] = '{"name": "kit", "version": "1.0.0"}'
    repo = Repo.create(tmp_path, files | sibling_files)
    repo.release("a", "--push")
    repo.git("tag", other_tag)
    assert ask(publish._is_latest, repo, "a-v1.0.1") is is_latest


def test_the_repository_is_the_remote_then_the_environment_then_the_manifest(single, monkeypatch):
    repo = single()
    repo.release("@me/one")
    assert ask(publish._repository_of, repo, "v1.0.1") == Repository("", "me/family")
    monkeypatch.setenv("GITHUB_REPOSITORY", "ci/family")
    assert ask(publish._repository_of, repo, "v1.0.1") == Repository("", "ci/family")
    repo.git("remote", "set-url", "origin", "git@git.example:fork/family.git")
    repo.git("config", f"url.{repo.remote.as_uri()}.insteadOf", "git@git.example:fork/family.git")
    assert ask(publish._repository_of, repo, "v1.0.1") == Repository("git.example", "fork/family")


def test_a_repository_that_nothing_names_is_refused(tmp_path):
    files = package("one", "v", repository="") | {"README.md": "# one\n"}
    repo = Repo.create(tmp_path, files)
    repo.release("@me/one")
    with pytest.raises(ReleaseError, match="names no GitHub repository"):
        ask(publish._repository_of, repo, "v1.0.1")
