"""Follows a TypeScript expression through names, imports, calls and loops to its literal values. Nothing is run.

`constants` works out the whole value of a top-level constant. This looks only at the part that is asked for, so it can
enter functions and pass over what it cannot know.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from plugfam.model import Record, Span, Unreadable
from plugfam.readers import scopes
from plugfam.readers.data import Node
from plugfam.readers.file_scopes import FileScopes
from plugfam.readers.scopes import FUNCTIONS, LOOP, Declaration, arguments, field, method_called
from plugfam.readers.syntax import parts, text_of
from plugfam.readers.typescript import ImportedName, Module

if TYPE_CHECKING:
    from tree_sitter import Node as Syntax

MAX_STEPS = 200_000  # for all that one tracer is asked
MAX_DEPTH = 40  # of names and calls inside each other; a function may call itself
_DEPTH_OF_CALLER = 5  # what a step from a function to its callers counts for, since each one multiplies the runs

_WRAPPERS = (
    "as_expression",
    "satisfies_expression",
    "parenthesized_expression",
    "non_null_expression",
    "await_expression",
    "computed_property_name",
    "template_substitution",
)
_NAMES = ("identifier", "shorthand_property_identifier")
_NOTHING = ("undefined", "null", "false")
_SAME_AS_ARGUMENT = ("Object.freeze", "Array.from", "Set", "Promise.resolve")
_CALLS_FOR_EACH = ("map", "forEach", "flatMap")
_ASSIGNED = rb"\s*=[^=>]"  # after a name: ` = 1`
_MEMBER_ASSIGNED = rb"(?:\.\w+|\[[^\n=]*\])\s*=[^=>]"  # after a name: `.a = 1` or `[key] = 1`
_PUSHED_TO = rb"\.push\("  # after a name: `.push(`
_FURTHER_ARGUMENT = rb"\s*,"  # after a name: the comma of `Object.assign(name, …)`


class TooManySteps(Unreadable):
    """The code may well be right, but there is too much of it to follow."""


class Expression(Record):
    """A piece of syntax, with the arguments of the functions and loops around it."""

    module: Module
    node: Syntax
    # The arguments, by the id of the function's or loop's node. An assignment being followed is marked here with ().
    bound: Mapping[int, Sequence[Expression]] = {}
    # The items of a list that has no `[…]` in the source: a call's arguments, or a pair of `Object.entries`.
    implied_items: Sequence[Expression] = ()
    key: str | None = None  # set where it is an object's key, as `Object.keys` gives it

    @property
    def span(self) -> Span:
        return self.module.span(self.node)

    @property
    def arguments(self) -> list[Expression]:
        return [self.at(argument) for argument in arguments(self.node)]

    @property
    def callee(self) -> str:
        """The `z.object` of `z.object({})`, and the `Set` of `new Set()`."""
        return text_of(field(self.node, "function") or field(self.node, "constructor"))

    def at(self, node: Syntax | None) -> Expression:
        """Returns another node of the same file, where parameters and loop variables keep the values they have here.

        A `node` of None, as after a syntax error, gives the whole file, which has no value.
        """
        return Expression(self.module, node or self.module.root, self.bound)

    def child(self, name: str) -> Expression:
        return self.at(field(self.node, name))

    def with_arguments(self, scope: Syntax, values: Sequence[Expression]) -> Expression:
        """Returns the expression with `values` as the arguments of that function, or as the variable of that loop."""
        return self.copy_with(bound={**self.bound, scope.id: values})


class Entry(Record):
    """A member of an object. One with no `key` stands for members that only running the code would tell."""

    key: str | None
    key_at: Expression
    value: Expression


class _Step(Record):
    """One step that was followed. It keeps the expression alive, so that no other object gets an id of its parts."""

    expression: Expression
    sources: list[Expression] | None


class Tracer:
    def __init__(
        self,
        resolve: Callable[[Module, str], Module | Node | None],
        modules: Sequence[Module],
        scopes_of: Callable[[Module], FileScopes],
    ) -> None:
        """`resolve` finds what an import names. `modules` are searched for the calls of a function."""
        self._resolve = resolve
        self._modules = modules
        self._scopes_of = cache(scopes_of)
        self._callers_by_name: dict[str, list[Module]] = {}
        self._followed: dict[tuple[int, int, int], _Step] = {}
        self._steps = 0

    def values(self, expression: Expression, depth: int = 0) -> list[Expression]:
        """Returns each thing that the expression may be: "a" and "b" for `x ? A : "b"`, where `const A = "a"`.

        What cannot be followed is returned as it stands.
        """
        self._count_step(expression)
        # A pair from `Object.entries`, or a key from `Object.keys`, is a final value, though its syntax may be a name.
        if depth > MAX_DEPTH or expression.implied_items or expression.key:
            return [expression]
        sources = self._follow_one_step(expression, depth + 1)
        if sources is None:
            return [expression]
        found = []
        for source in sources:
            found += self.values(source, depth + 1)
        return found

    def text(self, expression: Expression | None, depth: int = 0) -> str | None:
        """Returns its value if that is surely one string, else None. `true` and `false` read as those words."""
        if expression is None or depth > MAX_DEPTH:
            return None
        texts = {self._written_text(value, depth + 1) for value in self.values(expression, depth)}
        return texts.pop() if len(texts) == 1 else None

    def member(self, expression: Expression, *keys: str, depth: int = 0) -> Expression | None:
        """The value of the first of `keys` that an object has."""
        members = {entry.key: entry.value for entry in self.entries(expression, depth)}
        return next((members[key] for key in keys if key in members), None)

    def entries(self, expression: Expression, depth: int = 0) -> list[Entry]:
        """Returns the members that an object may have: those in its `{ … }`, and those that are assigned to it later.

        Members that only running the code would tell are given as one entry with no key.
        """
        if depth > MAX_DEPTH:
            return [Entry(None, expression, expression)]
        found: list[Entry] = []
        for value in self._values_and_variables(expression, depth):
            if value.node.type == "variable_declarator":  # a variable that holds the object, as in `a.b = 1`
                found += self._assigned_entries(value, depth + 1)
            else:
                found += self._written_entries(value, depth + 1)
        return found

    def items(self, expression: Expression, depth: int = 0) -> list[Expression]:
        """Returns the items that a list may have: those in its `[…]`, and those that are pushed to it later.

        Items that only running the code would tell are given as one item: the expression that could not be followed.
        """
        if depth > MAX_DEPTH:
            return [expression]
        found = []
        for value in self._values_and_variables(expression, depth):
            if value.node.type == "variable_declarator":  # a variable that holds the list, as in `a.push(1)`
                for call in self._changes(value, _PUSHED_TO, "call_expression", depth + 1):
                    found += self._spread_out(call.arguments, depth + 1)
            else:
                found += self._written_items(value, depth + 1)
        return found

    def runs(self, expression: Expression, depth: int = 0) -> list[Expression]:
        """Returns the expression once for each time that it runs, with the values that its names then have.

        In `for (const name of ["a", "b"]) add(name)`, `add(name)` has two runs. Each call of a function gives one too.
        """
        found = [expression]
        for scope in reversed(list(scopes.ancestors(expression.node))):  # the outermost first
            # Only a function or a loop repeats. One that is in `bound` has its arguments already, so it has one run.
            if scope.type not in (*FUNCTIONS, LOOP) or scope.id in expression.bound or depth > MAX_DEPTH:
                continue
            outer_runs = found
            found = []
            for run in outer_runs:
                argument_lists = self._arguments_of(run.at(scope), depth + 1)
                # Where no call or item is known, the expression still counts once, with its names unknown.
                found += [run.with_arguments(scope, values) for values in argument_lists] or [run]
        return found

    def exported(self, module: Module, name: str, depth: int = 0) -> Expression | None:
        """Returns what a name stands for at the top of a module, which may declare it or import it. None if unknown."""
        for file in self._with_star_exports(module):
            declaration = self._scopes_of(file).declared_in(file.root).get(name)
            if declaration:
                return self._value_of(declaration, Expression(file, file.root), depth)
            imported = file.names.imports.get(name)
            if not imported:
                continue
            found = self._imported(file, imported, depth)
            if found or file is module:  # the module's own import hides any other file's name
                return found
        return None

    def _imported(self, module: Module, origin: ImportedName, depth: int) -> Expression | None:
        self._count_step(Expression(module, module.root))
        # An origin with no specifier is another name in this same file, as in `export { a as b }`.
        target = self._resolve(module, origin.specifier) if origin.specifier else module
        if not isinstance(target, Module) or depth > MAX_DEPTH:
            return None
        if origin.name == "*":  # `import * as name` stands for the whole file
            return Expression(target, target.root)
        return self.exported(target, origin.name, depth + 1)

    def _with_star_exports(self, module: Module) -> Iterator[Module]:
        """Yields the module, and each file that its `export * from` lead to. Once only, since they may form a cycle."""
        yield module
        seen = {module}
        waiting = [module]
        while waiting:
            file = waiting.pop()
            for specifier in file.names.stars:
                self._count_step(Expression(file, file.root))
                target = self._resolve(file, specifier)
                if isinstance(target, Module) and target not in seen:
                    seen.add(target)
                    waiting.append(target)
                    yield target

    def _count_step(self, expression: Expression) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise TooManySteps(expression.span, "This takes too many steps to follow", "Write the names out.")

    def _values_and_variables(self, expression: Expression, depth: int) -> Iterator[Expression]:
        """Yields each value that the expression may have, and the declaration of each variable that holds one.

        With `const a = [1]`, the expression `a` gives `[1]` and then `a = [1]`. The caller needs the declaration to
        find later additions, such as `a.push(2)`.
        """
        self._count_step(expression)
        if expression.node.type in _NOTHING:  # `undefined`, `null` and `false` have no members and no items
            return
        is_final = depth > MAX_DEPTH or expression.implied_items  # such as a pair from `Object.entries`
        sources = None if is_final else self._follow_one_step(expression, depth + 1)
        for source in sources or []:
            yield from self._values_and_variables(source, depth + 1)
        if sources is None or expression.node.type == "variable_declarator":  # a final value, or a variable
            yield expression

    def _follow_one_step(self, expression: Expression, depth: int) -> list[Expression] | None:
        """Returns `_sources_of`, which is worked out only once. Otherwise each dot of `a.b.c` would double the work."""
        key = (expression.node.id, id(expression.bound), depth)
        if key not in self._followed:
            self._followed[key] = _Step(expression, self._sources_of(expression, depth))
        return self._followed[key].sources

    def _sources_of(self, expression: Expression, depth: int) -> list[Expression] | None:
        """Returns where the value comes from: `a` and `b` for `x ? a : b`. None for a literal or an unknown value."""
        node = expression.node
        if node.type in _WRAPPERS and parts(node):
            return [expression.at(parts(node)[0])]
        if node.type in _NAMES:
            value = self._look_up(expression, depth)
            return [value] if value else None
        if node.type == "variable_declarator":
            return self._values_assigned(expression, depth)
        if node.type == "ternary_expression":
            return [expression.child("consequence"), expression.child("alternative")]
        if node.type == "binary_expression":
            return _possible_results(expression)
        if node.type in ("member_expression", "subscript_expression"):
            return self._member_read(expression, depth)
        if node.type in ("call_expression", "new_expression"):
            return self._results(expression, depth)
        return None

    def _look_up(self, name: Expression, depth: int) -> Expression | None:
        """Returns what a name stands for, from the nearest scope that declares it or from an import, or None."""
        declaration = self._scopes_of(name.module).declaration_of(name.node)
        if declaration:
            return self._value_of(declaration, name, depth)
        return self.exported(name.module, text_of(name.node), depth)

    def _value_of(self, declaration: Declaration, use: Expression, depth: int) -> Expression | None:
        """Returns the value that a declared name has at `use`, or None. In `const { a } = b`, that is `b.a`."""
        owner = use.at(declaration.owner)
        value: Expression | None = owner  # a function or a plain variable stands for itself
        if declaration.is_parameter:  # the steps then start from the list of all arguments
            given = use.bound.get(owner.node.id)
            if not given:  # no call is being followed, so the arguments are unknown
                return None
            value = owner.copy_with(implied_items=given)
        elif declaration.steps or owner.node.type == "export_statement":  # `const { a } = b`, or `export default b`
            value = owner.child("value")
        elif owner.node.type == "enum_declaration":
            value = owner.child("body")
        # The steps lead from the whole value to the name's part: ("a", 0) for the `b` of `{ a: [b] }`.
        for step in declaration.steps:
            if value is None:
                return None
            if isinstance(step, int):
                items = self.items(value, depth)
                value = items[step] if step < len(items) else None
            else:
                value = self.member(value, str(step), depth=depth)
        return value

    def _values_assigned(self, variable: Expression, depth: int) -> list[Expression]:
        """Returns the variable's first value and, unless it is a `const`, each value that is assigned to it later."""
        values = [variable.child("value")] if field(variable.node, "value") else []
        is_constant = text_of(field(variable.node.parent, "kind")) == "const"
        if not is_constant:
            assignments = self._changes(variable, _ASSIGNED, "assignment_expression", depth)
            values += [assignment.child("right") for assignment in assignments]
        return values

    def _changes(self, variable: Expression, followed_by: bytes, kind: str, depth: int) -> Iterator[Expression]:
        """Yields each statement that changes a variable, such as `a = 1` or `a.push(1)`, once for each time it runs.

        `followed_by` is a regex for the text after the variable's name, and `kind` is the statement's type of syntax.
        """
        block = next(node for node in scopes.ancestors(variable.node) if node.type in ("statement_block", "program"))
        name = text_of(field(variable.node, "name"))
        for use in scopes.uses(variable.module, name, block, followed_by):
            nearest = self._scopes_of(variable.module).declaration_of(use)
            if nearest is None or nearest.owner != variable.node:  # an inner variable of the same name
                continue
            for change in islice(scopes.ancestors(use), 2):  # the parent in `a = 1`, or the grandparent in `a.b = 1`
                if change.type != kind:
                    continue
                # In `a = { ...a, b }`, the inner `a` has only the changes above that line. So each change that is
                # yielded carries a mark in `bound`, and a search that starts inside a change stops at that change.
                if change.id in variable.bound:
                    return
                marked_change = variable.at(change).with_arguments(change, ())
                yield from self._runs_inside(marked_change, block, depth)
                break

    def _runs_inside(self, expression: Expression, block: Syntax, depth: int) -> list[Expression]:
        """Like `runs`, but only for the loops and functions inside `block`."""
        # `runs` passes over a scope that is already bound, so those outside the block are bound to nothing.
        outside = {scope.id: () for scope in scopes.ancestors(block)}
        return self.runs(expression.copy_with(bound={**outside, **expression.bound}), depth + 1)

    def _member_read(self, access: Expression, depth: int) -> list[Expression] | None:
        """Returns the value of `a.b` or `a["b"]` as a list of one, or None where it cannot be told."""
        key = text_of(field(access.node, "property")) or self.text(access.child("index"), depth)
        if key is None:
            return None
        owner = access.child("object")
        if owner.node.type == "this":
            method = scopes.method_of_class_around(access.node, key)
            return [access.at(method)] if method else None
        for value in self.values(owner, depth):
            # After `import * as owner`, the owner's value is a whole other file, and `key` is one of its exports.
            if value.node.type == "program" and value.module is not access.module:
                found = self.exported(value.module, key, depth)
                return [found] if found else None
        found = self.member(owner, key, depth=depth)
        return [found] if found else None

    def _results(self, call: Expression, depth: int) -> list[Expression] | None:
        """Returns what a call may give, or None where its function is not part of the program."""
        if call.callee in _SAME_AS_ARGUMENT:
            return call.arguments[:1]
        return self._call(call.child("function"), call.arguments, depth)

    def _call(self, callee: Expression, given: Sequence[Expression], depth: int) -> list[Expression] | None:
        """Returns each value that `callee` may return for the `given` arguments, or None if that cannot be told."""
        results = []
        for function in self.values(callee, depth):
            if function.node.type not in FUNCTIONS:  # its source was not found, as for a library's function
                return None
            inside = function.with_arguments(function.node, given)
            results += [inside.at(node) for node in scopes.returned(function.node)]
        return results or None

    def _arguments_of(self, scope: Expression, depth: int) -> list[Sequence[Expression]]:
        """Returns a list of arguments for each call of a function, or a list of one item for each turn of a loop."""
        if not self._scopes_of(scope.module).declared_in(scope.node):  # with no parameters, all its runs are alike
            return []
        if scope.node.type == LOOP:
            return [[item] for item in self.items(scope.child("right"), depth)]
        # In `list.map(item => …)`, the function's parent is the list of arguments, and the call is above that.
        call = scope.node.parent.parent if scope.node.parent else None
        if call and method_called(call) in _CALLS_FOR_EACH:
            the_list = scope.at(call).child("function").child("object")
            return [[item] for item in self.items(the_list, depth)]
        found: list[Sequence[Expression]] = []
        for caller in self._calls_of(scope, depth):
            # A call may itself run many times. That multiplies the work, so this step counts for more depth.
            found += [run.arguments for run in self.runs(caller, depth + _DEPTH_OF_CALLER)]
        return found

    def _calls_of(self, function: Expression, depth: int) -> Iterator[Expression]:
        """Yields each call of a named function, in any module."""
        name = scopes.name_of_function(function.node)
        if not name:
            return
        for module in self._modules_that_call(name):
            for use in self._scopes_of(module).callees(name):
                callee = Expression(module, use, function.bound)
                # The name must lead to this very function, and not to another of the same name.
                if any(value.node == function.node for value in self.values(callee, depth)):
                    yield callee.at(use.parent)

    def _modules_that_call(self, name: str) -> list[Module]:
        if name not in self._callers_by_name:
            self._callers_by_name[name] = [module for module in self._modules if self._scopes_of(module).callees(name)]
        return self._callers_by_name[name]

    def _written_text(self, value: Expression, depth: int) -> str | None:
        """Returns the text of a literal, a template or a sum of strings. None if a part of it is unknown."""
        node = value.node
        if value.key:  # a key from `Object.keys`, whose text is known already
            return value.key
        if node.type in ("property_identifier", "string_fragment", "true", "false", "number"):
            return text_of(node)
        is_sum = node.type == "binary_expression" and text_of(field(node, "operator")) == "+"
        if node.type not in ("string", "template_string") and not is_sum:
            return None
        text = ""
        for part in parts(node):
            piece = self.text(value.at(part), depth)
            if piece is None:
                return None
            text += piece
        return text

    def _written_entries(self, value: Expression, depth: int) -> Iterator[Entry]:
        """Yields the members of `{ … }`, an enum, an `import * as`, `Object.assign(…)` or `Object.fromEntries(…)`.

        Any other value gives one entry with no key.
        """
        if value.node.type in ("object", "enum_body"):
            for member in parts(value.node):
                yield from self._entries_of_member(value.at(member), depth)
        elif value.node.type == "program":
            yield from self._exports_of(value.module, depth)
        elif value.callee == "Object.assign":
            for argument in value.arguments:
                yield from self.entries(argument, depth)
        elif value.callee == "Object.fromEntries" and value.arguments:
            for pair in self.items(value.arguments[0], depth):
                key_and_value = self.items(pair, depth)
                if key_and_value:
                    # A pair that cannot be followed comes as a single item, which then stands for key and value.
                    key = key_and_value[0]
                    yield Entry(self.text(key, depth), key, key_and_value[-1])
                else:
                    yield Entry(None, pair, pair)
        else:
            yield Entry(None, value, value)

    def _exports_of(self, module: Module, depth: int) -> Iterator[Entry]:
        """Yields an entry for each value that the file exports, with those of its `export * from`."""
        for file in self._with_star_exports(module):
            for name, node in scopes.exported_names(file.root).items():
                name_at = Expression(file, node)
                yield Entry(name, name_at, self.exported(file, name, depth) or name_at)
            if any(not isinstance(self._resolve(file, specifier), Module) for specifier in file.names.stars):
                whole_file = Expression(file, file.root)  # it also exports all of some package, which is not read
                yield Entry(None, whole_file, whole_file)

    def _entries_of_member(self, member: Expression, depth: int) -> list[Entry]:
        """Returns the one entry of `a: 1`, or all those of `...other`."""
        node = member.node
        if node.type == "spread_element":
            return self.entries(member.at(node.named_child(0)), depth)
        # An object's `a: 1` has a key, and an enum's `A = 1` a name. The `a` of `{ a }` is its own key and value.
        key = member.at(field(node, "key") or field(node, "name") or node)
        name = text_of(key.node) if key.node.type.endswith("identifier") else self.text(key, depth)
        return [Entry(name, key, member.at(field(node, "value") or node))]

    def _assigned_entries(self, variable: Expression, depth: int) -> Iterator[Entry]:
        """Yields the members that a variable gets after its declaration, by `a.b = 1` or `Object.assign(a, …)`."""
        for assignment in self._changes(variable, _MEMBER_ASSIGNED, "assignment_expression", depth):
            target = assignment.child("left")
            key = target.at(field(target.node, "property") or field(target.node, "index"))
            yield Entry(self.text(key, depth), key, assignment.child("right"))
        if not variable.module.source.has(b"Object.assign"):  # which spares the search below
            return
        for call in self._changes(variable, _FURTHER_ARGUMENT, "call_expression", depth):
            target, *sources = call.arguments
            # `Object.assign` changes only its first argument.
            if call.callee == "Object.assign" and text_of(target.node) == text_of(field(variable.node, "name")):
                for source in sources:
                    yield from self.entries(source, depth)

    def _written_items(self, value: Expression, depth: int) -> list[Expression]:
        """Returns the items of `[…]`, `Object.keys(…)` and its kin, `a.map(f)` or `a.filter(f)`.

        Any other value is returned as the only item.
        """
        if value.implied_items:  # a call's arguments, or a pair from `Object.entries`
            return list(value.implied_items)
        if value.node.type == "array":
            return self._spread_out([value.at(item) for item in parts(value.node)], depth)
        if value.callee in ("Object.keys", "Object.values", "Object.entries") and value.arguments:
            return [_as_item(entry, value.callee) for entry in self.entries(value.arguments[0], depth)]
        if method_called(value.node) in ("map", "filter") and value.arguments:
            return self._mapped_or_filtered(value, depth)
        return [value]

    def _mapped_or_filtered(self, call: Expression, depth: int) -> list[Expression]:
        """Returns the items of `a.map(f)` or `a.filter(f)`, or only the call itself where `f` cannot be followed."""
        the_list = call.child("function").child("object")
        callback = call.arguments[0]
        is_map = method_called(call.node) == "map"
        found = []
        for item in self.items(the_list, depth):
            results = self._call(callback, [item], depth)
            if not results:
                return [call]
            if is_map:
                found += results
                continue
            # A filter with several `return` statements may give any of them, so its answer is unknown.
            is_kept = self._is_true(results[0], depth) if len(results) == 1 else None
            if is_kept is None:
                return [call]
            if is_kept:
                found.append(item)
        return found

    def _spread_out(self, written: Sequence[Expression], depth: int) -> list[Expression]:
        """Returns the items, with those of `other` in the place of each `...other`."""
        found = []
        for item in written:
            if item.node.type == "spread_element":
                found += self.items(item.at(item.node.named_child(0)), depth)
            else:
                found.append(item)
        return found

    def _is_true(self, test: Expression, depth: int) -> bool | None:
        """Evaluates `a === b`, `a !== b`, `!a` or a plain `a`. Returns None where the result cannot be told."""
        operator = text_of(field(test.node, "operator"))
        if operator == "!" and depth < MAX_DEPTH:
            inner = self._is_true(test.child("argument"), depth + 1)
            return None if inner is None else not inner
        if operator in ("===", "==", "!==", "!="):
            left = self.text(test.child("left"), depth)
            right = self.text(test.child("right"), depth)
            if left is None or right is None:
                return None
            return left != right if operator.startswith("!") else left == right
        return {"true": True, "false": False}.get(self.text(test, depth) or "")


def _possible_results(binary: Expression) -> list[Expression] | None:
    """Returns the operands that `a && b`, `a || b` or `a ?? b` may evaluate to. None for any other operator."""
    operator = text_of(field(binary.node, "operator"))
    if operator == "&&":  # `a` is the result only if it is false or the like, which holds nothing to find
        return [binary.child("right")]
    if operator in ("||", "??"):
        return [binary.child("left"), binary.child("right")]
    return None


def _as_item(entry: Entry, callee: str) -> Expression:
    """Returns the item that `Object.keys`, `Object.values` or `Object.entries` makes of an object's member."""
    if callee == "Object.values" or entry.key is None:  # unknown members give an unknown item
        return entry.value
    key = entry.key_at.copy_with(key=entry.key)  # the key's syntax, marked so that it reads as text and not as a name
    if callee == "Object.keys":
        return key
    # The pair `[key, value]` is written nowhere in the source, so it takes the key's place.
    return key.copy_with(implied_items=[key, entry.value], key=None)
