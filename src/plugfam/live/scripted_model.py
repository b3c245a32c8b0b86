"""A fake language model on 127.0.0.1, which answers a host with the tool calls that it was told to make."""

import json
import secrets
import threading
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from plugfam.live import model_apis
from plugfam.live.model_apis import ModelApi, ToolCall

_SHUTDOWN_POLL_SECONDS = 0.02


class ScriptedModel(ThreadingTCPServer):
    """Serves inside a `with` block. It is also the host's proxy, and as such refuses everything."""

    daemon_threads = True
    request_queue_size = 128  # The hooks and servers of many plugins may ask at once.

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        port = self.socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.requests: list[dict[str, Any]] = []  # Each chat request's body: the tools offered and the messages seen.
        self.refused: list[str] = []  # Each other request, such as "CONNECT example.com:443".
        self.tool_results: list[str] = []  # What each call of the newest conversation gave the model.
        self._scripted: dict[str, ToolCall] = {}

    def __enter__(self) -> "ScriptedModel":
        thread = threading.Thread(target=self.serve_forever, args=[_SHUTDOWN_POLL_SECONDS], daemon=True)
        thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def script(self, tool: str, arguments: Mapping[str, Any]) -> str:
        """Returns the prompt to which the model answers, once, with this call. It is the call's id too."""
        call_id = f"call_{secrets.token_hex(8)}"
        self._scripted[call_id] = ToolCall(call_id, tool, dict(arguments))
        return call_id

    def answer(self, api: ModelApi, request: dict[str, Any]) -> str:
        """Returns the reply to a request: the next scripted tool call whose id is in the prompt, else plain text."""
        self.requests.append(request)
        if not request.get("tools"):  # The host is asking for something of its own, such as a title for the session.
            return api.reply(None)
        self.tool_results = api.tool_results(request)
        conversation = json.dumps(request)
        for call_id in list(self._scripted):
            if call_id in conversation:
                return api.reply(self._scripted.pop(call_id))
        return api.reply(None)


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def handle(self) -> None:
        with suppress(ConnectionError):  # A host may hang up at any time, which deserves no traceback.
            super().handle()

    def do_POST(self) -> None:
        api = model_apis.by_path(self.path)
        if api is None:  # Not a request for the model, so the host is using us as its proxy.
            self._refuse()
            return
        body = self.rfile.read(int(self.headers["Content-Length"]))
        stream = self.server.answer(api, json.loads(body))
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(stream.encode())

    def _refuse(self) -> None:
        self.server.refused.append(f"{self.command} {self.path}")
        self.send_error(HTTPStatus.FORBIDDEN, "plugfam keeps the host off the network")

    do_CONNECT = do_DELETE = do_GET = do_HEAD = do_PATCH = do_PUT = _refuse  # noqa: N815

    def log_message(self, *_: object) -> None:
        """Keep the terminal quiet."""
