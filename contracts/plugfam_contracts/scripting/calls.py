"""Checks where each `opencode api` example in the docs sends its call: the RPC, the method and the project's folder."""

from collections.abc import Iterator

from plugfam.readers.excerpt import Excerpt
from plugfam.readers.regex import Regex
from plugfam.rules import (
    AGREES,
    Fact,
    Package,
    Problem,
    RuleSet,
    Span,
    Unread,
    Unreadable,
    Verdicts,
    closest,
    did_you_mean,
    tense,
)
from plugfam.rules.compare import resolves
from plugfam.surface import scripting
from plugfam.surface.scripting import is_placeholder
from plugfam.surface.scripting.bodies import read_body
from plugfam.surface.scripting.examples import ApiCommand, RpcExample, rpc_examples
from plugfam_contracts.scripting.methods import is_in_source, listed_methods, may_have_method

LOCATION_HEADER = "x-opencode-directory"
_LOCATION_FLAG = f'-H "{LOCATION_HEADER}:$PWD"'
_ID_HINT = "Declare `PLUGIN_ID` in the source, or give it as the `scripting.id` setting."
_OLD_ID_SIMILARITY = 88  # of 100. It is high, since the ids of one family's plugins look alike.
_SAYS_LEFT_OUT = Regex(r"\b(without|omit|leave out)\b.*\b(header|location|directory)\b")  # "without the header"


rules = RuleSet()


@rules.rule("unknown-rpc")
def unknown_rpc(package: Package) -> Verdicts:
    """An example calls an RPC id that the plugin does not have.

    The id must be `PLUGIN_ID`, or one under it that the source declares, such as `<id>.tools`. The id of another plugin
    in the family is checked against that plugin. Any other id passes, unless it looks like this plugin's old id.
    """
    examples = [example for example in rpc_examples(package) if not is_placeholder(example.rpc.value)]
    owners = [scripting.owner(package, example.rpc.value) for example in examples]
    own_id = scripting.plugin_id(package)
    if not own_id:
        if None in owners:  # an example that no known plugin serves may be for this one, and only the id would tell
            raise Unreadable(examples[0].rpc.span, "The plugin's id, to check this against, cannot be found", _ID_HINT)
        return
    any_calls_own_id = package in owners
    for example, owner in zip(examples, owners, strict=True):
        if owner:
            yield from _check_rpc_of(owner, example)
        elif _calls_old_id(package, own_id, example, any_calls_own_id=any_calls_own_id):
            yield _no_such_rpc(example, own_id)
        else:  # it calls a plugin from outside the family
            yield AGREES


def _rpc_ids(plugin_id: Fact[str]) -> list[str]:
    return [f"{plugin_id.value}.tools", plugin_id.value]


def _check_rpc_of(owner: Package, example: RpcExample) -> Verdicts:
    """Checks that the plugin `owner` serves the example's RPC id: `<id>`, `<id>.tools`, or one more in its source."""
    owner_id = scripting.plugin_id(owner)
    if not owner_id:  # it was found by its package name, and states no id to compare with
        yield Unread(example.rpc.span, "this RPC id", f"the id of {owner.name} cannot be found", _ID_HINT)
        return
    rpc_id = example.rpc.value
    last_part = rpc_id.removeprefix(f"{owner_id.value}.")  # the `admin` of `acme.kit.admin`
    is_served = rpc_id in (*_rpc_ids(owner_id), owner.name) or is_in_source(owner, last_part)
    yield AGREES if is_served else _no_such_rpc(example, owner_id)


def _calls_old_id(package: Package, own_id: Fact[str], example: RpcExample, *, any_calls_own_id: bool) -> bool:
    """Whether the example's RPC id, which no plugin of the family serves, was this plugin's before a rename."""
    is_similar = closest(example.rpc.value, _rpc_ids(own_id), _OLD_ID_SIMILARITY)
    # After a rename to a very different id, no example has the new id, but the methods are still this plugin's.
    looks_renamed = is_similar or (not any_calls_own_id and may_have_method(package, example.method.value))
    if not looks_renamed:
        return False
    return not is_in_source(package, example.rpc.value)  # an id that the source still has is in use


def _no_such_rpc(example: RpcExample, plugin_id: Fact[str]) -> Problem:
    """Returns the problem for an RPC id that the plugin lacks, which points to where the plugin states its id."""
    rpc_id = example.rpc.value
    hint = f"The tools RPC is `{plugin_id.value}.tools`, and status is on `{plugin_id.value}`."
    hint = did_you_mean(rpc_id, _rpc_ids(plugin_id)) + hint
    related = [(plugin_id.span, "the plugin's id")]
    return Problem(example.rpc.span, f"There is no RPC `{rpc_id}`", hint, related, subject=rpc_id)


