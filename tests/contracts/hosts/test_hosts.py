import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugfam.testing.rules import check, commit, mend
from support import fired

HOSTS = ["7.1.0", "7.1.1", "7.1.2"]
RANGE = ">=7.1.0 <7.2.0"


def plugin(readme, hosts=HOSTS, host_range=RANGE, **files):
    return {
        "package.json": json.dumps({"name": "acme", "version": "0.0.3", "opencode": {"host": host_range}}),
        "src/hosts.ts": f"export const TESTED_HOSTS: readonly string[] = {json.dumps(hosts)}\n",
        "SECURITY.md": f"Acme supports OpenCode `{host_range}`.\n",
        "BUILDS.md": f"```\n{json.dumps(hosts)}\n```\n",
        "README.md": readme,
        **files,
    }


def filled(form, hosts, host_range):
    *first, last = hosts
    words = {word: f"{', '.join(first)} {word.lower()} {last}" if first else last for word in ("AND", "OR")}
    return form.format(
        **words,
        R=f"`{host_range}`",
        BARE=host_range,
        FIRST=hosts[0],
        LAST=last,
        COMMAS=", ".join(hosts),
        JSON=json.dumps(hosts),
    )


ROW = "| Status | Meaning | Next |\n|---|---|---|\n"
CLAIMS = [
    "- OpenCode {R}, tested on {AND}.",
    "- OpenCode {R} (tested on {AND}).",
    "- OpenCode {R} ({FIRST} or any later 7.1 or 7.2 build), tested on {AND}.",
    "- OpenCode {R}, tested on {AND} only.",
    "OpenCode {R}. Tested on {AND}.",
    "- OpenCode {FIRST} to 7.1.x ({R}). Our checks run on {AND}.",
    "- **Tested on OpenCode {AND} only.** Anything else in {R} is untested.",
    "- **Tested on OpenCode {AND}.** Others in {R} still start.",
    "- **Tested hosts.** Tested on OpenCode {AND}. A newer 7.1 loads too.",
    "- **Platforms.** Acme is tested on {AND}, and works on Linux.",
    "Tested on OpenCode {AND}, on Linux or macOS.",
    "Acme supports OpenCode {R} and is tested on {AND}.",
    "Acme supports {R}, as package.json says, and every check\nruns on {AND}, the tested releases.",
    "Every check runs on OpenCode {AND}, the tested releases.",
    "`TESTED_HOSTS` holds the tested releases ({AND}): status trusts it.",
    "`TESTED_HOSTS` lists the tested OpenCode releases: {AND}.",
    "Keep the list\nof tested releases: tested on {AND}.",
    "`TESTED_HOSTS` is `{JSON}`: only it counts as tested.",
    "Doc sentences are compared with `TESTED_HOSTS`: {AND}.",
    "- Test against stock OpenCode {AND}.",
    "The pack test uses stock OpenCode {AND} (`TESTED_HOSTS`).",
    "- The range is {R}, tested\n  on {AND}.",
    "True on OpenCode {AND}, the releases in `TESTED_HOSTS`.",
    "The suite covers every tested OpenCode SDK, {AND}: each is installed apart.",
    "Status calls only {AND} tested.",
    "`tested` is true only for {AND}.",
    ROW + "| `host` | The range {R}, and if it is tested on ({OR}). | - |",
    ROW + "| OpenCode: untested | OpenCode is not {OR}. | - |",
    ROW + "| `HOST_UNTESTED` | Too new. | Use OpenCode {OR}, or opt out. |",
    "It installs on each stock OpenCode host ({FIRST} to {LAST}).",
    "It installs on stock OpenCode {FIRST}–{LAST}.",
    "It is tested on OpenCode {R}.",
    "Nothing loads outside the tested {R} range.",
    "Acme keeps to its tested range ({R}).",
    "Outside {R} it stops.",
    "Acme supports OpenCode {BARE}.",
    "Use OpenCode {FIRST} or a later 7.1.x release.",
    "It is tested on OpenCode {COMMAS}, and this is another.",
    "> TESTED ON **{AND}**.",
    "- OpenCode {R} on macOS or Linux.",
    "We test on OpenCode {AND}.",
    "**Tested:** {AND}",
    "Tested with Bun 1.3.2 on OpenCode {AND}.",
    "It runs on OpenCode {AND} (the tested releases).",
    "`TESTED_HOSTS` is now {AND}.",
    "The suite loads it in {AND} (`TESTED_HOSTS` in `src/hosts.ts`).",
    ROW + "| Tested on | {AND} | - |",
    "- Requires OpenCode {FIRST} or later.",
    "Tested\xa0on\xa0OpenCode\xa0{AND}.",
]


