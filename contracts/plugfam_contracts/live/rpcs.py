"""The rules on an OpenCode plugin's RPCs: `status`, `describe` (its list of methods), and calls that it must refuse."""

from collections.abc import Iterator
from typing import Any

from plugfam.live.visit import Visit
from plugfam.readers.data import Node
from plugfam.readers.schema import Schema
from plugfam.rules import AGREES, Package, Problem, Record, Span, Unreadable, Verdicts, did_you_mean, listed
from plugfam.rules.compare import quoted
from plugfam.surface import hosts, scripting
from plugfam.surface.scripting.bodies import example_inputs, violations
from plugfam.surface.scripting.examples import rpc_examples
from plugfam_contracts.live.each_host import contract, id_span, in_each_host
from plugfam_contracts.live.parts import unproved_parts

_MAX_CHANGES_NAMED = 5


class _StatusField(Record):
    name: str
    answered: object
    expected: object
    stated_at: Span


@contract.rule("wrong-status")
@in_each_host
def wrong_status(package: Package, visit: Visit) -> Verdicts:
    """The status RPC gives another version, host range or "tested" than the package states.

    The answer may leave out any of these fields.

    With 1.3.0 in package.json, the answer `{"version": "1.2.0"}` fails and `{"version": "1.3.0"}` passes.
    """
    for field in _status_fields(package, visit):
        if field.answered is None:  # Every field is optional.
            continue
        if field.answered == field.expected:
            yield AGREES
        else:
            message = f"status gives `{field.name}` as {quoted(field.answered)}, not {quoted(field.expected)}"
            yield Problem(field.stated_at, message, "Have status report this value.", subject=field.name)


def _status_fields(package: Package, visit: Visit) -> Iterator[_StatusField]:
    """Yields each field of the `status` answer that can be checked, with the value given and the value expected."""
    status = visit.status if isinstance(visit.status, dict) else {}
    host = status["host"] if isinstance(status.get("host"), dict) else {}
    version = package.manifest["version"]
    if version:
        yield _StatusField("version", status.get("version"), version.value, version.span)
    yield _StatusField("host.version", host.get("version"), visit.version, id_span(package))
    ranges = hosts.ranges(package)
    if ranges:
        stated_range = ranges[-1].node  # The manifest's range comes last, after any constant in the source.
        yield _StatusField("host.range", host.get("range"), stated_range.text, stated_range.span)
    tested_lists = hosts.tested_lists(package)
    if tested_lists:
        tested = tested_lists[0].node  # the main list, which any others only repeat
        yield _StatusField("host.tested", host.get("tested"), visit.version in tested.value, tested.span)


@contract.rule("no-answer")
@in_each_host
def no_answer(package: Package, visit: Visit) -> Verdicts:
    """`status` or `describe` fails, or is not served although an example or rpc.json says that it is.

    `status` may refuse with an error of the plugin's own, such as for a sign-in. That is only `live/unproved`.

    An example that posts to `/api/rpc/acme.kit/status` fails where the RPC's id is `acme`, and passes with `acme.kit`.
    """
    for method, failure in visit.rpc_failures.items():
        promise = _where_promised(package, visit, method)
        if failure.is_no_such_method:
            if not promise:  # Both RPCs are optional.
                continue
            hint = "Register it with `ctx.rpc.register`."
        elif method == "status" and failure.is_refusal_by_plugin:  # a refusal on purpose, which `live/unproved` reports
            continue
        else:
            hint = "Have it answer an empty input."
        message = f"`{method}` fails with {failure.type}: {failure.message}"
        yield Problem(promise or id_span(package), message, hint, subject=method)


def _where_promised(package: Package, visit: Visit, method: str) -> Span | None:
    """Returns the example, or the rpc.json, that shows that the plugin should serve `method`: status or describe."""
    for example in rpc_examples(package):
        if method == "status" and example.rpc.value == visit.id and example.method.value == "status":
            return example.span
        if method == "describe" and example.rpc.value == visit.tools_rpc_id:  # Every tools RPC has `describe`.
            return example.span
    if method == "describe" and package.has(scripting.RECORD):
        return package.text(scripting.RECORD).span()
    return None


@contract.rule("lax-envelope")
@in_each_host
def lax_envelope(package: Package, visit: Visit) -> Verdicts:
    """The tools RPC takes an envelope that has an unknown key, or lacks `sessionID` or `input`.

    The envelope is the object around a method's input. OpenCode silently drops an unknown key in it, even under
    `additionalProperties: false`, so a script's typo goes unnoticed. Only `describe` and `read` methods are tried.

    Answering `{"sessionID": "ses_1", "input": {}, "inptu": {}}` fails. Refusing it passes.
    """
    accepted = []
    for trial in visit.envelope_trials:
        if trial.outcome == "refused":
            yield AGREES
        elif trial.outcome == "accepted":
            accepted.append(f"`{trial.method}` takes {trial.case}")
    if accepted:
        hint = 'Give each input schema a "~standard" validator that refuses these.'
        yield Problem(id_span(package), f"the envelope is not strict: {listed(accepted)}", hint)


