"""A project is one folder in a running OpenCode. OpenCode 1 and 2 have different HTTP APIs, so each has a subclass."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from plugfam.hosts.opencode.server import Server
from plugfam.live.errors import HostError
from plugfam.live.scripted_model import ScriptedModel
from plugfam.readers.regex import Regex

Json = dict[str, Any]
SessionRules = Sequence[Mapping[str, str]]
Decision = Literal["once", "always", "reject"]

# How the prompt lists a tool that only code can call: "- tools.acme.save(input)".
_CODE_MODE_TOOL = Regex(r"- (?P<name>tools\.[\w.]+)\(")


class ApiError(HostError):
    """The host answered with an HTTP error."""

    def __init__(self, request: str, status: int, body: Any) -> None:
        super().__init__(f"{request}: HTTP {status}: {body}")
        self.status = status
        self.body = body


class RpcError(Exception):
    """An RPC failed. `type` is the plugin's own, or the host's, such as `rpc.invalid_input`."""

    def __init__(self, body: Json) -> None:
        self.type: str = body["type"]
        self.message: str = body["message"]
        self.data: Any = body.get("data")
        super().__init__(f"{self.type}: {self.message}")


@dataclass(frozen=True)
class PluginState:
    """`failed` comes with its cause in `error`. `missing` means that the host found nothing to load."""

    status: Literal["active", "failed", "missing"]
    id: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class ToolResult:
    """`text` when completed, `error` when failed or refused, `ask` (the host's request) while pending."""

    status: Literal["completed", "error", "pending"]
    session: str
    call_id: str
    text: str | None = None
    error: str | None = None
    ask: Json | None = None
    metadata: Json = field(default_factory=dict)


class Project(ABC):
    """What both generations offer. Get one from `RunningOpenCode.project`."""

    def __init__(self, server: Server, model: ScriptedModel, path: Path, spec: str | None) -> None:
        self.path = path
        self.spec = spec
        self._server = server
        self._model = model
        self._headers = {"x-opencode-directory": quote(str(path))}

    def get(self, path: str) -> Any:
        """The JSON body of the answer, as the host gives it. An HTTP error raises `ApiError`."""
        return self._request("GET", path)

    def post(self, path: str, body: object = None) -> Any:
        """Like `get`, with `body` sent as JSON."""
        return self._request("POST", path, body)

    def post_and_leave(self, path: str, body: object = None) -> AbstractContextManager[None]:
        """For `with`: a caller that reads no answer, and hangs up when the block ends."""
        return self._server.post_and_leave(path, body, self._headers)

    def call_tool(self, name: str, args: Mapping[str, Any], session: str | None = None) -> ToolResult:
        """Have the model call a tool, in a new session by default, and wait until the turn ends or prompts."""
        session = session or self.session()
        call_id = self._model.script(name, args)
        self._prompt(session, call_id)
        result = self._wait_for_result(session, call_id)
        if result.error and result.error.startswith("No tool named"):
            return replace(result, error=result.error + self._code_mode_hint(name))
        return result

    def reply(self, pending: ToolResult, decision: Decision) -> ToolResult:
        """Answer a pending permission prompt as the user would, and wait as `call_tool` does."""
        if pending.ask is None:
            raise ValueError(f"no ask is pending: {pending}")
        self.answer(pending.session, pending.ask["id"], decision)
        return self._wait_for_result(pending.session, pending.call_id)

    def _code_mode_hint(self, tool: str) -> str:
        """Returns a hint for a "No tool named" error, or "" if the tool really does not exist.

        In "code mode", OpenCode does not offer a tool directly. Its prompt lists the tool as `tools.acme.save(...)`,
        for code that the model passes to the `execute` tool.
        """
        last_request = json.dumps(self._model.requests[-1:])
        wanted = f"tools_{tool}".replace(".", "_")  # The tool `acme_save` may be listed as `tools.acme.save`.
        for name in _CODE_MODE_TOOL.findall(last_request):
            if name.replace(".", "_") == wanted:
                why = "It was added without `options: { codemode: false }`"
                call = f'call_tool("execute", {{"code": "return await {name}({{...}})"}})'
                return f" {why}, so a model reaches it only through `execute`: {call}"
        return ""

    def _wait_for_result(self, session: str, call_id: str) -> ToolResult:
        """Wait until the turn is over, or until it asks the user."""

        def outcome() -> ToolResult | None:
            asks = self.asks(session)
            if asks:
                return ToolResult("pending", session, call_id, ask=asks[0])
            return self._result(session, call_id)

        return self._server.wait("finish the tool call", outcome)

    def _request(self, method: str, path: str, body: object = None) -> Any:
        response = self._server.send(method, path, body, self._headers)
        answer: Any = response.text or None
        if "json" in response.headers.get("content-type", ""):
            answer = response.json()
        if response.is_error:
            raise ApiError(f"{method} {path}", response.status_code, answer)
        return answer

    @abstractmethod
    def config(self, options: Mapping[str, Any] | None, other_config: Mapping[str, Any]) -> Json:
        """Returns an opencode.json: `other_config`, with our plugin before any that it lists."""

    @abstractmethod
    def plugin_state(self) -> PluginState:
        """What became of the project's plugin, once loading has ended."""

    @abstractmethod
    def session(self, agent: str = "build", permissions: SessionRules | None = None) -> str:
        """A new session's id. A rule is `{"action": ..., "resource": ..., "effect": ...}` in both generations."""

    @abstractmethod
    def command(self, name: str, text: str = "", session: str | None = None) -> str:
        """Run a slash command, in a new session by default, and return the text that it put into the session."""

    @abstractmethod
    def rpc(self, rpc_id: str, method: str, input: object = None) -> Any:
        """Call a plugin's RPC method and return its output, or raise `RpcError`. The default input is `{}`."""

    @abstractmethod
    def _prompt(self, session: str, text: str) -> None:
        """Send the user's message, without waiting for the turn."""

    @abstractmethod
    def asks(self, session: str) -> list[Json]:
        """The session's permission requests that wait for the user."""

    @abstractmethod
    def answer(self, session: str, ask_id: str, decision: Decision) -> None:
        """Answer one of `asks`, without waiting for what follows."""

    @abstractmethod
    def close(self) -> None:
        """Unload the project, so that its plugin cleans up and stops."""

    @abstractmethod
    def _result(self, session: str, call_id: str) -> ToolResult | None:
        """The call's result, once the whole turn is over."""
