"""`release --all` and a glob: which packages go out, in what order, and by each way of finishing."""

import json

import pytest

from .conftest import CHANGELOG

NO_NOTES = CHANGELOG.replace("### Fixed\n\n- The [guide](docs/guide.md) loads.\n\n", "")


def set_keys(repo, name, **keys):
    path = f"packages/{name}/package.json"
    repo.write({path: json.dumps(json.loads(repo.read(path)) | keys, indent=2) + "\n"})


def add_note(repo, name, note="Faster."):
    repo.edit(f"packages/{name}/CHANGELOG.md", "## [Unreleased]\n", f"## [Unreleased]\n\n- {note}\n")


def tag_as_released(repo):
    """All three at 1.0.0, with nothing to release."""
    repo.write({"plugfam.toml": 'release.tag = "{folder}-v{version}"\n'})
    repo.commit({f"packages/{name}/CHANGELOG.md": NO_NOTES for name in ("a", "b", "zero")})
    for name in ("a", "b", "zero"):
        repo.git("tag", f"@me/{name}@1.0.0" if name != "zero" else "zero@1.0.0")
    repo.git("push", "--tags", "origin", "main")


def new_tags(repo):
    return [tag for tag in repo.there("tag").split() if "@" not in tag]


def a_needs_b(repo, table="peerDependencies", stated="1.0.0"):
    """Against the order of their folders."""
    set_keys(repo, "b", devDependencies={})
    set_keys(repo, "a", peerDependenciesMeta={"@me/b": {"optional": True}}, **{table: {"@me/b": stated}})
    repo.git("rm", "package-lock.json")
    tag_as_released(repo)


def test_all_go_out_in_one_commit_and_one_push_and_only_once(repo):
    start = repo.git("rev-parse", "HEAD")
    repo.hook("pre-receive", "echo pushed >> pushes", remote=True)
    assert "plugfam publish a-v1.0.1 b-v1.0.1 zero-v1.0.1" in repo.release("--all", "--push")
    assert repo.there("log", "--format=%s", f"{start}..main") == "Release a-v1.0.1, b-v1.0.1 and zero-v1.0.1"
    assert repo.release("--all", "--push") == "There is nothing to release.\n"
    assert (repo.remote / "pushes").read_text() == "pushed\n"


def test_a_dry_run_changes_nothing_and_a_glob_takes_a_step(repo):
    before = repo.snapshot()
    said = repo.release("@me/*", "minor", "--dry-run")
    assert said.endswith("Would tag a-v1.1.0\nWould tag b-v1.1.0\nThis was a dry run: nothing has changed.\n")
    assert repo.snapshot() == before


def test_a_package_or_all_must_be_named(repo):
    assert "either PACKAGE or --all" in repo.release(status=2)
    assert "either PACKAGE or --all" in repo.release("a", "minor", "--all", status=2)


def test_a_change_with_no_note_is_named_and_left_out(repo):
    tag_as_released(repo)
    repo.commit({"packages/a/index.js": "export default 1\n", "packages/zero/tests/test_new.py": ""})
    said = repo.release("--all")
    assert said == "! @me/a is left out: it has changed, but has no note that says how.\nThere is nothing to release.\n"
    repo.write({"packages/a/CHANGELOG.md": CHANGELOG})
    assert "uncommitted changes" in repo.refused("release", "--all")


def test_a_dependent_outside_the_glob_follows_also_after_bump_only(repo):
    a_needs_b(repo)
    add_note(repo, "b")
    said = repo.release("*/b", "--bump-only")
    assert "@me/b 1.0.1 (was 1.0.0)\n@me/a 1.0.1 (was 1.0.0), since it depends on @me/b\n" in said
    assert "plugfam release '*/b' --push" in said
    assert "- Updated `@me/b` to 1.0.1.\n" in repo.read("packages/a/CHANGELOG.md")
    assert "Pushed main, b-v1.0.1 and a-v1.0.1 to origin" in repo.release("*/b", "--push")


@pytest.mark.parametrize(("table", "stated"), [("devDependencies", "1.0.0"), ("peerDependencies", "^1.0.0")])
def test_a_dependent_whose_users_get_nothing_new_stays(repo, table, stated):
    a_needs_b(repo, table, stated)
    add_note(repo, "b")
    repo.release("--all", "--push")
    assert new_tags(repo) == ["b-v1.0.1"]
    assert repo.release("--all") == "There is nothing to release.\n"


