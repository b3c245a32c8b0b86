import asyncio
import shutil
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

PACKAGE = Path(__file__).parents[1]

TELEGRAM = "/bot1:bot-token/sendMessage"
QUIET = "No new activity."


def at(second):
    return f"2026-01-01T00:00:{second:02}Z"


class Repo:
    def __init__(self, server, name):
        self.server, self.name, self.issues, self.commits = server, name, {}, []
        server.routes[f"/repos/{name}/issues"] = self.list_issues
        server.routes[f"/repos/{name}/commits"] = self.list_commits

    def touch(self, number, second, **fields):
        new = {"number": number, "title": "Title", "html_url": f"https://hub.test/{number}", "created_at": at(second)}
        new |= {"state": "open", "closed_at": None, "user": {"login": "octo"}, "labels": [], "body": None}
        self.issues[number] = self.issues.get(number, new) | {"updated_at": at(second), **fields}

    def push(self, *hashes):
        base = self.commits[-1]["sha"] if self.commits else None
        commit = {"message": "Subject\n\nWhy", "author": {"name": "Octo"}}
        new = [{"sha": sha, "html_url": f"https://hub.test/{sha}", "commit": commit} for sha in hashes]
        self.commits += new
        route = f"/repos/{self.name}/compare/{base}...{hashes[-1]}"
        self.server.routes[route] = lambda request: self.server.page(request, new, lambda rows: {"commits": rows})

    def list_issues(self, request):
        rows = [row for row in self.issues.values() if row["updated_at"] >= request.query["since"]]
        return self.server.page(request, sorted(rows, key=lambda row: row["updated_at"], reverse=True))

    def list_commits(self, request):
        return self.server.page(request, self.commits[::-1]) if self.commits else (409, {"message": "Empty"}, {})


@pytest.fixture
def repo(host, server):
    """A watched repository with one old issue, after its first check."""
    server.routes["/user/subscriptions"] = []
    repo = Repo(server, "o/r")
    repo.touch(1, 10)
    host.save(watch_repos="o/r")
    assert host.tool() == f"{QUIET}\n\nWatching from now on: o/r"
    return repo


@pytest.fixture
def scheduled(host, repo):
    host.save(watch_schedule_enabled=True)
    host.tick()
    host.task.state = "running"


def headings(report):
    return [block.splitlines()[0] for block in report.split("\n\n")]


def test_each_change_is_reported_once(host, repo):
    repo.touch(1, 11)
    repo.touch(2, 12)
    repo.touch(3, 13, state="closed", closed_at=at(13), pull_request={"merged_at": at(13)})
    repo.touch(4, 14, state="closed", closed_at=at(14), user=None)
    assert headings(host.tool()) == [
        "4 updates in 1 repository.",
        "o/r: Issue #4 closed: Title",
        "o/r: PR #3 merged: Title",
        "o/r: Issue #2 opened: Title",
        "o/r: Issue #1 updated: Title",
    ]
    assert host.tool() == QUIET


@pytest.mark.parametrize(
    ("scope", "labels"), [("issues", ["Issue #2"]), ("prs", ["PR #3"]), ("PRs, issues", ["PR #3", "Issue #2"])]
)
def test_the_scope_chooses_what_is_reported(host, repo, scope, labels):
    host.save(watch_scope=scope)
    repo.touch(2, 12)
    repo.touch(3, 13, pull_request={})
    assert headings(host.tool())[1:] == [f"o/r: {label} opened: Title" for label in labels]
    host.save(watch_scope="issues,prs")
    assert host.tool() == QUIET


def test_an_issue_from_the_same_second_as_the_last_is_not_lost(host, repo):
    repo.touch(2, 10)
    assert host.tool() == "1 update in 1 repository.\n\no/r: Issue #2 opened: Title\nhttps://hub.test/2"


def test_every_page_is_read(host, repo):
    repo.push("base")
    host.save(watch_commits=True)
    assert host.tool() == QUIET
    for number in range(2, 252):
        repo.touch(number, 20)
    repo.push(*(f"c{number}" for number in range(150)))
    assert headings(host.tool())[0] == "400 updates in 1 repository."


