"""Merges a plugin's options from its shapes. A shape is the set of options that one schema, type or object declares."""

import re
from collections import Counter
from collections.abc import Iterable

from plugfam.model import Span, Unreadable
from plugfam.readers.regex import Regex
from plugfam.readers.typescript import Module
from plugfam.surface import jelly
from plugfam.surface.names import words_of
from plugfam.surface.options import data_shapes
from plugfam.surface.options.listings import listed_names, user_docs
from plugfam.surface.options.model import Declaration, Option, Shape, in_section, last_step, place_at, section_of
from plugfam.workspace.package import Package, once

# `src/config.ts`, `src/config/load.ts`, `lib/types.ts` or `index.js`
_LIKELY_PATH = Regex(r"(?i)config|options|setting|(schema|default|constant|type|index|plugin|server|main)s?\.\w+$")
_NAMES_OF_DEFAULTS = ("DEFAULT_CONFIG", "DEFAULT_OPTIONS", "DEFAULT_SETTINGS", "DEFAULTS")
_FEW_MODULES = 12  # so few are all read, whatever their names
# `PluginConfig`, `configSchema` or `DEFAULT_OPTIONS`
_USUAL_NAME = Regex(r"(?i)(default_?|plugin_?)(options|config|settings)|(plugin)?(options|config)schema")
# A `ResolvedConfig` holds more than options.
_NAME_OF_DERIVED_TYPE = Regex(r"Resolved|Runtime|Internal|Effective|Loaded")
_SCHEMA_FOLDERS = ("assets", "schema", "schemas")
_SCHEMA_OF_A_CALL = Regex(r"(?i)\b(result|response|output|request|input|event)s?[._-]schema")  # get.result.schema.json
_FORMS_BY_TRUST = ("schema", "defaults", "type", "setting", "fallback")


@once
def declared(package: Package) -> dict[str, Option]:
    """Returns the plugin's options by dotted path. A section, such as `server` of `server.port`, is an option too.

    One shape is chosen as the main one. Each other shape adds what it says, if it repeats the main one's keys.
    """
    if package.host.defaults_file:  # such as default_config.yaml, which declares every option
        return _merged([_in_defaults_file(package)])
    capabilities = package.manifest["capabilities"]
    in_manifest = data_shapes.of_json_schema(capabilities["options"], capabilities)
    settings = {setting["key"].text: setting for setting in jelly.settings(package)}
    settings.pop("", None)  # a setting with no key, which `jelly/malformed` reports
    in_settings = {key: data_shapes.of_setting(setting) for key, setting in settings.items()}

    candidates = _candidates(package) if package.hosts else []  # only a plugin has options
    main = in_manifest or _likeliest(package, candidates, in_settings)
    shapes = [main]
    for name, shape in candidates:
        if shape is not main:
            # What the code merely reads, or a type such as `ResolvedConfig`, may have keys that no user can set.
            has_only_options = not _comes_from_reads(shape) and not _NAME_OF_DERIVED_TYPE.search(name)
            moved = _moved_under_main(shape, main, adds_keys=has_only_options)
            # `DEFAULTS` may hold the values of just a few of the options.
            has_some_defaults = name in _NAMES_OF_DEFAULTS and len(shape) > 1 and shape.keys() <= main.keys()
            shapes.append(shape if has_some_defaults and not moved else moved)
    options = _merged([*shapes, in_settings])
    _add_default_constants(package, options)
    for key, setting in settings.items():
        options[key] = options[key].copy_with(setting=setting)
    return options


@once
def syntax_error(package: Package) -> Span | None:
    """Returns the first syntax error in what may declare the options. The keys near it may have been misread."""
    if not package.hosts or package.host.defaults_file:
        return None
    declared(package)  # which parses each file that has such a declaration
    for module in _likely_modules(package):
        if module.is_parsed and module.root.has_error:
            from plugfam.surface.options.source_shapes import syntax_errors

            for error in syntax_errors(module):
                return error
    return None


def is_declared(key: str, options: dict[str, Option]) -> bool:
    """Whether the dotted path is an option, or lies in a section whose keys the user picks, as `env.HOME` does."""
    if key in options:
        return True
    section = key
    while "." in section:
        section = section_of(section)
        if section in options:  # the nearest declared section decides
            return _has_free_keys(section, options)
    return False


def _has_free_keys(section: str, options: dict[str, Option]) -> bool:
    """Whether the user picks the section's keys: its type says so, or it starts empty and declares no keys."""
    if any(declaration.takes_any_key for declaration in options[section].declarations):  # `[name: string]: string`
        return True
    has_own_keys = any(section_of(other) == section for other in options)
    return options[section].is_filled_by_user and not has_own_keys


