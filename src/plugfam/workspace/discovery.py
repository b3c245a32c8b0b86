"""Finds the packages under some paths, and their family: all the packages that are checked together.

It knows a workspace, a marketplace, packages/*, plugins/*, a single package, and checkouts side by side.
"""

import os
import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from plugfam import hosts, packagers
from plugfam.model import Record, Refusal, Unreadable, listed
from plugfam.workspace import config, manifests, marketplaces, members, plugin_search
from plugfam.workspace.boundary import is_repository, repository_root
from plugfam.workspace.clone import is_in_clone
from plugfam.workspace.config import Config
from plugfam.workspace.family_top import PLUGIN_FOLDER, top_of_family
from plugfam.workspace.files import Files, join
from plugfam.workspace.package import Listing, Package
from plugfam.workspace.selectors import selector_hint, selects


class Family(Record):
    root: Path
    packages: list[Package]  # the ones to work on; each knows the rest as its `family`
    start_folders: tuple[Package, ...] = ()  # what the user asked to check; `check` reports a missed plugin there
    left_out: tuple[Package, ...] = ()  # what --changed spares, though its verdict stands for them too
    marketplaces: tuple[Package, ...] = ()  # the folders that only list plugins: `check` alone works on them

    @property
    def members(self) -> list[Package]:
        """Every package of the family, even those that this run does not work on."""
        return self.packages[0].family

    def with_marketplaces(self) -> "Family":
        return self.copy_with(packages=[*self.marketplaces, *self.packages], marketplaces=())

    def without_search(self) -> "Family":
        """Turns off the search for unchecked plugins, as a run of chosen rules does not speak for the whole tree."""
        return self.copy_with(start_folders=())

    def only(self, selectors: Sequence[str]) -> "Family":
        """Narrows the run to the packages that --package names. Marketplaces and missed plugins then go unchecked."""
        if not selectors:
            return self
        selected: set[Package] = set()
        for selector in selectors:
            matching = [package for package in self.packages if selects(selector, package)]
            if not matching:
                raise Refusal(f"No package matches `{selector}`. {selector_hint(selector, self.packages)}")
            selected.update(matching)
        return Family(self.root, [package for package in self.packages if package in selected])


class NoPackage(Refusal):
    def __init__(self, start: Package) -> None:
        names = listed(sorted(hosts.manifest_names()), "or")
        hint = f"plugfam looks for {names} there, in its workspaces and in its subfolders."
        super().__init__(f"No package found in {start.folder}. {hint}")
        self.start = start


def discover(paths: Sequence[Path], overlay: Mapping[str, bytes] | None = None) -> Family:
    """Finds the packages under `paths`. `overlay` has bytes that stand in for files, by path from the family's root."""
    starts = [_folder_at(path) for path in paths or [Path()]]
    # A package is compared with its siblings, so the search begins above it, at the folder that holds them all.
    tops = [top_of_family(start) for start in starts]
    repositories = [repository_root(top) or top for top in tops]
    search = _Search(Path(os.path.commonpath(repositories)), overlay or {})

    asked_for: set[Package] = set()
    try:
        for start, top in zip(starts, tops, strict=True):
            asked_for.update(search.packages_under(start, top))
    except Unreadable as error:
        raise config.bad_config(error.span, error.message, error.help) from None

    packages = [package for package in search.finish() if package in asked_for]
    marketplaces_under_starts = []
    for holder in search.marketplaces.values():
        if any(holder.folder.is_relative_to(start) for start in starts):
            marketplaces_under_starts.append(holder)
    return Family(search.root, packages, tuple(search.start_folders), marketplaces=tuple(marketplaces_under_starts))


def _folder_at(path: Path) -> Path:
    return path.resolve() if path.is_dir() else path.resolve().parent


