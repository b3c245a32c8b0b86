"""Releases that another tool made count too."""

import pytest

from plugfam.release import history
from plugfam.release.checkout import Checkout
from plugfam.workspace.discovery import discover

LOG = "packages/a/CHANGELOG.md"
OWN_FORM = {"plugfam.toml": '[release]\ntag = "{folder}-v{version}"\n'}


def bump_by_hand(repo):
    """To 1.0.1, in one commit, with the changelog in our own style."""
    for path in ("packages/a/package.json", "packages/a/README.md", "README.md", "package-lock.json"):
        repo.write({path: repo.read(path).replace("1.0.0", "1.0.1", 1)})
    repo.edit(LOG, "[Unreleased]\n", "[Unreleased]\n\n## [1.0.1] - 2020-02-02\n")


def test_a_packages_tags_are_known_in_every_usual_form(repo, tmp_path):
    own = ["@me/a@1.0.1", "a@1.0.2", "a@v1.0.3", "a--v1.0.4", "a/v1.0.5", "packages/a/v1.0.6", "a-1.0.7"]
    own += ["me-a-v1.0.8", "release/a-1.0.9", "A_v1.1.0-rc.1", "v1.0.0"]
    others = ["b@2.0.0", "a-kit@2.0.0", "kit-a@2.0.0", "@other/a@2.0.0", "a@next", "v2.0.0"]
    for tag in own + others:
        repo.there("tag", tag, "main")
    package = discover([repo.path / "packages/a"]).packages[0]
    found = history.releases(Checkout(repo.path, tmp_path / "scratch"), package)
    assert sorted(found) == sorted(own)
    assert found["A_v1.1.0-rc.1"] == "1.1.0-rc.1"


@pytest.mark.parametrize("tag", ["@me/a@1.0.1", "v1.0.1"])
def test_new_code_never_goes_out_under_a_version_that_another_tool_released(repo, tag):
    bump_by_hand(repo)
    repo.git("push")
    repo.there("tag", tag, "main")
    assert "nothing under Unreleased" in repo.refused("release", "a", "patch")
    repo.commit({"packages/a/index.js": "// new"})
    with_own_form = repo.clone("configured")
    with_own_form.commit({"packages/a/index.js": "// new", **OWN_FORM})
    assert f"1.0.1 is released already, as {tag}" in with_own_form.refused("release", "a", "1.0.1")
    assert "Release a later version" in repo.refused("release", "a", "1.0.1")
    repo.edit(LOG, "[Unreleased]\n", "[Unreleased]\n\n- New.\n")
    repo.release("a", "patch")
    assert repo.git("tag") == tag.replace("1.0.1", "1.0.2")


def test_the_same_code_may_get_our_tag_too(repo):
    bump_by_hand(repo)
    repo.git("tag", "a@1.0.1")
    repo.commit(OWN_FORM)
    repo.release("a", "1.0.1")
    assert repo.git("tag").split() == ["a-v1.0.1", "a@1.0.1"]


def test_a_tag_ahead_of_the_manifest_blocks_its_version_and_those_below(repo):
    repo.there("tag", "a@1.1.0", "main")
    assert "not after 1.1.0, which the tag a@1.1.0 has" in repo.refused("release", "a", "patch")
    assert "a@1.1.0 exists already" in repo.refused("release", "a", "minor")


def test_a_bump_by_hand_is_not_resumed_with_newer_code(repo):
    bump_by_hand(repo)
    repo.commit({"packages/a/index.js": "// new"})
    assert "nothing under Unreleased" in repo.refused("release", "a", "patch")


def test_our_own_bump_is_resumed_after_other_commits(repo):
    repo.release("a", "patch", "--bump-only")
    repo.commit({"other.txt": ""})
    repo.release("a", "patch")
    assert repo.git("tag") == "a-v1.0.1"
