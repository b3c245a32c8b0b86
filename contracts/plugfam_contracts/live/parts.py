"""The rules that compare a package's parts, such as its tools, skills and hooks, with what a host loaded."""

import re
from collections.abc import Iterator, Sequence

from plugfam.live.visit import Failure, PartKind, Visit
from plugfam.rules import AGREES, Package, Problem, Record, Span, Unread, Verdicts, did_you_mean, listed
from plugfam.surface import scripting, skills
from plugfam.surface.model import Item, Part
from plugfam_contracts.live.commands import promised_commands
from plugfam_contracts.live.each_host import contract, host_of, id_span, in_each_host

_FILE_KINDS: Sequence[PartKind] = ("skill", "command", "agent", "hook", "server")
_MAX_NAMES = 5  # in one message
_WORD = re.compile(r"\w+")  # `audit` and `py` in scripts/audit.py


class _ExpectedPart(Record):
    """A part that the package has for a host."""

    kind: PartKind
    name: str
    span: Span
    hint: str = "Run `plugfam check`, which knows most reasons for which a host drops a part."
    other_name: str = ""  # under which the host may list it too
    copies: int = 1  # how many hooks its event has


def _parts_of_kind(package: Package, kind: PartKind) -> Part[Item]:
    part: Part[Item] = getattr(package.surface, f"{kind}s")
    return part


def _expected_parts(package: Package, visit: Visit) -> Iterator[_ExpectedPart]:
    """Yields each skill, command, agent, hook and server that the visited host should list for the package."""
    host = host_of(package, visit)
    if host.part_rules(package) is None:  # The host reads no folders: the plugin's code adds each part.
        yield from _added_by_code(package)
        return
    for kind in _FILE_KINDS:
        for item in _parts_of_kind(package, kind):
            spans = [place.span for place in item.places if place.origin == host.kind]
            if not spans:  # The package has this part only for other hosts.
                continue
            copies = len(spans) if kind == "hook" else 1  # A hook is named by its event, which may have several.
            yield _ExpectedPart(kind, item.name, spans[0], copies=copies)


def _is_unlisted(part: _ExpectedPart, visit: Visit) -> bool:
    names = visit.loaded_names.get(part.kind)
    return names is not None and names.count(part.name) < part.copies and part.other_name not in names


def _complaints_about(package: Package, visit: Visit, part: _ExpectedPart) -> list[str]:
    path = package.relative(part.span.source)
    return [complaint for complaint in visit.complaints if f"/{path}" in complaint]


def _added_by_code(package: Package) -> Iterator[_ExpectedPart]:
    """Yields the skills and commands that the plugin's code should add, for a host that looks in no folder itself."""
    for skill in skills.skills(package):
        hint = "Add it with `ctx.skill.transform`, and see that `files` ships it."
        yield _ExpectedPart("skill", skill.name, skill.source.span(), hint, other_name=skill.folder)
    for name in promised_commands(package):
        yield _ExpectedPart("command", name.value, name.span, "Add it with `ctx.command.transform`, or drop it here.")


def _label(kind: PartKind, name: str) -> str:
    if kind == "hook":
        return f"the `{name}` hook"
    if kind == "command":
        return f"the command `/{name}`"
    return f"the {kind} `{name}`"


@contract.rule("unlisted")
@in_each_host
def unlisted(package: Package, visit: Visit) -> Verdicts:
    """The host does not list a skill, command, agent, hook or server that the package has.

    The host must list as many hooks for each event as the package has. OpenCode must list each command in the docs that
    the source adds, or that starts with the plugin's name, as `/acme-status` does. `live.commands` replaces that list.

    In Codex, a SKILL.md with no `description` fails, and passes with one.
    """
    if visit.stop_reason:  # The plugin did not load, which another rule reports.
        return
    uncompared_kinds = set()
    for part in _expected_parts(package, visit):
        names = visit.loaded_names.get(part.kind)
        if names is None:  # This host cannot list parts of this kind. Say so once for each kind.
            if part.kind not in uncompared_kinds:
                uncompared_kinds.add(part.kind)
                why = f"{visit.host} {visit.version} does not list them"
                yield Unread(part.span, f"the {part.kind}s", why, "Prove them in the plugin's own tests.")
        elif _is_unlisted(part, visit):
            yield _unlisted_problem(part, names, _complaints_about(package, visit, part))
        else:
            yield AGREES


