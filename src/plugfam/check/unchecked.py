"""Searches the whole tree for plugins that are in no package, so that a run cannot pass over one in silence."""

import posixpath
from collections.abc import Iterator

from plugfam import hosts, packagers
from plugfam.model import Record, Source, Span, Unreadable
from plugfam.workspace import manifests, plugin_search
from plugfam.workspace.clone import is_in_clone
from plugfam.workspace.files import Files, join
from plugfam.workspace.manifests import ManifestFile
from plugfam.workspace.package import Package

_HELP = (
    "Add its folder to the workspaces, or move it to plugins/. "
    "To leave it unchecked, add an ignore: `--add-ignores REASON` writes one."
)


class Unchecked(Record):
    at: Span
    folder: str
    message: str
    help: str
    excuse: str = ""  # why it need not be checked, if there is a reason


def find(search_root: Package, family: list[Package]) -> list[Unchecked]:
    """Returns the plugins under `search_root` that are none of `family`, and the folders that could not be searched."""
    search = _PluginSearch(search_root, family)
    search.visit(search_root.path, search_root.files)
    return search.found


class _PluginSearch:
    def __init__(self, search_root: Package, family: list[Package]) -> None:
        self.found: list[Unchecked] = []
        self._search_root = search_root
        self._family = family
        self._checked_folders = {package.path for package in family if _is_really_checked(package)}
        self._manifest_file_names = {posixpath.basename(name) for name in manifests.roles()}
        self._repository_roots: dict[Files, Package] = {}  # see `_is_ignored_by_git`

    def visit(self, folder: str, files: Files) -> None:
        """Searches a folder and all below it."""
        try:
            names = files.names(folder)
            subfolders = files.subfolders(folder)
        except Unreadable as error:
            message = f"{error.message}, so a plugin in it would not be found"
            self._record(Unchecked(error.span, folder, message, error.help), files)
            return
        if ".git" in names and files.root / folder != files.repository:  # a nested checkout has its own ignore files
            files = files.in_repository(files.root / folder)
        for name in sorted(self._manifest_file_names.intersection(names)):
            for unchecked in self._unchecked_in(join(folder, name), files):
                self._record(unchecked, files)
        for subfolder in subfolders:
            # Ignored folders are build output, and not worth the walk. For speed, ask only beside a .gitignore.
            is_skipped = ".gitignore" in names and self._is_ignored_by_git(subfolder, files)
            if not is_skipped:
                self.visit(subfolder, files)

    def _record(self, unchecked: Unchecked, files: Files) -> None:
        """Records the plugin or folder, with any reason why it need not be checked, unless Git ignores it."""
        if not self._is_ignored_by_git(unchecked.at.source.path, files):
            excuse = plugin_search.reason_to_skip(unchecked.folder, self._search_root.path, self._checked_folders)
            self.found.append(unchecked.copy_with(excuse=excuse))

    def _unchecked_in(self, path: str, files: Files) -> Iterator[Unchecked]:
        """Yields the plugin that the manifest at `path` describes, if no checked package is in its folder."""
        if not files.is_file(path):  # a folder may have a manifest's name
            return
        for manifest in manifests.manifests_at(path):  # none for a `plugin.json` outside a host's folder
            # The other role is "marketplace": a list of plugins, which is no plugin itself.
            is_unchecked = manifest.role == "package" and manifest.folder not in self._checked_folders
            if is_unchecked and self._is_plugin(manifest, files):
                message = f"The plugin of {path} is not checked"
                yield Unchecked(Source(path, b"").span(), manifest.folder, message, _HELP)

    def _is_plugin(self, manifest: ManifestFile, files: Files) -> bool:
        """Whether the manifest describes a plugin. An unreadable manifest counts as one, so that none is missed."""
        package = Package(manifest.folder, files, self._search_root.config)
        if hosts.is_package_managers_manifest(manifest.name):
            return self._is_plugin_by_content(package)
        # `a/.acme-plugin/plugin.json` describes the package `a`. If `a` is checked, it is no second plugin.
        is_in_dot_folder = package.folder.name.startswith(".")
        if is_in_dot_folder and join(package.path, "..") in self._checked_folders:
            return False
        try:
            return bool(manifests.hosts_of(package, is_used=False))
        except Unreadable:
            return True

    def _is_plugin_by_content(self, package: Package) -> bool:
        """Whether a package.json or deno.json is a plugin's. Libraries and workspaces have such a file too."""
        # `.opencode/package.json` only lists the dependencies of a project's own settings.
        if package.folder.name in hosts.project_folders():
            return False
        try:
            if manifests.shares_entry(package, self._family):
                return False
            has_members = any(member.workspace == package.path for member in self._family)
            is_workspace = has_members or packagers.member_patterns(package)
            if is_workspace and not manifests.is_package_itself(package):  # it only holds other packages
                return False
            return bool(manifests.hosts_of(package, is_used=manifests.is_used_by(package, self._family)))
        except Unreadable as error:  # it does not parse, so go by whether its text has a word such as "opencode"
            npm_hosts = [host for host in hosts.installed() if host.takes_npm_packages]
            return any(error.span.source.has(host.kind.encode()) for host in npm_hosts)

    def _is_ignored_by_git(self, path: str, files: Files) -> bool:
        """Whether Git ignores the file or folder, so that a clone would not have it."""
        if files not in self._repository_roots:
            # One Package for each repository's root folder, so that its .gitignore files are parsed only once.
            self._repository_roots[files] = Package(files.top, files, self._search_root.config)
        try:
            return not is_in_clone(self._repository_roots[files], posixpath.relpath(path, files.top))
        except Unreadable:  # in doubt, search it
            return False


def _is_really_checked(package: Package) -> bool:
    """Whether the contracts have something to check in the package, which may be just a folder with a plugfam.toml."""
    try:
        return bool(package.hosts) or manifests.has_manifest(package) or package.has(hosts.PLUGIN_HOOKS_FILE)
    except Unreadable:
        return True  # the package's own check reports the broken file
