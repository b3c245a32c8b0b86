import json

import pytest

from plugfam.model import BOM, Refusal
from plugfam.rules import examples
from plugfam.testing.rules import check, commit, mend
from plugfam.workspace.files import Files
from support import fired, plugfam

PATH = "src/rpc.ts"
NAMED = f'[[copies]]\npath = "{PATH}"\n'


def marked(own="", shared="run()"):
    return f"// Shared.\n// >>> PLUGIN-SPECIFIC >>>\n{own}\n// <<< PLUGIN-SPECIFIC <<<\n{shared}\n"


def family(config=None, folder="packages/", **texts):
    files = {f"{folder}{name}/package.json": json.dumps({"name": name}) for name in texts}
    files |= {f"{folder}{name}/{PATH}": text for name, text in texts.items()}
    return files | ({"plugfam.toml": config} if config else {})


def checkouts(folder, *names):
    for name in names:
        (folder / name / ".git").mkdir(parents=True)


def places(report):
    return [(it.at.path, it.at.line, it.related[0].path, it.related[0].line) for it in report.findings]


def test_markers_need_no_config_and_the_odd_one_out_is_shown(tmp_path):
    report = check(tmp_path, family(a=marked("1\n2", "walk()"), b=marked("b"), c=marked("c")), "copies")
    assert places(report) == [(f"packages/a/{PATH}", 6, f"packages/b/{PATH}", 5)]
    assert (report.findings[0].message, report.findings[0].edits) == ("rpc.ts differs from 2 of its 3 copies", ())


def test_with_no_majority_every_copy_fails(tmp_path):
    report = check(tmp_path, family(a=marked(shared="a"), b=marked(shared="b"), c=marked(shared="c")), "copies")
    assert [it.package for it in report.findings] == ["a", "b", "c"]


def test_one_copy_alone_is_a_skip(tmp_path):
    assert check(tmp_path, family(a=marked()), "copies").packages[0].contracts["copies"].status == "skip"


def test_line_ends_and_a_byte_order_mark_do_not_count(tmp_path):
    report = check(tmp_path, family(a=marked("a"), b=BOM + marked("b").replace("\n", "\r\n").encode()), "copies")
    assert [it.contracts["copies"].status for it in report.packages] == ["pass", "pass"]


def test_marked_copies_may_lie_in_different_folders(tmp_path):
    files = family(a=marked(), b=False) | {"packages/b/src/host/rpc.ts": marked(shared="walk()")}
    assert fired(check(tmp_path, files, "copies")) == ["copies/differs"] * 2


def test_two_marked_files_of_one_name_are_told_apart(tmp_path):
    others = {f"packages/{name}/src/other/rpc.ts": marked(shared="walk()") for name in "ab"}
    assert fired(check(tmp_path, family(a=marked(), b=marked()) | others, "copies")) == []


def test_a_marker_in_a_string_or_a_sentence_is_none(tmp_path):
    text = 'const OPEN =\n  "// >>> PLUGIN-SPECIFIC >>>"\n// Edit between the PLUGIN-SPECIFIC markers.\n'
    assert fired(check(tmp_path, family(a=text, b=f"{text}more()"), "copies")) == []


def test_a_broken_block_is_one_finding(tmp_path):
    broken = "// <<< PLUGIN-SPECIFIC <<<\n// >>> PLUGIN-SPECIFIC >>>\n"
    assert fired(check(tmp_path, family(a=broken, b=marked(), c=marked()), "copies")) == ["copies/stray-marker"]


@pytest.mark.parametrize(("text", "line"), [("a\nb\nc\n", 3), ("a\n", 1), ("a\nb", 2), ("", 1), (b"\0a", 1)])
def test_a_named_file_is_compared_whole(tmp_path, text, line):
    report = check(tmp_path, family(NAMED, a=text, b="a\nb\n", c="a\nb\n", d=False), "copies")
    assert [(it.package, it.at.line) for it in report.findings] == [("a", line)]