def _unlisted_problem(part: _ExpectedPart, listed_names: list[str], complaints: list[str]) -> Problem:
    """Returns the problem for a part that the host left out, with the host's complaints about its file as the cause."""
    if part.name in listed_names:  # The host has some of this event's hooks, but not all.
        message = f"the host lists only {listed_names.count(part.name)} of the {part.copies} `{part.name}` hooks"
        hint = part.hint
    else:
        message = f"{_label(part.kind, part.name)} is not listed"
        hint = did_you_mean(part.name, listed_names) + part.hint
    return Problem(part.span, ": ".join([message, *complaints]), hint, subject=part.name)


@contract.rule("load-error")
@in_each_host
def load_error(package: Package, visit: Visit) -> Verdicts:
    """The host installs the plugin, but complains of one of its files.

    In Claude Code, a manifest whose `skills` names a missing folder fails, and passes once the folder ships.
    """
    # `live/unlisted` already quotes the complaints about a part that is missing, so those are not repeated here.
    reported = []
    for part in _expected_parts(package, visit):
        if _is_unlisted(part, visit):
            reported += _complaints_about(package, visit, part)
    for complaint in visit.complaints:
        if complaint not in reported:
            yield Problem(package.span, f"the host says: {complaint}", "Fix that file.")


@contract.rule("misread", severity="warning")
@in_each_host
def misread(package: Package, visit: Visit) -> Verdicts:
    """The host lists other tools or parts than plugfam found in the package.

    `check` compares the docs only with what plugfam finds, which `plugfam show` prints. So `check` cannot see that the
    docs are wrong about the rest. A sound tool also warns if it appears only with some option or account.

    A tool that only the manifest declares warns, and passes once the source adds it.
    """
    if "tool" in visit.loaded_names:
        yield from _check_tools_are_listed(package, visit)
    # Where a plugin's code adds its skills and commands, as in OpenCode, plugfam cannot know them all.
    parts_come_from_files = host_of(package, visit).part_rules(package) is not None
    for kind, names in visit.loaded_names.items():
        if kind == "tool" or parts_come_from_files:
            yield from _check_host_lists_no_others(package, kind, names)


def _check_tools_are_listed(package: Package, visit: Visit) -> Verdicts:
    """Checks that the host lists each tool that plugfam read from the package."""
    unavailable_methods = [name for name, method in (visit.methods or {}).items() if method.get("available") is False]
    missing = []
    unavailable = []
    for tool in package.surface.tools:
        if all(place.origin == scripting.RECORD for place in tool.places):  # only in rpc.json, so maybe no tool
            continue
        if any(spelling in visit.loaded_names["tool"] for spelling in tool.spellings):
            yield AGREES
        elif any(spelling in unavailable_methods for spelling in tool.spellings):
            unavailable.append(tool)
        else:
            missing.append(tool)
    if unavailable:
        why = "the plugin describes them as not available here"
        hint = "Prove them in the plugin's own tests, against a fake of their service."
        yield Unread(
            unavailable[0].places[0].span, _label_for_many("tool", [tool.name for tool in unavailable]), why, hint
        )
    if missing:
        message = f"the host does not list {_label_for_many('tool', [tool.name for tool in missing])}"
        hint = did_you_mean(missing[0].name, visit.loaded_names["tool"])
        hint += "If an option turns a tool on, give that in the `live.options` setting."
        yield Problem(missing[0].places[0].span, message, hint, subject="tools")


