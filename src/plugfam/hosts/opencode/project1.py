"""Drives one project folder in a running OpenCode 1, through its HTTP API."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plugfam.hosts.opencode.project import Decision, Json, PluginState, Project, SessionRules, ToolResult
from plugfam.hosts.opencode.server import Server
from plugfam.hosts.opencode.witness import Witness
from plugfam.live.errors import HostError
from plugfam.live.scripted_model import ScriptedModel


class Project1(Project):
    def __init__(self, server: Server, model: ScriptedModel, path: Path, spec: str | None, witness: Witness) -> None:
        super().__init__(server, model, path, spec)
        self._witness = witness

    def config(self, options: Mapping[str, Any] | None, other_config: Mapping[str, Any]) -> Json:
        plugins: list[object] = []
        if self.spec:  # the address of the plugin under test, if the project has one
            plugins.append(self.spec if options is None else [self.spec, options])
        plugins += other_config.get("plugin", [])
        return {**other_config, "plugin": plugins}

    def plugin_state(self) -> PluginState:
        return self._witness.plugin_state(self.path, self.spec or "", later_session=self.session())

    def session(self, agent: str = "build", permissions: SessionRules | None = None) -> str:
        rules = []
        for rule in permissions or ():
            # OpenCode 1 has other names for all three parts, and its `action` is OpenCode 2's `effect`.
            renamed = {"permission": rule["action"], "pattern": rule["resource"], "action": rule["effect"]}
            rules.append(renamed)
        created = self.post("/session", {"title": "plugfam", "agent": agent, "permission": rules})
        return str(created["id"])

    def command(self, name: str, text: str = "", session: str | None = None) -> str:
        session = session or self.session()
        earlier_count = len(self._messages(session))
        self.post(f"/session/{session}/command", {"command": name, "arguments": text})
        texts = []
        for message in self._messages(session)[earlier_count:]:
            if message["info"]["role"] == "user":  # A command's text enters the session as the user's message.
                texts += [part["text"] for part in message["parts"] if part["type"] == "text"]
        return "\n".join(texts)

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

    def _messages(self, session: str) -> list[Json]:
        """Returns the session's messages, oldest first."""
        return list(self.get(f"/session/{session}/message"))

    def _tool_call(self, session: str, call_id: str) -> Json | None:
        for message in self._messages(session):
            for part in message["parts"]:
                if part.get("callID") == call_id:
                    return dict(part)
        return None

    def _result(self, session: str, call_id: str) -> ToolResult | None:
        busy_sessions = self.get("/session/status")
        if session in busy_sessions:
            return None
        match self._tool_call(session, call_id):
            # A call to an unknown tool is recorded as a completed call of the tool `invalid`.
            case {"state": {"status": "error", "error": error}} | {"tool": "invalid", "state": {"output": error}}:
                return ToolResult("error", session, call_id, error=error)
            case {"state": {"status": "completed", "output": text, "metadata": metadata}}:
                return ToolResult("completed", session, call_id, text=text, metadata=metadata)
        return None
