"""A real OpenCode host with a scripted model, which serves any number of scratch projects."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from plugfam.hosts.opencode import binaries, home
from plugfam.hosts.opencode.project import Project
from plugfam.hosts.opencode.project1 import Project1
from plugfam.hosts.opencode.project2 import Project2
from plugfam.hosts.opencode.server import Server, serve
from plugfam.hosts.opencode.witness import Witness
from plugfam.live.errors import InstallError
from plugfam.live.sandbox import Sandbox, refuse_config_above
from plugfam.live.scripted_model import ScriptedModel
from plugfam.packagers.npm import command as npm
from plugfam.packagers.package_json.dependencies import runtime_dependencies
from plugfam.readers.regex import Regex
from plugfam.workspace import git

TIMEOUT_SECONDS = 60

_REGISTRY_SETTING = Regex("(@.+:)?registry")  # registry, @acme:registry
_CREDENTIALS = Regex("(?<=//)[^/]*@")  # the `me:secret@` of https://me:secret@registry.example/


class RunningOpenCode:
    """Get one from `start`."""

    def __init__(self, server: Server, model: ScriptedModel, sandbox: Sandbox, binary: Path) -> None:
        self.binary = binary
        self.server = server
        self.model = model
        self.version = server.version
        self.generation = binaries.generation(server.version)
        self.home = sandbox.home
        self._root = sandbox.root
        self._git_addresses: dict[Path | str, str] = {}  # of each plugin that was prepared for installing
        # OpenCode 1 does not say whether a plugin loaded, so a small plugin of ours, the witness, watches for that.
        self._witness = Witness(server, self.home) if self.generation == 1 else None

    def project(
        self,
        plugin: Path | str | None,
        options: Mapping[str, Any] | None = None,
        config: Mapping[str, Any] | None = None,
        files: Mapping[str, str] | None = None,
    ) -> Project:
        """A new folder that holds `files` and an opencode.json of `config` and the plugin with its `options`.

        `plugin` is a release tree, which the host installs from Git, or a Git spec. Nothing loads before the
        first request, so the folder can still be prepared.
        """
        spec = self._git_address(plugin) if plugin else None
        folder = self._new_folder("project")
        project: Project
        if self._witness:  # Only OpenCode 1 has one.
            project = Project1(self.server, self.model, folder, spec, self._witness)
        else:
            project = Project2(self.server, self.model, folder, spec)
        texts = {"opencode.json": json.dumps(project.config(options, config or {}))}
        texts.update(files or {})
        for name, text in texts.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="")
        return project

    def environment(self) -> dict[str, str]:
        """Returns a new sandboxed environment, for a test that starts `binary` itself, such as for the terminal UI."""
        return home.create_sandbox(self._new_folder("process"), self.version, self.model.url).environment

    def _git_address(self, plugin: Path | str) -> str:
        """Returns the Git address, such as `git+file:///tmp/repo`, from which the host can install the plugin offline.

        `plugin` is such an address already, or a folder, which is then committed to a scratch repository.
        """
        if plugin in self._git_addresses:
            return self._git_addresses[plugin]
        if isinstance(plugin, str):
            spec = plugin
            self._fill_npm_cache(spec)
        else:
            # Go through Git, as a user does. Given a plain folder, the host silently skips some layouts.
            spec = git.install_spec(plugin, self._new_folder("repository"))
            if runtime_dependencies(plugin):
                self._fill_npm_cache(spec)
        self._git_addresses[plugin] = spec
        return spec

    def _fill_npm_cache(self, spec: str) -> None:
        """Downloads the plugin's dependencies into the host's npm cache, so the host needs no network or token."""
        scratch = self._new_folder("install")
        try:
            npm.download(spec, "--prefix", scratch, "--cache", self.home / ".npm", cwd=scratch)
            settings = json.loads(npm.run("config", "list", "--json", cwd=scratch))
        except npm.NpmError as error:
            raise InstallError(f"cannot install the plugin: {error}") from error
        # The cache is keyed by address, so the host needs the registries' addresses, less any user and password.
        lines = []
        for key, value in settings.items():
            if _REGISTRY_SETTING.fullmatch(key):
                address = _CREDENTIALS.sub("", str(value))
                lines.append(f"{key}={address}\n")
        (self.home / ".npmrc").write_text("".join(lines), encoding="utf-8")

    def _new_folder(self, purpose: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{purpose}-", dir=self._root))


@contextmanager
def start(
    version: str, *, binary: Path | None = None, env: Mapping[str, str] | None = None, timeout: float = TIMEOUT_SECONDS
) -> Iterator[RunningOpenCode]:
    """Run that version of OpenCode, or `binary` as that version. No process or folder outlives the block.

    The host gets PATH and `env` and nothing else of the caller's environment. `timeout` bounds each wait for it.
    """
    binary = binary or binaries.get(version)
    with tempfile.TemporaryDirectory(prefix="plugfam-") as name, ScriptedModel() as model:
        root = Path(name).resolve()
        refuse_config_above(root, home.CONFIG_PATTERNS, "OpenCode")
        sandbox = home.create_sandbox(root, version, model.url)
        sandbox.environment.update(env or {})
        with serve(version, binary, sandbox, timeout) as server:
            yield RunningOpenCode(server, model, sandbox, binary)
