"""Which statement of each side is which of the base, and which additions both sides made."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import count, islice

from soulkeep.statements.blocks import ITEM, RULE, SENTENCE, TABLE_HEAD
from soulkeep.statements.merge.order import Pair, align, equal_pairs, gaps, rising, unique_pairs
from soulkeep.statements.merge.pieces import Piece
from soulkeep.statements.outline import HEADING
from soulkeep.statements.pairing import Rank, WordIndex, overlap
from soulkeep.text.words import split_words

_ALIKE_IN_PLACE, _ALIKE_ELSEWHERE = 0.5, 0.7
# A word in more statements than this tells nothing, and following it would be quadratic.
_COMMON = 12

_TWIN_CANDIDATES = 8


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
        [frozenset(split_words(piece.key.lower())) for piece in pieces] for pieces in (old, new)
    )

    def rank(i: int, j: int) -> Rank:
        was, now = old_words[i], new_words[j]
        score = overlap(was, now)
        is_extended = len(was & now) == min(len(was), len(now)) > 1
        if is_extended or (old[i].label and old[i].label == new[j].label):
            score = max(score, _ALIKE_IN_PLACE)
        return (-score,) if score >= enough and _comparable(old[i], new[j]) else None

    return list(WordIndex(new_words, _COMMON).pair(old_words, rank).items())


class _Side:
    def __init__(self, base: Sequence[Piece], pieces: Sequence[Piece]) -> None:
        self.pieces = pieces
        self.ids = {piece.id for piece in pieces} - {-1}
        self.openers = {piece.id for piece in pieces if not piece.opening} - {-1}
        self.is_new = [piece.id < 0 or piece.key != base[piece.id].key for piece in pieces]
        self.headings = Counter(_place(piece) for piece in pieces if piece.kind == HEADING)
        self._bodies: dict[int, set[str]] = {}

    def written(self, other: "_Side") -> Iterator[tuple[int, list[Hashable]]]:
        """Each new or reworded piece, and where to seek its like: by parent and by position."""
        opener, anchor = None, -1
        for at, piece in enumerate(self.pieces):
            is_new = self.is_new[at]
            if not is_new or piece.kind == HEADING or piece.time:
                opener = piece.key if is_new and piece.kind != HEADING else None
            if is_new:
                mark = piece.key, piece.entry, opener
                places: list[Hashable] = [(mark, _parent_key(piece)), (mark, "after", anchor)]
                if piece.parent and piece.parent.id in self.ids:
                    # The parent may have been reworded on one side.
                    places.append((mark, "under", piece.parent.id))
                yield at, places
            if piece.id in self.ids and piece.id in other.ids:
                anchor = piece.id

    def body(self, at: int) -> set[str]:
        """The keys of a section. Kept, since many headings can be tried against one long one."""
        if at not in self._bodies:
            end = at + 1
            while end < len(self.pieces) and self.pieces[end].depth > self.pieces[at].depth:
                end += 1
            self._bodies[at] = {piece.key for piece in self.pieces[at:end]}
        return self._bodies[at]

    def new_after(self, at: int) -> str | None:
        return self.pieces[at + 1].key if any(self.is_new[at + 1 : at + 2]) else None


def number_additions(
    base: Sequence[Piece], our_pieces: Sequence[Piece], their_pieces: Sequence[Piece]
) -> None:
    """Give each piece without an id a new one: the same, where both sides wrote the same."""
    ours, theirs = _Side(base, our_pieces), _Side(base, their_pieces)
    fresh = count(len(base))
    waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for at, places in ours.written(theirs):
        if our_pieces[at].id < 0:
            our_pieces[at].id = next(fresh)
        for place in places:
            waiting[place].append(at)
    matching = _Matching(ours, theirs, len(base))
    for at, places in list(theirs.written(ours)):
        piece = their_pieces[at]
        for place in places:
            if place in waiting and (twin := matching.take(waiting[place], at)):
                piece.id = twin.id = matching.shared_id(twin.id, piece.id, fresh)
                break
        if piece.id < 0:
            piece.id = next(fresh)


class _Matching:
    def __init__(self, ours: _Side, theirs: _Side, base_size: int) -> None:
        self._ours, self._theirs, self._base_size = ours, theirs, base_size
        self._taken: set[int] = set()
        # Our pieces whose like on their side belongs to another entry.
        self._apart: set[int] = set()

    def take(self, candidates: deque[int], theirs: int) -> Piece | None:
        while candidates and candidates[0] in self._taken:
            candidates.popleft()
        for mine in islice(candidates, _TWIN_CANDIDATES):
            if mine not in self._taken and self._is_same(mine, theirs):
                self._taken.add(mine)
                candidates.remove(mine)
                return self._ours.pieces[mine]
            self._apart.add(mine)
        return None

    def shared_id(self, mine: int, other: int, fresh: Iterator[int]) -> int:
        """The sides can disagree on which old statement this was, if any."""
        if mine == other or (mine < self._base_size and mine not in self._theirs.ids):
            return mine
        return other if other >= 0 and other not in self._ours.ids else next(fresh)

    def _is_same(self, i: int, j: int) -> bool:
        ours, theirs = self._ours, self._theirs
        mine, other = ours.pieces[i], theirs.pieces[j]
        if mine.id == other.id:
            return True
        if self._have_two_parents(mine, other) or self._have_two_openings(mine, other):
            return False
        if mine.kind == HEADING:
            recurs = max(ours.headings[_place(mine)], theirs.headings[_place(other)]) > 1
            if not recurs and not (mine.time and mine.time.clock):
                return True
            bodies = ours.body(i), theirs.body(j)
            return bodies[0] <= bodies[1] or bodies[1] <= bodies[0]
        above, their_above = ours.pieces[i - 1], theirs.pieces[j - 1]
        follows_the_same = (above.id == their_above.id) if i and j else i == j
        if mine.kind == RULE:
            below = ours.new_after(i), theirs.new_after(j)
            return below[0] == below[1] if all(below) else follows_the_same
        if follows_the_same or not (i and j and ours.is_new[i - 1] and theirs.is_new[j - 1]):
            return True
        if not mine.label or mine.time or HEADING in (above.kind, their_above.kind):
            return True
        # A field such as "Status: ok" belongs to the record that it follows.
        is_record = above.kind != mine.kind or (above.label and above.label == their_above.label)
        return not (is_record or i - 1 in self._apart)

    def _have_two_openings(self, mine: Piece, other: Piece) -> bool:
        if not (mine.opening and other.opening) or mine.opening.key == other.opening.key:
            return False
        are_old = mine.opening.id in self._theirs.openers and other.opening.id in self._ours.openers
        return bool(mine.record and other.record) or (
            are_old and mine.opening.id != other.opening.id
        )

    def _have_two_parents(self, mine: Piece, other: Piece) -> bool:
        if mine.kind == RULE or (
            mine.parent and other.parent and mine.parent.id == other.parent.id
        ):
            return False
        return _parent_key(mine) is not None or _parent_key(other) is not None


def _place(piece: Piece) -> Hashable:
    return piece.key, _parent_key(piece)


def _parent_key(piece: Piece) -> Hashable:
    parent = piece.parent
    # Not the title, which can differ between two sides that both began the file.
    return parent.key if parent and not parent.is_title else None
