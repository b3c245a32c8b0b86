import html
import json

import pyromark
import pytest

from plugfam.testing.rules import check, commit, mend
from support import changed, fired, passing, plugfam, under


def block(part, content=""):
    return f"<!-- plugfam:{part} -->\n{content}\n<!-- /plugfam:{part} -->\n"


def plugin(readme, default="all"):
    choices = [{"value": "all"}, {"value": "read-only"}]
    jelly = {
        "contributes": {"settings": [{"key": "access", "type": "string", "choices": choices, "default": default}]},
        "tools": [
            {"name": "acme.get", "permission": "acme_get", "readOnly": True},
            {"name": "acme.set", "permission": "acme_set", "readOnly": False},
        ],
    }
    return {
        "package.json": json.dumps({"name": "acme", "jelly": jelly}),
        "src/errors.ts": 'export const CODES = { TOO_BIG: "Send *less* | <b>" }\nfail("TOO_BIG")\n',
        "README.md": readme,
    }


def renewed(folder, files, *select):
    commit(folder, files)
    assert fired(mend(folder, {}, "blocks", *select)) == []
    return (folder / "README.md").read_bytes().decode()


@pytest.mark.parametrize(
    ("part", "line"),
    [
        ("options", '| `access` | `"all"`, `"read-only"` | `"all"` |'),
        ("tools", "| `acme_set` | write |"),
        ("codes", r"| `TOO_BIG` | Send \*less\* \| \<b\> |"),
        ("rules", '  {"action": "acme_*", "resource": "*", "effect": "allow"},'),
    ],
)
def test_an_empty_block_is_filled_with_the_files_own_line_ends(tmp_path, part, line):
    readme = renewed(tmp_path, plugin("\ufeff" + block(part).upper().replace("\n", "\r\n")))
    assert f"\r\n{line}\r\n" in readme
    assert readme.count("\n") == readme.count("\r\n")


def test_the_authors_columns_are_kept_row_by_row(tmp_path):
    table = "| Tool | Class | Notes |\n|-|-|-|\n| `acme_old` | read | Gone. |\n| `acme_set` | read | [A \\| b](a.md) |"
    assert "| `acme_get` | read |  |\n| `acme_set` | write | [A \\| b](a.md) |\n\n<!--" in renewed(
        tmp_path, plugin(block("tools", table))
    )


def test_a_formatter_makes_no_block_stale(tmp_path):
    table = "| Tool       | Class |\n| :--------- | ----- |\n| `acme_get` | read  |\n| `acme_set` | write |"
    report = check(tmp_path, plugin(block("tools", table)), "blocks")
    assert (report.compared, fired(report)) == (1, [])


STRICT = '```json\n[{"action": "acme_*", "resource": "*", "effect": "deny"}]\n```'
OPEN = STRICT.replace("deny", "allow")


@pytest.mark.parametrize(
    "readme",
    [
        block("tools", "My own words.\n\n| Tool |\n|-|\n| `a` |"),
        block("rules", STRICT),
        block("rules", STRICT.replace('"*", "effect": "deny"', '"GET *", "effect": "allow"')),
        block("rules", "```json\n[…]\n```"),
        block("rules", f"My own words.\n\n{OPEN}"),
        block("rules", OPEN.replace('"acme_*"', "5")),
        block("rules", OPEN.replace("}]", '}, {"action": "acme_set", "resource": "PUT *", "effect": "deny"}]')),
        block("rules", OPEN.replace('"allow"', '"permit"')),
        f"<!-- BEGIN GENERATED -->\n{block('tools')}<!-- END GENERATED -->\n",
    ],
)
def test_a_block_that_a_fix_could_spoil_is_only_reported(tmp_path, readme):
    commit(tmp_path, plugin(readme))
    assert fired(mend(tmp_path, {}, "blocks")) == ["blocks/stale"]
    assert (tmp_path / "README.md").read_text("utf-8") == readme


def test_only_the_blocks_own_code_counts_as_its_rules(tmp_path):
    assert '"acme_set"' in renewed(tmp_path, plugin(f"{STRICT}\n\n{block('rules')}"))


def test_the_authors_words_in_a_hosts_block_stay(tmp_path):
    assert (
        "Move your own text"
        in check(tmp_path, passing("blocks") | {"README.md": block("hosts", "Mine.")}, "blocks").findings[0].help
    )


def test_rules_may_become_stricter(tmp_path):
    before = renewed(tmp_path, plugin(block("rules")))
    assert '"acme_set", "resource": "*", "effect": "deny"' in renewed(tmp_path, plugin(before, default="read-only"))


