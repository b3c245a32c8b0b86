"""Checks that each option a doc claims (in a row, list item or sample) exists, and that each option is documented."""

from collections import Counter

from plugfam.readers import generated
from plugfam.readers.regex import Regex
from plugfam.rules import (
    AGREES,
    Fact,
    Package,
    Problem,
    RuleSet,
    Span,
    Unread,
    Verdicts,
    closest,
    listed,
    once,
    tense,
)
from plugfam.rules.compare import resolves
from plugfam.surface.names import names_joined_to
from plugfam.surface.options import declared, is_declared
from plugfam.surface.options.claims import Claim, claims, variable_claims
from plugfam.surface.options.environment import variables
from plugfam.surface.options.model import in_section, last_step, section_of
from plugfam_contracts.options import former_names, inner_keys, mentions, prose_keys

ADD_ROWS_HINT = "Give each option a row in a table with Option and Default columns."

_COMPUTED_KEY = Regex(rb"""\.get\(f["']""")  # config.get(f"{provider}_key")
_WORD = Regex(rb"\w+")  # `max_retries`, or each half of `max-retries`
# "Deprecated: use `port`"
_RETIRED = Regex(r"(?i)deprecated|legacy|no longer|obsolete|alias|planned|not yet|~~|(was|been) re(mov|nam)ed")
_NEARLY_THE_SAME = 88  # of 100. Variables share a long prefix, so any two are somewhat alike.

rules = RuleSet()


@rules.rule("unknown")
def unknown(package: Package) -> Verdicts:
    """The docs or the settings page have an option that the plugin lacks.

    It was renamed or removed. Tables, bullet lists, headings and samples count where most of their keys are options.
    A name that is not declared passes while the code still uses it, unless a schema lists the options or Git shows
    that its declaration went. A name in a comment or a message is no use of it. In Agent Zero's default_config.yaml, a
    key in a comment counts, as does one that the code reads with a fallback, and a list or an empty section may have
    any key. An environment variable counts wherever a doc sets it or calls it one, if Git shows that the source read
    it. So does a key in any other table of settings, an `options.port` in a sentence, and a name in any sentence that
    `capabilities.options` once had.
    """
    if not package.hosts:  # a library's table may be about the plugins that use it
        return
    defaults_file = package.host.defaults_file  # such as Agent Zero's default_config.yaml
    wrong = _unknown_claims(package)
    known_count = len(_named_claims(package)) - len(wrong)
    yield from [AGREES] * known_count

    # If no key matches, and nothing else shows that the plugin has options, the tables may be about something else.
    if wrong and not (known_count or defaults_file or package.host.option_examples(package)):
        hint = "Name each option in the table as the source does."
        yield Unread(wrong[0].key.span, "the options table", "the source has none of its keys", hint)
        return
    keys = [claim.key for claim in wrong]
    if defaults_file and package.has(defaults_file):
        for key in package.host.option_bindings(package):  # the keys that the settings page sets
            if _is_in_defaults_file(package, key.value) or _is_read_by_code(package, key.value):
                yield AGREES
            else:
                keys.append(key)
    for key in keys:
        yield _no_such_option(package, key)
    yield from _check_variables(package)
    yield from _check_other_keys(package)
    yield from inner_keys.check_exist(package)
    yield from prose_keys.check_exist(package)
    reported_lines = {key.span.lines for key in keys}
    for name in former_names.gone_from_manifest(package):
        if name.span.lines not in reported_lines:
            message = f"The manifest no longer has `{name.value}`"
            yield resolves(name, declared(package), message, "Correct its name, or remove it.")


def _no_such_option(package: Package, key: Fact[str]) -> Problem | None:
    """Returns the finding for a key that is no option. It suggests the most similar real one."""
    options = declared(package)
    defaults_file = package.host.defaults_file
    if not defaults_file:
        return resolves(key, options, f"The source has no option `{key.value}`", "Correct its name, or remove it.")
    message = f"`{key.value}` is not in {defaults_file}"
    hint = "Give it a default there, or remove it here."
    return resolves(key, options, message, hint, among=package.text(defaults_file).span())


def _named_claims(package: Package) -> list[Claim]:
    """Returns the docs' entries that name an option by its key (`api_key`), and not by a label ("API key").

    It returns none if the plugin has no declarations or code to compare them with.
    """
    defaults_file = package.host.defaults_file
    if defaults_file:
        has_declarations = package.has(defaults_file)
    else:
        has_declarations = bool(declared(package) or mentions.sources(package))
    return [claim for claim in claims(package) if has_declarations and not claim.is_label]