@pytest.mark.parametrize("form", CLAIMS)
def test_a_claim_passes_when_true_and_is_rewritten_when_stale(tmp_path, form):
    true = filled(form, HOSTS, RANGE)
    assert fired(check(tmp_path, plugin(true), "hosts")) == []
    stale = filled(form, ["7.0.8", "7.0.9"], ">=7.0.8 <7.1.0")
    commit(tmp_path, plugin(stale, ["7.0.8", "7.0.9"], ">=7.0.8 <7.1.0"))
    assert set(fired(check(tmp_path, plugin(stale), "hosts"))) <= {"hosts/stale-list", "hosts/stale-range"}
    assert fired(mend(tmp_path, {}, "hosts")) == []
    assert (tmp_path / "README.md").read_text("utf-8") == true


@pytest.mark.parametrize(
    "text",
    [
        "A newer release, such as 7.1.99, is untested; the others are tested.",
        "Status shows `7.1.1 (tested)` or `7.1.99 (untested; see below)`.",
        "```\nOpenCode: 7.1.1 (tested; supported range >=7.0.0 <7.1.0)\ntested on 7.0.0\n```",
        "Anything newer is refused, including 7.2.0.",
        "It pins `@opencode/plugin` 7.1.0, never `^7.1.0`.",
        "It runs on the Bun inside stock OpenCode 7.1.0 and 7.1.1, Bun 1.3.2.",
        "It runs on the Bun inside stock OpenCode 7.1.0 to 7.1.1.",
        "On OpenCode 7.1.0 a declined call hangs. From OpenCode 7.1.3 it does not.",
        "## Platform facts (OpenCode 7.1.0 to 7.1.1)",
        "This was checked on OpenCode 7.1.0 and 7.1.1.",
        "7.1.2 is a tested release.",
        "It is also tested on 7.1.2.",
        "It is not tested on 7.1.9.",
        "It is tested with gws 0.22.5, and tested on Node 7.10.1. Node `>=7.0.0 <8.0.0` will do.",
        "It is tested on 14.2.1, the newest macOS.",
        "It needs `@opentui/core` `>=7.0.0 <8.0.0`.",
        "Use OpenCode 7.1.1 or later for previews.",
        "Acme 0.0.3 took `>=7.0.0 <7.1.0`, and 0.0.4 takes `>=7.1.0 <7.2.0`.",
        "## Upgrading\n\nThe last release was tested on 7.0.1, in `>=7.0.0 <7.1.0`.",
        "<!-- tested on 7.0.0 -->",
        "It has not been tested on 7.1.3 or 7.1.4, and is no longer tested on 7.0.9.",
        "Windows was tested on OpenCode 7.1.0 only.",
        "The oldest tested release is 7.1.0. The newest tested release, 7.1.2, is what CI uses.",
        "Pass `--host` to test against stock OpenCode 7.1.1 alone.",
        "Status says whether it is tested: 7.1.99 is not.",
        "If your host is untested, use OpenCode 7.1.2.",
        "Tested on 7.1.0 (the floor), 7.1.1 and 7.1.2.",
        "OpenCode `>=7.1.0 <7.1.2` drops the header.",
        "We dropped OpenCode `>=7.0.0 <7.1.0`.",
        "Version 0.0.2 is tested on 7.0.0. For OpenCode `>=7.0.0 <7.1.0`, install v0.0.2.",
        "| Acme | OpenCode |\n|-|-|\n| 0.0.3 | `>=7.1.0 <7.2.0` |\n| 0.0.2 | `>=7.0.0 <7.1.0` |",
    ],
)
def test_a_look_alike_is_left_alone(tmp_path, text):
    assert fired(check(tmp_path, plugin(text), "hosts")) == []


