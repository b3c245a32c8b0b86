"""The base class for driving a host that starts anew for each command, such as Claude Code or Codex."""

import json
import subprocess
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, ClassVar, Self

from plugfam.hosts import Host
from plugfam.live import process, sandbox
from plugfam.live.errors import HostError, InstallError
from plugfam.live.scripted_model import ScriptedModel
from plugfam.live.visit import NamesByKind, PartKind
from plugfam.model import Record
from plugfam.workspace import git

Call = tuple[str, Mapping[str, Any]]  # a tool's name and its input

# Hosts clone only from an address. Git takes this one to a scratch folder.
_REMOTE = "https://plugfam.invalid/"
_POLL_SECONDS = 0.02

MAX_TURNS = 30  # requests to the model. A hook that always fails at the end of a turn would loop for ever.


class Plugin(Record):
    """What a host installs."""

    name: str
    tree: Path
    entry: Mapping[str, Any] = {}  # its entry in a marketplace, which may name its parts
    is_at_marketplace_root: bool = False  # the entry's source is `./`, for which a host has other rules
    options: Mapping[str, Any] = {}


class Finished(Record):
    status: int
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        return f"{self.stdout}\n{self.stderr}".strip()


class Turn(Record):
    """What the model saw of one prompt."""

    results: list[str]  # of each call that was made
    told: str  # every request that it got, as JSON


class Launch(Record):
    """How the host starts a hook or a server."""

    command: Sequence[str]
    environment: Mapping[str, str] = {}
    folder: Path | None = None  # None for the project


class Failed(Record):
    """A hook or a server that did not succeed, as the host tells it."""

    kind: PartKind
    name: str  # a hook's event
    hosts_message: str
    launch: Launch | None  # None where it is reached by an address, or the host did not get to start it
    output: str = ""  # what the hook or server printed, if the host shows that
    has_blocked: bool = False  # the host took it for a hook that stops a step on purpose


@dataclass
class Seen:
    """What a host showed of one plugin."""

    loaded_names: NamesByKind = field(default_factory=dict)
    failed: list[Failed] = field(default_factory=list)
    complaints: list[str] = field(default_factory=list)  # about files that it could not load
    unmet_need: str = ""  # why the host does not load it here, though it would for a user: "it depends on …"


class UnknownCulpritError(Exception):
    """The host shows a failure, but not which of the installed plugins caused it."""


