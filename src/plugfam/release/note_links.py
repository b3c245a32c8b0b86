"""Makes a doc's links work in release notes, which have no folder and no link definitions."""

import posixpath
import re
from collections.abc import Callable, Iterator
from urllib.parse import quote, unquote

from plugfam.check import fix
from plugfam.model import Edit, Record, Source, Span
from plugfam.readers.markdown import Markdown
from plugfam.surface.version import Repository
from plugfam.workspace.package import Package

_ABSOLUTE = re.compile(r"[A-Za-z][\w+.-]*:|//")  # `https://example.com`, `mailto:me`, `//example.com`
_END_OF_PATH = re.compile(r"(?=[?#]|$)")  # before the `#` of `guide.md#install`
_LABEL_AT_END = re.compile(rb"\]\[[^\[\]]*\]\Z")  # the `][guide]` of `[the guide][guide]`
_ENDS_AN_ADDRESS = re.compile(r"[\s()<>]")  # the space in `my guide.md`
_LINE_END = re.compile(r"\r\n?")  # CRLF, or a lone CR
# `<a href="guide.md"`, `<img alt="" src="logo.png"`
_HTML_TARGET = re.compile(rb"""<(?P<element>a|img)\s[^<>]*?(?<=\s)(?:href|src)=["'](?P<target>[^"'<>]*)""")


class InTag(Record):
    """Where a tag has the package's files."""

    folder: str  # as in an address: `a-v1.2.3`, or `a-v1.2.3/packages/a`
    has: Callable[[str], bool]  # whether the tag holds a path


NOT_TAGGED = InTag("", lambda _: False)


def in_repository_tag(tag: str, package: Package) -> InTag:
    folder = package.folder.relative_to(package.files.repository)
    return InTag(f"{tag}/{folder.as_posix()}", lambda _: True)


class LinkRewriter(Record):
    package: Package
    home: Repository | None
    in_tag: InTag

    def text_of(self, document: Markdown, part: Span) -> str:
        """A part of a doc, with each link inline and absolute."""
        edits = []
        for span, new_text in (*self._markdown_links(document), *self._html_links(document)):
            if part.start <= span.start and span.end <= part.end:
                start = span.start - part.start
                end = span.end - part.start
                edits.append(Edit(span.source.path, start, end, new_text.encode(), original=None))
        text = fix.apply(document.source.data[part.start : part.end], edits).decode()
        return _LINE_END.sub("\n", text).strip("\n")

    def address_of(self, document: Markdown) -> str:
        """Where the doc itself can be read. Empty where the repository is not hosted."""
        return self._absolute("", document.source, is_image=False)

    def _absolute(self, target: str, document: Source, *, is_image: bool) -> str:
        """Returns the full web address for a link's target, such as `docs/guide.md#install`.

        It points into the tag if the tag has the file, else at the default branch. The target is returned unchanged if
        it is absolute already, or if the repository's web address is unknown.
        """
        home = self.home
        if _ABSOLUTE.match(target) or not home or not home.host:
            return target
        path, query_and_anchor = _END_OF_PATH.split(target, maxsplit=1)
        file = self._file(path, document)
        in_package = posixpath.relpath(file, self.package.folder.as_posix())
        if self.in_tag.has(in_package):
            place = f"{self.in_tag.folder}/{in_package}"
        else:
            place = f"HEAD/{posixpath.relpath(file, self.package.files.repository.as_posix())}"
        view = "raw" if is_image else "blob"
        # `../../issues/1` climbs out of the files on GitHub, as it does here.
        page = posixpath.normpath(f"{home.path}/{view}/{place}")
        return f"https://{home.host}/{quote(page)}{query_and_anchor}"

    def _file(self, path: str, document: Source) -> str:
        """Returns the absolute path of the file that a link names. A leading `/` starts at the repository's root."""
        files = self.package.files
        own_file = (files.root / document.path).as_posix()
        if not path:  # a bare `#anchor`
            return own_file
        base = files.repository.as_posix() if path.startswith("/") else posixpath.dirname(own_file)
        return posixpath.join(base, unquote(path).lstrip("/"))

    def _markdown_links(self, document: Markdown) -> Iterator[tuple[Span, str]]:
        """Yields the span of each link's ending, with its replacement: `][guide]` becomes `](https://…/guide.md)`."""
        source = document.source
        for link in document.links:
            start = link.span.start
            end = link.span.end
            written = source.data[start:end]
            address = self._absolute(link.value, source, is_image=written.startswith(b"!"))

            if written.endswith(b"]"):  # `[text][label]`, `[label][]` or `[label]`
                if source.data.startswith(b"[]", end):  # The parser leaves this out of the link.
                    written += b"[]"
                label = _LABEL_AT_END.search(written)
                text_end = label.start() if label else written.rindex(b"]")
            elif address != link.value:  # `[text](docs/guide.md)`
                text_end = written.rindex(b"](")
            else:  # It is inline, and its address needs no change.
                continue
            escaped = _ENDS_AN_ADDRESS.sub(lambda character: quote(character.group()), address)
            yield source.span(start + text_end, start + len(written)), f"]({escaped})"

    def _html_links(self, document: Markdown) -> Iterator[tuple[Span, str]]:
        source = document.source
        for tag in _HTML_TARGET.finditer(source.data):
            if not document.is_in_code(source.span(*tag.span())):
                address = self._absolute(tag["target"].decode(), source, is_image=tag["element"] == b"img")
                yield source.span(*tag.span("target")), address
