"""Who may do what: the permission block, `access`, and the tools RPC."""

import json

import pytest

from plugfam.testing import RpcError

from ...kit.tests.plumbing import printed_block

GET = {"path": "/repos/o/r"}
POST = {"method": "POST", "path": "/repos/o/r/issues"}
QUERY = {"graphql": 'query mutation { search(query: "mutation { x }") { issueCount } } # mutation'}
MUTATION = {"graphql": "query A { viewer { login } }, mutation B { addStar { clientMutationId } }"}
DOWNLOAD = {**GET, "download": "saved.json"}
ALLOW_ALL = ("*", "*", "allow")


@pytest.fixture(autouse=True)
def routes(github):
    for line in ("GET /repos/o/r", "POST /repos/o/r/issues", "POST /graphql"):
        github.on(line, {})


def test_the_readme_prints_the_real_block(client, plugin):
    assert printed_block(plugin) == client.block()


def test_the_manifest_declares_the_real_tools(client, plugin):
    declared = json.loads((plugin / "package.json").read_bytes())["jelly"]["tools"]
    served = {method["action"]: method["class"] == "read" for method in client.describe().values()}
    assert {tool["permission"]: tool["readOnly"] for tool in declared} == served


@pytest.mark.parametrize(
    ("fixture", "effect", "says"),
    [
        ("client", "allow", "a tool runs without asking"),
        ("asking", "ask", "a change asks the user first"),
        ("read_only", "deny", "a change is denied"),
    ],
)
def test_access_decides_changes_and_the_model_is_told(request, host, fixture, effect, says):
    client = request.getfixturevalue(fixture)
    effects = {rule["action"]: rule["effect"] for rule in client.block()}
    assert effects["github_*"] == effects["github_issue_write"] == effect
    assert effects["github_issue_read"] == effects["github_events_list"] == "allow"
    assert client.describe(sessionID=client.session())["issue_write"]["permission"] == effect
    assert json.loads(client.model("api", GET).text)["status"] == 200
    assert says in json.dumps(host.model.requests[-1])


@pytest.mark.parametrize("agent", ["build", "mine"])
def test_a_change_waits_for_the_user(asking, github, agent):
    assert asking.model("api", QUERY, asking.session(agent=agent)).status == "completed"
    pending = asking.model("api", POST, asking.session(agent=agent))
    assert pending.ask["resources"] == ["POST /repos/o/r/issues"]
    asking.project.reply(pending, "reject")
    assert github.lines == ["POST /graphql"]
    asking.project.reply(asking.model("api", POST, asking.session(agent=agent)), "once")
    assert github.lines == ["POST /graphql", "POST /repos/o/r/issues"]
    assert asking.model("issue_write", {}, asking.session(agent=agent)).status == "pending"
    assert not github.hosted_calls


@pytest.mark.parametrize("agent", ["build", "mine"])
def test_read_only_holds_against_any_rule(read_only, github, agent):
    session = read_only.session(ALLOW_ALL, agent=agent)
    for given in (POST, MUTATION, DOWNLOAD):
        assert read_only.model("api", given, session).text.startswith("READ_ONLY")
        assert read_only.refusal("api", given, session).startswith("READ_ONLY")
    assert read_only.refusal("issue_write", {}, session).startswith("READ_ONLY")
    for tool in ("issue_write", "added_later"):
        assert read_only.model(tool, {}, session).text.startswith("Unknown tool")
    assert not github.requests
    assert not github.hosted_calls
    assert read_only.script("api", QUERY, session)["status"] == 200
    assert read_only.model("issue_read", {}, session).text == "ran issue_read"


def test_the_users_own_rule_wins_over_the_block(install, github):
    client = install({"permissions": [{"action": "github_api", "resource": "POST *", "effect": "deny"}]})
    assert client.model("api", POST).metadata["error"]
    assert client.refusal("api", POST).startswith("PERMISSION_DENIED")
    assert not github.requests


@pytest.mark.parametrize("agent", ["build", "mine"])
def test_a_deny_rule_holds_in_any_letter_case(install, github, agent):
    rule = {"action": "github_api", "resource": "* /repos/Acme/app*", "effect": "deny"}
    client = install({"permissions": [rule], "agents": {"mine": {"description": "Defined in config"}}})
    session = client.session(agent=agent)
    for given in ({"path": "/repos/acme/app"}, {"method": "POST", "path": "/repos/Acme/%41pp/issues"}):
        assert client.model("api", given, session).text.startswith("PERMISSION_DENIED")
        assert client.refusal("api", given, session).startswith("PERMISSION_DENIED")
    assert not github.requests
    github.on("GET /repos/ACME/Site", {})
    assert client.script("api", {"path": "/repos/ACME/Site"}, session)["status"] == 200


