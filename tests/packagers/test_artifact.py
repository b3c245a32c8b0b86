import json
import os
import subprocess
import sys

import psutil
import pytest

from plugfam.packagers import ArtifactError
from plugfam.packagers.builder import Builder
from plugfam.packagers.npm import command as npm
from plugfam.packagers.package_json import manifests
from plugfam.workspace import git

ROOT = {"name": "family", "private": True, "workspaces": ["packages/*"]}
BUILD = "mkdir -p dist && cp src.js dist/index.js"


def manifest(name="a", **keys):
    return {"name": name, "version": "1.0.0", **keys}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())


def commit(repo):
    git.run("add", "--all", cwd=repo)
    git.run("-c", "user.name=A", "-c", "user.email=a@b", "commit", "--no-gpg-sign", "-m", "Change", cwd=repo)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def repo(tmp_path):
    git.run("init", "my repo", cwd=tmp_path)
    write(tmp_path / "my repo", {"package.json": ROOT, ".gitignore": "dist\n*.secret\n"})
    return tmp_path / "my repo"


@pytest.fixture
def build(tmp_path, repo):
    """Writes the files of packages/a and builds it."""

    def build(files, commit=None):
        write(repo / "packages/a", files)
        return Builder(tmp_path, commit).tree(repo / "packages/a")

    return build


@pytest.mark.usefixtures("each_npm")
def test_a_built_workspace_package_installs_from_git_and_the_checkout_is_untouched(repo, tmp_path):
    marker = tmp_path / "marker"
    scripts = {"build": f"{BUILD} && node -e 'require(\"kit\")'", "postinstall": f"touch {marker}", "test": "true"}
    keys = {"main": "dist/index.js", "files": ["dist", "run"], "devDependencies": {"kit": "*"}}
    write(repo / "packages/kit", {"package.json": manifest("kit", private=True), "index.js": ""})
    write(repo / "packages/a", {"package.json": manifest(scripts=scripts, **keys), "src.js": "built", "run": ""})
    (repo / "packages/a/run").chmod(0o755)
    npm.run("install", "--package-lock-only", "--ignore-scripts", cwd=repo)
    commit(repo)
    before = contents(repo)

    spec = git.install_spec(Builder(tmp_path, "HEAD").tree(repo / "packages/a"), tmp_path / "remote", "a-v1.0.0")
    write(tmp_path / "user", {"package.json": {}})
    npm.run("install", "--allow-git=root", spec, cwd=tmp_path / "user")

    installed = contents(tmp_path / "user/node_modules/a")
    assert spec.endswith("/remote#a-v1.0.0")
    assert json.loads(installed.pop("package.json")) == manifest(scripts={"test": "true"}, **keys)
    assert installed == {"dist/index.js": b"built", "run": b""}
    assert os.access(tmp_path / "user/node_modules/a/run", os.X_OK)
    assert not marker.exists()
    assert contents(repo) == before


def test_packages_share_one_copy_and_one_install(repo, tmp_path):
    for name in "ab":  # A second install or copy would lose the first build's line.
        script = f"echo {name} >> ../../node_modules/log && cp ../../node_modules/log log.txt"
        write(repo / "packages" / name, {"package.json": manifest(name, scripts={"build": script})})
    npm.run("install", "--package-lock-only", cwd=repo)
    builder = Builder(tmp_path)
    assert [(builder.tree(repo / "packages" / name) / "log.txt").read_text() for name in "ab"] == ["a\n", "a\nb\n"]


def test_a_reset_forgets_the_build_and_keeps_the_install(repo, tmp_path):
    script = "mkdir dist && echo more >> a.txt && echo built >> ../../node_modules/log && cp ../../node_modules/log ."
    write(repo / "packages/a", {"package.json": manifest(scripts={"build": script}), "a.txt": ""})
    commit(repo)
    builder = Builder(tmp_path, "HEAD")
    builder.tree(repo / "packages/a")
    builder.reset()
    second = contents(builder.tree(repo / "packages/a"))
    assert (second["a.txt"], second["log"]) == (b"more\n", b"built\nbuilt\n")