@pytest.mark.parametrize(
    ("stale", "mended"),
    [
        ("Tested on 7.1.0.", "Tested on 7.1.0, 7.1.1 and 7.1.2."),
        ("Tested on v7.1.0.", "Tested on v7.1.0, v7.1.1 and v7.1.2."),
        ("Tested on `v7.1.0` & `v7.1.1`.", "Tested on `v7.1.0`, `v7.1.1` & `v7.1.2`."),
        ("Tested on `7.1.0`.", "Tested on `7.1.0`, `7.1.1` and `7.1.2`."),
        ("Tested on **7.1.0** or **7.1.1**.", "Tested on **7.1.0**, **7.1.1** or **7.1.2**."),
        ("- Tested on 7.0.0,\n  7.1.0, 7.1.1 and 7.1.2.", "- Tested on 7.1.0,\n  7.1.1 and 7.1.2."),
        ("> Tested on 7.1.0 and\n> 7.1.1.", "> Tested on 7.1.0, 7.1.1 and\n> 7.1.2."),
        ("Tested on 7.1.0, 7.1.1, and 7.1.9.", "Tested on 7.1.0, 7.1.1, and 7.1.2."),
        ('`TESTED_HOSTS` is `["7.1.0"]`.', '`TESTED_HOSTS` is `["7.1.0", "7.1.1", "7.1.2"]`.'),
    ],
)
def test_the_fix_keeps_the_sentences_style(tmp_path, stale, mended):
    commit(tmp_path, plugin(stale, re.findall(r"7\.\d\.\d", stale)))
    assert fired(mend(tmp_path, plugin(stale), "hosts")) == []
    assert (tmp_path / "README.md").read_text() == mended


@pytest.mark.parametrize(
    ("heading", "bullet", "expected"),
    [
        ("## [Unreleased]", "Tested on 7.1.0.", ["hosts/stale-list"]),
        ("## [0.0.0] - Unreleased", "Tested on 7.1.0.", ["hosts/stale-list"]),
        ("## [Unreleased]", "Tested on OpenCode 7.1.2. It is so tested on 7.1.0, 7.1.1 and 7.1.2.", []),
        ("## [Unreleased]", "Tested on OpenCode 7.1.1 and 7.1.2.", []),
        ("## [0.0.3] - 2026-11-13", "Tested on 7.0.0, in `>=7.0.0 <7.1.0`.", []),
    ],
)
def test_only_the_unreleased_section_of_the_changelog_counts(tmp_path, heading, bullet, expected):
    changelog = f"# Changelog\n\n{heading}\n\n- {bullet}\n\n## [0.0.1] - 2026-01-01\n\n- Tested on 7.0.1.\n"
    assert fired(check(tmp_path, plugin("", **{"CHANGELOG.md": changelog}), "hosts")) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"src/hosts.ts": 'export const TESTED_HOSTS = ["7.1.0", "7.1.3"] as const'},
        {"src/hosts.ts": 'const ALL = ["7.1.0", /* new */ "7.1.3"]\nexport const TESTED_HOSTS = ALL'},
        {
            "src/hosts.ts": 'import hosts from "./hosts.json" with { type: "json" }\nexport const TESTED_HOSTS = hosts',
            "src/hosts.json": '["7.1.0", "7.1.3"]',
        },
        {
            "src/hosts.ts": '// export const TESTED_HOSTS = ["7.1.1"]',
            "test/harness.ts": 'export const TESTED_HOSTS = ["7.1.1"]',
            "package.json": json.dumps(
                {"capabilities": {"plugin": {"host": {"opencode": RANGE, "tested": ["7.1.0", "7.1.3"]}}}}
            ),
        },
        {
            "src/hosts.ts": 'export const good = ["7.1.0", "7.1.3"]',
            "plugfam.toml": 'hosts.tested = "src/hosts.ts#good"',
        },
    ],
)
def test_each_shape_of_the_list_is_read(tmp_path, files):
    assert fired(mend(tmp_path, plugin("Tested on 7.1.0.", **files), "hosts")) == []
    assert (tmp_path / "README.md").read_text() == "Tested on 7.1.0 and 7.1.3."


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"src/hosts.ts": "export const TESTED_HOSTS = load()"}, "hosts/unreadable"),
        ({"src/hosts.ts": "export const TESTED_HOSTS = []"}, "hosts/malformed"),
        ({"src/hosts.ts": 'export const TESTED_HOSTS = ["7.1.0", "7.1.0"]'}, "hosts/malformed"),
        ({"src/other.ts": 'export const TESTED_HOSTS = ["7.1.0"]'}, "hosts/conflict"),
        (
            {
                "src/range.ts": 'export const SUPPORTED_HOST = ">=7.1.0 <7.3.0"',
                "SECURITY.md": "Tested on 7.1.0 to 7.1.2",
            },
            "hosts/conflict",
        ),
        ({"package.json": '{"opencode": {"host": "^7.1.0"}}'}, "hosts/malformed"),
        ({"package.json": '{"opencode": {}}'}, "hosts/incomplete"),
        ({"BUILDS.md": "", "SECURITY.md": "Nothing about hosts."}, "hosts/incomplete"),
        ({"BUILDS.md": ""}, "hosts/incomplete"),
    ],
)
def test_a_fault_of_the_constants_is_told_once(tmp_path, files, expected):
    assert fired(check(tmp_path, plugin("", **files), "hosts")) == [expected]


