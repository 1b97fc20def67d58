"""Spreading work over a few processes, where this one may start them."""

import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

from soulkeep.garbage import collect_rarely, is_one_command

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_BatchWork = Callable[[Sequence[_Job]], Generator[_Result, None, None]]

_MOST_PROCESSES = 4
_SMALLEST_BATCH, _LARGEST_BATCH = 4, 400

# In a worker, whether its results are no longer wanted.
_is_cancelled: Callable[[], bool] = bool


def worker_count() -> int:
    """Return how many processes are worth keeping busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_PROCESSES)


def in_workers(
    work: Callable[[_Job], _Result], jobs: Iterable[_Job], at_once: int = 1
) -> Generator[_Result, None, None]:
    """Yield the result of each job, in order. Closing the generator cancels the rest.

    A worker takes `at_once` jobs at a time. The results end early where a worker fails or none
    can start, and the caller does what is left.
    """
    with suppress(Exception), _pool(worker_count()) as pool:
        if pool:
            yield from pool.map(partial(_unless_cancelled, work), jobs, chunksize=at_once)


class SharedJobs(Generic[_Job, _Result]):
    """Jobs that the caller does from the front, while workers take batches from the back.

    It is for jobs of which each finds much worked out by its neighbours.
    """

    def __init__(self, work: _BatchWork[_Job, _Result], jobs: Sequence[_Job]) -> None:
        self._work, self._jobs = work, jobs
        # The jobs between these are nobody's yet.
        self._front, self._back = 0, len(jobs)
        self._batches: list[Future[list[_Result]]] = []
        self._lock = threading.RLock()
        self._exit = ExitStack()

    def __enter__(self) -> "SharedJobs[_Job, _Result]":
        workers = worker_count() - 1
        with suppress(Exception):
            if pool := self._exit.enter_context(_pool(workers)):
                for _ in range(workers):
                    self._hand_out(pool)
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._front = self._back
        self._exit.close()

    def take(self) -> bool:
        """Claim the next job for the caller. False once the workers have all the others."""
        with self._lock:
            self._front += (is_free := self._front < self._back)
        return is_free

    def results(self) -> Iterator[_Result]:
        """Yield the workers' results in order. They end early where a worker failed."""
        with suppress(Exception):
            while self._batches:
                yield from self._batches.pop().result()

    def _hand_out(self, pool: "Executor") -> None:
        # A pool that is broken takes no job, which leaves it to the caller.
        with self._lock, suppress(RuntimeError):
            # Shorter towards the end, so that all finish together.
            size = (self._back - self._front) // (3 * worker_count())
            start = self._back - min(max(size, _SMALLEST_BATCH), _LARGEST_BATCH)
            if start > self._front:
                batch = pool.submit(_until_cancelled, self._work, self._jobs[start : self._back])
                self._batches.append(batch)
                self._back = start
                batch.add_done_callback(partial(self._follow_up, pool))

    def _follow_up(self, pool: "Executor", batch: "Future[list[_Result]]") -> None:
        # Since Python 3.12, a pool that breaks calls this while it holds the lock of `submit`.
        if not batch.cancelled() and batch.exception() is None:
            self._hand_out(pool)


@contextmanager
def _pool(processes: int) -> Iterator["Executor | None"]:
    if worker_count() < 2:
        yield None
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    method = multiprocessing.get_start_method(True) or multiprocessing.get_all_start_methods()[0]
    # In another's program, a fork would copy its threads' locks and a spawn would run it again.
    if not is_one_command() and (method != "fork" or threading.active_count() > 1):
        yield None
        return
    context = multiprocessing.get_context(method)
    listening, telling = context.Pipe(duplex=False)
    with listening, telling:
        pool = ProcessPoolExecutor(processes, context, _start_worker, (listening.poll,))
        started = pool._processes
        try:
            yield pool
        finally:
            # A pool cannot take back the jobs that it has handed out.
            telling.send_bytes(b"stop")
            pool.shutdown(cancel_futures=True)
            # A pool that could start only some leaves them waiting, and Python's exit for them.
            for process in started.values():
                process.kill()
                process.join()


def _unless_cancelled(work: Callable[[_Job], _Result], job: _Job) -> _Result:
    if _is_cancelled():
        raise InterruptedError
    return work(job)


def _until_cancelled(work: _BatchWork[_Job, _Result], jobs: Sequence[_Job]) -> list[_Result]:
    done = []
    with closing(work(jobs)) as results:
        for result in results:
            if _is_cancelled():
                raise InterruptedError
            done.append(result)
    return done


def _start_worker(is_cancelled: Callable[[], bool]) -> None:
    import multiprocessing

    global _is_cancelled
    _is_cancelled = is_cancelled

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    collect_rarely()
    # A pool's workers would wait forever for a parent that was killed.
    threading.Thread(target=end_with_parent, daemon=True).start()
