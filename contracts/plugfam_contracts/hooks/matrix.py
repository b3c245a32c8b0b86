"""Reads the docs' enforcement matrix: a table that names, for each coding agent, its hook's script and event."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache

from plugfam.hosts import HookFacts, all_hook_facts
from plugfam.readers.markdown import Cell, Markdown, Row, Table
from plugfam.readers.regex import Regex
from plugfam.readers.typescript import SUFFIXES
from plugfam.rules import Fact, Package, Record, Span, Unreadable, once
from plugfam_contracts.hooks import registered
from plugfam_contracts.hooks.commands import SCRIPT_PATH, Script
from plugfam_contracts.hooks.registered import Hook

_AGENT_HEADER = r"(coding )?(agent|host|tool|editor|harness)s?"  # `Agent`, `Coding tools`
_EVENT_HEADER = r"(hook )?events?"  # `Event`, `Hook events`
_HOOK_HEADER = Regex(r"(?i)hook|event|enforce|script")  # `Hook script`, `How it is enforced`
_EVENT_NAME = Regex(r"[\w.]+")  # `PostToolUse`, `tool.execute.after`


class AgentRow(Record):
    """What one row says of one agent."""

    host: HookFacts
    scripts: list[Fact[str]]
    events: list[Fact[str]]
    files: list[Fact[str]]  # where it says that they are registered
    span: Span


class EnforcementMatrix(Record):
    rows: list[AgentRow]
    header: Span

    @property
    def scripts(self) -> list[str]:
        paths = []
        for row in self.rows:
            paths += [script.value for script in row.scripts]
        return paths


@once
def matrices(package: Package) -> list[EnforcementMatrix]:
    """Returns the matrices in the doc that the `hooks.matrix` setting names or, with no setting, in all the docs."""
    setting = package.setting("hooks", "matrix")
    if not setting:
        found = _matrices_in(_docs_and_templates(package))
        # A table may be about someone else's hooks. It counts if a script shares its folder or name with one of ours.
        ours = _registered_folders_and_names(package)
        return [matrix for matrix in found if ours & _folders_and_names(matrix.scripts)]
    found = _matrices_in([package.markdown(setting.text)]) if package.has(setting.text) else []
    if not found:
        hint = "It needs a table with an Agent column, and each hook's path in backticks."
        raise Unreadable(setting.span, f"{package.name} has no enforcement matrix in {setting.text}", hint)
    return found


@once
def all_hooks(package: Package) -> list[Hook]:
    """Returns the registered hooks, plus those of each JavaScript module that only the docs' matrix names.

    The matrix may give the installed path, `.opencode/plugins/guard.ts`. The package's file is then `src/guard.ts`.
    """
    hooks = list(registered.hooks(package))
    root = registered.template_root(package)
    for host in all_hook_facts():
        if not host.modules:
            continue
        registered_paths = {script.installed for script in _scripts_of(hooks)}
        for installed in sorted(_modules_in_matrices(package, host) - registered_paths):
            is_project_path = re.fullmatch(host.modules.path_pattern, installed)
            source = f"src/{posixpath.basename(installed)}" if is_project_path else installed
            if package.has(source):
                script = Script(source, installed, is_direct=False)
                hooks += registered.module_hooks(package, host, host.modules, root, script)
    return hooks


def _modules_in_matrices(package: Package, host: HookFacts) -> set[str]:
    """Returns the paths of the JavaScript and TypeScript files that the matrices name in this host's rows."""
    paths: set[str] = set()
    for matrix in matrices(package):
        for row in matrix.rows:
            if row.host is host:
                paths.update(script.value for script in row.scripts if script.value.endswith(SUFFIXES))
    return paths


def _scripts_of(hooks: list[Hook]) -> Iterator[Script]:
    for hook in hooks:
        yield from hook.scripts


def _registered_folders_and_names(package: Package) -> set[str]:
    paths = []
    for script in _scripts_of(registered.hooks(package)):
        paths += [script.path, script.installed]
    return _folders_and_names(paths)


