"""What the first of a release's two commits changes. Nothing here writes a file or runs a package's code."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from nodesemver import inc

from plugfam import engine, fix, registry
from plugfam.claims import versions
from plugfam.discovery import Family
from plugfam.model import Edit, Report
from plugfam.package import DEPENDENCY_KEYS, Package
from plugfam.readers.changelog import Changelog
from plugfam.release.notes import has_entries

STEPS = ("patch", "minor", "major")

Overlay = Mapping[str, bytes]

_COMPARISON = re.compile(r"(.*/compare/)(.+?)(\.{2,3})(.+)")


def step(version: str, size: str) -> str:
    """As npm counts: after 2.0.0-rc.1, `major` gives 2.0.0."""
    return str(inc(version.partition("+")[0], size, False))


def has_news(package: Package) -> bool:
    section = package.changelog and Changelog(package.changelog).unreleased
    return bool(section and has_entries(section.body))


def changes(open_package: Callable[[Overlay], Package], version: str, date: str) -> list[fix.Change]:
    """`open_package` gives the package with some files replaced. Empty where it is already bumped."""
    package = open_package({})
    stated = [versions.version(package), *versions.copies(package), *versions.specs(package)]
    edits = [place.rewrite(version) for place in stated if place.value != version]
    edits += [*_in_dependents(package, version), *_dated(package, version, date)]
    by_path = defaultdict(list)
    for edit in edits:
        by_path[edit.path].append(edit)
    before = {path: found[0].original for path, found in by_path.items()}
    after = {path: fix.apply(before[path] or b"", found) for path, found in by_path.items()}

    def stale_facts(overlay: Overlay) -> Report:
        bumped = open_package({**after, **overlay})
        report = engine.check(Family(bumped.files.root, [bumped]), registry.select(["facts"]))
        ours = (it for it in report.findings if all(edit.data == version.encode() for edit in it.edits))
        return report._replace(findings=tuple(ours))

    for change in fix.mend(stale_facts).changes if package.config.sections("facts", package) else ():
        before.setdefault(change.path, change.before)
        after[change.path] = change.after
    return [fix.Change(path, before[path], after[path]) for path in sorted(after)]


def _dated(package: Package, version: str, date: str) -> Iterator[Edit]:
    """The entries go under a new heading, and Unreleased stays, empty."""
    changelog = package.changelog and Changelog(package.changelog)
    if changelog and changelog.unreleased and not changelog.release(version):
        model = next((section for _, section in changelog.releases), changelog.unreleased)
        name = f"[{version}]" if "[" in model.heading.text else version
        yield changelog.unreleased.heading.after.replace(f"\n\n{'#' * changelog.unreleased.level} {name} - {date}")
        yield from _link_definitions(changelog, version, versions.tag(package, version))


def _link_definitions(changelog: Changelog, version: str, tag: str) -> Iterator[Edit]:
    """The new release is linked as Unreleased was or the one before it is. A changelog with no links gets none."""
    links = {label.lower(): link for label, link in changelog.definitions.items()}
    previous = next((stated.value.lower() for stated, _ in changelog.releases), "")
    unreleased, newest = links.get("unreleased"), links.get(previous) or links.get(f"v{previous}")
    if unreleased and (found := _COMPARISON.fullmatch(unreleased.value)):
        base, old, dots, head = found.groups()
        moved = unreleased.span.text.replace(unreleased.value, f"{base}{tag}{dots}{head}")
        yield unreleased.span.replace(f"{moved}\n[{version}]: {base}{old}{dots}{tag}")
    elif newest and (found := _COMPARISON.fullmatch(newest.value)):
        yield newest.span.before.replace(f"[{version}]: {found[1]}{found[4]}{found[3]}{tag}\n")
    elif newest and previous in newest.value:
        yield newest.span.before.replace(f"[{version}]: {version.join(newest.value.rsplit(previous, 1))}\n")


def _in_dependents(package: Package, version: str) -> Iterator[Edit]:
    """A range such as `^1.2.0` in the workspace's manifests and lock file moves along; `*` needs no change."""
    if package.manifest_path != "package.json" or package.workspace == package.path:
        return
    root = Package(package.workspace, package.files, package.config)
    members = [root, *(it for it in package.family if it.workspace == package.workspace)]
    for member in members:
        manifest = member.data_if_any("package.json")
        for key in DEPENDENCY_KEYS:
            wanted = manifest[key][package.name]
            simple = re.fullmatch(r"((?:workspace:)?[~^=]?)(\d.*)", wanted.text)
            if simple and simple[2] != version and versions.is_version(simple[2]):
                entry = member.folder.relative_to(root.folder).as_posix().removeprefix(".")
                locks = (root.data_if_any(name)["packages"] for name in ("package-lock.json", "npm-shrinkwrap.json"))
                places = (wanted, *(lock[entry][key][package.name] for lock in locks))
                yield from (place.rewrite(simple[1] + version) for place in places if place)
