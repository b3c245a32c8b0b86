"""Scripting: the `opencode api` examples in the docs, and what is known of a plugin's RPCs without running it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from plugfam.claims.family import once_a_family
from plugfam.model import Fact, Span, Unreadable
from plugfam.package import Package, once
from plugfam.readers import json, schema, shell
from plugfam.readers.data import Node
from plugfam.readers.excerpt import Excerpt

RECORD = "rpc.json"
ELIDED = "…"  # what a placeholder that stood outside any string becomes; as a key, it marks an object as unfinished

_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "shell-session", "shellsession", "terminal", "text")
_VALUE_FLAGS = {"-H": "header", "--header": "header", "-d": "data", "--data": "data", "--server": "", "--param": ""}
_PLACEHOLDER = re.compile(r"…|\.\.\.|<[^<>]*>|\$[\w{(]|\{\w+\}")
_DOTS = rb"(?:\xe2\x80\xa6|\.\.\.)"
_GAP = re.compile(
    rb'%s|(?P<whole>\{\s*%s\s*\})|(?P<rest>%s(?=\s*\})|%s(?=\s*,\s*"[^"]*"\s*:))|(?P<value>%s|<[^<>"]*>|\$\w+|\$\{[^}]*\}|\$\([^)]*\))'
    % (json.STRING, _DOTS, _DOTS, _DOTS, _DOTS)
)


class Example(NamedTuple):
    span: Span  # of the path
    rpc: Fact[str] | None  # None for a call that is not to an RPC
    method: Fact[str] | None
    path: str
    verb: Fact[str] | None = None
    headers: tuple[Excerpt, ...] = ()
    body: Excerpt | None = None
    is_sketch: bool = True  # named in passing, with no claim to be complete
    is_located: bool = False  # by other means than a header
    is_whole: bool = True


class Method(NamedTuple):
    named: Node
    input: Node | None = None  # its JSON Schema, where one is on disk


def is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.search(text))


@once
def examples(package: Package) -> list[Example]:
    found: list[Example] = []
    for document in (it for it in package.docs if b"/api/" in it.source.data):
        for block in document.code_blocks:
            if block.language in _SHELLS and b"/api/" in block.content.data:
                found += _calls(block.content, is_inline=False)
        for code in document.code_spans(rb"/api/(?:rpc|session)"):
            if b"opencode" in code.data.partition(b"/api/")[0]:
                found += _calls(code, is_inline=True)
            elif route := re.fullmatch(rb"(?i)(?:post\s+)?(/api/rpc/.*)", code.data):
                found.append(_route(Excerpt(code, [(route[1], *route.span(1))])))
    return found


def body(example: Example) -> Node:
    """The body as JSON, with its placeholders made into values. Raises Unreadable where it is none."""
    assert example.body
    data, pieces, done = example.body.data, [], 0
    if data.startswith((b"$(", b"`", b"@")):  # made by another command
        return json.read(Excerpt(example.body, [(f'"{ELIDED}"'.encode(), 0, len(data))]))
    for gap in _GAP.finditer(data):
        if gap.lastgroup:
            lead = data[done : gap.start()]
            is_value = gap.lastgroup != "rest" or data[: gap.start()].rstrip().endswith((b":", b"["))
            comma = "" if data[: gap.start()].rstrip().endswith((b",", b"{")) else ","
            filler = f'"{ELIDED}"' if is_value else f'{comma}"{ELIDED}":0'
            pieces += [(lead, done, gap.start()), (filler.encode(), *gap.span())]
            done = gap.end()
    return json.read(Excerpt(example.body, [*pieces, (data[done:], done, len(data))]))


@once
def plugin_id(package: Package) -> Fact[str] | None:
    stated = [package.setting("scripting", "id"), package.manifest["capabilities"]["plugin"]["id"]]
    for names in ("PLUGIN_ID", "RPC_ID|TOOLS_RPC_ID"):
        if not any(node.text for node in stated):
            stated += [constant.node for constant in package.program.constants(names)]
    found = next((node for node in (*stated, recorded(package)["id"]) if node.text), None)
    return Fact(found.text.removesuffix(".tools"), found.span) if found else None


@once_a_family
def served_ids(package: Package) -> dict[str, Package]:
    """Each plugin of the family, by its id and by its name."""
    found = {}
    for plugin in (it for it in package.family if it.kind == "opencode"):
        with suppress(Unreadable):
            found[plugin.name] = plugin
            if stated := plugin_id(plugin):
                found[stated.value] = plugin
        if plugin is not package:
            plugin.forget()
    return found


@once
def recorded(package: Package) -> Node:
    """rpc.json, or a false node."""
    record = package.data_if_any(RECORD)
    for violation in schema.shipped("rpc").violations(record) if record else ():
        raise Unreadable(violation.span, violation.message, "Write the file anew with `plugfam live --record`.")
    return record


@once
def methods(package: Package) -> dict[str, Method]:
    """The methods of the tools RPC that a JSON file names. A name may hold `*`."""
    manifest, found = package.manifest, {}
    for entry in manifest["capabilities"]["methods"]:
        found[entry.key.removeprefix("mcp:")] = Method(entry)
    for tool in manifest["jelly"]["tools"]:
        found[tool["name"].text.split(".", 1)[-1]] = Method(tool["name"])
    for tool in package.data_if_any(package.setting("scripting", "tools").text)["tools"]:
        found[tool["name"].text] = Method(tool["name"], tool["inputSchema"] or None)
    for method in recorded(package)["methods"]:
        known = found.get(method["name"].text)
        found[method["name"].text] = Method(method["name"], method["input"] or (known and known.input))
    return found


@once
def is_in_source(package: Package, name: str) -> bool:
    """Methods are mostly computed, so this takes any string that ends with the name, and any key of that name."""
    word = re.escape(name.encode())
    return any(package.program.mentions(rb"""%s(?:(?<=[_."'`]%s)["'`]|(?<=[\s{,]%s)\s*:)""" % (word, word, word)))


def _calls(script: Excerpt, *, is_inline: bool) -> Iterator[Example]:
    for command in shell.commands(script, b"opencode"):
        words, plain, flags = iter(command.words), [], []
        for word in words:
            if glued := re.match(rb"(--\w+)=|(-[Hd])(?=.)", word.data, re.DOTALL):
                value = Excerpt(word, [(word.data[glued.end() :], glued.end(), len(word.data))])
                flags.append((_VALUE_FLAGS.get((glued[1] or glued[2]).decode(), ""), value))
            elif word.text in _VALUE_FLAGS:
                flags.append((_VALUE_FLAGS[word.text], next(words, word)))
            else:
                plain.append(word)
        index = next((index for index, word in enumerate(plain) if b"/api/" in word.data), 0)
        if not index or "api" not in (word.text for word in plain[:index]):
            continue
        data = next((value for kind, value in flags if kind == "data"), None)
        is_cut = any(is_placeholder(word.text) for word in plain[index + 1 :])
        yield _route(plain[index])._replace(
            verb=Fact(plain[index - 1].text, plain[index - 1].whole),
            headers=tuple(value for kind, value in flags if kind == "header"),
            body=data,
            is_sketch=is_cut or (is_inline and not data),
            is_located="location" in plain[index].text.partition("?")[2]
            or any(it.text == "--standalone" for it in plain),
            is_whole=command.is_whole or is_inline,
        )


def _route(word: Excerpt) -> Example:
    path = "/api/" + word.text.partition("/api/")[2].partition("?")[0]
    if route := re.search(rb"/api/rpc/([^?]+)/([^/?]+)", word.data):
        rpc, method = (Fact(route[it].decode(errors="replace"), word.span(*route.span(it))) for it in (1, 2))
        return Example(word.whole, rpc, method, path)
    return Example(word.whole, None, None, path)
