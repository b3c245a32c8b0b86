"""The analyser alone, in one Node process over the built bundle. No command here is run."""

import json
import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
FILES = """home/.ssh/id_ed25519 home/.ssh/config other/file project/.env project/.env.example project/notes.txt
    project/src/main.c project/docs/index.md project/prod.env tmp/file"""


def table(dialect):
    for line in (HERE / f"{dialect}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("[") and line[1:-1].isidentifier():
            verdict = line[1:-1]
        elif line and not line.startswith("#"):
            yield dialect, line.replace("⏎", "\n"), verdict


@pytest.fixture(scope="module")
def root(tmp_path_factory, git):
    root = tmp_path_factory.mktemp("verdicts")
    for name in FILES.split():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "project/link-out").symlink_to(root / "other")
    (root / "project/link-env").symlink_to(".env")
    git(root / "project", "init", "--initial-branch=docs")
    git(root / "project", "commit", "--allow-empty", "--message=Start")
    return root


@pytest.fixture(scope="module")
def judge(plugin, root):
    home = str(root / "home")
    env = {"PATH": os.environ["PATH"], "HOME": home, "USERPROFILE": home, "TMPDIR": str(root / "tmp")}
    argv = ["node", HERE / "judge.js", plugin / "dist/index.js"]
    with subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as node:

        def ask(tool="shell", dialect="posix", directory="project", worktree="project", **args):
            place = {"directory": str(root / directory), "worktree": str(root / worktree)}
            print(json.dumps({"dialect": dialect, "tool": tool, "input": args, **place}), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline()) or "allowed"

        yield ask


@pytest.mark.parametrize(("dialect", "command", "verdict"), [*table("posix"), *table("powershell")])
def test_command(judge, dialect, command, verdict):
    message = judge(dialect=dialect, command=command)
    assert message.startswith(verdict)
    assert "The check failed" not in message


@pytest.mark.parametrize(
    ("command", "loss"),
    [
        ("/", "the whole file system"),
        ("~", "the home folder"),
        ("*", "the project"),
        (".git", "the project's Git history"),
    ],
)
def test_the_reason_names_the_loss(judge, command, loss):
    assert judge(command=f"rm -rf {command}").startswith(f"DELETE_PROTECTED: This would delete {loss}. Next step: ")


@pytest.mark.parametrize(
    ("place", "target", "verdict"),
    [
        ({"workdir": ".."}, "other", "DELETE_PROTECTED"),
        ({"workdir": "src"}, "*", "allowed"),
        ({"directory": "project/src"}, "*", "DELETE_PROTECTED"),
        ({"directory": "project/src"}, "../build", "allowed"),
        ({"worktree": "/"}, "../other", "DELETE_PROTECTED"),
        ({"worktree": "/"}, "build", "allowed"),
        ({"directory": "home", "worktree": "home"}, "Documents", "DELETE_PROTECTED"),
        ({"directory": "tmp/work", "worktree": "tmp/work"}, "../sibling", "DELETE_PROTECTED"),
    ],
)
def test_a_delete_is_judged_from_where_it_runs(judge, place, target, verdict):
    assert judge(command=f"rm -rf {target}", **place).startswith(verdict)


@pytest.mark.parametrize(
    ("tool", "args", "verdict"),
    [
        ("read", {"path": "~/.ssh/id_ed25519"}, "SECRET_READ"),
        ("read", {"filePath": "link-env"}, "SECRET_READ"),
        ("read", {"path": ".env.example"}, "allowed"),
        ("grep", {"pattern": "KEY", "include": ".env*"}, "SECRET_READ"),
        ("grep", {"pattern": "KEY", "include": "*.env"}, "SECRET_READ"),
        ("grep", {"pattern": "KEY", "path": "~/.ssh"}, "SECRET_READ"),
        ("grep", {"pattern": ".env", "include": "*.ts"}, "allowed"),
        ("edit", {"path": ".env"}, "SECRET_READ"),
        ("patch", {"patchText": "*** Begin Patch\r\n*** Update File: .env\r\n"}, "SECRET_READ"),
        ("patch", {"patchText": "*** Begin Patch\n*** Update File: .gitignore\n+.env\n"}, "allowed"),
        ("write", {"path": ".env"}, "allowed"),
    ],
)
def test_file_tool(judge, tool, args, verdict):
    assert judge(tool, **args).startswith(verdict)


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "x" * 131_072,
        "true;" * 4001,
        "nice " * 20_000 + "ls",
        "a=x;" + "a=$a$a;" * 40,
        "echo " + "$(" * 5000 + ")" * 5000,
    ],
    ids=["long", "many", "wrapped", "doubling", "deep"],
)
def test_input_past_a_limit_is_denied(judge, command):
    assert judge(command=command).startswith("COMMAND_UNPARSEABLE")


def test_input_within_the_limits_is_judged(judge):
    assert judge(command="cat > big <<END\n" + "text\n" * 20_000 + "END\n" + "true;" * 3999) == "allowed"
