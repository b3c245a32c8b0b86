"""Spreads work over the machine's cores, where there is enough of it to pay for the processes."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

CAN_FORK = sys.platform == "linux"  # on macOS a fork is not safe, and Windows has none
ITEMS_PER_SPAWNED_WORKER = 16  # a spawned worker imports everything anew
TASKS_PER_WORKER = 12  # each task costs a round trip, and with too few one worker ends long after the others

# Set in each spawned worker as it starts, so that a task need only carry an index.
_work: Callable[[Any], Any]
_items: Sequence[Any]


def spread(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    items_per_fork: int,
    progress: Callable[[], None] = lambda: None,
) -> list[Result]:
    """Returns `work(item)` for each item, in order, and calls `progress` as the items get done.

    `items_per_fork` is how many items it takes to make one more forked process worth its cost.
    """
    items_per_worker = items_per_fork if CAN_FORK else ITEMS_PER_SPAWNED_WORKER
    workers = min(_cores(), len(items) // items_per_worker)
    if workers > 1 and CAN_FORK:
        from plugfam.check import forked

        return forked.share(work, items, workers, progress)

    pending = _in_spawned_workers(work, items, workers) if workers > 1 else map(work, items)
    results = []
    for result in pending:
        results.append(result)
        progress()
    return results


def can_fork_a_helper() -> bool:
    """Whether `forked.beside` is safe here, and would have a core for its fork."""
    return CAN_FORK and _cores() > 1


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))  # those that this process may use
    return os.cpu_count() or 1


def _in_spawned_workers(work: Callable[[Item], Result], items: Sequence[Item], workers: int) -> Iterator[Result]:
    """Yields `work(item)` for each item, in order, from new processes. This is for systems that cannot fork."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context("spawn"), initializer=_start_worker, initargs=(work, items))
    items_per_task = max(1, len(items) // (workers * TASKS_PER_WORKER))
    try:
        yield from pool.map(_work_on_item, range(len(items)), chunksize=items_per_task)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any], items: Sequence[Any]) -> None:
    global _work, _items
    _work = work
    _items = items
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle


def _work_on_item(index: int) -> Any:
    return _work(_items[index])
