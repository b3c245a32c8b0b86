"""Ties the docs to the options. A listing is a table, list or config sample; a claim is its entry for one option."""

from collections.abc import Iterator

from plugfam.model import Fact, Record, Span
from plugfam.readers.markdown import Markdown
from plugfam.readers.regex import Regex
from plugfam.similar import closest
from plugfam.surface.names import words_of
from plugfam.surface.options.declarations import best_sections, declared, is_declared
from plugfam.surface.options.environment import VARIABLE
from plugfam.surface.options.listings import ABOUT_OPTIONS, PLUGIN_ENTRY, Entry, Listing, listings, user_docs
from plugfam.surface.options.model import Option, in_section, section_of
from plugfam.workspace.package import Package, once

_KEY = Regex(r"[a-z_][\w-]*(\.[\w-]+)*")  # `maxRetries` or `server.port`, but not `Timeout`
_LABEL = Regex(r"[^\W\d][^.<\[*]*")  # "Max retries", but not `tools.<name>` or `ACME_*`
_END_OF_VARIABLE = Regex(rb"_[A-Z][A-Z0-9_]*+(?![\w*<{])")  # the `_TOKEN` of `ACME_TOKEN`, which is quick to find
_CAPITALS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
_SAYS_VARIABLE = Regex(r"(?i)\b(?:env|environment|variables?|set|unset)\b")  # "or set `ACME_TOKEN`"
_BEFORE_VARIABLE = (b"$", b"${")
_KEY_IN_PROSE = Regex(rb"`options\.(?P<key>[a-z]\w*)`")  # `options.baseURL`
_FILE_SUFFIXES = ("ts", "js", "mjs", "json", "jsonc", "md", "py", "yaml", "yml")  # `options.ts` is no key
_TITLE_WORDS = ("option", "setting", "config")
_ABOUT_A_CALL = Regex(r"\btools?\b|argument|parameters|\bapi\b|\bcli\b|flags|methods?\b")  # "Tool options"


class Claim(Record):
    """An entry of the docs that is taken to be about one of the plugin's options."""

    key: Fact[str]  # its whole dotted path
    entry: Entry
    listing: Listing
    is_label: bool = False  # it has the settings page's label in the key's place
    is_among_options: bool = True  # most of its neighbours are declared options
    is_ambiguous: bool = False  # several sections have such a key

    @property
    def is_in_plugin_entry(self) -> bool:
        """Whether it is in a sample of the host's own config, whose keys `options/bad-example` checks."""
        return self.listing.title == PLUGIN_ENTRY


@once
def claims(package: Package) -> list[Claim]:
    """Returns a claim for each row, item or line of the docs that is about one of the options."""
    found: list[Claim] = []
    for listing in listings(package):
        found += _claims_of(package, listing)
    return found


def is_listed_as_option(package: Package, name: Span) -> bool:
    """Whether the name is a key in a table, a list or a sample of the options."""
    return any(claim.key.span.holds(name) for claim in claims(package))


@once
def variable_claims(package: Package) -> list[Claim]:
    """Returns a claim for each environment variable that the docs list or mention."""
    found = []
    for listing in listings(package):
        # Any table counts. Bullets and headings in capitals may be error codes, so their heading must speak of options.
        is_about_variables = listing.form == "table" or ABOUT_OPTIONS.search(listing.heading)
        if listing.form != "sample" and is_about_variables:
            entries = [entry for entry in listing.entries if VARIABLE.fullmatch(entry.key.value)]
            found += [Claim(entry.key, entry, listing) for entry in entries]
    listed_names = {claim.key.value for claim in found}
    for document in user_docs(package):
        found += [claim for claim in _variables_in_passing(document) if claim.key.value not in listed_names]
    return found


@once
def keys_in_prose(package: Package) -> list[tuple[Markdown, Fact[str]]]:
    """Returns the `baseURL` of each `options.baseURL` in the docs, with its page."""
    found = []
    for document in user_docs(package):
        source = document.source
        if not source.has(b"`options."):
            continue
        for match in _KEY_IN_PROSE.finditer(source.data):
            key = source.span(*match.span("key"))
            if key.text not in _FILE_SUFFIXES:
                found.append((document, Fact(key.text, key)))
    return found


