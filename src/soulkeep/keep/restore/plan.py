"""Deciding what each file is to become. Nothing here writes."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial

from soulkeep.errors import SoulkeepError
from soulkeep.git.lookups import is_in_any_history
from soulkeep.history.timeline import Timeline
from soulkeep.keep.restore.approved import Unapproved
from soulkeep.keep.restore.bringing_back import bring_back, drops_asked_for
from soulkeep.keep.restore.content import ObstacleError
from soulkeep.keep.restore.damage import Damage
from soulkeep.keep.restore.draft import Draft, may_go_along
from soulkeep.keep.restore.going_back import go_back
from soulkeep.keep.restore.lost_section import find_lost_section
from soulkeep.keep.restore.mend import batched_losses, good_data, undo
from soulkeep.keep.restore.model import Request, Restoration, Step, reaches
from soulkeep.keep.restore.past import commit_meant
from soulkeep.keep.restore.unusable import require_usable
from soulkeep.text.safe import listing
from soulkeep.workspace.roles import has_wildcard


def plan(timeline: Timeline, request: Request) -> Restoration:
    draft = Draft(timeline, request)
    drops = drops_asked_for(draft) if request.to is None and not request.section else {}
    _require_known_paths(draft, drops)
    if request.to is not None:
        go_back(draft, commit_meant(draft.repository, timeline, request.to))
    else:
        _undo_damage(draft)
        bring_back(draft, drops)
        _explain_the_rest(draft)
    if request.section and not (draft.section_exists or draft.result.obstacles):
        raise SoulkeepError(f"found no section {request.section!r} to restore from")
    return draft.result


def _require_known_paths(draft: Draft, dropped: Collection[str]) -> None:
    survey = draft.survey
    for typed in draft.request.paths:
        known = (*survey.damage, *dropped, *(delta.path for delta in survey.working.deltas))
        if has_wildcard(typed) or any(reaches(typed, path) for path in known):
            continue
        if not is_in_any_history(draft.repository, typed):
            raise SoulkeepError(f"{typed} is not in this repository or its history")


def _undo_damage(draft: Draft) -> None:
    request, survey = draft.request, draft.survey
    unapproved = Unapproved(draft.timeline)
    waiting = {one for one in unapproved.findings if request.covers(one, survey.place(one))}
    waiting = set() if request.section else waiting
    draft.add_steps(draft.still_tracked(survey.damage) - waiting, partial(_mended, draft))
    draft.add_steps(waiting, partial(_as_approved, draft, unapproved))
    if request.section and not draft.result.steps:
        find_lost_section(draft)
    elif older := sorted(survey.passed_over - survey.damage.keys()):
        draft.result.notes.append(
            f"Cuts from before `soulkeep init` that are old or look meant were left alone "
            f"in {listing(older)}. `soulkeep restore PATH --to REV` undoes one."
        )


def _explain_the_rest(draft: Draft) -> None:
    """A file that was named and is still unusable must not pass as nothing to restore."""
    result, request = draft.result, draft.request
    answered = {step.path for step in result.steps} | {path for path, _ in result.obstacles}
    named = {path for path in request.paths if request.covers(path, draft.survey.place(path))}
    if not request.section:
        draft.add_steps(named - answered, partial(require_usable, draft))


def _mended(draft: Draft, path: str) -> Step | None:
    head, found = draft.versions(path)
    to_commit, data = head, found
    damages = [(one, good_data(draft.repository, one)) for one in draft.survey.damage[path]]
    used: list[Damage] = []
    for damage, good in batched_losses(draft.repository, damages):
        before = to_commit, data
        data = undo(draft.repository, damage, good, data)
        if damage.record:
            same = before[0] == before[1]
            to_commit = data if same else undo(draft.repository, damage, good, to_commit)
        if (to_commit, data) != before:
            used.append(damage)
    if to_commit != head and found == to_commit:
        # Someone has put it right by hand already.
        data = found
    if data is None or not used:
        _explain_why_not(draft, path, data)
        return None
    if head is None and all(one.record is None for one in used):
        # Half of a move, or a new file: committing that is up to its author.
        to_commit = None
    elif may_go_along(used[0].place, data, to_commit):
        to_commit = data
    oldest = used[-1]
    step = Step(
        path,
        found,
        data,
        None if to_commit == head else to_commit,
        oldest.source,
        merged=data != next(good for one, good in damages if one.good is oldest.good),
        mode=oldest.good.entry.mode if oldest.good.entry else None,
        causes=[cause for one in used for cause in one.causes],
    )
    return draft.only_section(step, head, to_commit) if draft.request.section else step


def _as_approved(draft: Draft, unapproved: Unapproved, path: str) -> Step | None:
    head, found = draft.versions(path)
    step = None
    with suppress(ObstacleError):
        step = _mended(draft, path) if path in draft.survey.damage else None
    step = unapproved.undone(step or Step(path, found, found or b"", None, ""), head)
    return None if step.to_commit is None and step.data == (found or b"") else step


def _explain_why_not(draft: Draft, path: str, data: bytes | None) -> None:
    """Old findings that later edits overtook are nobody's concern."""
    damage = draft.survey.damage[path][0]
    record = damage.record
    if draft.request.section or (record and not draft.timeline.is_since_init(record)):
        return
    if record is None or damage.rules & {"encoding-damaged"}:
        raise ObstacleError("the damaged text has no earlier version; correct it by hand")
    if damage.rules != {"deleted"}:
        fate = "has been moved or deleted" if data is None else "was rewritten there"
        raise ObstacleError(
            f"it {fate} since {record.id[:7]}. Go back with `--to {damage.source[:7]}`, or "
            f"let it stand with `soulkeep settle {record.id[:7]} -m WHY`"
        )
