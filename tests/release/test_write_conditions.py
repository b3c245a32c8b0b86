"""What is tagged and pushed in the less usual states of a repository, and what is not."""

import pytest

from plugfam.live import run as live
from plugfam.release import ReleaseError
from plugfam.release.checkout import open_checkout
from plugfam.release.lock import release_lock
from plugfam.release.lookup import find_package
from plugfam.release.plan import Options, Request, plan

from .conftest import Repo, package
from .test_history import OWN_FORM, bump_by_hand

TAG = "a-v1.1.0"
LOG = "packages/a/CHANGELOG.md"
ORDINARY_TAGS = {"plugfam.toml": '[release]\ntree = "repository"\n'}
CHANGESET = {".changeset/config.json": "{}", ".changeset/tea.md": '---\n"@me/a": patch\n---\n\nTea.\n'}
ONLY_RELEASED = "# Changelog\n\n## [Unreleased]\n\n## [1.0.0] - 2020-01-01\n\n- First.\n"


def commit_unfinished_work(repo):
    repo.git("commit", "--allow-empty", "-m", "WIP: parser")


def test_a_commit_during_the_checks_keeps_a_merged_bump_from_being_tagged(repo, meanwhile):
    repo.release("a", "minor", "--bump-only")
    meanwhile(lambda: repo.commit({"other.txt": ""}))
    assert "HEAD has moved" in repo.release("a", "1.1.0", status=1)
    assert repo.git("tag") == ""


def test_a_commit_during_the_checks_stays_out_of_the_push_of_an_existing_tag(repo, meanwhile):
    repo.release("a", "minor")
    meanwhile(lambda: repo.commit({"other.txt": ""}))
    repo.release("a", "1.1.0", "--push")
    assert repo.there("rev-parse", "main") == repo.git("rev-parse", "HEAD^")


def test_a_plain_package_is_checked_and_built_once(repo):
    said = repo.release("a", "minor")
    assert said.count("The contracts pass") == 1
    assert "Building again" not in said


def test_a_push_with_nothing_new_sends_no_other_branch(repo):
    repo.git("push", "origin", "main:refs/heads/private")
    repo.git("config", "push.default", "matching")  # A push that names no ref would then send `private`.
    before = repo.there("rev-parse", "private")
    repo.release("a", "minor", "--bump-only", "--push")
    repo.git("branch", "private")
    repo.release("a", "1.1.0", "--bump-only", "--push")
    assert repo.there("rev-parse", "private") == before


def test_only_a_push_needs_a_remote(repo):
    repo.git("remote", "remove", "origin")
    assert "has no remote" in repo.refused("release", "a", "minor", "--push")
    assert f"Tagged {TAG}" in repo.release("a", "minor")


@pytest.mark.parametrize("options", [[], ["--bump-only", "--push"]])
def test_unfinished_work_stops_only_the_push_of_a_tag(repo, options):
    commit_unfinished_work(repo)
    assert "unfinished, unpushed work" in repo.refused("release", "a", "minor", "--push")
    assert "Committed" in repo.release("a", "minor", *options)


def test_unfinished_work_does_not_matter_once_all_is_pushed(repo):
    repo.release("a", "minor", "--push")
    commit_unfinished_work(repo)
    assert "Nothing new" in repo.release("a", "1.1.0", "--push")
    assert repo.there("rev-parse", "main") == repo.git("rev-parse", "HEAD^")


def test_a_rerun_leaves_a_later_changeset_for_the_next_release(repo):
    repo.release("a", "minor")
    repo.commit({".changeset/config.json": "{}", ".changeset/tea.md": '---\n"@me/a": major\n---\n\nTea.\n'})
    head = repo.git("rev-parse", "HEAD")
    assert "is what its parent builds" in repo.release("a", "1.1.0", "--push")
    assert repo.there("rev-parse", "main") == head


