"""The generated catalog, and the changes that its classes govern."""

import base64
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from ...kit.tests.plumbing import recorded_tools, upstream_findings

PACKAGE = Path(__file__).parents[1]
OPERATIONS = json.loads((PACKAGE / "catalog/operations.json").read_bytes())
EVENTS = "www.googleapis.com/calendar/v3/calendars/primary/events"
MAIL = base64.urlsafe_b64encode("To: a@example.com\r\nSubject: Café\r\n\r\nHello".encode()).decode()


def planned(client, operation, params=None, body=None):
    given = {"operation": operation, "params": params or {}}
    if body is not None:
        given["body"] = body
    return {"planId": client.script("plan", given)["planId"]}


@pytest.mark.live  # It downloads the documents.
def test_the_catalog_is_what_the_pinned_documents_generate(tmp_path):
    subprocess.run([sys.executable, shutil.copy(PACKAGE / "catalog/generate.py", tmp_path)], check=True)
    for name in ("operations.json", "schemas.json", "upstream.json", "NOTICE.txt"):
        assert (tmp_path / name).read_text("utf-8") == (PACKAGE / "catalog" / name).read_text("utf-8"), name


@pytest.mark.parametrize(
    ("gone", "hints", "reported"),
    [
        ([], {}, []),
        (["docs.documents.get"], {"docs.documents.fetch": True}, ["docs.documents.get", "docs.documents.fetch"]),
        ([], {"docs.documents.purge": False}, ["docs.documents.purge"]),
        ([], {"docs.documents.get": False}, ["docs.documents.get"]),
        ([], {"docs.documents.create": True}, []),
    ],
    ids=["unchanged", "renamed", "added", "now writes", "classed more strictly"],
)
def test_check_finds_drift_from_googles_methods(tmp_path, gone, hints, reported):
    recording = PACKAGE / "catalog/upstream.json"
    found = upstream_findings(tmp_path, recording, recorded_tools(recording, gone, **hints))
    assert found == {("tools/operation-drift", name) for name in reported}


def test_the_docs_count_the_operations():
    page = (PACKAGE / "docs/configuration.md").read_text("utf-8")
    # "| `read` | 89 |"
    printed = {name: int(count) for name, count in re.findall(r"^\| `(\w+)` \| (\d+) \|", page, re.MULTILINE)}
    assert printed == Counter(json.loads((PACKAGE / "catalog/classes.json").read_bytes()).values())


def test_a_service_lists_its_operations(client):
    listed = client.script("catalog", {"service": "docs"})["operations"]
    assert [(entry["operation"], entry["tool"], entry["class"]) for entry in listed] == [
        ("docs.documents.batchUpdate", "plan", "write"),
        ("docs.documents.create", "plan", "write"),
        ("docs.documents.get", "read", "read"),
    ]


def least_input(schema):
    samples = {"string": "x", "integer": 1, "boolean": True}
    params = schema["properties"]["params"]
    given = {"operation": schema["properties"]["operation"]["const"], "params": {}}
    for name in params.get("required", []):
        param = params["properties"][name]
        given["params"][name] = param["enum"][0] if "enum" in param else samples[param["type"]]
    if "body" in schema["properties"]:
        given["body"] = {} if "$ref" in schema["properties"]["body"] else {"values": [[1]]}
    return given


def test_every_operation_takes_the_input_that_the_catalog_shows(client, google):
    for name, operation in OPERATIONS.items():
        (entry,) = client.script("catalog", {"operation": name})["operations"]
        given = least_input(entry["input"])
        # "#/$defs/Event"
        assert set(re.findall(r"#/\$defs/(\w+)", json.dumps(entry))) == set(entry["input"].get("$defs", ()))
        if entry["tool"] == "plan":
            assert client.script("plan", given)["preview"].startswith(f"Operation: {name}")
        else:
            assert client.refusal("read", given).startswith("UPSTREAM_ERROR: Google answered 404"), name
            assert google.lines[-1].startswith(operation["method"])
            assert "undefined" not in google.lines[-1]


