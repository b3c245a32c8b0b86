import json

import pytest

from plugfam.surface.access.permissions import PermissionRule, Permissions, compare
from plugfam.testing.rules import check, commit, mend
from support import changed, fired, passing

PACKAGE = passing("access")
WILDCARD, READ, WRITE = "acme_*", "acme_get_widget", "acme_save_widget"


def block(change):
    return [
        PermissionRule(WILDCARD, "*", change),
        PermissionRule(READ, "*", "allow"),
        PermissionRule(WRITE, "*", change),
    ]


def fenced(rules):
    return "```json\n[\n" + ",\n".join(f"  {json.dumps(rule.as_dict())}" for rule in rules) + "\n]\n```\n"


def table(rules):
    rows = "".join(f"| `{rule.action}` | `{rule.resource}` | `{rule.effect}` |\n" for rule in rules)
    return f"| Action | Resource | Effect |\n|---|---|---|\n{rows}"


def with_doc(text, files=PACKAGE):
    return {**files, "docs/rules.md": text}


def with_jelly(**keys):
    manifest = json.loads(PACKAGE["package.json"])
    jelly = {key: value for key, value in (manifest["jelly"] | keys).items() if value}
    return {**PACKAGE, "package.json": json.dumps({**manifest, "jelly": jelly})}


def messages(folder, files):
    return [finding.message for finding in check(folder, files, "access").findings]


@pytest.mark.parametrize("form", [fenced, table])
@pytest.mark.parametrize(
    ("lead", "change"),
    [
        ("The default block:", "allow"),
        ("<details>\n<summary>The default block</summary>", "allow"),
        ('The plugin inserts this, generated from\n`defaultRules("ask-changes")`:', "ask"),
        ('`access: "read-only"` denies writes. It turns on the server\'s own mode too:', "deny"),
        ('Set `access` to `"ask-changes"` or `"read-only"`, or write your own rules. The default block:', "allow"),
        ('`access` may be `"ask-changes"` or `"read-only"`. The default block:', "allow"),
        ('`access: "read-only"` denies writes. The default block:', "allow"),
        ('Unlike `"ask-changes"`, the default block asks for nothing:', "allow"),
        ("<!-- generated:rules-read-only -->", "deny"),
        ('<!-- generated:rules-ask-changes -->\n\n`access: "ask-changes"`', "ask"),
        ("## Default rules\n\nThey are:", "allow"),
        ("### read-only", "deny"),
        ("With `readOnly: true`:", "deny"),
        ("With `readOnly: false`:", "allow"),
    ],
)
def test_a_block_is_held_to_the_value_that_its_lead_names(tmp_path, form, lead, change):
    assert messages(tmp_path, with_doc(f"{lead}\n\n{form(block(change))}")) == []
    assert len(messages(tmp_path, with_doc(f"{lead}\n\n{form(block(change)[:2])}"))) == 1


@pytest.mark.parametrize(
    "text",
    [
        "To restrict one agent, add these rules:\n\n" + fenced(block("deny")[:2]),
        'With `access: "read-only"`, your own rules might be:\n\n' + fenced(block("deny")[:2]),
        "## Default rules\n\nFor example, to override them:\n\n" + table(block("deny")[:2]),
        "A reviewer's rules:\n\n" + fenced(block("deny")[:2]),
        'The default block loses to this:\n\n```json\n{"permissions": [{"action": "acme_*", "effect": "ask"}]}\n```\n',
        "The default block, abridged:\n\n" + fenced(block("allow")[:2]).replace("\n]", ",\n  ...\n]"),
    ],
)
def test_other_rules_are_no_default_block(tmp_path, text):
    assert messages(tmp_path, with_doc(text)) == []


ASK = block("ask")
DRIFTS = {
    f"The rule for `{WRITE}` is missing at `ask-changes`": ASK[:2],
    f"The rule for `{READ}` is missing at `ask-changes`": ASK[::2],
    f"The rule for `{WILDCARD}` is missing at `ask-changes`": ASK[1:],
    "The plugin has no rule for `acme_old` at `ask-changes`": [*ASK, PermissionRule("acme_old", "*", "ask")],
    f"`{READ}` is `ask` here, but the plugin's rule is `allow` at `ask-changes`": [
        ASK[0],
        PermissionRule(READ, "*", "ask"),
        ASK[2],
    ],
    f"`{WILDCARD}` comes after `{READ}`, so `ask` wins over `allow` at `ask-changes`": ASK[::-1],
    "This is the block for `read-only`, but it stands for `ask-changes`": block("deny"),
}