def test_the_working_tree_and_a_commit(repo, build):
    write(repo / "packages/a", {"package.json": manifest(), "edited": "old\n", "deleted": ""})
    commit(repo)
    git.run("config", "core.autocrlf", "true", cwd=repo)
    (repo / "packages/a/deleted").unlink()
    working = contents(build({"edited": "new", "added": "", "key.secret": ""}))
    committed = contents(build({}, "HEAD"))
    assert (set(working), working["edited"]) == ({"package.json", "edited", "added"}, b"new")
    assert (set(committed), committed["edited"]) == ({"package.json", "edited", "deleted"}, b"old\n")


def test_a_folder_outside_git_with_nothing_to_build_installs_nothing(tmp_path):
    files = {"package.json": manifest(devDependencies={"x": "file:none"}), "index.js": "", "a.secret": ""}
    write(tmp_path / "plain", {**files, ".gitignore": "*.secret"})
    assert set(contents(Builder(tmp_path).tree(tmp_path / "plain"))) == {"package.json", "index.js"}


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo no $((6 * 7)) in $PWD/a.js; exit 1", "no 42 in packages/a/a.js"),
        ("""node -e 'child_process.execFileSync("sh", ["-c", "echo no; false"], {stdio: "inherit"})'""", "no"),
    ],
)
def test_a_failed_build_shows_its_own_output_alone(build, script, said):
    with pytest.raises(ArtifactError) as caught:
        build({"package.json": manifest(scripts={"build": script})})
    assert str(caught.value) == f"a: `npm run build` failed:\n{said}"


def test_no_script_gets_the_token(repo, build, tmp_path, monkeypatch):
    """npm 10 runs a linked folder's `prepare` as it installs, despite --ignore-scripts."""
    for name in ("GITHUB_TOKEN", "GH_TOKEN"):
        monkeypatch.setenv(name, "the-token")
    report = f'echo "has $GITHUB_TOKEN$GH_TOKEN" >> "{tmp_path}/seen"'
    write(repo / "tool", {"package.json": manifest("tool", scripts={"prepare": report})})
    build({"package.json": manifest(scripts={"build": report}, devDependencies={"tool": "file:../../tool"})})
    assert set((tmp_path / "seen").read_text().splitlines()) == {"has "}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to unwind on")
def test_a_stopped_build_leaves_no_process(repo, tmp_path):
    started = tmp_path / "started"
    keys = {"main": "index.js", "opencode": {}, "scripts": {"build": f'sleep 60 & touch "{started}"; wait'}}
    write(repo / "packages/a", {"package.json": manifest(**keys)})
    with subprocess.Popen([sys.executable, "-m", "plugfam", "live", "--host", "2.2.5"], cwd=repo) as run:
        while not started.exists():
            with pytest.raises(subprocess.TimeoutExpired):
                run.wait(0.1)
        children = psutil.Process(run.pid).children(recursive=True)
        run.terminate()
        assert run.wait(20) == 130
    assert psutil.wait_procs(children, 10)[1] == []


@pytest.mark.usefixtures("each_npm")
def test_a_lock_file_that_is_out_of_step_is_named(repo, build):
    npm.run("install", "--package-lock-only", cwd=repo)
    with pytest.raises(ArtifactError, match=r"^a: the lock file is out of step .*a@1.0.0.* run `npm install` and .*$"):
        build({"package.json": manifest(scripts={"build": "true"})})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"main": "dist/index.js"}, r'dist/index.js \("main"'),
        ({"exports": {".": {"import": "./index.js"}}, "files": ["other"]}, r'index.js \("exports"'),
        ({"dependencies": {"x": "workspace:*"}}, '"x": "workspace:'),
        ({"optionalDependencies": {"x": "file:../kit"}}, '"x": "file:'),
        ({"peerDependencies": {"kit": "^1.0.0"}}, '"kit": ".1.0.0" cannot be installed outside.*version$'),
        ({"dependencies": {"ms": "^99.0.0"}}, '"ms": ".99.0.0" cannot be installed outside.*release.tree'),
        ({"scripts": ["build"]}, "must be JSON objects"),
    ],
)
def test_what_would_not_install_is_refused(repo, build, keys, message):
    write(repo / "packages", {"kit/package.json": manifest("kit", private=True), "ms/package.json": manifest("ms")})
    with pytest.raises(ArtifactError, match=message):
        build({"package.json": manifest(**keys), "index.js": "", "dist/index.js": "stale"})


