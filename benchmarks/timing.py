"""Runs commands, and measures their time and memory."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

Job = Callable[[], object]
Statuses = tuple[int, ...]  # the exit statuses that a command may have

PASSES = (0,)
FINDS_ERRORS = (1,)

_SHOWN_OUTPUT = 3_000  # characters from the end of what a failed command printed
# A process learns the peak memory of all its children together, so a new one runs the command and nothing else.
_MEMORY_PROBE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run(program: str | Path, *arguments: str | Path, cwd: Path, statuses: Statuses = PASSES) -> None:
    """Ends the benchmark unless the command exits with one of `statuses`: the time of a failed run means nothing."""
    words = [shutil.which(program) or program, *arguments]
    done = subprocess.run(words, cwd=cwd, capture_output=True)
    if done.returncode not in statuses:
        output = (done.stdout + done.stderr).decode()
        sys.exit(f"{words} exited with {done.returncode}:\n{output[-_SHOWN_OUTPUT:]}")


def command(program: str | Path, *arguments: str | Path, cwd: Path, statuses: Statuses = PASSES) -> Job:
    """A job that runs the command each time that it is called."""
    return lambda: run(program, *arguments, cwd=cwd, statuses=statuses)


def check(*arguments: str, cwd: Path, statuses: Statuses = PASSES) -> Job:
    return command("plugfam", "check", *arguments, cwd=cwd, statuses=statuses)


def cpu_time() -> float:
    """The seconds that all ended child processes have computed. Other work on the machine barely moves it."""
    times = os.times()
    return times.children_user + times.children_system


def median_times(
    *jobs: Job, runs: int = 7, prepare: Job | None = None, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Each job's seconds. They take turns, so that a change in the machine's load falls on all alike.

    `prepare` is called before every run, and is not timed.
    """
    times_of_jobs: list[list[float]] = [[] for _ in jobs]
    for _ in range(runs):
        for job, times in zip(jobs, times_of_jobs, strict=True):
            if prepare:
                prepare()
            start = clock()
            job()
            times.append(clock() - start)
    return [median(times) for times in times_of_jobs]


def median_time(job: Job, *, runs: int = 7, prepare: Job | None = None) -> float:
    [seconds] = median_times(job, runs=runs, prepare=prepare)
    return seconds


def show_growth(work: str, whole: Job, tenth: Job) -> None:
    """Prints the CPU time of one run of a job on a large input, beside that of the same job on a tenth of it."""
    whole_time, tenth_time = median_times(whole, tenth, runs=1, clock=cpu_time)
    show(work, whole_time, f"of CPU; {whole_time / tenth_time:.1f} times a tenth of it ({tenth_time:.2f} s)")


def peak_megabytes(*words: str, cwd: Path) -> int:
    """The memory of the command's largest process."""
    peak = int(subprocess.check_output([sys.executable, "-c", _MEMORY_PROBE, *words], cwd=cwd))
    peak_bytes = peak if sys.platform == "darwin" else peak * 1024  # Linux counts in kilobytes
    return peak_bytes // (1024 * 1024)


def show(work: str, seconds: float, remark: str = "") -> None:
    print(f"{work:<54}{seconds:7.3f} s  {remark}", flush=True)