def _folders_and_names(paths: list[str]) -> set[str]:
    """Returns `.hooks` and `nudge.sh` for `.hooks/nudge.sh`. After a rename or a move, one of the two still matches."""
    parts: set[str] = set()
    for path in paths:
        parts.update(posixpath.split(path))
    return parts - {""}


def _docs_and_templates(package: Package) -> list[Markdown]:
    """Returns the package's docs, and the Markdown files in its template folders, which users copy into a project."""
    docs = list(package.docs)
    for root in registered.roots(package):
        if root != ".":  # "." is the package's own folder, and any other root is a template folder
            docs += [package.markdown(path) for path in package.paths(root) if path.endswith(".md")]
    return docs


def _matrices_in(docs: list[Markdown]) -> list[EnforcementMatrix]:
    """Returns the tables in which an agent's row names a script."""
    found = []
    for doc in docs:
        if _agent_cell_pattern().search(doc.source.data):  # spares parsing the tables of most docs
            found += [EnforcementMatrix(list(_agent_rows(table)), table.header.span) for table in doc.tables]
    return [matrix for matrix in found if matrix.scripts]


@cache
def _agent_cell_pattern() -> re.Pattern[bytes]:
    """Matches `| **Claude Code**`, or `Claude Code |` at the start of a line."""
    any_name = "|".join(host.name_pattern for host in all_hook_facts()).encode()
    after_a_bar = rb"\|[ *`\[]*(?i:%b)" % any_name
    before_a_bar = rb"\n(?i:%b).*\|" % any_name
    return re.compile(after_a_bar + b"|" + before_a_bar)


def _agent_rows(table: Table) -> Iterator[AgentRow]:
    """Yields what each row says of a known agent, if the table has a column of agents and one of hooks."""
    agent_column = table.column(_AGENT_HEADER)
    event_column = table.column(_EVENT_HEADER)
    hook_columns = [column for column, cell in enumerate(table.header.cells) if _HOOK_HEADER.search(cell.text)]
    if agent_column is None or not hook_columns:
        return
    for row in table.rows:
        agent = row.cells[agent_column].text.strip("`")
        for host in all_hook_facts():
            # A matrix is about a project's hooks, so the row of a host with only plugin hooks is not compared.
            takes_project_hooks = host.file or host.modules
            if takes_project_hooks and re.match(host.name_pattern, agent, re.IGNORECASE):
                yield _read_row(row, host, hook_columns, event_column)


def _read_row(row: Row, host: HookFacts, hook_columns: list[int], event_column: int | None) -> AgentRow:
    """Returns the scripts, events and settings files that one agent's row names in backticks."""
    scripts = []
    events: list[Fact[str]] = []
    for column in hook_columns:
        cell = row.cells[column]
        paths = [Fact(code.value.removeprefix("./"), code.span) for code in cell.code]
        scripts += [path for path in paths if SCRIPT_PATH.fullmatch(path.value)]
        events += _events_in(cell, host, is_event_column=column == event_column)

    settings_file = re.compile(rf"\.{host.id}/.*\.json")  # `.claude/settings.json`
    files = []
    for cell in row.cells:
        files += [code for code in cell.code if settings_file.fullmatch(code.value)]
    return AgentRow(host, scripts, events, files, row.span)


def _events_in(cell: Cell, host: HookFacts, *, is_event_column: bool) -> Iterator[Fact[str]]:
    """Yields the names in a cell that are meant as events.

    An event that the host has counts anywhere. An unknown name may be a tool's, such as `Edit`, so it counts only
    where an event belongs: first in the Event column, or in brackets after a script's path.
    """
    words = cell.code or [Fact(cell.text, cell.span)]  # what stands in backticks, or else the whole cell
    for word in words:
        if is_event_column:
            is_in_event_place = bool(cell.code) and word == cell.code[0]
        else:
            after_path = rf"/[^\s/`]++` \(`{re.escape(word.value)}`\)"  # `.hooks/a.sh` (`Stop`)
            is_in_event_place = bool(re.search(after_path, cell.text))
        if word.value in host.events or (is_in_event_place and _EVENT_NAME.fullmatch(word.value)):
            yield word
