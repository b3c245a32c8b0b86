import json
import re
from datetime import UTC, datetime

import pytest

LOG = "packages/a/CHANGELOG.md"
NEWS = "### Fixed\n\n- The [guide](docs/guide.md) loads.\n\n"


def today():
    return datetime.now(UTC).date().isoformat()


def test_a_release_is_a_bump_on_the_branch_and_a_tagged_child(repo):
    before = repo.git("rev-parse", "HEAD")
    said = repo.release("a", "minor", "--push")

    assert said.startswith("@me/a 1.1.0 (was 1.0.0)\n")
    assert "\nBuilding @me/a\n" in said
    assert repo.there("rev-parse", "a-v1.1.0^", "main^").split() == [repo.git("rev-parse", "HEAD"), before]
    assert repo.there("log", "-1", "--format=%s", "main") == "chore(release): a-v1.1.0"
    assert repo.there("ls-tree", "--name-only", "a-v1.1.0").split() == [
        "CHANGELOG.md", "README.md", "docs", "index.js", "package.json",
    ]  # fmt: skip
    assert repo.git("status", "--porcelain") == ""
    assert f"## [Unreleased]\n\n## [1.1.0] - {today()}\n\n### Fixed" in repo.read(LOG)
    assert repo.read("README.md") == "Add `github:me/family#a-v1.1.0` or `github:me/family#b-v1.0.0`.\n"
    assert "#a-v1.1.0" in repo.there("show", "a-v1.1.0:README.md")
    wants = {"version": "1.0.0", "devDependencies": {"@me/a": "^1.1.0"}}
    assert json.loads(repo.read("packages/b/package.json")).items() >= wants.items()
    assert json.loads(repo.read("package-lock.json"))["packages"] == {
        "packages/a": {"version": "1.1.0"},
        "packages/b": wants,
    }
    notes = repo.run("notes", "a")
    assert notes.startswith("### Fixed\n")
    assert repo.there("cat-file", "tag", "a-v1.1.0").endswith(f"\n\na-v1.1.0\n\n{notes.rstrip()}")


def test_an_agent_zero_plugin_from_a_siblings_folder(repo):
    repo.path /= "packages/b"
    repo.release("zero", "v2.0.0")
    assert repo.git("ls-tree", "--full-tree", "--name-only", "zero-v2.0.0") == "CHANGELOG.md\ndocs\nplugin.yaml"
    assert repo.git("show", "zero-v2.0.0:plugin.yaml").endswith("version: 2.0.0")
    assert repo.there("tag") == ""


def test_a_dry_run_shows_all_and_changes_nothing(repo, tmp_path):
    (repo.path / "README.md").touch()  # which would make `git status` write the index
    before = repo.snapshot()
    said = repo.release("a", "patch", "--push", "--dry-run", "--stage", tmp_path / "stage")
    assert repo.snapshot() == before
    assert not (tmp_path / "stage").exists()
    for part in ('+  "version": "1.0.1",', "\n  docs/guide.md\n", "- Linux only.", "Would push main and a-v1.0.1"):
        assert part in said


def move_remote(repo):
    other = repo.clone("other")
    other.commit({"other.txt": ""})
    other.git("push")


def tag_only_on_remote(repo, *names):
    for name in names:
        repo.there("tag", name, "main")