def best_sections(keys: Iterable[str], options: Iterable[str]) -> list[str]:
    """Returns the sections of `options` that have most of `keys`, shortest first. The top level is "".

    For the key `port` and the option `server.port`, that is `["server"]`.
    """
    wanted = set(keys)
    counts: Counter[str] = Counter()
    endings = tuple(wanted)
    for dotted_path in options:
        if not dotted_path.endswith(endings):  # much faster than the steps below
            continue
        steps = dotted_path.split(".")
        for depth in range(len(steps)):
            if ".".join(steps[depth:]) in wanted:
                counts[".".join(steps[:depth])] += 1
    highest = max(counts.values(), default=0)
    return sorted((section for section, count in counts.items() if count == highest), key=len)


def _in_defaults_file(package: Package) -> Shape:
    root = package.data_if_any(package.host.defaults_file)
    if root.value is not None and not isinstance(root.value, dict):
        raise Unreadable(root.span, "The defaults are no mapping", "Write each option as `key: value`.")
    return data_shapes.of_defaults(root)


def _merged(shapes: list[Shape]) -> dict[str, Option]:
    """Returns an option for each key of the shapes, with its most reliable declaration, such as a schema, first."""
    options: dict[str, Option] = {}
    for shape in shapes:
        for key, declaration in shape.items():
            options.setdefault(key, Option([])).declarations.append(declaration)
    options.pop("$schema", None)  # that key is for editors, and is no option
    for option in options.values():
        option.declarations.sort(key=lambda declaration: _FORMS_BY_TRUST.index(declaration.form))
    return options


def _add_default_constants(package: Package, options: dict[str, Option]) -> None:
    """Gives an option such as `maxRetries` the constant `DEFAULT_MAX_RETRIES`, if it has no other default."""
    for key, option in options.items():
        is_plain_name = re.fullmatch(r"[\w.]+", key)  # `server.maxRetries`, but not `x-api-key` or `*`
        if option.defaults or not is_plain_name:
            continue
        name = "_".join(words_of(key)).upper()
        for constant in package.program.constants(f"DEFAULT_{name}"):
            if isinstance(constant.node.value, str | int | float):
                option.declarations.append(Declaration("fallback", place_at(constant.name_span), constant.node))


def _candidates(package: Package) -> list[tuple[str, Shape]]:
    """Returns each shape that may be the plugin's options, with its name in the source, or "" if it has none.

    The search goes by names such as `…Options` and `config`, so many of these are just some function's parameters.
    """
    found = []
    for path in _schema_files(package):
        try:
            document = package.data(path)
        except Unreadable as error:  # the source may declare the options too
            package.note_unreadable(error)
            continue
        found.append(("", data_shapes.of_json_schema(document, document)))
    modules = _likely_modules(package)
    if not modules:  # which spares the imports below
        return found

    from plugfam.surface.options.source_reads import reads
    from plugfam.surface.options.source_shapes import ShapeReader

    reader = ShapeReader(package.program)
    for module in modules:
        found += reader.shapes(module)
        found += [("", shape) for shape in reads(package, module)]
    return found


def _schema_files(package: Package) -> list[str]:
    """Returns files such as config.schema.json, at the package's top or in a folder such as schemas/."""
    paths = list(package.files.names(package.path))
    for folder in _SCHEMA_FOLDERS:
        if folder in paths:
            paths += package.paths(folder)
    schemas = [path for path in paths if path.lower().endswith("schema.json") and package.has(path)]
    return [path for path in schemas if not _SCHEMA_OF_A_CALL.search(path)]


@once
def _likely_modules(package: Package) -> list[Module]:
    """Returns the source files that may declare the options: all in a small plugin, else those like src/config.ts."""
    modules = package.program.modules
    if len(modules) <= _FEW_MODULES:
        return modules
    # Search only after the package's own path, or every file of packages/config-sync would match.
    start = 0 if package.path == "." else len(package.path)
    likely = [module for module in modules if _LIKELY_PATH.search(module.source.path, start)]
    with_defaults = [module for module in modules if not module.likely_names.keys().isdisjoint(_NAMES_OF_DEFAULTS)]
    if len(with_defaults) == 1 and with_defaults[0] not in likely:  # several files have each only their own defaults
        likely += with_defaults
    return likely