def test_a_breaking_change_is_accepted_only_once(repo):
    repo.git("tag", "a-v1.0.0")
    repo.commit({"plugfam.toml": '[release]\ntree = "package"\n'})
    repo.edit(LOG, "- The [guide]", "- **Breaking:** The [guide]")
    repo.release("a", "1.1.0", "--accept-breaking")
    assert f"Pushed main and {TAG}" in repo.release("a", "1.1.0", "--push")


def test_an_ordinary_tag_that_was_pushed_alone_gets_its_branch(repo):
    repo.commit(ORDINARY_TAGS)
    repo.git("push")
    repo.release("a", "minor")
    repo.git("push", "origin", TAG)
    assert "passes a new build" in repo.release("a", "1.1.0", "--push")
    assert repo.there("rev-parse", "main") == repo.git("rev-parse", "HEAD")


def test_a_tag_on_a_remote_with_no_branch_gets_its_branch(repo):
    repo.release("a", "minor", "--push")
    repo.there("update-ref", "-d", "refs/heads/main")
    repo.release("a", "1.1.0", "--push")
    assert repo.there("rev-parse", "main") == repo.git("rev-parse", "HEAD")


def test_a_local_ordinary_tag_is_pushed_after_other_work(repo):
    repo.commit(ORDINARY_TAGS)
    repo.release("a", "minor")
    repo.commit({"other.txt": ""})
    assert f"Pushed main and {TAG}" in repo.release("a", "1.1.0", "--push")


def test_a_pushed_tag_is_refused_after_any_change_in_its_folder(repo):
    repo.release("a", "minor", "--push")
    repo.commit({"packages/a/.gitignore": "dist\n"})  # It does not ship.
    assert "has changed since, in packages/a/.gitignore" in repo.refused("release", "a", "1.1.0", "--push")


def test_a_side_commit_with_no_parent_is_no_release(repo):
    repo.release("a", "minor")
    orphan = repo.git("commit-tree", "-m", f"{TAG}, as it ships", f"{TAG}^{{tree}}")
    repo.git("tag", "--force", "-m", TAG, TAG, orphan)
    assert "does not have one parent" in repo.refused("release", "a", "1.1.0", "--push")


@pytest.mark.parametrize(("config", "folder"), [({}, ""), (ORDINARY_TAGS, "packages/a/")])
def test_a_link_in_the_tags_message_fits_its_tree(repo, config, folder):
    repo.commit(config)
    repo.release("a", "minor")
    assert f"/{TAG}/{folder}docs/guide.md" in repo.git("tag", "--list", "--format=%(contents)", TAG)


def test_stale_committed_output_does_not_matter_to_a_package_tag(single):
    repo = single(scripts={"build": "echo // new > built.js"})
    repo.commit({"built.js": "// old\n"})
    repo.release("@me/one", "minor")
    assert repo.git("show", "v1.1.0:built.js") == "// new"


def test_the_commit_names_only_what_it_bumps(repo, release):
    repo.release("a", "minor", "--bump-only")
    release(Options(), a="1.1.0", zero="patch")
    assert repo.git("log", "-1", "--format=%s") == "chore(release): zero-v1.0.1"


def test_a_named_package_takes_its_fixed_group_along(repo):
    repo.commit({".changeset/config.json": '{"fixed": [["@me/a", "@me/b"]]}'})
    repo.release("a", "minor")
    assert repo.git("tag").split() == [TAG, "b-v1.1.0"]


def test_an_empty_changelog_that_a_killed_run_left_is_filled(repo):
    repo.git("rm", LOG)
    repo.commit(CHANGESET)
    repo.write({LOG: ""})
    repo.release("a")
    assert "- Tea." in repo.git("show", f"HEAD:{LOG}")


def test_only_a_dry_run_may_overlap_a_release(repo):
    with open_checkout(repo.path) as checkout, release_lock(checkout):
        assert "Would" in repo.release("a", "minor", "--dry-run")
        repo.release("a", "minor", status=1)
    assert repo.git("tag") == ""


def test_a_version_that_has_another_tag_gets_no_bump(repo):
    repo.commit(OWN_FORM)
    repo.git("tag", "a@1.0.1")
    assert "1.0.1 is released already, as a@1.0.1" in repo.refused("release", "a", "1.0.1")


