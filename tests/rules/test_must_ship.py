import json

import pytest

from plugfam.rules import AGREES, must_ship
from plugfam.workspace.discovery import discover

SKILL = "skills/a/SKILL.md"


def verdicts(folder, manifest_name, manifest, **options):
    (folder / "skills/a").mkdir(parents=True)
    (folder / SKILL).write_text("")
    (folder / manifest_name).write_text(json.dumps(manifest))
    return list(must_ship(discover([folder]).packages[0], [SKILL], **options))


@pytest.mark.parametrize(
    ("files", "is_fixed"),
    [
        (["dist"], True),
        (["dist", "!dist/*.map"], True),
        (["skills-old"], True),
        (["*.+(md|txt)"], True),
        (["./skills/b"], False),
        (["!skills/a"], False),
        (["!**/*.md"], False),
        (["!a"], False),
        (["!*.+(md|txt)"], False),
    ],
)
def test_a_path_is_listed_only_where_the_author_did_not_choose_to_leave_it_out(tmp_path, files, is_fixed):
    (problem,) = verdicts(tmp_path, "package.json", {"files": files}, fix_by_listing="skills")
    assert bool(problem.edits) == is_fixed


def test_nothing_outside_the_package_is_listed(tmp_path):
    (problem,) = verdicts(tmp_path, "package.json", {"files": ["dist"]}, fix_by_listing="../skills")
    assert not problem.edits


def test_no_list_is_started_since_it_would_leave_out_all_else(tmp_path):
    (tmp_path / ".npmignore").write_text("skills")
    (problem,) = verdicts(tmp_path, "package.json", {}, fix_by_listing="skills")
    assert not problem.edits


def test_what_ships_agrees(tmp_path):
    assert verdicts(tmp_path, "package.json", {"files": ["skills"]}) == [AGREES]


def test_a_git_tree_has_no_list_to_fix(tmp_path):
    (tmp_path / ".gitattributes").write_text("skills export-ignore")
    (problem,) = verdicts(tmp_path, "plugin.yaml", {"name": "a"}, fix_by_listing="skills")
    assert (problem.message, problem.edits) == (f"A release would leave out {SKILL}", [])
