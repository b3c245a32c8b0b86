"""Each case differs from a fixable one in one condition, which alone must keep --fix from writing."""

import json

import pytest

from plugfam.testing.rules import check, commit, mend
from plugfam.workspace import history
from support import changed, passing


def is_fixable(folder, rule, committed, changes):
    commit(folder, committed)
    findings = check(folder, changes, rule).findings
    assert {finding.rule for finding in findings} == {rule}
    return any(finding.edits for finding in findings)


@pytest.mark.parametrize(
    ("folder", "declared", "fixable"), [("find", "find", True), ("find", "other", False), ("Find_It", "Find_It", False)]
)
def test_a_skill_is_renamed_only_to_a_valid_declared_folder(tmp_path, folder, declared, fixable):
    files = {
        "package.json": json.dumps({"name": "acme", "jelly": {"skills": [declared]}}),
        f"skills/{folder}/SKILL.md": "---\nname: search\ndescription: Searches.\n---\n",
    }
    assert is_fixable(tmp_path, "skills/name", files, {}) == fixable


@pytest.mark.parametrize(("listed", "fixable"), [(["dist"], True), (["skills/other"], False), (None, False)])
def test_skills_is_added_only_to_a_list_that_says_nothing_of_skills(tmp_path, listed, fixable):
    manifest = {"name": "acme", "jelly": {"skills": ["find"]}}
    files = {"skills/find/SKILL.md": "---\nname: find\ndescription: Searches.\n---\n"}
    if listed:
        manifest["files"] = listed
    else:
        files[".npmignore"] = "skills\n"
    files["package.json"] = json.dumps(manifest)
    assert is_fixable(tmp_path, "skills/not-shipped", files, {}) == fixable


def source_with(*codes, more=""):
    table = json.dumps(dict.fromkeys(codes, "Try again."))
    raises = "".join(f'throw new AcmeError("{code}")\n' for code in codes)
    return {"src/index.ts": f"export const CODES = {table}\n{raises}{more}"}


ROW = "`OFFLINE` | Connect."
WITHOUT_OFFLINE = source_with("TIMEOUT")


@pytest.mark.parametrize(
    ("title", "row", "source", "fixable"),
    [
        ("Code", ROW, WITHOUT_OFFLINE, True),
        ("Code", ROW, source_with("TIMEOUT", more='if (code === "OFFLINE") retry()\n'), False),
        ("Code", ROW, source_with("TIMEOUT", "NO_NETWORK"), False),
        ("Symptom", ROW, WITHOUT_OFFLINE, False),
        ("Code", "`OFFLINE`, `CANCELLED` | Connect.", WITHOUT_OFFLINE, False),
        ("Code", "`OFFLINE` (on upload) | Connect.", WITHOUT_OFFLINE, False),
        ("Code", "`OFFLINE` | Connect, as for `TIMEOUT`.", WITHOUT_OFFLINE, False),
    ],
)
def test_a_row_is_removed_only_with_the_one_code_that_it_is_about(tmp_path, title, row, source, fixable):
    files = source_with("TIMEOUT", "OFFLINE") | {
        "package.json": '{"name": "acme", "keywords": ["opencode"]}',
        "README.md": f"## Errors\n\n| {title} | What to do |\n| --- | --- |\n| `TIMEOUT` | Wait. |\n| {row} |\n",
    }
    assert is_fixable(tmp_path, "codes/stale-row", files, source) == fixable


@pytest.mark.parametrize(
    ("cell", "new_default", "fixable"),
    [
        ("`fast`", "safe", True),
        ("`fast` (the quick one)", "safe", False),
        ("`fast`", "a|b", False),
        ("`slow`", "safe", False),
    ],
)
def test_a_default_is_rewritten_only_in_a_plain_cell_that_was_right(tmp_path, cell, new_default, fixable):
    files = {
        "plugin.yaml": "name: acme\n",
        "default_config.yaml": "mode: fast\n",
        "README.md": f"## Options\n\n| Option | Default |\n| --- | --- |\n| `mode` | {cell} |\n",
    }
    changes = {"default_config.yaml": f"mode: {new_default}\n"}
    assert is_fixable(tmp_path, "options/stale-default", files, changes) == fixable


