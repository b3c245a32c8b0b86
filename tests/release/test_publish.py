import hashlib
import io
import json
import tarfile
import zipfile

import pytest
import yaml

from plugfam import npm
from plugfam.release import assets
from support import REPOSITORY

TAG, ARCHIVE = "a-v1.1.0", "me-a-1.1.0.tgz"


@pytest.fixture
def released(repo):
    repo.release("a", "minor", "--push")
    return repo


@pytest.fixture
def stage(repo, tmp_path):
    repo.release("a", "minor", "--stage", tmp_path / "stage")
    return tmp_path / "stage"


def is_whole(github):
    (release,) = [it for it in github.releases if it["tag_name"] == TAG]
    states = sorted((it["name"], it["state"]) for it in release["assets"])
    return not release["draft"] and states == [("SHA256SUMS", "uploaded"), (ARCHIVE, "uploaded")]


def test_a_tag_is_published_from_any_clone_once(released, github, npm_install, tmp_path):
    released.commit({"packages/a/README.md": "Changed since.\n"})
    released.git("push")
    clone = released.clone("clone", "--no-tags")
    before = clone.snapshot()
    assert f"Would create a draft, upload {ARCHIVE}, upload SHA256SUMS and" in clone.run("publish", TAG, "--dry-run")
    assert github.writes == []

    clone.run("publish", TAG)
    assert github.writes == ["POST /releases", "POST /uploads/1", "POST /uploads/1", "PATCH /releases/1"]
    assert is_whole(github)
    assert clone.snapshot() == before
    assert github.releases[0].items() >= {"name": TAG, "prerelease": False, "body": released.run("notes", "a")}.items()
    assert "Linux only" in github.releases[0]["body"]
    archive = github.download(ARCHIVE)
    assert github.download("SHA256SUMS").decode() == f"{hashlib.sha256(archive).hexdigest()}  {ARCHIVE}\n"
    (tmp_path / ARCHIVE).write_bytes(archive)
    assert json.loads((npm_install(tmp_path / ARCHIVE) / "@me/a/package.json").read_text())["version"] == "1.1.0"
    with tarfile.open(tmp_path / ARCHIVE) as opened:
        assert {(it.mtime, it.uid, it.mode) for it in opened} == {(315_532_800, 0, 0o644)}

    assert "Already published" in released.run("publish", TAG)
    assert len(github.writes) == 4


def test_an_agent_zero_prerelease_is_a_zip(repo, github):
    repo.release("zero", "2.0.0-rc.1", "--push")
    repo.run("publish", "zero-v2.0.0-rc.1")
    archive = zipfile.ZipFile(io.BytesIO(github.download("zero-2.0.0-rc.1.zip")))
    assert archive.namelist() == ["CHANGELOG.md", "docs/guide.md", "plugin.yaml"]
    assert archive.read("plugin.yaml").endswith(b"version: 2.0.0-rc.1\n")
    assert github.releases[0]["prerelease"]


@pytest.mark.parametrize(
    ("tree", "parent", "why"),
    [
        ("HEAD^{tree}", "HEAD", "differs from a build of its parent"),
        (f"{TAG}^{{tree}}", "HEAD^", "no package in its parent commit has that version"),
        (f"{TAG}^{{tree}}", "aside", "its parent is not on origin/main"),
    ],
)
def test_a_tag_pushed_by_hand_is_caught(repo, github, tree, parent, why):
    repo.release("a", "minor")
    repo.git("branch", "aside", repo.git("commit-tree", "HEAD^{tree}", "-p", "HEAD^", "-m", "Aside"))
    repo.git("tag", "--force", "-m", TAG, TAG, repo.git("commit-tree", tree, "-p", parent, "-m", "By hand"))
    repo.git("push", "origin", "main", TAG)
    assert why in repo.refused("publish", TAG)
    assert github.requests == []


def test_what_publishing_needs(repo, github, monkeypatch):
    repo.release("a", "minor")
    assert f"origin has no tag {TAG}" in repo.refused("publish", TAG)
    repo.release("a", "minor", "--push")
    assert "--unshallow" in repo.clone("shallow", "--depth=1", f"--branch={TAG}").refused("publish", TAG)
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "There is no token" in repo.refused("publish", TAG)
    monkeypatch.setenv("GH_TOKEN", "expired")
    assert "Bad credentials" in repo.refused("publish", TAG)
    assert "either TAG or --from" in repo.run("publish", status=2)


@pytest.mark.parametrize("done", [False, True])
@pytest.mark.parametrize("request_line", ["POST /releases", r"POST /uploads/\d", r"PATCH /releases/\d"])
def test_an_outage_is_ridden_out_with_nothing_done_twice(released, github, request_line, done):
    github.fail(request_line, 502, done=done)
    released.run("publish", TAG)
    assert is_whole(github)


def test_it_stays_a_draft_until_a_rerun_has_all_assets_up(released, github):
    github.fail(r"POST /uploads/\d", 502, times=4)
    assert "Run this again" in released.run("publish", TAG, status=1)
    assert github.releases[0]["draft"]
    for number in range(150):
        github.create(tag_name=f"other-{number}")
    released.run("publish", TAG)
    assert is_whole(github)


