"""Compares a file that several packages copy with its other copies, outside its PLUGIN-SPECIFIC blocks."""

import posixpath
from itertools import zip_longest

from plugfam.rules import AGREES, Edit, Package, Problem, Record, RuleSet, Span, Unread, Verdicts, evidence, join
from plugfam_contracts.copies.copy import CLOSES, OPENS, Copy
from plugfam_contracts.copies.shared_files import SharedFile, group_of, original_of, own_copy, shared_files

rules = RuleSet()


class _Line(Record):
    text: bytes  # with LF for CRLF
    span: Span


@rules.rule("differs", fixable=True)
def differs(package: Package) -> Verdicts:
    """A shared file differs from its other copies, outside its plugin-specific blocks.

    It must equal the `source` that plugfam.toml names or, with none, the text that most packages have, in this
    repository and in the checkouts beside it. With no majority, every copy is reported. Line ends and a byte order mark
    do not count. The fix copies a `source` that Git shows once had the copy's text, and keeps the copy's blocks.
    """
    for shared in shared_files(package):
        if not package.has(shared.path):  # `copies/missing` reports it
            continue
        own = own_copy(package, shared.path)
        if own.stray_marker:  # `copies/stray-marker` reports it
            continue
        original = original_of(package, shared)
        if not original:
            yield _compare_with_other_copies(package, shared, own)
        elif own.shared_text == original.shared_text:
            yield AGREES
        elif not original.stray_marker:  # `copies/stray-marker` reports that too
            yield _differs_from_source(package, own, original).copy_with(subject=shared.path)


@rules.rule("missing", fixable=True)
def missing(package: Package) -> Verdicts:
    """A package lacks a file that its table in plugfam.toml says it shares.

    A top-level `copies` entry applies only to the packages that have the file. The fix copies the `source`, unless that
    has a plugin-specific block.
    """
    for shared in shared_files(package):
        if not shared.entry or package.has(shared.path):  # a file with no entry was found on disk, by its markers
            continue
        original = original_of(package, shared)
        edits = []
        if original and not original.markers:  # a block would hold another plugin's own code
            edits.append(Edit.create(join(package.path, shared.path), original.source.raw))
        related = [(shared.entry["path"].span, "named here")]
        message = f"{package.name} has no {shared.path}"
        yield Problem(package.span, message, "Copy it here.", related, subject=shared.path, edits=edits)


@rules.rule("stray-marker")
def stray_marker(package: Package) -> Verdicts:
    """A plugin-specific block is not closed, or never opened.

    A block stands between two comment lines, `>>> PLUGIN-SPECIFIC >>>` and `<<< PLUGIN-SPECIFIC <<<`. Until they pair
    up, nobody can tell which part of the file is shared.
    """
    hint = f"Open each block with `{OPENS}`, and close it with `{CLOSES}`."
    for shared in shared_files(package):
        own = own_copy(package, shared.path) if package.has(shared.path) else None
        for copy in (own, original_of(package, shared)):
            if copy and copy.stray_marker:
                yield Problem(copy.stray_marker, "This marker has no partner", hint, subject=shared.path)


def _compare_with_other_copies(package: Package, shared: SharedFile, own: Copy) -> Problem | Unread | None:
    """Compares a copy with the others, where plugfam.toml names no `source` for it.

    It passes only if its text is more common than any other. In a tie nobody can tell which is right, so all fail.
    """
    group = group_of(package, shared)
    for variant in group.commonest:  # the commonest text, then the runner-up
        wins_or_ties = variant.copies == group.commonest[0].copies
        if wins_or_ties and variant.example.shared_text != own.shared_text:
            others = f"{variant.copies} of its {group.size} copies" if group.size > 2 else "its other copy"
            hint = "Make them the same. With a `source` in plugfam.toml, --fix does that."
            return _mismatch(own, variant.example, others, hint).copy_with(subject=shared.path)
    if group.size > 1:
        return AGREES
    hint = "Give it a `source` in plugfam.toml, or stop sharing it."
    return Unread(own.source.span(), shared.path, "no other package has a copy", hint)


def _differs_from_source(package: Package, own: Copy, original: Copy) -> Problem:
    """Returns the problem for a copy that differs from its `source`, with a fix if the copy is merely outdated."""

    def had_this_text(earlier: Package) -> bool:
        return Copy(earlier.files.read(original.source.path)).shared_text == own.shared_text

    if len(own.parts) != len(original.parts):  # Their numbers of blocks differ, so a fix could lose one.
        return _mismatch(own, original, "its source", "Give both files the same PLUGIN-SPECIFIC markers.")
    is_outdated = evidence.was_in_step(package, claim=None, truths=[original.source.span()], agrees=had_this_text)
    if not is_outdated:  # The source never had this text, so someone edited the copy. A fix would lose that edit.
        return _mismatch(own, original, "its source", "Move this change into the source, or copy the source here.")
    problem = _mismatch(own, original, "its source", "Copy the source here.")
    return problem.copy_with(edits=_edits_to_match(own, original))


def _mismatch(own: Copy, other: Copy, other_name: str, hint: str) -> Problem:
    here, there = _first_difference(own, other)
    message = f"{posixpath.basename(own.source.path)} differs from {other_name}"
    both_texts = b"".join(own.shared_text + other.shared_text)
    return Problem(here, message, hint, [(there, "first difference")], details=both_texts)


def _first_difference(own: Copy, other: Copy) -> tuple[Span, Span]:
    """Returns where the two copies first differ, as a line of each.

    A copy that ends before the other gives its last line. A binary file has no lines, so it gives the whole file.
    """
    if not (own.is_text and other.is_text):
        return own.source.span(), other.source.span()
    for own_line, other_line in zip_longest(_shared_lines(own), _shared_lines(other)):
        if own_line is None:
            return _last_line(own), other_line.span
        if other_line is None:
            return own_line.span, _last_line(other)
        if own_line.text != other_line.text:
            return own_line.span, other_line.span
    return _last_line(own), _last_line(other)  # the lines are the same, but the blocks cut them differently


def _shared_lines(copy: Copy) -> list[_Line]:
    lines = []
    for part in copy.shared_parts:
        start = part.start
        for line in copy.source.data[part.start : part.end].splitlines(keepends=True):
            lines.append(_Line(line.replace(b"\r\n", b"\n"), copy.source.span(start, start + len(line))))
            start += len(line)
    return lines


def _last_line(copy: Copy) -> Span:
    end = len(copy.source.data)
    return copy.source.span(max(0, end - 1), end).lines


def _edits_to_match(own: Copy, original: Copy) -> list[Edit]:
    """Returns the edits that give the copy the original's text, but keep its own blocks and its own line ends."""
    if not (own.is_text and original.is_text):
        return [own.source.overwrite(original.source.raw)]
    newline = b"\r\n" if own.source.newline == "\r\n" else b"\n"
    edits = []
    for part, text in zip(own.shared_parts, original.shared_text, strict=True):
        # `Span.replace` takes text, but the file may be in any encoding. So the new bytes go into the edit afterwards.
        removal = part.replace("")
        edits.append(removal.copy_with(data=text.replace(b"\n", newline)))
    return edits