def test_commits_from_an_empty_start_through_a_rewrite(host, repo):
    host.save(watch_commits=True)
    assert host.tool() == QUIET
    repo.push("a", "b")
    assert headings(host.tool())[1:] == ["o/r: Commit b: Subject", "o/r: Commit a: Subject"]
    repo.commits.clear()
    repo.push("x", "y")
    repo.commits[-1]["commit"]["author"] = None
    assert headings(host.tool())[1:] == ["o/r: Commit y: Subject"]
    host.save(watch_commits=False)
    repo.push("z")
    assert host.tool() == QUIET


def test_subscriptions_join_the_list_and_survive_an_outage(host, repo, server):
    other, subscriptions = Repo(server, "o/other"), [{"full_name": "O/R"}, {"full_name": "o/other"}]
    server.routes["/user/subscriptions"] = subscriptions
    assert host.tool().endswith("Watching from now on: o/other")
    other.touch(1, 5)
    server.routes["/user/subscriptions"] = (403, {"message": "No access"}, {})
    assert "Problem: Subscriptions: No access (HTTP 403)" in host.tool()
    server.routes["/user/subscriptions"] = subscriptions
    assert "o/other: Issue #1 opened" in host.tool()
    host.save(watch_include_subscriptions=False)
    other.touch(2, 6)
    assert host.tool() == QUIET


def test_a_failing_repository_keeps_its_place_and_stops_no_other(host, repo, server):
    other = Repo(server, "o/other")
    host.tool(action="add", repo="o/other")
    host.tool()
    repo.touch(2, 20)
    other.touch(1, 20)
    server.routes["/repos/o/r/issues"] = (502, {"message": "Down"}, {})
    assert headings(host.tool())[1:] == ["o/other: Issue #1 opened: Title", "Problem: o/r: Down (HTTP 502)"]
    server.routes["/repos/o/r/issues"] = repo.list_issues
    assert headings(host.tool())[1:] == ["o/r: Issue #2 opened: Title"]


def test_the_richer_report(host, repo):
    host.save(watch_enrich=True)
    repo.touch(2, 20, labels=[{"name": "bug"}], body="One\r\n\r\ntwo\u2028" + "x" * 500)
    assert host.tool().splitlines()[-2:] == ["by octo [bug]", "One two " + "x" * 291 + "…"]


def test_the_tool_edits_the_configured_list(host, repo):
    assert host.tool(action="add", repo="https://github.com/O/New.git, o/r") == "Configured: o/new, o/r"
    assert host.tool(action="remove", repo=["o/r"]) == "Configured: o/new"
    assert host.tool(action="list") == "Configured: o/new\nSubscriptions: none"
    assert "Not in watch_repos: o/r" in host.tool(action="remove", repo="o/r")
    assert "needs repo" in host.tool(action="add")
    assert "Unknown action" in host.tool(action="purge")


def test_two_checks_do_not_overlap(host, repo):
    async def overlap():
        async with host.core("watch").check(host.core("settings").parse(host.config)):
            return await asyncio.to_thread(host.tool)

    assert "Another check is running" in asyncio.run(overlap())


def test_damaged_state_is_named_and_kept(host, repo):
    state = host.kept / "watch.json"
    state.write_text("{")
    assert "watch.json is damaged" in host.tool()
    assert state.read_text() == "{"


def test_the_task_follows_the_settings(host):
    def times(**changes):
        host.save(**changes)
        host.tick()
        return host.task and " ".join(host.task.schedule.values())

    assert times() is None
    assert times(watch_schedule_enabled=True) == "0 * * * *"
    assert times(watch_interval="5m") == "*/5 * * * *"
    assert times(watch_interval="10m") == "*/10 * * * *"
    assert times(watch_interval="2h") == "0 */2 * * *"
    assert times(watch_interval="12h") == "0 */12 * * *"
    assert times(watch_cron=" 0  9 * * 1-5") == "0 9 * * 1-5"
    assert times(watch_schedule_enabled=False) is None
    assert host.removed_chats == ["chat"]


def test_switching_the_plugin_off_withdraws_it(host, scheduled):
    for other in [("other", False), ("a0_github", True), ("a0_github", False, "project", "", False)]:
        host.toggle(*other)
    assert host.task
    host.toggle("a0_github", False, "", "", False)
    assert not host.task
    assert not host.link.is_symlink()


