"""A tag has the form and the tree of the package's newest one."""

import json
from pathlib import Path

import pytest

from plugfam.release import workflows

from .conftest import Repo

MARKETPLACE = ".claude-plugin/marketplace.json"
PLUGIN = "plugins/tea/.claude-plugin/plugin.json"


def is_on_the_branch(repo, tag):
    return repo.git("rev-parse", f"{tag}^{{commit}}") == repo.git("rev-parse", "HEAD")


def add_plugin(repo, source, version="3.0.0"):
    entry = {"name": "tea", "source": source, "version": version, "description": "Tea."}
    files = {
        MARKETPLACE: json.dumps({"name": "yard", "owner": {"name": "Me"}, "plugins": [entry]}),
        PLUGIN: json.dumps({"name": "tea", "version": "3.0.0", "description": "Tea."}),
        "plugins/tea/.codex-plugin/plugin.json": json.dumps({"name": "tea", "version": "3.0.0"}),
        "plugins/tea/skills/brew/SKILL.md": "---\nname: brew\ndescription: Brews.\n---\nBrew.\n",
    }
    repo.commit(files)


def entry(repo):
    return json.loads(repo.read(MARKETPLACE))["plugins"][0]


@pytest.mark.parametrize("prefix", ["@me/a@", "a--v", "packages/a/v"])
def test_the_newest_tag_is_followed(repo, github, prefix):
    repo.git("tag", f"{prefix}1.0.0")
    repo.git("push", "--tags")
    repo.release("a", "minor")
    tag = f"{prefix}1.1.0"
    assert is_on_the_branch(repo, tag)
    assert repo.git("log", "-1", "--format=%s") == f"chore(release): {tag}"
    repo.release("a", "minor", "--push")
    assert "Nothing new" in repo.release("a", "minor", "--push")
    repo.run("publish", tag)
    (published,) = github.releases
    assert published["assets"] == []
    assert "1.1.0/packages/a/docs/guide.md" in published["body"]
    assert repo.run("notes", tag).strip() == published["body"].strip()


@pytest.mark.parametrize("is_merged_first", [False, True])
def test_an_ordinary_tag_is_staged(repo, github, tmp_path, is_merged_first):
    repo.commit({"plugfam.toml": '[release]\ntree = "repository"\n'})
    repo.git("push")
    if is_merged_first:
        repo.release("a", "minor", "--bump-only", "--push")
    repo.release("a", "1.1.0", "--stage", tmp_path / "stage")
    repo.clone("job").run("publish", "--from", tmp_path / "stage")
    assert repo.there("rev-parse", "a-v1.1.0^{commit}") == repo.there("rev-parse", "main")


def test_the_tree_can_be_chosen(repo):
    repo.git("tag", "@me/a@1.0.0")
    repo.commit({"plugfam.toml": '[release]\ntree = "package"\n'})
    repo.release("a", "minor")
    assert "index.js" in repo.git("ls-tree", "--name-only", "@me/a@1.1.0").split()


def test_a_bare_tag_is_followed_only_by_its_one_owner(repo):
    add_plugin(repo, "./plugins/tea")
    repo.git("tag", "v3.0.0")
    repo.edit("plugins/tea/skills/brew/SKILL.md", "Brew.", "Brew well.")
    repo.release("tea", "patch")
    repo.release("tea", "patch", "--push")
    assert is_on_the_branch(repo, "v3.0.1")


def test_packages_that_share_a_bare_tag_get_their_own(repo):
    repo.git("tag", "v1.0.0")
    repo.release("a", "minor")
    assert repo.git("tag").split() == ["a-v1.1.0", "v1.0.0"]


def test_a_marketplace_plugin_gets_the_tag_of_claude_code(repo):
    add_plugin(repo, "./plugins/tea")
    repo.release("tea", "minor")
    assert is_on_the_branch(repo, "tea--v3.1.0")
    assert entry(repo)["version"] == "3.1.0"
    assert not repo.git("ls-files", "plugins/tea/CHANGELOG.md")
    for manifest in (PLUGIN, "plugins/tea/.codex-plugin/plugin.json"):
        assert json.loads(repo.read(manifest))["version"] == "3.1.0"


