"""The options that a plugin declares, merged from its manifests and its source."""

import re
from collections import Counter
from collections.abc import Iterable

from plugfam.model import Unreadable
from plugfam.readers.regex import Regex
from plugfam.readers.typescript import Module
from plugfam.surface import jelly
from plugfam.surface.names import words_of
from plugfam.surface.options import data_shapes
from plugfam.surface.options.listings import listed_names
from plugfam.surface.options.model import Declaration, Option, Shape, in_section, last_step, place_at, section_of
from plugfam.workspace.package import Package, once

# `src/config.ts`, `src/config/load.ts`, `lib/types.ts` or `index.js`
_LIKELY_PATH = Regex(r"(?i)config|options|setting|(schema|default|constant|type|index|plugin|server|main)s?\.\w+$")
_FEW_MODULES = 12  # so few are all read, whatever their names
# `Options`, `PluginConfig`, `configSchema` or `DEFAULT_OPTIONS`
_USUAL_NAME = Regex(r"(?i)(default_?|plugin_?)(options|config|settings)|(plugin)?(options|config)schema")
_WORKED_OUT = Regex(r"Resolved|Runtime|Internal|Effective|Loaded")  # a `ResolvedConfig` holds more than options
_SCHEMA_FOLDERS = ("assets", "schema", "schemas")
_FORM_ORDER = ("schema", "defaults", "type", "setting", "fallback")


@once
def declared(package: Package) -> dict[str, Option]:
    """Returns the plugin's options by dotted path. A section, such as `server` of `server.port`, is one too.

    A shape is the set of options that one schema, type or object of defaults declares. One is chosen as the main shape,
    and each other adds what it says where it repeats the main one's keys.
    """
    if package.host.defaults_file:
        return _merged([_in_defaults_file(package)])
    capabilities = package.manifest["capabilities"]
    in_manifest = data_shapes.of_json_schema(capabilities["options"], capabilities)
    settings = {setting["key"].text: setting for setting in jelly.settings(package)}
    settings.pop("", None)  # a setting with no key, which `jelly/malformed` reports
    in_settings = {key: data_shapes.of_setting(setting) for key, setting in settings.items()}

    candidates = _candidates(package) if package.hosts else []
    main = in_manifest or _likeliest(package, candidates, in_settings)
    shapes = [main]
    for name, shape in candidates:
        if shape is not main:
            has_only_options = not _is_only_read(shape) and not _WORKED_OUT.search(name)
            shapes.append(_fitted(shape, main, adds_keys=has_only_options))
    options = _merged([*shapes, in_settings])
    _add_default_constants(package, options)
    for key, setting in settings.items():
        options[key] = options[key]._replace(setting=setting)
    return options


def is_declared(key: str, options: dict[str, Option]) -> bool:
    """Whether the dotted path is an option, or lies in one that takes any key."""
    if key in options:
        return True
    section = key
    while "." in section:
        section = section_of(section)
        if section in options:
            if any(declaration.takes_any_key for declaration in options[section].declarations):
                return True
            has_own_keys = any(section_of(other) == section for other in options)
            return options[section].takes_any_key and not has_own_keys
    return False


def best_sections(keys: Iterable[str], options: Iterable[str]) -> list[str]:
    """Returns the sections of `options` that have most of `keys`, shortest first. The top level is "".

    For the key `port` and the option `server.port`, that is `["server"]`.
    """
    wanted = set(keys)
    counts: Counter[str] = Counter()
    for dotted_path in options:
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
    """Returns an option for each key of the shapes, with its declarations sorted by how much they tell."""
    options: dict[str, Option] = {}
    for shape in shapes:
        for key, declaration in shape.items():
            options.setdefault(key, Option([])).declarations.append(declaration)
    options.pop("$schema", None)
    for option in options.values():
        option.declarations.sort(key=lambda declaration: _FORM_ORDER.index(declaration.form))
    return options


def _add_default_constants(package: Package, options: dict[str, Option]) -> None:
    """Gives an option such as `maxRetries` the constant `DEFAULT_MAX_RETRIES`, if it has no other default."""
    for key, option in options.items():
        if option.defaults or not re.fullmatch(r"[\w.]+", key):
            continue
        name = "_".join(words_of(key)).upper()
        for constant in package.program.constants(f"DEFAULT_{name}"):
            if isinstance(constant.node.value, str | int | float):
                option.declarations.append(Declaration("fallback", place_at(constant.name_span), constant.node))