def _variables_in_passing(document: Markdown) -> Iterator[Claim]:
    """Yields the first mention of each variable outside a listing: `ACME_URL=…`, `$ACME_URL` or "set `ACME_URL`"."""
    source = document.source
    seen = set()
    for match in _END_OF_VARIABLE.finditer(source.data):
        line = source.line_at(match.start())
        is_assigned = source.data.startswith(b"=", match.end())
        # The match is only the `_PORT` of `ACME_PORT`, which is faster to find. Go back to where the name starts.
        start = line.start + len(source.data[line.start : match.start()].rstrip(_CAPITALS))
        is_expanded = source.data.endswith(_BEFORE_VARIABLE, line.start, start)
        if not is_assigned and not is_expanded and not _speaks_of_variable(line.text.lower()):
            continue
        name = source.span(start, match.end())
        if VARIABLE.fullmatch(name.text) and name.text not in seen:
            seen.add(name.text)
            entry = Entry(Fact(name.text, name), line)
            line_as_listing = Listing("passing", document, line, title="", entries=[entry])
            yield Claim(entry.key, entry, line_as_listing)


def _speaks_of_variable(line: str) -> bool:
    may_have_word = "env" in line or "variable" in line or "set" in line  # much faster than the pattern
    return may_have_word and _SAYS_VARIABLE.search(line) is not None


def _claims_of(package: Package, listing: Listing) -> Iterator[Claim]:
    """Yields a claim for each entry of the listing, or none if the listing is about something else."""
    options = declared(package)
    # Names in capitals are environment variables, which `variable_claims` reads.
    entries = [_without_brackets(entry) for entry in listing.entries if not entry.key.value.isupper()]
    sections = _sections_of(listing, options)
    section = sections[0] if sections else ""  # the shortest, where several fit equally well
    paths = [_path_of(entry, section, options) for entry in entries]
    # Count the entries that are real options. In a config sample, only the outermost keys are counted.
    # Nor is another section's key counted under a tool's heading: common names such as `limit` are in many sections.
    counts_other_sections = listing.form != "sample" and not _is_about_a_call(listing)
    counted_paths = [path for path in paths if counts_other_sections or section_of(path) == section]
    declared_count = sum(path in options for path in counted_paths)
    declared_count += sum(_is_renamed_section(entry, options) for entry in entries)
    is_mostly_declared = declared_count > 0 and declared_count * 2 >= len(counted_paths)
    if not _is_about_options(package, listing, declared_count, is_mostly_declared=is_mostly_declared):
        return
    for entry, path in zip(entries, paths, strict=True):
        name = entry.key.value
        if path in options or _KEY.fullmatch(name):
            is_ambiguous = len(sections) > 1 and bool(section)  # a tie that the top level did not win
            key = Fact(path, entry.key.span)
            yield Claim(key, entry, listing, is_among_options=is_mostly_declared, is_ambiguous=is_ambiguous)
        elif listing.title and entry.default and _LABEL.fullmatch(name):
            # The row names the option as a settings page does: "Max retries".
            labelled = _keys_by_label(package).get(name.lower()) or _key_for_label(name, options)
            yield Claim(Fact(labelled, entry.key.span), entry, listing, is_label=True)


def _without_brackets(entry: Entry) -> Entry:
    """Returns the entry with `servers[].port` written as the option `servers.port`."""
    return entry.copy_with(key=Fact(entry.key.value.replace("[]", ""), entry.key.span))


def _is_renamed_section(entry: Entry, options: dict[str, Option]) -> bool:
    """Whether a sample's outermost key misspells a section, as `sever: { port: 80 }` does if `server.port` exists."""
    keys = entry.sample.mapping if entry.sample else {}
    if not keys or entry.key.value in options or "." in entry.key.value:
        return False
    section = closest(entry.key.value, options)
    return section is not None and all(in_section(section, key) in options for key in keys)


