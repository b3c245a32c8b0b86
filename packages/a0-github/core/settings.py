"""The plugin's config, validated."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from crontab import CronTab

from . import Problem

INTERVALS = {
    "5m": "*/5 * * * *",
    "10m": "*/10 * * * *",
    "15m": "*/15 * * * *",
    "30m": "*/30 * * * *",
    "1h": "0 * * * *",
    "2h": "0 */2 * * *",
    "6h": "0 */6 * * *",
    "12h": "0 */12 * * *",
    "24h": "0 0 * * *",
}
# cli/cli, https://github.com/cli/cli.git, but not cli/..
REPO = re.compile(r"(?:https://github\.com/)?([\w-]+/(?!\.+(?:/|$))[\w.-]+?)(?:\.git)?/?", re.ASCII | re.IGNORECASE)
# A token of GitHub's or of a Telegram bot: ghp_…, github_pat_…, 123456:…
TOKEN = re.compile(r"(gh[pousr]_|github_pat_|\d+:)[\w-]{30,}")


@dataclass(frozen=True)
class Settings:
    secret_key: str
    gh_version: str
    repos: list[str]
    subscriptions: bool
    scope: set[str]
    commits: bool
    cron: str | None
    in_app: bool
    telegram_chat: str | None
    telegram_secret_key: str
    enrich: bool
    digest_model: str | None


def parse(config: Mapping[str, Any]) -> Settings:
    """Agent Zero does not merge a saved config with the defaults, so each key falls back to its own."""
    in_app = config.get("watch_notify_chat", True)
    telegram = config.get("watch_notify_telegram", False)
    chat = str(config.get("telegram_chat_id") or "").strip()
    scheduled = config.get("watch_schedule_enabled", False)
    interval = INTERVALS[_one_of("watch_interval", config.get("watch_interval", "1h"), INTERVALS)]
    model = _one_of("digest_model", config.get("digest_model", "utility"), ("utility", "chat"))
    if telegram and not chat:
        raise Problem("watch_notify_telegram is on, but telegram_chat_id is empty.")
    if scheduled and not (in_app or telegram):
        raise Problem("Scheduled reports would reach nobody. Turn on watch_notify_chat or watch_notify_telegram.")
    return Settings(
        secret_key=_secret_name("secret_key", config.get("secret_key") or "GITHUB_TOKEN"),
        gh_version=_version(config.get("gh_version") or "latest"),
        repos=repo_names(config.get("watch_repos") or ""),
        subscriptions=config.get("watch_include_subscriptions", True),
        scope=_scope(config.get("watch_scope") or "issues,prs"),
        commits=config.get("watch_commits", False),
        cron=_cron((config.get("watch_cron") or "").strip() or interval) if scheduled else None,
        in_app=in_app,
        telegram_chat=chat if telegram else None,
        telegram_secret_key=_secret_name(
            "telegram_secret_key", config.get("telegram_secret_key") or "TELEGRAM_BOT_TOKEN"
        ),
        enrich=config.get("watch_enrich", False),
        digest_model=model if config.get("watch_digest", False) else None,
    )


def repo_names(repos: str | list[str]) -> list[str]:
    """The distinct `owner/name`s in a list of names or URLs, in lower case, as GitHub ignores case."""
    names = []
    for word in _words(repos):
        match = REPO.fullmatch(word)
        if not match:
            raise Problem(f"{word!r} is not a repository. Write owner/name.")
        names.append(match[1].lower())
    return list(dict.fromkeys(names))


def _words(value: str | list[str]) -> list[str]:
    text = value if isinstance(value, str) else " ".join(value)
    return text.replace(",", " ").split()


def _scope(kinds: str | list[str]) -> set[str]:
    scope = {word.lower() for word in _words(kinds)}
    if not scope or not scope <= {"issues", "prs"}:
        raise Problem(f"watch_scope is {kinds!r}. Use issues, prs or both: issues,prs.")
    return scope


def _one_of(key: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise Problem(f"{key} is {value!r}. Use one of: {', '.join(choices)}.")
    return value


def _secret_name(key: str, text: str) -> str:
    # Agent Zero masks only what is in Secrets. A token here would be saved, and shown in errors, as plain text.
    if TOKEN.search(text):
        raise Problem(f"{key} is a token. Add the token under Secrets, and give only that secret's name here.")
    return text.strip()


def _version(text: str) -> str:
    match = re.fullmatch(r"v?(latest|\d+\.\d+\.\d+)", str(text).strip().lower())  # v2.70.0
    if not match:
        raise Problem(f"gh_version is {text!r}. Use latest or a release such as v2.63.2.")
    return match[1]


def _cron(text: str) -> str:
    # One task with a bad expression stops the host's scheduler for every task.
    try:
        minute, hour, day, month, weekday = text.split()
        CronTab(text)
    except ValueError as error:
        raise Problem(f"watch_cron is {text!r}, which is not a five-field cron expression: {error}") from None
    return f"{minute} {hour} {day} {month} {weekday}"
