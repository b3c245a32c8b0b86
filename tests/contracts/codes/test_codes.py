import json

import pytest

from plugfam.testing.rules import check, mend
from support import fired

TABLE = 'export const CODES = { A_B: "Do a.", TIMEOUT: "Wait." } as const\n'
USES = 'throw new AcmeError("A_B")\nthrow new AcmeError("TIMEOUT")\n'


def rows(*codes, heading="## Errors", title="Code"):
    return f"{heading}\n\n| {title} | What to do |\n| --- | --- |\n" + "".join(
        f"| `{code}` | Do it. |\n" for code in codes
    )


def plugin(table=TABLE, uses=USES, readme=None, **files):
    return {
        "package.json": '{"name": "acme", "keywords": ["opencode"]}',
        "src/errors.ts": table,
        "src/index.ts": uses,
        "README.md": readme or rows("A_B", "TIMEOUT"),
        **files,
    }


def found(folder, files):
    return [(it.rule.removeprefix("codes/"), it.subject) for it in check(folder, files, "codes").findings]


SHAPES = [
    'type AcmeCode =\n | "A_B"\n | "TIMEOUT"\nexport const PLUGIN_CODES: readonly AcmeCode[] = ["A_B", "TIMEOUT"]',
    'export const CODES = { A_B: { surface: "setup", when: "x" }, /* y */ TIMEOUT: { surface: "status" } } as const',
    'export const ErrorCode = { A_B: { next: `{${x}}` }, TIMEOUT: row("`") } as const satisfies Record<string, Row>\n'
    "export type ErrorCode = keyof typeof ErrorCode\nexport const ERROR_CODES = Object.keys(ErrorCode)",
    'export const FAILURES: { readonly [K in C]: readonly [a: string, b?: string] } = { A_B: ["a", "b"], TIMEOUT: ["c"] }',
    "export const NEXT_STEPS: Record<string, string> = { 'A_B': 'Do a.', TIMEOUT: \"Wait.\" }",
    'export type Code = "A_B" | "TIMEOUT"',
    'type Slow = "TIMEOUT"\nexport type Code = "A_B" | Slow',
    "export enum ErrorCode { A_B, TIMEOUT }",
    'export enum ErrorCode { Ab = "A_B", Timeout = "TIMEOUT" }',
    'export const CODES = z.enum(["A_B", "TIMEOUT"])',
    'export const CODES = Object.freeze({ A_B: "A_B", TIMEOUT: "TIMEOUT" })',
    'export const ERRORS = [{ code: "A_B", next: "Do a." }, { code: "TIMEOUT", next: "Wait." }]',
    'import { MORE } from "./more.js"\nexport const CODES = new Set(["A_B", ...MORE])',
    TABLE
    + 'export const WARNING_CODES = ["SLOW_DOWN"]\nconst DAY0_CODES = ["A_B"]\nconst SOURCE_CODES = { A_B: "OTHER_ONE" }',
    TABLE
    + 'export const CURRENCY_CODES = ["USD", "EUR", "GBP"]\nexport const RPC_CODES = ["SESSION_UNKNOWN", "CANCELLED", "DISABLED"]',
    "",
]


@pytest.mark.parametrize("table", SHAPES)
def test_each_shape_of_table_is_read(tmp_path, table):
    files = plugin(table, **{"src/more.ts": 'export const MORE = ["TIMEOUT"] as const'})
    assert found(tmp_path, files) == []
    assert found(tmp_path, {"src/new.ts": 'fail("NEW_ONE")'}) == [
        ("undeclared" if table else "undocumented", "NEW_ONE")
    ]
    assert found(tmp_path, {"src/new.ts": "", "README.md": rows("A_B", "QUOTA_GONE")}) == [
        ("undocumented", "TIMEOUT"),
        ("stale-row", "QUOTA_GONE"),
    ]


