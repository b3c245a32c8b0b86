import pytest

from plugfam.workspace import git


@pytest.fixture
def repo(tmp_path):
    git.run("init", "repo", cwd=tmp_path)
    return tmp_path / "repo"


def test_input_and_output_pass_unchanged(repo):
    blob = git.run("hash-object", "-w", "--stdin", cwd=repo, stdin=" é\r\n\n")
    assert git.run_bytes("cat-file", "blob", blob, cwd=repo) == " é\r\n\n".encode()
    assert git.run("cat-file", "blob", blob, cwd=repo) == " é\r\n"


def test_paths_are_not_quoted(repo):
    names = [" a b", 'q"', "é"]
    for name in names:
        (repo / name).touch()
    assert git.paths("ls-files", "--others", cwd=repo) == names
    assert git.paths("ls-files", cwd=repo) == []


def test_a_failure_carries_gits_message(repo):
    with pytest.raises(git.GitError, match=r"git show: .*no-such-ref"):
        git.run("-c", "a.b=c", "show", "no-such-ref", cwd=repo)


def test_a_missing_git_is_an_error_too(repo, monkeypatch):
    monkeypatch.setenv("PATH", str(repo))
    with pytest.raises(git.GitError, match="cannot run git"):
        git.run("status", cwd=repo)


def test_a_hooks_variables_send_no_write_elsewhere(repo, tmp_path, monkeypatch):
    other = tmp_path / "other"
    git.run("init", other, cwd=tmp_path)
    before = sorted(other.rglob("*"))
    targets = {"DIR": ".git", "WORK_TREE": "", "INDEX_FILE": ".git/index", "OBJECT_DIRECTORY": ".git/objects"}
    for name, target in targets.items():
        monkeypatch.setenv(f"GIT_{name}", str(other / target))
    (repo / "a").touch()
    git.run("add", "a", cwd=repo)
    assert git.paths("ls-files", cwd=repo) == ["a"]
    assert sorted(other.rglob("*")) == before


def test_all_that_git_calls_local_is_dropped_but_config(repo, monkeypatch):
    local = set(git.run("rev-parse", "--local-env-vars", cwd=repo).split())
    for name in local:
        monkeypatch.setenv(name, "x")
    assert local & git.environment().keys() == {"GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"}


def test_identity_config_and_the_callers_own_variables_hold(repo, monkeypatch):
    inherited = {"AUTHOR_NAME": "A", "CONFIG_COUNT": "1", "CONFIG_KEY_0": "user.signingKey", "CONFIG_VALUE_0": "K"}
    for name, value in inherited.items():
        monkeypatch.setenv(f"GIT_{name}", value)
    assert git.run("var", "GIT_AUTHOR_IDENT", cwd=repo, env={"GIT_AUTHOR_EMAIL": "a@b"}).startswith("A <a@b>")
    assert git.run("config", "user.signingKey", cwd=repo) == "K"


def test_a_scratch_repository_runs_no_hook_of_the_user(tmp_path, monkeypatch):
    hook = tmp_path / "hooks/post-index-change"
    hook.parent.mkdir()
    hook.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    hook.chmod(0o755)
    (tmp_path / "gitconfig").write_text(f"[core]\nhooksPath = {hook.parent}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    git.commit_files({"a.txt": git.File(git.REGULAR, b"a")}, tmp_path / "scratch")
    assert git.run("show", "release:a.txt", cwd=tmp_path / "scratch") == "a"
    assert not (tmp_path / "ran").exists()
