from typing import Any

from helpers.tool import Response, Tool
from usr.plugins.a0_github.core import Problem, actions


class GithubWatch(Tool):
    async def execute(self, action: str = "check", repo: str = "", **kwargs: Any) -> Response:
        try:
            message = await actions.tool(action, repo)
        except Problem as problem:
            message = f"Problem: {problem}"
        return Response(message=message, break_loop=False)
