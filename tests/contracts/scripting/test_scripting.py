import json

import pytest

from plugfam.testing.rules import check, mend
from support import fired, under

CALL = "opencode api post /api/rpc/acme.widgets.tools/find"
HEADER = '-H "x-opencode-directory:$PWD"'
SCHEMA = {
    "type": "object",
    "required": ["q"],
    "additionalProperties": False,
    "properties": {
        "q": {"type": "string"},
        "n": {"type": "integer"},
        "state": {"enum": ["open"]},
        "verb": {"enum": ["GET"]},
        "input": {},
    },
}


def body(given):
    return f"""-d '{{"input":{{"sessionID":"ses_1","input":{given}}}}}'"""


BODY = body('{"q":"bolt"}')


def plugin(text, name="acme.widgets", **files):
    return {
        "package.json": '{"keywords": ["opencode"]}',
        "src/index.ts": f'const ID = "{name}"\nexport const PLUGIN_ID = ID\nserve(`${{PLUGIN_ID}}.engine`, {{ probe: 1 }})',
        "rpc.json": json.dumps({"version": 1, "id": f"{name}.tools", "methods": [{"name": "find", "input": SCHEMA}]}),
        "README.md": text,
        **files,
    }


def fenced(script):
    return f"```sh\n{script}\n```\n"


@pytest.mark.parametrize(
    "script",
    [
        f"{CALL} {HEADER} {BODY}",
        f"{CALL} \\\n  {HEADER} \\\n  {BODY}",
        f"{CALL} {HEADER} " + body('{\n  "q": "a#b"\n}'),
        f"# First\n{CALL} {HEADER} {BODY}\n\n# Again\n{CALL} {BODY} {HEADER} | jq .output",
        f"opencode api post /api/rpc/acme.widgets.tools/<method> {HEADER} " + body("{…}").replace("ses_1", "<id>"),
        f"opencode api post /api/rpc/<plugin id>.tools/<method> {HEADER} -d '{{…}}'",
        f"{CALL} {HEADER} " + body('{"q":"…","state":"STATE","n":<count>}'),
        f"{CALL} {HEADER} " + body('{"n":1, ...}'),
        f"{CALL} {HEADER} " + body('{"q":"x","input":{"account":1}}'),
        f"""{CALL} {HEADER} --data '{{ "input": {{ "sessionID": "s", "account": "a", "input": {{ "q": "x" }} }} }}'""",
        f"""opencode api post /api/rpc/acme.widgets/status {HEADER} -d '{{"input":{{}}}}'""",
        f"""opencode api post /api/rpc/acme.widgets.tools/describe {HEADER} -d '{{"input":{{"sessionID":"s"}}}}'""",
        f"""opencode api post /api/rpc/acme.widgets.engine/start {HEADER} -d '{{"input":{{"loud":true}}}}'""",
        f"opencode api post /api/rpc/acme.widgets.tools/probe {HEADER} {BODY}",
        f"{CALL} {HEADER} {BODY}\nopencode api post /api/rpc/x.posts.tools/find {HEADER} {BODY}",
        f"opencode api post /api/rpc/x.posts.tools/search {HEADER} {BODY}",
        f"{CALL.replace('find', 'METHOD')} {HEADER} {BODY}",
        f"{CALL} -H 'x-opencode-directory:'\"$PWD\" {BODY}",
        'opencode api POST "/api/rpc/acme.widgets.tools/find" --header="X-OpenCode-Directory: $PWD" -d "$body"',
        rf'OUT=$({CALL} {HEADER} -d "{{\"input\":{{\"sessionID\":\"$SID\",\"input\":{{\"q\":\"x\",\"n\":$N}}}}}}" | jq .)',
        f"""{CALL} {HEADER} -d '{{"input":{{"sessionID":"'"$SID"'","input":{{"q":"x"}}}}}}'""",
        f'$ {CALL} {HEADER} {BODY}\n{{"output": "it\'s here"}}',
        f"npx opencode api post '/api/rpc/acme.widgets.tools/find?location[directory]=/p' {BODY}",
        f'{CALL} {HEADER} -d "$(cat <<\'END\'\n{{"input": (1)}}\nEND\n)"',
        f"{CALL} {HEADER} {BODY}\n# {CALL}\ncurl http://localhost/api/rpc/acme.widgets.tools/find",
    ],
)
def test_each_form_of_a_right_call_passes(tmp_path, script):
    report = check(tmp_path, plugin(fenced(script)), "scripting")
    assert (fired(report), report.packages[0].contracts["scripting"].status) == ([], "pass")


