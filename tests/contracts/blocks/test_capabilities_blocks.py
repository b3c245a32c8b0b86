"""The blocks that another program writes from the `capabilities` manifest."""

import json

import pytest

from plugfam.testing.rules import check, commit

PROFILE = {"properties": {"site": {"type": "string"}}, "required": ["site"]}
MANIFEST = {
    "name": "acme",
    "capabilities": {
        "plugin": {"name": "acme"},
        "options": {
            "properties": {
                "mode": {"enum": ["fast", "safe"], "default": "fast"},
                "labels": {"type": "array", "default": ["a", "b"]},
                "accounts": {"type": "object", "additionalProperties": PROFILE},
            }
        },
        "methods": {
            "poll": {"class": "read", "accounts": "optional", "operations": ["inbox.list"]},
            "plan": {"class": "read"},
            "mcp:wipe": {"class": "admin"},
        },
        "sources": [{"id": "acme.inbox", "kind": "events", "method": "poll", "cadence": {"suggestMinutes": 5}}],
        "actions": [],
        "events": {"changed": {}},
    },
}
README = r"""# Acme

<!-- generated:capabilities -->
| Method | Class | Accounts | Operations | Notes |
|---|---|---|---|---|
| `poll` | read | optional | `inbox.list` | Any text |
| `plan` | read | none | — | |
| `mcp:wipe` | admin | none | — | |

| Source | Kind | Method |
|---|---|---|
| `acme.inbox` | events | `poll` |

Actions: none.

Bus events: `rpc.acme.changed`
<!-- /generated:capabilities -->

<!-- generated:configuration -->
| Option | Type | Default |
|---|---|---|
| `mode` | `fast` \| `safe` | `"fast"` |
| `labels` | list | `["a","b"]` |
| `accounts` | object | — |
<!-- /generated:configuration -->

<!-- generated:accounts -->
| Field | Type | Required |
|---|---|---|
| `site` | string | yes |
<!-- /generated:accounts -->

<!-- generated:automations -->
| Source | Method | Suggested |
|---|---|---|
| `acme.inbox` | `tools.acme.poll` | 5 min |
<!-- /generated:automations -->
"""


def findings(folder, old="", new="", readme=README, contracts=("blocks", "tools", "options")):
    files = {"package.json": json.dumps(MANIFEST).replace(old, new), "README.md": readme}
    return check(folder, files, *contracts).findings


@pytest.mark.parametrize("readme", [README, README.replace("\n", "\r\n"), README.replace(" | ", "    |   ")])
def test_blocks_that_agree_pass(tmp_path, readme):
    assert findings(tmp_path, readme=readme) == ()


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ('"plan"', '"draft"', "`plan` is gone; `draft` is missing"),
        ('"admin"', '"delete"', '"Class" of `mcp:wipe` is now `delete`, not `admin`'),
        ('"inbox.list"', "", '"Operations" of `poll` is now empty, not `inbox.list`'),
        ('"actions": []', '"actions": [{"id": "acme.send"}]', "`acme.send` is missing"),
        ('"changed"', '"status"', "`rpc.acme.changed` is gone; `rpc.acme.status` is missing"),
        ('"safe"', '"safe", "slow"', '"Type" of `mode` is now `fast safe slow`, not `fast safe`'),
        ('"default": "fast"', '"default": "safe"', '"Default" of `mode` is now `safe`, not `fast`'),
        ('"labels"', '"limit": {}, "labels"', "`limit` is missing"),
        ('"site": {', '"zone": {}, "site": {', "`zone` is missing"),
        ('"site"', '"region"', "`site` is gone; `region` is missing"),
        (": 5", ": 10", '"Suggested" of `acme.inbox` is now `10 min`, not `5 min`'),
    ],
)
def test_a_stale_block_is_one_finding_that_says_what_changed(tmp_path, old, new, changes):
    (finding,) = findings(tmp_path, old, new)
    assert finding.rule == "blocks/stale-capabilities"
    assert finding.message.endswith(f"block is out of date: {changes}")
    assert not finding.edits


def test_the_same_drift_outside_the_block_is_a_finding_of_its_own(tmp_path):
    readme = README + "\nThe option `mode` defaults to `fast`.\n"
    found = findings(tmp_path, '"default": "fast"', '"default": "safe"', readme)
    assert sorted(finding.rule for finding in found) == ["blocks/stale-capabilities", "options/stale-default"]


