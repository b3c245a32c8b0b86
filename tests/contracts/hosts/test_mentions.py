"""Every host version in the docs is accounted for, whatever its wording and markup."""

import json

import pytest

from plugfam.testing.rules import check, commit, mend
from support import fired

RANGE = ">=2.2.3 <2.3.0"
LIST, STALE_RANGE = "hosts/stale-list", "hosts/stale-range"
UNSUPPORTED, DOUBTFUL = "hosts/unsupported-version", "hosts/doubtful-version"


def plugin(readme, tested=("2.2.4", "2.2.5", "2.2.6"), host_range=RANGE):
    return {
        "package.json": json.dumps({"name": "acme", "version": "0.3.0", "opencode": {"host": host_range}}),
        "src/hosts.ts": f"export const TESTED_HOSTS = {json.dumps(tested)}\n",
        "BUILDS.md": f"```\n{json.dumps(tested)}\n```\n",
        "README.md": readme,
    }


def ordinary(readme, source="", **manifest):
    manifest |= {"name": "opencode-acme", "version": "1.2.0", "keywords": ["opencode-plugin"]}
    return {"package.json": json.dumps(manifest), "src/index.ts": source, "README.md": readme}


LISTS = [
    "Verified with OpenCode 2.2.4 and 2.2.5.",
    "CI covers 2.2.4 and 2.2.5.",
    "Acme is known to work with OpenCode v2.2.4 / v2.2.5.",
    "OpenCode 2.2.4 and 2.2.5 have been validated.",
    "Tested on:\n\n- 2.2.4\n- 2.2.5",
    "## Tested hosts\n\n1. OpenCode `2.2.4` (Linux)\n2. OpenCode `2.2.5`",
    "- **Verified on:**\n  - 2.2.4\n  - 2.2.5",
    "| OpenCode | Bun | Status |\n|-|-|-|\n| 2.2.4 | 2.0.1 | tested |\n| 2.2.5 | 2.0.1 | tested |\n| 2.2.9 | 2.0.1 | untested |",
    "| Host | Tested |\n|-|-|\n| 2.2.4 | ✅ |\n| 2.2.5 | yes |\n| 2.2.9 | no |",
    "| System | Tested OpenCode versions |\n|-|-|\n| Linux | 2.2.4, 2.2.5 |",
    "![](https://img.shields.io/badge/tested%20on-2.2.4%20%7C%202.2.5-green)",
    '<img src="https://img.shields.io/badge/tested_on-2.2.4,_2.2.5-007ec6?style=flat">',
    '<p align="center">Ünïcode. Tested on&nbsp;<b>OpenCode</b>\n<code>2.2.4</code> and 2.2.5.</p>',
    "<table><tr><th>Tested on</th><td>2.2.4, 2.2.5</td></tr></table>",
    "| | Minimum | Tested |\n|-|-|-|\n| OpenCode | 2.2.3 | 2.2.4, 2.2.5 |",
    "The newest tested release is 2.2.5.",
    "Tested up to OpenCode 2.2.5.",
    "The field `tested` (true only for 2.2.4 and 2.2.5) tells.",
]


@pytest.mark.parametrize("text", LISTS)
def test_a_list_passes_until_a_host_is_added(tmp_path, text):
    assert fired(check(tmp_path, plugin(text, ["2.2.4", "2.2.5"]), "hosts")) == []
    saved_on_windows = "\ufeff" + text.replace("\n", "\r\n")
    for readme in (text, saved_on_windows):
        assert fired(check(tmp_path, plugin(readme), "hosts")) == [LIST]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Requires OpenCode 2.1+.", STALE_RANGE),
        ("Works with OpenCode v2.2.5 and above.", STALE_RANGE),
        ("You need at least OpenCode 2.2.1.", STALE_RANGE),
        ("Minimum OpenCode version: 2.2.1", STALE_RANGE),
        ("## Requirements\n\n- OpenCode ≥ 2.2.1\n- Bun ≥ 2.0.0", STALE_RANGE),
        ("![](https://img.shields.io/badge/OpenCode-%3E%3D2.2.1-blue)", STALE_RANGE),
        ("It supports OpenCode `>=2.2.3, <2.4.0`.", STALE_RANGE),
        ("OpenCode 2.2.5 or newer is required.", STALE_RANGE),
        ("Requires OpenCode `>=2.2.3 <2.4`.", STALE_RANGE),
        ("Supported OpenCode versions: 2.2.4, 2.2.5.", DOUBTFUL),
        ("Compatible with OpenCode 2.1.x.", UNSUPPORTED),
        ("Grab OpenCode 2.1.0 and go.", DOUBTFUL),
        ("At home on OpenCode 2.2.4 and 2.2.5.", DOUBTFUL),
        ("The sidebar needs OpenCode 2.1+.", DOUBTFUL),
        ("| Version | Result |\n|-|-|\n| 2.2.6 | Inside the range, untested. |", LIST),
        ("OpenCode 2.2.6 is not yet tested.", LIST),
    ],
)
def test_the_wording_decides_only_which_rule_reports_it(tmp_path, text, rule):
    assert fired(check(tmp_path, plugin(text), "hosts")) == [rule]