@pytest.mark.parametrize("source", [WITHOUT_OFFLINE, {"src/index.ts": 'throw new AcmeError("TIMEOUT")\n'}])
def test_a_row_stays_whose_code_no_table_ever_had(tmp_path, source):
    files = source | {
        "package.json": '{"name": "acme", "keywords": ["opencode"]}',
        "README.md": f"## Errors\n\n| Code | What to do |\n| --- | --- |\n| `TIMEOUT` | Wait. |\n| {ROW} |\n",
    }
    assert not is_fixable(tmp_path, "codes/stale-row", files, {})


@pytest.mark.parametrize(("fallback", "fixable"), [("safe", True), ("fast", False)])
def test_a_default_stays_that_the_code_still_falls_back_on(tmp_path, fallback, fixable):
    files = {
        "plugin.yaml": "name: acme\n",
        "default_config.yaml": "mode: fast\n",
        "tools/run.py": f'mode = config.get("mode", "{fallback}")\n',
        "README.md": "## Options\n\n| Option | Default |\n| --- | --- |\n| `mode` | `fast` |\n",
    }
    assert is_fixable(tmp_path, "options/stale-default", files, {"default_config.yaml": "mode: safe\n"}) == fixable


@pytest.mark.parametrize(("words", "fixable"), [("It is tested on", True), ("On Windows it is tested on", False)])
def test_a_sentence_about_some_hosts_is_not_rewritten(tmp_path, words, fixable):
    files = {
        "package.json": '{"name": "acme", "opencode": {"host": ">=7.1.0 <7.2.0"}}',
        "src/hosts.ts": 'export const TESTED_HOSTS = ["7.1.0"]\n',
        "README.md": f"{words} 7.1.0.\n",
    }
    changes = {"src/hosts.ts": 'export const TESTED_HOSTS = ["7.1.1"]\n'}
    assert is_fixable(tmp_path, "hosts/stale-list", files, changes) == fixable


def fixed_text(folder, rule, committed, changes, path="README.md"):
    commit(folder, committed)
    mend(folder, changes, rule)
    return (folder / path).read_text()


def with_range(host_range):
    return {"package.json": json.dumps({"name": "acme", "opencode": {"host": host_range}})}


V5, V6, V7 = ">=5.0.0 <6.0.0", ">=6.0.0 <7.0.0", ">=7.0.0 <7.2.0"
WIDER_V7 = ">=7.0.0 <7.3.0"


@pytest.mark.parametrize(
    ("page", "separator"),
    [("It needs OpenCode `RANGE`.\n", "||"), ("| Note |\n|-|\n| It needs OpenCode `RANGE`. |\n", r"\|\|")],
)
def test_a_range_with_other_generations_is_written_whole(tmp_path, page, separator):
    files = with_range(V5) | {"README.md": page.replace("RANGE", V5)}
    readme = fixed_text(tmp_path, "hosts/stale-range", files, with_range(f"{V6} || {V7}"))
    assert readme == page.replace("RANGE", f"{V6} {separator} {V7}")


@pytest.mark.parametrize(
    ("readme", "old", "new", "fixable"),
    [
        (f"It needs OpenCode `{V7}`.", V7, WIDER_V7, True),
        ("![host](https://img.shields.io/badge/OpenCode-%3E%3D7.0.0%20%3C7.2.0-blue)", V7, WIDER_V7, False),
        ("Use OpenCode 7.0.0 or a later 7.0 release.", V7, ">=7.0.4 <7.2.0", True),
        ("Use OpenCode 7.0.0 or a later 7.0 release.", V7, ">=7.1.0 <7.2.0", False),
        (f"It needs OpenCode `{V6}` or OpenCode `{V7}`.", f"{V6} || {V7}", f"{V6} || >=7.1.0 <7.2.0", True),
        (f"It needs OpenCode `{V6}` or OpenCode `{V7}`.", f"{V6} || {V7}", f"{V5} || {V7}", False),
        (f"It needs OpenCode `{V7}`, and on Windows OpenCode `>=7.1.0 <7.2.0`.", V7, ">=7.1.5 <7.1.9", False),
    ],
)
def test_a_range_is_rewritten_only_where_the_sentence_keeps_its_meaning(tmp_path, readme, old, new, fixable):
    files = with_range(old) | {"README.md": readme}
    assert is_fixable(tmp_path, "hosts/stale-range", files, with_range(new)) == fixable


