"""What pnpm, bun and yarn decide without being run. tests/release/test_package_managers.py runs them."""

import json

import pytest

from plugfam import packagers
from plugfam.model import Refusal
from plugfam.packagers import ArtifactError, Move, credentials
from plugfam.packagers.package_json import install_hooks, program
from plugfam.rules import examples
from plugfam.workspace.discovery import discover

PNPM_LOCK = """---
importers:
  .: {}
---
importers:

  packages/b:
    dependencies:
      a:
        specifier: ^1.0.0
        version: INSTALLED

packages: {}
"""


@pytest.fixture
def member(tmp_path):
    """`member(files, root, **keys)`: `a`, in a workspace where `b` asks for it."""

    def member(files, root=None, **keys):
        (tmp_path / ".git").mkdir()
        manifests = {
            "package.json": {"private": True, "workspaces": ["packages/*"], **(root or {})},
            "packages/a/package.json": {"name": "a", "version": "1.0.0", **keys},
            "packages/b/package.json": {"name": "b", "version": "2.0.0", "dependencies": {"a": "^1.0.0"}},
        }
        examples.write(tmp_path, {path: json.dumps(value) for path, value in manifests.items()} | files)
        return discover([tmp_path / "packages/a"]).packages[0]

    return member


def shipped(package):
    return json.loads(packagers.packager_of(package).shipped_manifest(package))


@pytest.mark.parametrize(
    ("files", "named", "expected"),
    [
        ([], "", "npm"),
        ([], "bun@1.2.0", "bun"),
        (["pnpm-workspace.yaml"], "", "pnpm"),
        (["bun.lockb"], "", "bun"),
        (["yarn.lock"], "", "yarn"),
        (["package-lock.json"], "pnpm@10.0.0", "npm"),
        (["package-lock.json", "pnpm-lock.yaml"], "", "npm"),
        (["package-lock.json", "pnpm-lock.yaml"], "pnpm@10.0.0", "pnpm"),
        (["yarn.lock", "packages/a/bun.lock"], "", "bun"),
    ],
)
def test_the_lock_file_and_then_the_manifest_choose(member, files, named, expected):
    package = member(dict.fromkeys(files, ""), {"packageManager": named})
    assert packagers.packager_of(package) is packagers.all_packagers()[expected]


@pytest.mark.parametrize(
    ("commands", "named", "expected"),
    [
        (["bun install"], "", "bun"),
        (["npm install -g pnpm", "pnpm i --frozen-lockfile && pnpm test"], "", "pnpm"),
        (["echo # npm ci", "bun install --frozen-lockfile # as locked"], "", "bun"),
        (["bun install", "npm ci"], "", "npm"),
        (["bun test", "yarn install"], "", "npm"),
        (["bun install"], "pnpm@10.0.0", "pnpm"),
    ],
)
def test_the_workflows_choose_among_several_lock_files(member, commands, named, expected):
    steps = "".join(f"      - run: {command}\r\n" for command in commands)
    files = dict.fromkeys(["package-lock.json", "pnpm-lock.yaml", "bun.lock"], "")
    files[".github/workflows/ci.yml"] = f"jobs:\r\n  test:\r\n    steps:\r\n{steps}"
    files[".github/workflows/old.yml.off"] = "run: npm ci\n"
    package = member(files, {"packageManager": named})
    assert packagers.packager_of(package) is packagers.all_packagers()[expected]


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ("workspace:*", "2.0.0"),
        ("workspace:^", "^2.0.0"),
        ("workspace:>=1", ">=1"),
        ("workspace:../b", "workspace:../b"),
        ("catalog:", "1.10"),
        ("catalog:old", "^0.1.0"),
    ],
)
def test_what_ships_has_plain_ranges(member, stated, expected):
    catalogs = "\ufeffpackages: [packages/*]\r\ncatalog:\r\n  b: 1.10\r\ncatalogs:\r\n  old:\r\n    b: ^0.1.0\r\n"
    package = member({"pnpm-workspace.yaml": catalogs}, peerDependencies={"b": stated})
    assert shipped(package)["peerDependencies"] == {"b": expected}


def test_a_missing_catalog_entry_is_named(member):
    with pytest.raises(ArtifactError, match="the default catalog lacks it"):
        shipped(member({"bun.lock": "{}"}, dependencies={"ms": "catalog:"}))