def test_a_version_that_has_another_tag_gets_ours_only_with_the_same_folder(repo):
    bump_by_hand(repo)
    repo.git("tag", "a@1.0.1")
    repo.commit({**OWN_FORM, "packages/a/.gitignore": "dist\n"})  # It does not ship.
    assert "1.0.1 is released already, as a@1.0.1" in repo.refused("release", "a", "1.0.1")


def test_a_changelog_must_speak_of_the_version_that_is_tagged(repo):
    repo.commit({LOG: "# Changelog\n\n## [Unreleased]\n"})
    said = repo.refused("release", "a", "1.0.0")
    assert "nothing under Unreleased" in said
    assert "Or name" not in said


def test_a_changeset_is_not_left_out_of_a_version_that_has_its_section(repo):
    repo.commit({LOG: ONLY_RELEASED, **CHANGESET})
    assert ".changeset/tea.md waits too" in repo.refused("release", "a", "1.0.0")


@pytest.mark.parametrize("current", ["1.0.0", "1.0.0-rc.1"])
def test_with_no_changelog_a_version_is_tagged_or_made_final_without_a_changeset(tmp_path, current):
    files = package("one", "v", version=current) | {"README.md": "# one\n", ".changeset/config.json": "{}"}
    del files["CHANGELOG.md"]
    repo = Repo.create(tmp_path, files)
    assert "No changeset names" in repo.refused("release", "@me/one", "1.0.1")
    assert "Tagged v1.0.0" in repo.release("@me/one", "1.0.0")


def test_an_ignored_file_does_not_stand_in_for_a_committed_one(repo):
    repo.commit({".gitignore": "local.md\n", "packages/a/local.md": "# Local\n"})
    repo.edit("packages/a/README.md", "Linux only.", "Linux only: see [this](local.md).")
    assert "broken-link" in repo.refused("release", "a", "minor")


def test_a_fault_that_the_bump_removes_stops_no_release(repo):
    repo.edit("package-lock.json", "1.0.0", "0.9.0")
    assert "version-drift" in repo.run("check", status=1)
    assert f"Tagged {TAG}" in repo.release("a", "minor")


def test_only_the_released_plugins_are_tried(repo, monkeypatch):
    tried = []

    def record(family, **_):
        tried.extend(member.name for member in family.packages)
        return {}

    monkeypatch.setattr(live, "gather", record)
    repo.edit("packages/a/package.json", '"main"', '"keywords": ["opencode-plugin"], "main"')
    repo.release("b", "minor", "--dry-run")  # a library, which no host loads
    assert tried == []
    repo.release("a", "minor", "--dry-run")
    assert tried == ["@me/a"]


class TestCheckoutsSideBySide:
    @pytest.fixture
    def one(self, tmp_path):
        """Runs in the folder that holds this repository and another. Both have tags such as `v1.0.0`."""
        (tmp_path / "elsewhere").mkdir()
        Repo.create(tmp_path / "elsewhere", package("two", "v")).path.rename(tmp_path / "two")
        (tmp_path / "plugfam.toml").write_text("")
        return Repo.create(tmp_path, package("one", "v"))

    def test_each_is_released_by_itself(self, one):
        top = Repo(one.path.parent)
        assert "in several repositories" in top.release("--all", status=1)
        top.release("@me/one", "minor")
        assert one.git("tag") == "v1.1.0"

    def test_the_config_above_them_counts(self, one):
        one.edit("README.md", "Linux only.", "Linux only: see [this](missing.md).")
        top = Repo(one.path.parent)
        top.run("check", "--add-ignores", "Known")
        assert "Tagged v1.1.0" in top.release("@me/one", "minor")

    def test_one_plan_takes_one_repository(self, one, monkeypatch):
        monkeypatch.chdir(one.path.parent)
        requests = [Request(find_package(name), "minor") for name in ("@me/one", "@me/two")]
        with open_checkout(one.path) as checkout, pytest.raises(ReleaseError, match="@me/two is in another repository"):
            plan(checkout, requests, Options())