@pytest.mark.parametrize(
    ("readme", "start"),
    [("Use OpenCode 7.0.0 or later.", "This says from 7.0.0,"), (f"It needs OpenCode `{V7}`.", f"This says `{V7}`,")],
)
def test_a_floor_and_a_range_are_each_named_as_such(tmp_path, readme, start):
    (finding,) = check(tmp_path, with_range(">=7.1.0 <7.2.0") | {"README.md": readme}, "hosts/stale-range").findings
    assert finding.message.startswith(start)


def in_source(*versions, path="src/hosts.ts"):
    return {path: f"export const TESTED_HOSTS = {json.dumps(versions)}\n"}


def in_manifest(*versions):
    host = {"opencode": V7, "tested": versions}
    return {"package.json": json.dumps({"name": "acme", "opencode": {}, "capabilities": {"plugin": {"host": host}}})}


TESTED = in_source("7.1.0") | in_manifest("7.1.0") | {"README.md": "It is tested on 7.1.0.\n"}


@pytest.mark.parametrize(
    ("changes", "fixable"),
    [
        (in_source("7.1.1"), True),
        (in_manifest(), True),
        (in_manifest("7.1.1"), False),
        (in_source("7.1.0", "soon"), False),
        (in_source(path="src/other.ts"), False),
    ],
)
def test_only_the_manifest_follows_and_only_a_sound_constant_that_has_moved(tmp_path, changes, fixable):
    assert is_fixable(tmp_path, "hosts/conflict", TESTED, changes) == fixable


def test_a_manifest_does_not_follow_a_constant_that_it_never_agreed_with(tmp_path):
    assert not is_fixable(tmp_path, "hosts/conflict", TESTED | in_manifest("7.1.2"), in_source("7.1.1"))


@pytest.mark.parametrize(("new_range", "fixable"), [(WIDER_V7, True), ("soon", False)])
def test_a_manifest_follows_only_a_sound_range(tmp_path, new_range, fixable):
    files = with_range(V7) | {"src/hosts.ts": f'export const HOST_RANGE = "{V7}"\n'}
    changes = {"src/hosts.ts": f'export const HOST_RANGE = "{new_range}"\n'}
    assert is_fixable(tmp_path, "hosts/conflict", files, changes) == fixable


def test_a_short_range_in_the_manifest_is_not_taken_for_a_part_of_a_list(tmp_path):
    files = with_range("7") | {"src/hosts.ts": f'export const HOST_RANGE = "{V7}"\n'}
    assert not is_fixable(tmp_path, "hosts/conflict", files, {})


@pytest.mark.parametrize(
    ("changes", "speaks_of_manifest"), [(in_manifest("7.1.1"), True), (in_source(path="src/other.ts"), False)]
)
def test_the_help_names_the_manifest_only_where_that_differs(tmp_path, changes, speaks_of_manifest):
    (finding,) = check(tmp_path, TESTED | changes, "hosts/conflict").findings
    assert ("manifest" in finding.help) == speaks_of_manifest


@pytest.mark.parametrize(("words", "fixable"), [("It is tested on", True), ("It is verified with", False)])
def test_a_list_that_was_never_right_grows_only_after_the_word_tested(tmp_path, words, fixable):
    files = with_range(V7) | in_source("7.1.0", "7.1.1") | {"README.md": f"{words} OpenCode 7.1.0.\n"}
    assert is_fixable(tmp_path, "hosts/stale-list", files, {}) == fixable


@pytest.mark.parametrize(
    ("others", "fixable"),
    [({}, True), (in_source("7.1.0", "7.1.1", path="src/z.ts"), True), (in_manifest("7.1.5"), False)],
)
def test_a_sentence_waits_while_the_lists_are_in_dispute(tmp_path, others, fixable):
    assert is_fixable(tmp_path, "hosts/stale-list", TESTED, in_source("7.1.0", "7.1.1") | others) == fixable


