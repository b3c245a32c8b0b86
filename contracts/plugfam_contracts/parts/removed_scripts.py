"""Warns of a script that a plugin's hooks, scripts or docs still name, after Git shows that it was removed."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import (
    Package,
    Problem,
    RuleSet,
    Source,
    Span,
    Unreadable,
    Verdicts,
    ends_with_path,
    evidence,
    is_in_clone,
    once,
    tense,
)
from plugfam.surface.code_files import is_on_comment_line
from plugfam.surface.plans import is_plan

rules = RuleSet()

_SCRIPT = r"\.(sh|py|[cm]?[jt]s)"
_TELLING_NAME = Regex(r"[a-zA-Z0-9]+[-_][\w-]+" + _SCRIPT)  # `check-style.py`, but not `main.py`, which may be anyone's
# `.mcp.json`, `hooks/hooks.json`, `scripts/a.sh` or `bin/a`
_MAY_RUN_SCRIPTS = Regex(rf"\.?mcp\.json|hooks/.*\.json|(hooks|scripts|bin)/(.*{_SCRIPT}|[^.]*)")
_UNDER_A_HOME = Regex(rb"""HOME\}?"?/[\w./-]*\Z""")  # `$HOME/bin/` or `${ACME_HOME}/client/`
_RUNS_PATH = Regex(rb"""\b(?:node|bun|tsx|bash|sh|python3?|uv run) +["']?(?:\S*/)?\Z""")  # `node ~/plugins/notes/`
_TEST = Regex(r"(?i)(^|[/._-])(tests?|specs?|evals?|fixtures?|examples?)[/._-]")


@rules.rule("removed-script", severity="warning")
def removed_script(package: Package) -> Verdicts:
    """A hook, a script or a doc names a script that Git shows was renamed or removed.

    This finds paths that `cannot-run` cannot follow, such as one in a function or after `node -e`. plugfam searches
    .mcp.json, hooks/, scripts/ and bin/ for the script's name, which must have several words, and the docs and skills
    for a command that runs it. It knows the repository's last 100 commits.
    """
    removed = _removed_scripts(package)
    for name, path in removed.items():
        mentions = [next(_mentions(source, name), None) for source in _files_that_may_run_scripts(package)]
        mentions += [next(_commands_in(package, page, path), None) for page in package.docs]
        for mention in filter(None, mentions):
            if not _is_in_named_sibling(package, mention):
                hint = "Name the script that took its place, or drop this."
                yield Problem(mention, f"The plugin no longer has {path}", hint, subject=path, is_last_resort=True)


def _removed_scripts(package: Package) -> dict[str, str]:
    """Returns the paths of the removed scripts by name. No file has that name today, and none is build output."""
    removed = {posixpath.basename(path): path for path in evidence.former_files(package, ".")}
    removed = {name: path for name, path in removed.items() if _TELLING_NAME.fullmatch(name)}
    if not removed:
        return {}
    present = {posixpath.basename(path) for path in package.paths()}
    return {name: path for name, path in removed.items() if name not in present and is_in_clone(package, path)}


@once
def _files_that_may_run_scripts(package: Package) -> list[Source]:
    sources = []
    for path in package.paths():
        if _MAY_RUN_SCRIPTS.fullmatch(path) and not _TEST.search(path):
            with suppress(Unreadable):  # such as a compiled program in bin/
                sources.append(package.text(path))
    return sources


def _commands_in(package: Package, page: Markdown, path: str) -> Iterator[Span]:
    """Yields each place where a doc runs the script today, as in `node ~/plugins/notes/scripts/sync-all.js`."""
    for place in page.source.words(path):
        line = page.source.line_at(place.start)
        is_run = _RUNS_PATH.search(page.source.data, line.start, place.start)
        if is_run and not is_plan(package, page) and tense.is_about_today(package, place, page):
            yield place


def _mentions(source: Source, name: str) -> Iterator[Span]:
    places = list(source.words(name))
    if any(_is_under_a_home(place) for place in places):  # the script is now another program's
        return
    for place in places:
        is_end_of_longer_name = source.data.endswith((b".", b"-"), 0, place.start)
        if not is_end_of_longer_name and not is_on_comment_line(place):
            yield place


def _is_under_a_home(name: Span) -> bool:
    line = name.source.line_at(name.start)
    return bool(_UNDER_A_HOME.search(name.source.data, line.start, name.start))


def _is_in_named_sibling(package: Package, name: Span) -> bool:
    """Whether the script has moved to another plugin, which its line names, as in `../other/scripts/run-all.sh`."""
    siblings = [member for member in package.family if f"/{posixpath.basename(member.path)}/" in name.lines.text]
    return any(ends_with_path(path, name.text) for member in siblings for path in member.paths())
