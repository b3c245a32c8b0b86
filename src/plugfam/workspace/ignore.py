"""Reads the [[ignore]] tables of plugfam.toml, and tells which findings each table silences."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from plugfam.model import Edit, Finding, Record
from plugfam.readers import globs
from plugfam.readers.data import Node
from plugfam.readers.regex import Regex
from plugfam.workspace.files import is_under, join
from plugfam.workspace.moved_rules import moved_from
from plugfam.workspace.selectors import Named, selects

IgnoreKey = tuple[str, int]  # names an ignore across processes: its config's folder, and its place in the file

_ANY_PATH = "."
_BLANK_LINE = Regex(rb"\r?\n")  # "\n" or "\r\n", at the start of a line


class Ignore(Record):
    node: Node
    folder: str  # of its plugfam.toml
    position: int  # among the ignores of that file

    @property
    def key(self) -> IgnoreKey:
        return self.folder, self.position

    @property
    def rule(self) -> str:
        """A rule's id, or a contract's name."""
        return self.node["rule"].text

    @property
    def contract(self) -> str:
        return self.rule.partition("/")[0]

    @property
    def later_contracts(self) -> list[str]:
        """The contracts that now report some of what its rule reported in an earlier release."""
        return [moved.new_contract for moved in moved_from(self.rule)]

    @property
    def path(self) -> str:
        """Its `path`, from the root of the run. Without one, the config's folder."""
        return join(self.folder, self.node["path"].text)

    def selects_package(self, package: Named) -> bool:
        """Whether the ignore's `package` key names this package. With no such key, it selects every package."""
        selector = self.node["package"]
        return not selector or selects(selector.text, package, self.folder)

    def may_apply_to(self, package: Named) -> bool:
        """Whether this ignore could silence a finding of the package, going by its `package` and `path` keys."""
        if self.node["package"]:  # `path` is no guide then: a finding may lie in a file outside the package
            return self.selects_package(package)
        has_no_path = self.path == self.folder
        if has_no_path or globs.is_glob(self.path):  # either may match a file of any package
            return True
        return is_under(self.path, package.path) or is_under(package.path, self.path)

    def silences(self, finding: Finding, package: Named) -> bool:
        """Whether the finding matches every key that the ignore has."""
        if not self._names_rule_of(finding):
            return False
        if self.node["fingerprint"] and self.node["fingerprint"].text != finding.fingerprint:
            return False
        if self.node["subject"] and self.node["subject"].text != finding.subject:
            return False
        if self.node["path"] and not self._matches_path(finding.at.path):
            return False
        return self.selects_package(package)

    def removal(self) -> list[Edit]:
        """Returns the edit that removes this `[[ignore]]` table and the blank line after it."""
        table = self.node.span
        if not table.text.startswith("[["):  # an inline table, as in `ignore = [{ … }]`, is left to the user
            return []
        end = max(value.span.lines.end for value in self.node)  # the end of the table's last `key = value` line
        blank_line = _BLANK_LINE.match(table.source.data, end)
        if blank_line:
            end = blank_line.end()
        return [table.source.span(table.lines.start, end).replace("")]

    def _names_rule_of(self, finding: Finding) -> bool:
        if self.rule in (finding.rule, finding.contract):
            return True
        return any(moved.once_reported(finding) for moved in moved_from(self.rule))

    def _matches_path(self, path: str) -> bool:
        return path == self.path or globs.matcher(self.path)(path)


class IgnoreIndex:
    """Finds a finding's ignore without trying each, since --add-ignores may have written thousands."""

    def __init__(self, ignores: list[Ignore]) -> None:
        self._by_target_and_path: dict[tuple[str | None, str], list[Ignore]] = {}
        for ignore in ignores:
            # The target is the narrowest thing that the ignore names. It is None for an ignore of a whole rule.
            target = ignore.node["fingerprint"].text or ignore.node["subject"].value
            has_exact_path = ignore.node["path"] and not globs.is_glob(ignore.path)
            path = ignore.path if has_exact_path else _ANY_PATH
            self._by_target_and_path.setdefault((target, path), []).append(ignore)

    def find(self, finding: Finding, package: Named) -> Ignore | None:
        """Returns the narrowest ignore that silences the finding, or None.

        A rule that has moved to another contract is still silenced by its old id. If a config has both ids, the
        ignore with the current id wins, so that it is not reported as unused.
        """
        ignore_of_old_id = None
        for ignore in self._candidates(finding):
            if not ignore.silences(finding, package):
                continue
            if ignore.contract == finding.contract:
                return ignore
            ignore_of_old_id = ignore
        return ignore_of_old_id

    def _candidates(self, finding: Finding) -> Iterator[Ignore]:
        """Yields the ignores that could silence the finding, the narrowest first."""
        paths = [*_path_and_parents(finding.at.path), _ANY_PATH]
        # An ignore names one finding by its fingerprint, or a subject such as a tool's name, or neither (None).
        for target in (finding.fingerprint, finding.subject, None):
            for path in paths:
                yield from self._by_target_and_path.get((target, path), ())


def _path_and_parents(path: str) -> Iterator[str]:
    """For a/b/c: a/b/c, a/b and a."""
    while path.strip("/"):
        yield path
        path = posixpath.dirname(path)
