"""Which tools are read from source, as `plugfam show` prints them."""

import json

import pytest
from click.testing import CliRunner

from plugfam.cli import main
from plugfam.rules.examples import write

TOOL = "tool({ args: { id: z.string() }, execute() {} })"
LIBRARY = f"export const made = () => {TOOL}\nexport const all = {{ a: made(), b: made() }}\n"


def show(folder, source, *options, path="src/index.ts"):
    write(folder, {"package.json": '{"name": "acme", "keywords": ["opencode"]}', path: source})
    result = CliRunner().invoke(main, ["show", str(folder), *options])
    assert result.exit_code == 0, result.output
    return result.output


def tools(folder, source, **where):
    return json.loads(show(folder, source, "--format", "json", **where))["parts"]["tools"]


@pytest.mark.parametrize(
    "source",
    [
        f"export default () => ({{ tool: {{ a: {TOOL}, 'b': {TOOL} }} }})",
        'import { all } from "./library.js"\nexport default () => ({ tool: all })',
        'import * as library from "@/library"\nexport default () => ({ tool: { ...library.all } })',
        f"function f(on) {{ const a = {TOOL}; return {{ tool: {{ a, ...(on ? {{ b: a }} : {{}}) }} }} }}",
        f"function f() {{ const tool = {{ a: {TOOL} }}; tool.b = tool.a; return {{ tool }} }}",
        f"const m = {{}}; for (const n of ['a', 'b']) m[n] = {TOOL}; hooks.tool = m",
        f"let m = {{}}; m = {{ ...m, a: {TOOL} }}; m = {{ ...m, b: m.a }}; hooks.tool = m",
        f"const m = {{ a: {TOOL}, b: {TOOL} }}; for (const n of Object.keys(m)) m[n] = m[n]; hooks.tool = m",
        f"const m = {{ a: {TOOL} }}; Object.assign(m, {{ b: {TOOL} }}); const hooks = {{ tool: m }}",
        f"const hooks = {{ tool: Object.fromEntries(['a', 'b'].map((n) => [n, {TOOL}])) }}",
        """ctx.tool.transform((editor) => {
          const add = (name) => editor.add({ name, input: { type: "object", properties: { id: {} } } })
          add("a"); add("b") })""",
        """const ALL = { a: z.object({ id: z.string() }), b: z.object({}).extend({ id: z.string() }).strict() }
        ctx.tool.transform((e) => { for (const [name, input] of Object.entries(ALL)) e.add({ name, input }) })""",
        """const put = (name, to) => to.add({ name, input: z.object({ id: z.string() }) })
        function addAll(editor) { put("a", editor); put("b", editor) }
        ctx.tool.transform(addAll)""",
        """server.registerTool("a", { inputSchema: { id: z.string() } }, run)
        server.tool("b", "Text.", { id: z.string() }, run)""",
    ],
)
def test_the_usual_forms(tmp_path, source):
    write(tmp_path, {"src/library.ts": LIBRARY})
    part = tools(tmp_path, source)
    parameters = {tool["name"]: [field["name"] for field in tool["parameters"]["items"]] for tool in part["items"]}
    assert (parameters, part["complete"]) == ({"a": ["id"], "b": ["id"]}, True)


@pytest.mark.parametrize(
    "source",
    [
        "log({ tool: input.tool, args })",
        "const counts = { tool: { calls: 1 } }",
        f"// tool: {{ a: {TOOL} }}",
        "const TOOLS = [{ name: 'git' }]",
        "const x = { tool: { ...; ctx.tool.transform(",
    ],
)
def test_what_is_no_tool(tmp_path, source):
    assert tools(tmp_path, source)["items"] == []


@pytest.mark.parametrize(
    "more",
    [
        "const more = () => ({ ...more() })",
        "const all = [{}]; for (const one of all) all.push(one.next); const more = () => Object.fromEntries(all)",
    ],
)
def test_a_value_that_is_made_of_itself_leaves_a_gap(tmp_path, more):
    source = f"{more}\nconst hooks = {{ tool: {{ a: {TOOL}, ...more() }} }}"
    assert not tools(tmp_path, source)["complete"]


def test_tools_that_are_filtered_in_place_are_found_and_leave_a_gap(tmp_path):
    source = f"""let all; all = {{ a: {TOOL}, b: {TOOL} }}
    all = Object.fromEntries(Object.entries(all).filter(([name]) => !disabled.has(name)))
    hooks.tool = all"""
    part = tools(tmp_path, source)
    assert ([tool["name"] for tool in part["items"]], part["complete"]) == (["a", "b"], False)


def test_tool_files_are_named_after_the_file(tmp_path):
    source = f"export default {TOOL}\nexport const add = {TOOL}\nconst unused = {TOOL}"
    part = tools(tmp_path, source, path=".opencode/tool/math.ts")
    assert [tool["name"] for tool in part["items"]] == ["math", "math_add"]


def test_classes_that_are_computed(tmp_path):
    source = """const make = (name, paid) => ({ name, paid })
    const ALL = [make("get", false), make("send", true)]
    const READ_TOOLS = ALL.filter((t) => !t.paid).map((t) => t.name)
    const DELETE_TOOLS = ALL.filter(({ name }) => name === "send").map((t) => t.name)"""
    classes = {tool["name"]: tool["tool_class"] for tool in tools(tmp_path, source)["items"]}
    assert classes == {"get": "read", "send": "destructive"}


def test_the_text_has_places_and_what_was_not_read(tmp_path):
    text = show(tmp_path, f"const hooks = {{ tool: {{\n'a\x1b': {TOOL},\n...remote() }} }}")
    assert "(id)\n    src/index.ts:2 (source)" in text
    assert "Not read: `remote()` cannot be worked out without running it, at src/index.ts:3" in text
    assert "\x1b" not in text