@pytest.mark.parametrize(
    "source",
    [
        'throw new AcmeError("NEW_ONE")',
        "throw acmeError(\n  'NEW_ONE',\n  'text',\n)",
        'return errorText("NEW_ONE", x)',
        'fail("NEW_ONE")',
        'fail(slow ? "TIMEOUT" : "NEW_ONE")',
        'fail(given ?? "NEW_ONE")',
        'fail("NEW_ONE" as Code)',
        'return { code: "NEW_ONE", message }',
        'class Slow extends Error { readonly code = "NEW_ONE" }',
        'class Slow extends AcmeError { constructor() { super("NEW_ONE", "text") } }',
        "const text = `NEW_ONE: ${what} Next step: wait.`",
        'throw new Error("NEW_ONE: it broke. " + more)',
        'const stop = (why: string, c: string) => { throw new AcmeError(c, why) }\nstop("Full.", "NEW_ONE")',
        'const FULL = "NEW_ONE"\nthrow new AcmeError(FULL)',
        'throw new AcmeError("It is full.", "NEW_ONE")',
        'class BigError extends Error { constructor(text: string, code: Code) {} }\nnew BigError(text, "NEW_ONE")',
    ],
)
def test_a_raise_of_an_undeclared_code_fires(tmp_path, source):
    assert found(tmp_path, plugin(uses=USES + source)) == [("undeclared", "NEW_ONE")]


@pytest.mark.parametrize(
    "source",
    [
        '// throw new AcmeError("NEW_ONE")\n/* CODE: text. Next step: x */',
        "const sample = \"fail('NEW_ONE')\"",
        'fetch(url, { method: "GET" }); parse("JSON"); isError("NEW_ONE"); console.error("FAIL")',
        'if (error.code === "NEW_ONE") return { code: "ENOENT" }',
        'const locale = { code: "EN_GB", name: "English" }',
        'warnings.push({ code: "SLOW_DOWN", message })',
        'class Upload extends Request { constructor() { super("POST") } }',
        'if (!env["ACME_TOKEN"]) throw missingError("ACME_TOKEN")',
        'fail("NEW_ONE" === given ? a : b)',
        'function need(name: string) { throw new AcmeError("A_B", name) }\nneed("NEW_ONE")',
        'const HEADER = "NEW_ONE"\nsend(HEADER)',
        'class BigError extends Error { constructor(text: string, field: string) {} }\nnew BigError("a", "NEW_ONE")',
        'function again(code: string) { again(code) }\nagain("NEW_ONE")',
        'const price = { code: "USD", amount }',
        'log("TODO: later"); throw new Error("WARNING: slow")',
        'if (!process.env.ACME_TOKEN) throw new Error("ACME_TOKEN: not set")',
        'throw new AcmeError("A_B", "NEW_ONE"); fail("ACCOUNT_UNKNOWN"); fail("NATIVE_MISSING")',
        'type WarningCode = "SLOW_DOWN" | "ALMOST_FULL"\nwarnings.push({ code: "SLOW_DOWN" })',
    ],
)
def test_what_only_looks_like_a_raise_does_not(tmp_path, source):
    assert found(tmp_path, plugin(uses=USES + source)) == []


def test_a_row_whose_backticks_do_not_pair_documents_no_code(tmp_path):
    readme = rows("A_B") + "| `TIMEOUT`` |\n"
    assert found(tmp_path, plugin(readme=readme)) == [("undocumented", "TIMEOUT")]


def test_a_union_does_not_excuse_its_array(tmp_path):
    table = 'type AcmeCode = "A_B" | "TIMEOUT" | "NEW_ONE"\nexport const PLUGIN_CODES: AcmeCode[] = ["A_B", "TIMEOUT"]'
    assert found(tmp_path, plugin(table, USES + 'fail("NEW_ONE")')) == [("undeclared", "NEW_ONE")]


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ('const code = slow ? "TIMEOUT" : other', []),
        ("return CODES.TIMEOUT", []),
        ('const url = "https://x"; return "TIMEOUT"', []),
        ("/**\n * May give TIMEOUT.\n */", [("unused", "TIMEOUT")]),
        ("const TIMEOUT_MS = 5", [("unused", "TIMEOUT")]),
        ('type Code = "A_B" | "TIMEOUT"', [("unused", "TIMEOUT")]),
    ],
)
def test_any_mention_outside_comments_and_lists_is_a_use(tmp_path, use, expected):
    assert found(tmp_path, plugin(TABLE + use, 'fail("A_B")')) == expected