def test_no_rule_rewrites_another_generators_block(tmp_path):
    sentence = "Tested on 2.2.3 and 2.2.4.\n"
    generated = f"<!-- generated:hosts -->\n{sentence}<!-- /generated:hosts -->\n\n"
    (finding,) = mend(tmp_path, passing("hosts") | {"README.md": generated + sentence}, "hosts").findings
    assert "another generator" in finding.help
    assert (tmp_path / "README.md").read_text() == generated + "Tested on 2.2.3, 2.2.4 and 2.2.5.\n"


def test_a_block_is_not_rendered_from_what_is_in_dispute(tmp_path):
    files = passing("blocks") | {"src/range.ts": 'export const HOST_RANGE = ">=2.2.0 <2.3.0"'}
    report = check(tmp_path, files, "blocks")
    assert fired(report) == []
    assert "different hosts" in report.packages[0].contracts["blocks"].unread[0]


@pytest.mark.parametrize(
    ("part", "source", "why"),
    [
        ("options", 'export const DEFAULT_OPTIONS = { access: "read-only" }', "different defaults"),
        ("tools", 'export const READ_TOOLS = ["get", "set"]\nexport const WRITE_TOOLS = ["put"]', "disagree"),
    ],
)
def test_a_table_is_not_rendered_from_sources_that_disagree(tmp_path, part, source, why):
    report = check(tmp_path, plugin(block(part)) | {"src/config.ts": source}, "blocks")
    assert fired(report) == []
    assert why in report.packages[0].contracts["blocks"].unread[0]


def test_two_contracts_that_fix_one_block_agree(tmp_path):
    commit(tmp_path, passing("blocks"))
    files = changed(passing("blocks"), "src/hosts.ts", '"2.2.5"', '"2.2.5", "2.2.6"')
    assert renewed(tmp_path, files, "hosts") == files["README.md"].replace(" and 2.2.5", ", 2.2.5 and 2.2.6")


@pytest.mark.parametrize(
    ("readme", "expected"),
    [
        (block("tool"), ["blocks/malformed"]),
        ("<!-- /plugfam:tools -->\n", ["blocks/malformed"]),
        (f"```\n{block('tool')}```\n\nWrite `<!-- plugfam:tools -->`.", []),
    ],
)
def test_the_comments_must_pair_up_and_name_a_part(tmp_path, readme, expected):
    assert fired(check(tmp_path, plugin(readme), "blocks")) == expected


def test_a_marketplaces_readme_lists_its_plugins(tmp_path):
    entries = [{"name": name, "source": f"./plugins/{name}"} for name in "ab"]
    files = {".claude-plugin/marketplace.json": json.dumps({"name": "yard", "plugins": entries})}
    for name in "ab":
        files[f"plugins/{name}/.claude-plugin/plugin.json"] = json.dumps({"name": name, "description": "Old."})
    commit(tmp_path, files | {"README.md": block("plugins")})
    assert fired(check(tmp_path, {}, "blocks")) == ["blocks/stale"]
    assert "| [a](plugins/a) | Old. |\n| [b](plugins/b) | Old. |" in renewed(tmp_path, {})

    commit(tmp_path, {})
    (tmp_path / "plugins/b/.claude-plugin/plugin.json").write_text(json.dumps({"name": "b", "description": "New."}))
    assert "blocks/stale" in plugfam("check", "--changed", "HEAD", cwd=tmp_path).stdout


def test_the_root_readme_lists_the_plugins_and_their_text_stays_text(tmp_path):
    description = "<img src=x> [a](b) `c` | &amp; \\\n<!-- /plugfam:plugins -->"
    files = {"package.json": '{"private": true, "workspaces": ["packages/*"]}', "README.md": block("plugins")}
    for name, keywords in [("a", ["opencode-plugin"]), ("b", ["opencode-plugin"]), ("kit", [])]:
        manifest = {"name": name, "keywords": keywords, "description": description}
        files |= under(f"packages/{name}", {"package.json": json.dumps(manifest), "README.md": ""})
    commit(tmp_path, files)
    assert fired(check(tmp_path, {}, "blocks")) == ["blocks/stale"]
    page = pyromark.html(renewed(tmp_path, {}), options=pyromark.Options.ENABLE_TABLES)
    shown = html.escape(description.replace("\n", " "))
    assert f'<td><a href="packages/b/README.md">b</a></td><td>{shown}</td>' in page
    assert "kit" not in page

    commit(tmp_path, {})
    (tmp_path / "packages/b/package.json").write_text(json.dumps({"name": "b", "keywords": ["opencode-plugin"]}))
    assert "blocks/stale" in plugfam("check", "--changed", "HEAD", cwd=tmp_path).stdout
