"""The types of the surface: parts, the items in them, and the places that state each item."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Generic, Literal, Protocol, TypeVar

from plugfam.model import Record, Span
from plugfam.readers.data import Node

ToolClass = Literal["read", "write", "destructive"]


class Place(Record):
    """One place that states an item."""

    origin: str  # the kind of source, such as `source`, `jelly`, `capabilities` or `rpc.json`
    at: Span | Node  # a node spares finding its position until that is asked for

    @property
    def span(self) -> Span:
        return span_of(self.at)


def span_of(at: Span | Node) -> Span:
    return at.span if isinstance(at, Node) else at


class Gap(Record):
    """Something that could not be read, so that a part may lack items."""

    span: Span
    why: str  # a clause in lower case: "`makeTools(config)` cannot be worked out without running it"


class Item(Protocol):
    """What every item has. `plugfam show` prints its other fields too."""

    @property
    def name(self) -> str: ...

    @property
    def places(self) -> Sequence[Place]: ...

    def as_dict(self) -> dict[str, Any]: ...


ItemT = TypeVar("ItemT", bound=Item, covariant=True)


class Part(Generic[ItemT]):
    """The items of one kind. Iterating gives the items, and `in` takes a name."""

    def __init__(self, items: Sequence[ItemT] = (), gaps: Sequence[Gap] = ()) -> None:
        self.items: Mapping[str, ItemT] = {item.name: item for item in items}
        self.gaps = list(gaps)

    def __iter__(self) -> Iterator[ItemT]:
        return iter(self.items.values())

    def __len__(self) -> int:
        return len(self.items)

    def __contains__(self, name: str) -> bool:
        return name in self.items

    @property
    def is_complete(self) -> bool:
        return not self.gaps


class IdentityItem(Record):
    """Its `name`, `version`, `id`, `host range` or `tested hosts`."""

    name: str
    places: Sequence[Place]
    value: Any


class Parameter(Record):
    name: str
    places: Sequence[Place]
    is_required: bool | None = None  # None where that is not known
    choices: Sequence[str] = ()  # empty where it takes any value, or they cannot all be read
    default: Any = ...  # `...` where it has none, or none that can be read


class ToolItem(Record):
    """A tool, or a method of the tools RPC."""

    name: str
    places: Sequence[Place]
    permission: str = ""  # what a permission rule calls it; empty for a method
    tool_class: ToolClass | None = None
    parameters: Part[Parameter] | None = None  # None where no source states them
    spellings: Sequence[str] = ()  # all that it goes by, such as `acme_get`, `acme.get` and `get`


class OptionItem(Record):
    name: str  # its dotted path
    places: Sequence[Place]
    type: str = ""
    default: Any = ...  # `...` where it has none, or none that can be read
    choices: Sequence[Any] = ()


class CodeItem(Record):
    name: str
    places: Sequence[Place]
    text: str = ""


class FileItem(Record):
    """A skill, a command, an agent, a hook or a server."""

    name: str
    places: Sequence[Place]
    file: str = ""  # from the package's folder
