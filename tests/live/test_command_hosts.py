"""Small plugins, each with one fault or a near miss, go through real Claude Code, Codex and Gemini CLI together."""

import json
import re
from functools import cache

import pytest

from plugfam.live.run import prove
from plugfam.rules import examples
from plugfam.testing import InstallError
from plugfam.testing.rules import commit
from plugfam.workspace.discovery import discover
from support import plugfam

from . import notes_plugin

pytestmark = pytest.mark.live

ALL = ("claude-code", "codex", "gemini")
CLAUDE = ("claude-code",)
ASK_THE_PROXY = "import urllib.request; urllib.request.urlopen('https://notes.invalid/')"
MODEL_ONLY_SKILL = "---\ndescription: For the model.\nuser-invocable: false\n---\nHi.\n"
UNQUOTED = notes_plugin.hooks_file({"SessionStart": "sh ${CLAUDE_PLUGIN_ROOT}/start.sh"})
HANDLERS = [{"type": "command", "command": "true"}, {"type": "command", "command": ":", "timeout": "5"}]
ONE_BAD_HANDLER = json.dumps({"hooks": {"SessionStart": [{"hooks": HANDLERS}]}})
SAME_TWICE = [{"matcher": matcher, "hooks": HANDLERS[:1] * 2} for matcher in ("Write", "Edit")]
LOCKED = {"node_modules/pad": {"version": "1.0.0", "resolved": "https://notes.invalid/pad.tgz", "integrity": "sha512-"}}
NPM_FILES = {
    "package.json": json.dumps({"name": "needs-npm", "version": "1.0.0", "dependencies": {"pad": "1.0.0"}}),
    "package-lock.json": json.dumps(
        {"lockfileVersion": 3, "packages": {"": {"dependencies": {"pad": "1.0.0"}}} | LOCKED}
    ),
    "start.sh": "node -e 'require(\"pad\")'\n",
}

# The hosts, the arguments of `notes_plugin.write`, and the findings: a rule, and a pattern for the message.
CASES = {
    "sound": (ALL, {}, []),
    "refused": (ALL[:2], {"manifest": {"version": 1}}, [("refused", "refuses to install it: .*(version|integer)")]),
    "bad-name": (("gemini",), {"manifest": {"name": "a b"}}, [("refused", "refuses to install it: .*name")]),
    "broken": (
        ALL,
        {"changes": {"start.sh": "echo no widgets >&2; exit 1\n", "server.py": "import widgets\n"}},
        [
            ("not-started", "the `SessionStart` hook fails: no widgets$"),
            ("not-started", "the server `broken-db` does not connect: .*No module named 'widgets'$"),
        ],
    ),
    "offline": (
        ALL,
        {"changes": {"start.sh": "echo Set NOTES_API_KEY. >&2; exit 1\n", "server.py": ASK_THE_PROXY}},
        [("unproved", "hook needs an account or a setting: Set NOTES"), ("unproved", "`offline-db` needs the network")],
    ),
    "ignored": (
        CLAUDE,
        {
            "changes": {".gitignore": "server.py\n"},
            "server": {"command": "sh", "args": ["-c", 'python3 "$CLAUDE_PLUGIN_ROOT/server.py"']},
        },
        [("not-started", "can't open file .*server.py")],
    ),
    "unquoted": (CLAUDE, {"changes": {"hooks/hooks.json": UNQUOTED}}, [("not-started", "hook fails: .*cannot open")]),
    "remote": (
        ALL[:2],
        {"server": {"type": "http", "url": "https://notes.invalid/"}},
        [("unproved", "needs the network")],
    ),
    "no-program": (ALL[:2], {"server": {"command": "widgetd"}}, [("unproved", "needs the program `widgetd`")]),
    "command-line": (ALL[:2], {"server": {"command": "python3 server.py"}}, [("not-started", "does not connect")]),
    "slow": (ALL[:2], {"changes": {"server.py": "import time; time.sleep(3)\n" + notes_plugin.SERVER}}, []),
    "no-description": (
        ALL[:2],
        {"changes": {"skills/greet/SKILL.md": "Say hello.\n"}},
        [("unlisted", "the skill `greet` is not listed")],
    ),
    "model-only": (CLAUDE, {"changes": {"skills/quiet/SKILL.md": MODEL_ONLY_SKILL}}, []),
    "off-by-default": (CLAUDE, {"manifest": {"defaultEnabled": False}}, []),
    "missing-folder": (CLAUDE, {"manifest": {"skills": "./more"}}, [("load-error", "more")]),
    "needs-npm": (CLAUDE, {"changes": NPM_FILES}, [("unproved", "needs its npm packages")]),
    "depends": (CLAUDE, {"manifest": {"dependencies": ["absent"]}}, [("unproved", "not loaded: .*absent")]),
    "lost-handler": (CLAUDE, {"changes": {"hooks/hooks.json": ONE_BAD_HANDLER}}, [("unlisted", "only 1 of the 2")]),
    "same-hook": (ALL[:2], {"changes": {"hooks/hooks.json": json.dumps({"hooks": {"PostToolUse": SAME_TWICE}})}}, []),
    "lost-agent": (
        ("gemini",),
        {"changes": {"agents/reviewer.md": "---\nname: reviewer\ndescription: Reviews.\ncolor: red\n---\nGo.\n"}},
        [("unlisted", "the agent `reviewer` is not listed: .*color")],
    ),
}
PAIRS = []
for case_name, (case_hosts, _, _) in CASES.items():
    PAIRS += [(case_host, case_name) for case_host in case_hosts]