def test_only_a_scheduled_run_is_answered(host, scheduled):
    assert host.turn() == QUIET
    assert not host.notes
    host.agent.context.id = "another chat"
    assert host.turn() is None
    host.agent.context.id, host.task.state = "chat", "idle"
    assert host.turn() is None
    host.agent.context.reset.assert_called_once()


def test_a_title_stays_text_in_the_notification(host, repo, scheduled):
    repo.touch(2, 20, title="<b>&")
    host.turn()
    assert [note.detail for note in host.notes] == ["o/r: Issue #2 opened: &lt;b&gt;&amp;<br>https://hub.test/2"]


def test_state_moves_only_once_telegram_has_the_report(host, repo, server, scheduled):
    host.save(watch_notify_telegram=True, telegram_chat_id=-42, telegram_secret_key="NONE")
    repo.touch(2, 20)
    assert "no secret named NONE" in host.turn()
    host.save(telegram_secret_key="telegram_bot_token")
    server.routes[TELEGRAM] = (400, {"description": "chat not found"}, {})
    assert "chat not found" in host.turn()
    server.routes[TELEGRAM] = {"ok": True}
    assert "Issue #2" in host.turn()
    assert host.turn() == QUIET
    assert [note.kind for note in host.notes] == ["warning", "warning", "info"]
    assert "bot-token" not in str(host.notes)
    assert server.sent(TELEGRAM)[-1].body["chat_id"] == "-42"