REFUSALS = {
    "uncommitted changes: packages/a/index.js": lambda it: it.write({"packages/a/index.js": "new"}),
    "uncommitted changes: packages/a/package.json": lambda it: it.write(
        {"packages/a/package.json": it.read("packages/a/package.json").replace("1.0.0", "1.1.0") + "\n"}
    ),
    "uncommitted changes: new.txt": lambda it: it.write({"new.txt": ""}),
    "cut from main, and this is topic": lambda it: it.git("switch", "-c", "topic"),
    "HEAD is detached": lambda it: it.git("switch", "--detach"),
    "cut from stable": lambda it: it.commit({"plugfam.toml": 'release.branch = "stable"'}),
    "behind origin/main": move_remote,
    "has no remote": lambda it: it.git("remote", "remove", "origin"),
    "origin cannot be asked": lambda it: it.git("remote", "set-url", "origin", it.path / "none"),
    "not after 1.2.0-rc9, which the tag a-v1.2.0-rc9": lambda it: tag_only_on_remote(
        it, "a-v1.2.0-rc9", "a-v1.2.0-rc10", "b-v9.0.0"
    ),
    "a-v1.1.0 exists already.\n.* never moved": lambda it: tag_only_on_remote(it, "a-v1.1.0"),
    "@me/a and @me/b would share the tags v<": lambda it: it.commit({"plugfam.toml": 'release.tag = "v{version}"'}),
    "git tag -d a-v1.1.0": lambda it: it.git("tag", "a-v1.1.0"),
    "cannot keep a/v1.1.0 beside the tag a": lambda it: (
        it.commit({"plugfam.toml": 'release.tag = "{folder}/v{version}"'}),
        tag_only_on_remote(it, "a"),
    ),
    "nothing under Unreleased.\n.* name 1.0.0, which has no tag": lambda it: it.edit(LOG, NEWS, ""),
    "nothing under Unreleased": lambda it: it.edit(LOG, NEWS, "### Added\n\n-\n\n<!-- Say\nwhat. -->\n\n"),
    "No commit has touched": lambda it: (it.git("rm", LOG), it.commit({}), it.git("tag", "a-v1.0.0")),
    "changelog/stray-heading.*\n.*CHANGELOG.md:9:1": lambda it: it.edit(
        LOG, "loads.\n", "loads.\n\n## Highlights\n\n- More.\n"
    ),
    "changelog/unclosed-fence": lambda it: it.edit(LOG, "loads.\n", "loads.\n\n```\n"),
    "dist/index.js": lambda it: it.edit("packages/a/package.json", '"index.js"', '"dist/index.js"'),
    "package/broken-link": lambda it: (
        it.commit({".gitignore": "local.md", "packages/a/docs/guide.md": "[More](local.md)"}),
        it.write({"packages/a/docs/local.md": "Only here."}),
    ),
    "workspace:": lambda it: it.edit("packages/a/package.json", "{", '{"dependencies": {"@me/b": "workspace:*"},'),
    "file:": lambda it: it.edit("packages/a/package.json", "{", '{"dependencies": {"@me/b": "file:../b"},'),
    "package-lock.json:1: This is not JSON": lambda it: it.commit({"package-lock.json": "{"}),
    "does not know who you are": lambda it: it.git("config", "user.name", ""),
}


@pytest.mark.parametrize("why", REFUSALS)
def test_a_refusal_says_why_and_leaves_no_trace(repo, why):
    REFUSALS[why](repo)
    said = repo.refused("release", "a", "minor", "--push")
    assert re.search(why, said), said


def test_a_dry_run_is_refused_alike(repo):
    REFUSALS["dist/index.js"](repo)
    assert repo.refused("release", "a", "minor", "--dry-run") == repo.refused("release", "a", "minor")


@pytest.mark.parametrize("version", ["1.1", "01.1.0", "1.1.0-01", "1.1.0+build", "next", ""])
def test_what_is_no_version_is_bad_usage(repo, version):
    assert "Invalid value for VERSION" in repo.release("a", version, status=2)


def test_a_stage_and_a_tools_litter_are_no_changes(repo):
    repo.write({"__pycache__/noxfile.pyc": ""})
    for _ in range(2):
        repo.release("a", "minor", "--stage", "out/stage")
    assert repo.git("tag") == "a-v1.1.0"


def test_a_stage_replaces_no_file_of_the_users(repo):
    repo.commit({"docs/notes.md": "Mine"})
    assert "holds other files" in repo.refused("release", "a", "minor", "--stage", "docs")


