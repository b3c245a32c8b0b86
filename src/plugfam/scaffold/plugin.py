"""`plugfam new`: works out a new plugin's files and its entries in the family's files, and then writes them."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from plugfam import hosts
from plugfam.check import engine, fix, registry
from plugfam.check.scope import find_family
from plugfam.hosts.starter import NewPlugin, Starter
from plugfam.model import Refusal, Report, Unreadable, listed, plural
from plugfam.packagers.package_json import joining
from plugfam.scaffold import entries, habits
from plugfam.similar import did_you_mean
from plugfam.surface import version
from plugfam.workspace import config
from plugfam.workspace.boundary import is_inside, repository_root
from plugfam.workspace.discovery import NoPackage, discover
from plugfam.workspace.files import Files, is_under, join
from plugfam.workspace.package import Package

FIRST_VERSION = "0.1.0"
MAX_NAME_LENGTH = 50  # with `_greet` after it, still within the 64 characters of a tool's or a skill's name
_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")  # release-notes


def write(folder: Path, name: str, kinds: Sequence[str]) -> Iterator[str]:
    """Writes the plugin into the family at `folder`, and yields what to tell the user. A refusal writes nothing."""
    if not _NAME.fullmatch(name) or len(name) > MAX_NAME_LENGTH:
        raise Refusal(
            f"`{name}` is not a name that every host takes. Use up to {MAX_NAME_LENGTH} lower-case letters, digits "
            "and dashes, with a letter first, as in `release-notes`."
        )
    new_hosts = _hosts_named(kinds)
    try:
        root, family = _read_repository(folder)
        plugin = _new_plugin(name, new_hosts, root, family)
        starters = {host: _starter(host, plugin, root) for host in new_hosts}
        license_files = habits.license_files(root, family)
        own_files = _own_files(plugin, starters) | (license_files or _license_notice(plugin, starters))
        family_files = entries.family_files(root, family, plugin, starters)
    except Unreadable as error:
        raise config.bad_config(error.span, error.message, error.help) from None

    changes = [fix.Change(f"{plugin.folder}/{path}", None, data) for path, data in own_files.items()]
    for path, data in family_files.items():
        changes.append(fix.Change(path, root.binary(path).raw if root.has(path) else None, data))
    _write_all(folder, changes)
    generated, findings_left = _generated_files(
        folder, plugin
    )  # this checks the plugin, so the files must be on disk first
    _write_all(folder, generated)

    yield from _list_changes([*changes, *generated])
    yield ""
    if any(host.takes_npm_packages for host in new_hosts):
        yield from joining.advice(root)  # such as to update the lock file
    if findings_left:
        findings = plural(findings_left, "finding")
        yield f"This family asks for more than the plugin has yet: `plugfam check` shows {findings}."
    check_command = "`plugfam live`" if any(host.runner() for host in new_hosts) else "`plugfam check`"
    yield f"Next: run {check_command}, commit, and run `plugfam release {name}`."


def _hosts_named(kinds: Sequence[str]) -> list[hosts.Host]:
    """Returns the hosts of those kinds. It refuses an unknown one, and hosts that cannot share a folder."""
    known = [host.kind for host in hosts.installed()]
    for kind in kinds:
        if kind not in known:
            raise Refusal(f"No host is named `{kind}`. {did_you_mean(kind, known)}There are {listed(known)}.")
    chosen = [host for host in hosts.installed() if host.kind in kinds]
    for host in chosen:
        # Agent Zero is such a host. The others can keep their manifests side by side in one folder.
        needs_folder_to_itself = not host.shares_folder and not host.takes_npm_packages
        if needs_folder_to_itself and len(chosen) > 1:
            raise Refusal(f"A plugin for {host.title} serves no other host. Run `plugfam new` for it alone.")
    return chosen


def _read_repository(folder: Path) -> tuple[Package, list[Package]]:
    """Returns the repository's root as a Package, through which its files are read, and the packages that it has."""
    top = repository_root(folder)
    if top and top != folder:
        raise Refusal(f"Run `plugfam new` in {top}, the repository's root.")
    files = Files(folder, folder, {})
    settings = files.read_text(config.FILE) if files.is_file(config.FILE) else None
    root = Package(".", files, config.Config(".", settings))
    try:
        family = discover([folder]).packages
    except NoPackage:  # the new plugin is the first
        return root, []
    is_root_the_only_plugin = len(family) == 1 and family[0].folder == folder and bool(family[0].hosts)
    if is_root_the_only_plugin:
        raise Refusal("This repository is one plugin, and would ship the new one. Move it to a subfolder first.")
    return root, family


