"""What one source says of a plugin's tools, before the sources are merged."""

from collections.abc import Sequence

from plugfam.model import Record, Span
from plugfam.readers.data import Node
from plugfam.surface.model import Gap, Parameter, Part, Place, ToolClass, span_of

# The origins of statements.
JELLY = "jelly"
CAPABILITIES = "capabilities"
SOURCE = "source"  # a tool's definition or registration
CLASS_LIST = "class list"  # a constant such as READ_TOOLS
RECORD = "rpc.json"
UPSTREAM = "upstream"  # the recorded tool list of an MCP server

CLASS_BY_WORD: dict[str, ToolClass] = {
    "read": "read",
    "reads": "read",
    "read-only": "read",
    "readonly": "read",
    "write": "write",
    "writes": "write",
    "change": "write",
    "send": "write",
    "share": "write",
    "export": "write",
    "admin": "write",
    "delete": "destructive",
    "destructive": "destructive",
}


class Statement(Record):
    """What one place says of one tool, such as an item of `READ_TOOLS`, or its entry in a manifest."""

    name: str  # as that source spells it, which may lack the namespace
    origin: str
    at: Span | Node
    class_word: str = ""  # `read`, `write`, or a finer word such as `send`
    class_at: Span | Node | None = None
    parameters: Part[Parameter] | None = None
    input_schema: Node | None = None
    entry: Node | None = None  # the whole item of `jelly.tools`

    @property
    def span(self) -> Span:
        return span_of(self.at)

    @property
    def class_span(self) -> Span:
        return span_of(self.class_at or self.at)

    @property
    def is_read(self) -> bool:
        return self.tool_class == "read"

    @property
    def tool_class(self) -> ToolClass | None:
        """A word that is not known counts as a write, as it does in a host."""
        if not self.class_word:
            return None
        return CLASS_BY_WORD.get(self.class_word, "write")


class Reading(Record):
    """The statements that one source gives, and the parts of it that could not be read."""

    statements: Sequence[Statement] = ()
    gaps: Sequence[Gap] = ()

    def plus(self, other: "Reading") -> "Reading":
        return Reading([*self.statements, *other.statements], [*self.gaps, *other.gaps])


def parameters_of_schema(schema: Node, place: Place) -> Part[Parameter] | None:
    """Returns the properties of a JSON Schema as parameters, or None if it lists none.

    Each parameter gets the tool's `place`, since finding its own position in the file is slow.
    """
    properties = schema.mapping.get("properties")
    if not isinstance(properties, dict):
        return None
    required = schema.mapping.get("required")
    if not isinstance(required, list):
        required = []
    return Part([Parameter(name, [place], name in required) for name in properties])
