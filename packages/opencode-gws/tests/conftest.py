"""A loopback Google, a stand-in for Jelly, and the real OpenCode pointed at them."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, quote

import pytest

from plugfam.testing import RpcError

USER = {"type": "authorized_user", "client_id": "app", "client_secret": "the-secret", "refresh_token": "the-refresh"}
TOKEN = "a-token-for-the-loopback-google"


@dataclass
class Request:
    """`line` is the method and the address that the plugin meant, less its scheme and query."""

    line: str
    query: list
    headers: Message
    body: bytes


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # Connections are reused, as Google's are.
    disable_nagle_algorithm = True

    def answer(self):
        address, _, query = self.path[1:].partition("?")
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(f"{self.command} {address}", parse_qsl(query), self.headers, body)
        status, headers, content = self.server.answer(request)
        if isinstance(content, dict):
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
        for chunk in content:
            self.wfile.write(chunk)

    def handle(self):
        with suppress(ConnectionError):  # The plugin hangs up on an answer that is too large.
            super().handle()

    do_GET = do_POST = do_PUT = answer  # noqa: N815

    def log_message(self, *_):
        pass


class Google(ThreadingHTTPServer):
    token = TOKEN
    user = USER
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reset(self):
        self.routes, self.requests, self.sign_ins = {}, [], []

    def on(self, line, content, status=200, headers=None):
        """`content` is JSON, bytes, chunks of bytes, or a function of the request. With no status, hang up."""
        self.routes[line] = (status, headers or {}, content)

    def fail(self, line, status, message, **more):
        self.on(line, {"error": {"code": status, "message": message, **more}}, status)

    def answer(self, request):
        if request.line == "POST oauth2.googleapis.com/token":
            return self.routes.get(request.line) or self.sign_in(dict(parse_qsl(request.body.decode())))
        self.requests.append(request)
        if ".googleapis.com/" in request.line and request.headers["authorization"] != f"Bearer {TOKEN}":
            return 401, {}, {"error": {"code": 401, "message": "Request had invalid authentication credentials."}}
        status, headers, content = self.routes.get(request.line, (404, {}, {"error": {"message": request.line}}))
        return status, headers, content(request) if callable(content) else content

    def sign_in(self, form):
        self.sign_ins.append(form)
        if "assertion" in form or all(form[key] == USER[key] for key in ("client_secret", "refresh_token")):
            return 200, {}, {"access_token": TOKEN, "expires_in": 86_400, "token_type": "Bearer"}
        return 400, {}, {"error": "invalid_grant", "error_description": f"Not valid: {form}"}


class Client:
    """Uses the plugin in one project: as a script, as a model and as Jelly."""

    def __init__(self, project):
        self.project = project
        self.default_session = project.session()

    def session(self, *rules):
        return self.project.session("build", [{"action": a, "resource": r, "effect": e} for a, r, e in rules])

    def script(self, method, given, session=None):
        envelope = {"sessionID": session or self.default_session, "input": given}
        return self.project.rpc("google-workspace.gws.tools", method, envelope)

    def read(self, operation, **params):
        return self.script("read", {"operation": operation, "params": params})["data"]

    def ui(self, method, given):
        return self.project.rpc(quote("@plugfam/opencode-gws", safe=""), method, given)

    def model(self, code):
        return self.project.call_tool("execute", {"code": code})

    def status(self):
        return self.project.rpc("google-workspace.gws", "status")

    def audit(self):
        """This project's records, once all are written."""
        until(lambda: self.status()["auditRecordsWaiting"] == 0)
        files = sorted(Path(self.status()["auditLog"]).parent.iterdir())
        records = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
        return [record for record in records if Path(record["project"]).samefile(self.project.path)]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(name="until")
def until_fixture():
    return until


@pytest.fixture
def refusal():
    def message(call, *args, **named):
        """What the call is refused with, once it is seen to have the family's form."""
        with pytest.raises(RpcError) as caught:
            call(*args, **named)
        error = caught.value
        assert error.type == "failed"
        assert error.message.startswith(f"{error.data['code']}: ")
        assert error.message.endswith(f" Next step: {error.data['next']}")
        return error.message

    return message


@pytest.fixture(scope="session")
def loopback_google():
    with Google() as server:
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def google(loopback_google, credentials):
    loopback_google.reset()
    credentials.write_text(json.dumps(USER))
    return loopback_google


@pytest.fixture(scope="session")
def credentials(tmp_path_factory):
    return tmp_path_factory.mktemp("google") / "credentials.json"


@pytest.fixture(scope="session")
def plugin(built_plugin):
    return built_plugin(Path(__file__).parents[1])


@pytest.fixture(scope="session")
def host_with(opencode, loopback_google, credentials):
    usual = {
        "GOOGLE_APPLICATION_CREDENTIALS": str(credentials),
        "GOOGLE_SDK_NODE_LOGGING": "*",  # Even so, no secret may reach the log.
        "OPENCODE_GWS_TEST_URL": loopback_google.url,
    }
    return lambda version="2.2.5", **env: opencode(version, env={**usual, **env})


@pytest.fixture(scope="session")
def host(host_with):
    return host_with()


@pytest.fixture(scope="session")
def install(host, plugin):
    return lambda on=host, **options: Client(on.project(plugin, options))


@pytest.fixture(scope="session")
def client(install):
    return install()


@pytest.fixture(scope="session")
def jelly_project(host):
    return host.project(None, files={".opencode/plugins/jelly.js": Path(__file__).with_name("jelly.js").read_text()})


@pytest.fixture
def jelly(jelly_project):
    """`jelly(method, **input)` calls the stand-in, whose key and clock hold for every project of the host."""

    def call(method, **given):
        return jelly_project.rpc("jelly", method, given)

    call("key", present=True)
    yield call
    call("clock")
