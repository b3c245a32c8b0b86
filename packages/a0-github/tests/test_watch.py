import asyncio
from unittest.mock import AsyncMock

import pytest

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
    (state := host.folder / "data/watch.json").write_text("{")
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
    assert "Issue #3" in model.unified_call.call_args.kwargs["user_message"]
    messages = [note.message for note in host.notes]
    assert messages == ["&lt;In short&gt;", "1 update in 1 repository.", "No digest: TimeoutError()"]