@pytest.mark.parametrize(
    "stale",
    [
        "Tested on OpenCode 7.1.0 and OpenCode 7.1.1.",
        "Tested on [7.1.0](https://example.com/a) and [7.1.1](https://example.com/b).",
        "Tested on [7.1.0](https://example.com/a).",
        "It was tested on 7.0.9.",
        "Use OpenCode 7.0.3 or a later 7.0 release.",
    ],
)
def test_a_sentence_that_new_numbers_alone_would_spoil_is_left_to_a_person(tmp_path, stale):
    assert len(mend(tmp_path, plugin(stale), "hosts").findings) == 1
    assert (tmp_path / "README.md").read_text() == stale


@pytest.mark.parametrize("name", ["HOST_RANGE", "SUPPORTED_HOSTS", "SUPPORTED_HOST_RANGE"])
def test_manifest_and_docs_both_follow_the_constant(tmp_path, name):
    commit(tmp_path, plugin("", **{"src/range.ts": f'export const {name} = "{RANGE}"'}))
    files = plugin("", **{"src/range.ts": f'export const {name} = ">=7.1.0 <7.3.0"'})
    findings = {it.rule: it for it in check(tmp_path, files, "hosts").findings}
    assert findings.keys() == {"hosts/conflict", "hosts/stale-range"}
    assert f"change `{name}`" in findings["hosts/conflict"].help
    assert fired(mend(tmp_path, {}, "hosts")) == []


def test_a_range_may_join_two_generations(tmp_path):
    readme = "OpenCode `>=1.18.0 <2.0.0 || >=2.1.2 <2.2.0`.\n\nOutside `>=2.1.2 <2.2.0` it stops.\n\nTested on 1.18.29."
    commit(tmp_path, plugin(readme, ["1.18.29"], ">=1.18.0 <2.0.0 || >=2.1.2 <2.2.0"))
    files = plugin(readme, ["1.18.29", "2.2.5"], ">=1.18.0 <2.0.0 || >=2.1.2 <2.3.0")
    assert fired(mend(tmp_path, files, "hosts")) == []
    assert (tmp_path / "README.md").read_text() == (
        "OpenCode `>=1.18.0 <2.0.0 || >=2.1.2 <2.3.0`.\n\nOutside `>=2.1.2 <2.3.0` it stops.\n\nTested on 1.18.29 and 2.2.5."
    )


patches = st.sets(st.integers(0, 12), min_size=1, max_size=6).map(lambda found: [f"7.1.{it}" for it in sorted(found)])


