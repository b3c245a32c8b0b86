"""Checks the JSON bodies of the docs' RPC examples: the fixed outer keys, called the envelope, and the input inside."""

from plugfam.readers import schema
from plugfam.readers.data import Node
from plugfam.readers.schema import Schema
from plugfam.rules import AGREES, Package, Problem, RuleSet, Unread, Unreadable, Verdicts, once
from plugfam.surface import scripting
from plugfam.surface.scripting import is_placeholder
from plugfam.surface.scripting.bodies import ELIDED, example_bodies, example_inputs, read_body, violations
from plugfam.surface.scripting.examples import RpcExample, api_commands
from plugfam_contracts.scripting.methods import listed_methods

# What a correct body looks like, by the name of its schema.
_CORRECT_BODIES = {
    "envelope": '{"input":{"sessionID":"…","input":{…}}}',
    "envelope-describe": '{"input":{}}',
    "envelope-status": '{"input":{}}',
}

rules = RuleSet()


@rules.rule("wrong-envelope")
def wrong_envelope(package: Package) -> Verdicts:
    """An example's body does not have the fixed outer keys that its RPC takes (the envelope).

    A tool's method takes `{"input":{"sessionID":…,"input":…}}` and no other key but `account`. `describe` takes at
    most a `sessionID`, and the status RPC `{"input":{}}`. The schemas are `schemas/envelope*.json`.
    """
    for example, body in example_bodies(package):
        # The placeholder in `…/<method>` may stand for `describe`, for which an empty input is right.
        may_be_describe = is_placeholder(example.method.value) and body["input"].value == {}
        if not may_be_describe:
            yield _check_envelope(package, example, body)


def _check_envelope(package: Package, example: RpcExample, body: Node) -> Problem | None:
    """Checks that the body has the outer keys that its RPC takes, such as `{"input":{"sessionID":…,"input":…}}`."""
    rpc_id = example.rpc.value
    schema_name = _envelope_schema_name(example)
    correct_body = _CORRECT_BODIES[schema_name]
    is_for_a_tool = body["input"]["sessionID"] and body["input"]["input"]
    if is_for_a_tool and scripting.exact_owner(package, rpc_id):  # a plugin's id with no `.tools` is its status RPC
        hint = f"Call `{rpc_id}.tools` or, for the status, send `{correct_body}`."
        return Problem(example.rpc.span, f"This body is for the tools RPC, and `{rpc_id}` is not that", hint)
    found = violations(body, schema.shipped(schema_name))
    if not found:
        return AGREES
    # A wrong outer key makes all that is inside it wrong too, so only the outermost violation is reported.
    outermost = min(found, key=lambda violation: len(violation.node.path))
    hint = f"{outermost.help} The body is `{correct_body}`."
    return Problem(outermost.span, outermost.message, hint, subject=outermost.node.name)


def _envelope_schema_name(example: RpcExample) -> str:
    """Returns the name of the schema that the example's body must fit.

    A plugin serves two RPCs: `<id>.tools` runs its tools, and any other id is taken for `<id>`, which reports its
    status.
    """
    if not example.rpc.value.endswith(".tools"):
        return "envelope-status"
    if example.method.value == "describe":  # it only lists the tools, so it needs no session and no input
        return "envelope-describe"
    return "envelope"


@rules.rule("wrong-input")
def wrong_input(package: Package) -> Verdicts:
    """An example's input is one that the method's schema refuses.

    This needs the schema on disk: in rpc.json, or in a recorded tool list. Placeholders are not checked.
    """
    for example in example_inputs(package):
        method = listed_methods(example.owner).get(example.method)
        if method and method.input_schema:
            found = violations(example.node, _input_schema(example.owner, example.method))
            if not found:
                yield AGREES
            for violation in found:
                related = [(method.span, "the method")]
                yield Problem(violation.span, violation.message, violation.help, related, subject=example.method)
        elif example.owner is package and not scripting.recorded(package) and not is_placeholder(example.method):
            # This hint is of no use for another plugin's method, for `<method>`, or if there is an rpc.json already.
            hint = "`plugfam live --record` writes the schemas to rpc.json."
            yield Unread(example.node.span, f"the input of `{example.method}`", "there is no rpc.json", hint)


@once
def _input_schema(package: Package, method: str) -> Schema:
    """Returns the method's input schema, compiled once however many examples call the method."""
    definition = listed_methods(package)[method].input_schema
    assert definition
    try:
        return Schema(definition.value)
    except ValueError as error:
        first_line, _, _ = str(error).partition("\n")
        message = f"The input schema of `{method}` cannot be used: {first_line}"
        raise Unreadable(definition.key_span, message, "A schema must be whole: a `$ref` is never fetched.") from None


@rules.rule("session-without-location", severity="warning")
def session_without_location(package: Package) -> Verdicts:
    """An example creates a session with no `location`.

    Creating a session ignores the location header, so the script's calls may then fail with "Agent not found".
    """
    for command in api_commands(package):
        route, _, _ = command.path.text.partition("?")
        if not route.endswith("/api/session") or not command.data or command.is_abridged:
            continue  # it is no complete example of creating a session
        try:
            body = read_body(command.data)
        except Unreadable:
            continue  # a body that is no JSON does not show which keys it has
        may_have_more_keys = body[ELIDED] or not body.mapping  # as in `{"title": "a", …}`, or `"$BODY"`
        if body["location"] or may_have_more_keys:
            yield AGREES
        else:
            hint = 'Add `"location":{"directory":…}`: a session ignores the header.'
            yield Problem(command.path.whole, "This session has no location", hint)
