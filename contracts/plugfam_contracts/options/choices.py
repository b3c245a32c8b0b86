"""The choices that the docs list, and the values that their examples give, are ones that the plugin takes."""

from collections.abc import Collection, Iterator

from plugfam.readers.data import Node, show
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.rules import (
    AGREES,
    Fact,
    Package,
    Problem,
    Record,
    RuleSet,
    Span,
    Verdicts,
    closest,
    evidence,
    listed,
    tense,
)
from plugfam.rules.compare import file_name, resolves
from plugfam.surface.choices import outdated_choices, runs_of_choices
from plugfam.surface.options import Option, declared, user_docs
from plugfam.surface.options.claims import claims
from plugfam.surface.options.statements import sentences_on_options, with_comment_above
from plugfam_contracts.options import former_names, mentions
from plugfam_contracts.options.values import check_choice, check_inner_keys, check_value

_COMMENT = Regex(rb"(?<!\S)(?://|#) .*")  # // "fast" or "safe"
_GOES_ON = Regex(rb"""[`"]*,? (?:etc\b|and (?:more|others|so on)|\.\.\.|\xe2\x80\xa6)""")  # after a list: "`, etc."

rules = RuleSet()


class _Passage(Record):
    """A row, a list item, a comment or a sentence about one option."""

    key: str
    text: Span
    document: Markdown
    values_cell: Span | None = None  # its cell in a Values column, which must list every choice


@rules.rule("stale-choice")
def stale_choice(package: Package) -> Verdicts:
    """A doc or a manifest lists other choices than the option has.

    A series such as "`fast`, `safe` or `off`" is checked if at least half of its values are the option's choices.
    Outside a Values or Type column, it may leave out a choice that the docs name elsewhere. Text in any other form is
    checked if it names all the choices that, according to Git, the option once had.
    """
    options = declared(package)
    for key in options:
        yield from _compare_declarations(key, options[key])
    for passage in _passages(package):
        option = options[passage.key]
        verdicts = list(_check_listed_values(package, passage, option))
        if verdicts:
            yield from verdicts
        else:  # the passage has no plain list of the choices, but may name the former ones in other words
            yield from _check_against_history(package, passage, option)
    # The docs of a `capabilities` option may also give each choice a row, in a table under the option's name.
    for declaration in package.manifest["capabilities"]["options"]["properties"]:
        if declaration["enum"] and declaration.key in options:
            yield from _check_tables_of_choices(package, declaration.key, options[declaration.key])


def _check_tables_of_choices(package: Package, key: str, option: Option) -> Verdicts:
    """Checks each table under a heading that is the option's name, if most of its rows open with a choice."""
    real_choices = _as_words(option.choices)
    for document in user_docs(package):
        for table in document.tables:
            headings = document.headings_over(table.span)
            if not headings or headings[-1].text.strip("`").lower() != key.lower():
                continue
            words = [row.cells[0].code[0] for row in table.rows if row.cells[0].code]
            wrong = [word for word in words if word.value.strip('"') not in real_choices]
            if len(wrong) * 2 < len(words) and not tense.is_past(package, table.span, document):
                yield _no_such_choice(key, option, wrong[0]) if wrong else AGREES


def _passages(package: Package) -> list[_Passage]:
    """Returns each row, list item, sample comment and sentence of the docs that is about an option with choices."""
    keys = {key for key, option in declared(package).items() if option.choices}
    found = []
    for claim in claims(package):  # each is a row, a list item or a line of a config sample
        entry = claim.entry
        if claim.key.value in keys and not claim.is_ambiguous:  # an ambiguous key fits several options
            # A sample's line has one value, so only a comment on it can list the choices.
            texts = [entry.text] if entry.sample is None else _comments_on(entry.text)
            values_cell = entry.values.span if entry.values else None
            found += [_Passage(claim.key.value, text, claim.listing.document, values_cell) for text in texts]
    for document in user_docs(package):
        for key, sentence in _sentences_on(package, document, keys):
            is_in_earlier_passage = any(other.key == key and other.text.holds(sentence.before) for other in found)
            if not is_in_earlier_passage:
                found.append(_Passage(key, sentence, document))
    return found


def _sentences_on(package: Package, document: Markdown, keys: Collection[str]) -> list[tuple[str, Span]]:
    """Returns each of the keys that the page has in backticks, with the rest of that sentence, in the page's order."""
    source = document.source
    lines: set[Span] = set()
    for key in keys:
        lines.update(source.line_at(place.start) for place in source.places_of(f"`{key}`".encode(errors="replace")))
    sentences = []
    for line in sorted(lines, key=lambda line: line.start):
        sentences += sentences_on_options(package, document, line)
    return [(key, sentence) for key, sentence in sentences if key in keys]


def _comments_on(line: Span) -> list[Span]:
    """Returns the text of the comment above a sample's line, and of the one at its end."""
    lines = with_comment_above(line)
    comments = _COMMENT.finditer(lines.source.data, lines.start, lines.end)
    return [lines.source.span(*comment.span()) for comment in comments]


def _compare_declarations(key: str, option: Option) -> Verdicts:
    """Compares each later list of the option's choices with the first.

    A type is left out, since it may describe the value after parsing. A settings page may offer only some choices.
    """
    lists = [declaration for declaration in option.declarations if declaration.choices and declaration.form != "type"]
    real_choices = _as_words(option.choices)
    for other in lists[1:]:
        words = _as_words(other.choices)
        if words == real_choices or (other.form == "setting" and words <= real_choices):
            yield AGREES
            continue
        place = option.choices[0].span
        message = f"`{key}` takes {_as_list(words)} here, but {_as_list(real_choices)} in {file_name(place)}"
        yield Problem(other.place.key_span, message, "Change the one that is wrong.", [(place, "declared here")], key)