class CommandHost(ABC):
    """One version of the host, with a new home and a scripted model. Get one from `start`."""

    host: ClassVar[Host]
    default_version: ClassVar[str]  # the one that plugfam's own tests use
    config_above: ClassVar[Sequence[str]] = ()  # what it would load from the folders above a project
    shares_server_names: ClassVar[bool] = True  # two plugins' servers of one name replace each other

    def __init__(self, version: str, program: Path, box: sandbox.Sandbox, model: ScriptedModel) -> None:
        self.version = version
        self.program = program
        self.model = model
        self.home = box.home
        self.environment = box.environment
        self.project = box.root / "project"  # where it works: an empty Git repository
        self.timeout: float = 120  # seconds for one command
        self.server_timeout: float = 30  # seconds for a server to connect, where the host lets us say
        self.plugins_missing_npm_packages: set[str] = set()
        self._sandbox = box
        self._is_stopped = threading.Event()

    # What each host states.

    @classmethod
    @abstractmethod
    def fetch(cls, version: str, on_download: Callable[[], None]) -> Path:
        """Returns the program of that version, from npm."""

    @abstractmethod
    def configure(self, settings: Mapping[str, Any]) -> None:
        """Point the host at the scripted model, with these in place of the user's settings. Call it first."""

    @abstractmethod
    def shell_call(self, command: str) -> Call:
        """Returns the call with which the model runs a shell command."""

    @abstractmethod
    def install_all(self, plugins: Sequence[Plugin]) -> dict[str, str]:
        """Install each from a clone. Gives the host's reason for each name that it refused."""

    @abstractmethod
    def survey(self, plugins: Sequence[Plugin], prompt: str) -> dict[str, Seen]:
        """Run one turn, and give what the host showed of each installed plugin, by name."""

    @abstractmethod
    def _send(self, prompt: str) -> str:
        """Run one turn in the project, and give what the host printed."""

    # What all hosts share.

    @classmethod
    @contextmanager
    def start(cls, version: str | None = None, program: Path | None = None) -> Iterator[Self]:
        """Yields the host in a new home, with only PATH of the caller's environment. Nothing outlives the block."""
        version = version or cls.default_version
        program = program or cls.fetch(version, lambda: None)
        with tempfile.TemporaryDirectory(prefix="plugfam-") as name, ScriptedModel() as model:
            root = Path(name).resolve()
            sandbox.refuse_config_above(root, cls.config_above, cls.host.title)
            # The home's name has a space, as many users' homes do, so that a hook with an unquoted path fails here too.
            started = cls(version, program, sandbox.create(root, model.url, home_name="new home"), model)
            started._prepare_folders()
            started.configure({})
            yield started

    @property
    def label(self) -> str:
        return f"{self.host.title} {self.version}"

    def install(self, tree: Path, name: str) -> None:
        """Install one plugin from a clone of `tree`. Raises InstallError where the host refuses it."""
        refusals = self.install_all([Plugin(name, tree)])
        if refusals:
            raise InstallError(f"{self.label} refuses {name}: {refusals[name]}")

    def turn(self, calls: Sequence[Call]) -> Turn:
        """Have the model make these calls, one by one, in `project`."""
        output = self._send(self.script(calls))
        if len(self.model.tool_results) != len(calls):
            raise HostError(f"{self.label} ended the turn before its last call: {output}")
        return Turn(self.model.tool_results, json.dumps(self.model.requests))

    def script(self, calls: Sequence[Call]) -> str:
        """Tells the model to make these calls in a new conversation, and returns the prompt that starts it."""
        self.model.requests.clear()
        self.model.tool_results = []
        call_ids = [self.model.script(tool, arguments) for tool, arguments in calls]
        return " ".join(["Go.", *call_ids])

    def stop(self) -> None:
        """End the command that another thread waits for, and refuse further ones."""
        self._is_stopped.set()

    def manage(self, *arguments: str) -> Finished:
        """Run a command of the host's that starts none of a plugin's code, and so needs no watchdog."""
        self._require_not_stopped()
        stdout, stderr = self.new_file(), self.new_file()  # Node cuts long output short when it exits into a pipe.
        try:
            with stdout.open("wb") as output, stderr.open("wb") as errors:
                status = subprocess.call(
                    [self.program, *arguments],
                    cwd=self.project,
                    env=self.environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=errors,
                    timeout=self.timeout,
                )
        except subprocess.TimeoutExpired as error:
            raise HostError(f"{self.label} did not finish within {self.timeout:g} s") from error
        except OSError as error:
            raise HostError(f"cannot start {self.label}: {error}") from error
        return Finished(status, read_log(stdout), read_log(stderr))

    def run(self, *arguments: str) -> Finished:
        """Run a command of the host's. Whatever it starts ends with it."""
        return self.launch(Launch([str(self.program), *arguments]), self.timeout)

    def launch(self, launch: Launch, timeout: float, stdin: str = "") -> Finished:
        """Run any program in the host's home and environment."""
        input_file, stdout, stderr = self.new_file(), self.new_file(), self.new_file()
        input_file.write_text(stdin, encoding="utf-8")
        with input_file.open("rb") as source, self.running(launch, stdout, stderr, source) as running:
            self.wait_until(lambda: running.poll() is not None, timeout)
        return Finished(running.returncode, read_log(stdout), read_log(stderr))

    def running(
        self, launch: Launch, stdout: Path, stderr: Path, stdin: int | IO[bytes]
    ) -> AbstractContextManager[subprocess.Popen[bytes]]:
        """Starts a program in the host's home and environment. It ends with the `with` block, as do its children."""
        box = self._sandbox.copy_with(environment={**self.environment, **launch.environment})
        folder = launch.folder or self.project
        title = Path(launch.command[0]).name
        return process.running(launch.command, box, log=stdout, error_log=stderr, title=title, cwd=folder, stdin=stdin)

    def wait_until(self, is_done: Callable[[], bool], timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while not is_done():
            self._require_not_stopped()
            if time.monotonic() > deadline:
                raise HostError(f"{self.label} did not finish within {timeout:g} s")
            time.sleep(_POLL_SECONDS)

    def parse(self, text: str, finished: Finished) -> Any:
        """Parses `text`, the part of a finished command's output that should be JSON. An error quotes all output."""
        try:
            return json.loads(text)
        except ValueError as error:
            raise HostError(f"{self.label} gave no list (exit status {finished.status}): {finished.output}") from error

    def publish(self, files: Mapping[str, git.File]) -> str:
        """Commit the files to a new repository, and give the address from which the host can clone it."""
        repository = Path(tempfile.mkdtemp(suffix=".git", dir=self._repositories))
        git.commit_files(files, repository)
        return _REMOTE + repository.name

    def write_in_home(self, path: str, text: str) -> None:
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")

    def new_file(self) -> Path:
        with tempfile.NamedTemporaryFile(dir=self._sandbox.root, suffix=".log", delete=False) as file:
            return Path(file.name)

    def without_scratch_paths(self, text: str) -> str:
        """Replaces the scratch paths in the text, which differ in every run, with fixed words."""
        text = text.replace(str(self.project), "<project>").replace(str(self.home), "~")
        return text.replace(str(self._sandbox.root), "<scratch>").replace(self.model.url, "<proxy>")

    @property
    def _repositories(self) -> Path:
        return self._sandbox.root / "repositories"

    def _prepare_folders(self) -> None:
        self._repositories.mkdir()
        self.project.mkdir()
        git.run("init", "--quiet", "--template=", "--initial-branch=main", cwd=self.project, env=git.NO_USER_CONFIG)
        self.write_in_home(".gitconfig", f'[url "{self._repositories.as_uri()}/"]\n\tinsteadOf = {_REMOTE}\n')
        # So that `npx` and `uvx` say at once that they need the network. A server may not get npm's variable for that.
        self.write_in_home(".npmrc", "offline=true\naudit=false\nupdate-notifier=false\n")
        self.write_in_home(".config/uv/uv.toml", "offline = true\n")

    def _require_not_stopped(self) -> None:
        if self._is_stopped.is_set():
            raise HostError(f"{self.label} was stopped")


def read_log(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