def test_checkouts_side_by_side(single):
    repo = single()
    repo.path = repo.path.parent
    repo.release("@me/one", "minor", "--push")
    assert repo.there("tag") == "v1.1.0"


def test_a_shallow_clone_is_judged_by_the_remotes_tags(repo):
    repo.git("tag", "a-v1.5.0")
    repo.commit({})
    repo.git("push", "--tags", "origin", "main")
    shallow = repo.clone("shallow", "--depth=1")
    assert shallow.git("tag") == ""
    assert "not after 1.5.0" in shallow.refused("release", "a", "minor")
    shallow.release("a", "2.0.0", "--push")
    assert repo.there("rev-parse", "a-v2.0.0^{commit}") == repo.there("rev-parse", "main")


def test_a_prerelease_has_its_own_section_and_comes_before_its_release(repo):
    repo.release("a", "2.0.0-rc.1")
    assert "nothing under Unreleased" in repo.refused("release", "a", "2.0.0-rc.2")
    repo.edit(LOG, "[Unreleased]\n", "[Unreleased]\n\n### Fixed\n\n- More.\n")
    assert "not after 2.0.0-rc.1" in repo.refused("release", "a", "2.0.0-beta.1")
    repo.release("a", "major")
    assert "not after 2.0.0," in repo.refused("release", "a", "2.0.0-1")
    assert repo.git("tag").split() == ["a-v2.0.0", "a-v2.0.0-rc.1"]
    assert repo.run("notes", "a").startswith("### Fixed\n\n- More.\n- The [guide]")


def test_a_version_that_is_already_bumped_is_only_tagged(repo):
    assert "Move those entries under 1.0.0" in repo.refused("release", "a", "1.0.0")
    repo.edit(LOG, f"## [Unreleased]\n\n{NEWS}", "")
    head = repo.git("rev-parse", "HEAD")
    repo.release("a", "1.0.0")
    assert repo.git("rev-parse", "HEAD", "a-v1.0.0^").split() == [head, head]


def test_a_first_release_keeps_the_manifests_version(repo):
    repo.commit({LOG: "# Changelog\n\n## Unreleased\n\n- First.\n"})
    repo.git("remote", "remove", "origin")
    repo.release("a", "1.0.0")
    assert repo.git("show", "a-v1.0.0:CHANGELOG.md").endswith(f"## Unreleased\n\n## 1.0.0 - {today()}\n\n- First.")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "[unreleased]: /compare/a-v1.0.0...HEAD\n[1.0.0]: /tag/a-v1.0.0\n",
            "[unreleased]: /compare/a-v1.1.0...HEAD\n[1.1.0]: /compare/a-v1.0.0...a-v1.1.0\n[1.0.0]: /tag/a-v1.0.0\n",
        ),
        (
            "[unreleased]: /compare/a-v0.9.0...HEAD\n[1.0.0]: /compare/x...a-v1.0.0\n",
            "[unreleased]: /compare/a-v1.1.0...HEAD\n[1.1.0]: /compare/a-v1.0.0...a-v1.1.0\n"
            "[1.0.0]: /compare/x...a-v1.0.0\n",
        ),
        (
            "[unreleased]: /compare/a-v0.9.0...HEAD\n[1.0.0]: /notes\n",
            "[unreleased]: /compare/a-v1.1.0...HEAD\n[1.1.0]: /compare/a-v0.9.0...a-v1.1.0\n[1.0.0]: /notes\n",
        ),
        ("[1.0.0]: /tag/a-v1.0.0", "[1.1.0]: /tag/a-v1.1.0\n[1.0.0]: /tag/a-v1.0.0"),
        ("[1.0.0]: /compare/x..a-v1.0.0\n", "[1.1.0]: /compare/a-v1.0.0..a-v1.1.0\n[1.0.0]: /compare/x..a-v1.0.0\n"),
    ],
)
def test_link_definitions_follow_in_a_file_with_crlf_and_a_bom(bumped, before, after):
    def saved(text):
        return "\ufeff" + text.replace(": /", ": https://example.com/").replace("\n", "\r\n")

    text = "## [Unreleased]\n\n### Fixed\n\n- New.\n\n## [1.0.0] - 2020-01-01\n\n"
    dated = text.replace("### Fixed", "## [1.1.0] - 2030-02-03\n\n### Fixed")
    assert bumped({LOG: saved(text + before).encode()})[LOG] == saved(dated + after)


