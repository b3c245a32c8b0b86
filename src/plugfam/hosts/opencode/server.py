"""An `opencode serve` process on loopback."""

import secrets
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import TypeVar

import httpx

from plugfam.hosts.opencode.binaries import generation
from plugfam.live import process as host_process
from plugfam.live.errors import HostError
from plugfam.live.sandbox import Sandbox
from plugfam.readers.regex import Regex

T = TypeVar("T")

# OpenCode 1 prints "listening on http://127.0.0.1:4096", and OpenCode 2 prints {"url":"http://127.0.0.1:4096"}.
# The character after the port shows that the log has all of it.
_ADDRESS = Regex(r'(?:listening on |"url":")(?P<url>http://127\.0\.0\.1:\d+)\D')
_POLL_SECONDS = 0.02
_LOG_LINES_IN_ERROR = 10


class Server:
    """A running server: its log, its HTTP API, and waiting that ends when it dies."""

    def __init__(
        self, version: str, process: subprocess.Popen[bytes], log: Path, client: httpx.Client, timeout: float
    ) -> None:
        self.version = version
        self.process = process
        self.timeout = timeout
        self._log = log
        self._client = client

    def log(self) -> str:
        """All that it has printed so far."""
        return self._log.read_text(encoding="utf-8", errors="replace")

    def send(
        self, method: str, path: str, body: object = None, headers: Mapping[str, str] | None = None
    ) -> httpx.Response:
        """Make one HTTP request. Raises HostError where no answer comes."""
        with self._as_host_error(f"{method} {path}"):
            return self._client.request(method, path, json=body, headers=headers, timeout=self.timeout)

    def stream(self, path: str) -> Iterator[str]:
        """The lines of an endless answer, which wait on the server until they are read."""
        with self._as_host_error(f"GET {path}"), self._client.stream("GET", path, timeout=self.timeout) as response:
            yield from response.iter_lines()

    @contextmanager
    def post_and_leave(self, path: str, body: object, headers: Mapping[str, str]) -> Iterator[None]:
        """Sends a POST without reading the answer, and hangs up when the block ends. httpx alone cannot do that."""
        request = self._client.build_request("POST", path, json=body, headers=headers)
        auth = self._client.auth or httpx.Auth()
        request = next(auth.auth_flow(request))  # This adds the password's header.
        with closing(HTTPConnection(request.url.host, request.url.port, self.timeout)) as connection:
            connection.request("POST", request.url.raw_path.decode(), request.content, dict(request.headers))
            yield

    def wait(self, what: str, probe: Callable[[], T | None]) -> T:
        """Poll until `probe` gives a value. `what` completes "OpenCode did not ..."."""
        deadline = time.monotonic() + self.timeout
        while True:
            value = probe()
            if value is not None:
                return value
            if self.process.poll() is not None:
                raise self._failure(f"exited with status {self.process.returncode} and did not {what}")
            if time.monotonic() > deadline:
                raise self._failure(f"did not {what} within {self.timeout:g} s")
            time.sleep(_POLL_SECONDS)

    def stop(self) -> None:
        """End it early, and with it every wait for it."""
        host_process.stop(self.process)

    @contextmanager
    def _as_host_error(self, request: str) -> Iterator[None]:
        """Turn httpx's errors into one that says what became of the host."""
        try:
            yield
        except httpx.TimeoutException as error:
            raise self._failure(f"did not answer {request} within {self.timeout:g} s") from error
        except httpx.TransportError as error:
            with suppress(subprocess.TimeoutExpired):  # A dying host drops the connection just before it exits.
                self.process.wait(timeout=1)
            why = error if self.process.returncode is None else f"exit status {self.process.returncode}"
            raise self._failure(f"is gone ({why}), at {request}") from error

    def _failure(self, what: str) -> HostError:
        error = HostError(f"OpenCode {self.version} {what}")
        last_lines = self.log().splitlines()[-_LOG_LINES_IN_ERROR:]
        error.add_note("\n".join(["Its log ends:", *last_lines]))
        return error


@contextmanager
def serve(version: str, binary: Path, sandbox: Sandbox, timeout: float) -> Iterator[Server]:
    """Runs `binary` as a server in the sandbox until the block ends. A random password keeps other users out."""
    password = secrets.token_urlsafe()
    passwords = {"OPENCODE_PASSWORD": password, "OPENCODE_SERVER_PASSWORD": password}
    sandbox = sandbox.copy_with(environment=sandbox.environment | passwords)
    log = sandbox.root / "host.log"
    command = _serve_command(version, binary)
    client = httpx.Client(auth=("opencode", password), trust_env=False, verify=False)  # Plain HTTP needs no CA bundle.
    with client, host_process.running(command, sandbox, log=log, title=f"OpenCode {version}") as process:
        server = Server(version, process, log, client, timeout)
        address = server.wait("start", lambda: _ADDRESS.search(server.log()))
        client.base_url = address["url"]
        _require_version(server, binary)
        yield server


def _serve_command(version: str, binary: Path) -> list[str]:
    command = [str(binary.absolute()), "serve", "--hostname", "127.0.0.1", "--print-logs"]
    if generation(version) == 1:
        return [*command, "--port", str(_free_port())]  # It reads port 0 as 4096.
    return [*command, "--port", "0", "--stdio"]


def _require_version(server: Server, binary: Path) -> None:
    """Raises if the server is not the wanted version, as `live.binaries` may name a binary of another."""
    route = "/global/health" if generation(server.version) == 1 else "/api/info"
    actual = server.send("GET", route).json()["version"]
    if actual != server.version:
        raise HostError(f"{binary} is OpenCode {actual}, not {server.version}")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        _address, port = listener.getsockname()
        return int(port)
