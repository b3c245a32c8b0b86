from typing import Any

from helpers.extension import Extension
from usr.plugins.a0_github.core import actions


class Reconcile(Extension):
    async def execute(self, **kwargs: Any) -> None:
        await actions.reconcile()