def test_codes_follow_a_bundled_workspace_package(tmp_path):
    files = {
        "package.json": '{"workspaces": ["*"]}',
        "kit/package.json": '{"name": "@me/kit", "private": true, "exports": {".": "./src/index.ts"}}',
        "kit/src/index.ts": 'export * from "./errors.ts"',
        "kit/src/errors.ts": 'export const LOAD_CODES = { BAD_HOST: "Upgrade." }\nfail("BAD_HOST")',
        "acme/package.json": '{"opencode": {}, "devDependencies": {"@me/kit": "*"}}',
        "acme/src/index.ts": 'import { LOAD_CODES } from "@me/kit"\nconst CODES = { ...LOAD_CODES, A_B: "Do." }\nfail("A_B")',
        "acme/README.md": rows("A_B"),
    }
    (finding,) = check(tmp_path, files, "codes").findings
    assert (finding.subject, finding.related[0].path) == ("BAD_HOST", "kit/src/errors.ts")


def test_a_table_that_cannot_be_worked_out_is_no_pass(tmp_path):
    (finding,) = check(tmp_path, plugin('export const CODES = { A_B: "x", ...more() }'), "codes").findings
    assert finding.rule == "codes/unreadable"
    assert "codes.table" in finding.help


def test_the_setting_points_at_a_table_of_any_name(tmp_path):
    files = plugin(
        'export const advice = { A_B: "x", TIMEOUT: "y", UNSEEN: "z" }',
        **{"plugfam.toml": 'codes.table = "src/errors.ts#advice"'},
    )
    assert found(tmp_path, files) == [("unused", "UNSEEN"), ("undocumented", "UNSEEN")]


@pytest.mark.parametrize(
    "readme",
    [
        "## Troubleshooting\n\n|Code|When|\n|---|---|\n|`A_B`, `TIMEOUT`|Never.|",
        "## Errors\n\nCode | Next step\n--- | ---\nA_B | Do.\n**`TIMEOUT`** | Wait. | ragged",
        rows("A_B")
        + "\nAnd:\n\n| Status or error | Next |\n|---|---|\n| `429` | x |\n| `/acme` | x |\n| `TIMEOUT` | See `OTHER_ONE`. |",
        rows("A_B", "TIMEOUT") + "| It hangs after `OTHER_ONE` | Wait. |\n| `PERMISSION_DENIED` | Allow it. |",
        rows("A_B", "TIMEOUT")
        + rows("ACME_TOKEN", heading="\n### Environment", title="Variable")
        + rows("SLOW", heading="\n## Warnings"),
        rows("A_B", "TIMEOUT") + "\n```md\n" + rows("OTHER_ONE") + "```\n\nA `OTHER_ONE | x` is prose.",
        rows("A_B", "ENOENT", title="Status or error") + "| `TIMEOUT` twice | Wait. |\n| `ACME_URL` is ignored | Go. |",
        rows("A_B", "TIMEOUT", heading="## TROUBLESHOOTING", title="Symptom")
        + "| `ACME_TOKEN` is ignored | Restart. |",
    ],
)
def test_each_spelling_of_a_doc_table_passes(tmp_path, readme):
    assert found(tmp_path, plugin(readme=readme)) == []


FIVE = ["A_ONE", "B_TWO", "C_THREE", "D_FOUR", "E_FIVE"]


@pytest.mark.parametrize(
    ("docs", "expected"),
    [
        ({"README.md": rows(*FIVE[:2]), "docs/errors.md": rows(*FIVE)}, []),
        ({"README.md": rows(*FIVE[:4]), "docs/errors.md": rows(*FIVE)}, [("undocumented", "E_FIVE")]),
        ({"README.md": rows(*FIVE), "docs/Configuration.md": rows(*FIVE[1:])}, [("undocumented", "A_ONE")]),
        ({"README.md": rows(*FIVE[:2])}, [("undocumented", code) for code in FIVE[2:]]),
        ({"README.md": "# Acme"}, [("no-doc-table", None)]),
        ({"README.md": rows(*FIVE), "docs/scripting.md": rows("SESSION_UNKNOWN", "CANCELLED", "A_ONE")}, []),
        ({"README.md": rows(*FIVE), "docs/scripting.md": rows("SESSION_UNKNOWN")}, [("undocumented", "CANCELLED")]),
    ],
)
def test_which_tables_must_be_complete(tmp_path, docs, expected):
    table = f'export const PLUGIN_CODES = {FIVE}\nexport const RPC_CODES = ["SESSION_UNKNOWN", "CANCELLED"]'
    assert found(tmp_path, plugin(table, "".join(f'fail("{code}")\n' for code in FIVE), **docs)) == expected


