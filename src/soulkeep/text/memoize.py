"""Remembering what a function made of each text, within a bound on memory."""

from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")

# In characters: enough for the old and the new side of a file of 1 MB.
_ROOM = 3_000_000
# What keeping a text costs however short it is.
_OVERHEAD = 24
# Two very long texts that are asked for by turns must not push each other out.
_FEW = 4


class _Memo(dict[str, _Result]):
    def __init__(self, compute: Callable[[str], _Result]) -> None:
        self._compute = compute
        self._used = 0

    def __missing__(self, text: str) -> _Result:
        if self._used > _ROOM and len(self) >= _FEW:
            self.clear()
            self._used = 0
        self._used += len(text) + _OVERHEAD
        self[text] = result = self._compute(text)
        return result


def memoized(compute: Callable[[str], _Result]) -> Callable[[str], _Result]:
    """Cache a function of one text. Quicker than `lru_cache`, and bounded by the texts' size."""
    return _Memo(compute).__getitem__
