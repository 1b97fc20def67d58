"""Spreading work over a few processes, where this one may start them."""

import os
import signal
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from soulkeep.garbage import collect_rarely, is_one_command

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

_MOST_PROCESSES = 4
_SMALLEST_BATCH, _LARGEST_BATCH = 4, 400

# In a worker, whether its results are no longer wanted.
_is_cancelled: Callable[[], bool] | None = None
_scratch_folders: set[str] = set()


def worker_count() -> int:
    """Return how many processes are worth keeping busy. A worker starts none of its own."""
    if _is_cancelled:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_PROCESSES)


def stop_if_cancelled() -> None:
    """Raise in a worker whose results are no longer wanted. Long work calls it between steps."""
    if _is_cancelled and _is_cancelled():
        raise InterruptedError


@contextmanager
def scratch_folder() -> Iterator[str]:
    """Make a private temporary folder, which even a worker that is ended in mid-job removes."""
    import tempfile

    folder = ""
    try:
        with tempfile.TemporaryDirectory(prefix="soulkeep-") as folder:
            _scratch_folders.add(folder)
            yield folder
    finally:
        _scratch_folders.discard(folder)


def in_workers(
    work: Callable[[_Job], _Result], jobs: Iterable[_Job], at_once: int = 1
) -> Generator[_Result, None, None]:
    """Yield the result of each job, in order. Closing the generator cancels the rest.

    A worker takes `at_once` jobs at a time. The results end early where a worker fails or none
    can start, and the caller does what is left.
    """
    with suppress(Exception), _pool(worker_count()) as pool:
        if pool:
            yield from pool.map(work, jobs, chunksize=at_once)


class SharedJobs(Generic[_Job, _Result]):
    """Jobs that the caller does from the front, while workers take batches from the back.

    It is for jobs of which each finds much worked out by its neighbours.
    """

    def __init__(
        self,
        work: Callable[[Sequence[_Job]], list[_Result]],
        jobs: Sequence[_Job],
        errand: Callable[[], None] | None = None,
    ) -> None:
        """One worker runs the `errand` before it takes a batch. Nothing waits for its end."""
        self._work, self._jobs, self._errand = work, jobs, errand
        # The jobs between these are nobody's yet.
        self._front, self._back = 0, len(jobs)
        self._batches: list[Future[list[_Result]]] = []
        self._lock = threading.RLock()
        self._exit = ExitStack()

    def __enter__(self) -> "SharedJobs[_Job, _Result]":
        workers = worker_count() - 1
        with suppress(Exception):
            if pool := self._exit.enter_context(_pool(workers)):
                if self._errand:
                    pool.submit(self._errand).add_done_callback(partial(self._follow_up, pool))
                for _ in range(workers - bool(self._errand)):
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
                batch = pool.submit(self._work, self._jobs[start : self._back])
                self._batches.append(batch)
                self._back = start
                batch.add_done_callback(partial(self._follow_up, pool))

    def _follow_up(self, pool: "Executor", job: "Future[Any]") -> None:
        # Since Python 3.12, a pool that breaks calls this while it holds the lock of `submit`.
        if not job.cancelled() and job.exception() is None:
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


def _start_worker(is_cancelled: Callable[[], bool]) -> None:
    import multiprocessing

    global _is_cancelled
    _is_cancelled = is_cancelled

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            _end_worker()

    _scratch_folders.clear()
    # A pool that has lost one worker terminates the others.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _end_worker)
    collect_rarely()
    # A pool's workers would wait forever for a parent that was killed.
    threading.Thread(target=end_with_parent, daemon=True).start()


def _end_worker(*_: object) -> None:
    """End at once and in silence, and leave no copy of a user's file behind."""
    import shutil

    for folder in list(_scratch_folders):
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)
