"""Drives one project folder in a running OpenCode 2, through its HTTP API."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from plugfam.hosts.opencode.log import logged_field
from plugfam.hosts.opencode.project import (
    ApiError,
    Decision,
    Json,
    PluginState,
    Project,
    RpcError,
    SessionRules,
    ToolResult,
)
from plugfam.live.errors import HostError
from plugfam.readers.regex import Regex

# The host's wrapping of an error: "Cause([Die(Error: bad options)])".
_WRAPPED_ERROR = Regex(r"^Cause\(\[\w+\((?P<error>.*)\)\]\)$", re.DOTALL)
# A stack frame inside the host's binary: "    at run (/$bunfs/root/chunk.js:1:2)".
_HOST_FRAME = Regex(r"\n +at .*\$bunfs.*")


class Project2(Project):
    def config(self, options: Mapping[str, Any] | None, other_config: Mapping[str, Any]) -> Json:
        plugins: list[object] = []
        if self.spec:  # the address of the plugin under test, if the project has one
            entry: Json = {"package": self.spec}
            if options is not None:
                entry["options"] = options
            plugins.append(entry)
        plugins += other_config.get("plugins", [])
        return {**other_config, "plugins": plugins}

    def plugin_state(self) -> PluginState:
        with suppress(RpcError):  # No such RPC exists, but any RPC call waits until all plugins have loaded.
            self.rpc("plugfam.wait", "until-loaded")
        for plugin in self.get("/api/plugin")["data"]:
            if plugin["source"].get("target", "") != self.spec:  # not the plugin under test
                continue
            if plugin["state"]["status"] == "active":
                return PluginState("active", plugin["id"])
            return PluginState("failed", plugin.get("id"), self._cause_of_failure(plugin["state"]))
        return PluginState("missing")

    def _cause_of_failure(self, state: Json) -> str:
        """Returns why the plugin failed. The log comes first, as the state often says only "Plugin failed to load"."""
        logged_cause = None
        if "ref" in state:  # the id of the log line that has the details
            logged_cause = logged_field(self._server.log(), "cause", where={"ref": state["ref"]})
        # Drop what is of no use to the plugin's author: the host's `Cause([Die(…)])` and its own stack frames.
        cause = _WRAPPED_ERROR.sub(r"\g<error>", logged_cause or state["error"])
        return _HOST_FRAME.sub("", cause)

    def session(self, agent: str = "build", permissions: SessionRules | None = None) -> str:
        body = {
            "title": "plugfam",
            "agent": agent,
            "model": {"providerID": "scripted", "id": "model"},
            "location": {"directory": str(self.path)},
            "permissions": permissions or [],
        }
        return str(self.post("/api/session", body)["data"]["id"])

    def command(self, name: str, text: str = "", session: str | None = None) -> str:
        session = session or self.session()
        before = self._texts_by_id(session)
        self.post(f"/api/session/{session}/command", {"name": name, "text": text})
        after = self._texts_by_id(session)
        new_ids = sorted(after.keys() - before.keys())  # Ids sort by age.
        return "\n".join(after[message_id] for message_id in new_ids)

    def rpc(self, rpc_id: str, method: str, input: object = None) -> Any:
        if input is None:
            input = {}
        try:
            answer = self.post(f"/api/rpc/{rpc_id}/{method}", {"input": input})
        except ApiError as error:
            if isinstance(error.body, dict) and error.body.get("_tag") in ("RpcError", "RpcInternalError"):
                raise RpcError(error.body) from None
            raise
        return answer.get("output")

    def close(self) -> None:
        self._request("DELETE", f"/api/debug/location?location[directory]={quote(str(self.path))}")

    def _texts_by_id(self, session: str) -> dict[str, str]:
        """Returns the text of each message of the session, and of each input that waits in its inbox, by id."""
        texts = {}
        # An input keeps its id when it becomes a message. With the inbox read first, none is missed as it moves.
        for waiting in self.get(f"/api/session/{session}/inbox")["data"]:
            if "text" in waiting["payload"]:
                texts[waiting["id"]] = waiting["payload"]["text"]
        for message in self._messages(session):
            if "text" in message:
                texts[message["id"]] = message["text"]
        return texts

    def _messages(self, session: str) -> list[Json]:
        """Returns the session's messages, newest first."""
        return list(self.get(f"/api/session/{session}/message")["data"])

    def _prompt(self, session: str, text: str) -> None:
        self.post(f"/api/session/{session}/prompt", {"text": text})

    def asks(self, session: str) -> list[Json]:
        return list(self.get(f"/api/session/{session}/permission")["data"])

    def answer(self, session: str, ask_id: str, decision: Decision) -> None:
        self.post(f"/api/session/{session}/permission/{ask_id}/reply", {"decision": decision})

    def _result(self, session: str, call_id: str) -> ToolResult | None:
        """Returns the result of the tool call, or None if the caller should wait and ask again."""
        busy_sessions = self.get("/api/session/active")["data"]
        if session in busy_sessions:
            return None
        messages = self._messages(session)
        state = _state_of_call(messages, call_id)
        match state:
            case {"status": "error", "error": error}:
                return ToolResult("error", session, call_id, error=error["message"])
            case {"status": "completed", "content": content}:
                text = "\n".join(item["text"] for item in content if item["type"] == "text")
                return ToolResult("completed", session, call_id, text=text, metadata=state.get("metadata", {}))
        # A session is also not busy just before its turn starts. The turn is over only if our prompt, which holds the
        # call's id, has become a message, and the newest message says "idle".
        has_prompt = any(call_id in message.get("text", "") for message in messages)
        if has_prompt:
            newest, *older = messages
            if newest["type"] == "idle":
                raise HostError(f"the turn ended without the tool call: {[newest, *older[:1]]}")
        return None


def _state_of_call(messages: list[Json], call_id: str) -> Json:
    """Returns the state of the tool call, or an empty one if the model has not made the call yet."""
    for message in messages:
        for part in message.get("content", ()):
            if part.get("id") == call_id:
                return dict(part["state"])
    return {}
