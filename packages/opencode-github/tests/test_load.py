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


def test_a_host_outside_the_range_is_refused(opencode, plugin):
    assert "HOST_UNSUPPORTED: This is OpenCode 2.1.2" in opencode("2.1.2").project(plugin).plugin_state().error


@pytest.mark.parametrize(("gh_token", "sent"), [("first\r\n", "first"), (" ", "second")])
def test_gh_token_comes_before_github_token(install, stage, github, gh_token, sent):
    stage("env", GH_TOKEN=gh_token, GITHUB_TOKEN="second")
    github.on("GET /user", {})
    install(toolsets=[]).script("api", {"path": "/user"})
    assert github.requests[0].headers["authorization"] == f"Bearer {sent}"


@pytest.mark.parametrize("form", ["", "{}\nand a second line", "“{}”"])
def test_without_a_usable_token_nothing_is_sent(install, stage, github, form):
    stage("env", GH_TOKEN=form.format(github.token))
    client = install()
    assert client.status()["state"] == "sign_in_required"
    assert client.project.get("/api/mcp")["data"] == []
    assert client.refusal("api", {"path": "/user"}).startswith("AUTH_REQUIRED")
    assert client.refusal("get_me", {}).startswith("AUTH_REQUIRED")
    assert not github.requests


def test_the_test_address_must_be_the_loopback_number(host, stage, plugin, github):
    stage("env", OPENCODE_GITHUB_TEST_URL=github.url.replace("127.0.0.1", "localhost"))
    assert "TEST_URL_INVALID: OPENCODE_GITHUB_TEST_URL must be" in host.project(plugin).plugin_state().error
