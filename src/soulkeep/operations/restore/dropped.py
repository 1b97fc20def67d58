"""Planning for saves that a rewind dropped: their text joins what the file has now."""

import shlex
import time
from functools import partial

from soulkeep.health.content import checked_out, data_of, text_of
from soulkeep.health.dropped import SAVES_DROPPED, Drop, dropped_saves
from soulkeep.health.mend import carried_over, side_by_side
from soulkeep.health.restore_damage import DamageCause, Obstacle, RestoreStep
from soulkeep.operations.restore.draft import PlanBuilder, may_go_along
from soulkeep.statements.document import Document
from soulkeep.text.safe import count


def drops_asked_for(draft: PlanBuilder) -> dict[str, list[Drop]]:
    """By path, the latest rewind first."""
    by_path: dict[str, list[Drop]] = {}
    for drop in dropped_saves(draft.timeline.workspace, remember=False):
        if draft.request.covers(drop.path, drop.place):
            by_path.setdefault(drop.path, []).append(drop)
    return by_path


def bring_back(draft: PlanBuilder, drops: dict[str, list[Drop]]) -> None:
    """Add the dropped text to the plan, on top of whatever mends the same files."""
    result = draft.result
    mends = {step.path: step for step in result.steps}
    stuck = {obstacle.path for obstacle in result.obstacles}
    result.steps = []
    draft.add_steps(drops.keys() - stuck, partial(_with_drops, draft, drops, mends))
    planned = {step.path for step in result.steps}
    result.steps += [step for path, step in mends.items() if path not in planned]


def _with_drops(
    draft: PlanBuilder, drops: dict[str, list[Drop]], mends: dict[str, RestoreStep], path: str
) -> RestoreStep | None:
    head, found = draft.versions(path)
    mend, oldest = mends.get(path), drops[path][-1]
    before = mend.data if mend else found
    data, to_commit = before, mend.to_commit if mend and mend.to_commit is not None else head
    for drop in drops[path]:
        data, to_commit = (_joined(draft, drop, version) for version in (data, to_commit))
    held = Document(text_of(data)).keys
    for drop in drops[path]:
        left = [statement for statement in drop.missing if statement.key not in held]
        if left or data == before:
            draft.result.obstacles.append(Obstacle(path, _why_not(drop, len(left))))
    if data is None or data == before:
        return None
    if may_go_along(oldest.place, data, to_commit):
        to_commit = data
    causes = [
        DamageCause(SAVES_DROPPED, drop.rewind.old, _day_saved(draft, drop), drop.message)
        for drop in drops[path]
    ]
    return RestoreStep(
        path,
        found,
        data,
        None if to_commit == head else to_commit,
        oldest.rewind.old,
        merged=data != checked_out(draft.repository, path, oldest.saved),
        mode=oldest.saved.mode,
        causes=[*(mend.causes if mend else ()), *causes],
    )


def _joined(draft: PlanBuilder, drop: Drop, current: bytes | None) -> bytes:
    repository = draft.repository
    base, saved = (checked_out(repository, drop.path, entry) for entry in (drop.base, drop.saved))
    text = text_of(saved) if drop.text is None else drop.text.replace("\r\n", "\n")
    if drop.was_gutted:
        text = side_by_side(repository, text_of(current), text)
    elif current != base and (current is not None or drop.text is not None):
        text = carried_over(repository, drop.place.role, text_of(base), text_of(current), text)
    return data_of(text, current, saved)


def _why_not(drop: Drop, statements: int) -> str:
    what = count(statements, "dropped statement") if statements else "the dropped change"
    version = shlex.quote(f"{drop.rewind.old[:12]}:{drop.path}")
    return (
        f"newer text stands in the place of {what}. Copy what you want from `git show {version}`, "
        f"and let the rest go with `{drop.way_to_accept}`"
    )


def _day_saved(draft: PlanBuilder, drop: Drop) -> str:
    return time.strftime(
        "%Y-%m-%d", time.localtime(draft.repository.objects.commit(drop.rewind.old).committed)
    )
