"""What is published, and where the token goes, in the less usual states of a remote, a stage and GitHub."""

from contextlib import closing

import pytest

from plugfam.release import ReleaseError
from plugfam.release.api import Api
from plugfam.release.plan import Options
from plugfam.surface.version import Repository
from plugfam.workspace import git

from .test_publish import ARCHIVE, TAG, is_whole
from .test_write_conditions import ORDINARY_TAGS


@pytest.mark.parametrize(
    ("config", "source", "passes"),
    [({}, "its parent", "is what its parent on main builds"), (ORDINARY_TAGS, "its commit", "is on main, and passes")],
)
def test_a_tag_is_published_only_from_a_branch_for_releases(repo, github, config, source, passes):
    repo.commit(config)
    repo.release("a", "minor")
    repo.git("push", "origin", TAG, "main:refs/heads/some-work")
    assert f"{source} is not on origin/main" in repo.refused("publish", TAG)
    repo.git("push")
    assert passes in repo.run("publish", TAG)


def test_a_tag_with_no_version_is_no_release(repo, github):
    repo.commit({"packages/kit/package.json": '{"name": "kit"}', "packages/kit/CHANGELOG.md": "# Kit\n"})
    repo.git("tag", "kit-v")
    repo.git("push", "origin", "main", "kit-v")
    assert "has that version and tag form" in repo.refused("publish", "kit-v")


def test_a_shallow_clone_cannot_tell_where_an_ordinary_tag_is_from(repo, github):
    repo.commit(ORDINARY_TAGS)
    repo.release("a", "minor", "--push")
    repo.commit({"other.txt": ""})
    repo.git("push")
    assert "too shallow to tell" in repo.clone("shallow", "--depth=1").refused("publish", TAG)


def test_a_tag_that_no_longer_builds_is_published_only_with_the_first_releases_tree(repo, github):
    repo.release("a", "minor")
    files = git.read_files(git.list_tree(TAG, repo.path), repo.path)
    # The first release left such a link out, and now it is refused.
    (repo.path / "packages/a/link.js").symlink_to("missing.js")
    repo.commit({})

    def push_tag(files):
        commit = repo.git("commit-tree", "-p", "HEAD", "-m", f"{TAG}, as it ships", git.write_tree(files, repo.path))
        repo.git("tag", "--force", "-m", TAG, TAG, commit)
        repo.git("push", "--force", "origin", "main", TAG)

    push_tag(files | {"extra.js": git.File(git.REGULAR, b"")})
    assert "link.js is a symbolic link" in repo.refused("publish", TAG)
    push_tag(files)
    repo.run("publish", TAG)
    assert is_whole(github)


@pytest.mark.usefixtures("github")
class TestStage:
    @pytest.fixture
    def stage(self, tmp_path):
        return tmp_path / "stage"

    @pytest.mark.parametrize("checked_out", [["--detach"], ["--create", "some-work"]])
    def test_it_goes_to_the_release_branch_whatever_is_checked_out(self, repo, stage, checked_out):
        repo.release("a", "minor", "--stage", stage)
        job = repo.clone("job")
        job.git("switch", *checked_out)
        assert f"Pushed main and {TAG}" in job.run("publish", "--from", stage)

    def test_it_holds_only_what_the_remote_lacks(self, repo, stage):
        repo.release("a", "minor", "--stage", stage)
        header, _, _ = (stage / "release.bundle").read_bytes().partition(b"\n\n")
        assert f"\n-{repo.there('rev-parse', 'main')}" in header.decode()  # a commit that the bundle builds on

    def test_an_ordinary_tag_is_not_refused_for_a_file_of_another_folder(self, repo, stage, monkeypatch):
        repo.commit({**ORDINARY_TAGS, "fixtures/sample.txt": "s3cret-value-of-a-token"})
        repo.git("push")
        repo.release("a", "minor", "--stage", stage)
        monkeypatch.setenv("MY_TOKEN", "s3cret-value-of-a-token")
        assert f"Pushed main and {TAG}" in repo.run("publish", "--from", stage)

    def test_its_tags_go_to_one_branch(self, repo, stage, release):
        release(Options(stage=stage), a="minor", zero="major")
        repo.git("switch", "--create", "1.x")
        assert "These tags belong on 1.x and main" in repo.refused("publish", "--from", stage)

    def test_its_tags_share_one_bump(self, repo, stage, release):
        repo.release("a", "minor")
        release(Options(stage=stage), a="1.1.0", zero="minor")
        assert "zero-v1.1.0 was not staged on what is now the tip" in repo.refused("publish", "--from", stage)

    def test_an_empty_list_of_tags_is_refused_until_it_is_staged_again(self, repo, stage, release):
        stage.mkdir()
        (stage / "TAGS").touch()
        assert "names no tag" in repo.refused("publish", "--from", stage)
        release(Options(stage=stage), a="minor", zero="minor")
        assert (stage / "TAGS").read_text().split() == [TAG, "zero-v1.1.0"]

    def test_a_folder_is_not_the_file_of_its_name(self, repo, stage):
        repo.release("a", "minor", "--stage", stage)
        (stage / "notes.md").unlink()
        (stage / "notes.md").mkdir()
        assert "notes.md is missing" in repo.refused("publish", "--from", stage)


