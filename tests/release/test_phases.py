"""The three phases with more than one package, and what each phase may touch."""

from dataclasses import FrozenInstanceError

import pytest

from plugfam.check import registry
from plugfam.release import ReleaseError
from plugfam.release.checkout import open_checkout
from plugfam.release.lookup import find_package
from plugfam.release.plan import Options, Request, plan


def test_a_kept_answer_about_the_history_is_dropped_by_a_write(repo):
    question = ("log", "--format=%s", "HEAD")
    with open_checkout(repo.path) as checkout:
        assert checkout.read_history(*question) == checkout.read_bytes(*question)
        checkout.write("commit", "--allow-empty", "--message=Newer")
        assert checkout.read_history(*question).startswith(b"Newer\n")


def test_one_commit_a_tag_each_and_one_push(repo, release):
    start = repo.git("rev-parse", "HEAD")
    repo.hook("pre-receive", "echo pushed >> pushes", remote=True)
    lines = release(Options(push=True), a="major", b="patch", zero="minor")

    assert lines[-1] == "✓ Pushed main, a-v2.0.0, b-v1.0.1 and zero-v1.1.0 to origin"
    assert (repo.remote / "pushes").read_text() == "pushed\n"
    assert repo.there("log", "--format=%s", f"{start}..main") == "Release a-v2.0.0, b-v1.0.1 and zero-v1.1.0"
    parents = repo.there("rev-parse", "a-v2.0.0^", "b-v1.0.1^", "zero-v1.1.0^").split()
    assert set(parents) == {repo.there("rev-parse", "main")}
    # Both bumps change these two files.
    assert repo.read("README.md") == "Add `github:me/family#a-v2.0.0` or `github:me/family#b-v1.0.1`.\n"
    assert '"version": "1.0.1"' in repo.read("packages/b/package.json")
    assert '"@me/a": "^2.0.0"' in repo.read("packages/b/package.json")


@pytest.mark.parametrize("first_run", [Options(), Options(bump_only=True)])
def test_a_rerun_finishes_them_all_and_bumps_none_twice(repo, release, first_run):
    release(first_run, a="minor", b="minor")
    bump = repo.git("rev-parse", "HEAD")
    lines = release(Options(push=True), a="minor", b="minor")
    assert lines[-1] == "✓ Pushed main, a-v1.1.0 and b-v1.1.0 to origin"
    assert repo.there("rev-parse", "main") == bump


def test_one_that_is_released_already_is_left_out(repo, release):
    release(Options(push=True), a="minor")
    lines = release(Options(push=True), a="minor", zero="patch")
    assert lines[-1] == "✓ Pushed main and zero-v1.0.1 to origin"
    assert "a-v1.1.0" not in repo.git("log", "-1", "--format=%B")


def test_a_gate_that_fails_for_the_last_package_stops_them_all(repo, release):
    repo.edit("packages/b/package.json", '"index.js"', '"missing.js"')
    before = repo.snapshot()
    with pytest.raises(ReleaseError, match="The contracts fail"):
        release(Options(push=True), a="minor", b="minor")
    assert repo.snapshot() == before


def test_a_tag_that_the_remote_declines_keeps_the_others_from_it(repo, release):
    repo.hook("update", 'test "$1" != refs/tags/b-v1.1.0', remote=True)
    before = repo.there("show-ref")
    with pytest.raises(ReleaseError, match="did not take the push"):
        release(Options(push=True), a="minor", b="minor")
    assert repo.there("show-ref") == before


def test_all_new_tags_are_taken_back_when_the_branch_has_moved(repo, release):
    other = repo.clone("other")
    other.commit({"other.txt": ""})
    repo.hook("post-commit", f"env -u GIT_INDEX_FILE git -C '{other.path}' push --quiet")
    with pytest.raises(ReleaseError, match=r"a-v1\.1\.0 is taken back\. b-v1\.1\.0 is taken back"):
        release(Options(push=True), a="minor", b="minor")
    assert repo.git("tag") == ""


def test_what_cannot_go_together(release):
    with pytest.raises(ReleaseError, match="@me/a is named twice"):
        release(Options(), **{"a": "minor", "@me/a": "patch"})


def test_a_plan_is_frozen_and_runs_no_build(repo, monkeypatch, tmp_path):
    repo.edit("packages/a/package.json", '"main"', f'"scripts": {{"build": "touch {tmp_path.as_posix()}/ran"}}, "main"')
    monkeypatch.chdir(repo.path)
    before = repo.snapshot()
    with open_checkout(repo.path) as checkout:
        planned = plan(checkout, [Request(find_package("a"), "minor")], Options(push=True))

    assert [(release.tag, release.existing_tag) for release in planned.releases] == [("a-v1.1.0", None)]
    assert "packages/a/package.json" in [change.path for change in planned.changes]
    assert repo.snapshot() == before
    assert not (tmp_path / "ran").exists()
    with pytest.raises(FrozenInstanceError):
        planned.head = "another"


def test_any_contract_can_follow_a_bump(bumped, monkeypatch):
    def follow_bump(before, after):  # the example in docs/writing-a-rule.md
        stamp = after.data_if_any("stamp.json")["version"]
        if stamp.value == before.manifest["version"].value:
            yield stamp.set(after.manifest["version"].value)

    monkeypatch.setattr(registry.load("icons"), "follow_bump", follow_bump)
    changed = bumped({"packages/a/stamp.json": '{"version": "1.0.0"}', "packages/b/stamp.json": '{"version": "1.0.0"}'})
    assert changed["packages/a/stamp.json"] == '{"version": "1.1.0"}'
    assert "packages/b/stamp.json" not in changed