@pytest.mark.parametrize("form", [fenced, table])
@pytest.mark.parametrize(("message", "rules"), DRIFTS.items())
def test_each_drift_is_one_finding_and_is_not_rewritten_without_evidence(tmp_path, form, message, rules):
    files = with_doc(f'`access: "ask-changes"`:\n\n{form(rules)}')
    commit(tmp_path, files)
    assert [(it.message, it.edits) for it in check(tmp_path, files, "access").findings] == [(message, ())]


def with_tools(**is_read):
    tools = [
        {"name": f"acme.{name}", "permission": f"acme_{name}", "effect": "allow", "readOnly": value}
        for name, value in is_read.items()
    ]
    return with_jelly(tools=tools) | {"README.md": ""}


@pytest.mark.parametrize("form", [fenced, table])
@pytest.mark.parametrize(
    ("tools", "wanted"),
    [
        ({"get_widget": True, "save_widget": False, "wipe": False}, [*ASK, PermissionRule("acme_wipe", "*", "ask")]),
        ({"get_widget": True}, ASK[:2]),
        ({"get_widget": False, "save_widget": False}, [ASK[0], PermissionRule(READ, "*", "ask"), ASK[2]]),
        ({"get_widget": True, "save_widget": True}, ASK),  # no fix widens a permission
        ({"get_widget": True, "list": True, "save_widget": False}, ASK),
    ],
)
def test_a_block_follows_the_tools_unless_it_would_allow_more(tmp_path, form, tools, wanted):
    doc = f'`access: "ask-changes"`:\n\n{form(ASK)}'
    commit(tmp_path, with_doc(doc, with_tools(get_widget=True, save_widget=False)))
    assert bool(mend(tmp_path, with_tools(**tools), "access").findings) == (wanted == ASK)
    assert (tmp_path / "docs/rules.md").read_text() == f'`access: "ask-changes"`:\n\n{form(wanted)}'


def test_a_class_that_the_source_disputes_blames_the_manifest_alone(tmp_path):
    source = 'const READ_TOOLS = ["get_widget"]\nconst DESTRUCTIVE_TOOLS = ["save_widget"]'
    files = changed(PACKAGE, "package.json", '"readOnly": false', '"readOnly": true') | {"src/tools.ts": source}
    assert fired(check(tmp_path, files, "access", "jelly/tool-drift")) == ["jelly/tool-drift"]


@pytest.mark.parametrize(("action", "count"), [(f'"{READ}"', 0), ("`acme_${name}`", 1), (f'"{WRITE}"', 2)])
def test_a_source_that_spells_out_its_rules_owes_no_others(tmp_path, action, count):
    source = f'const rules = [{{ action: "acme_*", resource: "*", effect }}, {{ action: {action}, resource: "*" }}]'
    files = PACKAGE | {"README.md": f'`access: "ask-changes"`:\n\n{fenced(ASK[:2])}', "src/rules.ts": source}
    assert len(messages(tmp_path, files)) == count


MATRIX = "| Tool | `read-only` | `ask-changes`{} | `all`{} |\n|-|-|-|-|\n| `save_widget` | {} | ask | allow |\n"


@pytest.mark.parametrize(("effect", "expected"), [("deny", []), ("allow", ["access/stale-block"])])
def test_a_table_of_tools_by_value_serves_as_the_block(tmp_path, effect, expected):
    readme = MATRIX.format("", " (default)", effect)
    assert fired(check(tmp_path, PACKAGE | {"README.md": readme}, "access")) == expected


def test_the_default_mark_is_never_rewritten(tmp_path):
    readme = MATRIX.format(" (default)", "", "deny")
    assert fired(mend(tmp_path, PACKAGE | {"README.md": readme}, "access")) == ["access/default"]
    assert (tmp_path / "README.md").read_text() == readme


