"""The files to which a skill sends the model."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote

from plugfam.readers.regex import Regex
from plugfam.rules import AGREES, Package, Problem, RuleSet, Span, Verdicts, join
from plugfam.rules.compare import hint_for_missing
from plugfam.surface.skills import Skill, skills

rules = RuleSet()

# `](references/forms.md`, or the same path in backticks
_PATH = Regex(rb"[(`](?<=\]\(|.`)(?P<path>[\w.%-]+/[\w./%-]*\.[a-z]{1,4})[)`#]")
_EXAMPLE = Regex(r"(?i)\bexamples?\b(?!/)|\be\.g\.|\bsuch as\b")  # "For example", but not `examples/a.md`
_MOST_SLIPS = 2  # a skill that names more missing files in backticks is teaching how to lay out other skills


@rules.rule("missing-skill-file", severity="warning")
def missing_skill_file(package: Package) -> Verdicts:
    """A SKILL.md names a file of its own that is not there.

    A path counts if it is a link into `references/`, `scripts/` or `assets/`, or starts with a folder that the skill
    has. Any other may be a file of the user's project.
    """
    if not package.host.shares_folder:  # for other plugins, `package/broken-link` reads the skills
        return
    for skill in skills(package):
        in_backticks: list[Problem | None] = []
        for match in _PATH.finditer(skill.source.data):
            span = skill.source.span(*match.span("path"))
            if match[0].startswith(b"("):
                yield from _check(package, skill, span, is_link=True)
            else:
                in_backticks += _check(package, skill, span, is_link=False)
        missing = {problem.subject for problem in in_backticks if problem}
        if len(missing) <= _MOST_SLIPS:
            yield from in_backticks


def _check(package: Package, skill: Skill, span: Span, *, is_link: bool) -> Iterator[Problem | None]:
    """Checks that a path in a SKILL.md leads to a file. It yields nothing for one that may be the user's project's."""
    written = unquote(span.text)
    folder = posixpath.dirname(skill.path)
    first_step = written.removeprefix("./").partition("/")[0]
    if first_step == "..":
        is_own = is_link and not join(folder, written).startswith("..")
    else:
        is_usual_link = is_link and first_step in ("references", "scripts", "assets")
        is_own = is_usual_link or package.has_folder(join(folder, first_step))
    if not is_own:
        return
    if package.has(join(folder, written)) or package.has(written):
        yield AGREES
    elif not _EXAMPLE.search(span.lines.text) and not package.markdown(skill.path).is_in_code_block(span):
        hint = hint_for_missing(package, join(folder, written))
        yield Problem(span, f"The skill `{skill.folder}` has no {written}", hint, subject=written)
