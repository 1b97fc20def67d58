"""One soulkeep writer at a time. The lock dies with its process, and the next one tidies up."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from soulkeep.errors import SoulkeepError
from soulkeep.git.repository import Repository
from soulkeep.git.writers import clear_abandoned_locks
from soulkeep.keep.local import make_local

WORKSPACE = "workspace"
PATIENCE_SECONDS = 120

_POLL_SECONDS = 0.02
_LONGEST_QUEUE_SECONDS = 600
_held: set[str] = set()


@contextmanager
def exclusive(repository: Repository, name: str = WORKSPACE) -> Iterator[None]:
    """A lock for a writer that runs git. It can be taken again by its holder."""
    path = make_local(repository, f"{name}.lock")
    if path in _held:
        yield
        return
    with locked(repository, name), _tidying_up(repository, name):
        _held.add(path)
        try:
            if name == WORKSPACE:
                from soulkeep.keep.recovery import finish_interrupted_work

                finish_interrupted_work(repository)
            yield
        finally:
            _held.discard(path)


@contextmanager
def _tidying_up(repository: Repository, name: str) -> Iterator[None]:
    """Removes the lock files that a killed git left under this lock."""
    # Still there means that the last holder never got to the end.
    busy = make_local(repository, f"{name}.busy")
    if os.path.exists(busy):
        clear_abandoned_locks(repository, os.path.getmtime(busy), PATIENCE_SECONDS)
    else:
        open(busy, "xb").close()
    try:
        yield
    except Exception:
        # Unless git itself was killed, it has cleaned up.
        clear_abandoned_locks(repository, os.path.getmtime(busy), seconds=0.1)
        os.unlink(busy)
        raise
    os.unlink(busy)


@contextmanager
def locked(repository: Repository, name: str) -> Iterator[None]:
    """A plain lock, for a writer that leaves nothing half done."""
    with _lock_file(repository, name) as descriptor:
        _acquire(descriptor)
        yield


@contextmanager
def if_free(repository: Repository, name: str) -> Iterator[bool]:
    """A plain lock that is not waited for. Yields whether it was taken."""
    with _lock_file(repository, name) as descriptor:
        yield _try_lock(descriptor)


@contextmanager
def _lock_file(repository: Repository, name: str) -> Iterator[int]:
    descriptor = os.open(make_local(repository, f"{name}.lock"), os.O_RDWR | os.O_CREAT, 0o666)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _acquire(descriptor: int) -> None:
    deadline = time.monotonic() + _LONGEST_QUEUE_SECONDS
    while not _try_lock(descriptor):
        if time.monotonic() > deadline:
            raise SoulkeepError("another soulkeep command has been writing here for ten minutes")
        time.sleep(_POLL_SECONDS)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
