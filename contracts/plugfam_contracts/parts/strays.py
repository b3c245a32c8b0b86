"""Finds strays: files that look like a skill, command, agent, hook or server, but lie where the host does not look."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from plugfam.hosts.part_rules import FileRules, TableRules
from plugfam.readers import front_matter
from plugfam.rules import Package, Problem, Unreadable, join, once
from plugfam.surface.parts import files, tables
from plugfam.surface.parts.launches import ROOT_VARIABLE
from plugfam.surface.parts.loaders import Loader, loaders, one_or_many
from plugfam.surface.skills import FILE as SKILL_FILE

_PART_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".toml")
_USUAL_NAMES = {
    "hooks": ["hooks.json", "hooks/hooks.json", "hook/hooks.json", "hooks/hook.json"],
    "servers": [".mcp.json", "mcp.json"],
}


class Stray(NamedTuple):
    problem: Problem
    is_slip: bool  # if not, the author may have meant to leave the file out


@once
def strays(package: Package, loader: Loader) -> list[Stray]:
    found: list[Stray] = []
    for kind in files.kinds_of(loader):
        found += _stray_files(loader, kind)
    for kind in tables.KINDS:
        found += _stray_tables(loader, kind)
    found += _stray_context(loader)
    return found


@once
def read_by_any_host(package: Package) -> set[str]:
    paths: set[str] = set()
    for loader in loaders(package):
        for kind in files.kinds_of(loader):
            paths.update(file.path for file in files.find(package, loader, kind).files)
        for kind in tables.KINDS:
            paths.update(table.path for table in tables.find(package, loader, kind).tables)
    return paths


def _stray_files(loader: Loader, kind: str) -> Iterator[Stray]:
    """Yields a stray for each file that looks like one of the "skills", "commands" or "agents", and does not load."""
    package = loader.package
    rules = files.kinds_of(loader)[kind]
    found = files.find(package, loader, kind)
    loaded = {file.path for file in found.files}
    for path in _candidates(loader, rules, found):
        if path in loaded or not _looks_like_part(package, rules, path, loaded):
            continue
        is_out_of_reach = _is_in_other_format(rules, path) or not _is_searched(found, path)
        if is_out_of_reach and path in read_by_any_host(package):
            continue  # it is meant for another host
        if any(package.binary(path).raw == package.binary(other).raw for other in loaded):
            continue  # a link to it loads, or a copy
        yield from _explain_stray(loader, rules, found, path)


def _explain_stray(loader: Loader, rules: FileRules, found: files.Found, path: str) -> Iterator[Stray]:
    """Yields the stray with the reason why the host misses the file, unless another contract reports that."""
    package = loader.package
    at = package.binary(path).span()
    message = f"{loader.host.title} does not find the {rules.folder.removesuffix('s')} in {path}"
    top_file = join(rules.folder, SKILL_FILE)
    if found.replaced_by and path.startswith(f"{rules.folder}/") and not _is_searched(found, path):
        if found.replaced_by.value and not found.files and not found.folders:
            return  # the list's own paths are wrong, which the `marketplace` contract reports
        hint = f"`{rules.folder}` takes the place of the default folder, so list this there too."
        problem = Problem(at, message, hint, [(found.replaced_by.key_span, "the list")], subject=path)
        yield Stray(problem, is_slip=False)
    elif rules.top_file_hides_others and any(file.path == top_file for file in found.files):
        message = f"{top_file} hides everything else in {rules.folder}/ from {loader.host.title}"
        problem = Problem(
            package.binary(top_file).span(), message, "Give it a folder of its own.", subject=rules.folder
        )
        yield Stray(problem, is_slip=True)
    else:
        is_set_aside = "/." in path or "/_" in path or path == SKILL_FILE  # as in skills/_draft/SKILL.md
        may_be_meant = is_set_aside or _is_in_other_format(rules, path) or _lists_some(loader, rules)
        problem = Problem(at, message, f"It takes {rules.layout}, in that letter case.", subject=path)
        yield Stray(problem, is_slip=not may_be_meant)


def _is_in_other_format(rules: FileRules, path: str) -> bool:
    """Whether the file is TOML and the host takes Markdown, or the other way round."""
    return path.endswith(".toml") != (rules.suffix == ".toml")


def _is_searched(found: files.Found, path: str) -> bool:
    return any(path.startswith(f"{folder}/") for folder in found.folders)


def _lists_some(loader: Loader, rules: FileRules) -> bool:
    """Whether the author picks the parts by a list."""
    return any(isinstance(node[rules.folder].value, list) for node in [loader.manifest, *loader.entries])


def _candidates(loader: Loader, rules: FileRules, found: files.Found) -> list[str]:
    """Returns the files in the folders that the host searches and, if it finds none, in those of a similar name."""
    package = loader.package
    folders = [rules.folder, *(folder for folder in found.folders if folder != ".")]
    if not found.files and not loader.manifest[rules.folder]:
        similar = (rules.folder, rules.folder.removesuffix("s"))
        folders += [name for name in package.files.names(package.path) if name.lower() in similar]
        folders.append(join(posixpath.dirname(loader.manifest_path) or ".", rules.folder))
        facts = loader.host.hook_facts
        if facts and facts.file and package.path != package.files.top:  # at the top, that folder is the project's own
            folders.append(join(posixpath.dirname(facts.file), rules.folder))
    paths = [SKILL_FILE] if rules.folder == "skills" and package.has(SKILL_FILE) else []
    for folder in dict.fromkeys(folders):
        paths += files.paths_under(package, folder)
    return list(dict.fromkeys(paths))


def _looks_like_part(package: Package, rules: FileRules, path: str, loaded: set[str]) -> bool:
    """Whether a file that does not load was likely meant to, going by its name and its front matter."""
    stem, suffix = posixpath.splitext(path)
    has_twin_that_loads = stem + rules.suffix in loaded  # commands/sync.md beside commands/sync.toml
    if suffix.lower() not in _PART_SUFFIXES or has_twin_that_loads:
        return False
    if rules.folder == "skills":
        return _looks_like_skill(package, path, loaded)
    if posixpath.basename(path).lower() == "readme.md":
        return False
    is_markdown_for_toml = suffix == ".md" and rules.suffix != ".md"  # as Markdown, a command needs no front matter
    return is_markdown_for_toml or _has_description(package, path)


def _looks_like_skill(package: Package, path: str, loaded: set[str]) -> bool:
    """Whether the file is named SKILL.md in some letter case, or stands in for one under another name."""
    folder, name = posixpath.split(path)
    if (folder, name.lower()) == ("skills", "readme.md") or _is_inside_a_skill(folder, loaded):
        return False
    if name.lower() == SKILL_FILE.lower():
        return True
    is_supporting_file = folder.count("/") > 1 or package.find(f"{folder}/{SKILL_FILE}")  # deep, or beside a SKILL.md
    return not is_supporting_file and _has_description(package, path)


def _is_inside_a_skill(folder: str, loaded: set[str]) -> bool:
    """Whether the folder lies in a skill that loads. A file there is that skill's own, such as a template."""
    while folder not in ("", "skills"):
        if f"{folder}/{SKILL_FILE}" in loaded:
            return True
        folder = posixpath.dirname(folder)
    return False


