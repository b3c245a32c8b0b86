"""What happens on each of the host's events."""

import asyncio
from contextlib import suppress
from typing import Any

from . import ROOT, SECRETS, Problem, github, host, install, storage, telegram, unread, watch
from .report import Report
from .settings import Settings, parse, repo_names
from .wrapper import secret


def saved_config() -> dict[str, Any]:
    storage.restore()
    return host.config()


def _load_settings() -> Settings:
    settings = parse(saved_config())
    storage.copy_settings()  # Only valid ones: others would make the next install fail.
    return settings


def set_up(config: dict[str, Any], *, upgrade: bool = False) -> None:
    try:
        settings = parse(config)
        install.download(settings.gh_version, upgrade=upgrade)
        if (ROOT / ".toggle-0").exists():  # Switched off: saving its settings must not sign git in again.
            return
        if not install.link(settings.secret_key) and upgrade:
            host.warn(f"{install.LINK} is another gh or is read-only, so the skills' gh does not get your token.")
    except Problem as problem:
        host.warn(str(problem))  # The settings page says only "Save failed".
        raise


async def reconcile() -> None:
    """Follow the saved settings, and restore what a restart or a new container has lost."""
    try:
        settings = _load_settings()
        await host.schedule(settings.cron)
        if install.BINARY.exists():
            install.link(settings.secret_key)
        unread.show_again()
        await host.revive_task()
    except Problem as problem:
        host.warn(str(problem))


async def withdraw() -> None:
    with suppress(Problem, ValueError):  # Bad settings must not stop an uninstall.
        _load_settings()
    install.unlink()
    await host.schedule(None)


async def scheduled_check(agent: Any) -> str:
    """Never raises: the host would mark the task as failed and not run it again."""
    try:
        settings = _load_settings()
        async with watch.check(settings) as report:
            if report.news:
                await _deliver(agent, settings, report)
    except Exception as error:
        failure = f"The check failed, and the next one will make up for it. {error}"
        host.warn(failure)
        return failure
    if report.problems:
        host.warn("\n".join(report.problems))
    return report.text()


async def _deliver(agent: Any, settings: Settings, report: Report) -> None:
    if settings.telegram_chat:  # First, as it can fail, and the retry should not repeat the notification.
        token = secret(SECRETS, settings.telegram_secret_key)
        if not token:
            raise Problem(f"There is no secret named {settings.telegram_secret_key}.")
        await asyncio.to_thread(telegram.send, token, settings.telegram_chat, [report.headline(), *report.entries()])
    if settings.in_app:
        digest = ""
        if settings.digest_model:
            try:
                digest = await host.digest(agent, settings.digest_model, "\n\n".join(report.entries()))
            except Exception as error:  # Each provider has its own errors, and none may hold the report back.
                report.problems.append(f"No digest: {error!r}")
        unread.add(digest or report.headline(), report.entries())


def _edited_list(repos: list[str], action: str, repo: str) -> list[str]:
    """Return the watch list after `add` or `remove` of the repositories that the text `repo` names."""
    named = repo_names(repo)
    if not named:
        raise Problem(f"{action} needs repo, as owner/name.")
    others = [name for name in repos if name not in named]
    if action == "add":
        return others + named
    absent = [name for name in named if name not in repos]
    if absent:
        raise Problem(f"Not in watch_repos: {', '.join(absent)}. A subscription is ended on GitHub.")
    return others


async def tool(action: str, repo: str) -> str:
    """Run one action of the `github_watch` tool, and return its answer to the model."""
    config = saved_config()
    settings = parse(config)
    if action == "check":
        async with watch.check(settings) as report:
            report.unread = unread.count()
            return report.text()
    repos = settings.repos
    if action in ("add", "remove"):
        repos = _edited_list(repos, action, repo)
        await asyncio.to_thread(host.save_config, config | {"watch_repos": "\n".join(repos)})
    elif action != "list":
        raise Problem(f"Unknown action {action!r}. Use check, list, add or remove.")
    lines = [f"Configured: {', '.join(repos) or 'none'}"]
    if action == "list" and settings.subscriptions:
        try:
            lines.append(f"Subscriptions: {', '.join(await asyncio.to_thread(github.subscriptions)) or 'none'}")
        except Problem as problem:
            lines.append(f"Subscriptions could not be read: {problem}")
    return "\n".join(lines)
