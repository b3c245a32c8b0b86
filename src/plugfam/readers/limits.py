"""The limits on input that the readers share, and the errors for a file that is past one."""

from typing import Any

from plugfam.model import Span, Unreadable
from plugfam.readers.excerpt import Text

MEBIBYTE = 2**20
MAX_DEPTH = 100
MAX_MARKS = 500_000  # a parser's memory goes by a file's punctuation more than by its size


def too_deep(span: Span) -> Unreadable:
    return Unreadable(span, f"This file nests more than {MAX_DEPTH} levels deep", "Flatten it.")


def too_large(span: Span, mebibytes: int) -> Unreadable:
    return Unreadable(span, f"This file is over {mebibytes} MiB, the limit for its kind", "Split it.")


def refuse_too_many(text: Text, characters: bytes, what: str, limit: int = MAX_MARKS) -> None:
    """Raises Unreadable if the text has over `limit` of these `characters`. `what` names them, as in "commas"."""
    if len(text.data) <= limit:
        return
    other_bytes = text.data.translate(None, delete=characters)
    count = len(text.data) - len(other_bytes)
    if count > limit:
        raise Unreadable(text.span(0, 0), f"This file has over {limit:,} {what}, the limit", "Split it.")


def is_too_deep(value: Any) -> bool:
    """Whether lists and dicts nest more than MAX_DEPTH levels deep. It goes level by level, so needs no recursion."""
    level = [value]
    for _ in range(MAX_DEPTH):
        level = _containers_inside(level)
        if not level:
            return False
    return True


def _containers_inside(containers: list[Any]) -> list[Any]:
    found = []
    for container in containers:
        members = container.values() if isinstance(container, dict) else container
        found += [member for member in members if isinstance(member, (dict, list))]
    return found