@pytest.mark.parametrize(
    ("unreleased", "older", "dated"),
    [
        ("## Unreleased", "## v1.0.0 (2020-01-01)", "## v1.1.0 (2030-02-03)"),
        ("## Unreleased", "## Version 1.0.0 — 2020-01-01 [YANKED]", "## Version 1.1.0 — 2030-02-03"),
        ("## Unreleased", "## 2020-01-01: a@1.0.0", "## 2030-02-03: a@1.1.0"),
        ("## Unreleased", "## 1.0.0", "## 1.1.0"),
        ("## [Unreleased] - ReleaseDate", "## [v1.0.0](https://x.test) - 2020-01-01", "## v1.1.0 - 2030-02-03"),
        ("# Unreleased", "# [1.0.0](/tag/v1.0.0) (2020-01-01)", "# [1.1.0](/tag/a-v1.1.0) (2030-02-03)"),
        ("Unreleased\n---", "1.0.0 (2020-01-01)\n---", "1.1.0 (2030-02-03)\n------------------"),
    ],
)
def test_the_new_heading_is_in_the_files_style(bumped, unreleased, older, dated):
    after = bumped({LOG: f"{unreleased}\n\n- New.\n\n{older}\n\n- First.\n"})
    assert after[LOG] == f"{unreleased}\n\n{dated}\n\n- New.\n\n{older}\n\n- First.\n"


def test_a_link_definition_has_the_new_headings_label(bumped):
    after = bumped({LOG: "## Unreleased\n\n- New.\n\n## [v1.0.0] - 2020-01-01\n\n[v1.0.0]: /tag/a-v1.0.0\n"})
    assert after[LOG].endswith("[v1.1.0]: /tag/a-v1.1.0\n[v1.0.0]: /tag/a-v1.0.0\n")


def test_specs_follow_a_new_tag_form(bumped):
    def specs(*tags):
        return " ".join(f"github:me/family#{tag}" for tag in tags) + " github:not-me/family#a-v1.0.0"

    own, root = specs("a-v1.0.0", "v1.0.0", "b-v1.0.0"), specs("a-v1.0.0", "v1.0.0", "b-v1.0.0", "a-old-v0.1.0")
    after = bumped({"plugfam.toml": 'release.tag = "{name}@{version}"', "packages/a/README.md": own, "README.md": root})
    assert after["packages/a/README.md"] == specs("@me/a@1.1.0", "@me/a@1.1.0", "b-v1.0.0")
    assert after["README.md"] == specs("@me/a@1.1.0", "v1.0.0", "b-v1.0.0", "a-old-v0.1.0")


def test_a_library_that_is_never_released_takes_no_tags(repo):
    repo.git("rm", "packages/a/CHANGELOG.md", "packages/zero/CHANGELOG.md")
    repo.edit("packages/a/package.json", "1.0.0", "1.1.0")
    repo.commit({"plugfam.toml": 'release.tag = "v{version}"', "README.md": ""})
    for _ in range(2):
        repo.release("b", "minor", "--push")
    assert repo.there("show", "v1.1.0:index.js") == "export default 'b'"