CODES_PACKAGE = {"package.json": '{"name": "acme", "keywords": ["opencode"]}'}
ERRORS_TABLE = "| Code | What to do |\n| --- | --- |\n| `TIMEOUT` | Wait. |\n"


def codes_page(table):
    return CODES_PACKAGE | {"README.md": f"## Errors\n\n{table}"}


@pytest.mark.parametrize(
    ("table", "fixable"),
    [
        (ERRORS_TABLE, True),
        (f"<!-- generated:codes -->\n\n{ERRORS_TABLE}", False),
        ("| What to do | Code |\n| --- | --- |\n| Wait. | `TIMEOUT` |\n", False),
        ("| Meaning | Code |\n| --- | --- |\n| Slow. | `TIMEOUT` |\n", False),
    ],
)
def test_a_row_is_added_only_to_a_handwritten_table_that_starts_with_the_code(tmp_path, table, fixable):
    entry = {"meaning": "It failed.", "next": "Try again.", "code": "-"}
    source = f"export const CODES = {json.dumps({'TIMEOUT': entry, 'OFFLINE': entry})}\n"
    assert is_fixable(tmp_path, "codes/undocumented", codes_page(table) | {"src/index.ts": source}, {}) == fixable


def test_no_row_is_added_for_a_code_that_has_no_next_step(tmp_path):
    source = 'export const CODES = { TIMEOUT: { meaning: "Slow." }, OFFLINE: { meaning: "No network." } }\n'
    files = codes_page(ERRORS_TABLE.replace("What to do", "Meaning")) | {"src/index.ts": source}
    assert not is_fixable(tmp_path, "codes/undocumented", files, {})


def test_no_row_is_removed_from_a_generated_table(tmp_path):
    files = source_with("TIMEOUT", "OFFLINE") | codes_page(f"<!-- generated:codes -->\n\n{ERRORS_TABLE}| {ROW} |\n")
    assert not is_fixable(tmp_path, "codes/stale-row", files, WITHOUT_OFFLINE)


def options_page(cell):
    return {
        "plugin.yaml": "name: acme\n",
        "README.md": f"## Options\n\n| Option | Default |\n|-|-|\n| `mode` | {cell} |\n",
    }


@pytest.mark.parametrize(
    ("old", "cell", "new", "new_cell"),
    [
        ("fast", "`fast`", "safe", "`safe`"),
        ("fast", '`"fast"`', "safe", '`"safe"`'),
        ("true", "`true`", "false", "`false`"),
        ("fast", "`fast`, not `slow`", "safe", "`fast`, not `slow`"),
    ],
)
def test_a_lone_default_is_rewritten_in_the_style_of_its_cell(tmp_path, old, cell, new, new_cell):
    files = options_page(cell) | {"default_config.yaml": f"mode: {old}\n"}
    readme = fixed_text(tmp_path, "options/stale-default", files, {"default_config.yaml": f"mode: {new}\n"})
    assert readme == options_page(new_cell)["README.md"]


def test_a_default_in_a_sentence_is_not_rewritten(tmp_path):
    readme = "## Options\n\n- `mode`: how to run. Defaults to `fast`.\n"
    files = {"plugin.yaml": "name: acme\n", "default_config.yaml": "mode: fast\n", "README.md": readme}
    assert not is_fixable(tmp_path, "options/stale-default", files, {"default_config.yaml": "mode: safe\n"})


def test_a_default_does_not_follow_a_manifest_that_only_repeats_it(tmp_path):
    def manifest(default):
        setting = {"key": "mode", "type": "string", "default": default}
        return {"package.json": json.dumps({"name": "acme", "jelly": {"contributes": {"settings": [setting]}}})}

    files = {"README.md": options_page("`fast`")["README.md"]} | manifest("fast")
    assert not is_fixable(tmp_path, "options/stale-default", files, manifest("safe"))


@pytest.mark.parametrize(("rule", "content"), [("icons/missing", False), ("icons/wrong-type", b"GIF89a")])
def test_an_svg_is_never_drawn(tmp_path, rule, content):
    (finding,) = check(tmp_path, passing("icons") | {"assets/icon.svg": content}, rule).findings
    assert not finding.edits
    assert "Draw" not in finding.help