class _Search:
    """Gathers the packages and configs around the folders that the user named, each package and config once."""

    def __init__(self, root: Path, overlay: Mapping[str, bytes]) -> None:
        self.root = root
        self.found: dict[str, Package] = {}  # by path
        self.marketplaces: dict[str, Package] = {}  # the folders that list plugins and are no package, by path
        self.configs: dict[str, Config] = {}  # by folder
        self.start_folders: list[Package] = []  # the PATH arguments, which need not be packages
        self._overlay = overlay

    def packages_under(self, start: Path, top: Path) -> list[Package]:
        """Records every package of the family whose top folder is `top`, and returns those that `start` asks for.

        Those are the packages under `start`, else the innermost package around `start`, else `start` itself.
        """
        start_path = start.relative_to(self.root).as_posix()
        top_path = top.relative_to(self.root).as_posix()
        files = Files(self.root, repository_root(top) or top, self._overlay)
        top_folder = self._open(top_path, files, Config(top_path))
        family = self._add_family(top_folder)
        self.start_folders.append(self._open(start_path, files, top_folder.config))

        inside = [package for package in family if package.folder.is_relative_to(start)]
        if not inside and start != top:  # a folder that the workspace leaves out may be a family of its own
            inside = self._add_family(self._open(start_path, files, top_folder.config))
        if inside:
            return inside

        around = [package for package in family if start.is_relative_to(package.folder)]
        if around:
            innermost = max(around, key=lambda package: len(package.folder.parts))
            return [innermost]

        folder = self._open(start_path, files, top_folder.config)
        if not _is_package_without_manifest(folder):
            raise NoPackage(folder)
        package = self.marketplaces.pop(start_path, folder)  # a marketplace that was asked for counts as a package
        return [self.found.setdefault(start_path, package)]

    def finish(self) -> list[Package]:
        """Gives each package that was found its family, manifest, name and hosts. Returns the packages, by path."""
        family = sorted(self.found.values(), key=lambda package: package.path)
        # The PATH arguments and the marketplaces are no members, but their checks look packages up in the family too.
        holders = list(self.marketplaces.values())
        for folder in [*family, *self.start_folders, *holders]:
            folder.family = family
            folder.marketplaces = holders
        _set_manifests(family)
        _set_names(family)
        _set_hosts(family)
        for found_config in self.configs.values():
            found_config.check_selectors(family)  # only now are the names known that a config may select
        return family

    def _open(self, path: str, files: Files, inherited: Config) -> Package:
        """Returns the folder as a Package. Its config is its own plugfam.toml if it has one, else `inherited`."""
        if path not in self.configs:
            config_path = join(path, config.FILE)
            if config_path in self._overlay or os.path.lexists(self.root / config_path):
                self.configs[path] = Config(path, files.read_text(config_path))
        return Package(path, files, self.configs.get(path, inherited))

    def _add_family(self, top: Package) -> list[Package]:
        """Finds every package below the folder `top`, records the packages in `found`, and returns them."""
        packages = self._workspace_packages(top)
        if not packages:  # `top` is neither a package nor a workspace, so it may hold several of those side by side
            for child in self._folders_inside(top):
                packages += self._workspace_packages(child)
                if is_repository(child.folder):  # the two searches after this loop enter no other repository
                    packages += self._in_plugin_folders(child, known=packages)
                    packages += self._in_subfolders(child, known=packages)
                    packages = self._with_plugins_at_any_depth(child, packages)
        packages += self._in_plugin_folders(top, known=packages)
        packages += self._in_subfolders(top, known=packages)
        packages = self._with_plugins_at_any_depth(top, packages)
        # A package that was found from an earlier path stays the same object.
        return [self.found.setdefault(package.path, package) for package in packages]

    def _with_plugins_at_any_depth(self, top: Package, known: list[Package]) -> list[Package]:
        """Returns `known`, and each plugin that has a manifest like Claude Code's or that a marketplace lists.

        Such a plugin may lie in any folder below `top`, even in a folder that is also an npm package.
        """
        packages = {package.path: package for package in known}
        holders = []  # the folders that have a marketplace file
        for path in plugin_search.folders_with_plugin_files(top, packages):
            folder = self._open(path, top.files, top.config)
            if any(folder.has(host.manifest) for host in hosts.sharing_hosts()):
                packages.setdefault(path, _as_plugin(folder))
            if marketplaces.files_in(folder):
                holders.append(folder)
        # A listed plugin needs no manifest, so the walk above may have passed it.
        for holder in holders:
            for file in marketplaces.files_in(holder):
                with suppress(Unreadable):  # the `marketplace` contract reports it
                    self._add_listed(holder, file, packages)
        # A folder that only lists plugins is no package, but its marketplace file must still be checked.
        for holder in holders:
            as_package = packages.get(holder.path)
            if as_package and manifests.is_tooling_of_only_plugin(as_package, packages.values()):
                del packages[holder.path]
            if holder.path not in packages and holder.path not in self.found:
                self.marketplaces[holder.path] = _as_marketplace(holder)
        return list(packages.values())

    def _add_listed(self, holder: Package, file: str, packages: dict[str, Package]) -> None:
        """Adds to `packages` each local plugin that the marketplace `file` lists, and tells each where it is listed."""
        marketplace = marketplaces.read(holder, file)
        for position, entry in enumerate(marketplace.entries):
            path = _listed_folder(entry, holder)
            if path is None:  # the plugin is in another repository, or its folder is missing
                continue
            package = packages.get(path) or self._open(path, holder.files, holder.config)
            package.listings.append(Listing(marketplace.host.kind, holder.path, file, position))
            if path not in packages:
                packages[path] = _as_plugin(package)  # after the line above, since the listing tells its host

    def _workspace_packages(self, root: Package) -> list[Package]:
        """Returns the workspace's members, after the root itself if that is a package too."""
        packages = [self._open(path, root.files, root.config) for path in members.member_paths(root)]
        for package in packages:
            package.workspace = root.path
        # A root with a manifest and no members is a single package. A root with members often only holds them.
        if manifests.has_manifest(root) and (not packages or _is_root_a_package(root)):
            return [root, *packages]
        return packages

    def _in_plugin_folders(self, holder: Package, known: list[Package]) -> list[Package]:
        """Returns the plugins in plugins/ and the like, which no workspace names, since npm does not install them."""
        known_paths = {package.path for package in known}
        plugins = []
        for folder in filter(holder.has_folder, _plugin_folders()):
            for path in holder.files.subfolders(join(holder.path, folder)):
                package = self._open(path, holder.files, holder.config)
                if path not in known_paths and _is_tracked_plugin(package):
                    plugins.append(_as_plugin(package))
        return plugins

    def _in_subfolders(self, holder: Package, known: list[Package]) -> list[Package]:
        """Returns the plugins right inside `holder` that no workspace names, such as a second one in tui/."""
        known_paths = {package.path for package in known}
        plugins = []
        for path in holder.files.subfolders(holder.path):
            is_hidden = posixpath.basename(path).startswith(".")  # such as .opencode/, a project's own settings
            if is_hidden or path in known_paths or plugin_search.reason_to_skip(path, holder.path, known_paths):
                continue
            package = self._open(path, holder.files, holder.config)
            with suppress(Unreadable):  # `check` reports the folder later, as a plugin that was not checked
                if _is_separate_plugin(package, known):
                    plugins.append(_as_plugin(package))
        return plugins

    def _folders_inside(self, holder: Package) -> Iterator[Package]:
        """Yields each ordinary folder right inside `holder`. A folder that is a repository reads only its own files."""
        for name in holder.files.names(holder.path):
            folder = holder.folder / name
            if not holder.has_folder(name) or name.startswith(".") or name == "node_modules" or folder.is_symlink():
                continue
            repository = folder if is_repository(folder) else holder.files.repository
            yield self._open(join(holder.path, name), holder.files.in_repository(repository), holder.config)


