"""The scripting contract: every `opencode api` example in the docs is a call that the plugin would take."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from plugfam.claims import scripting as claims
from plugfam.claims.scripting import ELIDED, Example, is_placeholder
from plugfam.model import Span, Unreadable
from plugfam.package import once
from plugfam.readers import schema
from plugfam.readers.data import Node
from plugfam.readers.schema import Schema, Violation
from plugfam.rules import AGREES, Contract, Package, Problem, Verdicts
from plugfam.rules.compare import as_verdicts, resolves
from plugfam.similar import closest

GUIDE = "docs/scripting.md"
HEADER = "x-opencode-directory"

contract = Contract(
    "scripting",
    "Every `opencode api` example in the docs is a call that the plugin would take.",
    applies=lambda package: package.doc(GUIDE) or any(example.verb for example in _rpc_examples(package)),
    otherwise=f"there is no {GUIDE}, and no example calls an RPC",
    kinds=["opencode"],
)


@contract.rule("unknown-rpc")
def unknown_rpc(package: Package) -> Verdicts:
    """An example calls an RPC id that the plugin does not have.

    The id is `PLUGIN_ID`, or one under it that the source declares, such as `<id>.tools`. Another plugin's id is held
    to that plugin where it is in the family, and is otherwise left alone.
    """
    rpcs = [it.rpc for it in _rpc_examples(package) if it.rpc and not is_placeholder(it.rpc.value)]
    if not (own := claims.plugin_id(package)):
        if any(not _owner(package, rpc.value) for rpc in rpcs):
            hint = "Declare `PLUGIN_ID` in the source, or give it as the `scripting.id` setting."
            raise Unreadable(rpcs[0].span, "The plugin's id, to hold this to, cannot be found", hint)
        return
    calls_itself = any(_owner(package, rpc.value) is package for rpc in rpcs)
    for rpc in rpcs:
        owner = _owner(package, rpc.value)
        stated = (owner and claims.plugin_id(owner)) or own
        known = [f"{stated.value}.tools", stated.value]
        if owner:
            is_known = rpc.value in (*known, owner.name) or claims.is_in_source(
                owner, rpc.value[len(stated.value) + 1 :]
            )
        else:
            is_known = claims.is_in_source(package, rpc.value) or (calls_itself and not closest(rpc.value, known, 88))
        hint = f"The tools RPC is `{known[0]}`, and status is on `{known[1]}`."
        problem = None if is_known else resolves(rpc, known, f"There is no RPC `{rpc.value}`", hint)
        yield problem and problem._replace(related=[(stated.span, "the plugin's id")])


@contract.rule("unknown-method")
def unknown_method(package: Package) -> Verdicts:
    """An example calls a method that the plugin does not have.

    A method is known from rpc.json, a recorded tool list, the manifest, or a mention in the source. `plugfam live
    --record` writes rpc.json.
    """
    for example, owner in _tool_calls(package):
        assert example.method
        name, methods = example.method.value, claims.methods(owner)
        is_listed = name == "describe" or name in methods or any("*" in it and fnmatchcase(name, it) for it in methods)
        if is_placeholder(name) or is_listed or claims.is_in_source(owner, name):
            yield AGREES
        else:
            among = methods[closest(name, methods) or next(iter(methods))].named.span if methods else None
            hint = "`describe` lists the methods."
            yield resolves(example.method, [*methods, "describe"], f"There is no method `{name}`", hint, among=among)


@contract.rule("no-location", fixable=True)
def no_location(package: Package) -> Verdicts:
    """An example does not say which project it is for.

    Without the `x-opencode-directory` header, a call goes to the service's default location, where the plugin may
    not be loaded. A skill, which an agent reads inside its project, is exempt.
    """
    whole = (it for it in _rpc_examples(package) if not it.is_sketch and it.is_whole)
    for example in (it for it in whole if not package.relative(it.span.source).startswith("skills/")):
        names = {header.text.partition(":")[0].strip().lower(): header for header in example.headers}
        header = names.get(HEADER)
        if example.is_located or any(map(is_placeholder, names)) or (header and header.text.partition(":")[2].strip()):
            yield AGREES
        elif near := header or names.get(closest(HEADER, names) or ""):
            yield Problem(near.whole, "This is not the location header", f'Write `-H "{HEADER}:$PWD"`.')
        else:
            flag = f'-H "{HEADER}:$PWD"'
            edit = _past_quote(example.span).replace(f" {flag}")
            yield Problem(example.span, "This call has no location header", f"Add `{flag}`.", edits=[edit])


@contract.rule("malformed-call")
def malformed_call(package: Package) -> Verdicts:
    """An example is no complete command, is no POST, or has a body that is not JSON.

    Placeholders such as `{…}`, `<id>` and `$SESSION` may stand for a value, or for the rest of an object.
    """
    for example in (it for it in _rpc_examples(package) if it.verb and not it.is_sketch):
        assert example.verb
        if not example.is_whole:
            yield Problem(example.span, "A shell cannot read this command to its end", "Close its quotes.")
        elif example.verb.value.lower() != "post":
            yield Problem(example.verb.span, "An RPC takes only `post`", "Write `opencode api post`.")
        elif not example.body:
            is_bare = example.method is not None and example.method.value == "describe"
            yield AGREES if is_bare else Problem(example.span, "This call has no body", """Add `-d '{"input":…}'`.""")
        else:
            try:
                claims.body(example)
                yield AGREES
            except Unreadable as error:
                yield Problem(error.span, error.message.replace("This", "This body", 1), error.help)


@contract.rule("wrong-envelope")
def wrong_envelope(package: Package) -> Verdicts:
    """An example's body is not the strict envelope.

    A tool's method takes `{"input":{"sessionID":…,"input":…}}` and no other key but `account`. `describe` takes at
    most a `sessionID`, and the status RPC `{"input":{}}`. The schemas are `schemas/envelope*.json`.
    """
    for example, body in _bodies(package):
        assert example.rpc
        assert example.method
        name = "envelope-describe" if example.method.value == "describe" else "envelope"
        if not example.rpc.value.endswith(".tools"):
            name = "envelope-status"
        if not (is_placeholder(example.method.value) and body["input"].value == {}):
            yield from fitting(body, schema.shipped(name))


@contract.rule("wrong-input")
def wrong_input(package: Package) -> Verdicts:
    """An example's input is one that the method's schema refuses.

    This needs the schema on disk: in rpc.json, or in a recorded tool list. Placeholders are not held to it.
    """
    for method, owner, given in inputs(package):
        if (known := claims.methods(owner).get(method)) and known.input:
            for verdict in fitting(given, _input_schema(owner, method)):
                yield verdict and verdict._replace(related=[(known.named.span, "the method")], subject=method)


@contract.rule("no-example")
def no_example(package: Package) -> Verdicts:
    """The scripting guide shows no call.

    With no `opencode api` example in it, there is nothing to copy, and nothing that plugfam could hold to the plugin.
    """
    if guide := package.doc(GUIDE):
        has_one = any(example.span.source is guide.source for example in _rpc_examples(package))
        hint = "Show one `opencode api post /api/rpc/…` command in an `sh` block."
        yield AGREES if has_one else Problem(guide.source.span(), "The scripting guide calls no RPC", hint)


@contract.rule("thin-guide", severity="warning")
def thin_guide(package: Package) -> Verdicts:
    """The scripting guide does not cover the location, the results or the refusals.

    A heading or a sentence on each will do.
    """
    topics = {"the location": rb"location", "results": rb"result|answer|return|output", "refusals": rb"refus|error"}
    if guide := package.doc(GUIDE):
        for topic, words in topics.items():
            is_covered = any(guide.passages(rb"(?i)" + words))
            message, hint = f"The scripting guide says nothing of {topic}", "Add a section on it."
            yield AGREES if is_covered else Problem(guide.source.span(), message, hint, subject=topic)


@contract.rule("session-without-location", severity="warning")
def session_without_location(package: Package) -> Verdicts:
    """An example creates a session with no `location`.

    Creating a session ignores the location header, so the script's calls may then fail with "Agent not found".
    """
    for example in claims.examples(package):
        if example.path == "/api/session" and example.body and not example.is_sketch:
            with suppress(Unreadable):
                body = claims.body(example)
                hint = 'Add `"location":{"directory":…}`: a session ignores the header.'
                is_located = body["location"] or body[ELIDED] or not body.mapping
                yield AGREES if is_located else Problem(example.span, "This session has no location", hint)


def inputs(package: Package) -> Iterator[tuple[str, Package, Node]]:
    """Each example's method, the plugin that serves it, and the input that it passes."""
    owners = {example.span: owner for example, owner in _tool_calls(package)}
    for example, body in _bodies(package):
        if example.method and example.span in owners and body["input"]["input"]:
            yield example.method.value, owners[example.span], body["input"]["input"]


