"""Versions of a dependency that the docs keep after the manifest has moved on."""

import json

import pytest

from plugfam.testing.rules import check, commit

RULE = "package/maybe-stale-dependency"


def manifest(sdk):
    return {"package.json": json.dumps({"name": "opencode-acme", "dependencies": {"@opencode-ai/plugin": sdk}})}


@pytest.mark.parametrize(
    ("text", "is_stale"),
    [
        ("Built against `@opencode-ai/plugin` 1.4.7.", True),
        ("![](https://img.shields.io/badge/OpenCode-1.4.7-blue)", True),
        ("Needs OpenCode 1.4.7 or later.", False),
        ("Built against `@opencode-ai/plugin`\r\n1.4.7.", True),
        ("Needs OpenCode 1.4.7 or\r\nlater.", False),
        ("## OpenCode 1.4.7 Or Later", False),
        ("Works on OpenCode 1.4.7 to\n1.5.2.", False),
        ("It is a plugin for OpenCode.\nBuilt with Bun 1.4.7.", False),
        ("Needs OpenCode >= 1.4.7.", False),
        ("Works on OpenCode 1.4.7 to 1.5.2.", False),
        ("Built against OpenCode 1.4.1.", False),
        ("Built with Bun 1.4.7.", False),
        ("## Changelog\n\n- Moved to OpenCode 1.4.7.", False),
    ],
)
def test_a_dependencys_former_version_is_a_warning(tmp_path, text, is_stale):
    commit(tmp_path, manifest("^1.4.7") | {"README.md": f"# Acme\n\n{text}\n"})
    assert not check(tmp_path, {}, RULE).findings
    assert len(check(tmp_path, manifest("^1.5.2"), RULE).findings) == is_stale


@pytest.mark.parametrize(("name", "is_stale"), [("OpenCode", False), ("`@opencode-ai/plugin`", True)])
def test_the_oldest_supported_host_is_not_its_former_sdk(tmp_path, name, is_stale):
    fields = {"engines": {"opencode": ">=1.4.7"}, "dependencies": {"@opencode-ai/plugin": "1.4.7"}}
    text = json.dumps({"name": "opencode-acme", "keywords": ["opencode-plugin"]} | fields)
    commit(tmp_path, {"package.json": text, "README.md": f"{name} 1.4.7 keeps the paths."})
    assert bool(check(tmp_path, {"package.json": text.replace('"1.4.7', '"1.4.8')}, RULE).findings) == is_stale


def test_each_former_version_on_a_page_is_reported_once(tmp_path):
    before = {"name": "opencode-acme", "dependencies": {"zod": "4.1.8", "yaml": "2.6.0"}}
    after = {"name": "opencode-acme", "dependencies": {"zod": "4.2.0", "yaml": "2.8.1"}}
    readme = "Built against zod 4.1.8.\n\nIt bundles yaml 2.6.0.\n\nSchemas are those of zod 4.1.8.\n"
    commit(tmp_path, {"package.json": json.dumps(before), "README.md": readme})
    findings = check(tmp_path, {"package.json": json.dumps(after)}, RULE).findings
    assert [finding.subject for finding in findings] == ["zod", "yaml"]


@pytest.mark.parametrize(
    ("line", "is_stale"), [("It needs `@acme/kit` 1.0.0.", True), ("Add `@acme/notes@1.0.0`.", False)]
)
def test_a_sibling_is_known_by_its_whole_name(tmp_path, line, is_stale):
    text = json.dumps({"name": "@acme/notes", "dependencies": {"@acme/kit": "^1.0.0"}})
    commit(tmp_path, {"package.json": text, "README.md": line})
    assert bool(check(tmp_path, {"package.json": text.replace("1.0.0", "1.1.0")}, RULE).findings) == is_stale
