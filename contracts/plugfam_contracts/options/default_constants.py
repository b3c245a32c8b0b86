"""Compares a default that the docs tie to no option, as in "a repo (`dots` by default)", with `DEFAULT_REPO`."""

from collections.abc import Iterator

from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import Fact, Package, Problem, Source, Span, evidence, tense
from plugfam.surface.names import words_of
from plugfam.surface.options import user_docs
from plugfam.surface.options.statements import default_values, stated_defaults
from plugfam_contracts.options import mentions

# `DEFAULT_REPO = "dots"`, `DEFAULT_REPO: string = "dots"` or `DEFAULT_PORT = 8080`, with nothing more on its line
_CONSTANT = Regex(
    rb"""(?m)(?P<name>DEFAULT_\w+)(?:: ?\w+)? = (?:["'](?P<text>[^"'\n]+)["']|(?P<number>\d[\d_]*))[; \r]*$"""
)
_LINE_WITH_DEFAULT = Regex(rb"(?m)^.*[Dd]efault.*")  # "The default is `5`."
_WORD = Regex(r"[a-z]+")  # the `repo` of "a private repo,"
_VAGUE_WORDS = {"default", "name", "value", "max", "min", "ms", "to", "of", "in", "on", "per"}


def check(package: Package) -> Iterator[Problem]:
    """Yields a problem for each default in the docs that Git shows was the value of a constant that it is about."""
    constants: dict[str, Fact[str]] = {}
    for source in mentions.source_files(package):
        if source.has(b"DEFAULT_"):
            constants.update(_constants_in(source))
    if not constants:
        return
    todays_values = {constant.value for constant in constants.values()}
    for document, stated in _defaults_of_no_option(package):
        if _bare(stated) in todays_values:
            continue
        line_words = {word.removesuffix("s") for word in _WORD.findall(stated.span.lines.text.lower())}
        for name, constant in constants.items():
            name_words = {word.removesuffix("s") for word in set(words_of(name.lower())) - _VAGUE_WORDS}
            is_about_constant = name_words and name_words <= line_words
            if is_about_constant and _was_its_value(package, document, stated, name, constant.span):
                message = f"The default is {stated.value} here, but `{name}` has changed to `{constant.value}`"
                yield Problem(stated.span, message, "State today's default.", [(constant.span, "set here")], name)
                break


def _constants_in(source: Source) -> dict[str, Fact[str]]:
    """Returns the value of each `DEFAULT_…` constant that is one string or number, by name."""
    constants = {}
    for match in _CONSTANT.finditer(source.data):
        value = match["text"] or match["number"].replace(b"_", b"")
        constants[match["name"].decode()] = Fact(value.decode(errors="replace"), source.span(*match.span()))
    return constants


def _defaults_of_no_option(package: Package) -> Iterator[tuple[Markdown, Fact[str]]]:
    """Yields each value that a line of the docs calls a default, unless it is known to be an option's."""
    of_options = {stated.value.span.lines for stated in stated_defaults(package)}
    for document in user_docs(package):
        for match in _LINE_WITH_DEFAULT.finditer(document.source.data):
            for value in default_values(document.source.span(*match.span())):
                if value.span.lines not in of_options:
                    yield document, value


def _bare(stated: Fact[str]) -> str:
    """Returns the value without its backticks or quotes."""
    return stated.value.strip("`\"'")


def _was_its_value(package: Package, document: Markdown, stated: Fact[str], name: str, place: Span) -> bool:
    """Whether the doc speaks of today, and Git shows that the constant had the stated value while the doc said so."""

    def had_value(earlier: Package) -> bool:
        constant = _constants_in(earlier.files.read(place.source.path)).get(name)
        return constant is not None and constant.value == _bare(stated)

    if tense.is_past(package, stated.span, document):
        return False
    return evidence.was_in_step(package, stated.span, [place], had_value)
