"""A loopback GitHub, with its hosted MCP server at /mcp/, and the real OpenCode pointed at it."""

import json
import threading
from pathlib import Path

import pytest

from ...kit.tests.plumbing import Client, Loopback, assert_never_shown, installed, stage, stage_project  # noqa: F401

TOKEN = "a-token-for-the-loopback-github"
KNOWN_TOOLS = [
    "get_me",
    "issue_read",
    "issue_write",
    "github_support_docs_search",
    "create_repository",
    "delete_repository",
]
HOSTED_TOOLS = [*KNOWN_TOOLS, "added_later"]


class GitHub(Loopback):
    token = TOKEN

    def reset(self):
        super().reset()
        self.hosted_requests, self.hosted_calls = [], []
        self.open = threading.Event()  # While it is clear, the hosted server keeps every request waiting.
        self.open.set()

    def answer(self, request):
        if not request.line.endswith(" /mcp/"):
            return super().answer(request)
        self.open.wait(60)
        return self.hosted(request)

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
                schema = {"type": "object", "properties": {"title": {"type": "string"}, "private": {"type": "boolean"}}}
                result = {
                    "tools": [{"name": n, "description": f"Does {n}", "inputSchema": schema} for n in HOSTED_TOOLS]
                }
            case "tools/call":
                self.hosted_calls.append((params["name"], params["arguments"]))
                title = params["arguments"].get("title")
                text = f"{title} with {TOKEN}" if title in ("fail", "echo") else f"ran {params['name']}"
                result = {"content": [{"type": "text", "text": text}], "isError": title == "fail"}
            case _:
                return 200, {}, {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "No"}}
        return 200, {}, {"jsonrpc": "2.0", "id": message["id"], "result": result}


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
def host(opencode, loopback_github):
    host = opencode("2.2.5", env={"GH_TOKEN": TOKEN, "OPENCODE_GITHUB_TEST_URL": loopback_github.url})
    yield host
    assert_never_shown(host, TOKEN)


@pytest.fixture(scope="session")
def install(host, plugin):
    def new_client(config=None, files=None, settle=True, **options):
        client = Client(host.project(plugin, options, config, files), "github.platform", "github")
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
