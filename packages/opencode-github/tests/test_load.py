"""Loading, status and the skill."""

import pytest


def test_status(client, asking):
    status = client.status()
    assert status["host"] == {"version": "2.2.5", "range": ">=2.2.5 <2.3.0", "tested": True}
    assert (status["state"], status["nextStep"], status["unguardedAgents"]) == ("connected", "Nothing to do.", [])
    lines = asking.project.command("github-status").splitlines()
    assert {"State: connected", "Access: ask-changes", "Unguarded agents: mine"} <= set(lines)


def test_the_skill_is_listed(client):
    skill = next(skill for skill in client.project.get("/api/skill")["data"] if skill["id"] == "github")
    assert skill["description"].startswith("Use when")
    assert skill["content"].startswith("If a call fails")


@pytest.mark.parametrize("options", [{"access": "none"}, {"toolsets": ["isues"]}, {"acess": "read-only"}])
def test_bad_options_stop_the_plugin(host, plugin, options):
    state = host.project(plugin, options).plugin_state()
    assert state.status == "failed"
    assert "OPTIONS_INVALID" in state.error
    assert next(iter(options)) in state.error


def test_a_host_outside_the_range_is_refused(host_with, plugin):
    error = host_with("2.1.2").project(plugin).plugin_state().error
    assert "HOST_UNSUPPORTED: This is OpenCode 2.1.2" in error


def test_without_a_token_nothing_is_sent(install, host_with, github):
    client = install(on=host_with(GH_TOKEN=""))
    assert client.status()["state"] == "sign_in_required"
    assert client.project.get("/api/mcp")["data"] == []
    assert client.refusal("api", {"path": "/user"}).startswith("AUTH_REQUIRED")
    assert client.refusal("get_me", {}).startswith("AUTH_REQUIRED")
    assert not github.requests


def test_the_test_address_must_be_the_loopback_number(host_with, plugin, github):
    host = host_with(OPENCODE_GITHUB_TEST_URL=github.url.replace("127.0.0.1", "localhost"))
    assert "TEST_URL_INVALID" in host.project(plugin).plugin_state().error
