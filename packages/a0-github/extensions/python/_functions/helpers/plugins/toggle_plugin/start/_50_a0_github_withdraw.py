from typing import Any

from helpers import plugins
from helpers.extension import Extension
from usr.plugins.a0_github.core import NAME


class Withdraw(Extension):
    """A plugin that is switched off runs no code, so it has to clean up first."""

    def execute(self, data: dict[str, Any], **kwargs: Any) -> None:
        if _switches_us_off(*data["args"], **data["kwargs"]):
            plugins.call_plugin_hook(NAME, "uninstall")


def _switches_us_off(
    plugin_name: str, enabled: bool, project_name: str = "", agent_profile: str = "", *_: Any, **__: Any
) -> bool:
    return plugin_name == NAME and not (enabled or project_name or agent_profile)