def fitting(node: Node, rules: Schema) -> Verdicts:
    """Like `compare.fits`, but a placeholder is no value."""
    return as_verdicts(it for it in rules.violations(node) if not _is_excused(it, node))


def _is_excused(violation: Violation, root: Node) -> bool:
    node = violation.node
    if violation.keyword in ("required", "additionalProperties"):
        holder = root.at(*node.path[len(root.path) : -1])
        return is_placeholder(node.key) or (violation.keyword == "required" and bool(holder[ELIDED]))
    if not isinstance(node.value, str):  # which branch of a union a sketch meant cannot be told
        return violation.keyword.startswith(("anyOf", "oneOf", "min")) and is_placeholder(node.span.text[1:-1])
    is_shouted = re.search(r"\b[A-Z_]{3,}\b", node.text) and not any(str(it).isupper() for it in violation.options)
    is_whole = node.text == ELIDED or re.fullmatch(r"<.*>", node.text)
    return bool(is_whole or (violation.keyword != "type" and (is_placeholder(node.text) or is_shouted)))


def _rpc_examples(package: Package) -> list[Example]:
    return [example for example in claims.examples(package) if example.rpc]


def _tool_calls(package: Package) -> Iterator[tuple[Example, Package]]:
    for example in _rpc_examples(package):
        owner = _owner(package, example.rpc.value) if example.rpc else None
        if (
            owner
            and example.rpc
            and (stated := claims.plugin_id(owner))
            and example.rpc.value == f"{stated.value}.tools"
        ):
            yield example, owner


