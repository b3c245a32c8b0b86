"""Works out the edits with which `plugfam live --adopt` adds a host's version to the plugins' lists of tested ones."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from plugfam import versions
from plugfam.check import engine, fix, registry
from plugfam.hosts import Host, of_kind, specs
from plugfam.live.run import Visits, judge
from plugfam.model import Edit, Finding, Report, Span, Unreadable
from plugfam.readers.data import Node
from plugfam.rules import evidence
from plugfam.workspace.discovery import Family
from plugfam.workspace.package import Package

Discover = Callable[[Mapping[str, bytes]], Family]  # reads the packages anew, with these files' contents replaced

# The rules whose fixes bring the manifest and the docs in line with a list of tested hosts.
_RULES_THAT_FOLLOW = {"hosts": ["hosts/conflict", "hosts/stale-list"]}
_COMMA_WITHOUT_SPACE = re.compile(r"""["'`],["'`]""")  # the middle of ["2.1.0","2.2.0"]


def adoptions(discover: Discover, visits: Visits, new_hosts: Sequence[str]) -> fix.Fixed:
    """Returns the changes that list each new version as tested, in the packages that passed in that version.

    The docs that repeat a list are updated too. The result's report has the findings that must be fixed by hand.
    """
    family = discover({})
    notes = []
    to_adopt = defaultdict(list)  # by package path
    for label in new_hosts:
        spec = specs.parse(label)
        host = of_kind(spec.kind)
        visits_in_version = _visits_to(visits, host, spec.version)
        passed = _paths_that_passed(family, visits_in_version)
        for package in family.packages:
            if package.path not in visits_in_version:
                continue
            obstacle = _why_not_adopted(package, host, spec.version, passed)
            if obstacle:
                notes.append(f"{package.name} does not adopt {label}: {obstacle}.")
                continue
            verb = "already lists" if spec.version in host.tested_versions(package) else "adopts"
            notes.append(f"{package.name} {verb} {label}.")
            to_adopt[package.path].append((host, spec.version))
    fixed = fix.in_memory(lambda overlay: _next_fixes(discover(overlay), to_adopt))
    return fixed.copy_with(report=fixed.report.copy_with(notes=tuple(notes)))


def _visits_to(visits: Visits, host: Host, version: str) -> Visits:
    """Returns the visits to that version of the host, by package path. A package that had none is left out."""
    found = defaultdict(list)
    for path, package_visits in visits.items():
        for visit in package_visits:
            if visit.host == host.title and visit.version == version:
                found[path].append(visit)
    return found


def _paths_that_passed(family: Family, visits_in_version: Visits) -> set[str]:
    """Returns the paths of the packages whose visits all ran to their end, with no error from the `live` rules."""
    passed = set()
    for path, package_visits in visits_in_version.items():
        if not any(visit.stop_reason for visit in package_visits):
            passed.add(path)
    for result in judge(family, visits_in_version).packages:
        if result.contracts[registry.LIVE].status == "fail":
            passed.discard(result.path)
    return passed


def _why_not_adopted(package: Package, host: Host, version: str, passed: set[str]) -> str | None:
    """Returns why the version cannot be added to the package's list of tested hosts, or None if it can."""
    if package.path not in passed:
        return "it did not pass there"
    tested_lists = host.tested_lists(package)
    if not tested_lists:
        return f"it has no list to add it to. Put {host.tested_list_example(version)}"
    if version in host.tested_versions(package):
        return None  # The list needs no edit, so nothing below can be in the way.
    array = tested_lists[0]  # the main list; `check --fix` copies it to the others
    path = array.span.source.path
    has_items_inline = all(array.span.holds(item.span) for item in array)  # not so in `[...OLDER, "2.2.5"]`
    if not array.span.text.startswith("[") or not has_items_inline:
        return f"its list in {path} is no plain array, so add it by hand"
    if evidence.reason_not_to_edit(package, _insertion(array, version)):
        return f"its list is in {path}, which Git ignores"
    for other in package.family:  # Adding to a shared list would claim the version for every package that uses it.
        if host in other.hosts and other.path not in passed and _uses_list(other, host, array):
            return f"it shares its list with {other.name}, which was not seen to pass there"
    return None


def _uses_list(package: Package, host: Host, array: Node) -> bool:
    """Whether that array is one of the package's lists of tested hosts."""
    with suppress(Unreadable):
        return any(tested.span.holds(array.span) for tested in host.tested_lists(package))
    return False


def _next_fixes(family: Family, to_adopt: Mapping[str, list[tuple[Host, str]]]) -> Report:
    """Returns the findings to fix next. The caller applies their edits and asks again, until none is left.

    First the versions are added to the lists. Once all are there, the manifests and docs that repeat a list follow.
    """
    adopters = [package for package in family.packages if package.path in to_adopt]
    additions = []
    for package in adopters:
        for host, version in to_adopt[package.path]:
            if version not in host.tested_versions(package):
                additions.append(_addition(package, host, version))
                break  # Two edits to one list could overlap, so a further version waits for the next round.
    if additions:
        return Report(family.root, packages=(), findings=tuple(additions))
    return engine.check(family.copy_with(packages=adopters), _RULES_THAT_FOLLOW)


def _addition(package: Package, host: Host, version: str) -> Finding:
    """Returns the edits that add the version to the package's list, as a finding, since `fix` applies only those."""
    array = host.tested_lists(package)[0]  # the main list; `check --fix` copies it to the others
    message = f"{version} is not listed"
    edits = _insertion(array, version)
    return Finding("hosts/stale-list", "error", package.name, array.span.locate(), message, "Add it.", edits=edits)


def _insertion(array: Node, version: str) -> tuple[Edit, ...]:
    """Returns the edits that add the version to the list, in the list's own order, quotes and line breaks."""
    items = list(array)
    if not items:
        return (array.span.replace(f'["{version}"]'),)
    predecessor = _predecessor(items, version)
    goes_first = predecessor is None
    neighbour = (predecessor or items[0]).span  # the item whose style is copied
    quote = neighbour.text[0]
    literal = f"{quote}{version}{quote}"
    own_line = _own_line(neighbour)
    if own_line:  # The list has one item on each line.
        return _new_line(literal, neighbour, own_line, goes_first=goes_first)
    separator = "," if _COMMA_WITHOUT_SPACE.search(array.span.text) else ", "
    if goes_first:
        return (neighbour.before.replace(literal + separator),)
    return (neighbour.after.replace(separator + literal),)


def _new_line(literal: str, neighbour: Span, neighbours_line: re.Match[str], *, goes_first: bool) -> tuple[Edit, ...]:
    """Returns the edits that put a list item on a new line, above its neighbour if it goes first, and else below."""
    line = neighbours_line["indent"] + literal
    if goes_first:
        return (neighbour.lines.before.replace(f"{line},\n"),)
    # The new item goes after the neighbour's whole line, so that a comment on that line stays with the neighbour.
    if neighbours_line["comma"]:
        return (neighbour.lines.after.replace(f"{line},\n"),)
    # The neighbour was the last item, in a list with no trailing comma.
    return neighbour.after.replace(","), neighbour.lines.after.replace(f"{line}\n")


def _predecessor(items: list[Node], version: str) -> Node | None:
    """Returns the item to put the version after, or None to put it first. The list may be sorted either way."""
    numbers = [versions.numbers(item.text) for item in items]
    is_descending = numbers != sorted(numbers) and numbers == sorted(numbers, reverse=True)
    for item in reversed(items):
        is_newer = versions.numbers(item.text) > versions.numbers(version)
        stands_before_version = is_newer if is_descending else not is_newer
        if stands_before_version:
            return item
    return None


def _own_line(item: Span) -> re.Match[str] | None:
    """Returns the item's line, if it has it to itself: `  "2.1.0", // the floor`."""
    pattern = rf"(?P<indent>[ \t]*){re.escape(item.text)}(?P<comma>,?)[ \t]*((//|#).*)?[\r\n]+"
    return re.fullmatch(pattern, item.lines.text)