@pytest.mark.parametrize(
    ("pin", "expected"),
    [
        ({"ref": "tea--v3.0.0"}, "tea--v3.0.1"),
        ({"ref": "tea--v2.0.0"}, "tea--v2.0.0"),
        ({"ref": "tea--v3.0.0", "url": "https://github.com/other/tea.git"}, "tea--v3.0.0"),
        ({"ref": "tea--v3.0.0", "sha": "a" * 40}, "tea--v3.0.0"),
    ],
)
def test_an_entry_that_is_pinned_to_the_last_release_moves(repo, pin, expected):
    add_plugin(repo, {"source": "git-subdir", "url": "https://github.com/me/family.git", "path": "plugins/tea"} | pin)
    repo.git("tag", "tea--v3.0.0")
    repo.edit("plugins/tea/skills/brew/SKILL.md", "Brew.", "Brew well.")
    said = repo.release("tea", "patch")
    assert entry(repo)["source"]["ref"] == expected
    assert (entry(repo)["version"] == "3.0.1") == (expected == "tea--v3.0.1")
    assert ("by `sha`" in said) == ("sha" in pin)


def test_committed_output_must_be_what_the_build_makes(single):
    repo = single(main="lib/index.js", scripts={"build": "cp index.js lib/index.js"})
    repo.commit({"lib/index.js": "stale"})
    repo.git("tag", "v1.0.0")
    assert "a new build differs in lib/index.js" in repo.refused("release", "@me/one", "minor")
    repo.commit({"lib/index.js": repo.read("index.js")})
    assert "lacks" not in repo.release("@me/one", "minor")
    assert is_on_the_branch(repo, "v1.1.0")


BUILT = {"main": "dist/index.js", "files": ["dist"], "scripts": {"build": "mkdir -p dist && cp index.js dist"}}


def test_output_that_an_ordinary_tag_lacks_is_named(single):
    repo = single(**BUILT)
    repo.git("tag", "v1.0.0")
    said = repo.release("@me/one", "minor")
    assert "files to publish from v1.1.0" in said
    assert "v1.1.0 lacks dist/index.js" in said
    assert "run `npm run build && npm publish` here" in said


@pytest.mark.parametrize(
    ("events", "step", "expected"),
    [
        ("{push: {tags: [v*]}}", "{run: pnpm -r publish}", "the tag is pushed"),
        ("{release: {types: [published]}}", "{run: npm publish --provenance}", "the tag has its GitHub Release"),
        ("{push: {branches: [main]}}", "{uses: changesets/action@v1, with: {publish: x}}", "main is pushed"),
        ("{push: {branches: [main]}}", "{uses: changesets/action@v1}", None),
        ("{push: {branches: [main]}}", "{run: npx semantic-release}", None),
        ("{push: {tags: [kit-v*]}}", "{run: npm publish}", None),
        ("{push: {tags: [v*]}}", "{run: npm publish --dry-run}", None),
        ("{push: {tags: [v*]}}", "{run: '# npm publish'}", None),
    ],
)
def test_the_workflow_that_publishes_a_tag(tmp_path, events, step, expected):
    (tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".github/workflows/npm.yml").write_text(f"on: {events}\njobs:\n  one:\n    steps: [{step}]\n")
    found = workflows.publishing(tmp_path, "v1.1.0", "main")
    assert found.startswith(f"npm.yml publishes it once {expected}") if expected else found is None


