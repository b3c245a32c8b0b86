"""Reads an SVG's elements, and its "extras": all else in the file, such as comments, text and titles."""

from typing import NoReturn
from xml.parsers import expat

from plugfam.model import Fact, Record, Source, Span, Unreadable
from plugfam.readers.limits import MAX_DEPTH, refuse_too_many, too_deep
from plugfam.readers.regex import Regex

MAX_MARKS = 50_000

_TAG = Regex(rb"""<(?>(?:[^>"']++|"[^"]*"|'[^']*')*)>""")  # `<path d="M0 0"/>`, with any `>` inside quotes
_ATTRIBUTE = Regex(rb"""\s(?P<name>[^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")  # ` fill="none"`
_DOCTYPE = b"<!DOCTYPE"
_CLOSING_MARKS = {
    "comment": b"-->",
    "XML declaration": b"?>",
    "processing instruction": b"?>",
    "CDATA section": b"]]>",
}


class Element(Record):
    name: str
    attributes: dict[str, Fact[str]]  # each at its `name="value"`
    span: Span  # of the opening tag


class Svg:
    def __init__(self, source: Source) -> None:
        refuse_too_many(source, b"<=&\n\r", "tags, attributes and lines", MAX_MARKS)
        self.source = source
        self.elements: list[Element] = []
        self.extras: list[Fact[str]] = []  # comments, text and the like, each under the name of its kind
        self._open_elements: list[Element] = []
        self._parser = self._make_parser()
        try:
            self._parser.Parse(source.data, True)
        except expat.ExpatError as error:
            offset = self._parser.ErrorByteIndex  # -1 for an empty file
            at = source.span(max(offset, 0), offset + 1)
            raise Unreadable(at, f"This is not XML: {expat.ErrorString(error.code)}", "Fix the markup.") from None

    @property
    def root(self) -> Element:
        return self.elements[0]  # without one, the file is not XML

    @property
    def first_child(self) -> Element | None:
        """The first element inside the root."""
        return self.elements[1] if len(self.elements) > 1 else None

    def _make_parser(self) -> expat.XMLParserType:
        parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler = self._start_element
        parser.EndElementHandler = self._end_element
        parser.CharacterDataHandler = self._add_text
        parser.CommentHandler = lambda _: self._add_extra("comment")
        parser.XmlDeclHandler = lambda *_: self._add_extra("XML declaration")
        parser.ProcessingInstructionHandler = lambda *_: self._add_extra("processing instruction")
        parser.StartCdataSectionHandler = lambda: self._add_extra("CDATA section")
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        return parser

    def _refuse_doctype(self, *_: object) -> NoReturn:
        """A DOCTYPE can define entities, which may expand without bound or name other files."""
        start = self.source.data.find(_DOCTYPE)
        at = self.source.span(start, start + len(_DOCTYPE))
        raise Unreadable(at, "An icon may not have a DOCTYPE", "Remove it.")

    def _start_element(self, name: str, values: dict[str, str]) -> None:
        """Records an element, with the place of its opening tag and of each attribute."""
        # expat tells only where the tag starts, so the tag is read again for its end and its attributes' places.
        tag = _TAG.match(self.source.data, self._parser.CurrentByteIndex)
        assert tag  # expat has just read it
        spans = {}
        for attribute in _ATTRIBUTE.finditer(self.source.data, *tag.span()):
            spans[attribute["name"].decode()] = self.source.span(attribute.start("name"), attribute.end())
        attributes = {key: Fact(value, spans[key]) for key, value in values.items()}
        element = Element(name, attributes, self.source.span(*tag.span()))
        self._open_elements.append(element)
        if len(self._open_elements) > MAX_DEPTH:
            raise too_deep(element.span)
        self.elements.append(element)

    def _end_element(self, name: str) -> None:
        """Closes the innermost element. A `title` or `desc` draws nothing, so it is recorded as an extra instead."""
        element = self._open_elements.pop()
        is_root = not self._open_elements
        if name in ("title", "desc") and not is_root:
            has_children = self.elements[-1] is not element
            if not has_children:  # elements inside it must stay among `elements`, to be checked
                self._turn_last_element_into_extra()

    def _turn_last_element_into_extra(self) -> None:
        """Moves the element that has just ended, such as `<title>Logo</title>`, from `elements` to `extras`."""
        element = self.elements.pop()
        if element.span.text.endswith("/>"):
            end = element.span.end
        else:  # the parser stands at the start of the closing tag
            end = self.source.data.find(b">", self._parser.CurrentByteIndex) + 1
        # Text and comments inside the element were recorded as extras. The new extra covers them.
        while self.extras and self.extras[-1].span.start > element.span.start:
            self.extras.pop()
        self.extras.append(Fact(element.name, self.source.span(element.span.start, end)))

    def _add_text(self, text: str) -> None:
        if text.strip():
            start = self._parser.CurrentByteIndex
            end = start + len(text.encode())
            self.extras.append(Fact("text", self.source.span(start, end)))

    def _add_extra(self, kind: str) -> None:
        """Records the comment, `<?…?>` or CDATA section at which the parser stands."""
        start = self._parser.CurrentByteIndex
        closing_mark = _CLOSING_MARKS[kind]
        # The parser tells only where it starts, so its closing mark, such as `-->`, is searched for.
        after_opening = start + len(b"<?")  # or `<!`
        end = self.source.data.find(closing_mark, after_opening) + len(closing_mark)
        self.extras.append(Fact(kind, self.source.span(start, end)))
