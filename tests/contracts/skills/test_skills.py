import json
import subprocess
import sys

import pytest

from plugfam.model import Refusal
from plugfam.rules import examples
from plugfam.surface.skills import names
from plugfam.testing.rules import check
from plugfam.workspace.discovery import discover
from support import fired, passing

SKILL = "skills/acme-search/SKILL.md"
DECLARED = passing("skills")
ZERO = {"plugin.yaml": "name: acme\n", SKILL: "---\nname: acme-search\ndescription: Searches Acme.\n---\n"}


def front(*lines):
    return "\n".join(["---", *lines, "---", ""])


def rules(folder, files):
    return [rule.removeprefix("skills/") for rule in fired(check(folder, files, "skills"))]


@pytest.mark.parametrize(
    ("text", "in_zero", "in_declared"),
    [
        (front("name: acme-search", 'description: Use for: a, [b] and it\'s "c"'), ["front-matter"], []),
        (front("name: acme-search", 'description: "Use for: a, [b]"'), [], []),
        (front("description: 'It''s here'", "name:   acme-search  ", "tags:", "  - name: x"), [], []),
        (front('name: "acme-search"', "description: x"), [], ["needs-yaml"]),
        (front("name: acme-search # the id", "description: x"), [], ["needs-yaml"]),
        (front("name: acme-search", "description:", "  Wrapped", "", "  twice"), [], ["needs-yaml"]),
        (front("name: acme-search", "description: [beta] Search: all"), ["front-matter"], []),
        (front("skill: acme-search", "when_to_use: x"), [], ["front-matter"]),
        ("\n\n" + front("name: acme-search", "description: x"), [], ["front-matter"]),
        (front("name: acme-search", 'description: ""'), ["front-matter"], ["front-matter"]),
        (front("name: acme-search", "description: >"), ["front-matter"], ["front-matter"]),
        (front("metadata:", "  name: acme-search", "description: x"), ["front-matter"], ["front-matter"]),
        (front("- a list"), ["front-matter"], ["front-matter"]),
        ("---\nname: acme-search\ndescription: never closed\n", ["front-matter"], ["front-matter"]),
        ("", ["front-matter"], ["front-matter"]),
        (front("name: acme-search", "description: " + "é" * 1024), [], []),
        (front("name: acme-search", "description: " + "é" * 1025), ["too-long"], ["too-long"]),
        (
            front("name: acme-search", "description: |", *["  " + "x" * 99] * 11),
            ["too-long"],
            ["too-long", "needs-yaml"],
        ),
        (front("name: acme-search", "description: x").replace("\n", "\r\n").rstrip(), [], []),
    ],
)
def test_front_matter_is_read_as_each_host_reads_it(tmp_path, text, in_zero, in_declared):
    assert rules(tmp_path / "zero", ZERO | {SKILL: text}) == in_zero
    assert rules(tmp_path / "declared", DECLARED | {SKILL: text}) == in_declared


@pytest.mark.parametrize(
    ("readme", "unknown"),
    [
        ("| Skill | Does |\n|---|---|\n| `acme-search` | `grep` |\n| orders | x |\n", ["orders"]),
        ("\nTwo skills come with it:\n\n- `acme-search`: a\n  `b`\n- `orders`: c\n", ["orders"]),
        ("\n## Skills\n\n- **Find** (`acme-find`) things\n", ["acme-find"]),
        ("The skills: `acme-search` (see `acme-cli`) and `acme-old` (gone).", ["acme-old"]),
        ("See [`acme-old`](skills/acme-old/SKILL.md).", ["acme-old"]),
        ("Unlike the `pdf` skill, it runs `acme-cli`.", []),
        ("\n## Skills\n\n- `enabled`: turns them on\n", []),
        ("\nTools:\n\n- `acme-search`: a\n- `acme-fetch`: b\n", []),
        ("```\nthe `acme-old` skill\n```\n", []),
    ],
)
def test_the_readme_names_only_skills_that_are_there(tmp_path, readme, unknown):
    report = check(tmp_path, ZERO | {"README.md": readme}, "skills")
    assert [(it.rule, it.subject) for it in report.findings] == [("skills/unknown", name) for name in unknown]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (ZERO | {"SKILL.md": DECLARED[SKILL]}, ["unseen"]),
        (DECLARED | {"SKILL.md": "For this repository's own agents."}, []),
        (ZERO | {"skills/.draft/SKILL.md": "", "skills/README.md": ""}, []),
        (ZERO | {"skills/more/deep/SKILL.md": ""}, ["front-matter"]),
        (ZERO | {"skills/a--b/SKILL.md": front("name: a--b", "description: x")}, ["name"]),
        (DECLARED | {"skills/acme-search/samples/SKILL.md": ""}, []),
        (DECLARED | {"skills/extra/SKILL.md": front("name: extra", "description: x")}, ["manifest"]),
        (DECLARED | {SKILL: False}, ["manifest"]),
        (DECLARED | {SKILL: False, "skills/acme-search/notes.md": ""}, ["manifest"]),
        (DECLARED | {SKILL: False, "skills/acme-search/Skill.md": ""}, ["unseen"]),
        (DECLARED | {"skills/.npmignore": "*.md"}, ["not-shipped"]),
        (ZERO | {"plugin.yaml": False, "package.json": '{"files": []}'}, []),
    ],
)
def test_where_skills_stand(tmp_path, files, expected):
    assert rules(tmp_path, files) == expected


def test_a_name_is_mended_only_where_the_manifest_sides_with_the_folder(tmp_path):
    [finding] = check(tmp_path, ZERO | {SKILL: front("name: other", "description: x")}, "skills").findings
    assert (finding.rule, finding.at.line, finding.at.column, finding.edits) == ("skills/name", 2, 7, ())
    assert names(discover([tmp_path]).packages[0]) == ["other"]