@pytest.mark.parametrize(("lock", "main"), [("pnpm-lock.yaml", "dist/a.js"), ("package-lock.json", "src/a.ts")])
def test_publish_config_replaces_entry_points_where_the_manager_does(member, lock, main):
    package = member({lock: "{}"}, main="src/a.ts", publishConfig={"main": "dist/a.js", "access": "public"})
    assert shipped(package)["main"] == main
    assert "access" not in shipped(package)


@pytest.mark.parametrize(("installed", "edits"), [("link:../a", [b"^1.1.0"]), ("1.0.0", [])])
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_range_that_pnpm_takes_from_the_registry_stays(member, installed, edits, saved):
    package = member({"pnpm-lock.yaml": saved(PNPM_LOCK.replace("INSTALLED", installed))})
    pnpm = packagers.packager_of(package)
    moves = [Move(requirement, "^1.1.0") for requirement in pnpm.requirements_on(package)]
    found = pnpm.lock_edits(package, "1.1.0", moves)
    assert [edit.data for edit in found] == edits
    assert all(edit.original[edit.start : edit.end] == b"^1.0.0" for edit in found)


def test_a_binary_lock_file_is_refused_only_where_a_range_moves(member):
    package = member({"bun.lockb": ""})
    bun = packagers.packager_of(package)
    assert bun.lock_edits(package, "1.1.0", []) == []
    with pytest.raises(Refusal, match="save-text-lockfile"):
        bun.lock_edits(package, "1.1.0", [Move(bun.requirements_on(package)[0], "^1.1.0")])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".yarnrc.yml", 'npmAuthToken: "abc-123-def"\n'),
        (".bunfig.toml", 'registry = { url = "x", token = "abc-123-def" }\n'),
    ],
)
def test_the_tokens_of_yarn_and_bun_are_credentials(tmp_path, monkeypatch, name, text):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / name).write_text(text)
    assert credentials.on_this_machine()["abc-123-def"] == f"a token from your {name}"


@pytest.mark.parametrize(
    ("path", "text", "loads_code"),
    [
        (".pnpmfile.cjs", "", True),
        (".npmrc", "pnpmfile=hooks.cjs\r\n", True),
        (".npmrc", "# pnpmfile=hooks.cjs\nregistry=https://yard.example\n", False),
        (".yarnrc.yml", "\ufeffyarnPath: yarn.cjs\n", True),
        (".yarnrc.yml", "nodeLinker: node-modules\n", False),
        ("packages/b/.pnpmfile.cjs", "", False),
    ],
)
def test_code_that_an_install_runs_is_found(member, path, text, loads_code):
    assert install_hooks.find(member({path: text})) == (path if loads_code else None)


def test_corepack_is_told_which_registry_and_keys_the_user_trusts(member, monkeypatch):
    package = member({})
    given = {"COREPACK_NPM_REGISTRY": "https://npm.example", "COREPACK_INTEGRITY_KEYS": '{"npm": []}'}
    for name, value in (given | {"COREPACK_ENABLE_STRICT": "0"}).items():
        monkeypatch.setenv(name, value)
    seen = json.loads(program.run_online(["node", "-p", "JSON.stringify(process.env)"], package, package.folder, {}))
    assert given.items() <= seen.items()
    assert "COREPACK_ENABLE_STRICT" not in seen


def test_a_failure_gives_its_cause_without_progress_lines_and_stacks(member):
    cause = ["ERR_PNPM_FETCH_404 GET https://npm.example/ms.tgz", "  at least one package is missing"]
    before = ["+" * 80, "Progress: resolved 249, reused 0, downloaded 80, added 20"]
    after = ["    at Request.emit (node:events:524:28)", "! Corepack is about to download https://npm.example/pnpm.tgz"]
    script = f"console.log({json.dumps([*before, *cause, *after])}.join('\\n')); process.exitCode = 1"
    package = member({"packages/a/fail.js": script})
    with pytest.raises(ArtifactError) as raised:
        program.run_online(["node", "fail.js"], package, package.folder, {})
    assert str(raised.value).splitlines() == ["`node fail.js` failed:", *cause]