class TestUploads:
    @pytest.fixture(autouse=True)
    def _pushed(self, repo):
        repo.release("a", "minor", "--push")

    def test_a_dry_run_keeps_to_a_draft_that_is_there(self, repo, github):
        github.create(tag_name=TAG, draft=True)
        assert f"Would upload {ARCHIVE}," in repo.run("publish", TAG, "--dry-run")

    def test_one_that_leaves_nothing_is_repeated(self, repo, github):
        github.fail(r"POST /uploads/\d", 201)
        repo.run("publish", TAG)
        assert is_whole(github)

    def test_one_that_never_finishes_keeps_the_release_a_draft(self, repo, github, monkeypatch):
        attach = github.attach
        monkeypatch.setattr(github, "attach", lambda *args: attach(*args).update(state="starter") or {})
        assert "did not arrive whole" in repo.refused("publish", TAG)
        assert github.releases[0]["draft"]

    def test_a_public_release_gets_what_it_lacks_and_keeps_its_text(self, repo, github, monkeypatch):
        public = github.create(tag_name=TAG, body="By hand.")
        serve = github.serve

        def allow_uploads(line, query, body):  # as where releases are not immutable
            if line.startswith("POST /uploads"):
                return 201, {}, github.attach(public, query["name"], body)
            return serve(line, query, body)

        monkeypatch.setattr(github, "serve", allow_uploads)
        repo.run("publish", TAG)
        assert is_whole(github)
        assert public["body"] == "By hand."

    def test_a_rerun_reads_one_page_and_downloads_nothing(self, repo, github):
        repo.run("publish", TAG)
        assert github.requests.count("GET /releases") == 1
        github.requests.clear()
        repo.run("publish", TAG)
        assert github.requests == ["GET /releases"]

    def test_an_empty_object_is_no_list_of_releases(self, repo, github):
        github.faults += [("GET /releases", False, (200, {}, {}))] * 4
        assert "is not the JSON" in repo.refused("publish", TAG)
        assert github.writes == []


class TestApi:
    @pytest.fixture
    def list_releases(self, github):
        with closing(Api(Repository("github.com", "me/family"), print)) as api:
            yield lambda: api.send("GET", api.releases)

    def test_only_github_com_has_a_known_address(self, github, monkeypatch):
        monkeypatch.delenv("GITHUB_API_URL")
        with closing(Api(Repository("github.com", "me/family"), print)) as api:  # It sends nothing.
            assert api.releases == "https://api.github.com/repos/me/family/releases"
        with pytest.raises(ReleaseError, match=r"not on github\.com"):
            Api(Repository("git.example", "me/family"), print)

    @pytest.mark.parametrize(("old", "new"), [("127.0.0.1", "localhost"), ("http:", "https:")])
    def test_a_redirect_to_another_name_or_scheme_is_not_followed(self, github, list_releases, old, new):
        github.fail("GET /releases", 307, headers={"location": f"{github.url.replace(old, new)}/releases"})
        with pytest.raises(ReleaseError, match="which is not the API's"):
            list_releases()
        assert len(github.requests) == 1

    @pytest.mark.parametrize("headers", [{}, {"x-ratelimit-remaining": 0}])
    def test_a_rate_limit_with_no_time_is_waited_out_three_times(self, github, list_releases, headers):
        github.fail("GET /releases", 429, headers=headers, times=4)
        with pytest.raises(ReleaseError, match="rate limit is reached"):
            list_releases()
        assert github.waits == [60, 120, 240]

    @pytest.mark.parametrize(("status", "remaining"), [(403, 5), (404, 0)])
    def test_another_refusal_is_no_rate_limit(self, github, list_releases, status, remaining):
        github.fail("GET /releases", status, headers={"x-ratelimit-remaining": remaining, "x-ratelimit-reset": 1})
        with pytest.raises(ReleaseError, match=f"answered {status}"):
            list_releases()
        assert github.waits == []
