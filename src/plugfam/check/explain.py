"""Makes the pages that explain the rules, for `plugfam explain` and for docs/rules/."""

import textwrap
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from plugfam.check import engine, registry
from plugfam.model import Record, Refusal
from plugfam.report import text
from plugfam.report.terminal import paint
from plugfam.rules import Contract, Rule, examples
from plugfam.rules.examples import Example
from plugfam.workspace.discovery import discover

_INDENT = "  "
_REFERENCE_COLUMNS = 100


class _Sample(Record):
    title: str
    text: str


def for_terminal(identifier: str | None, columns: int) -> str:
    """The page of a rule or a contract. With no `identifier`, a list of them all."""
    if not identifier:
        return "\n\n".join(_overview(registry.load(name), columns) for name in registry.names())
    if identifier in registry.RUN_RULES:
        return _engine_rule_page(identifier, registry.RUN_RULES[identifier])
    if identifier in registry.BRANCH_RULES:
        return _engine_rule_page(identifier, registry.BRANCH_RULES[identifier], "warning")
    registry.refuse_unknown(identifier)
    contract_name, _, rule_name = identifier.partition("/")
    if rule_name in registry.ENGINE_RULES:
        return _engine_rule_page(identifier, registry.ENGINE_RULES[rule_name])
    contract = registry.load(contract_name)
    if not rule_name:
        return f"{_overview(contract, columns)}\n\nSkipped where {contract.otherwise}."
    rule = next(rule for rule in contract.rules if rule.id == identifier)
    return _rule_page(rule, examples.load(contract_name).get(rule.id), columns)


def reference() -> dict[str, str]:
    """The pages of docs/rules/, by file name."""
    contracts = [registry.load(name) for name in registry.names()]
    pages = {f"{contract.name}.md": _contract_reference(contract) for contract in contracts}
    pages["README.md"] = _reference_index(contracts)
    return pages


def _engine_rule_page(rule_id: str, meaning: str, severity: str = "error") -> str:
    return f"{paint(rule_id, 'bold')} ({severity})\n\n{meaning}"


def _rule_page(rule: Rule, example: Example | None, columns: int) -> str:
    blocks = [f"{paint(rule.id, 'bold')} ({_traits(rule)})"]
    for paragraph in rule.doc.split("\n\n"):
        blocks.append(textwrap.fill(paragraph, columns, break_on_hyphens=False))
    for sample in _samples(rule, example, columns - len(_INDENT)):
        blocks.append(paint(sample.title, "bold"))
        blocks.append(textwrap.indent(sample.text, _INDENT))
    return "\n\n".join(blocks)


def _overview(contract: Contract, columns: int) -> str:
    """The contract's summary, then each rule's id beside the first line of its page."""
    title = textwrap.fill(f"{contract.name}: {contract.summary}", columns)
    lines = [paint(contract.name, "bold") + title.removeprefix(contract.name)]
    longest_id = max((len(rule.id) for rule in contract.rules), default=0)
    for rule in contract.rules:
        label = _INDENT + rule.id.ljust(longest_id) + _INDENT
        summary = rule.doc.partition("\n")[0]
        lines.append(textwrap.fill(summary, columns, initial_indent=label, subsequent_indent=" " * len(label)))
    return "\n".join(lines)


def _contract_reference(contract: Contract) -> str:
    """Returns the contract's page in docs/rules/: each rule with its failing and its passing example."""
    examples_by_rule = examples.load(contract.name)
    blocks = [f"# {contract.name}", contract.summary]
    for rule in contract.rules:
        blocks.append(f"## {rule.id}")
        blocks.append(f"*{_traits(rule).capitalize()}.* {rule.doc}")
        for sample in _samples(rule, examples_by_rule.get(rule.id), _REFERENCE_COLUMNS):
            blocks.append(sample.title)
            blocks.append(f"````text\n{click.unstyle(sample.text)}\n````")
    return "\n\n".join(blocks)


def _reference_index(contracts: list[Contract]) -> str:
    """Returns docs/rules/README.md: a table of the contracts, and one of the engine's own rules."""
    lines = ["# Rules", "", "| Contract | Checks that | Skipped where |", "|---|---|---|"]
    for contract in contracts:
        lines.append(f"| [`{contract.name}`]({contract.name}.md) | {contract.summary} | {contract.otherwise} |")
    lines += ["", "A run can also report these errors:", "", "| Rule | Means |", "|---|---|"]
    lines += [f"| `<contract>/{name}` | {meaning} |" for name, meaning in registry.ENGINE_RULES.items()]
    lines += [f"| `{rule_id}` | {meaning} |" for rule_id, meaning in registry.RUN_RULES.items()]
    lines += ["", "`check --changed` can also warn of this:", "", "| Rule | Means |", "|---|---|"]
    lines += [f"| `{rule_id}` | {meaning} |" for rule_id, meaning in registry.BRANCH_RULES.items()]
    return "\n".join(lines)


def _traits(rule: Rule) -> str:
    """Returns the words after a rule's id: its severity, and whether --fix can fix it."""
    if rule.fixable:
        return f"{rule.severity}, fixed by --fix where that is certain"
    return rule.severity


def _samples(rule: Rule, example: Example | None, columns: int) -> list[_Sample]:
    if example is None:
        return []
    return [_failing_sample(rule, example, columns), _passing_sample(example)]


def _failing_sample(rule: Rule, example: Example, columns: int) -> _Sample:
    """Runs the rule on the failing package, and returns its first finding as the terminal shows it."""
    contract_name = rule.id.partition("/")[0]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "acme")
        if example.needs_history or rule.fixable:  # the rule or its fix asks Git what was there before
            examples.commit(folder, example.passing)
            examples.commit(folder, example.failing)
        else:
            examples.write(folder, example.failing)
        report = engine.check(discover([folder]), {contract_name: [rule.id]})
    if not report.findings:
        raise Refusal(f"The failing example of `{rule.id}` passes. Correct its examples.toml.")
    finding = report.findings[0]
    shows_changed_file = any(place.path == example.file for place in finding.places)
    title = "This fails:" if shows_changed_file else f"This fails, after a change to {example.file}:"
    return _Sample(title, "\n".join(text.finding(finding, columns)))


def _passing_sample(example: Example) -> _Sample:
    """Returns the part of the passing package in which it differs from the failing one."""
    content = example.passing.get(example.file, examples.NO_FILE)
    if content is examples.NO_FILE:
        return _Sample("This passes:", f"{example.file} is not there.")
    if not isinstance(content, str):  # a picture or a script
        return _Sample("This passes:", f"{example.file} is as the rule describes.")
    differing_text = example.replaced_text or content  # there is no `replaced_text` where the whole file differs
    lines = _whole_lines(content, differing_text)
    return _Sample(f"This passes, in {example.file}:", textwrap.dedent(lines).strip("\n"))


def _whole_lines(content: str, part: str) -> str:
    """Returns the first occurrence of `part` in `content`, widened to whole lines."""
    start = content.index(part)
    end = start + len(part.rstrip("\n"))
    start_of_first_line = content[:start].rpartition("\n")[2]
    end_of_last_line = content[end:].partition("\n")[0]
    return start_of_first_line + content[start:end] + end_of_last_line
