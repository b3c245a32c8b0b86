from typing import Any

from usr.plugins.a0_github.core import actions, host


def install() -> None:
    actions.set_up(host.config(), upgrade=True)


def save_plugin_config(settings: dict[str, Any]) -> dict[str, Any]:
    actions.set_up(settings)
    return settings


async def uninstall() -> None:
    await actions.withdraw()
