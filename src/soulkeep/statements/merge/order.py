"""Aligning the versions of a sequence, and the order of their merge."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence

from soulkeep.statements.blocks import RULE
from soulkeep.statements.merge.pieces import BLOCK, CONTINUING, Piece, Time, newest_first
from soulkeep.statements.outline import HEADING

Pair = tuple[int, int]

# Each round is linear, so bounding them bounds the worst case.
_ROUNDS = 8


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """The positions of equal elements, rising on both sides."""
    found: list[Pair] = []
    pending = [(0, len(old), 0, len(new), _ROUNDS)]
    while pending:
        a, a_end, b, b_end, rounds = pending.pop()
        while a < a_end and b < b_end and old[a] == new[b]:
            found.append((a, b))
            a, b = a + 1, b + 1
        if a == a_end or b == b_end or not rounds:
            continue
        left, right = old[a:a_end], new[b:b_end]
        anchors = rising(unique_pairs(left, right))
        if not anchors and left[-1] == right[-1]:
            while a < a_end and b < b_end and old[a_end - 1] == new[b_end - 1]:
                a_end, b_end = a_end - 1, b_end - 1
                found.append((a_end, b_end))
            pending.append((a, a_end, b, b_end, rounds - 1))
        elif anchors := anchors or rising(equal_pairs(left, right)):
            found += [(a + i, b + j) for i, j in anchors]
            pending += [
                (a + i.start, a + i.stop, b + j.start, b + j.stop, rounds - 1)
                for i, j in gaps(anchors, len(left), len(right))
            ]
    return sorted(found)


def unique_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Elements that each side has exactly once."""
    in_old, in_new = Counter(old), Counter(new)
    places = {key: at for at, key in enumerate(new) if in_new[key] == 1}
    return [(at, places[key]) for at, key in enumerate(old) if key in places and in_old[key] == 1]


def equal_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """The first of a kind with the first, the second with the second, wherever they are."""
    places: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for at, key in enumerate(new):
        places[key].append(at)
    return [(at, places[key].popleft()) for at, key in enumerate(old) if places.get(key)]


def rising(pairs: Sequence[Pair]) -> list[Pair]:
    """The most of these sorted pairs that also rise in their second place."""
    tops: list[int] = []
    ends: list[int] = []
    before = []
    for at, (_, value) in enumerate(pairs):
        pile = bisect_left(tops, value)
        before.append(ends[pile - 1] if pile else -1)
        if pile == len(tops):
            tops.append(value)
            ends.append(at)
        else:
            tops[pile], ends[pile] = value, at
    chain = []
    at = ends[-1] if ends else -1
    while at >= 0:
        chain.append(pairs[at])
        at = before[at]
    return chain[::-1]


def gaps(pairs: Iterable[Pair], old_size: int, new_size: int) -> Iterator[tuple[range, range]]:
    """The stretches between rising pairs in which both sides have something."""
    a = b = 0
    for i, j in (*pairs, (old_size, new_size)):
        if a < i and b < j:
            yield range(a, i), range(b, j)
        a, b = i + 1, j + 1


_START = -1


def arrange(base: Sequence[Piece], ours: Sequence[Piece], theirs: Sequence[Piece]) -> list[int]:
    """The ids of the pieces that stay, in order. `ours` and `theirs` hold only those."""
    mine = {piece.id: piece for piece in ours}
    shared = {piece.id for piece in theirs if piece.id in mine}
    spine = _spine(
        base, *([piece for piece in side if piece.id in shared] for side in (ours, theirs))
    )
    sections, section = {}, _START
    for each in spine:
        sections[each] = section = each if mine[each].kind == HEADING else section
    our_runs, their_runs = (_runs(side, spine, sections) for side in (ours, theirs))
    falling = newest_first(_times(ours), _times(theirs))
    order = []
    for each in (_START, *spine):
        order.append(each)
        if each in our_runs or each in their_runs:
            order += [piece.id for piece in _interleave(our_runs[each], their_runs[each], falling)]
    return order[1:]


def _times(side: Sequence[Piece]) -> list[Time]:
    return [piece.time for piece in side if piece.time]


