"""One family of small plugins, each with one fault or a near miss, goes through the real hosts once."""

import json
import re

import pytest

from plugfam.live.run import prove
from plugfam.packagers.builder import Builder
from plugfam.workspace.discovery import discover
from plugfam_contracts.live import contract

pytestmark = pytest.mark.live

SETUP = "async function setup(ctx) {"
GATE = 'if (verdict !== "allow") return call.error("failed", "refused", { code: "PERMISSION_DENIED" })'
ASSERT = 'await ctx.permission.assert({ sessionID, agent: "build", action, resources: ["*"], source: { type: "tool", messageID: "msg_x", id: "x" } })'  # noqa: E501
LAX = ("return Object.defineProperty", 'return { type: "object" } || Object.defineProperty')
BOTH_GENERATIONS = ('["2.2.5"]', '["1.19.5", "2.2.5"]')
PING = 'description: "Ping", async execute() {}'
ADD_TOOL = [
    (SETUP, SETUP + f'await ctx.tool.transform((tools) => tools.add({{ name: "acme_ping", input: TEXT, {PING} }}))'),
    ("server: async () => ({})", f"server: async () => ({{ tool: {{ acme_ping: {{ args: {{}}, {PING} }} }} }})"),
]
DECLARES_PONG = json.dumps({"tools": [{"name": "acme.pong", "permission": "acme_pong", "readOnly": True}]})
TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
RECORD = {
    "version": 1,
    "id": "acme.kit.tools",
    "methods": [{"name": "echo", "class": "read", "input": TEXT}, {"name": "wipe", "class": "write", "input": TEXT}],
}
FILES = {
    "sound": {"rpc.json": json.dumps(RECORD)},
    "stale": {"rpc.json": json.dumps(RECORD).replace("wipe", "erase").replace('"read"', '"send"')},
    "no-entry": {"index.js": False, "lib/plugin.js": 'export const TESTED_HOSTS = ["1.19.5", "2.2.5"]'},
    "no-code": {"index.js": False},
}
WITH_ACCESS = ("sound", "block", "refuses-a-value", "needs-options")  # Each `access` value costs a load.
CONFIG = """
[packages.a-hang.live]
timeout = 8
[packages.needs-options.live]
options = { site = "x" }
"""

