"""Each condition that decides which ignore --add-ignores writes, on its own."""

import tomllib

import pytest

from plugfam.check import baseline, findings, registry
from plugfam.model import Edit, Report, Source
from plugfam.rules import Problem, examples
from plugfam.workspace.discovery import discover

FAMILY = {
    "package.json": '{"private": true, "workspaces": ["packages/*"]}',
    "packages/a/package.json": '{"name": "acme"}',
    "packages/b/package.json": '{"name": "twin"}',
    "packages/c/package.json": '{"name": "twin"}',
}


def finding(rule="codes/unused", package="acme", path="packages/a/README.md", **fields):
    problem = Problem(Source(path, b"text").span(0, 4), "Wrong", "Help.", **fields)
    return findings.from_problem(rule, "error", package, problem)


def proposed(folder, found, *, after_fixes=False):
    examples.write(folder, FAMILY)
    report = baseline.propose(Report(folder, (), tuple(found)), discover([folder]), "Later.", after_fixes=after_fixes)
    return list(report.findings)


def ignore_of(finding):
    (edit,) = finding.edits
    return tomllib.loads(edit.data.decode())["ignore"][0]


@pytest.mark.parametrize(
    ("package", "path", "selector"),
    [
        ("acme", "packages/a/README.md", None),
        ("acme", "README.md", "acme"),
        ("twin (packages/c)", "README.md", "packages/c"),
    ],
)
def test_an_ignore_names_its_package_only_in_a_shared_file(tmp_path, package, path, selector):
    (with_ignore,) = proposed(tmp_path, [finding(package=package, path=path)])
    assert ignore_of(with_ignore).get("package") == selector


@pytest.mark.parametrize(("subject", "stored"), [("OFFLINE", "OFFLINE"), ("\ud83d", None)])
def test_a_subject_is_stored_only_if_toml_can_hold_it(tmp_path, subject, stored):
    (with_ignore,) = proposed(tmp_path, [finding(subject=subject)])
    assert ignore_of(with_ignore).get("subject") == stored


@pytest.mark.parametrize("rule", [registry.UNUSED_IGNORE, "codes/crashed"])
def test_a_crash_and_an_unused_ignore_get_no_ignore(tmp_path, rule):
    assert proposed(tmp_path, [finding(rule)]) == [finding(rule)]


@pytest.mark.parametrize(("fixed_file", "waits"), [("packages/a/README.md", True), ("plugfam.toml", False)])
def test_with_fix_the_ignores_wait_until_no_package_can_be_fixed(tmp_path, fixed_file, waits):
    found = [finding(), finding(edits=[Edit.create(fixed_file, b"new")])]
    assert (proposed(tmp_path, found, after_fixes=True) == found) == waits


def test_an_unchecked_plugin_is_ignored_in_the_config_of_its_own_folder(tmp_path):
    for name in ("one", "two"):
        examples.write(tmp_path / name, {"package.json": "{}", "plugfam.toml": ""})
    family = discover([tmp_path / "one", tmp_path / "two"])
    unchecked = finding(registry.UNCHECKED_PLUGIN, "two/stray", "two/stray/plugin.yaml")
    (with_ignore,) = baseline.propose(Report(tmp_path, (), (unchecked,)), family, "Later.", after_fixes=False).findings
    assert with_ignore.edits[0].path == "two/plugfam.toml"
    assert ignore_of(with_ignore)["path"] == "stray/plugin.yaml"