def test_a_bad_opening_pattern_is_refused(tmp_path):
    with pytest.raises(Refusal, match="no regular expression"):
        check(tmp_path, DECLARED | {"plugfam.toml": 'skills.opening = "("'}, "skills")


def test_an_ordinary_package_loads_no_heavy_library(tmp_path):
    examples.write(tmp_path, DECLARED)
    command = [sys.executable, "-X", "importtime", "-m", "plugfam", "check", "--select", "skills"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "plugfam.surface.skills" in loaded
    assert not loaded & {"yaml", "jsonschema_rs", "rapidfuzz", "tree_sitter"}


@pytest.mark.parametrize(
    ("folder", "listed", "is_read"),
    [
        ("src/skills", ["dist"], True),
        ("assets/skill", ["assets"], True),
        (".opencode/skills", [".opencode"], True),
        (".opencode/skills", ["dist"], False),
        ("test/fixtures/skills", ["test"], False),
    ],
)
def test_an_opencode_plugins_skills_are_read_wherever_it_keeps_them(tmp_path, folder, listed, is_read):
    manifest = {"name": "acme", "main": "index.js", "keywords": ["opencode-plugin"], "files": listed}
    files = {"package.json": json.dumps(manifest), f"{folder}/review/SKILL.md": "---\nname: review\n---\n"}
    assert fired(check(tmp_path, files, "skills")) == ["skills/front-matter"] * is_read


def with_loader(code, skill_path, text):
    return {"package.json": '{"name": "acme", "keywords": ["opencode"]}', "src/index.ts": code, skill_path: text}


@pytest.mark.parametrize(("code", "expected"), [('read("skill.md")', []), ("run()", ["unseen"])])
def test_a_plugins_own_loader_may_spell_the_file_otherwise(tmp_path, code, expected):
    assert rules(tmp_path, with_loader(code, "skills/acme-search/skill.md", ZERO[SKILL])) == expected


@pytest.mark.parametrize(("code", "expected"), [('read("SKILL.md")', ["off-spec"]), ("run()", ["name"])])
def test_a_plugins_own_loader_may_take_any_name(tmp_path, code, expected):
    assert rules(tmp_path, with_loader(code, SKILL, front("name: other", "description: x"))) == expected


@pytest.mark.parametrize(("listed", "expected"), [(".opencode/a.js", []), (".opencode/**/*.md", ["front-matter"])])
def test_a_skill_beside_a_shipped_file_is_the_authors_own(tmp_path, listed, expected):
    manifest = json.dumps({"name": "acme", "keywords": ["opencode"], "main": ".opencode/a.js", "files": [listed]})
    files = {"package.json": manifest, ".opencode/a.js": "", ".opencode/skills/notes/SKILL.md": "# Notes\n"}
    assert rules(tmp_path, files) == expected


def marketplace_plugin(readme, prefix=""):
    files = {".claude-plugin/plugin.json": '{"name": "notes"}', "README.md": f"# notes\n\n{readme}"}
    for name in ("review", "sync"):
        files[f"skills/{name}/SKILL.md"] = front(f"name: {prefix}{name}", "description: x")
    return files


@pytest.mark.parametrize(
    ("headings", "items", "expected"),
    [
        ("## Available Skills\n\n### ☁️ Cloud", ["save", "review", "sync"], ["unknown"]),
        ("## Available Skills\n\n### Cloud", ["save", "review"], ["unknown"]),
        ("## Available Skills\n\n### Cloud", ["review", "sync"], []),
        ("## Available Skills\n\n### Related skills", ["save", "review", "sync"], []),
        ("## Available Skills\n\n### `review`", ["save", "sync"], []),
        ("## Usage\n\n### Cloud", ["save", "review", "sync"], []),
    ],
)
def test_skills_may_be_listed_in_groups(tmp_path, headings, items, expected):
    bullets = "".join(f"- **`{item}`**: Does it.\n" for item in items)
    assert rules(tmp_path, marketplace_plugin(f"{headings}\n{bullets}")) == expected


@pytest.mark.parametrize("prefix", ["", "me:notes:"])
@pytest.mark.parametrize(
    ("call", "expected"), [("/me:notes:save", ["unknown"]), ("/me:notes:sync", []), ("/them:other:save", [])]
)
def test_a_table_may_name_a_skill_as_it_is_called(tmp_path, prefix, call, expected):
    table = f"## Skills\n\n| Skill | Does |\n|---|---|\n| `{call}` | It. |\n| `/me:notes:review` | It. |\n"
    assert rules(tmp_path, marketplace_plugin(table, prefix)) == expected


@pytest.mark.parametrize(("path", "expected"), [(SKILL, ["off-spec"]), ("AGENTS.md", ["name"])])
def test_a_skill_that_is_loaded_as_instructions_may_have_any_name(tmp_path, path, expected):
    files = with_loader("run()", SKILL, front("name: other", "description: x"))
    assert rules(tmp_path, files | {"README.md": f'```json\n{{"instructions": ["{path}"]}}\n```\n'}) == expected


@pytest.mark.parametrize(("path", "expected"), [("src/skills/acme-send.ts", []), ("src/acme-send.ts", ["unknown"])])
def test_the_code_may_define_a_skill_that_has_no_file(tmp_path, path, expected):
    readme = "| Skill | Does |\n|---|---|\n| `acme-search` | a |\n| `acme-send` | b |\n"
    assert rules(tmp_path, DECLARED | {"README.md": readme, path: "export default {}"}) == expected
