"""Which statement of a later version is which statement of the base."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

from soulkeep.text.patterns import lazy
from soulkeep.workspace.blocks import ITEM, SENTENCE, TABLE_HEAD
from soulkeep.workspace.merging.align import Pair, align, equal_pairs, gaps, rising, unique_pairs
from soulkeep.workspace.merging.pieces import Piece
from soulkeep.workspace.outline import HEADING

# Scripts without spaces count by the character.
_WORD = lazy(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+")
_ALIKE_IN_PLACE, _ALIKE_ELSEWHERE = 0.5, 0.7
# A word in more statements than this tells nothing, and following it would be quadratic.
_COMMON = 12
_CANDIDATES = 4


def trace(base: Sequence[Piece], side: Sequence[Piece], passages: bool) -> dict[int, Piece]:
    """Give the pieces of `side` their ids in `base`, whether kept, moved or reworded.

    Returns the new pieces that stand exactly where an old one was, by the id of the old one:
    lone ones, or with `passages` runs of them too.
    """
    found: dict[int, int] = {}

    def match(
        old: Sequence[int],
        new: Sequence[int],
        how: Callable[[list[Piece], list[Piece]], list[Pair]],
    ) -> None:
        old, new = [at for at in old if at not in found], [at for at in new if side[at].id < 0]
        if old and new:
            for i, j in how([base[at] for at in old], [side[at] for at in new]):
                found[old[i]], side[new[j]].id = new[j], old[i]

    def open_gaps() -> list[tuple[range, range]]:
        return list(gaps(rising(sorted(found.items())), len(base), len(side)))

    everywhere = range(len(base)), range(len(side))
    for key in (_in_context, _under_parent):
        match(*everywhere, _by(align, key))
        match(*everywhere, _by(equal_pairs, key))
    for gap in open_gaps():
        match(*gap, _by(align, _in_entry))
    # A line that recurs, such as "Status: ok", is not taken to have moved.
    if len(found) < min(len(base), len(side)):
        for i, j in _by(unique_pairs, _in_entry)(base, side):
            if i not in found and side[j].id < 0:
                found[i], side[j].id = j, i
    for gap in open_gaps():
        match(*gap, lambda old, new: _alike(old, new, _ALIKE_IN_PLACE))
    match(*everywhere, lambda old, new: _alike(old, new, _ALIKE_ELSEWHERE))
    replaced = {}
    for old, new in open_gaps():
        for i, j in zip(old, new, strict=False):
            if i in found or side[j].id >= 0 or not _comparable(base[i], side[j]):
                break
            if base[i].kind != HEADING:
                if passages or len(old) == len(new) == 1:
                    replaced[i] = side[j]
            elif found.get(i + 1) == j + 1 and base[i + 1].heading is base[i]:
                # A new name over the same text.
                side[j].id = i
    return replaced


def _by(
    pair: Callable[[list[Hashable], list[Hashable]], list[Pair]], key: Callable[[Piece], Hashable]
) -> Callable[[Sequence[Piece], Sequence[Piece]], list[Pair]]:
    return lambda old, new: pair(list(map(key, old)), list(map(key, new)))


def _in_context(piece: Piece) -> Hashable:
    return piece.key, piece.entry, piece.context


def _under_parent(piece: Piece) -> Hashable:
    return piece.key, piece.entry, piece.parent and piece.parent.key


def _in_entry(piece: Piece) -> Hashable:
    return piece.key, piece.entry


def _comparable(old: Piece, new: Piece) -> bool:
    if old.kind == TABLE_HEAD:
        # Other columns make another table.
        return False
    same_kind = old.kind == new.kind or {old.kind, new.kind} == {ITEM, SENTENCE}
    return same_kind and (old.entry == new.entry or not (old.entry and new.entry))


def _alike(old: Sequence[Piece], new: Sequence[Piece], enough: float) -> list[Pair]:
    old_words, new_words = (
        [frozenset(_WORD.findall(one.key.lower())) for one in pieces] for pieces in (old, new)
    )
    holders = defaultdict(list)
    for j, words in enumerate(new_words):
        for word in words:
            holders[word].append(j)
    scored = []
    for i, words in enumerate(old_words):
        votes = Counter(j for word in words if len(holders[word]) <= _COMMON for j in holders[word])
        likely = sorted(votes, key=lambda j: (-votes[j], j))[:_CANDIDATES]
        for j in {*likely, min(i, len(new) - 1)}:
            if not _comparable(old[i], new[j]):
                continue
            shared, sizes = len(words & new_words[j]), (len(words), len(new_words[j]))
            score = 2 * shared / (sum(sizes) or 1)
            extended = shared == min(sizes) > 1
            if extended or (old[i].label and old[i].label == new[j].label):
                score = max(score, _ALIKE_IN_PLACE)
            if score >= enough:
                scored.append((-score, abs(i - j), i, j))
    pairs: dict[int, int] = {}
    taken = set()
    for *_, i, j in sorted(scored):
        if i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)
    return list(pairs.items())
