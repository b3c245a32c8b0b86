"""The file list that `check` works out, against the one from the real `npm pack`; and ignores, against git's."""

import io
import json
import random
import subprocess
import zipfile

import pytest

from plugfam import packagers
from plugfam.packagers.npm import command as npm
from plugfam.rules import examples
from plugfam.workspace import git
from plugfam.workspace.discovery import discover
from plugfam.workspace.ignore_files import is_git_ignored

FOLDERS = ["", "dist/", "dist/sub/", "src/", "src/dist/", "Docs/", "assets/icons/"]
NAMES = ["index.js", "a.js", "a.d.ts", "b.test.js", "README.md", "notes.md", ".env", "x.orig", ".DS_Store", ".npmrc"]
AT_THE_TOP = ["LICENSE", "CHANGELOG.md", "readme.md~", "package-lock.json", "yarn.lock"]
PATTERNS = """dist dist/ /dist ./dist dist/* dist/** dist/**/*.js dist/*.js dist/sub dist/a.js dist/sub/a.js
    src src/dist docs Docs assets/icons assets/*/a.js *.js *.md **/*.js **/*.test.js *.{js,md} {dist,src}/a.js a.js
    ./a.js /index.js a.* [ab].js ?.js sub sub/ **/sub .env .* * ** README.md x.orig""".split()  # noqa: SIM905
TOP_FOLDERS = ["dist", "dist/", "src"]
ENTRIES = ["index.js", "./index.js", "dist/index.js", "./dist/index.js", "src/dist/a.js"]

TRAPS = {
    "files wins over the root's npmignore": ({"files": ["dist"]}, {".npmignore": "dist/a.js"}),
    "a deeper npmignore wins over files": ({"files": ["src"]}, {"src/.npmignore": "a.js"}),
    "a file named outright wins over it": ({"files": ["src/a.js"]}, {"src/.npmignore": "a.js"}),
    "npmignore hides gitignore": ({}, {".npmignore": "src", ".gitignore": ".env\ndist"}),
    "an ignore file with CRLF": ({}, {".gitignore": "# built\r\ndist/\r\n.env\r\n"}),
    "entries always ship": ({"files": [], "main": "dist/a.js", "bin": {"a": "./src/a.js"}}, {}),
    "exports do not": ({"files": [], "exports": "./dist/a.js"}, {}),
    "a negation": ({"files": ["dist", "!**/*.test.js", "!dist/sub"]}, {}),
}


def tree(name, manifest, ignores):
    paths = [folder + name for folder in FOLDERS for name in NAMES] + AT_THE_TOP
    manifest = json.dumps({"name": name, "version": "1.0.0", **manifest})
    return dict.fromkeys(paths, "") | ignores | {"package.json": manifest}


def generated(seed):
    chance = random.Random(seed)

    def patterns():
        return ["!" * (chance.random() < 0.25) + it for it in chance.sample(PATTERNS, chance.randint(1, 4))]

    manifest = {"files": patterns(), "main": chance.choice(ENTRIES), "bin": {"a": chance.choice(ENTRIES)}}
    files = [folder + name for folder in ("", "dist/", "src/") for name in (".npmignore", ".gitignore")]
    ignores = {file: "\n".join(patterns()) for file in files if chance.random() < 0.25}
    return {key: value for key, value in manifest.items() if chance.random() < 0.6}, ignores


def differences(root, cases, *arguments):
    """For each case in which the two lists differ: the files that only npm takes, and those that only we do."""
    named = {f"p{index}": case for index, case in enumerate(cases)}
    for name, case in named.items():
        examples.write(root / "packages" / name, tree(name, *case))
    targets = arguments or [f"./packages/{name}" for name in named]
    packed = json.loads(npm.run("pack", "--dry-run", "--json", "--ignore-scripts", *targets, cwd=root))
    real = {
        it["name"]: {file["path"] for file in it["files"]}
        for it in (packed.values() if isinstance(packed, dict) else packed)
    }
    ours = {package.name: set(shipped(package)) for package in discover([root]).packages}
    assert real.keys() == ours.keys() == named.keys()
    return [(named[it], real[it] - ours[it], ours[it] - real[it]) for it in named if real[it] != ours[it]]


def comparable(cases, folder):
    """We follow npm 10 and 11. For npm 12, the cases lose the three things that it reads in another way.

    In `files`, it matches a pattern with no slash only at the top, takes all of a folder that a glob matches, and lets
    no listed file overrule an ignore file.
    """
    if int(npm.run("--version", cwd=folder).partition(".")[0]) < 12:
        return list(cases)
    shared = []
    for manifest, ignores in cases:
        if "files" in manifest:
            listed = [pattern for pattern in manifest["files"] if "/" in pattern.rstrip("/") or pattern in TOP_FOLDERS]
            listed = [pattern for pattern in listed if not pattern.endswith("**/sub")]
            listed = [pattern for pattern in listed if not (ignores and pattern.endswith("a.js"))]
            manifest = manifest | {"files": listed}
        shared.append((manifest, ignores))
    return shared


