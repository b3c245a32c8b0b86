"""Checks the HTML page of each view that package.json declares to Jelly: it must ship, and be safe."""

import re

from plugfam.packagers import ships
from plugfam.readers.data import Node
from plugfam.rules import AGREES, Package, Problem, RuleSet, Source, Span, Verdicts, must_ship
from plugfam.surface import jelly
from plugfam.surface.entries import awaits_build

rules = RuleSet()

# Comments are matched too, so that the search skips what stands in them.
_COMMENT_OR_UNSAFE = (
    rb"<!--.*?(?:-->|\Z)"  # <!-- a comment -->
    rb"|/\*.*?(?:\*/|\Z)"  # /* a comment */
    rb"|(?<![^\s;>])//[^\n]*"  # `// a comment`, but not `https://`
    rb"|(?P<unsafe>"
    rb"<script\b[^<>]*\ssrc\b"  # <script type="module" src=
    rb"|\bfetch(?=\()"  # `fetch(url)`, but not "We fetch."
    rb"|\blocalStorage\b|\binnerHTML\b"
    rb")"
)


@rules.rule("unshipped")
def unshipped(package: Package) -> Verdicts:
    """A view's page is not there, or does not ship.

    Jelly reads it from the installed package. A file under an absent `dist/` may be made by the build.
    """
    for page in _pages(package):
        path = page.text
        if _is_in_package(package, path):
            message = f"{path} does not ship"
            yield from must_ship(package, [path], at=page, message=message, subject=path)
        else:
            yield Problem(page.span, f"{path} is not in the package", "Add it, or fix the path.", subject=path)


def _is_in_package(package: Package, path: str) -> bool:
    """Whether the file is there, or a build that has not run yet may make it."""
    if ".." in path.split("/"):
        return False
    return package.has(path) or awaits_build(package, path.removeprefix("./"))


@rules.rule("unsafe-view", severity="warning")
def unsafe_view(package: Package) -> Verdicts:
    """A view's page loads a script, or uses `fetch`, `localStorage` or `innerHTML`.

    A page must inline its scripts, get its data through the view's grants, and write that data as text.
    """
    distinct_paths = dict.fromkeys(page.text for page in _pages(package))
    for path in distinct_paths:
        if not ships(package, path) or not package.has(path):  # `jelly/unshipped` reports it
            continue
        uses = _unsafe_uses(package.text(path))
        if not uses:
            yield AGREES
        for use in uses:
            feature = "script src" if use.text.startswith("<") else use.text
            hint = "Inline scripts, get data through the view's grants, and write it with `textContent`."
            yield Problem(use, f"A view may not use `{feature}`", hint, subject=feature)


def _unsafe_uses(page: Source) -> list[Span]:
    matches = re.finditer(_COMMENT_OR_UNSAFE, page.data, re.DOTALL)
    return [page.span(match.start(), match.end()) for match in matches if match["unsafe"]]


def _pages(package: Package) -> list[Node]:
    """The `page` of each view that has one."""
    views = jelly.declaration(package)["views"]
    return [view["page"] for view in views if view["page"].text]