@pytest.fixture(scope="module")
def report_of(tmp_path_factory):
    @cache
    def run(host):
        root = tmp_path_factory.mktemp(host)
        for name, (hosts, arguments, _) in CASES.items():
            if host in hosts:
                notes_plugin.write(root / "plugins" / name, host, **arguments)
        commit(root, {})
        return prove(discover([root]))

    return run


def found_in(report, folder):
    return [finding for finding in report.findings if finding.at.path.startswith(f"plugins/{folder}/")]


@pytest.mark.parametrize(("host", "name"), PAIRS)
def test_findings(report_of, host, name):
    found = found_in(report_of(host), name)
    expected = CASES[name][2]
    messages = [f"{finding.rule}: {finding.message}" for finding in found]
    assert len(found) == len(expected), messages
    for rule, pattern in expected:
        assert any(re.search(f"^live/{rule}: .*{pattern}", message) for message in messages), messages


@pytest.mark.parametrize(("host", "compared"), [("claude-code", 8), ("codex", 6), ("gemini", 7)])
def test_a_sound_plugin_passes_on_what_was_compared(report_of, host, compared):
    (sound,) = [package for package in report_of(host).packages if package.name == "sound"]
    outcome = sound.contracts["live"]
    assert (outcome.status, outcome.compared) == ("pass", compared)


@pytest.mark.parametrize("host", ALL[:2])
def test_a_hook_that_blocks_the_turn_hides_no_other_failure(tmp_path, host):
    notes_plugin.write(tmp_path / "plugins/guard", host, {"guard.sh": "echo Not today. >&2; exit 2\n"})
    late_hook = notes_plugin.hooks_file({"PostToolUse": f'python3 "{notes_plugin.ROOTS[host]}/gone.py"'})
    notes_plugin.write(tmp_path / "plugins/late", host, {"hooks/hooks.json": late_hook})
    commit(tmp_path, {})
    report = prove(discover([tmp_path]))
    found = {finding.package: f"{finding.rule} {finding.message}" for finding in report.findings}
    assert re.match("live/unproved .*a hook blocked the turn", found["guard"])
    assert re.match("live/not-started .*`PostToolUse` hook fails: .*can't open file '~/.*gone.py", found["late"])


def test_an_entry_stands_in_for_a_manifest(tmp_path):
    entry = {"name": "listed", "source": "./plugins/bare", "skills": ["./extra"]}
    marketplace = {"name": "yard", "owner": {"name": "Yard"}, "plugins": [entry]}
    files = {
        ".claude-plugin/marketplace.json": json.dumps(marketplace),
        "plugins/bare/extra/quiet/SKILL.md": MODEL_ONLY_SKILL,
    }
    commit(tmp_path, files)
    report = prove(discover([tmp_path]))
    assert report.findings == ()
    (package,) = report.packages
    outcome = package.contracts["live"]
    assert (outcome.status, outcome.compared) == ("pass", 2)


def test_adopt_adds_to_the_list_of_that_host_alone(tmp_path):
    notes_plugin.write(tmp_path / "plugins/notes", "codex")
    notes_plugin.write(tmp_path / "plugins/other", "gemini")
    config = '[live.tested]\ncodex = [\n  "0.170.0", # the floor\n]\ngemini = []\n'
    commit(tmp_path, {"plugfam.toml": config})
    done = plugfam("live", "--host", "codex@0.177.4", "--adopt", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "plugfam.toml").read_text() == config.replace("floor\n", 'floor\n  "0.177.4",\n')
    assert "Gemini" not in done.stdout + done.stderr


def test_a_fixture_gives_the_hosts_refusal(tmp_path, new_host):
    examples.write(tmp_path, {"gemini-extension.json": '{"name": "notes"}'})
    with pytest.raises(InstallError, match="version"):
        new_host("gemini").install(tmp_path, "notes")