def _spine(base: Sequence[Piece], ours: Sequence[Piece], theirs: Sequence[Piece]) -> list[int]:
    """What both sides have: in our order, but for what only they moved."""
    order = [piece.id for piece in ours]
    if order == [piece.id for piece in theirs]:
        return order
    moved = _moved(base, theirs) - _moved(base, ours)
    following = defaultdict(list)
    anchor = _START
    for piece in theirs:
        if piece.id in moved:
            following[anchor].append(piece.id)
        elif piece.id < len(base) or piece.kind == HEADING:
            anchor = piece.id
    staying = (each for each in (_START, *order) if each not in moved)
    return [key for each in staying for key in (each, *following.get(each, ()))][1:]


def _moved(base: Sequence[Piece], side: Sequence[Piece]) -> set[int]:
    old = [piece for piece in side if piece.id < len(base)]
    present = {piece.id for piece in old}
    # When a statement passes a heading, it is the statement that moved.
    settled = [piece.id for piece in old if not _changed_section(base[piece.id], piece, present)]
    return present - {each for _, each in rising(list(enumerate(settled)))}


def _changed_section(old: Piece, new: Piece, present: Container[int]) -> bool:
    if new.kind == HEADING or not (old.heading and new.heading):
        return False
    before, after = old.heading.id, new.heading.id
    return before != after and before in present and after in present


def _runs(
    side: Sequence[Piece], spine: Sequence[int], sections: dict[int, int]
) -> defaultdict[int, list[Piece]]:
    """What only this side has, by the shared piece that it is to follow."""
    runs: defaultdict[int, list[Piece]] = defaultdict(list)
    before = dict(zip(spine, (_START, *spine), strict=False))
    anchor = section = _START
    new_sections: list[Piece] = []
    placed = []
    for piece in side:
        if piece.id not in sections:
            (new_sections if new_sections or piece.kind == HEADING else runs[anchor]).append(piece)
            continue
        if new_sections:
            # By what follows, so that a new section does not take over statements moved here.
            placed.append((before[piece.id], new_sections))
            new_sections = []
        # Not by its kind: what is a heading on one side can be indented into text on the other.
        section = piece.id if sections[piece.id] == piece.id else section
        # An addition stays in its section, even if the other side moved its neighbour out.
        anchor = piece.id if sections[piece.id] == section else anchor
    for anchor, pieces in (*placed, (spine[-1] if spine else _START, new_sections)):
        runs[anchor] += pieces
    return runs


def _interleave(ours: list[Piece], theirs: list[Piece], falling: bool) -> list[Piece]:
    if not ours or not theirs:
        return ours or theirs
    mine, other = _entries(ours)[::-1], _entries(theirs)[::-1]
    merged: list[Piece] = []
    while mine and other:
        merged += (other if _goes_first(_head(other[-1]), _head(mine[-1]), falling) else mine).pop()
    return merged + [piece for entry in reversed(mine or other) for piece in entry]


def _head(entry: list[Piece]) -> Piece:
    return entry[1] if entry[0].kind == RULE and len(entry) > 1 else entry[0]


def _goes_first(theirs: Piece, ours: Piece, falling: bool) -> bool:
    if bool(theirs.opening) != bool(ours.opening) and not (theirs.time and ours.time):
        # One goes on from a paragraph or record above, which the other would end.
        return bool(theirs.opening)
    if theirs.depth != ours.depth:
        # The deeper one continues what stands above; the other would cut it off from that.
        return theirs.depth > ours.depth
    if not (theirs.time and ours.time):
        return False
    return ours.time.is_before(theirs.time) if falling else theirs.time.is_before(ours.time)


def _entries(run: list[Piece]) -> list[list[Piece]]:
    """Each piece with what belongs to it."""
    entries: list[list[Piece]] = []
    rules_open = run[0].kind == RULE
    for piece in run:
        if entries and not (rules_open and piece.kind == RULE) and _belongs(piece, entries[-1]):
            entries[-1].append(piece)
        else:
            entries.append([piece])
    return entries


def _belongs(piece: Piece, entry: list[Piece]) -> bool:
    head = _head(entry)
    if head.kind == RULE or piece.depth > head.depth:
        return True
    is_detail = not piece.time and piece.depth >= BLOCK and head.depth < CONTINUING
    return bool(head.time) and is_detail
