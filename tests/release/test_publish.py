import hashlib
import io
import json
import subprocess
import tarfile
import zipfile
from functools import partial

import pytest
import yaml

from plugfam.packagers.npm import command as npm
from plugfam.release import assets, bump, notes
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


def test_an_ordinary_tag_is_no_release_of_a_package_that_gets_side_commits(repo, github):
    repo.release("a", "minor", "--bump-only")
    repo.git("tag", "-m", TAG, TAG)
    repo.git("push", "origin", "main", TAG)
    assert "it is on no side commit" in repo.refused("publish", TAG)
    assert github.requests == []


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
        (f"{TAG}^{{tree}}", "HEAD^", "no package in the commit that it was made from has that version"),
        (f"{TAG}^{{tree}}", "aside", "its parent is not on origin/main"),
    ],
)
def test_a_tag_pushed_by_hand_is_caught(repo, github, tree, parent, why):
    repo.release("a", "minor")
    repo.git("branch", "aside", repo.git("commit-tree", "HEAD^{tree}", "-p", "HEAD^", "-m", "Aside"))
    repo.git("tag", "--force", "-m", TAG, TAG, repo.git("commit-tree", tree, "-p", parent, "-m", f"{TAG}, as it ships"))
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
    monkeypatch.setattr("plugfam.release.api.time", lambda: 1000)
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


@pytest.mark.parametrize("path", [".github/workflows/release.yml", "src/plugfam/scaffold/release.yml.template"])
def test_a_queued_run_is_not_cancelled_and_starts_from_the_branchs_tip(path):
    workflow = yaml.load((REPOSITORY / path).read_bytes(), yaml.BaseLoader)
    assert "concurrency" not in workflow
    assert workflow["jobs"]["stage"]["needs"] == "queue"
    for job in ("stage", "publish"):
        assert workflow["jobs"][job]["steps"][0]["with"]["ref"] == "${{ github.ref }}"


@pytest.mark.parametrize(
    ("lock_file", "expected"),
    [
        ("pnpm-lock.yaml", "npm install --global pnpm@10\n"),
        ("packages/a/bun.lock", "npm install --global bun@1\n"),
        ("yarn.lock", "corepack enable yarn\n"),
        ("not-a-yarn.lock", ""),
    ],
)
def test_the_written_workflow_installs_the_package_manager(repo, lock_file, expected):
    workflow = yaml.load((REPOSITORY / "src/plugfam/scaffold/release.yml.template").read_bytes(), yaml.BaseLoader)
    (step,) = [step for step in workflow["jobs"]["stage"]["steps"] if "pnpm" in step.get("name", "")]
    repo.commit({lock_file: ""})
    recorders = 'npm() { echo npm "$@" >&2; }; corepack() { echo corepack "$@" >&2; }\n'
    done = subprocess.run(["bash", "-ec", recorders + step["run"]], cwd=repo.path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, expected)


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


def test_a_stage_with_the_legacy_bump_and_untidied_notes_opens(repo, github, tmp_path, monkeypatch):
    repo.edit("packages/a/CHANGELOG.md", "### Fixed\n\n- The", "### Added\n\n### Fixed\n\n- \x1b[1mThe")
    repo.edit("packages/b/package.json", "devDependencies", "peerDependencies")
    repo.git("push")
    with monkeypatch.context() as older:
        older.setattr(bump, "changes", partial(bump.changes, legacy=True))
        older.setattr(notes, "tidy", str)
        repo.release("a", "minor", "--stage", tmp_path / "stage")
    assert "^1.1.0" in repo.read("packages/b/package.json")
    older_notes = (tmp_path / "stage/notes.md").read_text()
    assert older_notes.startswith("### Added\n")
    github.create(tag_name=TAG, name=TAG, body=older_notes, draft=True)

    repo.clone("job").run("publish", "--from", tmp_path / "stage")
    assert is_whole(github)
    assert github.releases[0]["body"].startswith("### Fixed\n\n- \\x1b[1mThe")


