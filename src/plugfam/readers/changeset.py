"""Reads a changeset: a Markdown file whose front matter gives each package a bump, such as `"acme": patch`."""

from plugfam.model import Record, Source, Span, Unreadable
from plugfam.readers import front_matter, yaml

_SIZES = ("major", "minor", "patch", "none")
_FORM = 'Start it with `---`, a line such as `"acme": patch`, and `---`.'


class Changeset(Record):
    source: Source
    sizes: dict[str, str]  # by package name
    places: dict[str, Span]  # of each package's name and size
    summary: str


def read(source: Source) -> Changeset:
    """Parses a changeset. Raises Unreadable for one that `changeset version` would refuse too."""
    block = front_matter.read(source, keys=())  # only to learn where the front matter ends
    if not block:
        raise Unreadable(source.span(), "This changeset has no front matter", _FORM)
    closing_line = source.data.rindex(b"---", 0, block.body)
    fields = yaml.read(source, closing_line)
    # An empty front matter is allowed: `changeset --empty` writes one.
    if fields.value is not None and not isinstance(fields.value, dict):
        raise Unreadable(source.span(), "This changeset names no package", _FORM)

    sizes = {}
    places = {}
    for field in fields:
        if field.text not in _SIZES:
            raise Unreadable(field.span, "This is no size of a bump", "Write major, minor, patch or none.")
        sizes[field.key] = field.text
        places[field.key] = field.span.copy_with(start=field.key_span.start)  # all of `"acme": patch`
    summary = source.data[block.body :].decode().replace("\r\n", "\n").strip()
    return Changeset(source, sizes, places, summary)
