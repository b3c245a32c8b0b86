"""Decides which process runs which contracts on which packages.

The first package that a process checks takes as long as five more, since the contracts import their modules and
compile their patterns as they go. So the work is cut up in a way that pays for each of those only once.
"""

from __future__ import annotations

import gc
from collections.abc import Callable
from functools import partial
from itertools import count

from plugfam.check import parallel
from plugfam.check.one_package import PackageRun, judge, judge_by_contract, merge_runs
from plugfam.check.registry import Selection
from plugfam.workspace.package import Package

# How much work pays for a forked process.
_PACKAGES_PER_FORK = 2
_CONTRACTS_PER_FORK = 6

# This contract has the slowest imports, and shares no parsed doc or source with the others.
_SEPARATE_CONTRACT = "icons"
_MAX_PACKAGES_FOR_ONE_PROCESS = 64  # with more, that process could end long after all the others

_SLOWEST_CONTRACTS = ("tools", "options")  # on a real plugin, where each reads its earlier versions from Git

# `check` turns the garbage collector off. Few objects need it, and its first run goes through all that was imported.
_PACKAGES_PER_COLLECTION = 20
_packages_judged = count(1)


class Schedule:
    def __init__(
        self, packages: list[Package], progress: Callable[[], None], *, with_pictures: bool, is_last_check: bool
    ) -> None:
        self._packages = packages
        self._progress = progress
        self._with_pictures = with_pictures
        self._is_last_check = is_last_check

    def run(self, selection: Selection) -> list[PackageRun]:
        """Returns a run for each package, in order."""
        if not self._packages:
            return []
        if not self._is_last_check:  # what a fork imports is lost with it, and each further check would import it again
            return self._share_packages(selection)
        if len(self._packages) == 1:
            return [self._share_contracts(self._packages[0], selection)]
        has_work_for_two = _SEPARATE_CONTRACT in selection and len(selection) > 1
        if has_work_for_two and len(self._packages) <= _MAX_PACKAGES_FOR_ONE_PROCESS and parallel.can_fork_a_helper():
            return self._with_separate_contract(selection)
        return self._share_packages(selection)

    def _share_packages(self, selection: Selection) -> list[PackageRun]:
        """Checks the first package here, so that the forks that share the others start with everything imported."""
        work = partial(_judge_and_free_memory, selection=selection, with_pictures=self._with_pictures)
        first, *others = self._packages
        first_run = work(first)
        self._progress()
        return [first_run, *parallel.spread(work, others, items_per_fork=_PACKAGES_PER_FORK, progress=self._progress)]

    def _share_contracts(self, package: Package, selection: Selection) -> PackageRun:
        """Checks one package, with its contracts shared among the cores."""
        names = sorted(
            selection, key=lambda name: name not in _SLOWEST_CONTRACTS
        )  # those start first, one on each core
        work = partial(judge_by_contract, package, selection, with_pictures=self._with_pictures)
        runs = parallel.spread(work, names, items_per_fork=_CONTRACTS_PER_FORK)
        run_by_name = dict(zip(names, runs, strict=True))
        return merge_runs(package, [run_by_name[name] for name in selection])

    def _with_separate_contract(self, selection: Selection) -> list[PackageRun]:
        """Runs that contract on every package in a fork. It uses the core that would idle during the first package."""
        from plugfam.check import forked

        others = dict(selection)
        separate = {_SEPARATE_CONTRACT: others.pop(_SEPARATE_CONTRACT)}
        work = partial(_judge_and_free_memory, selection=separate, with_pictures=self._with_pictures)
        other_runs, separate_runs = forked.beside(
            main_work=lambda: self._share_packages(others),
            side_work=lambda: [work(package) for package in self._packages],
        )
        by_package = zip(self._packages, separate_runs, other_runs, strict=True)
        return [merge_runs(package, [separate_run, other_run]) for package, separate_run, other_run in by_package]


def _judge_and_free_memory(package: Package, selection: Selection, *, with_pictures: bool) -> PackageRun:
    """Checks the package, and then drops its parsed files, so that memory does not grow with the number of packages."""
    run = judge(package, selection, with_pictures=with_pictures)
    package.forget()
    if next(_packages_judged) % _PACKAGES_PER_COLLECTION == 0:
        gc.collect(generation=0)
    return run
