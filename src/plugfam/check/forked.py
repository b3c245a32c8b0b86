"""Shares work with forked copies of this process.

A `ProcessPoolExecutor` takes 20 ms to import, start and stop, which is a seventh of a short run. A fork takes 2 ms.
"""

import gc
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import BinaryIO, Generic, NoReturn, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_BATCHES = 256  # so that one byte can name a batch


def share(
    work: Callable[[Item], Result], items: Sequence[Item], processes: int, progress: Callable[[], None]
) -> list[Result]:
    """Returns `work(item)` for each item, in order. This process is one of the `processes` that work on them."""
    with ExitStack() as on_exit:
        queue = _Queue(work, items, on_exit)
        result_pipes = [_start_worker(lambda: dict(queue.results()), on_exit) for _ in range(processes - 1)]
        results: dict[int, Result] = {}
        steps_shown = 0
        for index, result in queue.results():
            results[index] = result
            while steps_shown <= index:  # the workers report no progress, so count the items that they took, too
                progress()
                steps_shown += 1
        for pipe in result_pipes:
            with suppress(EOFError, pickle.UnpicklingError):  # the worker was killed
                results.update(pickle.load(pipe))

    # An item has no result if its work raised or its worker was killed. Doing it again here raises the exception in
    # this process, just as a run without workers would.
    for index, item in enumerate(items):
        if index not in results:
            results[index] = work(item)
    return [results[index] for index in range(len(items))]


def beside(main_work: Callable[[], Result], side_work: Callable[[], Result]) -> tuple[Result, Result]:
    """Returns the results of both. This process does the main work, while a fork does the side work."""
    with ExitStack() as on_exit:
        pipe = _start_worker(side_work, on_exit)
        main_result = main_work()
        with suppress(EOFError, pickle.UnpicklingError):
            return main_result, pickle.load(pipe)
    return main_result, side_work()  # it raised or its worker was killed, so do it again, as `share` does


class _Queue(Generic[Item, Result]):
    """The items that no process has taken yet."""

    def __init__(self, work: Callable[[Item], Result], items: Sequence[Item], on_exit: ExitStack) -> None:
        """Cuts the items into batches, and writes each batch's number, as one byte, into a pipe.

        All processes read that pipe, and only one gets each byte. So no batch is done twice, with no need for a lock.
        """
        self._work = work
        self._items = items
        batch_size = len(items) // _MAX_BATCHES + 1
        indexes = range(len(items))
        self._batches = [indexes[start : start + batch_size] for start in indexes[::batch_size]]

        self._read_end, write_end = os.pipe()
        on_exit.callback(os.close, self._read_end)
        os.write(write_end, bytes(range(len(self._batches))))
        os.close(write_end)  # so that a read of the empty pipe returns, and does not wait

    def results(self) -> Iterator[tuple[int, Result]]:
        """Takes batches from the shared pipe until it is empty, and yields the index and the result of each item."""
        for byte in iter(self._take_byte, b""):
            batch_number = ord(byte)
            for index in self._batches[batch_number]:
                with suppress(Exception):  # `share` does the item again, and raises the exception there
                    yield index, self._work(self._items[index])

    def _take_byte(self) -> bytes:
        return os.read(self._read_end, 1)


def _start_worker(work: Callable[[], object], on_exit: ExitStack) -> BinaryIO:
    """Forks a process that does the work. Returns the pipe to which it will write the result."""
    _flush_output()  # or both processes would print what is waiting
    read_end, write_end = os.pipe()
    process_id = os.fork()
    if process_id == 0:
        os.close(read_end)
        _work_and_exit(work, write_end)
    os.close(write_end)
    on_exit.callback(_stop_worker, process_id)
    return on_exit.enter_context(os.fdopen(read_end, "rb"))


def _work_and_exit(work: Callable[[], object], write_end: int) -> NoReturn:
    """Runs in a forked worker: does the work, sends its result to the parent, and exits."""
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
        gc.freeze()  # for speed: the garbage collector then skips the objects inherited from the parent
        result = work()
        _flush_output()
        with os.fdopen(write_end, "wb") as answer:
            pickle.dump(result, answer)
    finally:
        os._exit(0)  # it must never return into the parent's code


def _stop_worker(process_id: int) -> None:
    os.kill(process_id, signal.SIGKILL)  # it has answered already, unless the run was interrupted
    os.waitpid(process_id, 0)


def _flush_output() -> None:
    """Writes out what a rule has printed."""
    for stream in (sys.stdout, sys.stderr):
        if stream:
            stream.flush()
