"""A `release --all --push` that is killed, with every Git that it started, and then run again.

KILL_POINTS=50 tries that many random moments, in place of a few.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest

from .conftest import Repo, package

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no process groups to kill")

COMMAND = [sys.executable, "-m", "plugfam", "release", "--all", "--push"]
KILL_POINTS = int(os.environ.get("KILL_POINTS", "2"))
# A real server is not killed with its client.
SERVER = f'{sys.executable} -c \'import os, sys; os.setsid(); os.execvp("git", ["git", "receive-pack", sys.argv[1]])\''


def five_packages():
    """`b` has no note, and goes out because it asks for exactly `a`. A changeset speaks for `d` and `e`."""
    files = {"package.json": json.dumps({"private": True, "workspaces": ["packages/*"]})}
    needs_a = {"peerDependencies": {"@me/a": "1.0.0"}, "peerDependenciesMeta": {"@me/a": {"optional": True}}}
    for name in "abcde":
        own_files = package(name, f"{name}-v", **(needs_a if name == "b" else {}))
        if name in "bde":
            own_files["CHANGELOG.md"] = "# Changelog\n\n## 1.0.0\n\n- First.\n"
        files |= {f"packages/{name}/{path}": text for path, text in own_files.items()}
    return files | {".changeset/new.md": '---\n"@me/d": minor\n"@me/e": patch\n---\n\nFaster.\n'}


@pytest.fixture
def fresh_repo(tmp_path, monkeypatch):
    """Gives a new copy each time. With the dates fixed, the same work makes the same ids."""
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2030-02-03T00:00:00Z")
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # A killed run leaves its scratch folder.
    (tmp_path / "template").mkdir()
    template = Repo.create(tmp_path / "template", five_packages())
    for name in "abcde":
        template.git("tag", f"{name}-v1.0.0")
    template.git("push", "--tags")
    template.git("config", "remote.origin.receivepack", SERVER)

    def fresh_repo(name):
        shutil.copytree(tmp_path / "template", tmp_path / name)
        repo = Repo(tmp_path / name / "my repo")
        repo.git("remote", "set-url", "origin", repo.remote.as_uri())
        return repo

    return fresh_repo


def run_in_own_group(repo):
    return subprocess.run(COMMAND, cwd=repo.path, capture_output=True, start_new_session=True).returncode


def run_and_kill(repo, monkeypatch, step, seconds):
    """Kills the run so long after it starts its Git command of that number. Gives the status and those commands."""
    log = repo.path.parent / "commands"
    shim = repo.path.parent / "bin/git"
    shim.parent.mkdir()
    shim.write_text(
        f"""#!/bin/sh
        echo "$1" >> '{log}'
        if [ $(wc -l < '{log}') -eq {step} ]; then (sleep {seconds:.4f}; kill -KILL 0) > /dev/null 2>&1 & fi
        exec '{shutil.which("git")}' "$@"
        """
    )
    shim.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(shim.parent), prepend=os.pathsep)
        return run_in_own_group(repo), log.read_text().split()


def finish(repo):
    repo.release("--all", "--push")
    assert repo.git("status", "--porcelain") == ""
    return repo.there("show-ref")


def test_a_rerun_ends_as_an_undisturbed_run_does(fresh_repo, monkeypatch):
    monkeypatch.setattr("plugfam.release.lock._SECONDS_TO_WAIT_FOR_GIT", 0)
    undisturbed = fresh_repo("undisturbed")
    status, commands = run_and_kill(undisturbed, monkeypatch, step=0, seconds=0)
    expected = undisturbed.there("show-ref")
    assert (status, len(expected.splitlines())) == (0, 11)

    chance = random.Random(16)
    last_step_before_writing = commands.index("commit") - 2  # The files are written, and then staged.
    for number in range(KILL_POINTS):
        repo = fresh_repo(f"killed-{number}")
        first_step = 1 if number % 5 == 4 else last_step_before_writing
        step = chance.randint(first_step, len(commands))
        run_and_kill(repo, monkeypatch, step, chance.uniform(0, 0.01))
        assert finish(repo) == expected, (number, commands[step - 1])


@pytest.mark.parametrize("ref", ["refs/heads/main", "refs/tags/c-v1.0.1"])
def test_a_kill_while_git_holds_its_locks(fresh_repo, monkeypatch, ref):
    monkeypatch.setattr("plugfam.release.lock._SECONDS_TO_WAIT_FOR_GIT", 0)
    repo = fresh_repo("killed")
    hook = repo.hook("reference-transaction", f'if [ "$1" = prepared ] && grep -q {ref}; then kill -KILL 0; fi')
    assert run_in_own_group(repo) == -signal.SIGKILL
    hook.unlink()
    assert (repo.path / f".git/{ref}.lock").exists()
    repo.write({"packages/a/.plugfam-abcd1234": "half of a bumped file"})
    assert len(finish(repo).splitlines()) == 11


@pytest.mark.parametrize("seconds_after_kill", [None, -60, 60])
def test_the_lock_of_another_git_stays(repo, seconds_after_kill):
    repo.write({".git/index.lock": ""})
    if seconds_after_kill:
        repo.write({".git/plugfam-release.lock": ""})
        killed = time.time() - seconds_after_kill
        os.utime(repo.path / ".git/plugfam-release.lock", (killed, killed))
    assert "index.lock" in repo.release("a", status=1)
    assert (repo.path / ".git/index.lock").exists()
