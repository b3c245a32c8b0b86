"""A real OpenCode host with a scripted model, which serves any number of scratch projects."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from plugfam import artifact
from plugfam.live import binaries
from plugfam.live.project import Project, Project1, Project2
from plugfam.live.scripted_model import ScriptedModel
from plugfam.live.server import Server, serve

TIMEOUT_SECONDS = 60


class Host:
    """Get one from `start`."""

    def __init__(self, server: Server, model: ScriptedModel, root: Path) -> None:
        self.server = server
        self.model = model
        self.version = server.version
        self.generation = binaries.generation(server.version)
        self.home = root / "home"
        self._root = root
        self._specs: dict[Path, str] = {}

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
        kind = Project1 if self.generation == 1 else Project2
        spec = self._spec(plugin) if isinstance(plugin, Path) else plugin
        path = self._new_folder("project")
        for name, text in {
            "opencode.json": json.dumps(kind.config(spec, options, config or {})),
            **(files or {}),
        }.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_text(text, encoding="utf-8", newline="")
        return kind(self.server, self.model, path, spec)

    def _spec(self, tree: Path) -> str:
        # Each host silently skips some layouts of a local folder, and loads them all from Git.
        if tree not in self._specs:
            self._specs[tree] = artifact.git_spec(tree, self._new_folder("repository"))
        return self._specs[tree]

    def _new_folder(self, purpose: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{purpose}-", dir=self._root))


@contextmanager
def start(
    version: str, *, binary: Path | None = None, env: Mapping[str, str] | None = None, timeout: float = TIMEOUT_SECONDS
) -> Iterator[Host]:
    """Run that version of OpenCode, or `binary` as that version. No process or folder outlives the block.

    The host gets PATH and `env` and nothing else of the caller's environment. `timeout` bounds each wait for it.
    """
    binary = binary or binaries.get(version)
    with tempfile.TemporaryDirectory(prefix="plugfam-") as name, ScriptedModel() as model:
        root = Path(name).resolve()
        with serve(version, binary, root, model.url, env or {}, timeout) as server:
            yield Host(server, model, root)
