"""Loading, status, the skill and signing in."""

import base64
import json
import subprocess

import pytest

from ...kit.tests.plumbing import refusal

LABELS = "GET gmail.googleapis.com/gmail/v1/users/me/labels"


def test_status_asks_google_nothing(client, google):
    status = client.status()
    assert status["host"] == {"version": "2.2.5", "range": ">=2.2.5 <2.3.0", "tested": True}
    assert (status["state"], status["nextStep"], status["unguardedAgents"]) == ("ready", "Nothing to do.", [])
    lines = client.project.command("gws-status").splitlines()
    assert {"Credentials: authorized_user", "Access: all", "Ui actions: none"} <= set(lines)
    assert google.requests == google.sign_ins == []


def test_the_skill_is_listed(client):
    assert "google-workspace" in [skill["id"] for skill in client.project.get("/api/skill")["data"]]


@pytest.mark.parametrize("options", [{"access": "none"}, {"uiActions": ["drive.files.get"]}, {"testUrl": "x"}])
def test_bad_options_stop_the_plugin(host, plugin, options):
    error = host.project(plugin, options).plugin_state().error
    assert "OPTIONS_INVALID" in error
    assert next(iter(options)) in error


def test_a_host_outside_the_range_is_refused(opencode, plugin):
    assert "HOST_UNSUPPORTED: This is OpenCode 2.1.2" in opencode("2.1.2").project(plugin).plugin_state().error


def test_the_test_address_must_be_the_loopback_number(host, stage, plugin, google):
    stage("env", OPENCODE_GWS_TEST_URL=google.url.replace("127.0.0.1", "localhost"))
    assert "TEST_URL_INVALID" in host.project(plugin).plugin_state().error


def test_the_bundle_cannot_ask_a_metadata_server(plugin):
    bundle = (plugin / "dist/index.js").read_text(encoding="utf-8")
    assert "node_modules/google-auth-library/" in bundle
    assert "gcp-metadata/" not in bundle
    assert "Metadata-Flavor" not in bundle


def test_one_token_serves_many_calls(install, google, credentials):
    saved_on_windows = "\ufeff" + json.dumps({**google.user, "quota_project_id": "billed"}, indent="\t")
    credentials.write_text(saved_on_windows, encoding="utf-8", newline="\r\n")
    google.on(LABELS, {})
    client = install()
    client.read("gmail.users.labels.list")
    client.read("gmail.users.labels.list")
    assert [form["grant_type"] for form in google.sign_ins] == ["refresh_token"]
    assert [request.headers["x-goog-user-project"] for request in google.requests] == ["billed", "billed"]


def test_gclouds_file_is_found_without_a_restart(client, host, stage, google):
    stage("env", GOOGLE_APPLICATION_CREDENTIALS="")
    assert client.status()["state"] == "sign_in_required"
    assert refusal(client.read, "gmail.users.labels.list").startswith("AUTH_REQUIRED: There is no readable file")
    assert google.requests == google.sign_ins == host.model.refused == []

    (host.home / ".config/gcloud").mkdir()
    (host.home / ".config/gcloud/application_default_credentials.json").write_text(json.dumps(google.user))
    google.on(LABELS, {"labels": []})
    assert client.read("gmail.users.labels.list") == {"labels": []}


def test_a_service_account_signs_in_at_google_whatever_its_file_says(client, google, credentials):
    keygen = "crypto.generateKeyPairSync('rsa', {modulusLength: 2048}).privateKey.export({type:'pkcs8', format:'pem'})"
    key = subprocess.run(["node", "-p", keygen], capture_output=True, text=True, check=True).stdout
    file = {"type": "service_account", "client_email": "bot@example.com", "private_key": key}
    credentials.write_text(json.dumps({**file, "token_uri": f"{google.url}/other", "universe_domain": "example.com"}))
    google.on(LABELS, {})
    client.read("gmail.users.labels.list")
    (form,) = google.sign_ins
    claims = json.loads(base64.urlsafe_b64decode(form["assertion"].split(".")[1] + "=="))
    assert (claims["iss"], claims["aud"]) == ("bot@example.com", "https://oauth2.googleapis.com/token")
    assert "https://www.googleapis.com/auth/gmail.readonly" in claims["scope"].split()
    assert [request.line for request in google.requests] == [LABELS]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"refresh_token": the-secret', "is not authorized_user or service_account JSON"),
        ('{"type": "external_account"}', "is not authorized_user or service_account JSON"),
        ('{"type": "service_account", "client_email": "a", "private_key": "the-secret"}', "no usable key"),
        (
            '{"type": "authorized_user", "client_id": "a", "client_secret": "the-secret", "refresh_token": "revoked"}',
            "refused the credentials: invalid_grant.",
        ),
    ],
)
def test_bad_credentials_are_named_and_never_shown(client, google, credentials, text, cause):
    credentials.write_text(text)
    message = refusal(client.read, "gmail.users.labels.list")
    assert message.startswith("AUTH_REQUIRED")
    assert cause in message
    assert "the-secret" not in f"{message} {client.status()} {client.audit()}"
    assert not google.requests


def test_no_secret_is_in_any_output(client, google):
    google.on(LABELS, {"echo": [google.token, google.user["client_secret"], google.user["refresh_token"]]})
    assert client.read("gmail.users.labels.list") == {"echo": ["[token]"] * 3}
    google.fail(LABELS, 400, f"Bad {google.token}")
    assert "Bad [token]" in refusal(client.read, "gmail.users.labels.list")
    assert google.token not in f"{client.status()} {client.audit()}"


def test_a_rejected_token_is_replaced(install, google):
    client = install()
    google.fail(LABELS, 401, "Request had invalid authentication credentials.")
    assert refusal(client.read, "gmail.users.labels.list").startswith("AUTH_REQUIRED")
    google.on(LABELS, {})
    client.read("gmail.users.labels.list")
    assert len(google.sign_ins) == 2


def test_a_token_service_that_is_down_does_not_blame_the_credentials(install, google):
    google.on("POST oauth2.googleapis.com/token", b"", 503)
    assert refusal(install().read, "gmail.users.labels.list").startswith("CONNECTION_FAILED")