def test_without_this_contract_the_others_report_the_rows(tmp_path):
    (finding,) = findings(tmp_path, '"admin"', '"delete"', contracts=["tools"])
    assert finding.rule == "tools/wrong-class"


def test_a_stale_block_of_plugfams_own_is_one_finding_too(tmp_path):
    readme = "<!-- plugfam:tools -->\n| Tool | Class |\n|-|-|\n| `acme_old` | read |\n<!-- /plugfam:tools -->\n"
    readme = readme.replace("| `acme_old`", "| `acme_poll` | read |\n| `acme_plan` | read |\n| `acme_old`")
    (finding,) = findings(tmp_path, readme=readme, contracts=["blocks", "tools"])
    assert finding.rule == "blocks/stale"
    assert "`acme_old` is gone" in finding.message


@pytest.mark.parametrize(
    ("text", "old", "new", "rule"),
    [
        ("Set `site` for each account.", "site", "region", "options/unknown"),
        ("Call `acme.plan` first.", "plan", "draft", "tools/unknown"),
        ("POST /api/rpc/acme/plan", "plan", "draft", "tools/unknown"),
        ("- **admin:** `wipe` empties it.", "admin", "delete", "tools/wrong-class"),
        ("The option `mode` is `safe`, or `fast` (the default).", '"fast"`', '"safe"`', "options/stale-default"),
        ("| Option | Default |\n|-|-|\n| `mode` | |\n| `labels` | |\n| `accounts` | |", "", "", "options/undocumented"),
    ],
)
def test_text_by_hand_is_checked_after_the_blocks_are_generated_again(tmp_path, text, old, new, rule):
    commit(tmp_path, {"package.json": json.dumps(MANIFEST), "README.md": f"{README}\n{text}\n"})
    assert findings(tmp_path, readme=f"{README}\n{text}\n") == ()
    readme = README.replace(old, new)
    if rule == "options/stale-default":
        old, new = '"default": "fast"', '"default": "safe"'
    if rule == "options/undocumented":
        old, new = '"labels"', '"limit": {}, "labels"'
        readme = README.replace("| `labels`", "| `limit` | value | — |\n| `labels`")
    found = findings(tmp_path, old, new, f"{readme}\n{text}\n")
    assert [finding.rule for finding in found] == [rule]


@pytest.mark.parametrize(("library", "count"), [("@acme/plugin-contract", 19), ("@acme/other", 0)])
def test_the_errors_block_has_the_codes_of_plugin_contract(tmp_path, library, count):
    readme = "<!-- generated:errors -->\n| Code | Meaning |\n|-|-|\n| `TOO_LARGE` | a |\n<!-- /generated:errors -->\n"
    dependency = f'"devDependencies": {{"{library}": "1"}}, "capabilities"'
    found = findings(tmp_path, '"capabilities"', dependency, readme, contracts=["codes"])
    assert [finding.rule for finding in found] == ["codes/library-drift"] * count


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Set `accounts.<alias>.site`, and `zone`.", []),
        ("Set `accounts.<alias>.place`, and `zone`.", [("options/unknown", "place")]),
        ("Set `accounts.<alias>.site`.", [("options/undocumented", "accounts.zone")]),
        ("zone\n## Mode\n| Level |\n|-|\n| `fast` |\n| `safe` |", []),
        ("zone\n## Mode\n| Level |\n|-|\n| `fast` |\n| `safe` |\n| `off` |", [("options/stale-choice", "mode")]),
    ],
)
def test_inner_keys_and_tables_of_choices_are_compared(tmp_path, text, expected):
    closed_profile = '"zone": {}}, "additionalProperties": false, "required"'
    readme = README.replace("generated:accounts", "fields") + f"\n{text}\n"
    found = findings(tmp_path, '}, "required"', f", {closed_profile}", readme, contracts=["options"])
    assert [(finding.rule, finding.subject) for finding in found] == expected


@pytest.mark.parametrize(("code", "is_reported"), [("MADE_UP", True), ("UNAVAILABLE", False), ("PLAN_USED", False)])
def test_the_errors_block_has_no_invented_code(tmp_path, code, is_reported):
    readme = f"<!-- generated:errors -->\n| Code | Meaning |\n|-|-|\n| `{code}` | a |\n<!-- /generated:errors -->\n"
    dependency = '"devDependencies": {"@acme/plugin-contract": "1"}, "capabilities"'
    found = findings(tmp_path, '"capabilities"', dependency, readme, contracts=["codes"])
    assert (code in [finding.subject for finding in found]) == is_reported
