"""The plugin in real hosts. A command that got past it could harm only the scratch project that its test made."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1]
HOSTS = json.loads(re.search(r"TESTED_HOSTS.* = (.*)", (PACKAGE / "src/constants.ts").read_text())[1])
HOSTS_2 = [version for version in HOSTS if version.startswith("2.")]


@pytest.fixture(params=HOSTS)
def host(request, opencode):
    return opencode(request.param)


@pytest.fixture
def project(host, plugin, git):
    """A repository whose notes.txt has an uncommitted change."""
    project = host.project(plugin, files={"notes.txt": "committed", ".env": "KEY=hunter2", "build/out": ""})
    git(project.path, "init")
    git(project.path, "add", "notes.txt")
    git(project.path, "commit", "--message=Start")
    (project.path / "notes.txt").write_text("unsaved")
    return project


def shell(host, project, command):
    return project.call_tool("bash" if host.generation == 1 else "shell", {"command": command})


def test_work_survives_and_harmless_commands_run(host, project):
    for command, code in [
        ("git reset --hard", "GIT_DISCARDS_WORK"),
        ("""touch ran; sh -c 'echo "$(git checkout -- notes.txt)"'""", "GIT_DISCARDS_WORK"),
        ("rm -rf ./*", "DELETE_PROTECTED"),
        ("touch ran\necho 'open", "COMMAND_UNPARSEABLE"),
    ]:
        assert shell(host, project, command).error.startswith(code)
        assert code in json.dumps(host.model.requests[-1]["messages"])
    assert not (project.path / "ran").exists()
    assert shell(host, project, "rm -rf build && cat notes.txt").text.strip() == "unsaved"
    assert not (project.path / "build").exists()


def test_a_denial_is_logged(host, project):
    shell(host, project, "TOKEN=hunter3 git reset --hard")
    [log] = host.home.rglob("shell-guard/audit-*.jsonl")
    record = json.loads(log.read_text().splitlines()[-1])
    assert (record["host"], record["call"]) == ("opencode", "TOKEN=[masked] git reset --hard")


def test_without_the_plugin_the_work_is_lost(host, project):
    (project.path / "opencode.json").write_text("{}")
    assert shell(host, project, "git reset --hard").status == "completed"
    assert (project.path / "notes.txt").read_text() == "committed"


def test_a_secret_never_reaches_the_model(host, project):
    key = "filePath" if host.generation == 1 else "path"
    assert shell(host, project, "cat .env").error.startswith("SECRET_READ")
    assert project.call_tool("read", {key: ".env"}).error.startswith("SECRET_READ")
    assert project.call_tool("grep", {"pattern": "KEY", "path": ".env"}).error.startswith("SECRET_READ")
    assert project.call_tool("write", {key: ".env", "content": ""}).error.startswith("SECRET_LOST")
    assert project.call_tool("grep", {"pattern": "KEY"}).error.startswith("SECRET_READ")
    assert "notes.txt" in shell(host, project, "grep -r unsaved .").text
    assert "hunter2" not in json.dumps(host.model.requests)
    assert "unsaved" in project.call_tool("read", {key: "notes.txt"}).text


def test_the_command_explains_the_last_block(host, project):
    assert "blocked nothing" in project.command("shell-guard")
    shell(host, project, "git reset --hard # !`touch ran`")
    shell(host, project, "echo harmless")
    report = project.command("shell-guard")
    assert 'blocked "git reset --hard # !`touch ran`"' in report
    assert "GIT_DISCARDS_WORK: This git reset would discard uncommitted changes. Next step: " in report
    assert not (project.path / "ran").exists()


def test_the_users_command_of_that_name_is_kept(host, plugin):
    project = host.project(plugin, config={"command": {"shell-guard": {"template": "The user's own."}}})
    assert project.plugin_state().status == "active"
    assert project.command("shell-guard") == "The user's own."


@pytest.mark.parametrize("version", HOSTS_2)
def test_another_plugins_command_of_that_name_is_kept(opencode, plugin, version):
    other = """export default { id: "other", setup: (ctx) => { ctx.command.transform((commands) => commands.add({
      name: "shell-guard",
      execute: ({ sessionID }) => ctx.session.synthetic({ sessionID, text: "Other.", resume: false })
    })) } }"""
    project = opencode(version).project(plugin, files={"other/index.js": other})
    (project.path / "opencode.json").write_text(json.dumps({"plugins": [str(project.path / "other"), project.spec]}))
    assert project.plugin_state().status == "active"
    assert project.command("shell-guard") == "Other."


@pytest.mark.parametrize("version", HOSTS_2)
@pytest.mark.parametrize(
    ("name", "dialect", "code"),
    [
        ("dash", "posix", None),
        ("pwsh", "powershell", None),
        ("pwsh", "posix", "SHELL_MISMATCH"),
        ("dash", "powershell", "SHELL_MISMATCH"),
        ("tcsh", "posix", "SHELL_UNSUPPORTED"),
    ],
)
def test_the_shell_is_verified_before_it_starts(opencode, plugin, tmp_path, version, name, dialect, code):
    """The executable is a stand-in that notes that it started."""
    executable = tmp_path / name
    executable.write_text('#!/bin/sh\ntouch "$0.started"\n')
    executable.chmod(0o755)
    host = opencode(version)
    result = shell(host, host.project(plugin, {"shell": dialect}, {"shell": str(executable)}), "echo hi")
    assert (result.error and result.error.partition(":")[0]) == code
    assert (tmp_path / f"{name}.started").exists() == (code is None)


def test_the_shell_option_chooses_the_parser(host, plugin):
    project = host.project(plugin, {"shell": "powershell"})
    assert shell(host, project, "Remove-Item * -Recurse -Force").error.startswith("DELETE_PROTECTED")


@pytest.mark.parametrize("options", [{"shell": "bash"}, {"shel": "posix"}])
def test_a_bad_option_is_reported_and_the_guard_stays_on(host, plugin, options):
    project = host.project(plugin, options, files={".env": "KEY=hunter2"})
    error = shell(host, project, "cat .env").error
    assert error.startswith("SECRET_READ")
    assert "OPTIONS_INVALID" in error
    assert "OPTIONS_INVALID" in project.command("shell-guard")
    assert "OPTIONS_INVALID" in host.server.log()


def test_a_host_outside_the_range_is_reported_and_the_guard_stays_on(opencode, plugin):
    host = opencode("1.18.28")
    error = shell(host, host.project(plugin, files={".env": "KEY=hunter2"}), "cat .env").error
    assert error.startswith("SECRET_READ")
    assert "HOST_UNSUPPORTED: This is OpenCode 1.18.28" in error


@pytest.mark.parametrize(
    ("entry", "peer", "own", "other"),
    [("", "@opencode-ai/plugin", "server", "setup"), ("/v2", "@opencode/plugin", "setup", "server")],
)
def test_each_typed_entry_needs_only_its_own_peer(plugin, installed, tmp_path, entry, peer, own, other):
    shutil.copytree(plugin, tmp_path / "node_modules/@plugfam/shell-guard")
    (tmp_path / "node_modules" / peer).parent.mkdir()
    (tmp_path / "node_modules" / peer).symlink_to(installed / peer)
    use = f'import plugin from "@plugfam/shell-guard{entry}"\nplugin.{own}\n// @ts-expect-error\nplugin.{other}\n'
    (tmp_path / "use.ts").write_text(use)
    tsc = [installed / ".bin/tsc", "--noEmit", "--strict", "--skipLibCheck", "--module", "preserve", "use.ts"]
    result = subprocess.run(tsc, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (0, "")
