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