@once
def _unknown_claims(package: Package) -> list[Claim]:
    """Returns the docs' entries for options that the plugin lacks. An unknown `server` stands for `server.port` too."""
    options = declared(package)
    wrong: list[Claim] = []
    for claim in _named_claims(package):
        if is_declared(claim.key.value, options) or _is_history(package, claim):
            continue
        is_in_wrong_section = any(claim.key.value.startswith(f"{other.key.value}.") for other in wrong)
        if not is_in_wrong_section and _is_gone(package, claim):
            wrong.append(claim)
    return wrong


def _is_gone(package: Package, claim: Claim) -> bool:
    """Whether a documented key that is not declared is surely no option. The code may still read an undeclared one."""
    key = claim.key.value
    name = last_step(key)  # the `port` of `server.port`
    has_defaults_file = bool(package.host.defaults_file)
    if has_defaults_file and (_is_in_defaults_file(package, key) or _has_fallback(package, key)):
        return False
    is_used = mentions.is_in_source(package, name) or mentions.is_read_elsewhere(package, last_step(key))
    if not is_used:
        # A bullet under "Configuration" may be about a file, a command or a value.
        is_like_an_option = claim.listing.form != "list" or "default" in claim.entry.text.text.lower()
        if is_like_an_option or closest(key, declared(package)):
            return True
    elif not has_defaults_file and mentions.is_quoted(package, name):
        return False  # as in `config["oldName"]`: the code may still accept the key
    return _was_dropped_from_declarations(package, claim)


def _was_dropped_from_declarations(package: Package, claim: Claim) -> bool:
    """Whether a schema, or else Git, shows that the key is no option, where searching the code cannot tell."""
    key = claim.key.value
    section = section_of(key)
    siblings = {other: option for other, option in declared(package).items() if section_of(other) == section}
    # A schema lists all the options of its section. So a row with a default, among real options, must be in it.
    section_has_schema = any(option.has_form("schema") for option in siblings.values())
    if claim.entry.default and claim.is_among_options and section_has_schema:
        return True
    documented = {other.key.value for other in claims(package)}
    has_undocumented_sibling = not documented.issuperset(siblings)

    def declares_key(earlier: Package) -> bool:
        option = declared(earlier).get(key)
        if option is None:
            return False
        # Losing a mere `?? 5` or a manifest's setting proves little, unless an undocumented option suggests a rename.
        return has_undocumented_sibling or option.has_form("schema", "defaults", "type")

    # Search the history of the files that declare most of the section's options.
    counts = Counter(package.relative(option.declarations[0].place.key_span.source) for option in siblings.values())
    paths = [path for path, _count in counts.most_common(former_names.MAX_FILES_IN_HISTORY)]
    return former_names.once_had(package, Fact(last_step(key), claim.key.span), paths, declares_key)


def _is_in_defaults_file(package: Package, key: str) -> bool:
    return is_declared(key, declared(package)) or last_step(key) in mentions.keys_commented_out(package)


def _has_fallback(package: Package, key: str) -> bool:
    """Whether the code reads the option with a default of its own, so that it works without a declared one."""
    return any(read_key == key for read_key, _fallback in package.host.option_fallbacks(package))


def _is_read_by_code(package: Package, key: str) -> bool:
    """Whether the code names a key of the settings page, so that setting it has an effect without a default."""
    if _has_fallback(package, key):
        return True
    name = last_step(key)
    # The `port` in the code is no sign of `old.port` where the plugin declares `server.port`.
    has_namesake = any(last_step(other) == name for other in declared(package))
    return not has_namesake and mentions.is_quoted(package, name)


def _is_history(package: Package, claim: Claim) -> bool:
    """Whether the doc itself says that the option is retired or planned, or the passage is about the past."""
    if _RETIRED.search(claim.entry.text.text) or _RETIRED.search(claim.listing.heading):
        return True
    return tense.is_history(package, claim.key.span, claim.listing.document)