@pytest.mark.parametrize("states_digests", [True, False])
def test_an_asset_is_never_replaced(released, github, states_digests):
    github.states_digests = states_digests
    draft = github.create(tag_name=TAG, draft=True)
    github.attach(draft, "SHA256SUMS", b"other")
    assert "already has SHA256SUMS, with other content" in released.refused("publish", TAG)
    assert github.writes == []
    draft["assets"].clear()
    released.run("publish", TAG)
    assert "Already published" in released.run("publish", TAG)


def test_rate_limits_are_waited_out_and_other_refusals_are_not(released, github, monkeypatch):
    monkeypatch.setattr("plugfam.release.github.time", lambda: 1000)
    github.fail("POST /releases", 403, headers={"x-ratelimit-remaining": 0, "x-ratelimit-reset": 4000})
    assert "again in 51 min" in released.refused("publish", TAG)
    github.fail("POST /releases", 422, message="Echoes a-token-for-the-loopback-github")
    assert "Echoes ***" in released.refused("publish", TAG)
    github.fail("POST /releases", 403, message="Resource not accessible by integration")
    assert "contents: write" in released.refused("publish", TAG)
    assert (github.waits, len(github.writes)) == ([], 3)

    github.fail("GET /releases", 403, message="You have exceeded a secondary rate limit", times=2)
    github.fail("POST /releases", 429, headers={"retry-after": 7})
    github.fail(r"PATCH .*", 403, headers={"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1030})
    released.run("publish", TAG)
    assert (github.waits, is_whole(github)) == ([60, 120, 7, 31], True)


def test_a_staged_release_is_pushed_and_published_with_no_npm(repo, stage, github, monkeypatch):
    assert {it.name for it in stage.iterdir()} == {"DIGESTS", "SHA256SUMS", ARCHIVE, "notes.md", "release.bundle"}
    monkeypatch.setattr(npm, "run", None)
    job = repo.clone("job", "--depth=1")
    before = job.snapshot()
    assert f"Would push main and {TAG}" in job.run("publish", "--from", stage, "--dry-run")
    assert (job.snapshot(), github.writes) == (before, [])

    github.fail("POST /releases", 403)
    job.run("publish", "--from", stage, status=1)
    assert repo.there("rev-parse", "main", TAG) == repo.git("rev-parse", "main", TAG)
    repo.clone("second job").run("publish", "--from", stage)
    assert is_whole(github)
    assert github.download(ARCHIVE) == (stage / ARCHIVE).read_bytes()


def test_a_staged_tag_on_a_merged_bump_leaves_the_branch_alone(repo, github, tmp_path):
    repo.release("a", "minor", "--bump-only", "--push")
    repo.release("a", "1.1.0", "--stage", tmp_path / "stage")
    job = repo.clone("job")
    job.commit({"other.txt": ""})
    job.git("push")
    assert f"Pushed {TAG} to origin" in job.run("publish", "--from", tmp_path / "stage")
    assert is_whole(github)


def test_the_workflow_waits_for_no_tag_and_writes_only_where_no_package_code_runs():
    workflow = yaml.load((REPOSITORY / ".github/workflows/release.yml").read_bytes(), yaml.BaseLoader)
    assert list(workflow["on"]) == ["workflow_dispatch"]
    (writer,) = [job for job in workflow["jobs"].values() if "write" in job["permissions"].values()]
    steps = json.dumps(writer["steps"])
    assert "publish --from" in steps
    assert not any(word in steps for word in ("npm", "nox", "setup-node", "plugfam release"))


def test_a_new_run_stages_a_tag_that_is_pushed_already(released, github, tmp_path):
    released.clone("job", "--no-tags").release("a", "minor", "--stage", tmp_path / "stage")
    released.run("publish", "--from", tmp_path / "stage")
    assert is_whole(github)


@pytest.mark.parametrize("name", [ARCHIVE, "notes.md"])
def test_a_stage_that_has_changed_is_refused(repo, stage, github, name):
    job = repo.clone("job")
    (stage / name).write_bytes(b"other")
    assert "has changed since it was staged" in job.refused("publish", "--from", stage)
    (stage / "DIGESTS").write_bytes(assets.sums({it.name: it.read_bytes() for it in stage.glob("[!D]*")}))
    assert f"is not what {TAG} gives" in job.refused("publish", "--from", stage)


def test_a_stage_brings_the_branch_nothing_but_the_bump(repo, github, tmp_path):
    repo.hook("pre-commit", "echo more > extra.txt; git add extra.txt")
    repo.release("a", "minor", "--stage", tmp_path / "stage")
    assert "more than the bump to 1.1.0: see extra.txt" in repo.refused("publish", "--from", tmp_path / "stage")


def test_a_stage_is_not_pushed_once_the_branch_has_moved(repo, stage, github):
    job = repo.clone("job")
    job.commit({"other.txt": ""})
    job.git("push")
    assert "not staged on what is now the tip of main" in job.refused("publish", "--from", stage)