def _has_description(package: Package, path: str) -> bool:
    with suppress(Unreadable):
        if path.endswith(".toml"):
            return bool(package.data(path)["prompt"])
        return "description" in (front_matter.all_values(package.text(path), "optional") or {})
    return False


def _stray_tables(loader: Loader, kind: str) -> Iterator[Stray]:
    """Yields a stray for each JSON file of "hooks" or "servers" that no host of the plugin reads."""
    package = loader.package
    rules: TableRules = getattr(loader.rules, kind)
    found = tables.find(package, loader, kind)
    if found.skipped:
        return  # `parts/unseen` says why the host skips them
    if found.replaced_by:
        if found.tables and package.has(rules.file) and rules.file not in read_by_any_host(package):
            message = f"{loader.host.title} does not read {rules.file}"
            hint = f"`{found.replaced_by.key}` takes the place of that file. Keep the {kind} in one place."
            problem = Problem(found.replaced_by.key_span, message, hint, subject=rules.file)
            yield Stray(problem, is_slip=False)
        return
    if found.tables or loader.manifest[rules.wrapper]:
        return
    for path in _similar_files(loader, kind):
        if path not in read_by_any_host(package):
            source = package.binary(path)
            hint = f"Move it to {rules.file}." if rules.file else f"Put the {kind} into {loader.manifest_path}."
            # With no variable for the plugin's folder, it may be for those who work on the repository.
            is_for_plugin = bool(ROOT_VARIABLE.search(source.data.decode(errors="replace")))
            message = f"{loader.host.title} does not read {kind} from {path}"
            problem = Problem(source.span(), message, hint, subject=path)
            yield Stray(problem, is_slip=is_for_plugin)


def _similar_files(loader: Loader, kind: str) -> list[str]:
    """Returns the files that are there under a name that authors give to their "hooks" or "servers"."""
    manifest_folder = posixpath.dirname(loader.manifest_path) or "."
    beside_manifest = [join(manifest_folder, name) for name in _USUAL_NAMES[kind]]
    spellings = [loader.package.find(path) for path in [*_USUAL_NAMES[kind], *beside_manifest]]
    return [path for path in dict.fromkeys(spellings) if path]


def _stray_context(loader: Loader) -> Iterator[Stray]:
    """Yields a stray for each context file, such as GEMINI.md, that the host does not find or does not read."""
    package = loader.package
    default = loader.rules.context_file
    if not default:
        return
    named = one_or_many(loader.manifest[loader.rules.context_key])
    for value in named:
        path = loader.path_in(value)
        if not path or not package.has(path):
            message = f"{loader.host.title} finds no context file `{value.text}` in the plugin"
            problem = Problem(value.span, message, "Add the file, or fix the name.", subject=value.text)
            yield Stray(problem, is_slip=True)
    on_disk = package.find(default)
    if not on_disk:
        return
    message = f"{loader.host.title} does not read {on_disk}"
    if not named and on_disk != default:  # its letter case is wrong
        problem = Problem(package.binary(on_disk).span(), message, f"Name it {default}.", subject=on_disk)
        yield Stray(problem, is_slip=True)
    elif named and all(package.has(value.text) and join(".", value.text) != on_disk for value in named):
        hint = f"`{loader.rules.context_key}` takes the place of that file, so name it there too."
        yield Stray(Problem(named[0].span, message, hint, subject=on_disk), is_slip=False)
