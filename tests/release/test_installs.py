"""Tags are installed by npm and by the real OpenCode."""

import json
import shutil
import subprocess

import pytest

from plugfam.packagers.npm import command as npm
from support import REPOSITORY

PLUGIN = """export default {
  id: "one",
  setup() {},
  server: async () => ({ tool: { one_hello: { description: "Greets", args: {}, execute: async () => "hello" } } }),
}
"""


def test_opencode_github_out_of_this_monorepo(repo, opencode, npm_install):
    repo.git("rm", "-r", ".")
    names = subprocess.check_output(["git", "ls-files", "-z"], cwd=REPOSITORY, text=True).split("\0")[:-1]
    for name in (name for name in names if (REPOSITORY / name).is_file()):
        (repo.path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, repo.path / name)
    log = "packages/opencode-github/CHANGELOG.md"
    rest = repo.read(log).replace("## [Unreleased]", "").replace("\n\n", "\n\n## [Unreleased]\n\n- New.\n\n", 1)
    repo.commit({log: rest})

    assert "is active in OpenCode" in repo.release("opencode-github", "99.0.0", "--push")

    spec = f"git+{repo.remote.as_uri()}#opencode-github-v99.0.0"
    manifest = json.loads((npm_install(spec) / "@plugfam/opencode-github/package.json").read_text())
    assert (manifest["name"], manifest["version"]) == ("@plugfam/opencode-github", "99.0.0")
    status = opencode("2.2.5").project(spec).rpc("github.platform", "status")
    assert "99.0.0" in json.dumps(status)


@pytest.mark.usefixtures("each_npm")
def test_a_built_single_package_repository(single, github, opencode, npm_install):
    build = 'test -z "$GITHUB_TOKEN" && mkdir dist && cp index.js dist/'
    scripts = {"build": build, "postinstall": "exit 1"}
    repo = single(type="module", main="dist/index.js", files=["dist", "docs"], scripts=scripts)
    repo.commit({"index.js": PLUGIN})
    repo.release("@me/one", "major", "--push")
    repo.run("publish", "v2.0.0")

    spec = f"git+{repo.remote.as_uri()}#v2.0.0"
    assert (npm_install(spec) / "@me/one/dist/index.js").read_text() == PLUGIN
    assert opencode("2.2.5").project(spec).plugin_state().id == "one"
    assert opencode("1.19.5").project(spec).call_tool("one_hello", {}).text == "hello"


@pytest.mark.live
def test_a_plugin_that_fails_in_its_host_is_not_tagged(single):
    repo = single(type="module", keywords=["opencode-plugin"], opencode={"host": ">=2.2.5 <2.3.0"})
    repo.commit({"index.js": f'export const TESTED_HOSTS = ["2.2.5"]\nthrow new Error("broken")\n{PLUGIN}'})
    repo.edit("README.md", "# one\n", "# one\n\nTested on OpenCode 2.2.5.\n")
    said = repo.refused("release", "@me/one", "minor")
    assert "broken" in said
    assert "fails in a host" in said
    repo.release("@me/one", "minor", "--no-live")


@pytest.mark.live
def test_a_plugin_that_names_no_tested_host_is_tried_in_the_default_one(single):
    repo = single(type="module", keywords=["opencode-plugin"])
    repo.commit({"index.js": PLUGIN})
    assert "@me/one is active in OpenCode" in repo.release("@me/one", "minor", "--dry-run")
    repo.commit({"index.js": f'throw new Error("broken")\n{PLUGIN}'})
    assert "broken" in repo.refused("release", "@me/one", "minor", "--push")


@pytest.mark.live
def test_an_unfetched_dependency_stops_no_release_in_a_default_host(single, opencode, monkeypatch, tmp_path):
    opencode("2.2.5")  # so that the host is in the cache
    repo = single(type="module", keywords=["opencode-plugin"], dependencies={"ms": "2.1.3"})
    repo.commit({"index.js": PLUGIN})
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "empty"))
    assert "could not be tried in OpenCode 2.2.5: cannot install" in repo.release("@me/one", "minor")


@pytest.mark.live
def test_many_plugins_are_tried_together_and_one_that_fails_stops_them_all(repo):
    keys = '"type": "module", "keywords": ["opencode-plugin"], "opencode": {"host": ">=2.2.5 <2.3.0"}, "main"'
    repo.edit("packages/b/package.json", '"@me/a": "^1.0.0"', "")
    repo.git("rm", "package-lock.json")
    for name in ("a", "b"):
        source = f'const TESTED_HOSTS = ["2.2.5"]\nexport default {{ id: "{name}", setup() {{}} }}\n'
        repo.write({f"packages/{name}/index.js": source})
        repo.edit(f"packages/{name}/package.json", '"main"', keys)
        repo.edit(f"packages/{name}/README.md", f"# {name}\n", f"# {name}\n\nTested on OpenCode 2.2.5.\n")
    said = repo.release("@me/*", "--dry-run")
    assert "@me/a is active in OpenCode 2.2.5" in said
    assert "@me/b is active in OpenCode 2.2.5" in said
    repo.edit("packages/b/index.js", "export default", 'throw new Error("broken")\nexport default')
    assert "fails in a host" in repo.refused("release", "@me/*")


def test_npm_ci_still_works_after_a_major_release(repo):
    members = {"packages/c": {"dependencies": {"@me/a": "1.x"}}, "examples/d": {"dependencies": {"@me/a": "~1.0"}}}
    members["packages/e"] = {"peerDependencies": {"@me/a": ">=1.0.0 <2.0.0"}}
    for folder, keys in members.items():
        manifest = {"name": folder.rpartition("/")[2], "version": "1.0.0", "private": True, **keys}
        repo.write({f"{folder}/package.json": json.dumps(manifest)})
    repo.edit("package.json", '"packages/*"', '"packages/*", "examples/*"')
    (repo.path / "package-lock.json").unlink()
    npm.run("install", "--offline", "--package-lock-only", cwd=repo.path)
    repo.commit({})
    repo.release("a", "major")
    npm.run("ci", "--offline", cwd=repo.path)
    assert json.loads(repo.read("node_modules/@me/a/package.json"))["version"] == "2.0.0"