def test_each_place_of_a_fact_about_the_version_follows(repo):
    places = """["index.js#VERSION", "package.json#version", {file = "docs/guide.md", regex = 'Version (\\S+)'}]"""
    config = f'[[packages.a.facts]]\nname = "version"\nvalue = {places}\n'
    config += '[[packages.a.facts]]\nname = "protocol"\nvalue = ["index.js#WIRE", "index.js#SENT"]\n'
    config += '[[facts]]\nname = "pin"\nvalue = ["packages/a/package.json#version", "packages/b/index.js#A"]\n'
    source = "const VERSION = '1.0.0'\nconst WIRE = '1.0.0'\nconst SENT = '1.0.0'"
    repo.write({"packages/a/index.js": source, "packages/b/index.js": 'const A = "1.0.0"'})
    repo.commit({"plugfam.toml": config, "packages/a/docs/guide.md": "Version 1.0.0\n"})
    repo.release("a", "minor")
    assert repo.git("show", "a-v1.1.0:docs/guide.md") == "Version 1.1.0"
    assert repo.git("show", "a-v1.1.0:index.js") == source.replace("1.0.0", "1.1.0", 1)
    assert repo.read("packages/b/index.js") == 'const A = "1.1.0"'


def test_what_the_tag_lacks_is_told_and_nothing_is_rewritten(repo):
    guide = "[Terms](../../../LICENSE), [up](../README.md), [here](.)"
    repo.commit({"LICENSE": "MIT", "packages/a/docs/guide.md": guide, "packages/b/LICENSE.md": "MIT"})
    for flags in (["--dry-run"], []):
        assert re.findall("(?m)^! (.*)", repo.release("a", "minor", *flags)) == [
            "In the tag, links in docs/guide.md miss ../../LICENSE: use full addresses.",
            "The tag has no licence file: copy LICENSE into packages/a.",
        ]
    assert repo.git("show", "a-v1.1.0:docs/guide.md") == guide
    assert "! " not in repo.release("b", "minor", "--dry-run")


def test_githubs_runner_obeys_no_line_of_a_package(repo, monkeypatch):
    repo.edit(LOG, "loads.\n", "loads.\n\n::error::mine\n")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    said = repo.release("a", "minor", "--dry-run")
    assert "::error::mine" in said
    assert "::error" not in re.sub(r"(?s)::stop-commands::(\w+)\n.*?::\1::", "", said)


def test_a_checkout_with_autocrlf_ships_what_is_committed(repo):
    windows = repo.clone("windows", "--config=core.autocrlf=true")
    assert "hook" not in windows.release("a", "minor")
    assert "\r\n## [1.1.0]" in windows.read(LOG)
    assert "\r" not in windows.git("show", "a-v1.1.0:CHANGELOG.md")


def test_a_protected_branch_gets_a_pull_request_and_then_the_tag(repo):
    repo.git("switch", "-c", "bump")
    repo.release("a", "minor", "--bump-only", "--push")
    assert (repo.git("tag"), repo.there("rev-parse", "bump")) == ("", repo.git("rev-parse", "HEAD"))
    for command in ("switch main", "merge --squash bump", "commit -m Squashed", "push"):
        repo.git(*command.split())
    repo.hook("update", 'test "$1" != refs/heads/main', remote=True)
    repo.release("a", "minor", "--push")
    assert repo.there("log", "-1", "--format=%s", "a-v1.1.0^") == "Squashed"


def test_the_users_identity_message_and_signature_hold(repo):
    answer = "printf '\\n[GNUPG:] SIG_CREATED ' >&2; echo '-----BEGIN PGP SIGNATURE-----'"
    signer = repo.hook("signer", f"cat > /dev/null; {answer}")  # Git only asks it for a signature.
    repo.commit({"plugfam.toml": 'release.message = "Release {name} {version}"'})
    settings = {"user.name": "B", "gpg.program": signer}
    for key, value in (settings | {"commit.gpgSign": "true", "tag.gpgSign": "true"}).items():
        repo.git("config", key, value)
    repo.release("a", "minor")
    for name in ("HEAD", "a-v1.1.0^{}", "a-v1.1.0"):
        raw = repo.git("cat-file", "-p", name)
        assert "PGP SIGNATURE" in raw
        assert " B <a@example.com>" in raw
    assert repo.git("log", "-1", "--format=%s") == "Release @me/a 1.1.0"


