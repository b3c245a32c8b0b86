"""An ignore from --add-ignores silences its own finding, wherever that moves, and no other."""

import os
import random
import re
from collections import Counter

import pytest

from plugfam.check import baseline, engine, findings, fix, registry
from plugfam.model import Refusal, Source
from plugfam.rules import Contract, Problem, Rule, Unread, examples
from plugfam.testing.rules import check, commit
from plugfam.workspace.discovery import discover
from support import changed, fired, passing

EXAMPLES = {}
for name in registry.offline_names():
    EXAMPLES |= examples.load(name)
each_rule = pytest.mark.parametrize("rule", EXAMPLES)
EDITS = int(os.environ.get("PLUGFAM_RANDOM_EDITS", "4"))


def write_failing(folder, rule):
    if EXAMPLES[rule].needs_history:
        commit(folder, EXAMPLES[rule].passing)
    examples.write(folder, EXAMPLES[rule].failing)


def add_ignores(folder, contract):
    def propose(overlay):
        family = discover([folder], overlay).without_search()
        return baseline.propose(engine.check(family, registry.select([contract])), family, "Later.", after_fixes=False)

    for change in fix.in_memory(propose).changes:
        (folder / change.path).write_bytes(change.after)


def faults(report, rule):
    """A rule's findings, apart from where they stand."""
    found = [finding for finding in report.findings if finding.rule == rule]
    return Counter((finding.at.path, finding.message.removeprefix(finding.package)) for finding in found)


def edited(text, chance):
    """With a line doubled, a line deleted, or a word changed."""
    lines = text.splitlines(keepends=True)
    index = chance.randrange(len(lines))
    words = re.findall(r"\w+", lines[index]) or [""]
    word = chance.choice(words)
    reworded = lines[index].replace(word, word + word[-1:], 1)
    lines[index] = chance.choice([lines[index] * 2, "", reworded, lines[index] + reworded])
    return "".join(lines)


@each_rule
def test_no_other_finding_of_the_rule_is_hidden(tmp_path, rule):
    contract = rule.partition("/")[0]
    files = EXAMPLES[rule].failing
    write_failing(tmp_path, rule)
    recorded = faults(check(tmp_path, {}, contract), rule)
    add_ignores(tmp_path, contract)
    assert fired(check(tmp_path, {}, contract)) == []
    config = {"plugfam.toml": files.get("plugfam.toml", "").encode()}
    texts = [path for path, text in files.items() if text and isinstance(text, str)]
    texts = [path for path in texts if not path.endswith(("plugfam.toml", ".png"))]
    chance = random.Random(rule)
    for _ in range(EDITS):
        path = chance.choice(texts + [path for path in texts if path == EXAMPLES[rule].file] * len(texts))
        overlay = {path: edited(files[path], chance).encode()}
        try:
            all_found = faults(check(tmp_path, {}, contract, overlay=overlay | config), rule)
            reported = faults(check(tmp_path, {}, contract, overlay=overlay), rule)
        except Refusal:  # the edit renamed a package that the config names
            continue
        assert all_found - reported <= recorded, overlay


@each_rule
def test_an_ignore_outlasts_moved_lines_and_other_line_ends(tmp_path, rule):
    contract = rule.partition("/")[0]
    files = EXAMPLES[rule].failing
    write_failing(tmp_path, rule)
    add_ignores(tmp_path, contract)
    moved = {}
    for path, text in files.items():
        if isinstance(text, str) and path.endswith((".json", "README.md", "CHANGELOG.md", "index.ts")):
            mark = "\ufeff" if text.startswith("\ufeff") else ""  # a byte order mark stays first
            moved[path] = f"{mark}\n\n{text.removeprefix(mark)}".replace("\n", "\r\n")
    assert fired(check(tmp_path, moved, contract)) == []


@each_rule
def test_an_ignore_outlasts_a_rewording_of_the_finding(tmp_path, rule, monkeypatch):
    def from_reworded_problem(rule, severity, package, problem):
        related = [(span, "see `this`") for span, _ in problem.related]
        reworded = problem.copy_with(message="Version 2 says `other.words`", help="Try 3 times.", related=related)
        return findings.from_problem(rule, severity, package, reworded)

    contract = rule.partition("/")[0]
    write_failing(tmp_path, rule)
    add_ignores(tmp_path, contract)
    monkeypatch.setattr("plugfam.check.one_contract.from_problem", from_reworded_problem)
    report = check(tmp_path, {}, contract)
    assert (fired(report), bool(report.ignored)) == ([], True)


def test_an_ignore_of_a_required_part_outlasts_a_new_name_for_the_part(tmp_path, monkeypatch):
    def reporting(part):
        def rule(package):
            yield Unread(package.span, part, "it is not there", "Add it.")

        return [Rule("icons/malformed", "error", False, rule)]

    examples.write(tmp_path, passing("icons") | {"plugfam.toml": 'require = ["icons"]\n'})
    monkeypatch.setattr(Contract, "rules", reporting("the table"))
    add_ignores(tmp_path, "icons")
    monkeypatch.setattr(Contract, "rules", reporting("the list"))
    report = check(tmp_path, {}, "icons")
    assert (fired(report), report.ignored) == ([], 1)


def test_the_way_a_fingerprint_is_made_never_changes():
    """Users have stored these."""
    source = Source("README.md", b"Tested on 2.2.4, or so")
    problem = Problem(source.span(10, 15), "Message", "Help.", [(source.span(10, 22), "label")])
    assert findings.fingerprint(problem) == "0576d09d3932"
    assert findings.fingerprint(problem.copy_with(subject="host", details="2.2.5")) == "f07419466fd9"


def test_the_same_fault_once_more_is_new(tmp_path):
    files = changed(passing("package"), "README.md", "(#install)", "(gone.md)")
    examples.write(tmp_path, files)
    add_ignores(tmp_path, "package")
    report = check(tmp_path, {"README.md": files["README.md"] + "\n[Again](gone.md)\n"}, "package")
    assert (len(report.findings), report.ignored) == (1, 1)


def test_a_copy_that_drifts_further_is_new(tmp_path):
    example = EXAMPLES["copies/differs"]
    examples.write(tmp_path, example.failing)
    add_ignores(tmp_path, "copies")
    report = check(tmp_path, {example.file: example.failing[example.file] + "const more = 1\n"}, "copies")
    assert "copies/differs" in fired(report)


@each_rule
def test_an_ignore_with_no_fingerprint_still_silences(tmp_path, rule):
    contract = rule.partition("/")[0]
    write_failing(tmp_path, rule)
    add_ignores(tmp_path, contract)
    written = (tmp_path / "plugfam.toml").read_text()
    report = check(tmp_path, {"plugfam.toml": re.sub(r"fingerprint = .*\n", "", written)}, contract)
    assert rule not in fired(report)


@pytest.mark.parametrize(
    ("readme", "folder", "expected"),
    [
        ("[a](gone.md)", ".", []),
        ("[a](gone.md)", "plugins/notes", []),
        ("No link.", "plugins/notes", []),
        ("No link.", ".", ["config/unused-ignore"]),
    ],
)
def test_a_marketplaces_ignore_is_judged_only_where_the_marketplace_is_checked(tmp_path, readme, folder, expected):
    ignore = '[[ignore]]\nrule = "marketplace/broken-link"\npath = "README.md"\nreason = "Old."\n'
    commit(tmp_path, passing("marketplace") | {"README.md": readme, "plugfam.toml": ignore})
    assert fired(check(tmp_path / folder, {}, "marketplace")) == expected