def test_a_document_is_edited(client, google):
    google.on("POST docs.googleapis.com/v1/documents/D:batchUpdate", {"replies": [{}]})
    body = {"requests": [{"insertText": {"text": "a\nb", "location": {"index": 1}}}]}
    result = client.script(
        "plan", {"operation": "docs.documents.batchUpdate", "params": {"documentId": "D"}, "body": body}
    )
    assert result["preview"].splitlines()[1:3] == ['documentId: "D"', r'requests.0.insertText.text: "a\nb"']
    assert client.script("commit", {"planId": result["planId"]}) == {"data": {"replies": [{}]}}
    assert json.loads(google.requests[0].body) == body


def test_a_null_that_clears_a_field_is_sent(client, google):
    google.on(f"PATCH {EVENTS}/E", {})
    client.script("commit", planned(client, "calendar.events.patch", {"eventId": "E"}, {"location": None}))
    assert json.loads(google.requests[0].body) == {"location": None}


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"operation": "calendar.events.insert", "body": {"start": {"datetime": "x"}}}, "body.start: Unrecognized key"),
        ({"operation": "calendar.events.insert"}, "body"),
        ({"operation": "calendar.events.delete", "params": {"eventId": "E"}, "body": {}}, "takes no body"),
        ({"operation": "calendar.calendars.clear"}, "calendarId"),
    ],
)
def test_a_change_that_does_not_fit_gets_no_plan(client, given, named):
    assert named in client.refusal("plan", given)


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        (("gmail.users.messages.send", {}, {"raw": MAIL}), 'Mail: "To: a@example.com"\nMail: "Subject: Café"'),
        (("drive.permissions.create", {"fileId": "F"}, {"type": "anyone"}), 'type: "anyone"'),
        (("gmail.users.settings.updateAutoForwarding", {}, {"enabled": True}), "give others access"),
        (("drive.files.delete", {"fileId": "F"}), "This deletes"),
        (("calendar.calendars.clear", {"calendarId": "primary"}), "This deletes"),
        (("calendar.events.insert", {}, {"attendees": [{"email": "a@example.com"}]}), "to other people"),
        (("calendar.events.patch", {"eventId": "E", "sendUpdates": "all"}, {}), "to other people"),
    ],
)
def test_sending_sharing_and_deleting_ask_by_default(client, google, change, shown):
    commit = planned(client, *change)
    assert "risky_gws" in client.refusal("commit", commit)
    pending = client.model("commit", commit)
    assert shown in pending.ask["message"]
    assert client.project.reply(pending, "reject").text.startswith("DECLINED")
    assert not google.requests


def test_an_event_with_no_guests_does_not_ask(client, google):
    google.on(f"POST {EVENTS}", {"id": "E"})
    commit = planned(client, "calendar.events.insert", {"sendUpdates": "none"}, {"summary": "Lunch"})
    assert client.script("commit", commit) == {"data": {"id": "E"}}


def test_a_rule_for_the_risk_lets_a_script_delete(client, google):
    google.on("DELETE www.googleapis.com/drive/v3/files/F", b"", 204)
    session = client.session(("risky_gws", "drive.files.delete F", "allow"))
    assert client.script("commit", planned(client, "drive.files.delete", {"fileId": "F"}), session) == {"data": {}}


def test_a_copy_needs_permission_for_its_destination_too(client):
    session = client.session(("gws_*", "*", "deny"), ("gws_*", "sheets.* S", "allow"))
    source = {"spreadsheetId": "S", "sheetId": 0}
    commit = planned(client, "sheets.spreadsheets.sheets.copyTo", source, {"destinationSpreadsheetId": "other"})
    assert client.refusal("commit", commit, session).startswith("PERMISSION_DENIED")