def test_a_hook_that_refuses_leaves_the_files_as_they_were(repo):
    repo.hook("pre-commit", "echo Not today >&2; exit 1")
    assert "Not today" in repo.release("a", "minor", status=1)
    assert (repo.git("status", "--porcelain"), repo.git("tag"), repo.git("rev-list", "--count", "HEAD")) == (
        "",
        "",
        "1",
    )


def test_what_a_hook_changes_is_what_ships(repo):
    repo.hook("pre-commit", "echo '// formatted' >> packages/a/index.js; git add --update")
    repo.release("a", "minor")
    assert repo.git("show", "a-v1.1.0:index.js").endswith("// formatted")


def test_inherited_variables_send_no_write_elsewhere(repo, monkeypatch):
    other = repo.clone("other")
    before = other.snapshot()
    for name, path in {"DIR": ".git", "WORK_TREE": "", "INDEX_FILE": ".git/index"}.items():
        monkeypatch.setenv(f"GIT_{name}", str(other.path / path))
    repo.release("a", "minor")
    assert (repo.git("tag"), other.snapshot()) == ("a-v1.1.0", before)


@pytest.mark.parametrize(
    ("script", "keys", "why"),
    [
        ("node -p 'Math.random()' > dist/a", {}, "Two builds of the same commit differ in dist/a"),
        ("pwd > dist/a", {}, "writes its own folder's path into dist/a"),
        ("true", {"devDependencies": {"ms": "^2"}}, "no package-lock.json pins what the build uses (ms)"),
    ],
)
def test_a_build_that_could_not_be_repeated_is_refused(single, script, keys, why):
    repo = single(scripts={"build": f"mkdir dist && {script}"}, files=["dist", "docs"], **keys)
    assert why in repo.refused("release", "@me/one", "minor")


def test_a_push_names_the_other_commits_that_it_sends(repo):
    repo.release("a", "minor")
    assert "unpushed" not in repo.release("a", "minor", "--push", "--dry-run")
    repo.git("commit", "--allow-empty", "-m", "WIP: a parser")
    assert "unfinished, unpushed work" in repo.refused("release", "a", "minor", "--push")
    repo.git("commit", "--amend", "--allow-empty", "-m", "Wipe the cache")
    for flags in (["--dry-run"], []):
        said = repo.release("a", "minor", "--push", *flags)
        assert re.search(r'also sends 1 unpushed commit:\n +\w+ "Wipe the cache"\n', said)
        assert "to origin, with 1 other commit" in said


def test_workflows_that_the_tag_cannot_start_are_named(repo):
    triggers = {
        "any.yml": "on:\n  push:\n    tags: ['**']",
        "digits.yaml": "on: {push: {tags: 'a-v[0-9]+.[0-9]+.[0-9]+'}}",
        "page.yml": "'on': [release]",
        "sibling.yml": "on: {push: {tags: ['b-v*']}}",
        "tests.yml": "on: {push: {branches: [release]}, pull_request: }",
    }
    repo.commit({f".github/workflows/{name}": text for name, text in triggers.items()})
    assert "a-v1.1.0 will not start any.yml, digits.yaml and page.yml," in repo.release("a", "minor", "--dry-run")


def test_control_characters_in_the_changelog_are_text_in_the_tag(repo):
    repo.edit(LOG, "loads.", "loads \x1b[2J\x07\x9b,\tnaïvely.")
    repo.release("a", "minor")
    assert "loads \\x1b[2J\\x07\\x9b,\tnaïvely." in repo.git("cat-file", "tag", "a-v1.1.0")


def test_a_dry_run_shows_a_last_line_with_no_line_break_as_git_does(repo):
    repo.commit({"packages/a/package.json": repo.read("packages/a/package.json").replace("\n", "")})
    assert "}\n  \\ No newline at end of file\n" in repo.release("a", "minor", "--dry-run")
