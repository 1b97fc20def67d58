"""Deciding what each file is to become. Nothing here writes."""

import os
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

from soulkeep.errors import SoulkeepError
from soulkeep.git.diff import diff_trees
from soulkeep.git.history import commits_changing, is_in_any_history
from soulkeep.git.objects import Entry
from soulkeep.health.boot_damage import flaws_in
from soulkeep.health.content import ObstacleError, checked_out, data_of, is_file, on_disk, text_of
from soulkeep.health.mend import batched_losses, good_data, side_by_side, undo
from soulkeep.health.restore_damage import (
    Damage,
    Obstacle,
    Restoration,
    RestoreRequest,
    RestoreStep,
    Unapproved,
    reaches,
)
from soulkeep.history.revisions import commit_meant
from soulkeep.history.timeline import Timeline
from soulkeep.operations.restore.draft import PlanBuilder, may_go_along
from soulkeep.operations.restore.dropped import bring_back, drops_asked_for
from soulkeep.statements.sections import section_text
from soulkeep.text.codec import is_filtered
from soulkeep.text.safe import listing
from soulkeep.workspace.layout import Layout, Place
from soulkeep.workspace.paths import has_wildcard, join
from soulkeep.workspace.roles import DAILY, DERIVED, LASTING_ROLES, SOUL


def go_back(draft: PlanBuilder, commit: str) -> None:
    request, workspace = draft.request, draft.timeline.workspace
    tree = draft.repository.tree_of(commit)
    layout = Layout.of_tree(workspace.policies.in_tree(tree), workspace.objects, tree)
    wanted: dict[str, tuple[Entry, Place | None]] = {}
    for old_path, _, entry in diff_trees(workspace.objects, None, tree):
        place = layout.place(old_path)
        if not entry or not is_file(entry):
            continue
        path = draft.survey.names.today(old_path, commit)
        is_ours = place.role != DERIVED if place else set(request.paths) - {"."}
        if is_ours and (request.covers(path, place) or request.covers(old_path, place)):
            wanted[path] = entry, place
        if is_ours and old_path in request.paths and path != old_path:
            draft.result.notes.append(f"{old_path} is now called {path}.")
    _note_absent(draft, commit, tree, list(wanted))
    uncommitted = {delta.path for delta in draft.survey.working.deltas}
    differing = [
        path
        for path, (entry, _) in wanted.items()
        if entry != draft.survey.committed(path) or path in uncommitted or request.section
    ]
    draft.add_steps(draft.still_tracked(differing), partial(_as_it_was, draft, commit, wanted))


def _note_absent(draft: PlanBuilder, commit: str, tree: str | None, wanted: Sequence[str]) -> None:
    for typed in draft.request.paths:
        existed = draft.repository.objects.lookup(tree, typed)
        if not existed and not any(reaches(typed, path) for path in wanted):
            draft.result.obstacles.append(Obstacle(typed, f"it did not exist in {commit[:7]}"))


def _as_it_was(
    draft: PlanBuilder, commit: str, wanted: dict[str, tuple[Entry, Place | None]], path: str
) -> RestoreStep | None:
    entry, place = wanted[path]
    head, found = draft.versions(path)
    data = old = checked_out(draft.repository, path, entry) or b""
    if draft.request.section:
        return draft.only_section(RestoreStep(path, found, old, None, commit), head, old)
    to_commit = old
    if place and place.role == DAILY and path not in draft.request.paths:
        # What happened later still happened. Only a log that is named is cut back.
        data, to_commit = (_both(draft, old, new) for new in (found or head, head))
        to_commit = data if data != found and may_go_along(place, data, head) else to_commit
    if data == found and to_commit == head:
        return None
    committed = None if to_commit == head else to_commit
    return RestoreStep(path, found, data, committed, commit, data != old, entry.mode)


def _both(draft: PlanBuilder, old: bytes, new: bytes | None) -> bytes:
    return data_of(side_by_side(draft.repository, text_of(old), text_of(new)), new, old)


def find_lost_section(draft: PlanBuilder) -> None:
    draft.add_steps(_lasting_files(draft), partial(_lost_section, draft))
    if len(paths := [step.path for step in draft.result.steps]) > 1:
        raise SoulkeepError(f"{listing(paths)} each had such a section", "Name the file.")


def _lasting_files(draft: PlanBuilder) -> set[str]:
    files = {
        join(draft.timeline.home(record, touch.workspace), touch.name)
        for record in draft.timeline.records.values()
        for touch in record.touches
        if touch.role in LASTING_ROLES
    }
    request, survey = draft.request, draft.survey
    files = {path for path in (*files, *request.paths) if is_file(survey.committed(path))}
    return {path for path in files if request.covers(path, survey.place(path))}


