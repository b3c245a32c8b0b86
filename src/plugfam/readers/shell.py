"""Finds the commands in a shell example of the docs, with each word as the program would receive it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from plugfam.model import Record
from plugfam.readers import syntax
from plugfam.readers.excerpt import Excerpt, Piece, as_spaces
from plugfam.readers.limits import refuse_too_many
from plugfam.readers.regex import Regex

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

MAX_BRACKETS = 2000  # each substitution is read again as a word of the command around it

# Docs write `<method>` for "put yours here" and `$ ` for the prompt; a shell would take them for syntax.
_PLACEHOLDER = Regex(rb"(?<!<)<[A-Za-z](?:[\w .,/|'-]{0,80}\w)?>")
_PROMPT = Regex(rb"^[ \t]*[$%] ", re.MULTILINE)
# A next line that starts like `-d '{}'`: the line before it lacks its backslash.
_LOST_FLAG = Regex(rb"[ \t\\\r]*\n\s*(-[Hd]|--header|--data)[ =]")

# What a backslash escapes in each kind of word. Before a line break it joins two lines, and nothing is kept.
_ESCAPE_IN_DOUBLE_QUOTES = rb'\\(?:\n|(?P<kept>["\\$`]))'  # "say \"hi\""
_ESCAPE_IN_DOLLAR_QUOTES = rb"""\\(?P<kept>['"\\])"""  # $'it\'s'
_ESCAPE_WITHOUT_QUOTES = rb"\\(?:\n|(?P<kept>.))"  # my\ file


class ShellCall(Record):
    """The arguments of one call of a program."""

    words: list[Excerpt]  # quotes and escapes are resolved; variables and substitutions stay as written
    is_whole: bool  # false where the shell could not parse it to its end


def commands(script: Excerpt, program: bytes) -> Iterator[ShellCall]:
    """Every call of `program`, also inside pipelines, loops and substitutions."""
    data = _as_plain_shell(script.data)
    refuse_too_many(script, b"(", "brackets in one shell example", MAX_BRACKETS)
    root = syntax.parse_within_limits("bash", data, script.span(0, 0))
    name_before_a_space = rb"\b%s(?=[ \t])" % re.escape(program)  # the `opencode` of `opencode api`
    seen = set()
    for name in re.finditer(name_before_a_space, data):
        call = _call_around(root, name)
        if not call:
            continue
        if call in seen and call.type == "command":  # the name recurs as an argument; an ERROR node may hold many calls
            continue
        seen.add(call)
        words = _words_after(name.end(), call, script)
        yield ShellCall(words, _is_whole(call, data))


def _as_plain_shell(data: bytes) -> bytes:
    """Blanks prompts and placeholders, and keeps every offset: `$ run <id>` becomes ` run ____`."""
    data = _PLACEHOLDER.sub(lambda placeholder: b"_" * len(placeholder[0]), data)
    return _PROMPT.sub(as_spaces, data)


def _call_around(root: Syntax, name: re.Match[bytes]) -> Syntax | None:
    """The command in which `name` is a word; None where it is part of a comment or a string."""
    word = root.descendant_for_byte_range(*name.span())
    if not word or word.type != "word":
        return None
    parent = word.parent
    if parent and parent.type == "command_name" and parent.parent:
        return parent.parent
    return parent  # the name is an argument, as in `npx opencode api`


def _words_after(offset: int, call: Syntax, script: Excerpt) -> list[Excerpt]:
    """The words of the call from `offset` on, without redirections such as `> out.json`."""
    arguments = [node for node in call.named_children if node.start_byte >= offset and "redirect" not in node.type]
    return [Excerpt(script, _unquoted(script.data, argument)) for argument in arguments]


def _is_whole(call: Syntax, data: bytes) -> bool:
    """Whether the shell reads the call to the end that its writer meant, with no syntax error or lost line."""
    lacks_backslash = _LOST_FLAG.match(data, call.end_byte)  # the next line goes on with a flag, such as `-d '{}'`
    if call.has_error or lacks_backslash:
        return False
    following = call.next_sibling  # the parser may end the call early, and put its rest in an error node
    if following is None or not following.is_error:
        return True
    gap = data[call.end_byte : following.start_byte]
    return b"\n" in gap  # an error on a later line is not this call's


def _unquoted(data: bytes, word: Syntax) -> Iterator[Piece]:
    """The pieces of a word, without its quotes and escapes."""
    start, end = word.byte_range
    if word.type == "concatenation":  # a"b"'c'
        for child in word.children:
            yield from _unquoted(data, child)
    elif word.type == "raw_string":  # 'text'
        yield data[start + 1 : end - 1], start + 1, end - 1
    elif word.type == "string":  # "text"
        yield from _unescaped(data, start + 1, end - 1, _ESCAPE_IN_DOUBLE_QUOTES)
    elif word.type == "ansi_c_string":  # $'text'
        yield from _unescaped(data, start + 2, end - 1, _ESCAPE_IN_DOLLAR_QUOTES)
    else:
        yield from _unescaped(data, start, end, _ESCAPE_WITHOUT_QUOTES)


def _unescaped(data: bytes, start: int, end: int, escape_pattern: bytes) -> Iterator[Piece]:
    """Yields `data[start:end]` in pieces, with each escape replaced by the character that it stands for.

    A piece is some bytes, and the start and the end of what they stand for in `data`.
    """
    for escape in re.compile(escape_pattern).finditer(data, start, end):
        yield data[start : escape.start()], start, escape.start()
        yield escape["kept"] or b"", escape.start(), escape.end()  # an escaped line break leaves nothing
        start = escape.end()
    yield data[start:end], start, end
