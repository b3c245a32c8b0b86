"""Drives one folder of a running host over its HTTP API, which differs between the two generations."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from plugfam.live.binaries import HostError
from plugfam.live.scripted_model import ScriptedModel
from plugfam.live.server import Server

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
    """`missing`: the host found nothing to load. `discovered`: OpenCode 1 logged no failure, and tells no more."""

    status: Literal["active", "failed", "missing", "discovered"]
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

    def get(self, path: str) -> Any:
        """The JSON body of the answer, as the host gives it. An HTTP error raises `ApiError`."""
        return self._request("GET", path, None)

    def post(self, path: str, body: object = None) -> Any:
        return self._request("POST", path, body)

    def call_tool(self, name: str, args: Mapping[str, Any], session: str | None = None) -> ToolResult:
        """Have the model call a tool, in a new session by default, and wait for the turn's end or for an ask."""
        session, call_id = session or self.session(), self._model.script(name, args)
        self._prompt(session, call_id)
        return self._finish(session, call_id)

    def reply(self, pending: ToolResult, decision: Decision) -> ToolResult:
        """Answer a pending ask as the user would, and wait as `call_tool` does."""
        if pending.ask is None:
            raise ValueError(f"no ask is pending: {pending}")
        self._reply(pending.session, pending.ask["id"], decision)
        return self._finish(pending.session, pending.call_id)

    def _finish(self, session: str, call_id: str) -> ToolResult:
        def outcome() -> ToolResult | None:
            if asks := self._asks(session):
                return ToolResult("pending", session, call_id, ask=asks[0])
            return self._result(session, call_id)

        return self._server.wait("finish the tool call", outcome)

    def _request(self, method: str, path: str, body: object) -> Any:
        response = self._server.send(method, path, body, {"x-opencode-directory": quote(str(self.path))})
        answer = response.json() if "json" in response.headers.get("content-type", "") else response.text or None
        if response.is_error:
            raise ApiError(f"{method} {path}", response.status_code, answer)
        return answer

    @staticmethod
    @abstractmethod
    def config(spec: str | None, options: Mapping[str, Any] | None, rest: Mapping[str, Any]) -> Json:
        """An opencode.json that loads `spec`, before any plugins in `rest`."""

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
    def rpc(self, rpc_id: str, method: str, input: object = None) -> Any:  # noqa: A002
        """Call a plugin's RPC method and return its output, or raise `RpcError`. The default input is `{}`."""

    @abstractmethod
    def _prompt(self, session: str, text: str) -> None: ...

    @abstractmethod
    def _asks(self, session: str) -> list[Json]: ...

    @abstractmethod
    def _reply(self, session: str, ask_id: str, decision: Decision) -> None: ...

    @abstractmethod
    def _result(self, session: str, call_id: str) -> ToolResult | None:
        """The call's result, once the whole turn is over."""