def test_an_ask_rule_holds_in_any_letter_case(client, github):
    session = client.session(("github_api", "GET /repos/O/R", "ask"))
    assert client.refusal("api", GET, session).startswith("PERMISSION_DENIED")
    pending = client.model("api", GET, session)
    assert not github.requests
    client.project.reply(pending, "once")
    assert github.lines == ["GET /repos/o/r"]


def test_an_allow_rule_with_capitals_still_allows(client, github):
    github.on("GET /repos/Acme/App", {})
    session = client.session(("github_*", "*", "deny"), ("github_api", "GET /repos/Acme/*", "allow"))
    assert client.script("api", {"path": "/repos/Acme/App"}, session)["status"] == 200


@pytest.mark.parametrize("agent", ["build", "mine"])
def test_a_scripts_ask_is_refused_and_leaves_no_prompt(asking, github, agent):
    session = asking.session(agent=agent)
    for method, given in (("api", POST), ("api", MUTATION), ("api", DOWNLOAD), ("issue_write", {})):
        assert asking.refusal(method, given, session).startswith("PERMISSION_DENIED")
    assert asking.project.get(f"/api/session/{session}/permission")["data"] == []
    assert not github.requests
    assert not github.hosted_calls
    allowed = asking.session(("github_api", "POST /repos/o/*", "allow"), agent=agent)
    assert asking.script("api", POST, allowed)["status"] == 200


@pytest.mark.parametrize("effect", ["ask", "deny"])
def test_another_plugins_verdict_refuses_a_script(install, github, effect):
    hook = f'ctx.permission.hook("evaluate", (request) => {{ request.effect = "{effect}" }})'
    strict = f'export default {{ id: "strict", async setup(ctx) {{ await {hook} }} }}'
    client = install(files={".opencode/plugins/strict.js": strict})
    assert client.refusal("api", GET).startswith("PERMISSION_DENIED")
    assert not github.requests


def test_an_allow_scoped_to_gets_cannot_post(client, github):
    session = client.session(("github_*", "*", "deny"), ("github_api", "GET /repos/o/*", "allow"))
    for given in (POST, QUERY, DOWNLOAD, {"path": "/user"}):
        assert client.refusal("api", given, session).startswith("PERMISSION_DENIED")
    assert not github.requests
    assert client.script("api", GET, session)["status"] == 200


def test_always_allow_serves_the_model_and_no_script(install):
    client = install(access="ask-changes")
    client.project.reply(client.model("api", POST), "always")
    assert client.model("api", POST).status == "completed"
    assert client.refusal("api", POST).startswith("PERMISSION_DENIED")


def test_files_need_opencodes_own_permissions(client, github):
    (client.path / ".env").write_text("KEY=1")
    upload = {"method": "POST", "path": "/repos/o/r/releases/1/assets", "upload": ".env"}
    assert client.model("api", upload).ask["action"] == "read"
    assert client.refusal("api", upload).startswith("PERMISSION_DENIED: No rule allows read on .env")
    assert client.model("api", DOWNLOAD, client.session(agent="plan")).metadata["error"]
    assert not github.requests


def test_a_script_needs_a_session_of_this_project_with_an_agent(client, asking):
    assert client.refusal("api", GET, "ses_none").startswith("SESSION_UNKNOWN")
    assert client.refusal("api", GET, asking.session()).startswith("SESSION_UNKNOWN")
    bare = client.project.post("/api/session", {"location": {"directory": str(client.path)}})["data"]["id"]
    assert client.refusal("api", GET, bare).startswith("SESSION_AGENT_REQUIRED")


@pytest.mark.parametrize(
    ("method", "envelope"),
    [
        ("api", {"input": GET}),
        ("api", {"sessionID": "", "input": GET}),
        ("api", {"sessionID": "ses_1"}),
        ("api", {"sessionID": "ses_1", "input": GET, "extra": 1}),
        ("get_me", {"sessionID": "ses_1", "input": []}),
        ("describe", {"input": {}}),
    ],
)
def test_the_envelope_is_strict(client, method, envelope):
    with pytest.raises(RpcError) as caught:
        client.project.rpc("github.platform.tools", method, envelope)
    assert caught.value.type == "rpc.invalid_input"
