"""Reduce text to a smaller haystack in one pass, which beats searching all of it for each cue."""

from functools import lru_cache

_ASCII = bytes(range(128))
_LOWER = b"abcdefghijklmnopqrstuvwxyz"


def _table(kept: bytes, shown_as: bytes) -> bytes:
    """Make a translation table that turns every other byte into a space."""
    others = bytes(range(256)).translate(None, kept)
    return bytes.maketrans(kept + others, shown_as + b" " * len(others))


_LETTERS_ONLY = _table(_LOWER + _LOWER.upper(), _LOWER * 2)
_TOKEN_BYTES = _LOWER + _LOWER.upper() + b"0123456789_-"
_SILHOUETTE = _table(_TOKEN_BYTES, b"x" * len(_TOKEN_BYTES))


def ascii_words(text: str) -> list[bytes]:
    """Return the runs of ASCII letters, in lower case."""
    return text.encode("ascii", "replace").translate(_LETTERS_ONLY).split()


def non_ascii(text: str) -> str:
    """Return the text without its ASCII characters."""
    return "" if text.isascii() else _non_ascii(text)


# Each detector asks in turn, about the same few texts.
@lru_cache(maxsize=8)
def _non_ascii(text: str) -> str:
    return text.encode("utf-8", "replace").translate(None, _ASCII).decode()


@lru_cache(maxsize=8)
def foreign_characters(text: str) -> frozenset[str]:
    return frozenset(non_ascii(text))


def long_runs(data: bytes, shortest: int) -> list[tuple[int, int]]:
    """Return the start and end of each long run of letters, digits, `_` and `-`."""
    silhouette = data.translate(_SILHOUETTE) + b" "
    needle = b"x" * shortest
    runs = []
    end = 0
    while (start := silhouette.find(needle, end)) >= 0:
        end = silhouette.find(b" ", start)
        runs.append((start, end))
    return runs