@pytest.mark.parametrize(
    ("script", "rule", "marked"),
    [
        (f"{CALL}x {HEADER} {BODY}", "unknown-method", "findx"),
        (f"{CALL.replace('.tools', '.tui')} {HEADER} {BODY}", "unknown-rpc", "acme.widgets.tui"),
        (f"{CALL.replace('acme.widgets', 'old.name')} {HEADER} {BODY}", "unknown-rpc", "old.name.tools"),
        (f"{CALL} -H x-opencode-dir:/p {BODY}", "no-location", "x-opencode-dir:/p"),
        (f"{CALL} --param 'location[directory]=/p' {BODY}", "no-location", "/api/rpc/acme.widgets.tools/find"),
        (f"{CALL} -H 'x-opencode-directory:$PWD' {BODY}", "no-location", "x-opencode-directory:$PWD"),
        (f"{CALL}\n  {HEADER} {BODY}", "malformed-call", "/api/rpc/acme.widgets.tools/find"),
        (f"{CALL} \\ \n  {HEADER} {BODY}", "malformed-call", "/api/rpc/acme.widgets.tools/find"),
        (f"{CALL.replace('.tools', '')} {HEADER} {BODY}", "wrong-envelope", "acme.widgets"),
        (f"{CALL} {HEADER} {BODY.replace('sessionID', 'session')}", "wrong-envelope", '"session"'),
        (f"""{CALL} {HEADER} -d '{{"sessionID":"s","input":{{"q":""}}}}'""", "wrong-envelope", '"sessionID"'),
        (f"{CALL} {HEADER} " + body('{"query":"x"}'), "wrong-input", '"query"'),
        (f"{CALL} {HEADER}\n  {BODY}", "malformed-call", "/api/rpc/acme.widgets.tools/find"),
        (f"{CALL.replace('post', 'get')} {HEADER} {BODY}", "malformed-call", "get"),
        (f"{CALL} {HEADER} {BODY[:-1]}", "malformed-call", "/api/rpc/acme.widgets.tools/find"),
        (f"{CALL} {HEADER} \\\n" + body('{"q":"é",}'), "malformed-call", "}"),
        (
            f"""{CALL} {HEADER} -d '{{"input":{{"sessionID":"s","input":{{"q":""}},"agent":1}}}}'""",
            "wrong-envelope",
            '"agent"',
        ),
        (f"""{CALL} {HEADER} -d '{{"input":{{"sessionID":"","input":{{"q":""}}}}}}'""", "wrong-envelope", '""'),
        (f"{CALL.replace('find', 'describe')} {HEADER} {BODY}", "wrong-envelope", '"input"'),
        (f"{CALL} {HEADER} " + body("{}"), "wrong-input", '"input"'),
        (f"{CALL} {HEADER} " + body('{"q":1}'), "wrong-input", "1"),
        (f"{CALL} {HEADER} " + body('{"q":"x","verb":"POST"}'), "wrong-input", '"POST"'),
        (f"{CALL} {HEADER} " + body('{"z":1, …}'), "wrong-input", '"z"'),
    ],
)
@pytest.mark.parametrize("lead", ["", "> ", "  "])
def test_a_wrong_call_is_marked_where_it_is_wrong(tmp_path, script, rule, marked, lead):
    text = "- Run:\n\n" + "".join(lead + line for line in fenced(script).splitlines(keepends=True))
    (finding,) = check(tmp_path, plugin(text), "scripting").findings
    assert finding.rule == f"scripting/{rule}"
    assert text.splitlines()[finding.at.line - 1][finding.at.column - 1 :][: finding.at.width].strip(",") in (
        marked,
        "",
    )
    assert finding.at.width


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        ("Run `opencode api post /api/rpc/acme.widgets.tools/<tool> ...`.", []),
        (f'Run `{CALL}` with a body such as `{{"input": <the input>}}`.', []),
        ("Send `POST /api/rpc/acme.widgets.tools/fnd`.", ["scripting/unknown-method"]),
        (f"Run `{CALL}\n{BODY}`.", ["scripting/no-location"]),
    ],
)
def test_inline_code_is_a_sketch_unless_it_has_a_body(tmp_path, prose, expected):
    assert fired(check(tmp_path, plugin(fenced(f"{CALL} {HEADER} {BODY}") + prose), "scripting")) == expected


