"""What the plugins' tests share: a loopback server for the remote service, and a client of the plugin."""

import json
import shutil
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socket import socket

import pytest

from plugfam.testing import RpcError
from plugfam.testing.rules import check

REPOSITORY = Path(__file__).parents[3]


@dataclass
class Request:
    line: str
    headers: Message
    body: bytes
    connection: socket
    query: list = field(default_factory=list)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # Connections are reused, as a real service's are.
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(f"{self.command} {self.path}", self.headers, body, self.connection)
        status, headers, content = self.server.answer(request)
        if callable(content):
            content = content(request)
        if isinstance(content, dict | list):
            headers, content = {"content-type": "application/json", **headers}, json.dumps(content).encode()
        if isinstance(content, bytes):
            headers, content = {"content-length": len(content), **headers}, [content]
        if status is None or "content-length" not in headers:
            self.close_connection, headers = True, {**headers, "connection": "close"}
        if status is None:
            return
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.writelines(content)

    def handle(self):
        with suppress(ConnectionError):  # A plugin hangs up on an answer that is too large.
            super().handle()

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer  # noqa: N815

    def log_message(self, *_):
        pass


class Loopback(ThreadingHTTPServer):
    """Serves inside a `with` block."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def reset(self):
        self.routes, self.requests = {}, []

    @property
    def lines(self):
        return [request.line for request in self.requests]

    def on(self, line, content, status=200, headers=None):
        """`content` is JSON, bytes, a tuple or stream of chunks, or a function of the request. No status hangs up."""
        self.routes[line] = (status, headers or {}, content)

    def stall(self, line):
        """Never answers. Returns two events: the request has arrived, and the plugin has hung up."""
        arrived, hung_up = threading.Event(), threading.Event()

        def wait(request):
            arrived.set()
            with suppress(ConnectionError):
                request.connection.recv(1)
            hung_up.set()

        self.on(line, wait, status=None)
        return arrived, hung_up

    def answer(self, request):
        self.requests.append(request)
        return self.routes.get(request.line, (404, {}, {"message": "Not Found"}))


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A node_modules with the workspace's libraries, at the versions of its lock file."""
    folder = tmp_path_factory.mktemp("installed")
    for manifest in (*REPOSITORY.glob("package*.json"), *REPOSITORY.glob("packages/*/package.json")):
        copy = folder / manifest.relative_to(REPOSITORY)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(manifest, copy)
    subprocess.run(["npm", "ci", "--ignore-scripts", "--prefer-offline"], cwd=folder, check=True, capture_output=True)
    return folder / "node_modules"


def upstream_findings(folder, recording, tools):
    """What the `tools` contract finds in a copy of the plugins, once the file `recording` lists these tools."""
    unneeded = shutil.ignore_patterns("node_modules", "dist", "tests", "__pycache__")
    shutil.copytree(REPOSITORY / "packages", folder / "packages", ignore=unneeded)
    for name in ("plugfam.toml", "package.json"):
        shutil.copy(REPOSITORY / name, folder)
    changed = {recording.relative_to(REPOSITORY).as_posix(): json.dumps({"tools": tools})}
    return {(finding.rule, finding.subject) for finding in check(folder, changed, "tools").findings}


def recorded_tools(recording, without=(), **hints):
    """The tools of a recording, less those in `without`, and with these read-only hints added or changed."""
    tools = json.loads(recording.read_bytes())["tools"]
    kept = [tool for tool in tools if tool["name"] not in (*without, *hints)]
    return kept + [{"name": name, "annotations": {"readOnlyHint": hint}} for name, hint in hints.items()]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def refusal(call, *args, **named):
    """The message that `call` is refused with, once it is seen to have the family's form."""
    with pytest.raises(RpcError) as caught:
        call(*args, **named)
    error = caught.value
    assert error.type == "failed", error
    assert error.message.startswith(f"{error.data['code']}: "), error
    assert error.message.endswith(f" Next step: {error.data['next']}"), error
    return error.message


class Client:
    """Uses a plugin in one project, as a script and as a model."""

    def __init__(self, project, plugin_id, namespace):
        self.project, self.path = project, project.path
        self.plugin_id, self.namespace = plugin_id, namespace
        self.default_session = self.session()

    def session(self, *rules, agent="build"):
        return self.project.session(agent, [{"action": a, "resource": r, "effect": e} for a, r, e in rules])

    def script(self, method, given, session=None):
        envelope = {"sessionID": session or self.default_session, "input": given}
        return self.project.rpc(f"{self.plugin_id}.tools", method, envelope)

    def refusal(self, method, given, session=None):
        return refusal(self.script, method, given, session)

    def impatient_script(self, method, given):
        """A script that calls, and goes away when the block ends."""
        envelope = {"sessionID": self.default_session, "input": given}
        return self.project.post_and_leave(f"/api/rpc/{self.plugin_id}.tools/{method}", {"input": envelope})

    def model(self, tool, given, session=None):
        code = f"return await tools.{self.namespace}.{tool}({json.dumps(given)})"
        return self.project.call_tool("execute", {"code": code}, session)

    def describe(self, **given):
        methods = self.project.rpc(f"{self.plugin_id}.tools", "describe", given)["methods"]
        return {method["name"]: method for method in methods}

    def status(self):
        return self.project.rpc(self.plugin_id, "status")

    def block(self):
        """The build agent's rules for the plugin, which must directly follow its allow-everything rule."""
        self.status()  # Waits until the plugin is loaded.
        rules = next(agent for agent in self.project.get("/api/agent")["data"] if agent["id"] == "build")["permissions"]
        ours = [rule for rule in rules if rule["action"].startswith(f"{self.namespace}_")]
        start = rules.index({"action": "*", "resource": "*", "effect": "allow"}) + 1
        assert rules[start : start + len(ours)] == ours
        return ours


@pytest.fixture(scope="session")
def stage_project(host):
    source = Path(__file__).with_name("stage.js").read_text(encoding="utf-8")
    return host.project(None, files={".opencode/plugins/stage.js": source})


@pytest.fixture
def stage(stage_project):
    """`stage(method, **input)` calls stage.js. What it changes holds for the whole host, until the test ends."""
    yield lambda method, **given: stage_project.rpc("stage", method, given)
    stage_project.rpc("stage", "reset")


def printed_block(plugin):
    """The default block, as the plugin's README prints it."""
    return json.loads((plugin / "README.md").read_text(encoding="utf-8").split("```json")[1].split("```")[0])


def assert_never_shown(host, *secrets):
    """No secret has reached the host's log or its model."""
    lines = [*host.server.log().splitlines(), *map(json.dumps, host.model.requests)]
    leaks = [line for line in lines if any(secret in line for secret in secrets)]
    assert not leaks, leaks