def test_a_file_that_no_package_has_is_bad_config(tmp_path):
    with pytest.raises(Refusal, match=f"plugfam.toml:2: No package has {PATH}"):
        check(tmp_path, family(NAMED, a=False), "copies")


@pytest.mark.parametrize("path", ["../b/a.ts", "/a.ts", "a/../../a.ts"])
def test_a_path_stays_in_its_package(tmp_path, path):
    with pytest.raises(Refusal, match="from each package's folder"):
        check(tmp_path, family(f'[[copies]]\npath = "{path}"', a=""), "copies")


@pytest.mark.parametrize("source", ["a", f"a/{PATH}"])
def test_the_fix_reaches_across_checkouts_and_keeps_blocks_and_line_ends(tmp_path, source):
    def as_saved(text):
        return BOM + text.replace("\n", "\r\n").encode()

    texts = {"a": marked("a") * 2, "b": as_saved(marked("b") + marked("é")), "c": marked("c") * 2}
    for name, text in texts.items():
        commit(tmp_path / name, {PATH: text})
    texts["a"] = marked("a", "new()") * 2
    assert fired(mend(tmp_path, family(f'{NAMED}source = "{source}"', "", **texts), "copies")) == []
    assert (tmp_path / "b" / PATH).read_bytes() == as_saved(marked("b", "new()") + marked("é", "new()"))


@pytest.mark.parametrize(("source", "copy"), [(marked(), "mine()\n"), ("run()\n", marked("mine()"))])
def test_the_fix_leaves_a_copy_whose_own_code_it_would_lose(tmp_path, source, copy):
    assert fired(mend(tmp_path, family(f'{NAMED}source = "packages/a"', a=source, b=copy), "copies")) == [
        "copies/differs"
    ]
    assert (tmp_path / "packages/b" / PATH).read_text() == copy


def test_a_binary_file_is_copied_byte_for_byte(tmp_path):
    commit(tmp_path, family(a=b"\0\n", b=b"\0\n"))
    files = family(f'{NAMED}source = "packages/a"', a=b"\0\r\n", b=b"\0\n")
    assert fired(mend(tmp_path, files, "copies")) == []
    assert (tmp_path / "packages/b" / PATH).read_bytes() == b"\0\r\n"


def test_a_missing_source_fails(tmp_path):
    assert fired(check(tmp_path, family(f'{NAMED}source = "gone"', a=""), "copies")) == ["copies/unreadable"]


def test_a_checkouts_own_config_cannot_read_its_neighbour(tmp_path):
    checkouts(tmp_path, "a", "b")
    files = family(None, "", a="private()", b="") | {"b/plugfam.toml": f'{NAMED}source = "../a"'}
    assert fired(mend(tmp_path, files, "copies")) == ["copies/unreadable"]
    assert (tmp_path / "b" / PATH).read_text() == ""


def test_one_package_is_compared_with_those_that_are_not_checked(tmp_path):
    examples.write(tmp_path, family(a=marked(shared="walk()"), b=marked(), c=marked()))
    assert [plugfam("check", "--select=copies", f"--package={it}", cwd=tmp_path).returncode for it in "ab"] == [1, 0]


@pytest.mark.parametrize("config", [None, NAMED, f'{NAMED}source = "packages/p0"'])
def test_each_copy_is_read_a_fixed_number_of_times(tmp_path, monkeypatch, config):
    reads, read = [], Files.read
    monkeypatch.setattr("plugfam.check.parallel._cores", lambda: 1)
    monkeypatch.setattr(Files, "read", lambda files, path: reads.append(path) or read(files, path))
    assert fired(check(tmp_path, family(config, **{f"p{index}": marked() for index in range(40)}), "copies")) == []
    assert 40 <= sum(path.endswith(PATH) for path in reads) <= 3 * 40
