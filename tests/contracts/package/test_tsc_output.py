"""An entry that is not built yet, in a package whose build is `tsc`."""

import json
import subprocess
from pathlib import Path

import pytest

from plugfam.packagers.npm import command as npm
from plugfam.rules import examples
from plugfam.testing.rules import check

ROOT_MANIFEST = json.loads((Path(__file__).parents[3] / "package.json").read_text())
# The options in tsconfig.json, the source file, and whether tsc then writes dist/index.js.
LAYOUTS = [
    ({"outDir": "dist", "rootDir": "src"}, "src/index.ts", True),
    ({"outDir": "./dist/", "rootDir": "src/main"}, "src/main/index.ts", True),
    ({"outDir": "dist", "rootDir": "src", "jsx": "react"}, "src/index.tsx", True),
    ({"outDir": "dist", "rootDir": "src", "allowJs": True}, "src/index.js", True),
    ({"outDir": "dist", "rootDir": "src"}, "src/main.ts", False),
    ({"outDir": "build", "rootDir": "src"}, "src/index.ts", False),
]


def package(options, source="src/main.ts", config="tsconfig.json", **scripts):
    manifest = {
        "name": "acme",
        "main": "dist/index.js",
        "types": "dist/index.d.ts",
        "scripts": {"build": "tsc"} | scripts,
    }
    tsconfig = "// Comments are allowed here.\r\n" + json.dumps({"compilerOptions": options, "include": ["src"]})
    return {"package.json": json.dumps(manifest), config: tsconfig, source: "export const a = 1\n"}


def subjects(folder, files):
    return [finding.subject for finding in check(folder, files, "package/missing-entry").findings]


@pytest.mark.parametrize(("options", "source", "is_built"), LAYOUTS)
def test_an_entry_that_tsc_does_not_write_is_one_finding(tmp_path, options, source, is_built):
    assert subjects(tmp_path, package(options, source)) == ([] if is_built else ["dist/index.js"])


@pytest.fixture(scope="module")
def tsc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("typescript")
    version = ROOT_MANIFEST["devDependencies"]["typescript"]
    npm.run("install", "--prefix", str(folder), f"typescript@{version}", cwd=folder)
    return folder / "node_modules/.bin/tsc"


@pytest.mark.live
@pytest.mark.parametrize(("options", "source", "is_built"), LAYOUTS)
def test_the_real_tsc_agrees(tmp_path, tsc, options, source, is_built):
    examples.write(tmp_path, package(options, source))
    subprocess.run([tsc], cwd=tmp_path, check=True)
    assert (tmp_path / "dist/index.js").exists() == is_built


@pytest.mark.parametrize(
    ("scripts", "is_reported"),
    [
        ({"build": "rm -rf dist && npx tsc -p . && chmod +x dist/cli.js"}, True),
        ({"build": "tsc && cp -r src/prompts dist/prompts"}, True),
        ({"prepack": "npm run build", "prepare": "husky"}, True),
        ({"build": "tsc && cp dist/main.js dist/index.js && cp dist/main.d.ts dist/index.d.ts"}, False),
        ({"build": "tsc && cp -r extra/. dist"}, False),
        ({"build": "tsc --outDir other"}, False),
        ({"build": "tsc && tsc -p tsconfig.other.json"}, False),
        ({"build": "esbuild src/main.ts --outfile=dist/index.js && tsc"}, False),
        ({"postbuild": "node finish.js"}, False),
    ],
)
def test_any_other_step_may_make_the_entry(tmp_path, scripts, is_reported):
    assert bool(subjects(tmp_path, package({"outDir": "dist"}, **scripts))) == is_reported


@pytest.mark.parametrize(("out_dir", "is_reported"), [("../dist", False), ("dist", True)])
def test_the_output_folder_starts_at_its_config(tmp_path, out_dir, is_reported):
    files = package({"outDir": out_dir}, "src/index.ts", "config/build.json", build="tsc -p config/build.json")
    assert bool(subjects(tmp_path, files)) == is_reported


@pytest.mark.parametrize("options", [{}, {"outDir": "${configDir}/dist"}, {"outDir": "a", "outFile": "dist/index.js"}])
def test_an_unknown_output_folder_gives_no_finding(tmp_path, options):
    assert subjects(tmp_path, package(options)) == []
