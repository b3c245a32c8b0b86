"""An option, and each place that declares it."""

from typing import Literal

from plugfam.model import Record, Span
from plugfam.readers.data import UNKNOWN, Node, Positions

# A "schema" refuses or drops any other key. A "fallback" is the 5 of `options.retries ?? 5`.
Form = Literal["schema", "defaults", "type", "setting", "fallback"]
_ABSENT_KEY = -1  # no list or mapping has it


class Declaration(Record):
    """What one place says about an option."""

    form: Form
    place: Node  # its `key_span` is where the option's name stands
    default: Node | None = None
    choices: tuple[Node, ...] = ()
    is_in_manifest: bool = False  # in JSON, which describes the source and runs nothing
    takes_any_key: bool = False  # beside those that it names, as a type with an index signature does


Shape = dict[str, Declaration]  # the options that one schema, type or object declares, by dotted path


class Option(Record):
    """One option, with every place that declares it."""

    declarations: list[Declaration]  # the most telling first
    setting: Node | None = None  # its Jelly setting, with its type and limits

    @property
    def span(self) -> Span:
        """Where its key stands."""
        return self.setting["key"].span if self.setting else self.declarations[0].place.key_span

    @property
    def defaults(self) -> list[Node]:
        """Returns each declared default. The 5 of `options.retries ?? 5` counts only if no other place has one."""
        stated = [declaration for declaration in self.declarations if declaration.default is not None]
        firm = [declaration for declaration in stated if declaration.form != "fallback"]
        return [declaration.default for declaration in firm or stated if declaration.default is not None]

    @property
    def default(self) -> Node:
        """Returns the first default that is known without running the code, or else a missing node, which is false."""
        for default in self.defaults:
            if is_known(default.value):
                return default
        return self.declarations[0].place[_ABSENT_KEY]  # unlike None, this has a span for a finding to point at

    @property
    def choices(self) -> tuple[Node, ...]:
        for declaration in self.declarations:
            if declaration.choices:
                return declaration.choices
        return ()

    @property
    def is_filled_by_user(self) -> bool:
        """Whether the default is a list, an empty section, null or missing, and so shows none of the keys inside."""
        return isinstance(self.default.value, list) or self.default.value in ({}, None)

    @property
    def is_in_manifest(self) -> bool:
        return any(declaration.is_in_manifest for declaration in self.declarations)

    def is_in_source_as(self, *forms: Form) -> bool:
        return any(declaration.form in forms and not declaration.is_in_manifest for declaration in self.declarations)

    def has_form(self, *forms: Form) -> bool:
        return any(declaration.form in forms for declaration in self.declarations)


def place_at(span: Span) -> Node:
    """Returns a node with no value, which only marks that span."""
    return Node(None, Positions.all_at(span))


def is_known(value: object) -> bool:
    """Whether all of the value can be told without running the code."""
    if isinstance(value, dict):
        return all(is_known(member) for member in value.values())
    if isinstance(value, list):
        return all(is_known(item) for item in value)
    return value is not UNKNOWN


def section_of(key: str) -> str:
    """Returns the `server` of `server.port`, or "" for a key at the top level."""
    return key.rpartition(".")[0]


def last_step(key: str) -> str:
    return key.rpartition(".")[2]


def in_section(section: str, key: str) -> str:
    """Returns `server.port` for the section `server` and the key `port`."""
    return f"{section}.{key}" if section else key