def _new_plugin(name: str, new_hosts: list[hosts.Host], root: Package, family: list[Package]) -> NewPlugin:
    """Returns the new plugin's place, tag, licence and address. It refuses a name that is taken."""
    path = join(habits.parent_folder(root, family, new_hosts), name)
    if os.path.lexists(root.folder / path):
        raise Refusal(f"{path} is there already. Choose another name.")
    for package in family:
        if package.path == root.path:  # the repository itself may have the new plugin's name
            continue
        bare_name = package.name.rpartition("/")[2].replace("_", "-")  # `my-notes` for `@acme/my_notes`
        if name in (package.folder.name, bare_name):
            raise Refusal(f"{package.path} has the name `{name}` already. Choose another.")

    # The tag's form depends on the package's name and settings, so make a Package for the folder that is not there yet.
    future_package = Package(path, root.files, root.config)
    scope = habits.npm_scope(family)
    if any(host.takes_npm_packages for host in new_hosts):
        future_package.name = scope + name
    repository = habits.repository(root, family)
    return NewPlugin(
        name=name,
        kinds=[host.kind for host in new_hosts],
        folder=path,
        version=FIRST_VERSION,
        description="Greets a person by name.",
        tag=version.tag(future_package, FIRST_VERSION),
        scope=scope,
        license=habits.license_id(root, family),
        owner=repository.path.partition("/")[0] if repository else root.folder.name,
        address=f"https://{repository.host}/{repository.path}" if repository else "",
    )


def _starter(host: hosts.Host, plugin: NewPlugin, root: Package) -> Starter:
    starter = host.starter(plugin.copy_with(marketplace=habits.marketplace_name(root, host)))
    if starter is None:
        raise Refusal(f"`plugfam new` has no template for {host.title}.")
    return starter


def _own_files(plugin: NewPlugin, starters: Mapping[hosts.Host, Starter]) -> dict[str, bytes]:
    """Returns the files in the plugin's folder, by path. `starters` has each host's files and part of the README."""
    files = {".gitignore": "__pycache__/\n", "CHANGELOG.md": plugin.render(__package__, "CHANGELOG.md")}
    readme = [f"# {plugin.name}\n", f"{plugin.description}\n", "## Install\n"]
    for host, starter in starters.items():
        files.update(starter.files)
        readme += [f"### {host.title}\n", starter.install]
    readme += [starter.sections for starter in starters.values() if starter.sections]

    kinds_with_skill = [host.kind for host, starter in starters.items() if starter.takes_skill]
    if kinds_with_skill:  # those hosts share one sample skill, whose test must name only them
        with_skill = plugin.copy_with(kinds=kinds_with_skill)
        files[f"skills/{plugin.name}-greet/SKILL.md"] = with_skill.render(__package__, "SKILL.md")
        files[f"tests/test_{plugin.identifier}_skill.py"] = with_skill.render(__package__, "test_skill.py")
        readme.append(with_skill.render(__package__, "skills.md"))
    readme.append(plugin.render(__package__, "testing.md"))
    files["README.md"] = "\n".join(readme)
    return {path: text.encode() for path, text in files.items()}


def _license_notice(plugin: NewPlugin, starters: Mapping[hosts.Host, Starter]) -> dict[str, bytes]:
    """Returns a LICENSE file if a host needs one. The text grants nothing new, since the author chooses the licence."""
    if any(starter.needs_license_file for starter in starters.values()):
        return {"LICENSE": plugin.render(__package__, "LICENSE").encode()}
    return {}


def _generated_files(folder: Path, plugin: NewPlugin) -> tuple[list[fix.Change], int]:
    """Returns what `check --fix` makes for the plugin, such as blocks and PNG icons, and how many findings are left."""

    def check_plugin(overlay: Mapping[str, bytes]) -> Report:
        return engine.check(find_family([folder], [plugin.folder], overlay=overlay), registry.select())

    def check_blocks(overlay: Mapping[str, bytes]) -> Report:
        return engine.check(find_family([folder], overlay=overlay).without_search(), registry.select(["blocks"]))

    fixed = fix.in_memory(check_plugin)
    changes = [change for change in fixed.changes if is_under(change.path, plugin.folder)]
    # The family's README may list its plugins. Nothing else outside the new folder is ours to fix.
    changes += [change for change in fix.in_memory(check_blocks).changes if change.path.lower() == "readme.md"]
    return changes, len(fixed.report.findings)


def _write_all(folder: Path, changes: Sequence[fix.Change]) -> None:
    """Writes the changes. It looks at every path first, so that a link out of the repository leaves nothing written."""
    for change in changes:
        if not is_inside(folder / change.path, folder):
            raise Refusal(f"{change.path} lies outside the repository.")
    for change in changes:
        refusal = fix.write(folder, change)
        if refusal:
            raise Refusal(refusal)


def _list_changes(changes: Sequence[fix.Change]) -> list[str]:
    created = sorted(change.path for change in changes if change.before is None)
    extended = sorted({change.path for change in changes}.difference(created))
    return [f"Wrote {path}" for path in created] + [f"Added it to {path}" for path in extended]
