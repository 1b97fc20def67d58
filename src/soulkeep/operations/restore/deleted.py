"""Finding the deleted files that the user named, where their deletion was no damage."""

from collections.abc import Iterator, Sequence

from soulkeep.health.content import is_file
from soulkeep.health.damage import Damage, deletion
from soulkeep.history.record import DELETED, Record
from soulkeep.history.timeline import WINDOW_DAYS, Names, Timeline
from soulkeep.operations.restore.model import reaches
from soulkeep.rules.change import Change
from soulkeep.rules.judge import disclosed_reason
from soulkeep.rules.loss import GUARDED_ROLES
from soulkeep.text.times import DAY
from soulkeep.workspace.paths import ROOT, has_wildcard, join


def deleted_files(
    timeline: Timeline, working: Change | None, typed: Sequence[str]
) -> dict[str, Damage]:
    """Return the last deletion of each missing file that the typed paths ask for.

    A file or folder that is gone comes back however it went. From a folder that is still there, or
    for a wildcard, only workspace files do that went lately, neither moved nor disclosed.
    """
    found: dict[str, Damage] = {}
    seen = set()
    for change, record in _deleting(timeline, working, typed) if typed else ():
        moved = {delta.new.id for delta in change.own_deltas if delta.new}
        renamed = {edit.old_path for edit in change.edits if not edit.deleted}
        for path, old, new in change.deltas:
            asking = [name for name in typed if reaches(name, path)]
            if new or not old or not is_file(old) or not asking or path in seen:
                continue
            seen.add(path)
            if path in renamed or (record and timeline.workspace.layout.exists(path)):
                continue
            edit = change.edit_at.get(path)
            # A guarded file that was lost is damage, and so is mended already.
            is_unnoticed = edit and edit.role not in GUARDED_ROLES and old.id not in moved
            is_gone = any(_is_gone(timeline, name) for name in asking)
            if path in asking or is_gone or (is_unnoticed and not disclosed_reason(change, path)):
                found[path] = deletion(change, record, path, old)
    return found


def _is_gone(timeline: Timeline, typed: str) -> bool:
    return typed != ROOT and not has_wildcard(typed) and not timeline.workspace.layout.exists(typed)


def _deleting(
    timeline: Timeline, working: Change | None, typed: Sequence[str]
) -> Iterator[tuple[Change, Record | None]]:
    """The changes that may have deleted such files, newest first."""
    if working:
        yield working, None
    last_with = {
        next(Names(timeline).versions(name), ("", None))[0]
        for name in typed
        if _is_gone(timeline, name)
    }
    first_moment = timeline.main_line[-1].time - WINDOW_DAYS * DAY
    for record in reversed(timeline.records.values()):
        parents = timeline.graph[record.id]
        paths = (
            join(touch.workspace, touch.name) for touch in record.touches if touch.how == DELETED
        )
        is_asked = any(reaches(name, path) for path in paths for name in typed)
        is_recent = record.time >= first_moment and timeline.is_since_init(record)
        if (is_asked and is_recent) or last_with.intersection(parents[:1]):
            message = timeline.workspace.objects.commit(record.id).message
            yield Change.between(timeline.workspace, parents, record.tree, message), record
