"""A plugin in the tree is checked, or the run says why not. A run that compares nothing does not pass."""

import json

import pytest

from plugfam.rules import examples
from plugfam.testing.rules import check
from plugfam.workspace.discovery import discover
from plugfam.workspace.files import MAX_FOLDERS
from support import fired, passing, plugfam, under

RULE = "config/unchecked-plugin"
FAMILY = {".git/HEAD": "", "package.json": '{"workspaces": ["packages/*"]}'} | under(
    "packages/acme", passing("package")
)
PLUGIN = '{"name": "stray", "keywords": ["opencode"]}'
CLAUDE = ".claude-plugin/plugin.json"


def unchecked(folder, files):
    report = check(folder, FAMILY | files)
    return [finding.at.path for finding in report.findings if finding.rule == RULE]


@pytest.mark.parametrize("manifest", ["package.json", "plugin.yaml"])
@pytest.mark.parametrize(
    "folder", ["tools/stray", "packages/acme/more", "plugins/group/stray", "extensions/test", "vendor/a"]
)
def test_a_plugin_outside_every_package_is_named(tmp_path, folder, manifest):
    assert unchecked(tmp_path, {f"{folder}/{manifest}": PLUGIN}) == [f"{folder}/{manifest}"]


@pytest.mark.parametrize(
    "files",
    [
        {f"packages/acme/{CLAUDE}": '{"name": "acme"}'},
        {f"tests/fixtures/plugins/a/{CLAUDE}": "{}"},
        {"packages/acme/examples/a/package.json": PLUGIN},
        {"packages/acme/__fixtures__/a/plugin.yaml": ""},
        {f"node_modules/a/{CLAUDE}": "{}"},
        {".gitignore": "tmp/\n", f"tmp/a/{CLAUDE}": "{}"},
        {".gitignore": "local-*\n", "plugins/local-a/plugin.yaml": ""},
        {".opencode/package.json": '{"dependencies": {"@opencode-ai/plugin": "1"}}'},
        {"packages/acme/dist/package.json": PLUGIN},
        {"site/package.json": '{"name": "site"}'},
        {"package.json": '{"private": true, "workspaces": ["packages/*"], "keywords": ["opencode"]}'},
    ],
)
def test_what_is_no_plugin_of_ours_passes(tmp_path, files):
    assert fired(check(tmp_path, FAMILY | files)) == []


def test_a_fixture_is_named_by_verbose_and_in_json(tmp_path):
    examples.write(tmp_path, FAMILY | {"examples/a/plugin.yaml": ""})
    said = "examples/a/plugin.yaml is not checked: it is a fixture or an example."
    assert said in plugfam("check", "--verbose", cwd=tmp_path).stdout
    assert said in json.loads(plugfam("check", "--format", "json", cwd=tmp_path).stdout)["notes"]


def test_an_ignore_excuses_one_plugin_until_it_is_gone(tmp_path):
    examples.write(tmp_path, FAMILY | {"more/a/plugin.yaml": "{}"})
    assert plugfam("check", "--add-ignores", "Later.", cwd=tmp_path).returncode == 0
    assert unchecked(tmp_path, {"more/b/plugin.yaml": "{}"}) == ["more/b/plugin.yaml"]
    (tmp_path / "more/a/plugin.yaml").unlink()
    assert fired(check(tmp_path, {})) == [RULE, "config/unused-ignore"]


@pytest.mark.parametrize("config", [{}, {"plugfam.toml": ""}])
def test_a_repository_of_unchecked_plugins_exits_2_and_names_them(tmp_path, config):
    examples.write(tmp_path, config | {f"some/more/{name}/plugin.yaml": "{}" for name in "ab"})
    done = plugfam("check", cwd=tmp_path)
    assert done.returncode == 2
    for name in "ab":
        assert f"some/more/{name}/plugin.yaml" in done.stdout + done.stderr


@pytest.mark.parametrize(("select", "status"), [("codes", 2), ("codes,package", 0)])
def test_a_run_that_compares_nothing_exits_2(tmp_path, select, status):
    examples.write(tmp_path, FAMILY)
    done = plugfam("check", "--select", select, cwd=tmp_path)
    assert done.returncode == status
    assert ("Nothing was compared" in done.stdout) == (status == 2)


@pytest.mark.parametrize("top", ["packages/acme/docs", "notes"])
@pytest.mark.parametrize(("depth", "count"), [(MAX_FOLDERS - 3, 0), (MAX_FOLDERS + 1, 1)])
def test_a_folder_past_the_depth_limit_is_told_once(tmp_path, top, depth, count):
    report = check(tmp_path, FAMILY | {f"{top}/{'d/' * depth}x.md": ""})
    assert ["64 folders deep" in finding.message for finding in report.findings] == [True] * count


@pytest.mark.parametrize("root", [{}, {"package.json": '{"private": true, "workspaces": ["packages/*"]}'}])
@pytest.mark.parametrize("start", [".", "plugins/zero"])
def test_plugins_under_plugins_are_found(tmp_path, root, start):
    files = {"plugins/zero/plugin.yaml": "name: zero", "plugins/open/package.json": PLUGIN, "plugins/notes/x.md": ""}
    examples.write(tmp_path, {".git/HEAD": "", "packages/a/package.json": "{}"} | root | files)
    family = discover([tmp_path / start]).packages[0].family
    assert [package.path for package in family] == ["packages/a", "plugins/open", "plugins/zero"]


@pytest.mark.parametrize(
    ("manifest", "files"),
    [
        ({"main": "dist/index.js", "keywords": ["opencode"]}, {}),
        ({"dependencies": {"@opencode/plugin": "1"}}, {"src/index.ts": ""}),
    ],
)
def test_a_private_root_can_be_the_plugin(tmp_path, manifest, files):
    root = json.dumps({"name": "acme", "private": True, "workspaces": ["site"]} | manifest)
    examples.write(tmp_path, files | {"package.json": root, "site/package.json": '{"dependencies": {"acme": "*"}}'})
    assert {package.path: package.kind for package in discover([tmp_path]).packages} == {
        ".": "opencode",
        "site": "other",
    }


@pytest.mark.parametrize(("main", "count"), [("inner/index.ts", 0), ("index.ts", 1)])
def test_a_second_manifest_beside_a_packages_entry_is_the_same_plugin(tmp_path, main, count):
    files = {
        "packages/outer/package.json": json.dumps({"name": "outer", "keywords": ["opencode"], "main": main}),
        "packages/outer/inner/package.json": '{"name": "outer", "keywords": ["opencode"], "main": "index.ts"}',
    }
    assert len(unchecked(tmp_path, files)) == count


@pytest.mark.parametrize(
    ("folder", "main", "paths"),
    [
        ("tui", "index.ts", [".", "tui"]),
        ("tui", "tui/index.ts", ["."]),
        ("example", "index.ts", ["."]),
        ("dist", "index.ts", ["."]),
        (".opencode", "index.ts", ["."]),
    ],
)
def test_a_second_plugin_in_a_subfolder_is_checked(tmp_path, folder, main, paths):
    files = {
        "package.json": json.dumps({"name": "outer", "keywords": ["opencode"], "main": main}),
        f"{folder}/package.json": '{"name": "inner", "keywords": ["opencode"], "main": "index.ts"}',
    }
    report = check(tmp_path, files)
    assert [package.path for package in report.packages] == paths
    assert RULE not in fired(report)
