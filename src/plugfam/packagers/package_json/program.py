"""Runs pnpm, bun or yarn in a scratch copy, with none of the user's settings but how to reach a registry.

Each reads settings from files of its own in the home folder, so it gets a new home. Its caches stay where they are.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from plugfam import versions
from plugfam.model import Source, Unreadable
from plugfam.packagers import ArtifactError, credentials, environment
from plugfam.packagers.npm.command import TOKEN_VARIABLES
from plugfam.packagers.package_json import install_hooks, workspaces
from plugfam.packagers.subprocesses import run_to_end
from plugfam.readers import yaml
from plugfam.readers.regex import Regex
from plugfam.workspace.package import Package

# registry, @acme:registry, //host/:_authToken, https-proxy, cafile
_CONNECTION_KEY = r"(.*registry|//.*|_auth.*|always.auth|.*proxy|ca|cafile|cert|key|strict.ssl)"
# npm_config_registry, BUN_CONFIG_TOKEN, YARN_NPM_AUTH_TOKEN, and COREPACK_INTEGRITY_KEYS for a registry's signatures
_CONNECTION_VARIABLE = Regex(
    rf"(?i)(p?npm_config|bun_config|yarn)_({_CONNECTION_KEY}|token|npm_(auth|registry|always)_\w+|https_\w+_path)"
    r"|corepack_(npm_\w+|integrity_keys)"
)
_YARN_CONNECTION_KEY = Regex(r"npm(Auth|Registr|Scopes|Always)\w*|https?[A-Z]\w*")  # npmScopes, httpsProxy
_SETTINGS_FILES = (".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml")
_VARIABLE_IN_SETTINGS = Regex(r"\$\{?(\w+)")  # `${NODE_AUTH_TOKEN}`, `$NPM_TOKEN`
# Where caches and toolchains lie in a home folder, unless the variable says otherwise.
_KEPT_FOLDERS = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "BUN_INSTALL_CACHE_DIR": ".bun/install/cache",
    "YARN_GLOBAL_FOLDER": ".yarn/berry",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_CONFIG_DIR": ".config/mise",
    "VOLTA_HOME": ".volta",
    "CARGO_HOME": ".cargo",
    "RUSTUP_HOME": ".rustup",
}
_QUOTED_VERSION = Regex(rf'"({versions.PATTERN})"')  # "1.2.3"
_NOT_FOUND = Regex(r"(?i)\bE?404\b|not found")  # `404 Not Found`
_NOT_ALLOWED = Regex(r"(?i)40[134]\b|auth")  # `ERR_PNPM_FETCH_401`, `Invalid authentication`; some answer 404
_COLOUR = Regex(r"\x1b\[[\d;]*m")  # ESC[31m
# Lines that would bury the cause of a failure.
_NOISE = Regex(
    r"(?m)^(Progress: resolved .*"  # Progress: resolved 249, reused 0
    r"|\+{10,}"  # pnpm's bar
    r"|! Corepack is about to download .*"
    r"| +at .*:\d+:\d+\)?"  # a stack: `    at Request.emit (node:events:524:28)`
    r")$\n?"
)


class ProgramError(ArtifactError):
    """The package manager failed. The message holds what it said."""


def run_offline(command: Sequence[str], package: Package, folder: Path, settings: Mapping[str, str]) -> str:
    """Runs a script of the package with no registry settings or tokens, and returns its output."""
    with _new_home(package) as (_, env):
        return _run(command, folder, {**env, **settings})


def run_online(command: Sequence[str], package: Package, folder: Path, settings: Mapping[str, str]) -> str:
    """Runs a command that needs the user's registries, such as an install, and returns its output.

    The command gets the registries' tokens too, unless the repository makes the package manager run code of its own,
    such as a pnpmfile. That code could read them.
    """
    with _new_home(package) as (home, env):
        hook = install_hooks.find(package)  # the name of a file that loads such code, if there is one
        npmrc = _npmrc_for_connections()
        yarnrc = _yarnrc_for_connections()
        variables = _connection_variables(package, [json.dumps(npmrc), json.dumps(yarnrc, default=str)])
        if hook:
            npmrc = credentials.without_credentials(npmrc)
            yarnrc = credentials.without_credentials(yarnrc)
            # Yarn fails on a variable that is not set, so a credential is emptied and not removed. One that the user
            # names in `release.env` still gets through, since `env` overrides these.
            variables = dict.fromkeys(variables, "") | credentials.without_credentials(variables)
        (home / ".npmrc").write_text("".join(f"{key}={value}\n" for key, value in npmrc.items()), encoding="utf-8")
        (home / ".yarnrc.yml").write_text(json.dumps(yarnrc, default=str), encoding="utf-8")  # JSON is YAML too.
        try:
            return _run(command, folder, {**variables, **env, **settings})
        except ProgramError as error:
            if not hook or not _NOT_ALLOWED.search(str(error)):
                raise
            how = "To give it a token, read that from a variable, and name the variable in `release.env`."
            raise ProgramError(f"{error}\nIt got no credentials, since {hook} has it run more code. {how}") from error


def lists_version(command: Sequence[str], package: Package, spec: str, settings: Mapping[str, str]) -> bool:
    """Whether a command that prints a package's versions as JSON prints one that fits the spec."""
    try:
        listing = run_online(command, package, package.folder, settings)
    except ProgramError as error:
        if _NOT_FOUND.search(str(error)):
            return False
        raise
    # A spec such as `latest` is no range, so any published version counts.
    is_dist_tag = versions.normal_range(spec) is None
    return any(is_dist_tag or versions.satisfies(version, spec) for version in _QUOTED_VERSION.findall(listing))


