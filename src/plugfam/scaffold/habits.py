"""Works out what a new plugin copies from the existing ones: a parent folder, a licence, an npm scope and a URL."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from plugfam import hosts, packagers
from plugfam.surface import version
from plugfam.workspace import git, marketplaces
from plugfam.workspace.members import DEFAULT_FOLDER
from plugfam.workspace.package import Package

_PLUGIN_FOLDER = "plugins"
_LICENSE_FILE = re.compile(r"(licen[cs]e|copying)(\.(md|txt))?", re.IGNORECASE)  # LICENSE, Licence.md
_ONE_FOLDER_DEEP = re.compile(r"(\./)?(?P<parent>[\w./-]+)/\*\*?/?")  # packages/*, ./libs/**
_PLAIN_ADDRESS = re.compile(r"[\w.-]+(/[\w.-]+)+", re.ASCII)  # github.com/acme/plugins
_NOT_IN_A_NAME = re.compile(r"[^a-z0-9]+")  # the space in "my plugins"


def parent_folder(root: Package, family: Sequence[Package], new_hosts: Sequence[hosts.Host]) -> str:
    """Returns the folder in which a new plugin goes.

    The first choice is where the plugins of the same host are. The second is a folder of the workspace, such as the
    `libs` of `libs/*`. The last is packages/ for an npm package, and plugins/ for any other plugin.
    """
    is_npm_package = any(host.takes_npm_packages for host in new_hosts)
    main_host = new_hosts[0]  # a package's kind is that of its first host
    siblings = [package for package in family if package.path != root.path and main_host in package.hosts]
    if siblings:
        return _commonest(posixpath.dirname(package.path) or "." for package in siblings)

    patterns = packagers.member_patterns(root)
    for pattern in patterns or [f"{DEFAULT_FOLDER}/*"]:
        found = _ONE_FOLDER_DEEP.fullmatch(pattern)
        if not found:  # a pattern such as `tools/cli` has no room for another package
            continue
        has_plugins = any(package.hosts and package.path.startswith(f"{found['parent']}/") for package in family)
        if is_npm_package or has_plugins:  # a workspace is for npm packages, unless it holds plugins already
            return found["parent"]
    return DEFAULT_FOLDER if is_npm_package else _PLUGIN_FOLDER


def license_id(root: Package, family: Sequence[Package]) -> str:
    return root.manifest["license"].text or _commonest(package.manifest["license"].text for package in family)


def license_files(root: Package, family: Sequence[Package]) -> dict[str, bytes]:
    """Returns the licence file to copy, by name: the root's, or else that of a package with the usual licence."""
    wanted = license_id(root, family)
    with_that_license = [package for package in family if package.manifest["license"].text == wanted]
    for package in [root, *with_that_license]:
        for name in package.files.names(package.path):
            if _LICENSE_FILE.fullmatch(name) and package.has(name):
                return {name: package.binary(name).raw}
    return {}


def npm_scope(family: Sequence[Package]) -> str:
    """`@acme/` where most of its npm packages have that scope."""
    names = [package.name for package in family if package.is_npm_package]
    scopes = Counter(name[: name.find("/") + 1] for name in names)
    return scopes.most_common(1)[0][0] if scopes else ""


def repository(root: Package, family: Sequence[Package]) -> version.Repository | None:
    """Returns the repository's address as a manifest states it, else as the remote `origin` has it."""
    stated = [version.repository(package) for package in [root, *family]]
    with suppress(git.GitError):  # there may be no repository, or no remote
        stated.append(version.parse_repository(git.run("config", "remote.origin.url", cwd=root.folder)))
    for found in stated:
        # The address is pasted into the new files, so it may have no quotes, spaces or the like.
        if found and _PLAIN_ADDRESS.fullmatch(f"{found.host}/{found.path}"):
            return found
    return None


def marketplace_name(root: Package, host: hosts.Host) -> str:
    """Returns the name of the marketplace that will list the new plugin for this host.

    If the host has no marketplace file yet, the name is taken from another host's file, or else from the root folder.
    """
    files = marketplaces.files_in(root)
    if host.marketplace in files:
        return root.data(host.marketplace)["name"].text
    name = root.data(files[0])["name"].text if files else root.folder.name
    slug = _NOT_IN_A_NAME.sub("-", name.lower()).strip("-")  # `my-plugins` for "My Plugins"
    return slug or _PLUGIN_FOLDER  # a name with no Latin letter or digit leaves nothing


def _commonest(values: Iterable[str]) -> str:
    counts = Counter(value for value in values if value)
    return counts.most_common(1)[0][0] if counts else ""
