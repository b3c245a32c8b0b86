"""Drives one folder of a running host over its HTTP API, which differs between the two generations."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from plugfam.live.binaries import HostError
from plugfam.live.scripted_model import ScriptedModel
from plugfam.live.server import Server, logged
from plugfam.live.witness import Witness

Json = dict[str, Any]
Rules = Sequence[Mapping[str, str]]
Decision = Literal["once", "always", "reject"]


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
    """What both generations offer. Get one from `Host.project`."""

    def __init__(self, server: Server, model: ScriptedModel, path: Path, spec: str | None) -> None:
        self.path = path
        self.spec = spec
        self._server = server
        self._model = model
        self._headers = {"x-opencode-directory": quote(str(path))}

    def get(self, path: str) -> Any:
        """The JSON body of the answer, as the host gives it. An HTTP error raises `ApiError`."""
        return self._request("GET", path, None)

    def post(self, path: str, body: object = None) -> Any:
        return self._request("POST", path, body)

    def post_and_leave(self, path: str, body: object = None) -> AbstractContextManager[None]:
        """For `with`: a caller that reads no answer, and hangs up when the block ends."""
        return self._server.unanswered(path, body, self._headers)

    def call_tool(self, name: str, args: Mapping[str, Any], session: str | None = None) -> ToolResult:
        """Have the model call a tool, in a new session by default, and wait for the turn's end or for an ask."""
        session, call_id = session or self.session(), self._model.script(name, args)
        self._prompt(session, call_id)
        result = self._finish(session, call_id)
        if (result.error or "").startswith("No tool named") and (called := self._model.in_code_mode(name)):
            why = "It was added without `options: { codemode: false }`, so a model reaches it only through `execute`"
            call = f'call_tool("execute", {{"code": "return await {called}({{...}})"}})'
            return replace(result, error=f"{result.error} {why}: {call}")
        return result

    def reply(self, pending: ToolResult, decision: Decision) -> ToolResult:
        """Answer a pending ask as the user would, and wait as `call_tool` does."""
        if pending.ask is None:
            raise ValueError(f"no ask is pending: {pending}")
        self.answer(pending.session, pending.ask["id"], decision)
        return self._finish(pending.session, pending.call_id)

    def _finish(self, session: str, call_id: str) -> ToolResult:
        def outcome() -> ToolResult | None:
            if asks := self.asks(session):
                return ToolResult("pending", session, call_id, ask=asks[0])
            return self._result(session, call_id)

        return self._server.wait("finish the tool call", outcome)

    def _request(self, method: str, path: str, body: object) -> Any:
        response = self._server.send(method, path, body, self._headers)
        answer = response.json() if "json" in response.headers.get("content-type", "") else response.text or None
        if response.is_error:
            raise ApiError(f"{method} {path}", response.status_code, answer)
        return answer

    @abstractmethod
    def config(self, options: Mapping[str, Any] | None, rest: Mapping[str, Any]) -> Json:
        """An opencode.json that loads the plugin, before any plugins in `rest`."""

    @abstractmethod
    def plugin_state(self) -> PluginState:
        """What became of the project's plugin, once loading has ended."""

    @abstractmethod
    def session(self, agent: str = "build", permissions: Rules | None = None) -> str:
        """A new session's id. A rule is `{"action": ..., "resource": ..., "effect": ...}` in both generations."""

    @abstractmethod
    def command(self, name: str, text: str = "", session: str | None = None) -> str:
        """Run a slash command, in a new session by default, and return the text that it put into the session."""

    @abstractmethod
    def rpc(self, rpc_id: str, method: str, input: object = None) -> Any:
        """Call a plugin's RPC method and return its output, or raise `RpcError`. The default input is `{}`."""

    @abstractmethod
    def _prompt(self, session: str, text: str) -> None: ...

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