def _likeliest(package: Package, candidates: list[tuple[str, Shape]], settings: Shape) -> Shape:
    """Returns the candidate that is most likely the plugin's options: the one with the most documented keys."""
    if not candidates:  # which spares reading the docs
        return {}
    documented = listed_names(package) | settings.keys()

    def score(candidate: tuple[str, Shape]) -> tuple[bool, int, bool, bool]:
        """Returns a sort key. In a tie, a shape that was gathered from reads loses, and so does a `ResolvedConfig`."""
        name, shape = candidate
        has_documented_top_key = bool(_top_keys(shape) & documented)
        documented_count = sum(last_step(key) in documented for key in shape)
        is_derived = bool(_NAME_OF_DERIVED_TYPE.search(name))
        return has_documented_top_key, documented_count, not _comes_from_reads(shape), not is_derived

    plausible = [(name, shape) for name, shape in candidates if _may_be_the_options(package, name, shape, documented)]
    if not plausible:
        return {}
    _, best = max(plausible, key=score)
    if _comes_from_reads(best):
        # Reads show only the keys that are used. A schema or a type that has most of the same keys says more.
        read_keys = _top_keys(best)
        for _name, shape in candidates:
            if not _comes_from_reads(shape) and len(_top_keys(shape) & read_keys) > len(read_keys) / 2:
                return shape
    return best


def _may_be_the_options(package: Package, name: str, shape: Shape, documented: set[str]) -> bool:
    """Whether the docs name half or at least three of the shape's keys, or it has a name such as `PluginConfig`."""
    top_keys = _top_keys(shape)
    is_config_of_host = name.lower() == f"{package.kind}config"  # `OpenCodeConfig`, which a plugin may change
    if not top_keys or is_config_of_host:
        return False
    documented_count = len(top_keys & documented)
    if documented_count >= len(top_keys) / 2 or documented_count >= 3:
        return True
    # The docs may have a table for each section of a schema, and name the sections only in headings.
    inner_count = sum(last_step(key) in documented for key in shape.keys() - top_keys)
    if _has_form(shape, "schema") and inner_count >= max(3, len(shape) / 2):
        return True
    has_usual_name = bool(_USUAL_NAME.fullmatch(name)) or (name == "Options" and _has_form(shape, "schema"))
    # A name alone is enough, unless the docs list options, and name none of this shape's anywhere.
    return has_usual_name and (documented_count > 0 or not documented or _has_key_in_prose(package, top_keys))


def _has_key_in_prose(package: Package, keys: set[str]) -> bool:
    """Whether the docs have one of the keys in backticks. It must have several words, as `maxAge` has."""
    as_code = [f"`{key}`".encode(errors="replace") for key in keys if len(words_of(key)) > 1]
    return any(document.source.has(*as_code) for document in user_docs(package))


def _moved_under_main(shape: Shape, main: Shape, *, adds_keys: bool) -> Shape:
    """Returns the shape's options with the paths that they have in `main`, or none if the shape is unrelated to it.

    A type `ServerConfig { port }` becomes `server.port` if `main` has that. Without `adds_keys`, only the options that
    `main` has too are returned.
    """
    top_keys = _top_keys(shape)
    sections = best_sections(top_keys, main)
    fits_top_level = "" in sections  # the top level sorts first, and wins a tie with other sections
    if len(sections) != 1 and not fits_top_level:
        return {}  # no section fits, or it is unclear which
    section = sections[0]
    section_keys = {last_step(key) for key in main if section_of(key) == section}
    shared_count = len(top_keys & section_keys)
    if shared_count <= len(top_keys) / 2:
        return {}  # the shape is mostly about something else
    moved = {in_section(section, key): declaration for key, declaration in shape.items()}
    if not adds_keys:
        may_be_chance = bool(section) and shared_count == 1  # a lone key such as `enabled` fits many a section
        return {} if may_be_chance else {key: moved[key] for key in moved if key in main}
    # Adding options takes more evidence: the shape must repeat a third of the section, or after a tie all of it.
    needed_count = len(section_keys) if len(sections) > 1 else len(section_keys) / 3
    return moved if shared_count >= needed_count else {}


def _top_keys(shape: Shape) -> set[str]:
    return {key.partition(".")[0] for key in shape} - {"$schema"}


def _has_form(shape: Shape, form: str) -> bool:
    return any(declaration.form == form for declaration in shape.values())


def _comes_from_reads(shape: Shape) -> bool:
    """Whether the shape was gathered from uses such as `options.retries ?? 3`, and not from a declaration."""
    return _has_form(shape, "fallback")