@pytest.mark.parametrize(
    "text",
    [
        "Requires OpenCode 2.2+.",
        "Requires OpenCode `>=2.2.3 <2.3`.",
        "## Testing\n\n- OpenCode 2.2.4 starts slowly",
        "Run the tests on OpenCode 2.2.6 with `--host`.",
        "As of OpenCode 2.1.0, the flag is on. OpenCode 2.1.2 does not show toasts.",
        "The schema version is 2.0.0.",
        "Compatible with OpenCode 2.2.x.",
        "The sidebar needs OpenCode 2.2.5 or newer.",
        "## Sidebar\n\nRequires OpenCode 2.2.5 or newer.",
        "Verified on OpenCode 2.2.4: the host sorts the keys.",
        "The order of the keys is verified on OpenCode 2.2.4.",
        "OpenCode 2.1.0 is not supported.",
        "It is not tested on OpenCode 2.2.6 under Windows.",
        "OpenCode 2.1.4 has a bug that drops the header.",
        "Tested with Claude Code:\n\n- 2.1.358",
        "| Gemini CLI | Status |\n|-|-|\n| 2.0.1 | tested |",
        "It is tested with gws 2.0.1, under the Apache 2.0 licence.",
        "<div>\n<!-- Tested on 2.2.1 -->\n<pre>Tested on 2.2.1</pre>\n<![ 2.2.1\n</div>",
        "```\n![](https://img.shields.io/badge/tested-2.2.1-green)\n```",
    ],
)
def test_a_near_miss_is_clean(tmp_path, text):
    assert fired(check(tmp_path, plugin(text), "hosts")) == []


def test_mdx_is_read_and_html_is_fixed_in_place(tmp_path):
    page = 'import Note from "./Note"\n\n<Note>\nTested on <b>OpenCode</b> {}.\n</Note>\n'
    assert fired(mend(tmp_path, plugin("") | {"docs/Intro.MDX": page.format("2.2.4")}, "hosts")) == []
    assert (tmp_path / "docs/Intro.MDX").read_text() == page.format("2.2.4, 2.2.5 and 2.2.6")


@pytest.mark.parametrize(
    ("declared", "stale_rule"),
    [
        ({"engines": {"opencode": ">=1.15.5"}}, UNSUPPORTED),
        ({"source": 'const MIN_OPENCODE_VERSION = "1.15.5"'}, UNSUPPORTED),
        ({"peerDependencies": {"@opencode-ai/plugin": "^1.15.5"}}, DOUBTFUL),
    ],
)
def test_an_ordinary_plugins_floor_is_compared(tmp_path, declared, stale_rule):
    for floor, expected in [("1.15.5", []), ("1.15", []), ("1.4.0", [stale_rule]), ("1.16", [stale_rule])]:
        readme = f"Requires Bun 1.1.0 and OpenCode {floor}+. Version 1.2.0 is out."
        assert fired(check(tmp_path, ordinary(readme, **declared), "hosts")) == expected


def is_fixable(folder, before, after):
    commit(folder, before)
    (finding,) = [found for found in check(folder, after, "hosts").findings if found.rule in (LIST, STALE_RANGE)]
    return bool(finding.edits)


BOTH = ">=1.4.0 <2.0.0 || "


@pytest.mark.parametrize(
    ("readme", "old", "new", "fixable"),
    [
        ("Use OpenCode 2.2.3 or a later 2.2 release.", RANGE, ">=2.2.4 <2.3.0", True),
        ("Use OpenCode 2.1.3 or a later 2.1 release.", ">=2.1.3 <2.3.0", RANGE, False),
        ("It needs OpenCode `>=2.1.3 <2.3.0`.", ">=2.1.3 <2.3.0", RANGE, True),
        ("Requires OpenCode 2.1+.", ">=2.1.3 <2.3.0", RANGE, True),
        ("![](https://img.shields.io/badge/OpenCode-2.2.3%2B-blue)", RANGE, ">=2.2.4 <2.3.0", False),
        ("OpenCode `>=2.1.3 <2.3.0` has the hook.", ">=2.1.3 <2.3.0", RANGE, False),
        ("OpenCode `>=2.1.3 <2.3.0` has the hook.", BOTH + ">=2.1.3 <2.3.0", BOTH + RANGE, True),
        ("OpenCode `>=3.0.0 <3.1.0` has the hook.", ">=3.0.0 <3.1.0", BOTH + RANGE, False),
    ],
)
def test_a_range_is_rewritten_only_where_new_numbers_keep_the_meaning(tmp_path, readme, old, new, fixable):
    assert is_fixable(tmp_path, plugin(readme, host_range=old), plugin(readme, host_range=new)) == fixable


