"""Two versions of a set of files, compared statement by statement."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from soulkeep.workspace.document import Document, differing_statements
from soulkeep.workspace.force import WEAKENED, boundary_limited_by, heir_of, loss_of_force
from soulkeep.workspace.formatting import section_key, without_formatting
from soulkeep.workspace.frames import reframed
from soulkeep.workspace.pairing import TopicIndex, pair_rewordings
from soulkeep.workspace.statements import Statement

ADDED, REMOVED, REWORDED, MOVED = "added", "removed", "reworded", "moved"

# An heir and its neighbours are read once for each boundary that it takes in, which would be
# quadratic. Past this many characters, the remaining boundaries count as dropped.
_HEIRS_READ = 1_000_000


class Versions(NamedTuple):
    path: str
    old: Document
    new: Document


class Shift(NamedTuple):
    """What became of one statement. The two paths differ when it changed files."""

    kind: str
    old_path: str
    before: Statement | None
    path: str
    after: Statement | None

    @property
    def latest(self) -> Statement:
        statement = self.after or self.before
        assert statement
        return statement

    @property
    def boundary(self) -> bool:
        return self.latest.boundary or bool(self.before and self.before.boundary)


_Loose = list[tuple[str, Statement]]


def compare(files: Sequence[Versions]) -> list[Shift]:
    """Formatting is no change. A statement can move between any of `files`."""
    shifts: list[Shift] = []
    gone: _Loose = []
    came: _Loose = []
    for path, old, new in files:
        before, after = without_formatting(*differing_statements(old, new))
        gone += [(path, statement) for statement in before]
        came += [(path, statement) for statement in after]
    gone, came = _take_moves(gone, came, shifts)
    identity = {file.path: file for file in files if file.old.identity}
    if identity:
        # Dropping one of two copies, or adding a second, changes nothing that the agent believes.
        gone = [(at, s) for at, s in gone if at not in identity or not identity[at].new.holds(s)]
        came = [(at, s) for at, s in came if at not in identity or not identity[at].old.holds(s)]
    shifts += (
        _as_exception(one, identity[one.path]) if one.path in identity else one
        for one in _rewordings(gone, came)
    )
    return sorted(shifts, key=lambda shift: (shift.path, shift.latest.line))


def _as_exception(shift: Shift, file: Versions) -> Shift:
    if (
        shift.kind == ADDED
        and file.old.text
        and (boundary := boundary_limited_by(shift.latest, file.new))
    ):
        both = shift.latest._replace(text=f"{boundary.text} {shift.latest.text}")
        if file.old.holds(boundary):
            return shift._replace(kind=WEAKENED, before=boundary, after=both)
    return shift


def _take_moves(gone: _Loose, came: _Loose, shifts: list[Shift]) -> tuple[_Loose, _Loose]:
    if not gone or {one.key for _, one in gone}.isdisjoint(one.key for _, one in came):
        return gone, came
    arrivals: dict[str, deque[int]] = {}
    for at in sorted(range(len(came)), key=lambda at: not came[at][1].boundary):
        arrivals.setdefault(came[at][1].key, deque()).append(at)
    stayed, taken = [], set()
    for old_path, before in gone:
        if not arrivals.get(before.key):
            stayed.append((old_path, before))
            continue
        taken.add(at := arrivals[before.key].popleft())
        path, after = came[at]
        kind = reframed(before, after) or MOVED
        # A new lead-in of the same sense leaves it where it was.
        stays = old_path == path and section_key(before.section) == section_key(after.section)
        if kind != MOVED or not stays:
            shifts.append(Shift(kind, old_path, before, path, after))
    return stayed, [arrival for at, arrival in enumerate(came) if at not in taken]


def _rewordings(gone: _Loose, came: _Loose) -> list[Shift]:
    partners: dict[int, int] = {}
    old_by_path, new_by_path = _positions_by_path(gone), _positions_by_path(came)
    for path in old_by_path.keys() & new_by_path.keys():
        olds, news = old_by_path[path], new_by_path[path]
        pairs = pair_rewordings([gone[at][1] for at in olds], [came[at][1] for at in news])
        partners.update({olds[old_at]: news[new_at] for old_at, new_at in pairs.items()})
    _adopt_orphaned_boundaries(gone, came, partners)
    shifts = []
    for at, (old_path, before) in enumerate(gone):
        if at in partners:
            path, after = came[partners[at]]
            kind = None
            if before.boundary:
                neighbours = _around(came, partners[at])
                kind = loss_of_force(before, after, neighbours) or reframed(before, after)
            shifts.append(Shift(kind or REWORDED, old_path, before, path, after))
        else:
            shifts.append(Shift(REMOVED, old_path, before, old_path, None))
    taken = set(partners.values())
    added = (arrival for at, arrival in enumerate(came) if at not in taken)
    return shifts + [Shift(ADDED, path, None, path, after) for path, after in added]


def _around(came: _Loose, at: int) -> list[Statement]:
    return [one for _, one in came[max(at - 3, 0) : at + 4]]


def _positions_by_path(loose: _Loose) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for at, (path, _) in enumerate(loose):
        positions.setdefault(path, []).append(at)
    return positions


def _adopt_orphaned_boundaries(gone: _Loose, came: _Loose, partners: dict[int, int]) -> None:
    """A boundary lives on when it was folded into another, or reworded into another file."""
    orphans = [at for at, (_, one) in enumerate(gone) if one.boundary and at not in partners]
    heirs = [at for at, (_, one) in enumerate(came) if one.boundary] if orphans else []
    if heirs:
        index = TopicIndex([came[at][1] for at in heirs])
        room = _HEIRS_READ
        for at in orphans:
            if (heir := heir_of(gone[at][1], index)) is not None:
                cost = sum(len(one.text) for one in _around(came, heirs[heir]))
                if cost <= room:
                    partners[at] = heirs[heir]
                    room -= cost