def _listed_folder(entry: marketplaces.Entry, holder: Package) -> str | None:
    """Returns the folder that a marketplace entry points at, or None if the repository has no such folder.

    A link is followed, so that two ways to one plugin give one package.
    """
    try:
        path = entry.folder(holder)
        if path is None or not holder.files.is_link(path):
            return path
        holder.files.names(path)  # called only to raise Unreadable for a link that leaves the repository
    except Unreadable:
        return None
    return (holder.files.root / path).resolve().relative_to(holder.files.root).as_posix()


def _as_plugin(package: Package) -> Package:
    """Makes a host's file, such as .claude-plugin/plugin.json, the package's manifest. Returns the package.

    A package.json beside that file then describes only a helper of the plugin, such as its server.
    """
    with suppress(Unreadable):  # `check` reports the file
        plugin_hosts = manifests.hosts_of(package, is_used=False)
        # If the first host is OpenCode or Agent Zero, its manifest is the package's already.
        if plugin_hosts and plugin_hosts[0] in hosts.sharing_hosts():  # Claude Code, Codex and the like
            names = [host.manifest for host in plugin_hosts]
            present = [name for name in names if package.has(name)]
            package.plugin_manifest = present[0] if present else names[0]  # a listed plugin may have no manifest
    return package


def _as_marketplace(holder: Package) -> Package:
    """Marks the folder as one that only lists plugins, and returns it."""
    holder.is_only_marketplace = True
    holder.plugin_manifest = marketplaces.files_in(holder)[0]  # stands in for the manifest that it lacks
    holder.name = "marketplace" if holder.path == "." else f"marketplace ({holder.path})"
    return holder