@pytest.mark.usefixtures("each_npm")
def test_known_traps_pack_as_in_npm(tmp_path):
    assert differences(tmp_path, comparable(TRAPS.values(), tmp_path)) == []


@pytest.mark.usefixtures("each_npm")
def test_generated_trees_pack_as_in_npm(tmp_path):
    assert differences(tmp_path, comparable(map(generated, range(60)), tmp_path)) == []


@pytest.mark.usefixtures("each_npm")
def test_a_workspaces_root_packs_as_in_npm(tmp_path):
    root = {"name": "root", "version": "1.0.0", "main": "index.js", "workspaces": ["packages/*"]}
    files = {"package.json": json.dumps(root), "packages/a/package.json": "{}", "index.js": "", "packages/b.js": ""}
    examples.write(tmp_path, files)
    packed = json.loads(npm.run("pack", "--dry-run", "--json", cwd=tmp_path))
    real = packed["root"] if isinstance(packed, dict) else packed[0]
    assert set(shipped(discover([tmp_path]).packages[0])) == {file["path"] for file in real["files"]}


@pytest.mark.usefixtures("each_npm")
def test_a_workspace_lends_its_ignores_as_in_npm(tmp_path):
    root = {
        "package.json": '{"workspaces": ["packages/*"]}',
        ".gitignore": "dist\n.env",
        "packages/.npmignore": "/a.js",
    }
    examples.write(tmp_path, root)
    cases = [({}, {}), ({"files": ["dist"]}, {}), *map(generated, range(60, 70))]
    assert differences(tmp_path, comparable(cases, tmp_path), "--workspaces") == []


@pytest.mark.usefixtures("each_npm")
def test_a_root_without_workspaces_lends_no_ignores(tmp_path):
    root = {"package.json": "{}", "pnpm-workspace.yaml": "packages: [packages/*]", ".gitignore": "dist"}
    examples.write(tmp_path, root)
    assert differences(tmp_path, [({}, {})]) == []


@pytest.mark.parametrize("seed", range(12))
def test_ignored_files_are_those_that_git_ignores(tmp_path, seed):
    chance = random.Random(seed)
    plain = [it for it in PATTERNS if "{" not in it and it != "docs"]  # git has no braces, and minds letter case
    lines = [*plain, *(f"!{it}" for it in plain[::3]), "packages/a/dist", "/packages/*/src/"]
    files = (".gitignore", "packages/a/.gitignore", "packages/a/dist/.gitignore")
    examples.write(tmp_path, {file: "\n".join(chance.sample(lines, 3)) for file in files})
    examples.write(tmp_path / "packages/a", tree("a", {}, {}))
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    (package,) = discover([tmp_path]).packages
    listing = ["git", "ls-files", "--others", "--exclude-per-directory=.gitignore"]
    kept = subprocess.run(listing, cwd=package.folder, check=True, capture_output=True, text=True).stdout.split()
    assert {path for path in package.paths() if not is_git_ignored(package, path)} == set(kept)


@pytest.mark.parametrize("seed", range(12))
def test_an_agent_zero_tag_holds_what_git_archive_does(tmp_path, seed):
    chance = random.Random(seed)
    patterns = [pattern for pattern in PATTERNS if "{" not in pattern and pattern not in ("*", "**", "./dist")]
    states = ["export-ignore", "text export-ignore", "private", "-export-ignore", "!export-ignore"]
    examples.write(tmp_path / "packages/a", tree("a", {}, {"plugin.yaml": "name: a"}))
    for folder in (".", "packages/a", "packages/a/dist"):
        lines = [f"{pattern} {chance.choice(states)}" for pattern in chance.sample(patterns, 4)]
        macro = ["[attr]private export-ignore -diff"] if folder == "." else []
        examples.write(tmp_path / folder, {".gitattributes": "\r\n".join(macro + lines)})
    git.run("init", cwd=tmp_path)
    git.run("add", "--all", "--force", cwd=tmp_path)
    archive = git.run_bytes("archive", "--format=zip", git.run("write-tree", cwd=tmp_path), cwd=tmp_path)
    names = zipfile.ZipFile(io.BytesIO(archive)).namelist()
    exported = {name.removeprefix("packages/a/") for name in names if name.startswith("packages/a/")}
    (package,) = discover([tmp_path]).packages
    tagged = {path for path in package.paths() if packagers.is_tagged(package, path, is_tracked=True)}
    assert tagged == exported.intersection(package.paths())


def shipped(package):
    return [path for path in package.paths() if packagers.ships(package, path)]
