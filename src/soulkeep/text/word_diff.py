"""Which words differ between two wordings of a statement."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from soulkeep.text.patterns import lazy

SAME, REMOVED, ADDED = "same", "removed", "added"

Piece = tuple[str, str]

# Scripts written without spaces go by character: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003ffff"
)
# Accents, the vowel signs of Indic scripts and Thai, and what modifies an emoji.
_MARKS = (
    "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff\u0e31\u0e34-\u0e3a"
    "\u0e47-\u0e4e\u3099\u309a\ufe0f\U0001f3fb-\U0001f3ff"
)
_LETTER = rf"(?:(?![{_UNSPACED}])[\w{_MARKS}])"
_TOKEN = lazy(rf"\s+|{_LETTER}+(?:['\u2019]{_LETTER}+)*|\S[{_MARKS}]*(?:\u200d\S[{_MARKS}]*)*")
# difflib is quadratic at best, so it only sees stretches of at most this many tokens a side.
_SHORT = 120
_ANCHOR_ROUNDS = 3


def word_diff(before: str, after: str) -> list[Piece]:
    """Pieces in reading order. Without the added ones they spell `before`; without the removed
    ones, `after`. Mask secrets first: half of one is no longer recognised."""
    pieces = _aligned(_TOKEN.findall(before), _TOKEN.findall(after), _ANCHOR_ROUNDS)
    return list(_as_phrases(_joined(pieces)))


def _aligned(old: Sequence[str], new: Sequence[str], rounds: int) -> Iterator[Piece]:
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    yield SAME, "".join(old[:head])
    yield from _middle(old[head : len(old) - tail], new[head : len(new) - tail], rounds)
    yield SAME, "".join(old[len(old) - tail :])


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (
        at for at, (old_word, other) in enumerate(zip(old, new, strict=False)) if old_word != other
    )
    return next(differing, min(len(old), len(new)))


def _middle(old: Sequence[str], new: Sequence[str], rounds: int) -> Iterator[Piece]:
    is_short = max(len(old), len(new)) <= _SHORT
    if is_short:
        matches = [*map(tuple, SequenceMatcher(str.isspace, old, new, False).get_matching_blocks())]
    else:
        matches = [*(_anchors(old, new) if rounds else ()), (len(old), len(new), 0)]
    old_end = new_end = 0
    for old_at, new_at, size in matches:
        gone, came = old[old_end:old_at], new[new_end:new_at]
        if gone and came and not is_short and len(matches) > 1:
            yield from _aligned(gone, came, rounds - 1)
        else:
            yield REMOVED, "".join(gone)
            yield ADDED, "".join(came)
        yield SAME, "".join(old[old_at : old_at + size])
        old_end, new_end = old_at + size, new_at + size


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, int]]:
    """The longest series of words that each side has once and in the same order (patience diff)."""
    in_old, in_new = Counter(old), Counter(new)
    places = {word: at for at, word in enumerate(new) if in_old[word] == in_new[word] == 1}
    pairs = [(at, places[word]) for at, word in enumerate(old) if word in places]
    ends: list[int] = []
    enders: list[int] = []
    previous = []
    for number, (_, new_at) in enumerate(pairs):
        length = bisect_left(ends, new_at)
        previous.append(enders[length - 1] if length else -1)
        ends[length : length + 1], enders[length : length + 1] = [new_at], [number]
    series = []
    number = enders[-1] if enders else -1
    while number >= 0:
        series.append((*pairs[number], 1))
        number = previous[number]
    return series[::-1]


def _joined(pieces: Iterator[Piece]) -> list[Piece]:
    runs = groupby((piece for piece in pieces if piece[1]), key=lambda piece: piece[0])
    return [(kind, "".join(text for _, text in run)) for kind, run in runs]


def _as_phrases(pieces: list[Piece]) -> Iterator[Piece]:
    """Changes with only a space between them read better as one."""
    gone: list[str] = []
    came: list[str] = []
    for at, (kind, text) in enumerate([*pieces, (SAME, "")]):
        is_gap = text.isspace() and 0 < at < len(pieces) - 1
        if kind != SAME or is_gap:
            gone += [text] if kind != ADDED else []
            came += [text] if kind != REMOVED else []
            continue
        phrase = (REMOVED, "".join(gone)), (ADDED, "".join(came)), (SAME, text)
        yield from (piece for piece in phrase if piece[1])
        gone, came = [], []