def _lost_section(draft: PlanBuilder, path: str) -> RestoreStep | None:
    """Asked for by name, a section returns even if its removal was no finding."""
    heading = draft.request.section or ""
    head, found = draft.versions(path)
    if section_text(text_of(found), heading) is not None:
        draft.section_exists = True
        return None
    for commit, entry in draft.survey.names.versions(path):
        version = draft.timeline.workspace.versions.get(entry)
        if section_text(version.text, heading) is not None:
            old = checked_out(draft.repository, path, entry) or b""
            return draft.only_section(RestoreStep(path, found, old, None, commit), head, old)
    return None


_VERSIONS_TRIED = 20


def require_usable(draft: PlanBuilder, path: str) -> None:
    """Raise with the way back if a file is unusable and history has a version that is not."""
    repository, place = draft.repository, draft.survey.place(path)
    if place is None:
        return
    is_link = os.path.islink(os.path.join(repository.work_tree, path))
    if not (flaw := "is a link" if is_link else _flaw(place, on_disk(repository, path))):
        return
    for commit in commits_changing(repository, draft.timeline.tip, path, _VERSIONS_TRIED):
        entry = repository.objects.lookup(repository.tree_of(commit), path)
        if (data := checked_out(repository, path, entry)) and not _flaw(place, data):
            raise ObstacleError(
                f"it {flaw}, which may be meant. If it is not, go back with "
                f"`soulkeep restore {shlex.quote(path)} --to {commit[:12]}`"
            )


def _flaw(place: Place, data: bytes | None) -> str | None:
    if data is None:
        return "is missing" if place.role == SOUL else None
    if is_filtered(data):
        return "is still encrypted, or kept in LFS"
    tolerated = ("hidden-text",) if place.role == SOUL else ("hidden-text", "encoding-damaged")
    flaws = flaws_in(place.name, place.role, text_of(data))
    return next((message for rule, _, message in flaws if rule not in tolerated), None)


def plan(timeline: Timeline, request: RestoreRequest) -> Restoration:
    draft = PlanBuilder(timeline, request)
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


def _require_known_paths(draft: PlanBuilder, dropped: Collection[str]) -> None:
    survey = draft.survey
    for typed in draft.request.paths:
        known = (*survey.damage, *dropped, *(delta.path for delta in survey.working.deltas))
        if has_wildcard(typed) or any(reaches(typed, path) for path in known):
            continue
        if not is_in_any_history(draft.repository, typed):
            raise SoulkeepError(f"{typed} is not in this repository or its history")


def _undo_damage(draft: PlanBuilder) -> None:
    request, survey = draft.request, draft.survey
    unapproved = Unapproved(draft.timeline)
    waiting = {
        finding for finding in unapproved.findings if request.covers(finding, survey.place(finding))
    }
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


def _explain_the_rest(draft: PlanBuilder) -> None:
    """A file that was named and is still unusable must not pass as nothing to restore."""
    result, request = draft.result, draft.request
    answered = {step.path for step in result.steps} | {path for path, _ in result.obstacles}
    named = {path for path in request.paths if request.covers(path, draft.survey.place(path))}
    if not request.section:
        draft.add_steps(named - answered, partial(require_usable, draft))


def _mended(draft: PlanBuilder, path: str) -> RestoreStep | None:
    head, found = draft.versions(path)
    to_commit, data = head, found
    damages = [
        (damage, good_data(draft.repository, damage)) for damage in draft.survey.damage[path]
    ]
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
    if head is None and all(damage.record is None for damage in used):
        # Half of a move, or a new file: committing that is up to its author.
        to_commit = None
    elif may_go_along(used[0].place, data, to_commit):
        to_commit = data
    oldest = used[-1]
    step = RestoreStep(
        path,
        found,
        data,
        None if to_commit == head else to_commit,
        oldest.source,
        merged=data != next(good for damage, good in damages if damage.good is oldest.good),
        mode=oldest.good.entry.mode if oldest.good.entry else None,
        causes=[cause for damage in used for cause in damage.causes],
    )
    return draft.only_section(step, head, to_commit) if draft.request.section else step


def _as_approved(draft: PlanBuilder, unapproved: Unapproved, path: str) -> RestoreStep | None:
    head, found = draft.versions(path)
    step = None
    with suppress(ObstacleError):
        step = _mended(draft, path) if path in draft.survey.damage else None
    step = unapproved.undone(step or RestoreStep(path, found, found or b"", None, ""), head)
    return None if step.to_commit is None and step.data == (found or b"") else step


def _explain_why_not(draft: PlanBuilder, path: str, data: bytes | None) -> None:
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