@pytest.mark.parametrize("margin", ["   ", "> "])
def test_a_block_in_a_list_or_a_quote_keeps_its_margin(tmp_path, margin):
    def doc(rules):
        lines = f"The default\nblock:\n\n{fenced(rules)}".splitlines(keepends=True)
        return "1. Rules\n\n" + "".join(margin + line for line in lines)

    commit(tmp_path, with_doc(doc(block("allow")[:2]), with_tools(get_widget=True)))
    assert fired(mend(tmp_path, with_doc(doc(block("allow")[:2])), "access")) == []
    assert (tmp_path / "docs/rules.md").read_text() == doc(block("allow"))


def test_no_effect_is_rewritten_where_the_lead_leaves_the_value_open(tmp_path):
    rules = [PermissionRule(WILDCARD, "*", "ask"), *block("allow")[1:]]
    text = f'`access` may be `"ask-changes"` too. The default block:\n\n{fenced(rules)}'
    assert fired(mend(tmp_path, with_doc(text), "access")) == ["access/stale-block"]
    assert (tmp_path / "docs/rules.md").read_text() == text


def test_a_wrong_default_in_a_table_is_told_once(tmp_path):
    files = changed(PACKAGE, "README.md", '| `"all"` |', '| `"read-only"` |')
    assert fired(check(tmp_path, files, "access", "options")) == ["options/stale-default"]
    assert fired(check(tmp_path, changed(files, "README.md", "| Option", "| Knob"), "access", "options")) == [
        "access/default"
    ]


def test_the_fix_drops_no_comment(tmp_path):
    text = "The default block:\n\n" + fenced(block("allow")[:2]).replace(",\n", ", // the rest\n")
    commit(tmp_path, with_doc(text, with_tools(get_widget=True)))
    assert fired(mend(tmp_path, with_doc(text), "access")) == ["access/stale-block"]
    assert (tmp_path / "docs/rules.md").read_text() == text


@pytest.mark.parametrize(
    "rules",
    [
        [ASK[0], ASK[2], ASK[1]],
        [*ASK[:2], PermissionRule(WRITE, "GET *", "allow")],
        [*ASK, PermissionRule(WRITE, "GET *", "allow")],
    ],
)
def test_incidental_order_and_allowed_resources_pass(tmp_path, rules):
    assert messages(tmp_path, with_doc(f'`access: "ask-changes"`:\n\n{fenced(rules)}')) == []


def test_config_lets_a_write_be_left_to_the_wildcard(tmp_path):
    files = with_doc(f'`access: "ask-changes"`:\n\n{fenced(ASK[:2])}')
    assert messages(tmp_path, {**files, "plugfam.toml": '[access]\nunlisted = ["*_save_*"]'}) == []


def test_a_tool_declared_stricter_stays_so(tmp_path):
    files = changed(PACKAGE, "package.json", '"allow", "readOnly": false', '"deny", "readOnly": false')
    assert messages(tmp_path, files) == [f"`{WRITE}` is `ask` here, but the plugin's rule is `deny` at `ask-changes`"]


@pytest.mark.parametrize(
    "source",
    [
        'const READ_TOOLS = ["get_widget"]\nconst WRITE_TOOLS = ["save_widget"]',
        'const READ_ACTIONS = ["acme_get_widget"]\nconst CHANGING_ACTIONS = ["acme_save_widget"]',
        'const KNOWN_TOOLS = {a: {read: ["get_widget", "ui"], write: ["save_widget"]}}\nconst HIDDEN = new Set(["ui"])',
    ],
)
def test_without_declared_tools_the_source_classes_them(tmp_path, source):
    files = {**with_jelly(tools=None), "src/tools.ts": source}
    assert messages(tmp_path, files) == []
    assert len(messages(tmp_path, changed(files, "README.md", '"allow"', '"ask"'))) == 1


def test_tools_that_nothing_classes_fail(tmp_path):
    assert messages(tmp_path, with_jelly(tools=None)) == ["Nothing says which tools only read"]


def test_an_older_plugin_that_is_read_only_by_default(tmp_path):
    files = with_jelly(contributes={"settings": [{"key": "readOnly", "type": "boolean", "default": True}]})
    assert messages(tmp_path, {**files, "README.md": f"The default block:\n\n{fenced(block('deny'))}"}) == []
    assert len(messages(tmp_path, {**files, "README.md": f"The default block:\n\n{fenced(block('allow'))}"})) == 1


def test_a_rule_with_no_resource_is_named(tmp_path):
    files = changed(PACKAGE, "README.md", '"resource": "*", ', "")
    assert messages(tmp_path, files) == ["This is no rule of `action`, `resource` and `effect`"]


