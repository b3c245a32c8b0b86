import json

import pytest

from plugfam.testing.rules import check
from support import changed, passing

PACKAGE = passing("jelly")
SETTING = "contributes.settings.0"
GONE = object()


def declared(changes):
    """The example, with each value put at its dotted path in the declaration."""
    manifest = json.loads(PACKAGE["package.json"])
    for path, value in changes.items():
        *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
        holder = manifest["jelly"]
        for step in steps:
            holder = holder[step]
        if value is GONE:
            del holder[last]
        else:
            holder[last] = value
    return {**PACKAGE, "package.json": json.dumps(manifest, indent=2)}


def found(folder, files):
    return [finding.rule.removeprefix("jelly/") for finding in check(folder, files, "jelly").findings]


@pytest.mark.parametrize(
    "host",
    ["a.example/x", "a.example:443", "*.a.example", "A.example", "localhost", "192.0.2.1", "a..example", "a.b\n"],
)
def test_an_image_host_is_a_plain_name(tmp_path, host):
    assert found(tmp_path, declared({"imageHosts.0": host})) == ["malformed"]


NATIVE = [{"v": 1, "capability": "widgets", "view": "widgets", "read": "rename.preview"}]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"summary": "Tasks, and what is allowing them."}, []),
        ({"summary": "Asks before a change."}, ["malformed"]),
        ({"summary": "No full stop"}, ["malformed"]),
        ({"title": "é" * 60}, []),
        ({"title": "é" * 61}, ["malformed"]),
        ({"tools.0.effect": "yes"}, ["malformed"]),
        ({"tools.0.readonly": True}, ["unknown-key"]),
        ({f"{SETTING}.hint": "x"}, ["malformed"]),
        ({"rpc.0.name": "act.x", "actions.0.preview": "act.x"}, ["malformed"]),
        ({"signIns": [{"id": "a", "label": "Acme", "server": "acme"}]}, []),
        ({"signIns": [{"id": "a", "label": "Acme MCP", "server": "acme"}]}, ["malformed"]),
        ({"signIns": [{"id": "a", "label": "Acme", "server": "acme", "integration": "acme"}]}, ["malformed"]),
        ({"signIns": [{"id": "a", "label": "Acme"}]}, ["malformed"]),
        ({"imageRead": {"method": "rename.preview"}}, []),
        ({"imageRead": {"method": "images.read"}}, ["unknown-name"]),
        ({"imageRead": {"method": "rename.preview"}, "rpc.0.readOnly": False, "actions": []}, ["not-read-only"]),
        ({"rpc.0.permission": "acme_other"}, ["unknown-name"]),
        ({"actions.0.tool": "acme_save_widget"}, ["unknown-name"]),
        ({"actions.0.summary": ["name"]}, ["unknown-name"]),
        ({"views.0.page": GONE}, ["unknown-name"]),
        ({"views.0.tools": ["acme_get_widget", "acme.save_widget"]}, []),
        ({"views.0.rpc": ["other"]}, ["unknown-name"]),
        ({"nativeData": NATIVE, "views.0.rpc": ["rename.preview"], "views.0.grants": ["rpc"]}, []),
        ({"nativeData": NATIVE, "views.0.rpc": ["rename.preview"], "views.0.grants": ["data"]}, ["unknown-name"]),
        ({f"{SETTING}.visibleWhen": {"setting": "other", "equals": True}}, ["unknown-name"]),
        ({"views.0.page": "./views/widgets.html"}, []),
        ({"views.0.page": "views/Widgets.html"}, ["unshipped"]),
        ({"views.0.page": "../widgets.html"}, ["unshipped"]),
        ({"rpc.0.output": {"properties": {"pattern": {"type": "string"}}, "default": {"pattern": "x"}}}, []),
        ({"rpc.0.output": {"properties": {"enum": {"anyOf": [{"pattern": "x"}]}}}}, ["schema-pattern"]),
        ({"tools.0.name": "acme-*.get_widget"}, []),
        ({"tools.1.permission": "acme_store"}, ["permission"]),
    ],
)
def test_the_declaration(tmp_path, changes, expected):
    assert found(tmp_path, declared(changes)) == expected


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({"type": "number", "min": 0.1, "max": 1, "step": 0.1, "default": 0.7}, None),
        ({"type": "number", "min": 1, "step": 2, "default": 3, "integer": True}, None),
        ({"type": "number", "default": 10**400, "step": 1}, None),
        ({"type": "number", "min": 1, "step": 2, "default": 4}, "has its default between two steps"),
        ({"type": "number", "max": 3, "default": 4}, "has its default out of bounds"),
        ({"type": "number", "min": 5, "max": 3, "default": 4}, "has its `min` above its `max`"),
        ({"type": "number", "integer": True, "default": 1.5}, "takes whole numbers, and its default is none"),
        ({"type": "number", "default": True}, "is a number, which cannot default to `true`"),
        ({"type": "boolean", "default": "true"}, 'is a boolean, which cannot default to `"true"`'),
        ({"type": "secret", "default": "hunter2"}, "is a secret, which takes no `default`"),
        ({"type": "string", "min": 1}, "is a string, which takes no `min`"),
        ({"enum": ["a", "b"], "choices": [{"value": "a"}, {"value": "b"}]}, "has both `enum` and `choices`"),
    ],
)
def test_a_setting_agrees_with_itself(tmp_path, keys, fault):
    files = declared({SETTING: {"key": "size", "label": "Size", "description": "", "type": "string", **keys}})
    messages = [finding.message for finding in check(tmp_path, files, "jelly").findings]
    assert messages == ([f"The setting `size` {fault}"] if fault else [])