@pytest.mark.parametrize(
    ("other", "fixable"), [('["2.2.4", "2.2.5", "2.2.6"]', True), ('["2.2.4", "2.2.9"]', False), ('["2.2.4"]', False)]
)
def test_a_sentence_is_not_rewritten_while_two_constants_are_in_dispute(tmp_path, other, fixable):
    files = plugin("Tested on 2.2.4.") | {"src/other.ts": f"export const TESTED_HOSTS = {other}\n"}
    assert is_fixable(tmp_path, files, files) == fixable


@pytest.mark.parametrize(("in_manifest", "fixable"), [(["2.2.4"], True), (["2.2.9"], False)])
def test_a_manifest_that_has_only_fallen_behind_is_no_dispute(tmp_path, in_manifest, fixable):
    manifest = {"capabilities": {"plugin": {"host": {"opencode": RANGE, "tested": in_manifest}}}}
    files = plugin("Tested on 2.2.4.") | {"package.json": json.dumps(manifest)}
    assert is_fixable(tmp_path, files, files) == fixable


@pytest.mark.parametrize(
    ("readme", "was_tested", "fixable"),
    [
        ("Verified on 2.2.4.", ["2.2.4"], True),
        ("Verified on 2.2.4.", ["2.2.4", "2.2.5"], False),
        ("Tested on 2.2.4.", ["2.2.4", "2.2.5"], True),
        ("| OpenCode | Status |\n|-|-|\n| 2.2.4 | tested |", ["2.2.4"], False),
        ("![](https://img.shields.io/badge/tested-2.2.4-green)", ["2.2.4"], False),
    ],
)
def test_a_list_is_rewritten_only_in_a_sentence_that_meant_all_hosts(tmp_path, readme, was_tested, fixable):
    assert is_fixable(tmp_path, plugin(readme, was_tested), plugin(readme)) == fixable


@pytest.mark.parametrize(("product", "expected"), [("OpenCode", [STALE_RANGE]), ("Bun", [])])
def test_a_row_with_a_range_of_other_majors_is_compared(tmp_path, product, expected):
    readme = f"| Needs | Version |\n|-|-|\n| {product} | `>=5.0.0 <6.0.0` |\n"
    assert fired(check(tmp_path, plugin(readme), "hosts")) == expected


@pytest.mark.parametrize(("ceiling", "is_stale"), [("1.19.0", False), ("1.20.0", True)])
def test_a_range_must_end_where_the_engines_range_does(tmp_path, ceiling, is_stale):
    manifest = {"name": "opencode-acme", "keywords": ["opencode"], "engines": {"opencode": f">=1.17.0 <{ceiling}"}}
    files = {"package.json": json.dumps(manifest), "README.md": "Requires 1.17 or 1.18 (`>=1.17.0 <1.19.0`)."}
    assert bool(check(tmp_path, files, "hosts").findings) == is_stale


@pytest.mark.parametrize(("ceiling", "is_stale"), [("2.0.0", False), ("1.19.0", True)])
def test_a_doc_may_give_each_part_of_the_engines_range_by_itself(tmp_path, ceiling, is_stale):
    engines = {"opencode": f">=1.4.0 <{ceiling} || >=2.1.0 <3.0.0"}
    table = "| Line | Range |\n|-|-|\n| 1 | OpenCode `>=1.4.0 <2.0.0` |\n| 2 | OpenCode `>=2.1.0 <3.0.0` |"
    assert len(check(tmp_path, ordinary(table, engines=engines), "hosts").findings) == is_stale


@pytest.mark.parametrize(("floor", "is_stale"), [("1.18.11", False), ("1.19.2", True)])
def test_the_words_opencode_range_introduce_a_floor(tmp_path, floor, is_stale):
    files = ordinary("- Supported OpenCode range: `>=1.18.11 <3`.", engines={"opencode": f">={floor} <3"})
    assert bool(check(tmp_path, files, "hosts").findings) == is_stale