NO_VALUE, LACKS = "`{}` is no value of `access`", "This list of `access` values lacks `{}`"
OTHER_DEFAULT = "The default `access` is `{}` here, but `{}` in {}"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("src/a.ts", 'type Access = "all" | "ask-changes" | "read-only"', []),
        ("src/a.ts", 'type Access = "read" | "write"\nconst DEFAULT_ACCESS = "read"', []),
        ("src/a.ts", 'type Access = "all" | "read-only"', [LACKS.format("ask-changes")]),
        ("src/a.ts", 'const ACCESS_VALUES = ["all", "ask", "read-only"] as const', [NO_VALUE.format("ask")]),
        ("src/a.ts", 'const DEFAULT_OPTIONS = { access: "all" }', []),
        ("docs/a.md", '| Value | Runs |\n|-|-|\n| `"all"` | a |\n| `"read-only"` | b |', [LACKS.format("ask-changes")]),
        ("docs/a.md", '| Option | Use |\n|-|-|\n| `access` | Set `"read-only"` or `"ask-changes"`. |', []),
        ("docs/a.md", '| Option | Default |\n|-|-|\n| `access` | `"read"` |\n\nNot `"read-only"`.', []),
        ("docs/a.md", '```json\n{"options": {"access": "readonly"}}\n```', [NO_VALUE.format("readonly")]),
        ("docs/a.md", '```json\n{"options": {"accounts": {"work": {"access": "write"}}}}\n```', []),
        ("docs/a.md", 'Use `"read-only"` (the\ndefault).', [OTHER_DEFAULT.format("read-only", "all", "package.json")]),
    ],
)
def test_values_and_default(tmp_path, path, text, expected):
    assert messages(tmp_path, {**PACKAGE, path: text}) == expected


@pytest.mark.parametrize(
    "source",
    [
        'const DEFAULT_OPTIONS: Options = { access: "read-only" }',
        'const access = z.enum(["all", "ask-changes", "read-only"]).default("read-only")',
    ],
)
def test_a_default_that_source_and_manifest_dispute_is_not_mended(tmp_path, source):
    report = check(tmp_path, {**PACKAGE, "src/options.ts": source}, "access")
    assert [(it.at.path, it.message, it.edits) for it in report.findings] == [
        (path, OTHER_DEFAULT.format("all", "read-only", "options.ts"), ()) for path in ("package.json", "README.md")
    ]


@pytest.mark.parametrize(
    ("action", "resource", "effect"),
    [
        ("a_b", "x", "deny"),
        ("a_get", "x", "allow"),
        ("a_api", "GET", "allow"),
        ("a_api", "GET /x\n", "allow"),
        ("a_api", "GETS", "deny"),
        ("a_[x]1", "x", "allow"),
        ("a_x1", "x", "deny"),
        ("b", "x", "ask"),
    ],
)
def test_the_last_match_decides(action, resource, effect):
    allowed = [("a_get", "*"), ("a_api", "GET *"), ("a_[x]?", "*")]
    rules = [
        PermissionRule("a_b", "*", "allow"),
        PermissionRule("a_*", "*", "deny"),
        *(PermissionRule(*it, "allow") for it in allowed),
    ]
    assert Permissions(rules).deciding_rule(action, resource).effect == effect


def test_a_misplaced_wildcard_is_one_mismatch():
    wildcard, reads = (
        PermissionRule("a_*", "*", "deny"),
        [PermissionRule(f"a_{index}", "*", "allow") for index in range(5)],
    )
    assert [it.printed for it in compare([*reads, wildcard], [wildcard, *reads])] == [wildcard]


LEAD = '`access: "ask-changes"`:\n\n'
OPEN_LEAD = '`access` may be `"ask-changes"` too. The default block:\n\n'
TWO_TOOLS = with_tools(get_widget=True, save_widget=False)
THREE_TOOLS = with_tools(get_widget=True, save_widget=False, wipe=False)
WIPE = PermissionRule("acme_wipe", "*", "ask")


def reprinted(folder, doc, *, before=TWO_TOOLS, after=THREE_TOOLS):
    """The doc after --fix, where it was right for the files `before` and is stale for those `after`."""
    commit(folder, with_doc(doc, before))
    assert fired(check(folder, {}, "access/stale-block")) == []
    assert "access/stale-block" in fired(check(folder, after, "access/stale-block"))
    mend(folder, after, "access/stale-block")
    return (folder / "docs/rules.md").read_text()