@rules.rule("unknown-method")
def unknown_method(package: Package) -> Verdicts:
    """An example calls a method that the plugin does not have.

    A method is known from rpc.json, a recorded tool list, the manifest, or a mention in the source. `plugfam live
    --record` writes rpc.json.
    """
    for example in rpc_examples(package):
        owner = scripting.exact_owner(package, example.rpc.value, suffix=".tools")
        if not owner:  # methods are known only for the tools RPC of a plugin of this family
            continue
        name = example.method.value
        if may_have_method(owner, name):
            yield AGREES
            continue
        methods = listed_methods(owner)
        listed_at = None
        if methods:  # the finding points to the most similar method or, with none, to the start of the list
            nearest = closest(name, methods) or next(iter(methods))
            listed_at = methods[nearest].span
        hint = "`describe` lists the methods."
        yield resolves(example.method, [*methods, "describe"], f"There is no method `{name}`", hint, among=listed_at)


@rules.rule("no-location", fixable=True)
def no_location(package: Package) -> Verdicts:
    """An example does not say which project it is for.

    Without the `x-opencode-directory` header, a call goes to the service's default location, where the plugin may
    not be loaded. A skill, which an agent reads inside its project, is exempt.
    """
    for example, command in _runnable_examples(package):
        is_in_skill = package.relative(example.span.source).startswith("skills/")
        if command.parses_to_end and not is_in_skill:  # `scripting/malformed-call` reports a broken command
            yield from _check_location(package, example, command)


def _check_location(package: Package, example: RpcExample, command: ApiCommand) -> Verdicts:
    """Checks that the call names the project's folder, usually with `-H "x-opencode-directory:$PWD"`."""
    headers = _headers_by_name(command)
    header = headers.get(LOCATION_HEADER)
    hint = f"Write `{_LOCATION_FLAG}`."
    has_placeholder_header = any(is_placeholder(name) for name in headers)  # `-H "$LOCATION"` may be the one
    if header and _has_variable_in_single_quotes(header):
        yield Problem(header.whole, "A shell leaves a variable in single quotes as it is", hint)
    elif command.needs_no_header or has_placeholder_header:
        yield AGREES
    elif header:
        _, _, folder = header.text.partition(":")
        yield AGREES if folder.strip() else Problem(header.whole, "This header names no folder", hint)
    else:
        misspelt = closest(LOCATION_HEADER, headers)
        if misspelt:
            yield Problem(headers[misspelt].whole, "This is not the location header", hint)
        elif not _is_shown_as_wrong(package, example):
            edit = _end_of_word(example.span).replace(f" {_LOCATION_FLAG}")
            yield Problem(example.span, "This call has no location header", f"Add `{_LOCATION_FLAG}`.", edits=[edit])


def _headers_by_name(command: ApiCommand) -> dict[str, Excerpt]:
    """Returns the value of each `-H` flag, under the header's name in lower case."""
    headers = {}
    for written in command.headers:
        name, _, _ = written.text.partition(":")
        headers[name.strip().lower()] = written
    return headers


def _is_shown_as_wrong(package: Package, example: RpcExample) -> bool:
    """Whether the doc shows the call as one not to copy: after "Without the header:", or in an upgrade note."""
    doc = package.markdown(package.relative(example.span.source))
    words_around = " ".join(tense.context(example.span, doc).texts)
    if _SAYS_LEFT_OUT.search(words_around):
        return True
    return not tense.is_about_today(package, example.span, doc)


def _has_variable_in_single_quotes(word: Excerpt) -> bool:
    span = word.whole  # It starts after any opening quote.
    follows_single_quote = span.source.data.endswith(b"'", 0, span.start)
    quoted_part, _, _ = span.text.partition("'")
    return follows_single_quote and "$" in quoted_part


def _end_of_word(word: Span) -> Span:
    """The empty span after a shell word, and after its closing quote if it has one."""
    end = word.end
    if word.source.data.startswith((b'"', b"'"), end):
        end += 1
    return word.source.span(end, end)


@rules.rule("malformed-call")
def malformed_call(package: Package) -> Verdicts:
    """An example is no complete command, is no POST, or has a body that is not JSON.

    Placeholders such as `{…}`, `<id>` and `$SESSION` may stand for a value, or for the rest of an object.
    """
    for example, command in _runnable_examples(package):
        yield _check_form(example, command)


def _check_form(example: RpcExample, command: ApiCommand) -> Problem | None:
    """Checks that the example is a command that a shell can read, and is a POST with a JSON body."""
    if not command.parses_to_end:
        hint = "Close its quotes, and end each line but its last with a backslash."
        return Problem(example.span, "A shell cannot read this command to its end", hint)
    if command.verb.text.lower() != "post":
        return Problem(command.verb.whole, "An RPC takes only `post`", "Write `opencode api post`.")
    if not command.data:
        if example.method.value == "describe":  # it only lists the tools, so it needs no body
            return AGREES
        return Problem(example.span, "This call has no body", """Add `-d '{"input":…}'`.""")
    try:
        read_body(command.data)
    except Unreadable as error:
        return Problem(error.span, error.message.replace("This", "This body", 1), error.help)
    return AGREES


def _runnable_examples(package: Package) -> Iterator[tuple[RpcExample, ApiCommand]]:
    """The examples that are meant to be run, each with its command."""
    for example in rpc_examples(package):
        if example.command and not example.command.is_abridged:
            yield example, example.command
