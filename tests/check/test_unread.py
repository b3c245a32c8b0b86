"""A contract that compared only a part says which part it left out. Under `require` that is an error."""

import json

import pytest

from plugfam.rules import examples
from plugfam.testing.rules import check
from support import changed, fired, passing, plugfam


def without_key(contract, *path):
    files = passing(contract)
    manifest = holder = json.loads(files["package.json"])
    for key in path[:-1]:
        holder = holder[key]
    del holder[path[-1]]
    return files | {"package.json": json.dumps(manifest)}


def without_file(contract, path):
    assert path in passing(contract)
    return passing(contract) | {path: False}


ONE_SIDE_GONE = [
    ("codes", without_file("codes", "src/errors.ts"), "the raised codes"),
    ("options", without_file("options", "README.md"), "the options table"),
    ("options", without_file("options", "default_config.yaml"), "the options table"),
    ("access", without_key("access", "jelly", "contributes"), "the `access` option"),
    ("skills", without_key("skills", "jelly", "skills"), "the skills"),
    ("changelog", without_key("changelog", "version"), "the newest release"),
    ("jelly", without_file("jelly", "src/tools.ts"), "the declared tools"),
    ("hosts", passing("hosts") | {"README.md": "```\n2.2.3 2.2.4 2.2.5\n```\n"}, "the tested hosts"),
    ("hooks", changed(passing("hooks"), "install.js", "[", "[extra(), "), "the copy list"),
]


def required(contract):
    return {"plugfam.toml": f'packages."*".require = ["{contract}"]'}


@pytest.mark.parametrize(("contract", "files", "part"), ONE_SIDE_GONE)
def test_a_missing_side_is_named_and_fails_only_where_required(tmp_path, contract, files, part):
    report = check(tmp_path, files, contract)
    assert report.exit_status == 0
    assert report.packages[0].contracts[contract].unread[0].startswith(part)
    report = check(tmp_path, required(contract), contract)
    assert report.exit_status == 1
    assert f"{contract}/required" in fired(report)


@pytest.mark.parametrize("contract", sorted({case[0] for case in ONE_SIDE_GONE} | {"scripting", "copies"}))
def test_a_whole_contract_leaves_nothing_out(tmp_path, contract):
    report = check(tmp_path, passing(contract), contract)
    assert report.packages[0].contracts[contract].unread == ()


def test_deleting_the_key_that_made_it_a_plugin_does_not_lift_require(tmp_path):
    files = without_key("jelly", "jelly") | {"plugfam.toml": 'require = ["jelly"]'}
    assert fired(check(tmp_path, files, "jelly")) == ["jelly/required"]


def test_inputs_are_not_compared_without_their_schemas(tmp_path):
    names = [method["name"] for method in json.loads(passing("scripting")["rpc.json"])["methods"]]
    files = without_file("scripting", "rpc.json") | {"src/tools.ts": f"const names = {names}"}
    report = check(tmp_path, files | required("scripting"), "scripting")
    assert fired(report) == ["scripting/required"]


def test_a_marked_file_with_no_other_copy_is_not_compared(tmp_path):
    marked = "// >>> PLUGIN-SPECIFIC >>>\n// <<< PLUGIN-SPECIFIC <<<\n"
    report = check(tmp_path, {"package.json": "{}", "src/rpc.ts": marked}, "copies")
    assert report.packages[0].contracts["copies"].unread == ("src/rpc.ts: no other package has a copy (src/rpc.ts)",)


def test_the_matrix_and_the_json_report_name_the_part(tmp_path):
    examples.write(tmp_path, without_file("codes", "src/errors.ts"))
    text = plugfam("check", "--select", "codes", cwd=tmp_path).stdout
    assert "opencode-acme  ~" in text
    assert "codes did not compare the raised codes" in text
    report = json.loads(plugfam("check", "--select", "codes", "--format", "json", cwd=tmp_path).stdout)
    outcome = report["packages"][0]["contracts"]["codes"]
    assert outcome["status"] == "pass"
    assert outcome["reason"].startswith("did not compare the raised codes")


def test_an_ignored_file_that_cannot_be_read_is_still_named(tmp_path):
    config = '[[ignore]]\nrule = "hosts/unreadable"\npath = "README.md"\nreason = "Later."'
    report = check(tmp_path, passing("hosts") | {"README.md": b"\xe9", "plugfam.toml": config}, "hosts")
    assert report.packages[0].contracts["hosts"].unread == ("README.md: This file is not UTF-8",)


@pytest.mark.parametrize("kind", ["latin-1", "link to itself"])
def test_a_doc_that_cannot_be_read_is_one_finding_and_the_others_are_checked(tmp_path, kind):
    if kind == "latin-1":
        (tmp_path / "NOTES.md").write_bytes(b"caf\xe9")
    else:
        (tmp_path / "NOTES.md").symlink_to("NOTES.md")
    report = check(tmp_path, passing("package") | {"docs/more.md": "[Gone](gone.md)"})
    assert sorted(finding.at.path for finding in report.findings) == ["NOTES.md", "docs/more.md"]
    assert "package/broken-link" in fired(report)


@pytest.mark.parametrize(("contract", "expected"), [("hosts", ["hosts/unreadable"]), ("icons", [])])
def test_only_a_contract_that_reads_docs_fails_for_an_unreadable_one(tmp_path, contract, expected):
    assert fired(check(tmp_path, passing(contract) | {"NOTES.md": b"caf\xe9"}, contract)) == expected
