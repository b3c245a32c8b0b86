"""Checks that each skill, command, agent, hook and server lies where its host looks, and that an install has it."""

from __future__ import annotations

import posixpath
from typing import TYPE_CHECKING

from plugfam.readers.data import Node
from plugfam.rules import AGREES, Package, Problem, RuleSet, Source, Verdicts, is_in_clone, join
from plugfam.surface.parts import files, tables
from plugfam_contracts.parts.each_host import for_each_host
from plugfam_contracts.parts.installed import first_link, why_not_installed
from plugfam_contracts.parts.named_files import check_named_files
from plugfam_contracts.parts.start_rules import faults_of
from plugfam_contracts.parts.strays import strays

if TYPE_CHECKING:
    from plugfam.hosts.part_rules import FileRules
    from plugfam.surface.parts.loaders import Loader

rules = RuleSet()


@rules.rule("unseen")
def unseen(package: Package) -> Verdicts:
    """A skill, command, agent, hook or server has the wrong folder, depth or file name, so its host never finds it.

    The host gives no warning. plugfam skips a file that is in another host's format, if that other host loads it.
    """
    yield from for_each_host(package, _check_host_finds_all)


def _check_host_finds_all(loader: Loader) -> Verdicts:
    """Reports each file that is misplaced by mistake, and the hooks and servers that the host skips in a manifest."""
    for stray in strays(loader.package, loader):
        if stray.is_mistake:  # `parts/left-out` reports the others
            yield stray.problem
    for kind in tables.KINDS:
        found = tables.find(loader.package, loader, kind)
        for skipped in found.skipped:
            if any(_loads_anyway(skipped.value, table) for table in found.tables):
                continue
            message = f"These {kind} do not load: {loader.host.title} {skipped.why}"
            default_file = getattr(loader.rules, kind).file
            hint = f"Put them into {default_file}." if default_file else "Write them out here."
            yield Problem(skipped.value.key_span, message, hint, subject=kind)


def _loads_anyway(skipped: Node, table: tables.Table) -> bool:
    """Whether the value that the host skips is a copy of the table, or the path of its file."""
    return table.items.value == skipped.value or (bool(skipped.text) and join(".", skipped.text) == table.path)


@rules.rule("left-out", severity="warning")
def left_out(package: Package) -> Verdicts:
    """A skill, command, agent, hook or server does not load, which may be on purpose.

    There are three causes. The manifest lists other paths in place of the default folder; or the name starts with `.`
    or `_`; or the file is in the format of a host for which the plugin has no manifest.
    """
    yield from for_each_host(package, _check_none_left_out)


def _check_none_left_out(loader: Loader) -> Verdicts:
    return (stray.problem for stray in strays(loader.package, loader) if not stray.is_mistake)


@rules.rule("missing-file", severity="warning")
def missing_file(package: Package) -> Verdicts:
    """A skill, command or agent names a file of the plugin that is not there.

    plugfam checks each path that starts with the host's variable for the plugin's folder, such as
    `${CLAUDE_PLUGIN_ROOT}`. It skips examples, files that the line says to create, and names that Git ignores.
    """
    yield from for_each_host(package, check_named_files)


@rules.rule("not-installed")
def not_installed(package: Package) -> Verdicts:
    """A part, or a file that a command needs, is in the checkout but not in an install.

    A host installs only what Git tracks inside the plugin's folder. Codex also drops every symbolic link. Claude Code
    skips a command or agent that links to a file in the same plugin, and Gemini CLI any linked agent.
    """
    yield from for_each_host(package, _check_installed)


def _check_installed(loader: Loader) -> Verdicts:
    """Checks that an install has each file that the host would load, and each that a command needs."""
    package = loader.package
    yield from _check_part_files_installed(loader)
    for kind in tables.KINDS:
        for table in tables.find(package, loader, kind).tables:
            if table.own_file is not None:  # else the hooks or servers stand in a manifest
                yield _check_in_install(loader, table.path)
    if loader.rules.context_file and package.has(loader.rules.context_file):  # such as GEMINI.md
        yield _check_in_install(loader, loader.rules.context_file)
    yield from faults_of(loader, "not-installed")


def _check_part_files_installed(loader: Loader) -> Verdicts:
    """Checks that an install has the file of each skill, command and agent, and that the host does not skip it."""
    package = loader.package
    reported_links: set[str] = set()  # a link that the host drops is one fault, however many files lie behind it
    for kind, file_rules in files.kinds_of(loader).items():
        for file in files.find(package, loader, kind).files:
            dropped_link = None if loader.rules.follows_links else first_link(package, file.path)
            if dropped_link in reported_links:
                continue
            if dropped_link:
                reported_links.add(dropped_link)
            yield _check_in_install(loader, file.path) or _check_link(loader, file_rules, file.path)


def _check_in_install(loader: Loader, path: str) -> Problem | None:
    """Checks that installing the plugin brings along this file of the checkout."""
    absence = why_not_installed(loader, path)
    if not absence:
        return AGREES
    cause, hint = absence
    return Problem(loader.package.binary(path).span(), f"{path} {cause}", hint, subject=path)


def _check_link(loader: Loader, file_rules: FileRules, path: str) -> Problem | None:
    """Checks that the file is no symbolic link that the host skips.

    A host loads "all" linked files, "none", or only those that lead "outside" the plugin.
    """
    package = loader.package
    if file_rules.linked_files == "all" or not package.files.is_link(join(package.path, path)):
        return AGREES
    leads_outside = not (package.folder / path).resolve().is_relative_to(package.folder)
    if leads_outside and file_rules.linked_files == "outside":
        return AGREES
    message = f"{loader.host.title} skips {path}, since it is a symbolic link"
    return Problem(package.binary(path).span(), message, "Put the file itself there.", subject=path)


@rules.rule("dangling-link", severity="warning")
def dangling_link(package: Package) -> Verdicts:
    """A symbolic link leads to nothing, or out of the repository.

    Hosts install the plugin without that file, and `release` refuses it. A link to another folder of the repository,
    such as a sibling plugin, is fine.
    """
    for link in package.files.links(package.path):
        path = posixpath.relpath(link, package.path)
        target = package.files.link_target(link)
        if target and (package.files.is_file(target) or package.files.is_folder(target)):
            yield AGREES
            continue
        if not is_in_clone(package, path):  # no install has the link
            continue
        fault = f"leads to {target}, which is not there" if target else "leads out of the repository"
        hint = "Point it at a file of the repository, or remove it."
        yield Problem(Source(link, b"").span(), f"The symbolic link {path} {fault}", hint, subject=path)