def _path_of(entry: Entry, section: str, options: dict[str, Option]) -> str:
    """Returns the dotted path of the option that the entry means: `server.port` for `port` in a table of `server`."""
    name = entry.key.value
    path = in_section(section, name)
    is_in_sample = entry.sample is not None  # where the nesting shows the path, so that there is nothing to guess
    if is_declared(path, options) or is_in_sample:
        return path
    # A table may mix sections. Try the top level, and then the only section that has such a key.
    if is_declared(name, options):
        return name
    endings = [key for key in options if key.endswith(f".{name}")]
    return endings[0] if len(endings) == 1 else path


def _is_about_a_call(listing: Listing) -> bool:
    """Whether the heading speaks of a tool, a method or the like, and not of the config."""
    heading_says_config = "config" in listing.heading or "setting" in listing.heading
    return not heading_says_config and _ABOUT_A_CALL.search(listing.heading) is not None


def _is_about_options(package: Package, listing: Listing, declared_count: int, *, is_mostly_declared: bool) -> bool:
    """Whether the listing is about the plugin's options, and not a tool's arguments or another program's config.

    `declared_count` of its entries are real options. A listing with no title such as "Options" needs more of them.
    """
    if listing.form == "sample":
        return is_mostly_declared
    if _is_about_a_call(listing):
        # Under "Tool options", one or two arguments may have an option's name by chance.
        return is_mostly_declared and declared_count > 2
    if is_mostly_declared:
        is_titled = _has_options_title(listing) or "key" in listing.title
        is_in_options_section = listing.form != "table" and listing.is_under_options
        if declared_count > 1 or is_titled or is_in_options_section:
            return True
    return _is_table_of_defaults(package, listing, has_declared_key=declared_count > 0)


def _is_table_of_defaults(package: Package, listing: Listing, *, has_declared_key: bool) -> bool:
    """Whether the listing is a table of options, going by its Default column and its titles rather than its rows."""
    if listing.form != "table" or not listing.title or not any(entry.default for entry in listing.entries):
        return False
    if not package.host.defaults_file:
        return _has_options_title(listing)
    # The host has one file that declares every option, so it is known for sure which rows are options.
    if has_declared_key:
        return _has_options_title(listing) or "key" in listing.title
    # No row is an option. The rows may be the fields of the items in an option such as `servers: []`.
    may_describe_list_items = any(option.is_filled_by_user for option in declared(package).values())
    return _has_options_title(listing) and not may_describe_list_items


def _has_options_title(listing: Listing) -> bool:
    """Whether the title of the keys' column, or the heading above, says "option", "setting" or "config"."""
    return any(word in listing.title or word in listing.heading for word in _TITLE_WORDS)


def _sections_of(listing: Listing, options: dict[str, Option]) -> list[str]:
    """Returns the sections of the config that the listing may be about: `["server"]` for a table of `host` and `port`.

    These are the sections that have most of its keys. If its heading names one of them, only that one is returned.
    """
    sections = best_sections((entry.key.value for entry in listing.entries), options)
    if listing.form == "sample":
        return [""] if "" in sections else []  # a sample spells its paths from the top level, which is ""
    heading_words = listing.heading.replace("_", " ")
    for section in reversed(sections):  # the longest name first, since it may contain a shorter one
        if section and section.lower().replace("_", " ") in heading_words:
            return [section]
    return sections


@once
def _keys_by_label(package: Package) -> dict[str, str]:
    return package.host.option_labels(package)


def _key_for_label(label: str, options: dict[str, Option]) -> str:
    """Returns the one key that ends like the label, as `server.max_retries` for "Max retries", else the label.

    Failing that, the key may have the label's words in another order, as `sound_enabled` for "Enable sound".
    """
    words = words_of(label.lower())
    words_by_key = {key: words_of(key) for key in options}
    keys = [key for key, key_words in words_by_key.items() if key_words[-len(words) :] == words]
    if not keys and len(words) > 1:
        wanted = _stems(words)
        keys = [key for key, key_words in words_by_key.items() if _stems(key_words[-len(words) :]) == wanted]
    return keys[0] if len(keys) == 1 else label


def _stems(words: list[str]) -> set[str]:
    """Returns the words without a final "d", so that "enable" and "enabled" are the same."""
    return {word.removesuffix("d") for word in words}
