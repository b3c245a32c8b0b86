"""Each condition that decides whether --fix writes, on its own."""

import pytest

from plugfam.check import findings, fix
from plugfam.model import Edit, Report, Source
from plugfam.rules import Problem, evidence, examples
from plugfam.testing.rules import commit
from plugfam.workspace import git, history
from plugfam.workspace.discovery import discover

FILES = {"package.json": '{"name": "acme"}', "notes.md": "one\ntwo\n", "truth.txt": "one"}


def package_in(folder):
    return discover([folder]).packages[0]


def edit(folder, path, old, new):
    source = Source(path, (folder / path).read_bytes())
    start = source.data.index(old.encode())
    return source.span(start, start + len(old)).replace(new)


@pytest.mark.parametrize(
    ("path", "old", "new", "is_allowed"),
    [
        ("notes.md", "one", "three", True),
        ("notes.md", "one\ntwo", "two\none", True),
        ("notes.md", "one", "", False),
        ("notes.md", "one\ntwo", "three", False),
        ("truth.txt", "one", "three", False),
    ],
)
def test_without_git_only_one_value_may_take_the_place_of_another(tmp_path, path, old, new, is_allowed):
    examples.write(tmp_path, FILES)
    assert (evidence.reason_not_to_edit(package_in(tmp_path), [edit(tmp_path, path, old, new)]) == "") == is_allowed


def test_with_git_only_text_that_it_has_may_go(tmp_path):
    commit(tmp_path, FILES | {".gitignore": "local.md\n"})
    examples.write(tmp_path, {"notes.md": "one\nfour\n", "local.md": "one", "new.md": "one"})
    package = package_in(tmp_path)
    assert not evidence.reason_not_to_edit(package, [edit(tmp_path, "notes.md", "one", "")])
    assert not evidence.reason_not_to_edit(package, [Edit.create("other.md", b"text")])
    assert "neither committed" in evidence.reason_not_to_edit(package, [edit(tmp_path, "notes.md", "four", "five")])
    assert "neither committed" in evidence.reason_not_to_edit(package, [edit(tmp_path, "new.md", "one", "five")])
    assert "Git ignores" in evidence.reason_not_to_edit(package, [edit(tmp_path, "local.md", "one", "one two")])


def test_a_finding_keeps_only_edits_that_change_something_and_are_safe(tmp_path):
    examples.write(tmp_path, FILES)
    package = package_in(tmp_path)

    def finding(new):
        problem = Problem(package.span, "Wrong", "Help.", edits=[edit(tmp_path, "notes.md", "one", new)])
        return findings.without_unsafe_edits(findings.from_problem("a/b", "error", "acme", problem), package)

    assert [len(finding(new).edits) for new in ("three", "one", "")] == [1, 0, 0]


def test_only_a_committed_claim_and_a_truth_that_once_agreed_are_evidence(tmp_path):
    commit(tmp_path, FILES)
    examples.write(tmp_path, {"truth.txt": "two", "notes.md": "one\nfour\n", "new.md": "one"})
    package = package_in(tmp_path)
    truth = package.text("truth.txt").span()
    new_file = package.text("new.md").span(0, 3)
    claim = package.text("notes.md").span(0, 3)

    def said_one(earlier):
        return earlier.text("truth.txt").data == b"one"

    assert evidence.was_in_step(package, claim, [truth], said_one)
    assert evidence.was_in_step(package, None, [truth], said_one)
    assert not evidence.was_in_step(package, claim, [truth], lambda _: False)
    assert not evidence.was_in_step(package, package.text("notes.md").span(4, 8), [truth], said_one)
    assert not evidence.was_in_step(package, new_file, [truth], said_one)
    assert not evidence.was_in_step(package, claim, [new_file], lambda _: True)
    assert not evidence.was_in_step(package, None, [], lambda _: True)


def test_history_knows_nothing_outside_a_checkout(tmp_path):
    file = tmp_path / "notes.md"
    assert (history.is_ignored(file), history.stored(file), history.snapshots([file])) == (False, [], [])


def test_history_has_each_state_once_and_only_files_of_one_checkout(tmp_path):
    commit(tmp_path / "a", FILES)
    commit(tmp_path / "b", FILES)
    own = tmp_path / "a/notes.md"
    assert [list(snapshot) for snapshot in history.snapshots([own, tmp_path / "b/notes.md"])] == [[own]]
    assert history.stored(tmp_path / "a/missing.md") == []
    assert history.stored(tmp_path / "a/notes.md\nHEAD:truth.txt") == []


def test_of_two_edits_that_overlap_only_the_first_is_made():
    edits = [Edit("file", 0, 2, b"X", b"abc"), Edit("file", 1, 3, b"Y", b"abc")]
    assert fix.apply(b"abc", edits) == b"Xc"


def test_edits_that_undo_each_other_change_no_file(tmp_path):
    passes = [Edit("file", 0, 1, b"b", b"a"), Edit("file", 0, 1, b"a", b"b")]
    overlays = []

    def check(overlay):
        overlays.append(overlay)
        problem = Problem(
            Source("file", b"a").span(), "Wrong", "Help.", edits=passes[len(overlays) - 1 : len(overlays)]
        )
        return Report(tmp_path, (), (findings.from_problem("a/b", "error", "acme", problem),))

    assert fix.in_memory(check).changes == []
    assert overlays == [{}, {"file": b"b"}, {"file": b"a"}]


