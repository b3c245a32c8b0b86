"""The entry points are there, and ship."""

from plugfam.packagers import ships
from plugfam.rules import AGREES, Package, Problem, RuleSet, Verdicts, must_ship, once
from plugfam.rules.compare import hint_for_missing
from plugfam.surface import icons, imports
from plugfam.surface.entries import EntryPoint, awaits_build, entries
from plugfam_contracts.package.tsc_output import NotBuilt, why_not_built

rules = RuleSet()


@rules.rule("missing-entry")
def missing_entry(package: Package) -> Verdicts:
    """`main`, `types`, `bin` or `exports` names a file that is not there.

    A file in a `dist/` that has not been built yet is not reported if the package has a build script, unless that runs
    only `tsc` and the file is outside its `outDir` or has no source. If Git ignores the folder, a Makefile, justfile,
    mise.toml or Taskfile.yml may stand in for the script. In a package that sets `cpu`, any file that Git ignores is
    taken for a binary that is built elsewhere.
    """
    reported: set[NotBuilt] = set()  # entries that the build fails to make for one reason share a finding
    for entry in entries_to_check(package):
        if package.has(entry.path):
            yield AGREES
        elif awaits_build(package, entry.path):
            not_built = why_not_built(package, entry.path)
            if not_built and not_built not in reported:
                reported.add(not_built)
                yield _never_built(entry, not_built)
        else:
            message = f"`{entry.node.name}` names {entry.path}, which is not there"
            hint = hint_for_missing(package, entry.path, "Correct the path, or build it.")
            yield Problem(entry.node.span, message, hint, subject=entry.path)


def _never_built(entry: EntryPoint, not_built: NotBuilt) -> Problem:
    message = f"`{entry.node.name}` names {entry.path}, which the build does not make: {not_built.why}"
    related = [(not_built.setting, "the build's output")]
    return Problem(entry.node.span, message, "Change the one that is wrong.", related, subject=entry.path)


@rules.rule("unshipped-entry", fixable=True)
def unshipped_entry(package: Package) -> Verdicts:
    """An entry point is left out of what npm packs.

    It works in the checkout, and is missing from every install. With no `files`, a .gitignore decides what is packed.
    A field that `publishConfig` replaces is left alone. The fix lists the file, if all that it imports ships.
    """
    for entry in entries_to_check(package):
        if package.manifest["publishConfig"][entry.field]:
            continue  # the published package.json gets another value for this field
        is_there = package.has(entry.path)
        is_missing = not is_there and not awaits_build(package, entry.path)
        if is_missing and not ships(package, entry.path):
            continue  # `missing-entry` reports it.
        yield from must_ship(
            package,
            [entry.path],
            at=entry.node,
            message=f"`{entry.node.name}` names {entry.path}, which does not ship",
            subject=entry.path,
            fix_by_listing=entry.path if is_there and _is_only_file_left_out(package, entry.path) else None,
        )


def _is_only_file_left_out(package: Package, path: str) -> bool:
    """Whether the file does not ship, but all that it imports does. If not, the entry may be meant to name a bundle."""
    if ships(package, path):
        return False
    targets = {imported.target for imported in imports.reachable_from(package, path)}
    return all(ships(package, target) for target in targets - {path} if target)


@once
def entries_to_check(package: Package) -> list[EntryPoint]:
    """Returns the first entry point for each file, less the icons, which have their own contract."""
    if package.kind == "other" and package.manifest["private"].value is True:
        return []  # it is no plugin and is never published, so nobody installs it
    icon_paths = icons.paths(package) if icons.is_adopted(package) else []
    by_path: dict[str, EntryPoint] = {}
    for entry in entries(package):
        if entry.path not in icon_paths:
            by_path.setdefault(entry.path, entry)
    return list(by_path.values())
