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
    "project/deploy/login": "-----BEGIN OPENSSH PRIVATE KEY-----",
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

        def ask(tool="shell", dialect="posix", directory="project", worktree="project", **args):
            clock = {"msPerFolder": args.pop("ms_per_folder", 0), "msForGit": args.pop("ms_for_git", None)}
            place = {"directory": str(root / directory), "worktree": str(root / worktree)}
            call = {"dialect": dialect, "tool": tool, "input": args, **clock, **place}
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
    ("command", "step"),
    [
        ("git reset --hard", "Set the changes aside with git stash"),
        ("git stash clear", "Leave the entry"),
        ("git clean -fd", "List the files with git clean -n"),
        ("git worktree remove -f old", "Commit the changes in that work tree"),
        ("git submodule update -f", "Commit the changes in the submodule"),
        ("rm -rf draft", "Commit that file or set it aside with git stash -u"),
        ("git push -f", "Use --force-with-lease"),
        ("git push --delete origin old", "Ask the user"),
        ("git branch -D other", "Use git branch -d"),
        ("git checkout -B other", "Create a branch with a new name"),
        ("git reset --merge HEAD~1", "Use git revert"),
        ("git tag -d v1", "Ask the user"),
        ("mv .git old", "Copy it instead"),
        ("echo > .git/HEAD", "Make the change with a git command"),
        ("shred notes.txt", "Ask the user"),
        ("rm -f .env", "Leave that file in place"),
        ("echo A=1 > .env", "Append to the file"),
        ("ssh-keygen -f ~/.ssh/id_ed25519", "Write to a file with a new name"),
        ("cat .env", "Leave that file out. For its names"),
        ("cat ~/.ssh/id_ed25519", "Use the public key"),
        ("cat ~/.aws/credentials", "Leave that file out, or ask"),
        ("echo $API_TOKEN", "Print only values that are not secret"),
        ("gh auth token", "Hand it straight to the command"),
    ],
)
def test_the_next_step_fits_the_cause(judge, command, step):
    assert f" Next step: {step}" in judge(command=command)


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


def test_reset_merge_may_drop_a_merge_but_no_other_staged_work(judge, root, git):
    repository = root / "merging"
    call = {"command": "git reset --merge", "directory": "merging", "worktree": "merging"}
    write(repository, {"notes.txt": "start"})
    git(repository, "init", "--initial-branch=main")
    git(repository, "commit", "--allow-empty", "--message=Start")
    git(repository, "switch", "--create", "topic")
    git(repository, "add", ".")
    assert judge(**call).startswith("GIT_DISCARDS_WORK")

    git(repository, "commit", "--message=Change")
    git(repository, "switch", "main")
    git(repository, "merge", "--no-ff", "--no-commit", "topic")
    assert judge(**call) == "allowed"
    assert judge(**call | {"command": "git reset --merge --hard"}).startswith("GIT_DISCARDS_WORK")


def test_a_git_that_does_not_answer_denies(judge, root, git):
    repository = root / "stuck"
    call = {"command": "rm -rf build", "directory": "stuck", "worktree": "stuck"}
    write(repository, {"build/main.o": ""})
    git(repository, "init")
    assert judge(**call) == "allowed"

    os.mkfifo(repository / ".git/index")  # Git waits for ever to open it.
    message = judge(ms_for_git=100, **call)
    assert message.startswith("CHECK_TOO_SLOW: Git takes over 10 seconds")
    assert "Next step: Try once more" in message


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
        "for a in 0 1 2 3 4 5 6 7 8 9; do " * 9 + "true" + "; done" * 9,
        "nice " * 20_000 + "ls",
        "a=x;" + "a=$a$a;" * 40,
        "echo " + "$(" * 5000 + ")" * 5000,
    ],
    ids=["long", "many", "loops", "wrapped", "doubling", "deep"],
)
def test_input_past_a_limit_is_denied(judge, command):
    assert judge(command=command).startswith("COMMAND_UNPARSEABLE")


def test_a_long_loop_is_judged_to_its_end_while_there_is_time(judge):
    loop = "for d in " + "build " * 900 + "{}; do echo one two three four $d; test $d = x || unlink $d; done"
    assert judge(command=loop.format("dist")) == "allowed"
    assert judge(command=loop.format(".env")).startswith("SECRET_LOST")
    assert judge(command=loop.format("dist"), ms_per_folder=100).startswith("CHECK_TOO_SLOW")


def test_input_within_the_limits_is_judged(judge):
    assert judge(command="cat > big <<END\n" + "text\n" * 20_000 + "END\n" + "true;" * 3999) == "allowed"