def test_somebody_elses_draft_stays_a_draft(released, github):
    draft = github.create(tag_name=TAG, draft=True, body="Do not announce yet.")
    assert "has other text, so it is somebody else's" in released.refused("publish", TAG, "--dry-run")
    draft |= {"body": "", "name": "The big one"}
    assert "has another title" in released.refused("publish", TAG)
    draft |= {"name": None, "prerelease": True}
    github.attach(draft, "dump.zip", b"private")
    assert "has dump.zip" in released.refused("publish", TAG)
    assert github.writes == []

    draft["assets"].clear()  # A blank draft holds nothing of anybody's.
    released.run("publish", TAG)
    assert draft.items() >= {"draft": False, "prerelease": False, "body": released.run("notes", TAG)}.items()


def test_a_draft_that_gains_a_file_during_the_uploads_stays_a_draft(released, github, monkeypatch):
    attach = github.attach

    def attach_with_another(release, name, data):
        attach(release, "dump.zip", b"private")
        return attach(release, name, data)

    monkeypatch.setattr(github, "attach", attach_with_another)
    assert "has dump.zip" in released.refused("publish", TAG)
    assert github.releases[0]["draft"]


@pytest.mark.parametrize("states_digests", [True, False])
def test_an_upload_that_is_cut_short_is_never_published(released, github, monkeypatch, states_digests):
    github.states_digests = states_digests
    attach = github.attach
    with monkeypatch.context() as patch:
        patch.setattr(github, "attach", lambda release, name, data: attach(release, name, data[:10]))
        assert f"{ARCHIVE} did not arrive whole" in released.refused("publish", TAG)
    assert (github.releases[0]["draft"], github.releases[0]["assets"]) == (True, [])
    released.run("publish", TAG)
    assert is_whole(github)


def test_only_what_is_read_back_counts_as_published(released, github):
    github.fail(r"PATCH .*", 200, times=4)
    assert f"does not show {TAG} as published" in released.refused("publish", TAG)
    github.fail(r"PATCH .*", 302, headers={"location": f"{github.url}/repos/me/family/releases/1"})
    assert "That is a redirect" in released.refused("publish", TAG)
    github.faults += [("GET /releases", False, (200, {}, b"<html>Sign in</html>"))] * 4
    assert "is not the JSON that GitHub's API gives" in released.refused("publish", TAG)
    github.fail("GET /releases", 200, times=4)
    assert "is not the JSON" in released.refused("publish", TAG)

    github.fail(r"PATCH .*", 307, headers={"location": f"{github.url}/repos/me/family/releases/1"})  # after a rename
    released.run("publish", TAG)
    assert is_whole(github)


def test_the_token_goes_only_to_the_api(released, github, other_server):
    github.fail("GET /releases", 301, headers={"location": f"{other_server.url}/releases"})
    assert "which is not the API's" in released.refused("publish", TAG)
    draft = github.create(tag_name=TAG, draft=True, upload_url=f"{other_server.url}/uploads/1")
    assert "which is not the API's" in released.refused("publish", TAG)
    github.releases.remove(draft)
    github.faults.append(("GET /releases", False, (200, {"link": f'<{other_server.url}/more>; rel="next"'}, [])))
    released.run("publish", TAG)
    assert other_server.requests == []


def test_an_immutable_release_is_final(released, github):
    github.create(tag_name=TAG)
    github.fail(r"POST /uploads/\d", 422, message="Cannot upload assets to an immutable release.")
    said = released.refused("publish", TAG)
    assert "Release a new version" in said
    assert (github.waits, len(github.writes)) == ([], 1)


def test_one_package_of_several_is_not_the_repositorys_latest(released, github):
    released.run("publish", TAG)
    assert github.releases[0]["make_latest"] == "false"


def test_only_the_newest_final_version_is_the_latest(single, github):
    repo = single()
    for version in ("1.1.0", "1.2.0", "2.0.0-rc.1"):
        repo.edit("CHANGELOG.md", "[Unreleased]\n", "[Unreleased]\n\n- More.\n")
        repo.release("@me/one", version, "--push")
    for tag in ("v1.2.0", "v1.1.0", "v2.0.0-rc.1"):
        repo.run("publish", tag)
    assert [release["tag_name"] for release in github.releases if release["make_latest"] == "true"] == ["v1.2.0"]
