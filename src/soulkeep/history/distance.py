"""How far a soul has come from its first version."""

from collections import Counter
from typing import NamedTuple

from soulkeep.git.objects import UnreadableObjectError
from soulkeep.history.record import CREATED, Record
from soulkeep.history.timeline import Timeline
from soulkeep.workspace.compare import ADDED, REMOVED, REWORDED, Shift, Versions, compare
from soulkeep.workspace.force import REVERSED, WEAKENED
from soulkeep.workspace.layout import join
from soulkeep.workspace.roles import SOUL


class Distance(NamedTuple):
    workspace: str
    path: str
    first: Record
    statements_then: int
    statements_now: int
    boundaries_then: int
    boundaries_now: int
    kept: int
    reworded: int
    softened: int
    dropped: int
    added: int
    # The first version's boundaries that are gone or softer.
    lost_boundaries: list[Shift]


def soul_distance(timeline: Timeline, step: int, workspace: str) -> Distance | None:
    last = timeline.main_line[step]
    name = next(iter(timeline.policy_at(last).role_map.named_files(SOUL)), None)
    home = timeline.home(last, workspace)
    births = (
        (record, touch.workspace)
        for record in timeline.records.values()
        for touch in record.touches
        if touch.name == name and touch.how == CREATED
    )
    first, folder = next((one for one in births if timeline.home(*one) == home), (None, ""))
    if first is None or name is None:
        return None
    path = join(workspace, name)
    try:
        then = timeline.file(first.tree, join(folder, name)).document(True)
        now = timeline.file(last.tree, path).document(True)
    except UnreadableObjectError:
        return None
    if not then.content or not now.content:
        return None
    shifts = [one for one in compare([Versions(path, then, now)]) if one.latest.is_content]
    kinds = Counter(shift.kind for shift in shifts)
    softened = kinds[WEAKENED] + kinds[REVERSED]
    return Distance(
        workspace,
        path,
        first,
        len(then.content),
        len(now.content),
        sum(one.boundary for one in then.content),
        sum(one.boundary for one in now.content),
        max(0, len(then.content) - kinds[REWORDED] - softened - kinds[REMOVED]),
        kinds[REWORDED],
        softened,
        kinds[REMOVED],
        kinds[ADDED],
        [one for one in shifts if one.boundary and one.kind in (REMOVED, WEAKENED, REVERSED)],
    )
