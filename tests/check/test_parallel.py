"""Work that is shared among processes gives what one process would."""

import gc
import os
import signal
import time
import weakref
from pathlib import Path

import psutil
import pytest

from plugfam import extensions
from plugfam.check import engine, forked, parallel, registry
from plugfam.extensions import EntryPoint
from plugfam.model import Refusal
from plugfam.rules import examples
from plugfam.workspace.discovery import discover
from support import passing


def wait_for(file):
    deadline = time.monotonic() + 30
    while not file.exists():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize("count", [2, 255, 256, 1000])
def test_results_come_in_the_order_of_the_items(count):
    steps = []
    results = forked.share(str, range(count), processes=3, progress=lambda: steps.append(1))
    assert results == [str(number) for number in range(count)]
    assert len(steps) <= count


def test_two_processes_really_work_at_once(tmp_path):
    def meet(name):
        (tmp_path / name).touch()
        wait_for(tmp_path / "a")
        wait_for(tmp_path / "b")
        return os.getpid()

    assert len(set(forked.share(meet, ["a", "b"], processes=2, progress=lambda: None))) == 2


def test_the_first_item_that_fails_gives_the_exception():
    with pytest.raises(ValueError, match="'first'"):
        forked.share(int, ["1", "2", "first", "second", "5"], processes=2, progress=lambda: None)


def test_the_items_of_a_killed_worker_are_done_again(tmp_path):
    parent = os.getpid()

    def double(number):
        if os.getpid() != parent:
            (tmp_path / "taken").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        wait_for(tmp_path / "taken")
        return number * 2

    assert forked.share(double, [1, 2, 3], processes=2, progress=lambda: None) == [2, 4, 6]


def test_an_interrupt_leaves_no_worker_behind():
    parent = os.getpid()
    children_before = psutil.Process().children()

    def interrupt(_):
        if os.getpid() == parent:
            raise KeyboardInterrupt
        time.sleep(600)

    with pytest.raises(KeyboardInterrupt):
        forked.share(interrupt, range(5), processes=3, progress=lambda: None)
    assert psutil.Process().children() == children_before


def test_side_work_is_done_by_another_process():
    main, side = forked.beside(os.getpid, os.getpid)
    assert main == os.getpid() != side


def test_side_work_that_fails_gives_its_exception():
    with pytest.raises(ValueError, match="'side'"):
        forked.beside(lambda: 1, lambda: int("side"))


def test_where_there_is_no_fork_workers_are_spawned(monkeypatch):
    monkeypatch.setattr(parallel, "CAN_FORK", False)
    monkeypatch.setattr(parallel, "_cores", lambda: 2)
    names = [f"{number}.md" for number in range(40)]
    assert parallel.spread(Path, names, items_per_fork=1) == [Path(name) for name in names]


def test_one_package_gets_the_same_report_with_its_contracts_shared_out(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "_cores", lambda: 3)
    faults = {"README.md": "Tested on 2.2.1. See [this](gone.md).", "rpc.json": "{", "CHANGELOG.md": "## 9.0.0\n"}
    examples.write(tmp_path, passing("hosts") | faults)
    in_one_process = engine.check(discover([tmp_path]), registry.select())
    assert {finding.contract for finding in in_one_process.findings} == {"hosts", "package"}
    assert engine.check(discover([tmp_path]), registry.select(), is_last_check=True) == in_one_process


@pytest.mark.parametrize("with_pictures", [False, True])
def test_a_family_gets_the_same_report_with_its_icons_checked_in_a_fork(tmp_path, monkeypatch, with_pictures):
    for number in range(6):
        faults = {"assets/icon-128.png": "", "README.md": f"See [this](gone{number}.md)."}
        examples.write(tmp_path / f"packages/p{number}", passing("icons") | (faults if number % 2 else {}))
    monkeypatch.setattr(parallel, "_cores", lambda: 1)
    expected = engine.check(discover([tmp_path]), registry.select(), with_pictures=with_pictures, is_last_check=True)
    assert {"icons", "package"} <= {finding.contract for finding in expected.findings}
    assert bool(expected.packages[0].pictures) == with_pictures

    monkeypatch.setattr(parallel, "_cores", lambda: 3)
    shared = engine.check(discover([tmp_path]), registry.select(), with_pictures=with_pictures, is_last_check=True)
    assert shared == expected
    assert shared.contracts == expected.contracts


def test_a_checked_package_is_freed_without_the_garbage_collector(tmp_path):
    examples.write(tmp_path, passing("codes"))
    [package] = discover([tmp_path]).packages
    gc.disable()
    try:
        source = weakref.ref(package.program.modules[0].source)
        engine.judge(package, registry.select())
        package.forget()
        assert source() is None
    finally:
        gc.enable()


def test_a_contract_that_cannot_be_imported_stops_a_shared_run(tmp_path, monkeypatch):
    broken = EntryPoint("broken", "no_such_module:contract", extensions.CONTRACTS)
    entry_points = registry._entry_points() | {"broken": broken}
    monkeypatch.setattr(registry, "_entry_points", lambda: entry_points)
    monkeypatch.setattr(parallel, "_cores", lambda: 2)
    examples.write(tmp_path, passing("hosts"))
    with pytest.raises(Refusal, match="`broken` cannot be loaded"):
        engine.check(discover([tmp_path]), registry.select(), is_last_check=True)