def test_a_tool_declared_twice_is_one_finding(tmp_path):
    tools = json.loads(PACKAGE["package.json"])["jelly"]["tools"]
    assert found(tmp_path, declared({"tools": [*tools, tools[1]]})) == ["duplicate"]


@pytest.mark.parametrize("value", [None, 7, "text", [None], [[]], {"a": None}])
@pytest.mark.parametrize(
    "path", ["tools", "tools.0", "tools.0.name", "rpc.0", "rpc.0.input", "actions.0", "views.0.page", SETTING]
)
def test_a_value_of_any_shape_crashes_no_rule(tmp_path, path, value):
    assert not [it for it in check(tmp_path, declared({path: value}), "jelly", "access").findings if "crash" in it.rule]


RECORD = json.dumps({"version": 1, "id": "acme.tools", "methods": [{"name": "get_widget", "class": "send"}]})
IS_A_WRITE = "`acme_get_widget` is declared `readOnly`, but it is a write"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"src/tools.ts": 'const WRITE_TOOLS = ["get_widget", "save_widget"]'}, [IS_A_WRITE]),
        ({"src/tools.ts": 'const KNOWN_TOOLS = { all: { write: ["get_widget", "save_widget"] } }'}, [IS_A_WRITE]),
        ({"src/tools.ts": 'tool("get_widget")\ntool("save_widget")', "rpc.json": RECORD}, [IS_A_WRITE]),
        ({"src/tools.ts": 'const READ_TOOLS = ["get_widget"]', "src/save.ts": 'tool({ name: "save_widget" })'}, []),
        ({"src/tools.ts": 'const READ_TOOLS = ["get_widget"]'}, ["The source has no tool `acme_save_widget`"]),
        (changed(PACKAGE, "src/tools.ts", "save_widget", "save_gadget"), ["The source has no tool `acme_save_widget`"]),
        ({"src/tools.ts": "export const tools = await server.list()"}, []),
    ],
)
def test_tools_against_the_source(tmp_path, files, expected):
    assert [finding.message for finding in check(tmp_path, PACKAGE | files, "jelly").findings] == expected


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ('<script type="module" src="a.js"></script>', ["unsafe-view"]),
        ('<script>fetch("https://a.example"); localStorage.a</script>', ["unsafe-view"] * 2),
        ("<!-- no innerHTML --><script>// no fetch()\n/* localStorage */ prefetch()</script><p>We fetch.</p>", []),
    ],
)
def test_a_view_keeps_to_its_grants(tmp_path, page, expected):
    assert found(tmp_path, {**PACKAGE, "views/widgets.html": page}) == expected


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        ("Default rule", "**ask**, and the prompt is the yes", ["maybe-wrong-effect"]),
        ("Effect", "denied", ["maybe-wrong-effect"]),
        ("Default rule", "allowed: it only saves", []),
        ("Default rule", "asks when it overwrites", []),
        ("Default rule", "ask for a new one, else allow", []),
        ("We recommend", "ask", []),
    ],
)
def test_a_table_states_the_declared_effect(tmp_path, column, cell, expected):
    table = f"| What | {column} |\n|---|---|\n| `bash`, `acme_save_widget` | {cell} |\n"
    assert found(tmp_path, PACKAGE | {"docs/permissions.md": table}) == expected
