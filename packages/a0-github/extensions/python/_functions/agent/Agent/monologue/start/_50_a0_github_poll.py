from typing import Any

from helpers.extension import Extension
from usr.plugins.a0_github.core import actions, host


class Poll(Extension):
    """Answer the scheduled task in the model's place: no tokens are spent, and no unattended agent reads strangers."""

    async def execute(self, data: dict[str, Any], **kwargs: Any) -> None:
        if host.is_scheduled_run(self.agent):
            data["result"] = await actions.scheduled_check(self.agent)
            self.agent.context.reset()  # Each run adds its prompt to the task's chat.
