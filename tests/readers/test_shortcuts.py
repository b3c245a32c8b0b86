"""Each shortcut gives what the plain way would."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugfam.model import Source
from plugfam.readers import front_matter, syntax
from plugfam.readers.constants import Evaluator
from plugfam.readers.typescript import Module
from plugfam.rules import examples
from plugfam.surface.links import anchors, markdown_anchors
from plugfam.surface.options import listings
from plugfam.surface.options import statements as option_statements
from plugfam.workspace import clone, git, history
from plugfam.workspace.config import Config
from plugfam.workspace.family import packages_inside
from plugfam.workspace.files import Files, is_under, sorted_paths_under
from plugfam.workspace.package import Package

NAMES = ["A", "B", "Code"]
declarations = st.builds(
    "{} {} = {}\n".format,
    st.sampled_from(["const", "export const", "  export\tconst", "type", "export type"]),
    st.sampled_from(NAMES),
    st.sampled_from(['"x"', '"y" | "z"', "`t${A}`", "B", "Code"]),
)
plain = st.sampled_from(["// a `note {\n", "export function f() {}\n", 'const url = "http://x/*"\n', "x = /`/\n"])
statements = st.recursive(
    declarations | plain,
    lambda inner: st.builds(
        lambda around, body: around.replace("BODY", "".join(body)),
        st.sampled_from(
            [
                "/*\nBODY*/\n",
                "const text = `\nBODY`\n",
                "function g() {\nBODY}\n",
                "t = `${a ? `\nBODY` : 1}`\n",
                "BODY",
            ]
        ),
        st.lists(inner, max_size=5),
    ),
)
programs = st.lists(statements, max_size=8).map(lambda found: Source("x.ts", "".join(found).encode()))


def constant(module, name, is_type):
    found = Evaluator(lambda *_: None).constant(module, name, is_type=is_type)
    return found and (found.node.value, found.declaration)


@settings(max_examples=300)
@given(source=programs, name=st.sampled_from(NAMES), is_type=st.booleans())
def test_parsing_a_part_finds_what_parsing_the_file_does(source, name, is_type):
    whole = Module(source)
    if not whole.root.has_error:
        expected = constant(whole, name, is_type)
        assert constant(Module(source), name, is_type) == expected
        assert not expected or name in whole.likely_names


@given(source=programs, data=st.data())
def test_the_scan_for_comments_agrees_with_the_parser(source, data):
    module = Module(source)
    letters = [offset for offset, byte in enumerate(source.data) if chr(byte).isalpha()]
    for offset in data.draw(st.lists(st.sampled_from(letters), max_size=20)) if letters else ():
        assert module.is_comment(offset) == (module.at(offset).type == "comment")


@given(lines=st.lists(st.sampled_from(["# A", "## A", "# A-1", "# B {#c}", "<h2>A</h2>", '<a id="d"></a>', "A"])))
def test_an_anchor_found_without_the_html_is_found_with_it(lines):
    files = Files(Path.cwd(), Path.cwd(), {"page.md": "\n\n".join(lines).encode()})
    package = Package(".", files, Config("."))
    assert markdown_anchors(package, "page.md") <= anchors(package, "page.md")


@given(st.lists(st.sampled_from(["\n", "\r\n", " ", "\t", "- ", "* ", "+ ", "12. ", "`port`", "**port**", "a"])))
def test_bullets_found_by_line_are_those_of_a_whole_search(pieces):
    data = "".join(pieces).encode()
    expected = [match.span() for match in listings._BULLET.finditer(data)]
    assert [match.span() for match in listings._bullets(data)] == expected


@pytest.mark.parametrize(
    ("added", "keeps_modes"),
    [
        ("", True),
        ("[core]\n\tfileMode = false\n", False),
        ("[include]\n\tpath = config.worktree\n", False),
        ("[extensions]\n\tworktreeConfig = true\n", False),
    ],
)
def test_reading_the_config_for_file_modes_agrees_with_git(tmp_path, monkeypatch, added, keeps_modes):
    for name in ("GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"):
        monkeypatch.delenv(name, raising=False)
    git.run("init", cwd=tmp_path)
    git.run("config", "core.fileMode", "true", cwd=tmp_path)
    (tmp_path / ".git/config.worktree").write_text("[core]\n\tfileMode = false\n")
    with (tmp_path / ".git/config").open("a") as config:
        config.write(added)
    assert (git.run("config", "--type=bool", "core.fileMode", cwd=tmp_path) == "true") == keeps_modes
    assert clone._config_plainly_keeps_modes(tmp_path) == keeps_modes


@given(st.text("ab_ -é", max_size=200), st.text("ab_", min_size=1, max_size=3))
def test_the_quick_searches_of_a_file_find_what_a_regex_does(text, word):
    source = Source("a.md", text.encode())
    assert source.has(word.encode()) == (word in text)
    assert [(span.start, span.end) for span in source.places_of(word.encode())] == spans_of(word, source)
    assert [(span.start, span.end) for span in source.words(word)] == spans_of(rf"\b{word}\b", source)


def spans_of(pattern, source):
    return [match.span() for match in re.finditer(pattern.encode(), source.data)]


def test_nodes_of_a_file_that_is_parsed_in_chunks_have_their_whole_text():
    lines = [f'const a{number} = "{"é" * number}"' for number in range(400)]
    source = Source("a.ts", "\n".join(lines).encode())
    assert len(source.data) > syntax.CHUNK
    root = syntax.parse_within_limits("typescript", source.data, source.span())
    assert [syntax.text_of(statement) for statement in root.named_children] == lines


@pytest.mark.parametrize("changed", ["README.md", "src/a.ts", "src/new.ts", "src/deep/b.ts", "docs/new.md"])
def test_a_copy_with_other_contents_reads_what_a_new_package_would(tmp_path, changed):
    examples.write(tmp_path, {"README.md": "# A", "src/a.ts": "a", "src/deep/b.ts": "b"})
    today = Package(".", Files(tmp_path, tmp_path, {"src/pending.ts": b"pending"}), Config("."))
    texts_of_today = texts_of(today)
    contents = {changed: b"earlier"}
    new_package = Package(".", today.files.replaced(contents), today.config)
    assert texts_of(today.with_contents(contents)) == texts_of(new_package)
    assert today.with_contents(contents).text(changed).data == b"earlier"
    assert texts_of(today) == texts_of_today


def texts_of(package):
    return [(path, package.text(path).data, package.binary(path).data) for path in package.paths()]


def test_what_is_derived_from_a_file_is_worked_out_again_only_where_it_differs(tmp_path):
    examples.write(tmp_path, {"a.md": "# A", "b.md": "# B"})
    today = Package(".", Files(tmp_path, tmp_path, {}), Config("."))
    read = []

    def title(document):
        read.append(document.headings[0].text)
        return read[-1]

    versions = [today, today.with_contents({"b.md": b"# Earlier"})]
    titles = [version.derived(version.markdown(path), title) for version in versions for path in ("a.md", "b.md")]
    assert titles == ["A", "B", "A", "Earlier"]
    assert read == ["A", "B", "Earlier"]


def test_blobs_that_are_read_together_are_those_read_one_by_one(tmp_path):
    contents = {"empty": b"", "lines": b"12\n\n3 missing\n", "no-end": b"\x00\xff\r"}
    examples.commit(tmp_path, contents)
    blobs = [history.stored(tmp_path / name)[0] for name in contents]
    absent = history.Blob(blobs[0].repository, "1" * 40)
    one_by_one = [git.run_bytes("cat-file", "blob", blob.id, cwd=tmp_path) for blob in blobs]
    assert history.read_all([absent, *blobs]) == [b"", *one_by_one]


def test_a_version_of_a_package_shares_only_the_parse_of_the_same_bytes(tmp_path):
    examples.write(tmp_path, {"a.md": "# Today\n", "b.md": "# Same\n"})
    files = Files(tmp_path, tmp_path, {})
    today = Package(".", files, Config("."))
    versions = [today.with_contents({"a.md": text}) for text in (b"# One\n", b"# Two\n", b"# One\n")]
    titles = [package.markdown("a.md").headings[0].text for package in (today, *versions)]
    assert titles == ["Today", "One", "Two", "One"]
    assert versions[0].markdown("a.md") is versions[2].markdown("a.md")
    assert versions[0].markdown("b.md") is today.markdown("b.md")


relative_paths = st.lists(st.sampled_from(["a", "a-b", "a.b", "a0", "é"]), min_size=1, max_size=3).map("/".join)


@given(st.sets(relative_paths))
def test_the_lookups_by_folder_find_what_a_look_at_each_path_does(paths):
    files = Files(Path("/family"), Path("/family"), {})
    family = [Package(path, files, Config(".")) for path in (".", *paths)]
    for package in family:
        package.family = family
        under = sorted(path for path in paths if is_under(path, package.path))
        assert sorted_paths_under(sorted(paths), package.path) == under
        assert {other.path for other in packages_inside(package)} == set(under) - {package.path}


@pytest.mark.parametrize("name", ["off", "yes", "0", "010", "1.10"])
@pytest.mark.parametrize("description", ["One line", ">\n  Folded, which only YAML can read"])
def test_a_name_in_front_matter_is_the_same_with_and_without_yaml(name, description):
    source = Source("SKILL.md", f"---\nname: {name}\ndescription: {description}\n---\n".encode())
    assert front_matter.read(source, ["name", "description"]).fields["name"].value == name


prose = st.sampled_from(
    ["\n", "\r\n", "\n\n", ". ", "`ACME_A` ", "`ACME_B` ", "`", "defaults to 5 ", "DEFAULT: 6 ", "- "]
)


@given(st.lists(prose))
def test_the_defaults_in_the_lines_before_that_word_are_those_of_the_whole_page(pieces):
    files = Files(Path.cwd(), Path.cwd(), {"page.md": "".join(pieces).encode()})
    package = Package(".", files, Config("."))
    page = package.markdown("page.md")
    found = []
    for text in option_statements._text_before_defaults(page.source):
        found += option_statements._defaults_in_prose(package, page, text)
    assert found == list(
        option_statements._defaults_in_prose(package, page, page.source.span(0, len(page.source.data)))
    )
