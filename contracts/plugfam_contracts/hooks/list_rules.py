"""Checks the installer's list of files to copy, and the docs' table of hooks, against the hooks that are registered."""

import posixpath
import re

from plugfam.readers.data import Node
from plugfam.rules import (
    AGREES,
    Package,
    Problem,
    RuleSet,
    Source,
    Unread,
    Verdicts,
    ends_with_path,
    is_under,
    join,
    listed,
    once,
)
from plugfam_contracts.hooks import registered
from plugfam_contracts.hooks.copy_list import copy_lists
from plugfam_contracts.hooks.matrix import AgentRow, EnforcementMatrix, all_hooks, matrices
from plugfam_contracts.hooks.registered import Hook

rules = RuleSet()


@rules.rule("copy-list")
def copy_list(package: Package) -> Verdicts:
    """The installer's copy list names a file that is not there, or leaves out one that is registered.

    Installers often skip a missing file without a word. plugfam takes an array in the source for the copy list if it
    has both a registration file and one of that file's scripts. Set `hooks.copy-list` to name another list.
    """
    root = registered.template_root(package)
    for copied in copy_lists(package):
        items_by_path = {join(root, item.text): item for item in copied if item.text and "*" not in item.text}
        for path, item in items_by_path.items():
            if package.has(path) or package.has_folder(path):
                yield AGREES
            else:
                yield Problem(item.span, f"{path} is missing", "Add the file, or drop this entry.", subject=path)

        # A computed entry or a glob may cover anything.
        if not all(item.text for item in copied):
            yield Unread(copied.span, "the copy list", "an entry is computed", "Write each path as a literal.")
        elif not any("*" in item.text for item in copied):
            yield from _check_all_are_copied(package, copied, list(items_by_path), root)


def _check_all_are_copied(package: Package, copied: Node, copied_paths: list[str], root: str) -> Verdicts:
    """Checks that the installer copies each registration and script under the template folder `root`."""
    required: dict[str, Hook] = {}
    for hook in registered.hooks(package):
        if hook.root == root:
            required.update(dict.fromkeys(hook.files, hook))
    for path, hook in required.items():
        installed = posixpath.relpath(path, root)
        is_listed = any(is_under(path, file_or_folder) for file_or_folder in copied_paths)
        # An installer may also copy a file in a step of its own, outside the list.
        if is_listed or _is_string_in(package, copied.span.source, installed):
            yield AGREES
        elif package.has(path):  # `hooks/cannot-run` reports a missing script
            message = f"`{installed}` is registered, but never copied"
            yield Problem(copied.span, message, "Add it to this list.", [(hook.span, "registered here")], subject=path)


@once
def _is_string_in(package: Package, installer: Source, path: str) -> bool:
    """Whether the installer's source has the path in quotes, on a line that is no comment."""
    no_comment_line = rb"(?m)^(?![ \t]*(#|//|/?\*))"  # not `# …`, `// …`, `/* …` or ` * …`
    in_quotes = rb"""["'`]%b["'`]""" % re.escape(path.encode(errors="replace"))
    return bool(re.search(no_comment_line + rb".*" + in_quotes, installer.data))


@rules.rule("matrix")
def matrix(package: Package) -> Verdicts:
    """The docs' table of hooks for each agent (the enforcement matrix) disagrees with the registrations.

    Each row must name the registered script, event and settings file. Each agent that runs one of the table's scripts
    needs a row. plugfam skips the rows of agents that it does not know. If `hooks.matrix` names a doc, that doc must
    have such a table.
    """
    for table in matrices(package):
        hooks = all_hooks(package)
        for row in table.rows:
            yield from _check_row(row, [hook for hook in hooks if hook.host is row.host])
        yield from _check_no_agent_is_missing(table, hooks)


def _check_row(row: AgentRow, agent_hooks: list[Hook]) -> Verdicts:
    """Checks the scripts, events and settings files in one agent's row against that agent's hooks."""
    row_hooks = [] if row.scripts else agent_hooks  # a row that names no script speaks of all the agent's hooks
    for script in row.scripts:
        path = script.value
        running = [hook for hook in agent_hooks if _runs(hook, path)]
        row_hooks += running
        if running:
            yield AGREES
            continue
        message = f"No hook of {row.host.title} runs `{path}`"
        related = [(agent_hooks[0].span, "what it runs")] if agent_hooks else []
        yield Problem(script.span, message, "Name the registered script, or register this one.", related, subject=path)

    if row.scripts and not row_hooks:
        return  # none of its scripts is registered, which is reported above
    if any(hook.event not in row.host.events for hook in row_hooks):
        return  # `hooks/wrong-event` or `hooks/unknown-event` reports it, or a module names no event to compare
    yield from _check_row_events(row, row_hooks)
    yield from _check_row_files(row, row_hooks)


def _check_row_events(row: AgentRow, hooks: list[Hook]) -> Verdicts:
    """Checks that each event in a row of the docs' table is one on which the row's hooks are registered."""
    events = dict.fromkeys(hook.event for hook in hooks)
    for event in row.events:
        if event.value in events:
            yield AGREES
            continue
        message = f"The hook of {row.host.title} is on {listed(f'`{name}`' for name in events)}, not on `{event.value}`"
        related = [(hooks[0].event_span, "registered here")] if hooks else []
        yield Problem(event.span, message, "Change the one that is wrong.", related, subject=event.value)


def _check_row_files(row: AgentRow, hooks: list[Hook]) -> Verdicts:
    """Checks that each settings file in a row of the docs' table, such as .claude/settings.json, has its hooks."""
    files = dict.fromkeys(posixpath.relpath(hook.file, hook.root) for hook in hooks if hook.entry)
    if not files:  # its hooks are modules, which the host finds with no settings file
        return
    for file in row.files:
        if file.value in files:
            yield AGREES
            continue
        message = f"This hook is not registered in `{file.value}`"
        related = [(hooks[0].span, "registered here")]
        yield Problem(file.span, message, f"It is in {listed(files)}.", related, subject=file.value)


def _check_no_agent_is_missing(table: EnforcementMatrix, hooks: list[Hook]) -> Verdicts:
    """Checks that the table has a row for each agent that runs one of its scripts, with any suffix or folder."""
    stems = {_stem(path) for path in table.scripts}
    hook_by_agent: dict[str, Hook] = {}
    for hook in hooks:
        # Only the rows of agents that take hooks from a project are read, so no other row can be required.
        takes_project_hooks = hook.host.file or hook.host.modules
        if takes_project_hooks and any(_stem(script.path) in stems for script in hook.scripts):
            hook_by_agent[hook.host.id] = hook
    for agent, hook in hook_by_agent.items():
        rows = [row for row in table.rows if row.host is hook.host]
        if any(row.scripts or row.events for row in rows):
            continue
        span = rows[0].span if rows else table.header  # the agent's row is empty, or it has none
        message = f"The matrix shows no hook for {hook.host.title}, but one is registered"
        hint = "Give its row the script and the event."
        yield Problem(span, message, hint, [(hook.span, "registered here")], subject=agent)


def _runs(hook: Hook, path: str) -> bool:
    """Whether the hook runs a script, which the docs may name by the last steps of its path."""
    if hook.entry and not hook.scripts:  # a command that we could not work out
        return path in hook.entry["command"].text
    return any(ends_with_path(script.path, path) or ends_with_path(script.installed, path) for script in hook.scripts)


def _stem(path: str) -> str:
    """`nudge` for `.hooks/nudge.sh`."""
    stem, _ = posixpath.splitext(posixpath.basename(path))
    return stem
