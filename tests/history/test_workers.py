"""Commits judged in several processes: the same records in order, whatever a worker does."""

import gc
import multiprocessing
import os
import signal
import subprocess
import sys

import pytest

from soulkeep import workers
from soulkeep.git.history import commit_graph
from soulkeep.git.repository import Repository
from soulkeep.history import judging
from soulkeep.history.record import record_text
from soulkeep.workspace.workspace import Workspace

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="patches reach workers by fork")

SCRIPT = """
import multiprocessing, os, sys
from soulkeep.garbage import one_command
from soulkeep.git.history import commit_graph
from soulkeep.git.repository import Repository
from soulkeep.history import judging
from soulkeep.workspace.workspace import Workspace

def judged():
    repository = Repository()
    graph = commit_graph(repository, ["HEAD"])
    return judging.judge_commits(Workspace(repository), graph, False)

judging._WORTH_WORKERS, os.sched_getaffinity = 1, lambda _: {0, 1}
"""


@pytest.fixture(autouse=True)
def enough_to_share(lived_in):
    for number in range(12):
        lived_in.sneak(f"Note {number}", {"memory/notes.md": f"- Shelf {number} is full.\n"})


@pytest.fixture
def judged(lived_in, monkeypatch):
    repository = Repository(str(lived_in.path))
    graph = commit_graph(repository, [repository.head()])

    def judge():
        results = judging.judge_commits(Workspace(repository), graph, False)
        return [(record_text(result.record), result.text is not None) for result in results]

    alone = [text for text, _ in judge()]
    monkeypatch.setattr(judging, "_WORTH_WORKERS", 1)
    monkeypatch.setattr(workers, "is_one_command", lambda: True)
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda *_, **__: "fork")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})

    def by_workers():
        texts, came_from_a_worker = zip(*judge(), strict=True)
        assert list(texts) == alone and not multiprocessing.active_children()
        return came_from_a_worker

    return by_workers


def test_workers_give_the_same_records_and_leave_this_process_as_it_was(judged):
    before = gc.isenabled(), gc.get_threshold(), signal.getsignal(signal.SIGINT)
    from_a_worker = judged()
    assert (
        from_a_worker[-1] and not from_a_worker[0] and list(from_a_worker) == sorted(from_a_worker)
    )
    assert before == (gc.isenabled(), gc.get_threshold(), signal.getsignal(signal.SIGINT))


@pytest.mark.parametrize("fail", [lambda: os._exit(1), lambda: 1 / 0], ids=["dies", "raises"])
def test_what_a_worker_fails_at_is_done_here(judged, lived_in, monkeypatch, fail):
    head, pack = lived_in.head(), judging.record_text
    monkeypatch.setattr(
        judging, "record_text", lambda record: fail() if record.id == head else pack(record)
    )
    assert not judged()[-1]


def test_where_no_process_can_start_this_one_does_it_all(judged, monkeypatch):
    def refuse():
        raise PermissionError

    monkeypatch.setattr(os, "fork", refuse)
    assert not any(judged())


def run(repo, tmp_path, code):
    (tmp_path / "run.py").write_text(SCRIPT + code)
    command = [sys.executable, tmp_path / "run.py"]
    return subprocess.run(command, cwd=repo.path, capture_output=True, timeout=60, text=True)


def test_spawned_workers_serve_a_command_and_never_run_another_program_again(lived_in, tmp_path):
    code = """
if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    print(any(result.text for result in judged()))
    with one_command():
        print(any(result.text for result in judged()))
"""
    done = run(lived_in, tmp_path, code)
    assert (done.stdout.split(), done.stderr) == (["False", "True"], "")


def test_workers_end_when_their_parent_is_killed(lived_in, tmp_path):
    code = """
multiprocessing.set_start_method("fork")
results = judged()
next(results)
print(bool(multiprocessing.active_children()), flush=True)
os.kill(os.getpid(), 9)
"""
    # The output is at its end only once every worker has closed it.
    assert run(lived_in, tmp_path, code).stdout == "True\n"