def test_a_dependent_with_no_changelog_says_why_in_its_tag(repo, github):
    a_needs_b(repo)
    repo.git("rm", "packages/a/CHANGELOG.md")
    add_note(repo, "b")
    repo.git("tag", "--force", "@me/a@1.0.0")
    repo.git("push", "--force", "--tags")
    repo.release("--all", "--push")
    repo.run("publish", "b-v1.0.1", "a-v1.0.1")
    assert [release["tag_name"] for release in github.releases] == ["a-v1.0.1", "b-v1.0.1"]
    assert "Updated `@me/b` to 1.0.1." in github.releases[0]["body"]
    assert "Updated `@me/b` to 1.0.1." in repo.there("cat-file", "tag", "a-v1.0.1")


def test_a_bundled_library_releases_those_that_import_it(repo):
    library = {"package.json": '{"name": "kit", "version": "0.0.0", "private": true}', "index.js": "export default 1\n"}
    repo.write({f"packages/kit/{path}": text for path, text in library.items()})
    for name in ("a", "b"):
        set_keys(repo, name, devDependencies={"kit": "*"}, scripts={"build": "true"}, files=["index.js"])
    repo.write({"packages/a/src/main.js": "import kit from 'kit'\n", "packages/b/src/a.test.js": "import 'kit'\n"})
    repo.git("rm", "package-lock.json")
    tag_as_released(repo)
    repo.commit({"packages/kit/README.md": "# kit\n"})
    assert repo.release("--all") == "There is nothing to release.\n"

    repo.commit({"packages/kit/index.js": "export default 2\n"})
    assert "@me/a 1.0.1 (was 1.0.0), since it bundles kit\n" in repo.release("--all", "--push")
    assert new_tags(repo) == ["a-v1.0.1"]
    assert "- Includes the changes to `kit`.\n" in repo.read("packages/a/CHANGELOG.md")


def test_a_stage_of_many_is_published_from_another_clone(repo, github, tmp_path):
    a_needs_b(repo)
    add_note(repo, "b")
    add_note(repo, "zero")
    repo.git("push")
    stage = tmp_path / "stage"
    repo.release("--all", "--stage", stage)
    assert "# zero-v1.0.1\n" in (stage / "notes.md").read_text()
    publisher = repo.clone("publisher")

    listed_tags = (stage / "TAGS").read_text()
    (stage / "TAGS").write_text("b-v1.0.1\n")
    assert "is more than the bump" in publisher.refused("publish", "--from", stage)
    (stage / "TAGS").write_text("a-v1.0.1\n")
    assert "holds b-v1.0.1, and not a-v1.0.1" in publisher.refused("publish", "--from", stage)

    (stage / "TAGS").write_text(listed_tags)
    assert "Pushed main, b-v1.0.1, a-v1.0.1 and zero-v1.0.1" in publisher.run("publish", "--from", stage)
    assert "Pushed" not in publisher.run("publish", "--from", stage)
    assert [release["draft"] for release in github.releases] == [False] * 3
    assert "nothing to stage" in repo.refused("release", "--all", "--stage", stage)


def test_no_package_sees_what_another_build_left(repo):
    set_keys(
        repo,
        "a",
        scripts={"build": "echo > ../../left; echo > ../b/docs/left; echo >> ../b/index.js; rm ../b/README.md"},
    )
    set_keys(repo, "b", scripts={"build": "test ! -e ../../left -a ! -e docs/left -a -e README.md"}, devDependencies={})
    repo.git("rm", "package-lock.json")
    repo.commit({})
    repo.release("@me/*", "--push")
    assert new_tags(repo) == ["a-v1.0.1", "b-v1.0.1"]
    assert repo.there("rev-parse", "b-v1.0.1:index.js") == repo.git("rev-parse", "HEAD:packages/b/index.js")


def test_a_shallow_clone_cannot_tell(repo):
    repo.commit({})
    repo.git("push")
    assert "too shallow" in repo.clone("shallow", "--depth=1").refused("release", "--all")


def test_a_refusal_leaves_out_what_the_bump_would_mend(repo):
    repo.edit("packages/zero/plugin.yaml", "1.0.0", "1.1.0")  # its changelog has no such section until the bump
    repo.commit({"packages/b/docs/guide.md": "[More](missing.md)"})
    assert "changelog/wrong-version" in repo.run("check", status=1)
    said = repo.refused("release", "--all")
    assert "package/broken-link" in said
    assert "changelog/wrong-version" not in said
