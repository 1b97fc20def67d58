"""Python's cycle collector, for processes that are soulkeep's own. The library leaves it alone."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

# At Python's own threshold, it scans statements and records again and again, and frees nothing.
_OBJECTS_BETWEEN_COLLECTIONS = 700_000

_is_one_command = False


def collect_rarely() -> None:
    """Raise the collector's threshold for the rest of this process."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


@contextmanager
def one_command() -> Iterator[None]:
    """Run a block with which the process ends, so that it can leave its garbage lying."""
    global _is_one_command
    _is_one_command = True
    collect_rarely()
    try:
        yield
    finally:
        # Or Python searches all that is left for cycles on its way out.
        gc.freeze()


def exit_at_once(status: int) -> NoReturn:
    """End a command that has left nothing open. Taking Python apart costs half a start."""
    if not _is_one_command:
        sys.exit(status)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def is_one_command() -> bool:
    """Return whether this process is a command of soulkeep's, and not another's program."""
    return _is_one_command
