import platform

import pytest

FILL = "printf 'url=https://{}/o/r.git\\n\\n' | GIT_TERMINAL_PROMPT=0 git credential fill"


def test_gh_gets_the_token_that_secrets_holds_at_each_call(host, server):
    server.routes["/user"] = {}
    host.hook("install")
    host.shell("gh api user", check=True)
    host.secrets.write_bytes(b"\xef\xbb\xbfexport github_token='second-${HOME}'\r\n")
    host.shell("gh api user", check=True)
    assert [request.token for request in server.sent("/user")] == ["token first-token", "token second-${HOME}"]


def test_a_renamed_secret_is_used_and_a_missing_one_is_named(host):
    host.save(secret_key="WORK")
    assert "no secret named WORK" in host.shell("gh auth token").stderr
    host.secrets.write_text("WORK=work-token")
    assert host.shell("gh auth token").stdout == "work-token\n"


def test_git_gets_the_token_for_github_only(host):
    host.hook("install")
    assert "password=first-token\n" in host.shell(FILL.format("github.com")).stdout
    assert "first-token" not in host.shell(FILL.format("github.com.test")).stdout


@pytest.mark.parametrize("store_comes_first", [True, False])
def test_the_token_is_written_nowhere(host, tmp_path, store_comes_first):
    if not store_comes_first:
        host.hook("install")
    host.shell("git config --global credential.helper store", check=True)
    host.hook("install") if store_comes_first else host.tick()
    host.shell(FILL.format("github.com") + " | git credential approve", check=True)
    assert [f for f in tmp_path.rglob("*") if f.is_file() and b"first-token" in f.read_bytes()] == [host.secrets]


@pytest.mark.parametrize(
    "setting",
    [
        "credential.helper",
        "credential.https://github.com.helper",
        "credential.https://*.com.helper",
        "credential.https://github.com/o.helper",
        "credential.github.com.helper",
        "--global credential.helper",
    ],
)
def test_a_helper_listed_after_ours_never_gets_the_token(host, tmp_path, setting):
    host.hook("install")
    host.shell(f"git init -q && git config {setting} store", cwd=host.home, check=True)
    sign_in = FILL.format("github.com") + " | tee /dev/stderr | git credential approve"
    refused = host.shell(sign_in, cwd=host.home).stderr
    assert "first-token" not in refused
    advised = refused.partition("start the command with: ")[2].splitlines()[0]
    signed_in = host.shell(sign_in.replace("git credential", f"{advised} credential"), cwd=host.home)
    assert "password=first-token" in signed_in.stderr
    assert [f for f in tmp_path.rglob("*") if f.is_file() and b"first-token" in f.read_bytes()] == [host.secrets]


def test_a_repositorys_helper_for_another_site_is_no_obstacle(host):
    host.hook("install")
    host.shell("git init -q && git config credential.https://lab.test.helper store", cwd=host.home, check=True)
    assert "password=first-token\n" in host.shell(FILL.format("github.com"), cwd=host.home).stdout


@pytest.mark.parametrize("config", [None, "", '[credential "https://github.com"]\n\thelper =\n\thelper = !mine\n'])
def test_uninstall_leaves_what_was_there_before(host, config):
    if config is not None:
        (host.home / ".gitconfig").write_text(config)
    host.hook("install")
    host.hook("install")
    host.hook("uninstall")
    assert {file.name: file.read_text() for file in host.home.iterdir()} == (
        {} if config is None else {".gitconfig": config}
    )
    assert not host.link.is_symlink()


def test_saving_while_switched_off_signs_nothing_in(host):
    (host.folder / ".toggle-0").touch()
    host.save()
    assert not host.link.is_symlink()
    assert not list(host.home.iterdir())


def test_another_gh_is_neither_replaced_nor_removed(host):
    host.link.write_text("theirs")
    host.hook("install")
    assert "is another gh" in host.notes[0].message
    assert "first-token" in host.shell(FILL.format("github.com")).stdout
    host.hook("uninstall")
    assert host.link.read_text() == "theirs"


def test_a_link_that_cannot_be_made_is_a_warning(host):
    host.link.parent.rmdir()
    host.hook("install")
    assert [note.kind for note in host.notes] == ["warning"]


def test_a_new_container_gets_the_link_and_the_helper_back(host):
    host.hook("install")
    host.link.unlink()
    (host.home / ".gitconfig").unlink()
    host.tick()
    assert host.link.exists()
    assert "first-token" in host.shell(FILL.format("github.com")).stdout


@pytest.mark.parametrize("changed", [".tar.gz", "checksums.txt"])
def test_a_download_that_is_not_the_published_one_is_refused(host, server, changed):
    server.routes |= {route: b"something else" for route in server.routes if route.endswith(changed)}
    with pytest.raises(Exception, match="SHA-256 is not the published one"):
        host.hook("install")
    assert not host.link.is_symlink()
    assert not (host.folder / "data").exists()
    assert not list(host.home.iterdir())


def test_latest_moves_on_an_update_and_a_pin_on_a_save(host, server):
    server.publish("2.1.0", b"#!/bin/sh\necho 2.1")
    host.hook("install")
    server.publish("2.2.0", b"#!/bin/sh\necho 2.2")
    host.save()
    assert host.shell("gh").stdout == "2.1\n"
    host.hook("install")
    assert host.shell("gh").stdout == "2.2\n"
    host.save(gh_version="v2.1.0")
    with pytest.raises(Exception, match=r"Could not download .*v9\.9\.9.*404"):
        host.save(gh_version="9.9.9")
    assert host.shell("gh").stdout == "2.1\n"


def test_another_platform_is_refused_by_name(host, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with pytest.raises(Exception, match="not Linux riscv64"):
        host.hook("install")


def test_an_empty_config_means_the_defaults(host):
    parse = host.core("settings").parse
    switches = {"watch_schedule_enabled": True, "watch_digest": True}
    assert parse({}) == parse(host.config)
    assert parse(switches) == parse(host.config | switches)


@pytest.mark.parametrize(
    ("key", "token"), [("secret_key", "ghp_" + "x" * 36), ("telegram_secret_key", "123456:" + "x" * 35)]
)
def test_a_token_in_place_of_its_secrets_name_is_neither_saved_nor_shown(host, key, token):
    with pytest.raises(Exception, match=f"{key} is a token"):
        host.save(**{key: token})
    assert token not in host.notes[0].message
    assert host.config[key] != token
    host.save(**{key: "github_pat_work"})
    assert host.config[key] == "github_pat_work"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"watch_repos": "just-a-name"}, "is not a repository"),
        ({"watch_repos": "o/.."}, "is not a repository"),
        ({"watch_repos": "o/r?x=1"}, "is not a repository"),
        ({"gh_version": "../x"}, "gh_version"),
        ({"watch_interval": "7m"}, "watch_interval"),
        ({"watch_scope": "issues,stars"}, "watch_scope"),
        ({"digest_model": "big"}, "digest_model"),
        ({"watch_notify_telegram": True}, "telegram_chat_id is empty"),
        ({"watch_schedule_enabled": True, "watch_notify_chat": False}, "reach nobody"),
        ({"watch_schedule_enabled": True, "watch_cron": "61 * * * *"}, "watch_cron"),
        ({"watch_schedule_enabled": True, "watch_cron": "@daily"}, "watch_cron"),
    ],
)
def test_a_bad_setting_is_not_saved_and_the_user_learns_why(host, changes, cause):
    with pytest.raises(Exception, match=cause):
        host.save(**changes)
    assert cause in host.notes[0].message