def test_a_marketplace_plugin_must_have_its_server_committed(single):
    repo = single(**BUILT)
    server = {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/dist/index.js"]}
    marketplace = {"name": "yard", "owner": {"name": "Me"}, "plugins": [{"name": "one", "source": "./"}]}
    files = {
        ".claude-plugin/plugin.json": json.dumps({"name": "one", "version": "1.0.0"}),
        ".claude-plugin/marketplace.json": json.dumps(marketplace),
        ".mcp.json": json.dumps({"mcpServers": {"one": server}}),
    }
    repo.commit(files)
    assert "dist/index.js is missing" in repo.refused("release", "@me/one", "minor", "--no-live")
    repo.commit({".gitignore": "", "dist/index.js": repo.read("index.js")})
    assert "Tagged v1.1.0" in repo.release("@me/one", "minor", "--no-live")


def address_for(host, repo):
    """An address that the host's own Git takes for the bare remote."""
    address = "https://yard.example/family.git"
    with (host.home / ".gitconfig").open("a") as config:
        config.write(f'[url "{repo.remote.as_uri()}"]\n\tinsteadOf = {address}\n')
    return address


def succeed(host, *arguments):
    finished = host.manage(*arguments)
    assert finished.status == 0, finished.output
    return finished


@pytest.mark.live
@pytest.mark.parametrize("is_pinned", [False, True])
def test_claude_code_updates_a_released_plugin(repo, new_host, is_pinned):
    host = new_host("claude-code")
    address = address_for(host, repo)
    pin = {"source": "git-subdir", "url": address, "path": "plugins/tea", "ref": "tea--v3.0.0"}
    repo.write({"package.json": repo.read("package.json").replace(', "repository": "me/family"', "")})
    add_plugin(repo, pin if is_pinned else "./plugins/tea")
    repo.git("tag", "tea--v3.0.0")
    repo.git("push", "--tags", "origin", "main")
    succeed(host, "plugin", "marketplace", "add", address)
    succeed(host, "plugin", "install", "tea@yard")

    def skill_after_update():
        succeed(host, "plugin", "marketplace", "update", "yard")
        succeed(host, "plugin", "update", "tea@yard")
        installed = json.loads(succeed(host, "plugin", "list", "--json").stdout)
        (plugin,) = [plugin for plugin in installed if plugin["id"] == "tea@yard"]
        return Path(plugin["installPath"], "skills/brew/SKILL.md").read_text()

    repo.edit("plugins/tea/skills/brew/SKILL.md", "Brew.", "Brew well.")
    repo.git("push")
    assert "Brew well." not in skill_after_update()
    repo.release("tea", "--push")
    assert "Brew well." in skill_after_update()


@pytest.mark.live
def test_gemini_installs_a_tag_of_a_monorepo(repo, new_host):
    repo.commit({"plugins/pot/gemini-extension.json": json.dumps({"name": "pot", "version": "1.0.0"})})
    repo.release("pot", "minor", "--push")
    host = new_host("gemini")
    address = address_for(host, repo)
    succeed(host, "extensions", "install", address, "--ref", "pot-v1.1.0", "--consent", "--skip-settings")
    assert '"version": "1.1.0"' in succeed(host, "extensions", "list", "--output-format", "json").output


@pytest.mark.parametrize(
    ("last_tag", "before", "after"),
    [("v3.0.0", "3.0.0", "3.0.1"), ("v3.0.0", "1.0.0", "1.0.0"), ("tea--v3.0.0", "3.0.0", "3.0.0")],
)
def test_a_bare_tag_moves_the_versions_of_the_repository_that_were_in_step(repo, last_tag, before, after):
    add_plugin(repo, "./plugins/tea")
    additions = {MARKETPLACE: {"metadata": {"version": before}}}
    additions |= {path: {"version": before} for path in ("package.json", "package-lock.json")}
    repo.commit({path: json.dumps(json.loads(repo.read(path)) | keys) for path, keys in additions.items()})
    repo.git("tag", last_tag)
    repo.edit("plugins/tea/skills/brew/SKILL.md", "Brew.", "Brew well.")
    repo.release("tea", "patch")
    assert json.loads(repo.read(MARKETPLACE))["metadata"]["version"] == after
    assert json.loads(repo.read("package.json"))["version"] == after
    assert json.loads(repo.read("package-lock.json"))["version"] == after
    assert "Nothing new" in repo.release("tea", "patch")


def test_an_ordinary_tag_keeps_a_link_that_npm_would_drop(single):
    repo = single()
    (repo.path / "AGENTS.md").symlink_to("README.md")
    repo.commit({})
    assert "AGENTS.md is a symbolic link" in repo.refused("release", "@me/one", "minor")
    repo.git("tag", "v1.0.0")
    assert "npm leaves it out of an install" in repo.release("@me/one", "minor")
    assert repo.git("ls-tree", "v1.1.0", "AGENTS.md").startswith("120000")
    assert "#v1.1.0" in repo.read("AGENTS.md")


def test_a_plugin_that_a_host_clones_ships_its_links_as_copies(single):
    repo = single()
    (repo.path / "AGENTS.md").symlink_to("index.js")
    (repo.path / "manual").symlink_to("docs")
    repo.commit({"gemini-extension.json": json.dumps({"name": "one", "version": "1.0.0"})})
    repo.release("@me/one", "minor")
    assert repo.git("show", "v1.1.0:AGENTS.md") == "export default 'one'"
    assert repo.git("show", "v1.1.0:manual/guide.md") == "# Guide"


def link_to_a_sibling(repo):
    repo.write({"shared/brew.py": "print('tea')\n", "shared/lib/pot.py": "POT = 1\n"})
    (repo.path / "shared/lib/again.py").symlink_to("../brew.py")
    (repo.path / "shared/lib/circle").symlink_to("..")
    (repo.path / "plugins/tea").mkdir(parents=True)
    (repo.path / "plugins/tea/brew.py").symlink_to("../../shared/brew.py")
    (repo.path / "plugins/tea/lib").symlink_to("../../shared/lib")
    (repo.path / "plugins/tea/NOTES.md").symlink_to("skills/brew/SKILL.md")
    add_plugin(repo, "./plugins/tea")


def test_a_package_tag_has_a_copy_of_what_a_link_out_of_the_plugin_leads_to(repo):
    repo.write({"plugfam.toml": '[release]\ntree = "package"\ntag = "{folder}-v{version}"\n'})
    link_to_a_sibling(repo)
    repo.release("tea", "--no-live")
    assert repo.git("show", "tea-v3.0.0:brew.py") == "print('tea')"
    assert repo.git("ls-tree", "--name-only", "tea-v3.0.0:lib").split() == ["again.py", "pot.py"]
    assert repo.git("show", "tea-v3.0.0:lib/again.py") == "print('tea')"
    assert repo.git("ls-tree", "tea-v3.0.0", "NOTES.md").startswith("120000")


def test_a_repository_tag_keeps_a_link_to_a_sibling_and_its_target_counts_as_the_plugins(repo):
    link_to_a_sibling(repo)
    repo.release("tea", "--no-live")
    assert repo.git("ls-tree", "tea--v3.0.0", "plugins/tea/brew.py").startswith("120000")
    repo.commit({"shared/other.py": ""})
    assert "Nothing to release" in repo.run("status", "plugins/tea")
    repo.commit({"shared/lib/pot.py": "POT = 2\n"})
    assert "changes in shared/lib/pot.py" in repo.run("status", "plugins/tea")
    assert "Tagged tea--v3.0.1" in repo.release("tea", "--no-live")


@pytest.mark.parametrize("target", ["../../shared/gone.py", "../../../remote.git/HEAD", "../../.git/config"])
def test_a_link_to_no_file_of_the_repository_is_refused(repo, target):
    add_plugin(repo, "./plugins/tea")
    (repo.path / "plugins/tea/brew.py").symlink_to(target)
    repo.commit({})
    assert "brew.py is a symbolic link to no file" in repo.refused("release", "tea", "--no-live")


@pytest.mark.parametrize(
    ("source", "moves"),
    [
        ({"source": "npm", "package": "@me/one"}, True),
        ({"source": "github", "repo": "me/family"}, True),
        ({"source": "npm", "package": "@me/one", "version": "1.0.0"}, False),
        ({"source": "npm", "package": "@you/one"}, False),
        ({"source": "github", "repo": "you/family"}, False),
    ],
)
def test_an_entry_that_installs_the_newest_release_gets_its_version(single, source, moves):
    repo = single()
    listed = {"name": "one", "source": source, "version": "1.0.0"}
    marketplace = {"name": "yard", "owner": {"name": "Me"}, "plugins": [listed]}
    repo.commit({MARKETPLACE: json.dumps(marketplace), ".claude-plugin/plugin.json": '{"name": "one"}'})
    repo.release(".", "minor", "--no-live")
    assert entry(repo)["version"] == ("1.1.0" if moves else "1.0.0")


@pytest.mark.parametrize(("newest", "is_its_changelog"), [("3.0.0", True), ("7.0.0", False)])
def test_the_only_plugin_may_have_its_changelog_at_the_top(tmp_path, monkeypatch, github, newest, is_its_changelog):
    changelog = f"# Changelog\n\n## [Unreleased]\n\n- It steeps.\n\n## [{newest}] - 2020-01-01\n\n- First.\n"
    tooling = json.dumps({"name": "tea", "version": "3.0.0", "repository": "me/family"})
    readme = "# Tea\n\nA plugin for Claude Code.\n"
    repo = Repo.create(tmp_path, {"README.md": readme, "CHANGELOG.md": changelog, "package.json": tooling})
    add_plugin(repo, "./plugins/tea")
    repo.git("tag", "v3.0.0")
    repo.commit({"plugins/tea/skills/brew/more.md": "More.\n"})
    repo.release("tea", "minor", "--no-live", "--push")
    assert ("## [3.1.0]" in repo.read("CHANGELOG.md")) == is_its_changelog
    assert ('"3.1.0"' in repo.read("package.json")) == is_its_changelog
    assert "Tagged" not in repo.release("tea", "minor", "--no-live", "--push")  # a rerun knows its own bump
    monkeypatch.setenv("GITHUB_REPOSITORY", "me/family")
    repo.run("publish", "v3.1.0")
    assert ("It steeps." in github.releases[0]["body"]) == is_its_changelog
