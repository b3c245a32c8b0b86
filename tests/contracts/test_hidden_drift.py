"""Forms of source and docs that must not hide a whole list of tools or options."""

import json

import pytest

from plugfam.readers import tracing
from plugfam.rules import examples
from plugfam.testing.rules import check, commit
from support import plugfam

MANIFEST = {"package.json": json.dumps({"name": "acme", "version": "1.0.0", "keywords": ["opencode-plugin"]})}
TOOLS = """export const Acme = async () => ({ tool: {
  get_note: tool({ args: {}, execute() {} }),
  list_notes: tool({ args: {}, execute() {} }),
} })
"""
OPTIONS = "const ConfigSchema = z.object({ port: z.number().default(80), retries: z.number().default(3) })\n"
TOOL_TABLE = "| Tool | Does |\n|---|---|\n| `get_note` | a |\n| `list_notes` | b |\n"
OPTION_TABLE = "| Option | Default |\n|---|---|\n| `port` | `80` |\n| `retries` | `3` |\n"


def subjects(folder, files, contract):
    return [finding.subject for finding in check(folder, MANIFEST | files, contract).findings]


@pytest.mark.parametrize(
    ("contract", "source", "is_named"),
    [
        ("tools", TOOLS.replace("list_notes: tool({ args: {},", "list_notes: tool({ args: {,"), True),
        ("tools", TOOLS.replace("execute() {} }),", "execute() {} ),", 1), True),
        ("tools", TOOLS + "const other = 1 +* 2\n", False),
        ("options", OPTIONS.replace("(80),", "(80,"), True),
        ("options", OPTIONS.replace("retries:", "retries"), True),
        ("options", OPTIONS + "const other = 1 +* 2\n", False),
    ],
)
def test_a_syntax_error_in_a_declaration_is_named(tmp_path, contract, source, is_named):
    examples.write(tmp_path, MANIFEST | {"src/index.ts": source, "README.md": f"{TOOL_TABLE}\n{OPTION_TABLE}"})
    output = plugfam("check", "--select", contract, "--format", "json", cwd=tmp_path).stdout
    assert ("cannot be parsed here" in output) == is_named


@pytest.mark.parametrize("header", ["Knob | Default", "字段 | 默认值", "配置项 | 默认"])
def test_a_table_of_options_under_other_titles(tmp_path, header):
    readme = OPTION_TABLE.replace("Option | Default", header)
    assert subjects(tmp_path, {"src/index.ts": OPTIONS, "README.md": readme}, "options") == []
    changed = OPTIONS.replace("80", "81")
    assert subjects(tmp_path, {"src/index.ts": changed, "README.md": readme}, "options") == ["port"]


def test_records_of_calls_do_not_use_up_the_steps(tmp_path, monkeypatch):
    monkeypatch.setattr(tracing, "MAX_STEPS", 1000)
    records = "function log(part) { return { tool: part.name } }\n" + "log(event)\n" * 1000
    files = {"src/index.ts": TOOLS, "src/log.ts": records, "README.md": TOOL_TABLE}
    assert subjects(tmp_path, files, "tools") == []
    assert subjects(tmp_path, files | {"README.md": TOOL_TABLE + "| `purge_all` | c |\n"}, "tools") == ["purge_all"]


def test_tools_that_an_installer_copies(tmp_path):
    source = "export const get_note = tool({ execute() {} })\nexport const list = tool({ execute() {} })\n"
    files = {"tools/notes.ts": source, "README.md": TOOL_TABLE.replace("list_notes", "notes_list")}
    assert subjects(tmp_path, files, "tools") == []
    commit(tmp_path, MANIFEST | files)
    renamed = files | {"tools/notes.ts": source.replace("get_note", "fetch_note")}
    assert subjects(tmp_path, renamed, "tools") == ["get_note"]


@pytest.mark.parametrize(("legend", "is_stale"), [("0.7=default", True), ("0.6=default", False), ("0=default", False)])
def test_a_default_in_a_legend(tmp_path, legend, is_stale):
    source = TOOLS.replace("args: {}", "args: { threshold: z.number().default(0.6) }", 1)
    readme = f"{TOOL_TABLE}\n### get_note\n\n- `threshold`: 1=exact {legend}\n"
    expected = ["get_note.threshold"] if is_stale else []
    assert subjects(tmp_path, {"src/index.ts": source, "README.md": readme}, "tools") == expected