@pytest.mark.parametrize(
    "source",
    [
        {"package.json": json.dumps({"jelly": {"tools": [{"name": "acme.list-all"}]}})},
        {"package.json": json.dumps({"capabilities": {"plugin": {}, "methods": {"mcp:*": {}}}})},
        {"test/fixtures/live-tools.json": json.dumps({"tools": [{"name": "list-all", "inputSchema": {}}]})},
        {"src/tools.ts": 'const TOOLS = ["acme_list-all"]'},
    ],
)
def test_any_source_makes_a_method_known(tmp_path, source):
    files = plugin(fenced(f"{CALL.replace('find', 'list-all')} {HEADER} {BODY}"), **{"src/old.ts": '// "list-all"'})
    assert fired(check(tmp_path, files, "scripting")) == ["scripting/unknown-method"]
    assert fired(check(tmp_path, source, "scripting")) == []


def test_another_plugins_call_is_held_to_that_plugin(tmp_path):
    text = fenced(f"opencode api post /api/rpc/x.posts.tools/find {HEADER} " + body('{"query":1,"q":""}'))
    files = under("packages/acme", plugin(text)) | under("packages/x", plugin("", "x.posts"))
    (finding,) = check(tmp_path, files, "scripting").findings
    assert (finding.rule, finding.related[0].path) == ("scripting/wrong-input", "packages/x/rpc.json")


def test_a_call_to_a_plugin_that_states_no_id_is_not_compared_with_our_id(tmp_path):
    text = fenced(f"opencode api post /api/rpc/posts.tools/find {HEADER} {BODY}")
    without_id = {"package.json": '{"name": "posts", "keywords": ["opencode"]}'}
    files = under("packages/acme", plugin(text)) | under("packages/posts", without_id)
    assert fired(check(tmp_path, files, "scripting")) == []


def test_the_header_goes_after_a_quoted_path(tmp_path):
    script = f'opencode api post "/api/rpc/acme.widgets.tools/find"{{}} \\\n  {BODY}'
    assert fired(mend(tmp_path, plugin(fenced(script.replace("{}", "", 1))), "scripting")) == []
    assert (tmp_path / "README.md").read_text() == fenced(script.replace("{}", f" {HEADER}", 1))


def test_a_schema_never_makes_us_read_a_file(tmp_path):
    (tmp_path / "outside.json").write_text("{}")
    record = {
        "version": 1,
        "id": "acme.widgets.tools",
        "methods": [{"name": "find", "input": {"$ref": (tmp_path / "outside.json").as_uri()}}],
    }
    files = plugin(fenced(f"{CALL} {HEADER} {BODY}"), **{"rpc.json": json.dumps(record)})
    assert fired(check(tmp_path / "acme", files, "scripting")) == ["scripting/unreadable"]


def test_an_id_that_cannot_be_found_names_its_setting(tmp_path):
    files = plugin(fenced(f"{CALL} {HEADER} {BODY}"), **{"src/index.ts": 'add("find")', "rpc.json": False})
    (finding,) = check(tmp_path, files, "scripting").findings
    assert (finding.rule, "scripting.id" in finding.help) == ("scripting/unreadable", True)
    assert fired(check(tmp_path, {"plugfam.toml": 'scripting.id = "acme.widgets"'}, "scripting")) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [("## Errors", []), ("A script may get `SESSION_UNKNOWN`.", []), ("An ask is refused.", ["refusals"])],
)
def test_a_passing_word_does_not_cover_the_refusals(tmp_path, text, expected):
    guide = f"Send the location, and read the result.\n\n{fenced(f'{CALL} {HEADER} {BODY}')}\n{text}"
    report = check(tmp_path, plugin("", **{"docs/scripting.md": guide}), "scripting")
    assert [finding.subject for finding in report.findings] == expected
