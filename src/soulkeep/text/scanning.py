"""What the detectors share: hits, and quick ways to search a long text."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from soulkeep.text.patterns import lazy

Span = tuple[str, int, int]
"""The kind of a secret, its start and its end."""


class TextMatch(NamedTuple):
    """A span in which a detector found something."""

    start: int
    end: int
    what: str
    """A short description, fit for a refusal."""


def without_overlaps(hits: Iterable[TextMatch]) -> list[TextMatch]:
    """Sort the hits, keeping only the first of any that overlap."""
    kept: list[TextMatch] = []
    for hit in sorted(hits):
        if not kept or hit.start >= kept[-1].end:
            kept.append(hit)
    return kept


# From this length on, compiling a pattern costs less than avoiding it.
WORTH_COMPILING = 20_000
_SCANS_WORTH_COMPILING = 10 * WORTH_COMPILING
# Zero-width characters and the soft hyphen, which editors put into long words.
INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"

_ASCII = bytes(range(128))
_LOWER = b"abcdefghijklmnopqrstuvwxyz"


def _table(kept: bytes, shown_as: bytes) -> bytes:
    """Make a translation table that turns every other byte into a space."""
    others = bytes(range(256)).translate(None, kept)
    return bytes.maketrans(kept + others, shown_as + b" " * len(others))


_LETTERS_ONLY = _table(_LOWER + _LOWER.upper(), _LOWER * 2)
TOKEN_BYTES = _LOWER + _LOWER.upper() + b"0123456789_-"
_SILHOUETTE = _table(TOKEN_BYTES, b"x" * len(TOKEN_BYTES))
_BASE64_BYTES = TOKEN_BYTES[:-2] + b"+/"
_BASE64_SILHOUETTE = _table(_BASE64_BYTES, b"x" * len(_BASE64_BYTES))
# Longer than any key or token: an image or an archive.
_BLOB = b"x" * WORTH_COMPILING
_BLOB_EDGE = 200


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
    """The characters of a text that are not ASCII."""
    return frozenset(non_ascii(text))


class Words:
    """Words to look for in many texts. Compiles patterns once plain scans have cost as much."""

    def __init__(self, words: Iterable[str], anchors: str) -> None:
        """Words that share one of the `anchors`, which should be rare letters, share one pass."""
        self._words = sorted(words)
        self._by_anchor: dict[str, list[str]] = {}
        for word in self._words:
            anchor = next(filter(word[:-1].__contains__, anchors), "")
            self._by_anchor.setdefault(anchor, []).append(word)
        self._unanchored = self._by_anchor.pop("", [])
        self._scanned = 0

    def found_in(self, text: str) -> set[str]:
        """Those of the words that `text` holds."""
        if self._scanned < _SCANS_WORTH_COMPILING:
            self._scanned += len(text)
            return {word for word in self._words if word in text}
        found = {word for word in self._unanchored if word in text}
        for pattern, words_at in self._passes:
            if endings := pattern.findall(text):
                for words in map(words_at.__getitem__, set(endings)):
                    found.update(words if len(words) == 1 else filter(text.__contains__, words))
        return found

    @cached_property
    def _passes(self) -> list[tuple[re.Pattern[str], dict[str, list[str]]]]:
        return [_anchored_pass(anchor, words) for anchor, words in self._by_anchor.items()]


def _anchored_pass(anchor: str, words: list[str]) -> tuple[re.Pattern[str], dict[str, list[str]]]:
    """A pattern for the words from their anchor on, and the words that each match may stand for."""
    endings = {word: word[word.index(anchor) :] for word in words}
    longest_first = sorted(words, key=lambda word: -len(endings[word]))
    either = (f"{re.escape(endings[word][1:])}(?<={re.escape(word)})" for word in longest_first)
    # A match can hide a word with a shorter ending, or any that is anchored inside it.
    words_at = {
        end: [word for word in words if end.startswith(endings[word]) or anchor in end[1:]]
        for end in endings.values()
    }
    return re.compile(f"{re.escape(anchor)}(?:{'|'.join(either)})"), words_at


def occurrences(text: str, word: str, unless: str = "") -> Iterator[int]:
    """Yield each offset of `word`.

    `unless` is only for speed: in a long text, a word that this pattern follows is left out.
    """
    # `find` skips ahead by the length of a word, so a pattern only beats it on a short one.
    if len(text) >= WORTH_COMPILING and (unless or len(word) < 6):
        pattern = re.escape(word) + (f"(?!{unless})" if unless else "")
        yield from map(re.Match.start, re.finditer(pattern, text))
        return
    position = 0
    while (start := text.find(word, position)) >= 0:
        yield start
        position = start + len(word)


def has_long_run(data: bytes, shortest: int, ignored: bytes) -> bool:
    """Whether `long_runs` would find one if the `ignored` bytes were taken out."""
    return b"x" * shortest in data.translate(_SILHOUETTE, ignored)


def long_runs(data: bytes, shortest: int) -> list[tuple[int, int]]:
    """Return the start and end of each long run of letters, digits, `_` and `-`.

    The inside of a large block of base64 is left out.
    """
    silhouette = data.translate(_SILHOUETTE) + b" "
    needle = b"x" * shortest
    runs = []
    for end, stop in _outside_blobs(data) if len(data) > len(_BLOB) else [(0, len(data))]:
        while (start := silhouette.find(needle, end, stop)) >= 0:
            end = silhouette.find(b" ", start)
            runs.append((start, end))
    return runs


def _outside_blobs(data: bytes) -> Iterator[tuple[int, int]]:
    silhouette = data.translate(_BASE64_SILHOUETTE) + b" "
    start = end = 0
    while (blob := silhouette.find(_BLOB, end)) >= 0:
        yield start, blob + _BLOB_EDGE
        end = silhouette.find(b" ", blob)
        start = end - _BLOB_EDGE
    yield start, len(data)


_BLOCK = 8
# Scanning this many bytes takes about as long as indexing one.
_INDEX_COST = 100
# Scanning this many bytes takes about as long as asking the index.
_LOOKUP_COST = 16_000


class Haystack:
    """Bytes to search many times. Builds an index once plain scans have cost as much."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._scans = 0
        self._last_found = 0

    def __contains__(self, needle: bytes) -> bool:
        self._scans += 1
        if self._scans < _INDEX_COST or len(needle) < 2 * _BLOCK or len(self._data) < _LOOKUP_COST:
            return self._scan(needle)
        # Wherever the needle lies, it covers whole blocks at one of these alignments.
        aligned = (_blocks(needle[shift : shift + 12 * _BLOCK]) for shift in range(_BLOCK))
        return any(map(self._known.issuperset, aligned)) and self._scan(needle)

    def _scan(self, needle: bytes) -> bool:
        """From the last find on, since text that moved mostly keeps its order."""
        at = self._data.find(needle, self._last_found)
        if at < 0:
            at = self._data.find(needle, 0, self._last_found + len(needle))
        if at >= 0:
            self._last_found = at
        return at >= 0

    @cached_property
    def _known(self) -> frozenset[int]:
        return frozenset(_blocks(self._data))


