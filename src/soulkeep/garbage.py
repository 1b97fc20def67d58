"""Keeping Python's cycle collector away from bulk work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# At Python's own threshold, the imports alone set off dozens of collections that free nothing.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

_ends_soon = False


@contextmanager
def one_command() -> Iterator[None]:
    """For a process that ends with this block, and so can leave its garbage lying."""
    global _ends_soon
    _ends_soon = True
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        # Or Python searches all that is left for cycles on its way out.
        gc.freeze()


@contextmanager
def without_collection() -> Iterator[None]:
    """Statements and records hold no cycles, and the collector would scan them again and again."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            if _ends_soon:
                # Moves all that was made to the oldest generation, or the next allocation scans
                # it. That also resets the collector's counts, so in a loop it would never run.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
