"""Talks to `codex app-server`, the one form of Codex that lists skills, hooks and servers."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import IO, Any

from plugfam.live.command_host import CommandHost, Launch, read_log
from plugfam.live.errors import HostError

Json = dict[str, Any]


class AppServer:
    """Each side sends one JSON message a line."""

    def __init__(self, host: CommandHost, process: subprocess.Popen[bytes], output: IO[bytes], log: Callable[[], str]):
        self.messages: list[Json] = []  # all that it has sent
        self.log = log
        self._host = host
        self._process = process
        self._output = output
        self._unfinished_line = b""
        self._ids = count(1)

    def call(self, method: str, parameters: Json) -> Any:
        """Sends a request, waits for the answer, and returns its result."""
        request_id = next(self._ids)
        line = json.dumps({"id": request_id, "method": method, "params": parameters}) + "\n"
        if self._process.stdin:  # always so, but its type allows None
            with suppress(BrokenPipeError):  # If the server has exited, `wait_for` reports that, with the log.
                self._process.stdin.write(line.encode())
                self._process.stdin.flush()
        # A message with a `method` is the server's own request, whose id may equal ours.
        answer = self.wait_for(lambda message: message.get("id") == request_id and "method" not in message)
        if "error" in answer:
            raise HostError(f"{self._host.label} refused {method}: {answer['error']['message']}")
        return answer["result"]

    def wait_for(self, is_wanted: Callable[[Json], bool]) -> Json:
        """Returns the first wanted message, once it has come. Raises HostError if the server exits before that."""

        def has_come() -> bool:
            status = self._process.poll()  # before reading, so that no message sent just before an exit is missed
            self._read()
            if any(map(is_wanted, self.messages)):
                return True
            if status is not None:
                raise HostError(f"{self._host.label} is gone (exit status {status}): {self.log()}")
            return False

        self._host.wait_until(has_come, self._host.timeout)
        return next(filter(is_wanted, self.messages))

    def notifications(self, method: str) -> list[Json]:
        return [message["params"] for message in self.messages if message.get("method") == method]

    def _read(self) -> None:
        *lines, self._unfinished_line = (self._unfinished_line + self._output.read()).split(b"\n")
        self.messages += [json.loads(line) for line in lines if line.startswith(b"{")]


@contextmanager
def serve(host: CommandHost) -> Iterator[AppServer]:
    stdout, stderr = host.new_file(), host.new_file()
    launch = Launch([str(host.program), "app-server"])
    with host.running(launch, stdout, stderr, subprocess.PIPE) as process, stdout.open("rb") as output:
        server = AppServer(host, process, output, log=lambda: read_log(stderr))
        server.call("initialize", {"clientInfo": {"name": "plugfam", "version": "1"}})
        yield server
