"""Tests a rule on a few inline files, or on its example.

from plugfam.testing.rules import check

def test_it_fires(tmp_path):
    report = check(tmp_path, {"package.json": '{"name": "acme"}'}, "licence/missing")
    assert [finding.rule for finding in report.findings] == ["licence/missing"]
"""

from collections.abc import Mapping
from pathlib import Path

from plugfam.check import engine, registry
from plugfam.check.fix import in_memory, write
from plugfam.check.registry import rule_ids
from plugfam.model import Report
from plugfam.rules import examples
from plugfam.rules.examples import Example, Tree, commit
from plugfam.workspace.discovery import discover

__all__ = ["assert_example", "check", "commit", "mend", "rule_ids"]


def check(folder: Path, files: Tree, *select: str, overlay: Mapping[str, bytes] | None = None) -> Report:
    """Writes `files` (path to text or bytes) into `folder`, and runs the contracts or rules in `select`, or all."""
    examples.write(folder, files)
    family = discover([folder], overlay)
    if select:
        family = family.without_search()  # as with --select: the tree is not searched for unchecked plugins
    return engine.check(family, registry.select(select))


def mend(folder: Path, files: Tree, *select: str) -> Report:
    """Like `check` with --fix: the files in `folder` are fixed, and the report has what is left."""
    examples.write(folder, files)
    fixed = in_memory(lambda overlay: check(folder, {}, *select, overlay=overlay))
    for change in fixed.changes:
        refusal = write(fixed.report.root, change)
        if refusal:
            raise OSError(refusal)
    return fixed.report


def assert_example(folder: Path, rule_id: str) -> None:
    """Runs the rule's example from `examples.toml` in the empty `folder`.

    The passing package must pass the whole contract, and the failing one must break this rule alone. Where the rule
    is fixable, --fix must then leave nothing to report.
    """
    contract = rule_id.partition("/")[0]
    example = examples.load(contract).get(rule_id)
    assert example, f"examples.toml has no example of {rule_id}"
    rule = next(rule for rule in registry.load(contract).rules if rule.id == rule_id)

    passing = check(folder, example.passing, contract)
    assert not passing.findings, f"The passing example gives {_fired(passing)}"
    assert passing.compared, "The passing example compares nothing"

    with_history = rule.fixable or example.needs_history  # most fixes need Git to show what was there before
    _make_it_fail(folder, example, with_history=with_history)
    failing = check(folder, {}, contract)
    assert _fired(failing) == {rule_id}, f"The failing example gives {_fired(failing) or 'no finding'}"
    assert bool(failing.fixable) == rule.fixable, f"fixable={rule.fixable}, but {failing.fixable} findings have edits"

    if rule.fixable:
        left = mend(folder, {}, contract)
        assert not left.findings, f"--fix leaves {_fired(left)}"


def _make_it_fail(folder: Path, example: Example, *, with_history: bool) -> None:
    """Turns the passing package in `folder` into the failing one. `with_history` commits before and after that."""
    if with_history:
        commit(folder, {})
    (folder / example.file).unlink(missing_ok=True)  # the failing package may be the one that lacks the file
    examples.write(folder, example.failing)
    if with_history:
        commit(folder, {})


def _fired(report: Report) -> set[str]:
    return {finding.rule for finding in report.findings}