def _blocks(data: bytes) -> memoryview:
    return memoryview(data)[: len(data) // _BLOCK * _BLOCK].cast("Q")


# Deleting these from UTF-8 leaves only the lead bytes of the scripts from Greek to Hangul.
_OTHER_BYTES = bytes(set(range(256)) - {*range(0xCE, 0xE2), *range(0xE3, 0xEE)})


def is_beyond_latin(text: str) -> bool:
    """Whether it may have another script. False where only a dash or an emoji is not ASCII."""
    return bool(text.encode("utf-8", "replace").translate(None, _OTHER_BYTES))


_CODE_SPAN = lazy(r"(?<!`)(`{1,3}+)(?!`)(?:[^`\n]|(?!\1)`){1,200}+\1(?!`)")
_FENCE = lazy(r"(?m)^[ \t]{0,8}+(`{3,}+|~{3,}+)([^`\n]*+)$")


def blank_code_spans(text: str) -> str:
    """Replace short inline code with spaces, so that offsets still hold."""
    if "`" not in text:
        return text
    return _CODE_SPAN.sub(lambda span: " " * len(span[0]), text)


def closed_fences(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each fenced block that is closed, fences included."""
    if "```" not in text and "~~~" not in text:
        return
    opening = None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2].strip():
            yield opening.start(), fence.end()
            opening = None
