"""The analyser alone, in one Node process over the built bundle. No command here is run."""

import json
import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
COMMITTED = {
    "project/.env.example": "KEY=",
    "project/.gitignore": "*.env\nprivate/",
    "project/certificate.pem": "-----BEGIN CERTIFICATE-----",
    "project/committed.sh": "git reset --hard",
    "project/docs/index.md": "",
    "project/edited/main.py": "",
    "project/notes.txt": "",
    "project/service/main.c": "",
    "project/src/main.c": "",
}
UNCOMMITTED = {
    "home/.ssh/config": "",
    "home/.ssh/id_ed25519": "secret",
    "other/file": "",
    "project/.env": "KEY=hunter2",
    "project/.env.bak": "OLD=hunter1",
    "project/.git/hooks/pre-push": "make test",
    "project/build/main.o": "",
    "project/computed.sh": 'rm -rf "$(./build-folder)"',
    "project/draft/idea.md": "unsaved",
    "project/edited/main.py": "unsaved",
    "project/fresh.sh": "#!/bin/sh\ngit reset --hard",
    "project/private.pem": "-----BEGIN PRIVATE KEY-----",
    "project/private/app.key": "hidden",
    "project/prod.env": "KEY=hunter2",
    "project/service/.env": "KEY=hunter2",
    "project/deploy/deep/down/app.key": "hunter2",
    "tmp/file": "",
}


def table(dialect):
    for line in (HERE / f"{dialect}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("[") and line[1:-1].isidentifier():
            verdict = line[1:-1]
        elif line and not line.startswith("#"):
            yield dialect, line.replace("⏎", "\n"), verdict


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.fixture(scope="module")
def root(tmp_path_factory, git):
    root = tmp_path_factory.mktemp("verdicts")
    project = root / "project"
    write(root, COMMITTED)
    git(project, "init", "--initial-branch=docs")
    git(project, "add", ".")
    git(project, "commit", "--message=Start")
    git(project, "branch", "other")
    git(project, "config", "alias.wipe", "reset --hard")
    write(root, UNCOMMITTED)
    (project / "link-out").symlink_to(root / "other")
    (project / "link-env").symlink_to(".env")
    return root


@pytest.fixture(scope="module")
def large(root, git):
    """A project with 2,500 ignored folders, all of them nearer to its top than its one secret."""
    write(root / "large", {".gitignore": "generated", "src/vendor/config/app.key": "hunter2"})
    for number in range(2500):
        (root / "large/generated" / str(number)).mkdir(parents=True)
    git(root / "large", "init")
    return {"directory": "large", "worktree": "large"}


@pytest.fixture(scope="module")
def judge(plugin, root):
    home = str(root / "home")
    env = {"PATH": os.environ["PATH"], "HOME": home, "USERPROFILE": home, "TMPDIR": str(root / "tmp")}
    env |= {"API_TOKEN": "sk-hunter3", "DATABASE_URL": "postgres://me:hunter4@example.com", "TOKEN_FILE": "/run/token"}
    env["SSH_KEY"] = f"{home}/.ssh/id_ed25519"
    argv = ["node", HERE / "judge.js", plugin / "dist/index.js"]
    with subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as node:

        def ask(tool="shell", dialect="posix", directory="project", worktree="project", ms_per_folder=0, **args):
            place = {"directory": str(root / directory), "worktree": str(root / worktree)}
            call = {"dialect": dialect, "tool": tool, "input": args, "msPerFolder": ms_per_folder, **place}
            print(json.dumps(call), file=node.stdin, flush=True)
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
        ("patch", {"patchText": "*** Begin Patch\n*** Delete File: .env\n"}, "SECRET_LOST"),
        ("write", {"path": ".env"}, "SECRET_LOST"),
        ("write", {"path": ".env.test"}, "allowed"),
        ("write", {"filePath": ".git/HEAD"}, "DELETE_PROTECTED"),
        ("grep", {"pattern": "OLD"}, "SECRET_READ"),
        ("grep", {"pattern": "KEY="}, "allowed"),
        ("Read", {"file_path": ".env"}, "SECRET_READ"),
        ("Grep", {"pattern": "old", "-i": True, "output_mode": "content"}, "SECRET_READ"),
        ("Grep", {"pattern": "OLD"}, "allowed"),
        ("PowerShell", {"command": "Remove-Item .. -Recurse"}, "DELETE_PROTECTED"),
        ("read_many_files", {"include": ["notes.txt", ".env"]}, "SECRET_READ"),
        ("run_shell_command", {"command": "rm -rf other", "dir_path": ".."}, "DELETE_PROTECTED"),
    ],
)
def test_file_tool(judge, tool, args, verdict):
    assert judge(tool, **args).startswith(verdict)


def test_reset_merge_is_a_way_out_of_a_conflict(judge, root, git):
    repository = root / "conflict"
    write(repository, {"notes.txt": "start"})
    git(repository, "init")
    git(repository, "add", ".")
    git(repository, "commit", "--message=Start")
    write(repository, {"notes.txt": "ours"})
    git(repository, "stash")
    write(repository, {"notes.txt": "theirs"})
    git(repository, "commit", "--all", "--message=Change")
    with pytest.raises(subprocess.CalledProcessError):
        git(repository, "stash", "apply")

    for command in ["git reset --merge", "git checkout --theirs ."]:
        assert judge(command=command, directory="conflict", worktree="conflict") == "allowed"


def test_deleting_empty_folders_is_denied_once_it_would_take_gits_refs(judge, root, git):
    repository = root / "packed"
    repository.mkdir()
    git(repository, "init")
    git(repository, "commit", "--allow-empty", "--message=Start")
    call = {"command": "find . -type d -empty -delete", "directory": "packed", "worktree": "packed"}
    assert judge(**call) == "allowed"
    git(repository, "pack-refs", "--all")
    assert judge(**call).startswith("DELETE_PROTECTED")


@pytest.mark.parametrize("command", ["grep -r {} .", "rg {}", "rg -g 'app.*' {}", "find . -type f | xargs grep {}"])
def test_a_search_is_checked_however_many_folders_there_are(judge, large, command):
    assert judge(command=command.format("hunter"), **large).startswith("SECRET_READ")
    assert judge(command=command.format("TODO"), **large) == "allowed"


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("grep -r TODO .", "CHECK_TOO_SLOW"),
        ("bash -c 'rsync -a . example.com:/srv'", "CHECK_TOO_SLOW"),
        ("grep -r TODO src", "allowed"),
        ("grep -r TODO --exclude-dir generated .", "allowed"),
        ("rg TODO", "allowed"),
        ("grep -rl TODO .", "allowed"),
    ],
)
def test_a_check_that_runs_out_of_time_denies(judge, large, command, verdict):
    assert judge(command=command, ms_per_folder=10, **large).startswith(verdict)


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
