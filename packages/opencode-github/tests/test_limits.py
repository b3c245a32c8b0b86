"""What holds whatever the rules say: the Plan agent, risky changes, the strictest `access`, and approvals."""

import json
import shutil

import pytest

from ...kit.tests.plumbing import Client
from .conftest import TOKEN

GET = {"path": "/repos/o/r"}
POST = {"method": "POST", "path": "/repos/o/r/issues"}
DELETE = {"method": "DELETE", "path": "/repos/o/r"}
ALLOW_ALL = {"action": "*", "resource": "*", "effect": "allow"}


def mutation(text):
    return {"graphql": f"mutation {text}"}


def patch(**given):
    return {"method": "PATCH", "path": "/repos/o/r", **given}


@pytest.fixture(autouse=True)
def routes(github):
    for line in ("GET /repos/o/r", "DELETE /repos/o/r", "POST /repos/o/r/issues", "POST /graphql"):
        github.on(line, {})


def test_the_plan_agent_only_reads(client, github):
    session = client.session(("*", "*", "allow"), ("github_*", "*", "allow"), agent="plan")
    for tool, given in (("api", POST), ("api", DELETE), ("issue_write", {}), ("added_later", {})):
        assert "AGENT_READ_ONLY" in client.model(tool, given, session).text
    assert client.refusal("api", POST, session).startswith("AGENT_READ_ONLY")
    assert github.requests == github.hosted_calls == []
    assert client.describe(sessionID=session)["issue_write"]["permission"] == "deny"
    assert json.loads(client.model("api", GET, session).text)["status"] == 200
    assert client.model("issue_read", {}, session).text == "ran issue_read"


@pytest.mark.parametrize(("agent", "sent"), [("plan", []), ("build", ["POST /repos/o/r/issues"])])
def test_a_subagent_of_the_plan_agent_only_reads(client, host, github, agent, sent):
    prompt = host.model.script("execute", {"code": f"return await tools.github.api({json.dumps(POST)})"})
    task = {"agent": "general", "description": "Open an issue", "prompt": prompt}
    assert client.project.call_tool("subagent", task, client.session(agent=agent)).status == "completed"
    assert github.lines == sent
    assert ("AGENT_READ_ONLY" in json.dumps(host.model.requests[-2]["messages"])) == (agent == "plan")


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("api", DELETE),
        ("api", {"method": "DELETE", "path": "/Repos/o/r/"}),
        ("api", {"method": "DELETE", "path": "/repositories/42"}),
        ("api", {"method": "DELETE", "path": "/orgs/o"}),
        ("api", {"method": "POST", "path": "/repos/o/r/transfer", "body": {"new_owner": "x"}}),
        ("api", patch(body={"private": False})),
        ("api", patch(body='{"visibility": "public"}')),
        ("api", patch(query={"private": False}, body={"private": True})),
        ("api", {"method": "POST", "path": "/user/repos", "body": {"name": "r"}}),
        ("api", {"method": "POST", "path": "/repos/o/r/generate", "body": {"name": "r"}}),
        ("api", mutation("{ ...F } fragment F on Mutation { ...F x: cloneTemplateRepository { id } }")),
        ("delete_repository", {}),
        ("create_repository", {"private": False}),
    ],
    ids=json.dumps,
)
def test_a_risky_change_asks_whatever_the_rules_allow(client, github, tool, given):
    session = client.session(("*", "*", "allow"), (f"github_{tool}", "*", "allow"))
    assert "an allow rule for risky_github" in client.refusal(tool, given, session)
    assert "repositor" in client.model(tool, given, session).ask["message"]
    assert github.requests == github.hosted_calls == []


def test_changes_that_only_look_risky_run(client, github):
    for given in (
        patch(body={"description": "public"}),
        patch(body={"private": True}),
        {"method": "DELETE", "path": "/repos/o/r/labels/bug"},
        {"method": "POST", "path": "/orgs/o/repos", "body": {"name": "r", "visibility": "private"}},
    ):
        github.on(f"{given['method']} {given['path']}", {})
        assert client.script("api", given)["status"] == 200
    assert client.model("create_repository", {}).text == "ran create_repository"


@pytest.mark.parametrize(("tool", "given"), [("api", DELETE), ("delete_repository", {})])
def test_no_approval_of_a_risky_change_is_remembered(install, github, tool, given):
    client = install()
    client.project.reply(client.model(tool, given), "always")
    assert client.model(tool, given).status == "pending"
    assert len(github.requests + github.hosted_calls) == 1