@pytest.mark.parametrize(("is_there", "fixable"), [(True, True), (False, False)])
def test_an_entry_point_is_listed_only_once_it_is_built(tmp_path, is_there, fixable):
    manifest = {"name": "acme", "exports": "./dist/index.js", "files": ["docs"], "scripts": {"build": "tsc"}}
    files = {"package.json": json.dumps(manifest), "dist/index.js": is_there and "export default {}\n"}
    assert is_fixable(tmp_path, "package/unshipped-entry", files, {}) == fixable


@pytest.mark.parametrize(
    ("manifest", "text", "is_compared"),
    [
        ("package.json", '{"name": "acme", "version": "1.3.0"}', True),
        ("package.json", '{"name": "acme", "version": "1.3"}', False),
        ("plugin.yaml", 'name: acme\nversion: "1.3"\n', True),
        ("plugin.yaml", "name: acme\n", False),
    ],
)
def test_a_badge_follows_only_a_version_that_its_manifest_may_have(tmp_path, manifest, text, is_compared):
    files = {manifest: text, "README.md": "![version](https://img.shields.io/badge/version-1.2.0-blue)\n"}
    assert bool(check(tmp_path, files, "package/version-drift").findings) == is_compared


def test_an_install_spec_does_not_follow_a_malformed_version(tmp_path):
    files = changed(passing("package"), "package.json", '"1.2.0"', '"soon"')
    assert not check(tmp_path, files, "package/stale-spec").findings


def test_a_plain_list_of_codes_gets_no_row(tmp_path):
    files = source_with("TIMEOUT", "OFFLINE", "DENIED", "GONE")
    files |= codes_page("- `TIMEOUT`: wait.\n- `OFFLINE`: connect.\n- `DENIED`: log in.\n")
    assert not is_fixable(tmp_path, "codes/undocumented", files, {})


def test_a_renamed_code_in_a_list_is_named(tmp_path):
    files = source_with("TIMEOUT", "OFFLINE", "DENIED")
    files |= codes_page("- `TIMEOUT`: wait.\n- `OFF_LINE`: connect.\n- `DENIED`: log in.\n")
    assert [finding.help for finding in check(tmp_path, files, "codes/stale-row").findings] == [
        "Did you mean `OFFLINE`?"
    ]


@pytest.mark.parametrize(("has_table", "label"), [(True, "declared here"), (False, "raised here")])
def test_a_missing_row_points_at_where_its_code_comes_from(tmp_path, has_table, label):
    source = source_with("TIMEOUT", "OFFLINE")["src/index.ts"]
    files = codes_page(ERRORS_TABLE) | {"src/index.ts": source if has_table else source.partition("\n")[2]}
    (finding,) = check(tmp_path, files, "codes/undocumented").findings
    assert finding.related[0].message == label


@pytest.mark.parametrize(("has_table", "is_stale"), [(True, True), (False, False)])
def test_only_a_table_shows_that_a_code_that_is_still_mentioned_is_gone(tmp_path, has_table, is_stale):
    source = source_with("TIMEOUT", more='if (code === "OFFLINE") retry()\n')["src/index.ts"]
    files = codes_page(f"{ERRORS_TABLE}| {ROW} |\n")
    files["src/index.ts"] = source if has_table else source.partition("\n")[2]
    assert bool(check(tmp_path, files, "codes/stale-row").findings) == is_stale


@pytest.mark.parametrize(("exports", "stated"), [({"./icon.svg": "./old.svg"}, '"./old.svg"'), ({}, "missing")])
def test_a_wrong_export_of_an_icon_is_told_from_a_missing_one(tmp_path, exports, stated):
    manifest = json.loads(passing("icons")["package.json"]) | {"exports": {".": "./index.js", **exports}}
    report = check(tmp_path, passing("icons") | {"package.json": json.dumps(manifest)}, "icons/unexported")
    assert report.findings[0].message.endswith(f" is {stated}")


def test_git_is_not_asked_about_a_version_that_agrees(tmp_path, monkeypatch):
    commit(tmp_path, passing("package", "version-drift"))
    monkeypatch.setattr(history, "snapshots", None)
    report = check(tmp_path, {}, "package/version-drift")
    assert report.compared
    assert not report.findings
