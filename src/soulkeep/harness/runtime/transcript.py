"""The end of a client's transcript, which can be far too long to read whole."""

import os

from soulkeep.text.json_values import as_object, loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# A summary is written together with the history that the compaction kept.
SUMMARY_BYTES = 8 * 1024 * 1024

_TAIL_BYTES = 256 * 1024


def latest(location: str, *marks: bytes, most: int = _TAIL_BYTES) -> "Iterator[dict[str, Any]]":
    """The JSON lines that hold one of `marks`, newest first."""
    try:
        if not os.path.isfile(location):
            return
        with open(location, "rb") as file:
            file.seek(max(0, os.path.getsize(location) - most))
            tail = file.read(most)
    except (OSError, ValueError):
        return
    for line in reversed(tail.split(b"\n")) if any(map(tail.__contains__, marks)) else ():
        if line.startswith(b"{") and any(map(line.__contains__, marks)):
            try:
                yield as_object(loads(line))
            except (ValueError, RecursionError):
                continue