def test_rpc_rows_are_owed_only_to_the_scripting_doc(tmp_path):
    table = 'export const CODES = { A_B: { surface: "setup" }, NO_SESSION: { surface: "rpc" } }'
    files = plugin(table, 'fail("A_B")', rows("A_B"), **{"docs/scripting.md": rows("CANCELLED")})
    assert [(it.at.path, it.subject) for it in check(tmp_path, files, "codes").findings] == [
        ("docs/scripting.md", "NO_SESSION")
    ]


def test_a_likely_rename_is_one_finding_and_left_to_a_person(tmp_path):
    readme = rows("A_B", "TIME_OUT")
    (finding,) = mend(tmp_path, plugin(readme=readme), "codes").findings
    assert (finding.rule, finding.help) == ("codes/stale-row", "Did you mean `TIMEOUT`?")
    assert (tmp_path / "README.md").read_text() == readme


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "| Code | Next |\n|---|---|\n| `Z_Z` | z |",
            "| Code | Next |\n|---|---|\n| `Z_Z` | z |\n| `M_M` | a \\| `b\\|<c>` \\<d> |\n| `A_A` | Go. |",
        ),
        (
            "- Codes:\n\n  |Code|When|Fix|\n  |-|-|-|\n  |**A_A**|x|y|\n",
            "- Codes:\n\n  |Code|When|Fix|\n  |-|-|-|\n  |**Z_Z**|Zed.|Stop.|\n  |**M_M**|Em.|a \\| `b\\|<c>` \\<d>|\n  |**A_A**|x|y|\n",
        ),
        (
            "Code | Next\n-|-\n`A_A` | a\n`Z_Z` | z\n",
            "Code | Next\n-|-\n`A_A` | a\n`M_M` | a \\| `b\\|<c>` \\<d>\n`Z_Z` | z\n",
        ),
    ],
)
def test_a_new_row_follows_the_tables_order_and_style(tmp_path, before, after):
    table = 'const CODES = { Z_Z: ["Zed.", "Stop."], M_M: ["Em.", "a | `b|<c>`\\n <d>"], A_A: ["Ay.", "Go."] }'
    assert fired(mend(tmp_path, plugin(table, 'fail("Z_Z"); fail("M_M"); fail("A_A")', before), "codes")) == []
    assert (tmp_path / "README.md").read_text() == after


@pytest.mark.parametrize(
    ("table", "readme"),
    [
        ('export const CODES = ["A_B", "TIMEOUT"]', rows("A_B")),
        ('export const CODES = { A_B: "x", TIMEOUT: `Wait ${seconds()}.` }', rows("A_B")),
        (TABLE, "| Code | Example | Next |\n|-|-|-|\n| `A_B` | x | y |\n"),
        (TABLE, rows("A_B", "TIMEOUT", "FORBIDDEN", title="Symptom")),
        (TABLE, rows("A_GONE", "TIMEOUT")),
        (TABLE, rows("A_B") + "| `TIMEOUT`, `QUOTA_GONE` | Wait. |\n"),
        (TABLE, rows("A_B", "TIMEOUT") + "| `QUOTA_GONE` | Like `TIMEOUT`. |\n"),
    ],
)
def test_the_fix_invents_nothing_and_loses_nothing(tmp_path, table, readme):
    assert len(mend(tmp_path, plugin(table, readme=readme), "codes").findings) == 1
    assert (tmp_path / "README.md").read_text() == readme


def test_a_new_row_does_not_take_its_neighbours_link(tmp_path):
    readme = rows() + "| [`A_B`](#a_b) | Do it. |\n"
    assert fired(mend(tmp_path, plugin(readme=readme), "codes")) == []
    assert (tmp_path / "README.md").read_text() == readme + "| `TIMEOUT` | Wait. |\n"


@pytest.mark.parametrize(
    ("files", "code"),
    [
        (plugin(uses=USES + 'fail("NEW_ONE")', readme=rows("A_B", "TIMEOUT", "NEW_ONE")), "NEW_ONE"),
        (plugin(uses=USES.replace("TIMEOUT", "TIME_OUT")), "TIME_OUT"),
    ],
)
def test_a_raise_that_the_table_lacks_is_told_once(tmp_path, files, code):
    assert found(tmp_path, files) == [("undeclared", code)]