def test_an_open_lead_lets_a_rule_be_added(tmp_path):
    assert reprinted(tmp_path, OPEN_LEAD + fenced(ASK)) == OPEN_LEAD + fenced([*ASK, WIPE])


@pytest.mark.parametrize("keys", [("effect", "action", "resource"), ("action", "resource", "effect")])
def test_a_new_rule_gets_its_effect_wherever_the_block_puts_that(tmp_path, keys):
    def doc(rules):
        rows = [json.dumps({key: getattr(rule, key) for key in keys}) for rule in rules]
        return LEAD + "```json\n[\n" + ",\n".join(rows) + "\n]\n```\n"

    assert reprinted(tmp_path, doc([ASK[0], ASK[2], ASK[1]])) == doc([ASK[0], ASK[2], WIPE, ASK[1]])


def test_an_open_lead_lets_no_effect_be_changed(tmp_path):
    doc = OPEN_LEAD + fenced(ASK)
    assert reprinted(tmp_path, doc, after=with_tools(get_widget=False, save_widget=False)) == doc


@pytest.mark.parametrize(
    "source",
    [
        'const DEFAULT_ACCESS = "read-only"',
        'const READ_TOOLS = ["get_widget"]\nconst WRITE_TOOLS = ["save_widget", "wipe", "undeclared"]',
    ],
)
def test_nothing_is_reprinted_while_source_and_manifest_disagree(tmp_path, source):
    doc = LEAD + fenced(ASK)
    before = TWO_TOOLS | {"src/index.ts": source}
    assert reprinted(tmp_path, doc, before=before) == doc


def test_a_wrong_default_in_the_docs_does_not_stop_the_reprint(tmp_path):
    after = THREE_TOOLS | {"README.md": 'Set `access` to `"read-only"` (the default).'}
    assert reprinted(tmp_path, LEAD + fenced(ASK), after=after) == LEAD + fenced([*ASK, WIPE])


def test_a_block_with_uneven_spacing_is_not_reprinted(tmp_path):
    doc = LEAD + fenced(ASK).replace(",\n", ",\n\n", 1)
    assert reprinted(tmp_path, doc) == doc


def test_an_action_that_needs_an_escape_is_not_printed(tmp_path):
    doc = LEAD + table(ASK)
    after = with_tools(get_widget=True, save_widget=False, **{"this|that": False})
    assert reprinted(tmp_path, doc, after=after) == doc


def test_a_new_row_is_not_modelled_on_one_with_an_escaped_action(tmp_path):
    def with_escapes(rules):
        return LEAD + table(rules).replace(f"`{WRITE}`", WRITE.replace("_", r"\_"))

    assert reprinted(tmp_path, with_escapes(ASK)) == with_escapes([*ASK, WIPE])


def test_no_rule_is_added_where_the_printed_order_would_let_it_win(tmp_path):
    doc = LEAD + fenced([ASK[0], PermissionRule("acme_save*", "*", "ask"), ASK[1]])
    tools = {"get_widget": True, "save*": False}
    assert reprinted(tmp_path, doc, before=with_tools(**tools), after=with_tools(**tools, save_draft=True)) == doc


def test_a_new_rule_does_not_take_the_resource_of_the_last(tmp_path):
    scoped = PermissionRule(WRITE, "GET *", "allow")
    assert reprinted(tmp_path, LEAD + fenced([*ASK, scoped])) == LEAD + fenced([*ASK, WIPE, scoped])


def test_a_rule_for_some_resources_is_not_reprinted_for_all(tmp_path):
    source = 'const READ_TOOLS = ["get_widget"]\nconst WRITE_TOOLS = ["save_widget"]'
    files = with_jelly(tools=None) | {"README.md": "", "src/index.ts": source}
    before = changed(files, "package.json", '"default": "all"', '"default": "ask-changes"')
    after = changed(files, "package.json", '"default": "all"', '"default": "read-only"')
    doc = "The default block:\n\n" + fenced([*ASK, PermissionRule("acme_own", "GET *", "ask")])
    assert reprinted(tmp_path, doc, before=before, after=after) == doc
