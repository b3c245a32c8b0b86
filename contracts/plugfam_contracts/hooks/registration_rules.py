"""Checks that each JSON file that registers hooks has the shape that its host takes, and names that host's events."""

import re
from collections.abc import Iterator
from functools import cache

from plugfam.hosts import HookFacts, all_hook_facts
from plugfam.readers import schema
from plugfam.readers.schema import Schema
from plugfam.rules import AGREES, Edit, Package, Problem, RuleSet, Span, Verdicts, closest, listed
from plugfam.rules.compare import fits
from plugfam_contracts.hooks import registered
from plugfam_contracts.hooks.matrix import all_hooks
from plugfam_contracts.hooks.registered import UNNAMED_EVENT, Registration

rules = RuleSet()

_TYPO_SIMILARITY = 88  # of 100. A name that is less like a known event may be a new one.


@rules.rule("shape")
def shape(package: Package) -> Verdicts:
    """A registration does not have its host's shape.

    Claude Code and Gemini CLI nest a `hooks` list inside each entry of an event. Cursor's entries are flat, and its
    project file needs `"version": 1`. Gemini CLI runs only entries of the type `command`.
    """
    for registration in registered.registrations(package):
        hooks = registration.table
        if not isinstance(hooks.value, dict):
            hint = 'Write {"hooks": {"<event>": [...]}}.'
            yield Problem(hooks.span, "There is no `hooks` object that maps events to entries", hint)
        for host, event in registration.events():
            event_schema = _event_schema(host.id)
            if event_schema:
                yield from fits(event, event_schema)
        yield from _check_file_version(registration)


@cache
def _event_schema(host_id: str) -> Schema | None:
    """Returns the schema of what stands under an event, or None for a third party's host, which has none."""
    shapes = schema.load("hooks")
    if host_id not in shapes["properties"]:
        return None
    return Schema({**shapes["properties"][host_id], "$defs": shapes["$defs"]})


def _check_file_version(registration: Registration) -> Verdicts:
    """Checks the `"version": 1` that a host such as Cursor needs at the top of a project's file."""
    host = registration.hosts[0]  # a project's file has just one host
    is_project_file = host.file and registration.path.endswith(host.file)
    if host.file_version is None or not is_project_file:
        return
    stated = registration.document["version"]
    if stated.value == host.file_version:
        yield AGREES
    else:
        message = f'{host.title} loads no hook from this file without `"version": {host.file_version}`'
        yield Problem(stated.span, message, "Put that at the top of the file.", subject="version")


@rules.rule("wrong-event", fixable=True)
def wrong_event(package: Package) -> Verdicts:
    """An event is misspelt, or is another agent's.

    The hook never runs. The fix corrects letter case. Any other unknown event is `hooks/unknown-event`.
    """
    for host, event, span_if_unknown in _named_events(package):
        if span_if_unknown is None:
            yield AGREES
            continue
        hint = _hint_for_mistake(host, event)
        if hint:  # else the event may be new, and `hooks/unknown-event` warns of it
            edits = _fix_letter_case(host, event, span_if_unknown)
            yield Problem(span_if_unknown, f"{host.title} has no event `{event}`", hint, subject=event, edits=edits)


def _fix_letter_case(host: HookFacts, event: str, span: Span) -> list[Edit]:
    """Returns the edit that respells the event, or none if the file has that key too: it would stand twice."""
    for known in host.events:
        if known.lower() == event.lower() and f'"{known}"'.encode() not in span.source.data:
            return [span.replace(span.text.replace(event, known))]
    return []


@rules.rule("unknown-event", severity="warning")
def unknown_event(package: Package) -> Verdicts:
    """An event is none that we know.

    It may be newer than this release of plugfam. If the host does not know it either, the hook never runs.
    """
    for host, event, span_if_unknown in _named_events(package):
        if span_if_unknown and not _hint_for_mistake(host, event):  # `hooks/wrong-event` reports a plain mistake
            hint = f"Check it against the docs of {host.title}. If it is new, ignore this rule for it."
            yield Problem(span_if_unknown, f"`{event}` is no event of {host.title} that we know", hint, subject=event)


def _named_events(package: Package) -> Iterator[tuple[HookFacts, str, Span | None]]:
    """Yields the host, the name and a span for each event that has a hook.

    The span is None if the host knows the event, since only a finding needs a span, and finding one costs a parse.
    """
    for registration in registered.registrations(package):
        for host, event in registration.events():
            yield host, event.key, None if event.key in host.events else event.key_span
    for hook in all_hooks(package):
        if not hook.entry and hook.event != UNNAMED_EVENT:  # a JavaScript module's hook, which has no JSON entry
            yield hook.host, hook.event, None if hook.event in hook.host.events else hook.event_span


def _hint_for_mistake(host: HookFacts, event: str) -> str | None:
    """Returns what to do about an event that is plainly wrong, or None for one that may be new."""
    meant = closest(event, host.events, _TYPO_SIMILARITY)
    # A known name plus one more word is no typo: it may be a new event, as `PostToolUseFailure` once was.
    if meant and not re.fullmatch(rf"{re.escape(meant)}[A-Z.]\w+", event):
        return f"Did you mean `{meant}`?"
    # Hosts that load modules are left out: their events are common words, such as `prompt`, that anyone may use.
    owners = [other.title for other in all_hook_facts() if event in other.events and not other.modules]
    if owners:
        return f"That is an event of {listed(owners)}. Use this agent's own name for it."
    return None