# Each package's changes, then its findings: a rule, and a pattern for the message.
CASES = {
    "sound": ([BOTH_GENERATIONS], []),
    "a-hang": ([(SETUP, SETUP + "for (;;);")], [("host-lost", r"2\.2\.5: .* did not answer .* within 8 s")]),
    "b-crash": ([(SETUP, SETUP + "process.exit(3)")], [("host-lost", r"it is gone \(exit status 3\)")]),
    "c-spoils-the-host": ([(SETUP, SETUP + "globalThis.armed = true;")], []),
    "d-is-tried-again-alone": ([(SETUP, SETUP + "if (globalThis.armed) process.exit(4);")], []),
    "no-dependency": (
        [('"type": "module"', '"type": "module", "dependencies": {"is-number": "99.0.0"}')],
        [("not-activated", r"cannot install the plugin: .*is-number@99")],
    ),
    "outside": ([('["2.2.5"]', '["2.3.0"]')], [("outside-range", r"2\.3\.0: outside the range `>=1\.19\.0 <2\.3\.0`")]),
    "unbuilt": ([('"main": "index.js"', '"main": "dist/index.js"')], [("not-built", "dist/index.js")]),
    "build-fails": (
        [('"main": "index.js"', '"scripts": {"build": "echo No.; echo index.js:3:1; echo \'  3 │ code\'; false"}')],
        [("not-built", r"built: `npm run build` failed: No\. index\.js:3:1$")],
    ),
    "bad-syntax": ([("const RANGE", "const x = {;\nconst RANGE")], [("not-activated", "errors building")]),
    "no-host": ([('["2.2.5"]', '["2.2.999"]')], [("no-host", r"cannot get OpenCode 2\.2\.999")]),
    "no-entry": ([('"main": "index.js",', "")], [("not-discovered", r"1\.19\.5 and 2\.2\.5: the plugin is not")]),
    "throws": (
        [BOTH_GENERATIONS, ("const RANGE", 'throw new Error("no widgets")\nconst RANGE')],
        [("not-activated", r"1\.19\.5: .*no widgets$"), ("not-activated", r"2\.2\.5: .*no widgets$")],
    ),
    "needs-options": ([(SETUP, SETUP + 'if (!ctx.options.site) throw new Error("no site")')], []),
    "refuses-a-value": (
        [(SETUP, SETUP + 'if (ctx.options?.access === "read-only") throw new Error("bad access")')],
        [("not-activated", r'bad access \(with `access` at "read-only"\)')],
    ),
    "unlisted": (
        [("await ctx.skill.transform", "void "), ('name: "acme-status"', 'name: "acme-state"')],
        [("unlisted", "the skill `acme` is not listed"), ("unlisted", "the command `/acme-status` is not listed")],
    ),
    "block": (
        [('"ask-changes": "ask", "read-only": "deny"', '"ask-changes": "allow", "read-only": "ask"')],
        [
            ("wrong-block", r"at `read-only`, `acme_\*` is `deny` here, but the plugin's rule is `ask`"),
            ("wrong-block", "at `ask-changes`, the default rules still allow `acme_wipe`"),
        ],
    ),
    "status": (
        [
            ('version: "1.0.0"', 'version: "0.9.0"'),
            ('RANGE = ">=1.19.0', 'RANGE = ">=1.18.0'),
            ("tested: T", "tested: !T"),
        ],
        [
            ("wrong-status", r"`version` as `0\.9\.0`, not `1\.0\.0`"),
            ("wrong-status", r"`host\.range` as `>=1\.18\.0"),
            ("wrong-status", r"`host\.tested` as `false`, not `true`"),
        ],
    ),
    "no-answer": (
        [
            ("{ id: PLUGIN_ID, events", '{ id: "other", events'),
            ("({ methods: METHODS })", '{ throw new Error("boom") }'),
        ],
        [
            ("no-answer", r"`status` fails with rpc\.unavailable"),
            ("no-answer", r"`describe` fails with rpc\.internal: Error: boom$"),
        ],
    ),
    "lax": ([LAX], [("lax-envelope", "`describe` takes an unknown key, .* `echo` takes an unknown key")]),
    "strict-in-the-handler": (
        [
            ('contract(strict(["sessionID", "input"]))', 'contract({ type: "object" })'),
            (
                "async ({ sessionID, input }, call) => {",
                "async ({ sessionID, input, ...rest }, call) => {"
                'if (!sessionID || !input || Object.keys(rest).length) return call.error("failed", "no", {})',
            ),
        ],
        [],
    ),
    "enforces-nothing": (
        [LAX, (GATE, "")],
        [
            ("lax-envelope", "takes an unknown key"),
            ("not-refused", "`echo` runs where the rules say `deny`"),
            ("not-refused", "`echo` runs where the rules say `ask`"),
        ],
    ),
    "prompts": (
        [(GATE, GATE.replace('!== "allow"', '=== "deny"') + f"\n{ASSERT}")],
        [("not-refused", "`echo` waits for a prompt where the rules say `ask`")],
    ),
    "examples": (
        [('{"text":"all"}}}\'', "{\"text\":7}}}'\nopencode api post /api/rpc/acme.kit.tools/ecko -d '{…}'")],
        [("wrong-example", "lists no method `ecko`"), ("wrong-example", "`wipe` refuses this input")],
    ),
    "stale": ([], [("stale-record", "`echo` has changed, `erase` is gone and `wipe` is new")]),
    "signed-out": (
        [
            ("PERMISSION_DENIED", "AUTH_REQUIRED"),
            ('({ version: "1.0.0", host })', 'call.error("failed", "sign in", {})'),
        ],
        [("unproved", "`echo` fails with AUTH_REQUIRED"), ("unproved", "status was not compared")],
    ),
    "has-a-tool": ([BOTH_GENERATIONS, *ADD_TOOL], []),
    "misread": (
        [*ADD_TOOL[:1], ('"acme_ping"', '"acme_ping".normalize()'), ('"type": "module"', f'"jelly": {DECLARES_PONG}')],
        [
            ("misread", "the host does not list the tool `acme_pong`"),
            ("misread", "the host lists the tool `acme_ping`, which plugfam did not read"),
        ],
    ),
    "misclassed": (
        [
            (GATE, ""),
            ('"type": "module"', '"type": "module", "jelly": {"tools": [{"name": "acme.echo", "readOnly": false}]}'),
        ],
        [("unproved", "no method is a `read`")],
    ),
    "untested": ([("TESTED_HOSTS", "SOME_HOSTS")], []),
    "no-code": ([('"main": "index.js",', '"capabilities": {"plugin": {"host": {"tested": ["2.2.5"]}}},')], []),
}