class Project2(Project):
    """OpenCode 2."""

    def config(self, options: Mapping[str, Any] | None, rest: Mapping[str, Any]) -> Json:
        entry = {"package": self.spec} if options is None else {"package": self.spec, "options": options}
        return {**rest, "plugins": [*([entry] if self.spec else []), *rest.get("plugins", [])]}

    def plugin_state(self) -> PluginState:
        with suppress(RpcError):  # The list fills in stages, but any RPC call waits until all plugins are loaded.
            self.rpc("plugfam.wait", "until-loaded")
        listed = self.get("/api/plugin")["data"]
        plugin = next((plugin for plugin in listed if plugin["source"].get("target", "") == self.spec), None)
        if plugin is None:
            return PluginState("missing")
        state = plugin["state"]
        if state["status"] == "active":
            return PluginState("active", plugin["id"])
        cause = (logged(self._server.log(), "cause", ref=state["ref"]) if "ref" in state else None) or state["error"]
        return PluginState("failed", plugin.get("id"), _without_host_noise(cause))

    def session(self, agent: str = "build", permissions: Rules | None = None) -> str:
        model, location = {"providerID": "scripted", "id": "model"}, {"directory": str(self.path)}
        body = {
            "title": "plugfam",
            "agent": agent,
            "model": model,
            "location": location,
            "permissions": permissions or [],
        }
        return str(self.post("/api/session", body)["data"]["id"])

    def command(self, name: str, text: str = "", session: str | None = None) -> str:
        session = session or self.session()
        earlier = self._texts(session)
        self.post(f"/api/session/{session}/command", {"name": name, "text": text})
        return "\n".join(text for key, text in sorted(self._texts(session).items()) if key not in earlier)

    def rpc(self, rpc_id: str, method: str, input: object = None) -> Any:
        try:
            return self.post(f"/api/rpc/{rpc_id}/{method}", {"input": {} if input is None else input}).get("output")
        except ApiError as error:
            if isinstance(error.body, dict) and error.body.get("_tag") in ("RpcError", "RpcInternalError"):
                raise RpcError(error.body) from None
            raise

    def close(self) -> None:
        self._request("DELETE", f"/api/debug/location?location[directory]={quote(str(self.path))}", None)

    def _texts(self, session: str) -> dict[str, str]:
        """By id. Input waits in the inbox and keeps its id when it becomes a message, so the inbox is read first."""
        waiting = [{**item["payload"], "id": item["id"]} for item in self.get(f"/api/session/{session}/inbox")["data"]]
        return {item["id"]: item["text"] for item in (*waiting, *self._messages(session)) if "text" in item}

    def _messages(self, session: str) -> list[Json]:
        """Newest first."""
        return list(self.get(f"/api/session/{session}/message")["data"])

    def _prompt(self, session: str, text: str) -> None:
        self.post(f"/api/session/{session}/prompt", {"text": text})

    def asks(self, session: str) -> list[Json]:
        return list(self.get(f"/api/session/{session}/permission")["data"])

    def answer(self, session: str, ask_id: str, decision: Decision) -> None:
        self.post(f"/api/session/{session}/permission/{ask_id}/reply", {"decision": decision})

    def _result(self, session: str, call_id: str) -> ToolResult | None:
        if session in self.get("/api/session/active")["data"]:
            return None
        messages = self._messages(session)
        parts = (part for message in messages for part in message.get("content", ()))
        state: Json = next((part["state"] for part in parts if part.get("id") == call_id), {})
        match state:
            case {"status": "error", "error": error}:
                return ToolResult("error", session, call_id, error=error["message"])
            case {"status": "completed", "content": content}:
                text = "\n".join(item["text"] for item in content if item["type"] == "text")
                return ToolResult("completed", session, call_id, text=text, metadata=state.get("metadata", {}))
        if any(call_id in message.get("text", "") for message in messages) and messages[0]["type"] == "idle":
            raise HostError(f"the turn ended without the tool call: {messages[:2]}")
        return None


class Project1(Project):
    """OpenCode 1."""

    def __init__(self, server: Server, model: ScriptedModel, path: Path, spec: str | None, witness: Witness) -> None:
        super().__init__(server, model, path, spec)
        self._witness = witness

    def config(self, options: Mapping[str, Any] | None, rest: Mapping[str, Any]) -> Json:
        entry = self.spec if options is None else [self.spec, options]
        return {**rest, "plugin": [*([entry] if self.spec else []), *rest.get("plugin", [])]}

    def plugin_state(self) -> PluginState:
        imported, cause = self._witness.testify(self.path, self.spec or "", later_session=self.session())
        return PluginState("failed", error=cause) if cause else PluginState("active" if imported else "missing")

    def session(self, agent: str = "build", permissions: Rules | None = None) -> str:
        rules = [
            {"permission": r["action"], "pattern": r["resource"], "action": r["effect"]} for r in permissions or ()
        ]
        return str(self.post("/session", {"title": "plugfam", "agent": agent, "permission": rules})["id"])

    def command(self, name: str, text: str = "", session: str | None = None) -> str:
        session = session or self.session()
        earlier = len(self.get(f"/session/{session}/message"))
        self.post(f"/session/{session}/command", {"command": name, "arguments": text})
        added = [m for m in self.get(f"/session/{session}/message")[earlier:] if m["info"]["role"] == "user"]
        return "\n".join(part["text"] for message in added for part in message["parts"] if part["type"] == "text")

    def rpc(self, rpc_id: str, method: str, input: object = None) -> Any:
        raise HostError(f"OpenCode {self._server.version} has no plugin RPC, so {rpc_id} cannot be called")

    def close(self) -> None:
        self.post("/instance/dispose")

    def _prompt(self, session: str, text: str) -> None:
        agent = self.get(f"/session/{session}")["agent"]
        self.post(f"/session/{session}/prompt_async", {"agent": agent, "parts": [{"type": "text", "text": text}]})

    def asks(self, session: str) -> list[Json]:
        return [ask for ask in self.get("/permission") if ask["sessionID"] == session]

    def answer(self, session: str, ask_id: str, decision: Decision) -> None:
        self.post(f"/permission/{ask_id}/reply", {"reply": decision})

    def _result(self, session: str, call_id: str) -> ToolResult | None:
        if session in self.get("/session/status"):
            return None
        parts = (part for message in self.get(f"/session/{session}/message") for part in message["parts"])
        match next((part for part in parts if part.get("callID") == call_id), None):
            # The tool `invalid` stands in for one that is not on offer, and completes.
            case {"state": {"status": "error", "error": error}} | {"tool": "invalid", "state": {"output": error}}:
                return ToolResult("error", session, call_id, error=error)
            case {"state": {"status": "completed", "output": text, "metadata": metadata}}:
                return ToolResult("completed", session, call_id, text=text, metadata=metadata)
        return None


def _without_host_noise(cause: str) -> str:
    """Drop the `Cause([Die(...)])` around an error, and the stack frames that are the host's own."""
    unwrapped = re.sub(r"^Cause\(\[\w+\((.*)\)\]\)$", r"\1", cause, flags=re.DOTALL)
    return re.sub(r"\n +at .*\$bunfs.*", "", unwrapped)