def _check_host_lists_no_others(package: Package, kind: PartKind, names: list[str]) -> Verdicts:
    """Checks that each of `names`, which the host lists for the plugin, is a part that plugfam found in it too."""
    part = _parts_of_kind(package, kind)
    if not part.is_complete:  # plugfam knows that it could not read them all, and `plugfam check` reports that.
        return
    known = set(part.items)
    if kind in ("skill", "command"):  # A host may list a skill as a command, and a command as a skill.
        known.update(package.surface.skills.items, package.surface.commands.items)
    if kind == "tool":
        for tool in package.surface.tools:
            known.update(tool.spellings)
    unknown = sorted(set(names) - known)
    if unknown:
        message = f"the host lists {_label_for_many(kind, unknown)}, which plugfam did not read from the package"
        hint = "See `plugfam show`. No doc is compared with what is missing there."
        yield Problem(id_span(package), message, hint, subject=f"other {kind}s")


def _label_for_many(kind: PartKind, names: list[str]) -> str:
    """Returns a phrase for a message, such as "the tools `a`, `b`, `c`, `d`, `e` and 4 more"."""
    if len(names) == 1:
        return _label(kind, names[0])
    shown = [f"`{name}`" for name in names[:_MAX_NAMES]]
    if len(names) > _MAX_NAMES:
        shown.append(f"{len(names) - _MAX_NAMES} more")
    return f"the {kind}s {listed(shown)}"


@contract.rule("not-started")
@in_each_host
def not_started(package: Package, visit: Visit) -> Verdicts:
    """A hook fails, or a server does not connect.

    To set off the hooks, the host runs one turn with one shell call, in an empty repository. A hook may block a step
    with exit status 2. A hook or server that needs an account or the network is reported as `live/unproved` instead.

    The host's home has a space in its path. So `${CLAUDE_PLUGIN_ROOT}/start.sh` fails, and passes in double quotes.
    """
    failed_servers = {failure.name for failure in visit.failures if failure.kind == "server"}
    for name in visit.loaded_names.get("server", ()):
        if name not in failed_servers:
            yield AGREES
    for failure in visit.failures:
        if not failure.needs:
            message = f"{_label(failure.kind, failure.name)} {_verb(failure)}: {failure.output}"
            hint = "Fix that. Only what Git has in the plugin's folder is installed, under a path that has a space."
            yield Problem(_span_of_failed_part(package, visit, failure), message, hint, subject=failure.name)


def unproved_parts(package: Package, visit: Visit) -> Verdicts:
    """Yields a problem for each plugin, hook or server that could not be tried here, as for want of the network."""
    hint = "Prove it in the plugin's own tests, where you can give it that."
    if visit.stop_reason == "unproved":
        yield Problem(package.span, f"the plugin was not loaded: {visit.cause}", hint, subject=visit.version)
    # A blocked turn is worth a finding only if no failure explains it already.
    if visit.is_turn_blocked and not visit.stop_reason and not visit.failures:
        message = "a hook blocked the turn, so later hooks did not run"
        yield Problem(package.span, message, "Prove them in the plugin's own tests.", subject="turn")
    for failure in visit.failures:
        if failure.needs:
            message = f"{_label(failure.kind, failure.name)} needs {failure.needs}: {failure.output}"
            yield Problem(_span_of_failed_part(package, visit, failure), message, hint, subject=failure.name)


def _verb(failure: Failure) -> str:
    return "fails" if failure.kind == "hook" else "does not connect"


def _span_of_failed_part(package: Package, visit: Visit, failure: Failure) -> Span:
    """Returns where the failed hook or server is declared. Of several, it picks the text most like the command."""
    item = _parts_of_kind(package, failure.kind).items.get(failure.name)
    if item is None:
        return package.span
    spans = [place.span for place in item.places if place.origin == host_of(package, visit).kind]
    command_words = set(_WORD.findall(failure.command))
    return max(spans, key=lambda span: len(command_words.intersection(_WORD.findall(span.text))), default=package.span)
