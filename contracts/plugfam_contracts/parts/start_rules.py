"""Checks that the command of each hook and MCP server can start once the plugin is installed."""

from __future__ import annotations

from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from plugfam.rules import AGREES, Package, Problem, RuleSet, Verdicts
from plugfam.rules.compare import once_each
from plugfam_contracts.parts.each_host import for_each_host

if TYPE_CHECKING:
    from plugfam.surface.parts.loaders import Loader
    from plugfam_contracts.parts.trace import Cause

rules = RuleSet()


def faults_of(loader: Loader, cause: Cause) -> Verdicts:
    """Yields the faults that belong to one rule, such as "cannot-run", or AGREES for a command that has none.

    `traces` follows each command once, and finds the faults for all the rules.
    """
    from plugfam_contracts.parts.commands import traces

    # Hooks and servers are kept apart, so that an ignore that was written for a hook hides no server's fault.
    for _rules, alike in groupby(traces(loader.package, loader), key=lambda trace: trace.launch.rules):
        faults_of_files = []  # such as "a.sh is missing", which each hook that runs it has
        for trace in alike:
            faults = [fault for fault_cause, fault in trace.faults if fault_cause == cause]
            for fault in faults:
                if isinstance(fault, Problem) and fault.message.startswith(f"{fault.subject} "):
                    faults_of_files.append(fault)
                else:
                    yield fault
            if not faults:
                yield AGREES
        yield from once_each(faults_of_files)


@rules.rule("wrong-root")
def wrong_root(package: Package) -> Verdicts:
    """A command looks for the plugin's file in the wrong place.

    Hooks and servers start in the user's project, so a relative path works only in the author's checkout. Each host
    has its own variable for the plugin's folder: `${CLAUDE_PLUGIN_ROOT}`, `${PLUGIN_ROOT}` in Codex, `${extensionPath}`
    in Gemini CLI. In a hook that all three read, write `${extensionPath}${CLAUDE_PLUGIN_ROOT}`. Codex has no variable
    for a server, which needs `"cwd": "."` instead.
    """
    yield from for_each_host(package, partial(faults_of, cause="wrong-root"))


@rules.rule("unquoted-root", fixable=True)
def unquoted_root(package: Package) -> Verdicts:
    """A command breaks where the plugin's folder has a space in its path.

    Plugins are installed under the user's home, whose name often has one. The fix puts the path in double quotes.
    """
    yield from for_each_host(package, partial(faults_of, cause="unquoted-root"))


@rules.rule("cannot-run")
def cannot_run(package: Package) -> Verdicts:
    """A command's script is missing, or the system cannot start it.

    A script that is run directly needs its executable bit and a `#!` line that ends in LF. A shell script needs LF on
    every line, even when run as `bash FILE`, and `.gitattributes` must not change that. plugfam also checks the scripts
    that a script runs or sources. A server's `command` must be one program, since no shell reads it.
    """
    yield from for_each_host(package, partial(faults_of, cause="cannot-run"))


@rules.rule("missing-import")
def missing_import(package: Package) -> Verdicts:
    """A script that a command runs imports something that an install will not have.

    plugfam follows Python and JavaScript imports from file to file. Claude Code installs npm packages only from a
    package.json with a lock file at the plugin's top, and the other hosts install none. plugfam skips an import inside
    `try`, `if` or a function, and the packages of a plugin that runs its own install step.
    """
    yield from for_each_host(package, partial(faults_of, cause="missing-import"))


@rules.rule("may-not-start", severity="warning")
def may_not_start(package: Package) -> Verdicts:
    """A command starts only on some machines.

    The causes are: a Python package that it imports, since no host installs those; Bash syntax where the host uses
    `sh`; a program's or a `#!` line's path that most machines lack; syntax that this Python cannot parse; and build
    output that only a release's archive has.
    """
    yield from for_each_host(package, partial(faults_of, cause="may-not-start"))
