"""A loopback GitHub, with its hosted MCP server at /mcp/, and the real OpenCode pointed at it."""

import json
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from plugfam.testing import RpcError

TOKEN = "a-token-for-the-loopback-github"
HOSTED_TOOLS = ["get_me", "issue_read", "issue_write", "github_support_docs_search", "added_later"]


@dataclass
class Request:
    line: str
    headers: Message
    body: bytes


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(f"{self.command} {self.path}", self.headers, body)
        status, headers, content = self.server.hosted(request) if self.path == "/mcp/" else self.server.rest(request)
        if not isinstance(content, bytes):
            headers, content = {"content-type": "application/json", **headers}, json.dumps(content).encode()
        self.send_response(status)
        for name, value in {**headers, "content-length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PATCH = do_DELETE = answer  # noqa: N815

    def log_message(self, *_):
        pass


class GitHub(ThreadingHTTPServer):
    token = TOKEN

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def reset(self):
        self.routes, self.requests, self.hosted_requests, self.hosted_calls = {}, [], [], []

    def on(self, line, content, status=200, headers=None):
        self.routes[line] = (status, headers or {}, content)

    @property
    def lines(self):
        return [request.line for request in self.requests]

    def rest(self, request):
        self.requests.append(request)
        return self.routes.get(request.line, (404, {}, {"message": "Not Found"}))

    def hosted(self, request):
        """Lists its writes whatever X-MCP-Readonly says, so that only the plugin can keep them away."""
        self.hosted_requests.append(request)
        if request.headers["authorization"] != f"Bearer {TOKEN}":
            return 401, {}, b""
        if not request.line.startswith("POST"):
            return 405, {}, b""
        message = json.loads(request.body)
        if "id" not in message:
            return 202, {}, b""
        params = message.get("params", {})
        match message["method"]:
            case "initialize":
                server = {"name": "github", "version": "1"}
                result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server}
            case "tools/list":
                schema = {"type": "object", "properties": {"title": {"type": "string"}}}
                result = {
                    "tools": [{"name": n, "description": f"Does {n}", "inputSchema": schema} for n in HOSTED_TOOLS]
                }
            case "tools/call":
                self.hosted_calls.append((params["name"], params["arguments"]))
                fails = params["arguments"].get("title") == "fail"
                text = f"no such issue for {TOKEN}" if fails else f"ran {params['name']}"
                result = {"content": [{"type": "text", "text": text}], "isError": fails}
            case _:
                return 200, {}, {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "No"}}
        return 200, {}, {"jsonrpc": "2.0", "id": message["id"], "result": result}


class Client:
    """Uses the plugin in one project, as a script and as a model."""

    def __init__(self, project):
        self.project = project
        self.path = project.path

    def session(self, *rules, agent="build"):
        rules = [dict(zip(("action", "resource", "effect"), rule, strict=True)) for rule in rules]
        return self.project.session(agent, rules)

    def script(self, method, given, session=None):
        envelope = {"sessionID": session or self.session(), "input": given}
        return self.project.rpc("github.platform.tools", method, envelope)

    def refusal(self, method, given, session=None):
        """The message that a script is refused with, once it is seen to have the family's form."""
        with pytest.raises(RpcError) as caught:
            self.script(method, given, session)
        error = caught.value
        assert error.type == "failed"
        assert error.message.startswith(f"{error.data['code']}: ")
        assert error.message.endswith(f" Next step: {error.data['next']}")
        return error.message

    def model(self, tool, given, session=None):
        code = f"return await tools.github.{tool}({json.dumps(given)})"
        return self.project.call_tool("execute", {"code": code}, session)

    def describe(self, **given):
        methods = self.project.rpc("github.platform.tools", "describe", given)["methods"]
        return {method["name"]: method for method in methods}

    def status(self):
        return self.project.rpc("github.platform", "status")


@pytest.fixture(scope="session")
def loopback_github():
    with GitHub() as server:
        yield server


@pytest.fixture
def github(loopback_github):
    loopback_github.reset()
    return loopback_github


@pytest.fixture
def elsewhere():
    """A second server, which must never get the token."""
    with GitHub() as server:
        yield server


@pytest.fixture(scope="session")
def plugin(built_plugin):
    return built_plugin(Path(__file__).parents[1])


@pytest.fixture(scope="session")
def host_with(opencode, loopback_github):
    def host(version="2.2.5", **env):
        return opencode(version, env={"GH_TOKEN": TOKEN, "OPENCODE_GITHUB_TEST_URL": loopback_github.url, **env})

    return host


@pytest.fixture(scope="session")
def host(host_with):
    return host_with()


@pytest.fixture(scope="session")
def install(host, plugin):
    def new_client(config=None, on=host, settle=True, **options):
        client = Client(on.project(plugin, options, config))
        if settle:
            client.describe()  # Waits for the hosted server.
        return client

    return new_client


@pytest.fixture(scope="session")
def client(install):
    return install()


@pytest.fixture(scope="session")
def asking(install):
    return install({"agents": {"mine": {"description": "Defined in config"}}}, access="ask-changes")


@pytest.fixture(scope="session")
def read_only(install):
    return install({"agents": {"mine": {"description": "Defined in config"}}}, access="read-only")