class Project2(Project):
    @staticmethod
    def config(spec: str | None, options: Mapping[str, Any] | None, rest: Mapping[str, Any]) -> Json:
        entry = {"package": spec} if options is None else {"package": spec, "options": options}
        return {**rest, "plugins": [*([entry] if spec else []), *rest.get("plugins", [])]}

    def plugin_state(self) -> PluginState:
        with suppress(RpcError):  # The list fills in stages, but any RPC call waits until all plugins are loaded.
            self.rpc("plugfam.none", "none")
        listed = self.get("/api/plugin")["data"]
        plugin = next((plugin for plugin in listed if plugin["source"].get("target", "") == self.spec), None)
        if plugin is None:
            return PluginState("missing")
        state = plugin["state"]
        if state["status"] == "active":
            return PluginState("active", plugin["id"])
        logged = self._server.logged("cause", ref=state["ref"]) if "ref" in state else None
        cause = re.sub(r"^Cause\(\[\w+\((.*)\)\]\)$", r"\1", logged or state["error"], flags=re.DOTALL)
        return PluginState(
            "failed", plugin.get("id"), re.sub(r"\n +at .*\$bunfs.*", "", cause)
        )  # Less the host's frames.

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

    def rpc(self, rpc_id: str, method: str, input: object = None) -> Any:  # noqa: A002
        try:
            return self.post(f"/api/rpc/{rpc_id}/{method}", {"input": {} if input is None else input}).get("output")
        except ApiError as error:
            if isinstance(error.body, dict) and error.body.get("_tag") in ("RpcError", "RpcInternalError"):
                raise RpcError(error.body) from None
            raise

    def _texts(self, session: str) -> dict[str, str]:
        """By id. Input waits in the inbox and keeps its id when it becomes a message, so the inbox is read first."""
        waiting = [{**item["payload"], "id": item["id"]} for item in self.get(f"/api/session/{session}/inbox")["data"]]
        return {item["id"]: item["text"] for item in (*waiting, *self._messages(session)) if "text" in item}

    def _messages(self, session: str) -> list[Json]:
        """Newest first."""
        return list(self.get(f"/api/session/{session}/message")["data"])

    def _prompt(self, session: str, text: str) -> None:
        self.post(f"/api/session/{session}/prompt", {"text": text})

    def _asks(self, session: str) -> list[Json]:
        return list(self.get(f"/api/session/{session}/permission")["data"])

    def _reply(self, session: str, ask_id: str, decision: Decision) -> None:
        self.post(f"/api/session/{session}/permission/{ask_id}/reply", {"decision": decision})

    def _result(self, session: str, call_id: str) -> ToolResult | None:
        if session in self.get("/api/session/active")["data"]:
            return None
        messages = self._messages(session)
        for part in (part for message in messages for part in message.get("content", ())):
            if part.get("id") == call_id:
                state = part["state"]
                if state["status"] == "error":
                    return ToolResult("error", session, call_id, error=state["error"]["message"])
                text = "\n".join(item["text"] for item in state["content"] if item["type"] == "text")
                return ToolResult("completed", session, call_id, text=text, metadata=state.get("metadata", {}))
        if any(call_id in message.get("text", "") for message in messages):
            raise HostError(f"the turn ended before the tool call: {messages[:2]}")
        return None


class Project1(Project):
    @staticmethod
    def config(spec: str | None, options: Mapping[str, Any] | None, rest: Mapping[str, Any]) -> Json:
        entry = spec if options is None else [spec, options]
        return {**rest, "plugin": [*([entry] if spec else []), *rest.get("plugin", [])]}

    def plugin_state(self) -> PluginState:
        self.get("/experimental/tool/ids")
        if cause := self._server.logged("error", path=self.spec or ""):
            return PluginState("failed", error=cause)
        return PluginState("discovered")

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

    def rpc(self, rpc_id: str, method: str, input: object = None) -> Any:  # noqa: A002
        raise HostError(f"OpenCode {self._server.version} has no plugin RPC, so {rpc_id} cannot be called")

    def _prompt(self, session: str, text: str) -> None:
        agent = self.get(f"/session/{session}")["agent"]
        self.post(f"/session/{session}/prompt_async", {"agent": agent, "parts": [{"type": "text", "text": text}]})

    def _asks(self, session: str) -> list[Json]:
        return [ask for ask in self.get("/permission") if ask["sessionID"] == session]

    def _reply(self, session: str, ask_id: str, decision: Decision) -> None:
        self.post(f"/permission/{ask_id}/reply", {"reply": decision})

    def _result(self, session: str, call_id: str) -> ToolResult | None:
        if session in self.get("/session/status"):
            return None
        for part in (part for message in self.get(f"/session/{session}/message") for part in message["parts"]):
            if part.get("callID") == call_id:
                state = part["state"]
                if state["status"] == "error":
                    return ToolResult("error", session, call_id, error=state["error"])
                if state["status"] == "completed" and part["tool"] == "invalid":  # Stands in for a tool not on offer.
                    return ToolResult("error", session, call_id, error=state["output"])
                if state["status"] == "completed":
                    return ToolResult("completed", session, call_id, text=state["output"], metadata=state["metadata"])
        return None