def test_a_long_report_is_split_and_waits_out_the_rate_limit(host, repo, server, scheduled):
    host.save(watch_notify_telegram=True, telegram_chat_id="1", watch_notify_chat=False)
    for number in range(2, 42):
        repo.touch(number, 20, title="🐛" * 200)
    replies = iter([(429, {}, {"Retry-After": "0"})])
    server.routes[TELEGRAM] = lambda request: next(replies, {"ok": True})
    report = host.turn()
    texts = [request.body["text"] for request in server.sent(TELEGRAM)[1:]]
    assert "\n\n".join(texts) == report
    assert max(len(text.encode("utf-16-le")) // 2 for text in texts) <= 4096
    assert not host.notes


@pytest.mark.parametrize("tier", ["utility", "chat"])
def test_the_digest_heads_the_notification_and_its_failure_loses_nothing(host, repo, scheduled, tier):
    host.save(watch_digest=True, digest_model=tier)
    model = getattr(host.agent, f"get_{tier}_model")()
    model.unified_call = AsyncMock(side_effect=[("<In short>", ""), TimeoutError()])
    for number in (2, 3):
        repo.touch(number, 20)
        host.turn()
        host.notifications.clear_all()
    assert "Issue #3" in model.unified_call.call_args.kwargs["user_message"]
    messages = [note.message for note in host.notes]
    assert messages == ["&lt;In short&gt;", "1 update in 1 repository.", "No digest: TimeoutError()"]


@pytest.mark.parametrize(("before", "after"), [("running", "idle"), ("error", "idle"), ("disabled", "disabled")])
def test_the_task_runs_again_after_a_restart(host, scheduled, before, after):
    host.task.state = before
    host.runs[host.task.uuid] = "under way"
    host.tick()
    assert host.task.state == before
    host.restart()
    host.tick()
    assert host.task.state == after


@pytest.fixture
def report(host, repo, scheduled):
    """The notification of a scheduled check that found issue 2."""
    repo.touch(2, 20)
    host.turn()
    return host.notes[0]


def test_a_report_joins_the_unread_one(host, repo, report):
    assert report.priority == 20  # The web UI marks one of priority 10 as read when its toast ends.
    host.turn()
    repo.touch(3, 21)
    host.turn()
    [joined] = host.notifications.shown.values()
    assert joined.group == joined.id  # Two toasts with one id break the web UI.
    assert joined.message == "1 update in 1 repository.<br>Unread from earlier checks: 1."
    assert joined.detail == f"o/r: Issue #3 opened: Title<br>https://hub.test/3<br><br>{report.detail}"
    assert host.tool() == f"{QUIET}\n\nUpdates from scheduled checks, unread in the app's notifications: 2"


@pytest.mark.parametrize("loss", ["restart", "newer notifications", "reinstall and restart"])
def test_an_unread_report_comes_back_once(host, report, loss):
    host.notifications.shown.clear()
    if "reinstall" in loss:
        host.reinstall()
    if "restart" in loss:
        host.restart()
    host.tick()
    host.tick()
    assert host.notes == [report, report]


@pytest.mark.parametrize("cleared", [False, True])
def test_a_report_that_was_read_or_cleared_stays_away(host, report, cleared):
    if cleared:
        host.notifications.clear_all()
    else:
        report.read = True
    host.tick()
    host.restart()
    host.tick()
    assert host.notes == [report]
    assert host.tool() == QUIET


def test_a_reinstall_keeps_the_settings_and_the_place(host, repo):
    host.save(watch_schedule_enabled=True, watch_interval="6h")
    saved = host.config
    repo.touch(2, 20)
    host.reinstall()
    assert host.config == saved
    assert headings(host.tool())[1:] == ["o/r: Issue #2 opened: Title"]
    host.tick()
    assert host.task.schedule["hour"] == "*/6"


def test_a_folder_replaced_by_hand_keeps_them_too(host, repo):
    host.tick()
    shutil.rmtree(host.folder)
    host.unpack()
    assert host.tool(action="list").startswith("Configured: o/r")


@pytest.mark.parametrize("edited", ['{"watch_interval": "7m"}', "[1, 2"])
def test_bad_settings_stop_no_reinstall(host, repo, edited):
    host.tick()
    (host.folder / "config.json").write_text(edited)
    host.reinstall()
    assert host.config["watch_repos"] == "o/r"


# As version 0.1.0 wrote them.
OLD_SETTINGS = (
    '{"secret_key": "GITHUB_TOKEN", "gh_version": "latest", "watch_repos": "o/r", "watch_include_subscriptions": false,'
    ' "watch_commits": true, "watch_schedule_enabled": true, "watch_interval": "15m", "watch_cron": "",'
    ' "watch_notify_chat": true, "watch_notify_telegram": false, "telegram_secret_key": "TELEGRAM_BOT_TOKEN",'
    ' "telegram_chat_id": "", "watch_enrich": false, "watch_digest": false, "digest_model": "utility"}'
)
OLD_CURSORS = '{"o/r": {"issues": {"since": "2026-01-01T00:00:10Z", "seen": [1]}, "commits": {"head": "a"}}}'


def unpack_over_it(host):
    """The changelog's command and a restart, after which Agent Zero calls no install hook."""
    root = host.kept.parents[1]
    shutil.make_archive(root / "NEW", "zip", PACKAGE)
    command = (PACKAGE / "CHANGELOG.md").read_text().split("```")[1].removeprefix("sh")
    host.shell(command.replace("/a0/", "./"), cwd=root, check=True)
    host.restart()
    host.tick()


def update_from_git(host):
    """Agent Zero pulls, which leaves the ignored files alone, and then calls the install hook."""
    host.hook("install")


def uninstall_after_copying(host):
    host.kept.mkdir()
    for name in ("config.json", "data/watch.json"):
        shutil.copy(host.folder / name, host.kept)
    shutil.rmtree(host.folder)  # That version's uninstall keeps nothing.
    host.unpack()
    host.hook("install")


@pytest.mark.parametrize("upgrade", [unpack_over_it, update_from_git, uninstall_after_copying])
def test_what_version_0_1_0_stored_carries_over(host, server, upgrade):
    repo = Repo(server, "o/r")
    repo.touch(1, 10)
    repo.touch(2, 11)
    repo.touch(3, 12, pull_request={})
    repo.push("a")
    repo.push("b")
    host.core("install").download("latest", upgrade=True)
    (host.folder / "data/watch.json").write_text(OLD_CURSORS)
    (host.folder / "config.json").write_text(OLD_SETTINGS)
    upgrade(host)
    assert (host.folder / "config.json").read_text() == OLD_SETTINGS
    assert headings(host.tool())[1:] == [
        "o/r: PR #3 opened: Title",
        "o/r: Issue #2 opened: Title",
        "o/r: Commit b: Subject",
    ]
    host.reinstall()
    assert host.tool() == QUIET
