"""Checks that each host can read the parts of a plugin that it finds: skills, commands, agents, hooks and servers."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from plugfam.readers import front_matter
from plugfam.readers.schema import Schema
from plugfam.rules import AGREES, Package, Problem, RuleSet, Source, Span, Unreadable, Verdicts, listed
from plugfam.rules.compare import fits, has_no_bom
from plugfam.surface.parts import files, tables
from plugfam_contracts.parts.each_host import for_each_host
from plugfam_contracts.parts.installed import first_link

if TYPE_CHECKING:
    from plugfam.hosts.part_rules import FileRules
    from plugfam.surface.parts.loaders import Loader

rules = RuleSet()

_YAML_HINT = "Indent each further line of a value, and put quotes around one that has `: ` in it."


@rules.rule("front-matter")
def unreadable_front_matter(package: Package) -> Verdicts:
    """A host cannot read the front matter of a skill, command or agent, or it lacks a key that the host needs.

    The host drops the part, or loads it without its description and settings. Claude Code and Codex accept a value with
    an unquoted colon. In an agent, Gemini CLI refuses such a value, unknown keys, and other hosts' tool names.
    """
    yield from for_each_host(package, _check_front_matters)


def _check_front_matters(loader: Loader) -> Verdicts:
    """Checks that each skill, command and agent has front matter that the host can parse, with the keys it needs."""
    for file_rules, file in _part_files(loader):
        source = loader.package.text(file.path)
        try:
            fields = files.fields_of(loader.package, file_rules, file.path)
        except Unreadable as error:
            message = f"{loader.host.title} cannot read the keys of {file.path}. {error.message}"
            hint = error.help if file_rules.suffix == ".toml" else _YAML_HINT
            yield Problem(error.span, message, hint, subject=file.path)
            continue
        if fields is not None:
            yield _check_keys(loader, file_rules, source, fields)
        elif not file_rules.required:  # the file has no front matter, and the host needs none
            yield AGREES
        elif not file.path.lower().endswith("/readme.md"):  # a README was never meant to load
            message = f"{file.path} does not open with front matter, so {loader.host.title} does not offer it"
            keys = listed(f"`{key}:`" for key in file_rules.required)
            yield Problem(source.span(), message, f"Start with `---`, then {keys}, then `---`.", subject=file.path)


def _check_keys(loader: Loader, file_rules: FileRules, source: Source, fields: dict[str, Any]) -> Problem | None:
    """Returns the first reason for which the host drops a skill, command or agent with these front matter keys."""
    title = loader.host.title
    path = loader.package.relative(source)
    missing = [f"`{key}`" for key in file_rules.required if not _has_text(file_rules, fields.get(key))]
    if missing:
        message = f"{path} has no {listed(missing, 'or')} as text, so {title} does not offer it"
        return Problem(source.span(), message, "Add it.", subject=path, details=" ".join(missing))
    repeated = None if file_rules.takes_repeated_keys else front_matter.repeated_key(source)
    # A strict YAML parser refuses any repeated key. A lenient host minds only the two keys that it reads.
    if repeated and (file_rules.yaml == "strict" or repeated.text in ("name", "description")):
        return Problem(repeated, f"`{repeated.text}` stands twice, so {title} drops {path}", "Keep one.", subject=path)
    if file_rules.max_name and len(str(fields.get("name", ""))) > file_rules.max_name:
        message = f"The name has over {file_rules.max_name} characters, so {title} drops {path}"
        return Problem(_place_of_name(source), message, "Shorten it.", subject=path)
    if file_rules.schema:
        violations = list(_schema(json.dumps(file_rules.schema)).violations(front_matter.as_yaml(source)))
        if violations:
            first = violations[0]
            return Problem(first.span, f"{first.message}, so {title} drops {path}", first.help, subject=path)
    return AGREES


@rules.rule("no-description", severity="warning")
def no_description(package: Package) -> Verdicts:
    """A command or agent has no description, so the model is not told what it is for.

    Its front matter must start on the file's first line. Claude Code also makes an agent of a README.md in `agents/`.
    """
    yield from for_each_host(package, _check_descriptions)


def _check_descriptions(loader: Loader) -> Verdicts:
    """Checks that each command and agent has the keys, such as `description`, that tell the model what it is for."""
    for file_rules, file, fields in _readable_files(loader):
        for key in file_rules.wanted:
            if fields.get(key):
                yield AGREES
                continue
            message = f"{loader.host.title} loads {file.path} with no `{key}`"
            hint = f"Start the file with `---`, `{key}:` and `---`. If it is none of the {file_rules.folder}, move it."
            yield Problem(loader.package.binary(file.path).span(), message, hint, subject=file.path)


@rules.rule("same-name")
def same_name(package: Package) -> Verdicts:
    """Two parts have one name, and the host keeps only one of them.

    Claude Code names a skill by its folder, and the other hosts by its `name`. In Claude Code, a skill and a command
    may not have the same name either.
    """
    yield from for_each_host(package, _check_names)


def _check_names(loader: Loader) -> Verdicts:
    """Checks that no two different files give the host a part of the same name."""
    package = loader.package
    first_paths: dict[tuple[str, str], str] = {}
    for file_rules, file, fields in _readable_files(loader):
        name = files.name_of(package, file_rules, file, fields)
        # Claude Code names both skills and commands by their files, and there the two kinds compete for one name.
        competes_with_skills = file_rules.is_named_by_file and loader.rules.skills.is_named_by_file
        group = "skills" if competes_with_skills else file_rules.folder
        first_path = first_paths.setdefault((group, name), file.path)
        # Nothing is lost if this file is the first with the name, or an exact copy of the first.
        if first_path == file.path or package.binary(first_path).raw == package.binary(file.path).raw:
            yield AGREES
            continue
        message = f"{file.path} and {first_path} are both `{name}`, and {loader.host.title} keeps only one"
        related = [(package.binary(first_path).span(), "the other")]
        yield Problem(_place_of_name(package.text(file.path)), message, "Rename one.", related, subject=name)


@rules.rule("byte-order-mark", fixable=True)
def byte_order_mark(package: Package) -> Verdicts:
    """A byte order mark makes a host drop a file.

    All hosts drop a file of hooks or servers that starts with one. Codex also drops such a skill, and Gemini CLI such
    a command. The fix takes the mark away.
    """
    yield from for_each_host(package, _check_byte_order_marks)


def _check_byte_order_marks(loader: Loader) -> Verdicts:
    """Checks that no file starts with a byte order mark, among the files that the host drops for one."""
    paths = [file.path for file_rules, file in _part_files(loader) if not file_rules.takes_bom]
    for kind in tables.KINDS:
        for table in tables.find(loader.package, loader, kind).tables:
            if table.own_file:  # `marketplace/byte-order-mark` checks the manifests
                paths.append(table.path)
    for path in paths:
        message = f"{loader.host.title} drops {path}, since it starts with a byte order mark"
        yield has_no_bom(loader.package.binary(path), message, subject=path)


@rules.rule("shape")
def shape(package: Package) -> Verdicts:
    """A server does not have its host's shape, or a file has a key that makes the host drop it.

    Codex drops all hooks of a file that has any key but `description` and `hooks` at its top. `hooks/shape` checks
    what stands under each event.
    """
    yield from for_each_host(package, _check_shapes)


def _check_shapes(loader: Loader) -> Verdicts:
    yield from _check_servers(loader)
    yield from _check_top_keys_of_hook_files(loader)


def _check_servers(loader: Loader) -> Verdicts:
    """Checks that each MCP server has a name and keys that the host accepts."""
    name_pattern = loader.rules.servers.name_pattern
    server_schema = loader.rules.servers.schema
    for _table, server in tables.servers(loader):
        # A real server has text, such as its `command`. The `servers` of `{"servers": {"a": {…}}}` has only objects.
        is_misnamed_wrapper = server.mapping and all(isinstance(value, dict) for value in server.mapping.values())
        if is_misnamed_wrapper:
            message = f"{loader.host.title} takes `{server.key}` for a server, and finds none inside it"
            yield Problem(server.key_span, message, f"Name this key `{loader.rules.servers.wrapper}`.")
        elif name_pattern and not re.fullmatch(name_pattern, server.key):
            message = f"{loader.host.title} starts no server with the name `{server.key}`"
            yield Problem(server.key_span, message, "Use letters, digits, `-` and `_`.")
        elif server_schema:
            yield from fits(server, _schema(json.dumps(server_schema)))


def _check_top_keys_of_hook_files(loader: Loader) -> Verdicts:
    """Checks that a file of hooks has no key at its top for which the host would drop the whole file."""
    allowed_keys = loader.rules.hooks.top_keys  # None if the host allows any
    for table in tables.find(loader.package, loader, "hooks").tables:
        if allowed_keys is None or table.own_file is None or not table.items:  # `hooks/shape` reports an absent table
            continue
        for value in table.own_file:
            if value.key not in allowed_keys:
                message = f"{loader.host.title} drops all hooks of this file because of `{value.key}`"
                yield Problem(value.key_span, message, "Take this key out.", subject=value.key)


def _part_files(loader: Loader) -> Iterator[tuple[FileRules, files.PartFile]]:
    """Yields each skill, command and agent file, unless it lies behind a symbolic link that the host drops."""
    for kind, file_rules in files.kinds_of(loader).items():
        for file in files.find(loader.package, loader, kind).files:
            if loader.rules.follows_links or not first_link(loader.package, file.path):
                yield file_rules, file


def _readable_files(loader: Loader) -> Iterator[tuple[FileRules, files.PartFile, dict[str, Any]]]:
    """Yields each part's file that can be read, with its keys. `parts/front-matter` reports the others."""
    for file_rules, file in _part_files(loader):
        try:
            fields = files.fields_of(loader.package, file_rules, file.path)
        except Unreadable:
            continue
        yield file_rules, file, fields or {}


def _has_text(file_rules: FileRules, value: object) -> bool:
    if file_rules.yaml == "optional" and file_rules.suffix == ".md":
        return bool(value)  # the host falls back on the line's own text
    return isinstance(value, str) and bool(value.strip())


def _place_of_name(source: Source) -> Span:
    front = front_matter.read(source, ["name"])
    return front.fields["name"].span if front and "name" in front.fields else source.span()


@cache
def _schema(definition: str) -> Schema:
    """Compiles a schema once. It takes JSON text, since a dict cannot be a cache's key."""
    return Schema(json.loads(definition))
