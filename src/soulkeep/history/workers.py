"""Sharing a numbered list of tasks between this process and a few workers.

A history's cost is uneven: a few neighbouring commits can outweigh all the others. So nothing is
dealt out in advance. Each process goes forward from a free place until it meets a task that is
taken, and then looks for another place. No lock guards the marks: a race only does a task twice.
"""

import mmap
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterator, MutableSequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from typing import Any, TypeVar, cast

_Result = TypeVar("_Result")

# Gives the results of these tasks in order, doing each only when its result is asked for.
Work = Callable[[range], Iterator[_Result]]

# A process that jumps to another place finds its caches cold, so runs are few and long.
_RUNS_PER_PROCESS = 4
_LONGEST_RUN = 1000
_SECONDS_BETWEEN_BATCHES = 0.02


class Claims:
    """Which tasks some process has taken."""

    def __init__(self, taken: MutableSequence[int], run_length: int) -> None:
        self._taken = taken
        self._run_length = run_length

    def results(self, work: Work[_Result]) -> Iterator[tuple[int, _Result]]:
        """Take tasks and do them, until none is free."""
        while run := self._free_run():
            results = work(run)
            for task in run:
                if self._taken[task]:
                    break
                self._taken[task] = 1
                yield task, next(results)

    def _free_run(self) -> range:
        """The first run that nobody has begun, or else the far half of the longest rest of one."""
        taken, longest = bytes(self._taken), range(0)
        for start in range(0, len(taken), self._run_length):
            end = min(start + self._run_length, len(taken))
            if not taken[start]:
                return range(start, end)
            while (start := taken.find(0, start, end)) >= 0:
                stop = taken.find(1, start, end)
                free = range(start, end if stop < 0 else stop)
                longest, start = max(longest, free, key=len), free.stop
        return longest[len(longest) // 2 :]


def shared_results(
    tasks: int,
    processes: int,
    work: Work[_Result],
    start_worker: Callable[[], Work[Any]],
    unpack: Callable[[Any], _Result],
) -> Iterator[_Result]:
    """Each task's result, in order. `unpack` makes one of what a worker's work gives."""
    ready: dict[int, _Result] = {}
    workers: dict[Connection, BaseProcess] = {}
    done = 0

    def receive(timeout: float | None) -> None:
        for pipe in cast("list[Connection]", wait(list(workers), timeout)):
            try:
                while pipe.poll():
                    ready.update((task, unpack(result)) for task, result in pipe.recv())
            except (EOFError, OSError):
                _stop(pipe, workers.pop(pipe))

    try:
        own: Iterator[tuple[int, _Result]] = iter(())
        # Some sandboxes allow no other process, or no shared memory.
        with suppress(OSError, ImportError):
            run_length = min(-(-tasks // (processes * _RUNS_PER_PROCESS)), _LONGEST_RUN)
            claims = Claims(_shared_bytes(tasks), run_length)
            own = claims.results(work)
            start_worker = _made_small(start_worker)
            for _ in range(processes - 1):
                workers.update([_start(claims, start_worker)])
        next_look = 0.0
        while done < tasks:
            if done in ready:
                yield ready.pop(done)
                done += 1
            elif workers and time.monotonic() >= next_look:
                receive(0)
                next_look = time.monotonic() + _SECONDS_BETWEEN_BATCHES
            elif finished := next(own, None):
                ready.update([finished])
            elif workers:
                receive(None)
            else:
                # A worker took this task and failed. If the task is at fault, it raises here.
                end = min((task for task in ready if task > done), default=tasks)
                yield from work(range(done, end))
                done = end
    finally:
        for pipe, process in workers.items():
            _stop(pipe, process)


def _shared_bytes(length: int) -> Any:
    if multiprocessing.get_start_method() == "fork":
        # Spares the import of ctypes, and a file in /dev/shm.
        return mmap.mmap(-1, length)
    return multiprocessing.RawArray("B", length)


def _made_small(start_worker: Callable[[], Work[Any]]) -> Callable[[], Work[Any]]:
    """Spawning waits until a worker has read what does not fit a pipe: forever, if it has died."""
    if multiprocessing.get_start_method() == "fork":
        return start_worker
    pickled = pickle.dumps(start_worker)
    shared = _shared_bytes(len(pickled))
    memoryview(shared).cast("B")[:] = pickled
    return partial(_start_pickled, shared)


def _start_pickled(shared: Any) -> Work[Any]:
    return cast("Work[Any]", pickle.loads(bytes(shared))())


def _start(claims: Claims, start_worker: Callable[[], Work[Any]]) -> tuple[Connection, BaseProcess]:
    reading, writing = multiprocessing.Pipe(duplex=False)
    with writing:
        arguments = (claims, start_worker, reading, writing)
        process = multiprocessing.Process(target=_serve, args=arguments, daemon=True)
        process.start()
    return reading, process


def _stop(pipe: Connection, process: BaseProcess) -> None:
    pipe.close()
    process.kill()
    process.join()


def _serve(
    claims: Claims, start_worker: Callable[[], Work[Any]], reading: Connection, writing: Connection
) -> None:
    """A worker's whole life. It ends in silence: the parent does again whatever failed here."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Left open here, it would hide that the parent has gone.
    reading.close()
    # A thread sends, so that a full pipe does not stop the work while the parent is busy.
    results: SimpleQueue[tuple[int, Any] | None] = SimpleQueue()
    try:
        (sender := threading.Thread(target=_send, args=(results, writing))).start()
        for result in claims.results(start_worker()):
            results.put(result)
        results.put(None)
        sender.join()
    finally:
        os._exit(0)


def _send(results: "SimpleQueue[tuple[int, Any] | None]", pipe: Connection) -> None:
    try:
        while first := results.get():
            batch = [first, *(results.get() for _ in range(results.qsize()))]
            pipe.send(list(filter(None, batch)))
            if batch[-1] is None:
                break
            time.sleep(_SECONDS_BETWEEN_BATCHES)
    finally:
        os._exit(0)