@settings(max_examples=30, deadline=None)
@given(
    form=st.sampled_from(CLAIMS),
    old=patches,
    new=patches,
    newline=st.sampled_from(["\n", "\r\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_a_fix_changes_only_the_claim_and_settles_it(tmp_path_factory, form, old, new, newline, mark):
    folder, host_range = tmp_path_factory.mktemp("acme"), f">={new[0]} <7.2.0"
    before, after = f"{mark}# Ünïcode\ttitle{newline * 2}", f"{newline * 2}\tNo final newline"
    readme = before + filled(form, old, f">={old[0]} <7.2.0").replace("\n", newline) + after
    commit(folder, plugin(readme, old, f">={old[0]} <7.2.0"))
    assert fired(mend(folder, plugin(readme, new, host_range), "hosts")) == []
    mended = (folder / "README.md").read_bytes().decode()
    assert mended.startswith(before)
    assert mended.endswith(after)
    assert mended.count(newline) == mended.count("\n") == readme.count("\n")
    mend(folder, {}, "hosts")
    assert (folder / "README.md").read_bytes().decode() == mended


@pytest.mark.parametrize(
    "text",
    [
        "Windows: tested on 7.1.1.",
        "The terminal view was tested on 7.1.2 only.",
        "On OpenCode `>=7.1.2` it is quicker.",
    ],
)
def test_a_qualified_claim_is_not_rewritten(tmp_path, text):
    assert fired(check(tmp_path, plugin(text), "hosts")) == []


@pytest.mark.parametrize("form", ["Requires OpenCode `>={}`.", "It needs OpenCode >= {} <8."])
def test_a_bare_floor_follows_the_range(tmp_path, form):
    commit(tmp_path, plugin(form.format("7.0.0"), host_range=">=7.0.0 <7.2.0"))
    assert fired(mend(tmp_path, plugin(form.format("7.0.0")), "hosts")) == []
    assert (tmp_path / "README.md").read_text() == form.format("7.1.0")


@pytest.mark.parametrize(("hosts", "expected"), [(HOSTS, []), (HOSTS[:2], ["hosts/stale-list"])])
def test_a_bullet_list_must_name_each_host(tmp_path, hosts, expected):
    readme = "Tested on:\n\n" + "".join(f"- OpenCode {host}\n" for host in hosts)
    assert fired(check(tmp_path, plugin(readme, **{"BUILDS.md": ""}), "hosts")) == expected


@pytest.mark.parametrize(
    "form",
    [
        "<p>Tested on:</p>\n<ul>\n<li>7.1.0</li>\n<li>7.1.1</li>\n<li><b>7.1.2</b></li>\n</ul>\n",
        "<p>Tested on:</p><ul><li>7.1.0</li><li>7.1.1</li><li>7.1.2</li></ul>\n",
        "```sh\nacme start  # Tested on OpenCode 7.1.0, 7.1.1 and 7.1.2\n```\n",
        '```json\n{ "tested": [\n  "7.1.0",\n  "7.1.1", "7.1.2"\n] }\n```\n',
    ],
)
def test_a_list_in_html_or_in_code_is_compared_and_not_rewritten(tmp_path, form):
    commit(tmp_path, plugin(form))
    assert fired(check(tmp_path, {}, "hosts")) == []
    findings = check(tmp_path, plugin(form, [*HOSTS, "7.1.3"]), "hosts").findings
    assert [(finding.rule, finding.edits) for finding in findings] == [("hosts/stale-list", ())]


@pytest.mark.parametrize(
    ("text", "is_stale"),
    [
        ('```json\n{ "opencode": { "host": ">=7.0.0 <7.1.0" } }\n```', True),
        ("```sh\n# Requires OpenCode 7.0.0 or later\n```", True),
        ("It needs `@opencode/plugin >=7.0.0`.", True),
        ('```json\n{ "effect": ">=7.0.0 <7.1.0" }\n```', False),
        ("It needs `@opencode/plugin >=7.1.0`.", False),
    ],
)
def test_a_range_in_code_or_of_the_sdk_is_compared(tmp_path, text, is_stale):
    assert bool(check(tmp_path, plugin(text), "hosts").findings) == is_stale