def _plugin_folders() -> list[str]:
    folders = [PLUGIN_FOLDER]
    for host in hosts.installed():
        folders += [folder for folder in host.plugin_folders if folder not in folders]
    return folders


def _is_package_without_manifest(folder: Package) -> bool:
    """Whether a folder with no manifest can still be checked: it has a config, marketplace, hooks or plugin files."""
    if folder.config.source or marketplaces.files_in(folder) or manifests.hosts_of(folder, is_used=False):
        return True
    hook_files = [facts.file for facts in hosts.all_hook_facts() if facts.file]
    if any(folder.has(path) for path in [*hook_files, hosts.PLUGIN_HOOKS_FILE]):
        return True
    return any(folder.has_folder(f"{name}/{PLUGIN_FOLDER}") for name in hosts.project_folders())


def _is_tracked_plugin(package: Package) -> bool:
    """Whether some host takes the folder for a plugin, and Git does not ignore its manifest."""
    try:
        is_plugin = bool(manifests.hosts_of(package, is_used=False))
        return is_plugin and is_in_clone(package, package.manifest_path)
    except Unreadable:
        return False  # `check` reports the folder later, as a plugin that was not checked


def _is_separate_plugin(package: Package, known: list[Package]) -> bool:
    """Whether the folder is a plugin of this repository, and no workspace, library or part of a known package."""
    if not manifests.has_manifest(package) or is_repository(package.folder) or not _is_tracked_plugin(package):
        return False
    if packagers.member_patterns(package) or manifests.shares_entry(package, known):
        return False
    return bool(manifests.hosts_of(package, is_used=manifests.is_used_by(package, known)))


def _is_root_a_package(root: Package) -> bool:
    """Whether a workspace's root is to be checked as a package, beside its members."""
    try:
        _ = root.manifest  # read only to raise Unreadable if the manifest does not parse
        return manifests.is_package_itself(root)
    except Unreadable:
        return True  # so that its manifest is reported


def _listed_name(package: Package) -> str:
    """Returns the name that marketplaces give the package, or "" if they give it none or several."""
    names = {entry.name for entry in marketplaces.entries_of(package)}
    return names.pop() if len(names) == 1 else ""


def _set_manifests(family: list[Package]) -> None:
    """Tells each package whether its manifest is its package.json, or that of a host such as Claude Code."""
    for package in family:
        with suppress(Unreadable):  # `check` reports a manifest that does not parse
            package.is_npm_package = hosts.is_npm_package(package)
            if package.is_npm_package and manifests.describes_only_tooling(package):
                _as_plugin(package)  # the host's manifest takes the place of the package.json


def _set_names(family: list[Package]) -> None:
    """Names each package after its manifest, else its marketplace entry, else its folder, and notes shared names."""
    for package in family:
        with suppress(Unreadable):  # it keeps its folder's name, and `check` reports the manifest
            if not package.is_only_marketplace:
                package.name = package.manifest["name"].text or _listed_name(package) or package.name
    counts = Counter(package.name for package in family)
    for package in family:
        package.has_namesake = counts[package.name] > 1


def _set_hosts(family: list[Package]) -> None:
    """Tells each package which hosts take it for a plugin. A package that a sibling uses may be only a library."""
    used: set[tuple[str, str]] = set()  # a workspace, and a name that one of its packages depends on
    for package in family:
        with suppress(Unreadable):  # `check` reports a manifest that does not parse
            used.update((package.workspace, dependency.key) for dependency in package.dependencies)
    for package in family:
        is_member = package.path != package.workspace  # a root is still a plugin if an example in it depends on it
        is_used = is_member and (package.workspace, package.name) in used
        with suppress(Unreadable):
            package.hosts = manifests.hosts_of(package, is_used=is_used)
