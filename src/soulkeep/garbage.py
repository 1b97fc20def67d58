"""Keeping Python's cycle collector away from bulk work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collection() -> Iterator[None]:
    """Statements and records hold no cycles, and the collector would scan them again and again."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            # Moves all that was made to the oldest generation, or the next allocation scans it.
            gc.freeze()
            gc.unfreeze()
            gc.enable()
