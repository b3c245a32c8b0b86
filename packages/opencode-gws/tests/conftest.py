"""A loopback Google, and the real OpenCode pointed at it."""

import json
from pathlib import Path
from urllib.parse import parse_qsl, quote

import pytest

from ...kit.tests.plumbing import Client, Loopback, assert_never_shown, stage, stage_project, until  # noqa: F401

USER = {"type": "authorized_user", "client_id": "app", "client_secret": "the-secret", "refresh_token": "the-refresh"}
TOKEN = "a-token-for-the-loopback-google"


class Google(Loopback):
    token = TOKEN
    user = USER

    def reset(self):
        super().reset()
        self.sign_ins = []

    def fail(self, line, status, message, **more):
        self.on(line, {"error": {"code": status, "message": message, **more}}, status)

    def answer(self, request):
        """A request's `line` is the method and the address that the plugin meant, less its scheme and query."""
        request.line, _, query = request.line.replace(" /", " ", 1).partition("?")
        request.query = parse_qsl(query)
        if request.line == "POST oauth2.googleapis.com/token":
            return self.routes.get(request.line) or self.sign_in(dict(parse_qsl(request.body.decode())))
        routed = super().answer(request)
        if ".googleapis.com/" in request.line and request.headers["authorization"] != f"Bearer {TOKEN}":
            return 401, {}, {"error": {"code": 401, "message": "Request had invalid authentication credentials."}}
        return routed

    def sign_in(self, form):
        self.sign_ins.append(form)
        if "assertion" in form or all(form[key] == USER[key] for key in ("client_secret", "refresh_token")):
            return 200, {}, {"access_token": TOKEN, "expires_in": 86_400, "token_type": "Bearer"}
        return 400, {}, {"error": "invalid_grant", "error_description": f"Not valid: {form}"}


class GwsClient(Client):
    """Also uses the plugin as Jelly does."""

    def read(self, operation, **params):
        return self.script("read", {"operation": operation, "params": params})["data"]

    def ui(self, method, given):
        return self.project.rpc(quote("@plugfam/opencode-gws", safe=""), method, given)

    def audit(self):
        """This project's records, once all are written."""
        until(lambda: self.status()["auditRecordsWaiting"] == 0)
        files = sorted(Path(self.status()["auditLog"]).parent.iterdir())
        records = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
        return [record for record in records if Path(record["project"]).samefile(self.project.path)]


@pytest.fixture(scope="session")
def loopback_google():
    with Google() as server:
        yield server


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
def host(opencode, loopback_google, credentials):
    env = {
        "GOOGLE_APPLICATION_CREDENTIALS": str(credentials),
        "GOOGLE_SDK_NODE_LOGGING": "*",  # Even so, no secret may reach the log.
        "OPENCODE_GWS_TEST_URL": loopback_google.url,
    }
    host = opencode("2.2.5", env=env)
    yield host
    assert_never_shown(host, TOKEN, USER["client_secret"], USER["refresh_token"], "PRIVATE KEY")


@pytest.fixture(scope="session")
def install(host, plugin):
    return lambda **options: GwsClient(host.project(plugin, options), "google-workspace.gws", "gws")


@pytest.fixture(scope="session")
def client(install):
    return install()
