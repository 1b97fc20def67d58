"""Jobs shared with three workers: each is done once, and nothing hangs or is left behind."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="starts workers by fork")

SCRIPT = """
import multiprocessing, os, sys, time
from concurrent.futures import ProcessPoolExecutor
from soulkeep.garbage import one_command
from soulkeep.workers import SharedJobs, scratch_folder, stop_if_cancelled, worker_count

JOBS = range(1000)

def echo(jobs):
    return list(jobs)

def die(jobs):
    os._exit(1)

def crawl(jobs=JOBS):
    for job in jobs:
        stop_if_cancelled()
        open(f"job-{job}", "w").close()
        time.sleep(0.1)

def note_worker_count():
    open(f"count-{worker_count()}", "w").close()

def unpack():
    with scratch_folder() as folder:
        open(f"{folder}/packed", "w").close()
        os.kill(os.getpid(), int(os.environ["SIGNAL"]))
        crawl()

def share(work, errand=None):
    with SharedJobs(work, JOBS, errand) as shared:
        done = []
        while shared.take():
            done.append(JOBS[len(done)])
            time.sleep(0.0005)
        return done, list(shared.results())

if __name__ == "__main__":
    os.sched_getaffinity = lambda _: {0, 1, 2, 3}
    multiprocessing.set_start_method(sys.argv[1])
    with one_command():
        exec(sys.argv[2])
    assert not multiprocessing.active_children()
"""


@pytest.fixture
def run(tmp_path):
    def run(code, method="fork"):
        (tmp_path / "run.py").write_text(SCRIPT)
        command = [sys.executable, "run.py", method, code]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60, text=True)
        assert (done.returncode, done.stderr) == (0, "")

    return run


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_each_job_is_done_once_and_in_order(run, method):
    run("own, theirs = share(echo); assert theirs and own + theirs == list(JOBS)", method)


def test_a_pool_that_breaks_is_given_no_more(run):
    # From Python 3.12 on, that would never return.
    run("""
submit, batches = ProcessPoolExecutor.submit, []
def counted(pool, *job):
    batches.append(job)
    return submit(pool, *job)
ProcessPoolExecutor.submit = counted
assert share(die)[1] == [] and len(batches) <= 3
""")


def test_workers_drop_their_batches_when_the_caller_stops(run, tmp_path):
    run("""
with SharedJobs(crawl, JOBS):
    while len(os.listdir()) < 2:
        time.sleep(0.01)
""")
    # The first batch alone has 83.
    assert 1 < len(os.listdir(tmp_path)) < 80


def test_a_worker_takes_batches_after_its_errand_and_starts_no_workers_itself(run, tmp_path):
    run("""
os.sched_getaffinity = lambda _: {0, 1}
own, theirs = share(echo, note_worker_count)
assert theirs and own + theirs == list(JOBS)
""")
    assert (tmp_path / "count-1").exists()


def test_an_errand_that_outlasts_the_jobs_is_stopped_and_holds_none_of_them_up(run, tmp_path):
    run("os.sched_getaffinity = lambda _: {0, 1}; assert share(echo, crawl) == (list(JOBS), [])")
    assert 1 < len(os.listdir(tmp_path)) < 500


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_worker_that_is_ended_leaves_no_scratch_folder(run, tmp_path, name):
    (tmp_path / "temporary").mkdir()
    run(f"""
import signal
os.environ.update(TMPDIR="temporary", SIGNAL=str(int(signal.{name})))
os.sched_getaffinity = lambda _: {{0, 1}}
with SharedJobs(echo, JOBS, unpack):
    while multiprocessing.active_children():
        time.sleep(0.01)
""")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["run.py", "temporary"]


def test_where_only_one_worker_can_start_it_is_not_left_waiting(run):
    run("""
fork = os.fork
def refuse():
    raise BlockingIOError
def once():
    os.fork = refuse
    return fork()
os.fork = once
assert share(echo) == (list(JOBS), [])
""")
