"""The recorded list of GitHub's hosted tools: renewing it, and the drift that `plugfam check` finds from it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from ...kit.tests.plumbing import recorded_tools, upstream_findings
from .conftest import TOKEN, GitHub

RECORDING = Path(__file__).parents[1] / "upstream/tools.json"
DRIFT = "tools/upstream-drift"


@pytest.mark.parametrize(
    ("gone", "hints", "expected"),
    [
        ([], {}, set()),
        (["get_me"], {"get_viewer": True}, {(DRIFT, "get_me"), (DRIFT, "get_viewer")}),
        ([], {"delete_branch": False}, {(DRIFT, "delete_branch")}),
        ([], {"issue_read": False}, {("tools/sources-disagree", "github_issue_read")}),
        ([], {"issue_write": True}, set()),
    ],
    ids=["unchanged", "renamed", "added", "now writes", "classed more strictly"],
)
def test_check_finds_drift_from_the_hosted_server(tmp_path, gone, hints, expected):
    assert upstream_findings(tmp_path, RECORDING, recorded_tools(RECORDING, gone, **hints)) == expected


class PagingServer(GitHub):
    """Lists one of its `tools` a page, each page as an event stream."""

    def hosted(self, request):
        status, headers, answer = super().hosted(request)
        if status != 200 or "tools" not in answer.get("result", {}):
            return status, headers, answer
        index = int(json.loads(request.body).get("params", {}).get("cursor", 0))
        answer["result"] = {"tools": self.tools[index : index + 1]}
        if index + 1 < len(self.tools):
            answer["result"]["nextCursor"] = str(index + 1)
        return 200, {"content-type": "text/event-stream"}, f"event: message\ndata: {json.dumps(answer)}\n\n".encode()


@pytest.fixture
def record(installed, server):
    script = shutil.copy(RECORDING.with_name("record.js"), installed.parent)

    def run(file, token):
        env = {"PATH": os.environ["PATH"], "GH_TOKEN": token}
        command = ["node", script, f"{server.url}/mcp/", file]
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)

    return run


@pytest.fixture
def server():
    with PagingServer() as server:
        details = {"description": "Not recorded", "inputSchema": {"type": "object"}}
        reader = {"name": "read", "annotations": {"readOnlyHint": True, "title": "Not recorded"}}
        server.tools = [{"name": "save", **details}, {**reader, **details}]
        yield server


@pytest.mark.live  # It installs the script's library.
def test_the_script_records_the_name_and_hint_of_each_tool(record, server, tmp_path):
    done = record(tmp_path / "tools.json", TOKEN)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "tools.json").read_bytes()) == {
        "source": f"tools/list of {server.url}/mcp/, version 1",
        "tools": [
            {"name": "read", "annotations": {"readOnlyHint": True}},
            {"name": "save", "annotations": {"readOnlyHint": False}},
        ],
    }
    assert server.hosted_requests[-1].headers["x-mcp-toolsets"] == "all"


@pytest.mark.live
@pytest.mark.parametrize(("token", "cause"), [("", "Set GH_TOKEN"), ("expired", "401"), (TOKEN, "lists no tool")])
def test_a_failed_renewal_keeps_the_old_list(record, server, tmp_path, token, cause):
    server.tools = []
    (tmp_path / "tools.json").write_text("old")
    done = record(tmp_path / "tools.json", token)
    assert done.returncode == 1
    assert cause in done.stderr
    assert (tmp_path / "tools.json").read_text() == "old"