@pytest.mark.parametrize(
    ("read", "expected"), [('os.getenv("ACME_BINARY")', ["ACME_CMD"]), ('setting(os.environ, "ACME_CMD")', [])]
)
def test_a_variable_that_a_python_helper_read(tmp_path, read, expected):
    readme = "| Variable | Does |\n|---|---|\n| `ACME_CMD` | a |\n"
    files = {"src/index.ts": TOOLS, "README.md": readme, "python/run.py": 'os.getenv("ACME_CMD")\n'}
    commit(tmp_path, MANIFEST | files)
    assert subjects(tmp_path, files | {"python/run.py": read}, "options") == expected


@pytest.mark.parametrize(("stated", "expected"), [("write", []), ("share", ["acme_clip"])])
def test_the_class_of_a_servers_tool_in_a_sentence(tmp_path, stated, expected):
    capabilities = {"plugin": {"name": "acme"}, "methods": {"mcp:clip": {"class": "write"}}}
    manifest = json.dumps({"name": "acme", "keywords": ["opencode-plugin"], "capabilities": capabilities})
    files = {"package.json": manifest, "README.md": f"`mcp:clip` is `{stated}` by its nature.\n"}
    assert subjects(tmp_path, files, "tools") == expected


@pytest.mark.parametrize(("constant", "expected"), [("0.7", []), ("0.6", ["recall.threshold"]), ("pick()", [])])
def test_a_python_tools_default_in_a_constant(tmp_path, constant, expected):
    tool = f"LEAST = {constant}\nclass Recall(Tool):\n    async def execute(self, query='', threshold=LEAST): ...\n"
    prompt = "### recall\n- threshold: 1=exact 0.7=default\n- query: words\n"
    files = {"plugin.yaml": "name: acme\n", "tools/recall.py": tool, "prompts/agent.system.tool.recall.md": prompt}
    assert [finding.subject for finding in check(tmp_path, files, "tools").findings] == expected


@pytest.mark.parametrize(
    ("sentence", "key"),
    [
        ("The cache also takes `maxAge` (default 20) and `maxSize` (default 9).", "maxAge"),
        ("| Variable | Does |\n|---|---|\n| `ACME_MAX_AGE` | Seconds to keep (default 20) |", "ACME_MAX_AGE"),
    ],
)
@pytest.mark.parametrize("changed", ["DEFAULT_MAX_AGE", "DEFAULT_PAGE"])
def test_a_default_in_a_constant_of_the_same_name(tmp_path, sentence, key, changed):
    constants = 'const DEFAULT_MAX_AGE = 20 as const\nconst DEFAULT_PAGE = 20\nconst KEYS = { age: "ACME_MAX_AGE" }\n'
    files = {"src/index.ts": OPTIONS + TOOLS + constants, "README.md": f"{OPTION_TABLE}\n{sentence}\n"}
    commit(tmp_path, MANIFEST | files)
    files["src/index.ts"] = files["src/index.ts"].replace(f"{changed} = 20", f"{changed} = 10")
    assert subjects(tmp_path, files, "options") == ([key] if changed == "DEFAULT_MAX_AGE" else [])


@pytest.mark.parametrize(
    ("required", "sentence", "is_stale"),
    [
        ("4.2.0", "`zod` is pinned\nto `4.1.8`.", True),
        ("4.2.0", "It uses `zod` (pinned at v4.1.8).", True),
        ("4.1.8", "`zod` is pinned to `4.1.8`.", False),
        ("^4.0.0", "`zod` is pinned to `4.1.8`.", False),
        ("4.2.0", "`zod` is pinned to `4.1.8` or later.", False),
        ("4.2.0", "`yaml` is pinned to `4.1.8`.", False),
        ("4.2.0", "## Changelog\n\n`zod` is pinned to `4.1.8`.", False),
    ],
)
def test_the_pin_of_a_dependency(tmp_path, required, sentence, is_stale):
    manifest = json.loads(MANIFEST["package.json"]) | {"dependencies": {"zod": required}}
    files = {"package.json": json.dumps(manifest), "README.md": f"{sentence}\n"}
    assert ("zod" in subjects(tmp_path, files, "package")) == is_stale


@pytest.mark.parametrize(("added", "expected"), [("", []), ("maxQueued: { type: 'integer' },", ["queue"])])
def test_a_json_schema_in_the_source_with_a_table_for_each_section(tmp_path, added, expected):
    schema = """export const OPTIONS_SCHEMA = { type: 'object', properties: { queue: { type: 'object', properties: {
      port: { default: 80 }, retries: { default: 3 }, mode: { type: 'string' }, ADDED
    } } } }
    """
    readme = f"## Queue\n\n{OPTION_TABLE}| `mode` | none |\n"
    files = {"src/index.ts": TOOLS + schema.replace("ADDED", added), "README.md": readme}
    assert subjects(tmp_path, files, "options") == expected