def test_source_rows_are_held_to_the_same_rules(tmp_path):
    table = 'export const CODES = { A_B: "x", TIMEOUT: "y", A_B: "z", TIMEOUT: "" }'
    assert found(tmp_path, plugin(table)) == [
        ("duplicate", "A_B"),
        ("duplicate", "TIMEOUT"),
        *[("no-next-step", "TIMEOUT")] * 2,
    ]


def test_a_list_that_nothing_raises_or_documents_is_no_table(tmp_path):
    report = check(tmp_path, plugin('export const COUNTRY_CODES = ["DE", "FR"]', "", "# Acme"), "codes")
    assert report.packages[0].contracts["codes"].status == "skip"


@pytest.mark.parametrize(
    "table", ['enum ErrorCode { Ab = "A_B", Slow = "TIMEOUT" }', 'const ErrorCode = { Ab: "A_B", Slow: "TIMEOUT" }']
)
def test_a_code_is_used_through_its_enum_member(tmp_path, table):
    uses = "throw new AcmeError(ErrorCode.Ab)\n// ErrorCode.Slow\nother.Slow"
    assert found(tmp_path, plugin(table, uses)) == [("unused", "TIMEOUT")]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        "### `A_B`\n\nDo.\n\n### SOME_CODE (410)\n\nWait.\n",
        "`A_B`\n: Do.\n\n`SOME_CODE`\n: Wait.\n",
        "- **`A_B`**: do.\n- `SOME_CODE` — wait.\n",
        "| Code | Error | Next |\n|-|-|-|\n| 400 | `A_B` | Do. |\n| 410 | `SOME_CODE` | Wait. |\n",
    ],
)
@pytest.mark.parametrize("page", ["docs/Troubleshooting.md", "docs/guide.md"])
def test_codes_are_read_wherever_the_docs_list_them(tmp_path, page, text, line_end):
    text = f"\ufeff# Guide\n\n## Errors\n\n{text}".replace("\n", line_end)
    assert found(tmp_path, plugin(**{page: text.replace("SOME_CODE", "TIMEOUT")})) == []
    assert found(tmp_path, plugin(**{page: text})) == [("stale-row", "SOME_CODE")]


@pytest.mark.parametrize(
    "text",
    [
        "## Troubleshooting\n\n- `HOST_DEBUG`: set it to 1.\n\n### FAQ\n\nSee `A_B`.",
        rows("THEIR_ONE", "THEIR_TWO", "TIMEOUT", heading="## The vendor's errors"),
    ],
)
def test_other_words_in_capitals_on_another_page_pass(tmp_path, text):
    assert found(tmp_path, plugin(**{"docs/guide.md": text})) == []


def generated(name, table):
    return f"## Errors\n\n<!-- generated:{name} -->\n{table.partition('Errors')[2]}<!-- /generated:{name} -->\n"


def test_raises_are_compared_with_a_librarys_block(tmp_path):
    files = plugin("", readme=generated("errors", rows("A_B", "TIMEOUT", "NEVER_RAISED")))
    assert found(tmp_path, files) == []
    files["src/new.ts"] = 'throw new Stop(refusal("NEW_ONE", "Why."))'
    assert found(tmp_path, files) == [("undocumented", "NEW_ONE")]
    files["src/new.ts"] = 'fail("NEW_ONE")'
    assert found(tmp_path, files) == [("undocumented", "NEW_ONE")]
    assert found(tmp_path, files | {"docs/guide.md": "It may say `NEW_ONE`."}) == []


def test_a_list_of_troubles_is_compared_with_a_librarys_block(tmp_path):
    readme = generated("errors", rows("A_B", "C_D")) + "\n## Troubleshooting\n\n- `A_B`: wait.\n- `C_D`: retry.\n"
    files = plugin("", readme=readme)
    files = {path: "run()" if path.startswith("src/") else text for path, text in files.items()}
    assert found(tmp_path, files) == []
    assert found(tmp_path, files | {"README.md": readme.replace("- `C_D`", "- `E_F`")}) == [("stale-row", "E_F")]


def test_another_generators_table_is_not_rewritten(tmp_path):
    readme = generated("codes", rows("A_B"))
    assert fired(mend(tmp_path, plugin(readme=readme), "codes")) == ["codes/undocumented"]
    assert (tmp_path / "README.md").read_text() == readme


def test_a_rows_text_is_compared_only_where_it_is_generated(tmp_path):
    table = TABLE.replace("Do a.", "Do it.")
    assert found(tmp_path, plugin(table)) == []
    assert found(tmp_path, plugin(table, readme=generated("codes", rows("A_B", "TIMEOUT")))) == [
        ("stale-text", "TIMEOUT")
    ]