def _check_listed_values(package: Package, passage: _Passage, option: Option) -> Verdicts:
    """Checks a series of values in the passage, such as "`fast`, `safe` or `off`", against the option's choices.

    Of several such series (runs), the one with the most real choices is checked.
    """
    real_choices = _as_words(option.choices)
    runs = runs_of_choices(passage.text)
    run = max(runs, key=lambda run: sum(choice.value in real_choices for choice in run), default=[])
    words = {choice.value for choice in run}
    if not run or len(words & real_choices) * 2 < len(words):  # fewer than half are choices, so it lists something else
        return
    allowed = {*real_choices, *declared(package), "null", "undefined"}  # a run may name another option, or "not set"
    wrong = [choice for choice in run if choice.value not in allowed]
    is_whole_list = passage.values_cell is not None and passage.values_cell.holds(run[0].span)
    missing = real_choices - words
    if _GOES_ON.match(run[-1].span.source.data, run[-1].span.end):
        missing = set()
    elif not is_whole_list:  # outside a Values column, it may leave out a choice that the docs name elsewhere
        missing = {word for word in missing if not mentions.is_in_docs(package, word)}
    if not (wrong or missing) or tense.is_past(package, run[0].span, passage.document):
        yield AGREES
    elif wrong:
        yield _no_such_choice(passage.key, option, wrong[0])
    else:
        yield _missing_choices(passage.key, option, missing, run[0].span)


def _check_against_history(package: Package, passage: _Passage, option: Option) -> Iterator[Problem]:
    """Yields a problem if the passage names all the choices that the option once had, and not today's."""
    earlier_lists = _earlier_choices(package, passage.key)
    outdated = outdated_choices(passage.text, sorted(_as_words(option.choices)), earlier_lists)
    if not outdated or tense.is_past(package, passage.text, passage.document):
        return
    if outdated.gone:
        yield _no_such_choice(passage.key, option, Fact(outdated.gone[0], passage.text))
    else:
        yield _missing_choices(passage.key, option, set(outdated.new), passage.text)


def _earlier_choices(package: Package, key: str) -> Iterator[set[str]]:
    places = [choice.span for choice in declared(package)[key].choices]
    for earlier in evidence.earlier_versions(package, places):
        if key in earlier.surface.options:
            yield _as_words(declared(earlier)[key].choices)


def _no_such_choice(key: str, option: Option, choice: Fact[str]) -> Problem:
    hint = f"It takes {_as_list(_as_words(option.choices))}."
    related = [(option.choices[0].span, "declared here")]
    return Problem(choice.span, f"`{key}` has no choice `{choice.value}`", hint, related, subject=key)


def _missing_choices(key: str, option: Option, missing: set[str], place: Span) -> Problem:
    message = f"The choices of `{key}` here lack {_as_list(missing)}"
    return Problem(place, message, "List every choice.", [(option.choices[0].span, "declared here")], subject=key)


def _as_words(choices: tuple[Node, ...]) -> set[str]:
    return {choice.text or show(choice.value) for choice in choices if choice.value not in (None, "")}


def _as_list(words: set[str]) -> str:
    return listed([f"`{word}`" for word in sorted(words)], "or")


@rules.rule("bad-example")
def bad_example(package: Package) -> Verdicts:
    """An example gives the plugin an option that it does not have, or a value that it refuses.

    A reader who pastes it gets an error, or nothing. In an `opencode.json` example, an option exists if it is declared,
    in a table, or used in the source. Values are checked against the option's choices and its Jelly setting. The keys
    inside a value are checked where a JSON Schema allows no others. A key that only a sentence describes is reported if
    Git shows that it was an option.
    """
    yield from _check_host_examples(package)
    yield from _check_sample_values(package)


def _check_host_examples(package: Package) -> Verdicts:
    """Checks each option that an example of the host's config, such as opencode.json, gives the plugin."""
    options = declared(package)
    documented = [claim.key for claim in claims(package) if not claim.is_in_plugin_entry]
    all_keys = [*options, *(key.value for key in documented)]
    known = {key.partition(".")[0] for key in all_keys}  # an example's keys are top-level: `server` of `server.port`
    for given in package.host.option_examples(package):
        option = options.get(given.key)
        if option:
            yield check_value(given, option)
            yield from check_inner_keys(given, option)
        elif given.key in known or mentions.is_in_source(package, given.key):
            yield AGREES
        elif not known:  # no option could be read at all, so there is nothing to compare with
            continue
        elif closest(given.key, known) or not _may_be_read_elsewhere(package, given):
            message = f"{package.name} has no option `{given.key}`"
            hint = "Remove it, or add it to the options table."
            first_known = documented[0] if documented else next(iter(options.values()))  # where the options are
            yield resolves(Fact(given.key, given.key_span), known, message, hint, among=first_known.span)


def _may_be_read_elsewhere(package: Package, given: Node) -> bool:
    """Whether a key that the source lacks may be a library's: a doc describes it, and Git shows no removal of it."""
    if given.key not in mentions.keys_in_backticks(package):
        return False
    key = Fact(given.key, given.key_span)
    return not former_names.source_once_had(package, key, lambda earlier: given.key in declared(earlier))


def _check_sample_values(package: Package) -> Verdicts:
    """Checks that each value in a doc's config sample is one of its option's choices."""
    for claim in claims(package):
        option = declared(package).get(claim.key.value)
        if option and option.choices and claim.entry.sample is not None:
            problem = check_choice(claim.entry.sample, option)
            # A sample may show a wrong value on purpose, as a former one or as one that is refused.
            if not problem or tense.is_about_today(package, claim.key.span, claim.listing.document):
                yield problem