def _check_variables(package: Package) -> Verdicts:
    """Checks that the source reads each documented variable.

    The host or a library may read one too, so it is wrong only if it is misspelt or Git shows that the source read it.
    """
    documented = {claim.key.value for claim in variable_claims(package)}
    for claim in variable_claims(package):
        name = claim.key.value
        read = variables(package)
        if name in read or mentions.is_in_source(package, name) or mentions.may_be_put_together(package, name):
            yield AGREES
            continue
        undocumented_names = [other for other in read if other not in documented]
        is_listed = claim.listing.form != "passing"  # one that a sentence names in passing may be any program's
        is_misspelt = is_listed and closest(name, undocumented_names, _NEARLY_THE_SAME)
        if not _is_history(package, claim) and (is_misspelt or former_names.was_in_source(package, claim.key)):
            message = f"Nothing reads the environment variable `{name}`"
            yield resolves(claim.key, undocumented_names, message, "Correct its name, or remove it.")


def _check_other_keys(package: Package) -> Verdicts:
    for claim in former_names.other_keys_not_in_source(package):
        if not _is_history(package, claim) and former_names.was_in_source(package, claim.key):
            message = f"The source no longer has `{claim.key.value}`"
            yield Problem(claim.key.span, message, "Correct its name, or remove it.", subject=claim.key.value)


@rules.rule("not-in-source")
def not_in_source(package: Package) -> Verdicts:
    """A manifest or a JSON Schema offers an option that the source does not take.

    A schema in the source that has the option's neighbours must have the option too. Without one, a Jelly setting must
    be a word of the source, if most of the other settings are.
    """
    if package.host.defaults_file:  # that file is the only declaration, and `unused` compares it with the code
        return
    options = declared(package)
    sections_with_schema = {section_of(key) for key, option in options.items() if option.is_in_source_as("schema")}
    only_in_source = [key for key, option in options.items() if not option.is_in_manifest]
    # The `capabilities` library reads some options itself, so the source may lack them. Go on only if the source has
    # an option that the manifest lacks, which suggests a rename.
    if package.manifest["capabilities"] and not only_in_source:
        return
    settings = [key for key, option in options.items() if option.setting]
    unused_settings = [key for key in settings if not mentions.is_word_of_source(package, last_step(key))]
    if len(unused_settings) * 2 >= len(settings):  # if the source lacks half of them, a library probably reads them
        unused_settings = []
    for key, option in options.items():
        if not option.is_in_manifest:
            continue
        if option.is_in_source_as("schema", "defaults", "type"):
            yield AGREES
        elif section_of(key) in sections_with_schema or key in unused_settings:
            message = f"`{key}` is offered here, but the source does not take it"
            yield resolves(Fact(key, option.span), only_in_source, message, "Correct its name, or remove it.")


@rules.rule("undocumented", severity="warning")
def undocumented(package: Package) -> Verdicts:
    """A declared option is in no doc.

    A row of an options table counts, and so does the key in backticks or in a sample of the config. A table or a list
    that has every other option of a section must have this one too. An environment variable is reported where the docs
    list others with its prefix.
    """
    options = declared(package)
    all_claims = claims(package)
    if any(claim.is_label and claim.key.value not in options for claim in all_claims):
        return  # a row has a label such as "API key" in place of a key, and it could stand for any option
    listed_claims = [claim for claim in all_claims if claim.listing.form != "sample"]
    generated_rows = [claim for claim in listed_claims if generated.is_in_block(claim.key.span)]
    yield from _undocumented_options(package, listed_claims, generated_rows)
    yield from _undocumented_variables(package)
    yield from inner_keys.check_documented(package)
    if generated_rows:
        yield from _check_tables_beside_generated(package, listed_claims, generated_rows)


def _undocumented_options(package: Package, listed_claims: list[Claim], generated_rows: list[Claim]) -> Verdicts:
    """Checks that each declared option is documented. `listed_claims` are the docs' rows and list items on options."""
    options = declared(package)
    documented = {claim.key.value for claim in listed_claims}
    for claim in listed_claims:  # one item may name several options: "`min`/`max`"
        section = section_of(claim.key.value)
        documented.update(in_section(section, last_step(name.value)) for name in names_joined_to(claim.key.span))
    unknown_keys = {claim.key.value for claim in _unknown_claims(package)}
    sections = {section_of(key) for key in options}

    missing_by_section: dict[str, list[str]] = {}  # one finding for a section, and one for all where there is no table
    for key in options:
        if key in sections:  # a section is judged by its keys
            continue
        if _is_documented(package, key, documented, sections):
            yield AGREES
        elif not unknown_keys or not closest(key, unknown_keys):  # `unknown` reports a rename
            section = key.partition(".")[0] if listed_claims else ""
            missing_by_section.setdefault(section, []).append(key)

    # Point at the last row of the table that should get the option. A generated table comes first: if that block is
    # reported as stale, this finding is dropped as a repeat.
    rows = generated_rows or listed_claims
    related = [(rows[-1].key.span, "the others")] if rows else []
    for section, keys in missing_by_section.items():
        names = listed([f"`{key}`" for key in keys], "or")
        yield Problem(options[keys[0]].span, f"No doc describes {names}", ADD_ROWS_HINT, related, section or keys[0])


