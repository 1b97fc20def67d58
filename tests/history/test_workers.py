"""Tasks shared between processes: each result comes once and in order, whatever a worker does."""

import multiprocessing
import os
import subprocess
import sys
import time
from itertools import islice

import pytest

from soulkeep.history.replay import Claims, shared_results

TASKS = 200


def squares(run):
    return (task * task for task in run)


def after_a_worker_began(flag, work=squares):
    def waiting(run):
        while not flag.exists():
            time.sleep(0.005)
        return work(run)

    return waiting


def test_the_far_half_of_a_slow_run_is_taken_over():
    claims = Claims(bytearray(40), 20)
    slow, quick = claims.results(squares), claims.results(squares)
    assert list(islice(slow, 2)) == [(0, 0), (1, 1)]
    assert [task for task, _ in islice(quick, 22)] == [*range(20, 40), 11, 12]
    assert [task for task, _ in islice(slow, 10)] == [*range(2, 11), 16]
    assert sorted(task for task, _ in (*quick, *slow)) == [13, 14, 15, 17, 18, 19]


@pytest.mark.parametrize("fate", ["finishes", "raises", "dies"])
def test_every_result_comes_in_order(tmp_path, fate):
    def in_worker(run):
        for task in run:
            (tmp_path / "began").touch()
            if task > run.start + 3 and fate != "finishes":
                os._exit(1) if fate == "dies" else 1 / 0
            yield -task * task

    here = after_a_worker_began(tmp_path / "began")
    results = list(shared_results(TASKS, 3, here, lambda: in_worker, abs))
    assert results == list(squares(range(TASKS)))
    assert not multiprocessing.active_children()


def test_a_task_that_fails_in_a_worker_raises_here(tmp_path):
    def failing(run):
        for task in run:
            (tmp_path / "began").touch()
            yield 1 / task

    with pytest.raises(ZeroDivisionError):
        here = after_a_worker_began(tmp_path / "began", failing)
        list(shared_results(TASKS, 2, here, lambda: failing, abs))


def test_where_no_process_can_start_this_one_does_it_all(monkeypatch):
    def refuse(process):
        raise PermissionError

    monkeypatch.setattr(multiprocessing.Process, "start", refuse)
    assert list(shared_results(TASKS, 2, squares, list, abs)) == list(squares(range(TASKS)))


def test_spawned_workers_as_on_macos_and_windows(tmp_path):
    (tmp_path / "run.py").write_text(
        """
import multiprocessing, os, time
from soulkeep.history.replay import shared_results

def in_worker(run):
    for _ in run:
        open("began", "w").close()
        yield "there"

def here(run):
    while not os.path.exists("began"):
        time.sleep(0.005)
    return ("here" for _ in run)

def start():
    return in_worker

if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    print(*shared_results(50, 2, here, start, str.upper))
"""
    )
    done = subprocess.run([sys.executable, "run.py"], cwd=tmp_path, capture_output=True, timeout=60)
    assert (len(done.stdout.split()), done.stderr) == (50, b"") and b"THERE" in done.stdout