def test_near_misses_ship(repo, build):
    write(repo / "packages", {"kit/package.json": manifest("kit", private=True), "ms/package.json": manifest("ms")})
    keys = {
        "main": "./lib",
        "exports": {".": {"types": "./none.d.ts", "default": "./lib/index.js"}, "./*": "./lib/*.js", "./no": None},
        "dependencies": {"ms": "^2.1.3"},
        "peerDependencies": {"kit": "*"},
        "peerDependenciesMeta": {"kit": {"optional": True}},
    }
    assert "lib/index.js" in contents(build({"package.json": manifest(**keys), "lib/index.js": ""}))


def test_an_export_condition_of_the_authors_own_need_not_ship(build):
    keys = {"exports": {".": {"source": "./src/a.ts", "default": "./a.js"}}, "files": ["a.js"]}
    tree = build({"package.json": manifest(**keys), "a.js": "", "src/a.ts": ""})
    assert set(contents(tree)) == {"package.json", "a.js"}


@pytest.mark.parametrize(("files", "message"), [({"x": ""}, "no package.json"), ({"package.json": "{"}, "valid JSON")])
def test_no_readable_manifest(build, files, message):
    with pytest.raises(ArtifactError, match=message):
        build(files)


def test_agent_zero_ships_its_files_less_tests_and_export_ignore(repo, build):
    write(repo, {".gitattributes": "*.psd export-ignore\n"})
    kept = {"plugin.yaml": "name: a", "tools/tests/é.py": "", "docs.md": ""}
    left_out = ["tests/test_a.py", "docs/deep/a.md", "notes/a.md", "art/icon.psd", "key.secret"]
    attributes = ".gitattributes export-ignore\n/docs export-ignore\nnotes/ export-ignore\n"
    assert set(contents(build({**kept, **dict.fromkeys(left_out, ""), ".gitattributes": attributes}))) == set(kept)


def test_an_agent_zero_plugin_with_a_package_json_is_still_one(build):
    files = {"plugin.yaml": "name: a", "tools/a.py": "", "package.json": manifest(files=["webui"])}
    assert set(contents(build({**files, "tests/test_a.py": ""}))) == set(files)


def test_a_link_ships_only_if_it_stays_inside(repo, build):
    write(repo / "packages/a", {"plugin.yaml": ""})
    (repo / "packages/a/inside").symlink_to("plugin.yaml")
    assert (build({}) / "inside").is_symlink()
    (repo / "packages/a/outside").symlink_to("../../package.json")
    with pytest.raises(ArtifactError, match="outside links to a file outside the package"):
        build({})


def test_write_tree_stores_every_byte_and_changes_no_index(repo):
    git.run("config", "core.autocrlf", "input", cwd=repo)
    files = {".gitattributes": git.File(git.REGULAR, b"* text"), "dist/é\n.js": git.File(git.EXECUTABLE, b"a\r\n")}
    tree = git.write_tree(files, repo)
    assert git.read_files(git.list_tree(tree, repo), repo) == files
    assert git.paths("ls-files", cwd=repo) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{ "name":"a",  "scripts": {} }', '{ "name":"a",  "scripts": {} }'),
        ('{"z": "é", "scripts": {"postinstall": "x"}, "a": 1}', '{"z": "é", "a": 1}'),
        ('{\n    "workspaces": [],\n    "a": 1\n}\n', '{\n    "a": 1\n}\n'),
        (
            '\ufeff{\r\n\t"scripts": {\r\n\t\t"build": "x",\r\n\t\t"test": "a\\nb"\r\n\t},\r\n\t"a": 1\r\n}',
            '\ufeff{\r\n\t"scripts": {\r\n\t\t"test": "a\\nb"\r\n\t},\r\n\t"a": 1\r\n}',
        ),
    ],
)
def test_stripping_keeps_the_manifests_style(before, after):
    assert manifests.without_build_steps(before.encode()) == after.encode()