def _check_tables_beside_generated(
    package: Package, listed_claims: list[Claim], generated_rows: list[Claim]
) -> Verdicts:
    """Reports a table written by hand that lacks just one of the generated table's options: it is meant to be full."""
    in_generated = {claim.key.value for claim in generated_rows} & declared(package).keys()
    if len(in_generated) <= 2:  # "all but one" of so few options shows nothing
        return
    if _unknown_claims(package):  # the missing option may have a row under its old name, which `unknown` reports
        return
    by_table: dict[Span, set[str]] = {}
    for claim in listed_claims:
        if claim.listing.form == "table" and claim not in generated_rows:
            top_level_key = claim.key.value.partition(".")[0]  # a row for `oauth.scopes` covers `oauth`
            by_table.setdefault(claim.listing.span, set()).add(top_level_key)
    for table, keys in by_table.items():
        missing = in_generated - keys
        if len(missing) == 1:
            key = missing.pop()
            related = [(declared(package)[key].span, "declared here")]
            yield Problem(table.before.lines, f"This table lacks `{key}`", "Add a row.", related, subject=key)


def _is_documented(package: Package, key: str, documented: set[str], sections: set[str]) -> bool:
    """Whether the docs describe the option, in a table or list of options or, failing that, in a sentence or a sample.

    `documented` has the keys in those tables and lists. `sections` has the keys that hold others, such as `server`.
    """
    if key in documented or any(other.startswith(f"{key}.") for other in documented):
        return True
    options = declared(package)
    siblings = {other for other in options if section_of(other) == section_of(key)} - sections - {key}
    # A table that has all the other options of the section is meant to be complete, so a mention elsewhere won't do.
    if len(siblings) > 1 and siblings <= documented:
        return False
    if section_of(key) in documented and siblings.isdisjoint(documented):  # one entry describes the whole section
        return True
    name = last_step(key)
    return name in mentions.keys_in_backticks(package) or name in mentions.keys_in_samples(package)


def _undocumented_variables(package: Package) -> Verdicts:
    """Reports each environment variable that the source reads and no doc names, if others of its prefix are listed."""
    # A variable that a sentence names in passing does not show that the docs mean to list them all.
    documented = {claim.key.value for claim in variable_claims(package) if claim.listing.form != "passing"}
    if not documented:
        return
    read = variables(package)
    # The host's own prefix, as in `OPENCODE_CONFIG`, does not mark a variable as the plugin's.
    prefixes = {name.rpartition("_")[0] for name in documented if name in read} - {package.kind.upper()}
    for name, variable in read.items():
        if name in documented or mentions.is_in_docs(package, name):
            yield AGREES
            continue
        is_own = any(name.startswith(f"{prefix}_") for prefix in prefixes)
        if is_own and not closest(name, documented - read.keys(), _NEARLY_THE_SAME):  # `unknown` reports a rename
            message = f"No doc describes the environment variable `{name}`"
            yield Problem(variable.span, message, "List it with the others.", subject=name)


@rules.rule("unused", severity="warning")
def unused(package: Package) -> Verdicts:
    """Nothing reads an option of default_config.yaml.

    Its key is in no code, prompt or skill, so setting it does nothing. A plugin that puts keys together is left alone.
    """
    if not package.host.defaults_file:
        return
    texts = [package.searchable(path) for path in package.host.option_readers(package)]
    if any(_COMPUTED_KEY.search(text) for text in texts):
        return
    words: set[bytes] = set()
    for text in texts:
        words.update(_WORD.findall(text.lower()))
    for key, option in declared(package).items():
        if len(option.default.path) > 1:  # a section is often handed on whole
            continue
        if words.issuperset(_WORD.findall(key.lower().encode(errors="replace"))):
            yield AGREES
        else:
            yield Problem(option.span, f"Nothing reads `{key}`", "Use it, or remove it.", subject=key)