INTERNAL = 'export const ErrorCodes = { A_B: "A_B", TIMEOUT: "TIMEOUT", NEVER: "NEVER" }\n'


@pytest.mark.parametrize("table", [INTERNAL, 'const ERRORS = { A_B: "It broke.", TIMEOUT: "Too slow.", NEVER: "No." }'])
def test_a_table_that_only_the_source_uses_is_skipped(tmp_path, table):
    assert found(tmp_path, plugin(table, readme="# Acme\n")) == []


@pytest.mark.parametrize(
    "sign",
    [
        {"README.md": "## Errors\n\nThere are some.\n"},
        {"src/errors.ts": INTERNAL.replace("ErrorCodes", "PLUGIN_CODES")},
        {"src/errors.ts": INTERNAL.replace('"NEVER"', '{ next: "Wait." }')},
        {"package.json": '{"name": "acme", "opencode": {"host": ">=2.0.0 <3.0.0"}}'},
    ],
)
def test_a_table_that_is_meant_for_users_needs_docs(tmp_path, sign):
    files = plugin(INTERNAL, readme="# Acme\n") | sign
    assert {rule for rule, _ in found(tmp_path, files)} == {"no-doc-table", "unused"}


def test_a_list_in_another_file_declares_its_codes(tmp_path):
    union = 'export type ErrorCode = "A_B" | "NEW_ONE" | "OTHER_ONE"\n'
    uses = USES + 'fail("NEW_ONE")'
    assert found(tmp_path, plugin(uses=uses, **{"src/types.ts": union})) == []
    assert found(tmp_path, plugin(TABLE + union, uses, **{"src/types.ts": ""})) == [("undeclared", "NEW_ONE")]


@pytest.mark.parametrize(
    "text",
    [
        "On the error `SIGN_IN`, ask the user.",
        "A `SIGN_IN` error means that the token is old.",
        "Retry after `TIMEOUT` or `SIGN_IN`.",
        "## Next\n\n- `SIGN_IN`: ask.\n- `A_B`: wait.",
        "## Next\n\n- `A_B`: wait.\n- `SIGN_IN`: ask.",
    ],
)
def test_a_code_in_a_skill_must_exist(tmp_path, text):
    files = plugin(**{"skills/acme/SKILL.md": f"# Acme\n\n{text}\n"})
    assert found(tmp_path, files) == [("maybe-unknown", "SIGN_IN")]
    assert found(tmp_path, files | {"src/states.ts": 'const state = "SIGN_IN"'}) == []


def test_another_name_in_capitals_beside_a_code_is_no_code(tmp_path):
    assert found(tmp_path, plugin(**{"skills/acme/SKILL.md": "After `TIMEOUT`, set `HTTPS_PROXY`.\n"})) == []


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("The full list of codes is in [the reference](https://example.com).", []),
        ("See [Errors](https://example.com) for all codes.", []),
        ("This is the full list of codes. See [Help](https://example.com).", [("undocumented", "TIMEOUT")]),
    ],
)
def test_a_page_that_links_to_the_full_list_may_show_a_selection(tmp_path, note, expected):
    assert found(tmp_path, plugin(readme=f"{rows('A_B')}\n{note}\n")) == expected


@pytest.mark.parametrize(("documented", "missing"), [("", ""), ("ABCD", "E"), ("AB", "CDE")])
def test_beside_a_librarys_block_codes_are_internal_if_most_are_in_no_doc(tmp_path, documented, missing):
    codes = [f"MIC_{letter}" for letter in "ABCDE"]
    block = f"<!-- generated:errors -->\n{rows('UNAVAILABLE', heading='')}<!-- /generated:errors -->\n"
    files = plugin(
        table=f"export const PLUGIN_CODES = {json.dumps(codes)}",
        uses="".join(f'throw new AcmeError("{code}")\n' for code in codes),
        readme=f"## Errors\n\n{block}\nIt may say " + " ".join(f"`MIC_{letter}`" for letter in documented),
    )
    files["package.json"] = '{"name": "acme", "keywords": ["opencode"], "capabilities": {"methods": {}}}'
    assert found(tmp_path, files) == [("undocumented", f"MIC_{letter}") for letter in missing]
