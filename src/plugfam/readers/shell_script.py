"""Finds the programs that a shell script starts, without running it. UNKNOWN marks what only a run would tell."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from plugfam.model import Record, Span
from plugfam.readers import syntax
from plugfam.readers.limits import too_deep
from plugfam.readers.regex import Regex
from plugfam.readers.syntax import text_of

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

UNKNOWN = "\0"  # in a word, stands for what only running the script would tell

_WORD_BREAK = "\1"  # stands for a space at which the shell splits a word
_MAX_VALUE = 4096  # characters; `a=$a$a` doubles a value with each line
_BRANCHES = ("if_statement", "case_statement", "for_statement", "c_style_for_statement", "while_statement")
_FALLBACKS_THAT_GIVE_UP = ("true", ":", "exit", "echo")  # after `||`, these do not try another way
_PARAMETER = Regex(r"\$\{?(?P<name>\w+)(?:\[0\])?\}?")  # `$A`, `${A}` or `${BASH_SOURCE[0]}`
_ARGUMENT = Regex(r"[1-9]\d*")  # the name in `$1`, but not that in `$0`
_ESCAPE = Regex(r"\\(.)", re.DOTALL)  # `my\ file`
_ESCAPE_IN_QUOTES = Regex(r'\\(["\\$`])')  # `"say \"hi\""`
# `[[ -f a ]]`, `a <<< b`, `a <(b)`, `a=(b)`, `function a`, `source a` or `set -o pipefail`
_BASH_ONLY = Regex(rb"\[\[|<<<|<\(|(?<==)\(|\bfunction\b|\bsource\b|\bpipefail\b")

SHELLS = ("sh", "bash", "zsh", "dash", ".", "source")
_RUNNER = Regex(r"python[\d.]*|node|bun|deno|tsx|ruby|pwsh|uv|npx|run")  # `python3`, and both words of `uv run`
_SCRIPT_SUFFIX = Regex(r"\.(sh|bash|py|[cm]?[jt]s|rb|ps1)$")  # `a.py` or `a.mjs`
_BEFORE_PROGRAM = Regex(r"\w+=.*|exec|nohup|(/usr/bin/)?env")  # `DEBUG=1`
_CODE_FLAGS = ("-c", "-e", "-m", "-p", "--eval")  # with these, a runner takes code or a module, and no file
_FOLDER_FLAGS = ("--directory", "--cwd", "--prefix")  # with these, a runner first changes its folder


class Call(Record):
    words: list[str]
    folder: str  # in which it starts
    is_optional: bool  # it runs only under a condition, or the script has another way if it fails
    start: int = 0
    end: int = 0


class Target(Record):
    """The file that a call runs."""

    word: str  # as the program gets it
    path: str  # absolute; UNKNOWN if only running the command would tell
    runner: str  # such as "bash" or "uv"; empty if the file is run by its own `#!` line
    arguments: list[str]  # the words after the file


class Script:
    """Walks a script once, from top to bottom, and notes each command that it calls.

    `variables` are those with a known value, `folder` is where the script starts, and `at` is the place for an error.
    """

    def __init__(self, data: bytes, variables: Mapping[str, str], folder: str, at: Span) -> None:
        self.calls: list[Call] = []
        self.tested: set[str] = set()  # each word of a test, such as the path in `[ -f a ]`
        self.variables = dict(variables)
        self._folder = folder
        self._data = data
        self._root = syntax.parse_within_limits("bash", data, at)
        self.is_understood = not self._root.has_error
        if not self.is_understood:
            return
        try:
            self._walk(self._root, is_optional=False)
        except RecursionError:
            raise too_deep(at) from None

    def bash_syntax(self) -> str | None:
        """Returns the first syntax in the script that only Bash has, such as `[[` or `source`, or None."""
        for match in _BASH_ONLY.finditer(self._data):
            node = self._root.descendant_for_byte_range(*match.span())
            if node is None or node.parent is None:
                continue
            # The same text may stand in a comment or a string, so the parser must agree on what it is.
            is_operator = not node.is_named and node.type == match[0].decode()  # `[[` or `function`
            is_command = node.parent.type == "command_name" and match[0] == node.text  # `source`
            is_option = node.type == "word" and match[0] == b"pipefail"
            if is_operator or is_command or is_option:
                return match[0].decode()
        return None

    def _walk(self, node: Syntax, *, is_optional: bool) -> None:
        """Notes the calls, assignments and tests in a piece of syntax. `is_optional` says that it may not run."""
        if node.type == "command":
            self._add_call(node, is_optional=is_optional)
        elif node.type == "variable_assignment":
            self._assign(node, is_optional=is_optional)
        elif node.type == "test_command":
            self._note_tested(node)
        elif node.type == "list":
            self._walk_list(node, is_optional=is_optional)
        elif node.type != "function_definition":  # defining a function runs nothing, and its calls are not followed
            self._walk_children(node, is_optional=is_optional or node.type in _BRANCHES)

    def _walk_children(self, node: Syntax, *, is_optional: bool) -> None:
        """Walks all that is inside the node. A `cd` in a subshell ends with that subshell."""
        folder = self._folder
        if node.type == "for_statement":  # its variable has another value on each turn
            self.variables[text_of(node.child_by_field_name("variable"))] = UNKNOWN
        for child in node.named_children:
            self._walk(child, is_optional=is_optional)
        if node.type == "subshell":
            self._folder = folder

    def _walk_list(self, node: Syntax, *, is_optional: bool) -> None:
        """Walks `first && second` or `first || second`, and works out which of the two the script can do without."""
        first = node.named_children[0]
        second = node.named_children[-1]
        is_fallback = any(child.type == "||" for child in node.children)

        # `./a.sh || ./b.sh` has another way if `a.sh` is missing, but `./a.sh || exit` leaves the work undone.
        tries_another_way = _program_of(second) not in _FALLBACKS_THAT_GIVE_UP
        # `source extra.sh || true` is the usual way to load a file that need not be there.
        loads_file = _program_of(first) in (".", "source")
        first_may_fail = is_fallback and (tries_another_way or loads_file)
        self._walk(first, is_optional=is_optional or first_may_fail)

        # `second` runs only if `first` succeeds (`&&`) or fails (`||`). A `cd` is taken to succeed.
        always_follows = not is_fallback and _program_of(first) == "cd"
        self._walk(second, is_optional=is_optional or not always_follows)

    def _add_call(self, command: Syntax, *, is_optional: bool) -> None:
        """Records a command as a call. After `cd`, later calls start in the new folder."""
        words = self._words(command)
        if not words:
            return
        if words[0] == "test":  # `test -f a` is `[ -f a ]`: a condition, and no call
            self.tested.update(words)
            return
        self.calls.append(Call(words, self._folder, is_optional, *command.byte_range))
        if words[0] == "shift" or (words[0] == "set" and "--" in words):  # `$1` and the rest now mean other words
            self.variables = {name: value for name, value in self.variables.items() if not _ARGUMENT.fullmatch(name)}
        if words[0] in ("cd", "pushd"):
            # An unquoted path with a space comes as several words. Joined, they give the folder that was meant.
            path = " ".join(word for word in words[1:] if word not in ("-P", "-L", "--"))
            self._folder = UNKNOWN if is_optional or not path else resolved(self._folder, path)

    def _assign(self, assignment: Syntax, *, is_optional: bool) -> None:
        """Notes the value of `name=value`. It is unknown if the assignment may not run."""
        name = text_of(assignment.child_by_field_name("name"))
        value = assignment.child_by_field_name("value")
        text = self._value(value, is_quoted=True) if value else ""  # the shell never splits an assigned value
        self.variables[name] = UNKNOWN if is_optional or len(text) > _MAX_VALUE else text

    def _note_tested(self, node: Syntax) -> None:
        """Adds each word of `[ … ]` to `tested`."""
        self.tested.add(self._value(node, is_quoted=True))
        for child in node.named_children:
            self._note_tested(child)

    def _words(self, command: Syntax) -> list[str]:
        """Returns the program and its arguments, after the shell has expanded and split them."""
        name = command.child_by_field_name("name")
        if name is None:
            return []
        words = []
        for node in [*name.named_children, *command.children_by_field_name("argument")]:
            words += self._value(node, is_quoted=False).split(_WORD_BREAK)
        return [word for word in words if word]  # an empty `$A` gives no word

    def _value(self, node: Syntax, *, is_quoted: bool) -> str:
        """Returns what the shell makes of one word. Outside quotes, each space in a variable becomes _WORD_BREAK."""
        text = text_of(node)
        if node.type in ("word", "number"):
            return _ESCAPE.sub(r"\1", text)
        if node.type == "raw_string":
            return text[1:-1]
        if node.type == "string":
            return self._string(node)
        if node.type == "concatenation":
            return "".join(self._value(child, is_quoted=is_quoted) for child in node.children)
        if node.type in ("simple_expansion", "expansion"):
            value = self._expansion(node)
        elif node.type == "command_substitution":
            value = self._folder_printed(node)
        else:
            return UNKNOWN
        return value if is_quoted else value.replace(" ", _WORD_BREAK)

    def _string(self, string: Syntax) -> str:
        """Returns the value of a string in double quotes: its plain text, with each `$A` or `$(…)` worked out."""
        value = ""
        offset = string.start_byte + 1  # past the opening quote
        for child in string.named_children:
            if child.type == "string_content":  # `_literal` reads the plain text between two expansions
                continue
            # The parser counts the spaces before a `$` as a part of the expansion.
            start = child.end_byte - len((child.text or b"").lstrip())
            value += self._literal(offset, start) + self._value(child, is_quoted=True)
            offset = child.end_byte
        return value + self._literal(offset, string.end_byte - 1)

    def _literal(self, start: int, end: int) -> str:
        return _ESCAPE_IN_QUOTES.sub(r"\1", self._data[start:end].decode(errors="replace"))

    def _expansion(self, node: Syntax) -> str:
        """Returns the value of `$A`, `${A}`, `${A:-default}` or `${A:?message}`. Any other form is UNKNOWN."""
        parameter = _PARAMETER.match(text_of(node).lstrip())
        if not parameter:
            return UNKNOWN
        value = self.variables.get(parameter["name"], UNKNOWN)
        rest = parameter.string[parameter.end() :]  # the `:-default}` of `${A:-default}`
        if not rest:
            return value
        if not rest.startswith((":-", "-", ":=", ":?")):
            return UNKNOWN
        if value:
            return value
        default_parts = node.named_children[1:]  # the variable is empty, so what follows its name is used
        return "".join(self._value(part, is_quoted=True) for part in default_parts)

    def _folder_printed(self, substitution: Syntax) -> str:
        """Returns what `$(dirname PATH)` or `$(cd PATH && pwd)` prints, by which a script finds its own folder.

        Any other substitution is UNKNOWN.
        """
        commands = list(substitution.named_children)
        if len(commands) == 1 and commands[0].type == "list":  # `a && b`
            commands = commands[0].named_children
        if not commands or commands[0].type != "command":
            return UNKNOWN
        words = [word for word in self._words(commands[0]) if not word.startswith("-")]  # without `-P` or `--`
        if len(words) > 2 and words[0] in ("dirname", "cd"):
            # An unquoted path with a space broke into words. They stay apart, so that a rule sees the fault.
            return _WORD_BREAK.join(words[1:])
        if len(words) != 2 or not words[1].startswith("/"):  # only one absolute path is worked out
            return UNKNOWN
        program, path = words
        later_programs = [_program_of(command) for command in commands[1:]]
        if program == "dirname" and not later_programs and UNKNOWN not in path:
            return posixpath.dirname(path)
        if program == "cd" and later_programs == ["pwd"]:
            return resolved(self._folder, path)
        return UNKNOWN


def target_of(call: Call) -> Target | None:
    """Returns the file that the call runs: `a.py` for `python a.py`. None for a program on PATH, such as `ls`."""
    words = list(call.words)
    while words and _BEFORE_PROGRAM.fullmatch(words[0]):  # `DEBUG=1`, `exec` or `env`
        words.pop(0)
    if not words:
        return None
    program, *arguments = words
    runner = posixpath.basename(program)
    if runner not in SHELLS and not _RUNNER.fullmatch(runner):
        # No interpreter such as `bash` or `node` is named, so the program is itself a file, if it has a path.
        return Target(program, resolved(call.folder, program), "", arguments) if "/" in program else None
    word = _script_among(arguments, is_shell=runner in SHELLS)
    if word is None:
        return None
    changes_folder = any(argument.startswith(_FOLDER_FLAGS) for argument in arguments)  # `uv --directory a run`
    path = resolved(UNKNOWN if changes_folder else call.folder, word)
    return Target(word, path, runner, arguments[arguments.index(word) + 1 :])


def _script_among(arguments: list[str], *, is_shell: bool) -> str | None:
    """Returns the argument that names the script, if any: `a.py` in `uv run --quiet python a.py`.

    A shell runs its first argument, whatever that is called. For other runners, a script needs a suffix like `.py`.
    """
    follows_flag = False
    for word in arguments:
        # After a shell's `-c` or `-lc`, or a flag like node's `-e`, comes code and no file.
        takes_code = re.fullmatch(r"-\w*c", word) if is_shell else word in _CODE_FLAGS
        if takes_code:
            return None
        is_flag = word.startswith("-")
        # Also passed over: the `run` and `python` of `uv run python`, and the last word of `bash -o pipefail`.
        if is_flag or _RUNNER.fullmatch(word) or word == "pipefail":
            follows_flag = is_flag
            continue
        if is_shell or _SCRIPT_SUFFIX.search(word.strip("\"'")):
            return word
        # This word is no script. After a flag it is that flag's value, as in `--with httpx`, so the search goes on.
        # Otherwise it is another program, as in `npx eslint a.js`, and the files after it are not run.
        if not follows_flag:
            return None
        follows_flag = False
    return None


def resolved(folder: str, path: str) -> str:
    """Returns the absolute path that `path` means in `folder`, or UNKNOWN."""
    joined = posixpath.join(folder, path)
    if UNKNOWN in joined or path.startswith(("~", "-")):  # the user's home, or the previous folder of `cd -`
        return UNKNOWN
    return posixpath.normpath(joined)


def _program_of(node: Syntax) -> str:
    """Returns the name of the program that a command starts, as written; "" for any other syntax."""
    if node.type == "redirected_statement":
        node = node.named_children[0]
    return text_of(node.child_by_field_name("name"))
