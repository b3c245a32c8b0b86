"""GitHub's hosted MCP server."""

import pytest

from plugfam.testing import RpcError

from .conftest import KNOWN_TOOLS


def test_options_become_githubs_headers(install, github):
    def headers(**options):
        github.reset()
        install(**options)
        sent = next(request for request in github.hosted_requests if b"tools/list" in request.body).headers
        return [sent[f"x-mcp-{name}"] for name in ("toolsets", "readonly", "lockdown")]

    assert headers() == ["context,repos,issues,pull_requests,users,actions", "false", "false"]
    assert headers(toolsets=["gists", "git"], access="read-only", lockdown=True) == ["gists,git", "true", "true"]


def test_models_and_scripts_call_hosted_tools(client, github):
    assert client.model("issue_read", {"title": "a"}).text == "ran issue_read"
    assert client.script("issue_write", {"title": "b"})["text"] == "ran issue_write"
    assert github.hosted_calls == [("issue_read", {"title": "a"}), ("issue_write", {"title": "b"})]


def test_the_token_appears_in_no_hosted_result(client):
    assert client.script("issue_read", {"title": "echo"}) == dict.fromkeys(("text", "output"), "echo with [token]")
    assert client.refusal("issue_read", {"title": "fail"}).startswith("UPSTREAM_ERROR: fail with [token].")
    assert client.model("issue_read", {"title": "echo"}).text == "echo with [token]"
    assert "fail with [token]" in client.model("issue_read", {"title": "fail"}).text


def test_the_token_appears_in_no_shell_output(client):
    printed = client.project.call_tool("shell", {"command": "env | grep GH_TOKEN", "description": "List"})
    assert printed.text.strip() == "GH_TOKEN=[token]"
    failed = client.project.call_tool("shell", {"command": "echo $GH_TOKEN >&2; false", "description": "Fail"})
    assert "[token]" in failed.text


def test_a_scripts_first_call_waits_for_the_connection(install):
    assert install(settle=False).script("get_me", {})["text"] == "ran get_me"


def test_a_slow_connection_refuses_a_call_and_never_runs_a_cancelled_one(install, github, stage):
    github.open.clear()
    client = install(settle=False)
    assert client.status()["state"] == "connecting"
    with client.impatient_script("issue_write", {}):
        client.status()
        stage("hurry", seconds=10)
        assert client.refusal("get_me", {}).startswith("CONNECTING")
    stage("reset")
    github.open.set()
    assert client.script("get_me", {})["text"] == "ran get_me"
    assert client.model("get_me", {}).text == "ran get_me"
    assert [name for name, _ in github.hosted_calls] == ["get_me"] * 2


def test_describe_says_what_the_server_lists(client, read_only):
    methods = client.describe()
    available = {name for name, method in methods.items() if method["available"] and method["kind"] == "mcp"}
    assert available == set(KNOWN_TOOLS)
    assert methods["issue_read"]["input"]["properties"]["title"] == {"type": "string"}
    assert (methods["issue_write"]["kind"], methods["issue_write"]["class"]) == ("mcp", "write")
    assert (methods["list_gists"]["available"], methods["list_gists"]["reason"]) == (False, "TOOL_UNAVAILABLE")
    assert client.refusal("list_gists", {}).startswith("TOOL_UNAVAILABLE")
    assert read_only.describe()["issue_write"]["reason"] == "READ_ONLY"


def test_an_unknown_tool_is_a_change_and_never_a_method(client, asking, install):
    assert client.status()["unknownTools"] == ["added_later"]
    assert client.model("added_later", {}).text == "ran added_later"
    assert asking.model("added_later", {}).status == "pending"
    with pytest.raises(RpcError, match="method_not_found"):
        client.script("added_later", {})
    hiding = install(unknownTools="hide")
    assert hiding.model("added_later", {}).text.startswith("Unknown tool")
    assert hiding.model("issue_write", {}).text == "ran issue_write"


def test_no_toolsets_means_no_server(install):
    client = install(toolsets=[])
    assert client.project.get("/api/mcp")["data"] == []
    assert (client.status()["state"], client.status()["nextStep"]) == ("disabled", "Nothing to do.")
    assert client.refusal("get_me", {}).startswith("DISABLED")


def test_a_projects_own_github_server_never_gets_the_token(install, host, elsewhere):
    server = {"type": "remote", "url": f"{elsewhere.url}/mcp/", "oauth": False}
    client = install({"mcp": {"servers": {"github": server}}})
    assert client.status()["state"] == "conflict"
    assert client.refusal("get_me", {}).startswith("SERVER_CONFLICT")
    host.server.wait("connect", lambda: elsewhere.hosted_requests or None)
    assert not any("authorization" in request.headers for request in elsewhere.hosted_requests)


def test_a_token_that_github_rejects(install, stage):
    stage("env", GH_TOKEN="expired")
    client = install()
    assert client.status()["state"] == "failed"
    assert client.refusal("get_me", {}).startswith("CONNECTION_FAILED")