def _candidates(package: Package) -> list[tuple[str, Shape]]:
    """Returns the name and shape of all that is named like the options. Most may be some function's own parameters."""
    found = []
    for path in _schema_files(package):
        document = package.data(path)
        found.append(("", data_shapes.of_json_schema(document, document)))
    modules = _likely_modules(package)
    if not modules:
        return found

    from plugfam.surface.options.source_reads import reads
    from plugfam.surface.options.source_shapes import ShapeReader

    reader = ShapeReader(package.program)
    for module in modules:
        found += reader.shapes(module)
        found += [("", shape) for shape in reads(package.program, module)]
    return found


def _schema_files(package: Package) -> list[str]:
    paths = list(package.files.names(package.path))
    for folder in _SCHEMA_FOLDERS:
        if folder in paths:
            paths += package.paths(folder)
    return [path for path in paths if path.lower().endswith("schema.json") and package.has(path)]


def _likely_modules(package: Package) -> list[Module]:
    """Returns the source files that may declare the options: all of a few, or else those named for it."""
    modules = package.program.modules
    if len(modules) <= _FEW_MODULES:
        return modules
    start = 0 if package.path == "." else len(package.path)
    return [module for module in modules if _LIKELY_PATH.search(module.source.path, start)]


def _likeliest(package: Package, candidates: list[tuple[str, Shape]], settings: Shape) -> Shape:
    """Returns the shape of which the docs and the settings name the most keys, or else one with a usual name."""
    best: Shape = {}
    best_score = (False, 0, 0)
    for name, shape in candidates:
        known = listed_names(package) | settings.keys()
        top_keys = _top_keys(shape)
        shared = len(top_keys & known)
        is_only_read = _is_only_read(shape)
        has_usual_name = bool(_USUAL_NAME.fullmatch(name)) or (name == "Options" and _has_form(shape, "schema"))
        is_named_enough = shared * 2 >= len(top_keys) or shared >= 3
        # A name alone is enough, unless the docs list options and none of them is in this shape.
        is_likely_by_name = has_usual_name and (shared > 0 or not known)
        if not top_keys or not (is_named_enough or is_likely_by_name):
            continue
        known_at_any_depth = sum(last_step(key) in known for key in shape)
        score = (shared > 0, known_at_any_depth, not is_only_read)  # an earlier item outweighs the later ones
        if not best or score > best_score:
            best, best_score = shape, score
    if _is_only_read(best):  # a declared shape that has most of the same keys says more
        for _name, shape in candidates:
            if not _is_only_read(shape) and len(_top_keys(shape) & _top_keys(best)) * 2 > len(_top_keys(best)):
                return shape
    return best


def _fitted(shape: Shape, main: Shape, *, adds_keys: bool) -> Shape:
    """Returns the shape's options under the section of `main` that it repeats, or none if it repeats no section.

    A type `ServerConfig { port }` becomes `server.port` if `main` has that. Without `adds_keys`, only the options that
    `main` has too are returned.
    """
    top_keys = _top_keys(shape)
    sections = best_sections(top_keys, main)
    fits_top_level = sections[:1] == [""]  # which wins a tie with other sections
    if len(sections) != 1 and not fits_top_level:
        return {}
    section = sections[0]
    section_keys = {last_step(key) for key in main if section_of(key) == section}
    shared = len(top_keys & section_keys)
    moved = {in_section(section, key): declaration for key, declaration in shape.items()}
    is_mostly_shared = shared * 2 > len(top_keys)
    if not is_mostly_shared:
        return {}
    if not adds_keys:
        if section and shared == 1:  # one key in common with a section may be chance
            return {}
        return {key: moved[key] for key in moved if key in main}
    covers_a_third_of_section = shared * 3 >= len(section_keys)
    if not covers_a_third_of_section:
        return {}
    if len(sections) > 1 and shared < len(section_keys):  # in a tie, only a full match is sure
        return {}
    return moved


def _top_keys(shape: Shape) -> set[str]:
    return {key.partition(".")[0] for key in shape} - {"$schema"}


def _has_form(shape: Shape, form: str) -> bool:
    return any(declaration.form == form for declaration in shape.values())


def _is_only_read(shape: Shape) -> bool:
    """Whether the shape comes from reads such as `options.retries ?? 3`, and not from a declaration."""
    return _has_form(shape, "fallback")
