import json
import os
import shutil
import subprocess
import sys

import pytest

from adoption import EXAMPLE_RULES
from plugfam.rules import examples
from plugfam.workspace import git
from support import changed, passing, under

pytestmark = pytest.mark.live

WORKFLOW = 'on: push\njobs:\n  build:\n    runs-on: ubuntu-latest\n    steps:\n      - run: echo "$HOME"\n'
GOOD = passing("hosts") | {
    "noxfile.py": "import plugfam.nox\n\nplugfam.nox.register()\n",
    ".github/workflows/ci.yml": WORKFLOW,
    "package.json": '{"name": "acme", "version": "1.0.0"}',
}


def nox(folder, files, *args, **env):
    examples.write(folder, files)
    env = os.environ | {"GITHUB_ACTIONS": ""} | env
    return subprocess.run(
        [sys.executable, "-m", "nox", *args], cwd=folder, env=env, capture_output=True, encoding="utf-8"
    )


def test_check_is_the_default_and_takes_plugfams_arguments(tmp_path):
    done = nox(tmp_path, GOOD, "--", "--select", "hosts", "--format", "json")
    assert (done.returncode, json.loads(done.stdout)["findings"]) == (0, [])
    assert "actionlint passed: ci.yml" in done.stderr


@pytest.mark.parametrize(
    ("old", "new", "said"), [("runs-on", "runs_on", "runs_on"), ('"$HOME"', "$(ls) $1", "shellcheck")]
)
def test_both_halves_always_run(tmp_path, old, new, said):
    files = changed(changed(GOOD, "README.md", "2.2.4", "2.2.9"), ".github/workflows/ci.yml", old, new)
    done = nox(tmp_path, files, "-s", "check")
    assert (done.returncode, "hosts/stale-list" in done.stdout, said in done.stderr) == (1, True, True)
    assert "plugfam check failed. actionlint failed." in done.stderr
    assert [nox(tmp_path, {}, "-s", name).returncode for name in ("actionlint", "hosts", "package")] == [1, 1, 0]


def test_a_missing_actionlint_fails_with_the_ways_to_get_it(tmp_path):
    assert shutil.which("actionlint")
    hidden = "import sys\nsys.executable = sys.executable.replace('python', 'nowhere/python')\n"
    done = nox(tmp_path, GOOD | {"noxfile.py": hidden + GOOD["noxfile.py"]}, "-s", "actionlint", PATH="")
    assert done.returncode == 1
    assert "actionlint is missing: put it on PATH; or install micromamba" in done.stderr


def test_a_rule_of_the_repositorys_own_is_in_the_gate(tmp_path):
    files = GOOD | under("rules", EXAMPLE_RULES)
    files["package.json"] = '{"name": "acme", "version": "1.0.0", "license": "GPL-3.0"}'
    files["plugfam.toml"] = 'require = ["licence"]\n'
    without = nox(tmp_path, files)
    assert (without.returncode, "No contract or rule is named `licence`" in without.stdout) == (1, True)

    files = changed(files, "noxfile.py", "register()", 'register(extensions=["rules"])')
    failed = nox(tmp_path, files)
    assert (failed.returncode, "licence/not-allowed" in failed.stdout) == (1, True), failed.stderr
    assert "Installing" not in nox(tmp_path, files).stderr
    assert not (tmp_path / "rules/build").exists()

    allowed = nox(tmp_path, changed(files, "rules/acme_rules/settings.json", '"MIT"', '"GPL-3.0"'))
    assert allowed.returncode == 0, allowed.stdout + allowed.stderr


def test_a_session_leaves_no_file_that_git_sees(tmp_path):
    files = GOOD | under("rules", EXAMPLE_RULES)
    examples.write(tmp_path, changed(files, "noxfile.py", "register()", 'register(extensions=["rules"])'))
    git.run("init", cwd=tmp_path)
    git.run("add", "-A", cwd=tmp_path)
    nox(tmp_path, {}, "-s", "list", PYTHONDONTWRITEBYTECODE="")
    assert (tmp_path / ".nox/.cache/extensions").is_dir()
    assert git.run("ls-files", "--others", "--exclude-standard", cwd=tmp_path) == ""
