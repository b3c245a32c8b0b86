"""Finds the `opencode api` commands in a package's docs, and the RPC calls among them."""

import re
from collections import defaultdict
from collections.abc import Iterator

from plugfam.model import Fact, Record, Span
from plugfam.readers import shell
from plugfam.readers.excerpt import Excerpt
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.surface.scripting import is_placeholder
from plugfam.workspace.package import Package, once

_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "shell-session", "shellsession", "terminal", "text")
# The flags that take a value, and what that value is.
_VALUE_FLAGS = {
    "-H": "header",
    "--header": "header",
    "-d": "data",
    "--data": "data",
    "--server": "other",
    "--param": "other",
}
_FLAG_WITH_VALUE = Regex(rb"(?P<long>--\w+)=|(?P<short>-[Hd])(?=.)", re.DOTALL)  # --data={}, -d{}
_BARE_ROUTE = Regex(rb"(?i)(?:post\s+)?(?P<path>/api/rpc/.*)")  # POST /api/rpc/acme.kit/status
_RPC_ROUTE = Regex(rb"/api/rpc/(?P<rpc>[^?]+)/(?P<method>[^/?]+)")  # /api/rpc/acme.kit/status?location=x


class ApiCommand(Record):
    """An `opencode api` command."""

    verb: Excerpt
    path: Excerpt
    headers: list[Excerpt]
    data: Excerpt | None
    is_abridged: bool  # shown in passing, with no claim to be complete
    needs_no_header: bool  # it names its project by `?location=…` or `--standalone`
    parses_to_end: bool  # a shell can read all of it


class RpcExample(Record):
    """A call to an RPC."""

    span: Span  # of the path
    rpc: Fact[str]
    method: Fact[str]
    command: ApiCommand | None  # None for a path that prose only names


@once
def api_commands(package: Package) -> list[ApiCommand]:
    """Returns the `opencode api` commands in the docs' shell blocks and code spans."""
    commands: list[ApiCommand] = []
    for doc in _docs_with_routes(package):
        for block in doc.code_blocks:
            if block.language in _SHELLS and b"/api/" in block.content.data:
                commands += _commands_in(block.content, is_inline=False)
        for code in doc.code_spans(rb"/api/(?:rpc|session)"):
            if b"opencode" in code.data:
                commands += _commands_in(code, is_inline=True)
    return commands


@once
def rpc_examples(package: Package) -> list[RpcExample]:
    """Returns the docs' commands that call an RPC, and then the `/api/rpc/…` paths that their text only names."""
    examples = [_example(command.path, command) for command in api_commands(package)]
    for doc in _docs_with_routes(package):
        for code in doc.code_spans(rb"/api/rpc/"):
            route = _BARE_ROUTE.fullmatch(code.data)
            if route:
                path = _rest_of(code, route.start("path"))
                examples.append(_example(path, command=None))
    return [example for example in examples if example]


def _example(path: Excerpt, command: ApiCommand | None) -> RpcExample | None:
    """Returns the RPC call that a path such as `/api/rpc/acme.kit/status` makes, or None for any other path."""
    route = _RPC_ROUTE.search(path.data)
    if not route:
        return None
    rpc = Fact(route["rpc"].decode(errors="replace"), path.span(*route.span("rpc")))
    method = Fact(route["method"].decode(errors="replace"), path.span(*route.span("method")))
    return RpcExample(path.whole, rpc, method, command)


@once
def _docs_with_routes(package: Package) -> list[Markdown]:
    return [doc for doc in package.docs if doc.source.has(b"/api/")]


def _commands_in(script: Excerpt, *, is_inline: bool) -> Iterator[ApiCommand]:
    """Yields each `opencode api VERB PATH` command in a code block or, with `is_inline`, in a span of backticks."""
    for call in shell.commands(script, b"opencode"):
        arguments, flag_values = _split_flags(call.words)
        path_index = _index_of_path(arguments)
        if path_index is None:  # as for `opencode run`
            continue
        path = arguments[path_index]
        data = flag_values["data"][0] if flag_values["data"] else None
        trails_off = any(is_placeholder(word.text) for word in arguments[path_index + 1 :])  # it ends in `…`
        is_only_mentioned = is_inline and not data  # a sentence may name a call without spelling it out
        _, _, query = path.text.partition("?")
        names_project_without_header = "location" in query or any(word.text == "--standalone" for word in arguments)
        yield ApiCommand(
            verb=arguments[path_index - 1],
            path=path,
            headers=flag_values["header"],
            data=data,
            is_abridged=trails_off or is_only_mentioned,
            needs_no_header=names_project_without_header,
            parses_to_end=call.is_whole or is_inline,  # only a code block must be fit to paste into a shell
        )


def _index_of_path(arguments: list[Excerpt]) -> int | None:
    """Returns the index of PATH among the words of `opencode api VERB PATH`, or None for another subcommand."""
    has_seen_api = False
    for index, word in enumerate(arguments):
        if b"/api/" in word.data:
            return index if has_seen_api else None
        if word.text == "api":
            has_seen_api = True
    return None


def _split_flags(words: list[Excerpt]) -> tuple[list[Excerpt], dict[str, list[Excerpt]]]:
    """Returns a command's plain words, and the values of its flags by kind: `{"header": […], "data": […]}`."""
    arguments = []
    flag_values = defaultdict(list)
    remaining = iter(words)
    for word in remaining:
        joined = _FLAG_WITH_VALUE.match(word.data)
        if joined:
            flag = (joined["long"] or joined["short"]).decode()
            flag_values[_VALUE_FLAGS.get(flag, "other")].append(_rest_of(word, joined.end()))
        elif word.text in _VALUE_FLAGS:
            value = next(remaining, word)  # A flag that ends the command stands in for its missing value.
            flag_values[_VALUE_FLAGS[word.text]].append(value)
        else:
            arguments.append(word)
    return arguments, flag_values


def _rest_of(excerpt: Excerpt, start: int) -> Excerpt:
    return Excerpt(excerpt, [(excerpt.data[start:], start, len(excerpt.data))])
