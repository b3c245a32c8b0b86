"""A repository's only plugin lies in a subfolder, and its docs are at the top."""

import json

import pytest

from plugfam.rules import examples
from plugfam.workspace import git
from support import IDENTITY, plugfam

MANIFEST = json.dumps({"name": "@me/opencode-acme", "version": "1.0.0", "keywords": ["opencode-plugin"]})
SOURCE = """const ConfigSchema = z.object({ port: z.number().default(80), retries: z.number().default(3) })
export const Acme = async () => ({ tool: {
  get_note: tool({ args: {}, execute() {} }),
  list_notes: tool({ args: {}, execute() {} }),
} })
"""
TOOLS = "## Tools\n\n| Tool | Does |\n|---|---|\n| `get_note` | a |\n| `list_notes` | b |\n| `purge_notes` | c |\n"
OPTIONS = "# Configuration\n\n| Option | Default |\n|---|---|\n| `port` | `80` |\n| `retries` | `3` |\n"
README = f"# Acme\n\nNotes for OpenCode. See the [options](docs/options.md).\n\n{TOOLS}"
FILES = {
    "package.json": '{"private": true, "workspaces": ["packages/*"]}',
    "README.md": README,
    "docs/options.md": OPTIONS,
    "packages/plugin/package.json": MANIFEST,
    "packages/plugin/src/index.ts": SOURCE,
    "packages/dashboard/package.json": '{"name": "dashboard", "version": "1.0.0", "private": true}',
}


def commit(folder, files):
    examples.write(folder, files)
    git.run("init", "-b", "main", cwd=folder)
    git.run("add", "-A", cwd=folder)
    git.run(*IDENTITY, "commit", "-m", "Change", cwd=folder)


def findings_at_top(folder):
    report = json.loads(plugfam("check", "--format", "json", cwd=folder).stdout)
    found = [(finding["rule"], finding["path"]) for finding in report["findings"]]
    return [(rule, path) for rule, path in found if not path.startswith("packages/")]


@pytest.mark.parametrize("own_readme", [{}, {"packages/plugin/README.md": "# Acme\n\nSee the repository.\n"}])
def test_a_drift_at_the_top_is_found_once(tmp_path, own_readme):
    commit(tmp_path, FILES | own_readme)
    assert findings_at_top(tmp_path) == [("tools/unknown", "README.md")]


@pytest.mark.parametrize(
    "difference",
    [
        {"packages/plugin/README.md": "# Acme\n\n" + "It keeps notes. " * 70},
        {"packages/other/package.json": MANIFEST.replace("acme", "other")},
        {"README.md": README.replace("# Acme", "# Widgets")},
        {"README.md": README.replace("for OpenCode", "for OpenCode and Claude Code")},
        {"README.md": README.replace("for OpenCode", "for teams")},
        {"README.md": "# Acme\n\nNotes for OpenCode.\n", "docs/archive/tools.md": TOOLS, "CHANGELOG.md": TOOLS},
    ],
)
def test_pages_that_may_be_about_something_else_are_left_alone(tmp_path, difference):
    commit(tmp_path, FILES | difference)
    assert findings_at_top(tmp_path) == []


@pytest.mark.parametrize(
    ("first_sample", "expected"),
    [('{"plugin": ["@me/opencode-acme"]}', [("tools/unknown", "README.md")]), ("npm install acme", [])],
)
@pytest.mark.parametrize("fence", ["```", "~~~"])
def test_a_readme_that_starts_by_loading_the_plugin_is_about_it(tmp_path, fence, first_sample, expected):
    samples = f'{fence}\n{first_sample}\n{fence}\n\n```\n{{"plugin": ["@me/opencode-acme"]}}\n```\n'
    commit(tmp_path, FILES | {"README.md": f"# Acme\n\nNotes for agents.\n\n## Install\n\n{samples}\n{TOOLS}"})
    assert findings_at_top(tmp_path) == expected


def test_a_fix_rewrites_the_page_at_the_top(tmp_path):
    commit(tmp_path, FILES)
    commit(tmp_path, {"packages/plugin/src/index.ts": SOURCE.replace("80", "8080")})
    plugfam("check", "--fix", cwd=tmp_path)
    assert (tmp_path / "docs/options.md").read_text() == OPTIONS.replace("80", "8080")


def test_a_change_to_a_page_at_the_top_selects_the_plugin(tmp_path):
    commit(tmp_path, FILES)
    examples.write(tmp_path, {"docs/options.md": OPTIONS.replace("80", "81")})
    listed = json.loads(plugfam("list", "--changed", "main", "--format", "json", cwd=tmp_path).stdout)
    assert [package["name"] for package in listed["packages"]] == ["@me/opencode-acme"]


def test_an_earlier_version_of_the_plugin_has_the_pages_too(tmp_path):
    files = {path: text for path, text in FILES.items() if not path.endswith(".ts")}
    source = "export const get_note = tool({ execute() {} })\nexport const purge_notes = tool({ execute() {} })\n"
    commit(tmp_path, files | {"packages/plugin/tools/notes.ts": source})
    assert findings_at_top(tmp_path) == []
    commit(tmp_path, {"packages/plugin/tools/notes.ts": source.splitlines()[0]})
    assert findings_at_top(tmp_path) == [("tools/unknown", "README.md")]
