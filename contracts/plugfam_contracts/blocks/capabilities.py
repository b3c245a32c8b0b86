"""Compares the blocks that another program writes from the `capabilities` manifest, such as `generated:accounts`.

Only rows and cells are compared, since the wording around them is that program's own.
"""

import json
import re
from collections.abc import Callable

from plugfam.readers.data import Node
from plugfam.readers.markdown import Markdown
from plugfam.rules import AGREES, Package, Problem, RuleSet, Span, Verdicts
from plugfam_contracts.blocks.changes import Rows, changes, out_of_date, rows_of

rules = RuleSet()


@rules.rule("stale-capabilities")
def stale_capabilities(package: Package) -> Verdicts:
    """A block that is generated from the `capabilities` manifest no longer agrees with it.

    The blocks are `generated:capabilities`, `generated:configuration`, `generated:accounts` and
    `generated:automations`. Their methods, sources, actions, bus events, options and account fields are compared, row
    by row. Descriptions are not. There is no fix: run the program that writes the block.
    """
    manifest = package.manifest["capabilities"]
    if not manifest:
        return
    for page in package.docs:
        for part in _TABLES_BY_BLOCK:
            block = page.generated(part)
            if block:
                yield _check_block(manifest, page, part, block)


def _check_block(manifest: Node, page: Markdown, part: str, block: Span) -> Problem | None:
    """Checks each table of the block against the rows that the manifest gives. A table is known by its first title."""
    tables = [table for table in page.tables if block.holds(table.span)]
    table_by_title = {table.header.cells[0].text: table for table in tables}
    found = []
    for title, read_rows in _TABLES_BY_BLOCK[part].items():
        expected = read_rows(manifest)
        if title in table_by_title:
            written = _without_nested_rows(rows_of(table_by_title[title]), expected)
        elif title.lower() in block.text.lower():
            # The block has such items, but in no table: it says "None.", or lists them. Compare only their names.
            written = {name: {} for name in expected if f"`{name}`" in block.text}
        else:
            continue  # this generator leaves such items out altogether
        found += changes(written, expected)
    if part == "capabilities" and "bus events" in block.text.lower():  # these are named in text, and in no table
        found += _changed_events(manifest, block)
    if not found:
        return AGREES
    hint = "Run the program that writes it, or change the manifest."
    related = [(manifest.key_span, "the manifest")]
    message = out_of_date(part, found)
    return Problem(block.before.lines, message, hint, related, part, details="\n".join(found), covers=block)


def _without_nested_rows(written: Rows, expected: Rows) -> Rows:
    """Leaves out a row such as `oauth.scopes` beside the option `oauth`. The `options` contract checks those."""
    return {name: cells for name, cells in written.items() if name in expected or name.split(".")[0] not in expected}


def _changed_events(manifest: Node, block: Span) -> list[str]:
    prefix = f"rpc.{manifest['plugin']['name'].text}."
    written = re.findall(r"`(rpc\.[\w.-]+)`", block.text.lower().partition("bus events")[2])  # `rpc.acme.changed`
    expected = [(prefix + event.key).lower() for event in manifest["events"]]
    return changes({name: {} for name in written}, {name: {} for name in expected})


def _methods(manifest: Node) -> Rows:
    rows = {}
    for method in manifest["methods"]:
        rows[method.key] = {
            "Class": method["class"].text,
            "Accounts": method["accounts"].text or "none",
            "Operations": _words(method["operations"]),
        }
    return rows


def _sources(manifest: Node) -> Rows:
    rows = {}
    for source in manifest["sources"]:
        rows[source["id"].text] = {
            "Kind": source["kind"].text,
            "Reads or output": source["reads"].text or source["output"].text,
            "Method": source["method"].text,
            "Cost": source["cost"]["class"].text,
        }
    return rows


def _actions(manifest: Node) -> Rows:
    rows = {}
    for action in manifest["actions"]:
        rows[action["id"].text] = {title: action[title.lower()].text for title in ("Effect", "Preview", "Commit")}
    return rows


def _options(manifest: Node) -> Rows:
    """Returns the Type and Default cells that each option's row should have, by the option's name."""
    rows = {}
    for option in manifest["options"]["properties"]:
        cells = _choices(option)
        if not option["$ref"]:  # a `$ref` may bring a default, which is not looked up, so the cell is not compared
            default = option["default"]
            cells["Default"] = json.dumps(default.value, ensure_ascii=False, separators=(",", ":")) if default else ""
        rows[option.key] = cells
    return rows


def _account_fields(manifest: Node) -> Rows:
    """Returns the fields of an account's profile, which is the schema of each value of the `accounts` option."""
    profile = manifest["options"]["properties"]["accounts"]["additionalProperties"]
    required = [name.text for name in profile["required"]]
    rows = {}
    for field in profile["properties"]:
        rows[field.key] = _choices(field) | {"Required": "yes" if field.key in required else "no"}
    return rows


def _event_sources(manifest: Node) -> Rows:
    """Returns the sources that an automation can poll, with how often."""
    rows = {}
    for source in manifest["sources"]:
        if source["kind"].text == "events":
            rows[source["id"].text] = {
                "Method": f"tools.{manifest['plugin']['name'].text}.{source['method'].text}",
                "Provider floor": _minutes(source["cadence"]["providerMinMinutes"]),
                "Suggested": _minutes(source["cadence"]["suggestMinutes"]),
                "Signals": _words(source["signals"]),
            }
    return rows


def _choices(schema: Node) -> dict[str, str]:
    """Returns the Type cell of a schema that lists choices. Generators name other types in different ways."""
    return {"Type": _words(schema["enum"])} if schema["enum"] else {}


def _words(values: Node) -> str:
    return " ".join(value.text or json.dumps(value.value) for value in values)


def _minutes(count: Node) -> str:
    return f"{count.value} min" if count else ""


# By a block's name, what gives the rows of each of its tables. A table is known by the title of its first column.
_TABLES_BY_BLOCK: dict[str, dict[str, Callable[[Node], Rows]]] = {
    "capabilities": {"Method": _methods, "Source": _sources, "Action": _actions},
    "configuration": {"Option": _options},
    "accounts": {"Field": _account_fields},
    "automations": {"Source": _event_sources},
}