@once
def _bodies(package: Package) -> list[tuple[Example, Node]]:
    found = []
    for example in (it for it in _rpc_examples(package) if it.body and it.is_whole):
        with suppress(Unreadable):  # `malformed-call` tells
            found.append((example, claims.body(example)))
    return found


@once
def _owner(package: Package, rpc: str) -> Package | None:
    """The plugin of the family that serves an RPC id, this one first."""
    own = claims.plugin_id(package)
    if rpc == package.name or (own and f"{rpc}.".startswith(f"{own.value}.")):
        return package
    served = {} if is_placeholder(rpc) else claims.served_ids(package)
    return next((served[it] for cut in range(4) if (it := rpc.rsplit(".", cut)[0]) in served), None)


@once
def _input_schema(package: Package, method: str) -> Schema:
    definition = claims.methods(package)[method].input
    assert definition
    try:
        return Schema(definition.value)
    except ValueError as error:
        message = f"The input schema of `{method}` cannot be used: {str(error).splitlines()[0]}"
        raise Unreadable(definition.key_span, message, "A schema must be whole: a `$ref` is never fetched.") from None


def _past_quote(word: Span) -> Span:
    end = word.end + (word.source.data[word.end : word.end + 1] in (b'"', b"'"))
    return word.source.span(end, end)
