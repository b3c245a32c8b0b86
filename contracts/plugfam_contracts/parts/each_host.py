"""Runs one comparison for each of a plugin's hosts, and gives one finding where several fail for one cause."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from plugfam.rules import Package, Problem, Unread, Verdicts, listed
from plugfam.surface.parts.loaders import Loader, loaders


def for_each_host(package: Package, compare: Callable[[Loader], Iterable[Problem | Unread | None]]) -> Verdicts:
    """Runs `compare` for each host. Problems at one place and subject become one, whose help names the other hosts."""
    problems: dict[object, Problem] = {}
    host_titles: dict[object, list[str]] = {}
    for loader in loaders(package):
        for verdict in compare(loader):
            if not isinstance(verdict, Problem):
                yield verdict
                continue
            cause: object = (verdict.at.source.path, verdict.at.start, verdict.subject)
            problems.setdefault(cause, verdict)
            host_titles.setdefault(cause, []).append(loader.host.title)
    for cause, problem in problems.items():
        _host_in_message, *other_hosts = dict.fromkeys(host_titles[cause])
        if other_hosts:
            yield problem.copy_with(help=f"{problem.help} It fails in {listed(other_hosts)} too.")
        else:
            yield problem