@contract.rule("not-refused")
@in_each_host
def not_refused(package: Package, visit: Visit) -> Verdicts:
    """A method runs, or waits for a prompt, although the session's rules say `ask` or `deny`.

    OpenCode checks no permissions for an RPC, so the plugin must. It must refuse at `ask` too, since a script has no
    user to answer a prompt. To be safe, plugfam tries only the methods of class `read`.

    In a session that denies `acme_list`, a `list` that answers fails. One that gives `PERMISSION_DENIED` passes.
    """
    hint = "Resolve the agent's and the session's rules first, and refuse all but `allow` with `PERMISSION_DENIED`."
    for trial in visit.permission_trials:
        if trial.outcome == "refused":
            yield AGREES
        elif trial.outcome in ("accepted", "prompted"):
            behaviour = "runs" if trial.outcome == "accepted" else "waits for a prompt"
            message = f"`{trial.method}` {behaviour} where the rules say `{trial.case}`"
            yield Problem(id_span(package), message, hint, subject=trial.method)


@contract.rule("wrong-example")
@in_each_host
def wrong_example(package: Package, visit: Visit) -> Verdicts:
    """An example calls a method that `describe` does not list, or passes input that its schema refuses.

    No example is run. Its input is checked against the method's schema, except for placeholders.

    Where `describe` says that `text` is a string, the input `{"text": 7}` fails and `{"text": "hi"}` passes.
    """
    methods = visit.methods
    if methods is None:  # `describe` gave no list to compare with.
        return
    for example in rpc_examples(package):
        name = example.method.value
        calls_other_rpc = example.rpc.value != visit.tools_rpc_id
        # `describe` need not list itself, and a placeholder such as `<method>` names no method.
        if calls_other_rpc or name == "describe" or scripting.is_placeholder(name):
            continue
        if name in methods:
            yield AGREES
        else:
            hint = did_you_mean(name, methods) + "If an option turns it on, give that in the `live.options` setting."
            yield Problem(example.method.span, f"`describe` lists no method `{name}`", hint, subject=name)
    for given in example_inputs(package):
        name = given.method
        has_schema = "input" in methods.get(name, ())
        if given.owner is package and has_schema:  # An example may also call another plugin of the repository.
            yield from _check_input(name, given.node, methods[name]["input"])


def _check_input(method: str, given: Node, input_schema: Any) -> Verdicts:
    """Checks an example's input against the schema that the running plugin gave for the method."""
    try:
        schema = Schema(input_schema)
    except ValueError as error:
        first_line, _, _ = str(error).partition("\n")
        message = f"`describe` gives `{method}` an input schema that cannot be used: {first_line}"
        raise Unreadable(given.span, message, "Have it give a whole JSON Schema.") from None
    found = violations(given, schema)
    if not found:
        yield AGREES
    for violation in found:
        message = f"`{method}` refuses this input. {violation.message}"
        yield Problem(violation.span, message, violation.help, subject=method)


@contract.rule("stale-record")
@in_each_host
def stale_record(package: Package, visit: Visit) -> Verdicts:
    """rpc.json is not what `describe` gives now.

    `check` compares the docs' examples with that file, so a stale one would let wrong examples pass.

    A plugin that has gained a method fails, and passes after `plugfam live --record`.
    """
    if visit.methods is None:  # `describe` gave no list to compare with.
        return
    recorded = scripting.recorded(package)
    if not recorded:  # rpc.json is optional.
        return
    method_changes = _method_changes(recorded.value, visit.rpc_json)
    changes = [f"`{name}` {change}" for name, change in method_changes.items()]
    if recorded["id"].text != visit.tools_rpc_id:
        changes.insert(0, f"the id is `{visit.tools_rpc_id}`")
    if not changes:
        yield AGREES
        return
    if len(changes) > _MAX_CHANGES_NAMED:
        named = changes[: _MAX_CHANGES_NAMED - 1]
        changes = [*named, f"{len(changes) - len(named)} more"]
    stale_names = [method["name"] for method in recorded["methods"] if method["name"].text in method_changes]
    at = stale_names[0].span if stale_names else recorded["id"].span
    yield Problem(at, f"rpc.json is stale: {listed(changes)}", "Run `plugfam live --record`, and commit the file.")


def _method_changes(old_record: dict[str, Any], new_record: dict[str, Any]) -> dict[str, str]:
    """Returns "is new", "is gone" or "has changed" for each method that differs, by name."""
    old = {method["name"]: method for method in old_record["methods"]}
    new = {method["name"]: method for method in new_record["methods"]}
    changes = {}
    for name in sorted(old.keys() | new.keys()):
        if name not in old:
            changes[name] = "is new"
        elif name not in new:
            changes[name] = "is gone"
        elif old[name] != new[name]:
            changes[name] = "has changed"
    return changes


@contract.rule("unproved", severity="warning")
@in_each_host
def unproved(package: Package, visit: Visit) -> Verdicts:
    """Something could not be tried without an account, the network, or a risk of changing something.

    A hook or a server may be sound, and still fail here because it needs an account, the network or a missing program.
    Permissions are tested by calling read-only methods. If every call fails for another reason, they are unproved too.

    A denied read that gives `AUTH_REQUIRED` warns. One that gives `PERMISSION_DENIED` first passes.
    """
    yield from unproved_parts(package, visit)
    trials = visit.permission_trials
    is_refusal_unproved = all(trial.outcome == "unclear" for trial in trials)  # also true if no call could be tried
    if visit.methods and is_refusal_unproved:
        why = f"`{trials[0].method}` fails with {trials[0].answer}" if trials else "no method is a `read`"
        hint = "Have a read check its permission before anything else, or prove this in the plugin's own tests."
        yield Problem(id_span(package), f"no ask or deny was seen to refuse: {why}", hint, subject="permissions")
    failure = visit.rpc_failures.get("status")
    if failure and failure.is_refusal_by_plugin:
        message = f"status was not compared: it fails with {failure.type}: {failure.message}"
        yield Problem(id_span(package), message, "Have it answer with no sign-in.", subject="status")
