"""The settings of changesets and release-please that shape a release."""

import json

import pytest

from .conftest import Repo, package

VERSIONS = {"a": "1.0.0", "b": "1.5.0", "c": "1.0.0"}


def with_changesets(folder, config, changed):
    """`a`, `b` and `c` are released, and `c` asks for exactly `b`. `changed` has a changeset's size by package."""
    files = {"package.json": json.dumps({"private": True, "workspaces": ["packages/*"]})}
    needs_b = {"peerDependencies": {"@me/b": "1.5.0"}, "peerDependenciesMeta": {"@me/b": {"optional": True}}}
    for name, version in VERSIONS.items():
        own_files = package(name, f"{name}-v", version=version, **(needs_b if name == "c" else {}))
        own_files |= {"CHANGELOG.md": f"# @me/{name}\n\n## {version}\n\n- First.\n", "README.md": f"# {name}\n"}
        files |= {f"packages/{name}/{path}": text for path, text in own_files.items()}
    for name, size in changed.items():
        files[f".changeset/{name}.md"] = f'---\n"@me/{name}": {size}\n---\n\nFaster.\n'
    repo = Repo.create(folder, files | {".changeset/config.json": json.dumps(config)})
    for name, version in VERSIONS.items():
        repo.git("tag", f"@me/{name}@{version}")
    repo.git("push", "--tags")
    return repo


def versions_in(repo):
    return [json.loads(repo.read(f"packages/{name}/package.json"))["version"] for name in VERSIONS]


@pytest.mark.parametrize(
    ("config", "changed", "expected"),
    [
        ({"fixed": [["@me/{a,b}"]]}, {"a": "minor"}, ["1.6.0", "1.6.0", "1.0.1"]),
        ({"linked": [["@me/*", "!@me/c"]]}, {"a": "minor"}, ["1.6.0", "1.5.0", "1.0.0"]),
        ({"linked": [["@me/a", "@me/b"]]}, {"a": "minor", "b": "patch"}, ["1.6.0", "1.6.0", "1.0.1"]),
        ({"ignore": ["@me/c"], "fixed": [["*"]]}, {"b": "patch", "c": "major"}, ["1.0.0", "1.5.1", "1.0.0"]),
    ],
)
def test_all_follows_the_config_of_changesets(tmp_path, config, changed, expected):
    repo = with_changesets(tmp_path, config, changed)
    said = repo.release("--all")
    assert versions_in(repo) == expected
    assert ("@me/c is left out: .changeset/config.json ignores it" in said) == ("ignore" in config)


def test_naming_one_member_releases_its_fixed_group(tmp_path, github):
    repo = with_changesets(tmp_path, {"fixed": [["@me/a", "@me/c"]]}, {"a": "patch"})
    repo.release("a", "--bump-only")
    assert "- Keeps the same version as `@me/a`." in repo.read("packages/c/CHANGELOG.md")
    repo.release("a", "1.0.1", "--stage", tmp_path / "stage")
    repo.clone("job").run("publish", "--from", tmp_path / "stage")
    assert sorted(release["tag_name"] for release in github.releases) == ["@me/a@1.0.1", "@me/c@1.0.1"]
    assert "No changeset names" in repo.refused("release", "a", "minor")


def extra_files(*entries):
    return {"release-please-config.json": json.dumps({"packages": {"packages/a": {"extra-files": entries}}})}


def test_the_extra_files_of_release_please_follow_the_bump(bumped):
    entries = [
        "src/version.txt",
        "/chart.yaml",
        "missing.json",
        {"type": "json", "path": "*/server.json", "glob": True, "jsonpath": "servers[*]['args'][0]"},
    ]
    marked = (
        "A = 'NEW' // x-release-please-version\n"
        "B = '1.0.0'\n"
        "C = '0.3.0' // x-release-please-version\n"
        "// x-release-please-start-minor\nD = MINOR\n// x-release-please-end\n"
        "E = 0\n"
    )
    servers = '{"version": "1.0.0", "servers": {"x": {"args": ["a@NEW"]}, "y": {"args": ["b@11.0.0"]}}}'
    texts = {
        "packages/a/src/version.txt": marked,
        "chart.yaml": "version: NEW\n",
        "packages/a/mcp/server.json": servers,
    }
    before = {path: text.replace("NEW", "1.0.0").replace("MINOR", "0") for path, text in texts.items()}
    after = bumped(before | extra_files(*entries))
    for path, text in texts.items():
        assert after[path] == text.replace("NEW", "1.1.0").replace("MINOR", "1")


def test_an_extra_file_that_is_not_understood_is_named(repo):
    entry = {"type": "xml", "path": "a.xml", "xpath": "//version"}
    repo.commit({"packages/a/a.xml": "<version>1.0.0</version>", **extra_files(entry)})
    assert "The bump leaves 1.0.0 in packages/a/a.xml." in repo.release("a", "--dry-run")


def test_a_version_that_the_bump_leaves_behind_is_named(repo):
    stating = {"VERSION": "1.0.0\r\n", "agent.yaml": "name: a\nversion: 1.0.0\n"}
    not_stating = {"tools.yaml": "zod:\n  version: 1.0.0\n", "server.json": '{\n  "version": "1.0.01"\n}'}
    repo.commit({f"packages/a/{name}": text for name, text in (stating | not_stating).items()})
    assert "The bump leaves 1.0.0 in packages/a/VERSION and packages/a/agent.yaml. If" in repo.release("a", "--dry-run")
    assert "The bump leaves" not in repo.release("b", "--dry-run")


@pytest.mark.parametrize(
    ("line", "is_named"),
    [
        ('export const VERSION = "1.0.0";', True),
        ("new Server({ name: 'a', version: '1.0.0' })", True),
        ('const PROTOCOL_VERSION = "1.0.0"', False),
        ('const VERSION = "1.0.0-rc.1"', False),
        ('const VERSION = "11.0.0"', False),
    ],
)
def test_a_version_that_the_bump_leaves_in_code_is_named(repo, line, is_named):
    repo.commit({"packages/a/src/about.js": line})
    assert ("The bump leaves 1.0.0 in packages/a/src/about.js." in repo.release("a", "--dry-run")) == is_named