@contextmanager
def _new_home(package: Package) -> Iterator[tuple[Path, dict[str, str]]]:
    kept = {name: os.environ.get(name) or str(Path.home() / path) for name, path in _KEPT_FOLDERS.items()}
    with TemporaryDirectory(prefix="plugfam-home-", ignore_cleanup_errors=True) as home:
        moved = dict.fromkeys(("HOME", "USERPROFILE", "XDG_CONFIG_HOME"), home)
        yield Path(home), {**environment.for_build(package), **kept, **moved, "COREPACK_ENABLE_AUTO_PIN": "0"}


def _npmrc_for_connections() -> dict[str, str]:
    return {key: value for key, value in credentials.user_npm_settings().items() if re.fullmatch(_CONNECTION_KEY, key)}


def _yarnrc_for_connections() -> dict[str, Any]:
    kept = {}
    with suppress(OSError, Unreadable):
        settings = yaml.read(Source(".yarnrc.yml", (Path.home() / ".yarnrc.yml").read_bytes()))
        kept = {node.key: node.value for node in settings if _YARN_CONNECTION_KEY.fullmatch(node.key)}
    return kept


def _connection_variables(package: Package, user_files: Sequence[str]) -> dict[str, str]:
    """Returns the variables that say how to reach a registry, and those that a settings file names as `${NAME}`."""
    root = workspaces.root_of(package)
    texts = list(user_files)
    texts += [root.binary(name).data.decode(errors="replace") for name in _SETTINGS_FILES if root.has(name)]
    named = _VARIABLE_IN_SETTINGS.findall("\n".join(texts))
    variables = {}
    for name, value in os.environ.items():
        is_needed = name in named or _CONNECTION_VARIABLE.fullmatch(name) or name.lower().endswith("_proxy")
        # The GitHub token is only for `publish`, and the program gets a new, empty HOME.
        if is_needed and name not in (*TOKEN_VARIABLES, "HOME"):
            variables[name] = value
    return variables


def _run(command: Sequence[str], folder: Path, env: Mapping[str, str]) -> str:
    name, *arguments = command
    program = shutil.which(name)
    if not program:
        raise ArtifactError(f"this repository uses {name}, which is not on PATH: install it")
    done = run_to_end([program, *arguments], folder, env)
    if done.returncode:
        without_flags = [word for word in command if not word.startswith("-")]
        output = _NOISE.sub("", _COLOUR.sub("", done.stdout + done.stderr)).strip()
        raise ProgramError(f"`{' '.join(without_flags)}` failed:\n{output}")
    return done.stdout
