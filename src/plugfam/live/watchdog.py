"""End a host whose caller died without cleaning up, as after SIGTERM or SIGKILL.

This file runs as a process of its own: `watchdog.py HOST_PID FOLDER`. Its stdin is a pipe from the caller, which the
system closes however the caller ends. It needs nothing of the host, which may be starting or may hang.
"""

import shutil
import sys

import psutil

from plugfam import processes


def main() -> None:
    pid, folder = sys.argv[1:]
    host = psutil.Process(int(pid))  # From here on, psutil can tell the host from a later process with its id.
    sys.stdin.read()  # This returns when the caller has ended.
    host_tree = processes.tree(host)
    if host_tree:  # If the host has ended, its group's id may be another process's by now.
        processes.kill(host_tree, group=host.pid)
        psutil.wait_procs(host_tree, timeout=1)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
