"""Checks the `jelly` key of package.json, which declares the plugin's tools, views and settings to the Jelly app."""

from collections.abc import Iterator

from plugfam.readers import schema
from plugfam.readers.data import KeyPath, Node, show
from plugfam.readers.schema import Violation
from plugfam.rules import AGREES, Package, Problem, RuleSet, Verdicts, once
from plugfam.rules.compare import as_verdicts, resolves
from plugfam.surface import jelly
from plugfam_contracts.jelly import contradictions

rules = RuleSet()

# Each list of the declaration, and the key that names its entries.
_NAMING_KEYS = {"tools": "name", "rpc": "name", "views": "id", "actions": "name", "signIns": "id"}
# JSON Schema keywords under which a key called `pattern` is a property's name, or plain data.
_KEYWORDS_WITH_NAMES = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_KEYWORDS_WITH_DATA = ("const", "enum", "default", "examples")


@rules.rule("malformed")
def malformed(package: Package) -> Verdicts:
    """The declaration does not fit its schema.

    Jelly reads the declaration before it loads the plugin, and refuses the plugin if it has a fault. Jelly is not
    public, so the schema has the rules that the family's own tests state.
    """
    return as_verdicts(violation for violation in _violations(package) if not _may_be_new_key(violation))


@rules.rule("unknown-key", severity="warning")
def unknown_key(package: Package) -> Verdicts:
    """The declaration has a key that plugfam does not know.

    The key is misspelt, or newer than plugfam. All keys of a setting and of `imageRead` are known, so there
    `jelly/malformed` reports it instead.
    """
    return as_verdicts(violation for violation in _violations(package) if _may_be_new_key(violation))


@once
def _violations(package: Package) -> list[Violation]:
    return list(schema.shipped("jelly").violations(jelly.declaration(package)))


def _may_be_new_key(violation: Violation) -> bool:
    """Whether the schema violation is only an unknown key, which a newer Jelly may have added."""
    if violation.keyword != "additionalProperties":
        return False
    # Settings and `imageRead` have a fixed set of keys, so an unknown key there is certainly wrong.
    all_keys_known_under = ("jelly.contributes.settings[", "jelly.imageRead.", "jelly.imageRead[")
    return not violation.node.name.startswith(all_keys_known_under)


@rules.rule("duplicate")
def duplicate(package: Package) -> Verdicts:
    """Two tools, methods, views, actions, sign-ins, settings or choices have one name.

    One of the two would hide the other.
    """
    # A tool that is declared twice repeats both its name and its permission. Each entry gets just one finding.
    reported_entries: set[KeyPath] = set()
    for names in _groups_of_names(package):
        repeats = _repeated_names(names)
        if names and not repeats:
            yield AGREES
        for repeat, first in repeats:
            if _entry_path(repeat) not in reported_entries:
                message = f"`{repeat.text}` is declared twice"
                related = [(first.span, "first here")]
                yield Problem(repeat.span, message, "Remove or rename one.", related, subject=repeat.text)
        reported_entries.update(_entry_path(repeat) for repeat, _ in repeats)


def _groups_of_names(package: Package) -> Iterator[list[Node]]:
    """Yields each list of names that must all differ, such as the tools' names or one setting's choices."""
    declaration = jelly.declaration(package)
    settings = jelly.settings(package)
    for list_name, naming_key in _NAMING_KEYS.items():
        yield [entry[naming_key] for entry in declaration[list_name]]
    yield [setting["key"] for setting in settings]
    yield list(declaration["imageHosts"])
    for setting in settings:
        yield jelly.choices(setting)
    yield [tool["permission"] for tool in jelly.declared_tools(package)]


def _repeated_names(names: list[Node]) -> list[tuple[Node, Node]]:
    """Returns a pair for each name that repeats an earlier one: the repeat, and the first use."""
    first_uses: dict[str, Node] = {}
    repeats = []
    for name in names:
        if name.text in first_uses:
            repeats.append((name, first_uses[name.text]))
        elif name.text:
            first_uses[name.text] = name
    return repeats


def _entry_path(name: Node) -> KeyPath:
    """Returns the path of the entry that a name is in: `jelly.tools[2]` for `jelly.tools[2].name`."""
    return name.path[:3]


@rules.rule("setting")
def contradictory_setting(package: Package) -> Verdicts:
    """A setting contradicts itself.

    A default must have the setting's type, be among its choices, and fit its bounds and its step. A secret may have no
    default. Only a string may have `enum` or `choices`, and never both. Only a number may have bounds.
    """
    for setting in jelly.settings(package):
        if setting["type"].text in contradictions.DEFAULT_TYPES:  # any other type is `jelly/malformed`
            yield _check_setting(setting)


def _check_setting(setting: Node) -> Problem | None:
    """Checks that a setting's keys agree with each other, and that its default is one of its choices."""
    name = setting["key"].text
    contradiction = contradictions.first_in(setting)
    if contradiction:
        message = f"The setting `{name}` {contradiction.words}"
        related = [(contradiction.other.span, "stated here")]
        return Problem(contradiction.at.span, message, "Change or remove the one that is wrong.", related, subject=name)

    default = setting["default"]
    choices = [choice.text for choice in jelly.choices(setting)]
    if not default or not choices or default.text in choices:
        return AGREES
    choice_list = setting["enum"] or setting["choices"]  # a setting may list them under either key
    message = f"The default of `{name}` is not among its choices"
    return resolves(default, choices, message, "Use one.", among=choice_list.span)


@rules.rule("schema-pattern")
def schema_pattern(package: Package) -> Verdicts:
    """A method's or an action's schema has a `pattern`.

    OpenCode fails each call of such a method.
    """
    declaration = jelly.declaration(package)
    for method in (*declaration["rpc"], *declaration["actions"]):
        patterns = _method_patterns(method)
        if not patterns:
            yield AGREES
        for pattern in patterns:
            message = "OpenCode cannot serve a schema with `pattern`"
            hint = "Remove it, and check the text in the handler."
            yield Problem(pattern.key_span, message, hint, subject=method["name"].text)


def _method_patterns(method: Node) -> list[Node]:
    """Returns each `pattern` keyword in the method's input and output schemas."""
    patterns: list[Node] = []
    for json_schema in (method["input"], method["output"]):
        if '"pattern"' in show(json_schema.value):  # much faster than the walk, and seldom true
            patterns += _pattern_keywords(json_schema)
    return patterns


def _pattern_keywords(json_schema: Node) -> Iterator[Node]:
    """Each `pattern` keyword of a JSON Schema, at any depth."""
    for member in json_schema:
        if member.key == "pattern" and member.text:
            yield member
        elif member.key in _KEYWORDS_WITH_NAMES:  # under `properties`, a key `pattern` is only a property's name
            for named_schema in member:
                yield from _pattern_keywords(named_schema)
        elif member.key not in _KEYWORDS_WITH_DATA:  # under `default` or `enum`, it is only data
            yield from _pattern_keywords(member)