@pytest.fixture(scope="module")
def report(tmp_path_factory, package):
    root = tmp_path_factory.mktemp("family")
    for name, (changes, _) in CASES.items():
        package(root / "packages" / name, *changes, files=FILES.get(name))
        if name not in WITH_ACCESS:
            readme = root / "packages" / name / "README.md"
            readme.write_text(re.sub(r"(?s)Set `access`.*(?=```sh)", "", readme.read_text("utf-8")), "utf-8")
    (root / "plugfam.toml").write_text(CONFIG)
    build = Builder(tmp_path_factory.mktemp("built")).tree
    return prove(discover([root]), trees=lambda folder: build(folder) if "buil" in folder.name else folder)


def outcome(report, name):
    return next(it.contracts["live"] for it in report.packages if it.path == f"packages/{name}")


@pytest.mark.parametrize("name", CASES)
def test_findings(report, name):
    found = [it for it in report.findings if it.package == f"@{name}/opencode-acme"]
    expected = CASES[name][1]
    assert [it.rule for it in found] == [f"live/{rule}" for rule, _ in expected], [it.message for it in found]
    for finding, (_, pattern) in zip(found, expected, strict=True):
        assert re.search(pattern, finding.message)


@pytest.mark.parametrize(("name", "text"), [("bad-syntax", "const x = {;"), ("build-fails", None)])
def test_a_fault_in_the_source_is_shown_at_its_line(report, name, text):
    (at,) = (it.at for it in report.findings if it.package == f"@{name}/opencode-acme")
    assert at.path == f"packages/{name}/index.js"
    assert at.excerpt == text if text else at.line == 3


def test_every_rule_fires(report):
    of_other_hosts = {"live/refused", "live/load-error", "live/not-started"}  # test_command_hosts.py has those
    assert {it.rule for it in report.findings} == {rule.id for rule in contract.rules} - of_other_hosts


def test_a_sound_plugin_passes_on_what_was_compared(report):
    sound = outcome(report, "sound")
    assert (sound.status, sound.compared) == ("pass", 22)
    assert "@sound/opencode-acme is active in OpenCode 1.19.5 and 2.2.5." in report.notes


def test_a_plugin_with_no_tested_host_is_tried_in_ours(report):
    assert outcome(report, "untested").status == "pass"


def test_a_package_with_nothing_to_run_is_skipped(report):
    skipped = outcome(report, "no-code")
    assert (skipped.status, skipped.compared) == ("skip", 0)
    assert skipped.reason == "it has nothing to load in the hosts that were run"


def test_only_reads_ever_run(report):
    ran = {log.stem: set(log.read_text().split()) for log in report.root.glob("packages/*.calls")}
    assert ran == {"enforces-nothing": {"echo"}, "lax": {"echo"}}  # `lax` allows a call that names no session.