def test_a_file_is_written_only_if_it_is_as_it_was_read(tmp_path):
    assert fix.write(tmp_path, fix.Change("folder/file", None, b"new")) is None
    assert fix.write(tmp_path, fix.Change("folder/file", b"old", b"new")) is None
    assert "has changed" in fix.write(tmp_path, fix.Change("folder/file", b"old", b"newer"))
    assert (tmp_path / "folder/file").read_bytes() == b"new"


def test_only_in_markdown_does_a_comment_mark_a_generated_block(tmp_path):
    text = "<!-- generated -->\none\n<!-- /generated -->\n"
    examples.write(tmp_path, FILES | {"page.md": text, "page.ts": text})
    assert "another generator" in evidence.reason_not_to_edit(
        package_in(tmp_path), [edit(tmp_path, "page.md", "one", "two")]
    )
    assert not evidence.reason_not_to_edit(package_in(tmp_path), [edit(tmp_path, "page.ts", "one", "two")])


def test_an_earlier_version_has_the_files_that_git_had_then(tmp_path):
    commit(tmp_path, FILES)
    commit(tmp_path, {"truth.txt": "two", "later.txt": "later"})
    package = package_in(tmp_path)
    places = [package.text("truth.txt").span(), package.text("later.txt").span()]
    versions = evidence.earlier_versions(package, places)
    assert [version.text("truth.txt").data for version in versions] == [b"two", b"one"]
    assert evidence.earlier_versions(package, []) == []


def test_a_word_counts_once_for_each_file_in_whose_commits_it_stood(tmp_path):
    commit(tmp_path, FILES)
    commit(tmp_path, {"truth.txt": "one one"})
    examples.write(tmp_path, {"notes.md": "three", "new.md": "three"})
    package = package_in(tmp_path)
    sources = [package.text("notes.md"), package.text("truth.txt")]
    found = evidence.files_that_had(package, sources, ["one", "two", "three"])
    assert {word: sorted(paths) for word, paths in found.items()} == {
        "one": ["notes.md", "truth.txt"],
        "two": ["notes.md"],
    }
    assert evidence.files_that_had(package, [], ["one"]) == {}


def test_git_is_not_asked_about_no_word(tmp_path, monkeypatch):
    commit(tmp_path, FILES)
    package = package_in(tmp_path)
    monkeypatch.setattr(git, "run_bytes", None)
    assert evidence.files_that_had(package, [package.text("notes.md")], []) == {}


def test_a_word_that_was_never_committed_here_has_no_history(tmp_path):
    commit(tmp_path / "a", FILES)
    commit(tmp_path / "b", FILES)
    examples.write(tmp_path, {"a/new.md": "one", "loose.md": "one"})
    git.run("add", "new.md", cwd=tmp_path / "a")
    assert history.files_that_had([tmp_path / "loose.md"], ["one"]) == {}
    assert history.files_that_had([tmp_path / "a/new.md", tmp_path / "b/notes.md"], ["one"]) == {}


def test_a_file_whose_owner_cannot_be_handed_on_is_written_in_place(tmp_path, monkeypatch):
    monkeypatch.setattr(fix, "_replace", lambda *_: False)
    (tmp_path / "file").write_bytes(b"old text")
    assert fix.write(tmp_path, fix.Change("file", b"old text", b"new")) is None
    assert (tmp_path / "file").read_bytes() == b"new"


@pytest.mark.parametrize(
    ("before", "after", "patch"),
    [
        (b"a\n", b"b\n", b"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n"),
        (None, b"b", b"--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+b\n\\ No newline at end of file\n"),
        (b"\0", b"b\n", b"Binary files a/f and b/f differ\n"),
        (b"a\n", b"\0", b"Binary files a/f and b/f differ\n"),
    ],
)
def test_a_change_is_shown_as_git_shows_it(before, after, patch):
    assert b"".join(fix.diff([fix.Change("f", before, after)])) == patch


def problem_at(data, start, end, **fields):
    return Problem(Source("file", data).span(start, end), "Wrong", "Help.", **fields)


def test_a_fault_counts_once_at_each_place_and_only_its_repeats_are_numbered():
    first, second = (
        findings.from_problem("a/b", "error", "acme", problem_at(b"x x", start, start + 1)) for start in (0, 2)
    )
    fingerprints = [finding.fingerprint for finding in findings.distinct([first, first, second])]
    assert fingerprints == [first.fingerprint, f"{first.fingerprint}-2"]


def test_any_change_to_a_picture_changes_its_fingerprint():
    assert findings.fingerprint(problem_at(b"\0a", 0, 0)) != findings.fingerprint(problem_at(b"\0b", 0, 0))
    assert findings.fingerprint(problem_at(b"a", 0, 0)) == findings.fingerprint(problem_at(b"b", 0, 0))


def test_a_finding_knows_the_lines_that_it_covers():
    problem = problem_at(b"a\nb\nc\nd", 0, 1)
    covering = problem.copy_with(covers=problem.at.source.span(2, 5))
    assert findings.from_problem("a/b", "error", "acme", covering).covered_lines == range(2, 4)


@pytest.mark.parametrize(("rule", "stopped"), [("a/crashed", True), ("a/unreadable", True), ("a/missing", False)])
def test_a_rule_stops_early_by_crashing_or_at_an_unreadable_file(rule, stopped):
    finding = findings.from_problem(rule, "error", "acme", problem_at(b"a", 0, 1))
    assert findings.is_crash_or_unreadable(finding) == stopped