def test_a_rule_for_the_risk_itself_lets_a_script_through(client):
    session = client.session(("risky_github", "DELETE /repos/o/r", "allow"))
    assert client.script("api", DELETE, session)["status"] == 200
    assert client.refusal("api", {**DELETE, "path": "/repos/o/other"}, session).startswith("PERMISSION_DENIED")
    assert client.describe(sessionID=session)["delete_repository"]["permission"] == "ask"


@pytest.mark.parametrize("config", [{"permissions": [ALLOW_ALL]}, {"agents": {"build": {"permissions": [ALLOW_ALL]}}}])
def test_a_rule_that_allows_everything_does_not_lift_ask_changes(install, github, config):
    client = install(config, access="ask-changes")
    assert client.model("api", POST).status == client.model("issue_write", {}).status == "pending"
    assert client.refusal("api", POST).startswith("PERMISSION_DENIED")
    assert github.requests == github.hosted_calls == []
    assert client.script("api", GET)["status"] == 200
    assert client.script("api", POST, client.session(("github_api", "POST *", "allow")))["status"] == 200


def test_always_allow_covers_one_mutation(install):
    client = install(access="ask-changes")
    star = mutation("{ addStar { clientMutationId } }")
    client.project.reply(client.model("api", star), "always")
    assert client.model("api", star).status == "completed"
    for other in ("{ addStar: deleteRef { id } }", "{ addStar { id } ... on Mutation { deleteRef { id } } }"):
        assert "MUTATION deleteRef" in client.model("api", mutation(other)).ask["resources"]


def test_always_allow_saves_no_wildcard(install):
    client = install(access="ask-changes")
    client.project.reply(client.model("api", {"method": "POST", "path": "/*"}), "always")
    assert client.model("api", POST).status == "pending"


@pytest.mark.parametrize(("tool", "given"), [("api", POST), ("issue_write", {})])
def test_the_model_is_told_of_a_declined_prompt(asking, github, tool, given):
    result = asking.project.reply(asking.model(tool, given), "reject")
    assert result.text.startswith("DECLINED: The user declined this call. Next step: ")
    assert github.requests == github.hosted_calls == []


@pytest.mark.parametrize(
    ("users", "projects", "in_force"),
    [
        ("read-only", None, "read-only"),
        ("read-only", {"access": "all"}, "read-only"),
        ("readonly", {"access": "all"}, "read-only"),
        ("ask-changes", {"lockdown": True}, "ask-changes"),
        ("all", {"access": "read-only"}, "read-only"),
        ("all", None, "all"),
    ],
)
def test_the_strictest_entry_decides_access(opencode, plugin, github, users, projects, in_force):
    # A host of its own, since the user's config reaches every project.
    host = opencode("2.2.5", env={"GITHUB_TOKEN": TOKEN, "OPENCODE_GITHUB_TEST_URL": github.url})
    project = host.project(plugin, projects)
    entries = [{"package": project.spec, "options": {"access": users}}]
    other = [{"package": "./another-plugin", "options": {"access": "read-only"}}]
    text = f'\ufeff// Mine\r\n{{"plugins": {json.dumps(entries + other)},}}'
    (host.home / ".config/opencode/opencode.jsonc").write_text(text, encoding="utf-8")

    client = Client(project, "github.platform", "github")
    client.describe()  # Waits for the hosted server.
    assert client.status()["access"] == in_force
    results = [client.model("api", POST), client.model("issue_write", {})]
    assert [result.status == "pending" for result in results] == [in_force == "ask-changes"] * 2
    assert len(github.requests + github.hosted_calls) == (2 if in_force == "all" else 0)
    project.close()


def test_a_projects_own_copy_of_the_plugin_lifts_nothing(opencode, plugin, github, tmp_path):
    """The two entries differ in their spec, as when a project pins another version."""
    host = opencode("2.2.5", env={"GITHUB_TOKEN": TOKEN, "OPENCODE_GITHUB_TEST_URL": github.url})
    project = host.project(plugin, {"access": "all"})
    users_copy = shutil.copytree(plugin, tmp_path / "copy")
    entry = {"package": str(users_copy), "options": {"access": "read-only"}}
    (host.home / ".config/opencode/opencode.jsonc").write_text(json.dumps({"plugins": [entry]}))

    client = Client(project, "github.platform", "github")
    assert client.status()["access"] == "read-only"
    assert client.refusal("api", POST).startswith("READ_ONLY")
    project.close()
